/* Gathers and indexed writes. */
#include "export/exporter.h"

static void **gathered_slot(struct exporter *exporter, const struct node *index, const struct expr *size) {
    return table_slot(&exporter->gathered, (int[]){index->id, size->id}, 2 * sizeof(int));
}

bool is_checked(struct exporter *exporter, const struct node *index, const struct expr *size) {
    return *gathered_slot(exporter, index, size) != NULL;
}

static struct tensor index_of(struct exporter *exporter, struct node *index, struct exprs shape) {
    return expand(exporter, cast(exporter, tensor_of(exporter, index), LX_I64), index->shape, shape);
}

static struct tensor stacked(struct exporter *exporter, struct tensors indices, int rank) {
    struct tensors columns = {0};
    for (int i = 0; i < indices.count; i++)
        PUSH(exporter->writer.arena, columns, EMIT(LX_I64, "Unsqueeze", indices.items[i], single(exporter, rank)));
    return concat(exporter, rank, columns);
}

/* The axis of its source that a view brings to the front while it keeps the others in order, or 0. */
static int moved_axis(struct exporter *exporter, const struct node *view) {
    if (!is_view(view))
        return 0;
    struct exprs map = view_map(exporter->graph, view), axes = map_identity(exporter->pool, view->shape);
    struct exprs from = view->operands[0]->shape;
    for (int axis = 1; axis < map.count && map.count == axes.count; axis++) {
        bool matches = true;
        for (int i = 0; i < map.count; i++) {
            int to = i == axis ? 0 : i < axis ? i + 1 : i;
            matches = matches && map.items[i] == axes.items[to] && from.items[i] == view->shape.items[to];
        }
        if (matches)
            return axis;
    }
    return 0;
}

static struct tensor gather_along(struct exporter *exporter, const struct node *node, struct tensor index, int rank) {
    struct node *source = node->operands[0];
    int axis = moved_axis(exporter, source), order[LX_MAX_RANK];
    struct tensor data = tensor_of(exporter, axis ? source->operands[0] : source);
    for (int i = 0; i < node->shape.count; i++)
        order[i] = i < rank ? axis + i : i < rank + axis ? i - rank : i;
    return transpose(exporter, EMIT(node->type, FORMAT("Gather axis=%d", axis), data, index), node->shape.count, order);
}

struct tensor export_gather(struct exporter *exporter, const struct node *node) {
    struct node *source = node->operands[0];
    int count = node->count - 1, rank = node->shape.count - (source->shape.count - count);
    struct tensors indices = {0};
    for (int i = 0; i < count; i++) {
        struct node *index = node->operands[i + 1];
        PUSH(exporter->writer.arena, indices, index_of(exporter, index, (struct exprs){rank, node->shape.items}));
        if (index->type != LX_U64)
            *gathered_slot(exporter, index, source->shape.items[i]) = index;
    }
    if (count == 0)
        return expand(exporter, tensor_of(exporter, source), source->shape, node->shape);
    if (count == 1)
        return gather_along(exporter, node, indices.items[0], rank);
    return EMIT(node->type, "GatherND", tensor_of(exporter, source), stacked(exporter, indices, rank));
}

/* ONNX Runtime shares the items of a ScatterND among threads, and so loses updates of a row that two of them name. */
struct tensor combine_rows(struct exporter *exporter, enum op op, struct tensor base, int rank, struct tensor rows,
                           struct tensor updates) {
    static const char *const reductions[OP_COUNT] = {
        [OP_ADD] = "add", [OP_MULTIPLY] = "mul", [OP_MAX] = "max", [OP_MIN] = "min"};
    if (op == OP_SUBTRACT)
        return combine_rows(exporter, OP_ADD, base, rank, rows, APPLY(OP_NEGATE, updates));
    if (base.type == LX_BOOL)
        op = op == OP_ADD || op == OP_OR ? OP_MAX : op == OP_AND ? OP_MIN : op;
    if (!reductions[op] || is_complex(base.type))
        refuse(exporter, "a scatter that combines %s elements by %s", types[base.type].numpy_name, ops[op].name);
    lx_type wide = base.type == LX_BOOL ? LX_U8 : is_narrow_float(base.type) ? LX_F32 : base.type;
    updates = cast(exporter, updates, wide);
    struct tensor old = cast(exporter, base, wide), places = rows;
    for (int axis = 1; axis < rank; axis++)
        places = EMIT(LX_I64, "Unsqueeze", places, single(exporter, axis));
    places = rank > 1 ? EMIT(LX_I64, "Expand", places, EMIT(LX_I64, "Shape", updates)) : places;
    struct tensor result = EMIT(wide, FORMAT("ScatterElements reduction=%s", reductions[op]), old, places, updates);
    if (is_float(wide) && (op == OP_MAX || op == OP_MIN)) {
        /* ONNX does not say that these two pass NaN on, so any is added afterwards. Adding -0 changes nothing. */
        struct tensor nothing = APPLY(OP_NEGATE, NUMBER(wide, 0));
        result = combine_rows(exporter, OP_ADD, result, rank, rows,
                              EMIT(wide, "Where", is_nan(exporter, updates), updates, nothing));
        result = EMIT(wide, "Where", is_nan(exporter, old), old, result);
    }
    return cast(exporter, result, base.type);
}

/* A write as a list: one index on each indexed axis, and one slice of values, for each of its items. */
struct items {
    struct tensors indices;
    struct tensor updates;
};

