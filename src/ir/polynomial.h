/* Index arithmetic taken apart into its terms and factors. */
#ifndef LAZIX_IR_POLYNOMIAL_H
#define LAZIX_IR_POLYNOMIAL_H

#include "ir/expr.h"

/* Any i64 seen as a constant plus multiples of terms. */
struct polynomial {
    int64_t constant;
    int count;
    struct expr **terms;
    const int64_t *coefficients;
};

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
