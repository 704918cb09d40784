/* Inequalities between indices that intervals alone miss, such as i * m + j < n * m. */
#include "ir/intern.h"

/* How many substitutions one proof may try. One in a long sum counts as several. */
enum { STEPS = 24, TERMS_PER_STEP = 8 };

/* The `choice`th symbolic upper or lower bound of a factor, or NULL. */
static struct expr *bound_of(struct expr *factor, bool upper, int choice) {
    struct expr **operands = factor->operands;
    switch (factor->op) {
    case OP_VARIABLE:
    case OP_CHECKED:
        return choice ? NULL : upper ? expr_offset(operands[factor->count - 1], -1) : expr_int(factor->pool, 0);
    case OP_REMAINDER:
        /* Outside a loop the divisor may be 0, and then the remainder is not below it. */
        if (choice || operands[1]->low < (factor->uses & USES_VARIABLE ? 0 : 1))
            return NULL;
        return upper ? expr_offset(operands[1], -1) : expr_int(factor->pool, 0);
    case OP_MIN:
    case OP_MAX: return upper == (factor->op == OP_MIN) ? operands[choice] : NULL;
    case OP_QUOTIENT: return upper && !choice && operands[0]->low >= 0 && operands[1]->low >= 0 ? operands[0] : NULL;
    default: return NULL;
    }
}

static bool is_tame(struct expr *expr) {
    int64_t constant = as_polynomial(&expr).constant;
    return constant > -((int64_t)1 << 60) && constant < (int64_t)1 << 60;
}

static bool never_negative(struct expr *expr, int *steps);

/* Tries the sum with one factor of one term replaced by a bound that can only lower it. */
static bool never_negative_at_bound(struct expr *expr, struct polynomial sum, int term, int at, int *steps) {
    struct exprs factors = as_factors(&sum.terms[term]);
    for (int choice = 0; choice < 2 && *steps > 0; choice++) {
        struct expr *bound = bound_of(factors.items[at], sum.coefficients[term] < 0, choice);
        if (!bound || !is_tame(bound))
            continue;
        struct expr *change = expr_scale(expr_subtract(bound, factors.items[at]), sum.coefficients[term]);
        for (int other = 0; other < factors.count; other++) {
            if (other != at && factors.items[other]->low < 0)
                return false;
            change = other == at ? change : expr_multiply(change, factors.items[other]);
        }
        *steps -= 1 + sum.count / TERMS_PER_STEP;
        if (never_negative(expr_add(expr, change), steps))
            return true;
    }
    return false;
}

static bool never_negative(struct expr *expr, int *steps) {
    if (expr->low >= 0 || expr->high < 0 || !is_tame(expr))
        return expr->low >= 0;
    struct polynomial sum = as_polynomial(&expr);
    for (int negative = 1; negative >= 0; negative--)
        for (int term = sum.count - 1; term >= 0; term--) {
            if ((sum.coefficients[term] < 0) != negative)
                continue;
            for (int at = as_factors(&sum.terms[term]).count - 1; at >= 0; at--)
                if (never_negative_at_bound(expr, sum, term, at, steps))
                    return true;
        }
    return false;
}

static bool proves_gap(struct expr *a, struct expr *b, int gap) {
    if (a->high < INT64_MAX && a->high + gap <= b->low && b->low > INT64_MIN)
        return true;
    if (a->low > b->high || !is_tame(a) || !is_tame(b))
        return false;
    int steps = STEPS;
    return never_negative(expr_offset(expr_subtract(b, a), -gap), &steps);
}

bool proves_less_equal(struct expr *a, struct expr *b) {
    return a == b || proves_gap(a, b, 0);
}

bool proves_less(struct expr *a, struct expr *b) {
    if (proves_gap(a, b, 1))
        return true;
    if (a->op != OP_QUOTIENT || a->operands[1]->low < (a->uses & USES_VARIABLE ? 0 : 1))
        return false;
    if (((b->uses | a->operands[1]->uses) & (USES_INT | USES_LOAD)) || b->low < 0)
        return false;
    if ((is_constant(b) || is_constant(a->operands[1])) && !is_bounded(interval_of(OP_MULTIPLY, b, a->operands[1])))
        return false;
    return proves_gap(a->operands[0], expr_multiply(b, a->operands[1]), 1);
}

bool proves_within(struct expr *a, struct expr *size) {
    return proves_less_equal(expr_int(a->pool, 0), a) && proves_less(a, size);
}
