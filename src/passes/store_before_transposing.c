#include "passes/store_before_transposing.h"

#include "ir/rebuild.h"
#include "passes/simplify_views.h"

static bool is_transposition(const struct graph *graph, const struct node *view) {
    if (!is_view(view) || view->shape.count != view->operands[0]->shape.count)
        return false;
    struct exprs map = view_map(graph, view), axes = map_identity(graph->pool, view->shape);
    uint64_t used = 0;
    for (int i = 0; i < map.count; i++) {
        int axis = 0;
        while (axis < axes.count && (used >> axis & 1 || axes.items[axis] != map.items[i] ||
                                     view->shape.items[axis] != view->operands[0]->shape.items[i]))
            axis++;
        if (axis == axes.count)
            return false;
        used |= (uint64_t)1 << axis;
    }
    return true;
}

/* By id, whether a node's one use is a view, or a store that this holds of in turn. */
static bool *find_rearranged(const struct graph *graph) {
    bool *rearranged = NEW(graph->arena, bool, graph->nodes.count);
    const int *uses = count_uses(graph);
    for (int id = graph->nodes.count - 1; id >= 0; id--) {
        const struct node *node = graph->nodes.items[id];
        if (uses[id] && (is_view(node) || (node->kind == NODE_INDEX_PUT && rearranged[id])))
            rearranged[node->operands[0]->id] = uses[node->operands[0]->id] == 1;
    }
    return rearranged;
}

static struct node *redirect(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct graph *graph = rebuild->to;
    const bool *rearranged = rebuild->closure;
    if (old->kind != NODE_INDEX_PUT || !rearranged[old->id] || !is_transposition(graph, model.operands[0]))
        return graph_adopt(graph, model);
    const struct node *view = model.operands[0];
    model.operands[0] = view->operands[0];
    model.shape = view->operands[0]->shape;
    model.map = map_at(graph->pool, view_map(graph, view), model.map);
    return graph_view(graph, graph_adopt(graph, model), view->shape, view_map(graph, view));
}

struct graph *store_before_transposing(const struct graph *graph) {
    const struct graph *stored =
        graph_rebuild(&(struct rebuild){graph, .rule = redirect, .closure = find_rearranged(graph)});
    return graph_succeed(stored, simplify_views(stored));
}
