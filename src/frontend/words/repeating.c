/* Arrays that read their source more than once, or from a shifted place: pad, roll, tile and repeat. */
#include "frontend/words/prelude.h"

static lx_value *broadcast_item(lx_value *sequence, int item, int count) {
    sequence = as_sequence(sequence);
    if (sequence->count != 1 && sequence->count != count)
        fail(LX_VALUE_ERROR, "expected 1 or %d values, not %d", count, sequence->count);
    return sequence->items[sequence->count == 1 ? 0 : item];
}

static bool is_single(const lx_value *value) {
    return !is_sequence(value) && rank_of(value) == 0;
}

/* From one value, a (before, after) pair, or a pair for each axis. */
static lx_value *side_value(lx_value *value, int axis, int side, int rank) {
    if (rank_of(value) > 1 || (is_sequence(value) && value->count && !is_single(value->items[0])))
        value = broadcast_item(value, axis, rank);
    return is_single(value) ? value : broadcast_item(value, side, 2);
}

enum padding {
    PAD_CONSTANT,
    PAD_EMPTY,
    PAD_EDGE,
    PAD_REFLECT,
    PAD_SYMMETRIC,
    PAD_WRAP,
    PAD_MAXIMUM,
    PAD_MINIMUM,
    PAD_MEAN,
    PAD_MEDIAN,
    PAD_RAMP
};

/* Where an element outside [0, size) comes from. */
static struct expr *folded_position(enum padding mode, struct expr *at, struct expr *size) {
    struct expr *one = expr_int(size->pool, 1), *last = expr_offset(size, -1);
    if (mode == PAD_EDGE)
        return at_least_zero(expr_min(at, last));
    struct expr *period = mode == PAD_WRAP ? size : expr_scale(mode == PAD_REFLECT ? last : size, 2);
    struct expr *phase = expr_remainder(at, expr_max(period, one));
    return mode == PAD_WRAP ? phase
                            : expr_min(phase, expr_offset(expr_subtract(period, phase), -(mode == PAD_SYMMETRIC)));
}

static lx_value *pad_axis(const struct call *call, lx_value *array, int axis, enum padding mode,
                          struct expr *const widths[2]) {
    lx_graph *builder = call->builder;
    struct expr *size = size_along(array, axis), *total = expr_add(size, expr_add(widths[0], widths[1]));
    struct expr *at = expr_subtract(axis_variable(axis, total), widths[0]);
    lx_value *inside = remap_axis(array, axis, total, at), *sides[2];
    if (mode > PAD_EMPTY)
        require_that(builder, expr_or(is_positive(size), equals(total, 0)), LX_VALUE_ERROR,
                     "can't extend empty axis %d using modes other than 'constant' or 'empty'", axis);
    for (int side = 0; side < 2; side++) {
        if (mode <= PAD_EMPTY) {
            lx_value *fill = side_value(named(call, "constant_values"), axis, side, rank_of(array));
            fill = only_element(as_array(fill), LX_VALUE_ERROR, "constant_values has too many axes");
            sides[side] =
                filled(builder, inside->shape, array->type, as_element(scalar_if_rank_zero(fill), array->type));
        } else if (mode >= PAD_MAXIMUM) {
            static const char *const statistics[] = {"np.max axis keepdims", "np.min axis keepdims",
                                                     "np.mean axis keepdims", "np.median axis keepdims"};
            lx_value *statistic =
                WORD(statistics[mode - PAD_MAXIMUM], array, make_int(builder, axis), make_bool(builder, true));
            sides[side] = filled(builder, inside->shape, array->type,
                                 is_integer(array->type) ? WORD("np.round", statistic) : statistic);
        } else {
            sides[side] = remap_axis(array, axis, total, folded_position(mode, at, size));
        }
    }
    lx_value *rest = is_value(widths[1], 0) ? inside : piecewise(expr_less(at, size), inside, sides[1]);
    return piecewise(is_negative(at), sides[0], rest);
}

static lx_value *pad(const struct call *call) {
    lx_value *array = copy_of(call->at[0]);
    enum padding mode = CHOICE(call->at[2], "mode", "constant", "empty", "edge", "reflect", "symmetric", "wrap",
                               "maximum", "minimum", "mean", "median", "linear_ramp");
    if (mode == PAD_RAMP || CHOICE(named(call, "reflect_type"), "reflect_type", "even", "odd"))
        fail(LX_UNSUPPORTED, "ramps and odd reflection are not supported; pad with a constant, and assign the edges");
    for (int axis = 0, rank = rank_of(array); axis < rank; axis++) {
        struct expr *widths[2];
        for (int side = 0; side < 2; side++)
            widths[side] = as_size(side_value(call->at[1], axis, side, rank));
        if (!is_value(widths[0], 0) || !is_value(widths[1], 0))
            array = pad_axis(call, array, axis, mode, widths);
    }
    require_elements(call->builder, array->shape);
    return array;
}

static lx_value *roll_axis(lx_value *array, int axis, struct expr *shift) {
    struct expr *size = size_along(array, axis);
    shift = expr_remainder(shift, expr_max(size, fixed(array->builder, 1)));
    struct expr *at = expr_subtract(axis_variable(axis, size), shift);
    return piecewise(is_negative(at), remap_axis(array, axis, size, expr_add(at, size)),
                     remap_axis(array, axis, size, at));
}

