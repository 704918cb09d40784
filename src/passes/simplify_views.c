#include "passes/simplify_views.h"

#include "ir/rebuild.h"

static struct node *through_view(struct graph *graph, struct table *overwritten, struct node *source,
                                 struct exprs *map) {
    if (!is_view(source) || *table_at(overwritten, source->operands[0]))
        return source;
    *map = map_at(graph->pool, view_map(graph, source), *map);
    return source->operands[0];
}

static struct node *simplify_view(struct graph *graph, struct table *overwritten, struct node model) {
    struct node *source = model.operands[0];
    struct exprs map = view_map(graph, &model);
    source = through_view(graph, overwritten, source, &map);
    for (struct expr *first; source->kind == NODE_PIECEWISE && is_constant(first = expr_at(source->expr, map));)
        source = through_view(graph, overwritten, source->operands[!first->value], &map);
    if (is_identity(graph->pool, model.shape, map, source->shape))
        return source;
    if (source->kind == NODE_INDEX)
        return graph_index(graph, model.shape, expr_at(source->expr, map));
    if (source->kind == NODE_EMPTY)
        return graph_empty(graph, model.type, model.shape);
    return source == model.operands[0] ? graph_adopt(graph, model) : graph_view(graph, source, model.shape, map);
}

static struct node *simplify(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct table *overwritten = rebuild->closure;
    if (is_view(old))
        return simplify_view(rebuild->to, overwritten, model);
    struct node *node = graph_adopt(rebuild->to, model);
    if (node->kind == NODE_INDEX_PUT)
        *table_at(overwritten, node->operands[0]) = node;
    return node;
}

struct graph *simplify_views(const struct graph *graph) {
    struct table overwritten = {.arena = graph->arena};
    return graph_rebuild(&(struct rebuild){graph, .rule = simplify, .closure = &overwritten});
}
