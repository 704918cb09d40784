/* Gives a nest the fewest loops that leave its addresses free of division, in the order of memory. */
#include "ir/fold.h"
#include "ir/polynomial.h"
#include "passes/schedule/schedule.h"

#include <stdlib.h>

enum { MOST_LOOPS = 3 * LX_MAX_RANK, MANY_ROWS = 256 };

void remove_loop(struct pool *pool, struct nest *nest, int at) {
    struct nest old = *nest;
    nest->loops.count = 0;
    for (int i = 0; i < old.loops.count; i++)
        if (i != at)
            PUSH(pool->arena, nest->loops, old.loops.items[i]);
}

void insert_loop(struct pool *pool, struct nest *nest, int at, struct loop loop) {
    struct nest old = *nest;
    nest->loops.count = 0;
    for (int i = 0; i <= old.loops.count; i++)
        if (i != at || !is_constant(loop.variable))
            PUSH(pool->arena, nest->loops, i == at ? loop : old.loops.items[i - (i > at)]);
}

static bool can_reshape(const struct nest *nest, const struct loop *loop) {
    return loop->walk == WALK_RANGE && !(nest->pinned && loop->ordered);
}

struct split {
    struct speculation *speculation;
    struct expr *variable, *divisor, *rows;
};

static bool find_split(struct expr *part, void *closure) {
    struct split *split = closure;
    if (!split->rows && (part->op == OP_QUOTIENT || part->op == OP_REMAINDER) && part->operands[0] == split->variable) {
        struct expr *divisor = split->divisor = part->operands[1], *extent = extent_of(split->variable);
        struct expr *zero = expr_int(part->pool, 0);
        if (divisor->uses & (USES_VARIABLE | USES_LOAD) ||
            (divisor->low < 0 && !speculate(split->speculation, expr_less(zero, divisor))))
            return true;
        split->rows = expr_exact_quotient(extent, divisor);
        if (!split->rows && speculate(split->speculation, expr_and(expr_less(zero, divisor),
                                                                   expr_equal(expr_remainder(extent, divisor), zero))))
            split->rows = expr_quotient(extent, divisor);
    }
    return !split->rows && part->uses & USES_DIVISION;
}

static void split_loops(struct speculation *speculation, struct nest *nest) {
    struct pool *pool = speculation->graph->pool;
    for (int at = 0, splits = 0; at < nest->loops.count && splits < MOST_LOOPS; at++) {
        struct loop loop = nest->loops.items[at];
        struct split split = {speculation, loop.variable, NULL, NULL};
        if (can_reshape(nest, &loop))
            exprs_visit(pool, nest_exprs(pool, nest), find_split, &split);
        if (!split.rows)
            continue;
        struct expr *row = fresh_variable(split.rows), *column = fresh_variable(split.divisor);
        *nest = nest_replace(nest, loop.variable, expr_add(expr_multiply(row, split.divisor), column));
        remove_loop(pool, nest, at);
        loop.variable = column;
        insert_loop(pool, nest, at, loop);
        loop.variable = row;
        insert_loop(pool, nest, at, loop);
        splits++;
        at = -1;
    }
}

struct expr *largest_step(const struct speculation *speculation, struct expr *offset, const struct loop *loop) {
    struct polynomial sum = as_polynomial(&offset);
    struct expr *step = expr_int(offset->pool, 0);
    for (int i = 0; i < sum.count; i++) {
        struct exprs factors = as_factors(&sum.terms[i]);
        struct expr *rest = expr_int(offset->pool, sum.coefficients[i]);
        bool moves = false;
        for (int j = 0; j < factors.count; j++) {
            if (expr_contains(factors.items[j], loop->variable) ||
                (loop->companion && expr_contains(factors.items[j], loop->companion)))
                moves = true;
            else
                rest = expr_multiply(rest, factors.items[j]);
        }
        if (moves && llabs(estimate(speculation, rest)) > llabs(estimate(speculation, step)))
            step = rest;
    }
    return step;
}

int64_t loop_stride(const struct speculation *speculation, struct expr *offset, const struct loop *loop) {
    return llabs(estimate(speculation, largest_step(speculation, offset, loop)));
}

