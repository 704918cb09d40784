/* Views that reorder, add, drop, reverse or repeat axes. */
#include "frontend/words/prelude.h"

static lx_value *transpose(const struct call *call) {
    lx_value *array = as_array(call->at[0]), *axes = call->at[1];
    if (call->variant && axes->count <= 1)
        axes = axes->count ? axes->items[0] : NULL;
    if (array->kind == LX_KIND_SCALAR)
        return array;
    if (is_none(axes))
        return reverse_axes(array);
    int order[LX_MAX_RANK];
    if (as_integers(axes).count != rank_of(array))
        fail(LX_VALUE_ERROR, "axes don't match array");
    as_axis_list(axes, rank_of(array), order);
    return permute_axes(array, order);
}

static lx_value *exchanged(lx_value *array, int first, int second) {
    int axes[LX_MAX_RANK] = {0};
    for (int axis = 0; axis < rank_of(array); axis++)
        axes[axis] = axis == first ? second : axis == second ? first : axis;
    return permute_axes(array, axes);
}

static lx_value *swapaxes(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    int first = as_axis(call->at[1], rank_of(array));
    return exchanged(array, first, as_axis(call->at[2], rank_of(array)));
}

static lx_value *matrix_transpose(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    require_dimensions(call, array, 2, LX_MAX_RANK);
    return exchanged(array, rank_of(array) - 2, rank_of(array) - 1);
}

static lx_value *moveaxis(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    int from[LX_MAX_RANK], to[LX_MAX_RANK], axes[LX_MAX_RANK] = {0}, rank = rank_of(array);
    int count = as_axis_list(call->at[1], rank, from);
    if (as_axis_list(call->at[2], rank, to) != count)
        fail(LX_VALUE_ERROR, "`source` and `destination` arguments must have the same number of elements");
    uint64_t moved = 0, taken = 0;
    for (int i = 0; i < count; i++) {
        axes[to[i]] = from[i];
        moved |= axis_bit(from[i]);
        taken |= axis_bit(to[i]);
    }
    for (int axis = 0; axis < rank; axis++) {
        if (taken & axis_bit(axis))
            continue;
        axes[axis] = __builtin_ctzll(~moved);
        moved |= axis_bit(axes[axis]);
    }
    return permute_axes(array, axes);
}

static lx_value *rollaxis(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    int axis = as_axis(call->at[1], rank_of(array));
    int64_t start = concrete_int(call->at[2]);
    start = start == rank_of(array) ? start : normal_axis(start, rank_of(array));
    return move_axis(array, axis, (int)start - (axis < start));
}

static lx_value *expand_dims(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    lx_value *axes = make_shape(call->builder, as_integers(call->at[1]));
    return insert_axes(array, as_axes(axes, rank_of(array) + axes->count));
}

static lx_value *squeeze(const struct call *call) {
    lx_value *array = as_array(call->at[0]), *axis = call->at[1];
    if (rank_of(array) == 0)
        return array;
    uint64_t axes = as_axes(axis, rank_of(array));
    for (int i = rank_of(array) - 1; i >= 0; i--) {
        struct expr *single = equals(size_along(array, i), 1);
        if (!(axes & axis_bit(i)) || (!axis && !settle_int(call->builder, single)))
            continue;
        if (axis)
            require_that(call->builder, single, LX_VALUE_ERROR,
                         "cannot select an axis to squeeze out which has size not equal to one");
        array = pick_axis(array, i, fixed(call->builder, 0));
    }
    return array;
}

static lx_value *raised_to_rank(lx_value *array, int rank) {
    array = with_rank(array, rank < 2 ? rank : 2);
    return rank_of(array) < rank ? insert_axes(array, axis_bit(2)) : array;
}

/* One array gives one result, and several a tuple. */
static lx_value *at_least(const struct call *call) {
    lx_value *results = make_sequence(call->builder, LX_KIND_TUPLE, call->at[0]->count, NULL);
    for (int i = 0; i < results->count; i++)
        results->items[i] = raised_to_rank(as_array(call->at[0]->items[i]), call->variant);
    return results->count == 1 ? results->items[0] : results;
}