static void keep_only(struct exporter *exporter, struct items *items, struct tensor mask) {
    for (int i = 0; i < items->indices.count; i++)
        items->indices.items[i] = EMIT(LX_I64, "Compress axis=0", items->indices.items[i], mask);
    items->updates = EMIT(items->updates.type, "Compress axis=0", items->updates, mask);
}

static void drop_out_of_range(struct exporter *exporter, const struct node *node, struct items *items) {
    struct tensor inside = {0};
    for (int i = 0; i < items->indices.count; i++) {
        struct tensor index = items->indices.items[i], size = SIZE(node->frame.items[i]);
        struct tensor fits =
            APPLY(OP_AND, APPLY(OP_LESS_EQUAL, integer(exporter, 0), index), APPLY(OP_LESS, index, size));
        inside = i ? APPLY(OP_AND, inside, fits) : fits;
    }
    keep_only(exporter, items, inside);
}

static struct expr *place_count(struct exporter *exporter, const struct node *node) {
    return exprs_product(exporter->pool, (struct exprs){node->count - 2, node->frame.items});
}

/* Where each item goes, with the indexed axes taken as one. No index is checked. */
static struct tensor flat_places(struct exporter *exporter, const struct node *node, const struct items *items) {
    struct tensor place = {0};
    for (int i = 0; i < items->indices.count; i++) {
        struct tensor size = SIZE(node->frame.items[i]), index = APPLY(OP_MODULO, items->indices.items[i], size);
        place = i ? APPLY(OP_ADD, APPLY(OP_MULTIPLY, place, size), index) : index;
    }
    return place;
}

/* ONNX forbids two items for one place. Each place notes the last item that names it, and only those stay. */
static void keep_the_last(struct exporter *exporter, const struct node *node, struct items *items) {
    struct tensor place = flat_places(exporter, node, items);
    struct tensor numbers = range(exporter, EMIT(LX_I64, "Size", place));
    struct tensor last = fill(exporter, integer(exporter, 0), SHAPE(place_count(exporter, node)));
    last = EMIT(LX_I64, "ScatterElements reduction=max", last, place, numbers);
    keep_only(exporter, items, APPLY(OP_EQUAL, EMIT(LX_I64, "Gather", last, place), numbers));
}

/* Whether every item has the same values, so that it cannot matter which of two is written. */
static bool is_uniform(const struct node *value, int slice_rank) {
    for (int axis = 0; axis < value->shape.count - slice_rank; axis++)
        if (!is_value(value->shape.items[axis], 1))
            return false;
    return true;
}

static struct tensor combine_items(struct exporter *exporter, const struct node *node, struct tensor target,
                                   const struct items *items) {
    struct exprs slice = exprs_slice(exporter->pool, node->frame, items->indices.count, node->frame.count);
    struct exprs flat = exprs_join(exporter->pool, SHAPE(place_count(exporter, node)), slice);
    struct tensor rows = items->indices.count == 1 ? items->indices.items[0] : flat_places(exporter, node, items);
    target = combine_rows(exporter, node->op, reshape(exporter, target, node->frame, flat), flat.count, rows,
                          items->updates);
    return reshape(exporter, target, flat, node->frame);
}

static struct tensor put_by_index(struct exporter *exporter, const struct node *node, struct tensor target) {
    struct pool *pool = exporter->pool;
    struct node *value = node->operands[node->count - 1];
    int count = node->count - 2;
    struct exprs index_shape = put_index_shape(pool, node), list = SHAPE(exprs_product(pool, index_shape));
    struct exprs slice = exprs_slice(pool, node->frame, count, node->frame.count);
    struct exprs shape = exprs_join(pool, index_shape, slice);
    struct items items = {.updates = expand(exporter, tensor_of(exporter, value), value->shape, shape)};
    items.updates = reshape(exporter, items.updates, shape, exprs_join(pool, list, slice));
    bool contested = node->op == OP_NONE && !(node->flags & PUT_UNIQUE) && !is_value(list.items[0], 1) &&
                     !is_uniform(value, slice.count);
    bool checks = !contested && !(node->flags & PUT_DROP) && (node->op == OP_NONE || count == 1);
    for (int i = 0; i < count; i++) {
        struct node *index = node->operands[i + 1];
        PUSH(pool->arena, items.indices, reshape(exporter, index_of(exporter, index, index_shape), index_shape, list));
        if (checks && index->type != LX_U64)
            *gathered_slot(exporter, index, node->frame.items[i]) = index;
    }
    if (node->flags & PUT_DROP)
        drop_out_of_range(exporter, node, &items);
    if (contested)
        keep_the_last(exporter, node, &items);
    if (node->op != OP_NONE)
        return combine_items(exporter, node, target, &items);
    return EMIT(target.type, "ScatterND", target, stacked(exporter, items.indices, 1), items.updates);
}

struct tensor export_put(struct exporter *exporter, const struct node *node) {
    struct node *value = node->operands[node->count - 1];
    struct tensor base = tensor_of(exporter, node->operands[0]);
    struct tensor target = take(exporter, base, node->shape, node->frame, node->map, false);
    if (node->count > 2)
        target = put_by_index(exporter, node, target);
    else if (node->op != OP_NONE)
        target = APPLY(node->op, target, tensor_of(exporter, value));
    else
        target = expand(exporter, tensor_of(exporter, value), value->shape, node->frame);
    return place(exporter, base, node->shape, node->frame, node->map, target);
}
