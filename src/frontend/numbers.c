#include "frontend/numbers.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/integers.h"
#include "frontend/promote.h"

/* Run-time ints stay below 2^ROOMY_BITS, so that index arithmetic on them cannot overflow. */
enum { ROOMY_BITS = 62 };

lx_value *python_number(lx_value *value) {
    value = only_element(value, LX_TYPE_ERROR, "only length-1 arrays can be converted to Python scalars");
    if (value->kind == LX_KIND_NUMBER)
        return value;
    if (is_inexact(value->type))
        return detached(as_type(value, is_float(value->type) ? LX_F64 : LX_C128), LX_KIND_NUMBER);
    uint64_t large;
    if (value->type == LX_U64 && lx_value_constant(detached(value, LX_KIND_SCALAR), &large))
        return make_int(value->builder, large);
    if (value->type == LX_U64)
        require_none(apply_int(OP_LESS, as_type(value, LX_I64), 0), LX_UNSUPPORTED,
                     "a Python int that is computed from an array must be below 2^63");
    return make_number(value->builder, value->type == LX_BOOL ? truth_of(value) : as_index(value));
}

/* Constants */

static wide_int settled(lx_value *number) {
    wide_int constant;
    if (is_constant_int(number, &constant))
        return constant;
    if (number->expr)
        return settle_int(number->builder, number->expr);
    uint64_t large;
    concrete_element(number, &large);
    return large;
}

static lx_value *on_constants(enum ufunc ufunc, lx_value *first, lx_value *second) {
    wide_int a = settled(first), b = settled(second), result;
    if (ufunc == UFUNC_equal || ufunc == UFUNC_less || ufunc == UFUNC_less_equal)
        return make_bool(first->builder, a == b ? ufunc != UFUNC_less : a < b && ufunc != UFUNC_equal);
    if (!integer_arithmetic(ufunc_op(ufunc), a, b, &result))
        fail(LX_OVERFLOW_ERROR, INTEGER_TOO_WIDE);
    return make_int(first->builder, result);
}

/* Run-time ints */

static struct expr *within(struct expr *number, struct expr *limit) {
    if (!is_constant(number) && !(number->uses & (USES_INT | USES_DATA)) && !(limit->uses & (USES_INT | USES_DATA)) &&
        (!is_constant(limit) || limit->value >= (int64_t)1 << 32))
        return expr_bool(number->pool, true);
    return expr_and(expr_less_equal(expr_scale(limit, -1), number), expr_less_equal(number, limit));
}

/* Whether to go on in 64 bits. Where the examples say no, the operands become guards and constants. */
static bool has_room(lx_graph *builder, struct expr *condition) {
    if (can_settle(builder, condition))
        return settle_int(builder, condition);
    require_that(builder, condition, LX_OVERFLOW_ERROR,
                 "a Python int that is known only at run time must stay below 2^%d", ROOMY_BITS);
    return true;
}

static struct expr *multiply(lx_graph *builder, struct expr *a, struct expr *b) {
    if (is_constant(a) && !is_constant(b))
        return multiply(builder, b, a);
    struct expr *limit = fixed(builder, (int64_t)1 << ROOMY_BITS);
    if (!has_room(builder, within(b, limit)))
        return NULL;
    struct expr *size = expr_max(expr_max(b, expr_scale(b, -1)), fixed(builder, 1));
    return has_room(builder, within(a, expr_quotient(limit, size))) ? expr_multiply(a, b) : NULL;
}

static struct expr *shift_left(lx_graph *builder, struct expr *a, struct expr *count) {
    if (!has_room(builder, expr_less(count, fixed(builder, ROOMY_BITS))))
        return NULL;
    return multiply(builder, a, expr_apply(OP_SHIFT_LEFT, LX_I64, fixed(builder, 1), count, NULL));
}

static struct expr *raise(lx_graph *builder, struct expr *base, struct expr *exponent) {
    if (is_value(base, 2))
        return shift_left(builder, fixed(builder, 1), exponent);
    int64_t count = settle_int(builder, exponent);
    struct expr *result = count < ROOMY_BITS ? fixed(builder, 1) : NULL;
    for (; result && count > 0; count--)
        result = multiply(builder, result, base);
    return result;
}

/* Returns NULL if the result may not fit. */
static struct expr *on_expressions(lx_graph *builder, enum ufunc ufunc, struct expr *a, struct expr *b) {
    struct expr *limit = fixed(builder, (int64_t)1 << (ROOMY_BITS - 1));
    switch (ufunc) {
    case UFUNC_multiply: return multiply(builder, a, b);
    case UFUNC_left_shift: return shift_left(builder, a, b);
    case UFUNC_power: return raise(builder, a, b);
    case UFUNC_add:
    case UFUNC_subtract:
        if (!has_room(builder, within(a, limit)) || !has_room(builder, within(b, limit)))
            return NULL;
        return ufunc == UFUNC_add ? expr_add(a, b) : expr_subtract(a, b);
    case UFUNC_floor_divide:
    case UFUNC_remainder:
        if (b->low < 0 && !has_room(builder, within(a, limit)))
            return NULL;
        return ufunc == UFUNC_remainder ? expr_remainder(a, b) : expr_quotient(a, b);
    case UFUNC_equal:
    case UFUNC_less:
    case UFUNC_less_equal: return expr_apply(ufunc_op(ufunc), LX_BOOL, a, b, NULL);
    default: return expr_apply(ufunc_op(ufunc), LX_I64, a, b, NULL);
    }
}

