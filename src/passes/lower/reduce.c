/* Reductions. The order in which floats are added depends on the graph and the sizes alone: blocks of a
 * fixed length first, and then their totals one by one, in double precision. */
#include "passes/lower/lowering.h"

enum { LANE_BLOCK = 2048, SEQUENTIAL_BLOCK = 64 };

/* Shorter rows are reduced in order, many at a time. */
enum { SHORT_ROW = 32 };

/* In a shorter row, a search gains less from stopping early than the branch costs. */
enum { LONG_SEARCH = 256 };

static struct exprs with_last(struct pool *pool, struct exprs list, struct expr *last) {
    return exprs_join(pool, list, (struct exprs){1, &last});
}

struct expr *reduced_element(struct draft *draft, struct node *source, struct exprs outer, struct expr *place) {
    struct pool *pool = draft->lowering->pool;
    struct exprs reduced = exprs_slice(pool, source->shape, outer.count, source->shape.count);
    struct exprs flat = with_last(pool, (struct exprs){0}, exprs_product(pool, reduced));
    struct exprs inner = map_at(pool, map_reshape(pool, reduced, flat), (struct exprs){1, &place});
    return element(draft, source, exprs_join(pool, outer, inner));
}

static struct expr *reduced_length(struct pool *pool, const struct node *reduce) {
    struct exprs shape = reduce->operands[0]->shape;
    return exprs_product(pool, exprs_slice(pool, shape, reduce->shape.count, shape.count));
}

struct expr *unrolled_reduction(struct draft *draft, struct node *reduce, struct exprs coordinates) {
    struct pool *pool = draft->lowering->pool;
    struct exprs terms = exprs_create(pool, (int)reduced_length(pool, reduce)->value);
    for (int i = 0; i < terms.count; i++)
        terms.items[i] = reduced_element(draft, reduce->operands[0], coordinates, expr_int(pool, i));
    struct expr *total = reduce->op == OP_MIN ? search_terms(terms) : NULL;
    if (total)
        return total;
    total = identity_of(pool, reduce->op, working_type(reduce->type));
    for (int i = 0; i < terms.count; i++)
        total = fold_step(reduce->op, total, terms.items[i]);
    return expr_cast(total, reduce->type);
}

/* How the loads in a value move with a variable. */
struct motion {
    bool steps;   /* all that move do so by a few elements */
    bool divides; /* the variable is taken apart into coordinates */
};

static struct motion motion_of(struct expr *value, struct expr *variable) {
    struct motion motion = {true, false};
    struct exprs loads = exprs_loads(value->pool, (struct exprs){1, &value});
    for (int i = 0; i < loads.count && !is_constant(variable); i++) {
        struct expr *offset = loads.items[i]->operands[0];
        motion.steps &= !expr_contains(offset, variable) || access_step(offset, variable, loads.items[i]->type);
        motion.divides |= takes_apart(offset, variable);
    }
    return motion;
}

static struct motion trial_motion(struct lowering *lowering, struct node *reduce) {
    struct draft draft = draft_create(lowering);
    draft.trusting = true;
    struct expr *place = fresh_variable(reduced_length(lowering->pool, reduce));
    return motion_of(reduced_element(&draft, reduce->operands[0], draft_loops(&draft, reduce->shape), place), place);
}

/* Whether vectors can be loaded along the last axis of the result, and are worth it there. */
static bool steps_across(struct lowering *lowering, struct node *reduce) {
    struct draft draft = draft_create(lowering);
    draft.trusting = true;
    struct exprs outer = draft_loops(&draft, reduce->shape);
    if (!outer.count || lowering->speculation->plan->device != LX_CPU ||
        estimate(lowering->speculation, reduce->shape.items[outer.count - 1]) < SHORT_ROW)
        return false;
    struct expr *place = fresh_variable(reduced_length(lowering->pool, reduce));
    return motion_of(reduced_element(&draft, reduce->operands[0], outer, place), outer.items[outer.count - 1]).steps;
}

