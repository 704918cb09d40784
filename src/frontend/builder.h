/* What the rest of the library needs from an lx_graph. These call fail(), so use them within attempt(). */
#ifndef LAZIX_FRONTEND_BUILDER_H
#define LAZIX_FRONTEND_BUILDER_H

#include "ir/graph.h"

#include <lazix/lazix.h>

/* A copy of the graph in `pool`, with its updates and results. Fails with the builder's error if it has one.
 * The builder stays usable. */
struct graph *builder_finish(lx_graph *builder, struct pool *pool);

/* A copy in `pool` whose only result is `value`. It keeps every parameter and guard, updates nothing, and has only
 * the checks that the value depends on. */
struct graph *builder_isolate(lx_graph *builder, lx_value *value, struct pool *pool);

/* One example for each parameter, or NULL if any has none. Valid until the next parameter is added. Never fails. */
const lx_array *builder_examples(const lx_graph *builder);

/* A new lx_graph that holds a copy of a finished graph, such as a parsed dump. It can be compiled, but not added to. */
lx_graph *builder_wrap(lx_context *context, const struct graph *finished);

#endif
