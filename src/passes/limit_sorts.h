#ifndef LAZIX_PASSES_LIMIT_SORTS_H
#define LAZIX_PASSES_LIMIT_SORTS_H

#include "ir/graph.h"

/* Shortens each sort of which only the first few elements are read, so that it becomes a selection. Expects simplified
 * views. */
struct graph *limit_sorts(const struct graph *graph);
/* The same, and also each sort of which, under the examples, only the last few are read. It adds no guard. */
struct graph *limit_sorts_at_either_end(const struct graph *graph, const lx_array *examples);

#endif
