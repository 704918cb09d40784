/* Writing out several steps of a loop side by side, which lets the emitter move them with shuffles. */
#include "passes/schedule/schedule.h"

#include <stdlib.h>

enum { MOST_STORES = 16, REDUCED_TOGETHER = 4 };

/* The nest with `count` copies of its checks and stores, for the steps of a loop from `first` on. */
static struct nest write_out(const struct nest *nest, int at, struct expr *first, int count) {
    struct pool *pool = first->pool;
    struct nest all = *nest;
    all.checks.count = all.stores.count = 0;
    for (int step = 0; step < count; step++) {
        struct nest one = nest_replace(nest, nest->loops.items[at].variable, expr_offset(first, step));
        for (int i = 0; i < one.checks.count; i++)
            if (!step || one.checks.items[i] != nest->checks.items[i])
                PUSH(pool->arena, all.checks, one.checks.items[i]);
        for (int i = 0; i < one.stores.count; i++)
            PUSH(pool->arena, all.stores, one.stores.items[i]);
    }
    remove_loop(pool, &all, at);
    return all;
}

static bool can_write_out(const struct nest *nest, const struct loop *loop) {
    return loop->walk == WALK_RANGE && !loop->ordered && (!nest->stage || loop->staged) &&
           !(nest->condition && expr_contains(nest->condition, loop->variable)) &&
           !(nest->owner && expr_contains(nest->owner, loop->variable));
}

static int step_of(struct expr *access, struct expr *variable) {
    return access_step(access->operands[0], variable, access->type);
}

static bool find_varying_branch(struct expr *part, void *closure) {
    struct expr **variable = closure;
    if (*variable && part->op == OP_IF && expr_contains(part->operands[0], *variable))
        *variable = NULL;
    return *variable && part->uses & USES_LOAD;
}

/* Short rows that lie anywhere are best moved as one short vector each. */
static bool is_short_row(struct pool *pool, const struct nest *nest) {
    const struct loop *outer = &nest->loops.items[nest->loops.count - 2];
    struct expr *variable = nest->loops.items[nest->loops.count - 1].variable, *unbranched = variable;
    struct exprs all = nest_accesses(pool, nest);
    int64_t rows = extent_of(outer->variable)->high; /* too many to write out, and too few to fill vectors */
    bool scattered = outer->walk != WALK_RANGE || outer->ordered || (rows > LARGEST_STEP && rows < 2 * LARGEST_STEP);
    for (int i = 0; i < all.count; i++) {
        if (expr_contains(all.items[i], variable) && step_of(all.items[i], variable) != 1)
            return false;
        struct expr *usual = when_in_range(all.items[i]); /* a window at a loaded start becomes a run */
        struct expr *offset = usual->operands[0];
        bool is_cut = !expr_slope(offset, outer->variable) && !(offset->uses & (USES_LOAD | USES_DIVISION));
        scattered |= expr_contains(usual, outer->variable) && !step_of(usual, outer->variable) && !is_cut;
    }
    exprs_visit(pool, nest_exprs(pool, nest), find_varying_branch, (void *)&unbranched);
    return scattered && unbranched;
}

/* Whether the steps of an outer loop read neighbours that the innermost loop skips. */
static bool shares_lines(struct pool *pool, const struct nest *nest, struct expr *variable) {
    struct exprs loads = exprs_loads(pool, nest_exprs(pool, nest));
    struct expr *innermost = nest->loops.items[nest->loops.count - 1].variable;
    for (int i = 0; i < loads.count; i++) {
        int step = abs(step_of(loads.items[i], variable));
        if (step && expr_contains(loads.items[i], innermost) && abs(step_of(loads.items[i], innermost)) != 1)
            return true;
    }
    return false;
}

struct nest unroll_tiny_loops(struct nest nest) {
    for (int at = nest.loops.count - 1; at >= 0 && nest.loops.count > 1; at--) {
        const struct loop *loop = &nest.loops.items[at];
        struct expr *extent = extent_of(loop->variable);
        if (!is_constant(extent) || extent->value > LARGEST_STEP || !can_write_out(&nest, loop) ||
            extent->value * (nest.stores.count + !nest.stores.count) > MOST_STORES)
            continue;
        if (at == nest.loops.count - 1 ? !is_short_row(extent->pool, &nest)
                                       : shares_lines(extent->pool, &nest, loop->variable))
            nest = write_out(&nest, at, expr_int(extent->pool, 0), (int)extent->value);
    }
    return nest;
}

