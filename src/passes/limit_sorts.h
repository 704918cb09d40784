#ifndef LAZIX_PASSES_LIMIT_SORTS_H
#define LAZIX_PASSES_LIMIT_SORTS_H

#include "ir/graph.h"

/* Shortens each sort of which only the first few elements are read, so that it becomes a selection. Expects simplified
 * views. */
struct graph *limit_sorts(const struct graph *graph);

#endif
