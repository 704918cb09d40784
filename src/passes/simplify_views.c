#include "passes/simplify_views.h"

#include "ir/rebuild.h"

static struct node *through_view(struct graph *graph, struct table *overwritten, struct node *source,
                                 struct exprs *map) {
    if (!is_view(source) || *table_at(overwritten, source->operands[0]))
        return source;
    *map = map_at(graph->pool, view_map(graph, source), *map);
    return source->operands[0];
}

/* A piece may have no elements outside its part, so nothing but a piecewise node may be left using one. */
static struct node *through_pieces(struct graph *graph, struct table *overwritten, struct node *source,
                                   struct exprs *map) {
    struct node *piece = source;
    struct exprs inner = *map;
    for (struct expr *first; piece->kind == NODE_PIECEWISE && is_constant(first = expr_at(piece->expr, inner));) {
        struct node *chosen = piece->operands[!first->value];
        piece = through_view(graph, overwritten, chosen, &inner);
        if (piece != chosen || !(is_view(piece) || piece->kind == NODE_PIECEWISE)) {
            source = piece;
            *map = inner;
        }
    }
    return source;
}

static struct node *simplify_view(struct graph *graph, struct table *overwritten, struct node model) {
    struct node *source = model.operands[0];
    struct exprs map = view_map(graph, &model);
    source = through_view(graph, overwritten, source, &map);
    source = through_pieces(graph, overwritten, source, &map);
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
