/* Index maps: coordinates in one array in terms of the axes of another. */
#include "ir/expr.h"

struct exprs map_identity(struct pool *pool, struct exprs shape) {
    struct exprs map = exprs_create(pool, shape.count);
    for (int axis = 0; axis < shape.count; axis++)
        map.items[axis] = expr_variable(axis, shape.items[axis]);
    return map;
}

static struct expr *replace_axis(struct rewriter *rewriter, struct expr *expr) {
    const struct exprs *coordinates = rewriter->closure;
    if (expr->op == OP_VARIABLE && expr->value < coordinates->count)
        return coordinates->items[expr->value];
    return expr->uses & USES_VARIABLE ? NULL : expr;
}

struct expr *expr_at(struct expr *expr, struct exprs coordinates) {
    return map_at(expr->pool, (struct exprs){1, &expr}, coordinates).items[0];
}

struct exprs map_at(struct pool *pool, struct exprs map, struct exprs coordinates) {
    struct exprs result = exprs_transform(pool, map, replace_axis, &coordinates);
    for (int i = 0; i < result.count; i++)
        result.items[i] = expr_recombine(result.items[i]);
    return result;
}

/* Axes that both shapes start or end with keep their coordinates, whatever form their sizes have. */
struct exprs map_reshape(struct pool *pool, struct exprs from, struct exprs to) {
    struct exprs axes = map_identity(pool, to), map = exprs_create(pool, from.count);
    int begin = 0, from_end = from.count, to_end = to.count;
    for (; begin < from_end && begin < to_end && from.items[begin] == to.items[begin]; begin++)
        map.items[begin] = axes.items[begin];
    while (begin < from_end && begin < to_end && from.items[from_end - 1] == to.items[to_end - 1])
        map.items[--from_end] = axes.items[--to_end];
    struct expr *rest = expr_int(pool, 0);
    for (int axis = begin; axis < to_end; axis++)
        rest = expr_add(expr_multiply(rest, to.items[axis]), axes.items[axis]);
    for (; begin < from_end && is_value(from.items[begin], 1); begin++)
        map.items[begin] = expr_int(pool, 0);
    for (int axis = from_end - 1; axis >= begin; axis--) {
        map.items[axis] = axis == begin ? rest : expr_remainder(rest, from.items[axis]);
        rest = expr_quotient(rest, from.items[axis]);
    }
    return map;
}

struct exprs map_broadcast(struct pool *pool, struct exprs from, struct exprs to) {
    struct exprs map = exprs_slice(pool, map_identity(pool, to), to.count - from.count, to.count);
    for (int axis = 0; axis < from.count; axis++) {
        struct expr *stretched = expr_equal(from.items[axis], expr_int(pool, 1));
        if (from.items[axis] != to.items[to.count - from.count + axis])
            map.items[axis] = expr_multiply(map.items[axis], expr_cast(expr_not(stretched), LX_I64));
    }
    return map;
}

struct exprs contiguous_strides(struct pool *pool, struct exprs shape, int64_t item_size) {
    struct exprs strides = exprs_create(pool, shape.count);
    struct expr *stride = expr_int(pool, item_size);
    for (int axis = shape.count - 1; axis >= 0; axis--) {
        strides.items[axis] = stride;
        stride = axis ? expr_multiply(stride, shape.items[axis]) : stride;
    }
    return strides;
}

struct expr *offset_of(struct pool *pool, struct exprs coordinates, struct exprs strides) {
    struct expr *offset = expr_int(pool, 0);
    for (int axis = 0; axis < coordinates.count; axis++)
        offset = expr_add(offset, expr_multiply(coordinates.items[axis], strides.items[axis]));
    return expr_recombine(offset);
}
