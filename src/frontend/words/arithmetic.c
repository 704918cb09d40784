/* Elementwise functions that are not ufuncs. */
#include "frontend/words/prelude.h"

#include <math.h>

/* A Python int beyond the far end of an integer type's range limits nothing. */
static lx_value *as_limit(lx_value *limit, lx_type type, bool upper) {
    limit = as_operand(limit);
    if (limit->kind != LX_KIND_NUMBER || !is_integer(limit->type) || !is_integer(type))
        return limit;
    if (upper && type == LX_U64 && limit->expr)
        return limit;
    lx_value *end = make_int(limit->builder, upper ? highest_integer(type) : lowest_integer(type));
    return WORD(upper ? "min" : "max", limit, end);
}

static lx_value *clip(const struct call *call) {
    lx_value *operands[3] = {as_array(call->at[0])};
    lx_value *limits[] = {call->at[1] ? call->at[1] : named(call, "min"),
                          call->at[2] ? call->at[2] : named(call, "max")};
    int count = 1;
    for (int upper = 0; upper < 2; upper++)
        if (limits[upper])
            operands[count++] = limits[upper] = as_limit(limits[upper], operands[0]->type, upper);
    lx_type type = common_type(count, operands);
    if (count == 3 && is_foreign_float(type))
        type = LX_F32; /* ml_dtypes has no loop for clip */
    lx_value *result = copy_of(as_type(operands[0], type));
    for (int upper = 0; upper < 2; upper++)
        if (limits[upper])
            result = apply_binary(upper ? OP_MIN : OP_MAX, result, limits[upper]);
    return scalar_if_rank_zero(result);
}

static lx_value *round_to(lx_value *array, int64_t decimals) {
    if (is_complex(array->type))
        return apply_binary(OP_COMPLEX, round_to(apply_unary(OP_REAL, array), decimals),
                            round_to(apply_unary(OP_IMAG, array), decimals));
    if (is_integer(array->type) && decimals >= 0)
        return copy_of(array);
    if (decimals == 0)
        return apply_ufunc(UFUNC_rint, array, NULL);
    if (array->type == LX_BOOL)
        fail(LX_TYPE_ERROR, "bools have no decimals");
    lx_value *scale = make_float(array->builder, pow(10, fabs((double)decimals)));
    lx_value *whole = apply_unary(OP_RINT, apply_binary(decimals > 0 ? OP_MULTIPLY : OP_DIVIDE, array, scale));
    return as_type(apply_binary(decimals > 0 ? OP_DIVIDE : OP_MULTIPLY, whole, scale), array->type);
}

static lx_value *round_word(const struct call *call) {
    return scalar_if_rank_zero(round_to(as_array(call->at[0]), concrete_int(call->at[1])));
}

static lx_value *is_infinity(lx_value *array, int sign) {
    if (is_complex(array->type))
        reject(array->builder, LX_TYPE_ERROR, "this operation is not supported for %t values", array->type);
    return apply_binary(OP_EQUAL, array, make_float(array->builder, (double)sign * INFINITY));
}

static lx_value *is_signed_infinity(const struct call *call) {
    return scalar_if_rank_zero(is_infinity(as_array(call->at[0]), call->variant));
}

static lx_value *made_finite(const struct call *call, lx_value *array) {
    if (is_complex(array->type))
        return apply_binary(OP_COMPLEX, made_finite(call, apply_unary(OP_REAL, array)),
                            made_finite(call, apply_unary(OP_IMAG, array)));
    if (!is_float(array->type) || is_foreign_float(array->type))
        return copy_of(array);
    lx_value *type = make_dtype(call->builder, array->type), *high = named(call, "posinf"),
             *low = named(call, "neginf");
    lx_value *result = apply_where(nan_mask(array), as_type(named(call, "nan"), array->type), array);
    result = apply_where(is_infinity(array, 1), as_type(high ? high : WORD("dtype.max", type), array->type), result);
    return apply_where(is_infinity(array, -1), as_type(low ? low : WORD("dtype.min", type), array->type), result);
}

static lx_value *nan_to_num(const struct call *call) {
    lx_value *array = as_array(call->at[0]), *result = made_finite(call, array);
    if (concrete_truth(call->at[1]) || array->kind != LX_KIND_ARRAY)
        return scalar_if_rank_zero(result);
    store_whole(array, result);
    return array;
}

