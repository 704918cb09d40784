#include "passes/speculate.h"

enum { USUAL_SIZE = 1024, USUAL_COUNT = 1 << 16, FAR = 1 << 12 };

struct probe {
    const struct plan *plan;
    struct expr *condition;
    bool holds;
};

static bool enlarge_size(struct expr *part, void *closure) {
    struct probe *probe = closure;
    if (is_size(part))
        probe->holds &=
            expr_evaluate(expr_replace(probe->condition, part, expr_scale(part, FAR)), probe->plan->examples) != 0;
    return probe->holds;
}

static struct expr *shrink_size(struct rewriter *rewriter, struct expr *expr) {
    return is_size(expr) ? expr_int(rewriter->pool, 1) : NULL;
}

static bool holds_within_reach(const struct plan *plan, struct expr *condition) {
    struct probe probe = {plan, condition, expr_evaluate(condition, plan->examples)};
    if (plan->reach != REACH_NEAR)
        expr_visit_all(condition, enlarge_size, &probe);
    if (plan->reach != REACH_ANY || !probe.holds)
        return probe.holds;
    return expr_evaluate(expr_rewrite(&(struct rewriter){condition->pool, shrink_size, NULL, {0}}, condition),
                         plan->examples);
}

bool speculate(struct speculation *speculation, struct expr *condition) {
    if (is_constant(condition))
        return condition->value;
    const struct plan *plan = speculation->plan;
    if (plan->kind != VERSION_SPECIAL || !is_known_on_entry(condition) || !holds_within_reach(plan, condition))
        return false;
    PUSH(condition->pool->arena, speculation->guards, condition);
    return true;
}

bool hope(struct speculation *speculation, struct expr *condition) {
    if (speculation->plan->reach != REACH_LARGER || is_constant(condition) || !is_known_on_entry(condition))
        return speculate(speculation, condition);
    PUSH(condition->pool->arena, speculation->guards, condition);
    return true;
}

bool speculate_exact(struct speculation *speculation, struct expr *size) {
    return is_constant(size) ||
           (!speculation->plan->cautious &&
            speculate(speculation, expr_equal(size, expr_int(size->pool, estimate(speculation, size)))));
}

static struct expr *guess(struct rewriter *rewriter, struct expr *expr) {
    const struct speculation *speculation = rewriter->closure;
    if (expr->op > OP_CONSTANT && expr->op != OP_SYMBOL && (expr->op < OP_SUM || expr->op > OP_REMAINDER))
        return expr_constant(expr->pool, expr->type, !is_float(expr->type));
    if (expr->op != OP_SYMBOL)
        return NULL;
    if (expr->symbol.kind == SYMBOL_SIZE && speculation->plan->kind != VERSION_SPECIAL)
        return expr_int(expr->pool, USUAL_SIZE);
    if (!(expr->uses & USES_DATA))
        return expr;
    const struct node *node = speculation->graph->nodes.items[expr->symbol.number];
    if (node->kind != NODE_COUNT)
        return expr_int(expr->pool, USUAL_COUNT);
    return expr_int(expr->pool, estimate(speculation, node->operands[0]->shape.items[0]) / 2 + 1);
}

int64_t estimate(const struct speculation *speculation, struct expr *expr) {
    if (!is_known_on_entry(expr) || speculation->plan->kind != VERSION_SPECIAL)
        expr = expr_rewrite(speculation->guesser, expr);
    int64_t value = expr_evaluate(expr, speculation->plan->examples);
    return value > MAX_ELEMENTS ? MAX_ELEMENTS : value < -MAX_ELEMENTS ? -MAX_ELEMENTS : value;
}

bool stays_below(struct speculation *speculation, struct expr *size, int64_t limit) {
    return speculate(speculation, expr_less(size, expr_int(size->pool, limit))) || estimate(speculation, size) < limit;
}

struct expr *ring_start(struct speculation *speculation, struct expr *index, struct expr *variable) {
    if (index->op != OP_REMAINDER || is_constant(variable))
        return NULL;
    struct expr *start = expr_subtract(index->operands[0], variable), *size = index->operands[1];
    bool is_ring = !((start->uses | size->uses) & (USES_VARIABLE | USES_LOAD)) &&
                   speculate(speculation, expr_less_equal(extent_of(variable), size));
    return is_ring ? start : NULL;
}

static struct expr *fill_mask(struct rewriter *rewriter, struct expr *expr) {
    const struct speculation *speculation = rewriter->closure;
    if (!is_node_value(expr))
        return expr->uses & USES_DATA ? NULL : expr;
    const struct node *node = speculation->graph->nodes.items[expr->symbol.number];
    return node->kind == NODE_COUNT ? expr_rewrite(rewriter, node->operands[0]->shape.items[0]) : expr;
}

struct expr *with_full_masks(const struct speculation *speculation, struct expr *size) {
    return expr_rewrite(speculation->filler, size);
}

struct speculation *speculation_create(const struct plan *plan, const struct graph *graph) {
    struct speculation *speculation = NEW(graph->arena, struct speculation, 1);
    struct rewriter *rewriters = NEW(graph->arena, struct rewriter, 2);
    rewriters[0] = (struct rewriter){graph->pool, guess, speculation, {0}};
    rewriters[1] = (struct rewriter){graph->pool, fill_mask, speculation, {0}};
    *speculation = (struct speculation){plan, graph, {0}, NULL, &rewriters[0], &rewriters[1]};
    return speculation;
}
