#include "frontend/slices.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"

/* Past this a bound means the same on any axis, and sums of bounds cannot overflow. */
static struct expr *saturated(struct expr *bound) {
    if (!bound || (!is_constant(bound) && !(bound->uses & (USES_INT | USES_DATA))))
        return bound;
    return expr_max(expr_min(bound, expr_int(bound->pool, MAX_ELEMENTS)), expr_int(bound->pool, -MAX_ELEMENTS - 1));
}

/* max(size + change, 0) for a change that is not positive, without nesting one max in another. */
static struct expr *shortened(struct expr *size, struct expr *change) {
    if (size->op == OP_MAX)
        for (int i = 0; i < 2; i++)
            if (is_value(size->operands[i], 0))
                return at_least_zero(expr_add(size->operands[1 - i], change));
    return at_least_zero(expr_add(size, change));
}

static struct expr *clamped(struct expr *bound, struct expr *size) {
    struct expr *from_end = at_least_zero(expr_add(size, bound)), *from_start = expr_min(at_least_zero(bound), size);
    return expr_select(is_negative(bound), from_end, from_start);
}

/* A slice with step 1. Bounds whose sign is known are clamped only as far as the length needs. */
static struct span forward_span(struct expr *start, struct expr *stop, struct expr *size) {
    struct pool *pool = size->pool;
    start = start ? start : expr_int(pool, 0);
    if (stop && stop->low >= MAX_ELEMENTS)
        stop = NULL;
    bool modest = start->low >= 0 && (is_constant(start) || !(start->uses & (USES_INT | USES_DATA)));
    if (modest && (!stop || (stop->high < 0 && is_constant(stop))))
        return (struct span){.start = start,
                             .length = shortened(size, expr_subtract(stop ? stop : expr_int(pool, 0), start))};
    if (start->high < 0 && !stop) {
        struct expr *length = expr_min(expr_scale(saturated(start), -1), size);
        return (struct span){.start = expr_subtract(size, length), .length = length};
    }
    start = modest ? start : clamped(start, size);
    return (struct span){.start = start,
                         .length = at_least_zero(expr_subtract(stop ? clamped(stop, size) : size, start))};
}

/* x[a:b:-k] is x[::-1][~a:~b:k]. */
static struct expr *mirrored(struct expr *backward, struct expr *bound) {
    if (bound && (is_constant(bound) || !is_value(backward, false)))
        bound = saturated(bound);
    return bound ? expr_select(backward, expr_offset(expr_scale(bound, -1), -1), bound) : NULL;
}

struct span resolve_bounds(lx_graph *builder, struct expr *start, struct expr *stop, struct expr *step,
                           struct expr *size) {
    if (step)
        require_that(builder, expr_not(equals(step, 0)), LX_VALUE_ERROR, "slice step cannot be zero");
    step = step ? saturated(step) : fixed(builder, 1);
    struct expr *backward = is_negative(step);
    struct span span = forward_span(mirrored(backward, start), mirrored(backward, stop), size);
    struct expr *stride = expr_max(expr_max(step, expr_scale(step, -1)), fixed(builder, 1));
    span.length = at_least_zero(expr_quotient(expr_add(span.length, expr_offset(stride, -1)), stride));
    span.start = expr_select(backward, expr_subtract(expr_offset(size, -1), span.start), span.start);
    span.step = step;
    return span;
}

struct span resolve_slice(lx_value *slice, struct expr *size) {
    struct expr *parts[3] = {0};
    for (int i = 0; i < 3; i++) {
        lx_value *part = slice->items[i];
        if (part->kind != LX_KIND_NONE && !is_index(part))
            fail(LX_TYPE_ERROR, "slice indices must be integers or None, not '%s'", python_type_name(part));
        parts[i] = part->kind == LX_KIND_NONE ? NULL : as_index(part);
    }
    return resolve_bounds(slice->builder, parts[0], parts[1], parts[2], size);
}

struct expr *resolve_position(lx_graph *builder, struct expr *index, struct expr *size, int axis) {
    struct expr *near = saturated(index);
    struct expr *inside = expr_and(expr_less_equal(expr_scale(size, -1), near), expr_less(near, size));
    require_that(builder, inside, LX_INDEX_ERROR, "index %e is out of bounds for axis %d with size %e", index, axis,
                 size);
    return expr_add(index, expr_select(is_negative(index), size, fixed(builder, 0)));
}
