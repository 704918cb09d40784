/* Reductions and differences that are composed of those of the ufuncs. */
#include "frontend/words/prelude.h"

#include <math.h>

static lx_value *axes_as_value(lx_graph *builder, uint64_t axes) {
    lx_value *tuple = make_sequence(builder, LX_KIND_TUPLE, __builtin_popcountll(axes), NULL);
    for (int i = 0; axes; axes &= axes - 1)
        tuple->items[i++] = make_int(builder, __builtin_ctzll(axes));
    return tuple;
}

static lx_value *without_nans(lx_value *array, double replacement) {
    return is_inexact(array->type) ? apply_where(nan_mask(array), make_float(array->builder, replacement), array)
                                   : array;
}

/* The operand of a mean or a variance. */
struct sample {
    lx_value *array;   /* in the type that it is summed in */
    lx_value *counted; /* which elements count, or NULL for all */
    lx_value *count;   /* with the reduced axes kept */
    uint64_t axes;
    lx_type type; /* of the result */
};

static struct sample sample_of(const struct call *call, bool skips_nans) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]), *where = named(call, "where");
    struct sample sample = {.axes = as_axes(named(call, "axis"), rank_of(array))};
    sample.type = as_dtype(named(call, "dtype"), is_inexact(array->type) ? array->type : LX_F64);
    sample.array = as_type(array, is_narrow_float(sample.type) ? LX_F32 : sample.type);
    sample.counted = where ? where_mask(where, array->shape) : NULL;
    if (skips_nans) {
        lx_value *numbers = apply_unary(OP_NOT, nan_mask(array));
        sample.counted = where ? apply_binary(OP_AND, numbers, sample.counted) : numbers;
    }
    sample.count = sample.counted ? WORD("np.count_nonzero axis keepdims", sample.counted,
                                         axes_as_value(builder, sample.axes), make_bool(builder, true))
                                  : as_array(make_number(builder, reduced_count(array, sample.axes)));
    return sample;
}

/* The sum of the terms that count, over a divisor, with the reduced axes kept. */
static lx_value *averaged(const struct sample *sample, lx_value *terms, lx_value *divisor, lx_type type) {
    if (sample->counted)
        terms = apply_where(sample->counted, terms, zeros(terms->builder, NO_AXES, terms->type));
    lx_value *total = as_type(insert_axes(reduce_axes(OP_ADD, terms, sample->axes), sample->axes), type);
    return as_type(apply_ufunc(UFUNC_divide, total, as_type(divisor, is_inexact(total->type) ? total->type : LX_F64)),
                   total->type);
}

static lx_value *finish(const struct call *call, lx_value *kept, uint64_t axes) {
    for (int axis = rank_of(kept) - 1; axis >= 0; axis--)
        kept = axes & axis_bit(axis) ? pick_axis(kept, axis, fixed(call->builder, 0)) : kept;
    return reduction_result(copy_of(kept), axes, named(call, "keepdims"));
}

enum { SKIPS_NANS = 1, TAKES_ROOT = 2 };

static lx_value *mean(const struct call *call) {
    struct sample sample = sample_of(call, call->variant & SKIPS_NANS);
    lx_value *array = as_array(call->at[0]);
    /* Doubles add these without rounding, and integers add them faster. */
    bool is_exact = sample.type == LX_F64 && !is_inexact(array->type) && types[array->type].size <= 2;
    lx_value *terms = is_exact ? as_type(array, LX_I64) : sample.array;
    return finish(call, as_type(averaged(&sample, terms, sample.count, sample.array->type), sample.type), sample.axes);
}

static lx_value *squared_magnitude(lx_value *array) {
    if (!is_complex(array->type))
        return apply_binary(OP_MULTIPLY, array, array);
    return apply_binary(OP_ADD, squared_magnitude(apply_unary(OP_REAL, array)),
                        squared_magnitude(apply_unary(OP_IMAG, array)));
}

