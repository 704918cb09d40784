/* Diagonals and triangles. */
#include "frontend/words/prelude.h"

/* Past this an offset means the same on any array. */
static struct expr *as_offset(lx_value *offset) {
    return expr_max(expr_min(as_index(offset), fixed(offset->builder, MAX_ELEMENTS)),
                    fixed(offset->builder, -MAX_ELEMENTS));
}

/* The diagonal of the last two axes, as a view that can be written. */
static lx_value *last_diagonal(lx_value *array, struct expr *offset) {
    struct pool *pool = array->builder->pool;
    int last = rank_of(array) - 2;
    struct expr *row = at_least_zero(expr_scale(offset, -1)), *column = at_least_zero(offset);
    struct expr *length = at_least_zero(
        expr_min(expr_subtract(size_along(array, last), row), expr_subtract(size_along(array, last + 1), column)));
    struct exprs shape = splice(pool, array->shape, last, last + 2, SHAPE(array->builder, length));
    struct expr *at = axis_variable(last, length);
    return view_of(array, shape,
                   splice(pool, map_identity(pool, shape), last, last + 1,
                          SHAPE(array->builder, expr_add(at, row), expr_add(at, column))));
}

static lx_value *diagonal(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]);
    require_dimensions(call, array, 2, LX_MAX_RANK);
    array = WORD("np.moveaxis", array, TUPLE(builder, call->at[2], call->at[3]),
                 TUPLE(builder, make_int(builder, -2), make_int(builder, -1)));
    return read_only(last_diagonal(array, as_offset(call->at[1])));
}

static lx_value *trace(const struct call *call) {
    return WORD("np.sum", diagonal(call), make_int(call->builder, -1), named(call, "dtype"));
}

static lx_value *diag(const struct call *call) {
    lx_value *array = call->variant ? flattened(as_array(call->at[0])) : as_array(call->at[0]);
    require_dimensions(call, array, 1, 2);
    if (rank_of(array) == 2)
        return WORD("np.diagonal", array, call->at[1]);
    struct expr *offset = as_offset(call->at[1]);
    struct expr *side = expr_add(size_along(array, 0), expr_max(offset, expr_scale(offset, -1)));
    lx_value *size = make_number(call->builder, side);
    lx_value *result = WORD("np.zeros", TUPLE(call->builder, size, size), make_dtype(call->builder, array->type));
    store_whole(slice_axis(last_diagonal(result, offset), 0, fixed(call->builder, 0), size_along(array, 0)), array);
    return result;
}

static lx_value *fill_diagonal(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = target_of(call), *values = as_type(call->at[1], array->type);
    require_dimensions(call, array, 2, LX_MAX_RANK);
    if (concrete_truth(call->at[2]))
        fail(LX_UNSUPPORTED, "wrap=True is not supported; assign to a.flat[::a.shape[1] + 1]");
    for (int axis = 1; rank_of(array) > 2 && axis < rank_of(array); axis++)
        require_that(builder, expr_equal(size_along(array, 0), size_along(array, axis)), LX_VALUE_ERROR,
                     "All dimensions of input must be of equal length");
    while (rank_of(array) > 1)
        array = last_diagonal(array, fixed(builder, 0));
    struct expr *count = expr_select(is_positive(element_count(values)), size_along(array, 0), fixed(builder, 0));
    store_whole(slice_axis(array, 0, fixed(builder, 0), count), WORD("np.resize", values, make_number(builder, count)));
    return NULL;
}

/* Over the last two axes of `shape`, whether an element is in the lower or the upper triangle. */
static struct expr *in_triangle(struct exprs shape, lx_value *k, bool upper) {
    struct exprs at = map_identity(k->builder->pool, shape);
    struct expr *column = at.items[at.count - 1], *edge = expr_add(at.items[at.count - 2], as_offset(k));
    return upper ? expr_less_equal(edge, column) : expr_less_equal(column, edge);
}

static lx_value *triangle(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]);
    if (rank_of(array) == 0)
        fail(LX_TYPE_ERROR, "%s needs an array with at least one dimension", call->name);
    struct exprs shape = rank_of(array) == 1 ? exprs_join(builder->pool, array->shape, array->shape) : array->shape;
    return apply_where(make_indexed(builder, shape, in_triangle(shape, call->at[1], call->variant)), array,
                       zeros(builder, NO_AXES, array->type));
}

static lx_value *triangle_indices(const struct call *call) {
    lx_value *like = named(call, "arr"), *columns = named(call, "m");
    if (like)
        require_dimensions(call, like = as_array(like), 2, 2);
    struct exprs shape = like ? like->shape : triangle_shape(call->at[0], columns);
    return WORD("np.nonzero", make_indexed(call->builder, shape, in_triangle(shape, call->at[1], call->variant)));
}

static lx_value *diag_indices(const struct call *call) {
    lx_value *like = named(call, "arr");
    if (like)
        require_dimensions(call, like = as_array(like), 2, LX_MAX_RANK);
    int64_t rank = like ? rank_of(like) : concrete_int(call->at[1]);
    require_rank(rank > LX_MAX_RANK ? LX_MAX_RANK + 1 : (int)rank);
    lx_value *range = WORD("np.arange", like ? WORD("len", like) : call->at[0]);
    lx_value *indices = make_sequence(call->builder, LX_KIND_TUPLE, rank < 0 ? 0 : (int)rank, NULL);
    for (int axis = 0; axis < rank; axis++) {
        if (like)
            require_that(call->builder, expr_equal(size_along(like, 0), size_along(like, axis)), LX_VALUE_ERROR,
                         "All dimensions of input must be of equal length");
        indices->items[axis] = range;
    }
    return indices;
}

static const struct word words[] = {
    FUNCTION_AND_METHOD("diagonal", "a, offset=0, axis1=0, axis2=1", diagonal),
    FUNCTION_AND_METHOD("trace", "a, offset=0, axis1=0, axis2=1, dtype=None, out=None", trace),
    ROW("np.diag", "v, k=0", diag),
    ROW("np.diagflat", "v, k=0", diag, true),
    ROW("np.fill_diagonal", "a, val, wrap=False", fill_diagonal),
    ROW("np.tril", "m, k=0", triangle),
    ROW("np.triu", "m, k=0", triangle, true),
    ROW("np.tril_indices", "n, k=0, m=None", triangle_indices),
    ROW("np.triu_indices", "n, k=0, m=None", triangle_indices, true),
    ROW("np.tril_indices_from", "arr, k=0", triangle_indices),
    ROW("np.triu_indices_from", "arr, k=0", triangle_indices, true),
    ROW("np.diag_indices", "n, ndim=2", diag_indices),
    ROW("np.diag_indices_from", "arr", diag_indices),
};
SECTION(diagonals);
