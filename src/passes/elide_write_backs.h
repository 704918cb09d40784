#ifndef LAZIX_PASSES_ELIDE_WRITE_BACKS_H
#define LAZIX_PASSES_ELIDE_WRITE_BACKS_H

#include "ir/graph.h"

/* Removes every set_value. The views and transposes between it and its base go into the map and frame of the index_put,
 * which then writes straight into the base. Expects the views as graph_assign built them; any other set_value becomes a
 * plain store. */
struct graph *elide_write_backs(const struct graph *graph);

#endif
