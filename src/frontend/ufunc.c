#include "frontend/ufunc.h"

#include "frontend/checks.h"
#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/promote.h"
#include "frontend/storage.h"

#include <math.h>

/* Each function below has operands of its loop's type. */

static lx_value *plain(enum op op, lx_value *a, lx_value *b) {
    return b ? apply_binary(op, a, b) : apply_unary(op, a);
}

static lx_value *swapped(enum op op, lx_value *a, lx_value *b) {
    return apply_binary(op, b, a);
}

static lx_value *negated(enum op op, lx_value *a, lx_value *b) {
    return apply_unary(OP_NOT, apply_binary(op, a, b));
}

static lx_value *unchanged(enum op op, lx_value *a, lx_value *b) {
    (void)op, (void)b;
    return detached(a, LX_KIND_ARRAY);
}

static lx_value *magnitude(enum op op, lx_value *a, lx_value *b) {
    return (is_signed(a->type) || is_inexact(a->type) ? plain : unchanged)(op, a, b);
}

static lx_value *real_constant(lx_value *like, double number) {
    return as_type(make_float(like->builder, number), like->type);
}

/* NumPy's narrow loops compute in float32 and round once. */
static lx_value *widened(lx_value *a) {
    return is_narrow_float(a->type) ? as_type(a, LX_F32) : a;
}

static lx_value *sign(enum op op, lx_value *a, lx_value *b) {
    (void)op, (void)b;
    lx_value *zero = zeros(a->builder, NO_AXES, a->type), *one = apply_int(OP_ADD, zero, 1);
    if (is_complex(a->type)) {
        lx_value *size = apply_unary(OP_ABS, a);
        lx_value *unit = apply_binary(OP_COMPLEX, apply_binary(OP_DIVIDE, apply_unary(OP_REAL, a), size),
                                      apply_binary(OP_DIVIDE, apply_unary(OP_IMAG, a), size));
        return apply_where(apply_int(OP_EQUAL, size, 0), zero, unit);
    }
    lx_value *other = is_float(a->type) ? apply_where(nan_mask(a), a, zero) : zero;
    other = apply_where(apply_binary(OP_LESS, a, zero), apply_unary(OP_NEGATE, one), other);
    return apply_where(apply_binary(OP_LESS, zero, a), one, other);
}

static lx_value *sign_bit(enum op op, lx_value *a, lx_value *b) {
    (void)op, (void)b;
    return apply_int(OP_LESS, apply_bitcast(a, integer_type(types[a->type].size, true)), 0);
}

static lx_value *conjugate(enum op op, lx_value *a, lx_value *b) {
    if (!is_complex(a->type))
        return unchanged(op, a, b);
    return apply_binary(OP_COMPLEX, apply_unary(OP_REAL, a), apply_unary(OP_NEGATE, apply_unary(OP_IMAG, a)));
}

static lx_value *square(enum op op, lx_value *a, lx_value *b) {
    (void)op, (void)b;
    return apply_binary(OP_MULTIPLY, a, a);
}

static lx_value *reciprocal(enum op op, lx_value *a, lx_value *b) {
    (void)op, (void)b;
    lx_value *divisor = is_integer(a->type) ? as_type(a, LX_F64) : a;
    return as_type(apply_binary(OP_DIVIDE, real_constant(divisor, 1), divisor), a->type);
}

static lx_value *count_bits(enum op op, lx_value *a, lx_value *b) {
    (void)op;
    return as_type(apply_unary(OP_POPCOUNT, magnitude(OP_ABS, a, b)), LX_U8);
}

static lx_value *rounded(enum op op, lx_value *a, lx_value *b) {
    if (is_complex(a->type))
        return apply_binary(OP_COMPLEX, apply_unary(op, apply_unary(OP_REAL, a)),
                            apply_unary(op, apply_unary(OP_IMAG, a)));
    return (is_float(a->type) ? plain : unchanged)(op, a, b);
}

static lx_value *not_a_number(enum op op, lx_value *a, lx_value *b) {
    (void)op, (void)b;
    return nan_mask(a);
}

static lx_value *against_infinity(enum op op, lx_value *a, lx_value *b) {
    if (is_complex(a->type))
        return apply_binary(op == OP_EQUAL ? OP_OR : OP_AND, against_infinity(op, apply_unary(OP_REAL, a), b),
                            against_infinity(op, apply_unary(OP_IMAG, a), b));
    if (!is_float(a->type))
        return filled(a->builder, a->shape, LX_BOOL, make_bool(a->builder, op == OP_LESS));
    a = widened(a);
    return apply_binary(op, apply_unary(OP_ABS, a), real_constant(a, INFINITY));
}

