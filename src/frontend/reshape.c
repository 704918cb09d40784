#include "frontend/reshape.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "frontend/views.h"

/* Neighbouring axes that are known to step through memory as one, from the innermost. */
struct runs {
    int count;
    struct run {
        struct expr *size, *stride;
        struct expr *inner; /* the elements in all the runs before it */
    } items[LX_MAX_RANK];
};

static struct runs runs_of(lx_value *array) {
    struct runs runs = {0};
    struct expr *inner = fixed(array->builder, 1);
    for (int axis = rank_of(array) - 1; axis >= 0; axis--) {
        struct expr *size = array->shape.items[axis], *stride = array->layout.strides.items[axis];
        struct run *last = runs.count ? &runs.items[runs.count - 1] : NULL;
        if (is_value(size, 1))
            continue;
        if (last && stride == expr_multiply(last->size, last->stride))
            last->size = expr_multiply(last->size, size);
        else
            runs.items[runs.count++] = (struct run){size, stride, inner};
        inner = expr_multiply(inner, size);
    }
    return runs;
}

struct expr *is_c_contiguous(lx_value *array) {
    struct runs runs = runs_of(array);
    struct expr *holds = expr_bool(array->builder->pool, true);
    for (struct run *run = runs.items; run < runs.items + runs.count; run++) {
        struct expr *dense = expr_equal(run->stride, expr_scale(run->inner, types[array->type].size));
        holds = expr_and(holds, expr_or(dense, equals(run->size, 1)));
    }
    return expr_or(holds, equals(element_count(array), 0));
}

/* Each gap between runs must close at run time, or fall between two of the new axes. */
static struct expr *can_view(lx_value *array, const struct runs *runs, struct exprs inner_counts) {
    struct expr *holds = expr_bool(array->builder->pool, true), *expected = NULL;
    for (const struct run *run = runs->items; run < runs->items + runs->count; run++) {
        struct expr *next = expr_multiply(run->size, run->stride), *single = equals(run->size, 1);
        if (expected) {
            struct expr *allowed = expr_or(expr_equal(run->stride, expected), single);
            for (int axis = 0; axis < inner_counts.count; axis++)
                allowed = expr_or(allowed, expr_equal(run->inner, inner_counts.items[axis]));
            holds = expr_and(holds, allowed);
        }
        expected = expected ? expr_select(single, expected, next) : next;
    }
    return expr_or(holds, equals(element_count(array), 0));
}

/* A new axis takes its stride from the outermost run that starts within its step. */
static struct expr *stride_in(lx_value *array, const struct runs *runs, struct expr *inner_count) {
    struct expr *stride = fixed(array->builder, types[array->type].size);
    for (const struct run *run = runs->items; run < runs->items + runs->count; run++) {
        struct expr *scaled = inner_count == run->inner
                                  ? run->stride
                                  : expr_quotient(expr_multiply(run->stride, inner_count), run->inner);
        stride = run == runs->items ? scaled : expr_select(expr_less_equal(run->inner, inner_count), scaled, stride);
    }
    return stride;
}

static struct expr *magnitude(struct expr *expr) {
    return expr_max(expr, expr_scale(expr, -1));
}

static struct expr *strides_descend(lx_value *array) {
    struct expr *holds = expr_bool(array->builder->pool, true), *inner = fixed(array->builder, 0);
    for (int axis = rank_of(array) - 1; axis >= 0; axis--) {
        struct expr *stride = magnitude(array->layout.strides.items[axis]);
        struct expr *ignored = expr_or(equals(array->shape.items[axis], 1), equals(stride, 0));
        holds = expr_and(holds, expr_or(ignored, expr_less_equal(inner, stride)));
        inner = expr_select(ignored, inner, stride);
    }
    return is_known_on_entry(holds) ? holds : expr_bool(array->builder->pool, false);
}

/* When the array's layout is the one that NumPy gives it. */
static struct expr *layout_is_certain(lx_value *array) {
    struct storage *storage = array->storage;
    return storage->c_order && storage->node->shape.count > 1 ? storage->c_order
                                                              : expr_bool(array->builder->pool, true);
}

struct expr *keeps_c_order(lx_value *value) {
    struct expr *holds = expr_bool(value->builder->pool, true);
    if (is_sequence(value) && value->depth <= 1)
        for (int i = 0; i < value->count; i++)
            holds = expr_and(holds, keeps_c_order(value->items[i]));
    if (value->kind != LX_KIND_ARRAY || rank_of(value) < 2)
        return holds;
    bool from_outside = value->storage->parameter >= 0 || value->storage->parent;
    return expr_and(layout_is_certain(value), value->permuted || from_outside ? strides_descend(value) : holds);
}

lx_value *in_c_order(lx_value *array) {
    array->storage->c_order = expr_bool(array->builder->pool, true);
    return array;
}

static bool differ_only_by_ones(struct exprs from, struct exprs to) {
    for (int a = 0, b = 0;; a++, b++) {
        while (a < from.count && is_value(from.items[a], 1))
            a++;
        while (b < to.count && is_value(to.items[b], 1))
            b++;
        if (a == from.count || b == to.count)
            return a == from.count && b == to.count;
        if (from.items[a] != to.items[b])
            return false;
    }
}

