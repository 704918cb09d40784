/* What each kind of node claims about its operands. */
#include "passes/claims/check_claims.h"

#include "ir/roots.h"
#include "passes/claims/claims.h"
#include "passes/remove_dead_nodes.h"

static const char SIZES_DIFFER[] = "its sizes do not agree with those of its operands";

static struct exprs part_of(struct exprs list, int begin, int end) {
    return (struct exprs){end - begin, begin ? list.items + begin : list.items};
}

static struct exprs from_axis(struct exprs list, int begin) {
    return part_of(list, begin, list.count);
}

static void demand_equal(struct claims *claims, struct exprs a, struct exprs b) {
    for (int axis = 0; axis < a.count; axis++)
        demand(claims, expr_equal(a.items[axis], b.items[axis]), SIZES_DIFFER);
}

static void demand_broadcast(struct claims *claims, struct exprs from, struct exprs to) {
    for (int axis = 0; axis < from.count; axis++) {
        struct expr *size = from.items[axis], *wanted = to.items[to.count - from.count + axis];
        struct expr *fits = expr_or(expr_equal(size, wanted), expr_equal(size, expr_int(claims->pool, 1)));
        demand(claims, is_value(fits, true) ? fits : expr_or(fits, is_empty(claims->pool, to)), SIZES_DIFFER);
    }
}

static struct node *number(struct claims *claims, struct expr *value) {
    return graph_index(claims->graph, (struct exprs){0}, value);
}

/* A comparison, or logic. The operand of lower rank must have none. */
static struct node *test(struct claims *claims, enum op op, struct node *a, struct node *b) {
    return graph_apply(claims->graph, op, LX_BOOL, a->shape.count ? a->shape : b->shape, a, b, NULL);
}

static struct node *is_outside(struct claims *claims, struct node *values, int64_t low, struct expr *end) {
    return test(claims, OP_OR, test(claims, OP_LESS, values, number(claims, expr_int(claims->pool, low))),
                test(claims, OP_LESS_EQUAL, number(claims, end), values));
}

static void check_counted(struct expr *expr, void *closure) {
    struct claims *claims = closure;
    void **seen = expr->uses & USES_DATA ? table_at(&claims->counted, expr) : NULL;
    if (!seen || *seen)
        return;
    *seen = expr;
    for (int i = 0; i < expr->count; i++)
        check_counted(expr->operands[i], claims);
    if (expr->op != OP_SYMBOL || expr->symbol.kind != SYMBOL_COUNTED)
        return;
    struct node *value = claims->graph->nodes.items[expr->symbol.number];
    if (value->kind != NODE_COUNT)
        demand_none(claims, is_outside(claims, value, 0, expr_int(claims->pool, MAX_ELEMENTS + 1)),
                    "a number that is taken as counted is not a size");
}

static void check_shape(struct claims *claims, struct exprs shape) {
    for (int axis = 0; axis < shape.count; axis++) {
        struct expr *size = shape.items[axis];
        void **seen = table_at(&claims->sizes, size);
        if (!*seen)
            demand(claims,
                   expr_and(is_sound(claims->pool, (struct exprs){1, &size}),
                            expr_and(expr_less_equal(expr_int(claims->pool, 0), size),
                                     expr_less_equal(size, expr_int(claims->pool, MAX_ELEMENTS)))),
                   "a size is negative or too large");
        *seen = size;
    }
}

static void **index_check_slot(struct claims *claims, const struct node *index, const struct expr *size) {
    const void *key[] = {index, size};
    return table_slot(&claims->index_checks, key, sizeof key);
}

/* `used` is the shape of what is read or written through the index. */
static void check_index(struct claims *claims, struct node *index, struct expr *size, struct exprs used) {
    struct expr *when = expr_not(is_empty(claims->pool, used));
    const struct node *earlier = *index_check_slot(claims, index, size);
    if (!earlier || !is_assured(claims, expr_or(earlier->map.items[0], expr_not(when))))
        graph_check_index(claims->graph, index, size, is_assured(claims, when) ? NULL : when,
                          "index {} is out of bounds for an axis with size {}");
}

