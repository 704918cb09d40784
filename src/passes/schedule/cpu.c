/* The CPU schedule: independent loops are cut into tiles, which threads take as units of work. */
#include "passes/schedule/schedule.h"

/* In bytes of memory traffic. */
enum {
    UNIT_WORK = 32 << 10,
    SMALL_WORK = 64 << 10,   /* no thread would be woken for it, so it is not cut up at all */
    CACHED_TARGET = 2 << 20, /* scattering elements into less than this is bound by the indices, not by memory */
    TILE_ALIGNMENT = 64,     /* elements: a whole number of vectors and of cache lines */

    TRANSPOSED_TILE = 64, /* elements of the innermost loop, each of which is a stream of reads */
    STAGED_ROW = 64,      /* elements that a staged transposition stores in one run */
    FEW_UNITS = 4,
};

/* The number of steps, or of words, in all of a loop. */
static struct expr *loop_steps(const struct loop *loop) {
    return loop->walk == WALK_MASK ? loop->mask.words->shape.items[0] : extent_of(loop->variable);
}

static struct expr *ceiling(struct expr *a, struct expr *b) {
    return expr_quotient(expr_offset(expr_add(a, b), -1), b);
}

static struct expr *at_least_one(struct expr *size) {
    return expr_max(size, expr_int(size->pool, 1));
}

struct tiling {
    struct expr **tiles; /* for each loop, the steps in a tile; NULL where a unit does them all */
    struct expr *units;
};

/* Gives inner loops to a unit until it has enough to do. */
static struct tiling choose_tiles(struct speculation *speculation, const struct nest *nest, struct expr *work,
                                  bool transposes) {
    struct pool *pool = work->pool;
    bool searches = false; /* for the segments at a unit's two ends */
    for (int at = 0; at < nest->loops.count; at++)
        searches |= nest->loops.items[at].walk == WALK_SEGMENTS;
    struct expr *one = expr_int(pool, 1);
    int units = transposes && outgrows_caches(speculation, nest) ? 16 : searches ? 4 : 1;
    struct expr *enough = speculation->plan->force_threads ? one : expr_int(pool, units * UNIT_WORK);
    struct tiling tiling = {NEW(pool->arena, struct expr *, nest->loops.count), one};
    for (int at = nest->loops.count - 1, cut = 0; at >= 0; at--) {
        const struct loop *loop = &nest->loops.items[at];
        struct expr *steps = loop_steps(loop), *tile = steps;
        bool innermost = at == nest->loops.count - 1, full = estimate(speculation, work) >= enough->value;
        work = loop->walk == WALK_MASK ? expr_scale(work, 32) : work;
        if (!loop->ordered && !(is_constant(steps) && steps->value <= LARGEST_STEP && (!full || innermost))) {
            tile = full && cut >= 2 ? one : at_least_one(expr_quotient(enough, work));
            if (innermost && loop->walk != WALK_MASK) {
                int multiple = estimate(speculation, work) < UNIT_WORK / 8 ? TILE_ALIGNMENT
                                                                           : choose_lanes(speculation, nest, loop);
                tile = expr_scale(ceiling(tile, expr_int(pool, multiple)), multiple);
            }
            if (innermost && speculation->plan->force_threads)
                tile = expr_int(pool, loop->walk == WALK_MASK ? 1 : 19);
            else if (innermost && transposes)
                tile = expr_int(pool, TRANSPOSED_TILE);
            tiling.tiles[at] = tile;
            tiling.units = expr_multiply(tiling.units, ceiling(steps, tile));
            cut++;
        }
        work = at_least_one(expr_min(expr_multiply(work, expr_min(tile, steps)), expr_int(pool, MAX_ELEMENTS)));
    }
    return tiling;
}

static struct range *whole_ranges(struct pool *pool, const struct nest *nest) {
    struct range *ranges = NEW(pool->arena, struct range, nest->loops.count);
    for (int at = 0; at < nest->loops.count; at++)
        ranges[at] = (struct range){expr_int(pool, 0), loop_steps(&nest->loops.items[at])};
    return ranges;
}

static void spread_units(struct speculation *speculation, struct kernel *kernel, const struct nest *nest,
                         struct tiling tiling, int lanes) {
    struct pool *pool = speculation->graph->pool;
    struct range *ranges = whole_ranges(pool, nest);
    struct expr *unit = fresh_index(pool), *rest = unit;
    struct statement units = {STATEMENT_LOOP, unit, .begin = kernel->first, .end = kernel->last, .lanes = 1};
    struct block *block = &block_add(pool, &kernel->body, units)->body;
    int outermost = 0;
    while (!tiling.tiles[outermost])
        outermost++;
    for (int at = nest->loops.count - 1; at >= outermost; at--) {
        if (!tiling.tiles[at])
            continue;
        struct expr *count = at_least_one(ceiling(ranges[at].end, tiling.tiles[at])), *begin = fresh_index(pool);
        struct expr *tile = at == outermost ? rest : expr_remainder(rest, count);
        block_add(pool, block,
                  (struct statement){STATEMENT_LET, begin, .value = expr_multiply(tile, tiling.tiles[at])});
        ranges[at] = (struct range){begin, expr_min(expr_add(begin, tiling.tiles[at]), ranges[at].end)};
        if (at == outermost)
            break;
        struct expr *next = fresh_index(pool);
        block_add(pool, block, (struct statement){STATEMENT_LET, next, .value = expr_quotient(rest, count)});
        rest = next;
    }
    kernel->spread = SPREAD_UNITS;
    kernel->units = tiling.units;
    if (nest->stage)
        build_staged(speculation, kernel, block, nest, ranges, tiling.tiles, lanes);
    else
        build_loops(speculation, kernel, block, nest, ranges, lanes);
}