/* `*across` is set if the order is by lanes, but each lane is best done by itself, for many rows at once. */
static enum reduce_order choose_order(struct lowering *lowering, struct node *reduce, bool *across) {
    struct expr *length = reduced_length(lowering->pool, reduce);
    struct motion motion = trial_motion(lowering, reduce);
    if (motion.divides && lowering->speculation->plan->kind == VERSION_SPECIAL) {
        snapshot(lowering, reduce->operands[0], "the operand of a reduction over axes that are not contiguous");
        motion.steps = true;
    }
    struct expr *lanes = expr_int(lowering->pool, SHORT_ROW);
    if (is_complex(reduce->type))
        return ORDER_SEQUENTIAL;
    if (!rounds(reduce->op, reduce->type)) {
        int64_t shortest = types[reduce->type].size == 1 ? 2 * SHORT_ROW : SHORT_ROW;
        return motion.steps && estimate(lowering->speculation, length) >= shortest ? ORDER_LANES : ORDER_SEQUENTIAL;
    }
    if (reduce->flags & REDUCE_IN_ORDER || speculate(lowering->speculation, expr_less(length, lanes)))
        return ORDER_SEQUENTIAL;
    *across = !motion.steps && steps_across(lowering, reduce);
    return ORDER_LANES;
}

static struct buffer *combine_blocks(struct lowering *lowering, struct node *reduce, struct buffer *partial, int axis) {
    struct pool *pool = lowering->pool;
    struct buffer *buffer = allocate(lowering, reduce->type, reduce->shape, "a reduction");
    struct draft draft = draft_create(lowering);
    struct exprs outer = draft_loops(&draft, reduce->shape);
    struct expr *blocks = draft.nest.depth = partial->shape.items[axis], *block = fresh_variable(blocks);
    struct exprs at = exprs_join(pool, with_last(pool, exprs_slice(pool, outer, 0, axis), block),
                                 exprs_slice(pool, outer, axis, outer.count));
    lx_type type = reduce->op != OP_ADD || !rounds(OP_ADD, partial->type) ? partial->type
                   : is_complex(partial->type)                            ? LX_C128
                                                                          : LX_F64;
    struct expr *total = fold_range(reduce->op, type, ORDER_SEQUENTIAL, block, expr_int(pool, 0), blocks,
                                    expr_load_at(pool, partial, at));
    draft_store(&draft, buffer, outer, expr_cast(expr_cast(total, partial->type), reduce->type));
    draft_launch(&draft, "combines the blocks of a reduction");
    return buffer;
}

/* The steps of a reduction that one point does. */
struct stretch {
    enum reduce_order order;
    struct expr *place, *begin, *end;
    int64_t most;
    bool across;
};

static struct expr *fold_stretch(struct lowering *lowering, struct node *reduce, struct stretch stretch,
                                 struct expr *value, bool is_masked) {
    struct expr *place = stretch.place, *length = reduced_length(lowering->pool, reduce);
    lx_type type = working_type(reduce->type);
    bool may_stop = stretch.order == ORDER_LANES && lowering->speculation->plan->device == LX_CPU &&
                    estimate(lowering->speculation, length) >= LONG_SEARCH;
    if (may_stop && type == LX_BOOL && (reduce->op == OP_OR || reduce->op == OP_AND))
        return decide_range(reduce->op, place, stretch.begin, stretch.end, value);
    if (may_stop && is_search(reduce->op, place, value))
        return expr_if(expr_less(stretch.begin, stretch.end), search_range(place, stretch.begin, stretch.end, value),
                       identity_of(lowering->pool, OP_MIN, type));
    struct expr *total = stretch.across ? fold_each_lane(reduce->op, type, place, stretch.begin, stretch.end, value)
                                        : fold_block(reduce->op, type, stretch.order, place, stretch.begin, stretch.end,
                                                     value, stretch.most);
    /* A version that cannot tell must add a short row as one that can does. */
    struct expr *is_short = expr_less(length, expr_int(lowering->pool, SHORT_ROW));
    if (stretch.order != ORDER_LANES || !rounds(reduce->op, type) || is_masked ||
        speculate(lowering->speculation, expr_not(is_short)))
        return total;
    return expr_if(is_short, fold_range(reduce->op, type, ORDER_SEQUENTIAL, place, stretch.begin, stretch.end, value),
                   total);
}

