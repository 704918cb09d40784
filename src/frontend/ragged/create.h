/* Ragged arrays from dense ones, and back. Whatever comes from outside is checked before an element is read. */
#ifndef LAZIX_FRONTEND_RAGGED_CREATE_H
#define LAZIX_FRONTEND_RAGGED_CREATE_H

#include "frontend/ragged/layout.h"

/* A view whose component i is values[offsets[i]:offsets[i + 1]]. With `sizes`, the leading axes of component i have
 * those sizes, and fill its rows in C order. */
struct ragged from_offsets(lx_value *values, lx_value *offsets, const struct exprs *sizes);
/* How many components an array of offsets describes. */
struct expr *components_in(lx_value *offsets);
/* The sizes in an array with a row for each component, or with just one size for each. */
struct exprs size_columns(lx_value *sizes, struct expr *count);
/* A copy of a sequence of dense arrays. */
struct ragged from_components(lx_value *sequence);
/* A copy of the first lengths[i] of each padded[i]. */
struct ragged from_padded(lx_value *padded, lx_value *lengths);
/* `length`, if not NULL, is the size to give the first axis that varies. */
lx_value *to_padded(const struct ragged *ragged, lx_value *fill, lx_value *length);

/* The rows of the components, one after another: a view if they lie so, and else a read-only copy. */
lx_value *packed_values(const struct ragged *ragged);
/* Where in those each component starts, and where the last ends. */
lx_value *packed_offsets(const struct ragged *ragged);
/* The sizes of the axes that fill the rows, for each component. */
lx_value *packed_shapes(const struct ragged *ragged);

/* Any view as a tuple of dense values, and back: values, offsets or starts, sizes, and steps. */
lx_value *to_parts(const struct ragged *ragged);
struct ragged from_parts(lx_value *values, lx_value *offsets, lx_value *sizes, lx_value *steps);

#endif
