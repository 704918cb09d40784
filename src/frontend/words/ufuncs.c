/* Calling a ufunc, and its methods. */
#include "frontend/words/prelude.h"

static lx_value *cast_operand(const struct call *call, lx_value *operand, lx_type type) {
    operand = as_operand(operand);
    if (operand->kind != LX_KIND_NUMBER || is_inexact(operand->type))
        require_cast(call->builder, operand->type, type, as_casting(named(call, "casting")));
    return as_type(operand, type);
}

static lx_value *call_ufunc(const struct call *call) {
    lx_value *a = call->at[0], *b = named(call, "x2"), *dtype = named(call, "dtype"), *where = named(call, "where");
    bool gives_bool = (call->variant >= UFUNC_equal && call->variant <= UFUNC_greater_equal) ||
                      (call->variant >= UFUNC_isnan && call->variant <= UFUNC_isfinite) ||
                      loop_type(call->variant, LX_I8) == LX_BOOL;
    if (dtype && !gives_bool) {
        a = cast_operand(call, a, as_dtype(dtype, LX_F64));
        b = b ? cast_operand(call, b, a->type) : NULL;
    }
    /* An exponent that is masked out may be negative. */
    if (where && call->variant == UFUNC_power && is_signed(as_operand(b)->type) &&
        as_operand(b)->kind != LX_KIND_NUMBER)
        b = apply_where(where, as_array(b), make_int(call->builder, 1));
    lx_value *result = apply_ufunc(call->variant, a, b);
    if (dtype && result->type != as_dtype(dtype, LX_F64))
        fail(LX_TYPE_ERROR, "No loop matching the specified signature was found for ufunc %s",
             ufunc_name(call->variant));
    if (where) {
        require_cast(call->builder, as_array(where)->type, LX_BOOL, CASTING_SAFE);
        result = filled(call->builder, common_shape(call->builder, result->shape, as_array(where)->shape), result->type,
                        result);
    }
    return scalar_if_rank_zero(result);
}

static lx_value *divide_with_remainder(const struct call *call) {
    return TUPLE(call->builder, WORD("np.floor_divide", call->at[0], call->at[1]),
                 WORD("np.remainder", call->at[0], call->at[1]));
}

static lx_value *conjugate_method(const struct call *call) {
    lx_type type = call->at[0]->type;
    return is_complex(type) || is_foreign_float(type) ? WORD("np.conjugate", call->at[0]) : call->at[0];
}

static lx_value *outer(const struct call *call) {
    lx_value *a = as_array(call->at[0]), *b = as_array(call->at[1]);
    require_rank(rank_of(a) + rank_of(b));
    return scalar_if_rank_zero(
        apply_ufunc(call->variant, insert_axes(a, axis_range(rank_of(a), rank_of(a) + rank_of(b))), b));
}

/* Integers beyond one end of the type change no minimum or maximum. Those beyond the other would wrap part way. */
static lx_value *within_type(lx_value *values, lx_type type, enum op op) {
    lx_value *low = make_int(values->builder, lowest_integer(type)),
             *high = make_int(values->builder, highest_integer(type));
    require_none(op == OP_MAX ? apply_ufunc(UFUNC_greater, values, high) : apply_ufunc(UFUNC_less, values, low),
                 LX_UNSUPPORTED,
                 "a value does not fit the array's type, and would round at each step; cast the values first");
    return WORD("np.clip", values, low, high);
}

/* NumPy combines in the promoted type and casts back each time. That is the same as casting the values first, but for
 * the rounding of floats and for the cases handled here. */
static lx_value *at(const struct call *call) {
    lx_value *array = target_of(call), *values = as_array(call->at[2]);
    enum op op = ufunc_op(call->variant);
    lx_type type = loop_type(call->variant, promote_types(array->type, values->type));
    bool wraps_alike = is_integer(array->type) && !is_inexact(values->type) && op != OP_DIVIDE && type != LX_BOOL;
    if (!can_cast(type, array->type, CASTING_SAME_KIND) && !wraps_alike)
        reject(call->builder, LX_UNSUPPORTED,
               "%s of %t values into a %t array would round at each step; cast the values first", call->name,
               values->type, array->type);
    if (type == LX_BOOL && array->type != LX_BOOL)
        fail(LX_UNSUPPORTED, "%s needs an array of bools", call->name);
    if ((op == OP_MIN || op == OP_MAX) && wraps_alike && type != array->type)
        values = within_type(values, array->type, op);
    set_item(array, call->at[1], values, op, 0);
    return NULL;
}

