#ifndef LAZIX_PASSES_DECIDE_CONDITIONS_H
#define LAZIX_PASSES_DECIDE_CONDITIONS_H

#include "ir/graph.h"

/* Decides, as the examples do and with a guard, each comparison, min and max of sizes and strides: slice clamps and
 * broadcasts. Those that involve a scalar argument stay, since it is apt to change from call to call. */
struct graph *decide_conditions(const struct graph *graph, const lx_array *examples);

/* The same for one part of an expression, as a rewriter's `replace`. The guards go to `guarded`, unless it is NULL. */
struct expr *decide_condition(struct rewriter *rewriter, struct expr *expr, const lx_array *examples,
                              struct graph *guarded);

#endif
