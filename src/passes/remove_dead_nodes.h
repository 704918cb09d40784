#ifndef LAZIX_PASSES_REMOVE_DEAD_NODES_H
#define LAZIX_PASSES_REMOVE_DEAD_NODES_H

#include "ir/graph.h"

/* Drops the nodes that no root needs. Equal nodes become one here, as in every pass. */
struct graph *remove_dead_nodes(const struct graph *graph);

#endif
