/* Reading and writing at positions. */
#include "frontend/words/prelude.h"

enum mode { MODE_RAISE, MODE_WRAP, MODE_CLIP };

static enum mode as_mode(lx_value *mode) {
    return CHOICE(mode, "mode", "raise", "wrap", "clip");
}

/* Bools count as 0 and 1 here, not as a mask. */
static lx_value *as_positions(lx_value *value) {
    lx_value *array = as_index_array(value, LX_TYPE_ERROR);
    return array->type == LX_BOOL ? as_type(array, LX_I64) : array;
}

/* Brings positions into [0, size), which must not be empty if they select any of `others` elements. */
static lx_value *brought_within(lx_value *positions, struct expr *size, struct expr *others, enum mode mode,
                                lx_status status) {
    lx_graph *builder = positions->builder;
    positions = as_type(positions, LX_I64);
    if (mode == MODE_RAISE) {
        require_within(positions, size, status, "invalid entry in an array of coordinates or choices");
        return positions;
    }
    require_that(builder, expr_or(is_positive(size), equals(expr_multiply(element_count(positions), others), 0)),
                 status, "cannot index into an empty axis");
    struct expr *length = expr_max(size, fixed(builder, 1));
    positions = mode == MODE_WRAP ? apply_size(OP_MODULO, positions, length)
                                  : apply_int(OP_MAX, apply_size(OP_MIN, positions, expr_offset(length, -1)), 0);
    positions->bound = size;
    return positions;
}

static lx_value *positions_for(const struct call *call, lx_value *array, int axis) {
    struct expr *others = reduced_count(array, ~axis_bit(axis));
    enum mode mode = as_mode(named(call, "mode"));
    lx_value *positions = as_positions(call->at[1]);
    return mode == MODE_RAISE ? positions
                              : brought_within(positions, size_along(array, axis), others, mode, LX_INDEX_ERROR);
}

static lx_value *take(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    int axis = axis_or_flatten(call, &array);
    lx_value *positions = positions_for(call, array, axis);
    /* NumPy looks at the indices once for each element of the axes before this one. */
    check_positions(positions, size_along(array, axis), is_positive(reduced_count(array, axis_range(0, axis))), axis);
    return scalar_if_rank_zero(in_c_order(gather_axis(array, axis, positions)));
}

static lx_value *put(const struct call *call) {
    lx_value *flat = WORD("ndarray.flat", target_of(call)), *values = as_type(call->at[2], flat->type);
    lx_value *positions = flattened(positions_for(call, flat, 0));
    struct expr *count =
        expr_select(is_positive(element_count(values)), size_along(positions, 0), fixed(call->builder, 0));
    if (rank_of(values))
        values = WORD("np.resize", values, make_number(call->builder, count));
    set_item(flat, slice_axis(positions, 0, fixed(call->builder, 0), count), values, OP_NONE, 0);
    return NULL;
}

static lx_value *put_with_options(const struct call *call) {
    unsigned flags = (concrete_truth(call->at[3]) ? PUT_UNIQUE : 0) | (concrete_truth(call->at[4]) ? PUT_DROP : 0);
    set_item(target_of(call), call->at[1], call->at[2], OP_NONE, flags);
    return NULL;
}

static lx_value *along_axis(const struct call *call) {
    lx_value *array = call->variant ? target_of(call) : as_array(call->at[0]), *indices = as_array(call->at[1]);
    lx_value *axis_given = named(call, "axis");
    array = is_none(axis_given) ? WORD("ndarray.flat", array) : array;
    int rank = rank_of(array), axis = is_none(axis_given) ? 0 : as_axis(axis_given, rank);
    if (!is_integer(indices->type))
        fail(LX_INDEX_ERROR, "`indices` must be an integer array");
    if (rank_of(indices) != rank)
        fail(LX_VALUE_ERROR, "`indices` and `arr` must have the same number of dimensions");
    lx_value *subscript = make_sequence(call->builder, LX_KIND_TUPLE, rank, NULL);
    for (int i = 0; i < rank; i++)
        subscript->items[i] = i == axis ? indices : counting(call->builder, size_along(array, i), i, rank);
    if (!call->variant)
        return get_item(array, subscript);
    set_item(array, subscript, call->at[2], OP_NONE, 0);
    return NULL;
}

