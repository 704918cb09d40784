/* Python's rules for one index along one axis. */
#ifndef LAZIX_FRONTEND_SLICES_H
#define LAZIX_FRONTEND_SLICES_H

#include "frontend/value.h"

/* The positions start, start + step, ... Where there are none, `start` may be out of range. */
struct span {
    struct expr *start, *step, *length;
};

/* Any of the three may be NULL. Slices of equal length get equal expressions where that can be seen. */
struct span resolve_bounds(lx_graph *builder, struct expr *start, struct expr *stop, struct expr *step,
                           struct expr *size);
struct span resolve_slice(lx_value *slice, struct expr *size);
/* Requires an index to be in range, and counts a negative one from the end. */
struct expr *resolve_position(lx_graph *builder, struct expr *index, struct expr *size, int axis);

#endif