static lx_value *exponential(enum op op, lx_value *a, lx_value *b) {
    if (!is_complex(a->type))
        return plain(op, a, b);
    lx_value *size = apply_unary(OP_EXP, apply_unary(OP_REAL, a)), *angle = apply_unary(OP_IMAG, a);
    lx_value *imaginary = apply_binary(OP_MULTIPLY, size, apply_unary(OP_SIN, angle));
    return apply_binary(OP_COMPLEX, apply_binary(OP_MULTIPLY, size, apply_unary(OP_COS, angle)),
                        apply_where(apply_int(OP_EQUAL, angle, 0), angle, imaginary));
}

static lx_value *convert_angle(enum op op, lx_value *a, lx_value *b) {
    (void)b;
    lx_value *wide = widened(a), *pi = real_constant(wide, M_PI), *half_turn = real_constant(wide, 180);
    lx_value *factor =
        op == OP_MULTIPLY ? apply_binary(OP_DIVIDE, pi, half_turn) : apply_binary(OP_DIVIDE, half_turn, pi);
    return as_type(apply_binary(OP_MULTIPLY, wide, factor), a->type);
}

static lx_value *truncated_remainder(enum op op, lx_value *a, lx_value *b) {
    if (!is_signed(a->type))
        return apply_binary(is_float(a->type) ? op : OP_MODULO, a, b);
    lx_value *rest = apply_binary(OP_MODULO, a, b);
    lx_value *opposed = apply_binary(OP_AND, as_type(rest, LX_BOOL), apply_int(OP_LESS, apply_binary(OP_XOR, a, b), 0));
    return apply_where(opposed, apply_binary(OP_SUBTRACT, rest, b), rest);
}

/* NumPy has exact loops for a few constant exponents. */
static lx_value *power(enum op op, lx_value *a, lx_value *b) {
    double exponent = NAN;
    if (rank_of(b) == 0 && !is_complex(b->type))
        lx_value_constant(detached(as_type(b, LX_F64), LX_KIND_SCALAR), &exponent);
    if (exponent == 2)
        return square(op, a, b);
    if (exponent == 1)
        return unchanged(op, a, b);
    if (is_float(a->type) && (exponent == 0.5 || exponent == -1))
        return exponent == -1 ? reciprocal(op, a, b) : apply_unary(OP_SQRT, a);
    if (is_complex(a->type))
        fail(LX_UNSUPPORTED, "powers of complex numbers are not supported; multiply them out, or use np.exp");
    lx_value *result = apply_binary(op, a, b);
    if (is_signed(a->type))
        require_none(apply_int(OP_LESS, filled(a->builder, result->shape, b->type, b), 0), LX_VALUE_ERROR,
                     "Integers to negative integer powers are not allowed.");
    return result;
}

static lx_value *ignoring_nan(enum op op, lx_value *a, lx_value *b) {
    lx_value *result = apply_binary(op, a, b);
    return is_inexact(a->type) ? apply_where(nan_mask(b), a, apply_where(nan_mask(a), b, result)) : result;
}

static lx_value *heaviside(enum op op, lx_value *a, lx_value *b) {
    return apply_where(apply_int(OP_EQUAL, a, 0), b, apply_int(OP_MAX, sign(op, a, NULL), 0));
}

static lx_value *log_add_exp(enum op op, lx_value *a, lx_value *b) {
    (void)op;
    lx_value *x = widened(a), *y = widened(b), *gap = apply_unary(OP_ABS, apply_binary(OP_SUBTRACT, x, y));
    lx_value *excess = apply_unary(OP_LOG1P, apply_unary(OP_EXP, apply_unary(OP_NEGATE, gap)));
    excess = apply_where(apply_binary(OP_EQUAL, x, y), real_constant(x, M_LN2), excess);
    return as_type(apply_binary(OP_ADD, apply_binary(OP_MAX, x, y), excess), a->type);
}

static const struct {
    const char *name;
    enum loops loops;
    lx_value *(*compute)(enum op op, lx_value *a, lx_value *b);
    enum op op;
} ufuncs[] = {
#define UFUNC_ROW(name, ...) {#name, __VA_ARGS__},
    ALL_UFUNCS(UFUNC_ROW) UFUNC_ROW(erf, LOOPS_FLOATS, plain, OP_ERF)};

const char *ufunc_name(enum ufunc ufunc) {
    return ufuncs[ufunc].name;
}

enum op ufunc_op(enum ufunc ufunc) {
    return ufuncs[ufunc].op;
}