/* A load that strides across the innermost loop but is contiguous along another, which is left in `*across`. */
static struct expr *find_transposed_load(struct pool *pool, const struct nest *nest, int *across) {
    struct expr *innermost = nest->loops.items[nest->loops.count - 1].variable;
    struct exprs loads = exprs_loads(pool, nest_exprs(pool, nest));
    for (int i = 0; i < loads.count; i++) {
        struct expr *offset = loads.items[i]->operands[0];
        bool far = expr_slope(offset, innermost) || offset->uses & USES_LOAD;
        if (!far || !expr_contains(offset, innermost) || step_of(loads.items[i], innermost))
            continue;
        for (*across = nest->loops.count - 2; *across >= 0; --*across)
            if (can_write_out(nest, &nest->loops.items[*across]) &&
                abs(step_of(loads.items[i], nest->loops.items[*across].variable)) == 1)
                return loads.items[i];
    }
    return NULL;
}

int block_transposition(struct speculation *speculation, struct nest *nest) {
    struct pool *pool = speculation->graph->pool;
    if (nest->loops.count < 2 || nest->stores.count != 1 || nest->condition || nest->pinned ||
        !is_constant(nest->depth))
        return 0;
    struct loop inner = nest->loops.items[nest->loops.count - 1];
    struct store store = nest->stores.items[0];
    int across;
    struct expr *load = find_transposed_load(pool, nest, &across);
    if (!load || !can_write_out(nest, &inner) || access_step(store.offset, inner.variable, store.value->type) != 1 ||
        !is_repeatable(pool, nest) || !can_vectorize(pool, nest, &inner))
        return 0;
    struct expr *rows = extent_of(nest->loops.items[across].variable);
    struct expr *shorter = expr_min(rows, extent_of(inner.variable));
    int side = speculation->plan->vector_bytes / types[load->type].size;
    side = side > MOST_STORES ? MOST_STORES : side < 4 ? 4 : side;
    /* A square of 16 takes long to compile, and pays only on large arrays. */
    while (side > 4 && estimate(speculation, shorter) < (side == MOST_STORES ? 3 * side : side))
        side /= 2;
    if (!speculate(speculation, expr_less_equal(expr_int(pool, side), shorter)))
        return 0;
    struct expr *square = fresh_variable(expr_quotient(expr_offset(rows, side - 1), expr_int(pool, side)));
    *nest = write_out(nest, across, expr_min(expr_scale(square, side), expr_offset(rows, -side)), side);
    insert_loop(pool, nest, nest->loops.count - 1, (struct loop){.variable = square});
    return side;
}

static bool reads_short_rows(struct expr *step, struct expr *along, struct expr *across) {
    struct exprs loads = exprs_loads(step->pool, (struct exprs){1, &step});
    for (int i = 0; i < loads.count; i++)
        if (abs(step_of(loads.items[i], along)) == 1 && expr_contains(loads.items[i], across) &&
            !step_of(loads.items[i], across))
            return true;
    return false;
}

static struct expr *block_reduction(struct rewriter *rewriter, struct expr *reduce) {
    struct expr *across = rewriter->closure, **operands = reduce->operands;
    if (reduce->op != OP_REDUCE)
        return reduce->uses & USES_VARIABLE ? NULL : reduce;
    struct expr *variable = operands[REDUCE_VARIABLE], *begin = operands[REDUCE_BEGIN], *end = operands[REDUCE_END];
    struct expr *carried = operands[REDUCE_CARRIED], *step = operands[REDUCE_STEP], *zero = expr_int(reduce->pool, 0);
    if (reduce->value != ORDER_SEQUENTIAL || begin != zero || end != extent_of(variable) ||
        !reads_short_rows(step, variable, across))
        return reduce;
    struct expr *blocks = expr_quotient(end, expr_int(reduce->pool, REDUCED_TOGETHER)), *block = fresh_variable(blocks);
    struct expr *own = expr_carried(reduce->pool, carried->type), *steps = own;
    for (int i = 0; i < REDUCED_TOGETHER; i++) {
        struct expr *place = expr_offset(expr_scale(block, REDUCED_TOGETHER), i);
        steps = expr_replace(expr_replace(step, variable, place), carried, steps);
    }
    struct expr *whole = expr_reduce(ORDER_SEQUENTIAL, block, zero, blocks, own, operands[REDUCE_INITIAL], steps);
    return expr_reduce(ORDER_SEQUENTIAL, variable, expr_scale(blocks, REDUCED_TOGETHER), end, carried, whole, step);
}

void block_short_reductions(struct speculation *speculation, struct nest *nest) {
    struct pool *pool = speculation->graph->pool;
    if (!nest->loops.count || is_value(nest->depth, 1) ||
        !can_vectorize(pool, nest, &nest->loops.items[nest->loops.count - 1]))
        return;
    struct rewriter rewriter = {pool, block_reduction, nest->loops.items[nest->loops.count - 1].variable, {0}};
    *nest = nest_with(pool, nest, exprs_rewrite(&rewriter, nest_exprs(pool, nest)));
}
