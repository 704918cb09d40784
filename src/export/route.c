/* Turns an index map into Reshape, Slice, Gather, Transpose and Expand.
 *
 * Axes of the view that the map divides are split first. The source's axes are then merged into runs, so that no axis
 * of the view is used by two runs. Each run is read on its own: whole, by a Slice, or at computed positions. What is
 * left is a permutation. At worst there is one run, and its positions are the flat offsets. */
#include "export/exporter.h"

#include <string.h>

struct run {
    struct expr *size, *position;  /* in the merged source */
    uint64_t axes;                 /* of the view, as bits */
    int count, order[LX_MAX_RANK]; /* the same, outermost first */
    struct expr *length;           /* the product of their sizes */
    struct expr *begin;            /* if not NULL, the positions are begin + step * i, in that order */
    int64_t step;
};

struct route {
    struct exprs shape, map; /* of the view, after splitting */
    int count;
    struct run runs[LX_MAX_RANK];
    struct exprs merged, lengths; /* of each run */
    struct exprs ordered;         /* the sizes of the used axes, as the runs give them */
    struct exprs used, padded;    /* the same in the view's order: without the other axes, and with those as 1 */
    int to_view[LX_MAX_RANK], to_runs[LX_MAX_RANK]; /* the transposes between `ordered` and `used` */
};

struct division {
    struct expr *variable, *inner, *outer;
};

static bool find_division(struct expr *part, void *closure) {
    struct division *found = closure;
    if (!found->variable && (part->op == OP_QUOTIENT || part->op == OP_REMAINDER)) {
        struct expr *variable = part->operands[0], *divisor = part->operands[1];
        struct expr *outer = variable->op == OP_VARIABLE && !divisor->variables && divisor->low >= 0
                                 ? expr_exact_quotient(variable->operands[0], divisor)
                                 : NULL;
        if (outer && outer->low >= 0)
            *found = (struct division){variable, divisor, outer};
    }
    return !found->variable && part->variables;
}

static bool split_an_axis(struct pool *pool, struct route *route) {
    struct division found = {0};
    for (int i = 0; i < route->map.count; i++)
        expr_visit(route->map.items[i], find_division, &found);
    if (!found.variable || route->shape.count == LX_MAX_RANK)
        return false;
    int axis = (int)found.variable->value, rank = route->shape.count;
    struct exprs head = exprs_join(pool, exprs_slice(pool, route->shape, 0, axis), SHAPE(found.outer, found.inner));
    route->shape = exprs_join(pool, head, exprs_slice(pool, route->shape, axis + 1, rank));
    struct exprs axes = map_identity(pool, route->shape);
    axes.items[axis] = expr_add(expr_multiply(axes.items[axis], found.inner), axes.items[axis + 1]);
    axes = exprs_join(pool, exprs_slice(pool, axes, 0, axis + 1), exprs_slice(pool, axes, axis + 2, rank + 1));
    route->map = map_at(pool, route->map, axes);
    return true;
}

static bool is_inside(struct expr *position, struct expr *size) {
    return proves_less_equal(expr_int(size->pool, 0), position) && proves_less(position, size);
}

/* The axes that are not in the map and may be empty. While one is, the map need not be in range, so they must limit
 * what is reached, unless that is harmless. */
static uint64_t hidden_axes(const struct route *route, struct exprs from, bool writes) {
    uint64_t hidden = 0, used = 0;
    bool harmless = !writes;
    for (int i = 0; i < from.count; i++) {
        used |= route->map.items[i]->variables;
        harmless = harmless && is_inside(route->map.items[i], from.items[i]);
    }
    for (int axis = 0; axis < route->shape.count; axis++)
        if (!(used >> axis & 1) && route->shape.items[axis]->low < 1)
            hidden |= (uint64_t)1 << axis;
    return harmless ? 0 : hidden;
}

static void merge_runs(struct route *route, struct exprs from, uint64_t hidden) {
    uint64_t later[LX_MAX_RANK + 1] = {0}, all = 0;
    for (int i = from.count - 1; i >= 0; i--)
        later[i] = later[i + 1] | route->map.items[i]->variables | hidden;
    for (int i = 0; i < from.count; i++) {
        if (!(all & later[i]))
            route->runs[route->count++] = (struct run){.size = from.items[i], .position = route->map.items[i]};
        else {
            struct run *run = &route->runs[route->count - 1];
            run->position = expr_recombine(expr_add(expr_multiply(run->position, from.items[i]), route->map.items[i]));
            run->size = expr_multiply(run->size, from.items[i]);
        }
        all |= route->map.items[i]->variables | hidden;
    }
    for (int i = 0; i < route->count; i++)
        route->runs[i].axes = route->runs[i].position->variables | hidden;
}