lx_type loop_type(enum ufunc ufunc, lx_type type) {
    enum loops loops = ufuncs[ufunc].loops;
    bool real_only =
        loops == LOOPS_REAL || loops == LOOPS_REAL_NUMBERS || loops == LOOPS_FLOATS || loops == LOOPS_NUMPY_FLOATS;
    bool whole_only = loops == LOOPS_BITS || loops == LOOPS_INTEGERS;
    if (is_complex(type) && loops == LOOPS_FLOATS && ufunc >= UFUNC_sqrt && ufunc <= UFUNC_tanh)
        fail(LX_UNSUPPORTED, "np.%s of complex numbers is not supported; work on .real and .imag", ufunc_name(ufunc));
    if ((real_only && is_complex(type)) || (whole_only && is_inexact(type)))
        fail(LX_TYPE_ERROR, "ufunc '%s' is not supported for the type %s", ufunc_name(ufunc), types[type].numpy_name);
    if (loops == LOOPS_NOT_BOOL && type == LX_BOOL)
        fail(LX_TYPE_ERROR, "ufunc '%s' is not supported for bools; use ~ or ^, or cast them first", ufunc_name(ufunc));
    switch (loops) {
    case LOOPS_NUMBERS:
    case LOOPS_REAL_NUMBERS:
    case LOOPS_INTEGERS: return type == LX_BOOL ? LX_I8 : type;
    case LOOPS_FLOATS:
    case LOOPS_INEXACT: return inexact_type(type);
    case LOOPS_NUMPY_FLOATS: return is_foreign_float(type) ? LX_F32 : inexact_type(type);
    case LOOPS_QUOTIENT: return is_inexact(type) ? type : LX_F64;
    case LOOPS_DOUBLES: return is_foreign_float(type) ? type : promote_types(type, LX_F64);
    case LOOPS_LOGICAL: return LX_BOOL;
    default: return type;
    }
}

/* Compares integers in the type of `b`, given where `a` lies below its range and where above. */
static lx_value *compare_within(enum ufunc ufunc, lx_value *a, lx_value *b, bool reversed, lx_value *outside,
                                lx_value *below) {
    lx_value *sides[] = {a, b}, *ranks[] = {apply_unary(OP_NOT, as_array(below)), as_array(below)};
    lx_value *inside = ufuncs[ufunc].compute(ufuncs[ufunc].op, sides[reversed], sides[!reversed]);
    return apply_where(outside, ufuncs[ufunc].compute(ufuncs[ufunc].op, ranks[reversed], ranks[!reversed]), inside);
}

/* NumPy compares integers by value, even where no type holds both. Returns NULL if promotion does as well. */
static lx_value *compare_integers(enum ufunc ufunc, lx_value *a, lx_value *b, bool reversed) {
    lx_graph *builder = a->builder;
    if (b->kind == LX_KIND_NUMBER)
        return NULL;
    if (a->kind == LX_KIND_NUMBER && !is_value(number_fits(a, b->type), true)) {
        struct expr *below = a->expr ? is_negative(a->expr) : expr_bool(builder->pool, a->wide < 0);
        lx_value *wrapped = a->expr ? as_type(as_array(a), b->type) : zeros(builder, NO_AXES, b->type);
        return compare_within(ufunc, wrapped, b, reversed, make_number(builder, expr_not(number_fits(a, b->type))),
                              make_number(builder, below));
    }
    if (a->kind == LX_KIND_NUMBER || !is_signed(a->type) || b->type != LX_U64)
        return NULL;
    return compare_within(ufunc, as_type(a, LX_U64), b, reversed, apply_int(OP_LESS, a, 0), make_bool(builder, true));
}

lx_value *apply_ufunc(enum ufunc ufunc, lx_value *a, lx_value *b) {
    enum loops loops = ufuncs[ufunc].loops;
    a = b ? as_operand(a) : as_array(a);
    b = b ? as_operand(b) : NULL;
    if (b && loops == LOOPS_COMPARISON && is_integer(a->type) && is_integer(b->type)) {
        lx_value *exact = compare_integers(ufunc, a, b, false);
        if (exact || (exact = compare_integers(ufunc, b, a, true)))
            return exact;
    }
    lx_type type = loop_type(ufunc, b ? common_type(VALUES(a, b)) : a->type);
    if (b && loops == LOOPS_FLOATS && a->kind != LX_KIND_NUMBER && b->kind != LX_KIND_NUMBER)
        type = promote_types(inexact_type(a->type), inexact_type(b->type));
    a = as_type(a, type);
    return ufuncs[ufunc].compute(ufuncs[ufunc].op, a, b ? as_type(b, type) : NULL);
}
