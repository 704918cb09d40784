#ifndef LAZIX_PASSES_ELIDE_WRITE_BACKS_H
#define LAZIX_PASSES_ELIDE_WRITE_BACKS_H

#include "ir/graph.h"

/* Removes every set_value. The views and transposes between it and its base go into the map and frame of the index_put,
 * which then writes straight into the base. Expects the views as graph_assign built them; any other set_value becomes a
 * plain store. */
struct graph *elide_write_backs(const struct graph *graph);

/* Does the same for `t = x[a].copy(); t[i] = v; x[a] = t`, which is how functional graphs spell `x[a][i] = v`. The
 * stores stay where they are, unless a check between them and the copy back could let the caller see them early.
 * Expects and leaves simplified views. */
struct graph *elide_copy_backs(const struct graph *given);

#endif
