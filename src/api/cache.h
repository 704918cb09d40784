/* The disk cache of machine code. Nothing that goes wrong with it is an error: the code is then generated. */
#ifndef LAZIX_API_CACHE_H
#define LAZIX_API_CACHE_H

#include "codegen/codegen.h"
#include "passes/pipeline.h"

/* Sets `object` to the object file of one version of a graph. Returns whether the cache had it. */
bool cached_object(const struct graph *graph, const struct plan *plan, struct target target, struct text *object);

#endif
