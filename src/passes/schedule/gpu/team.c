/* Building a kernel, statement by statement. */
#include "passes/schedule/gpu/gpu.h"

struct statement *team_add(const struct team *team, struct statement model) {
    return block_add(team->gpu->pool, team->block, model);
}

struct team team_if(struct team team, struct expr *condition) {
    if (condition && !is_value(condition, true))
        team.block = &team_add(&team, (struct statement){STATEMENT_IF, .value = condition})->body;
    return team;
}

struct team team_loop(struct team team, struct expr *variable, struct expr *begin, struct expr *end) {
    if (is_constant(variable))
        return team_if(team, expr_less(begin, end));
    struct statement loop = {STATEMENT_LOOP, variable, .begin = begin, .end = end, .lanes = 1, .may_be_empty = true};
    team.block = &team_add(&team, loop)->body;
    return team;
}

static struct expr *define(const struct team *team, lx_type type, struct statement model) {
    model.name = expr_carried(team->gpu->pool, type);
    model.lanes = team->lanes;
    return team_add(team, model)->name;
}

struct expr *let_value(const struct team *team, struct expr *value) {
    return is_constant(value) ? value : define(team, value->type, (struct statement){STATEMENT_LET, .value = value});
}

struct expr *let_index(const struct team *team, struct expr *value, struct expr *extent) {
    struct expr *name = fresh_variable(team->narrow ? expr_min(extent, expr_int(value->pool, NARROW_LIMIT)) : extent);
    if (is_constant(name) || is_constant(value))
        return is_constant(value) ? value : name;
    return team_add(team, (struct statement){STATEMENT_LET, name, .value = value})->name;
}

struct team team_start(struct gpu *gpu, struct expr *count, int lanes, struct expr *points) {
    struct pool *pool = gpu->pool;
    struct kernel *kernel = NEW(gpu->arena, struct kernel, 1);
    *kernel = (struct kernel){gpu->program->kernels.count, gpu->purpose, empty_nest(pool), .spread = SPREAD_GRID};
    kernel->nest.exact = gpu->on_failure;
    kernel->threads = count->high <= WARP / lanes ? WARP : BLOCK_THREADS;
    kernel->units = divided_up(expr_scale(count, lanes), kernel->threads);
    kernel->first = fresh_index(pool);
    kernel->thread = fresh_variable(expr_int(pool, kernel->threads));
    PUSH(gpu->arena, gpu->program->kernels, kernel);

    struct team team = {gpu, kernel, &kernel->body, .lane = modulo(kernel->thread, lanes), .lanes = lanes};
    team.narrow = !gpu->on_failure && is_value(is_at_most(gpu, points, NARROW_LIMIT / 2), true);
    struct expr *number = expr_add(expr_scale(kernel->first, kernel->threads / lanes), divided(kernel->thread, lanes));
    if (team.narrow)
        number = expr_cast(expr_cast(number, LX_U32), LX_I64);
    if (lanes < BLOCK_THREADS || count->uses & USES_DATA)
        team = team_if(team, expr_less(number, count));
    team.number = let_index(&team, number, count);
    return team;
}

struct statement *team_launch(const struct team *team) {
    adapt_arithmetic(team->gpu, team->kernel);
    struct expr *always = expr_bool(team->gpu->pool, true);
    return host_add(team->gpu, (struct statement){STATEMENT_LAUNCH, .kernel = team->kernel, .value = always});
}

void store_item(const struct team *team, struct buffer *buffer, struct expr *place, struct expr *value) {
    struct nest nest = empty_nest(value->pool);
    add_item_store(&nest, buffer, place, value);
    add_points(team, &nest, 1);
}

struct expr *update_item(const struct team *team, enum op op, struct store store) {
    struct statement model = {STATEMENT_ATOMIC, .number = op};
    PUSH(team->gpu->arena, model.stores, store);
    return define(team, store.value->type, model);
}

static struct expr *part_of(enum op op, struct expr *value) {
    return expr_apply(op, part_type(value->type), value, NULL, NULL);
}

/* Lanes exchange 32 bits at a time. */
struct expr *from_lane(const struct team *team, struct expr *value, struct expr *lane) {
    lx_type type = value->type;
    if (is_complex(type)) {
        struct expr *real = from_lane(team, part_of(OP_REAL, value), lane);
        return expr_apply(OP_COMPLEX, type, real, from_lane(team, part_of(OP_IMAG, value), lane), NULL);
    }
    if (is_float(type)) {
        struct expr *bits = expr_apply(OP_BITCAST, integer_type(types[type].size, false), value, NULL, NULL);
        return expr_apply(OP_BITCAST, type, from_lane(team, bits, lane), NULL, NULL);
    }
    struct statement read = {STATEMENT_WARP, .value = expr_cast(value, LX_U32), .begin = lane, .number = WARP_READ};
    struct expr *low = define(team, LX_U32, read);
    if (types[type].size < 8)
        return expr_cast(low, type);
    read.value = expr_cast(with_number(OP_SHIFT_RIGHT, expr_cast(value, LX_U64), 32), LX_U32);
    struct expr *high = with_number(OP_SHIFT_LEFT, expr_cast(define(team, LX_U32, read), LX_U64), 32);
    return expr_cast(combined(OP_OR, high, low), type);
}

struct expr *warp_bits(const struct team *team, enum warp_operation operation, struct expr *value) {
    return define(team, LX_U32, (struct statement){STATEMENT_WARP, .value = value, .number = operation});
}

/* The place gets a new name, so that the load is neither shared with an earlier one nor moved up past a barrier. */
struct expr *read_shared(const struct team *team, struct buffer *buffer, struct expr *place) {
    struct expr *name = fresh_variable(expr_offset(buffer->shape.items[0], 1));
    team_add(team, (struct statement){STATEMENT_LET, name, .value = place});
    return let_value(team, item(buffer, name));
}

void team_barrier(const struct team *team) {
    team_add(team, (struct statement){STATEMENT_BARRIER, .lanes = team->lanes});
}
