/* NumPy's errors, raised while building where that is certain and at run time otherwise.
 *
 * Formats take %s (a string), %d (an int), %e (an i64 expression), %S (a shape) and %t (a type). */
#ifndef LAZIX_FRONTEND_CHECKS_H
#define LAZIX_FRONTEND_CHECKS_H

#include "frontend/value.h"

/* Fails now. Sizes in the message are those of the examples. */
_Noreturn void reject(lx_graph *builder, lx_status status, const char *format, ...);
/* Fails on each call for which `condition` does not hold. */
void require_that(lx_graph *builder, struct expr *condition, lx_status status, const char *format, ...);
/* Whenever `when` holds, requires each element to be an index into an axis of `size`. The format has %e twice, for the
 * element and the size, and no argument for either. */
void require_indices(lx_graph *builder, struct node *index, struct expr *size, struct expr *when, const char *format,
                     ...);
/* Requires that no element of a bool array is true. */
void require_none(lx_value *faults, lx_status status, const char *message);
/* Requires that each element of an i64 array lies in [0, size). */
void require_within(lx_value *array, struct expr *size, lx_status status, const char *message);
void require_rank(int rank);

#endif
