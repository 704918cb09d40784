/* Scans, as reduce-then-scan. Each row is cut into chunks that its length alone decides. One kernel finds their totals;
 * in the next, a warp adds up the totals before its own chunk, and then scans that. */
#include "passes/schedule/gpu/gpu.h"

enum {
    RUNS = 4, /* of a warp's width each, which are loaded together */
    TILE = RUNS * WARP,
    LEAST_TILES = 4,
    MOST_CHUNKS = 2048,
    SHORT_ROW = 16,
    MANY_ROWS = 1 << 14,
};

struct scan {
    struct gpu *gpu;
    struct nest nest;
    struct expr *running, *variable, *length, *identity;
    struct step step;
    struct exprs rows;
    struct expr *tiles, *chunks; /* the tiles in a chunk, and the chunks in a row */
};

static struct expr *fold_of(const struct scan *scan, struct expr *variable, struct range range, struct expr *value) {
    struct expr *carried = expr_carried(variable->pool, value->type);
    return expr_reduce(ORDER_LANES, variable, range.begin, range.end, carried, scan->identity,
                       combined(scan->step.op, carried, value));
}

static struct range chunk_range(const struct scan *scan, struct expr *chunk) {
    struct expr *size = expr_scale(scan->tiles, TILE), *begin = expr_multiply(chunk, size);
    return (struct range){begin, expr_min(expr_add(begin, size), scan->length)};
}

/* A warp for each chunk of each row, with rows innermost, since neighbouring ones may share cache lines. */
struct share {
    struct team team;
    struct expr *chunk, *first_total;
    struct exprs row;
};

static struct share share_out(const struct scan *scan) {
    struct pool *pool = scan->gpu->pool;
    struct expr *rows = count_points(pool, scan->rows);
    struct share share = {
        .team = team_start(scan->gpu, expr_multiply(rows, scan->chunks), WARP, expr_multiply(rows, scan->length))};
    struct expr *row = let_index(&share.team, expr_remainder(share.team.number, rows), rows);
    share.chunk = let_index(&share.team, expr_quotient(share.team.number, rows), scan->chunks);
    share.first_total = expr_multiply(row, scan->chunks);
    share.row = point_at(&share.team, scan->rows, row);
    return share;
}

static struct expr *total_of(const struct team *team, struct expr *fold) {
    return fold->op == OP_REDUCE ? fold_together(team, fold) : fold;
}

static struct buffer *sum_chunks(const struct scan *scan) {
    struct gpu *gpu = scan->gpu;
    struct expr *count = expr_multiply(count_points(gpu->pool, scan->rows), scan->chunks);
    struct buffer *totals = gpu_scratch(gpu, scan->running->type, count, "the totals of a scan's chunks");
    struct share share = share_out(scan);
    struct expr *value = substitute_in(scan->step.value, scan->rows, share.row);
    struct expr *total = total_of(&share.team, fold_of(scan, scan->variable, chunk_range(scan, share.chunk), value));
    struct team first = team_if(share.team, is_zero(share.team.lane));
    store_item(&first, totals, expr_add(share.first_total, share.chunk), total);
    team_launch(&share.team)->value = expr_less(expr_int(gpu->pool, 1), scan->chunks);
    return totals;
}

static struct expr *scan_lanes(const struct team *team, enum op op, struct expr *value) {
    for (int distance = 1; distance < WARP; distance *= 2) {
        struct expr *lane = expr_offset(team->lane, -distance), *zero = expr_int(lane->pool, 0);
        struct expr *earlier = from_lane(team, value, expr_max(lane, zero));
        value = let_value(team, expr_select(expr_less(lane, zero), value, combined(op, earlier, value)));
    }
    return value;
}

/* Returns the running value at the tile's end. */
static struct expr *scan_tile(const struct scan *scan, const struct team *team, const struct nest *row,
                              struct expr *value, struct range tile, struct expr *carried) {
    struct pool *pool = value->pool;
    struct expr *inside[RUNS], *places[RUNS], *values[RUNS];
    for (int i = 0; i < RUNS; i++) {
        struct expr *place = expr_offset(expr_add(tile.begin, team->lane), i * WARP);
        inside[i] = expr_less(place, tile.end);
        places[i] = let_index(team, expr_min(place, expr_offset(tile.end, -1)), scan->length);
        values[i] =
            let_value(team, expr_select(inside[i], expr_replace(value, scan->variable, places[i]), scan->identity));
    }
    for (int i = 0; i < RUNS; i++) {
        struct expr *running =
            let_value(team, combined(scan->step.op, carried, scan_lanes(team, scan->step.op, values[i])));
        struct nest point = nest_replace(row, scan->running, running);
        point = nest_replace(&point, scan->variable, places[i]);
        point.condition = inside[i];
        add_points(team, &point, 1);
        carried = from_lane(team, running, expr_int(pool, WARP - 1));
    }
    return carried;
}

