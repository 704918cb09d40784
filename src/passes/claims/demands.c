/* Turns what a graph must satisfy into guards and checks. */
#include "passes/claims/claims.h"

bool is_assured(struct claims *claims, struct expr *condition) {
    const struct plan *plan = claims->plan;
    if (is_constant(condition))
        return condition->value;
    if (plan->kind != VERSION_SPECIAL || plan->reach != REACH_NEAR || !is_known_on_entry(condition) ||
        condition->uses & USES_INT || !expr_evaluate(condition, plan->examples))
        return false;
    graph_guard(claims->graph, condition);
    return true;
}

void demand(struct claims *claims, struct expr *condition, const char *fault) {
    void **demanded = table_at(&claims->conditions, condition);
    if (!*demanded)
        graph_check(claims->graph, condition, LX_VALUE_ERROR,
                    arena_format(claims->graph->arena, "the graph is not valid: %s", fault), (struct exprs){0});
    *demanded = condition;
}

/* A check_index could wait until after the kernel that relies on this. The host cannot go on without a value. */
void demand_none(struct claims *claims, struct node *wrong, const char *fault) {
    struct graph *graph = claims->graph;
    struct node *any = wrong->shape.count ? graph_reduce(graph, OP_OR, wrong, wrong->shape.count, 0) : wrong;
    struct node *number = graph_apply(graph, OP_CAST, LX_I64, any->shape, any, NULL, NULL);
    demand(claims, expr_equal(graph_value(graph, number, false), expr_int(claims->pool, 0)), fault);
}

struct expr *is_empty(struct pool *pool, struct exprs shape) {
    struct expr *empty = expr_bool(pool, false);
    for (int axis = 0; axis < shape.count; axis++)
        empty = expr_or(empty, expr_less(shape.items[axis], expr_int(pool, 1)));
    return empty;
}
