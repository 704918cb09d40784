#include "passes/limit_sorts.h"

#include "ir/rebuild.h"

/* Reading from the end costs a pass to make keys, which pays if at most this share of the sort is read. */
enum { SHARE_FROM_END = 4 };

/* What the views of one sort read. */
struct reach {
    int views;
    struct expr *limits[2]; /* counted from the start and from the end; NULL if there is none */
    bool from_end;
};

/* A bound on a size that is known on entry. NULL if none is found. */
static struct expr *bound_on_entry(struct expr *size) {
    if (is_known_on_entry(size))
        return size;
    if (size->op == OP_MIN || size->op == OP_MAX) {
        struct expr *a = bound_on_entry(size->operands[0]), *b = bound_on_entry(size->operands[1]);
        if (a && b)
            return expr_apply(size->op, LX_I64, a, b, NULL);
        if (size->op == OP_MIN && (a || b))
            return a ? a : b;
    }
    return size->high < MAX_ELEMENTS ? expr_int(size->pool, size->high) : NULL;
}

/* A bound that a coordinate of a view stays below. */
static struct expr *bound_of(const struct node *view, struct expr *coordinate) {
    struct exprs axes = map_identity(coordinate->pool, view->shape);
    for (int axis = 0; axis < axes.count; axis++) {
        struct expr *slope = is_constant(axes.items[axis]) ? NULL : expr_slope(coordinate, axes.items[axis]);
        if (slope && is_constant(slope))
            coordinate =
                expr_replace(coordinate, axes.items[axis],
                             slope->value > 0 ? expr_offset(view->shape.items[axis], -1) : expr_int(slope->pool, 0));
    }
    return bound_on_entry(expr_offset(coordinate, 1));
}

static struct expr *length_of(const struct node *node) {
    return node->shape.items[node->shape.count - 1];
}

static struct expr *mirrored(struct expr *coordinate, struct expr *length) {
    return expr_subtract(expr_offset(length, -1), coordinate);
}

static void widen(struct reach *reach, const struct node *view) {
    struct expr *coordinate = view->map.items[view->map.count - 1], *zero = expr_int(coordinate->pool, 0);
    for (int end = 0; end < 2; end++) {
        struct expr *bound =
            bound_of(view, end ? mirrored(coordinate, length_of(view->operands[0]->operands[0])) : coordinate);
        struct expr *before = reach->views ? reach->limits[end] : zero;
        reach->limits[end] = bound && before ? expr_max(before, bound) : NULL;
    }
    reach->views++;
}

static bool is_best_from_end(const struct reach *reach, const struct node *sort, const lx_array *examples) {
    if (!examples || !reach->limits[1] || is_complex(sort->operands[0]->type))
        return false;
    struct expr *length = length_of(sort->operands[0]);
    if (!is_known_on_entry(length))
        return !reach->limits[0];
    return expr_evaluate(reach->limits[1], examples) <= expr_evaluate(length, examples) / SHARE_FROM_END;
}

static struct reach *find_reaches(const struct graph *graph, const lx_array *examples) {
    struct reach *reaches = NEW(graph->arena, struct reach, graph->nodes.count);
    const int *uses = count_uses(graph);
    for (int id = graph->nodes.count - 1; id >= 0; id--) {
        const struct node *node = graph->nodes.items[id];
        if (node->kind == NODE_VIEW && node->operands[0]->kind == NODE_SORT && is_live(uses, node))
            widen(&reaches[node->operands[0]->id], node);
        if (node->kind == NODE_SORT && reaches[id].views != uses[id])
            reaches[id] = (struct reach){0};
        else if (node->kind == NODE_SORT)
            reaches[id].from_end = is_best_from_end(&reaches[id], node, examples);
    }
    return reaches;
}

static struct node *unary(struct graph *graph, enum op op, lx_type type, struct node *a) {
    return graph_apply(graph, op, type, a->shape, a, NULL, NULL);
}

static struct node *binary(struct graph *graph, enum op op, struct node *a, struct node *b) {
    return graph_apply(graph, op, op == OP_EQUAL ? LX_BOOL : a->type, a->shape, a, b, NULL);
}

static struct node *constant_like(struct graph *graph, const struct node *like, int64_t bits) {
    return graph_constant(graph, like->type, (struct exprs){0}, &bits);
}

