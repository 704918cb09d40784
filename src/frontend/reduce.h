/* Reductions and scans with the graph's own operations. Results are new arrays of the source's type. */
#ifndef LAZIX_FRONTEND_REDUCE_H
#define LAZIX_FRONTEND_REDUCE_H

#include "frontend/value.h"

/* Over the axes whose bits are set, which go. Over no elements it gives the operation's identity. */
lx_value *reduce_axes(enum op op, lx_value *array, uint64_t axes);
lx_value *reduce_all(enum op op, lx_value *array);
lx_value *scan_axis(enum op op, lx_value *array, int axis);
/* Row i is the reduction of array[begins[i]:ends[i]]. */
lx_value *reduce_segments(enum op op, lx_value *array, lx_value *begins, lx_value *ends);
/* A reduction's `axis` argument, as bits. */
uint64_t reduced_axes(lx_value *axis, int rank);
/* What a reduction over these axes returns, given its `keepdims` argument. */
lx_value *reduction_result(lx_value *reduced, uint64_t axes, lx_value *keepdims);
/* Of an i64 array: a negative element if there is one, else the greatest, or 0 if there are none. */
struct expr *greatest_unless_negative(lx_value *array);
/* How many elements each result of a reduction covers. */
struct expr *reduced_count(lx_value *array, uint64_t axes);

#endif
