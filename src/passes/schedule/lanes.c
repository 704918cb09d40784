/* Whether and how widely to vectorise a loop. */
#include "passes/schedule/schedule.h"

enum {
    VECTOR_BYTES = 64,    /* a cache line, on every target: narrower ones take it in several registers */
    WORK_PER_SCATTER = 6, /* operations that must gain from vectors to pay for one irregular store */
    IRREGULAR_BYTES = 32, /* what such an access is worth in memory traffic */
    FUNCTION_OPERATIONS = 16,
    OPERATIONS_PER_BYTE = 8, /* on each byte of a vector, in the time that one byte moves */
    GATHERED_LANES = 16,
    SEARCHED_LANES = 16, /* each probe waits for the last, so more searches go side by side */
    COMPRESSED_STORES = 8,
    COMPRESSED_LENGTH = 256,
};

struct survey {
    struct expr *variable;
    bool branches; /* lanes would disagree about control flow */
    bool shuffles, searches;
    int widest, operations, gathers, scatters;
};

static bool survey_part(struct expr *part, void *closure) {
    struct survey *survey = closure;
    if (!expr_contains(part, survey->variable) || part->op == OP_VARIABLE)
        return false;
    if (part->op == OP_IF)
        survey->branches |= expr_contains(part->operands[0], survey->variable);
    if (part->op == OP_REDUCE || part->op == OP_PACK) {
        survey->branches |= part->op == OP_PACK || part->value != ORDER_SEQUENTIAL ||
                            expr_contains(part->operands[REDUCE_BEGIN], survey->variable) ||
                            expr_contains(part->operands[REDUCE_END], survey->variable);
        survey->operations += WORK_PER_SCATTER;
        survey->searches |= part->op == OP_REDUCE && part->operands[REDUCE_STEP]->op == OP_SELECT;
    }
    int size = is_complex(part->type) ? types[part->type].size / 2 : types[part->type].size;
    if (is_narrow_float(part->type) && part->op != OP_LOAD && part->op != OP_SELECT && part->op != OP_IF)
        size = 4, survey->operations += 2;
    survey->widest = size > survey->widest ? size : survey->widest;
    if (is_narrowed_ramp(part, survey->variable))
        return false;
    if (part->op != OP_LOAD) {
        survey->operations +=
            part->op >= OP_FMOD && part->op < OP_CONSTANT ? FUNCTION_OPERATIONS : part->op < OP_CONSTANT;
        return true;
    }
    int step = access_step(part->operands[0], survey->variable, part->type);
    bool irregular = !step;
    survey->shuffles |= step < -1 || step > 1;
    survey->gathers += irregular;
    return irregular;
}

static struct survey survey_loop(struct pool *pool, const struct nest *nest, struct expr *variable) {
    struct survey survey = {.variable = variable, .widest = 1};
    struct exprs parts = {0};
    for (int i = 0; i < nest->checks.count; i++)
        PUSH(pool->arena, parts, nest->checks.items[i]);
    if (nest->condition) {
        PUSH(pool->arena, parts, nest->condition);
        survey.branches = !nest->speculable && expr_contains(nest->condition, variable);
    }
    for (int i = 0, members[LARGEST_STEP]; i < nest->stores.count; i++) {
        struct store store = nest->stores.items[i];
        int step = access_step(store.offset, variable, store.value->type), size = types[store.value->type].size;
        PUSH(pool->arena, parts, store.value);
        survey.shuffles |= step > 1;
        survey.widest = size > survey.widest ? size : survey.widest;
        if (step != 1 && step != -1 && !interleaved_stores(nest->stores.items, nest->stores.count, i, step, members)) {
            PUSH(pool->arena, parts, store.offset);
            survey.scatters++;
        }
    }
    exprs_visit(pool, parts, survey_part, &survey);
    return survey;
}

bool reads_stored(struct pool *pool, const struct nest *nest, struct exprs list) {
    struct exprs loads = exprs_loads(pool, list);
    for (int i = 0; i < loads.count; i++)
        if (nest_writes(nest, loads.items[i]->value))
            return true;
    return false;
}

bool is_repeatable(struct pool *pool, const struct nest *nest) {
    return !reads_stored(pool, nest, nest_exprs(pool, nest));
}

bool walks_a_run(struct pool *pool, const struct nest *nest, struct expr *variable, bool if_in_range) {
    if (nest->stores.count != 1 || nest->pinned)
        return false;
    struct expr *target = store_target(nest->stores.items[0]);
    struct exprs loads = exprs_loads(pool, nest_exprs(pool, nest));
    for (int i = 0; i < loads.count; i++)
        if (loads.items[i]->value == target->value && loads.items[i] != target)
            return false;
    return access_step(if_in_range ? when_in_range(target->operands[0]) : target->operands[0], variable,
                       target->type) == 1;
}

static bool steps_are_independent(struct pool *pool, const struct nest *nest, const struct loop *loop) {
    return (!loop->ordered || loop->reads_ahead || walks_a_run(pool, nest, loop->variable, false)) &&
           loop->walk != WALK_MASK;
}

bool can_vectorize(struct pool *pool, const struct nest *nest, const struct loop *loop) {
    return steps_are_independent(pool, nest, loop) && !survey_loop(pool, nest, loop->variable).branches;
}

