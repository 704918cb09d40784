/* The builders of the nodes that have values. */
#include "ir/fold.h"
#include "ir/graph.h"

static struct node *add_with(struct graph *graph, struct node model, struct node *a, struct node *b, struct node *c) {
    model.operands = (struct node *[]){a, b, c};
    model.count = c ? 3 : b ? 2 : 1;
    return graph_add(graph, model);
}

static struct exprs trailing(struct graph *graph, struct exprs list, int begin) {
    return exprs_slice(graph->pool, list, begin, list.count);
}

struct node *graph_parameter(struct graph *graph, const char *name, lx_type type, struct exprs shape, unsigned flags) {
    int number = graph->parameters.count;
    shape = trailing(graph, shape, 0);
    for (int axis = 0; axis < shape.count; axis++)
        if (!shape.items[axis])
            shape.items[axis] = expr_symbol(graph->pool, (struct symbol){SYMBOL_SIZE, number, axis, 1});
    struct node model = {NODE_PARAMETER, .type = type, .shape = shape, .number = number, .flags = flags, .text = name};
    return graph_add(graph, model);
}

struct exprs parameter_strides(struct graph *graph, const struct node *parameter) {
    struct exprs strides = exprs_create(graph->pool, parameter->shape.count);
    for (int axis = 0; axis < strides.count; axis++)
        strides.items[axis] = expr_symbol(graph->pool, (struct symbol){SYMBOL_STRIDE, parameter->number, axis, 1});
    return strides;
}

struct node *graph_constant(struct graph *graph, lx_type type, struct exprs shape, const void *data) {
    return graph_add(graph, (struct node){NODE_CONSTANT, .type = type, .shape = shape, .data = data});
}

struct node *graph_empty(struct graph *graph, lx_type type, struct exprs shape) {
    return graph_add(graph, (struct node){NODE_EMPTY, .type = type, .shape = shape});
}

struct node *graph_index(struct graph *graph, struct exprs shape, struct expr *expr) {
    return graph_add(graph, (struct node){NODE_INDEX, .type = expr->type, .shape = shape, .expr = expr});
}

struct expr *graph_value(struct graph *graph, struct node *node, bool counted) {
    if (node->kind == NODE_CONSTANT)
        return expr_int(graph->pool, element_value(LX_I64, node->data, 0));
    if (node->kind == NODE_INDEX)
        return node->expr;
    return expr_symbol(graph->pool, (struct symbol){counted ? SYMBOL_COUNTED : SYMBOL_VALUE, node->id, 0, 1});
}

struct node *graph_view(struct graph *graph, struct node *source, struct exprs shape, struct exprs map) {
    struct node model = {NODE_VIEW, .type = source->type, .shape = shape, .map = map};
    return add_with(graph, model, source, NULL, NULL);
}

bool is_identity(struct pool *pool, struct exprs shape, struct exprs map, struct exprs source_shape) {
    return exprs_equal(shape, source_shape) && exprs_equal(map, map_identity(pool, shape));
}

struct node *graph_identity(struct graph *graph, struct node *source) {
    return graph_view(graph, source, source->shape, map_identity(graph->pool, source->shape));
}

struct node *graph_transpose(struct graph *graph, struct node *source, const int *axes) {
    int rank = source->shape.count;
    struct node model = {NODE_TRANSPOSE, .type = source->type, .shape = exprs_create(graph->pool, rank),
                         .map = exprs_create(graph->pool, rank)};
    for (int axis = 0; axis < rank; axis++) {
        model.shape.items[axis] = source->shape.items[axes[axis]];
        model.map.items[axis] = expr_int(graph->pool, axes[axis]);
    }
    return add_with(graph, model, source, NULL, NULL);
}

struct exprs view_map(const struct graph *graph, const struct node *view) {
    if (view->kind == NODE_VIEW)
        return view->map;
    struct exprs axes = map_identity(graph->pool, view->shape), map = exprs_create(graph->pool, axes.count);
    for (int axis = 0; axis < axes.count; axis++)
        map.items[view->map.items[axis]->value] = axes.items[axis];
    return map;
}

