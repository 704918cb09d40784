#ifndef LAZIX_PASSES_SEPARATE_COPIES_H
#define LAZIX_PASSES_SEPARATE_COPIES_H

#include "ir/graph.h"

/* Puts an identity view under each store into a copy of an argument. From then on, a store whose base is a version of
 * an argument is that argument's next version. */
struct graph *separate_copies(const struct graph *graph);

#endif
