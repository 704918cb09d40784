/* Types, constants, and what an array says about itself. */
#include "frontend/numbers.h"
#include "frontend/words/prelude.h"

#include <math.h>

enum fact { SHAPE_FACT, STRIDES, NDIM, SIZE, DTYPE, ITEMSIZE, NBYTES, DEVICE, KIND, NAME };

static lx_value *describe(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *a = call->at[0]->kind == LX_KIND_DTYPE ? call->at[0] : as_operand(call->at[0]),
             *axis = named(call, "axis");
    switch ((enum fact)call->variant) {
    case SHAPE_FACT: return make_shape(builder, a->shape);
    case STRIDES: return make_shape(builder, a->layout.strides);
    case NDIM: return make_int(builder, rank_of(a));
    case SIZE: return make_number(builder, reduced_count(a, as_axes(axis, rank_of(a))));
    case DTYPE: return make_dtype(builder, a->type);
    case ITEMSIZE: return make_int(builder, types[a->type].size);
    case NBYTES: return make_number(builder, expr_scale(element_count(a), types[a->type].size));
    case DEVICE: return make_string(builder, "cpu");
    case KIND: return make_string(builder, (char[]){"biufc"[types[a->type].class], 0});
    default: return make_string(builder, types[a->type].numpy_name);
    }
}

static lx_value *is_contiguous(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    return make_number(call->builder, is_c_contiguous(call->variant == ORDER_F ? reverse_axes(array) : array));
}

static lx_value *item(const struct call *call) {
    lx_value *a = as_array(call->at[0]), *index = call->at[1];
    if (index->count == 1 && is_sequence(index->items[0]))
        index = index->items[0];
    if (index->count)
        a = get_item(index->count == 1 ? flattened(a) : a, index);
    return python_number(only_element(a, LX_VALUE_ERROR, "can only convert an array of size 1 to a Python scalar"));
}

static lx_value *nested_list(lx_value *array) {
    if (rank_of(array) == 0)
        return python_number(array);
    lx_value *rows = as_sequence(array);
    for (int i = 0; i < rows->count; i++)
        rows->items[i] = nested_list(rows->items[i]);
    return make_sequence(array->builder, LX_KIND_LIST, rows->count, rows->items);
}

static lx_value *to_list(const struct call *call) {
    enum { MAX_LISTED = 1 << 16 };
    lx_value *array = as_array(call->at[0]);
    int64_t count = 1;
    for (int axis = 0; axis < rank_of(array) && count; axis++) {
        int64_t size = settle_int(call->builder, size_along(array, axis));
        if (size > MAX_LISTED / count)
            fail(LX_UNSUPPORTED, "tolist() gives at most %d numbers; work on the array", MAX_LISTED);
        count *= size;
    }
    return nested_list(array);
}

static lx_value *scalar_type(const struct call *call) {
    if (!call->at[0])
        return make_dtype(call->builder, call->variant);
    return scalar_if_rank_zero(as_type(call->at[0], call->variant));
}

static lx_value *dtype(const struct call *call) {
    return make_dtype(call->builder, as_dtype(call->at[0], LX_F64));
}

static lx_value *as_typed(lx_value *value) {
    return value->kind == LX_KIND_STRING || value->kind == LX_KIND_DTYPE
               ? make_dtype(value->builder, as_dtype(value, LX_F64))
               : as_operand(value);
}

static lx_value *result_type(const struct call *call) {
    lx_value *all = make_sequence(call->builder, LX_KIND_TUPLE, call->at[0]->count, NULL);
    if (all->count == 0)
        fail(LX_VALUE_ERROR, "at least one array or dtype is required");
    for (int i = 0; i < all->count; i++)
        all->items[i] = as_typed(call->at[0]->items[i]);
    return make_dtype(call->builder, common_type(all->count, all->items));
}

static lx_value *promote(const struct call *call) {
    return make_dtype(call->builder, promote_types(as_dtype(call->at[0], LX_F64), as_dtype(call->at[1], LX_F64)));
}

static lx_value *castable(const struct call *call) {
    return make_bool(call->builder,
                     can_cast(as_typed(call->at[0])->type, as_dtype(call->at[1], LX_F64), as_casting(call->at[2])));
}

/* np.iinfo and np.finfo give the dtype itself, which has the limits as attributes. */
static lx_value *type_limits(const struct call *call) {
    lx_type type = as_typed(call->at[0])->type;
    if (call->variant == CLASS_FLOAT ? !is_inexact(type) : !is_integer(type))
        reject(call->builder, LX_VALUE_ERROR, "%s is not for the type %t", call->name, type);
    return make_dtype(call->builder, is_complex(type) ? part_type(type) : type);
}

enum limit { LEAST, GREATEST, EPSILON, TINY, BITS };

static lx_value *limit(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_type type = as_dtype(call->at[0], LX_F64);
    if (call->variant == BITS)
        return make_int(builder, (wide_int)8 * types[type].size);
    if (is_integer(type) && call->variant <= GREATEST)
        return make_int(builder, call->variant == LEAST ? lowest_integer(type) : highest_integer(type));
    if (!is_float(type))
        reject(builder, LX_TYPE_ERROR, "%t has no %s", type, call->name);
    int fraction = types[type].fraction_bits, bias = (1 << (8 * types[type].size - fraction - 2)) - 1;
    double epsilon = ldexp(1, -fraction);
    double greatest = type == LX_F8E4M3FN ? ldexp(2 - 2 * epsilon, bias + 1) : ldexp(2 - epsilon, bias);
    const double limits[] = {-greatest, greatest, epsilon, ldexp(1, 1 - bias)};
    return scalar_if_rank_zero(as_type(make_float(builder, limits[call->variant]), type));
}

