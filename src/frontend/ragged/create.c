#include "frontend/ragged/create.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/join.h"
#include "frontend/promote.h"
#include "frontend/reshape.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "frontend/views.h"

static lx_value *integers(lx_value *value, const char *name) {
    value = is_sequence(value) ? as_index_array(value, LX_TYPE_ERROR) : as_array(value);
    if (!is_integer(value->type))
        reject(value->builder, LX_TYPE_ERROR, "the %s of a ragged array must be integers, not %t", name, value->type);
    return as_type(value, LX_I64);
}

static lx_value *integer_list(lx_value *value, const char *name) {
    value = integers(value, name);
    if (rank_of(value) != 1)
        fail(LX_VALUE_ERROR, "the %s of a ragged array must have 1 dimension, not %d", name, rank_of(value));
    return value;
}

static lx_value *with_rows(lx_value *values) {
    values = as_array(values);
    if (!rank_of(values))
        fail(LX_VALUE_ERROR, "the values of a ragged array need at least 1 dimension");
    return values;
}

struct expr *components_in(lx_value *offsets) {
    struct expr *length = integer_list(offsets, "offsets")->shape.items[0];
    require_that(offsets->builder, is_positive(length), LX_VALUE_ERROR,
                 "the offsets are empty; there must be one more of them than there are components");
    return at_least_zero(expr_offset(length, -1));
}

/* Sizes from outside, which may be anything, as sizes. */
static struct exprs checked_sizes(lx_graph *builder, struct expr *count, struct exprs given) {
    struct expr *valid = is_modest_shape(builder->pool, given);
    struct exprs sizes = exprs_create(builder->pool, given.count);
    for (int axis = 0; axis < given.count; axis++) {
        valid = expr_and(valid, expr_not(is_negative(given.items[axis])));
        struct expr *size = expr_min(at_least_zero(given.items[axis]), fixed(builder, MAX_ELEMENTS));
        sizes.items[axis] = as_column(builder, count, size);
    }
    struct verdict verdict = judge(each_component(builder, count), valid);
    require_that(builder, verdict.holds, LX_VALUE_ERROR, "component %e has a size that is negative or too large",
                 verdict.component);
    return sizes;
}

struct ragged from_offsets(lx_value *values, lx_value *offsets, const struct exprs *sizes) {
    lx_graph *builder = values->builder;
    values = with_rows(values);
    offsets = integer_list(offsets, "offsets");
    struct expr *count = components_in(offsets), *rows = values->shape.items[0];
    struct frame frame = each_component(builder, count);
    lx_value *begins = slice_axis(offsets, 0, fixed(builder, 0), count);
    lx_value *ends = slice_axis(offsets, 0, fixed(builder, 1), count);
    lx_value *first = pick_axis(offsets, 0, fixed(builder, 0)), *last = pick_axis(offsets, 0, count);
    require_that(builder, expr_not(is_negative(as_index(first))), LX_VALUE_ERROR, "the first offset is negative: %e",
                 as_index(first));
    struct verdict rising = judge(frame, expr_less_equal(column_of(begins, false), column_of(ends, false)));
    require_that(builder, rising.holds, LX_VALUE_ERROR, "the offsets decrease: component %e ends before it starts",
                 rising.component);
    require_that(builder, expr_less_equal(as_index(last), rows), LX_VALUE_ERROR,
                 "the offsets run past the values: the last is %e, but there are %e rows", as_index(last), rows);

    struct expr *length = column_of(apply_binary(OP_SUBTRACT, ends, begins), true);
    struct exprs shape = sizes ? checked_sizes(builder, count, *sizes) : SHAPE(builder, length);
    struct verdict filled = judge(frame, expr_equal(exprs_product(builder->pool, shape), length));
    require_that(builder, filled.holds, LX_VALUE_ERROR, "the shape of component %e does not fit its offsets",
                 filled.component);
    struct exprs dense = exprs_slice(builder->pool, values->shape, 1, rank_of(values));
    struct exprs steps = contiguous_strides(builder->pool, shape, 1);
    return (struct ragged){.values = values,
                           .count = count,
                           .shape = exprs_join(builder->pool, shape, dense),
                           .steps = exprs_join(builder->pool, steps, exprs_create(builder->pool, dense.count)),
                           .start = column_of(begins, true),
                           .first = as_counted(first),
                           .total = as_counted(apply_binary(OP_SUBTRACT, last, first))};
}

