/* exp, log, tanh, sin and cos: each reduces its argument to a short range, and sums a Taylor series there. No
 * multiplication is fused with an addition, so every target gives the same bits. */
#include "ir/arithmetic/formula.h"

#include <math.h>

enum { MOST_TERMS = 12 };

static const struct precision {
    double ln2_high, ln2_low; /* the high part ends in enough zeros for its product with any exponent to be exact */
    double underflow, overflow, saturation;
    int exp_terms, log_terms;
} for_f32 = {0x1.62e4p-1, 0x1.7f7d1cf79abcap-20, -104, 89, 10, 6, 4},
  for_f64 = {0x1.62e42fefap-1, 0x1.cf79abc9e3b3ap-40, -746, 710, 20, 12, 10};

static const struct precision *precision_of(const struct expr *x) {
    return x->type == LX_F32 ? &for_f32 : &for_f64;
}

/* Even and odd terms are summed apart, which halves the chain of dependent operations. */
static struct expr *polynomial(struct expr *x, const double *coefficients, int count) {
    struct expr *square = times(x, x), *halves[2] = {NULL, NULL};
    for (int term = count - 1; term >= 0; term--) {
        struct expr **half = &halves[term % 2], *coefficient = real_like(x, coefficients[term]);
        *half = *half ? plus(times(*half, square), coefficient) : coefficient;
    }
    return halves[1] ? plus(halves[0], times(halves[1], x)) : halves[0];
}

/* The sum over k of x^k / (first + k * step)!. */
static struct expr *factorial_series(struct expr *x, int first, int step, int count) {
    double coefficients[MOST_TERMS] = {0}, factorial = 1;
    for (int term = 0, factor = 1; term < count; term++) {
        for (; factor <= first + term * step; factor++)
            factorial *= factor;
        coefficients[term] = 1 / factorial;
    }
    return polynomial(x, coefficients, count);
}

/* These two pass NaN on, in the form that is one instruction on x86. */
static struct expr *at_least(struct expr *x, double limit) {
    return expr_select(is_below(x, limit), real_like(x, limit), x);
}

static struct expr *at_most(struct expr *x, double limit) {
    return expr_select(expr_less(real_like(x, limit), x), real_like(x, limit), x);
}

/* e^x = 2^power * (1 + excess). `power` is an unsigned integer of the size of x, and wraps if it is negative. */
struct reduced {
    struct expr *power, *excess;
};

static struct reduced reduce_exponential(struct expr *x) {
    const struct precision *precision = precision_of(x);
    struct expr *anchor = real_like(x, ldexp(1.5, types[x->type].fraction_bits));
    struct expr *anchored = plus(with_real(OP_MULTIPLY, x, M_LOG2E), anchor), *power = minus(anchored, anchor);
    struct expr *rest = minus(x, with_real(OP_MULTIPLY, power, precision->ln2_high));
    rest = minus(rest, with_real(OP_MULTIPLY, power, precision->ln2_low));
    struct expr *curve = times(times(rest, rest), factorial_series(rest, 2, 1, precision->exp_terms));
    return (struct reduced){minus(bits_of(anchored), bits_of(anchor)), plus(rest, curve)};
}

static struct expr *with_exponent_field(struct expr *field, lx_type type) {
    return from_bits(with_integer(OP_SHIFT_LEFT, field, types[type].fraction_bits), type);
}

struct expr *exponential(struct expr *x) {
    const struct precision *precision = precision_of(x);
    struct reduced reduced = reduce_exponential(at_most(at_least(x, precision->underflow), precision->overflow));
    /* The power of two is applied in halves, so that the result may be subnormal or overflow. */
    struct expr *fields = with_integer(OP_ADD, reduced.power, 2 * (uint64_t)exponent_bias(x->type));
    struct expr *half = with_integer(OP_SHIFT_RIGHT, fields, 1);
    struct expr *scaled = times(with_real(OP_ADD, reduced.excess, 1), with_exponent_field(half, x->type));
    return times(scaled, with_exponent_field(minus(fields, half), x->type));
}

/* With g = e^2x - 1, found without cancellation, tanh x = g / (g + 2). */
struct expr *hyperbolic_tangent(struct expr *x) {
    struct expr *size = at_most(magnitude(x), precision_of(x)->saturation);
    struct reduced reduced = reduce_exponential(plus(size, size));
    struct expr *scale = with_exponent_field(with_integer(OP_ADD, reduced.power, exponent_bias(x->type)), x->type);
    struct expr *scaled = times(scale, reduced.excess);
    struct expr *ratio =
        over(plus(scaled, with_real(OP_SUBTRACT, scale, 1)), plus(scaled, with_real(OP_ADD, scale, 1)));
    return operate(OP_COPYSIGN, ratio, x);
}

