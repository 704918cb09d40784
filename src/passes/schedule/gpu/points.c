/* The plain schedule: neighbouring threads take neighbouring points of the innermost loop, so accesses coalesce. */
#include "passes/schedule/gpu/gpu.h"

enum {
    POINTS_IN_FLIGHT = 4,  /* for each thread: one load at a time would not cover the latency of memory */
    FEW_POINTS = 1 << 16,  /* these do not fill a GPU even with a thread each */
    LARGEST_REPEATED = 96, /* parts of a nest that is written out several times */
};

static void add_stores(const struct team *team, const struct nest *points, int count) {
    struct statement model = {.kind = STATEMENT_STORE};
    for (int k = 0; k < points->stores.count; k++) /* those that may be joined come together */
        for (int i = 0; i < count; i++)
            PUSH(team->gpu->arena, model.stores, points[i].stores.items[k]);
    if (model.stores.count) {
        struct team inner = team_if(*team, points->condition);
        team_add(&inner, model);
    }
}

void add_points(const struct team *team, const struct nest *points, int count) {
    struct pool *pool = team->gpu->pool;
    bool alike = true;
    for (int i = 0; i < count; i++) {
        alike &= points[i].condition == points->condition;
        for (int k = 0; k < points[i].checks.count; k++)
            team_add(team, (struct statement){STATEMENT_EVALUATE, .value = points[i].checks.items[k]});
    }
    if (alike)
        return add_stores(team, points, count);
    struct nest *computed = NEW(pool->arena, struct nest, count);
    for (int i = 0; i < count; i++) {
        computed[i] = nest_with(pool, &points[i], nest_exprs(pool, &points[i]));
        computed[i].condition = let_value(team, points[i].condition);
    }
    for (int i = 0; i < count; i++)
        for (int k = 0; k < computed[i].stores.count; k++) {
            struct expr **value = &computed[i].stores.items[k].value;
            *value = let_value(team, expr_if(computed[i].condition, *value, expr_constant(pool, (*value)->type, 0)));
        }
    for (int i = 0; i < count; i++)
        add_stores(team, &computed[i], 1);
}

static struct nest nest_at_number(const struct team *team, const struct nest *nest, struct expr *number) {
    struct exprs variables = loop_variables(number->pool, nest, false);
    return nest_at(number->pool, nest, variables, point_at(team, variables, number));
}

static struct statement *launch_single(struct gpu *gpu, const struct nest *nest, struct expr *points) {
    struct team team = team_start(gpu, points, 1, points);
    struct nest point = nest_at_number(&team, nest, team.number);
    for (int i = 0; i < point.loops.count; i++) {
        struct expr *variable = point.loops.items[i].variable;
        team = team_loop(team, variable, expr_int(gpu->pool, 0), extent_of(variable));
    }
    add_points(&team, &point, 1);
    return team_launch(&team);
}

/* Each block takes a run of points, and each of its threads several of them, a block's width apart. */
static struct statement *launch_several(struct gpu *gpu, const struct nest *nest, struct expr *points) {
    enum { RUN = POINTS_IN_FLIGHT * BLOCK_THREADS };
    struct team team = team_start(gpu, divided_up(points, RUN), BLOCK_THREADS, points);
    struct expr *first = expr_add(expr_scale(team.number, RUN), team.lane);
    struct expr *full = expr_less(expr_offset(first, RUN - BLOCK_THREADS), points);
    struct team whole = team_if(team, full);
    struct nest several[POINTS_IN_FLIGHT];
    for (int i = 0; i < POINTS_IN_FLIGHT; i++)
        several[i] = nest_at_number(&whole, nest, expr_offset(first, i * BLOCK_THREADS));
    add_points(&whole, several, POINTS_IN_FLIGHT);

    struct expr *step = fresh_variable(expr_int(gpu->pool, POINTS_IN_FLIGHT));
    struct team rest = team_loop(team_if(team, expr_not(full)), step, expr_int(gpu->pool, 0),
                                 divided_up(expr_subtract(points, first), BLOCK_THREADS));
    struct nest point = nest_at_number(&rest, nest, expr_add(first, expr_scale(step, BLOCK_THREADS)));
    add_points(&rest, &point, 1);
    return team_launch(&team);
}

static bool weigh(struct expr *part, void *weight) {
    bool heavy = part->op == OP_REDUCE || (part->op >= OP_FMOD && part->op < OP_CONSTANT);
    *(int *)weight += heavy ? LARGEST_REPEATED : part->count && part->uses & USES_VARIABLE;
    return part->uses & USES_VARIABLE;
}

/* Whether a nest is bound by memory, and has enough points for that to matter. */
static bool streams(struct gpu *gpu, const struct nest *nest, struct expr *points) {
    int weight = 0;
    exprs_visit(gpu->pool, nest_exprs(gpu->pool, nest), weigh, &weight);
    if (weight >= LARGEST_REPEATED || gpu->on_failure || !nest->loops.count ||
        loop_variables(gpu->pool, nest, true).count)
        return false;
    return gpu->speculation->plan->force_threads || !is_value(is_at_most(gpu, points, FEW_POINTS), true);
}

struct statement *launch_points(struct gpu *gpu, struct nest nest) {
    nest.owner = NULL;
    nest = normalize_nest(gpu->speculation, remove_walks(gpu, nest, false));
    struct expr *points = count_points(gpu->pool, loop_variables(gpu->pool, &nest, false));
    struct statement *launch = launch_groups(gpu, &nest);
    if (!launch && streams(gpu, &nest, points)) {
        launch = launch_tiles(gpu, &nest);
        launch = launch ? launch : launch_vectors(gpu, &nest);
        launch = launch ? launch : launch_several(gpu, &nest, points);
    }
    launch = launch ? launch : launch_single(gpu, &nest, points);
    launch->kernel->nest = nest;
    launch->kernel->nest.exact = gpu->on_failure;
    return launch;
}