struct exprs size_columns(lx_value *sizes, struct expr *count) {
    lx_graph *builder = sizes->builder;
    sizes = integers(sizes, "sizes");
    if (rank_of(sizes) != 1 && rank_of(sizes) != 2)
        fail(LX_VALUE_ERROR, "the sizes of a ragged array must have 1 or 2 dimensions, not %d", rank_of(sizes));
    require_that(builder, expr_equal(sizes->shape.items[0], count), LX_VALUE_ERROR,
                 "there are %e components, but sizes for %e", count, sizes->shape.items[0]);
    sizes = slice_axis(rank_of(sizes) == 1 ? insert_axes(sizes, axis_bit(1)) : sizes, 0, fixed(builder, 0), count);
    int64_t axes = settle_int(builder, sizes->shape.items[1]);
    require_rank(axes > LX_MAX_RANK ? LX_MAX_RANK + 1 : (int)axes + 1);
    struct exprs columns = exprs_create(builder->pool, (int)axes);
    for (int axis = 0; axis < axes; axis++)
        columns.items[axis] = column_of(pick_axis(sizes, 1, fixed(builder, axis)), false);
    return columns;
}

/* The first axis is ragged even if all components agree on it. */
static bool differ_along(lx_value *const *arrays, int count, int axis) {
    struct expr *same = expr_bool(arrays[0]->builder->pool, axis != 0);
    for (int i = 1; i < count; i++)
        same = expr_and(same, expr_equal(arrays[0]->shape.items[axis], arrays[i]->shape.items[axis]));
    return !is_surely(arrays[0]->builder, same);
}

struct ragged from_components(lx_value *sequence) {
    lx_graph *builder = sequence->builder;
    sequence = as_sequence(sequence);
    int count = sequence->count, axes = 0;
    if (!count)
        fail(LX_VALUE_ERROR, "an empty batch has no type or rank; give values and offsets instead");
    lx_value **arrays = NEW(&builder->arena, lx_value *, count);
    for (int i = 0; i < count; i++)
        if (rank_of(arrays[i] = with_rows(sequence->items[i])) != rank_of(arrays[0]))
            fail(LX_VALUE_ERROR, "components must have one rank, but component 0 has %d and component %d has %d",
                 rank_of(arrays[0]), i, rank_of(arrays[i]));
    struct exprs shape = exprs_slice(builder->pool, arrays[0]->shape, 0, rank_of(arrays[0]));
    for (int axis = 0; axis < shape.count; axis++) {
        if (!differ_along(arrays, count, axis))
            continue;
        struct exprs sizes = exprs_create(builder->pool, count);
        for (int i = 0; i < count; i++)
            sizes.items[i] = arrays[i]->shape.items[axis];
        shape.items[axis] = column_of(as_array(make_shape(builder, sizes)), true);
        axes = axis + 1;
    }
    lx_type type = common_type(count, arrays);
    for (int i = 0; i < count; i++) {
        struct expr *rows = exprs_product(builder->pool, exprs_slice(builder->pool, arrays[i]->shape, 0, axes));
        arrays[i] =
            reshaped_copy(as_type(arrays[i], type), splice(builder->pool, shape, 0, axes, SHAPE(builder, rows)));
    }
    struct walk walk = walk_shape(builder, fixed(builder, count), exprs_slice(builder->pool, shape, 0, axes));
    struct ragged ragged = from_rows(&walk, join_arrays(count, arrays, 0));
    ragged.total = ragged.values->shape.items[0];
    return ragged;
}

struct ragged from_padded(lx_value *padded, lx_value *lengths) {
    lx_graph *builder = padded->builder;
    padded = with_rows(padded);
    struct expr *count = padded->shape.items[0];
    struct exprs sizes = size_columns(lengths, count);
    if (sizes.count >= rank_of(padded))
        fail(LX_VALUE_ERROR, "the padded array needs at least %d dimensions, but has %d", sizes.count + 1,
             rank_of(padded));
    for (int axis = 0; axis < sizes.count; axis++) {
        struct expr *size = sizes.items[axis], *room = padded->shape.items[axis + 1];
        struct verdict fits =
            judge(each_component(builder, count), expr_and(expr_not(is_negative(size)), expr_less_equal(size, room)));
        require_that(builder, fits.holds, LX_VALUE_ERROR,
                     "the length of component %e is negative or more than the padded size %e", fits.component, room);
        sizes.items[axis] = column_of(evaluated(each_component(builder, count), size), true);
    }
    struct walk walk = walk_shape(builder, count, sizes);
    struct exprs component = SHAPE(builder, column_of(counting(builder, count, 0, 1), true));
    return from_rows(&walk, fetch_at(walk.frame, padded, exprs_join(builder->pool, component, walk.coordinates)));
}

