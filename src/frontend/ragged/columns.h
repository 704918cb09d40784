/* Index expressions that differ from one component to the next.
 *
 * A column is a symbol that stands for one element of a rank-1 array, that of whichever component is meant. So the
 * sizes and strides of all components are written as those of one, and the rules for dense arrays apply to them.
 * Columns never reach the graph: `evaluated` turns an expression that has them into operations on arrays. */
#ifndef LAZIX_FRONTEND_RAGGED_COLUMNS_H
#define LAZIX_FRONTEND_RAGGED_COLUMNS_H

#include "frontend/value.h"

/* Where an expression is evaluated: at each point of a shape, for the component that the point belongs to. */
struct frame {
    lx_graph *builder;
    struct exprs shape;
    lx_value *component; /* broadcasts to the shape; NULL if there is one point for each component */
};

static inline struct frame each_component(lx_graph *builder, struct expr *count) {
    return (struct frame){builder, SHAPE(builder, count), NULL};
}

/* `counted`: the elements are known to lie between 0 and MAX_ELEMENTS. */
struct expr *column_of(lx_value *array, bool counted);
/* Like a column, for an array that has one element for each point of the frame that it is evaluated in. */
struct expr *per_point(lx_value *array);
/* Whether an expression mentions either. */
bool is_varying(struct expr *expr);
bool any_varying(struct exprs list);

/* An array of the frame's shape. */
lx_value *evaluated(struct frame frame, struct expr *expr);
/* The same value as one column, unless it is the same for all components. */
struct expr *as_column(lx_graph *builder, struct expr *count, struct expr *expr);
/* With `change(array, argument)` in place of the array of each column. If that has rank 0, it is no longer one. */
struct exprs change_columns(lx_graph *builder, struct exprs list, lx_value *(*change)(lx_value *array, void *argument),
                            void *argument);
/* The largest value for any component, or 0. */
struct expr *largest_size(lx_graph *builder, struct expr *count, struct expr *size);
/* A rank-0 i64 as a size, with 0 in place of a negative number. It must not be above MAX_ELEMENTS. */
struct expr *as_counted(lx_value *number);

/* Whether a condition holds for all components, and if not, the first for which it fails. */
struct verdict {
    struct expr *holds, *component;
};
struct verdict judge(struct frame frame, struct expr *condition);

/* array[indices...] at each point, for indices that are known to lie between 0 and their sizes. With `inside`, points
 * where that does not hold read nothing, and are given `fill`. */
lx_value *fetch_at(struct frame frame, lx_value *array, struct exprs indices);
lx_value *fetch_or_fill(struct frame frame, lx_value *array, struct exprs indices, struct expr *inside, lx_value *fill);
/* array[indices...] = value, or combined by `op`. `flags` are those of an index_put. */
void deposit_at(struct frame frame, lx_value *array, struct exprs indices, lx_value *value, enum op op, unsigned flags);

#endif
