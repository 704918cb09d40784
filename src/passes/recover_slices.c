#include "passes/recover_slices.h"

#include "ir/fold.h"
#include "ir/rebuild.h"

#include <stdlib.h>

/* A constant that grows evenly along each axis, as an expression over them; or NULL. */
static struct expr *as_progression(struct pool *pool, const struct node *constant) {
    int64_t count = exprs_product(pool, constant->shape)->value, inner = count;
    for (int64_t at = 0; at < count; at++)
        if (llabs(element_value(constant->type, constant->data, at) / 2) > MAX_ELEMENTS)
            return NULL;
    if (!count || constant->type == LX_U64)
        return NULL;
    int64_t first = element_value(constant->type, constant->data, 0);
    struct expr *formula = expr_int(pool, first);
    struct exprs axes = map_identity(pool, constant->shape);
    for (int axis = 0; axis < axes.count; axis++) {
        int64_t outer = inner;
        inner /= constant->shape.items[axis]->value;
        int64_t step = inner < outer ? element_value(constant->type, constant->data, inner) - first : 0;
        for (int64_t at = inner; at < outer; at++)
            if (element_value(constant->type, constant->data, at) -
                    element_value(constant->type, constant->data, at - inner) !=
                step)
                return NULL;
        formula = expr_add(formula, expr_scale(axes.items[axis], step));
    }
    return formula;
}

/* An index at these axes, counted from the start; or NULL if it must be loaded, or may not fit. */
static struct expr *position_of(struct graph *graph, const struct node *index, struct exprs shape, struct expr *size) {
    struct exprs at = map_broadcast(graph->pool, index->shape, shape);
    if (is_view(index)) {
        at = map_at(graph->pool, view_map(graph, index), at);
        index = index->operands[0];
    }
    struct expr *formula = index->kind == NODE_CONSTANT ? as_progression(graph->pool, index)
                           : index->kind == NODE_INDEX  ? index->expr
                                                        : NULL;
    if (!formula)
        return NULL;
    struct expr *position = expr_at(formula, at);
    position = position->high < 0 ? expr_add(position, size) : position;
    return proves_within(position, size) ? position : NULL;
}

/* The map that `count` indices, after the first operand, make from an array of shape `to` into one of shape `from`.
 * It has no items if there is none. */
static struct exprs map_of_indices(struct graph *graph, const struct node *node, int count, struct exprs from,
                                   struct exprs to) {
    int rank = to.count - (from.count - count);
    struct exprs positions = exprs_create(graph->pool, count);
    for (int i = 0; i < count; i++)
        if (!(positions.items[i] =
                  position_of(graph, node->operands[i + 1], (struct exprs){rank, to.items}, from.items[i])))
            return (struct exprs){0};
    return exprs_join(graph->pool, positions, exprs_slice(graph->pool, map_identity(graph->pool, to), rank, to.count));
}

/* Whether each axis alone moves some coordinate, by a constant step. */
static bool reaches_each_once(struct exprs axes, struct exprs map) {
    for (int axis = 0; axis < axes.count; axis++) {
        bool moves = is_constant(axes.items[axis]);
        for (int i = 0; i < map.count && !moves; i++) {
            struct expr *slope = map.items[i]->variables == axes.items[axis]->variables
                                     ? expr_slope(map.items[i], axes.items[axis])
                                     : NULL;
            moves = slope && is_constant(slope) && slope->value;
        }
        if (!moves)
            return false;
    }
    return true;
}

static struct node *recover_store(struct graph *graph, struct node put) {
    struct pool *pool = graph->pool;
    int count = put.count - 2;
    struct exprs frame =
        exprs_join(pool, put_index_shape(pool, &put), exprs_slice(pool, put.frame, count, put.frame.count));
    struct exprs map = map_of_indices(graph, &put, count, put.frame, frame);
    if (map.count && reaches_each_once(map_identity(pool, frame), map)) {
        put.operands[1] = put.operands[count + 1];
        put.count = 2;
        put.flags = 0;
        put.map = map_at(pool, put.map, map);
        put.frame = frame;
    }
    return graph_adopt(graph, put);
}

static struct node *recover(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct graph *graph = rebuild->to;
    if (old->kind == NODE_INDEX_PUT && old->count > 2)
        return recover_store(graph, model);
    struct exprs map = {0};
    if (old->kind == NODE_GATHER)
        map = map_of_indices(graph, &model, model.count - 1, model.operands[0]->shape, model.shape);
    return map.count ? graph_view(graph, model.operands[0], model.shape, map) : graph_adopt(graph, model);
}

struct graph *recover_slices(const struct graph *graph) {
    return graph_rebuild(&(struct rebuild){graph, .rule = recover});
}
