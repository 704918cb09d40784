#ifndef LAZIX_PASSES_STORE_BEFORE_TRANSPOSING_H
#define LAZIX_PASSES_STORE_BEFORE_TRANSPOSING_H

#include "ir/graph.h"

/* Where a transposed copy is written to and then only rearranged again, writes to a plain copy and transposes that, so
 * that the two rearrangements meet. Expects simplified views. */
struct graph *store_before_transposing(const struct graph *graph);

#endif
