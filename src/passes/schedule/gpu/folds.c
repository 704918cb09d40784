/* Reductions. The lanes of a group share one in the order that ir/loops.h lays down, and a long one goes by chunks of
 * about the root of its length. Either way the sizes alone decide how floats are rounded. */
#include "passes/schedule/gpu/gpu.h"

enum { LEAST_CHUNK = 64, LONG_RANGE = 256, LONG_SEGMENT = 2048 };

static bool may_regroup(enum op op, lx_type type) {
    if (op == OP_ADD)
        return !is_narrow_float(type);
    return op == OP_MULTIPLY ? !is_float(type) && !is_complex(type) : op >= OP_MIN && op <= OP_XOR;
}

static struct step split_step(struct expr *step, struct expr *carried) {
    struct step split = {OP_NONE, NULL};
    if (step->op == OP_SUM)
        split = (struct step){OP_ADD, expr_subtract(step, carried)};
    else if (step->op < OP_CONSTANT && step->count == 2 &&
             (step->operands[0] == carried || step->operands[1] == carried))
        split = (struct step){step->op, step->operands[step->operands[0] == carried]};
    return split.op && !expr_contains(split.value, carried) ? split : (struct step){OP_NONE, NULL};
}

struct step step_of_fold(struct expr *step, struct expr *carried) {
    struct step split = split_step(step, carried);
    return split.op && may_regroup(split.op, step->type) ? split : (struct step){OP_NONE, NULL};
}

static struct step step_of(struct expr *fold) {
    return step_of_fold(fold->operands[REDUCE_STEP], fold->operands[REDUCE_CARRIED]);
}

/* The fold over another range, with its variable at `place`, which is over `variable`. */
static struct expr *refold(struct expr *fold, enum reduce_order order, struct expr *variable, struct expr *place,
                           struct range range, struct expr *initial) {
    struct expr *carried = expr_carried(fold->pool, fold->type);
    struct expr *step = expr_replace(fold->operands[REDUCE_STEP], fold->operands[REDUCE_CARRIED], carried);
    step = expr_replace(step, fold->operands[REDUCE_VARIABLE], place);
    return expr_reduce(order, variable, range.begin, range.end, carried, initial, step);
}

static struct expr *fold_range(struct expr *fold, enum reduce_order order, struct range range, struct expr *initial) {
    struct expr *variable = fresh_variable(extent_of(fold->operands[REDUCE_VARIABLE]));
    return refold(fold, order, variable, variable, range, initial);
}

static struct expr *pack_together(const struct team *team, struct expr *pack) {
    struct expr *bits[2], *word = expr_constant(pack->pool, LX_U64, 0);
    for (int half = 0; half < 2; half++) {
        struct expr *place = expr_offset(expr_add(pack->operands[REDUCE_BEGIN], team->lane), half * WARP);
        struct expr *end = pack->operands[REDUCE_END], *variable = pack->operands[REDUCE_VARIABLE];
        struct expr *nearest = let_index(team, expr_min(place, expr_offset(end, -1)), extent_of(variable));
        bits[half] =
            let_value(team, expr_and(expr_less(place, end), expr_replace(pack->operands[PACK_BIT], variable, nearest)));
    }
    for (int half = 0; half < 2; half++) {
        struct expr *ballot = expr_cast(warp_bits(team, WARP_BALLOT, bits[half]), LX_U64);
        word = combined(OP_OR, word, with_number(OP_SHIFT_LEFT, ballot, half * WARP));
    }
    return word;
}

struct expr *fold_together(const struct team *team, struct expr *fold) {
    if (fold->op == OP_PACK)
        return pack_together(team, fold);
    struct pool *pool = fold->pool;
    struct expr *begin = fold->operands[REDUCE_BEGIN], *end = fold->operands[REDUCE_END], *zero = expr_int(pool, 0);
    struct expr *length = expr_max(expr_subtract(end, begin), zero), *run = fresh_index(pool);
    /* Only where a CPU would round in the same order does the last, partial run go one by one. */
    bool in_order = team->lanes < WARP;
    struct expr *runs = in_order ? divided(length, team->lanes) : divided_up(expr_subtract(length, team->lane), WARP);
    struct expr *place = expr_add(begin, expr_add(expr_scale(run, team->lanes), team->lane));
    struct expr *total = let_value(
        team, refold(fold, ORDER_SEQUENTIAL, run, place, (struct range){zero, runs}, fold->operands[REDUCE_INITIAL]));
    enum op op = split_step(fold->operands[REDUCE_STEP], fold->operands[REDUCE_CARRIED]).op;
    for (int distance = 1; distance < team->lanes; distance *= 2)
        total = let_value(team, combined(op, total, from_lane(team, total, with_number(OP_XOR, team->lane, distance))));
    struct range rest = {expr_add(begin, expr_scale(runs, team->lanes)), end};
    return in_order ? fold_range(fold, ORDER_SEQUENTIAL, rest, total) : total;
}