/* log(1 + f) - f, from the series of 2 atanh(s) for s = f / (2 + f). */
static struct expr *log_correction(struct expr *f) {
    double coefficients[MOST_TERMS] = {0};
    int count = precision_of(f)->log_terms;
    for (int term = 0; term < count; term++)
        coefficients[term] = 2.0 / (2 * term + 3);
    struct expr *s = over(f, with_real(OP_ADD, f, 2)), *square = times(s, s);
    return times(s, minus(times(square, polynomial(square, coefficients, count)), f));
}

struct expr *logarithm(struct expr *x) {
    const struct precision *precision = precision_of(x);
    int fraction_bits = types[x->type].fraction_bits, bias = exponent_bias(x->type);
    struct expr *is_subnormal = is_below(x, ldexp(1, 1 - bias));
    struct expr *normal = times(x, expr_select(is_subnormal, real_like(x, ldexp(1, fraction_bits)), real_like(x, 1)));
    /* x = 2^power * m, with m between the roots of 1/2 and 2. */
    struct expr *least = bits_of(real_like(x, M_SQRT1_2));
    struct expr *shifted = plus(bits_of(normal), minus(bits_of(real_like(x, 1)), least));
    struct expr *m = from_bits(plus(with_integer(OP_AND, shifted, ((uint64_t)1 << fraction_bits) - 1), least), x->type);
    struct expr *field = expr_cast(expr_cast(with_integer(OP_SHIFT_RIGHT, shifted, fraction_bits), LX_I32), x->type);
    struct expr *power =
        minus(field, expr_select(is_subnormal, real_like(x, bias + fraction_bits), real_like(x, bias)));

    struct expr *f = with_real(OP_SUBTRACT, m, 1);
    struct expr *small = plus(log_correction(f), with_real(OP_MULTIPLY, power, precision->ln2_low));
    struct expr *result = plus(plus(small, f), with_real(OP_MULTIPLY, power, precision->ln2_high));
    struct expr *at_edge = expr_select(equals_real(x, 0), real_like(x, -INFINITY), real_like(x, NAN));
    return expr_select(expr_less(real_like(x, 0), x), expr_select(is_below(x, INFINITY), result, x), at_edge);
}

/* An f32 angle in turns, less the nearest whole number of them, as an f64. 1 / 2 pi is taken in pieces of 28 bits,
 * whose products with an f32 are exact. For a huge angle the first two would give whole turns only, so two more are
 * used in their place. */
static struct expr *fraction_of_turn(struct expr *angle) {
    static const double usual[] = {0x1.45f3068p-3, 0x1.727220ap-29, 0x1.29fc274p-58, 0x1.7d1f534ddc0dbp-86};
    static const double huge[] = {0x1.29fc274p-58, 0x1.7d1f534p-86, 0x1.bb81b68p-115, 0x1.14acc9e21c821p-141};
    struct expr *wide = expr_cast(angle, LX_F64), *is_usual = is_below(wide, 0x1p81), *turns = NULL;
    for (int piece = 0; piece < COUNT(usual); piece++) {
        struct expr *part =
            times(wide, expr_select(is_usual, real_like(wide, usual[piece]), real_like(wide, huge[piece])));
        turns = turns ? plus(turns, part) : part;
        turns = minus(turns, operate(OP_RINT, turns, NULL));
    }
    return turns;
}

struct expr *sine_or_cosine(enum op op, struct expr *x) {
    struct expr *turns = fraction_of_turn(magnitude(x)), *size = magnitude(turns);
    /* The angle within a quarter turn of 0 whose sine is wanted. */
    struct expr *folded = minus(real_like(size, 0.25), size);
    if (op == OP_SIN)
        folded =
            operate(OP_COPYSIGN, expr_select(is_below(size, 0.25), size, minus(real_like(size, 0.5), size)), turns);
    struct expr *angle = expr_cast(with_real(OP_MULTIPLY, folded, 2 * M_PI), LX_F32);
    struct expr *step = operate(OP_NEGATE, times(angle, angle), NULL);
    struct expr *sine = plus(angle, times(times(angle, step), factorial_series(step, 3, 2, 6)));
    sine = at_most(at_least(sine, -1), 1);
    if (op == OP_COS)
        return expr_select(is_below(magnitude(x), 0x1p-12), real_like(x, 1), sine);
    return from_bits(operate(OP_XOR, bits_of(sine), with_integer(OP_AND, bits_of(x), sign_bit(LX_F32))), LX_F32);
}
