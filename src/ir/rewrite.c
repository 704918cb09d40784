/* Walks over expressions: rebuilding, searching and evaluating. */
#include "ir/fold.h"
#include "ir/intern.h"

#include <string.h>

/* By halves, since each partial sum is interned. */
static struct expr *rebuild_terms(struct expr **terms, const int64_t *coefficients, int count) {
    if (count == 1)
        return expr_scale(*terms, *coefficients);
    int half = count / 2;
    struct expr *first = rebuild_terms(terms, coefficients, half);
    return expr_add(first, rebuild_terms(terms + half, coefficients + half, count - half));
}

struct expr *expr_rebuild(struct pool *pool, const struct expr *expr, struct expr **operands) {
    switch (expr->op) {
    case OP_SUM: return expr_offset(rebuild_terms(operands, expr->coefficients, expr->count), expr->value);
    case OP_PRODUCT: return exprs_product(pool, (struct exprs){expr->count, operands});
    case OP_QUOTIENT: return expr_quotient(operands[0], operands[1]);
    case OP_REMAINDER: return expr_remainder(operands[0], operands[1]);
    case OP_IF:
        if (is_constant(operands[0]) || operands[1] == operands[2])
            return operands[0]->value ? operands[1] : operands[2];
        break;
    case OP_LOAD:
        return expr_intern(pool, (struct expr){OP_LOAD, expr->type, .count = 1, .value = expr->value,
                                               .operands = (struct expr *[]){expr_recombine(operands[0])}});
    case OP_CHECKED:
        if (operands[0]->type == LX_I64 && operands[0]->low >= 0 && proves_less(operands[0], operands[1]))
            return operands[0];
        break;
    default:
        if (expr->op < OP_CONSTANT)
            return expr_apply(expr->op, expr->type, operands[0], expr->count > 1 ? operands[1] : NULL,
                              expr->count > 2 ? operands[2] : NULL);
    }
    struct expr model = *expr;
    model.operands = operands;
    return expr_intern(pool, model);
}

struct expr *expr_rewrite(struct rewriter *rewriter, struct expr *expr) {
    rewriter->done.arena = rewriter->pool->arena;
    void **slot = table_at(&rewriter->done, expr);
    if (*slot)
        return *slot;
    struct expr *replacement = rewriter->replace ? rewriter->replace(rewriter, expr) : NULL;
    if (replacement)
        return *slot = replacement;
    struct exprs before = {expr->count, expr->operands}, after = exprs_rewrite(rewriter, before);
    if (expr->pool == rewriter->pool && exprs_equal(before, after))
        return *slot = expr;
    return *slot = expr_rebuild(rewriter->pool, expr, after.items);
}

struct exprs exprs_rewrite(struct rewriter *rewriter, struct exprs list) {
    struct exprs rewritten = exprs_create(rewriter->pool, list.count);
    for (int i = 0; i < list.count; i++)
        rewritten.items[i] = expr_rewrite(rewriter, list.items[i]);
    return rewritten;
}

static struct expr *replace_one(struct rewriter *rewriter, struct expr *expr) {
    struct expr **pair = rewriter->closure;
    return expr == pair[0] ? pair[1] : !may_contain(expr, pair[0]) ? expr : NULL;
}

struct exprs exprs_replace(struct exprs list, struct expr *from, struct expr *to) {
    return exprs_rewrite(&(struct rewriter){from->pool, replace_one, (struct expr *[]){from, to}, {0}}, list);
}

struct expr *expr_replace(struct expr *expr, struct expr *from, struct expr *to) {
    return may_contain(expr, from) ? exprs_replace((struct exprs){1, &expr}, from, to).items[0] : expr;
}

void expr_visit_new(struct table *seen, struct expr *expr, bool (*visit)(struct expr *, void *), void *closure) {
    void **slot = table_at(seen, expr);
    if (*slot)
        return;
    *slot = expr;
    if (visit(expr, closure))
        for (int i = 0; i < expr->count; i++)
            expr_visit_new(seen, expr->operands[i], visit, closure);
}

void expr_visit(struct expr *expr, bool (*visit)(struct expr *part, void *closure), void *closure) {
    if (expr->count == 0)
        visit(expr, closure);
    else
        expr_visit_new(&(struct table){.arena = expr->pool->arena}, expr, visit, closure);
}

static bool search(struct expr *expr, const struct expr *part, int stamp) {
    if (expr == part || !may_contain(expr, part) || expr->searched == stamp)
        return expr == part;
    expr->searched = stamp;
    for (int i = 0; i < expr->count; i++)
        if (search(expr->operands[i], part, stamp))
            return true;
    return false;
}

bool expr_contains(struct expr *expr, struct expr *part) {
    return search(expr, part, ++expr->pool->searches);
}

/* Evaluating must not write to the pool, which threads share, so shared parts are remembered on the stack. */
enum { REMEMBERED = 64 };

struct evaluation {
    const lx_array *arguments;
    const struct expr *known[REMEMBERED];
    int64_t values[REMEMBERED];
};

static int64_t symbol_value(struct symbol symbol, const lx_array *arguments) {
    const lx_array *argument = &arguments[symbol.number];
    int32_t field;
    switch (symbol.kind) {
    case SYMBOL_SIZE: return argument->shape[symbol.axis] / symbol.divisor;
    case SYMBOL_STRIDE: return argument->strides[symbol.axis];
    case SYMBOL_FIELD: memcpy(&field, (const char *)argument + symbol.axis, sizeof field); return field;
    case SYMBOL_INT:
        return argument->data && !is_complex(argument->type) ? element_value(argument->type, argument->data, 0) : 0;
    default: return 0;
    }
}

static int64_t evaluate(struct evaluation *evaluation, const struct expr *expr) {
    if (expr->count == 0)
        return is_constant(expr) ? expr->value : symbol_value(expr->symbol, evaluation->arguments);
    int slot = expr->id % REMEMBERED;
    if (evaluation->known[slot] == expr)
        return evaluation->values[slot];
    int64_t operands[3] = {0}, value = expr->op == OP_PRODUCT ? 1 : expr->value;
    for (int i = 0; i < expr->count; i++) {
        int64_t operand = evaluate(evaluation, expr->operands[i]);
        if (expr->op == OP_SUM)
            value = (int64_t)((uint64_t)value + (uint64_t)operand * (uint64_t)expr->coefficients[i]);
        else if (expr->op == OP_PRODUCT)
            value = (int64_t)((uint64_t)value * (uint64_t)operand);
        else if (i < 3)
            operands[i] = operand;
    }
    if (expr->op == OP_QUOTIENT || expr->op == OP_REMAINDER)
        value = (expr->op == OP_QUOTIENT ? floor_divide : floor_modulo)(operands[0], operands[1]);
    else if (expr->op < OP_CONSTANT && !fold_operation(expr->op, expr->type, expr->operands[0]->type, operands, &value))
        value = 0;
    evaluation->known[slot] = expr;
    return evaluation->values[slot] = value;
}

int64_t expr_evaluate(const struct expr *expr, const lx_array *arguments) {
    struct evaluation evaluation;
    evaluation.arguments = arguments;
    memset((void *)evaluation.known, 0, sizeof evaluation.known);
    return evaluate(&evaluation, expr);
}