static bool fold_scalars(enum op op, lx_type type, struct node *const *operands, int64_t *result) {
    int64_t values[3] = {0};
    for (int at = 0; at < 3 && operands[at]; at++) {
        if (operands[at]->kind != NODE_CONSTANT || operands[at]->shape.count || is_complex(operands[at]->type))
            return false;
        values[at] = element_value(operands[at]->type, operands[at]->data, 0);
    }
    return fold_operation(op, type, operands[0]->type, values, result);
}

struct node *graph_apply(struct graph *graph, enum op op, lx_type type, struct exprs shape, struct node *a,
                         struct node *b, struct node *c) {
    int64_t folded;
    if (shape.count == 0 && a && fold_scalars(op, type, (struct node *[]){a, b, c}, &folded))
        return graph_constant(graph, type, shape, &folded);
    return add_with(graph, (struct node){NODE_APPLY, .type = type, .shape = shape, .op = op}, a, b, c);
}

static struct node *either(struct graph *graph, enum node_kind kind, struct expr *condition, struct node *a,
                           struct node *b) {
    if (is_constant(condition) || a == b)
        return is_value(condition, false) ? b : a;
    return add_with(graph, (struct node){kind, .type = a->type, .shape = a->shape, .expr = condition}, a, b, NULL);
}

struct node *graph_piecewise(struct graph *graph, struct expr *condition, struct node *a, struct node *b) {
    return either(graph, NODE_PIECEWISE, condition, a, b);
}

struct node *graph_choose(struct graph *graph, struct expr *condition, struct node *a, struct node *b) {
    return either(graph, NODE_CHOOSE, condition, a, b);
}

/* Operands `first`, the indices, and `last` unless it is NULL. */
static struct node *add_indexed(struct graph *graph, struct node model, struct node *first, int count,
                                struct node *const *indices, struct node *last) {
    model.operands = NEW(graph->arena, struct node *, count + 2);
    model.operands[model.count++] = first;
    for (int at = 0; at < count; at++)
        model.operands[model.count++] = indices[at];
    if (last)
        model.operands[model.count++] = last;
    return graph_add(graph, model);
}

struct node *graph_gather(struct graph *graph, struct node *source, int count, struct node *const *indices,
                          struct exprs index_shape) {
    struct exprs shape = exprs_join(graph->pool, index_shape, trailing(graph, source->shape, count));
    struct node model = {NODE_GATHER, .type = source->type, .shape = shape};
    return add_indexed(graph, model, source, count, indices, NULL);
}

static struct expr *broadcast_size(struct expr *a, struct expr *b) {
    if (!a || a == b || is_value(a, 1))
        return b;
    if (is_value(b, 1) || is_constant(a))
        return a;
    return is_constant(b) ? b : expr_select(expr_equal(a, expr_int(a->pool, 1)), b, a);
}

static struct exprs broadcast_shape(struct pool *pool, int count, struct node *const *nodes) {
    int rank = 0;
    for (int at = 0; at < count; at++)
        rank = nodes[at]->shape.count > rank ? nodes[at]->shape.count : rank;
    struct exprs shape = exprs_create(pool, rank);
    for (int at = 0; at < count; at++)
        for (int axis = 0, to = rank - nodes[at]->shape.count; to < rank; axis++, to++)
            shape.items[to] = broadcast_size(shape.items[to], nodes[at]->shape.items[axis]);
    return shape;
}

struct exprs put_index_shape(struct pool *pool, const struct node *put) {
    return broadcast_shape(pool, put->count - 2, put->operands + 1);
}

bool overwrites_all(struct pool *pool, const struct node *node) {
    return is_plain_store(node) && is_identity(pool, node->frame, node->map, node->shape);
}

/* An index_put has no index shape but what its indices broadcast to, so the first is widened if that is not enough. */
static struct node *const *spanning_indices(struct graph *graph, const struct assignment *assignment) {
    struct exprs shape = assignment->index_shape;
    if (!assignment->count || exprs_equal(shape, broadcast_shape(graph->pool, assignment->count, assignment->indices)))
        return assignment->indices;
    struct node **indices = arena_copy(graph->arena, assignment->indices, sizeof *indices * (size_t)assignment->count);
    indices[0] = graph_view(graph, indices[0], shape, map_broadcast(graph->pool, indices[0]->shape, shape));
    return indices;
}

