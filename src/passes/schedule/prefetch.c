/* Hints for addresses that the processor cannot foresee: those from indices, and those of a large transposition. Each
 * access hints at its own place in a later row, so the hints are spread as evenly as the work. */
#include "passes/schedule/schedule.h"

#include <stdlib.h>

enum {
    CACHED_BYTES = 1 << 20, /* a smaller array is taken to be near already */
    LARGE_BYTES = 24 << 20, /* arrays that are larger together, to be in no cache */
    SHARED_BYTES = 6 << 20, /* the same where threads share it, and a hint takes more work */
    NEAR_BYTES = 16 << 10,
    BYTES_AHEAD = 2048,
    FARTHEST_BYTES = 4096, /* hints from further ahead crowd each other out of the nearest cache */
    STEPS_AHEAD = 32,
    SHARED_STEPS_AHEAD = 96, /* most are another thread's */
    SHORT_LOOP = 64,         /* hints go by the loop around it instead, or too many would fall past its end */
    MOST_HINTS = 8,
};

struct hinter {
    struct speculation *speculation;
    const struct nest *nest;
    struct exprs variables; /* of the open loops and reductions, outermost first */
    struct expr *vectorized;
    struct exprs *hinted;
    struct ownership ownership;
    bool is_cut;
};

static bool find_indirection(struct expr *part, void *found) {
    *(bool *)found |= part->op == OP_IF || part->op == OP_REDUCE || part->op == OP_LOOK_UP ||
                      (part->op == OP_LOAD && part->operands[0]->uses & USES_LOAD);
    return true;
}

static int64_t fewest_bytes(const struct hinter *hinter, struct expr *access) {
    if (!hinter->ownership.test)
        return hinter->ownership.later ? SHARED_BYTES : CACHED_BYTES;
    /* Nothing waits for an element that is only stored. */
    return exprs_contain(nest_exprs(access->pool, hinter->nest), access) ? SHARED_BYTES : 3 * SHARED_BYTES;
}

/* An access without its checks, if it is worth a hint, and its indices can be loaded at any step. */
static struct expr *as_hint(const struct hinter *hinter, struct expr *access) {
    struct pool *pool = access->pool;
    const struct buffer *buffer = hinter->speculation->program->buffers.items[access->value];
    /* A size that data decides, as of a histogram, is usually small. */
    bool refused = !(access->operands[0]->uses & USES_LOAD) || !is_known_on_entry(buffer_bytes(pool, buffer)) ||
                   hinter->hinted->count == MOST_HINTS;
    expr_visit(access->operands[0], find_indirection, &refused);
    if (refused || (!hinter->speculation->plan->force_threads &&
                    stays_below(hinter->speculation, buffer_bytes(pool, buffer), fewest_bytes(hinter, access))))
        return NULL;
    for (int i = 0; i < hinter->hinted->count; i++) {
        struct expr *other = hinter->hinted->items[i], *gap = expr_subtract(other->operands[0], access->operands[0]);
        if (other->value == access->value && is_constant(gap) && llabs(gap->value) < CACHE_LINE)
            return NULL;
    }
    PUSH(pool->arena, *hinter->hinted, access);
    return when_in_range(access);
}

struct span {
    const struct hinter *hinter;
    struct expr *variable;
    int64_t entries; /* of the longest axis that it indexes */
};

static bool measure_axis(struct expr *part, void *closure) {
    struct span *span = closure;
    if (part->op == OP_CHECKED && expr_contains(part, span->variable)) {
        int64_t entries = estimate(span->hinter->speculation, part->operands[1]);
        span->entries = entries > span->entries ? entries : span->entries;
    }
    return part->op != OP_CHECKED;
}

/* Whether the indices that a loop reads choose within one short row of a large array. */
static bool stays_near(const struct hinter *hinter, struct expr *offset, struct expr *variable) {
    struct span span = {hinter, variable, 0};
    expr_visit(offset, measure_axis, &span);
    int64_t stride = loop_stride(hinter->speculation, offset, &(struct loop){.variable = variable});
    return span.entries && stride < NEAR_BYTES / span.entries;
}

/* A loop that moves an access through its indices, and about the bytes that each step of it touches. */
struct pace {
    struct expr *variable;
    int64_t bytes;
};

