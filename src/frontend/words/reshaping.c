/* The same memory in another shape or another type. */
#include "frontend/words/prelude.h"

static lx_value *reshape_in_order(const struct call *call, lx_value *array, struct exprs shape, enum copying copying) {
    enum order order = as_order(named(call, "order"));
    if (order > ORDER_F && named(call, "order") && (rank_of(array) > 1 || shape.count > 1))
        fail(LX_UNSUPPORTED, "%s takes the orders 'C' and 'F'; the others depend on the layout in memory", call->name);
    if (order != ORDER_F)
        return reshape_array(array, shape, copying);
    struct exprs reversed = exprs_create(call->builder->pool, shape.count);
    for (int axis = 0; axis < shape.count; axis++)
        reversed.items[axis] = shape.items[shape.count - 1 - axis];
    return reverse_axes(reshape_array(reverse_axes(array), reversed, copying));
}

static lx_value *reshape(const struct call *call) {
    lx_value *array = as_array(call->at[0]), *shape = call->at[1], *copy = named(call, "copy");
    if (call->variant && shape->count == 0)
        fail(LX_TYPE_ERROR, "reshape() needs a shape");
    shape = call->variant && shape->count == 1 ? shape->items[0] : shape;
    bool copies = concrete_truth(copy);
    lx_value *result =
        reshape_in_order(call, array, resolve_shape(array, shape), copy && !copies ? COPY_NEVER : COPY_IF_NEEDED);
    return copies ? in_c_order(copy_of(result)) : array->kind == LX_KIND_SCALAR ? scalar_if_rank_zero(result) : result;
}

static lx_value *ravel(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    lx_value *flat = reshape_in_order(call, array, SHAPE(call->builder, element_count(array)), COPY_UNLESS_CONTIGUOUS);
    return call->variant ? copy_of(flat) : flat;
}

static lx_value *flat_elements(lx_value *parent, const struct node *like) {
    (void)like;
    return flattened(parent);
}

/* a.flat stands for the array whatever its strides, so it is linked always, and never returned as a view. */
static lx_value *flat(const struct call *call) {
    static const struct lens lens = {flat_elements, NULL};
    lx_value *array = as_array(call->at[0]), *elements = flattened(array);
    if (array->kind != LX_KIND_ARRAY)
        return elements;
    struct expr *always = expr_bool(call->builder->pool, true);
    lx_value *iterator = rank_of(array) == 1 ? with_same_axes(array)
                                             : link_array(array, &lens, elements, always, always, elements->layout);
    if (rank_of(array) != 1)
        iterator->storage->when_whole = expr_not(always);
    iterator->is_iterator = true;
    return iterator;
}

static lx_value *resize(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *source = flattened(as_array(call->at[0]));
    struct exprs shape = as_shape(call->at[1]);
    struct expr *count = size_along(source, 0), *total = exprs_product(builder->pool, shape);
    struct expr *position = expr_remainder(axis_variable(0, total), expr_max(count, fixed(builder, 1)));
    lx_value *cycled = remap_axis(source, 0, total, position);
    return in_c_order(
        reshaped_copy(piecewise(is_positive(count), cycled, zeros(builder, cycled->shape, source->type)), shape));
}

/* Other types */

static lx_value *strided_part(lx_value *array, int part, int parts) {
    int last = rank_of(array) - 1;
    struct expr *size = expr_quotient(size_along(array, last), fixed(array->builder, parts));
    return remap_axis(array, last, size, expr_offset(expr_scale(axis_variable(last, size), parts), part));
}

/* Each element `parts` times along the last axis, and which of those each is. */
static lx_value *spread(lx_value *array, int parts, lx_value **which) {
    int last = rank_of(array) - 1;
    struct expr *count = fixed(array->builder, parts), *size = expr_multiply(size_along(array, last), count);
    *which = make_indexed(array->builder, SHAPE(array->builder, size), expr_remainder(axis_variable(0, size), count));
    return remap_axis(array, last, size, expr_quotient(axis_variable(last, size), count));
}

/* The bytes of the last axis as elements of another type. Every target is little-endian. */
static lx_value *reinterpret(lx_value *array, lx_type type) {
    int from = types[array->type].size, to = types[type].size;
    lx_value *which;
    if (array->type == type)
        return copy_of(array);
    if (is_complex(array->type)) {
        lx_value *twice = spread(array, 2, &which);
        return reinterpret(apply_where(which, apply_unary(OP_IMAG, twice), apply_unary(OP_REAL, twice)), type);
    }
    if (is_complex(type)) {
        lx_value *parts = reinterpret(array, part_type(type));
        return apply_binary(OP_COMPLEX, strided_part(parts, 0, 2), strided_part(parts, 1, 2));
    }
    lx_type bits_type = integer_type(to, false);
    lx_value *source = apply_bitcast(array, integer_type(from, false)), *bits = source;
    if (from > to) {
        bits = spread(source, from / to, &which);
        bits = apply_binary(OP_SHIFT_RIGHT, bits, as_type(apply_int(OP_MULTIPLY, which, 8L * to), bits->type));
    }
    for (int part = 0; from < to && part < to / from; part++) {
        lx_value *piece =
            apply_int(OP_SHIFT_LEFT, as_type(strided_part(source, part, to / from), bits_type), 8L * from * part);
        bits = part ? apply_binary(OP_OR, bits, piece) : piece;
    }
    return type == LX_BOOL ? as_type(as_type(bits, bits_type), type) : apply_bitcast(as_type(bits, bits_type), type);
}