static void scan_chunks(struct scan scan, struct buffer *totals) {
    struct pool *pool = scan.gpu->pool;
    struct share share = share_out(&scan);
    struct expr *zero = expr_int(pool, 0), *carried = scan.identity, *earlier = fresh_index(pool);
    if (totals)
        carried = total_of(&share.team, fold_of(&scan, earlier, (struct range){zero, share.chunk},
                                                item(totals, expr_add(share.first_total, earlier))));
    /* Each thread keeps what it carries from tile to tile in a place of its own. */
    struct buffer *carries =
        gpu_buffer(scan.gpu, BUFFER_SHARED, carried->type, expr_int(scan.gpu->pool, BLOCK_THREADS));
    struct expr *thread = share.team.kernel->thread, *tile = fresh_variable(scan.tiles);
    store_item(&share.team, carries, thread, carried);
    struct range range = chunk_range(&scan, share.chunk);
    struct team team = team_loop(share.team, tile, zero, divided_up(expr_subtract(range.end, range.begin), TILE));
    range.begin = expr_add(range.begin, expr_scale(tile, TILE));

    struct expr *running = expr_carried(pool, carried->type),
                *value = substitute_in(scan.step.value, scan.rows, share.row);
    struct nest row = nest_replace(&scan.nest, scan.running, running);
    row = nest_at(pool, &row, scan.rows, share.row);
    scan.running = running;
    store_item(&team, carries, thread,
               scan_tile(&scan, &team, &row, value, range, read_shared(&team, carries, thread)));
    team_launch(&team)->kernel->nest = scan.nest;
}

static void launch_chunks(struct scan scan) {
    struct pool *pool = scan.gpu->pool;
    struct expr *tiles = divided_up(scan.length, TILE);
    bool whole = is_value(is_at_most(scan.gpu, scan.length, LEAST_TILES * TILE), true);
    scan.tiles =
        whole ? expr_int(pool, LEAST_TILES) : expr_max(divided_up(tiles, MOST_CHUNKS), expr_int(pool, LEAST_TILES));
    scan.chunks = whole ? expr_int(pool, 1) : expr_quotient(expr_offset(expr_add(tiles, scan.tiles), -1), scan.tiles);
    scan_chunks(scan, whole ? NULL : sum_chunks(&scan));
}

/* Whether a thread for each row does better: where they are short, or there are many side by side. */
static struct expr *suits_threads(const struct scan *scan) {
    struct pool *pool = scan->gpu->pool;
    if (!scan->rows.count && !is_float(scan->running->type) && !is_complex(scan->running->type))
        return is_value(is_at_most(scan->gpu, scan->length, SHORT_ROW), true) ? expr_bool(pool, true)
                                                                              : expr_bool(pool, false);
    int at = 0;
    while (!scan->nest.loops.items[at].ordered)
        at++;
    struct expr *width = count_points(pool, exprs_slice(pool, scan->rows, at, scan->rows.count));
    struct expr *wide = expr_and(expr_less_equal(expr_int(pool, WARP), width),
                                 expr_less_equal(expr_int(pool, MANY_ROWS), count_points(pool, scan->rows)));
    return expr_or(is_at_most(scan->gpu, scan->length, SHORT_ROW), wide);
}

void launch_scan(struct gpu *gpu, struct nest nest) {
    struct scan scan = {gpu, nest, .rows = loop_variables(gpu->pool, &nest, false)};
    struct exprs parts = sure_parts(gpu->pool, &nest);
    for (int i = 0; i < parts.count; i++)
        if (parts.items[i]->op == OP_REDUCE && parts.items[i]->value == ORDER_RUNNING)
            scan.running = parts.items[i];
    if (scan.running)
        scan.step = step_of_fold(scan.running->operands[REDUCE_STEP], scan.running->operands[REDUCE_CARRIED]);
    if (!scan.step.op || nest.condition) {
        launch_points(gpu, nest);
        return;
    }
    scan.variable = scan.running->operands[REDUCE_VARIABLE];
    scan.length = extent_of(scan.variable);
    scan.identity = scan.running->operands[REDUCE_INITIAL];
    struct block *outer = gpu->block;
    struct expr *by_threads = suits_threads(&scan);
    if (branch(gpu, outer, by_threads))
        launch_points(gpu, nest);
    if (branch(gpu, outer, expr_not(by_threads)))
        launch_chunks(scan);
    gpu->block = outer;
}
