#include "frontend/ragged/views.h"

#include "frontend/indexing.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "frontend/views.h"

/* A view of a copy keeps the same view of the copy's source. */
#define WITH_SOURCE(view, function, ...)                                                                               \
    ((view).source ? with_source(view, function((view).source, __VA_ARGS__)) : (view))

static struct ragged with_source(struct ragged view, struct ragged source) {
    view.source = arena_copy(&builder_of(&view)->arena, &source, sizeof source);
    return view;
}

static struct ragged unpacked(const struct ragged *ragged) {
    struct ragged view = *ragged;
    view.first = view.total = NULL;
    return view;
}

static struct ragged with_columns(const struct ragged *ragged, struct expr *count,
                                  lx_value *(*change)(lx_value *array, void *argument), void *argument) {
    lx_graph *builder = builder_of(ragged);
    struct ragged view = unpacked(ragged);
    view.count = count;
    view.shape = change_columns(builder, ragged->shape, change, argument);
    view.steps = change_columns(builder, ragged->steps, change, argument);
    struct exprs places = change_columns(builder, SHAPE(builder, ragged->start, ragged->segment), change, argument);
    view.start = places.items[0];
    view.segment = places.items[1];
    return view;
}

static lx_value *slice_along(lx_value *array, int axis, struct span span) {
    struct exprs shape = resized(array->shape, axis, span.length), map = map_identity(span.start->pool, shape);
    map.items[axis] = expr_add(span.start, expr_multiply(map.items[axis], span.step));
    return view_of(array, shape, map);
}

static lx_value *slice_column(lx_value *array, void *span) {
    return slice_along(array, 0, *(struct span *)span);
}

static bool is_whole(struct span span, struct expr *size) {
    return is_value(span.start, 0) && is_value(span.step, 1) && span.length == size;
}

struct ragged slice_batch(const struct ragged *ragged, struct span span) {
    if (is_whole(span, ragged->count))
        return *ragged;
    struct ragged view = with_columns(ragged, span.length, slice_column, &span);
    return WITH_SOURCE(view, slice_batch, span);
}

static lx_value *gather_column(lx_value *array, void *positions) {
    return gather_axis(array, 0, positions);
}

struct ragged choose_components(const struct ragged *ragged, lx_value *positions) {
    struct ragged view = with_columns(ragged, positions->shape.items[0], gather_column, positions);
    return WITH_SOURCE(view, choose_components, positions);
}

static void move_start(struct ragged *view, int axis, struct expr *position) {
    struct expr *start = expr_add(view->start, expr_multiply(position, view->steps.items[axis]));
    view->start = as_column(builder_of(view), view->count, start);
}

static void require_same_for_all(struct expr *position) {
    if (is_varying(position))
        fail(LX_UNSUPPORTED, "a position or a bound for each component works only along a ragged axis");
}

struct ragged slice_components(const struct ragged *ragged, int axis, struct span span) {
    if (is_whole(span, ragged->shape.items[axis]))
        return *ragged;
    struct ragged view = ragged->steps.items[axis] ? unpacked(ragged) : *ragged;
    struct expr *length = as_column(builder_of(ragged), view.count, span.length);
    if (is_varying(view.shape.items[axis]) && !is_varying(length)) /* a ragged axis stays one */
        length = column_of(evaluated(each_component(builder_of(ragged), view.count), length), true);
    view.shape = resized(view.shape, axis, length);
    if (view.steps.items[axis]) {
        move_start(&view, axis, span.start);
        view.steps = exprs_slice(span.step->pool, view.steps, 0, view.steps.count);
        view.steps.items[axis] = expr_multiply(view.steps.items[axis], span.step);
    } else {
        require_same_for_all(span.start);
        require_same_for_all(span.length);
        view.values = slice_along(view.values, values_axis(ragged, axis), span);
    }
    if (view.source && !view.source->steps.items[axis] && (is_varying(span.start) || is_varying(span.length)))
        view.source = NULL;
    return WITH_SOURCE(view, slice_components, axis, span);
}

struct ragged pick_in_components(const struct ragged *ragged, int axis, struct expr *position) {
    struct pool *pool = position->pool;
    struct ragged view = ragged->steps.items[axis] ? unpacked(ragged) : *ragged;
    if (view.steps.items[axis]) {
        move_start(&view, axis, position);
    } else {
        require_same_for_all(position);
        view.values = pick_axis(view.values, values_axis(ragged, axis), position);
    }
    if (view.source && !view.source->steps.items[axis] && is_varying(position))
        view.source = NULL;
    view.shape = splice(pool, view.shape, axis, axis + 1, NO_AXES);
    view.steps = splice(pool, view.steps, axis, axis + 1, NO_AXES);
    return WITH_SOURCE(view, pick_in_components, axis, position);
}

struct ragged add_component_axis(const struct ragged *ragged, int axis) {
    lx_graph *builder = builder_of(ragged);
    struct ragged view = axis < walked_axes(ragged) ? unpacked(ragged) : *ragged;
    view.values = insert_axes(view.values, axis_bit(values_axis(ragged, axis)));
    view.shape = splice(builder->pool, view.shape, axis, axis, SHAPE(builder, fixed(builder, 1)));
    view.steps = splice(builder->pool, view.steps, axis, axis, exprs_create(builder->pool, 1));
    return WITH_SOURCE(view, add_component_axis, axis);
}

struct ragged permute_components(const struct ragged *ragged, const int *axes) {
    struct pool *pool = builder_of(ragged)->pool;
    struct ragged view = *ragged;
    view.shape = exprs_create(pool, ragged->shape.count);
    view.steps = exprs_create(pool, ragged->shape.count);
    int order[LX_MAX_RANK] = {0};
    for (int axis = 0, dense = 1; axis < view.shape.count; axis++) {
        view.shape.items[axis] = ragged->shape.items[axes[axis]];
        view.steps.items[axis] = ragged->steps.items[axes[axis]];
        if (!view.steps.items[axis])
            order[dense++] = values_axis(ragged, axes[axis]);
        if (axes[axis] != axis && axis < walked_axes(ragged))
            view = unpacked(&view);
    }
    view.values = permute_axes(ragged->values, order);
    return WITH_SOURCE(view, permute_components, axes);
}

static lx_value *pick_column(lx_value *array, void *position) {
    return pick_axis(array, 0, position);
}

lx_value *one_component(const struct ragged *ragged, struct expr *position) {
    struct ragged one = with_columns(ragged, expr_int(position->pool, 1), pick_column, position);
    return view_of(one.values, one.shape, indices_of(&one, map_identity(position->pool, one.shape)));
}
