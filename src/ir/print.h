/* The text form of expressions and graphs. ir/parse.h reads it back, and docs/dumps.md describes it. */
#ifndef LAZIX_IR_PRINT_H
#define LAZIX_IR_PRINT_H

#include "ir/graph.h"

/* Prints the expressions and nodes of one graph, by the names that it gives. */
struct printer {
    const struct graph *graph;
    struct text *landmarks; /* gets a line that names each when it is first met; if NULL, they are written out */
    struct arena *scratch;
    struct table names;
    LIST(struct size_name) sizes; /* those whose names are used */
    int shared;
};

struct printer printer_create(struct arena *arena, const struct graph *graph, struct text *landmarks);
void parameter_print(struct printer *printer, struct text *text, int number);
void symbol_print(struct printer *printer, struct text *text, struct symbol symbol);
/* `axes` is what the reader takes the variables' extents to be, or NULL to leave extents out. A large part that is used
 * more than once is written out once, so the text is linear in the number of distinct parts. */
void expr_print(struct printer *printer, struct text *text, const struct exprs *axes, const struct expr *expr);
/* A node's line, with no newline. */
void node_print(struct printer *printer, struct text *text, const struct node *node);

/* The names of the graph, its parameters and their sizes; and then one node a line. */
void graph_print(struct text *text, const struct graph *graph);
/* For Graphviz. */
void graph_print_dot(struct text *text, const struct graph *graph);

#endif
