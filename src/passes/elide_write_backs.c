#include "passes/elide_write_backs.h"

#include "ir/rebuild.h"

/* Follows views from `node` down to `base`, composing their maps onto `map`. False if they lead elsewhere. */
static bool map_into(struct graph *graph, const struct node *node, const struct node *base, struct exprs *map) {
    for (; node != base; node = node->operands[0]) {
        if (!is_view(node))
            return false;
        *map = map_at(graph->pool, view_map(graph, node), *map);
    }
    return true;
}

/* The index_put that wrote into just that part of the base which the set_value replaces, or NULL. */
static const struct node *matching_put(struct graph *graph, const struct node *write_back) {
    const struct node *value = write_back->operands[1], *put = value;
    while (put->kind == NODE_TRANSPOSE)
        put = put->operands[0];
    if (put->kind != NODE_INDEX_PUT)
        return NULL;
    struct exprs map = map_identity(graph->pool, value->shape);
    map_into(graph, value, put, &map);
    bool matches = map_into(graph, put->operands[0], write_back->operands[0], &map);
    return matches && exprs_equal(map, write_back->map) ? put : NULL;
}

static struct node *elide(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct graph *graph = rebuild->to;
    if (old->kind != NODE_SET_VALUE)
        return graph_adopt(graph, model);
    const struct node *put = matching_put(graph, &model);
    struct node store = model;
    store.kind = NODE_INDEX_PUT;
    store.frame = model.operands[1]->shape;
    if (put) {
        store = *put;
        store.shape = model.shape;
        store.operands = arena_copy(graph->arena, put->operands, sizeof *put->operands * (size_t)put->count);
        store.operands[0] = model.operands[0];
        map_into(graph, put->operands[0], model.operands[0], &store.map);
    }
    return graph_adopt(graph, store);
}

struct graph *elide_write_backs(const struct graph *graph) {
    return graph_rebuild(&(struct rebuild){graph, .rule = elide});
}
