#ifndef LAZIX_PASSES_FORWARD_OVERWRITES_H
#define LAZIX_PASSES_FORWARD_OVERWRITES_H

#include "ir/graph.h"

/* Replaces a store that overwrites all of an array, in any order of its axes, by the value stored, unless the array is
 * an argument. */
struct graph *forward_overwrites(const struct graph *graph);

#endif
