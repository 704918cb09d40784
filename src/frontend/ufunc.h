/* NumPy's ufuncs: the type that each computes in, and what it computes. */
#ifndef LAZIX_FRONTEND_UFUNC_H
#define LAZIX_FRONTEND_UFUNC_H

#include "frontend/value.h"

/* The types that a ufunc has loops for. */
enum loops {
    LOOPS_ALL,
    LOOPS_REAL,     /* all but complex */
    LOOPS_NOT_BOOL, /* bools are an error */
    LOOPS_NUMBERS,  /* bools become int8 */
    LOOPS_REAL_NUMBERS,
    LOOPS_BITS,         /* bools and integers */
    LOOPS_INTEGERS,     /* bools become int8 */
    LOOPS_FLOATS,       /* integers become the least float that holds them */
    LOOPS_INEXACT,      /* the same, and complex */
    LOOPS_NUMPY_FLOATS, /* as LOOPS_FLOATS, but ml_dtypes has added none */
    LOOPS_QUOTIENT,     /* integers become float64 */
    LOOPS_DOUBLES,
    LOOPS_LOGICAL,    /* everything becomes bool */
    LOOPS_COMPARISON, /* all, and integers of any two types compare exactly */
};

/* X(name, loops, function in ufunc.c, the operation that it is given) */
#define UNARY_UFUNCS(X)                                                                                                \
    X(negative, LOOPS_NOT_BOOL, plain, OP_NEGATE)                                                                      \
    X(positive, LOOPS_NOT_BOOL, unchanged, OP_NONE)                                                                    \
    X(absolute, LOOPS_ALL, magnitude, OP_ABS)                                                                          \
    X(fabs, LOOPS_FLOATS, plain, OP_ABS)                                                                               \
    X(sign, LOOPS_NOT_BOOL, sign, OP_NONE)                                                                             \
    X(signbit, LOOPS_FLOATS, sign_bit, OP_NONE)                                                                        \
    X(conjugate, LOOPS_NUMBERS, conjugate, OP_NONE)                                                                    \
    X(square, LOOPS_NUMBERS, square, OP_NONE)                                                                          \
    X(reciprocal, LOOPS_NUMBERS, reciprocal, OP_NONE)                                                                  \
    X(invert, LOOPS_BITS, plain, OP_NOT)                                                                               \
    X(bitwise_count, LOOPS_INTEGERS, count_bits, OP_NONE)                                                              \
    X(logical_not, LOOPS_LOGICAL, plain, OP_NOT)                                                                       \
    X(floor, LOOPS_REAL, rounded, OP_FLOOR)                                                                            \
    X(ceil, LOOPS_REAL, rounded, OP_CEIL)                                                                              \
    X(trunc, LOOPS_REAL, rounded, OP_TRUNC)                                                                            \
    X(rint, LOOPS_INEXACT, rounded, OP_RINT)                                                                           \
    X(isnan, LOOPS_ALL, not_a_number, OP_NONE)                                                                         \
    X(isinf, LOOPS_ALL, against_infinity, OP_EQUAL)                                                                    \
    X(isfinite, LOOPS_ALL, against_infinity, OP_LESS)                                                                  \
    X(sqrt, LOOPS_FLOATS, plain, OP_SQRT)                                                                              \
    X(exp, LOOPS_INEXACT, exponential, OP_EXP)                                                                         \
    X(exp2, LOOPS_FLOATS, plain, OP_EXP2)                                                                              \
    X(expm1, LOOPS_FLOATS, plain, OP_EXPM1)                                                                            \
    X(log, LOOPS_FLOATS, plain, OP_LOG)                                                                                \
    X(log2, LOOPS_FLOATS, plain, OP_LOG2)                                                                              \
    X(log10, LOOPS_FLOATS, plain, OP_LOG10)                                                                            \
    X(log1p, LOOPS_FLOATS, plain, OP_LOG1P)                                                                            \
    X(sin, LOOPS_FLOATS, plain, OP_SIN)                                                                                \
    X(cos, LOOPS_FLOATS, plain, OP_COS)                                                                                \
    X(tan, LOOPS_FLOATS, plain, OP_TAN)                                                                                \
    X(arcsin, LOOPS_FLOATS, plain, OP_ASIN)                                                                            \
    X(arccos, LOOPS_FLOATS, plain, OP_ACOS)                                                                            \
    X(arctan, LOOPS_FLOATS, plain, OP_ATAN)                                                                            \
    X(sinh, LOOPS_FLOATS, plain, OP_SINH)                                                                              \
    X(cosh, LOOPS_FLOATS, plain, OP_COSH)                                                                              \
    X(tanh, LOOPS_FLOATS, plain, OP_TANH)                                                                              \
    X(deg2rad, LOOPS_FLOATS, convert_angle, OP_MULTIPLY)                                                               \
    X(rad2deg, LOOPS_FLOATS, convert_angle, OP_DIVIDE)                                                                 \
    X(radians, LOOPS_NUMPY_FLOATS, convert_angle, OP_MULTIPLY)                                                         \
    X(degrees, LOOPS_NUMPY_FLOATS, convert_angle, OP_DIVIDE)