static struct node *spread(struct claims *claims, struct node *index, struct exprs shape) {
    return graph_apply(claims->graph, OP_CAST, LX_I64, shape, index, NULL, NULL);
}

/* Where an optional gather's first index is negative, none is used. */
static void check_exact_indices(struct claims *claims, struct node *model, int count, struct exprs shape,
                                struct exprs sizes, struct exprs used) {
    struct graph *graph = claims->graph;
    struct node *first = spread(claims, model->operands[1], shape), *wrong = NULL;
    struct node *counts = number(claims, expr_not(is_empty(claims->pool, used)));
    if (model->kind == NODE_GATHER && model->flags & GATHER_OPTIONAL) {
        struct node *wanted = test(claims, OP_LESS_EQUAL, number(claims, expr_int(claims->pool, 0)), first);
        model->operands[1] =
            graph_apply(graph, OP_SELECT, LX_I64, shape, wanted, first, number(claims, expr_int(claims->pool, -1)));
        counts = test(claims, OP_AND, wanted, counts);
    }
    for (int i = 0; i < count; i++) {
        struct node *outside = is_outside(claims, spread(claims, model->operands[i + 1], shape), 0, sizes.items[i]);
        wrong = wrong ? test(claims, OP_OR, wrong, outside) : outside;
    }
    demand_none(claims, test(claims, OP_AND, wrong, counts), "an exact index is out of range");
}

/* For a gather or put, whose `count` indices broadcast to `shape` and choose among `sizes`. */
static void check_indices(struct claims *claims, struct node *model, int count, struct exprs shape,
                          struct exprs sizes) {
    struct exprs used = exprs_join(claims->pool, shape, from_axis(sizes, count));
    for (int i = 0; i < count; i++)
        demand_broadcast(claims, model->operands[i + 1]->shape, shape);
    if (count && model->flags & INDICES_EXACT)
        return check_exact_indices(claims, model, count, shape, sizes, used);
    for (int i = 0; i < count && !(model->kind == NODE_INDEX_PUT && model->flags & PUT_DROP); i++)
        check_index(claims, model->operands[i + 1], sizes.items[i], used);
}

static void check_gather(struct claims *claims, struct node *model) {
    struct exprs source = model->operands[0]->shape;
    int count = model->count - 1, rank = model->shape.count - (source.count - count);
    demand_equal(claims, from_axis(model->shape, rank), from_axis(source, count));
    check_indices(claims, model, count, part_of(model->shape, 0, rank), source);
}

static void check_put(struct claims *claims, struct node *model) {
    int count = model->count - 2;
    struct exprs shape = put_index_shape(claims->pool, model);
    demand_equal(claims, model->shape, model->operands[0]->shape);
    demand_map(claims, model->frame, model->map, model->shape);
    demand_broadcast(claims, model->operands[count + 1]->shape,
                     exprs_join(claims->pool, shape, from_axis(model->frame, count)));
    check_indices(claims, model, count, shape, model->frame);
}

static void check_segment_reduce(struct claims *claims, const struct node *model) {
    struct node *source = model->operands[0], *begins = model->operands[1], *ends = model->operands[2];
    demand_equal(claims, begins->shape, model->shape);
    demand_equal(claims, ends->shape, model->shape);
    demand_equal(claims, from_axis(model->shape, 1), from_axis(source->shape, 1));
    struct expr *end = expr_offset(source->shape.items[0], 1);
    struct node *outside = test(claims, OP_OR, is_outside(claims, begins, 0, end), is_outside(claims, ends, 0, end));
    demand_none(claims, test(claims, OP_AND, outside, test(claims, OP_LESS, begins, ends)),
                "a segment is out of range");
}

static void check_segments(struct claims *claims, const struct node *model) {
    struct graph *graph = claims->graph;
    struct node *ends = model->operands[0];
    struct expr *zero = expr_int(claims->pool, 0), *total = model->shape.items[0];
    struct expr *earlier = expr_max(expr_offset(map_identity(claims->pool, ends->shape).items[0], -1), zero);
    struct node *falls = test(claims, OP_LESS, ends, graph_view(graph, ends, ends->shape, (struct exprs){1, &earlier}));
    demand_none(claims, test(claims, OP_OR, falls, test(claims, OP_LESS, ends, number(claims, zero))),
                "the ends of segments are not in order");
    struct node *is_short = test(claims, OP_LESS, graph_reduce(graph, OP_MAX, ends, 1, 0), number(claims, total));
    demand_none(claims, test(claims, OP_AND, is_short, number(claims, expr_less(zero, total))),
                "the segments end too soon");
}

