/* NumPy's subscripts, for reading and for writing. */
#ifndef LAZIX_FRONTEND_INDEXING_H
#define LAZIX_FRONTEND_INDEXING_H

#include "frontend/value.h"

/* array[index]: a view, a scalar, or a new array. */
lx_value *get_item(lx_value *array, lx_value *index);
/* array[index] = value. With an `op`, elements are combined as ufunc.at does. `flags` are those of an index_put. */
void set_item(lx_value *array, lx_value *index, lx_value *value, enum op op, unsigned flags);
/* Requires that `value` can be assigned to a region of this shape, and gives it the type and at most the rank. */
lx_value *fit_value(lx_value *value, lx_type type, struct exprs shape);

/* Whenever `when` holds, requires an array to hold indices into an axis of this size. */
void check_positions(lx_value *index, struct expr *size, struct expr *when, int axis);
/* A new array: the elements along `axis` at indices that are known to be in range. */
lx_value *gather_axis(lx_value *array, int axis, lx_value *indices);
/* array[indices] = value, or combined by `op`, for indices that are known to be in range or are to be dropped. */
void scatter_rows(lx_value *array, lx_value *indices, lx_value *value, enum op op, unsigned flags);
/* The positions in C order of the elements that are not zero. */
lx_value *flat_nonzero(lx_value *array);

/* A tuple with the coordinates of flat positions, which are i64 and known to be in range. */
lx_value *unravel(lx_value *flat, struct exprs shape, bool fortran_order);
/* The subscript that has `index` at one axis, after full slices. */
lx_value *subscript_along(int axis, lx_value *index);

#endif
