/* The statements of one unit of work. */
#include "passes/schedule/schedule.h"

enum {
    MOST_CUTS = 24,
    WRITTEN_OUT_STEPS = 4,
    COMPRESSED_LANES = 8,
    OWNED_AHEAD = 4,
    SPARSE_BITS = 8, /* a word with fewer is walked bit by bit */
};

struct builder {
    struct speculation *speculation;
    struct kernel *kernel;
    struct pool *pool;
    const struct range *ranges;
    int lanes, cuts;
    int open_lanes; /* of the innermost loop */
    struct ownership ownership;
    bool shares; /* the condition says which thread owns a point */
};

static void build_level(struct builder *builder, struct block *block, const struct nest *nest, int depth);

static void build_loop(struct builder *builder, struct block *block, const struct nest *nest, int depth,
                       struct range range, bool whole) {
    struct pool *pool = builder->pool;
    const struct loop *loop = &nest->loops.items[depth];
    struct statement model = {STATEMENT_LOOP, loop->variable, .begin = range.begin, .end = range.end, .lanes = 1};
    model.may_be_empty = !whole;
    if (depth == nest->loops.count - 1 - (builder->lanes && nest->stage))
        model.lanes = builder->lanes && can_vectorize(pool, nest, loop)
                          ? builder->lanes
                          : choose_lanes(builder->speculation, nest, loop);
    struct expr *lanes = expr_int(pool, model.lanes);
    if (!whole && range.end->high - (range.begin->low > 0 ? range.begin->low : 0) < model.lanes)
        model.lanes = 1;
    if (model.lanes > 1 && is_repeatable(pool, nest)) {
        model.floor = whole ? expr_int(pool, 0) : range.begin;
        model.long_enough = whole && speculate(builder->speculation, expr_less_equal(lanes, extent_of(loop->variable)));
        /* Only within a unit can a stretch be repeated safely when a later store may replace it. */
        bool confined = nest->stage;
        for (int i = 0; i < depth; i++)
            confined |= nest->loops.items[i].ordered;
        if (confined && !is_value(range.begin, 0))
            model.floor = range.begin, model.long_enough = false;
    }
    model.written_out = whole && loop->ordered && model.lanes == 1 && !nest->exact && !nest->pinned && depth &&
                        depth == nest->loops.count - 1 && is_constant(range.end) &&
                        range.end->value <= WRITTEN_OUT_STEPS;
    builder->open_lanes = model.lanes;
    struct nest within = model.lanes > 1 && depth == nest->loops.count - 1
                             ? narrow_indices(builder->speculation, nest, loop->variable)
                             : *nest;
    build_level(builder, &block_add(pool, block, model)->body, &within, depth + 1);
}

/* `whole`: the range is all that the unit does of the loop, and so is not empty. */
static void build_range(struct builder *builder, struct block *block, const struct nest *nest, int depth,
                        struct range range, bool whole) {
    struct pool *pool = builder->pool;
    const struct loop *loop = &nest->loops.items[depth];
    bool may_cut = !nest->exact && builder->cuts < MOST_CUTS && !(builder->lanes && nest->stage);
    struct cut cut = may_cut ? find_cut(builder->speculation, nest, depth) : (struct cut){0};
    if (!cut.part && whole && (cut.part = find_loaded_length(nest, depth)))
        cut.place = cut.part->operands[1], cut.before = expr_bool(pool, true), cut.after = expr_bool(pool, false);
    if (cut.part && !(nest->pinned && depth == nest->loops.count - 1 && loop->ordered)) {
        builder->cuts++;
        struct nest before = nest_replace(nest, cut.part, cut.before), after = nest_replace(nest, cut.part, cut.after);
        build_range(builder, block, &before, depth, (struct range){range.begin, expr_min(range.end, cut.place)}, false);
        build_range(builder, block, &after, depth, (struct range){expr_max(range.begin, cut.place), range.end}, false);
        return;
    }
    struct run run = builder->cuts < MOST_CUTS ? find_run(nest, depth, range) : (struct run){0};
    if (run.applies) {
        struct statement branch = {STATEMENT_IF, .value = run.applies};
        builder->cuts++;
        if (run.nest.stores.count || run.nest.checks.count)
            build_range(builder, &block_add(pool, block, branch)->body, &run.nest, depth, range, false);
        branch.value = expr_not(run.applies);
        block = &block_add(pool, block, branch)->body;
    }
    bool is_usual = !builder->cuts && !builder->lanes;
    if (!is_usual || !build_batches(builder->speculation, builder->kernel, block, nest, depth, builder->ranges, range))
        build_loop(builder, block, nest, depth, range, whole);
}

