/* Python's values as arrays, and arrays in other types. */
#ifndef LAZIX_FRONTEND_CONVERT_H
#define LAZIX_FRONTEND_CONVERT_H

#include "frontend/value.h"

/* An array or scalar as it is; a number or nested sequence as a new array. */
lx_value *as_array(lx_value *value);
/* The same, but a number stays weak. */
lx_value *as_operand(lx_value *value);
/* An array of the given type, or `value` itself if it is one. Arrays wrap; Python numbers must fit. */
lx_value *as_type(lx_value *value, lx_type type);
/* The same for what is stored as an element, where NumPy also requires a scalar to fit a signed type. */
lx_value *as_element(lx_value *value, lx_type type);
/* An array of integers. An empty sequence is one. Others fail with `status`. */
lx_value *as_index_array(lx_value *value, lx_status status);
/* A tuple or list as it is, or the rows of an array, whose length then becomes a guard. */
lx_value *as_sequence(lx_value *value);
/* A new array with `fill` broadcast to a shape that is known to allow it. */
lx_value *filled(lx_graph *builder, struct exprs shape, lx_type type, lx_value *fill);
lx_value *zeros(lx_graph *builder, struct exprs shape, lx_type type);
/* 0, 1, ... size - 1, along one axis of an array of the given rank. */
lx_value *counting(lx_graph *builder, struct expr *size, int axis, int rank);

/* Whether a number is a Python int known while building, and if so which. */
bool is_constant_int(const lx_value *value, wide_int *number);
/* The condition that a Python int is within the range of an integer type. */
struct expr *number_fits(lx_value *number, lx_type type);

#endif
