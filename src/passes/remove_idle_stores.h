#ifndef LAZIX_PASSES_REMOVE_IDLE_STORES_H
#define LAZIX_PASSES_REMOVE_IDLE_STORES_H

#include "ir/graph.h"

/* Drops each store that writes what is there already, such as the one that ends `x[a] += v`. Expects simplified views.
 */
struct graph *remove_idle_stores(const struct graph *graph);

#endif
