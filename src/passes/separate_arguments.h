#ifndef LAZIX_PASSES_SEPARATE_ARGUMENTS_H
#define LAZIX_PASSES_SEPARATE_ARGUMENTS_H

#include "ir/graph.h"

/* Takes it that no written argument shares memory with another, and so drops every reload. */
struct graph *separate_arguments(const struct graph *graph);

#endif
