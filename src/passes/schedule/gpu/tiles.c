/* Transposition: a block reads a square along one loop into shared memory, and writes it out along another. */
#include "passes/schedule/gpu/gpu.h"

#include <stdlib.h>

enum {
    SIDE = WARP,
    PITCH = SIDE + 1, /* so that a column lies in all banks */
    ROWS_EACH = SIDE / BLOCK_WARPS,
    MOST_STAGED = 4,
};

/* A load with a check in it is left out: a thread that fails the check would leave a hole in the square. */
static struct exprs transposed_loads(struct pool *pool, const struct nest *nest, struct expr *across) {
    struct expr *along = nest->loops.items[nest->loops.count - 1].variable;
    struct exprs parts = sure_parts(pool, nest), loads = {0};
    for (int i = 0; i < parts.count && loads.count < MOST_STAGED; i++) {
        struct expr *load = parts.items[i];
        if (load->op == OP_LOAD && !(load->uses & USES_CHECK) && expr_contains(load, along) &&
            !access_step(load->operands[0], along, load->type) &&
            abs(access_step(load->operands[0], across, load->type)) == 1)
            PUSH(pool->arena, loads, load);
    }
    return loads;
}

struct square {
    struct team team;
    struct exprs variables; /* of the nest; the last two are across and along */
    struct exprs corner;
    struct expr *column, *row; /* of the thread's first element */
};

/* The point at a place in the square, or the nearest one within the loops. Sets whether those are the same. */
static struct exprs point_in(const struct square *square, struct expr *across, struct expr *along,
                             struct expr **inside) {
    struct pool *pool = across->pool;
    struct exprs point = exprs_slice(pool, square->corner, 0, square->corner.count);
    *inside = expr_bool(pool, true);
    for (int at = point.count - 2; at < point.count; at++) {
        struct expr *extent = extent_of(square->variables.items[at]);
        struct expr *place = expr_add(expr_scale(point.items[at], SIDE), at == point.count - 2 ? across : along);
        *inside = expr_and(*inside, expr_less(place, extent));
        point.items[at] = let_index(&square->team, expr_min(place, expr_offset(extent, -1)), extent);
    }
    return point;
}

static void fill_square(const struct square *square, struct expr *load, struct buffer *tile) {
    struct nest stores = empty_nest(load->pool);
    for (int i = 0; i < ROWS_EACH; i++) {
        struct expr *row = expr_offset(square->row, i * BLOCK_WARPS), *inside;
        struct exprs point = point_in(square, square->column, row, &inside);
        add_item_store(&stores, tile, expr_add(expr_scale(row, PITCH), square->column),
                       substitute_in(load, square->variables, point));
    }
    add_points(&square->team, &stores, 1);
}

static void empty_square(const struct square *square, const struct nest *nest, struct exprs loads,
                         struct buffer *const *tiles) {
    struct nest points[ROWS_EACH];
    for (int i = 0; i < ROWS_EACH; i++) {
        struct expr *row = expr_offset(square->row, i * BLOCK_WARPS), *inside;
        struct exprs point = point_in(square, row, square->column, &inside);
        points[i] = *nest;
        for (int k = 0; k < loads.count; k++) {
            struct expr *staged =
                read_shared(&square->team, tiles[k], expr_add(expr_scale(square->column, PITCH), row));
            points[i] = nest_replace(&points[i], loads.items[k], staged);
        }
        points[i] = nest_at(row->pool, &points[i], square->variables, point);
        points[i].condition = inside;
    }
    add_points(&square->team, points, ROWS_EACH);
}

static struct statement *launch_squares(struct gpu *gpu, const struct nest *nest, struct exprs variables,
                                        struct exprs loads) {
    struct pool *pool = gpu->pool;
    struct exprs corner = exprs_slice(pool, variables, 0, variables.count), squares = {0};
    for (int at = 0; at < variables.count; at++) {
        if (at >= variables.count - 2)
            corner.items[at] = fresh_variable(divided_up(extent_of(variables.items[at]), SIDE));
        if (!is_constant(corner.items[at]))
            PUSH(pool->arena, squares, corner.items[at]);
    }
    struct square square = {team_start(gpu, count_points(pool, squares), BLOCK_THREADS, count_points(pool, variables)),
                            variables, .corner = {0}};
    square.corner = substitute(pool, corner, squares, point_at(&square.team, squares, square.team.number));
    square.column = modulo(square.team.lane, SIDE);
    square.row = divided(square.team.lane, SIDE);
    struct buffer *tiles[MOST_STAGED];
    for (int k = 0; k < loads.count; k++)
        fill_square(&square, loads.items[k],
                    tiles[k] = gpu_buffer(gpu, BUFFER_SHARED, loads.items[k]->type, expr_int(gpu->pool, SIDE * PITCH)));
    team_barrier(&square.team);
    empty_square(&square, nest, loads, tiles);
    return team_launch(&square.team);
}

static bool is_long(const struct gpu *gpu, struct expr *variable) {
    return estimate(gpu->speculation, extent_of(variable)) >= (gpu->speculation->plan->force_threads ? 2 : SIDE / 2);
}

struct statement *launch_tiles(struct gpu *gpu, const struct nest *nest) {
    struct exprs variables = loop_variables(gpu->pool, nest, false);
    int last = variables.count - 1;
    for (int at = last - 1; at >= 0 && !nest->condition && is_long(gpu, variables.items[last]); at--) {
        struct expr *across = variables.items[at];
        struct exprs loads = transposed_loads(gpu->pool, nest, across);
        if (!loads.count || !is_long(gpu, across))
            continue;
        variables.items[at] = variables.items[last - 1];
        variables.items[last - 1] = across;
        return launch_squares(gpu, nest, variables, loads);
    }
    return NULL;
}
