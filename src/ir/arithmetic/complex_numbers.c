/* Complex arithmetic, as arithmetic on the two parts. */
#include "ir/arithmetic/expand.h"
#include "ir/arithmetic/formula.h"

#include <math.h>

/* NumPy multiplies out whole powers below this. */
enum { SMALL_POWER = 100, SMALL_POWER_BITS = 7 };

struct parts {
    struct expr *real, *imag;
};

static struct parts unpack(struct expr *z) {
    lx_type type = part_type(z->type);
    return (struct parts){expr_apply(OP_REAL, type, z, NULL, NULL), expr_apply(OP_IMAG, type, z, NULL, NULL)};
}

static struct expr *pack(struct parts z) {
    return expr_apply(OP_COMPLEX, z.real->type == LX_F32 ? LX_C64 : LX_C128, z.real, z.imag, NULL);
}

static struct parts constant_like(struct parts like, double real, double imag) {
    return (struct parts){real_like(like.real, real), real_like(like.real, imag)};
}

static struct parts convert(struct parts z, lx_type type) {
    return (struct parts){expr_cast(z.real, type), expr_cast(z.imag, type)};
}

static struct parts choose(struct expr *condition, struct parts a, struct parts b) {
    return (struct parts){expr_select(condition, a.real, b.real), expr_select(condition, a.imag, b.imag)};
}

static struct expr *is_zero(struct parts z) {
    return expr_and(equals_real(z.real, 0), equals_real(z.imag, 0));
}

static struct parts multiply(struct parts a, struct parts b) {
    return (struct parts){minus(times(a.real, b.real), times(a.imag, b.imag)),
                          plus(times(a.real, b.imag), times(a.imag, b.real))};
}

/* Smith's method: dividing through by the larger part of `b` keeps the products from overflowing. */
static struct parts divide(struct parts a, struct parts b) {
    struct expr *is_flat = expr_less_equal(magnitude(b.imag), magnitude(b.real));
    struct expr *larger = expr_select(is_flat, b.real, b.imag), *smaller = expr_select(is_flat, b.imag, b.real);
    struct expr *ratio = over(smaller, larger);
    struct expr *scale = over(real_like(ratio, 1), plus(larger, times(smaller, ratio)));
    struct parts scaled = {times(a.real, ratio), times(a.imag, ratio)};
    struct parts top = choose(is_flat, (struct parts){plus(a.real, scaled.imag), minus(a.imag, scaled.real)},
                              (struct parts){plus(scaled.real, a.imag), minus(scaled.imag, a.real)});
    struct parts by_zero = {with_real(OP_MULTIPLY, a.real, INFINITY), with_real(OP_MULTIPLY, a.imag, INFINITY)};
    return choose(is_zero(b), by_zero, (struct parts){times(top.real, scale), times(top.imag, scale)});
}

static struct expr *modulus(struct parts z) {
    struct expr *x = magnitude(z.real), *y = magnitude(z.imag);
    struct expr *is_steep = expr_less(x, y);
    struct expr *larger = expr_select(is_steep, y, x), *smaller = expr_select(is_steep, x, y);
    struct expr *ratio = expr_select(equals_real(smaller, 0), smaller, over(smaller, larger));
    struct expr *length = times(larger, operate(OP_SQRT, with_real(OP_ADD, times(ratio, ratio), 1), NULL));
    return expr_select(expr_or(equals_real(x, INFINITY), equals_real(y, INFINITY)), real_like(x, INFINITY), length);
}

/* Multiplying by a 1 is avoided throughout, since it would turn an infinite part into NaN. */
static struct parts whole_power(struct parts base, struct expr *exponent) {
    struct expr *count = expr_cast(magnitude(exponent), LX_U32), *started = expr_bool(exponent->pool, false);
    struct parts result = constant_like(base, 1, 0);
    for (int bit = 0; bit < SMALL_POWER_BITS; bit++) {
        struct expr *wanted = expr_cast(with_integer(OP_AND, count, 1 << bit), LX_BOOL);
        result = choose(wanted, choose(started, multiply(result, base), base), result);
        started = expr_or(started, wanted);
        base = multiply(base, base);
    }
    return choose(is_below(exponent, 0), divide(constant_like(base, 1, 0), result), result);
}