static int64_t all_but_sign(lx_type type) {
    return INT64_MAX >> (64 - 8 * types[type].size);
}

/* From the bits of floats to integers in the same order, and back. */
static struct node *reorder_negatives(struct graph *graph, struct node *bits) {
    struct node *sign = binary(graph, OP_SHIFT_RIGHT, bits, constant_like(graph, bits, 8 * types[bits->type].size - 1));
    return binary(graph, OP_XOR, bits,
                  binary(graph, OP_AND, sign, constant_like(graph, bits, all_but_sign(bits->type))));
}

/* Integers in the opposite order to the source's, with NaN first. For positions, the two zeros must tie. */
static struct node *descending_keys(struct graph *graph, struct node *source, bool for_positions) {
    if (!is_float(source->type))
        return unary(graph, OP_NOT, source->type, source);
    lx_type type = integer_type(types[source->type].size, true);
    struct node *keys = reorder_negatives(graph, unary(graph, OP_BITCAST, type, source));
    if (for_positions)
        keys = graph_apply(graph, OP_SELECT, type, keys->shape,
                           binary(graph, OP_EQUAL, keys, constant_like(graph, keys, -1)), constant_like(graph, keys, 0),
                           keys);
    keys = graph_apply(graph, OP_SELECT, type, keys->shape, binary(graph, OP_EQUAL, source, source), keys,
                       constant_like(graph, keys, all_but_sign(type)));
    return unary(graph, OP_NOT, type, keys);
}

/* The end of a sort, last element first: the start of a descending sort of the reversed source. */
static struct node *sort_from_end(struct graph *graph, struct node model) {
    struct node *source = model.operands[0];
    struct exprs map = map_identity(graph->pool, source->shape);
    map.items[map.count - 1] = mirrored(map.items[map.count - 1], length_of(source));
    bool for_positions = model.flags & SORT_POSITIONS;
    struct exprs ordered = model.map;
    model.map = exprs_create(graph->pool, ordered.count);
    for (int end = 0; end < ordered.count; end++)
        model.map.items[end] = expr_subtract(length_of(source), ordered.items[1 - end]);
    model.operands[0] =
        descending_keys(graph, for_positions ? graph_view(graph, source, source->shape, map) : source, for_positions);
    model.type = for_positions ? LX_I64 : model.operands[0]->type;
    struct node *sorted = graph_adopt(graph, model);
    if (for_positions) {
        struct node *last = graph_index(graph, (struct exprs){0}, expr_offset(length_of(source), -1));
        return graph_apply(graph, OP_SUBTRACT, LX_I64, sorted->shape, last, sorted, NULL);
    }
    sorted = unary(graph, OP_NOT, sorted->type, sorted);
    return is_float(source->type) ? unary(graph, OP_BITCAST, source->type, reorder_negatives(graph, sorted)) : sorted;
}

static struct node *limit(struct rebuild *rebuild, const struct node *old, struct node model) {
    const struct reach *reaches = rebuild->closure, *reach = &reaches[old->id];
    struct pool *pool = rebuild->to->pool;
    if (old->kind == NODE_VIEW && reaches[old->operands[0]->id].from_end) {
        model.map = exprs_slice(pool, model.map, 0, model.map.count);
        struct expr **coordinate = &model.map.items[model.map.count - 1];
        *coordinate = mirrored(*coordinate, length_of(rebuild->built[old->operands[0]->operands[0]->id]));
    }
    if (old->kind != NODE_SORT || !reach->limits[reach->from_end])
        return graph_adopt(rebuild->to, model);
    model.shape = exprs_slice(pool, model.shape, 0, model.shape.count);
    struct expr **length = &model.shape.items[model.shape.count - 1];
    *length = expr_min(reach->from_end ? length_of(model.operands[0]) : *length, reach->limits[reach->from_end]);
    return reach->from_end ? sort_from_end(rebuild->to, model) : graph_adopt(rebuild->to, model);
}

struct graph *limit_sorts_at_either_end(const struct graph *graph, const lx_array *examples) {
    return graph_rebuild(&(struct rebuild){graph, .rule = limit, .closure = find_reaches(graph, examples)});
}

struct graph *limit_sorts(const struct graph *graph) {
    return limit_sorts_at_either_end(graph, NULL);
}