lx_value *to_padded(const struct ragged *ragged, lx_value *fill, lx_value *length) {
    lx_graph *builder = builder_of(ragged);
    int axes = walked_axes(ragged);
    struct exprs shape = exprs_create(builder->pool, axes + 1);
    shape.items[0] = ragged->count;
    struct expr *inside = expr_bool(builder->pool, true);
    for (int axis = 0; axis < axes; axis++) {
        struct expr *size = ragged->shape.items[axis], *room = largest_size(builder, ragged->count, size);
        if (length && is_varying(size)) {
            room = as_size(length);
            struct verdict fits = judge(each_component(builder, ragged->count), expr_less_equal(size, room));
            require_that(builder, fits.holds, LX_VALUE_ERROR, "component %e is longer than the padded length %e",
                         fits.component, room);
            length = NULL;
        }
        shape.items[axis + 1] = room;
        if (is_varying(size))
            inside = expr_and(inside, expr_less(axis_variable(axis + 1, room), size));
    }
    if (length)
        fail(LX_VALUE_ERROR, "a length is given, but no axis of this array is ragged");
    require_elements(builder, splice(builder->pool, ragged->shape, 0, axes, shape));
    fill = as_type(fill, ragged->values->type);
    if (rank_of(fill))
        fail(LX_VALUE_ERROR, "the fill must be a single number");
    ragged = readable(ragged);
    struct frame frame = {builder, shape, counting(builder, ragged->count, 0, shape.count)};
    struct exprs coordinates = exprs_slice(builder->pool, map_identity(builder->pool, shape), 1, shape.count);
    return in_c_order(
        fetch_or_fill(frame, ragged->values, marked(ragged, frame, indices_of(ragged, coordinates)), inside, fill));
}

lx_value *packed_values(const struct ragged *ragged) {
    return ragged->total ? slice_axis(ragged->values, 0, ragged->first, ragged->total)
                         : read_only(packed_copy(ragged).values);
}

lx_value *packed_offsets(const struct ragged *ragged) {
    lx_graph *builder = builder_of(ragged);
    struct walk walk = walk_over(ragged, walked_axes(ragged));
    lx_value *begins = evaluated(each_component(builder, ragged->count), walk.begin);
    lx_value *end = make_indexed(builder, SHAPE(builder, fixed(builder, 1)), walk.frame.shape.items[0]);
    return join_arrays(VALUES(begins, end), 0);
}

lx_value *packed_shapes(const struct ragged *ragged) {
    lx_graph *builder = builder_of(ragged);
    lx_value *sizes[LX_MAX_RANK];
    int axes = walked_axes(ragged);
    for (int axis = 0; axis < axes; axis++)
        sizes[axis] =
            insert_axes(evaluated(each_component(builder, ragged->count), ragged->shape.items[axis]), axis_bit(1));
    return axes ? join_arrays(axes, sizes, 1)
                : zeros(builder, SHAPE(builder, ragged->count, fixed(builder, 0)), LX_I64);
}

/* An array for each item that varies, a number for the others, and None for those of dense axes. */
static lx_value *describe(const struct ragged *ragged, struct exprs list) {
    lx_graph *builder = builder_of(ragged);
    lx_value *tuple = make_sequence(builder, LX_KIND_TUPLE, walked_axes(ragged), NULL);
    for (int axis = 0; axis < tuple->count; axis++)
        tuple->items[axis] = !ragged->steps.items[axis] ? make_value(builder, LX_KIND_NONE)
                             : is_varying(list.items[axis])
                                 ? evaluated(each_component(builder, ragged->count), list.items[axis])
                                 : make_number(builder, list.items[axis]);
    return tuple;
}

lx_value *to_parts(const struct ragged *ragged) {
    lx_graph *builder = builder_of(ragged);
    lx_value *none = make_value(builder, LX_KIND_NONE);
    if (!ragged->total) {
        lx_value *starts = evaluated(each_component(builder, ragged->count), ragged->start);
        return TUPLE(builder, ragged->values, starts, describe(ragged, ragged->shape), describe(ragged, ragged->steps));
    }
    bool plain = walked_axes(ragged) == 1 && is_varying(ragged->shape.items[0]);
    return TUPLE(builder, packed_values(ragged), packed_offsets(ragged), plain ? none : describe(ragged, ragged->shape),
                 none);
}