static struct parts any_power(struct parts base, struct parts exponent) {
    struct parts wide = convert(base, LX_F64);
    struct parts log = {logarithm(operate(OP_HYPOT, wide.real, wide.imag)), operate(OP_ATAN2, wide.imag, wide.real)};
    struct parts product = multiply(convert(exponent, LX_F64), log);
    struct expr *length = exponential(product.real);
    struct expr *imag = times(length, operate(OP_SIN, product.imag, NULL));
    struct parts result = {times(length, operate(OP_COS, product.imag, NULL)),
                           expr_select(equals_real(product.imag, 0), product.imag, imag)};
    return convert(result, base.real->type);
}

static struct parts power(struct parts base, struct parts exponent) {
    struct expr *is_whole =
        expr_and(equals_real(exponent.imag, 0), expr_equal(exponent.real, operate(OP_TRUNC, exponent.real, NULL)));
    struct expr *is_small = expr_and(is_whole, is_below(magnitude(exponent.real), SMALL_POWER));
    struct parts result = choose(is_small, whole_power(base, exponent.real), any_power(base, exponent));
    struct parts of_zero = choose(expr_less(real_like(base.real, 0), exponent.real), constant_like(base, 0, 0),
                                  constant_like(base, NAN, NAN));
    return choose(is_zero(exponent), constant_like(base, 1, 0), choose(is_zero(base), of_zero, result));
}

/* By real part and then imaginary, with `op` less or less_equal. */
static struct expr *in_order(enum op op, struct parts a, struct parts b) {
    struct expr *comparable = expr_and(expr_equal(a.imag, a.imag), expr_equal(b.imag, b.imag));
    return expr_or(expr_and(expr_less(a.real, b.real), comparable),
                   expr_and(expr_equal(a.real, b.real), expr_apply(op, LX_BOOL, a.imag, b.imag, NULL)));
}

static struct parts extreme(enum op op, struct parts a, struct parts b) {
    struct expr *wins = op == OP_MIN ? in_order(OP_LESS_EQUAL, a, b) : in_order(OP_LESS_EQUAL, b, a);
    return choose(expr_or(wins, expr_or(expr_is_nan(a.real), expr_is_nan(a.imag))), a, b);
}

static struct expr *cast(struct expr *x, lx_type type, bool native_half) {
    if (!is_complex(x->type)) {
        struct expr *real = expand_operation(expr_cast(x, part_type(type)), native_half);
        return pack((struct parts){real, real_like(real, 0)});
    }
    struct parts z = unpack(x);
    if (is_complex(type))
        return pack(convert(z, part_type(type)));
    return type == LX_BOOL ? expr_not(is_zero(z)) : expand_operation(expr_cast(z.real, type), native_half);
}

struct expr *expand_complex(struct expr *expr, bool native_half) {
    enum op op = expr->op;
    if (op == OP_CAST)
        return cast(expr->operands[0], expr->type, native_half);
    struct parts a = unpack(expr->operands[0]), b = unpack(expr->operands[expr->count - 1]);
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT: return pack((struct parts){operate(op, a.real, b.real), operate(op, a.imag, b.imag)});
    case OP_NEGATE: return pack((struct parts){operate(op, a.real, NULL), operate(op, a.imag, NULL)});
    case OP_MULTIPLY: return pack(multiply(a, b));
    case OP_DIVIDE: return pack(divide(a, b));
    case OP_POWER: return pack(power(a, b));
    case OP_ABS: return modulus(a);
    case OP_MIN:
    case OP_MAX: return pack(extreme(op, a, b));
    case OP_EQUAL: return expr_and(expr_equal(a.real, b.real), expr_equal(a.imag, b.imag));
    case OP_LESS:
    case OP_LESS_EQUAL: return in_order(op, a, b);
    default: fail(LX_INTERNAL_ERROR, "%s is not an operation on complex numbers", ops[op].name);
    }
}