enum constant { PI, TAU, E, INF, NOT_A_NUMBER, NEW_AXIS };

static lx_value *constant(const struct call *call) {
    static const double numbers[] = {M_PI, 2 * M_PI, M_E, INFINITY, NAN};
    return call->variant == NEW_AXIS ? NULL : make_float(call->builder, numbers[call->variant]);
}

static lx_value *truth(const struct call *call) {
    return detached(make_bool(call->builder, call->variant), LX_KIND_SCALAR);
}

#define ATTRIBUTE(name, build, variant) ROW(name, "a", build, variant, LX_WORD_ATTRIBUTE)
#define CONSTANT(name, variant) ROW("np." name, "", constant, variant, LX_WORD_ATTRIBUTE)
#define TYPE(name, type) ROW(name, "value=None", scalar_type, type, LX_WORD_DTYPE)

static const struct word words[] = {
    ATTRIBUTE("ndarray.shape", describe, SHAPE_FACT),
    ATTRIBUTE("ndarray.strides", describe, STRIDES),
    ATTRIBUTE("ndarray.ndim", describe, NDIM),
    ATTRIBUTE("ndarray.size", describe, SIZE),
    ATTRIBUTE("ndarray.dtype", describe, DTYPE),
    ATTRIBUTE("ndarray.itemsize", describe, ITEMSIZE),
    ATTRIBUTE("ndarray.nbytes", describe, NBYTES),
    ATTRIBUTE("ndarray.device", describe, DEVICE),
    ATTRIBUTE("ndarray.flags.c_contiguous", is_contiguous, ORDER_C),
    ATTRIBUTE("ndarray.flags.f_contiguous", is_contiguous, ORDER_F),
    ROW("np.shape", "a", describe, SHAPE_FACT),
    ROW("np.ndim", "a", describe, NDIM),
    ROW("np.size", "a, axis=None", describe, SIZE),
    ROW("ndarray.item", "a, *index", item),
    ROW("ndarray.tolist", "a", to_list),
    ROW("np.dtype", "dtype", dtype),
    ROW("np.result_type", "*arrays_and_dtypes", result_type),
    ROW("np.promote_types", "type1, type2", promote),
    ROW("np.can_cast", "from_, to, casting='safe'", castable),
    ROW("np.iinfo", "int_type", type_limits, CLASS_SIGNED),
    ROW("np.finfo", "dtype", type_limits, CLASS_FLOAT),
    ROW("ml_dtypes.finfo", "dtype", type_limits, CLASS_FLOAT),
    ATTRIBUTE("dtype.itemsize", describe, ITEMSIZE),
    ATTRIBUTE("dtype.kind", describe, KIND),
    ATTRIBUTE("dtype.name", describe, NAME),
    ATTRIBUTE("dtype.type", describe, DTYPE),
    ATTRIBUTE("dtype.min", limit, LEAST),
    ATTRIBUTE("dtype.max", limit, GREATEST),
    ATTRIBUTE("dtype.eps", limit, EPSILON),
    ATTRIBUTE("dtype.tiny", limit, TINY),
    ATTRIBUTE("dtype.smallest_normal", limit, TINY),
    ATTRIBUTE("dtype.bits", limit, BITS),
    CONSTANT("pi", PI),
    ROW("math.tau", "", constant, TAU, LX_WORD_ATTRIBUTE),
    CONSTANT("e", E),
    CONSTANT("inf", INF),
    CONSTANT("nan", NOT_A_NUMBER),
    CONSTANT("newaxis", NEW_AXIS),
    ROW("np.True_", "", truth, true, LX_WORD_ATTRIBUTE),
    ROW("np.False_", "", truth, false, LX_WORD_ATTRIBUTE),
    TYPE("np.bool", LX_BOOL),
    TYPE("np.bool_", LX_BOOL),
    TYPE("np.int8", LX_I8),
    TYPE("np.int16", LX_I16),
    TYPE("np.int32", LX_I32),
    TYPE("np.int64", LX_I64),
    TYPE("np.byte", LX_I8),
    TYPE("np.short", LX_I16),
    TYPE("np.intc", LX_I32),
    TYPE("np.intp", LX_I64),
    TYPE("np.int_", LX_I64),
    TYPE("np.long", LX_I64),
    TYPE("np.longlong", LX_I64),
    TYPE("np.uint8", LX_U8),
    TYPE("np.uint16", LX_U16),
    TYPE("np.uint32", LX_U32),
    TYPE("np.uint64", LX_U64),
    TYPE("np.ubyte", LX_U8),
    TYPE("np.ushort", LX_U16),
    TYPE("np.uintc", LX_U32),
    TYPE("np.uintp", LX_U64),
    TYPE("np.ulong", LX_U64),
    TYPE("np.ulonglong", LX_U64),
    TYPE("np.uint", LX_U64),
    TYPE("np.float16", LX_F16),
    TYPE("np.float32", LX_F32),
    TYPE("np.float64", LX_F64),
    TYPE("np.half", LX_F16),
    TYPE("np.single", LX_F32),
    TYPE("np.double", LX_F64),
    TYPE("np.complex64", LX_C64),
    TYPE("np.complex128", LX_C128),
    TYPE("np.csingle", LX_C64),
    TYPE("np.cdouble", LX_C128),
    TYPE("np.bfloat16", LX_BF16),
    TYPE("np.float8_e4m3fn", LX_F8E4M3FN),
    TYPE("np.float8_e5m2", LX_F8E5M2),
    TYPE("ml_dtypes.bfloat16", LX_BF16),
    TYPE("ml_dtypes.float8_e4m3fn", LX_F8E4M3FN),
    TYPE("ml_dtypes.float8_e5m2", LX_F8E5M2),
};
SECTION(attributes);
