/* An assignment that reads what it overwrites, done a block at a time through memory that stays in cache. */
#include "passes/schedule/schedule.h"

int64_t stage_points(const struct nest *nest) {
    return STAGE_BYTES / nest->stores.count / types[nest->stores.items[0].value->type].size;
}

void build_staged(struct speculation *speculation, struct kernel *kernel, struct block *block, const struct nest *nest,
                  const struct range *ranges, struct expr *const *tiles) {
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
        fill.stores.items[i].offset = expr_offset(offset, i * stage_points(nest) * size);
        drain.stores.items[i].value = store_target(fill.stores.items[i]);
    }
    for (int at = 0; at < nest->loops.count; at++)
        fill.loops.items[at].ordered = false;
    build_loops(speculation, kernel, block, &fill, ranges, 0);
    build_loops(speculation, kernel, block, &drain, ranges, 0);
}