static lx_value *variance(const struct call *call) {
    struct sample sample = sample_of(call, call->variant & SKIPS_NANS);
    lx_value *deviations =
        apply_binary(OP_SUBTRACT, sample.array, averaged(&sample, sample.array, sample.count, sample.array->type));
    lx_value *freedom = apply_int(OP_MAX, apply_binary(OP_SUBTRACT, sample.count, as_operand(named(call, "ddof"))), 0);
    lx_value *squares = squared_magnitude(deviations), *result = averaged(&sample, squares, freedom, squares->type);
    result = call->variant & TAKES_ROOT ? apply_ufunc(UFUNC_sqrt, result, NULL) : result;
    return finish(call, is_complex(sample.type) ? result : as_type(result, sample.type), sample.axes);
}

static lx_value *average(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]), *axis = call->at[1], *weights = call->at[2],
             *keepdims = named(call, "keepdims");
    if (!weights)
        return WORD("np.mean axis keepdims", array, axis, keepdims);
    weights = as_array(weights);
    if (rank_of(weights) == 1 && rank_of(array) > 1 && axis) {
        int along = as_axis(axis, rank_of(array));
        require_that(builder, expr_equal(size_along(weights, 0), size_along(array, along)), LX_VALUE_ERROR,
                     "Shape of weights must be consistent with shape of a along specified axis.");
        weights = insert_axes(weights, axis_range(0, rank_of(array)) & ~axis_bit(along));
    } else {
        require_that(builder, shapes_match(builder, weights->shape, array->shape),
                     axis ? LX_VALUE_ERROR : LX_TYPE_ERROR, "the shapes of a and weights differ, and no axis fits");
    }
    lx_type type = promote_types(array->type, weights->type);
    weights = as_type(weights, is_inexact(array->type) ? type : promote_types(type, LX_F64));
    lx_value *total = WORD("np.sum axis keepdims", weights, axis, keepdims);
    require_none(apply_int(OP_EQUAL, total, 0), LX_ZERO_DIVISION_ERROR, "Weights sum to zero, can't be normalized");
    return WORD("np.divide", WORD("np.sum axis keepdims", apply_binary(OP_MULTIPLY, array, weights), axis, keepdims),
                total);
}

static lx_value *peak_to_peak(const struct call *call) {
    lx_value *keepdims = named(call, "keepdims");
    return WORD("np.subtract", WORD("np.max axis keepdims", call->at[0], call->at[1], keepdims),
                WORD("np.min axis keepdims", call->at[0], call->at[1], keepdims));
}

static lx_value *norm(const struct call *call) {
    lx_value *array = as_array(call->at[0]), *order = call->at[1], *axis = call->at[2], *keepdims = call->at[3];
    array = is_inexact(array->type) && !is_foreign_float(array->type) ? array : as_type(array, LX_F64);
    double power = 2;
    if (order && order->kind == LX_KIND_STRING) {
        CHOICE(order, "ord", "fro");
    } else if (order) {
        concrete_element(as_type(order, LX_F64), &power);
        if (__builtin_popcountll(as_axes(axis, rank_of(array))) != 1)
            fail(LX_UNSUPPORTED, "of the norms of a matrix there is only 'fro'; give one axis");
    }
    lx_value *sizes = apply_unary(OP_ABS, array);
    if (power == 2)
        return WORD("np.sqrt", WORD("np.sum axis keepdims", squared_magnitude(array), axis, keepdims));
    if (isinf(power))
        return WORD(power > 0 ? "np.max axis keepdims initial" : "np.min axis keepdims initial", sizes, axis, keepdims,
                    power > 0 ? make_int(call->builder, 0) : NULL);
    if (power == 0)
        return WORD("np.sum axis keepdims", as_type(as_type(sizes, LX_BOOL), sizes->type), axis, keepdims);
    lx_value *total =
        WORD("np.sum axis keepdims", WORD("np.power", sizes, make_float(call->builder, power)), axis, keepdims);
    return WORD("np.power", total, make_float(call->builder, 1 / power));
}

