#include "frontend/elementwise.h"

#include "frontend/convert.h"
#include "frontend/promote.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"

static lx_value *apply_node(enum op op, lx_type type, lx_value *a, lx_value *b, lx_value *c) {
    lx_graph *builder = a->builder;
    struct exprs shape = b ? common_shape(builder, a->shape, b->shape) : a->shape;
    shape = c ? common_shape(builder, shape, c->shape) : shape;
    struct node *first = contents(a), *second = b ? contents(b) : NULL, *third = c ? contents(c) : NULL;
    return make_array(builder, graph_apply(builder->graph, op, type, shape, first, second, third));
}

lx_value *apply_unary(enum op op, lx_value *a) {
    bool to_part = is_complex(a->type) && (op == OP_ABS || op == OP_REAL || op == OP_IMAG);
    return apply_node(op, to_part ? part_type(a->type) : a->type, a, NULL, NULL);
}

lx_value *apply_binary(enum op op, lx_value *a, lx_value *b) {
    lx_type type = common_type(VALUES(a, b)), result = type;
    if (op == OP_EQUAL || op == OP_LESS || op == OP_LESS_EQUAL)
        result = LX_BOOL;
    else if (op == OP_COMPLEX)
        result = promote_types(type, LX_C64);
    a = as_type(a, type);
    return apply_node(op, result, a, as_type(b, type), NULL);
}

lx_value *apply_int(enum op op, lx_value *a, int64_t b) {
    return apply_binary(op, a, as_type(make_int(a->builder, b), a->type));
}

lx_value *apply_size(enum op op, lx_value *a, struct expr *b) {
    return apply_binary(op, a, make_number(a->builder, b));
}

lx_value *apply_where(lx_value *condition, lx_value *a, lx_value *b) {
    lx_type type = common_type(VALUES(a, b));
    condition = as_type(condition, LX_BOOL);
    a = as_type(a, type);
    return apply_node(OP_SELECT, type, condition, a, as_type(b, type));
}

lx_value *apply_bitcast(lx_value *a, lx_type type) {
    return a->type == type ? detached(a, LX_KIND_ARRAY) : apply_node(OP_BITCAST, type, a, NULL, NULL);
}

lx_value *differs(lx_value *a, lx_value *b) {
    return apply_unary(OP_NOT, apply_binary(OP_EQUAL, a, b));
}

lx_value *nan_mask(lx_value *a) {
    return is_inexact(a->type) ? differs(a, a) : zeros(a->builder, a->shape, LX_BOOL);
}
