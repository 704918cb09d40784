/* The parts of an expression's making that the files of ir/ share. */
#ifndef LAZIX_IR_INTERN_H
#define LAZIX_IR_INTERN_H

#include "ir/expr.h"

/* The expression with the op, type, payload, operands and coefficients of `model`, not simplified further than to a
 * constant where its interval holds one value. */
struct expr *expr_intern(struct pool *pool, struct expr model);

/* Sets the interval of a new expression from those of its operands. */
void find_interval(struct expr *expr);

/* The interval that `op` (add, subtract or multiply) would have on unbounded integers. */
struct interval {
    int64_t low, high;
};
struct interval interval_of(enum op op, const struct expr *a, const struct expr *b);

static inline bool is_bounded(struct interval interval) {
    return interval.low > INT64_MIN && interval.high < INT64_MAX;
}

/* Whether every value that an integer or bool expression can have is a value of `type` too. */
bool fits_type(const struct expr *expr, lx_type type);

/* Any i64 seen as a constant plus multiples of terms. */
struct polynomial {
    int64_t constant;
    int count;
    struct expr **terms;
    const int64_t *coefficients;
};

/* Whether a sum of sizes is so long that it stays whole, as one term of others. Otherwise the running totals of n sizes
 * would have n^2 terms. */
bool is_sealed_sum(const struct expr *expr);

/* These two may point into `*expr`, which must outlive them. */
struct polynomial as_polynomial(struct expr **expr);
struct exprs as_factors(struct expr **term);

static inline int64_t floor_divide(int64_t a, int64_t b) {
    if (b == 0 || b == -1)
        return b ? (int64_t)-(uint64_t)a : 0;
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b ? greatest_common_divisor(b, a % b) : a < 0 ? -a : a;
}

static inline int64_t floor_modulo(int64_t a, int64_t b) {
    return b ? (int64_t)((uint64_t)a - (uint64_t)floor_divide(a, b) * (uint64_t)b) : 0;
}

#endif
