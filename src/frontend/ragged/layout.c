#include "frontend/ragged/layout.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/reduce.h"
#include "frontend/reshape.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "frontend/views.h"

lx_value *make_ragged(struct ragged ragged) {
    lx_graph *builder = builder_of(&ragged);
    require_rank(ragged.shape.count + 1);
    lx_value *value = make_value(builder, LX_KIND_RAGGED);
    value->type = ragged.values->type;
    value->shape = exprs_join(builder->pool, SHAPE(builder, ragged.count), ragged.shape);
    value->ragged = arena_copy(&builder->arena, &ragged, sizeof ragged);
    return value;
}

lx_value *ragged_or_dense(struct ragged ragged) {
    lx_graph *builder = builder_of(&ragged);
    int axes = walked_axes(&ragged);
    if (any_varying(ragged.shape))
        return make_ragged(ragged);
    if (ragged.total) {
        struct exprs shape = exprs_join(builder->pool, SHAPE(builder, ragged.count), ragged.shape);
        return in_c_order(reshaped_copy(slice_axis(ragged.values, 0, ragged.first, ragged.total), shape));
    }
    struct frame frame = {
        builder,
        exprs_join(builder->pool, SHAPE(builder, ragged.count), exprs_slice(builder->pool, ragged.shape, 0, axes)),
        counting(builder, ragged.count, 0, axes + 1)};
    struct exprs coordinates = exprs_slice(builder->pool, map_identity(builder->pool, frame.shape), 1, axes + 1);
    const struct ragged *source = readable(&ragged);
    return in_c_order(fetch_at(frame, source->values, marked(source, frame, indices_of(source, coordinates))));
}

int walked_axes(const struct ragged *ragged) {
    int axes = ragged->shape.count;
    while (axes && !ragged->steps.items[axes - 1])
        axes--;
    return axes;
}

int values_axis(const struct ragged *ragged, int axis) {
    int place = 1;
    for (int before = 0; before < axis; before++)
        place += !ragged->steps.items[before];
    return place;
}

const struct ragged *readable(const struct ragged *ragged) {
    const struct ragged *source = ragged->source;
    bool usable = source && !ragged->values->storage->root->assignments && walked_axes(source) <= walked_axes(ragged);
    return usable ? source : ragged;
}

struct expr *is_modest_shape(struct pool *pool, struct exprs shape) {
    struct expr *holds = expr_bool(pool, true), *room = expr_int(pool, MAX_ELEMENTS);
    for (int axis = 0; axis < shape.count; axis++) {
        holds = expr_and(holds, expr_less_equal(shape.items[axis], room));
        room = expr_quotient(room, expr_max(shape.items[axis], expr_int(pool, 1)));
    }
    return holds;
}

static struct exprs unravelled(struct expr *place, struct exprs shape) {
    struct exprs coordinates = exprs_create(place->pool, shape.count);
    for (int axis = shape.count - 1; axis >= 0; axis--) {
        coordinates.items[axis] = axis ? expr_remainder(place, shape.items[axis]) : place;
        place = expr_quotient(place, shape.items[axis]);
    }
    return coordinates;
}

static struct walk make_walk(lx_graph *builder, struct expr *count, struct exprs shape, struct expr *begin,
                             struct expr *total) {
    lx_value *ends = evaluated(each_component(builder, count), expr_add(begin, exprs_product(builder->pool, shape)));
    lx_value *component = make_array(builder, graph_segments(builder->graph, contents(ends), total));
    struct exprs coordinates = unravelled(expr_subtract(axis_variable(0, total), begin), shape);
    return (struct walk){{builder, SHAPE(builder, total), component}, count, shape, coordinates, begin};
}

static struct walk regular_walk(lx_graph *builder, struct expr *count, struct exprs shape) {
    require_elements(builder, exprs_join(builder->pool, SHAPE(builder, count), shape));
    struct expr *points = exprs_product(builder->pool, shape), *total = expr_multiply(count, points);
    struct expr *point = axis_variable(0, total);
    struct frame frame = {builder, SHAPE(builder, total), NULL};
    frame.component = make_indexed(builder, frame.shape, expr_quotient(point, points));
    struct expr *begin = expr_multiply(column_of(counting(builder, count, 0, 1), true), points);
    return (struct walk){frame, count, shape, unravelled(expr_remainder(point, points), shape), begin};
}

struct walk walk_shape(lx_graph *builder, struct expr *count, struct exprs shape) {
    if (!any_varying(shape))
        return regular_walk(builder, count, shape);
    struct frame frame = each_component(builder, count);
    struct expr *points = exprs_product(builder->pool, shape);
    lx_value *ends = scan_axis(OP_ADD, evaluated(frame, points), 0);
    /* The largest is the last, unless the sum has wrapped. */
    lx_value *most = reduce_all(OP_MAX, ends);
    struct expr *fits = expr_less_equal(as_index(most), fixed(builder, MAX_ELEMENTS));
    require_that(builder, expr_and(judge(frame, is_modest_shape(builder->pool, shape)).holds, fits), LX_MEMORY_ERROR,
                 "unable to allocate a ragged array of this size");
    return make_walk(builder, count, shape, expr_subtract(column_of(ends, true), points), as_counted(most));
}

