#include "frontend/ragged/statistics.h"

#include "frontend/ragged/arguments.h"
#include "frontend/ragged/create.h"
#include "frontend/ragged/reduce.h"

#include <string.h>

/* Whether the axes are the batch's and all that fill the rows, so that the dense word on the rows does the job. */
static bool spans_batch(const struct call *call) {
    uint64_t axes = as_axes(named(call, "axis"), rank_of(call->at[0]));
    uint64_t rows = axis_range(0, walked_axes(subject(call)) + 1);
    component_axis(!(axes & 1) || (axes & rows) == rows);
    return axes & 1;
}

static lx_value *on_rows(const struct call *call) {
    struct call dense = *call;
    dense.at[0] = with_rank(packed_values(subject(call)), rank_of(call->at[0]));
    return build_call(&dense);
}

static struct ragged cast_values(const struct ragged *ragged, lx_type type) {
    struct ragged cast = *ragged;
    if (ragged->values->type == type)
        return cast;
    cast.values = as_type(ragged->values, type);
    cast.source = NULL;
    return cast;
}

/* The type of the word's result, from a call on one element. */
static lx_type result_type(const struct call *call) {
    lx_graph *builder = call->builder;
    struct call dense = *call;
    struct exprs ones = exprs_create(builder->pool, rank_of(call->at[0]));
    for (int axis = 0; axis < ones.count; axis++)
        ones.items[axis] = fixed(builder, 1);
    dense.at[0] = zeros(builder, ones, call->at[0]->type);
    return build_call(&dense)->type;
}

static struct ragged accumulated(enum op op, const struct ragged *ragged, lx_type type) {
    struct ragged cast = cast_values(ragged, type);
    return is_narrow_float(type) && (op == OP_ADD || op == OP_MULTIPLY) ? cast_values(&cast, LX_F32) : cast;
}

static struct expr *sizes_product(const struct ragged *ragged, uint64_t axes) {
    struct expr *product = expr_int(ragged->count->pool, 1);
    for (int axis = 0; axis < ragged->shape.count; axis++)
        if (axes & axis_bit(axis))
            product = expr_multiply(product, ragged->shape.items[axis]);
    return product;
}

/* Divides as NumPy's mean does: in double precision, and then rounding once. */
static struct ragged averaged(struct ragged totals, struct expr *count) {
    lx_graph *builder = builder_of(&totals);
    lx_value *value = make_ragged(totals), *counts = evaluated(each_component(builder, totals.count), count);
    counts = insert_axes(counts, axis_range(1, rank_of(value)));
    return *WORD("np.divide", value, counts)->ragged;
}

static lx_value *reduce_with(const struct call *call, enum op op, bool averages) {
    REFUSE_OPTIONS(call, "where", "out");
    const struct ragged *ragged = subject(call);
    int rank = rank_of(call->at[0]);
    uint64_t axes = as_axes(named(call, "axis"), rank);
    if (spans_batch(call))
        return on_rows(call);
    lx_type type = result_type(call);
    lx_value *initial = named(call, "initial");
    struct expr *count = sizes_product(ragged, axes >> 1);
    if ((op == OP_MIN || op == OP_MAX) && !initial) {
        struct verdict filled = judge(each_component(call->builder, ragged->count), is_positive(count));
        require_that(call->builder, filled.holds, LX_VALUE_ERROR, "component %e is empty, so it has no %s",
                     filled.component, op == OP_MIN ? "minimum" : "maximum");
    }
    struct ragged operand = accumulated(op, ragged, type), result = reduce_components(op, &operand, axes >> 1);
    if (initial)
        result.values = apply_binary(op, as_type(as_type(initial, type), result.values->type), result.values);
    result = averages ? averaged(result, count) : result;
    result = cast_values(&result, type);
    return ragged_or_dense(concrete_truth(named(call, "keepdims")) ? with_new_axes(result, axes) : result);
}

lx_value *ragged_reduction(const struct call *call) {
    return reduce_with(call, ufunc_op(call->variant), false);
}

lx_value *ragged_mean(const struct call *call) {
    return reduce_with(call, OP_ADD, true);
}

lx_value *ragged_scan(const struct call *call) {
    REFUSE_OPTIONS(call, "out");
    const struct ragged *ragged = subject(call);
    enum op op = ufunc_op(call->variant);
    if (op == OP_SUBTRACT || op == OP_DIVIDE)
        refuse(call, "");
    if (!named(call, "axis"))
        return on_rows(call);
    int axis = component_axis(as_axis(named(call, "axis"), rank_of(call->at[0])));
    lx_type type = result_type(call);
    struct ragged operand = accumulated(op, ragged, type), result = scan_components(op, &operand, axis);
    return make_ragged(cast_values(&result, type));
}

static lx_value *or_false(const struct call *call, const char *parameter) {
    return named(call, parameter) ? named(call, parameter) : make_bool(call->builder, false);
}

lx_value *ragged_count(const struct call *call) {
    if (spans_batch(call))
        return on_rows(call);
    lx_value *truths = make_ragged(cast_values(subject(call), LX_BOOL));
    return WORD("np.sum axis keepdims", truths, named(call, "axis"), or_false(call, "keepdims"));
}

lx_value *ragged_variance(const struct call *call) {
    REFUSE_OPTIONS(call, "where", "out", "dtype", "mean", "correction");
    if (spans_batch(call))
        return on_rows(call);
    lx_graph *builder = call->builder;
    lx_value *array = call->at[0], *axis = named(call, "axis"), *yes = make_bool(builder, true);
    lx_value *distances =
        WORD("np.absolute", WORD("np.subtract", array, WORD("np.mean axis keepdims", array, axis, yes)));
    lx_value *totals = WORD("np.sum axis keepdims", WORD("np.square", distances), axis, or_false(call, "keepdims"));
    struct expr *count = sizes_product(array->ragged, as_axes(axis, rank_of(array)) >> 1);
    lx_value *counts = evaluated(each_component(builder, array->ragged->count), count);
    counts = apply_int(OP_MAX, WORD("np.subtract", counts, named(call, "ddof")), 0);
    lx_value *variance = WORD("np.divide", totals, insert_axes(counts, axis_range(1, rank_of(totals))));
    variance = WORD("np.astype", variance, make_dtype(builder, totals->type));
    return strstr(call->name, "std") ? WORD("np.sqrt", variance) : variance;
}

lx_value *ragged_position(const struct call *call) {
    REFUSE_OPTIONS(call, "out");
    if (!named(call, "axis"))
        return on_rows(call);
    lx_graph *builder = call->builder;
    const struct ragged *ragged = subject(call);
    lx_value *array = call->at[0], *axis = named(call, "axis");
    int along = component_axis(as_axis(axis, rank_of(array)));
    lx_value *best = WORD(strstr(call->name, "max") ? "np.max axis keepdims" : "np.min axis keepdims", array, axis,
                          make_bool(builder, true));
    struct walk walk = walk_over(ragged, walked_axes(ragged));
    int dense = ragged->shape.count - walk.shape.count;
    lx_value *places =
        along < walk.shape.count
            ? make_ragged(from_rows(
                  &walk, insert_axes(evaluated(walk.frame, walk.coordinates.items[along]), axis_range(1, dense + 1))))
            : counting(builder, ragged->shape.items[along], along - walk.shape.count, dense);
    lx_value *hits = WORD("np.logical_or", WORD("np.equal", array, best), WORD("np.not_equal", array, array));
    return WORD("np.min axis keepdims", WORD("np.where", hits, places, make_int(builder, INT64_MAX)), axis,
                or_false(call, "keepdims"));
}