/* The view of a value that has at most `rank` axes. */
static struct node *strip_leading_axes(struct graph *graph, struct node *value, int rank) {
    struct exprs zeros = exprs_create(graph->pool, value->shape.count > rank ? value->shape.count - rank : 0);
    for (int axis = 0; axis < zeros.count; axis++)
        zeros.items[axis] = expr_int(graph->pool, 0);
    struct exprs shape = trailing(graph, value->shape, zeros.count);
    return graph_view(graph, value, shape, exprs_join(graph->pool, zeros, map_identity(graph->pool, shape)));
}

struct node *graph_assign(struct graph *graph, struct node *base, struct assignment assignment) {
    int rank = assignment.frame.count;
    int *forward = NEW(graph->arena, int, rank), *back = NEW(graph->arena, int, rank);
    for (int axis = 0; axis < rank; axis++) {
        forward[axis] = assignment.axes ? assignment.axes[axis] : axis;
        back[forward[axis]] = axis;
    }
    struct node *const *indices = spanning_indices(graph, &assignment);
    struct node *target = graph_transpose(graph, graph_view(graph, base, assignment.frame, assignment.map), forward);
    int value_rank = assignment.index_shape.count + rank - assignment.count;
    struct node *value = strip_leading_axes(graph, assignment.value, value_rank);
    struct node put = {NODE_INDEX_PUT,           .type = base->type,
                       .shape = target->shape,   .op = assignment.op,
                       .frame = target->shape,   .map = map_identity(graph->pool, target->shape),
                       .flags = assignment.flags};
    struct node *written = add_indexed(graph, put, target, assignment.count, indices, value);
    struct node write_back = {NODE_SET_VALUE, .type = base->type, .shape = base->shape, .map = assignment.map};
    return add_with(graph, write_back, base, graph_transpose(graph, written, back), NULL);
}

struct node *graph_reduce(struct graph *graph, enum op op, struct node *source, int axes, unsigned flags) {
    struct exprs shape = {source->shape.count - axes, source->shape.items};
    struct node model = {NODE_REDUCE, .type = source->type, .shape = shape, .op = op, .number = axes, .flags = flags};
    return add_with(graph, model, source, NULL, NULL);
}

struct node *graph_segment_reduce(struct graph *graph, enum op op, struct node *source, struct node *begins,
                                  struct node *ends) {
    struct exprs shape = exprs_join(graph->pool, begins->shape, trailing(graph, source->shape, 1));
    struct node model = {NODE_SEGMENT_REDUCE, .type = source->type, .shape = shape, .op = op};
    return add_with(graph, model, source, begins, ends);
}

struct node *graph_scan(struct graph *graph, enum op op, struct node *source, int axis) {
    struct node model = {NODE_SCAN, .type = source->type, .shape = source->shape, .op = op, .number = axis};
    return add_with(graph, model, source, NULL, NULL);
}

struct node *graph_nonzero(struct graph *graph, struct node *mask) {
    struct node *count = add_with(graph, (struct node){NODE_COUNT, .type = LX_I64}, mask, NULL, NULL);
    struct expr *size = graph_value(graph, count, true);
    return add_with(graph, (struct node){NODE_NONZERO, .type = LX_I64, .shape = {1, &size}}, mask, NULL, NULL);
}

struct node *graph_segments(struct graph *graph, struct node *ends, struct expr *total) {
    return add_with(graph, (struct node){NODE_SEGMENTS, .type = LX_I64, .shape = {1, &total}}, ends, NULL, NULL);
}

struct node *graph_search(struct graph *graph, struct node *sorted, struct node *values, unsigned flags) {
    struct node model = {NODE_SEARCH, .type = LX_I64, .shape = values->shape, .flags = flags};
    return add_with(graph, model, sorted, values, NULL);
}

struct node *graph_sort(struct graph *graph, struct node *source, unsigned flags, struct exprs ordered) {
    lx_type type = flags & SORT_POSITIONS ? LX_I64 : source->type;
    struct node model = {NODE_SORT, .type = type, .shape = source->shape, .flags = flags, .map = ordered};
    return add_with(graph, model, source, NULL, NULL);
}
