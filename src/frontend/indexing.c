#include "frontend/indexing.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/reshape.h"
#include "frontend/shapes.h"
#include "frontend/slices.h"
#include "frontend/storage.h"
#include "frontend/views.h"

#include <string.h>

enum { MAX_ITEMS = 2 * LX_MAX_RANK + 1 };

enum item_kind { ITEM_NEW_AXIS, ITEM_ELLIPSIS, ITEM_SLICE, ITEM_INTEGER, ITEM_ARRAY, ITEM_MASK };

struct item {
    enum item_kind kind;
    lx_value *value;
    int axes; /* of the array that it covers */
};

/* A subscript, as array[map][indices...]: each index array or mask has one axis of the frame. */
struct subscript {
    lx_value *array;
    int item_count;
    struct item items[MAX_ITEMS];
    struct exprs frame, map;
    int count;
    struct index {
        lx_value *value;
        int frame_axis, array_axis;
        bool from_mask;
        const char *text;
    } indices[LX_MAX_RANK];
    struct exprs index_shape;
    int place;     /* where the indices' axes go in the result */
    bool copies;   /* it has an array, if only of rank 0 */
    bool ellipsis; /* it was written with one */
};

lx_value *flat_nonzero(lx_value *array) {
    lx_graph *builder = array->builder;
    struct node *mask = contents(flattened(as_type(array, LX_BOOL)));
    lx_value *positions = make_array(builder, graph_nonzero(builder->graph, mask));
    positions->bound = mask->shape.items[0];
    return positions;
}

lx_value *unravel(lx_value *flat, struct exprs shape, bool fortran_order) {
    lx_value *coordinates = make_sequence(flat->builder, LX_KIND_TUPLE, shape.count, NULL);
    for (int left = shape.count - 1; left >= 0; left--) {
        int axis = fortran_order ? shape.count - 1 - left : left;
        struct expr *divisor = expr_max(shape.items[axis], fixed(flat->builder, 1));
        coordinates->items[axis] = left ? apply_size(OP_MODULO, flat, divisor) : detached(flat, LX_KIND_ARRAY);
        coordinates->items[axis]->bound = shape.items[axis];
        coordinates->items[axis]->storage->has_gaps = shape.count > 1;
        flat = left ? apply_size(OP_FLOOR_DIVIDE, flat, divisor) : flat;
    }
    return coordinates;
}

lx_value *subscript_along(int axis, lx_value *index) {
    lx_value *none = make_value(index->builder, LX_KIND_NONE);
    lx_value *subscript = make_sequence(index->builder, LX_KIND_TUPLE, axis + 1, NULL);
    for (int i = 0; i <= axis; i++)
        subscript->items[i] = i < axis ? make_sequence(index->builder, LX_KIND_SLICE, VALUES(none, none, none)) : index;
    return subscript;
}

static struct item classify(lx_value *value) {
    if (value->kind == LX_KIND_NONE)
        return (struct item){ITEM_NEW_AXIS, value, 0};
    if (value->kind == LX_KIND_ELLIPSIS)
        return (struct item){ITEM_ELLIPSIS, value, 0};
    if (value->kind == LX_KIND_SLICE)
        return (struct item){ITEM_SLICE, value, 1};
    if (is_sequence(value) || value->kind == LX_KIND_ARRAY)
        value = as_index_array(value, LX_INDEX_ERROR);
    if (is_numeric(value) && value->type == LX_BOOL)
        return (struct item){ITEM_MASK, value, rank_of(value)};
    if (!is_numeric(value) || !is_integer(value->type))
        fail(LX_INDEX_ERROR, "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or "
                             "boolean arrays are valid indices");
    return (struct item){rank_of(value) ? ITEM_ARRAY : ITEM_INTEGER, value, 1};
}

/* Lists the items, with exactly one ellipsis that covers the axes left over. */
static void read_items(struct subscript *subscript, lx_value *index) {
    int count = index->kind == LX_KIND_TUPLE ? index->count : 1, covered = 0, rank = rank_of(subscript->array);
    struct item *ellipsis = NULL;
    if (count >= MAX_ITEMS)
        fail(LX_INDEX_ERROR, "too many indices for array");
    for (int i = 0; i < count; i++) {
        struct item *item = &subscript->items[i];
        *item = classify(index->kind == LX_KIND_TUPLE ? index->items[i] : index);
        if (item->kind == ITEM_ELLIPSIS && ellipsis)
            fail(LX_INDEX_ERROR, "an index can only have a single ellipsis ('...')");
        ellipsis = item->kind == ITEM_ELLIPSIS ? item : ellipsis;
        covered += item->axes;
        subscript->copies |= item->value->kind == LX_KIND_ARRAY;
    }
    if (covered > rank)
        fail(LX_INDEX_ERROR, "too many indices for array: array is %d-dimensional, but %d were indexed", rank, covered);
    subscript->ellipsis = ellipsis;
    subscript->item_count = count + !ellipsis;
    *(ellipsis ? ellipsis : &subscript->items[count]) = (struct item){ITEM_ELLIPSIS, NULL, rank - covered};
}

