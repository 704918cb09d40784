/* Masks and segments. A loop over either walks it, so that its positions need not be stored. */
#include "passes/lower/lowering.h"

enum { WORD_BITS = 64, COPIED_MASK = 2048 };

/* Words run across rows. Loops over the rows themselves need no division, and so are faster even with a copy. */
static void copy_if_divided(struct lowering *lowering, struct node *mask) {
    struct expr *size = mask->shape.items[0], *place = fresh_variable(size);
    if (lowering->speculation->plan->device != LX_CPU || estimate(lowering->speculation, size) < COPIED_MASK ||
        is_constant(place))
        return;
    struct draft trial = draft_create(lowering);
    trial.trusting = true;
    if (takes_apart(element(&trial, mask, single(place)), place))
        snapshot(lowering, mask, "a mask whose rows do not follow each other in memory");
}

static struct buffer *pack_mask(struct lowering *lowering, struct node *mask, struct exprs words) {
    copy_if_divided(lowering, mask);
    struct buffer *buffer =
        allocate(lowering, LX_U64, words, "a mask as bits, since the size of a selection is needed");
    struct draft draft = draft_create(lowering);
    struct exprs word = draft_loops(&draft, words);
    struct expr *size = mask->shape.items[0], *place = fresh_variable(size),
                *begin = expr_scale(word.items[0], WORD_BITS);
    struct expr *bit = element(&draft, mask, single(place));
    draft.nest.depth = expr_int(lowering->pool, WORD_BITS);
    draft_store(&draft, buffer, word, expr_pack(place, begin, expr_min(expr_offset(begin, WORD_BITS), size), bit));
    draft_launch(&draft, "evaluates a mask");
    return buffer;
}

static struct buffer *count_words(struct lowering *lowering, struct buffer *words) {
    struct pool *pool = lowering->pool;
    struct buffer *ends = allocate(lowering, LX_I64, words->shape, "the running count of a mask");
    struct draft draft = draft_create(lowering);
    struct exprs word = draft_loops(&draft, words->shape);
    struct expr *bits = expr_cast(expr_apply(OP_POPCOUNT, LX_U64, expr_load_at(pool, words, word), NULL, NULL), LX_I64);
    struct expr *sum = expr_carried(pool, LX_I64), *zero = expr_int(pool, 0);
    draft_store(&draft, ends, word,
                expr_reduce(ORDER_RUNNING, word.items[0], zero, words->shape.items[0], sum, zero, expr_add(sum, bits)));
    if (draft.nest.loops.count)
        draft.nest.loops.items[0].ordered = draft.nest.pinned = true;
    draft_launch(&draft, "counts a mask");
    return ends;
}

static struct expr *total_of(struct bit_mask bits) {
    struct expr *words = bits.ends->shape.items[0], *zero = expr_int(words->pool, 0);
    return expr_if(expr_less(zero, words), expr_load_at(words->pool, bits.ends, single(expr_offset(words, -1))), zero);
}

struct bit_mask bits_of(struct lowering *lowering, struct node *mask) {
    struct state *state = state_of(lowering, mask);
    if (state->bits.words)
        return state->bits;
    struct expr *words =
        expr_quotient(expr_offset(mask->shape.items[0], WORD_BITS - 1), expr_int(lowering->pool, WORD_BITS));
    struct buffer *packed = pack_mask(lowering, mask, single(words));
    state->bits = (struct bit_mask){packed, count_words(lowering, packed)};
    state->counted_at = lowering->assignments;
    if (state->count)
        define_node(lowering, state->count, total_of(state->bits));
    return state->bits;
}

struct expr *count_mask(struct lowering *lowering, struct node *mask) {
    return total_of(bits_of(lowering, mask));
}

/* An axis of at most one element has no loop to walk with, so its position is searched for. */
static void store_positions(struct lowering *lowering, struct node *node) {
    const char *reason = "positions that are not read in order";
    if (node->shape.items[0]->high > 1) {
        snapshot(lowering, node, reason);
        return;
    }
    struct node *source = node->operands[0];
    struct buffer *buffer = allocate(lowering, LX_I64, node->shape, reason);
    struct draft draft = draft_create(lowering);
    struct exprs first = draft_loops(&draft, node->shape);
    struct expr *size = source->shape.items[0], *place = fresh_variable(size),
                *least = expr_carried(size->pool, LX_I64);
    struct expr *value = element(&draft, source, single(place));
    struct expr *occupied = node->kind == NODE_NONZERO ? value : expr_less(first.items[0], value);
    struct expr *step = expr_select(occupied, expr_min(least, place), least);
    draft_store(&draft, buffer, first, expr_reduce(ORDER_SEQUENTIAL, place, first.items[0], size, least, size, step));
    draft_launch(&draft, "finds one position");
    state_of(lowering, node)->buffer = buffer;
}

