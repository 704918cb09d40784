/* The words of dense arrays, called on ragged ones. */
#ifndef LAZIX_FRONTEND_RAGGED_CALLS_H
#define LAZIX_FRONTEND_RAGGED_CALLS_H

#include "frontend/vocabulary.h"

/* Whether a call is of a word for dense arrays, and has a ragged one among its arguments or their items. */
bool is_ragged_call(const struct call *call);
lx_value *build_ragged_call(const struct call *call);

#endif
