/* What the builders of words are made from. */
#ifndef LAZIX_FRONTEND_WORDS_PRELUDE_H
#define LAZIX_FRONTEND_WORDS_PRELUDE_H

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/indexing.h"
#include "frontend/join.h"
#include "frontend/promote.h"
#include "frontend/reduce.h"
#include "frontend/reshape.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "frontend/ufunc.h"
#include "frontend/views.h"
#include "frontend/vocabulary.h"

/* A new array with the contents of an array, number or sequence. */
static inline lx_value *copy_of(lx_value *value) {
    return detached(as_array(value), LX_KIND_ARRAY);
}

/* The first argument, which is written to. */
static inline lx_value *target_of(const struct call *call) {
    if (call->at[0]->kind != LX_KIND_ARRAY)
        fail(LX_TYPE_ERROR, "%s needs an array to write to, not '%s'", call->name, python_type_name(call->at[0]));
    return call->at[0];
}

/* The `axis` argument. Where that is None, or the array has no axis, the array is laid flat. */
static inline int axis_or_flatten(const struct call *call, lx_value **array) {
    lx_value *axis = named(call, "axis");
    if (is_none(axis) || rank_of(*array) == 0)
        *array = flattened(*array);
    return is_none(axis) ? 0 : as_axis(axis, rank_of(*array));
}

/* A `where` argument, which must hold bools, broadcast to a shape. */
static inline lx_value *where_mask(lx_value *where, struct exprs shape) {
    require_cast(where->builder, as_array(where)->type, LX_BOOL, CASTING_SAFE);
    return WORD("np.broadcast_to", where, make_shape(where->builder, shape));
}

/* The shape of a triangle's matrix, where a negative size is none. */
static inline struct exprs triangle_shape(lx_value *rows, lx_value *columns) {
    struct exprs sizes =
        SHAPE(rows->builder, at_least_zero(as_index(rows)), at_least_zero(as_index(columns ? columns : rows)));
    return as_shape(make_shape(rows->builder, sizes));
}

static inline struct expr *size_along(const lx_value *array, int axis) {
    return array->shape.items[axis];
}

static inline void require_dimensions(const struct call *call, const lx_value *array, int least, int most) {
    if (rank_of(array) < least || rank_of(array) > most)
        fail(LX_VALUE_ERROR, "%s needs an array of %s %d dimension(s), not %d", call->name,
             least == most            ? "exactly"
             : rank_of(array) < least ? "at least"
                                      : "at most",
             rank_of(array) < least ? least : most, rank_of(array));
}

#endif