static lx_value *flip(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    if (call->variant)
        require_dimensions(call, array, call->variant, LX_MAX_RANK);
    uint64_t axes = call->variant ? axis_bit(call->variant - 1) : as_axes(call->at[1], rank_of(array));
    for (int axis = 0; axis < rank_of(array); axis++)
        array = axes & axis_bit(axis) ? flip_axis(array, axis) : array;
    return scalar_if_rank_zero(array);
}

static lx_value *rot90(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    struct exprs axes =
        call->at[2] ? as_integers(call->at[2]) : SHAPE(call->builder, fixed(call->builder, 0), fixed(call->builder, 1));
    if (axes.count != 2)
        fail(LX_VALUE_ERROR, "len(axes) must be 2.");
    int plane[LX_MAX_RANK];
    as_axis_list(make_shape(call->builder, axes), rank_of(array), plane);
    int64_t turns = settle_int(call->builder, expr_remainder(as_index(call->at[1]), fixed(call->builder, 4)));
    for (; turns > 0; turns--)
        array = exchanged(flip_axis(array, plane[1]), plane[0], plane[1]);
    return array;
}

static lx_value *broadcast_to(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    struct exprs shape = as_shape(call->at[1]);
    struct expr *possible = rank_of(array) > shape.count ? expr_bool(call->builder->pool, false)
                                                         : broadcasts_to(call->builder, array->shape, shape);
    require_that(call->builder, possible, LX_VALUE_ERROR, "cannot broadcast shape %S to shape %S", array->shape, shape);
    return broadcast_view(array, shape);
}

/* An array that turns out to have the shape already can still be written. */
static lx_value *broadcast_if_needed(lx_value *array, struct exprs shape) {
    if (array->kind == LX_KIND_ARRAY && exprs_equal(array->shape, shape))
        return array;
    lx_value *view = broadcast_view(array, shape);
    struct expr *repeats = expr_not(shapes_match(array->builder, array->shape, shape));
    view->frozen = array->frozen ? expr_or(array->frozen, repeats) : repeats;
    return view;
}

static lx_value *broadcast_arrays(const struct call *call) {
    lx_value *arrays = make_sequence(call->builder, LX_KIND_TUPLE, call->at[0]->count, NULL);
    struct exprs shape = NO_AXES;
    for (int i = 0; i < arrays->count; i++) {
        arrays->items[i] = as_array(call->at[0]->items[i]);
        shape = common_shape(call->builder, shape, arrays->items[i]->shape);
    }
    for (int i = 0; i < arrays->count; i++)
        arrays->items[i] = broadcast_if_needed(arrays->items[i], shape);
    return arrays;
}

static lx_value *shape_of_broadcast(const struct call *call) {
    struct exprs shape = NO_AXES;
    for (int i = 0; i < call->at[0]->count; i++)
        shape = common_shape(call->builder, shape, as_shape(call->at[0]->items[i]));
    return make_shape(call->builder, shape);
}

static lx_value *sliding_window_view(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]);
    struct exprs window = as_shape(call->at[1]);
    struct exprs axes = call->at[2] ? as_integers(call->at[2]) : exprs_create(builder->pool, rank_of(array));
    if (axes.count != window.count)
        fail(LX_VALUE_ERROR, "window_shape has %d sizes, but there are %d axes to slide along", window.count,
             axes.count);
    if (concrete_truth(named(call, "writeable")))
        fail(LX_UNSUPPORTED, "windows overlap, so lazix does not write through them; use np.add.at on the array");
    int rank = rank_of(array), along[LX_MAX_RANK];
    require_rank(rank + window.count);
    struct exprs shape = exprs_join(builder->pool, array->shape, window);
    for (int i = 0; i < window.count; i++) {
        along[i] = call->at[2] ? normal_axis(settle_int(builder, axes.items[i]), rank) : i;
        struct expr **size = &shape.items[along[i]];
        require_that(builder, expr_less_equal(window.items[i], *size), LX_VALUE_ERROR,
                     "window shape cannot be larger than input array shape");
        *size = at_least_zero(expr_offset(expr_subtract(*size, window.items[i]), 1));
    }
    struct exprs coordinates = map_identity(builder->pool, shape),
                 map = exprs_slice(builder->pool, coordinates, 0, rank);
    for (int i = 0; i < window.count; i++)
        map.items[along[i]] = expr_add(map.items[along[i]], coordinates.items[rank + i]);
    return read_only(view_of(array, shape, map));
}