/* The first and last bytes, from an array's address, at which an element starts. */
static struct span bytes_reached(struct pool *pool, struct expr *offset, struct exprs shape, struct exprs strides) {
    struct span span = {offset, offset, true};
    for (int axis = 0; axis < shape.count; axis++) {
        struct expr *steps = expr_offset(shape.items[axis], -1), *zero = expr_int(pool, 0);
        span.low = expr_add(span.low, expr_multiply(expr_min(strides.items[axis], zero), steps));
        span.high = expr_add(span.high, expr_multiply(expr_max(strides.items[axis], zero), steps));
    }
    return span;
}

static void check_result(struct claims *claims, const struct node *model) {
    struct pool *pool = claims->pool;
    demand_equal(claims, model->shape, model->operands[0]->shape);
    if (model->count == 1)
        return;
    struct node *owner = model->operands[1];
    void **group = table_slot(&claims->groups, &model->number, sizeof model->number);
    if (owner->kind != NODE_PARAMETER && !*group)
        *group = owner;
    owner = owner->kind == NODE_PARAMETER ? owner : *group;
    int size = types[owner->type].size;
    struct exprs strides = owner->kind == NODE_PARAMETER ? parameter_strides(claims->graph, owner)
                                                         : contiguous_strides(pool, owner->shape, size);
    struct span has = bytes_reached(pool, expr_int(pool, 0), owner->shape, strides);
    struct span takes = bytes_reached(pool, model->map.items[0], model->shape, from_axis(model->map, 1));
    struct expr *offset =
        expr_add(model->map.items[0], offset_of(pool, map_identity(pool, model->shape), from_axis(model->map, 1)));
    struct expr *fits = expr_and(expr_less_equal(has.low, takes.low),
                                 expr_less_equal(takes.high, expr_offset(has.high, size - types[model->type].size)));
    fits = expr_and(expr_and(fits, is_sound(pool, (struct exprs){1, &offset})), expr_not(is_empty(pool, owner->shape)));
    demand(claims, expr_or(expr_or(fits, is_empty(pool, model->shape)), expr_not(model->expr)),
           "a result reaches outside the array that it is a view of");
}

static _Noreturn void refuse(const struct node *node, const char *fault) {
    fail(LX_VALUE_ERROR, "%s:%d: the graph is not valid: %s", node->file, node->line, fault);
}

static void check_nonzero(const struct claims *claims, const struct node *model) {
    const struct expr *size = model->shape.items[0];
    const struct node *count = is_node_value(size) ? claims->graph->nodes.items[size->symbol.number] : NULL;
    if (!count || count->kind != NODE_COUNT || count->operands[0] != model->operands[0])
        refuse(model, "the size of a nonzero must be the count of its mask");
}

static void check_update(const struct node *update) {
    const struct node *version = update->operands[0];
    while (version->kind == NODE_INDEX_PUT || version->kind == NODE_RELOAD)
        version = version->operands[0];
    if (version->kind != NODE_PARAMETER || version->number != update->number || version->flags & (LX_WEAK | LX_SCALAR))
        refuse(update, "an update must come from the array that it names, by assignments alone");
}

