/* Wide accesses: a thread takes a run of neighbouring points, whose elements it moves 16 bytes at a time. */
#include "ir/intern.h"
#include "passes/schedule/gpu/gpu.h"
#include "runtime/abi.h"

#include <stddef.h>

static struct expr *is_multiple(struct expr *value, int bytes) {
    return is_zero(modulo(value, bytes));
}

/* Whether the address of a load is a multiple of `bytes` at every point. */
static bool assume_aligned(struct gpu *gpu, struct expr *load, int bytes) {
    struct pool *pool = gpu->pool;
    struct polynomial sum = as_polynomial(&load->operands[0]);
    struct expr *aligned = expr_bool(pool, sum.constant % bytes == 0);
    for (int i = 0; i < sum.count; i++) {
        struct exprs factors = as_factors(&sum.terms[i]);
        struct expr *stride = expr_int(pool, sum.coefficients[i]);
        for (int k = 0; k < factors.count; k++)
            stride = is_known_on_entry(factors.items[k]) ? expr_multiply(stride, factors.items[k]) : stride;
        aligned = expr_and(aligned, is_multiple(stride, bytes));
    }
    if (gpu->program->buffers.items[load->value]->kind == BUFFER_ARGUMENT) {
        struct symbol address = {SYMBOL_FIELD, (int)load->value, offsetof(lx_array, data), 1};
        aligned = expr_and(aligned, is_multiple(expr_symbol(pool, address), bytes));
    }
    return speculate(gpu->speculation, aligned);
}

/* The bytes that an access moves by for each run, as far as a wide one can use them. */
static int width_of(struct expr *load, struct expr *run) {
    struct expr *slope = expr_slope(load->operands[0], run);
    if (!slope || !is_constant(slope) || !slope->value)
        return 0;
    int64_t width = slope->value & -slope->value;
    return width > GRID_ALIGNMENT ? GRID_ALIGNMENT : (int)width;
}

static void note_aligned(const struct team *team, const struct nest *point, struct expr *run) {
    struct exprs all = nest_accesses(run->pool, point);
    for (int i = 0; i < all.count; i++) {
        int width = width_of(all.items[i], run);
        if (width > types[all.items[i]->type].size && assume_aligned(team->gpu, all.items[i], width))
            PUSH(run->pool->arena, team->kernel->aligned, (struct alignment){all.items[i], width});
    }
}

/* The points in a run: enough to fill the widest access to what is stored, or for a check, to what is read. */
static int run_length(struct gpu *gpu, const struct nest *nest, struct expr *variable) {
    struct exprs all = nest_accesses(gpu->pool, nest);
    if (!all.count)
        return 0;
    struct expr *access = all.items[all.count - (nest->stores.count ? nest->stores.count : 1)];
    int bytes = types[access->type].size * (nest->stores.count ? nest->stores.count : 1);
    if (access_step(access->operands[0], variable, access->type) * types[access->type].size != bytes)
        return 0;
    for (int width = GRID_ALIGNMENT; width > bytes; width /= 2) {
        struct expr *first = expr_replace(access, variable, expr_scale(variable, width / bytes));
        if (estimate(gpu->speculation, extent_of(variable)) >= width / bytes && assume_aligned(gpu, first, width))
            return width / bytes;
    }
    return 0;
}

struct statement *launch_vectors(struct gpu *gpu, const struct nest *nest) {
    struct pool *pool = gpu->pool;
    struct exprs variables = loop_variables(pool, nest, false), runs = exprs_slice(pool, variables, 0, variables.count);
    int last = variables.count - 1, length = run_length(gpu, nest, variables.items[last]);
    struct expr *extent = extent_of(variables.items[last]);
    if (!length || (nest->condition && expr_contains(nest->condition, variables.items[last])) ||
        is_constant(runs.items[last] = fresh_variable(divided_up(extent, length))))
        return NULL;
    struct team team = team_start(gpu, count_points(pool, runs), 1, count_points(pool, variables));
    struct exprs point = point_at(&team, runs, team.number);
    struct expr *run = point.items[last], *first = expr_scale(run, length);
    bool divides = is_value(is_multiple(extent, length), true);
    struct expr *full = divides ? expr_bool(pool, true) : expr_less_equal(expr_offset(first, length), extent);

    struct team whole = team_if(team, full);
    struct nest points[GRID_ALIGNMENT];
    for (int i = 0; i < length; i++) {
        point.items[last] = expr_offset(first, i);
        points[i] = nest_at(pool, nest, variables, point);
        note_aligned(&team, &points[i], run);
    }
    add_points(&whole, points, length);
    if (!divides) {
        point.items[last] = variables.items[last];
        struct team rest = team_loop(team_if(team, expr_not(full)), point.items[last], first, extent);
        points[0] = nest_at(pool, nest, variables, point);
        add_points(&rest, points, 1);
    }
    return team_launch(&team);
}