#define BINARY_UFUNCS(X)                                                                                               \
    X(floor_divide, LOOPS_REAL_NUMBERS, plain, OP_FLOOR_DIVIDE)                                                        \
    X(remainder, LOOPS_REAL_NUMBERS, plain, OP_MODULO)                                                                 \
    X(fmod, LOOPS_REAL_NUMBERS, truncated_remainder, OP_FMOD)                                                          \
    X(power, LOOPS_NUMBERS, power, OP_POWER)                                                                           \
    X(float_power, LOOPS_DOUBLES, power, OP_POWER)                                                                     \
    X(left_shift, LOOPS_INTEGERS, plain, OP_SHIFT_LEFT)                                                                \
    X(right_shift, LOOPS_INTEGERS, plain, OP_SHIFT_RIGHT)                                                              \
    X(equal, LOOPS_COMPARISON, plain, OP_EQUAL)                                                                        \
    X(not_equal, LOOPS_COMPARISON, negated, OP_EQUAL)                                                                  \
    X(less, LOOPS_COMPARISON, plain, OP_LESS)                                                                          \
    X(less_equal, LOOPS_COMPARISON, plain, OP_LESS_EQUAL)                                                              \
    X(greater, LOOPS_COMPARISON, swapped, OP_LESS)                                                                     \
    X(greater_equal, LOOPS_COMPARISON, swapped, OP_LESS_EQUAL)                                                         \
    X(fmin, LOOPS_ALL, ignoring_nan, OP_MIN)                                                                           \
    X(fmax, LOOPS_ALL, ignoring_nan, OP_MAX)                                                                           \
    X(arctan2, LOOPS_FLOATS, plain, OP_ATAN2)                                                                          \
    X(hypot, LOOPS_FLOATS, plain, OP_HYPOT)                                                                            \
    X(copysign, LOOPS_FLOATS, plain, OP_COPYSIGN)                                                                      \
    X(heaviside, LOOPS_FLOATS, heaviside, OP_NONE)                                                                     \
    X(logaddexp, LOOPS_FLOATS, log_add_exp, OP_NONE)

/* These also have .at and .accumulate. */
#define ORDERED_UFUNCS(X)                                                                                              \
    X(subtract, LOOPS_NOT_BOOL, plain, OP_SUBTRACT)                                                                    \
    X(divide, LOOPS_QUOTIENT, plain, OP_DIVIDE)

/* These also have .reduce and .reduceat. */
#define ASSOCIATIVE_UFUNCS(X)                                                                                          \
    X(add, LOOPS_ALL, plain, OP_ADD)                                                                                   \
    X(multiply, LOOPS_ALL, plain, OP_MULTIPLY)                                                                         \
    X(minimum, LOOPS_ALL, plain, OP_MIN)                                                                               \
    X(maximum, LOOPS_ALL, plain, OP_MAX)                                                                               \
    X(bitwise_and, LOOPS_BITS, plain, OP_AND)                                                                          \
    X(bitwise_or, LOOPS_BITS, plain, OP_OR)                                                                            \
    X(bitwise_xor, LOOPS_BITS, plain, OP_XOR)                                                                          \
    X(logical_and, LOOPS_LOGICAL, plain, OP_AND)                                                                       \
    X(logical_or, LOOPS_LOGICAL, plain, OP_OR)                                                                         \
    X(logical_xor, LOOPS_LOGICAL, plain, OP_XOR)

#define ALL_UFUNCS(X) UNARY_UFUNCS(X) BINARY_UFUNCS(X) ORDERED_UFUNCS(X) ASSOCIATIVE_UFUNCS(X)
#define UFUNC_ENUMERATOR(name, ...) UFUNC_##name,
enum ufunc { ALL_UFUNCS(UFUNC_ENUMERATOR) UFUNC_erf };

const char *ufunc_name(enum ufunc ufunc);
enum op ufunc_op(enum ufunc ufunc);
/* The type in which it computes on operands of this one. Fails if there is none. */
lx_type loop_type(enum ufunc ufunc, lx_type type);
/* A new array, even at rank 0. `b` is NULL for a ufunc of one operand. */
lx_value *apply_ufunc(enum ufunc ufunc, lx_value *a, lx_value *b);

#endif
