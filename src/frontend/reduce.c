#include "frontend/reduce.h"

#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "frontend/views.h"

/* Sums and products of narrow floats would stall once the total outgrew a term, so they are kept in f32. */
static struct node *widened(enum op op, lx_value *array) {
    bool accumulates = op == OP_ADD || op == OP_MULTIPLY;
    return contents(accumulates && is_narrow_float(array->type) ? as_type(array, LX_F32) : array);
}

static enum op for_type(enum op op, lx_type type) {
    if (type != LX_BOOL)
        return op;
    return op == OP_ADD || op == OP_MAX ? OP_OR : op == OP_MULTIPLY || op == OP_MIN ? OP_AND : op;
}

lx_value *reduce_axes(enum op op, lx_value *array, uint64_t axes) {
    lx_graph *builder = array->builder;
    if (!axes)
        return detached(array, LX_KIND_ARRAY);
    /* The last axes, which usually lie together in memory, go first and by themselves. */
    int last = 0, count = __builtin_popcountll(axes);
    bool is_one_chain = op == OP_MULTIPLY && (is_float(array->type) || is_complex(array->type));
    while (last < count && (is_one_chain || axes & axis_bit(rank_of(array) - 1 - last)))
        last++;
    struct node *node = widened(op, move_axes_last(array, axes));
    if (last)
        node = graph_reduce(builder->graph, for_type(op, array->type), node, last, 0);
    if (last < count)
        node = graph_reduce(builder->graph, for_type(op, array->type), node, count - last, REDUCE_IN_ORDER);
    return as_type(make_array(builder, node), array->type);
}

lx_value *reduce_all(enum op op, lx_value *array) {
    return reduce_axes(op, array, axis_range(0, rank_of(array)));
}

lx_value *scan_axis(enum op op, lx_value *array, int axis) {
    struct node *node = graph_scan(array->builder->graph, for_type(op, array->type), widened(op, array), axis);
    return as_type(make_array(array->builder, node), array->type);
}

lx_value *reduce_segments(enum op op, lx_value *array, lx_value *begins, lx_value *ends) {
    struct node *source = widened(op, array), *first = contents(begins);
    struct node *node =
        graph_segment_reduce(array->builder->graph, for_type(op, array->type), source, first, contents(ends));
    return as_type(make_array(array->builder, node), array->type);
}

struct expr *reduced_count(lx_value *array, uint64_t axes) {
    struct expr *count = fixed(array->builder, 1);
    for (int axis = 0; axis < rank_of(array); axis++)
        if (axes & axis_bit(axis))
            count = expr_multiply(count, array->shape.items[axis]);
    return count;
}

uint64_t reduced_axes(lx_value *axis, int rank) {
    if (is_none(axis))
        return axis_range(0, rank);
    /* NumPy lets a scalar be reduced along axis 0 or -1. */
    return rank == 0 && !is_sequence(axis) ? as_axes(axis, 1) >> 1 : as_axes(axis, rank);
}

lx_value *reduction_result(lx_value *reduced, uint64_t axes, lx_value *keepdims) {
    return scalar_if_rank_zero(concrete_truth(keepdims) ? insert_axes(reduced, axes) : reduced);
}

struct expr *greatest_unless_negative(lx_value *array) {
    return as_index(as_type(reduce_all(OP_MAX, as_type(array, LX_U64)), LX_I64));
}
