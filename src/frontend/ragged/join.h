/* Laying batches, or their components, side by side. */
#ifndef LAZIX_FRONTEND_RAGGED_JOIN_H
#define LAZIX_FRONTEND_RAGGED_JOIN_H

#include "frontend/ragged/layout.h"

/* NumPy's concatenate, into `type`, for arrays of which some are ragged. Axis 0 is the batch axis. */
struct ragged concatenate_ragged(int count, lx_value *const *arrays, int64_t axis, lx_type type);

#endif