static struct expr *load_item(const struct buffer *buffer, struct expr *place) {
    return expr_load_at(place->pool, buffer, (struct exprs){1, &place});
}

static void build_mask_walk(struct builder *builder, struct block *block, const struct nest *nest, int depth) {
    struct pool *pool = builder->pool;
    const struct loop *loop = &nest->loops.items[depth];
    struct range range = builder->ranges[depth];
    struct expr *place = fresh_index(pool), *word = load_item(loop->mask.words, place);
    struct expr *count = expr_cast(expr_apply(OP_POPCOUNT, LX_U64, word, NULL, NULL), LX_I64);
    struct statement words = {STATEMENT_LOOP, place, .begin = range.begin, .end = range.end, .lanes = 1};
    struct statement bits = {STATEMENT_BITS, loop->variable, loop->companion, word, .end = expr_scale(place, 64)};
    bits.begin = expr_subtract(load_item(loop->mask.ends, place), count);
    block = &block_add(pool, block, words)->body;
    builder->open_lanes = 1;
    if (depth == nest->loops.count - 1 && can_compress(builder->speculation, nest)) {
        /* What a vector spoils past its chosen lanes must be this unit's to store later. That rules out a last word
         * too, whose vectors could read past the end. */
        struct expr *spoiled = expr_offset(load_item(loop->mask.ends, place), COMPRESSED_LANES);
        struct expr *dense = expr_and(expr_less_equal(expr_int(pool, SPARSE_BITS), count),
                                      expr_less_equal(spoiled, load_item(loop->mask.ends, expr_offset(range.end, -1))));
        struct statement vectors = bits,
                         *branch = block_add(pool, block, (struct statement){STATEMENT_IF, .value = dense});
        vectors.lanes = COMPRESSED_LANES;
        build_level(builder, &block_add(pool, &branch->body, vectors)->body, nest, depth + 1);
        block = &block_add(pool, block, (struct statement){STATEMENT_IF, .value = expr_not(dense)})->body;
    }
    build_level(builder, &block_add(pool, block, bits)->body, nest, depth + 1);
}

/* A thread finds the steps that it owns a word at a time, with vectors, and so meets no branch that goes both ways. */
static void build_owned_steps(struct builder *builder, struct block *block, const struct nest *nest, int depth) {
    struct pool *pool = builder->pool;
    struct expr *variable = nest->loops.items[depth].variable, *extent = extent_of(variable), *zero = expr_int(pool, 0);
    struct expr *place = fresh_index(pool), *begin = expr_scale(place, 64), *own = fresh_variable(extent);
    struct expr *owned = expr_replace(nest->condition, variable, own), *word = expr_carried(pool, LX_U64);
    struct statement words = {STATEMENT_LOOP, place, .begin = zero, .lanes = 1};
    words.end = expr_quotient(expr_offset(extent, 63), expr_int(pool, 64));
    block = &block_add(pool, block, words)->body;
    owned = expr_pack(own, begin, expr_min(expr_offset(begin, 64), extent), owned);
    block_add(pool, block, (struct statement){STATEMENT_LET, word, .value = owned});
    struct statement bits = {STATEMENT_BITS, zero, variable, word, zero, .end = begin};
    struct nest rest = *nest;
    rest.condition = NULL;
    struct expr *coming =
        expr_apply(OP_SHIFT_RIGHT, LX_U64, word, expr_cast(expr_subtract(variable, begin), LX_U64), NULL);
    for (int i = 0; i < OWNED_AHEAD; i++)
        coming = expr_and(coming, expr_apply(OP_SUBTRACT, LX_U64, coming, expr_constant(pool, LX_U64, 1), NULL));
    struct expr *gap = expr_select(expr_cast(coming, LX_BOOL), expr_lowest_bit(coming), zero);
    builder->ownership = (struct ownership){.variable = variable, .later = expr_add(variable, gap)};
    build_level(builder, &block_add(pool, block, bits)->body, &rest, depth + 1);
}

static struct expr *segment_of(const struct buffer *ends, struct expr *element) {
    struct expr *place = fresh_variable(ends->shape.items[0]);
    return expr_partition_point(ends->shape.items[0], place, expr_less_equal(load_item(ends, place), element));
}