static struct exprs read_description(lx_value *tuple, struct expr *count) {
    tuple = as_sequence(tuple);
    require_rank(tuple->count + 1);
    struct exprs list = exprs_create(count->pool, tuple->count);
    for (int axis = 0; axis < list.count; axis++) {
        lx_value *item = tuple->items[axis];
        if (item->kind != LX_KIND_NONE)
            list.items[axis] =
                is_index(item) ? as_index(item) : size_columns(integer_list(item, "sizes"), count).items[0];
    }
    return list;
}

static struct expr *within(struct expr *number, struct expr *low, struct expr *high) {
    return expr_and(expr_less_equal(low, number), expr_less_equal(number, high));
}

static void require_within_values(const struct ragged *ragged) {
    lx_graph *builder = builder_of(ragged);
    struct expr *zero = fixed(builder, 0), *last = expr_offset(ragged->values->shape.items[0], -1);
    struct expr *low = ragged->start, *high = low, *valid = within(low, zero, last);
    struct expr *empty = expr_bool(builder->pool, false);
    for (int axis = 0; axis < ragged->shape.count; axis++) {
        struct expr *step = ragged->steps.items[axis], *moves = expr_offset(ragged->shape.items[axis], -1);
        if (!step)
            continue;
        /* Each reach is bounded by division first, so that the sums cannot wrap. */
        struct expr *limit = is_value(step, 1) ? NULL : expr_quotient(last, expr_max(moves, fixed(builder, 1)));
        if (limit)
            valid = expr_and(valid, expr_or(equals(moves, 0), within(step, expr_scale(limit, -1), limit)));
        low = expr_add(low, expr_min(expr_multiply(moves, step), zero));
        high = expr_add(high, expr_max(expr_multiply(moves, step), zero));
        empty = expr_or(empty, is_negative(moves));
    }
    valid = expr_and(valid, expr_and(expr_not(is_negative(low)), expr_less_equal(high, last)));
    struct verdict inside = judge(each_component(builder, ragged->count), expr_or(empty, valid));
    require_that(builder, inside.holds, LX_VALUE_ERROR, "component %e lies outside the values", inside.component);
}

static struct ragged from_strides(lx_value *values, lx_value *starts, lx_value *sizes, lx_value *steps) {
    lx_graph *builder = values->builder;
    struct expr *count = starts->shape.items[0];
    struct ragged ragged = {values, count, read_description(sizes, count), read_description(steps, count),
                            .start = column_of(starts, false)};
    int dense = 1;
    for (int axis = 0; axis < ragged.shape.count; axis++) {
        struct expr **size = &ragged.shape.items[axis], **step = &ragged.steps.items[axis];
        if (ragged.steps.count != ragged.shape.count || !*size != !*step || (!*size && dense == rank_of(values)))
            fail(LX_VALUE_ERROR, "the sizes and steps do not describe the same axes of the values");
        *size = *size ? *size : values->shape.items[dense++];
        *step = *step && is_surely(builder, equals(*step, 1)) ? fixed(builder, 1) : *step;
    }
    struct exprs checked = checked_sizes(builder, count, ragged.shape);
    for (int axis = 0; axis < checked.count; axis++)
        checked.items[axis] = ragged.steps.items[axis] ? checked.items[axis] : ragged.shape.items[axis];
    ragged.shape =
        exprs_join(builder->pool, checked, exprs_slice(builder->pool, values->shape, dense, rank_of(values)));
    ragged.steps = exprs_join(builder->pool, exprs_slice(builder->pool, ragged.steps, 0, checked.count),
                              exprs_create(builder->pool, rank_of(values) - dense));
    require_within_values(&ragged);
    return ragged;
}

struct ragged from_parts(lx_value *values, lx_value *offsets, lx_value *sizes, lx_value *steps) {
    if (!sizes)
        return from_offsets(values, offsets, NULL);
    if (steps)
        return from_strides(with_rows(values), integer_list(offsets, "starts"), sizes, steps);
    struct exprs shape = read_description(sizes, components_in(offsets));
    for (int axis = 0; axis < shape.count; axis++)
        if (!shape.items[axis])
            fail(LX_VALUE_ERROR, "a packed array needs a size for each of its leading axes");
    return from_offsets(values, offsets, &shape);
}
