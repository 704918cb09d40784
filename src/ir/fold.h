/* Operations on constants. A value is held as in a constant expression: signed integers sign-extended, unsigned ones
 * zero-extended, bools as 0 or 1, floats as their bits. */
#ifndef LAZIX_IR_FOLD_H
#define LAZIX_IR_FOLD_H

#include "ir/op.h"
#include "ir/type.h"

/* Computes an elementwise operation exactly as NumPy would. Returns false for complex numbers, for arithmetic on
 * narrow floats, and for functions that libm does not round correctly. `operand_type` is not used for a select. */
bool fold_operation(enum op op, lx_type type, lx_type operand_type, const int64_t *operands, int64_t *result);

/* One of the real functions that fold_operation leaves alone, as libm gives it. Returns false for any other operation.
 */
bool fold_with_libm(enum op op, double a, double b, double *result);

/* Element `position` of an array of any type but complex. */
int64_t element_value(lx_type type, const void *data, int64_t position);

#endif