static lx_value *roll(const struct call *call) {
    lx_value *source = as_array(call->at[0]), *array = call->at[2] ? copy_of(source) : flattened(source);
    struct exprs shifts = as_integers(call->at[1]);
    struct exprs axes = call->at[2] ? as_integers(call->at[2]) : SHAPE(call->builder, fixed(call->builder, 0));
    if (shifts.count != axes.count && shifts.count != 1 && axes.count != 1)
        fail(LX_VALUE_ERROR, "'shift' has %d values, but 'axis' has %d", shifts.count, axes.count);
    for (int i = 0; i < (shifts.count == 1 ? axes.count : shifts.count); i++) {
        int axis = normal_axis(settle_int(call->builder, axes.items[i % axes.count]), rank_of(array));
        array = roll_axis(array, axis, shifts.items[i % shifts.count]);
    }
    return reshaped_copy(array, source->shape);
}

/* The variant is the direction. */
static lx_value *swap_halves(const struct call *call) {
    lx_value *array = copy_of(call->at[0]);
    for (uint64_t axes = as_axes(call->at[1], rank_of(array)); axes; axes &= axes - 1) {
        int axis = __builtin_ctzll(axes);
        struct expr *half = expr_quotient(size_along(array, axis), fixed(call->builder, 2));
        array = roll_axis(array, axis, expr_scale(half, call->variant));
    }
    return array;
}

/* Requires that the array could be so many times as large. */
static void require_room(lx_value *array, struct expr *times) {
    require_elements(array->builder, SHAPE(array->builder, element_count(array), times));
}

static lx_value *tile(const struct call *call) {
    struct exprs counts = as_shape(call->at[1]);
    lx_value *array = with_rank(copy_of(call->at[0]), counts.count);
    require_room(array, exprs_product(call->builder->pool, counts));
    for (int i = 0, axis = rank_of(array) - counts.count; i < counts.count; i++, axis++) {
        struct expr *size = size_along(array, axis), *total = expr_multiply(size, counts.items[i]);
        if (!is_value(counts.items[i], 1))
            array = remap_axis(array, axis, total, expr_remainder(axis_variable(axis, total), size));
    }
    return in_c_order(array);
}

static lx_value *repeat_by_counts(lx_value *array, int axis, lx_value *counts) {
    lx_graph *builder = array->builder;
    struct exprs along = SHAPE(builder, size_along(array, axis));
    require_that(builder, broadcasts_to(builder, counts->shape, along), LX_VALUE_ERROR,
                 "operands could not be broadcast together with shape %S %S", along, counts->shape);
    struct expr *greatest = greatest_unless_negative(counts);
    require_that(builder, expr_not(is_negative(greatest)), LX_VALUE_ERROR, "repeats may not contain negative values.");
    struct expr *room = expr_quotient(fixed(builder, (int64_t)1 << 62), expr_max(along.items[0], fixed(builder, 1)));
    require_that(builder, expr_less_equal(greatest, room), LX_MEMORY_ERROR, "the repeats add up to too large an array");
    counts = exprs_equal(counts->shape, along) ? counts : filled(builder, along, LX_I64, counts);
    lx_value *ends = scan_axis(OP_ADD, counts, 0);

    struct expr *total = as_size(make_number(builder, at_least_zero(as_index(reduce_all(OP_ADD, counts)))));
    return gather_axis(array, axis, make_array(builder, graph_segments(builder->graph, contents(ends), total)));
}

static lx_value *repeat(const struct call *call) {
    lx_value *array = as_array(call->at[0]), *counts = as_index_array(call->at[1], LX_TYPE_ERROR);
    int axis = axis_or_flatten(call, &array);
    require_dimensions(call, counts, 0, 1);
    counts = as_type(counts, LX_I64);
    if (!is_value(element_count(counts), 1))
        return in_c_order(repeat_by_counts(array, axis, counts));
    struct expr *count = as_size(only_element(counts, LX_VALUE_ERROR, "expected one count"));
    require_room(array, count);
    struct expr *total = expr_multiply(size_along(array, axis), count);
    return in_c_order(remap_axis(array, axis, total, expr_quotient(axis_variable(axis, total), count)));
}

static lx_value *kron(const struct call *call) {
    lx_value *a = as_array(call->at[0]), *b = with_rank(as_array(call->at[1]), rank_of(a));
    a = with_rank(a, rank_of(b));
    lx_value *counts = make_shape(call->builder, a->shape);
    for (int axis = 0; axis < rank_of(a); axis++)
        a = WORD("np.repeat", a, make_number(call->builder, size_along(b, axis)), make_int(call->builder, axis));
    return WORD("np.multiply", a, WORD("np.tile", b, counts));
}

static const struct word words[] = {
    ROW("np.pad", "array, pad_width, mode='constant', *, constant_values=0, reflect_type='even'", pad),
    ROW("np.roll", "a, shift, axis=None", roll),
    ROW("np.fft.fftshift", "x, axes=None", swap_halves, 1),
    ROW("np.fft.ifftshift", "x, axes=None", swap_halves, -1),
    ROW("np.tile", "A, reps", tile),
    ROW("np.kron", "a, b", kron),
    FUNCTION_AND_METHOD("repeat", "a, repeats, axis=None", repeat),
};
SECTION(repeating);
