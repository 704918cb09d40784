#ifndef LAZIX_IR_ARITHMETIC_EXPAND_H
#define LAZIX_IR_ARITHMETIC_EXPAND_H

#include "ir/expr.h"

/* An expression equal to `expr`, whose operands are expanded already, in the operations that every target has; or
 * `expr` itself. None of the results branches, so all of them vectorise. What is left:
 * - any operation on bools and integers;
 * - on f32 and f64, any but floor_divide, modulo, exp, log, tanh, and sin and cos of f32;
 * - casts among those types, and between f16 and f32 if `native_half`;
 * - select and bitcast on any type, and complex, real and imag, which only pack and unpack. */
struct expr *expand_operation(struct expr *expr, bool native_half);

#endif
