#ifndef LAZIX_PASSES_FOLD_CONSTANTS_H
#define LAZIX_PASSES_FOLD_CONSTANTS_H

#include "ir/graph.h"

/* Computes operations on scalar constants, takes the branch that a constant condition picks, and drops casts that
 * change nothing, checks that are sure to pass, and checks that were made before. */
struct graph *fold_constants(const struct graph *graph);

#endif
