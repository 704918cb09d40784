/* The parts of an expression's making that the files of ir/ share. */
#ifndef LAZIX_IR_INTERN_H
#define LAZIX_IR_INTERN_H

#include "ir/polynomial.h"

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

/* Whether a sum of sizes is so long that it stays whole, as one term of others. Otherwise the running totals of n sizes
 * would have n^2 terms. */
bool is_sealed_sum(const struct expr *expr);

#endif
