/* When a reshape is a view, and what is known of the order of an array's memory. */
#ifndef LAZIX_FRONTEND_RESHAPE_H
#define LAZIX_FRONTEND_RESHAPE_H

#include "frontend/value.h"

enum copying {
    COPY_IF_NEEDED,
    COPY_UNLESS_CONTIGUOUS, /* as ravel and ascontiguousarray do */
    COPY_NEVER,
};

enum order { ORDER_C, ORDER_F, ORDER_ANY, ORDER_KEEP };

/* NumPy's `order` argument. NULL and None keep the order. */
enum order as_order(lx_value *order);

/* NumPy's reshape in C order, for a shape that is known to have as many elements. */
lx_value *reshape_array(lx_value *array, struct exprs shape, enum copying copying);
/* The condition that such a reshape can be a view, and the strides that it then has. */
struct expr *reshaped_strides(lx_value *array, struct exprs shape, struct exprs *strides);
/* Reads a shape that may hold a -1, and requires it to have the array's number of elements. */
struct exprs resolve_shape(lx_value *array, lx_value *shape);

struct expr *is_c_contiguous(lx_value *array);
/* When NumPy, which keeps its operands' order, is sure to lay out in C order an array computed from this value. */
struct expr *keeps_c_order(lx_value *value);
/* Marks a new array as one that NumPy always lays out in C order. */
lx_value *in_c_order(lx_value *array);

#endif