static lx_value *choose(const struct call *call) {
    lx_value *choices = call->at[1], *which = as_positions(call->at[0]);
    enum mode mode = as_mode(named(call, "mode"));
    if (!is_sequence(choices)) {
        require_dimensions(call, choices = as_array(choices), 1, LX_MAX_RANK);
        which = brought_within(which, size_along(choices, 0), fixed(call->builder, 1), mode, LX_VALUE_ERROR);
        lx_value *subscript = make_sequence(call->builder, LX_KIND_TUPLE, rank_of(choices), NULL);
        for (int axis = 0; axis < subscript->count; axis++)
            subscript->items[axis] =
                axis ? counting(call->builder, size_along(choices, axis), axis - 1, subscript->count - 1) : which;
        return get_item(choices, subscript);
    }
    if (choices->count == 0)
        fail(LX_VALUE_ERROR, "there must be at least one choice");
    which = brought_within(which, fixed(call->builder, choices->count), fixed(call->builder, 1), mode, LX_VALUE_ERROR);
    lx_type type = call_word(call->builder, "np.result_type", choices->count, choices->items, NULL)->type;
    lx_value *result = as_type(choices->items[0], type);
    for (int i = choices->count > 1; i < choices->count; i++)
        result = apply_where(apply_int(OP_EQUAL, which, i), as_type(choices->items[i], type), result);
    return scalar_if_rank_zero(result);
}

static bool is_fortran_order(const struct call *call) {
    return CHOICE(named(call, "order"), "order", "C", "F");
}

static lx_value *ravel_multi_index(const struct call *call) {
    lx_value *coordinates = as_sequence(call->at[0]), *modes = call->at[2], *flat = NULL;
    struct exprs shape = as_shape(call->at[1]);
    if (coordinates->count != shape.count || shape.count == 0 || (is_sequence(modes) && modes->count != shape.count))
        fail(LX_VALUE_ERROR, "there must be one array of coordinates, and one mode or one for each, for %d sizes",
             shape.count);
    for (int i = 0; i < shape.count; i++) {
        int axis = is_fortran_order(call) ? shape.count - 1 - i : i;
        enum mode mode = as_mode(is_sequence(modes) ? modes->items[axis] : modes);
        lx_value *along = brought_within(as_positions(coordinates->items[axis]), shape.items[axis],
                                         fixed(call->builder, 1), mode, LX_VALUE_ERROR);
        flat = flat ? apply_binary(OP_ADD, apply_size(OP_MULTIPLY, flat, shape.items[axis]), along) : copy_of(along);
    }
    return scalar_if_rank_zero(flat);
}

static lx_value *unravel_index(const struct call *call) {
    struct exprs shape = as_shape(call->at[1]);
    lx_value *flat = as_type(as_positions(call->at[0]), LX_I64);
    require_within(flat, exprs_product(call->builder->pool, shape), LX_VALUE_ERROR,
                   "an index is out of bounds for an array of this shape");
    lx_value *coordinates = unravel(flat, shape, is_fortran_order(call));
    for (int axis = 0; axis < shape.count; axis++)
        coordinates->items[axis] = scalar_if_rank_zero(coordinates->items[axis]);
    return coordinates;
}

static const struct word words[] = {
    FUNCTION_AND_METHOD("take", "a, indices, axis=None, out=None, mode='raise'", take),
    ROW("np.put", "a, ind, v, mode='raise'", put),
    ROW("ndarray.put", "a, indices, values, mode='raise'", put),
    ROW("lazix.put", "x, index, value, unique=False, drop=False", put_with_options),
    ROW("np.take_along_axis", "arr, indices, axis=-1", along_axis),
    ROW("np.put_along_axis", "arr, indices, values, axis", along_axis, true),
    FUNCTION_AND_METHOD("choose", "a, choices, out=None, mode='raise'", choose),
    ROW("np.ravel_multi_index", "multi_index, dims, mode='raise', order='C'", ravel_multi_index),
    ROW("np.unravel_index", "indices, shape, order='C'", unravel_index),
};
SECTION(gathers);