static lx_value *or_both_nan(const struct call *call, lx_value *same, lx_value *a, lx_value *b) {
    if (!concrete_truth(named(call, "equal_nan")))
        return same;
    return apply_binary(OP_OR, same, apply_binary(OP_AND, nan_mask(as_array(a)), nan_mask(as_array(b))));
}

static lx_value *is_close(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *a = as_operand(call->at[0]), *b = as_operand(call->at[1]);
    lx_value *relative = call->at[2] ? call->at[2] : make_float(builder, 1e-5),
             *absolute = call->at[3] ? call->at[3] : make_float(builder, 1e-8);
    b = WORD("operator.mul", b, make_float(builder, 1));
    lx_value *allowed = WORD("operator.add", absolute, WORD("operator.mul", relative, WORD("abs", b)));
    lx_value *near = WORD("np.less_equal", WORD("abs", WORD("operator.sub", a, b)), allowed);
    near = apply_binary(OP_OR, apply_binary(OP_AND, near, WORD("np.isfinite", b)), WORD("np.equal", a, b));
    near = or_both_nan(call, near, a, b);
    return call->variant ? WORD("bool", reduce_all(OP_AND, near)) : scalar_if_rank_zero(near);
}

static lx_value *array_equal(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *a = as_array(call->at[0]), *b = as_array(call->at[1]);
    struct expr *alike = shapes_match(builder, a->shape, b->shape);
    if (is_value(alike, false))
        return make_bool(builder, false);
    for (int axis = 0; axis < rank_of(a); axis++) {
        struct expr *common = expr_min(size_along(a, axis), size_along(b, axis));
        a = slice_axis(a, axis, fixed(builder, 0), common);
        b = slice_axis(b, axis, fixed(builder, 0), common);
    }
    return make_number(
        builder,
        expr_and(alike, truth_of(reduce_all(OP_AND, or_both_nan(call, apply_ufunc(UFUNC_equal, a, b), a, b)))));
}

static lx_value *angle(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    lx_value *radians =
        WORD("np.arctan2", is_complex(array->type) ? WORD("np.imag", array) : make_int(call->builder, 0),
             WORD("np.real", array));
    return concrete_truth(call->at[1]) ? WORD("np.multiply", radians, make_float(call->builder, 180 / M_PI)) : radians;
}

static lx_value *fraction_and_whole(const struct call *call) {
    lx_value *whole = WORD("np.trunc", as_type(call->at[0], loop_type(UFUNC_fabs, as_array(call->at[0])->type)));
    lx_value *fraction = apply_where(WORD("np.isinf", whole), make_int(call->builder, 0),
                                     apply_binary(OP_SUBTRACT, as_array(call->at[0]), whole));
    return TUPLE(call->builder, WORD("np.copysign", fraction, whole), whole);
}

static lx_value *outer(const struct call *call) {
    return WORD("np.multiply.outer", flattened(as_array(call->at[0])), flattened(as_array(call->at[1])));
}

static lx_value *cross(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *vectors[2], *parts = make_sequence(builder, LX_KIND_LIST, 3, NULL);
    for (int i = 0; i < 2; i++) {
        lx_value *array = as_array(call->at[i]);
        require_dimensions(call, array, 1, LX_MAX_RANK);
        vectors[i] = move_axis(array, as_axis(call->at[2], rank_of(array)), 0);
        require_that(builder, equals(size_along(vectors[i], 0), 3), LX_VALUE_ERROR,
                     "cross needs vectors of 3 elements");
    }
    for (int i = 0; i < 3; i++) {
        struct expr *next = fixed(builder, (i + 1) % 3), *last = fixed(builder, (i + 2) % 3);
        parts->items[i] = apply_ufunc(
            UFUNC_subtract, apply_binary(OP_MULTIPLY, pick_axis(vectors[0], 0, next), pick_axis(vectors[1], 0, last)),
            apply_binary(OP_MULTIPLY, pick_axis(vectors[0], 0, last), pick_axis(vectors[1], 0, next)));
    }
    return WORD("np.stack", parts, call->at[2]);
}

