/* NumPy's reductions and scans, called on a ragged array. */
#ifndef LAZIX_FRONTEND_RAGGED_STATISTICS_H
#define LAZIX_FRONTEND_RAGGED_STATISTICS_H

#include "frontend/vocabulary.h"

/* These two are for words whose variant is a ufunc. */
lx_value *ragged_reduction(const struct call *call);
lx_value *ragged_scan(const struct call *call);

lx_value *ragged_mean(const struct call *call);
/* var and std */
lx_value *ragged_variance(const struct call *call);
/* argmin and argmax */
lx_value *ragged_position(const struct call *call);
lx_value *ragged_count(const struct call *call);

#endif
