#include "export/route.h"

#include <string.h>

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
    struct exprs head = exprs_join(pool, exprs_slice(pool, route->shape, 0, axis),
                                   (struct exprs){2, (struct expr *[]){found.outer, found.inner}});
    route->shape = exprs_join(pool, head, exprs_slice(pool, route->shape, axis + 1, rank));
    struct exprs axes = map_identity(pool, route->shape);
    axes.items[axis] = expr_add(expr_multiply(axes.items[axis], found.inner), axes.items[axis + 1]);
    axes = exprs_join(pool, exprs_slice(pool, axes, 0, axis + 1), exprs_slice(pool, axes, axis + 2, rank + 1));
    route->map = map_at(pool, route->map, axes);
    return true;
}

/* The axes that are not in the map and may be empty. While one is, the map need not be in range, so they must limit
 * what is reached, unless that is harmless. */
static uint64_t hidden_axes(const struct route *route, struct exprs from, bool writes) {
    uint64_t hidden = 0, used = 0;
    bool harmless = !writes;
    for (int i = 0; i < from.count; i++) {
        used |= route->map.items[i]->variables;
        harmless = harmless && proves_within(route->map.items[i], from.items[i]);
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

struct route *plan_route(struct pool *pool, struct exprs from, struct exprs shape, struct exprs map, bool writes) {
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
