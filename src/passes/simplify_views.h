#ifndef LAZIX_PASSES_SIMPLIFY_VIEWS_H
#define LAZIX_PASSES_SIMPLIFY_VIEWS_H

#include "ir/graph.h"

/* Composes chains of views and transposes, drops those that change nothing, and turns a view of an index expression
 * into an index expression. A chain is not composed across a store to its source, since the few elements that it reads
 * are cheaper to keep than the old version. */
struct graph *simplify_views(const struct graph *graph);

#endif
