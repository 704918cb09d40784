#ifndef LAZIX_PASSES_ASSUME_LAYOUTS_H
#define LAZIX_PASSES_ASSUME_LAYOUTS_H

#include "ir/graph.h"

/* Writes the examples' cheap facts into the parameters' shapes and into `strides`, and rewrites the graph with them:
 * sizes of 1 and tiny inner sizes; the equalities and exact divisions of sizes that the graph tests for; and strides
 * that are a few elements, zero, or contiguous with the next axis in memory. All else stays symbolic. `cautious` is as
 * in a plan. */
struct graph *assume_layouts(const struct graph *graph, const lx_array *examples, bool cautious, struct exprs *strides);

#endif
