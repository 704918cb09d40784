/* Laying arrays side by side. */
#ifndef LAZIX_FRONTEND_JOIN_H
#define LAZIX_FRONTEND_JOIN_H

#include "frontend/value.h"

/* One or more arrays of one type, whose shapes are known to differ only along `axis`. */
lx_value *join_arrays(int count, lx_value *const *arrays, int axis);
/* The elements of `a` where a condition over the axes holds, else those of `b`, which has its type and shape. */
lx_value *piecewise(struct expr *condition, lx_value *a, lx_value *b);
/* For each element of a rank-1 i64 array, the next one; and for the last, `end`. */
lx_value *following(lx_value *array, struct expr *end);
/* NumPy's concatenate, into `type`. */
lx_value *concatenate(int count, lx_value *const *arrays, int64_t axis, lx_type type);

#endif
