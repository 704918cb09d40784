#include "frontend/ragged/indexing.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/indexing.h"
#include "frontend/ragged/create.h"
#include "frontend/ragged/elementwise.h"
#include "frontend/ragged/reduce.h"
#include "frontend/ragged/views.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "frontend/views.h"

/* What a subscript reaches: a view, and perhaps positions that an array names along one of its axes. */
struct selection {
    struct ragged view;
    bool chosen;    /* by an array along the batch axis, so components may repeat */
    bool picked;    /* an axis has gone */
    lx_value *list; /* NULL, a dense array of rank 1, or a ragged one with a list for each component */
    int list_axis;
};

static lx_value *items_of(lx_value *index) {
    return index->kind == LX_KIND_TUPLE ? index : TUPLE(index->builder, index);
}

static lx_value *rest_of(lx_value *items) {
    return make_sequence(items->builder, LX_KIND_TUPLE, items->count - 1, items->items + 1);
}

static lx_value *with_first(lx_value *items, lx_value *first) {
    items = make_sequence(items->builder, LX_KIND_TUPLE, items->count, items->items);
    items->items[0] = first;
    return items;
}

static bool is_position(const lx_value *item) {
    return is_index(item) && item->type != LX_BOOL;
}

static bool is_list(const lx_value *item) {
    return is_sequence(item) || (item->kind == LX_KIND_ARRAY && rank_of(item));
}

/* A number, or an array with one for each component. */
static struct expr *for_each_component(const struct ragged *ragged, lx_value *item) {
    if (is_list(item) && rank_of(as_array(item)) == 1)
        return size_columns(item, ragged->count).items[0];
    return item->kind == LX_KIND_NONE ? NULL : as_index(item);
}

static struct expr *is_index_into(struct expr *position, struct expr *size) {
    return expr_and(expr_less_equal(expr_scale(size, -1), position), expr_less(position, size));
}

static struct expr *from_start(struct expr *position, struct expr *size) {
    return expr_add(position, expr_select(is_negative(position), size, expr_int(size->pool, 0)));
}

static struct expr *checked_position(struct frame frame, struct expr *position, struct expr *size, int axis) {
    if (!is_varying(position) && !is_varying(size))
        return resolve_position(frame.builder, position, size, axis + 1);
    struct verdict inside = judge(frame, is_index_into(position, size));
    if (is_varying(position))
        require_that(frame.builder, inside.holds, LX_INDEX_ERROR,
                     "an index is out of bounds for axis %d of component %e", axis + 1, inside.component);
    else
        require_that(frame.builder, inside.holds, LX_INDEX_ERROR,
                     "index %e is out of bounds for axis %d of component %e", position, axis + 1, inside.component);
    return from_start(position, size);
}

/* The positions at which a mask with a list for each component is true. */
static lx_value *true_positions(lx_value *mask, const struct ragged *ragged, int axis) {
    lx_graph *builder = mask->builder;
    struct verdict same =
        judge(each_component(builder, ragged->count), expr_equal(mask->shape.items[1], ragged->shape.items[axis]));
    require_that(builder, same.holds, LX_INDEX_ERROR, "the boolean index does not match axis %d of component %e",
                 axis + 1, same.component);
    struct ragged packed = packed_copy(mask->ragged);
    struct walk all = walk_over(&packed, 1);
    lx_value *kept = gather_axis(evaluated(all.frame, all.coordinates.items[0]), 0, flat_nonzero(packed.values));
    packed.values = as_type(packed.values, LX_I64);
    packed.source = NULL;
    lx_value *counts = ragged_or_dense(reduce_components(OP_ADD, &packed, axis_bit(0)));
    struct walk walk = walk_shape(builder, ragged->count, SHAPE(builder, column_of(counts, true)));
    return make_ragged(from_rows(&walk, kept));
}

static lx_value *as_list(lx_value *item, const struct ragged *ragged, int axis) {
    lx_graph *builder = item->builder;
    item = item->ragged ? item : as_index_array(item, LX_INDEX_ERROR);
    if (item->type != LX_BOOL && !is_integer(item->type))
        reject(builder, LX_INDEX_ERROR, "arrays used as indices must be of integer (or boolean) type, not %t",
               item->type);
    if (rank_of(item) != 1 + (item->ragged != NULL))
        fail(LX_UNSUPPORTED, "within components, an index array must be one list, or a ragged one for each component");
    if (item->ragged)
        require_that(builder, expr_equal(item->ragged->count, ragged->count), LX_INDEX_ERROR,
                     "the index has %e components, but the array has %e", item->ragged->count, ragged->count);
    if (item->type != LX_BOOL)
        return item;
    if (item->ragged)
        return true_positions(item, ragged, axis);
    struct verdict same =
        judge(each_component(builder, ragged->count), expr_equal(item->shape.items[0], ragged->shape.items[axis]));
    require_that(builder, same.holds, LX_INDEX_ERROR, "the boolean index does not match axis %d of component %e",
                 axis + 1, same.component);
    return flat_nonzero(item);
}