static void sort_loops(const struct speculation *speculation, struct nest *nest) {
    struct pool *pool = speculation->graph->pool;
    struct exprs loads = nest->stores.count ? (struct exprs){0} : exprs_loads(pool, nest_exprs(pool, nest));
    if (nest->pinned || (!nest->stores.count && !loads.count))
        return;
    struct expr *offset = loads.count ? loads.items[0]->operands[0] : nest->stores.items[0].offset;
    struct loop *loops = nest->loops.items;
    int64_t *strides = NEW(pool->arena, int64_t, nest->loops.count);
    for (int i = 0; i < nest->loops.count; i++) {
        struct loop loop = loops[i];
        int64_t stride = loop_stride(speculation, offset, &loop);
        int at = i;
        for (; at > 0 && strides[at - 1] < stride && !(loop.ordered && loops[at - 1].ordered); at--) {
            loops[at] = loops[at - 1];
            strides[at] = strides[at - 1];
        }
        loops[at] = loop;
        strides[at] = stride;
    }
}

/* Guesses the nest over one variable, and takes it if splitting that variable again gives back the nest. */
static bool merge_pair(struct pool *pool, struct nest *nest, int at) {
    struct loop outer = nest->loops.items[at], inner = nest->loops.items[at + 1];
    if (!can_reshape(nest, &outer) || !can_reshape(nest, &inner) || outer.ordered != inner.ordered ||
        outer.staged != inner.staged || outer.reads_ahead != inner.reads_ahead)
        return false;
    struct expr *columns = extent_of(inner.variable);
    struct expr *both = fresh_variable(expr_multiply(extent_of(outer.variable), columns));
    struct exprs before = nest_exprs(pool, nest);
    struct exprs merged = exprs_replace(exprs_replace(before, outer.variable, expr_int(pool, 0)), inner.variable, both);
    if (is_constant(both) ||
        !exprs_equal(before,
                     exprs_replace(merged, both, expr_add(expr_multiply(outer.variable, columns), inner.variable))))
        return false;
    *nest = nest_with(pool, nest, merged);
    nest->loops.items[at].variable = both;
    remove_loop(pool, nest, at + 1);
    return true;
}

struct nest normalize_nest(struct speculation *speculation, struct nest nest) {
    struct pool *pool = speculation->graph->pool;
    nest = nest_with(pool, &nest, nest_exprs(pool, &nest));
    split_loops(speculation, &nest);
    sort_loops(speculation, &nest);
    for (int at = nest.loops.count - 2; at >= 0; at--)
        merge_pair(pool, &nest, at);
    return nest;
}

static struct expr *read_constant(struct rewriter *rewriter, struct expr *expr) {
    if (expr->op != OP_LOAD)
        return expr->uses & USES_LOAD ? NULL : expr;
    const struct buffer *buffer = ((const struct program *)rewriter->closure)->buffers.items[expr->value];
    struct expr *offset = expr_rewrite(rewriter, expr->operands[0]);
    if (buffer->kind != BUFFER_CONSTANT || !is_constant(offset) || offset->value < 0 ||
        offset->value >= exprs_product(expr->pool, buffer->shape)->value * types[buffer->type].size)
        return NULL;
    return expr_constant(expr->pool, expr->type,
                         element_value(expr->type, buffer->data, offset->value / types[expr->type].size));
}

struct nest read_constants(const struct speculation *speculation, struct nest nest) {
    struct pool *pool = speculation->graph->pool;
    struct rewriter rewriter = {pool, read_constant, speculation->program, {0}};
    return nest_with(pool, &nest, exprs_rewrite(&rewriter, nest_exprs(pool, &nest)));
}

struct nest assume_tiny_extent(struct speculation *speculation, struct nest nest) {
    if (nest.loops.count < 2)
        return nest;
    struct expr *size = extent_of(nest.loops.items[nest.loops.count - 1].variable);
    struct expr *tiny = expr_int(size->pool, estimate(speculation, size));
    int64_t rows = estimate(speculation, extent_of(nest.loops.items[nest.loops.count - 2].variable));
    if (size->op != OP_SYMBOL || tiny->value < 2 || tiny->value > LARGEST_STEP || rows < MANY_ROWS ||
        !speculate_exact(speculation, size))
        return nest;
    nest = nest_replace(&nest, size, tiny);
    for (int i = 0; i < nest.loops.count; i++) {
        struct loop *loop = &nest.loops.items[i];
        loop->variable = expr_replace(loop->variable, size, tiny);
        loop->companion = loop->companion ? expr_replace(loop->companion, size, tiny) : NULL;
    }
    return nest;
}
