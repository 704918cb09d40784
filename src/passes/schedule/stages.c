/* A nest done a block at a time through memory that stays in cache: for an assignment that reads what it overwrites,
 * and for a transposition whose rows would evict each other. */
#include "passes/schedule/schedule.h"

enum { COLLIDING_STRIDE = 1024, COLLIDING_BYTES = 1 << 20 };

bool rows_collide(struct speculation *speculation, const struct nest *nest) {
    struct pool *pool = speculation->graph->pool;
    int64_t bytes = estimate(speculation, buffer_bytes(pool, nest->stores.items[0].buffer));
    if (bytes < COLLIDING_BYTES && !speculation->plan->force_threads)
        return false;
    for (int i = 0; i < nest->loops.count; i++)
        if (nest->loops.items[i].ordered || nest->loops.items[i].walk != WALK_RANGE)
            return false;
    struct exprs loads = exprs_loads(pool, nest_exprs(pool, nest));
    for (int i = 0; i < loads.count; i++) {
        struct expr *step =
            largest_step(speculation, loads.items[i]->operands[0], &nest->loops.items[nest->loops.count - 1]);
        int64_t stride = estimate(speculation, step);
        if (!stride || stride % COLLIDING_STRIDE)
            continue;
        /* Guarded where it can be, since other rows are quicker without the stage. */
        speculate(speculation, expr_equal(expr_remainder(step, expr_int(pool, COLLIDING_STRIDE)), expr_int(pool, 0)));
        return true;
    }
    return false;
}

int64_t stage_points(const struct nest *nest) {
    return STAGE_BYTES / nest->stores.count / types[nest->stores.items[0].value->type].size;
}

/* Turns copies to evenly spaced rows back into a loop, so that one row is stored at a time. Returns the new ranges. */
static const struct range *roll_up_rows(struct pool *pool, struct nest *nest, const struct range *ranges) {
    struct store *stores = nest->stores.items;
    struct expr *gap = expr_subtract(stores[1].offset, stores[0].offset);
    for (int i = 2; i < nest->stores.count; i++)
        if (expr_subtract(stores[i].offset, stores[i - 1].offset) != gap)
            return ranges;
    struct expr *row = fresh_variable(expr_int(pool, nest->stores.count)), *from = stores[0].value->operands[0];
    from = expr_add(from, expr_multiply(row, expr_subtract(stores[1].value->operands[0], from)));
    stores[0].value = expr_rebuild(pool, stores[0].value, &from);
    stores[0].offset = expr_add(stores[0].offset, expr_multiply(row, gap));
    nest->stores.count = 1;
    int last = nest->loops.count - 1;
    struct range *more = NEW(pool->arena, struct range, last + 2);
    for (int at = 0; at <= last; at++)
        more[at + (at == last)] = ranges[at];
    more[last] = (struct range){expr_int(pool, 0), extent_of(row)};
    insert_loop(pool, nest, last, (struct loop){.variable = row});
    return more;
}

void build_staged(struct speculation *speculation, struct kernel *kernel, struct block *block, const struct nest *nest,
                  const struct range *ranges, struct expr *const *tiles, int lanes) {
    struct pool *pool = speculation->graph->pool;
    int size = types[nest->stores.items[0].value->type].size;
    struct expr *offset = expr_int(pool, 0), *stride = expr_int(pool, size);
    for (int at = nest->loops.count - 1; at >= 0; at--) {
        struct expr *variable = nest->loops.items[at].variable;
        offset = expr_add(offset, expr_multiply(expr_subtract(variable, ranges[at].begin), stride));
        stride = expr_multiply(stride, tiles[at] ? tiles[at] : extent_of(variable));
    }
    struct nest fill = nest_with(pool, nest, nest_exprs(pool, nest)),
                drain = nest_with(pool, nest, nest_exprs(pool, nest));
    drain.checks.count = 0;
    for (int i = 0; i < nest->stores.count; i++) {
        fill.stores.items[i].buffer = nest->stage;
        fill.stores.items[i].offset = expr_offset(
            offset, i * (stage_points(nest) * size + STAGE_SLACK / nest->stores.count / CACHE_LINE * CACHE_LINE));
        drain.stores.items[i].value = store_target(fill.stores.items[i]);
    }
    for (int at = 0; at < nest->loops.count; at++)
        fill.loops.items[at].ordered = false;
    /* A transposition fills the stage along the rows that it reads, and so has its vectors outside its last loop. */
    int last = nest->loops.count - 1;
    struct range *turned = arena_copy(pool->arena, ranges, sizeof *ranges * (size_t)nest->loops.count);
    for (int i = 0; lanes && i < 2; i++) {
        fill.loops.items[last - i] = nest->loops.items[last - 1 + i];
        turned[last - i] = ranges[last - 1 + i];
    }
    build_loops(speculation, kernel, block, &fill, turned, lanes);
    build_loops(speculation, kernel, block, &drain, lanes ? roll_up_rows(pool, &drain, ranges) : ranges, 0);
}