/* The operand of a reduction in the type that it is done in. Sums and products widen small integers. */
static lx_value *accumulated(const struct call *call, lx_value *array) {
    enum op op = ufunc_op(call->variant);
    lx_value *out = named(call, "out");
    lx_type type = array->type;
    if ((op == OP_ADD || op == OP_MULTIPLY) && !is_inexact(type))
        type = types[type].class == CLASS_UNSIGNED ? LX_U64 : LX_I64;
    if (out && out->kind == LX_KIND_ARRAY)
        type = promote_types(array->type, out->type);
    return as_type(array, loop_type(call->variant, as_dtype(named(call, "dtype"), type)));
}

static lx_value *identity_of(const struct call *call, lx_type type) {
    enum op op = ufunc_op(call->variant);
    if (op == OP_MIN || op == OP_MAX)
        return NULL;
    return as_type(as_array(make_int(call->builder, op == OP_AND ? -1 : op == OP_MULTIPLY)), type);
}

static lx_value *reduce(const struct call *call) {
    lx_value *array = accumulated(call, as_array(call->at[0])), *initial = named(call, "initial"),
             *where = named(call, "where");
    where = where && where->expr && is_value(where->expr, true) ? NULL : where;
    enum op op = ufunc_op(call->variant);
    uint64_t axes = reduced_axes(named(call, "axis"), rank_of(array));
    lx_value *identity = identity_of(call, array->type);
    initial = initial ? as_type(initial, array->type) : NULL;
    if (initial && rank_of(initial))
        fail(LX_VALUE_ERROR, "initial must be a scalar");
    if (!identity && !initial)
        require_that(call->builder,
                     where ? expr_bool(call->builder->pool, false) : is_positive(reduced_count(array, axes)),
                     LX_VALUE_ERROR, "%s reduction operation %s which has no identity",
                     where ? "'where' needs 'initial' in" : "zero-size array to", ufunc_name(call->variant));
    if (where)
        array = apply_where(where_mask(where, array->shape), array, identity ? identity : initial);
    lx_value *result = reduce_axes(op, array, axes);
    result = initial ? apply_binary(op, initial, result) : result;
    return reduction_result(result, axes, named(call, "keepdims"));
}

static lx_value *accumulate(const struct call *call) {
    lx_value *array = accumulated(call, as_array(call->at[0]));
    if (named(call, "array") && (rank_of(array) == 0 || (is_none(named(call, "axis")) && rank_of(array) > 1)))
        fail(rank_of(array) ? LX_VALUE_ERROR : LX_TYPE_ERROR, "%s needs one axis of an array", call->name);
    if (named(call, "x") && !named(call, "axis") && rank_of(array) > 1)
        fail(LX_VALUE_ERROR, "For arrays which have more than one dimension ``axis`` argument is required.");
    int axis = axis_or_flatten(call, &array);
    lx_value *result = scan_axis(ufunc_op(call->variant), array, axis);
    if (!concrete_truth(named(call, "include_initial")))
        return result;
    struct exprs edge = resized(result->shape, axis, fixed(call->builder, 1));
    return join_arrays(VALUES(filled(call->builder, edge, result->type, identity_of(call, result->type)), result),
                       axis);
}

/* Segment i ends where the next begins, but has one element if that is no further on. */
static lx_value *reduce_at(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = accumulated(call, as_array(call->at[0])), *begins = as_index_array(call->at[1], LX_TYPE_ERROR);
    require_dimensions(call, begins, 1, 1);
    require_cast(builder, begins->type, LX_I64, CASTING_SAFE);
    if (rank_of(array) == 0)
        fail(LX_TYPE_ERROR, "cannot reduceat on a scalar");
    int axis = as_axis(call->at[2], rank_of(array));
    struct expr *size = size_along(array, axis);
    begins = as_type(begins, LX_I64);
    require_within(begins, size, LX_INDEX_ERROR,
                   arena_format(&builder->arena, "an index is out of bounds in %s", call->name));
    lx_value *ends = apply_binary(OP_MAX, following(begins, size), apply_int(OP_ADD, begins, 1));
    return move_axis(reduce_segments(ufunc_op(call->variant), move_axis(array, axis, 0), begins, ends), 0, axis);
}