/* Returns the new axis's coordinate. */
static struct expr *add_axis(struct subscript *subscript, struct expr *size) {
    struct expr *coordinate = axis_variable(subscript->frame.count, size);
    subscript->frame.items[subscript->frame.count++] = size;
    return coordinate;
}

static struct expr *add_index(struct subscript *subscript, lx_value *index, struct expr *size, int axis, bool mask) {
    struct expr *coordinate = add_axis(subscript, size);
    subscript->indices[subscript->count++] =
        (struct index){index, subscript->frame.count - 1, axis, mask, index->builder->text};
    return coordinate;
}

/* The axes under a mask become one, indexed by the flat positions of the mask's true elements. */
static void add_mask(struct subscript *subscript, lx_value *mask, int axis) {
    lx_graph *builder = mask->builder;
    struct exprs covered = exprs_slice(builder->pool, subscript->array->shape, axis, axis + rank_of(mask));
    for (int i = 0; i < covered.count; i++) {
        struct expr *size = mask->shape.items[i];
        require_that(builder, expr_or(expr_equal(size, covered.items[i]), equals(size, 0)), LX_INDEX_ERROR,
                     "boolean index did not match indexed array along axis %d; size of axis is %e but size of "
                     "corresponding boolean axis is %e",
                     axis + i, covered.items[i], size);
    }
    lx_value *index =
        covered.count ? flat_nonzero(mask) : zeros(builder, SHAPE(builder, expr_cast(truth_of(mask), LX_I64)), LX_I64);
    struct expr *size = exprs_product(builder->pool, covered);
    struct expr *flat = add_index(subscript, index, size, axis, true);
    struct exprs map =
        map_at(builder->pool, map_reshape(builder->pool, covered, SHAPE(builder, size)), SHAPE(builder, flat));
    for (int i = 0; i < covered.count; i++)
        subscript->map.items[axis + i] = map.items[i];
}

static void add_item(struct subscript *subscript, const struct item *item, int axis) {
    lx_graph *builder = subscript->array->builder;
    struct expr **sizes = subscript->array->shape.items, **map = subscript->map.items;
    switch (item->kind) {
    case ITEM_NEW_AXIS: add_axis(subscript, fixed(builder, 1)); break;
    case ITEM_ELLIPSIS:
        for (int i = axis; i < axis + item->axes; i++)
            map[i] = add_axis(subscript, sizes[i]);
        break;
    case ITEM_SLICE: {
        struct span span = resolve_slice(item->value, sizes[axis]);
        map[axis] = expr_add(span.start, expr_multiply(add_axis(subscript, span.length), span.step));
        break;
    }
    case ITEM_INTEGER: map[axis] = resolve_position(builder, as_index(item->value), sizes[axis], axis); break;
    case ITEM_ARRAY: map[axis] = add_index(subscript, item->value, sizes[axis], axis, false); break;
    case ITEM_MASK: add_mask(subscript, item->value, axis); break;
    }
}

/* The indices' axes stay where they are if the arrays, masks and integers are side by side, and else go first. */
static int place_of_indices(const struct subscript *subscript) {
    int first = -1, last = -1, count = 0;
    for (int i = 0; i < subscript->item_count; i++) {
        if (subscript->items[i].kind < ITEM_INTEGER)
            continue;
        first = first < 0 ? i : first;
        last = i;
        count++;
    }
    return last - first + 1 == count ? subscript->indices[0].frame_axis : 0;
}

static void broadcast_indices(struct subscript *subscript) {
    lx_graph *builder = subscript->array->builder;
    for (int i = 0; i < subscript->count; i++) {
        struct exprs before = subscript->index_shape, shape = subscript->indices[i].value->shape;
        struct expr *possible = expr_bool(builder->pool, true);
        subscript->index_shape = broadcast_shapes(builder, before, shape, &possible);
        require_that(builder, possible, LX_INDEX_ERROR,
                     "shape mismatch: indexing arrays could not be broadcast together with shapes %S %S", before,
                     shape);
    }
    require_rank(subscript->index_shape.count + subscript->frame.count - subscript->count);
}

/* Only index arrays can be dropped, so integers become those. Beside an array, a Python int means what it always does.
 */
static void make_droppable(struct subscript *subscript) {
    for (struct item *item = subscript->items; item < subscript->items + subscript->item_count; item++)
        if (item->kind == ITEM_INTEGER && (item->value->kind != LX_KIND_NUMBER || !subscript->copies))
            *item = (struct item){ITEM_ARRAY, as_array(item->value), 1};
}

