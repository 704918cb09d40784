/* Views of a ragged array. None of them reads an element. */
#ifndef LAZIX_FRONTEND_RAGGED_VIEWS_H
#define LAZIX_FRONTEND_RAGGED_VIEWS_H

#include "frontend/ragged/layout.h"
#include "frontend/slices.h"

/* These take positions that are known to be in range. Along an axis with a step, they may vary. */
struct ragged slice_batch(const struct ragged *ragged, struct span span);
/* The components that a rank-1 array names. Two of them may then share their elements. */
struct ragged choose_components(const struct ragged *ragged, lx_value *positions);
struct ragged slice_components(const struct ragged *ragged, int axis, struct span span);
struct ragged pick_in_components(const struct ragged *ragged, int axis, struct expr *position);
struct ragged add_component_axis(const struct ragged *ragged, int axis);
/* Axis i of the view's components is axes[i] of the array's. */
struct ragged permute_components(const struct ragged *ragged, const int *axes);
/* A dense view of one component. */
lx_value *one_component(const struct ragged *ragged, struct expr *position);

#endif
