#include "passes/forward_overwrites.h"

#include "ir/rebuild.h"

/* For a store that reaches each element through a permutation of the axes: where in the frame each comes from. */
static bool invert_map(struct pool *pool, const struct node *store, struct exprs *inverse) {
    struct exprs from = map_identity(pool, store->frame), to = map_identity(pool, store->shape);
    *inverse = exprs_create(pool, from.count);
    if (from.count != to.count)
        return false;
    for (int axis = 0; axis < to.count; axis++) {
        int at = 0;
        while (at < from.count && (inverse->items[at] || from.items[at] != store->map.items[axis] ||
                                   store->frame.items[at] != store->shape.items[axis]))
            at++;
        if (at == from.count)
            return false;
        inverse->items[at] = to.items[axis];
    }
    return true;
}

static struct node *forward(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct graph *graph = rebuild->to;
    const bool *argument_versions = rebuild->closure;
    struct exprs inverse;
    if (argument_versions[old->id] || !is_plain_store(&model) || !invert_map(graph->pool, &model, &inverse))
        return graph_adopt(graph, model);
    struct node *value = model.operands[1];
    return graph_view(graph, value, model.shape,
                      map_at(graph->pool, map_broadcast(graph->pool, value->shape, model.frame), inverse));
}

struct graph *forward_overwrites(const struct graph *graph) {
    return graph_rebuild(&(struct rebuild){graph, .rule = forward, .closure = find_argument_versions(graph)});
}
