/* Reads and writes through an index map, by Reshape, Slice, Gather, Transpose and Expand along its route. */
#include "export/exporter.h"
#include "export/route.h"

static bool is_whole(const struct run *run) {
    return run->begin && is_value(run->begin, 0) && run->step == 1 && run->length == run->size;
}

/* The run's positions, as a list. */
static struct tensor positions_of(struct exporter *exporter, const struct route *route, const struct run *run,
                                  struct expr *position) {
    struct exprs sizes = exprs_create(exporter->pool, run->count);
    for (int k = 0; k < run->count; k++)
        sizes.items[k] = route->shape.items[run->order[k]];
    struct exprs own = map_identity(exporter->pool, sizes), axes = map_identity(exporter->pool, route->shape);
    for (int k = 0; k < run->count; k++)
        axes.items[run->order[k]] = own.items[k];
    return reshape(exporter, tabulate(exporter, expr_at(position, axes), sizes), sizes, SHAPE(run->length));
}

static struct tensor take_run(struct exporter *exporter, struct tensor x, const struct route *route, int axis) {
    const struct run *run = &route->runs[axis];
    if (is_whole(run))
        return x;
    if (!run->begin)
        return EMIT(x.type, FORMAT("Gather axis=%d", axis), x, positions_of(exporter, route, run, run->position));
    struct expr *begin = run->begin, *end = expr_add(begin, expr_scale(run->length, run->step));
    if (run->step == 1)
        return slice(exporter, x, axis, begin, end);
    if (run->step < 0) {
        /* An end before the first element can be named only by counting from the last. */
        struct expr *zero = expr_int(exporter->pool, 0), *some = expr_less(zero, run->length);
        begin = expr_select(some, begin, zero);
        end = expr_select(some, expr_subtract(end, run->size), zero);
    }
    return EMIT(x.type, "Slice", x, size_list(exporter, SHAPE(begin)), size_list(exporter, SHAPE(end)),
                single(exporter, axis), single(exporter, run->step));
}

/* Clamps the positions. One more element is added first, since the axis may be empty. */
static struct tensor take_loose_run(struct exporter *exporter, struct tensor x, struct exprs shape,
                                    const struct route *route, int axis) {
    const struct run *run = &route->runs[axis];
    struct tensor spare =
        fill(exporter, NUMBER(x.type, 0), with_size(exporter, shape, axis, expr_int(exporter->pool, 1)));
    struct tensor positions =
        EMIT(LX_I64, "Clip", positions_of(exporter, route, run, run->position), integer(exporter, 0), SIZE(run->size));
    return EMIT(x.type, FORMAT("Gather axis=%d", axis), concat(exporter, axis, TENSORS(x, spare)), positions);
}

static bool keeps_order(int count, const int *axes) {
    for (int i = 0; i < count; i++)
        if (axes[i] != i)
            return false;
    return true;
}

struct tensor take(struct exporter *exporter, struct tensor source, struct exprs from, struct exprs shape,
                   struct exprs map, bool loose) {
    if (is_identity(exporter->pool, shape, map, from))
        return source;
    if (is_value(exprs_product(exporter->pool, shape), 0))
        return fill(exporter, NUMBER(source.type, 0), shape);
    if (!from.count)
        return fill(exporter, source, shape);
    const struct route *route = plan_route(exporter->pool, from, shape, map, false);
    struct exprs now = route->merged;
    struct tensor x = reshape(exporter, source, from, now);
    for (int axis = 0; axis < route->count; axis++) {
        const struct run *run = &route->runs[axis];
        bool inside = !loose || is_whole(run) || proves_within(run->position, run->size);
        x = inside ? take_run(exporter, x, route, axis) : take_loose_run(exporter, x, now, route, axis);
        now = with_size(exporter, now, axis, run->length);
    }
    if (!keeps_order(route->used.count, route->to_view)) {
        x = transpose(exporter, reshape(exporter, x, now, route->ordered), route->used.count, route->to_view);
        now = route->used;
    }
    if (!exprs_equal(route->padded, route->shape)) {
        x = fill(exporter, reshape(exporter, x, now, route->padded), route->shape);
        now = route->shape;
    }
    return reshape(exporter, x, now, shape);
}

/* `base` has the runs' lengths before `axis`, and their sizes from there on. */
static struct tensor place_runs(struct exporter *exporter, struct tensor base, const struct route *route, int axis,
                                struct tensor value) {
    if (axis == route->count)
        return value;
    const struct run *run = &route->runs[axis];
    struct pool *pool = exporter->pool;
    struct tensor part = place_runs(exporter, take_run(exporter, base, route, axis), route, axis + 1, value);
    if (is_whole(run))
        return part;
    if (run->begin && run->step == 1) {
        struct expr *end = expr_add(run->begin, run->length);
        struct tensor before = slice(exporter, base, axis, expr_int(pool, 0), run->begin);
        struct tensor parts[] = {before, part, slice(exporter, base, axis, end, run->size)};
        int first = is_value(run->begin, 0);
        return concat(exporter, axis, (struct tensors){3 - first - (end == run->size), parts + first});
    }
    struct tensor positions = positions_of(exporter, route, run, run->position);
    if (axis == 0)
        return EMIT(base.type, "ScatterND", base, EMIT(LX_I64, "Unsqueeze", positions, single(exporter, 1)), part);
    struct exprs column = with_size(exporter, exprs_slice(pool, route->merged, axis, route->count), 0, run->length);
    struct exprs shape = exprs_join(pool, exprs_slice(pool, route->lengths, 0, axis), column);
    for (int i = 1; i < column.count; i++)
        column.items[i] = expr_int(pool, 1);
    positions = fill(exporter, reshape(exporter, positions, SHAPE(run->length), column), shape);
    return EMIT(base.type, FORMAT("ScatterElements axis=%d", axis), base, positions, part);
}

struct tensor place(struct exporter *exporter, struct tensor base, struct exprs from, struct exprs shape,
                    struct exprs map, struct tensor value) {
    if (is_identity(exporter->pool, shape, map, from))
        return value;
    if (is_value(exprs_product(exporter->pool, shape), 0))
        return base;
    if (!from.count) {
        struct exprs one = SHAPE(expr_int(exporter->pool, 1));
        struct exprs origin = SHAPE(expr_int(exporter->pool, 0));
        return reshape(exporter, place(exporter, reshape(exporter, base, from, one), one, shape, origin, value), one,
                       from);
    }
    const struct route *route = plan_route(exporter->pool, from, shape, map, true);
    if (!keeps_order(route->used.count, route->to_runs)) {
        value = transpose(exporter, reshape(exporter, value, shape, route->used), route->used.count, route->to_runs);
        shape = route->ordered;
    }
    value = reshape(exporter, value, shape, route->lengths);
    struct tensor merged = place_runs(exporter, reshape(exporter, base, from, route->merged), route, 0, value);
    return reshape(exporter, merged, route->merged, from);
}
