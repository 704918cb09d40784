/* Floor division and remainders of indices: the rules that undo reshapes. */
#include "ir/intern.h"

/* Past this, coefficients may have wrapped, and no rule is tried. */
#define LARGEST_COEFFICIENT ((int64_t)1 << 56)

struct division {
    struct expr *quotient, *rest;
};

static bool is_modest(struct expr *expr) {
    struct polynomial sum = as_polynomial(&expr);
    bool modest = sum.constant > -LARGEST_COEFFICIENT && sum.constant < LARGEST_COEFFICIENT;
    for (int i = 0; i < sum.count; i++)
        modest &= sum.coefficients[i] > -LARGEST_COEFFICIENT && sum.coefficients[i] < LARGEST_COEFFICIENT;
    return modest;
}

/* The factors of `term` that `divisor` lacks, or NULL if it has one that the term does not. */
static struct expr *divide_term(struct expr *term, struct expr *divisor) {
    struct exprs factors = as_factors(&term), wanted = as_factors(&divisor);
    int matched = 0;
    for (int i = 0; i < factors.count && matched < wanted.count; i++)
        matched += factors.items[i] == wanted.items[matched];
    if (matched < wanted.count)
        return NULL;
    struct expr *rest = expr_int(term->pool, 1);
    matched = 0;
    for (int i = 0; i < factors.count; i++) {
        if (matched < wanted.count && factors.items[i] == wanted.items[matched])
            matched++;
        else
            rest = expr_multiply(rest, factors.items[i]);
    }
    return rest;
}

static struct division divide_by_constant(struct expr *a, int64_t b) {
    struct polynomial sum = as_polynomial(&a);
    struct expr *quotient = expr_int(a->pool, floor_divide(sum.constant, b));
    for (int i = 0; i < sum.count; i++)
        if (sum.coefficients[i] % b == 0)
            quotient = expr_add(quotient, expr_scale(sum.terms[i], sum.coefficients[i] / b));
    return (struct division){quotient, expr_subtract(a, expr_scale(quotient, b))};
}

/* Long division by b's term of highest degree. A step is kept only if it leaves no more terms than it found. */
static struct division divide_polynomial(struct expr *a, struct expr *b) {
    struct division result = {expr_int(a->pool, 0), a};
    if (is_value(b, 0) || !is_modest(a) || !is_modest(b))
        return result;
    if (is_constant(b))
        return divide_by_constant(a, b->value);
    struct polynomial divisor = as_polynomial(&b);
    int lead = 0;
    for (int i = 1; i < divisor.count; i++)
        if (as_factors(&divisor.terms[i]).count >= as_factors(&divisor.terms[lead]).count)
            lead = i;
    for (int i = 0, steps = 0; i < as_polynomial(&result.rest).count && steps < 256; i++) {
        struct polynomial rest = as_polynomial(&result.rest);
        struct expr *part = divide_term(rest.terms[i], divisor.terms[lead]);
        if (!part || rest.coefficients[i] % divisor.coefficients[lead])
            continue;
        part = expr_scale(part, rest.coefficients[i] / divisor.coefficients[lead]);
        struct expr *left = expr_subtract(result.rest, expr_multiply(part, b));
        if (as_polynomial(&left).count >= rest.count || !is_modest(left))
            continue;
        result = (struct division){expr_add(result.quotient, part), left};
        steps++;
        i = -1;
    }
    return result;
}

struct expr *expr_exact_quotient(struct expr *a, struct expr *b) {
    struct division division = divide_polynomial(a, b);
    return is_value(division.rest, 0) ? division.quotient : NULL;
}

/* Divides so that the rest lies in [0, b). The quotient is NULL where that cannot be shown. */
static struct division divide_fully(struct expr *a, struct expr *b) {
    struct division division = divide_polynomial(a, b);
    if (proves_within(division.rest, b))
        return division;
    struct expr *raised = expr_add(division.rest, b);
    if (division.rest->low < 0 && proves_within(raised, b))
        return (struct division){expr_offset(division.quotient, -1), raised};
    return (struct division){NULL, NULL};
}