/* Returns how many axes of the view the item accounts for. */
static int select_along(struct selection *selection, lx_value *item, int axis) {
    struct ragged *view = &selection->view;
    lx_graph *builder = builder_of(view);
    if (item->kind == LX_KIND_NONE) {
        *view = add_component_axis(view, axis);
        return 1;
    }
    struct expr *size = view->shape.items[axis];
    if (item->kind == LX_KIND_SLICE) {
        struct expr *start = for_each_component(view, item->items[0]), *stop = for_each_component(view, item->items[1]);
        struct expr *step = item->items[2]->kind == LX_KIND_NONE ? NULL : as_index(item->items[2]);
        *view = slice_components(view, axis, resolve_bounds(builder, start, stop, step, size));
        return 1;
    }
    if (is_position(item) || (is_list(item) && selection->chosen)) {
        struct frame frame = each_component(builder, view->count);
        *view = pick_in_components(view, axis, checked_position(frame, for_each_component(view, item), size, axis));
        selection->picked = true;
        return 0;
    }
    if (!is_list(item) && !item->ragged)
        fail(LX_INDEX_ERROR,
             "only integers, slices, ellipsis, None and integer or boolean arrays index a ragged array");
    if (selection->list)
        fail(LX_UNSUPPORTED, "at most one axis within the components can have an index array; index in two steps");
    selection->list = as_list(item, view, axis);
    selection->list_axis = axis;
    return 1;
}

static void select_batch(struct selection *selection, lx_value *item) {
    struct ragged *view = &selection->view;
    if (item->kind == LX_KIND_SLICE) {
        *view = slice_batch(view, resolve_slice(item, view->count));
        return;
    }
    if (!is_list(item))
        fail(LX_INDEX_ERROR,
             "the batch axis stays first, and takes an integer, a slice, or an integer or boolean array");
    lx_value *chosen = get_item(counting(item->builder, view->count, 0, 1), TUPLE(item->builder, item));
    if (rank_of(chosen) != 1)
        fail(LX_INDEX_ERROR, "an index array for the batch axis must have 1 dimension, not %d", rank_of(chosen));
    *view = choose_components(view, chosen);
    selection->chosen = true;
}

/* One item for each axis, and the new ones. A ragged first item covers the batch axis too. */
static lx_value *spelled_out(lx_value *items, int rank) {
    lx_graph *builder = items->builder;
    lx_value *none = make_value(builder, LX_KIND_NONE),
             *all = make_sequence(builder, LX_KIND_SLICE, VALUES(none, none, none));
    LIST(lx_value *) spelled = {0};
    if (items->count && items->items[0]->ragged)
        PUSH(&builder->arena, spelled, all);
    int covered = spelled.count, ellipses = 0;
    for (int i = 0; i < items->count; i++) {
        ellipses += items->items[i]->kind == LX_KIND_ELLIPSIS;
        covered += items->items[i]->kind != LX_KIND_ELLIPSIS && items->items[i]->kind != LX_KIND_NONE;
    }
    if (ellipses > 1)
        fail(LX_INDEX_ERROR, "an index can only have a single ellipsis ('...')");
    if (covered > rank)
        fail(LX_INDEX_ERROR, "too many indices for array: array is %d-dimensional, but %d were indexed", rank, covered);
    for (int i = 0; i <= items->count; i++) {
        if (i < items->count && items->items[i]->kind != LX_KIND_ELLIPSIS)
            PUSH(&builder->arena, spelled, items->items[i]);
        else
            for (; covered < rank; covered++)
                PUSH(&builder->arena, spelled, all);
    }
    return make_sequence(builder, LX_KIND_TUPLE, spelled.count, spelled.items);
}

static struct selection select_items(const struct ragged *ragged, lx_value *items) {
    struct selection selection = {.view = *ragged};
    select_batch(&selection, items->items[0]);
    for (int i = 1, axis = 0; i < items->count; i++)
        axis += select_along(&selection, items->items[i], axis);
    return selection;
}