int choose_lanes(const struct speculation *speculation, const struct nest *nest, const struct loop *loop) {
    struct pool *pool = speculation->graph->pool;
    if (nest->exact || !steps_are_independent(pool, nest, loop))
        return 1;
    struct survey survey = survey_loop(pool, nest, loop->variable);
    if (survey.branches || survey.operations < WORK_PER_SCATTER * survey.scatters)
        return 1;
    struct expr *extent = extent_of(loop->variable);
    if (is_constant(extent) && extent->value <= LARGEST_STEP)
        return (int)extent->value;
    /* Shuffles across several registers take long to compile, and gain nothing from the width. */
    int lanes = (survey.shuffles && speculation->plan->vector_bytes < VECTOR_BYTES ? VECTOR_BYTES / 2 : VECTOR_BYTES) /
                survey.widest;
    int64_t length = estimate(speculation, extent);
    if (survey.gathers && lanes > GATHERED_LANES)
        lanes = GATHERED_LANES;
    if (survey.gathers && length < 4 * lanes && survey.operations < WORK_PER_SCATTER * survey.gathers)
        return 1;
    if (survey.searches && length >= 4 * SEARCHED_LANES)
        lanes = SEARCHED_LANES;
    if (loop->walk == WALK_SEGMENTS)
        return lanes > 8 ? 8 : lanes;
    /* Each step of a reduction waits for the last, so several vectors keep more of it in flight. */
    if (!is_value(nest->depth, 1) && !survey.gathers && !survey.scatters && lanes <= 16 && length >= 4 * lanes)
        lanes *= 4;
    bool leaves_tail = !is_repeatable(pool, nest);
    while (lanes > 4 && (lanes > length || (leaves_tail && length < 4 * lanes && length % lanes >= lanes / 2)))
        lanes /= 2;
    return lanes;
}

static bool find_costly(struct expr *part, void *found) {
    bool divides =
        part->op == OP_QUOTIENT || part->op == OP_REMAINDER || part->op == OP_FLOOR_DIVIDE || part->op == OP_MODULO;
    *(bool *)found |=
        part->op == OP_IF || divides || (part->op >= OP_FMOD && part->op < OP_CONSTANT) || part->op == OP_POWER;
    return part->uses & USES_VARIABLE && part->op != OP_VARIABLE;
}

bool can_compress(const struct speculation *speculation, const struct nest *nest) {
    struct pool *pool = speculation->graph->pool;
    const struct loop *loop = &nest->loops.items[nest->loops.count - 1];
    if (loop->walk != WALK_MASK || loop->ordered || nest->exact || nest->condition || nest->checks.count ||
        nest->stores.count > COMPRESSED_STORES || !is_repeatable(pool, nest) || is_constant(loop->companion) ||
        (estimate(speculation, extent_of(loop->companion)) < COMPRESSED_LENGTH && !speculation->plan->force_threads))
        return false;
    bool refused = false;
    for (int i = 0, members[LARGEST_STEP]; i < nest->stores.count; i++) {
        struct store store = nest->stores.items[i];
        int step = access_step(store.offset, loop->variable, store.value->type);
        refused |= speculation->plan->table_entries[__builtin_ctz((unsigned)types[store.value->type].size)] < 8 ||
                   expr_contains(store.value, loop->variable) || expr_contains(store.offset, loop->companion) ||
                   (step != 1 && !interleaved_stores(nest->stores.items, nest->stores.count, i, step, members));
        /* What is done for each lane, chosen or not, must be safe and little. */
        refused |= !is_speculable(store.value);
        expr_visit(store.value, find_costly, &refused);
        struct exprs loads = exprs_loads(pool, (struct exprs){1, &store.value});
        for (int k = 0; k < loads.count; k++) {
            struct expr *offset = loads.items[k]->operands[0];
            refused |= expr_contains(offset, loop->companion) &&
                       access_step(offset, loop->companion, loads.items[k]->type) != 1;
        }
    }
    return !refused;
}

static bool add_cost(struct expr *part, void *closure) {
    int64_t *cost = closure;
    if (part->op >= OP_FMOD && part->op < OP_CONSTANT)
        *cost += IRREGULAR_BYTES;
    if (part->op == OP_REDUCE && part->operands[REDUCE_STEP]->op == OP_SELECT)
        *cost += 8 * IRREGULAR_BYTES; /* a search */
    return true;
}

int64_t point_cost(struct pool *pool, const struct nest *nest) {
    int64_t cost = 0;
    struct exprs exprs = nest_exprs(pool, nest);
    for (int i = 0; i < nest->loops.count; i++) /* what depends on a segment alone is loaded once for it */
        if (nest->loops.items[i].walk == WALK_SEGMENTS && !is_constant(nest->loops.items[i].companion))
            exprs = exprs_replace(exprs, nest->loops.items[i].companion, expr_int(pool, 0));
    exprs_visit(pool, exprs, add_cost, &cost);
    struct exprs loads = exprs_loads(pool, exprs);
    struct expr *innermost = nest->loops.count ? nest->loops.items[nest->loops.count - 1].variable : NULL;
    /* Where the innermost loop moves along rows, the index of a row is loaded once for all of it. */
    bool rows = nest->loops.count > 1 && exprs_contain(loads, innermost);
    for (int i = 0; i < loads.count; i++)
        if (rows ? expr_contains(loads.items[i], innermost) : loads.items[i]->uses & USES_VARIABLE)
            cost += types[loads.items[i]->type].size;
    for (int i = 0; i < nest->stores.count; i++)
        cost += types[nest->stores.items[i].value->type].size;
    if (innermost) {
        struct survey survey = survey_loop(pool, nest, innermost);
        cost += IRREGULAR_BYTES / 2 * (survey.gathers + survey.scatters) +
                survey.operations * survey.widest / OPERATIONS_PER_BYTE;
    }
    return cost ? cost : 1;
}