static bool owner_pays(struct speculation *speculation, const struct nest *nest) {
    if (nest->owner_size->high <= 0)
        return false; /* the test of ownership would fold to false, and take the check of the index with it */
    if (speculation->plan->force_threads)
        return true;
    const struct buffer *target = nest->stores.items[0].buffer;
    const struct loop *innermost = &nest->loops.items[nest->loops.count - 1];
    /* Vectors on one thread beat a test of each element on several. */
    if (expr_contains(nest->owner, innermost->variable) &&
        walks_a_run(speculation->graph->pool, nest, innermost->variable, true))
        return false;
    if (!innermost->ordered && estimate(speculation, extent_of(innermost->variable)) * types[target->type].size >= 128)
        return true;
    return !stays_below(speculation, buffer_bytes(speculation->graph->pool, target), CACHED_TARGET);
}

static void spread_shares(struct speculation *speculation, struct kernel *kernel, struct nest nest) {
    struct expr *owned = expr_and(expr_less_equal(kernel->first, nest.owner), expr_less(nest.owner, kernel->last));
    nest.speculable |= !nest.condition;
    nest.condition = nest.condition ? expr_and(nest.condition, owned) : owned;
    kernel->spread = SPREAD_SHARES;
    kernel->units = at_least_one(nest.owner_size); /* with no owner at all, the indices must still be checked */
    build_loops(speculation, kernel, &kernel->body, &nest, whole_ranges(speculation->graph->pool, &nest), 0);
}

/* A unit takes as much as its stage holds. */
static void spread_stages(struct speculation *speculation, struct kernel *kernel, const struct nest *nest, int lanes) {
    struct pool *pool = speculation->graph->pool;
    struct tiling tiling = {NEW(pool->arena, struct expr *, nest->loops.count), expr_int(pool, 1)};
    struct expr *room = expr_int(pool, stage_points(nest));
    bool divisible = false;
    for (int at = 0; at < nest->loops.count; at++)
        if (nest->loops.items[at].staged)
            room = expr_quotient(room, loop_steps(&nest->loops.items[at]));
    for (int at = nest->loops.count - 1; at >= 0; at--) {
        struct expr *steps = loop_steps(&nest->loops.items[at]);
        if (nest->loops.items[at].staged)
            continue;
        struct expr *most = speculation->plan->force_threads ? expr_min(room, expr_int(pool, 19)) : room;
        if (lanes && at == nest->loops.count - 1)
            most = expr_min(most, expr_int(pool, STAGED_ROW));
        tiling.tiles[at] = at_least_one(expr_min(steps, most));
        tiling.units = expr_multiply(tiling.units, ceiling(steps, tiling.tiles[at]));
        room = expr_quotient(room, tiling.tiles[at]);
        divisible = true;
    }
    if (divisible)
        spread_units(speculation, kernel, nest, tiling, lanes);
    else
        build_staged(speculation, kernel, &kernel->body, nest, whole_ranges(pool, nest), tiling.tiles, 0);
}

void schedule_for_cpu(struct speculation *speculation, struct kernel *kernel) {
    struct pool *pool = speculation->graph->pool;
    struct nest nest = kernel->nest;
    int lanes = 0;
    if (!nest.exact) {
        nest = unroll_tiny_loops(assume_tiny_extent(speculation, normalize_nest(speculation, nest)));
        nest = read_constants(speculation, nest);
        block_short_reductions(speculation, &nest);
        use_tables(speculation, &nest);
        lanes = block_transposition(speculation, &nest);
    }
    struct expr *point = expr_scale(at_least_one(nest.depth), point_cost(pool, &nest));
    kernel->work = point;
    for (int at = 0; at < nest.loops.count; at++)
        kernel->work = expr_multiply(kernel->work, extent_of(nest.loops.items[at].variable));
    kernel->first = fresh_index(pool);
    kernel->last = fresh_index(pool);
    for (int at = 0; at < nest.loops.count; at++)
        if (nest.loops.items[at].staged)
            return spread_stages(speculation, kernel, &nest, 0);
    if (lanes && rows_collide(speculation, &nest)) {
        kernel->nest.stage = nest.stage = add_stage(speculation->program);
        return spread_stages(speculation, kernel, &nest, lanes);
    }
    nest.stage = NULL; /* its loops have been written out, and a store computes all its values first */
    struct tiling tiling = choose_tiles(speculation, &nest, point, lanes != 0);
    bool forced = speculation->plan->force_threads, divisible = !is_value(tiling.units, 1) || nest.owner;
    bool small = !divisible || nest.exact || !nest.loops.count ||
                 (!forced && speculate(speculation, expr_less(with_full_masks(speculation, kernel->work),
                                                              expr_int(pool, SMALL_WORK))));
    if (!small && nest.owner && estimate(speculation, tiling.units) < FEW_UNITS && owner_pays(speculation, &nest))
        spread_shares(speculation, kernel, nest);
    else if (!small && !is_value(tiling.units, 1))
        spread_units(speculation, kernel, &nest, tiling, lanes);
    else
        build_loops(speculation, kernel, &kernel->body, &nest, whole_ranges(pool, &nest), lanes);
}
