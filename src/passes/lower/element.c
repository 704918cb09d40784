/* One element of a node, as an expression: this is where fusion happens. */
#include "ir/fold.h"
#include "passes/lower/lowering.h"

/* Comparing a vector of values with each of so few sorted elements is quicker than halving. */
enum { COUNTED_BYTES = 255 };

struct exprs broadcast_coordinates(struct pool *pool, const struct node *node, struct exprs shape,
                                   struct exprs coordinates) {
    if (exprs_equal(node->shape, shape))
        return coordinates;
    return map_at(pool, map_broadcast(pool, node->shape, shape), coordinates);
}

static struct expr *load(struct draft *draft, struct buffer *buffer, struct exprs coordinates) {
    PUSH(draft->lowering->arena, draft->reads, (struct read){buffer, coordinates});
    return expr_load_at(draft->lowering->pool, buffer, coordinates);
}

static struct expr *constant_at(struct pool *pool, lx_type type, const void *data, int64_t place) {
    if (!is_complex(type))
        return expr_constant(pool, type, element_value(type, data, place));
    return expr_apply(OP_COMPLEX, type, constant_at(pool, part_type(type), data, 2 * place),
                      constant_at(pool, part_type(type), data, 2 * place + 1), NULL);
}

static struct expr *constant_element(struct draft *draft, struct node *node, struct exprs coordinates) {
    static const int64_t zeros[2];
    struct pool *pool = draft->lowering->pool;
    int64_t count = node->kind == NODE_EMPTY ? 0 : exprs_product(pool, node->shape)->value;
    if (count <= 1)
        return constant_at(pool, node->type, count ? node->data : zeros, 0);
    struct expr *place = offset_of(pool, coordinates, contiguous_strides(pool, node->shape, 1));
    if (is_constant(place) && place->value >= 0 && place->value < count)
        return constant_at(pool, node->type, node->data, place->value);
    struct buffer *buffer = add_buffer(draft->lowering, BUFFER_CONSTANT, node->type, node->shape);
    buffer->data = node->data;
    buffer->linked = is_linked(node->blob) ? node->blob : NULL;
    state_of(draft->lowering, node)->buffer = buffer;
    return load(draft, buffer, coordinates);
}

/* A sum with a number that is known on entry, as index arithmetic if that number may be taken to be moderate. */
static struct expr *without_wrapping(struct speculation *speculation, struct expr *sum) {
    for (int side = 0; sum->op == OP_ADD && side < 2; side++) {
        struct expr *number = sum->operands[side], *most = expr_int(sum->pool, MAX_ELEMENTS);
        if (!is_known_on_entry(number))
            continue;
        struct expr *moderate = expr_max(expr_min(number, most), expr_scale(most, -1));
        if (speculate(speculation, expr_equal(moderate, number)))
            return expr_apply(OP_ADD, LX_I64, moderate, sum->operands[!side], NULL);
    }
    return sum;
}

static struct expr *applied_element(struct draft *draft, struct node *node, struct exprs coordinates) {
    struct expr *operands[3] = {0};
    for (int i = 0; i < node->count; i++)
        operands[i] =
            element(draft, node->operands[i],
                    broadcast_coordinates(draft->lowering->pool, node->operands[i], node->shape, coordinates));
    if (node->op == OP_MODULO && node->type == LX_I64)
        operands[0] = without_wrapping(draft->lowering->speculation, operands[0]);
    /* Dividing by a positive size is index arithmetic, which has no edge cases and knows its range. */
    if ((node->op == OP_FLOOR_DIVIDE || node->op == OP_MODULO) && node->type == LX_I64 &&
        speculate(draft->lowering->speculation, expr_less(expr_int(operands[1]->pool, 0), operands[1])) &&
        (operands[0]->op == OP_LOAD || has_bounds(operands[0])))
        return (node->op == OP_MODULO ? expr_remainder : expr_quotient)(operands[0], operands[1]);
    return expr_apply(node->op, node->type, operands[0], operands[1], operands[2]);
}

