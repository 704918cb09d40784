#include "ir/arithmetic/expand.h"

#include "ir/arithmetic/formula.h"
#include "ir/fold.h"

struct expr *real_like(const struct expr *like, double value) {
    return expr_cast(expr_constant(like->pool, LX_F64, element_value(LX_F64, &value, 0)), like->type);
}

/* Whether a remainder that has the dividend's sign must be moved to the divisor's. */
static struct expr *has_wrong_sign(struct expr *rest, struct expr *divisor) {
    return expr_and(expr_not(equals_real(rest, 0)), operate(OP_XOR, is_below(rest, 0), is_below(divisor, 0)));
}

static struct expr *float_modulo(struct expr *a, struct expr *b) {
    struct expr *rest = operate(OP_FMOD, a, b);
    struct expr *moved = expr_select(has_wrong_sign(rest, b), plus(rest, b), rest);
    return expr_select(equals_real(rest, 0), operate(OP_COPYSIGN, rest, b), moved);
}

static struct expr *float_floor_divide(struct expr *a, struct expr *b) {
    struct expr *rest = operate(OP_FMOD, a, b), *ratio = over(a, b);
    struct expr *quotient = over(minus(a, rest), b);
    quotient = expr_select(has_wrong_sign(rest, b), with_real(OP_SUBTRACT, quotient, 1), quotient);
    /* That is an integer but for rounding, so it goes to the nearest one. */
    struct expr *whole = operate(OP_FLOOR, quotient, NULL);
    whole = expr_select(expr_less(real_like(a, 0.5), minus(quotient, whole)), with_real(OP_ADD, whole, 1), whole);
    whole = expr_select(equals_real(quotient, 0), operate(OP_COPYSIGN, quotient, ratio), whole);
    return expr_select(equals_real(b, 0), ratio, whole);
}

static bool only_moves_bits(enum op op) {
    return op == OP_SELECT || op == OP_BITCAST || op == OP_COMPLEX || op == OP_REAL || op == OP_IMAG;
}

struct expr *expand_operation(struct expr *expr, bool native_half) {
    if (expr->op >= OP_CONSTANT || only_moves_bits(expr->op))
        return expr;
    struct expr *a = expr->operands[0];
    if (is_complex(expr->type) || is_complex(a->type))
        return expand_complex(expr, native_half);
    if (is_narrow_float(expr->type) || is_narrow_float(a->type))
        return expand_narrow_float(expr, native_half);
    if (!is_float(a->type))
        return expr;
    switch (expr->op) {
    case OP_FLOOR_DIVIDE: return float_floor_divide(a, expr->operands[1]);
    case OP_MODULO: return float_modulo(a, expr->operands[1]);
    case OP_EXP: return exponential(a);
    case OP_LOG: return logarithm(a);
    case OP_TANH: return hyperbolic_tangent(a);
    case OP_SIN:
    case OP_COS: return a->type == LX_F32 ? sine_or_cosine(expr->op, a) : expr;
    default: return expr;
    }
}