static void build_segment_walk(struct builder *builder, struct block *block, const struct nest *nest, int depth) {
    struct pool *pool = builder->pool;
    const struct loop *loop = &nest->loops.items[depth];
    struct range range = builder->ranges[depth];
    struct expr *zero = expr_int(pool, 0), *segment = loop->companion;
    if (!is_constant(segment)) {
        struct statement segments = {STATEMENT_LOOP, segment, .begin = segment_of(loop->ends, range.begin), .lanes = 1};
        segments.end = expr_offset(segment_of(loop->ends, expr_offset(range.end, -1)), 1);
        block = &block_add(pool, block, segments)->body;
        struct expr *start = expr_if(expr_less(zero, segment), load_item(loop->ends, expr_offset(segment, -1)), zero);
        range = (struct range){expr_max(range.begin, start), expr_min(range.end, load_item(loop->ends, segment))};
        if (depth == nest->loops.count - 1)
            range.end = overrun_segment(builder->speculation, nest, range, builder->ranges[depth].end);
    }
    build_range(builder, block, nest, depth, range, false);
}

static void add_stores(struct builder *builder, struct block *block, const struct nest *nest) {
    struct ownership ownership = builder->ownership;
    ownership.test = builder->shares && !ownership.later ? nest->condition : NULL;
    bool hints = !nest->exact && (!builder->shares || ownership.later || (ownership.test && builder->open_lanes == 1));
    struct nest hinted =
        hints ? prefetch_ahead(builder->speculation, nest, builder->open_lanes, builder->cuts, ownership) : *nest;
    if (hints && !builder->cuts && builder->open_lanes == nest->stores.count && builder->lanes && !nest->stage &&
        outgrows_caches(builder->speculation, nest))
        hinted = prefetch_squares(builder->pool, &hinted);
    struct statement model = {STATEMENT_STORE, .value = nest->condition};
    model.stores.count = hinted.stores.count;
    model.stores.items = hinted.stores.items;
    if (model.stores.count)
        block_add(builder->pool, block, model);
}

/* Adds the checks and the condition that the open loops decide, and returns the nest without them. */
static struct nest add_tests(struct builder *builder, struct block **block, struct nest nest, int depth) {
    struct nest rest = nest;
    rest.checks.count = 0;
    for (int i = 0; i < nest.checks.count; i++) {
        if (is_bound(&nest, depth, nest.checks.items[i]))
            block_add(builder->pool, *block, (struct statement){STATEMENT_EVALUATE, .value = nest.checks.items[i]});
        else
            PUSH(builder->pool->arena, rest.checks, nest.checks.items[i]);
    }
    bool predicates = nest.speculable && depth == nest.loops.count;
    if (nest.condition && !predicates && is_bound(&nest, depth, nest.condition)) {
        *block = &block_add(builder->pool, *block, (struct statement){STATEMENT_IF, .value = nest.condition})->body;
        rest.condition = NULL;
    }
    return rest;
}

static void build_level(struct builder *builder, struct block *block, const struct nest *nest, int depth) {
    bool innermost = depth == nest->loops.count;
    if (nest->exact && innermost)
        add_stores(builder, block, nest);
    struct nest rest = nest->exact && !innermost ? *nest : add_tests(builder, &block, *nest, depth);
    if (innermost) {
        if (!nest->exact)
            add_stores(builder, block, &rest);
        return;
    }
    const struct loop *loop = &rest.loops.items[depth];
    if (loop->walk == WALK_MASK)
        build_mask_walk(builder, block, &rest, depth);
    else if (loop->walk == WALK_SEGMENTS)
        build_segment_walk(builder, block, &rest, depth);
    else if (builder->shares && rest.condition && is_bound(&rest, depth + 1, rest.condition) &&
             (depth < rest.loops.count - 1 || rest.stores.count > 1 || !rest.speculable))
        build_owned_steps(builder, block, &rest, depth);
    else
        build_range(builder, block, &rest, depth, builder->ranges[depth], true);
}

void build_loops(struct speculation *speculation, struct kernel *kernel, struct block *block, const struct nest *nest,
                 const struct range *ranges, int lanes) {
    struct builder builder = {speculation, kernel, speculation->graph->pool,
                              ranges,      lanes,  .shares = kernel->spread == SPREAD_SHARES};
    build_level(&builder, block, nest, 0);
}
