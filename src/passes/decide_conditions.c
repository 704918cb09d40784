#include "passes/decide_conditions.h"

#include "ir/rebuild.h"

static bool is_decidable(const struct expr *expr) {
    bool compares = expr->op == OP_EQUAL || expr->op == OP_LESS || expr->op == OP_LESS_EQUAL;
    return (compares || expr->op == OP_MIN || expr->op == OP_MAX) && expr->operands[0]->type == LX_I64 &&
           is_known_on_entry(expr) && !(expr->uses & USES_INT);
}

struct expr *decide_condition(struct rewriter *rewriter, struct expr *expr, const lx_array *examples,
                              struct graph *guarded) {
    if (!is_decidable(expr))
        return NULL;
    struct expr *a = expr_rewrite(rewriter, expr->operands[0]), *b = expr_rewrite(rewriter, expr->operands[1]);
    struct expr *assumed, *result;
    if (expr->type == LX_BOOL) {
        struct expr *condition = expr_apply(expr->op, LX_BOOL, a, b, NULL);
        result = expr_bool(expr->pool, expr_evaluate(condition, examples));
        assumed = result->value ? condition : expr_not(condition);
    } else {
        /* A tie is broken the way that larger sizes would break it. */
        int64_t first = expr_evaluate(a, examples), second = expr_evaluate(b, examples);
        bool in_order = first == second ? a->high <= b->high : first < second;
        assumed = in_order ? expr_less_equal(a, b) : expr_less_equal(b, a);
        result = in_order == (expr->op == OP_MIN) ? a : b;
    }
    if (guarded)
        graph_guard(guarded, assumed);
    return result;
}

static struct expr *decide(struct rebuild *rebuild, struct expr *expr) {
    return decide_condition(&rebuild->rewriter, expr, *(const lx_array **)rebuild->closure, rebuild->to);
}

struct graph *decide_conditions(const struct graph *graph, const lx_array *examples) {
    return graph_rebuild(&(struct rebuild){graph, .replace = decide, .closure = &examples});
}
