#ifndef LAZIX_PASSES_SPECIALIZE_H
#define LAZIX_PASSES_SPECIALIZE_H

#include "passes/pipeline.h"

/* The graph of one version, optimized again. Every choice is settled from the plan's examples, and a refusal that is
 * still needed is raised. A special version also assumes the examples' cheap facts.
 *
 * (*strides)[p] gets the strides of parameter p. The version is for arguments that have those strides, have the shapes
 * of the parameter nodes, and meet the guards. For them it does all that `optimized` does, errors included. */
struct graph *specialize(struct graph *optimized, const struct plan *plan, struct exprs **strides);

#endif
