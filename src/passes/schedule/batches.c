/* A scatter, or a copy of short rows, takes one step at a time. The arithmetic of its indices and values need not: for
 * a batch of steps, vectors first compute it into the stage, and make the checks. */
#include "passes/schedule/schedule.h"

enum {
    BATCH_STEPS = 128,
    SLOT_BYTES = 8 * BATCH_STEPS + CACHE_LINE,
    MOST_STREAMS = 4,
    MOST_SLOTS = STAGE_BYTES / SLOT_BYTES / MOST_STREAMS,
    LONGEST_ROW = 16,
    FEWEST_STEPS = 1 << 14,
    LEAST_GAIN = 7, /* scalar operations on addresses. Fewer hide behind the waits for memory, as do those on values. */
};

struct batch {
    const struct nest *nest;
    struct expr *variable, *stream; /* `stream` is of a short ordered loop within, or else 0 */
    int rows;                       /* the first loop that the fill does not have */
    struct expr *start;
    struct buffer *stage;
    struct nest fill;
};

static bool is_free(const struct batch *batch, struct expr *part) {
    return !reads_stored(part->pool, batch->nest, (struct exprs){1, &part}) && !is_complex(part->type) &&
           is_bound(batch->nest, batch->rows, part);
}

struct tally {
    struct expr *variable;
    int operations;
};

static int count_moving(const struct expr *sum, struct expr *variable) {
    int count = 0;
    for (int i = 0; i < sum->count; i++)
        count += expr_contains(sum->operands[i], variable);
    return count;
}

static bool count_operations(struct expr *part, void *closure) {
    struct tally *tally = closure;
    if (!expr_contains(part, tally->variable) || part->op == OP_VARIABLE ||
        (part->op == OP_LOAD && access_step(part->operands[0], tally->variable, part->type)))
        return false;
    if (part->op == OP_CHECKED)
        tally->operations += 2 * (part->operands[0]->low < 0) + (part->value != 0);
    else if (part->op == OP_PRODUCT)
        tally->operations++;
    else if (part->op == OP_SUM)
        tally->operations += count_moving(part, tally->variable) - 1;
    else if (part->op == OP_REDUCE || part->op == OP_DIVIDE || (part->op >= OP_FMOD && part->op < OP_CONSTANT))
        tally->operations += LEAST_GAIN;
    return true;
}

/* What loads a part from the stage, or NULL if it is not worth the room. */
static struct expr *staged(struct batch *batch, struct expr *part) {
    struct tally tally = {batch->variable, 0};
    expr_visit(part, count_operations, &tally);
    if (tally.operations < 2 || batch->fill.stores.count == MOST_SLOTS)
        return NULL;
    struct expr *slot = expr_offset(batch->stream, MOST_STREAMS * batch->fill.stores.count);
    struct expr *offset = expr_add(expr_scale(slot, SLOT_BYTES),
                                   expr_scale(expr_subtract(batch->variable, batch->start), types[part->type].size));
    struct store store = {batch->stage, offset, part};
    PUSH(part->pool->arena, batch->fill.stores, store);
    return store_target(store);
}

static struct expr *stage_part(struct rewriter *rewriter, struct expr *part) {
    struct batch *batch = rewriter->closure;
    if (!expr_contains(part, batch->variable) || part->op == OP_VARIABLE)
        return part;
    if (part->op == OP_SUM && (part->value || !is_free(batch, part))) { /* as in the address within a row */
        struct expr *shared = expr_int(part->pool, 0);
        for (int i = 0; i < part->count; i++)
            if (expr_contains(part->operands[i], batch->variable) && is_free(batch, part->operands[i]))
                shared = expr_add(shared, expr_scale(part->operands[i], part->coefficients[i]));
        return is_constant(shared)
                   ? NULL
                   : expr_add(expr_rewrite(rewriter, shared), expr_rewrite(rewriter, expr_subtract(part, shared)));
    }
    struct expr *load = part->op != OP_LOAD && is_free(batch, part) ? staged(batch, part) : NULL;
    bool has_control = part->op == OP_IF || part->op == OP_REDUCE || part->op == OP_PACK;
    return load ? load : has_control ? part : NULL;
}