/* Finds a proper factor f of b for which a = f * quotient + rest, with the rest in [0, f). */
static struct expr *common_factor(struct expr *a, struct expr *b, struct division *division) {
    struct polynomial sum = as_polynomial(&a), divisor = as_polynomial(&b);
    if (b->low < 0 || divisor.count > 1 || (divisor.count && divisor.constant) || !is_modest(a) || !is_modest(b))
        return NULL;
    struct exprs factors = divisor.count ? as_factors(&divisor.terms[0]) : (struct exprs){0};
    int64_t multiple = divisor.count ? divisor.coefficients[0] : divisor.constant;
    for (int i = 0; i < factors.count + sum.count; i++) {
        struct expr *factor =
            i < factors.count
                ? factors.items[i]
                : expr_int(a->pool, greatest_common_divisor(multiple, sum.coefficients[i - factors.count]));
        if (factor == b || is_value(factor, 1) || factor->low < 0 || !expr_exact_quotient(b, factor))
            continue;
        *division = divide_fully(a, factor);
        if (division->quotient && !is_constant(division->quotient))
            return factor;
    }
    return NULL;
}

static struct expr *divide(enum op op, struct expr *a, struct expr *b) {
    struct pool *pool = a->pool;
    bool is_quotient = op == OP_QUOTIENT;
    if (is_value(b, 0) || is_value(a, 0))
        return expr_int(pool, 0);
    if (is_constant(a) && is_constant(b))
        return expr_int(pool, (is_quotient ? floor_divide : floor_modulo)(a->value, b->value));
    struct division division = divide_fully(a, b);
    if (division.quotient)
        return is_quotient ? division.quotient : division.rest;
    division = divide_polynomial(a, b);
    /* Taking multiples out of a dividend that is never negative must not make it so: that costs a correction. */
    if (is_value(division.rest, 0) || (!is_value(division.quotient, 0) && (division.rest->low >= 0 || a->low < 0))) {
        struct expr *rest = divide(op, division.rest, b);
        return is_quotient ? expr_add(division.quotient, rest) : rest;
    }
    struct expr *factor = common_factor(a, b, &division);
    if (factor) {
        struct expr *inner = divide(op, division.quotient, expr_exact_quotient(b, factor));
        return is_quotient ? inner : expr_add(expr_multiply(inner, factor), division.rest);
    }
    if (a->op == op && b->low >= 0 && a->operands[1]->low >= 0) {
        struct expr *earlier = a->operands[1];
        if (is_quotient && !((b->uses | earlier->uses) & (USES_INT | USES_DATA | USES_LOAD)) &&
            (!is_constant(b) || !is_constant(earlier) || is_bounded(interval_of(OP_MULTIPLY, b, earlier))))
            return divide(op, a->operands[0], expr_multiply(earlier, b));
        if (!is_quotient && expr_exact_quotient(earlier, b))
            return divide(op, a->operands[0], b);
    }
    return expr_intern(pool, (struct expr){.op = op, .type = LX_I64, .count = 2, .operands = (struct expr *[]){a, b}});
}

struct expr *expr_quotient(struct expr *a, struct expr *b) {
    return divide(OP_QUOTIENT, a, b);
}

struct expr *expr_remainder(struct expr *a, struct expr *b) {
    return divide(OP_REMAINDER, a, b);
}

static int dividing_terms(struct expr *expr) {
    struct polynomial sum = as_polynomial(&expr);
    int count = 0;
    for (int i = 0; i < sum.count; i++) {
        struct exprs factors = as_factors(&sum.terms[i]);
        for (int j = 0; j < factors.count; j++)
            count += factors.items[j]->op != OP_VARIABLE && (factors.items[j]->uses & USES_DIVISION) &&
                     (factors.items[j]->uses & (USES_VARIABLE | USES_LOAD));
    }
    return count;
}

/* The sum with `remainder` written as x - n * (x // n) in each term that has it as a factor. */
static struct expr *expand_remainder(struct expr *expr, struct expr *remainder) {
    struct expr *x = remainder->operands[0], *n = remainder->operands[1];
    struct expr *change = expr_subtract(expr_subtract(x, expr_multiply(n, expr_quotient(x, n))), remainder);
    return expr_add(expr, expr_multiply(divide_polynomial(expr, remainder).quotient, change));
}

struct expr *expr_recombine(struct expr *expr) {
    if (!(expr->uses & USES_DIVISION))
        return expr;
    struct polynomial sum = as_polynomial(&expr);
    for (int i = 0; i < sum.count; i++) {
        struct exprs factors = as_factors(&sum.terms[i]);
        for (int j = 0; j < factors.count; j++) {
            if (factors.items[j]->op != OP_REMAINDER || !(factors.items[j]->uses & (USES_VARIABLE | USES_LOAD)))
                continue;
            struct expr *expanded = expand_remainder(expr, factors.items[j]);
            if (dividing_terms(expanded) < dividing_terms(expr))
                return expr_recombine(expanded);
        }
    }
    return expr;
}