static struct expr *piecewise_element(struct draft *draft, struct node *node, struct exprs coordinates) {
    struct expr *condition = expr_at(node->expr, coordinates);
    if (is_constant(condition))
        return element(draft, node->operands[!condition->value], coordinates);
    draft->conditional++;
    struct expr *first = element(draft, node->operands[0], coordinates);
    struct expr *second = element(draft, node->operands[1], coordinates);
    draft->conditional--;
    return expr_if(condition, first, second);
}

static struct expr *optional_element(struct draft *draft, struct node *source, struct exprs coordinates) {
    static const int64_t zeros[2];
    struct expr *first = coordinates.items[0], *wanted = expr_less_equal(expr_int(first->pool, 0), first);
    if (first->op == OP_SELECT && is_value(first->operands[2], -1)) {
        wanted = first->operands[0];
        coordinates.items[0] = first->operands[1];
    }
    draft->conditional++;
    struct expr *found = element(draft, source, coordinates);
    draft->conditional--;
    return expr_if(wanted, found, constant_at(first->pool, source->type, zeros, 0));
}

static struct expr *gathered_element(struct draft *draft, struct node *node, struct exprs coordinates) {
    struct pool *pool = draft->lowering->pool;
    struct node *source = node->operands[0];
    int indices = node->count - 1, rank = node->shape.count - (source->shape.count - indices);
    struct exprs shape = exprs_slice(pool, node->shape, 0, rank), at = exprs_slice(pool, coordinates, 0, rank);
    struct exprs chosen = exprs_create(pool, indices);
    for (int i = 0; i < indices; i++) {
        struct node *index = node->operands[i + 1];
        struct exprs place = broadcast_coordinates(pool, index, shape, at);
        chosen.items[i] = node->flags & INDICES_EXACT ? exact_index(draft, index, place)
                                                      : checked_index(draft, index, place, source->shape.items[i]);
    }
    chosen = exprs_join(pool, chosen, exprs_slice(pool, coordinates, rank, coordinates.count));
    return node->flags & GATHER_OPTIONAL && indices ? optional_element(draft, source, chosen)
                                                    : element(draft, source, chosen);
}

struct expr *sorts_before(struct expr *a, struct expr *b) {
    if (is_float(a->type))
        return expr_and(expr_not(expr_less_equal(b, a)), expr_not(expr_is_nan(a)));
    if (!is_complex(a->type))
        return expr_less(a, b);
    struct expr *keys[2][3];
    for (int side = 0; side < 2; side++) {
        keys[side][1] = expr_apply(OP_REAL, part_type(a->type), side ? b : a, NULL, NULL);
        keys[side][2] = expr_apply(OP_IMAG, part_type(a->type), side ? b : a, NULL, NULL);
        keys[side][0] = expr_add(expr_scale(expr_cast(expr_is_nan(keys[side][1]), LX_I64), 2),
                                 expr_cast(expr_is_nan(keys[side][2]), LX_I64));
    }
    struct expr *before = expr_bool(a->pool, false);
    for (int key = 2; key >= 0; key--)
        before = expr_or(sorts_before(keys[0][key], keys[1][key]),
                         expr_and(expr_not(sorts_before(keys[1][key], keys[0][key])), before));
    return before;
}

