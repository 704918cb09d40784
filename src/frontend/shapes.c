#include "frontend/shapes.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/views.h"

#include <inttypes.h>

/* Past this many sizes in one broadcast, keeping the form canonical would cost more than it saves. */
enum { MAX_MERGED_SIZES = 16 };

struct exprs splice(struct pool *pool, struct exprs list, int begin, int end, struct exprs middle) {
    struct exprs head = exprs_join(pool, exprs_slice(pool, list, 0, begin), middle);
    return exprs_join(pool, head, exprs_slice(pool, list, end, list.count));
}

struct exprs resized(struct exprs shape, int axis, struct expr *size) {
    shape = exprs_slice(size->pool, shape, 0, shape.count);
    shape.items[axis] = size;
    return shape;
}

/* The sizes, ordered by id, that a size is the broadcast of. */
static struct exprs merged_sizes(lx_graph *builder, struct expr *size) {
    struct exprs *known = *table_at(&builder->broadcasts, size);
    return known ? *known : SHAPE(builder, size);
}

static struct exprs ordered_union(struct pool *pool, struct exprs a, struct exprs b) {
    struct exprs all = exprs_create(pool, a.count + b.count);
    all.count = 0;
    for (int i = 0, j = 0; i < a.count || j < b.count;) {
        struct expr *next = j == b.count || (i < a.count && a.items[i]->id < b.items[j]->id) ? a.items[i] : b.items[j];
        all.items[all.count++] = next;
        i += i < a.count && a.items[i] == next;
        j += j < b.count && b.items[j] == next;
    }
    return all;
}

/* The result depends only on the set of sizes met so far, so (x + y) * x has the very shape of y + x. */
static struct expr *broadcast_sizes(lx_graph *builder, struct expr *a, struct expr *b, struct expr **possible) {
    if (a == b || is_value(b, 1))
        return a;
    if (is_value(a, 1))
        return b;
    struct exprs of_a = merged_sizes(builder, a), of_b = merged_sizes(builder, b);
    struct exprs all = ordered_union(builder->pool, of_a, of_b);
    *possible = expr_and(*possible, expr_or(expr_equal(a, b), expr_or(equals(a, 1), equals(b, 1))));
    if (all.count == of_a.count || is_value(equals(a, 1), false))
        return a;
    if (all.count == of_b.count || is_value(equals(b, 1), false))
        return b;
    if (all.count > MAX_MERGED_SIZES)
        return expr_select(equals(a, 1), b, a);
    struct expr *size = all.items[0];
    for (int i = 1; i < all.count; i++)
        size = expr_select(equals(size, 1), all.items[i], size);
    if (size->op == OP_SELECT && size != a && size != b)
        *table_at(&builder->broadcasts, size) = arena_copy(&builder->arena, &all, sizeof all);
    return size;
}

struct exprs broadcast_shapes(lx_graph *builder, struct exprs a, struct exprs b, struct expr **possible) {
    struct exprs longer = a.count >= b.count ? a : b;
    struct exprs shape = exprs_slice(builder->pool, longer, 0, longer.count);
    for (int back = 1; back <= a.count && back <= b.count; back++)
        shape.items[shape.count - back] =
            broadcast_sizes(builder, a.items[a.count - back], b.items[b.count - back], possible);
    return shape;
}

struct exprs common_shape(lx_graph *builder, struct exprs a, struct exprs b) {
    struct expr *possible = expr_bool(builder->pool, true);
    struct exprs shape = broadcast_shapes(builder, a, b, &possible);
    require_that(builder, possible, LX_VALUE_ERROR, "operands could not be broadcast together with shapes %S %S", a, b);
    return shape;
}

struct expr *broadcasts_to(lx_graph *builder, struct exprs from, struct exprs to) {
    struct expr *possible = expr_bool(builder->pool, true);
    for (int back = 1; back <= from.count; back++) {
        struct expr *size = from.items[from.count - back], *fits = equals(size, 1);
        possible =
            expr_and(possible, back > to.count ? fits : expr_or(expr_equal(size, to.items[to.count - back]), fits));
    }
    return possible;
}

struct expr *shapes_match(lx_graph *builder, struct exprs a, struct exprs b) {
    struct expr *same = expr_bool(builder->pool, a.count == b.count);
    for (int axis = 0; axis < a.count && axis < b.count; axis++)
        same = expr_and(same, expr_equal(a.items[axis], b.items[axis]));
    return same;
}

struct exprs as_integers(lx_value *value) {
    if (!is_sequence(value) && rank_of(value) == 0)
        return SHAPE(value->builder, as_index(value));
    value = as_sequence(value);
    struct exprs list = exprs_create(value->builder->pool, value->count);
    for (int i = 0; i < value->count; i++)
        list.items[i] = as_index(value->items[i]);
    return list;
}

void require_elements(lx_graph *builder, struct exprs shape) {
    struct expr *fits = expr_bool(builder->pool, true), *room = fixed(builder, MAX_ELEMENTS);
    int loose = 0;
    for (int axis = 0; axis < shape.count; axis++) {
        struct expr *size = shape.items[axis];
        if (!is_constant(size))
            continue;
        fits = expr_and(fits, expr_less_equal(size, room));
        room = expr_quotient(room, expr_max(size, fixed(builder, 1)));
    }
    for (int axis = 0; axis < shape.count; axis++)
        loose += (shape.items[axis]->uses & (USES_INT | USES_DATA)) != 0;
    for (int axis = 0; loose && axis < shape.count; axis++) {
        struct expr *size = shape.items[axis];
        if (is_constant(size))
            continue;
        fits = expr_and(fits, expr_less_equal(size, room));
        room = expr_quotient(room, expr_max(size, fixed(builder, 1)));
    }
    require_that(builder, fits, LX_MEMORY_ERROR, "unable to allocate an array with shape %S", shape);
}

struct exprs as_shape(lx_value *value) {
    struct exprs shape = as_integers(value);
    require_rank(shape.count);
    for (int axis = 0; axis < shape.count; axis++) {
        require_that(value->builder, expr_not(is_negative(shape.items[axis])), LX_VALUE_ERROR,
                     "negative dimensions are not allowed");
        shape.items[axis] = at_least_zero(shape.items[axis]);
    }
    require_elements(value->builder, shape);
    return shape;
}

struct expr *as_size(lx_value *value) {
    return as_shape(make_number(value->builder, as_index(value))).items[0];
}

int normal_axis(int64_t axis, int rank) {
    if (axis < -rank || axis >= rank)
        fail(LX_AXIS_ERROR, "axis %" PRId64 " is out of bounds for array of dimension %d", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int as_axis(lx_value *value, int rank) {
    return normal_axis(concrete_int(value), rank);
}

int as_axis_list(lx_value *value, int rank, int axes[LX_MAX_RANK]) {
    struct exprs list = as_integers(value);
    require_rank(rank);
    uint64_t seen = 0;
    for (int i = 0; i < list.count; i++) {
        int axis = normal_axis(settle_int(value->builder, list.items[i]), rank);
        if (seen & axis_bit(axis))
            fail(LX_VALUE_ERROR, "repeated axis %d", axis);
        seen |= axis_bit(axis);
        axes[i] = axis;
    }
    return list.count;
}

uint64_t as_axes(lx_value *value, int rank) {
    if (!value)
        return axis_range(0, rank);
    int axes[LX_MAX_RANK];
    uint64_t bits = 0;
    for (int i = as_axis_list(value, rank, axes) - 1; i >= 0; i--)
        bits |= axis_bit(axes[i]);
    return bits;
}