/* The first position that holds the extreme. That is NaN if any element is. */
static lx_value *position_of(const struct call *call, enum op op, lx_value *array) {
    int rank = rank_of(array), axis = axis_or_flatten(call, &array);
    struct expr *size = size_along(array, axis);
    require_that(call->builder, is_positive(size), LX_VALUE_ERROR, "attempt to get arg%s of an empty sequence",
                 ops[op].name);
    array = is_narrow_float(array->type) ? as_type(array, LX_F32) : array;
    lx_value *hits = apply_binary(OP_EQUAL, array, insert_axes(reduce_axes(op, array, axis_bit(axis)), axis_bit(axis)));
    hits = is_inexact(array->type) ? apply_binary(OP_OR, hits, nan_mask(array)) : hits;
    lx_value *places =
        apply_where(hits, counting(call->builder, size, axis, rank_of(array)), make_int(call->builder, MAX_ELEMENTS));
    lx_value *first = reduce_axes(OP_MIN, places, axis_bit(axis));
    first->bound = size;
    return reduction_result(first, named(call, "axis") && rank ? axis_bit(axis) : axis_range(0, rank),
                            named(call, "keepdims"));
}

static lx_value *arg_extreme(const struct call *call) {
    return position_of(call, call->variant, as_array(call->at[0]));
}

static lx_value *without_nans_for(enum op op, lx_value *array) {
    return without_nans(array, op == OP_MIN ? INFINITY : -INFINITY);
}

static lx_value *all_nan(const struct call *call, lx_value *array) {
    return WORD("np.all axis keepdims", nan_mask(array), named(call, "axis"), named(call, "keepdims"));
}

static lx_value *nan_arg_extreme(const struct call *call) {
    lx_value *array = as_array(call->at[0]),
             *first = position_of(call, call->variant, without_nans_for(call->variant, array));
    if (is_inexact(array->type))
        require_none(all_nan(call, array), LX_VALUE_ERROR, "All-NaN slice encountered");
    return first;
}

static lx_value *nan_extreme(const struct call *call) {
    lx_value *array = as_array(call->at[0]), *initial = named(call, "initial");
    lx_value *extreme = WORD(call->variant == OP_MIN ? "np.min axis keepdims initial" : "np.max axis keepdims initial",
                             without_nans_for(call->variant, array), call->at[1], named(call, "keepdims"), initial);
    if (!is_inexact(array->type) || initial)
        return extreme;
    return scalar_if_rank_zero(apply_where(all_nan(call, array), make_float(call->builder, NAN), extreme));
}

/* The variant is the identity: 0 for sums, 1 for products. */
static lx_value *nan_total(const struct call *call) {
    lx_value *array = without_nans(as_array(call->at[0]), call->variant), *keepdims = named(call, "keepdims");
    if (!keepdims)
        return WORD(call->variant ? "np.cumprod" : "np.cumsum", array, call->at[1], call->at[2]);
    return WORD(call->variant ? "np.prod keepdims" : "np.sum keepdims", array, call->at[1], call->at[2], keepdims);
}

static lx_value *with_ends(lx_value *array, int axis, lx_value *before, lx_value *after) {
    lx_value *parts = make_sequence(array->builder, LX_KIND_LIST, 3, NULL), *given[] = {before, array, after};
    struct exprs edge = resized(array->shape, axis, fixed(array->builder, 1));
    parts->count = 0;
    for (int i = 0; i < COUNT(given); i++) {
        lx_value *part = given[i] ? as_array(given[i]) : NULL;
        if (part)
            parts->items[parts->count++] = rank_of(part) ? part : broadcast_view(part, edge);
    }
    return WORD("np.concatenate", parts, make_int(array->builder, axis));
}

