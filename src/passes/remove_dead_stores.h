#ifndef LAZIX_PASSES_REMOVE_DEAD_STORES_H
#define LAZIX_PASSES_REMOVE_DEAD_STORES_H

#include "ir/graph.h"

/* Drops each store that nothing reads before the next one overwrites all that it wrote. A store into an argument stays
 * if a check comes between the two, since the caller would see it after an error. */
struct graph *remove_dead_stores(const struct graph *graph);

#endif
