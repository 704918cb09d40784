/* Scalar operations, shared by elementwise graph nodes and by expressions. */
#ifndef LAZIX_IR_OP_H
#define LAZIX_IR_OP_H

/* X(enumerator, name, operands). Operands have one type, which is also the result's, but for comparisons (bool),
 * select (a bool first), cast, bitcast, complex, real, imag, and abs of a complex number. Each means what its NumPy
 * loop for that type means: add on bools is `or`, min and max pass NaN on, integer x // 0 is 0. */
#define ELEMENT_OPS(X)                                                                                                 \
    X(OP_ADD, "add", 2)                                                                                                \
    X(OP_SUBTRACT, "subtract", 2)                                                                                      \
    X(OP_MULTIPLY, "multiply", 2)                                                                                      \
    X(OP_DIVIDE, "divide", 2)             /* floats and complex */                                                     \
    X(OP_FLOOR_DIVIDE, "floor_divide", 2) /* integers and floats */                                                    \
    X(OP_MODULO, "modulo", 2)             /* the sign of the divisor */                                                \
    X(OP_POWER, "power", 2)               /* integer exponents must not be negative */                                 \
    X(OP_MIN, "min", 2)                                                                                                \
    X(OP_MAX, "max", 2)                                                                                                \
    X(OP_AND, "and", 2)                                                                                                \
    X(OP_OR, "or", 2)                                                                                                  \
    X(OP_XOR, "xor", 2)                                                                                                \
    X(OP_SHIFT_LEFT, "shift_left", 2)                                                                                  \
    X(OP_SHIFT_RIGHT, "shift_right", 2)                                                                                \
    X(OP_EQUAL, "equal", 2)                                                                                            \
    X(OP_LESS, "less", 2)                                                                                              \
    X(OP_LESS_EQUAL, "less_equal", 2)                                                                                  \
    X(OP_NOT, "not", 1) /* bools and integers */                                                                       \
    X(OP_NEGATE, "negate", 1)                                                                                          \
    X(OP_ABS, "abs", 1)                                                                                                \
    X(OP_POPCOUNT, "popcount", 1)                                                                                      \
    X(OP_SELECT, "select", 3)                                                                                          \
    X(OP_CAST, "cast", 1)                                                                                              \
    X(OP_BITCAST, "bitcast", 1) /* between types of one size, neither complex */                                       \
    X(OP_COMPLEX, "complex", 2)                                                                                        \
    X(OP_REAL, "real", 1)                                                                                              \
    X(OP_IMAG, "imag", 1)                                                                                              \
    X(OP_SQRT, "sqrt", 1) /* from here on, real floats only, and named as in libm */                                   \
    X(OP_FLOOR, "floor", 1)                                                                                            \
    X(OP_CEIL, "ceil", 1)                                                                                              \
    X(OP_TRUNC, "trunc", 1)                                                                                            \
    X(OP_RINT, "rint", 1)                                                                                              \
    X(OP_COPYSIGN, "copysign", 2)                                                                                      \
    X(OP_FMOD, "fmod", 2) /* from here on, calls */                                                                    \
    X(OP_EXP, "exp", 1)                                                                                                \
    X(OP_EXP2, "exp2", 1)                                                                                              \
    X(OP_EXPM1, "expm1", 1)                                                                                            \
    X(OP_LOG, "log", 1)                                                                                                \
    X(OP_LOG2, "log2", 1)                                                                                              \
    X(OP_LOG10, "log10", 1)                                                                                            \
    X(OP_LOG1P, "log1p", 1)                                                                                            \
    X(OP_SIN, "sin", 1)                                                                                                \
    X(OP_COS, "cos", 1)                                                                                                \
    X(OP_TAN, "tan", 1)                                                                                                \
    X(OP_ASIN, "asin", 1)                                                                                              \
    X(OP_ACOS, "acos", 1)                                                                                              \
    X(OP_ATAN, "atan", 1)                                                                                              \
    X(OP_SINH, "sinh", 1)                                                                                              \
    X(OP_COSH, "cosh", 1)                                                                                              \
    X(OP_TANH, "tanh", 1)                                                                                              \
    X(OP_ERF, "erf", 1)                                                                                                \
    X(OP_ATAN2, "atan2", 2)                                                                                            \
    X(OP_HYPOT, "hypot", 2)

/* Operations that only expressions have. ir/expr.h describes them. */
#define EXPRESSION_OPS(X)                                                                                              \
    X(OP_CONSTANT, "constant", 0)                                                                                      \
    X(OP_SYMBOL, "symbol", 0)                                                                                          \
    X(OP_VARIABLE, "variable", 1)                                                                                      \
    X(OP_SUM, "sum", -1)                                                                                               \
    X(OP_PRODUCT, "product", -1)                                                                                       \
    X(OP_QUOTIENT, "quotient", 2)                                                                                      \
    X(OP_REMAINDER, "remainder", 2)                                                                                    \
    X(OP_LOAD, "load", 1)                                                                                              \
    X(OP_CHECKED, "checked", 2)                                                                                        \
    X(OP_IF, "if", 3)                                                                                                  \
    X(OP_CARRIED, "carried", 0)                                                                                        \
    X(OP_REDUCE, "reduce", 6)                                                                                          \
    X(OP_PACK, "pack", 4)                                                                                              \
    X(OP_LOOK_UP, "look_up", 2)                                                                                        \
    X(OP_AHEAD, "ahead", 2)

#define OP_ENUMERATOR(op, name, operands) op,
enum op { OP_NONE, ELEMENT_OPS(OP_ENUMERATOR) EXPRESSION_OPS(OP_ENUMERATOR) OP_COUNT };
#undef OP_ENUMERATOR

struct op_info {
    const char *name;
    int operands; /* -1 for any number */
};

extern const struct op_info ops[OP_COUNT];

#endif
