#include "frontend/convert.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/elementwise.h"
#include "frontend/join.h"
#include "frontend/promote.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "frontend/views.h"

#include <string.h>

enum { MAX_UNPACKED = 1 << 16, MAX_LISTED = 1 << 24 };

bool is_constant_int(const lx_value *value, wide_int *number) {
    *number = value->expr ? value->expr->value : value->wide;
    return value->wide || (value->expr && is_constant(value->expr));
}

struct expr *number_fits(lx_value *number, lx_type type) {
    lx_graph *builder = number->builder;
    wide_int low = lowest_integer(type), high = highest_integer(type), constant;
    if (is_constant_int(number, &constant))
        return expr_bool(builder->pool, low <= constant && constant <= high);
    if (!number->expr || type == LX_I64)
        return expr_bool(builder->pool, number->expr || type == LX_U64);
    struct expr *value = expr_cast(number->expr, LX_I64), *above = expr_less_equal(fixed(builder, (int64_t)low), value);
    return type == LX_U64 ? above : expr_and(above, expr_less_equal(value, fixed(builder, (int64_t)high)));
}

static lx_value *cast_array(lx_value *array, lx_type type) {
    if (array->type == type && array->kind != LX_KIND_NUMBER)
        return array;
    struct node *node = contents(array);
    if (node->type != type)
        node = graph_apply(array->builder->graph, OP_CAST, type, node->shape, node, NULL, NULL);
    return make_array(array->builder, node);
}

static void require_float_fits(lx_value *number, lx_type type) {
    lx_graph *builder = number->builder;
    lx_value *whole = apply_unary(OP_TRUNC, as_array(number));
    require_none(nan_mask(whole), LX_VALUE_ERROR, "cannot convert float NaN to integer");
    lx_value *low = apply_binary(OP_LESS, whole, make_float(builder, (double)lowest_integer(type)));
    lx_value *high = apply_binary(OP_LESS_EQUAL, make_float(builder, (double)(highest_integer(type) + 1)), whole);
    require_none(apply_binary(OP_OR, low, high), LX_OVERFLOW_ERROR,
                 arena_format(&builder->arena, "float out of bounds for %s", types[type].numpy_name));
}

static lx_value *number_as_type(lx_value *number, lx_type type) {
    lx_graph *builder = number->builder;
    if (is_complex(number->type) && !is_complex(type) && type != LX_BOOL)
        reject(builder, LX_TYPE_ERROR, "cannot convert a Python complex to %t", type);
    if (is_integer(type) && is_float(number->type))
        require_float_fits(number, type);
    else if (is_integer(type) && number->expr)
        require_that(builder, number_fits(number, type), LX_OVERFLOW_ERROR, "Python integer %e out of bounds for %t",
                     expr_cast(number->expr, LX_I64), type);
    else if (is_integer(type))
        require_that(builder, number_fits(number, type), LX_OVERFLOW_ERROR, "Python int too large to convert to %t",
                     type);
    else if (number->wide)
        number = make_float(builder, (double)number->wide);
    else if (is_inexact(type) && is_integer(number->type))
        number = cast_array(number, LX_F64);
    return cast_array(number, type);
}

lx_value *as_element(lx_value *value, lx_type type) {
    lx_graph *builder = value->builder;
    bool narrows = value->kind == LX_KIND_SCALAR && is_signed(type) && !can_cast(value->type, type, CASTING_SAFE);
    if (narrows && is_float(value->type)) {
        require_float_fits(as_type(value, LX_F64), type);
    } else if (narrows && is_integer(value->type)) {
        lx_value *faulty = apply_binary(OP_LESS, make_int(builder, highest_integer(type)), value);
        if (is_signed(value->type))
            faulty = apply_binary(OP_OR, faulty, apply_binary(OP_LESS, value, make_int(builder, lowest_integer(type))));
        require_none(faulty, LX_OVERFLOW_ERROR,
                     arena_format(&builder->arena, "integer out of bounds for %s", types[type].numpy_name));
    }
    return as_type(value, type);
}

static void require_numeric(lx_value *value) {
    if (value->kind == LX_KIND_STRING)
        fail(LX_UNSUPPORTED, "expected an array or a number, not 'str'; lazix has no arrays of strings");
    if (!is_numeric(value))
        fail(LX_TYPE_ERROR, "expected an array or a number, not '%s'", python_type_name(value));
}

/* A nested sequence, laid flat. */
struct leaves {
    LIST(lx_value *) values;
    struct exprs outer;
};

static void gather_leaves(lx_value *value, int depth, struct leaves *leaves, bool *regular) {
    lx_graph *builder = value->builder;
    if (!is_sequence(value)) {
        require_numeric(value);
        *regular &= depth == leaves->outer.count && rank_of(value) == 0;
        if (leaves->values.count == MAX_LISTED)
            fail(LX_UNSUPPORTED, "a list may hold at most %d numbers; pass an array", MAX_LISTED);
        PUSH(&builder->arena, leaves->values, value);
        return;
    }
    *regular &= depth < leaves->outer.count && is_value(leaves->outer.items[depth], value->count);
    for (int i = 0; i < value->count; i++)
        gather_leaves(value->items[i], depth + 1, leaves, regular);
}