struct walk walk_over(const struct ragged *ragged, int axes) {
    lx_graph *builder = builder_of(ragged);
    struct exprs shape = exprs_slice(builder->pool, ragged->shape, 0, axes);
    if (!ragged->total || axes != walked_axes(ragged) || !any_varying(shape))
        return walk_shape(builder, ragged->count, shape);
    return make_walk(builder, ragged->count, shape, expr_subtract(ragged->start, ragged->first), ragged->total);
}

struct exprs indices_of(const struct ragged *ragged, struct exprs coordinates) {
    struct exprs indices = exprs_create(builder_of(ragged)->pool, values_axis(ragged, coordinates.count));
    indices.items[0] = ragged->start;
    for (int axis = 0, dense = 1; axis < coordinates.count; axis++) {
        struct expr *step = ragged->steps.items[axis];
        if (step)
            indices.items[0] = expr_add(indices.items[0], expr_multiply(coordinates.items[axis], step));
        else
            indices.items[dense++] = coordinates.items[axis];
    }
    return indices;
}

lx_value *rows_within(const struct ragged *ragged, struct frame frame, struct expr *segment, struct expr *row) {
    if (!ragged->segments)
        return evaluated(frame, row);
    struct node *operands[] = {contents(evaluated(frame, row)), NULL, ragged->segments};
    operands[1] = contents(evaluated(frame, segment));
    struct node model = {NODE_WITHIN, .type = LX_I64, .shape = frame.shape, .count = COUNT(operands),
                         .operands = operands};
    return make_array(frame.builder, graph_add(frame.builder->graph, model));
}

struct exprs marked(const struct ragged *ragged, struct frame frame, struct exprs indices) {
    if (!ragged->segments || !is_varying(indices.items[0]))
        return indices;
    return resized(indices, 0, per_point(rows_within(ragged, frame, ragged->segment, indices.items[0])));
}

/* A size that varies is never stretched. */
static bool may_stretch(struct expr *from, struct expr *to) {
    return from != to && !is_varying(from);
}

static struct exprs stretched(struct exprs coordinates, struct exprs from, struct exprs to) {
    for (int axis = 0; axis < coordinates.count; axis++) {
        struct pool *pool = from.items[axis]->pool;
        if (!may_stretch(from.items[axis], to.items[axis]))
            continue;
        coordinates = exprs_slice(pool, coordinates, 0, coordinates.count);
        coordinates.items[axis] =
            expr_multiply(coordinates.items[axis], expr_cast(expr_not(equals(from.items[axis], 1)), LX_I64));
    }
    return coordinates;
}

/* Whether the points of the walk are the array's rows, in order. */
static bool follows(const struct ragged *ragged, const struct walk *walk) {
    bool same = ragged->total && walked_axes(ragged) == walk->shape.count;
    for (int axis = 0; same && axis < walk->shape.count; axis++)
        same = !may_stretch(ragged->shape.items[axis], walk->shape.items[axis]);
    return same;
}

struct exprs walk_indices(const struct ragged *ragged, const struct walk *walk) {
    if (follows(ragged, walk))
        return SHAPE(builder_of(ragged), expr_add(ragged->first, axis_variable(0, walk->frame.shape.items[0])));
    return indices_of(ragged, stretched(walk->coordinates, ragged->shape, walk->shape));
}

static lx_value *read_ragged(const struct ragged *ragged, const struct walk *walk) {
    if (!follows(ragged, walk))
        ragged = readable(ragged);
    return in_c_order(fetch_at(walk->frame, ragged->values, marked(ragged, walk->frame, walk_indices(ragged, walk))));
}

lx_value *read_rows(lx_value *operand, const struct walk *walk, int rank) {
    lx_graph *builder = operand->builder;
    if (operand->ragged)
        return read_ragged(operand->ragged, walk);
    if (rank_of(operand) <= rank - walk->shape.count)
        return operand;
    operand = with_rank(operand, rank + 1);
    struct expr *component = column_of(counting(builder, walk->count, 0, 1), true);
    struct exprs coordinates = exprs_join(builder->pool, SHAPE(builder, component), walk->coordinates);
    struct exprs shape = exprs_join(builder->pool, SHAPE(builder, walk->count), walk->shape);
    return in_c_order(fetch_at(walk->frame, operand, stretched(coordinates, operand->shape, shape)));
}

struct ragged from_rows(const struct walk *walk, lx_value *rows) {
    struct pool *pool = rows->builder->pool;
    struct exprs dense = exprs_slice(pool, rows->shape, 1, rank_of(rows));
    struct node *segments = contents(walk->frame.component);
    return (struct ragged){
        .values = in_c_order(rows),
        .count = walk->count,
        .shape = exprs_join(pool, walk->shape, dense),
        .steps = exprs_join(pool, contiguous_strides(pool, walk->shape, 1), exprs_create(pool, dense.count)),
        .start = walk->begin,
        .first = expr_int(pool, 0),
        .total = walk->frame.shape.items[0],
        .segments = segments->kind == NODE_SEGMENTS ? segments : NULL,
        .segment = column_of(counting(rows->builder, walk->count, 0, 1), true),
    };
}

struct ragged packed_copy(const struct ragged *ragged) {
    struct walk walk = walk_over(ragged, walked_axes(ragged));
    struct ragged copy = from_rows(&walk, read_ragged(ragged, &walk));
    struct ragged source = *readable(ragged);
    source.values = detached(source.values, LX_KIND_ARRAY);
    source.source = NULL;
    copy.source = arena_copy(&builder_of(ragged)->arena, &source, sizeof source);
    return copy;
}