static bool is_shared_fold(struct expr *part) {
    return part->op == OP_PACK || (part->op == OP_REDUCE && part->value == ORDER_LANES &&
                                   split_step(part->operands[REDUCE_STEP], part->operands[REDUCE_CARRIED]).op);
}

/* Lowering may pick between two orders of one fold. Either is safe to compute, whichever is then used. */
static struct expr *second_order(struct expr *part) {
    bool picks = part->op == OP_IF && part->operands[1]->op == OP_REDUCE && part->operands[2]->op == OP_REDUCE;
    for (int i = REDUCE_VARIABLE; picks && i <= REDUCE_END; i++)
        picks = part->operands[1]->operands[i] == part->operands[2]->operands[i];
    return picks && !(part->operands[0]->uses & (USES_VARIABLE | USES_LOAD)) ? part->operands[2] : part;
}

static struct expr *find_part(struct pool *pool, const struct nest *nest, bool (*wanted)(struct expr *part)) {
    struct exprs parts = sure_parts(pool, nest);
    for (int i = 0; i < parts.count; i++)
        if (wanted(second_order(parts.items[i])))
            return second_order(parts.items[i]);
    return NULL;
}

struct statement *launch_groups(struct gpu *gpu, const struct nest *nest) {
    struct pool *pool = gpu->pool;
    struct expr *fold = find_part(pool, nest, is_shared_fold);
    if (!fold || loop_variables(pool, nest, true).count)
        return NULL;
    struct exprs variables = loop_variables(pool, nest, false);
    struct expr *points = count_points(pool, variables);
    int lanes = is_float(fold->type) && reduce_lanes(fold->type) < WARP ? reduce_lanes(fold->type) : WARP;
    struct expr *length = expr_max(extent_of(fold->operands[REDUCE_VARIABLE]), expr_int(pool, 1));
    struct team team = team_start(gpu, points, lanes, expr_multiply(points, length));
    struct nest point = nest_at(pool, nest, variables, point_at(&team, variables, team.number)), checks = point;
    checks.stores.count = point.checks.count = 0;
    add_points(&team, &checks, 1);
    team = team_if(team, point.condition);
    point.condition = is_zero(team.lane);
    while ((fold = find_part(pool, &point, is_shared_fold)) && (fold->op != OP_PACK || lanes == WARP))
        point = nest_replace(&point, fold, fold_together(&team, fold));
    add_points(&team, &point, 1);
    return team_launch(&team);
}

static struct expr *chunk_length(struct expr *length) {
    struct expr *root = expr_cast(expr_apply(OP_SQRT, LX_F64, expr_cast(length, LX_F64), NULL, NULL), LX_I64);
    return expr_min(expr_max(root, expr_int(length->pool, LEAST_CHUNK)), expr_int(length->pool, NARROW_LIMIT));
}

/* Stores the total of each whole chunk, for each point of the loops that the elements depend on. */
static struct expr *chunk_total(struct gpu *gpu, const struct nest *nest, struct expr *fold, struct expr *run,
                                struct expr *chunk, struct expr *size) {
    struct expr *variable = fold->operands[REDUCE_VARIABLE], *value = step_of(fold).value;
    struct nest totals = empty_nest(gpu->pool);
    for (int i = 0; i < nest->loops.count; i++)
        if (expr_contains(value, nest->loops.items[i].variable))
            PUSH(gpu->arena, totals.loops, (struct loop){.variable = nest->loops.items[i].variable});
    insert_loop(gpu->pool, &totals, fold->value == ORDER_LANES ? totals.loops.count : 0,
                (struct loop){.variable = chunk});
    struct exprs variables = loop_variables(gpu->pool, &totals, false);
    struct buffer *buffer = gpu_scratch(gpu, fold->type, count_points(gpu->pool, variables), "the totals of chunks");
    struct expr *first = expr_multiply(chunk, size), *end = expr_add(first, size),
                *place = number_of(gpu->pool, variables);
    if (run)
        totals.condition =
            expr_equal(expr_replace(run, variable, first), expr_replace(run, variable, expr_offset(end, -1)));
    totals.depth = size;
    add_item_store(&totals, buffer, place,
                   fold->value == ORDER_LANES
                       ? fold_range(fold, ORDER_LANES, (struct range){first, end}, fold->operands[REDUCE_INITIAL])
                       : fold_range(fold, ORDER_SEQUENTIAL, (struct range){expr_offset(first, 1), end},
                                    expr_replace(value, variable, first)));
    launch_points(gpu, totals);
    return item(buffer, place);
}