/* Returns whether the sequence is a full block of rank-0 values. */
static bool find_leaves(lx_value *sequence, struct leaves *leaves) {
    lx_graph *builder = sequence->builder;
    for (lx_value *first = sequence; first && is_sequence(first); first = first->count ? first->items[0] : NULL)
        leaves->outer = exprs_join(builder->pool, leaves->outer, SHAPE(builder, fixed(builder, first->count)));
    require_rank(leaves->outer.count);
    bool regular = true;
    gather_leaves(sequence, 0, leaves, &regular);
    return regular;
}

/* Returns NULL unless every leaf is known while building. */
static lx_value *constant_block(lx_graph *builder, const struct leaves *leaves, lx_type type) {
    size_t size = (size_t)types[type].size;
    char *data = arena_allocate(&builder->arena, size * (size_t)leaves->values.count);
    for (int i = 0; i < leaves->values.count; i++) {
        lx_value *leaf = leaves->values.items[i];
        if (leaf->type == type && leaf->kind == LX_KIND_NUMBER && lx_value_constant(leaf, data + size * i))
            continue;
        struct node *node = contents(as_element(leaf, type));
        if (node->kind != NODE_CONSTANT)
            return NULL;
        memcpy(data + size * i, node->data, size);
    }
    return make_array(builder, graph_constant(builder->graph, type, leaves->outer, data));
}

static lx_value *sequence_as_type(lx_value *sequence, lx_type type) {
    lx_graph *builder = sequence->builder;
    struct leaves leaves = {0};
    lx_value *block = find_leaves(sequence, &leaves) ? constant_block(builder, &leaves, type) : NULL;
    if (block)
        return block;
    lx_value **rows = NEW(&builder->arena, lx_value *, sequence->count);
    struct exprs shape = NO_AXES;
    for (int i = 0; i < sequence->count; i++) {
        lx_value *row = as_element(sequence->items[i], type);
        shape = i ? shape : row->shape;
        require_that(builder, shapes_match(builder, shape, row->shape), LX_VALUE_ERROR,
                     "setting an array element with a sequence: the shapes %S and %S are inhomogeneous", shape,
                     row->shape);
        rows[i] = insert_axes(row, axis_bit(0));
    }
    return join_arrays(sequence->count, rows, 0);
}

lx_value *as_type(lx_value *value, lx_type type) {
    if (is_sequence(value))
        return sequence_as_type(value, type);
    require_numeric(value);
    return value->kind == LX_KIND_NUMBER ? number_as_type(value, type) : cast_array(value, type);
}

static lx_type sequence_type(lx_value *sequence, lx_type if_empty) {
    struct leaves leaves = {0};
    find_leaves(sequence, &leaves);
    lx_type type = leaves.values.count ? LX_BOOL : if_empty;
    for (int i = 0; i < leaves.values.count; i++)
        type = promote_types(type, leaves.values.items[i]->type);
    return type;
}

lx_value *as_array(lx_value *value) {
    return as_type(value, is_sequence(value) ? sequence_type(value, LX_F64) : value->type);
}

lx_value *as_operand(lx_value *value) {
    return value->kind == LX_KIND_NUMBER ? value : as_array(value);
}

lx_value *as_index_array(lx_value *value, lx_status status) {
    lx_value *array = is_sequence(value) ? as_type(value, sequence_type(value, LX_I64)) : as_array(value);
    if (is_inexact(array->type))
        reject(value->builder, status, "arrays used as indices must be of integer (or boolean) type, not %t",
               array->type);
    return array;
}

lx_value *as_sequence(lx_value *value) {
    lx_graph *builder = value->builder;
    if (is_sequence(value))
        return value;
    if (rank_of(value) == 0)
        fail(LX_TYPE_ERROR, "expected a sequence, not %s'%s'", value->kind == LX_KIND_ARRAY ? "a 0-d " : "",
             python_type_name(value));
    int64_t count = settle_int(builder, value->shape.items[0]);
    if (count > MAX_UNPACKED)
        fail(LX_UNSUPPORTED, "an array that is taken apart row by row may have at most %d rows", MAX_UNPACKED);
    lx_value *rows = make_sequence(builder, LX_KIND_LIST, (int)count, NULL);
    for (int i = 0; i < count; i++)
        rows->items[i] = scalar_if_rank_zero(pick_axis(value, 0, fixed(builder, i)));
    return rows;
}

lx_value *filled(lx_graph *builder, struct exprs shape, lx_type type, lx_value *fill) {
    fill = as_type(fill, type);
    require_rank(shape.count);
    return remap(fill, shape, map_broadcast(builder->pool, fill->shape, shape));
}

lx_value *zeros(lx_graph *builder, struct exprs shape, lx_type type) {
    return filled(builder, shape, type, make_int(builder, 0));
}

lx_value *counting(lx_graph *builder, struct expr *size, int axis, int rank) {
    require_rank(rank);
    struct exprs shape = exprs_create(builder->pool, rank);
    for (int other = 0; other < rank; other++)
        shape.items[other] = other == axis ? size : fixed(builder, 1);
    lx_value *array = make_indexed(builder, shape, axis_variable(axis, size));
    array->bound = size;
    return array;
}
