/* Sums and products of indices, in a normal form. Coefficients wrap as the generated code does. */
#include "ir/intern.h"

/* Multiplying out stops here, since a product of n sums has 2^n terms. */
enum { MOST_TERMS = 32 };

static int64_t plus_multiple(int64_t a, int64_t b, int64_t factor) {
    return (int64_t)((uint64_t)a + (uint64_t)b * (uint64_t)factor);
}

bool is_sealed_sum(const struct expr *expr) {
    enum { SEALED_TERMS = 12 };
    if (expr->op != OP_SUM || expr->count < SEALED_TERMS || !is_invariant(expr))
        return false;
    int plain = 0;
    for (int i = 0; i < expr->count; i++)
        plain += expr->operands[i]->op != OP_PRODUCT;
    return plain >= SEALED_TERMS;
}

struct polynomial as_polynomial(struct expr **expr) {
    static const int64_t one = 1;
    if ((*expr)->op == OP_SUM && !is_sealed_sum(*expr))
        return (struct polynomial){(*expr)->value, (*expr)->count, (*expr)->operands, (*expr)->coefficients};
    return is_constant(*expr) ? (struct polynomial){.constant = (*expr)->value} : (struct polynomial){0, 1, expr, &one};
}

struct exprs as_factors(struct expr **term) {
    return (*term)->op == OP_PRODUCT ? (struct exprs){(*term)->count, (*term)->operands} : (struct exprs){1, term};
}

/* a + b * factor */
static struct expr *add_multiple(struct expr *a, struct expr *b, int64_t factor) {
    struct polynomial left = as_polynomial(&a), right = as_polynomial(&b);
    struct expr *few_terms[MOST_TERMS];
    int64_t few_coefficients[MOST_TERMS];
    int most = left.count + right.count, count = 0;
    struct expr **terms = most <= MOST_TERMS ? few_terms : NEW(a->pool->arena, struct expr *, most);
    int64_t *coefficients = most <= MOST_TERMS ? few_coefficients : NEW(a->pool->arena, int64_t, most);
    for (int i = 0, j = 0; i < left.count || j < right.count;) {
        bool from_left = j == right.count || (i < left.count && left.terms[i]->id <= right.terms[j]->id);
        terms[count] = from_left ? left.terms[i] : right.terms[j];
        coefficients[count] = from_left ? left.coefficients[i++] : 0;
        if (j < right.count && right.terms[j] == terms[count])
            coefficients[count] = plus_multiple(coefficients[count], right.coefficients[j++], factor);
        count += coefficients[count] != 0;
    }
    int64_t constant = plus_multiple(left.constant, right.constant, factor);
    if (count == 0)
        return expr_int(a->pool, constant);
    if (count == 1 && coefficients[0] == 1 && constant == 0)
        return terms[0];
    struct expr sum = {.op = OP_SUM, .type = LX_I64, .count = count, .operands = terms, .coefficients = coefficients};
    sum.value = constant;
    return expr_intern(a->pool, sum);
}

struct expr *expr_add(struct expr *a, struct expr *b) {
    return add_multiple(a, b, 1);
}

struct expr *expr_subtract(struct expr *a, struct expr *b) {
    return add_multiple(a, b, -1);
}

struct expr *expr_offset(struct expr *a, int64_t amount) {
    return add_multiple(a, expr_int(a->pool, amount), 1);
}

struct expr *expr_scale(struct expr *a, int64_t factor) {
    return factor == 1 ? a : add_multiple(expr_int(a->pool, 0), a, factor);
}

static struct expr *multiply_terms(struct expr *a, struct expr *b) {
    struct exprs left = as_factors(&a), right = as_factors(&b);
    if (left.count + right.count > 4 * LX_MAX_RANK) /* repeated squaring must not double the list each time */
        left = (struct exprs){1, &a}, right = (struct exprs){1, &b};
    struct expr *factors[4 * LX_MAX_RANK];
    int count = 0;
    for (int i = 0, j = 0; i < left.count || j < right.count;) {
        bool from_left = j == right.count || (i < left.count && left.items[i]->id <= right.items[j]->id);
        factors[count++] = from_left ? left.items[i++] : right.items[j++];
    }
    return expr_intern(a->pool, (struct expr){.op = OP_PRODUCT, .type = LX_I64, .count = count, .operands = factors});
}

struct expr *expr_multiply(struct expr *a, struct expr *b) {
    if (is_constant(a) || is_constant(b))
        return is_constant(a) ? expr_scale(b, a->value) : expr_scale(a, b->value);
    struct polynomial left = as_polynomial(&a), right = as_polynomial(&b);
    int left_terms = left.count + (left.constant != 0), right_terms = right.count + (right.constant != 0);
    if (left_terms > 1 && right_terms > 1 && left_terms * right_terms > MOST_TERMS)
        return multiply_terms(a, b);
    struct expr *product = expr_scale(b, left.constant);
    for (int i = 0; i < left.count; i++) {
        struct expr *row = expr_scale(left.terms[i], right.constant);
        for (int j = 0; j < right.count; j++)
            row = add_multiple(row, multiply_terms(left.terms[i], right.terms[j]), right.coefficients[j]);
        product = add_multiple(product, row, left.coefficients[i]);
    }
    return product;
}

struct expr *expr_slope(struct expr *expr, struct expr *variable) {
    struct expr *slope = expr_int(expr->pool, 0);
    struct polynomial sum = as_polynomial(&expr);
    for (int i = 0; i < sum.count; i++) {
        if (!expr_contains(sum.terms[i], variable))
            continue;
        struct exprs factors = as_factors(&sum.terms[i]);
        struct expr *term = expr_int(expr->pool, sum.coefficients[i]);
        bool seen = false;
        for (int j = 0; j < factors.count; j++) {
            if (!expr_contains(factors.items[j], variable)) {
                term = expr_multiply(term, factors.items[j]);
                continue;
            }
            struct expr *factor = factors.items[j];
            struct expr *inner = factor->op == OP_SUM ? expr_slope(factor, variable) : NULL;
            if (seen || (factor != variable && !inner))
                return NULL;
            term = inner ? expr_multiply(term, inner) : term;
            seen = true;
        }
        slope = expr_add(slope, term);
    }
    return slope;
}

static struct expr *join_polynomial(struct rewriter *rewriter, struct expr *expr) {
    if (expr->op == OP_SUM || expr->op == OP_PRODUCT || expr->op == OP_SELECT)
        return NULL;
    if (expr->type != LX_I64 || (expr->op != OP_ADD && expr->op != OP_SUBTRACT && expr->op != OP_MULTIPLY))
        return expr;
    struct expr *a = expr_rewrite(rewriter, expr->operands[0]), *b = expr_rewrite(rewriter, expr->operands[1]);
    return (expr->op == OP_ADD ? expr_add : expr->op == OP_SUBTRACT ? expr_subtract : expr_multiply)(a, b);
}

struct expr *expr_unwrapped(struct expr *expr) {
    return exprs_transform(expr->pool, (struct exprs){1, &expr}, join_polynomial, NULL).items[0];
}
