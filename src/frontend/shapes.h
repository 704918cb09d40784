/* Shapes and axes, as NumPy's functions take and combine them. */
#ifndef LAZIX_FRONTEND_SHAPES_H
#define LAZIX_FRONTEND_SHAPES_H

#include "frontend/value.h"

/* A copy with items [begin, end) replaced by `middle`. */
struct exprs splice(struct pool *pool, struct exprs list, int begin, int end, struct exprs middle);
struct exprs resized(struct exprs shape, int axis, struct expr *size);

/* What two shapes broadcast to. `possible` gains the condition that they do. */
struct exprs broadcast_shapes(lx_graph *builder, struct exprs a, struct exprs b, struct expr **possible);
/* The same, failing as a ufunc does. */
struct exprs common_shape(lx_graph *builder, struct exprs a, struct exprs b);
/* The condition that `from` broadcasts to `to`, once it has lost any leading axes of size 1. */
struct expr *broadcasts_to(lx_graph *builder, struct exprs from, struct exprs to);
struct expr *shapes_match(lx_graph *builder, struct exprs a, struct exprs b);

/* An int, or a sequence or array of them. */
struct exprs as_integers(lx_value *value);
/* A size or a shape for a new array. */
struct expr *as_size(lx_value *value);
struct exprs as_shape(lx_value *value);
/* Requires that an array of this shape could exist, where run-time numbers might make it too large. */
void require_elements(lx_graph *builder, struct exprs shape);

int normal_axis(int64_t axis, int rank);
int as_axis(lx_value *value, int rank);
/* An axis or a sequence of distinct ones, in order. Returns how many. */
int as_axis_list(lx_value *value, int rank, int axes[LX_MAX_RANK]);
/* The same as bits. NULL means all. */
uint64_t as_axes(lx_value *value, int rank);

#endif