/* The source of one of a subscript's items, if they are written out with commas between, and else all of it. */
static const char *item_text(lx_graph *builder, const char *whole, int item, int count) {
    const char *start = whole, *end = NULL;
    int commas = 0, depth = 0;
    for (const char *at = whole; at && *at; at++) {
        depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
        if (*at != ',' || depth)
            continue;
        end = commas == item ? at : end;
        start = ++commas == item ? at + 1 + strspn(at + 1, " ") : start;
    }
    if (!commas || commas != count - 1)
        return whole;
    return end ? arena_format(&builder->arena, "%.*s", (int)(end - start), start) : start;
}

static struct subscript *resolve(lx_value *array, lx_value *index, unsigned flags) {
    lx_graph *builder = array->builder;
    struct subscript *subscript = NEW(&builder->arena, struct subscript, 1);
    subscript->array = array;
    subscript->frame = (struct exprs){0, exprs_create(builder->pool, LX_MAX_RANK).items};
    subscript->map = exprs_create(builder->pool, rank_of(array));
    read_items(subscript, index);
    if (flags & PUT_DROP)
        make_droppable(subscript);
    const char *whole = builder->text;
    for (int i = 0, axis = 0; i < subscript->item_count; axis += subscript->items[i++].axes) {
        builder->text = item_text(builder, whole, i, subscript->item_count - !subscript->ellipsis);
        add_item(subscript, &subscript->items[i], axis);
    }
    builder->text = whole;
    broadcast_indices(subscript);
    subscript->place = subscript->count ? place_of_indices(subscript) : 0;
    return subscript;
}

void check_positions(lx_value *index, struct expr *size, struct expr *when, int axis) {
    if (index->bound != size || index->storage->assignments)
        require_indices(index->builder, contents(index), size, when,
                        "index %e is out of bounds for axis %d with size %e", axis);
}

/* NumPy looks at no index when the index arrays broadcast to nothing. */
static struct node **checked_indices(const struct subscript *subscript, bool check) {
    lx_graph *builder = subscript->array->builder;
    struct node **nodes = NEW(&builder->arena, struct node *, subscript->count);
    for (int i = 0; i < subscript->count; i++) {
        lx_value *index = subscript->indices[i].value;
        struct expr *size = subscript->frame.items[subscript->indices[i].frame_axis];
        nodes[i] = contents(index);
        if (!check || subscript->indices[i].from_mask)
            continue;
        struct expr *when = exprs_equal(index->shape, subscript->index_shape)
                                ? expr_bool(builder->pool, true)
                                : is_positive(exprs_product(builder->pool, subscript->index_shape));
        const char *whole = builder->text;
        builder->text = subscript->indices[i].text;
        check_positions(index, size, when, subscript->indices[i].array_axis);
        builder->text = whole;
    }
    return nodes;
}

/* The order of the frame's axes that has the indexed ones first. */
static int *indexed_first(const struct subscript *subscript) {
    int *axes = NEW(&subscript->array->builder->arena, int, subscript->frame.count);
    for (int axis = 0, indexed = 0, other = subscript->count; axis < subscript->frame.count; axis++) {
        bool is_indexed = indexed < subscript->count && subscript->indices[indexed].frame_axis == axis;
        axes[is_indexed ? indexed++ : other++] = axis;
    }
    return axes;
}

/* Exchanges the first `first` axes with the `second` after them. */
static lx_value *exchange_axes(lx_value *array, int first, int second) {
    if (!first || !second)
        return array;
    int axes[LX_MAX_RANK] = {0};
    for (int axis = 0; axis < rank_of(array); axis++)
        axes[axis] = axis < first + second ? (axis + first) % (first + second) : axis;
    struct node *moved = graph_transpose(array->builder->graph, contents(array), axes);
    return make_array(array->builder, moved);
}

lx_value *get_item(lx_value *array, lx_value *index) {
    lx_graph *builder = array->builder;
    struct subscript *subscript = resolve(array, index, 0);
    lx_value *view = view_of(array, subscript->frame, subscript->map);
    if (subscript->count == 0 && rank_of(view) == 0 && !subscript->ellipsis)
        return detached(view, LX_KIND_SCALAR);
    if (subscript->count == 0)
        return subscript->copies ? detached(view, LX_KIND_ARRAY) : view;
    struct node **indices = checked_indices(subscript, true);
    struct node *source = contents(permute_axes(view, indexed_first(subscript)));
    struct node *node = graph_gather(builder->graph, source, subscript->count, indices, subscript->index_shape);
    lx_value *result = exchange_axes(make_array(builder, node), subscript->index_shape.count, subscript->place);
    if (subscript->place)
        result->storage->c_order = expr_bool(builder->pool, false);
    return result;
}

