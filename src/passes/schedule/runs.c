/* Runs of elements whose place or length is loaded: the rows of ragged data, and windows at given starts. One test for
 * each run replaces a test for each element, which leaves plain vector loops. */
#include "passes/schedule/schedule.h"

struct search {
    const struct nest *nest;
    int depth;
    struct expr *variable, *found, *slope;
};

static bool is_settled(const struct search *search, struct expr *expr) {
    bool settled = true;
    for (int i = search->depth; i < search->nest->loops.count; i++) {
        const struct loop *loop = &search->nest->loops.items[i];
        settled &= !expr_contains(expr, loop->variable);
        settled &= i == search->depth || !loop->companion || !expr_contains(expr, loop->companion);
    }
    return settled && !reads_stored(expr->pool, search->nest, (struct exprs){1, &expr});
}

/* Whether each point that evaluates a part evaluates its operands too, and only once. */
static bool leads_on(const struct search *search, const struct expr *part) {
    return !search->found && part->op != OP_IF && part->op != OP_REDUCE && part->op != OP_PACK;
}

static struct search search_nest(const struct nest *nest, int depth, bool (*visit)(struct expr *, void *)) {
    struct search search = {nest, depth, .variable = nest->loops.items[depth].variable};
    if (!nest->exact && !nest->condition && !nest->pinned)
        exprs_visit(search.variable->pool, nest_exprs(search.variable->pool, nest), visit, &search);
    return search;
}

static bool find_length(struct expr *part, void *closure) {
    struct search *search = closure;
    struct expr *test = part->op == OP_IF ? part->operands[0] : NULL;
    while (test && test->op == OP_AND) /* a test for each of several axes */
        test = test->operands[!expr_contains(test->operands[0], search->variable)];
    if (test && !search->found && test->op == OP_LESS && test->operands[0] == search->variable &&
        is_settled(search, test->operands[1]))
        search->found = test;
    return leads_on(search, part);
}

struct expr *find_loaded_length(const struct nest *nest, int depth) {
    return nest->checks.count ? NULL : search_nest(nest, depth, find_length).found;
}

static bool find_stepping_index(struct expr *part, void *closure) {
    struct search *search = closure;
    if (!search->found && part->op == OP_CHECKED && part->operands[0]->type == LX_I64) {
        struct expr *slope = expr_slope(expr_unwrapped(part->operands[0]), search->variable);
        if (slope && slope->low >= 0 && slope->high == 1 &&
            is_settled(search, expr_replace(part, search->variable, expr_int(part->pool, 0))))
            search->found = part, search->slope = slope;
    }
    return leads_on(search, part);
}

struct run find_run(const struct nest *nest, int depth, struct range range) {
    const struct loop *loop = &nest->loops.items[depth];
    if (depth < nest->loops.count - 1 || extent_of(loop->variable)->high <= LARGEST_STEP ||
        (loop->ordered && !walks_a_run(loop->variable->pool, nest, loop->variable, true)))
        return (struct run){0};
    struct search search = search_nest(nest, depth, find_stepping_index);
    if (!search.found)
        return (struct run){0};
    struct pool *pool = search.variable->pool;
    struct expr *start = expr_replace(search.found->operands[0], search.variable, expr_int(pool, 0));
    struct expr *inside = expr_and(expr_less_equal(expr_scale(range.begin, -1), start),
                                   expr_less_equal(start, expr_subtract(search.found->operands[1], range.end)));
    inside = expr_and(inside, expr_equal(search.slope, expr_int(pool, 1)));
    struct nest others = *nest;
    others.checks.count = 0;
    for (int i = 0; i < nest->checks.count; i++)
        if (nest->checks.items[i] != search.found)
            PUSH(pool->arena, others.checks, nest->checks.items[i]);
    return (struct run){expr_if(expr_less(range.begin, range.end), inside, expr_bool(pool, false)),
                        nest_replace(&others, search.found, expr_add(start, search.variable))};
}

static struct expr *drop_check(struct rewriter *rewriter, struct expr *expr) {
    if (expr->op != OP_CHECKED)
        return NULL;
    return expr_cast(expr_unwrapped(expr_cast(expr_rewrite(rewriter, expr->operands[0]), LX_I64)), expr->type);
}

struct expr *when_in_range(struct expr *expr) {
    return expr_rewrite(&(struct rewriter){expr->pool, drop_check, NULL, {0}}, expr);
}

static bool find_mixed_access(struct expr *part, void *closure) {
    struct search *search = closure;
    bool reaches = part->op == OP_LOAD || part->op == OP_CHECKED || part->op == OP_IF || part->op == OP_REDUCE;
    if (reaches && expr_contains(part, search->variable) &&
        expr_contains(part, search->nest->loops.items[search->depth].companion))
        search->found = part;
    return !search->found;
}

struct expr *overrun_segment(const struct speculation *speculation, const struct nest *nest, struct range segment,
                             struct expr *limit) {
    struct pool *pool = limit->pool;
    int depth = nest->loops.count - 1;
    const struct loop *loop = &nest->loops.items[depth];
    bool safe = !nest->exact && !nest->condition && !nest->pinned && is_repeatable(pool, nest) &&
                !search_nest(nest, depth, find_mixed_access).found;
    for (int i = 0; i < nest->stores.count; i++)
        safe &= !expr_contains(nest->stores.items[i].offset, loop->companion);
    if (!safe)
        return segment.end;
    struct expr *lanes = expr_int(pool, choose_lanes(speculation, nest, loop));
    struct expr *end = expr_add(segment.end, expr_remainder(expr_subtract(segment.begin, segment.end), lanes));
    return expr_select(expr_and(expr_less(segment.begin, segment.end), expr_less_equal(end, limit)), end, segment.end);
}
