/* Other ways to look at an array. A view shares the array's storage; `remap` and `reshaped_copy` give new arrays. */
#ifndef LAZIX_FRONTEND_VIEWS_H
#define LAZIX_FRONTEND_VIEWS_H

#include "frontend/value.h"

/* array[map], for a map that is linear in each axis. */
lx_value *view_of(lx_value *array, struct exprs shape, struct exprs map);
/* A copy of array[map], for any map. */
lx_value *remap(lx_value *array, struct exprs shape, struct exprs map);
/* A copy whose `axis` has the given size, and takes each element from `position`, an expression over the new axes. */
lx_value *remap_axis(lx_value *array, int axis, struct expr *size, struct expr *position);
/* The coordinate along an axis of this size. */
struct expr *axis_variable(int axis, struct expr *size);

/* Axis i of the view is axes[i] of the array. */
lx_value *permute_axes(lx_value *array, const int *axes);
lx_value *reverse_axes(lx_value *array);
lx_value *move_axis(lx_value *array, int from, int to);
/* Moves the axes whose bits are set to the end, in order. */
lx_value *move_axes_last(lx_value *array, uint64_t axes);
lx_value *slice_axis(lx_value *array, int axis, struct expr *start, struct expr *length);
lx_value *flip_axis(lx_value *array, int axis);
/* Drops an axis, keeping the elements at `position`. */
lx_value *pick_axis(lx_value *array, int axis, struct expr *position);
/* Adds axes of size 1, at the places in the result whose bits are set. */
lx_value *insert_axes(lx_value *array, uint64_t axes);
/* Adds axes of size 1 in front, until there are at least `rank`. */
lx_value *with_rank(lx_value *array, int rank);
/* A read-only view, for a shape that is known to allow it. */
lx_value *broadcast_view(lx_value *array, struct exprs shape);
lx_value *with_same_axes(lx_value *array);
lx_value *read_only(lx_value *array);

/* Copies in C order, for a shape that is known to have as many elements. */
lx_value *reshaped_copy(lx_value *array, struct exprs shape);
lx_value *flattened(lx_value *array);

/* The bits of axes [begin, end). */
static inline uint64_t axis_range(int begin, int end) {
    return (((uint64_t)1 << end) - 1) >> begin << begin;
}

static inline uint64_t axis_bit(int axis) {
    return (uint64_t)1 << axis; /* NOLINT(clang-analyzer-core.BitwiseShift): as_axis is never negative */
}

#endif