/* Returns the innermost such loop that is not short, or else the outermost. The one before it is left in `*inner`. */
static struct pace find_pace(const struct hinter *hinter, struct exprs indices, int64_t bytes, struct pace *inner) {
    struct pace pace = {0};
    for (int i = hinter->variables.count - 1; i >= 0; i--) {
        struct expr *variable = hinter->variables.items[i];
        int64_t extent = estimate(hinter->speculation, extent_of(variable));
        bool indexes = exprs_contain(indices, variable);
        if (indexes)
            *inner = pace, pace = (struct pace){variable, bytes};
        if (indexes && extent > SHORT_LOOP)
            break;
        bytes = (indexes && bytes < CACHE_LINE ? CACHE_LINE : bytes) * (extent < BYTES_AHEAD ? extent : BYTES_AHEAD);
        bytes = bytes < 1 ? 1 : bytes > 64 * BYTES_AHEAD ? 64 * BYTES_AHEAD : bytes;
    }
    return pace;
}

static struct expr *at_step(struct expr *hint, struct expr *variable, struct expr *step) {
    return expr_replace(hint, variable, expr_min(step, expr_offset(extent_of(variable), -1)));
}

/* Where a whole step of the outer loop is too far: a few of the inner, running on into the next of the outer. */
static struct expr *at_inner_step(struct expr *hint, struct expr *outer, struct pace inner) {
    struct expr *extent = extent_of(inner.variable), *zero = expr_int(hint->pool, 0);
    struct expr *steps = expr_min(expr_int(hint->pool, (FARTHEST_BYTES + inner.bytes - 1) / inner.bytes), extent);
    struct expr *later = expr_add(inner.variable, steps), *wraps = expr_less_equal(extent, later);
    struct expr *place = fresh_variable(extent);
    hint = at_step(expr_replace(hint, inner.variable, place), outer, expr_add(outer, expr_cast(wraps, LX_I64)));
    return expr_replace(hint, place, expr_subtract(later, expr_select(wraps, extent, zero)));
}

/* The same access some steps on, or NULL. */
static struct expr *later_access(const struct hinter *hinter, struct expr *access) {
    const struct ownership *ownership = &hinter->ownership;
    struct expr *hint = as_hint(hinter, access);
    if (!hint)
        return NULL;
    struct exprs indices = exprs_loads(hint->pool, (struct exprs){1, hint->operands});
    if (hinter->vectorized && exprs_contain(indices, hinter->vectorized))
        return NULL;
    struct pace inner = {0}, pace = find_pace(hinter, indices, types[hint->type].size, &inner);
    if (!pace.variable || pace.bytes >= 64 * BYTES_AHEAD || stays_near(hinter, access->operands[0], pace.variable))
        return NULL;
    for (int i = 0; hinter->is_cut && i < hinter->nest->loops.count; i++)
        if (hinter->nest->loops.items[i].variable == pace.variable ||
            hinter->nest->loops.items[i].variable == inner.variable)
            return NULL;
    if (ownership->later)
        return pace.variable == ownership->variable ? at_step(hint, pace.variable, ownership->later) : NULL;
    if (ownership->test && nest_writes(hinter->nest, access->value)) {
        struct expr *offset = expr_select(when_in_range(ownership->test), hint->operands[0], expr_int(hint->pool, 0));
        hint = expr_rebuild(hint->pool, hint, &offset);
    }
    if (inner.variable && pace.bytes > FARTHEST_BYTES && !ownership->test)
        return at_inner_step(hint, pace.variable, inner);
    int64_t steps = (BYTES_AHEAD + pace.bytes - 1) / pace.bytes,
            most = ownership->test ? SHARED_STEPS_AHEAD : STEPS_AHEAD;
    return at_step(hint, pace.variable, expr_offset(pace.variable, steps < most ? steps : most));
}

