#ifndef LAZIX_PASSES_SETTLE_CHOICES_H
#define LAZIX_PASSES_SETTLE_CHOICES_H

#include "ir/graph.h"

/* Replaces each choice by the operand that the examples pick, with a guard. A choice that depends on the contents of
 * an array becomes piecewise, or is refused if it is between versions of an argument. */
struct graph *settle_choices(const struct graph *graph, const lx_array *examples);

#endif