/* The place within its byte of bit `at`, an expression. */
static struct expr *bit_place(const struct call *call, struct expr *at) {
    struct expr *within = expr_remainder(at, fixed(call->builder, 8));
    return CHOICE(named(call, "bitorder"), "bitorder", "big", "little")
               ? within
               : expr_subtract(fixed(call->builder, 7), within);
}

/* Bytes from `first` on. Unless they are sure to be whole, the bits past the end are zero. */
static lx_value *packed_bytes(const struct call *call, lx_value *array, int axis, struct expr *first,
                              struct expr *count, bool whole) {
    lx_value *bytes = NULL;
    for (int bit = 0; bit < 8; bit++) {
        struct expr *at = expr_offset(expr_scale(expr_add(first, axis_variable(axis, count)), 8), bit);
        lx_value *bits = remap_axis(array, axis, count, at);
        bits = whole
                   ? bits
                   : piecewise(expr_less(at, size_along(array, axis)), bits, zeros(call->builder, bits->shape, LX_U8));
        bits = apply_size(OP_SHIFT_LEFT, bits, bit_place(call, fixed(call->builder, bit)));
        bytes = bytes ? apply_binary(OP_OR, bytes, bits) : bits;
    }
    return bytes;
}

static lx_value *packbits(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]);
    if (is_inexact(array->type))
        fail(LX_TYPE_ERROR, "Expected an input array of integer or boolean data type");
    int axis = axis_or_flatten(call, &array);
    struct expr *size = size_along(array, axis), *eight = fixed(builder, 8), *whole = expr_quotient(size, eight);
    struct expr *rest = expr_min(expr_remainder(size, eight), fixed(builder, 1));
    array = as_type(as_type(array, LX_BOOL), LX_U8);
    return join_arrays(VALUES(packed_bytes(call, array, axis, fixed(builder, 0), whole, true),
                              packed_bytes(call, array, axis, whole, rest, false)),
                       axis);
}

static lx_value *unpackbits(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]), *wanted = named(call, "count");
    if (array->type != LX_U8)
        fail(LX_TYPE_ERROR, "Expected an input array of unsigned byte data type");
    int axis = axis_or_flatten(call, &array);
    struct expr *all = expr_scale(size_along(array, axis), 8), *count = all;
    if (wanted)
        count = as_size(make_number(
            builder, expr_add(as_index(wanted), expr_select(is_negative(as_index(wanted)), all, fixed(builder, 0)))));
    struct expr *at = axis_variable(axis, count);
    lx_value *bytes = remap_axis(array, axis, count, expr_quotient(at, fixed(builder, 8)));
    bytes = piecewise(expr_less(at, all), bytes, zeros(builder, bytes->shape, LX_U8));
    return apply_int(
        OP_AND,
        apply_binary(OP_SHIFT_RIGHT, bytes, as_type(make_indexed(builder, bytes->shape, bit_place(call, at)), LX_U8)),
        1);
}

static const struct word words[] = {
    ROW("np.clip", "a, a_min=None, a_max=None, out=None, *, min=None, max=None", clip),
    ROW("ndarray.clip", "a, min=None, max=None, out=None", clip),
    FUNCTION_AND_METHOD("round", "a, decimals=0, out=None", round_word),
    ROW("np.around", "a, decimals=0, out=None", round_word),
    ROW("np.isposinf", "x, out=None", is_signed_infinity, 1),
    ROW("np.isneginf", "x, out=None", is_signed_infinity, -1),
    ROW("np.nan_to_num", "x, copy=True, nan=0, posinf=None, neginf=None", nan_to_num),
    ROW("np.isclose", "a, b, rtol=None, atol=None, equal_nan=False", is_close),
    ROW("np.allclose", "a, b, rtol=None, atol=None, equal_nan=False", is_close, true),
    ROW("np.array_equal", "a1, a2, equal_nan=False", array_equal),
    ROW("np.angle", "z, deg=False", angle),
    ROW("np.modf", "x", fraction_and_whole),
    ROW("np.outer", "a, b, out=None", outer),
    ROW("np.cross", "a, b, *, axis=-1", cross),
    ROW("np.packbits", "a, axis=None, bitorder='big'", packbits),
    ROW("np.unpackbits", "a, axis=None, count=None, bitorder='big'", unpackbits),
};
SECTION(arithmetic);
