#include "frontend/ragged/join.h"

#include "frontend/checks.h"
#include "frontend/join.h"
#include "frontend/ragged/elementwise.h"
#include "frontend/ragged/views.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"

static int common_axes(int count, lx_value *const *arrays) {
    int axes = 0;
    for (int i = 0; i < count; i++) {
        if (rank_of(arrays[i]) != rank_of(arrays[0]))
            fail(LX_VALUE_ERROR,
                 "all the input arrays must have same number of dimensions, but the array at index 0 has %d and the "
                 "array at index %d has %d",
                 rank_of(arrays[0]), i, rank_of(arrays[i]));
        if (arrays[i]->ragged && walked_axes(arrays[i]->ragged) > axes)
            axes = walked_axes(arrays[i]->ragged);
    }
    return axes;
}

static void require_alike(int count, lx_value *const *arrays, int axis, struct expr *components) {
    lx_graph *builder = arrays[0]->builder;
    for (int i = 1; i < count; i++) {
        struct expr *same = expr_equal(arrays[0]->shape.items[axis], arrays[i]->shape.items[axis]);
        require_that(
            builder, judge(each_component(builder, components), same).holds, LX_VALUE_ERROR,
            "all the input array dimensions except for the concatenation axis must match exactly, but the arrays "
            "at index 0 and %d differ along axis %d",
            i, axis);
    }
}

/* The sizes along an axis in all the batches, one after another. */
static struct expr *joined_sizes(int count, lx_value *const *arrays, int axis) {
    lx_graph *builder = arrays[0]->builder;
    lx_value **sizes = NEW(&builder->arena, lx_value *, count);
    for (int i = 0; i < count; i++)
        sizes[i] = evaluated(each_component(builder, arrays[i]->shape.items[0]), arrays[i]->shape.items[axis]);
    return column_of(join_arrays(count, sizes, 0), true);
}

static struct exprs joined_shape(int count, lx_value *const *arrays, int along) {
    lx_graph *builder = arrays[0]->builder;
    struct exprs shape = resized(arrays[0]->shape, along, fixed(builder, 0));
    for (int i = 0; i < count; i++)
        shape.items[along] = expr_add(shape.items[along], arrays[i]->shape.items[along]);
    for (int axis = 0; axis < shape.count; axis++) {
        struct expr *varying = NULL;
        for (int i = 0; i < count; i++)
            varying = is_varying(arrays[i]->shape.items[axis]) ? arrays[i]->shape.items[axis] : varying;
        if (axis == along)
            continue;
        if (along == 0 && varying)
            shape.items[axis] = joined_sizes(count, arrays, axis);
        else
            require_alike(count, arrays, axis, shape.items[0]);
        if (along != 0 && varying)
            shape.items[axis] = varying;
    }
    return shape;
}

struct ragged concatenate_ragged(int count, lx_value *const *arrays, int64_t axis, lx_type type) {
    lx_graph *builder = arrays[0]->builder;
    struct pool *pool = builder->pool;
    int axes = common_axes(count, arrays), along = normal_axis(axis, rank_of(arrays[0]));
    struct exprs shape = joined_shape(count, arrays, along);
    struct walk walk = walk_shape(builder, shape.items[0], exprs_slice(pool, shape, 1, axes + 1));
    struct exprs rows = splice(pool, shape, 0, axes + 1, walk.frame.shape);
    struct ragged result = from_rows(&walk, make_array(builder, graph_empty(builder->graph, type, rows)));
    struct span span = {fixed(builder, 0), fixed(builder, 1), NULL};
    for (int i = 0; i < count; i++) {
        span.length = arrays[i]->shape.items[along];
        struct ragged part = along ? slice_components(&result, along - 1, span) : slice_batch(&result, span);
        part.shape = exprs_slice(pool, arrays[i]->shape, 1, shape.count); /* as has been checked */
        assign_components(&part, arrays[i], OP_NONE, PUT_UNIQUE);
        span.start = expr_add(span.start, span.length);
    }
    return result;
}
