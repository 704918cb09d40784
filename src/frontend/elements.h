/* Single elements of the graph's nodes as expressions, where constants, sizes and the arguments' ints decide them. */
#ifndef LAZIX_FRONTEND_ELEMENTS_H
#define LAZIX_FRONTEND_ELEMENTS_H

#include "frontend/value.h"

/* How far back through the graph a number is followed. */
enum { MAX_FOLD_DEPTH = 256 };

/* The element of a rank-0 node, or NULL if it has to be computed or loaded. Only an i64 or a bool may be other than a
 * constant. */
struct expr *element_of(lx_graph *builder, struct node *node);

/* Whether a node is a parameter that is a number or a NumPy scalar; and if so, its value or a float's bits. */
bool is_python_argument(const struct node *node);
struct expr *parameter_bits(lx_graph *builder, const struct node *parameter);

#endif