#define OPTIONS "out=None, *, where=None, casting='same_kind', dtype=None"
#define UNARY_AS(name, ufunc) ROW(name, "x, " OPTIONS, call_ufunc, UFUNC_##ufunc)
#define BINARY_AS(name, ufunc) ROW(name, "x1, x2, " OPTIONS, call_ufunc, UFUNC_##ufunc)
#define UNARY(name, ...) UNARY_AS("np." #name, name),
#define BINARY(name, ...) BINARY_AS("np." #name, name), ROW("np." #name ".outer", "A, B", outer, UFUNC_##name),
#define ORDERED(name, ...)                                                                                             \
    BINARY(name, )                                                                                                     \
    ROW("np." #name ".at", "a, indices, b", at, UFUNC_##name),                                                         \
        ROW("np." #name ".accumulate", "array, axis=0, dtype=None, out=None", accumulate, UFUNC_##name),
#define ASSOCIATIVE(name, ...)                                                                                         \
    ORDERED(name, )                                                                                                    \
    ROW("np." #name ".reduce", "array, axis=0, dtype=None, " TOTAL, reduce, UFUNC_##name),                             \
        ROW("np." #name ".reduceat", "array, indices, axis=0, dtype=None, out=None", reduce_at, UFUNC_##name),
#define TOTAL "out=None, keepdims=False, initial=None, where=None"

static const struct word words[] = {
    // clang-format off
    UNARY_UFUNCS(UNARY)
    BINARY_UFUNCS(BINARY)
    ORDERED_UFUNCS(ORDERED)
    ASSOCIATIVE_UFUNCS(ASSOCIATIVE)
    // clang-format on
    UNARY_AS("np.abs", absolute),
    UNARY_AS("np.conj", conjugate),
    ROW("ndarray.conj", "a", conjugate_method),
    ROW("ndarray.conjugate", "a", conjugate_method),
    UNARY_AS("np.bitwise_not", invert),
    UNARY_AS("np.bitwise_invert", invert),
    UNARY_AS("np.fix", trunc),

    UNARY_AS("np.asin", arcsin),
    UNARY_AS("np.acos", arccos),
    UNARY_AS("np.atan", arctan),
    UNARY_AS("lazix.erf", erf),
    BINARY_AS("np.atan2", arctan2),
    BINARY_AS("np.true_divide", divide),
    BINARY_AS("np.mod", remainder),
    BINARY_AS("np.pow", power),
    BINARY_AS("np.bitwise_left_shift", left_shift),
    BINARY_AS("np.bitwise_right_shift", right_shift),
    ROW("np.divmod", "x1, x2", divide_with_remainder),
    FUNCTION_AND_METHOD("sum", "a, axis=None, dtype=None, " TOTAL, reduce, UFUNC_add),
    FUNCTION_AND_METHOD("prod", "a, axis=None, dtype=None, " TOTAL, reduce, UFUNC_multiply),
    FUNCTION_AND_METHOD("min", "a, axis=None, " TOTAL, reduce, UFUNC_minimum),
    FUNCTION_AND_METHOD("max", "a, axis=None, " TOTAL, reduce, UFUNC_maximum),
    ROW("np.amin", "a, axis=None, " TOTAL, reduce, UFUNC_minimum),
    ROW("np.amax", "a, axis=None, " TOTAL, reduce, UFUNC_maximum),
    FUNCTION_AND_METHOD("any", "a, axis=None, out=None, keepdims=False, *, where=None", reduce, UFUNC_logical_or),
    FUNCTION_AND_METHOD("all", "a, axis=None, out=None, keepdims=False, *, where=None", reduce, UFUNC_logical_and),
    FUNCTION_AND_METHOD("cumsum", "a, axis=None, dtype=None, out=None", accumulate, UFUNC_add),
    FUNCTION_AND_METHOD("cumprod", "a, axis=None, dtype=None, out=None", accumulate, UFUNC_multiply),
    ROW("np.cumulative_sum", "x, *, axis=None, dtype=None, out=None, include_initial=False", accumulate, UFUNC_add),
    ROW("np.cumulative_prod", "x, *, axis=None, dtype=None, out=None, include_initial=False", accumulate,
        UFUNC_multiply),
};
SECTION(ufuncs);
