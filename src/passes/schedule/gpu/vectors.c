/* Wide accesses: a thread takes a run of neighbouring points, whose elements it moves 16 bytes at a time. */
#include "ir/polynomial.h"
#include "passes/schedule/gpu/gpu.h"
#include "runtime/abi.h"

#include <stddef.h>

enum { MOST_STORES = 32, MOST_SEAMS = 2 };

static struct expr *is_multiple(struct expr *value, int bytes) {
    return is_zero(modulo(value, bytes));
}

/* Whether the address of a load is a multiple of `bytes` at every point. */
static bool assume_aligned(struct gpu *gpu, struct expr *load, int bytes) {
    struct pool *pool = gpu->pool;
    struct polynomial sum = as_polynomial(&load->operands[0]);
    struct expr *aligned = expr_bool(pool, !(sum.constant & (bytes - 1)));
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
    int stores = nest->stores.count ? nest->stores.count : 1;
    if (!all.count)
        return 0;
    struct expr *access = all.items[all.count - stores];
    int size = types[access->type].size, step = access_step(access->operands[0], variable, access->type),
        bytes = step * size;
    if (step < 1 || step > stores || bytes & (bytes - 1))
        return 0;
    for (int width = GRID_ALIGNMENT; width > size; width /= 2) {
        int length = width > bytes ? width / bytes : 1;
        struct expr *first = expr_replace(access, variable, expr_scale(variable, length));
        if (length * stores <= MOST_STORES && estimate(gpu->speculation, extent_of(variable)) >= length &&
            assume_aligned(gpu, first, width))
            return length;
    }
    return 0;
}

/* The points of one thread: the loops' variables but the last are at `point`, and that starts at `number` * `length`.
 */
struct stretch {
    struct exprs variables, point;
    struct expr *number;
    int length;
};

static struct nest point_of(const struct stretch *run, const struct nest *nest, struct expr *place) {
    run->point.items[run->point.count - 1] = place;
    return nest_at(place->pool, nest, run->variables, run->point);
}

/* The condition of a branch that goes the same way for all of a run, or NULL. */
static struct expr *find_seam(const struct stretch *run, const struct nest *nest) {
    struct exprs parts = sure_parts(run->number->pool, nest);
    for (int i = 0; i < parts.count && !nest->condition; i++)
        if (parts.items[i]->op == OP_IF &&
            !expr_contains(parts.items[i]->operands[0], run->variables.items[run->variables.count - 1]))
            return parts.items[i]->operands[0];
    return NULL;
}

/* Loads in separate branches cannot be joined, so the run takes such a branch as a whole. */
static void add_run(const struct team *team, const struct stretch *run, const struct nest *nest, int seams) {
    struct expr *seam = seams ? find_seam(run, nest) : NULL;
    for (int side = 0; seam && side < 2; side++) {
        struct expr *holds = substitute_in(seam, run->variables, run->point);
        struct team taken = team_if(*team, side ? holds : expr_not(holds));
        struct nest part = nest_replace(nest, seam, expr_bool(seam->pool, side));
        add_run(&taken, run, &part, seams - 1);
    }
    if (seam)
        return;
    struct nest points[GRID_ALIGNMENT];
    for (int i = 0; i < run->length; i++) {
        points[i] = point_of(run, nest, expr_offset(expr_scale(run->number, run->length), i));
        note_aligned(team, &points[i], run->number);
    }
    add_points(team, points, run->length);
}

static struct statement *launch_runs(struct gpu *gpu, const struct nest *nest) {
    struct pool *pool = gpu->pool;
    struct exprs variables = loop_variables(pool, nest, false), runs = exprs_slice(pool, variables, 0, variables.count);
    struct expr *innermost = variables.items[variables.count - 1], *extent = extent_of(innermost);
    int length = nest->condition && expr_contains(nest->condition, innermost) ? 0 : run_length(gpu, nest, innermost);
    if (!length || is_constant(runs.items[runs.count - 1] = fresh_variable(divided_up(extent, length))))
        return NULL;
    struct team team = team_start(gpu, count_points(pool, runs), 1, count_points(pool, variables));
    struct exprs point = point_at(&team, runs, team.number);
    struct stretch run = {variables, point, point.items[point.count - 1], length};
    struct expr *first = expr_scale(run.number, length);
    bool divides = is_value(is_multiple(extent, length), true);
    struct expr *full = divides ? expr_bool(pool, true) : expr_less_equal(expr_offset(first, length), extent);
    struct team whole = team_if(team, full);
    add_run(&whole, &run, nest, MOST_SEAMS);
    if (!divides) {
        struct team rest = team_loop(team_if(team, expr_not(full)), innermost, first, extent);
        struct nest single = point_of(&run, nest, innermost);
        add_points(&rest, &single, 1);
    }
    return team_launch(&team);
}

struct statement *launch_vectors(struct gpu *gpu, const struct nest *nest) {
    struct nest unrolled = unroll_tiny_loops(*nest);
    struct statement *launch = unrolled.loops.count < nest->loops.count ? launch_runs(gpu, &unrolled) : NULL;
    return launch ? launch : launch_runs(gpu, nest);
}
