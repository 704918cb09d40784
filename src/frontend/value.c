#include "frontend/value.h"

#include "frontend/checks.h"
#include "frontend/storage.h"

#include <string.h>

lx_value *make_value(lx_graph *builder, lx_kind kind) {
    lx_value *value = NEW(&builder->arena, lx_value, 1);
    *value = (lx_value){.kind = kind, .builder = builder, .step = builder->step};
    return value;
}

lx_value *make_number(lx_graph *builder, struct expr *expr) {
    lx_value *value = make_value(builder, LX_KIND_NUMBER);
    value->type = expr->type;
    value->expr = expr;
    return value;
}

lx_value *make_int(lx_graph *builder, wide_int number) {
    if (number >= INT64_MIN && number <= INT64_MAX)
        return make_number(builder, fixed(builder, (int64_t)number));
    lx_value *value = make_value(builder, LX_KIND_NUMBER);
    value->type = LX_U64;
    value->wide = number;
    return value;
}

lx_value *make_bool(lx_graph *builder, bool truth) {
    return make_number(builder, expr_bool(builder->pool, truth));
}

lx_value *make_float(lx_graph *builder, double number) {
    lx_value *value = make_array(builder, graph_constant(builder->graph, LX_F64, NO_AXES, &number));
    value->kind = LX_KIND_NUMBER;
    return value;
}

lx_value *make_dtype(lx_graph *builder, lx_type type) {
    lx_value *value = make_value(builder, LX_KIND_DTYPE);
    value->type = type;
    return value;
}

lx_value *make_string(lx_graph *builder, const char *text) {
    lx_value *value = make_value(builder, LX_KIND_STRING);
    value->string = arena_copy(&builder->arena, text, strlen(text) + 1);
    return value;
}

lx_value *make_sequence(lx_graph *builder, lx_kind kind, int count, lx_value *const *items) {
    lx_value *value = make_value(builder, kind);
    value->count = count;
    value->depth = 1;
    value->items = NEW(&builder->arena, lx_value *, count);
    for (int i = 0; items && i < count; i++) {
        value->items[i] = items[i];
        if (items[i]->depth >= value->depth)
            value->depth = items[i]->depth + 1;
    }
    if (value->depth > MAX_NESTING)
        fail(LX_UNSUPPORTED, "tuples and lists may be nested at most %d deep", MAX_NESTING);
    return value;
}

lx_value *make_shape(lx_graph *builder, struct exprs shape) {
    lx_value *tuple = make_sequence(builder, LX_KIND_TUPLE, shape.count, NULL);
    for (int axis = 0; axis < shape.count; axis++)
        tuple->items[axis] = make_number(builder, shape.items[axis]);
    return tuple;
}

lx_value *make_array(lx_graph *builder, struct node *node) {
    lx_value *value = make_value(builder, LX_KIND_ARRAY);
    value->type = node->type;
    value->storage = storage_create(builder, node);
    value->shape = node->shape;
    value->map = map_identity(builder->pool, node->shape);
    value->layout.offset = fixed(builder, 0);
    value->layout.strides = contiguous_strides(builder->pool, node->shape, types[node->type].size);
    return value;
}

lx_value *make_indexed(lx_graph *builder, struct exprs shape, struct expr *expr) {
    return make_array(builder, graph_index(builder->graph, shape, expr));
}

lx_value *detached(lx_value *value, lx_kind kind) {
    lx_value *copy = make_array(value->builder, contents(value));
    copy->kind = kind;
    return copy;
}

lx_value *scalar_if_rank_zero(lx_value *array) {
    return array->kind != LX_KIND_SCALAR && rank_of(array) == 0 ? detached(array, LX_KIND_SCALAR) : array;
}

const char *python_type_name(const lx_value *value) {
    static const char *const kinds[] = {
        [LX_KIND_NONE] = "NoneType", [LX_KIND_ELLIPSIS] = "ellipsis", [LX_KIND_ARRAY] = "numpy.ndarray",
        [LX_KIND_STRING] = "str",    [LX_KIND_DTYPE] = "numpy.dtype", [LX_KIND_SLICE] = "slice",
        [LX_KIND_TUPLE] = "tuple",   [LX_KIND_LIST] = "list",         [LX_KIND_RAGGED] = "lazix.Ragged",
    };
    static const char *const classes[] = {"bool", "int", "int", "float", "complex"};
    if (value->kind == LX_KIND_NUMBER)
        return classes[types[value->type].class];
    if (value->kind == LX_KIND_SCALAR)
        return arena_format(&value->builder->arena, "numpy.%s", types[value->type].numpy_name);
    return kinds[value->kind];
}

void depend_on(lx_graph *builder, struct step *step) {
    struct step *current = builder->step;
    if (!step || step == current)
        return;
    if (current->inputs.count == 0 || current->inputs.items[current->inputs.count - 1] != step)
        PUSH(&builder->arena, current->inputs, step);
}

void begin_step(lx_graph *builder) {
    builder->step = NEW(&builder->arena, struct step, 1);
}

void use_value(lx_graph *builder, const lx_value *value) {
    if (!value || value->builder != builder)
        fail(LX_VALUE_ERROR, "a value is NULL, or belongs to another graph");
    depend_on(builder, value->step);
}
