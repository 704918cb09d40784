/* Subscripts of ragged arrays, and ragged arrays as subscripts. */
#ifndef LAZIX_FRONTEND_RAGGED_INDEXING_H
#define LAZIX_FRONTEND_RAGGED_INDEXING_H

#include "frontend/ragged/layout.h"

/* As get_item and set_item, where the array, an item of the index or the value is ragged. */
lx_value *ragged_get(lx_value *array, lx_value *index);
void ragged_set(lx_value *array, lx_value *index, lx_value *value, enum op op, unsigned flags);

#endif