/* Finds the stream and the rows, if the loop is long, takes single steps, and has little within it. */
static bool find_shape(const struct speculation *speculation, struct batch *batch, int depth) {
    const struct nest *nest = batch->nest;
    const struct loop *loops = nest->loops.items;
    if (nest->stage || nest->exact || nest->pinned || !nest->stores.count || loops[depth].walk != WALK_RANGE ||
        (nest->condition && !nest->speculable && !nest->clips) ||
        (depth == nest->loops.count - 1 && choose_lanes(speculation, nest, &loops[depth]) > 1))
        return false;
    int64_t steps = 1, row = 1;
    for (int at = 0; at < nest->loops.count; at++) {
        struct expr *extent = extent_of(loops[at].variable);
        if (at <= depth) {
            steps = steps < FEWEST_STEPS ? steps * estimate(speculation, extent) : steps;
            continue;
        }
        if (!is_constant(extent) || extent->value > LONGEST_ROW || loops[at].walk != WALK_RANGE)
            return false;
        if (at == depth + 1 && loops[at].ordered && extent->value <= MOST_STREAMS)
            batch->stream = loops[batch->rows++].variable;
        else if ((row *= extent->value) > LONGEST_ROW)
            return false;
    }
    return extent_of(batch->variable)->high > LONGEST_ROW &&
           (speculation->plan->force_threads ||
            (steps >= FEWEST_STEPS && estimate(speculation, extent_of(batch->variable)) >= BATCH_STEPS));
}

/* Moves the checks and the arithmetic to the fill, and returns what is left of the loops from `depth` on. */
static struct nest split_nest(struct pool *pool, struct batch *batch, int depth) {
    const struct nest *nest = batch->nest;
    struct nest drain = *nest;
    drain.owner = NULL;
    drain.checks.count = 0;
    for (int i = 0; i < nest->checks.count; i++) {
        if (is_free(batch, nest->checks.items[i]))
            PUSH(pool->arena, batch->fill.checks, nest->checks.items[i]);
        else
            PUSH(pool->arena, drain.checks, nest->checks.items[i]);
    }
    struct rewriter rewriter = {pool, stage_part, batch, {0}};
    drain = nest_with(pool, &drain, exprs_rewrite(&rewriter, nest_exprs(pool, &drain)));
    for (int at = 0; at < depth; at++)
        remove_loop(pool, &drain, 0);
    drain.loops.items[0].ordered |= batch->rows == nest->loops.count;
    /* The emitter turns a lone element's store aside, with no branch, where the condition does not hold. */
    drain.speculable |= nest->clips && batch->rows == nest->loops.count && drain.stores.count == 1 &&
                        !expr_slope(drain.stores.items[0].offset, batch->variable);
    drain.stage = batch->stage;
    return drain;
}

bool build_batches(struct speculation *speculation, struct kernel *kernel, struct block *block, const struct nest *nest,
                   int depth, const struct range *ranges, struct range range) {
    struct pool *pool = speculation->graph->pool;
    struct batch batch = {nest, nest->loops.items[depth].variable, expr_int(pool, 0), .rows = depth + 1};
    if (!find_shape(speculation, &batch, depth))
        return false;
    struct tally gain = {batch.variable, 0};
    exprs_visit(pool, nest_exprs(pool, nest), count_operations, &gain);
    if (gain.operations < LEAST_GAIN)
        return false;
    batch.start = fresh_index(pool);
    batch.stage = kernel->nest.stage ? kernel->nest.stage : add_stage(speculation->program);
    batch.fill = (struct nest){.stage = batch.stage, .depth = expr_int(pool, 1)};
    insert_loop(pool, &batch.fill, 0, (struct loop){.variable = batch.variable});
    insert_loop(pool, &batch.fill, 0, (struct loop){.variable = batch.stream});
    struct nest drain = split_nest(pool, &batch, depth);
    int last = batch.fill.loops.count - 1;
    if (!batch.fill.stores.count || choose_lanes(speculation, &batch.fill, &batch.fill.loops.items[last]) == 1)
        return false;
    kernel->nest.stage = batch.stage;
    struct expr *number = fresh_index(pool), *length = expr_subtract(range.end, range.begin);
    struct statement batches = {STATEMENT_LOOP, number, .begin = expr_int(pool, 0), .lanes = 1, .may_be_empty = true};
    batches.end = expr_quotient(expr_offset(length, BATCH_STEPS - 1), expr_int(pool, BATCH_STEPS));
    block = &block_add(pool, block, batches)->body;
    struct expr *start = expr_add(range.begin, expr_scale(number, BATCH_STEPS));
    block_add(pool, block, (struct statement){STATEMENT_LET, batch.start, .value = start});
    struct range *within = arena_copy(pool->arena, ranges + depth, sizeof *ranges * (size_t)drain.loops.count);
    within[0] = (struct range){batch.start, expr_min(expr_offset(batch.start, BATCH_STEPS), range.end)};
    build_loops(speculation, kernel, block, &batch.fill, last ? (struct range[]){within[1], within[0]} : within, 0);
    build_loops(speculation, kernel, block, &drain, within, 0);
    return true;
}