/* The selection's shape, as that of an array which has no elements to read. */
static struct ragged listed_shape(const struct selection *selection) {
    struct ragged listed = selection->view;
    int axis = selection->list_axis;
    listed.shape = resized(listed.shape, axis, selection->list->shape.items[rank_of(selection->list) - 1]);
    listed.steps = exprs_slice(listed.count->pool, listed.steps, 0, listed.steps.count);
    listed.steps.items[axis] = expr_int(listed.count->pool, 1);
    listed.first = listed.total = NULL;
    return listed;
}

static lx_value *as_positions(lx_value *array) {
    return array->type == LX_U64 ? apply_binary(OP_MIN, array, make_int(array->builder, INT64_MAX)) : array;
}

static struct expr *listed_position(lx_value *list, struct frame frame, struct expr *coordinate) {
    struct exprs at = SHAPE(frame.builder, coordinate);
    lx_value *found =
        list->ragged ? fetch_at(frame, list->ragged->values, indices_of(list->ragged, at)) : fetch_at(frame, list, at);
    return per_point(as_positions(found));
}

/* The indices into the view's values for each point of a walk over the selection. */
static struct exprs listed_indices(const struct selection *selection, const struct walk *walk) {
    lx_graph *builder = walk->frame.builder;
    int axis = selection->list_axis;
    struct expr *size = selection->view.shape.items[axis];
    struct walk each = walk_shape(builder, walk->count, SHAPE(builder, walk->shape.items[axis]));
    checked_position(each.frame, listed_position(selection->list, each.frame, each.coordinates.items[0]), size, axis);
    struct expr *position = listed_position(selection->list, walk->frame, walk->coordinates.items[axis]);
    return indices_of(&selection->view, resized(walk->coordinates, axis, from_start(position, size)));
}

static lx_value *read_selection(const struct selection *selection) {
    if (selection->list) {
        struct ragged listed = listed_shape(selection);
        struct walk walk = walk_over(&listed, walked_axes(&listed));
        lx_value *rows = fetch_at(walk.frame, selection->view.values,
                                  marked(&selection->view, walk.frame, listed_indices(selection, &walk)));
        return ragged_or_dense(from_rows(&walk, rows));
    }
    lx_value *view = selection->picked ? ragged_or_dense(selection->view) : make_ragged(selection->view);
    return view->ragged && selection->chosen ? make_ragged(packed_copy(view->ragged)) : view;
}

/* The items of a subscript of a dense array, with the rows of a ragged first one in its place. */
static lx_value *with_rows_as_index(lx_value *items, const struct walk *walk) {
    lx_value *index = items->items[0];
    for (int i = 1; i < items->count; i++)
        if (items->items[i]->ragged || is_list(items->items[i]) ||
            (is_numeric(items->items[i]) && !is_position(items->items[i])))
            fail(LX_UNSUPPORTED, "only integers, slices, ellipsis and None may follow a ragged index");
    if (!is_integer(index->type))
        reject(index->builder, LX_INDEX_ERROR, "a ragged index into a dense array must be of integer type, not %t",
               index->type);
    return with_first(items, read_rows(index, walk, rank_of(index) - 1));
}

static struct walk walk_over_index(lx_value *items) {
    if (!items->count || !items->items[0]->ragged)
        fail(LX_UNSUPPORTED, "a dense array takes a ragged index along its first axis, and a ragged value only through "
                             "one; use to_padded for a dense value");
    return walk_over(items->items[0]->ragged, walked_axes(items->items[0]->ragged));
}

static lx_value *component_at(const struct ragged *ragged, lx_value *item) {
    return one_component(ragged, resolve_position(item->builder, as_index(item), ragged->count, 0));
}

static void require_dense(int count, lx_value *const *values) {
    for (int i = 0; i < count; i++)
        if (values[i]->ragged)
            fail(LX_UNSUPPORTED, "one component is a dense array, and takes no ragged index or value");
}

lx_value *ragged_get(lx_value *array, lx_value *index) {
    lx_value *items = items_of(index);
    if (!array->ragged) {
        struct walk walk = walk_over_index(items);
        return make_ragged(from_rows(&walk, get_item(as_array(array), with_rows_as_index(items, &walk))));
    }
    if (items->count && is_position(items->items[0])) {
        require_dense(items->count, items->items);
        return get_item(component_at(array->ragged, items->items[0]), rest_of(items));
    }
    struct selection selection = select_items(array->ragged, spelled_out(items, rank_of(array)));
    return read_selection(&selection);
}

