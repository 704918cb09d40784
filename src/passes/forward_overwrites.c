#include "passes/forward_overwrites.h"

#include "ir/rebuild.h"

static struct node *forward(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct graph *graph = rebuild->to;
    const bool *argument_versions = rebuild->closure;
    if (argument_versions[old->id] || !overwrites_all(graph->pool, &model))
        return graph_adopt(graph, model);
    struct node *value = model.operands[1];
    return graph_view(graph, value, model.shape, map_broadcast(graph->pool, value->shape, model.shape));
}

struct graph *forward_overwrites(const struct graph *graph) {
    return graph_rebuild(&(struct rebuild){graph, .rule = forward, .closure = find_argument_versions(graph)});
}
