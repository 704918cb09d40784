/* Work on each element, done on the rows of the operands as on dense arrays. */
#ifndef LAZIX_FRONTEND_RAGGED_ELEMENTWISE_H
#define LAZIX_FRONTEND_RAGGED_ELEMENTWISE_H

#include "frontend/ragged/layout.h"

/* A walk over what the operands broadcast to. The first is ragged; the others may be dense, and then their leading axis
 * meets the batch axis if they have enough. With `exactly`, they must broadcast to the first. */
struct walk common_walk(int count, lx_value *const *operands, bool exactly);
/* Stores a row for each point of a walk over the target. */
void write_rows(const struct ragged *target, const struct walk *walk, lx_value *rows, enum op op, unsigned flags);
/* target[...] = value, or combined by `op`. `flags` are those of an index_put. */
void assign_components(const struct ragged *target, lx_value *value, enum op op, unsigned flags);

#endif