lx_value *fit_value(lx_value *value, lx_type type, struct exprs shape) {
    lx_graph *builder = value->builder;
    value = as_type(value, type);
    require_that(builder, broadcasts_to(builder, value->shape, shape), LX_VALUE_ERROR,
                 "could not broadcast input array from shape %S into shape %S", value->shape, shape);
    return value;
}

static bool is_same_view(lx_value *value, const struct subscript *subscript) {
    lx_value *array = subscript->array;
    return value->storage == array->storage && subscript->count == 0 && exprs_equal(value->shape, subscript->frame) &&
           exprs_equal(value->map, map_at(array->builder->pool, array->map, subscript->map));
}

static struct exprs selected_shape(const struct subscript *subscript, const int *axes) {
    struct pool *pool = subscript->array->builder->pool;
    struct exprs others = exprs_create(pool, subscript->frame.count - subscript->count);
    for (int i = 0; i < others.count; i++)
        others.items[i] = subscript->frame.items[axes[subscript->count + i]];
    return splice(pool, others, subscript->place, subscript->place, subscript->index_shape);
}

/* Gives a value the order of axes of an index_put, where the indices' come first. */
static lx_value *with_indices_first(lx_value *value, const struct subscript *subscript, int rank) {
    int first = subscript->place, second = subscript->index_shape.count;
    if (!first || rank_of(value) <= rank - first - second)
        return value;
    while (rank_of(value) > rank)
        value = pick_axis(value, 0, fixed(value->builder, 0));
    return exchange_axes(with_rank(value, rank), first, second);
}

void set_item(lx_value *array, lx_value *index, lx_value *value, enum op op, unsigned flags) {
    struct subscript *subscript = resolve(array, index, flags);
    /* Python ends x[a:b] += v by assigning the view to itself. */
    if (op == OP_NONE && !array->frozen && array->storage->assignments && is_same_view(value, subscript))
        return;
    int *axes = indexed_first(subscript);
    struct exprs shape = selected_shape(subscript, axes);
    /* NumPy stores one bool by asking for the value's truth, which an array of one element has. */
    if (shape.count == 0 && !subscript->ellipsis && array->type == LX_BOOL && value->kind == LX_KIND_ARRAY)
        value = only_element(value, LX_VALUE_ERROR, "setting an array element with a sequence");
    if (shape.count == 0 && !subscript->ellipsis && (is_sequence(value) || rank_of(value))) {
        /* NumPy's class is that of the conversion that it tries. */
        bool by_type = is_complex(array->type) || (is_integer(array->type) && is_sequence(value));
        fail(by_type ? LX_TYPE_ERROR : LX_VALUE_ERROR, "setting an array element with a sequence");
    }
    if (op == OP_NONE && subscript->count == 0)
        value = as_element(value, array->type);
    if (op == OP_NONE && subscript->items[0].kind == ITEM_MASK && subscript->item_count == 2 && !subscript->ellipsis &&
        shape.count == 1 && rank_of(value) > 1)
        require_that(
            array->builder,
            equals(exprs_product(array->builder->pool, (struct exprs){rank_of(value) - 1, value->shape.items}), 1),
            LX_TYPE_ERROR, "a value assigned through a mask must have 0 or 1 dimensions, not shape %S", value->shape);
    value = with_indices_first(fit_value(value, array->type, shape), subscript, shape.count);
    struct assignment assignment = {.frame = subscript->frame, .map = subscript->map, .count = subscript->count};
    assignment.indices = checked_indices(subscript, !(flags & PUT_DROP));
    assignment.index_shape = subscript->index_shape;
    assignment.value = contents(value);
    assignment.op = op;
    assignment.flags = flags | (subscript->count == 1 && subscript->indices[0].from_mask ? PUT_UNIQUE : 0);
    if (subscript->count && axes[subscript->count - 1] != subscript->count - 1)
        assignment.axes = axes;
    store(array, assignment);
}

lx_value *gather_axis(lx_value *array, int axis, lx_value *indices) {
    require_rank(rank_of(array) - 1 + rank_of(indices));
    struct node *source = contents(move_axis(array, axis, 0)), *index = contents(indices);
    struct node *node = graph_gather(array->builder->graph, source, 1, &index, index->shape);
    return exchange_axes(make_array(array->builder, node), rank_of(indices), axis);
}

void scatter_rows(lx_value *array, lx_value *indices, lx_value *value, enum op op, unsigned flags) {
    struct node *index = contents(indices);
    struct assignment assignment = {.frame = array->shape, .count = 1, .indices = &index, .op = op, .flags = flags};
    assignment.map = map_identity(array->builder->pool, array->shape);
    assignment.index_shape = index->shape;
    assignment.value = contents(as_type(value, array->type));
    store(array, assignment);
}
