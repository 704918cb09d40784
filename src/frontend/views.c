#include "frontend/views.h"

#include "frontend/checks.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"

static struct layout layout_through(lx_value *array, struct exprs shape, struct exprs map) {
    struct pool *pool = array->builder->pool;
    struct exprs corner = exprs_create(pool, shape.count);
    for (int axis = 0; axis < shape.count; axis++)
        corner.items[axis] = expr_int(pool, 0);
    struct exprs origin = map_at(pool, map, corner);
    struct layout layout = {.strides = exprs_create(pool, shape.count)};
    layout.offset = expr_add(array->layout.offset, offset_of(pool, origin, array->layout.strides));
    for (int axis = 0; axis < shape.count; axis++) {
        corner.items[axis] = expr_int(pool, 1);
        struct exprs step = map_at(pool, map, corner);
        corner.items[axis] = expr_int(pool, 0);
        for (int source = 0; source < map.count; source++)
            step.items[source] = expr_subtract(step.items[source], origin.items[source]);
        layout.strides.items[axis] = offset_of(pool, step, array->layout.strides);
    }
    return layout;
}

lx_value *view_of(lx_value *array, struct exprs shape, struct exprs map) {
    require_rank(shape.count);
    if (array->kind != LX_KIND_ARRAY)
        array = detached(array, LX_KIND_ARRAY);
    lx_value *view = make_value(array->builder, LX_KIND_ARRAY);
    view->type = array->type;
    view->storage = array->storage;
    view->shape = shape;
    view->map = map_at(array->builder->pool, array->map, map);
    view->layout = layout_through(array, shape, map);
    view->frozen = array->frozen;
    view->may_overlap = array->may_overlap;
    view->permuted = array->permuted;
    view->bound = array->bound;
    return view;
}

lx_value *remap(lx_value *array, struct exprs shape, struct exprs map) {
    require_rank(shape.count);
    return make_array(array->builder, graph_view(array->builder->graph, contents(array), shape, map));
}

struct expr *axis_variable(int axis, struct expr *size) {
    require_rank(axis + 1);
    return is_value(size, 1) ? expr_int(size->pool, 0) : expr_variable(axis, size);
}

static lx_value *along_axis(lx_value *(*look)(lx_value *, struct exprs, struct exprs), lx_value *array, int axis,
                            struct expr *size, struct expr *position) {
    struct exprs shape = resized(array->shape, axis, size);
    struct exprs map = map_identity(size->pool, shape);
    map.items[axis] = position;
    return look(array, shape, map);
}

lx_value *remap_axis(lx_value *array, int axis, struct expr *size, struct expr *position) {
    return along_axis(remap, array, axis, size, position);
}

lx_value *slice_axis(lx_value *array, int axis, struct expr *start, struct expr *length) {
    return along_axis(view_of, array, axis, length, expr_add(start, axis_variable(axis, length)));
}

lx_value *flip_axis(lx_value *array, int axis) {
    struct expr *size = array->shape.items[axis];
    return along_axis(view_of, array, axis, size, expr_subtract(expr_offset(size, -1), axis_variable(axis, size)));
}

lx_value *permute_axes(lx_value *array, const int *axes) {
    struct pool *pool = array->builder->pool;
    struct exprs shape = exprs_create(pool, rank_of(array)), map = exprs_create(pool, rank_of(array));
    bool moved = false;
    for (int axis = 0; axis < shape.count; axis++) {
        shape.items[axis] = array->shape.items[axes[axis]];
        map.items[axes[axis]] = axis_variable(axis, shape.items[axis]);
        moved |= axes[axis] != axis;
    }
    lx_value *view = view_of(array, shape, map);
    view->permuted |= moved;
    return view;
}

lx_value *reverse_axes(lx_value *array) {
    int axes[LX_MAX_RANK] = {0};
    for (int axis = 0; axis < rank_of(array); axis++)
        axes[axis] = rank_of(array) - 1 - axis;
    return permute_axes(array, axes);
}

lx_value *move_axis(lx_value *array, int from, int to) {
    int axes[LX_MAX_RANK] = {0};
    for (int axis = 0, next = 0; axis < rank_of(array); axis++) {
        next += next == from;
        axes[axis] = axis == to ? from : next++;
    }
    return permute_axes(array, axes);
}

lx_value *move_axes_last(lx_value *array, uint64_t axes) {
    int order[LX_MAX_RANK] = {0}, count = 0;
    for (unsigned moved = 0; moved < 2; moved++)
        for (int axis = 0; axis < rank_of(array); axis++)
            if ((axes >> axis & 1) == moved)
                order[count++] = axis;
    return permute_axes(array, order);
}

lx_value *pick_axis(lx_value *array, int axis, struct expr *position) {
    struct pool *pool = array->builder->pool;
    struct exprs shape = splice(pool, array->shape, axis, axis + 1, NO_AXES);
    return view_of(array, shape, splice(pool, map_identity(pool, shape), axis, axis, SHAPE(array->builder, position)));
}

lx_value *insert_axes(lx_value *array, uint64_t axes) {
    struct pool *pool = array->builder->pool;
    struct exprs shape = exprs_create(pool, rank_of(array) + __builtin_popcountll(axes));
    struct exprs map = exprs_create(pool, rank_of(array));
    for (int axis = 0, source = 0; axis < shape.count; axis++) {
        shape.items[axis] = axes >> axis & 1 ? expr_int(pool, 1) : array->shape.items[source];
        if (!(axes >> axis & 1))
            map.items[source++] = axis_variable(axis, shape.items[axis]);
    }
    return view_of(array, shape, map);
}

lx_value *with_rank(lx_value *array, int rank) {
    require_rank(rank);
    return rank_of(array) >= rank ? array : insert_axes(array, axis_range(0, rank - rank_of(array)));
}

lx_value *with_same_axes(lx_value *array) {
    return view_of(array, array->shape, map_identity(array->builder->pool, array->shape));
}

lx_value *read_only(lx_value *array) {
    lx_value *view = with_same_axes(array);
    view->frozen = expr_bool(array->builder->pool, true);
    return view;
}

lx_value *broadcast_view(lx_value *array, struct exprs shape) {
    require_rank(shape.count);
    lx_value *view = view_of(array, shape, map_broadcast(array->builder->pool, array->shape, shape));
    view->frozen = expr_bool(array->builder->pool, true);
    return view;
}

lx_value *reshaped_copy(lx_value *array, struct exprs shape) {
    require_rank(shape.count);
    if (exprs_equal(array->shape, shape))
        return detached(array, LX_KIND_ARRAY);
    return remap(array, shape, map_reshape(array->builder->pool, array->shape, shape));
}

lx_value *flattened(lx_value *array) {
    return reshaped_copy(array, SHAPE(array->builder, element_count(array)));
}
