/* Where the elements of a ragged array lie, and how to walk over them. */
#ifndef LAZIX_FRONTEND_RAGGED_LAYOUT_H
#define LAZIX_FRONTEND_RAGGED_LAYOUT_H

#include "frontend/ragged/columns.h"

/* Each axis of a component either steps through the rows of `values`, or is a dense axis: the next of its others. */
struct ragged {
    lx_value *values;
    struct expr *count; /* of components */
    struct exprs shape; /* of a component; only the size of an axis with a step may vary */
    struct exprs steps; /* in rows, or NULL for a dense axis */
    struct expr *start; /* the row of a component's first element */
    /* NULL unless it is packed: the dense axes are the last, and the components fill `total` rows from `first` on, one
     * after another and each in C order. */
    struct expr *first, *total;
    /* NULL, or the segments that `values` may have been computed from, and which of them a component lies in. */
    struct node *segments;
    struct expr *segment;
    /* NULL, or for a copy, what it was made from: reading that instead spares making the copy. */
    const struct ragged *source;
};

/* The elements of the leading axes of all components, as one axis. */
struct walk {
    struct frame frame;
    struct expr *count;
    struct exprs shape, coordinates; /* within the component */
    struct expr *begin;              /* where the component's points begin */
};

static inline lx_graph *builder_of(const struct ragged *ragged) {
    return ragged->values->builder;
}

lx_value *make_ragged(struct ragged ragged);
/* A ragged array, or if no size varies, a dense copy. */
lx_value *ragged_or_dense(struct ragged ragged);
/* How many axes there are up to the last that has a step. */
int walked_axes(const struct ragged *ragged);
/* The axis of `values` that a dense axis is, or that a new one in this place would be. */
int values_axis(const struct ragged *ragged, int axis);
/* The array itself, or one with the same contents that is cheaper to read out of order. */
const struct ragged *readable(const struct ragged *ragged);
/* The condition that sizes, none of them negative, multiply to at most MAX_ELEMENTS. */
struct expr *is_modest_shape(struct pool *pool, struct exprs shape);

struct walk walk_shape(lx_graph *builder, struct expr *count, struct exprs shape);
/* Over the first `axes` axes, which must be at least walked_axes. */
struct walk walk_over(const struct ragged *ragged, int axes);
/* The indices into `values` of the element at these coordinates of the leading axes. */
struct exprs indices_of(const struct ragged *ragged, struct exprs coordinates);
/* Rows of a component at each point of a frame, marked so that whatever computes them need not look for its segment. */
lx_value *rows_within(const struct ragged *ragged, struct frame frame, struct expr *segment, struct expr *row);
/* Indices into `values`, with the rows so marked. */
struct exprs marked(const struct ragged *ragged, struct frame frame, struct exprs indices);
/* indices_of for each point of a walk whose shape the array broadcasts to. */
struct exprs walk_indices(const struct ragged *ragged, const struct walk *walk);
/* A new dense array with a row for each point of a walk. The operand is ragged or dense, and broadcasts to the walk's
 * components, which have `rank` axes. One that has no axis among those walked is returned as it is. */
lx_value *read_rows(lx_value *operand, const struct walk *walk, int rank);
/* The packed array whose rows these are. */
struct ragged from_rows(const struct walk *walk, lx_value *rows);
/* A packed copy. */
struct ragged packed_copy(const struct ragged *ragged);

#endif