/* A value that has one number for each element, or a row of them, can go straight through a mask. */
static bool assign_through_mask(lx_value *array, lx_value *items, lx_value *value, enum op op) {
    lx_value *mask = items->count == 1 ? items->items[0] : NULL;
    if (!mask || !mask->ragged || mask->type != LX_BOOL || rank_of(mask) > rank_of(array) || value->ragged ||
        op != OP_NONE)
        return false;
    value = as_type(value, array->type);
    if (rank_of(value) > rank_of(array) - rank_of(mask))
        return false;
    struct ragged spread = *mask->ragged;
    struct expr *same = expr_bool(array->builder->pool, true);
    require_that(array->builder, expr_equal(spread.count, array->ragged->count), LX_INDEX_ERROR,
                 "the index has %e components, but the array has %e", spread.count, array->ragged->count);
    for (int axis = 0; axis < spread.shape.count; axis++)
        same = expr_and(same, expr_equal(spread.shape.items[axis], array->ragged->shape.items[axis]));
    struct verdict verdict = judge(each_component(array->builder, spread.count), same);
    require_that(array->builder, verdict.holds, LX_INDEX_ERROR, "the boolean index does not match component %e",
                 verdict.component);
    while (spread.shape.count < array->ragged->shape.count)
        spread = add_component_axis(&spread, spread.shape.count);
    mask = make_ragged(spread);
    struct walk walk = common_walk(VALUES(array, mask, value), true);
    int rank = spread.shape.count;
    lx_value *rows =
        apply_where(read_rows(mask, &walk, rank), read_rows(value, &walk, rank), read_rows(array, &walk, rank));
    write_rows(array->ragged, &walk, rows, OP_NONE, PUT_UNIQUE);
    return true;
}

/* Python ends r[:, a:b] += v by assigning the view to itself. */
static bool is_same_view(const struct ragged *view, const lx_value *value) {
    const struct ragged *other = value->ragged;
    return other && other->values->storage == view->values->storage && view->values->storage->assignments &&
           other->count == view->count && other->start == view->start && exprs_equal(other->shape, view->shape) &&
           exprs_equal(other->steps, view->steps) && exprs_equal(other->values->map, view->values->map);
}

static void write_selection(const struct selection *selection, lx_value *value, enum op op, unsigned flags) {
    if (selection->list) {
        value = value->ragged ? value : as_type(value, selection->view.values->type);
        struct walk walk = common_walk(VALUES(make_ragged(listed_shape(selection)), value), true);
        struct exprs indices = listed_indices(selection, &walk);
        deposit_at(walk.frame, selection->view.values, indices, read_rows(value, &walk, selection->view.shape.count),
                   op, flags);
    } else if (op != OP_NONE || selection->chosen || !is_same_view(&selection->view, value)) {
        assign_components(&selection->view, value, op, selection->chosen ? flags : PUT_UNIQUE);
    }
}

static void scatter_by_ragged(lx_value *array, lx_value *items, lx_value *value, enum op op, unsigned flags) {
    lx_graph *builder = array->builder;
    if (array->kind != LX_KIND_ARRAY)
        fail(LX_TYPE_ERROR, "'%s' object does not support item assignment", python_type_name(array));
    struct walk walk = walk_over_index(items);
    lx_value *index = with_rows_as_index(items, &walk);
    lx_value *rest = get_item(zeros(builder, resized(with_rank(array, 1)->shape, 0, fixed(builder, 1)), LX_BOOL),
                              with_first(items, make_int(builder, 0)));
    struct ragged spread = *items->items[0]->ragged;
    for (int axis = 0; axis < rank_of(rest); axis++)
        spread = add_component_axis(&spread, spread.shape.count);
    value = value->ragged ? value : as_type(value, array->type);
    if (common_walk(VALUES(make_ragged(spread), value), true).shape.count != walk.shape.count)
        fail(LX_VALUE_ERROR, "the value is ragged along an axis that the index does not have");
    set_item(array, index, read_rows(value, &walk, spread.shape.count), op, flags);
}

void ragged_set(lx_value *array, lx_value *index, lx_value *value, enum op op, unsigned flags) {
    lx_value *items = items_of(index);
    if (!array->ragged) {
        scatter_by_ragged(array, items, value, op, flags);
    } else if (flags & PUT_DROP) {
        fail(LX_UNSUPPORTED, "drop=True works only on a dense array");
    } else if (items->count && is_position(items->items[0])) {
        require_dense(items->count, items->items);
        require_dense(1, &value);
        set_item(component_at(array->ragged, items->items[0]), rest_of(items), value, op, flags);
    } else if (!assign_through_mask(array, items, value, op)) {
        struct selection selection = select_items(array->ragged, spelled_out(items, rank_of(array)));
        write_selection(&selection, value, op, flags);
    }
}
