/* Walks over expressions: rebuilding and searching. */
#include "ir/intern.h"

/* By halves, since each partial sum is interned. */
static struct expr *rebuild_terms(struct expr **terms, const int64_t *coefficients, int count) {
    if (count == 1)
        return expr_scale(*terms, *coefficients);
    int half = count / 2;
    struct expr *first = rebuild_terms(terms, coefficients, half);
    return expr_add(first, rebuild_terms(terms + half, coefficients + half, count - half));
}

struct expr *expr_rebuild(struct pool *pool, const struct expr *expr, struct expr **operands) {
    switch (expr->op) {
    case OP_SUM: return expr_offset(rebuild_terms(operands, expr->coefficients, expr->count), expr->value);
    case OP_PRODUCT: return exprs_product(pool, (struct exprs){expr->count, operands});
    case OP_QUOTIENT: return expr_quotient(operands[0], operands[1]);
    case OP_REMAINDER: return expr_remainder(operands[0], operands[1]);
    case OP_IF:
        if (is_constant(operands[0]) || operands[1] == operands[2])
            return operands[0]->value ? operands[1] : operands[2];
        break;
    case OP_LOAD:
        return expr_intern(pool, (struct expr){OP_LOAD, expr->type, .count = 1, .value = expr->value,
                                               .operands = (struct expr *[]){expr_recombine(operands[0])}});
    case OP_CHECKED:
        if (operands[0]->type == LX_I64 && operands[0]->low >= 0 && proves_less(operands[0], operands[1]))
            return operands[0];
        break;
    default:
        if (expr->op < OP_CONSTANT)
            return expr_apply(expr->op, expr->type, operands[0], expr->count > 1 ? operands[1] : NULL,
                              expr->count > 2 ? operands[2] : NULL);
    }
    struct expr model = *expr;
    model.operands = operands;
    return expr_intern(pool, model);
}

struct expr *expr_rewrite(struct rewriter *rewriter, struct expr *expr) {
    if (!rewriter->done.arena)
        rewriter->done.arena = rewriter->pool->arena;
    void **slot = table_at(&rewriter->done, expr);
    if (*slot)
        return *slot;
    struct expr *replacement = rewriter->replace ? rewriter->replace(rewriter, expr) : NULL;
    if (replacement)
        return *slot = replacement;
    struct expr *few[3];
    struct exprs before = {expr->count, expr->operands};
    struct exprs after =
        expr->count <= COUNT(few) ? (struct exprs){expr->count, few} : exprs_create(rewriter->pool, expr->count);
    for (int i = 0; i < after.count; i++)
        after.items[i] = expr_rewrite(rewriter, before.items[i]);
    if (expr->pool == rewriter->pool && exprs_equal(before, after))
        return *slot = expr;
    return *slot = expr_rebuild(rewriter->pool, expr, after.items);
}

struct exprs exprs_rewrite(struct rewriter *rewriter, struct exprs list) {
    struct exprs rewritten = exprs_create(rewriter->pool, list.count);
    for (int i = 0; i < list.count; i++)
        rewritten.items[i] = expr_rewrite(rewriter, list.items[i]);
    return rewritten;
}

struct exprs exprs_transform(struct pool *pool, struct exprs list,
                             struct expr *(*replace)(struct rewriter *rewriter, struct expr *expr), void *closure) {
    struct arena mark = arena_mark(pool->scratch);
    list = exprs_rewrite(&(struct rewriter){pool, replace, closure, {.arena = pool->scratch}}, list);
    arena_rewind(pool->scratch, mark);
    return list;
}

static struct expr *replace_one(struct rewriter *rewriter, struct expr *expr) {
    struct expr **pair = rewriter->closure;
    return expr == pair[0] ? pair[1] : !may_contain(expr, pair[0]) ? expr : NULL;
}

struct exprs exprs_replace(struct exprs list, struct expr *from, struct expr *to) {
    return exprs_transform(from->pool, list, replace_one, (struct expr *[]){from, to});
}

struct expr *expr_replace(struct expr *expr, struct expr *from, struct expr *to) {
    return may_contain(expr, from) ? exprs_replace((struct exprs){1, &expr}, from, to).items[0] : expr;
}

struct walk {
    struct table *seen;
    bool (*visit)(struct expr *part, void *closure);
    void *closure;
    bool enters_landmarks;
};

static void walk_from(const struct walk *walk, struct expr *expr) {
    void **slot = table_at(walk->seen, expr);
    if (*slot)
        return;
    *slot = expr;
    if (walk->visit(expr, walk->closure) && (walk->enters_landmarks || !expr->landmark))
        for (int i = 0; i < expr->count; i++)
            walk_from(walk, expr->operands[i]);
}

static void walk_afresh(struct pool *pool, struct exprs list, struct walk walk) {
    struct arena mark = arena_mark(pool->scratch);
    walk.seen = &(struct table){.arena = pool->scratch};
    for (int i = 0; i < list.count; i++)
        walk_from(&walk, list.items[i]);
    arena_rewind(pool->scratch, mark);
}

void exprs_visit(struct pool *pool, struct exprs list, bool (*visit)(struct expr *part, void *closure), void *closure) {
    walk_afresh(pool, list, (struct walk){NULL, visit, closure, false});
}

void expr_visit(struct expr *expr, bool (*visit)(struct expr *part, void *closure), void *closure) {
    if (expr->count == 0)
        visit(expr, closure);
    else
        exprs_visit(expr->pool, (struct exprs){1, &expr}, visit, closure);
}

void expr_visit_all(struct expr *expr, bool (*visit)(struct expr *part, void *closure), void *closure) {
    walk_afresh(expr->pool, (struct exprs){1, &expr}, (struct walk){NULL, visit, closure, true});
}

void expr_visit_new(struct table *seen, struct expr *expr, bool (*visit)(struct expr *, void *), void *closure) {
    walk_from(&(struct walk){seen, visit, closure, true}, expr);
}

static bool search(struct expr *expr, const struct expr *part, int stamp) {
    if (expr == part || !may_contain(expr, part) || expr->searched == stamp)
        return expr == part;
    expr->searched = stamp;
    for (int i = 0; i < expr->count; i++)
        if (search(expr->operands[i], part, stamp))
            return true;
    return false;
}

bool expr_contains(struct expr *expr, struct expr *part) {
    return search(expr, part, ++expr->pool->searches);
}
