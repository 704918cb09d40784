/* view and reshape, in which -1 keeps the size that an axis has in each component. */
#ifndef LAZIX_FRONTEND_RAGGED_RESHAPE_H
#define LAZIX_FRONTEND_RAGGED_RESHAPE_H

#include "frontend/ragged/layout.h"
#include "frontend/reshape.h"

/* `shape` starts with the batch axis. */
struct ragged reshape_components(const struct ragged *ragged, lx_value *shape, enum copying copying);

#endif
