/* Checks the operand counts, types, ranks and attributes of a graph. Sizes and ranges are not proved. */
#ifndef LAZIX_IR_VERIFY_H
#define LAZIX_IR_VERIFY_H

#include "ir/graph.h"

/* Fails with LX_INTERNAL_ERROR, naming the first node that is wrong. */
void graph_verify(const struct graph *graph);

/* What is wrong with a node that belongs to the graph, or is about to be added to it. NULL if nothing is. */
const char *node_fault(const struct graph *graph, const struct node *node);

/* What is wrong with an elementwise operation that takes `operands` and gives `type`, or NULL. */
const char *op_fault(enum op op, lx_type type, int count, const lx_type *operands);

#endif
