/* What lowering and scheduling may learn from a plan's examples. */
#ifndef LAZIX_PASSES_SPECULATE_H
#define LAZIX_PASSES_SPECULATE_H

#include "passes/pipeline.h"

struct speculation {
    const struct plan *plan;
    const struct graph *graph;
    struct exprs guards; /* all that has been assumed */
    struct program *program;
    struct rewriter *guesser, *filler; /* kept, since one size is often built on another */
};

struct speculation *speculation_create(const struct plan *plan, const struct graph *graph);

/* Whether a condition may be taken to hold. A special version assumes what its examples bear out, under a guard. */
bool speculate(struct speculation *speculation, struct expr *condition);

/* The same, but a library's first version takes it to hold whatever its made-up examples say: the next does without. */
bool hope(struct speculation *speculation, struct expr *condition);

/* Whether a size may be taken to be just what it is estimated to be. */
bool speculate_exact(struct speculation *speculation, struct expr *size);

/* A likely value of a size or stride. It may steer a choice between ways that are both right. */
int64_t estimate(const struct speculation *speculation, struct expr *expr);

/* Whether a size is likely to be below a limit. If so it is guarded where it can be, so that a call with a larger one
 * gets a schedule of its own. */
bool stays_below(struct speculation *speculation, struct expr *size, int64_t limit);

/* For (variable + start) % size, where the variable may be taken to go round at most once: `start`. Else NULL. */
struct expr *ring_start(struct speculation *speculation, struct expr *index, struct expr *variable);

/* A size as it would be if every mask selected all of its elements. */
struct expr *with_full_masks(const struct speculation *speculation, struct expr *size);

#endif
