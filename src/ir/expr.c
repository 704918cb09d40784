/* Interning, leaves, and lists of expressions. */
#include "ir/intern.h"

#include <string.h>

struct pool *pool_create(struct arena *arena) {
    struct pool *pool = NEW(arena, struct pool, 1);
    *pool = (struct pool){.arena = arena, .interned = {.arena = arena}, .variables = LX_MAX_RANK};
    pool->scratch = arena_within(arena);
    return pool;
}

static unsigned own_uses(const struct expr *expr) {
    switch (expr->op) {
    case OP_VARIABLE:
    case OP_CARRIED: return USES_VARIABLE;
    case OP_SYMBOL:
        if (is_node_value(expr))
            return USES_DATA;
        return expr->symbol.kind == SYMBOL_INT ? USES_INT : expr->symbol.kind == SYMBOL_SIZE ? 0 : USES_LAYOUT;
    case OP_LOAD: return USES_LOAD;
    case OP_CHECKED: return expr->value ? USES_CHECK : 0;
    case OP_QUOTIENT:
    case OP_REMAINDER: return USES_DIVISION;
    default: return 0;
    }
}

static void weigh(struct expr *expr) {
    enum { LANDMARK_WEIGHT = 48 };
    int weight = 1;
    for (int i = 0; i < expr->count && weight < LANDMARK_WEIGHT; i++)
        weight += expr->operands[i]->weight;
    expr->landmark = is_sealed_sum(expr) || (weight >= LANDMARK_WEIGHT && expr->type == LX_I64 && is_invariant(expr));
    expr->weight = (short)(expr->landmark ? 1 : weight < LANDMARK_WEIGHT ? weight : LANDMARK_WEIGHT);
}

static void **interned_slot(struct pool *pool, const struct expr *model) {
    enum { HEAD = 3, SHORT_KEY = 64 };
    int64_t short_key[SHORT_KEY];
    int64_t *key =
        HEAD + 2 * model->count <= SHORT_KEY ? short_key : NEW(pool->arena, int64_t, HEAD + 2 * model->count);
    key[0] = (int64_t)model->op << 8 | model->type;
    key[1] = model->value;
    key[2] = 0;
    if (model->op == OP_SYMBOL)
        memcpy(key + 1, &model->symbol, sizeof model->symbol);
    size_t length = HEAD;
    for (int i = 0; i < model->count; i++) {
        key[length++] = model->operands[i]->id;
        if (model->coefficients)
            key[length++] = model->coefficients[i];
    }
    return table_slot(&pool->interned, key, length * sizeof *key);
}

struct expr *expr_intern(struct pool *pool, struct expr model) {
    void **slot = interned_slot(pool, &model);
    if (*slot)
        return *slot;
    struct expr *expr = arena_copy(pool->arena, &model, sizeof model);
    expr->pool = pool;
    expr->id = pool->count++;
    expr->searched = 0;
    expr->operands = arena_copy(pool->arena, model.operands, sizeof *model.operands * (size_t)model.count);
    if (model.coefficients)
        expr->coefficients = arena_copy(pool->arena, model.coefficients, sizeof(int64_t) * (size_t)model.count);
    expr->uses = own_uses(expr);
    expr->variables = expr->op == OP_VARIABLE || expr->op == OP_CARRIED ? (uint64_t)1 << (expr->value % 64) : 0;
    for (int i = 0; i < expr->count; i++) {
        expr->uses |= expr->operands[i]->uses;
        expr->variables |= expr->operands[i]->variables;
    }
    weigh(expr);
    find_interval(expr);
    bool single = expr->low == expr->high && has_bounds(expr);
    if (single && expr->op != OP_CONSTANT && !(own_uses(expr) & USES_CHECK))
        expr = expr_constant(pool, expr->type, expr->low);
    return *slot = expr;
}

struct expr *expr_constant(struct pool *pool, lx_type type, int64_t bits) {
    return expr_intern(pool, (struct expr){.op = OP_CONSTANT, .type = type, .value = bits});
}

struct expr *expr_int(struct pool *pool, int64_t value) {
    if (value < -1 || value >= SMALL_INTS - 1)
        return expr_constant(pool, LX_I64, value);
    struct expr **kept = &pool->small_ints[value + 1];
    return *kept ? *kept : (*kept = expr_constant(pool, LX_I64, value));
}

struct expr *expr_bool(struct pool *pool, bool value) {
    return expr_constant(pool, LX_BOOL, value);
}

struct expr *expr_symbol(struct pool *pool, struct symbol symbol) {
    if (symbol.divisor == 0)
        symbol.divisor = 1;
    return expr_intern(pool, (struct expr){.op = OP_SYMBOL, .type = LX_I64, .symbol = symbol});
}

struct expr *expr_variable(int64_t number, struct expr *extent) {
    return expr_intern(
        extent->pool,
        (struct expr){.op = OP_VARIABLE, .type = LX_I64, .value = number, .count = 1, .operands = &extent});
}

struct exprs exprs_create(struct pool *pool, int count) {
    return (struct exprs){count, NEW(pool->arena, struct expr *, count)};
}

struct exprs exprs_slice(struct pool *pool, struct exprs list, int begin, int end) {
    struct exprs slice = exprs_create(pool, end - begin);
    for (int i = begin; i < end; i++)
        slice.items[i - begin] = list.items[i];
    return slice;
}

struct exprs exprs_join(struct pool *pool, struct exprs first, struct exprs second) {
    struct exprs both = exprs_create(pool, first.count + second.count);
    for (int i = 0; i < both.count; i++)
        both.items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    return both;
}

bool exprs_equal(struct exprs a, struct exprs b) {
    bool equal = a.count == b.count;
    for (int i = 0; equal && i < a.count; i++)
        equal = a.items[i] == b.items[i];
    return equal;
}

struct expr *exprs_product(struct pool *pool, struct exprs list) {
    struct expr *product = expr_int(pool, 1);
    for (int i = 0; i < list.count; i++)
        product = expr_multiply(product, list.items[i]);
    return product;
}