static struct expr *searched_element(struct draft *draft, struct node *node, struct exprs coordinates) {
    struct node *sorted = node->operands[0];
    struct expr *value = element(draft, node->operands[1], coordinates),
                *place = fresh_variable(sorted->shape.items[0]);
    draft->conditional++;
    struct expr *probed = element(draft, sorted, exprs_slice(place->pool, (struct exprs){1, &place}, 0, 1));
    draft->conditional--;
    struct expr *passes =
        node->flags & SEARCH_RIGHT ? expr_not(sorts_before(value, probed)) : sorts_before(probed, value);
    struct expr *count = sorted->shape.items[0];
    struct speculation *speculation = draft->lowering->speculation;
    if (speculation->plan->device != LX_CPU || is_constant(place) ||
        !speculate(speculation,
                   expr_less_equal(
                       count, expr_int(count->pool, COUNTED_BYTES / alignment_of_type(working_type(value->type))))))
        return expr_partition_point(count, place, passes);
    lx_type type = integer_type(alignment_of_type(working_type(value->type)), false);
    return expr_min(
        expr_cast(fold_range(OP_ADD, type, ORDER_SEQUENTIAL, place, expr_int(count->pool, 0), count, passes), LX_I64),
        count);
}

static struct expr *computed_element(struct draft *draft, struct node *node, struct exprs coordinates) {
    struct lowering *lowering = draft->lowering;
    switch (node->kind) {
    case NODE_CONSTANT:
    case NODE_EMPTY: return constant_element(draft, node, coordinates);
    case NODE_INDEX: return expr_at(node->expr, coordinates);
    case NODE_VIEW:
    case NODE_TRANSPOSE:
        return element(draft, node->operands[0], map_at(lowering->pool, view_map(lowering->graph, node), coordinates));
    case NODE_APPLY: return applied_element(draft, node, coordinates);
    case NODE_PIECEWISE: return piecewise_element(draft, node, coordinates);
    case NODE_GATHER: return gathered_element(draft, node, coordinates);
    case NODE_REDUCE: return unrolled_reduction(draft, node, coordinates);
    case NODE_COUNT: return count_mask(lowering, node->operands[0]);
    case NODE_NONZERO:
    case NODE_SEGMENTS: return walked_element(draft, node, coordinates.items[0]);
    case NODE_WITHIN: return position_within(draft, node, coordinates, NULL);
    case NODE_SEARCH: return searched_element(draft, node, coordinates);
    default: fail(LX_INTERNAL_ERROR, "node %d cannot be lowered", node->id);
    }
}

struct expr *element(struct draft *draft, struct node *node, struct exprs coordinates) {
    int key[LX_MAX_RANK + 1] = {2 * node->id + (draft->conditional != 0)};
    for (int axis = 0; axis < coordinates.count; axis++)
        key[axis + 1] = coordinates.items[axis]->id;
    void **slot = table_slot(&draft->elements, key, sizeof *key * (size_t)(coordinates.count + 1));
    struct buffer *buffer = state_of(draft->lowering, node)->buffer;
    if (!*slot)
        *slot = buffer ? load(draft, buffer, coordinates) : computed_element(draft, node, coordinates);
    return *slot;
}

struct expr *piece_element(struct draft *draft, struct node *node, struct exprs coordinates) {
    static const int64_t zeros[2];
    struct lowering *lowering = draft->lowering;
    if (state_of(lowering, node)->buffer || !(is_view(node) || node->kind == NODE_PIECEWISE))
        return element(draft, node, coordinates);
    struct expr *condition = expr_bool(lowering->pool, true), *first, *second;
    draft->conditional++;
    if (is_view(node)) {
        struct exprs at = map_at(lowering->pool, view_map(lowering->graph, node), coordinates);
        for (int axis = 0; axis < at.count; axis++)
            condition = expr_and(condition, expr_and(expr_less_equal(expr_int(lowering->pool, 0), at.items[axis]),
                                                     expr_less(at.items[axis], node->operands[0]->shape.items[axis])));
        first = element(draft, node->operands[0], at);
        second = constant_at(lowering->pool, node->type, zeros, 0);
    } else {
        condition = expr_at(node->expr, coordinates);
        first = piece_element(draft, node->operands[0], coordinates);
        second = piece_element(draft, node->operands[1], coordinates);
    }
    draft->conditional--;
    return expr_if(condition, first, second);
}