static lx_value *diff(const struct call *call) {
    enum { MAX_ORDER = 64 };
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]);
    int64_t order = concrete_int(call->at[1]);
    if (order < 0 || order > MAX_ORDER)
        fail(order < 0 ? LX_VALUE_ERROR : LX_UNSUPPORTED, "the order must lie between 0 and %d", MAX_ORDER);
    if (order == 0)
        return array;
    require_dimensions(call, array, 1, LX_MAX_RANK);
    int axis = as_axis(call->at[2], rank_of(array));
    array = with_ends(array, axis, call->at[3], call->at[4]);
    lx_value *later = make_sequence(
        builder, LX_KIND_SLICE,
        VALUES(make_int(builder, 1), make_value(builder, LX_KIND_NONE), make_value(builder, LX_KIND_NONE)));
    for (; order > 0; order--) {
        lx_value *next = get_item(array, subscript_along(axis, later));
        array = apply_binary(array->type == LX_BOOL ? OP_XOR : OP_SUBTRACT, next,
                             slice_axis(array, axis, fixed(builder, 0), size_along(next, axis)));
    }
    return array;
}

static lx_value *ediff1d(const struct call *call) {
    lx_value *array = flattened(as_array(call->at[0])), *ends[2] = {0};
    loop_type(UFUNC_subtract, array->type);
    for (int i = 0; i < 2; i++) {
        if (!call->at[1 + i])
            continue;
        require_cast(call->builder, as_array(call->at[1 + i])->type, array->type, CASTING_SAME_KIND);
        ends[i] = flattened(as_type(as_array(call->at[1 + i]), array->type));
    }
    return with_ends(WORD("np.diff", array), 0, ends[1], ends[0]);
}

#define MEAN "a, axis=None, dtype=None, out=None, keepdims=False, *, where=None"
#define SPREAD "a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=None"
#define POSITION "a, axis=None, out=None, *, keepdims=False"

static const struct word words[] = {
    FUNCTION_AND_METHOD("mean", MEAN, mean),
    FUNCTION_AND_METHOD("var", SPREAD, variance),
    FUNCTION_AND_METHOD("std", SPREAD, variance, TAKES_ROOT),
    FUNCTION_AND_METHOD("argmin", POSITION, arg_extreme, OP_MIN),
    FUNCTION_AND_METHOD("argmax", POSITION, arg_extreme, OP_MAX),
    ROW("np.average", "a, axis=None, weights=None, *, keepdims=False", average),
    ROW("np.ptp", "a, axis=None, out=None, keepdims=False", peak_to_peak),
    ROW("np.linalg.norm", "x, ord=None, axis=None, keepdims=False", norm),
    ROW("np.nanmean", MEAN, mean, SKIPS_NANS),
    ROW("np.nanvar", SPREAD, variance, SKIPS_NANS),
    ROW("np.nanstd", SPREAD, variance, SKIPS_NANS | TAKES_ROOT),
    ROW("np.nanargmin", POSITION, nan_arg_extreme, OP_MIN),
    ROW("np.nanargmax", POSITION, nan_arg_extreme, OP_MAX),
    ROW("np.nanmin", "a, axis=None, out=None, keepdims=False, initial=None", nan_extreme, OP_MIN),
    ROW("np.nanmax", "a, axis=None, out=None, keepdims=False, initial=None", nan_extreme, OP_MAX),
    ROW("np.nansum", "a, axis=None, dtype=None, out=None, keepdims=False", nan_total, 0),
    ROW("np.nanprod", "a, axis=None, dtype=None, out=None, keepdims=False", nan_total, 1),
    ROW("np.nancumsum", "a, axis=None, dtype=None, out=None", nan_total, 0),
    ROW("np.nancumprod", "a, axis=None, dtype=None, out=None", nan_total, 1),
    ROW("np.diff", "a, n=1, axis=-1, prepend=None, append=None", diff),
    ROW("np.ediff1d", "ary, to_end=None, to_begin=None", ediff1d),
};
SECTION(statistics);
