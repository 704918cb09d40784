#include "passes/fold_constants.h"

#include "ir/rebuild.h"
#include "ir/roots.h"

static struct node *fold_apply(struct graph *graph, struct node model) {
    struct node *a = model.operands[0];
    if (model.op == OP_CAST && a->type == model.type && exprs_equal(a->shape, model.shape))
        return a;
    return graph_apply(graph, model.op, model.type, model.shape, a, model.count > 1 ? model.operands[1] : NULL,
                       model.count > 2 ? model.operands[2] : NULL);
}

/* The messages may differ, but only the first of two like checks can fail. */
static struct node *fold_check(struct graph *graph, struct table *made, struct node model) {
    if (is_sure_to_pass(&model))
        return NULL;
    bool of_index = model.kind == NODE_CHECK_INDEX;
    const void *key[] = {model.expr, of_index ? model.operands[0] : NULL, of_index ? model.map.items[0] : NULL};
    void **earlier = table_slot(made, key, sizeof key);
    if (!*earlier)
        *earlier = graph_adopt(graph, model);
    return *earlier;
}

static struct node *fold(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct graph *graph = rebuild->to;
    switch (old->kind) {
    case NODE_APPLY: return fold_apply(graph, model);
    case NODE_PIECEWISE: return graph_piecewise(graph, model.expr, model.operands[0], model.operands[1]);
    case NODE_CHOOSE: return graph_choose(graph, model.expr, model.operands[0], model.operands[1]);
    case NODE_GUARD: return is_sure_to_pass(&model) ? NULL : graph_adopt(graph, model);
    case NODE_CHECK:
    case NODE_CHECK_INDEX: return fold_check(graph, rebuild->closure, model);
    default: return graph_adopt(graph, model);
    }
}

struct graph *fold_constants(const struct graph *graph) {
    struct table made = {.arena = graph->arena};
    return graph_rebuild(&(struct rebuild){graph, .rule = fold, .closure = &made});
}