static lx_value *bytes_as(lx_value *array, lx_type type) {
    lx_value *result = reinterpret(with_rank(array, 1), type);
    bool same_size = types[array->type].size == types[type].size;
    return same_size ? reshaped_copy(result, array->shape) : result;
}

static lx_value *get_bytes(lx_value *parent, const struct node *like) {
    return bytes_as(parent, like->type);
}

static lx_value *put_bytes(lx_value *parent, lx_value *child) {
    return reshaped_copy(bytes_as(child, parent->type), parent->shape);
}

static lx_value *link_always(lx_value *array, const struct lens *lens, lx_value *like, struct layout layout) {
    if (array->kind != LX_KIND_ARRAY)
        return scalar_if_rank_zero(like);
    struct expr *always = expr_bool(array->builder->pool, true);
    return link_array(array, lens, like, always, always, layout);
}

static lx_value *view(const struct call *call) {
    static const struct lens lens = {get_bytes, put_bytes};
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]);
    lx_type type = as_dtype(call->at[1], array->type);
    if (type == array->type)
        return with_same_axes(array);
    struct layout layout = array->layout;
    int from = types[array->type].size, to = types[type].size, last = rank_of(array) - 1;
    if (from != to && last < 0)
        fail(LX_VALUE_ERROR, "Changing the dtype of a 0d array is only supported if the itemsize is unchanged");
    if (from != to) {
        struct expr *size = size_along(array, last), *idle = expr_or(equals(size, 1), equals(element_count(array), 0));
        require_that(builder, expr_or(equals(layout.strides.items[last], from), idle), LX_VALUE_ERROR,
                     "To change to a dtype of a different size, the last axis must be contiguous");
        require_that(
            builder, equals(expr_remainder(expr_scale(size, from), fixed(builder, to)), 0), LX_VALUE_ERROR,
            "When changing to a larger dtype, its size must be a divisor of the total size in bytes of the last axis");
        layout.strides = resized(layout.strides, last, fixed(builder, to));
    }
    return link_always(array, &lens, bytes_as(array, type), layout);
}

static lx_value *get_real(lx_value *parent, const struct node *like) {
    (void)like;
    return apply_unary(OP_REAL, parent);
}

static lx_value *get_imaginary(lx_value *parent, const struct node *like) {
    (void)like;
    return apply_unary(OP_IMAG, parent);
}

static lx_value *put_real(lx_value *parent, lx_value *child) {
    return apply_binary(OP_COMPLEX, child, apply_unary(OP_IMAG, parent));
}

static lx_value *put_imaginary(lx_value *parent, lx_value *child) {
    return apply_binary(OP_COMPLEX, apply_unary(OP_REAL, parent), child);
}

static lx_value *part(const struct call *call) {
    static const struct lens lenses[] = {{get_real, put_real}, {get_imaginary, put_imaginary}};
    lx_value *array = as_operand(call->at[0]);
    bool imaginary = call->variant == OP_IMAG;
    if (!is_complex(array->type) && !imaginary)
        return array;
    lx_value *like =
        is_complex(array->type) ? apply_unary(call->variant, array) : zeros(call->builder, array->shape, array->type);
    if (array->kind == LX_KIND_NUMBER)
        return WORD("ndarray.item", like);
    if (!is_complex(array->type))
        return array->kind == LX_KIND_SCALAR ? scalar_if_rank_zero(like) : read_only(like);
    struct layout layout = {expr_offset(array->layout.offset, imaginary ? types[like->type].size : 0),
                            array->layout.strides};
    return link_always(array, &lenses[imaginary], like, layout);
}

static const struct word words[] = {
    ROW("np.reshape", "a, shape, order='C', *, copy=None", reshape),
    ROW("ndarray.reshape", "a, *shape, order='C', copy=None", reshape, true),
    FUNCTION_AND_METHOD("ravel", "a, order='C'", ravel),
    ROW("ndarray.flatten", "a, order='C'", ravel, true),
    ROW("ndarray.flat", "a", flat, .kind = LX_WORD_ATTRIBUTE),
    ROW("np.resize", "a, new_shape", resize),
    ROW("ndarray.view", "a, dtype=None", view),
    ROW("np.real", "val", part, OP_REAL),
    ROW("np.imag", "val", part, OP_IMAG),
    ROW("ndarray.real", "a", part, OP_REAL, LX_WORD_ATTRIBUTE),
    ROW("ndarray.imag", "a", part, OP_IMAG, LX_WORD_ATTRIBUTE),
};
SECTION(reshaping);
