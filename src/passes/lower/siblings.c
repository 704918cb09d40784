/* Joins neighbouring kernels that have the same loops: those that fill each other's gaps in one array, which can then
 * store whole vectors, and those that read the same elements. */
#include "ir/polynomial.h"
#include "passes/lower/lowering.h"

static bool is_plain(const struct statement *launch) {
    if (launch->kind != STATEMENT_LAUNCH || launch->body.count)
        return false;
    const struct nest *nest = &launch->kernel->nest;
    bool plain = nest->loops.count && !nest->checks.count && !nest->condition && !nest->stage && !nest->pinned &&
                 is_value(nest->depth, 1);
    for (int i = 0; i < nest->loops.count; i++)
        plain &= !nest->loops.items[i].ordered && nest->loops.items[i].walk != WALK_SEGMENTS;
    return plain;
}

/* Puts the second nest over the first one's variables. */
static bool align_loops(const struct nest *first, struct nest *second) {
    if (first->loops.count != second->loops.count)
        return false;
    for (int i = 0; i < first->loops.count; i++) {
        struct loop a = first->loops.items[i], b = second->loops.items[i];
        if (extent_of(a.variable) != extent_of(b.variable) || a.walk != b.walk || a.mask.words != b.mask.words)
            return false;
        *second = nest_replace(second, b.variable, a.variable);
        if (b.companion && !is_constant(b.companion))
            *second = nest_replace(second, b.companion, a.companion);
    }
    return true;
}

/* Whether two accesses to one buffer never meet, since they keep to different places within some period. */
static bool interleave(struct expr *a, struct expr *b) {
    struct expr *gap = expr_subtract(a->operands[0], b->operands[0]);
    struct polynomial sum = as_polynomial(&a->operands[0]);
    int64_t period = 0;
    for (int i = 0; i < sum.count; i++)
        if (sum.terms[i]->uses & USES_VARIABLE)
            period = greatest_common_divisor(period, sum.coefficients[i]);
    if (!is_constant(gap) || !period || (a->operands[0]->uses & USES_LOAD))
        return false;
    int64_t phase = floor_modulo(gap->value, period);
    return phase >= types[b->type].size && period - phase >= types[a->type].size;
}

/* Whether each access to what `writer` stores is to the element of its own point, or to none that is stored. */
static bool are_independent(struct exprs accesses, const struct nest *writer) {
    for (int i = 0; i < accesses.count; i++)
        for (int k = 0; k < writer->stores.count; k++) {
            struct expr *target = store_target(writer->stores.items[k]), *access = accesses.items[i];
            if (access->value == target->value && (access != target || target->operands[0]->uses & USES_LOAD) &&
                !interleave(access, target))
                return false;
        }
    return true;
}

static bool gains(struct pool *pool, const struct nest *first, const struct nest *second) {
    if (first->stores.items[0].buffer == second->stores.items[0].buffer)
        return true;
    struct exprs mine = nest_accesses(pool, first), theirs = nest_accesses(pool, second);
    struct exprs all = exprs_join(pool, mine, theirs);
    const struct loop *last = &first->loops.items[first->loops.count - 1];
    for (int i = 0; i < all.count; i++) { /* a transposition is faster alone */
        struct expr *slope = expr_slope(all.items[i]->operands[0], last->variable);
        if (slope && !is_value(slope, 0) && !access_step(all.items[i]->operands[0], last->variable, all.items[i]->type))
            return false;
    }
    for (int i = 0; i < mine.count; i++)
        for (int k = 0; k < theirs.count; k++)
            if (mine.items[i] == theirs.items[k] &&
                expr_contains(mine.items[i], last->companion ? last->companion : last->variable))
                return true;
    /* Positions are taken apart once. */
    return last->walk == WALK_MASK &&
           first->stores.items[0].value->uses & second->stores.items[0].value->uses & USES_VARIABLE &&
           !((first->stores.items[0].value->uses | second->stores.items[0].value->uses) & USES_LOAD);
}

static struct expr *forward_store(struct rewriter *rewriter, struct expr *expr) {
    const struct nest *nest = rewriter->closure;
    for (int i = 0; expr->op == OP_LOAD && i < nest->stores.count; i++)
        if (store_target(nest->stores.items[i]) == expr)
            return nest->stores.items[i].value;
    return NULL;
}

static bool join_launches(struct pool *pool, struct statement *launch, const struct statement *next) {
    struct nest *first = &launch->kernel->nest, second = next->kernel->nest;
    if (launch->value != next->value || first->stores.count + second.stores.count > LARGEST_STEP ||
        !align_loops(first, &second) || !are_independent(nest_accesses(pool, &second), first) ||
        !are_independent(nest_accesses(pool, first), &second) || !gains(pool, first, &second))
        return false;
    second = nest_with(pool, &second,
                       exprs_rewrite(&(struct rewriter){pool, forward_store, first, {0}}, nest_exprs(pool, &second)));
    for (int i = 0; i < second.stores.count; i++) {
        int at = 0;
        while (at < first->stores.count &&
               store_target(first->stores.items[at]) != store_target(second.stores.items[i]))
            at++;
        if (at == first->stores.count)
            PUSH(pool->arena, first->stores, second.stores.items[i]);
        first->stores.items[at] = second.stores.items[i];
    }
    launch->kernel->purpose = arena_format(pool->arena, "%s, and %s", launch->kernel->purpose, next->kernel->purpose);
    return true;
}

void join_siblings(struct program *program) {
    struct block old = program->body;
    int open = -1; /* a launch that only allocations have followed */
    program->body = (struct block){0};
    for (int i = 0; i < old.count; i++) {
        struct statement *statement = old.items[i], **items = program->body.items;
        if (open >= 0 && is_plain(statement) && join_launches(program->pool, items[open], statement)) {
            for (; open < program->body.count - 1; open++) { /* it now needs them */
                struct statement *launch = items[open];
                items[open] = items[open + 1];
                items[open + 1] = launch;
            }
            continue;
        }
        if (statement->kind != STATEMENT_ALLOCATE)
            open = is_plain(statement) ? program->body.count : -1;
        PUSH(program->pool->arena, program->body, statement);
    }
}