/* Memory beyond the array is not lazix's to read, so the view must stay on its elements. */
static lx_value *as_strided(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]);
    struct exprs shape = call->at[1] ? as_shape(call->at[1]) : array->shape;
    struct expr *item = fixed(builder, types[array->type].size), *count = element_count(array),
                *last = fixed(builder, 0);
    struct exprs bytes = call->at[2] ? as_integers(call->at[2]) : contiguous_strides(builder->pool, shape, item->value);
    if (bytes.count != shape.count)
        fail(LX_VALUE_ERROR, "mismatch in length of strides and shape");
    struct exprs steps = exprs_create(builder->pool, shape.count);
    struct expr *inside = is_c_contiguous(array), *empty = equals(exprs_product(builder->pool, shape), 0);
    for (int axis = 0; axis < shape.count; axis++) {
        struct expr *moves = at_least_zero(expr_offset(shape.items[axis], -1));
        struct expr *longest = expr_quotient(count, expr_max(moves, fixed(builder, 1)));
        steps.items[axis] = at_least_zero(expr_min(expr_quotient(bytes.items[axis], item), longest));
        inside = expr_and(
            inside, expr_or(equals(moves, 0), expr_equal(expr_multiply(steps.items[axis], item), bytes.items[axis])));
        last = expr_add(last, expr_multiply(moves, steps.items[axis]));
    }
    require_that(
        builder, expr_or(empty, expr_and(inside, expr_less(last, count))), LX_UNSUPPORTED,
        "as_strided must step forwards by whole elements within a C-contiguous array; use sliding_window_view");
    lx_value *flat = reshape_array(array, SHAPE(builder, count), COPY_NEVER);
    lx_value *view = read_only(
        view_of(flat, shape, SHAPE(builder, offset_of(builder->pool, map_identity(builder->pool, shape), steps))));
    view->may_overlap = concrete_truth(named(call, "writeable"));
    return view;
}

static lx_value *unstack(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    require_dimensions(call, array, 1, LX_MAX_RANK);
    lx_value *rows = as_sequence(move_axis(array, as_axis(call->at[1], rank_of(array)), 0));
    return make_sequence(call->builder, LX_KIND_TUPLE, rows->count, rows->items);
}

static const struct word words[] = {
    ROW("np.transpose", "a, axes=None", transpose),
    ROW("np.permute_dims", "a, axes=None", transpose),
    ROW("ndarray.transpose", "a, *axes", transpose, true),
    ROW("ndarray.T", "a", transpose, .kind = LX_WORD_ATTRIBUTE),
    ROW("ndarray.mT", "a", matrix_transpose, .kind = LX_WORD_ATTRIBUTE),
    ROW("np.matrix_transpose", "x", matrix_transpose),
    FUNCTION_AND_METHOD("swapaxes", "a, axis1, axis2", swapaxes),
    ROW("np.moveaxis", "a, source, destination", moveaxis),
    ROW("np.rollaxis", "a, axis, start=0", rollaxis),
    ROW("np.expand_dims", "a, axis", expand_dims),
    FUNCTION_AND_METHOD("squeeze", "a, axis=None", squeeze),
    ROW("np.atleast_1d", "*arys", at_least, 1),
    ROW("np.atleast_2d", "*arys", at_least, 2),
    ROW("np.atleast_3d", "*arys", at_least, 3),
    ROW("np.flip", "m, axis=None", flip),
    ROW("np.flipud", "m", flip, 1),
    ROW("np.fliplr", "m", flip, 2),
    ROW("np.rot90", "m, k=1, axes=None", rot90),
    ROW("np.broadcast_to", "array, shape, subok=False", broadcast_to),
    ROW("np.broadcast_arrays", "*args, subok=False", broadcast_arrays),
    ROW("np.broadcast_shapes", "*args", shape_of_broadcast),
    ROW("np.lib.stride_tricks.sliding_window_view", "x, window_shape, axis=None, *, subok=False, writeable=False",
        sliding_window_view),
    ROW("np.lib.stride_tricks.as_strided", "x, shape=None, strides=None, subok=False, writeable=True", as_strided),
    ROW("np.unstack", "x, *, axis=0", unstack),
};
SECTION(axes);
