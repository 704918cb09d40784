#ifndef LAZIX_PASSES_ASSUME_LAYOUTS_H
#define LAZIX_PASSES_ASSUME_LAYOUTS_H

#include "ir/graph.h"

/* Writes the examples' cheap facts into the parameters' shapes and into `strides`, and rewrites the graph with them:
 * sizes of 1 and tiny inner sizes; the equalities and exact divisions of sizes that the graph tests for; and strides
 * that are one element, zero, or contiguous with the next axis. All else stays symbolic. */
struct graph *assume_layouts(const struct graph *graph, const lx_array *examples, struct exprs *strides);

#endif
