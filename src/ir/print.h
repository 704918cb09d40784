/* The text form of expressions and graphs. ir/parse.h reads it back, and docs/dumps.md describes it. */
#ifndef LAZIX_IR_PRINT_H
#define LAZIX_IR_PRINT_H

#include "ir/graph.h"

/* `graph` gives the names of sizes and the numbers of nodes, and may be NULL. A large part that is used more than once
 * is written out once, so the text is linear in the number of distinct parts. */
void expr_print(struct text *text, const struct graph *graph, const struct expr *expr);

/* A node's line, with no newline. */
void node_print(struct text *text, const struct graph *graph, const struct node *node);
/* The first line: the names of the graph, its parameters and their sizes. */
void graph_print_header(struct text *text, const struct graph *graph);
/* That, and one node a line. */
void graph_print(struct text *text, const struct graph *graph);

/* For Graphviz. */
void graph_print_dot(struct text *text, const struct graph *graph);

#endif