/* Whether the run's positions are evenly spaced when its axes are nested in some order that ends with `innermost`. */
static bool nests(struct run *run, struct exprs axes, int innermost) {
    struct expr *slope = axes.items[innermost]->variables ? expr_slope(run->position, axes.items[innermost]) : NULL;
    if (!slope || !is_constant(slope) || is_value(slope, 0))
        return false;
    struct expr *rest = run->position;
    int64_t step = slope->value;
    int order[LX_MAX_RANK], left = run->count;
    for (uint64_t waiting = run->axes; waiting;) {
        int axis = 0;
        while (axis < axes.count &&
               !(waiting >> axis & 1 && axes.items[axis]->variables && expr_slope(rest, axes.items[axis]) == slope))
            axis++;
        if (axis == axes.count)
            return false;
        waiting &= ~((uint64_t)1 << axis);
        order[--left] = axis;
        rest = expr_subtract(rest, expr_multiply(slope, axes.items[axis]));
        slope = expr_multiply(slope, axes.items[axis]->operands[0]);
    }
    if (rest->variables)
        return false;
    memcpy(run->order, order, sizeof *order * (size_t)run->count);
    run->begin = rest;
    run->step = step;
    return true;
}

static void order_run(struct pool *pool, struct run *run, struct exprs shape) {
    run->length = expr_int(pool, 1);
    for (int axis = 0; axis < shape.count; axis++)
        if (run->axes >> axis & 1) {
            run->order[run->count++] = axis;
            run->length = expr_multiply(run->length, shape.items[axis]);
        }
    run->begin = run->count ? NULL : run->position;
    run->step = 1;
    struct exprs axes = map_identity(pool, shape);
    for (int i = run->count - 1; i >= 0 && !nests(run, axes, run->order[i]);)
        i--;
}

static struct route *plan_route(struct exporter *exporter, struct exprs from, struct exprs shape, struct exprs map,
                                bool writes) {
    struct pool *pool = exporter->pool;
    struct route *route = NEW(pool->arena, struct route, 1);
    route->shape = shape;
    route->map = map;
    while (split_an_axis(pool, route))
        continue;
    merge_runs(route, from, hidden_axes(route, from, writes));
    route->merged = exprs_create(pool, route->count);
    route->lengths = exprs_create(pool, route->count);
    int place_of[LX_MAX_RANK];
    memset(place_of, -1, sizeof place_of);
    for (int i = 0; i < route->count; i++) {
        struct run *run = &route->runs[i];
        order_run(pool, run, route->shape);
        route->merged.items[i] = run->size;
        route->lengths.items[i] = run->length;
        for (int k = 0; k < run->count; k++) {
            place_of[run->order[k]] = route->ordered.count;
            PUSH(pool->arena, route->ordered, route->shape.items[run->order[k]]);
        }
    }
    for (int axis = 0; axis < route->shape.count; axis++) {
        PUSH(pool->arena, route->padded, place_of[axis] < 0 ? expr_int(pool, 1) : route->shape.items[axis]);
        if (place_of[axis] < 0)
            continue;
        route->to_view[route->used.count] = place_of[axis];
        route->to_runs[place_of[axis]] = route->used.count;
        PUSH(pool->arena, route->used, route->shape.items[axis]);
    }
    return route;
}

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
    const struct route *route = plan_route(exporter, from, shape, map, false);
    struct exprs now = route->merged;
    struct tensor x = reshape(exporter, source, from, now);
    for (int axis = 0; axis < route->count; axis++) {
        const struct run *run = &route->runs[axis];
        bool inside = !loose || is_whole(run) || is_inside(run->position, run->size);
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
    const struct route *route = plan_route(exporter, from, shape, map, true);
    if (!keeps_order(route->used.count, route->to_runs)) {
        value = transpose(exporter, reshape(exporter, value, shape, route->used), route->used.count, route->to_runs);
        shape = route->ordered;
    }
    value = reshape(exporter, value, shape, route->lengths);
    struct tensor merged = place_runs(exporter, reshape(exporter, base, from, route->merged), route, 0, value);
    return reshape(exporter, merged, route->merged, from);
}