static lx_value *on_integers(enum ufunc ufunc, lx_value *a, lx_value *b) {
    lx_graph *builder = a->builder;
    if (ufunc == UFUNC_left_shift || ufunc == UFUNC_right_shift)
        require_that(builder, expr_not(is_negative(as_index(b))), LX_VALUE_ERROR, "negative shift count");
    if (a->type == LX_BOOL && b->type == LX_BOOL && ufunc >= UFUNC_bitwise_and)
        return make_number(builder, expr_apply(ufunc_op(ufunc), LX_BOOL, a->expr, b->expr, NULL));
    struct expr *result = NULL;
    if (a->expr && b->expr && !(is_constant(a->expr) && is_constant(b->expr)))
        result = on_expressions(builder, ufunc, as_index(a), as_index(b));
    return result ? make_number(builder, result) : on_constants(ufunc, a, b);
}

/* Floats */

static lx_value *compare(enum ufunc ufunc, lx_value *a, int64_t b) {
    return operate_on_numbers(ufunc, a, make_int(a->builder, b));
}

static void require_real_power(lx_value *base, lx_value *exponent) {
    lx_graph *builder = base->builder;
    struct expr *pole = expr_and(compare(UFUNC_equal, base, 0)->expr, compare(UFUNC_less, exponent, 0)->expr);
    require_that(builder, expr_not(pole), LX_ZERO_DIVISION_ERROR, "0.0 cannot be raised to a negative power");
    if (!is_float(exponent->type))
        return;
    struct expr *fractional = truth_of(apply_binary(OP_LESS, apply_unary(OP_FLOOR, exponent), exponent));
    require_that(builder, expr_not(expr_and(compare(UFUNC_less, base, 0)->expr, fractional)), LX_UNSUPPORTED,
                 "a negative number to a fractional power is complex; use np.power");
}

static lx_value *on_floats(enum ufunc ufunc, lx_value *a, lx_value *b) {
    lx_type type = is_complex(a->type) || (b && is_complex(b->type)) ? LX_C128 : LX_F64;
    if (type == LX_C128 && (ufunc == UFUNC_less || ufunc == UFUNC_less_equal))
        fail(LX_TYPE_ERROR, "complex numbers have no order");
    if (type == LX_F64 && ufunc == UFUNC_power)
        require_real_power(a, b);
    a = as_type(a, type);
    return python_number(apply_ufunc(ufunc, a, b ? as_type(b, type) : NULL));
}

static lx_value *on_one_integer(enum ufunc ufunc, lx_value *a) {
    lx_value *start = make_int(a->builder, ufunc == UFUNC_invert ? -1 : 0);
    if (ufunc == UFUNC_positive)
        return a->expr ? make_number(a->builder, as_index(a)) : a;
    lx_value *negated = on_integers(UFUNC_subtract, start, a);
    if (ufunc != UFUNC_absolute)
        return negated;
    if (a->expr && negated->expr)
        return make_number(a->builder, expr_max(as_index(a), negated->expr));
    return settled(a) < 0 ? negated : a;
}

/* An int to a negative power is a float, so the sign decides what is compiled. */
static bool has_negative_exponent(lx_value *exponent) {
    lx_graph *builder = exponent->builder;
    struct expr *negative = is_negative(as_index(exponent));
    if (can_settle(builder, negative))
        return settle_int(builder, negative);
    require_that(builder, expr_not(negative), LX_UNSUPPORTED,
                 "an int to a negative power is a float; write the base as one");
    return false;
}

lx_value *operate_on_numbers(enum ufunc ufunc, lx_value *a, lx_value *b) {
    if (!b)
        return is_inexact(a->type) ? on_floats(ufunc, a, NULL) : on_one_integer(ufunc, a);
    if (ufunc == UFUNC_greater || ufunc == UFUNC_greater_equal)
        return operate_on_numbers(ufunc == UFUNC_greater ? UFUNC_less : UFUNC_less_equal, b, a);
    if (ufunc == UFUNC_not_equal)
        return make_number(a->builder, expr_not(operate_on_numbers(UFUNC_equal, a, b)->expr));
    if (ufunc == UFUNC_divide || ufunc == UFUNC_floor_divide || ufunc == UFUNC_remainder)
        require_that(a->builder, truth_of(b), LX_ZERO_DIVISION_ERROR, "division by zero");
    bool inexact = is_inexact(a->type) || is_inexact(b->type) || ufunc == UFUNC_divide;
    return inexact || (ufunc == UFUNC_power && has_negative_exponent(b)) ? on_floats(ufunc, a, b)
                                                                         : on_integers(ufunc, a, b);
}