struct expr *reshaped_strides(lx_value *array, struct exprs shape, struct exprs *strides) {
    struct runs runs = runs_of(array);
    struct exprs inner_counts = contiguous_strides(array->builder->pool, shape, 1);
    *strides = exprs_create(array->builder->pool, shape.count);
    for (int axis = 0; axis < shape.count; axis++)
        strides->items[axis] = stride_in(array, &runs, inner_counts.items[axis]);
    return can_view(array, &runs, inner_counts);
}

static lx_value *reshape_like(lx_value *parent, const struct node *like) {
    return reshaped_copy(parent, like->shape);
}

lx_value *reshape_array(lx_value *array, struct exprs shape, enum copying copying) {
    static const struct lens lens = {reshape_like, NULL};
    lx_graph *builder = array->builder;
    require_rank(shape.count);
    if (array->kind != LX_KIND_ARRAY)
        array = detached(array, LX_KIND_ARRAY);
    struct exprs map = map_reshape(builder->pool, array->shape, shape);
    if (copying != COPY_UNLESS_CONTIGUOUS && differ_only_by_ones(array->shape, shape))
        return view_of(array, shape, map);
    struct layout layout = {.offset = array->layout.offset};
    struct expr *viewable = reshaped_strides(array, shape, &layout.strides);
    struct expr *when = copying == COPY_UNLESS_CONTIGUOUS ? is_c_contiguous(array) : viewable;
    bool has_gaps = copying == COPY_UNLESS_CONTIGUOUS && array->storage->has_gaps;
    struct expr *certain = has_gaps ? expr_bool(builder->pool, false) : layout_is_certain(array);
    if (copying == COPY_NEVER)
        require_that(builder, when, LX_VALUE_ERROR, "Unable to avoid creating a copy while reshaping %S to %S",
                     array->shape, shape);
    when = expr_and(when, certain);
    if (copying == COPY_NEVER || is_value(when, true)) {
        lx_value *view = view_of(array, shape, map);
        view->layout = layout;
        return view;
    }
    if (is_value(when, false) && is_value(certain, true))
        return in_c_order(reshaped_copy(array, shape));
    lx_value *linked = link_array(array, &lens, reshaped_copy(array, shape), when, certain, layout);
    return copying == COPY_UNLESS_CONTIGUOUS ? in_c_order(linked) : linked;
}

/* The quotient of two products, cancelling the factors that they share so that the result stays a plain product. */
static struct expr *remaining_size(lx_value *array, struct exprs given) {
    struct pool *pool = array->builder->pool;
    struct exprs left = exprs_slice(pool, array->shape, 0, rank_of(array));
    struct expr *divisor = expr_int(pool, 1);
    for (int i = 0; i < given.count; i++) {
        int axis = 0;
        while (axis < left.count && left.items[axis] != given.items[i])
            axis++;
        if (axis < left.count)
            left.items[axis] = expr_int(pool, 1);
        else
            divisor = expr_multiply(divisor, given.items[i]);
    }
    return at_least_zero(expr_quotient(exprs_product(pool, left), divisor));
}

struct exprs resolve_shape(lx_value *array, lx_value *shape) {
    lx_graph *builder = array->builder;
    struct exprs asked = as_integers(shape), sizes = exprs_create(builder->pool, asked.count);
    require_rank(asked.count);
    struct expr *unknowns = fixed(builder, 0);
    bool has_constant_unknown = false;
    for (int axis = 0; axis < asked.count; axis++) {
        unknowns = expr_add(unknowns, expr_cast(is_negative(asked.items[axis]), LX_I64));
        has_constant_unknown |= asked.items[axis]->high < 0;
    }
    require_that(builder, expr_less_equal(unknowns, fixed(builder, 1)), LX_VALUE_ERROR,
                 "can only specify one unknown dimension");
    for (int axis = 0; axis < asked.count; axis++) {
        struct expr *size = asked.items[axis];
        bool settled = has_constant_unknown && size->high >= 0;
        sizes.items[axis] = settled ? at_least_zero(size) : expr_select(is_negative(size), fixed(builder, 1), size);
    }
    require_elements(builder, sizes);
    struct expr *count = element_count(array), *rest = remaining_size(array, sizes);
    struct expr *solvable = expr_or(equals(unknowns, 0), is_positive(exprs_product(builder->pool, sizes)));
    for (int axis = 0; axis < asked.count; axis++)
        if (!has_constant_unknown || asked.items[axis]->high < 0)
            sizes.items[axis] = at_least_zero(expr_select(is_negative(asked.items[axis]), rest, asked.items[axis]));
    require_that(builder, expr_and(solvable, expr_equal(exprs_product(builder->pool, sizes), count)), LX_VALUE_ERROR,
                 "cannot reshape array of size %e into shape %S", count, asked);
    return sizes;
}

enum order as_order(lx_value *order) {
    return is_none(order) ? ORDER_KEEP : (enum order)CHOICE(order, "order", "C", "F", "A", "K");
}