/* The loop whose variable broadcasts to this coordinate of segments, which only the run can tell have one element. */
static struct loop *stretching_loop(const struct draft *draft, const struct node *node, const struct expr *coordinate) {
    struct pool *pool = draft->lowering->pool;
    for (int i = 0; node->kind == NODE_SEGMENTS && !draft->conditional && i < draft->nest.loops.count; i++) {
        struct expr *variable = draft->nest.loops.items[i].variable;
        if (coordinate == broadcast_coordinates(pool, node, single(extent_of(variable)), single(variable)).items[0])
            return &draft->nest.loops.items[i];
    }
    return NULL;
}

/* The ends of segments, with those of a lone element moved out to `extent`. */
static struct buffer *stretched_ends(struct lowering *lowering, struct node *node, struct expr *extent) {
    struct pool *pool = lowering->pool;
    struct state *state = state_of(lowering, node);
    if (state->stretched_to == extent)
        return state->stretched;
    struct node *source = node->operands[0];
    struct buffer *ends = allocate(lowering, LX_I64, source->shape, "the ends of segments");
    struct draft draft = draft_create(lowering);
    struct exprs at = draft_loops(&draft, source->shape);
    struct expr *end = element(&draft, source, at), *lone = expr_equal(node->shape.items[0], expr_int(pool, 1));
    draft_store(&draft, ends, at, expr_select(expr_and(lone, expr_less(expr_int(pool, 0), end)), extent, end));
    draft_launch(&draft, "broadcasts segments");
    state->stretched_to = extent;
    return state->stretched = ends;
}

static void **known_segment(struct draft *draft, const struct node *segments, const struct expr *position) {
    const void *key[] = {segments, position};
    return table_slot(&draft->walked, key, sizeof key);
}

struct expr *position_within(struct draft *draft, struct node *within, struct exprs coordinates,
                             struct expr *position) {
    struct expr *found = exact_index(draft, within->operands[0], coordinates);
    *known_segment(draft, within->operands[2], position ? position : found) =
        element(draft, within->operands[1], coordinates);
    return found;
}

struct expr *walked_element(struct draft *draft, struct node *node, struct expr *coordinate) {
    if (*known_segment(draft, node, coordinate))
        return *known_segment(draft, node, coordinate);
    struct lowering *lowering = draft->lowering;
    struct node *source = node->operands[0];
    struct loop *loop = loop_of(draft, coordinate);
    bool stretched = !loop && (loop = stretching_loop(draft, node, coordinate));
    bool spans = loop && (stretched || extent_of(coordinate) == node->shape.items[0]) && !draft->nest.pinned;
    const struct node *walked = stretched ? node : source;
    if (spans && loop->walk != WALK_RANGE && *table_at(&draft->walked, loop->variable) == walked)
        return loop->companion;
    if (!spans || loop->walk != WALK_RANGE) {
        store_positions(lowering, node);
        return expr_checked(expr_load_at(lowering->pool, state_of(lowering, node)->buffer, single(coordinate)),
                            source->shape.items[0], false);
    }
    *table_at(&draft->walked, loop->variable) = (void *)walked;
    loop->walk = node->kind == NODE_NONZERO ? WALK_MASK : WALK_SEGMENTS;
    loop->companion = fresh_variable(source->shape.items[0]);
    if (node->kind == NODE_SEGMENTS) {
        if (!draft->trusting)
            run_checks_before(lowering, node);
        loop->ends = stretched ? stretched_ends(lowering, node, extent_of(loop->variable))
                               : materialize(lowering, source, "the ends of segments");
    }
    return loop->companion;
}

struct masked masked_element(struct lowering *lowering, struct node *node) {
    struct expr *size = node->shape.items[0];
    if (!is_node_value(size) || lowering->graph->nodes.items[size->symbol.number]->kind != NODE_COUNT)
        return (struct masked){0};
    struct draft draft = draft_create(lowering);
    draft.conditional = 1;
    struct expr *value = element(&draft, node, draft_loops(&draft, node->shape));
    const struct loop *loop = draft.nest.loops.items;
    if (!draft.nest.loops.count || loop->walk != WALK_MASK || is_constant(loop->companion) ||
        expr_contains(value, loop->variable) || !is_speculable(value))
        return (struct masked){0};
    struct node *mask = *table_at(&draft.walked, loop->variable);
    /* Once it is counted, nothing keeps an assignment from changing what the mask reads. */
    if (state_of(lowering, mask)->bits.words && state_of(lowering, mask)->counted_at != lowering->assignments)
        return (struct masked){0};
    return (struct masked){loop->companion, value, element(&draft, mask, single(loop->companion))};
}

struct expr *exact_index(struct draft *draft, struct node *index, struct exprs coordinates) {
    return expr_unwrapped(expr_cast(element(draft, index, coordinates), LX_I64));
}
