/* Reductions and scans within components. A long component is cut into blocks, so that threads share it. */
#ifndef LAZIX_FRONTEND_RAGGED_REDUCE_H
#define LAZIX_FRONTEND_RAGGED_REDUCE_H

#include "frontend/ragged/layout.h"

/* Over the axes of a component whose bits are set, which go. Over no elements it gives the operation's identity. */
struct ragged reduce_components(enum op op, const struct ragged *ragged, uint64_t axes);
struct ragged scan_components(enum op op, const struct ragged *ragged, int axis);

#endif