struct buffer *lower_reduce(struct lowering *lowering, struct node *reduce) {
    struct pool *pool = lowering->pool;
    lx_type type = working_type(reduce->type);
    struct masked masked = {0};
    /* Regrouping a product could overflow where NumPy's does not. */
    bool in_order =
        reduce->op == OP_MULTIPLY && rounds(OP_MULTIPLY, type) && lowering->speculation->plan->device == LX_CPU;
    if (!reduce->shape.count && reduce->operands[0]->shape.count == 1 && !is_complex(type) && !in_order)
        masked = masked_element(lowering, reduce->operands[0]);
    bool across = false;
    enum reduce_order order = in_order       ? ORDER_SEQUENTIAL
                              : masked.place ? ORDER_LANES
                                             : choose_order(lowering, reduce, &across);
    struct expr *place = masked.place ? masked.place : fresh_variable(reduced_length(pool, reduce));
    struct expr *length = masked.place ? extent_of(place) : reduced_length(pool, reduce);
    struct expr *block = expr_int(pool, order == ORDER_LANES ? LANE_BLOCK : SEQUENTIAL_BLOCK);
    bool whole = in_order || speculate(lowering->speculation, expr_less_equal(length, block));
    /* Blocks lie outside the last axis where that is the one to vectorise. */
    int rank = reduce->shape.count, axis = (order == ORDER_LANES && !across) || !rank ? rank : rank - 1;
    struct exprs shape = exprs_slice(pool, reduce->shape, 0, axis);
    if (!whole)
        shape = with_last(pool, shape, expr_quotient(expr_offset(length, block->value - 1), block));
    shape = exprs_join(pool, shape, exprs_slice(pool, reduce->shape, axis, rank));
    struct buffer *buffer = whole ? allocate(lowering, reduce->type, shape, "a reduction")
                                  : allocate(lowering, type, shape, "the totals of a reduction's blocks");
    struct draft draft = draft_create(lowering);
    struct exprs at = draft_loops(&draft, shape);
    struct exprs outer =
        exprs_join(pool, exprs_slice(pool, at, 0, axis), exprs_slice(pool, at, axis + !whole, at.count));
    struct stretch stretch = {order,  place,        whole ? expr_int(pool, 0) : expr_multiply(at.items[axis], block),
                              length, block->value, across};
    stretch.end = whole ? length : expr_min(expr_add(stretch.begin, block), length);
    draft.conditional++;
    struct expr *value =
        masked.place ? expr_select(masked.chosen, expr_cast(masked.value, type), identity_of(pool, reduce->op, type))
                     : reduced_element(&draft, reduce->operands[0], outer, place);
    draft.nest.depth = in_order ? length : expr_min(length, block);
    struct expr *total = fold_stretch(lowering, reduce, stretch, value, masked.place);
    if (!whole && !masked.place && order == ORDER_LANES && lowering->speculation->plan->device == LX_CPU) {
        if (is_search(reduce->op, place, value))
            total = expr_if(may_hold_extreme(&draft, reduce, at, place, value), total, value->operands[2]);
        state_of(lowering, reduce)->blocks = buffer;
        state_of(lowering, reduce)->counted_at = lowering->assignments;
    }
    draft_store(&draft, buffer, at, expr_cast(total, buffer->type));
    draft_launch(&draft, "reduces");
    return whole ? buffer : combine_blocks(lowering, reduce, buffer, axis);
}

struct buffer *lower_segment_reduce(struct lowering *lowering, struct node *reduce) {
    struct pool *pool = lowering->pool;
    struct node *source = reduce->operands[0];
    run_pending_checks(lowering);
    struct buffer *buffer = allocate(lowering, reduce->type, reduce->shape, "a reduction");
    struct draft draft = draft_create(lowering);
    struct exprs at = draft_loops(&draft, reduce->shape), row = exprs_slice(pool, at, 0, 1);
    struct expr *begin = element(&draft, reduce->operands[1], row), *end = element(&draft, reduce->operands[2], row);
    struct exprs from = exprs_slice(pool, at, 0, at.count);
    from.items[0] = fresh_variable(source->shape.items[0]);
    if (reduce->operands[1]->kind == NODE_WITHIN)
        position_within(&draft, reduce->operands[1], row, from.items[0]);
    struct expr *value = element(&draft, source, from), *empty = identity_of(pool, reduce->op, reduce->type);
    if (empty)
        value = expr_cast(value, reduce->op == OP_ADD && is_float(reduce->type) && at.count == 1
                                     ? LX_F64
                                     : working_type(reduce->type));
    enum reduce_order order = at.count == 1 ? ORDER_LANES : ORDER_SEQUENTIAL;
    struct expr *total = expr_cast(fold_from_first(reduce->op, order, from.items[0], begin, end, value), reduce->type);
    draft.nest.depth = expr_offset(expr_quotient(source->shape.items[0], reduce->shape.items[0]), 1);
    draft_store(&draft, buffer, at, empty ? expr_select(expr_less(begin, end), total, empty) : total);
    draft_launch(&draft, "reduces segments");
    return buffer;
}
