/* The disk cache of machine code. Nothing that goes wrong with it is an error: the code is then generated. */
#ifndef LAZIX_API_CACHE_H
#define LAZIX_API_CACHE_H

#include "codegen/codegen.h"
#include "ir/fingerprint.h"

/* Sets `object` to a program's object file. `key` stands for the graph that it was lowered from. Returns whether the
 * cache had it. */
bool cached_object(struct fingerprint key, const struct program *program, struct target target, struct text *object);

#endif
