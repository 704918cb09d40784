/* Python's own arithmetic, on bools, ints, floats and complex numbers that may be known only at run time. */
#ifndef LAZIX_FRONTEND_NUMBERS_H
#define LAZIX_FRONTEND_NUMBERS_H

#include "frontend/ufunc.h"

/* The operator that does to Python's numbers what `ufunc` does to arrays. `b` is NULL for a unary one. */
lx_value *operate_on_numbers(enum ufunc ufunc, lx_value *a, lx_value *b);
/* The only element of an array as the Python number of its kind. */
lx_value *python_number(lx_value *value);

#endif