static struct expr *add_hints(struct rewriter *rewriter, struct expr *expr) {
    const struct hinter *hinter = rewriter->closure;
    if (expr->op == OP_LOAD) {
        struct expr *later = later_access(hinter, expr);
        return later ? expr_ahead(expr, later) : expr;
    }
    if (expr->op != OP_REDUCE)
        return expr->uses & USES_LOAD && expr->op != OP_IF && expr->op != OP_PACK && expr->op != OP_LOOK_UP ? NULL
                                                                                                            : expr;
    if (expr->value == ORDER_RUNNING)
        return expr;
    struct hinter inner = *hinter;
    struct exprs operands = exprs_slice(expr->pool, (struct exprs){expr->count, expr->operands}, 0, expr->count);
    struct exprs variable = exprs_slice(expr->pool, operands, REDUCE_VARIABLE, REDUCE_VARIABLE + 1);
    if (expr->value == ORDER_LANES) {
        inner.vectorized = variable.items[0];
        inner.variables = exprs_join(expr->pool, hinter->variables, variable);
    } else { /* it is outside the lanes of the loop around it */
        int outer = hinter->variables.count - (hinter->vectorized != NULL);
        inner.variables = exprs_join(
            expr->pool, exprs_join(expr->pool, exprs_slice(expr->pool, hinter->variables, 0, outer), variable),
            exprs_slice(expr->pool, hinter->variables, outer, hinter->variables.count));
    }
    operands.items[REDUCE_STEP] =
        expr_rewrite(&(struct rewriter){expr->pool, add_hints, &inner, {0}}, operands.items[REDUCE_STEP]);
    return expr_rebuild(expr->pool, expr, operands.items);
}

struct nest prefetch_ahead(struct speculation *speculation, const struct nest *nest, int lanes, bool is_cut,
                           struct ownership ownership) {
    struct pool *pool = speculation->graph->pool;
    struct exprs hinted = {0};
    struct hinter hinter = {speculation, nest, .hinted = &hinted, .ownership = ownership, .is_cut = is_cut};
    for (int i = 0; i < nest->loops.count; i++) {
        if (nest->loops.items[i].walk == WALK_RANGE)
            PUSH(pool->arena, hinter.variables, nest->loops.items[i].variable);
        else if (i == nest->loops.count - 1 && lanes > 1)
            return *nest;
    }
    hinter.vectorized = lanes > 1 ? nest->loops.items[nest->loops.count - 1].variable : NULL;
    struct rewriter rewriter = {pool, add_hints, &hinter, {0}};
    struct nest copy = nest_with(pool, nest, nest_exprs(pool, nest));
    for (int i = 0; i < copy.stores.count; i++) {
        struct store *store = &copy.stores.items[i];
        store->value = expr_rewrite(&rewriter, store->value);
        struct expr *later = later_access(&hinter, store_target(*store));
        store->value = later ? expr_ahead(store->value, later) : store->value;
    }
    return copy;
}

bool outgrows_caches(struct speculation *speculation, const struct nest *nest) {
    struct pool *pool = speculation->graph->pool;
    int arrays = 1 + exprs_loads(pool, (struct exprs){1, &nest->stores.items[0].value}).count;
    struct expr *bytes = expr_scale(buffer_bytes(pool, nest->stores.items[0].buffer), arrays);
    return speculation->plan->force_threads || !stays_below(speculation, bytes, LARGE_BYTES);
}

struct nest prefetch_squares(struct pool *pool, const struct nest *nest) {
    struct nest copy = nest_with(pool, nest, nest_exprs(pool, nest));
    struct expr *column = nest->loops.items[nest->loops.count - 1].variable;
    struct expr *row = expr_subtract(nest->stores.items[1].offset, nest->stores.items[0].offset);
    for (int i = 0; i < copy.stores.count; i++) {
        struct store *store = &copy.stores.items[i], below = *store;
        struct exprs loads = exprs_loads(pool, (struct exprs){1, &store->value});
        for (int k = 0; k < loads.count; k++) {
            struct expr *load = loads.items[k], *offset = load->operands[0], *slope = expr_slope(offset, column);
            if (!slope || offset->uses & USES_LOAD || is_value(slope, 0) || access_step(offset, column, load->type))
                continue;
            offset = expr_add(offset, expr_offset(expr_scale(slope, i), 2 * CACHE_LINE));
            store->value = expr_ahead(store->value, expr_rebuild(pool, load, &offset));
        }
        below.offset = expr_add(below.offset, expr_scale(row, copy.stores.count));
        store->value = expr_ahead(store->value, store_target(below));
    }
    return copy;
}
