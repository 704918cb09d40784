/* f16, bf16 and the fp8 types: each operation widens to f32, and rounds its result to nearest even. */
#include "ir/arithmetic/expand.h"
#include "ir/arithmetic/formula.h"

#include <math.h>

/* The bits of infinity; or for e4m3fn, which has none, of the NaN that overflow gives. */
static uint64_t overflow_bits(lx_type type) {
    uint64_t all = sign_bit(type) - 1;
    return type == LX_F8E4M3FN ? all : all >> types[type].fraction_bits << types[type].fraction_bits;
}

static uint64_t quiet_nan_bits(lx_type type) {
    return overflow_bits(type) | (uint64_t)1 << (types[type].fraction_bits - 1);
}

/* The difference between the two types' exponent biases, in the place of the wide type's exponent. */
static uint64_t bias_difference(lx_type wide, lx_type narrow) {
    return (uint64_t)(exponent_bias(wide) - exponent_bias(narrow)) << types[wide].fraction_bits;
}

static struct expr *widen(struct expr *x, bool native_half) {
    lx_type type = x->type;
    if (type == LX_F16 && native_half && !is_constant(x))
        return expr_cast(x, LX_F32);
    struct expr *bits = expr_cast(bits_of(x), LX_U32);
    struct expr *on_top = with_integer(OP_SHIFT_LEFT, bits, 32 - 8 * types[type].size);
    if (type == LX_BF16)
        return from_bits(on_top, LX_F32);
    int fraction_bits = types[type].fraction_bits;
    struct expr *size = with_integer(OP_AND, bits, sign_bit(type) - 1);
    struct expr *aligned = with_integer(OP_SHIFT_LEFT, size, 23 - fraction_bits);
    struct expr *normal = with_integer(OP_ADD, aligned, bias_difference(LX_F32, type));
    /* A subnormal is read with a leading 1, which is then subtracted: no slow subnormal f32 is ever an operand. */
    struct expr *led = from_bits(with_integer(OP_ADD, normal, 1 << 23), LX_F32);
    struct expr *subnormal = bits_of(with_real(OP_SUBTRACT, led, ldexp(1, 1 - exponent_bias(type))));
    struct expr *finite = expr_select(expr_less(size, integer_like(size, 1 << fraction_bits)), subnormal, normal);
    struct expr *result = expr_select(expr_less(size, integer_like(size, overflow_bits(type))), finite,
                                      with_integer(OP_OR, aligned, overflow_bits(LX_F32)));
    return from_bits(operate(OP_OR, result, with_integer(OP_AND, on_top, sign_bit(LX_F32))), LX_F32);
}

static struct expr *shift_rounding(struct expr *bits, int amount) {
    struct expr *is_odd = with_integer(OP_AND, with_integer(OP_SHIFT_RIGHT, bits, amount), 1);
    struct expr *raised = plus(with_integer(OP_ADD, bits, ((uint64_t)1 << (amount - 1)) - 1), is_odd);
    return with_integer(OP_SHIFT_RIGHT, raised, amount);
}

/* The bits in `type` of a size that is not NaN. */
static struct expr *round_size(struct expr *size, lx_type type) {
    int dropped = types[size->type].fraction_bits - types[type].fraction_bits;
    uint64_t rebias = bias_difference(size->type, type);
    struct expr *normal = shift_rounding(with_integer(OP_SUBTRACT, bits_of(size), rebias), dropped);
    if (rebias == 0)
        return normal;
    normal = with_integer(OP_MIN, normal, overflow_bits(type));
    /* Adding a number whose last place is the smallest subnormal makes the hardware do the rounding. */
    double smallest_normal = ldexp(1, 1 - exponent_bias(type));
    struct expr *anchor = real_like(size, ldexp(smallest_normal, dropped));
    struct expr *subnormal = minus(bits_of(plus(size, anchor)), bits_of(anchor));
    return expr_select(is_below(size, smallest_normal), subnormal, normal);
}

/* `x` is f32 or f64. */
static struct expr *narrow(struct expr *x, lx_type type, bool native_half) {
    if (type == LX_F16 && x->type == LX_F32 && native_half && !is_constant(x))
        return expr_cast(x, type);
    struct expr *size = round_size(magnitude(x), type);
    size = expr_select(expr_is_nan(x), integer_like(size, quiet_nan_bits(type)), size);
    struct expr *top = with_integer(OP_SHIFT_RIGHT, bits_of(x), 8 * (types[x->type].size - types[type].size));
    struct expr *bits = operate(OP_OR, size, with_integer(OP_AND, top, sign_bit(type)));
    return from_bits(expr_cast(bits, integer_type(types[type].size, false)), type);
}

/* A 64-bit integer that f64 holds exactly, and that rounds as `x` does: its low bits are gathered into one. */
static struct expr *make_exact(struct expr *x) {
    const uint64_t low = 0x7ff;
    struct expr *bits = bits_of(x), *sticky = with_integer(OP_ADD, with_integer(OP_AND, bits, low), low);
    struct expr *gathered = from_bits(with_integer(OP_AND, operate(OP_OR, bits, sticky), ~low), x->type);
    return expr_select(is_below(magnitude(expr_cast(x, LX_F64)), 0x1p53), x, gathered);
}

static struct expr *cast(struct expr *x, lx_type type, bool native_half) {
    if (is_narrow_float(x->type))
        x = widen(x, native_half);
    if (!is_narrow_float(type))
        return expr_cast(x, type);
    /* Only bf16 reaches the integers that a cast to f32 or f64 would round a first time. */
    if (type == LX_BF16 && is_integer(x->type) && types[x->type].size == 8)
        x = make_exact(x);
    if (!is_float(x->type))
        x = expr_cast(x, type == LX_BF16 && types[x->type].size >= 4 ? LX_F64 : LX_F32);
    return narrow(x, type, native_half);
}

static struct expr *change_sign(enum op op, struct expr *a, struct expr *b) {
    uint64_t sign = sign_bit(a->type);
    struct expr *bits = with_integer(op == OP_NEGATE ? OP_XOR : OP_AND, bits_of(a), op == OP_NEGATE ? sign : sign - 1);
    return from_bits(b ? operate(OP_OR, bits, with_integer(OP_AND, bits_of(b), sign)) : bits, a->type);
}

struct expr *expand_narrow_float(struct expr *expr, bool native_half) {
    enum op op = expr->op;
    struct expr *a = expr->operands[0], *b = expr->count > 1 ? expr->operands[1] : NULL;
    if (op == OP_CAST)
        return cast(a, expr->type, native_half);
    if (op == OP_NEGATE || op == OP_ABS || op == OP_COPYSIGN)
        return change_sign(op, a, b);
    struct expr *x = widen(a, native_half), *y = b ? widen(b, native_half) : NULL;
    if (expr->type == LX_BOOL)
        return expr_apply(op, LX_BOOL, x, y, NULL);
    if (y && (op == OP_MIN || op == OP_MAX))
        return expr_select(expr_or(op == OP_MIN ? expr_less_equal(x, y) : expr_less_equal(y, x), expr_is_nan(x)), a, b);
    return narrow(expand_operation(operate(op, x, y), native_half), expr->type, native_half);
}
