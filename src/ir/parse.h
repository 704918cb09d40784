/* Reads what graph_print writes. */
#ifndef LAZIX_IR_PARSE_H
#define LAZIX_IR_PARSE_H

#include "ir/graph.h"

/* Whether the text is a dumped graph: after any comments, its first word is `graph`. */
bool is_graph_text(const char *text, size_t length);

/* Builds the first graph at or after text[*position] in `pool`, verifies it, and moves `position` past it. Returns
 * NULL if only comments are left. Fails with LX_SYNTAX_ERROR, showing the file, line and column. */
struct graph *graph_parse(struct pool *pool, const char *text, size_t length, const char *file, size_t *position);

#endif