static void check_operands(struct claims *claims, struct node *model, bool is_read_whole) {
    struct node *first = model->operands[0], *last = model->operands[model->count - 1];
    int rank = model->shape.count;
    switch (model->kind) {
    case NODE_VIEW:
    case NODE_TRANSPOSE:
        if (is_read_whole)
            demand_map(claims, model->shape, view_map(claims->graph, model), first->shape);
        return;
    case NODE_APPLY:
        for (int i = 0; i < model->count; i++)
            demand_broadcast(claims, model->operands[i]->shape, model->shape);
        return;
    case NODE_PIECEWISE:
        demand_equal(claims, model->shape, first->shape);
        demand_equal(claims, model->shape, last->shape);
        if (is_read_whole)
            demand_pieces(claims, model);
        return;
    case NODE_GATHER: return check_gather(claims, model);
    case NODE_INDEX_PUT: return check_put(claims, model);
    case NODE_SEGMENT_REDUCE: return check_segment_reduce(claims, model);
    case NODE_SEGMENT_SCAN:
        demand_equal(claims, last->shape, model->shape);
        return demand_equal(claims, model->shape, first->shape);
    case NODE_SEGMENTS: return check_segments(claims, model);
    case NODE_SEARCH: return demand_equal(claims, model->shape, last->shape);
    case NODE_SORT:
        demand_equal(claims, part_of(model->shape, 0, rank - 1), first->shape);
        return demand(claims, expr_less_equal(model->shape.items[rank - 1], first->shape.items[rank - 1]),
                      SIZES_DIFFER);
    case NODE_RESULT: return check_result(claims, model);
    case NODE_NONZERO: return check_nonzero(claims, model);
    case NODE_UPDATE: return check_update(model);
    case NODE_COUNT:
    case NODE_CHECK_INDEX: return;
    default: return demand_equal(claims, model->shape, first->shape);
    }
}

/* The text may give an axis any extent. */
static void restore_axes(struct pool *pool, struct node *model) {
    if (model->kind == NODE_VIEW || model->kind == NODE_INDEX_PUT)
        model->map =
            map_at(pool, model->map, map_identity(pool, model->kind == NODE_VIEW ? model->shape : model->frame));
    if (model->kind == NODE_INDEX || model->kind == NODE_PIECEWISE)
        model->expr = expr_at(model->expr, map_identity(pool, model->shape));
}

static struct node *check_node(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct claims *claims = rebuild->closure;
    claims->graph = rebuild->to;
    if (old->kind == NODE_WITHIN) /* its promise only saves time */
        model = (struct node){
            NODE_VIEW, 0, model.type, model.shape, 1, model.operands, .map = map_identity(claims->pool, model.shape)};
    restore_axes(claims->pool, &model);
    node_exprs(&model, check_counted, claims);
    check_shape(claims, model.shape);
    check_shape(claims, model.frame);
    if (model.kind == NODE_INDEX && !is_assured(claims, is_sound(claims->pool, (struct exprs){1, &model.expr})))
        model.expr = with_wrapping(model.expr);
    bool is_read_whole = claims->read_whole[old->id];
    if (model.count)
        check_operands(claims, &model, is_read_whole);
    struct node *node = graph_adopt(claims->graph, model);
    if (!is_read_whole && (is_view(node) || node->kind == NODE_PIECEWISE))
        *table_at(&claims->pieces, node) = node;
    if (node->kind == NODE_CHECK_INDEX)
        *index_check_slot(claims, node->operands[0], node->expr) = node;
    if (node->kind == NODE_CHECK)
        *table_at(&claims->conditions, node->expr) = node;
    return node;
}

static void mark_read(struct node *input, void *read_whole) {
    ((bool *)read_whole)[input->id] = true;
}

static bool *find_read_whole(const struct graph *graph) {
    bool *read_whole = NEW(graph->own, bool, graph->nodes.count);
    struct table seen = {.arena = graph->own};
    for (int id = 0; id < graph->nodes.count; id++) {
        struct node user = *graph->nodes.items[id];
        user.count = user.kind == NODE_PIECEWISE ? 0 : user.count;
        node_inputs(graph, &user, &seen, mark_read, read_whole);
    }
    return read_whole;
}

struct graph *check_claims(const struct graph *graph, const struct plan *plan) {
    struct table empty = {.arena = graph->own};
    struct claims claims = {plan, NULL, graph->pool, find_read_whole(graph), empty, empty, empty, empty, empty, empty};
    const struct graph *checked = graph_rebuild(&(struct rebuild){graph, .rule = check_node, .closure = &claims});
    return graph_succeed(checked, remove_dead_nodes(checked));
}