struct expr *fold_by_chunks(struct gpu *gpu, const struct nest *nest, struct expr *fold, struct expr *run) {
    if (fold->op != OP_REDUCE || !step_of(fold).op)
        return fold;
    struct expr *length = extent_of(fold->operands[REDUCE_VARIABLE]), *size = chunk_length(length);
    struct expr *chunk = fresh_variable(expr_quotient(length, size));
    if (is_constant(chunk) || is_value(is_at_most(gpu, length, LONG_RANGE), true))
        return fold;
    struct expr *total = chunk_total(gpu, nest, fold, run, chunk, size);
    struct expr *begin = fold->operands[REDUCE_BEGIN], *end = fold->operands[REDUCE_END];
    struct expr *first = expr_quotient(expr_offset(expr_add(begin, size), -1), size);
    struct expr *last = expr_max(expr_quotient(end, size), first);
    if (run) /* as in a version that assumes few points, so that both round alike */
        last = expr_select(expr_less_equal(length, expr_int(gpu->pool, LONG_RANGE)), first, last);
    struct range head = {begin, expr_min(expr_multiply(first, size), end)}, tail = {expr_multiply(last, size), end};

    enum reduce_order order = (enum reduce_order)fold->value;
    enum op op = step_of(fold).op;
    struct expr *initial = fold->operands[REDUCE_INITIAL], *carried = expr_carried(gpu->pool, fold->type);
    struct expr *before = fold_range(fold, order, head, initial), *step = combined(op, carried, total);
    if (order == ORDER_SEQUENTIAL)
        return fold_range(fold, order, tail, expr_reduce(order, chunk, first, last, carried, before, step));
    struct expr *middle = expr_reduce(order, chunk, first, last, carried, initial, step);
    return combined(op, combined(op, before, middle), fold_range(fold, order, tail, initial));
}

/* Lowering cuts other ranges into blocks. What it leaves long are the totals of those, and segments. */
static bool may_be_long(struct expr *part) {
    if (part->op != OP_REDUCE || part->value == ORDER_RUNNING || !step_of(part).op)
        return false;
    struct expr *end = part->operands[REDUCE_END], *extent = extent_of(part->operands[REDUCE_VARIABLE]);
    return extent->high > LONG_RANGE && (end->uses & USES_LOAD || (end == extent && part->value == ORDER_SEQUENTIAL));
}

static struct expr *is_short(struct gpu *gpu, const struct nest *nest, struct expr *fold) {
    struct expr *end = fold->operands[REDUCE_END];
    return end->uses & USES_LOAD ? is_at_most(gpu, nest->depth, LONG_SEGMENT) : is_at_most(gpu, end, LONG_RANGE);
}

struct expr *find_long_fold(struct gpu *gpu, const struct nest *nest) {
    struct expr *fold = nest->condition ? NULL : find_part(gpu->pool, nest, may_be_long);
    return fold && !is_value(is_short(gpu, nest, fold), true) ? fold : NULL;
}

void launch_long_fold(struct gpu *gpu, struct nest nest, struct expr *fold) {
    struct block *outer = gpu->block;
    struct expr *short_enough = is_short(gpu, &nest, fold);
    if (branch(gpu, outer, short_enough))
        launch_points(gpu, nest);
    if (branch(gpu, outer, expr_not(short_enough)))
        launch_points(gpu, nest_replace(&nest, fold, fold_by_chunks(gpu, &nest, fold, NULL)));
    gpu->block = outer;
}
