/* Shorthand for writing formulas as expressions, and the families of formulas that expand_operation chooses among. */
#ifndef LAZIX_IR_ARITHMETIC_FORMULA_H
#define LAZIX_IR_ARITHMETIC_FORMULA_H

#include "ir/expr.h"

/* Each takes an operation of its family, and returns it expanded. */
struct expr *expand_narrow_float(struct expr *expr, bool native_half);
struct expr *expand_complex(struct expr *expr, bool native_half);
struct expr *exponential(struct expr *x);
struct expr *logarithm(struct expr *x);
struct expr *hyperbolic_tangent(struct expr *x);
struct expr *sine_or_cosine(enum op op, struct expr *x);

/* A constant of the type of `like`, which is f32 or f64. */
struct expr *real_like(const struct expr *like, double value);

static inline struct expr *integer_like(const struct expr *like, uint64_t value) {
    return expr_constant(like->pool, like->type, (int64_t)value);
}

/* An operation that gives its operands' type. `b` is NULL for a unary one. */
static inline struct expr *operate(enum op op, struct expr *a, struct expr *b) {
    return expr_apply(op, a->type, a, b, NULL);
}

static inline struct expr *with_integer(enum op op, struct expr *a, uint64_t b) {
    return operate(op, a, integer_like(a, b));
}

static inline struct expr *with_real(enum op op, struct expr *a, double b) {
    return operate(op, a, real_like(a, b));
}

static inline struct expr *plus(struct expr *a, struct expr *b) {
    return operate(OP_ADD, a, b);
}

static inline struct expr *minus(struct expr *a, struct expr *b) {
    return operate(OP_SUBTRACT, a, b);
}

static inline struct expr *times(struct expr *a, struct expr *b) {
    return operate(OP_MULTIPLY, a, b);
}

static inline struct expr *over(struct expr *a, struct expr *b) {
    return operate(OP_DIVIDE, a, b);
}

static inline struct expr *magnitude(struct expr *a) {
    return operate(OP_ABS, a, NULL);
}

static inline struct expr *equals_real(struct expr *a, double b) {
    return expr_equal(a, real_like(a, b));
}

static inline struct expr *is_below(struct expr *a, double b) {
    return expr_less(a, real_like(a, b));
}

static inline struct expr *from_bits(struct expr *bits, lx_type type) {
    return expr_apply(OP_BITCAST, type, bits, NULL, NULL);
}

/* Unsigned, so that sums of them never join an index polynomial. */
static inline struct expr *bits_of(struct expr *a) {
    return from_bits(a, integer_type(types[a->type].size, false));
}

static inline uint64_t sign_bit(lx_type type) {
    return (uint64_t)1 << (8 * types[type].size - 1);
}

static inline int exponent_bias(lx_type type) {
    return (1 << (8 * types[type].size - 2 - types[type].fraction_bits)) - 1;
}

#endif
