#include "passes/remove_idle_stores.h"

#include "ir/rebuild.h"

static bool is_idle(struct graph *graph, const struct node *put) {
    if (!is_plain_store(put))
        return false;
    const struct node *base = put->operands[0], *value = put->operands[1];
    if (value != base && !(is_view(value) && value->operands[0] == base))
        return false;
    struct exprs read = value == base ? map_identity(graph->pool, base->shape) : view_map(graph, value);
    return exprs_equal(value->shape, put->frame) && exprs_equal(read, put->map);
}

static struct node *drop_idle(struct rebuild *rebuild, const struct node *old, struct node model) {
    (void)old;
    return is_idle(rebuild->to, &model) ? model.operands[0] : graph_adopt(rebuild->to, model);
}

struct graph *remove_idle_stores(const struct graph *graph) {
    return graph_rebuild(&(struct rebuild){graph, .rule = drop_idle});
}
