/* New arrays, copies and casts. */
#include "frontend/numbers.h"
#include "frontend/words/prelude.h"

#include <math.h>

static lx_value *copy_in_order(lx_value *array, lx_value *order) {
    switch (as_order(order)) {
    case ORDER_C: return in_c_order(copy_of(array));
    case ORDER_F: return reverse_axes(in_c_order(copy_of(reverse_axes(array))));
    default: return copy_of(array);
    }
}

static lx_value *copy(const struct call *call) {
    lx_value *result = copy_in_order(as_array(call->at[0]), named(call, "order"));
    return call->at[0]->kind == LX_KIND_SCALAR && call->name[1] == 'd' ? scalar_if_rank_zero(result) : result;
}

/* The array itself where it is laid out so already, and else a copy. */
static lx_value *contiguous(lx_value *array, enum order order) {
    if (order == ORDER_F)
        return reverse_axes(contiguous(reverse_axes(array), ORDER_C));
    return order == ORDER_C ? reshape_array(array, array->shape, COPY_UNLESS_CONTIGUOUS) : array;
}

static lx_value *array(const struct call *call) {
    lx_value *source = call->at[0], *dtype = named(call, "dtype"), *copying = named(call, "copy");
    lx_value *order = named(call, "order"), *least_rank = named(call, "ndmin");
    lx_value *result = dtype ? as_type(source, as_dtype(dtype, LX_F64)) : as_array(source);
    bool is_new = result != source || source->kind != LX_KIND_ARRAY;
    if (is_new && !is_none(copying) && !concrete_truth(copying))
        fail(LX_VALUE_ERROR, "Unable to avoid copy while creating an array as requested");
    result = is_new || concrete_truth(copying) ? copy_in_order(result, order) : contiguous(result, as_order(order));
    int64_t rank = least_rank ? concrete_int(least_rank) : 0;
    return with_rank(result, (int)(rank < 0 ? 0 : rank > LX_MAX_RANK ? LX_MAX_RANK + 1 : rank));
}

static lx_value *as_contiguous(const struct call *call) {
    return contiguous(with_rank(WORD("np.asarray", call->at[0], call->at[1]), 1), call->variant);
}

static lx_value *astype(const struct call *call) {
    lx_value *source = as_array(call->at[0]), *casting = named(call, "casting"), *order = named(call, "order");
    lx_type type = as_dtype(is_none(call->at[1]) ? NULL : call->at[1], LX_F64);
    if (casting)
        require_cast(call->builder, source->type, type, as_casting(casting));
    if (source->kind == LX_KIND_SCALAR)
        return detached(as_type(source, type), LX_KIND_SCALAR);
    if (type == source->type && !concrete_truth(named(call, "copy")))
        return contiguous(source, as_order(order));
    return copy_in_order(as_type(source, type), order);
}

enum filling { FILL_ZEROS, FILL_ONES, FILL_NOTHING, FILL_VALUE };

/* np.full casts as astype does, but a Python int must fit. */
static lx_value *fill_new(const struct call *call, struct exprs shape, lx_type type) {
    lx_graph *builder = call->builder;
    if (call->variant == FILL_NOTHING)
        return make_array(builder, graph_empty(builder->graph, type, shape));
    lx_value *fill = call->variant == FILL_VALUE ? call->at[1] : make_int(builder, call->variant == FILL_ONES);
    fill = fit_value(fill->kind == LX_KIND_NUMBER && is_integer(fill->type) ? fill : as_array(fill), type, shape);
    while (rank_of(fill) > shape.count)
        fill = pick_axis(fill, 0, fixed(builder, 0));
    return filled(builder, shape, type, fill);
}

static lx_value *create(const struct call *call) {
    lx_type type = as_dtype(named(call, "dtype"), call->variant == FILL_VALUE ? as_array(call->at[1])->type : LX_F64);
    return copy_in_order(fill_new(call, as_shape(call->at[0]), type), named(call, "order"));
}

static lx_value *create_like(const struct call *call) {
    lx_value *like = as_array(call->at[0]), *shape = named(call, "shape");
    lx_value *result =
        fill_new(call, shape ? as_shape(shape) : like->shape, as_dtype(named(call, "dtype"), like->type));
    return copy_in_order(result, named(call, "order"));
}

static lx_value *integer_range(lx_value *start, lx_value *stop, lx_value *step) {
    lx_graph *builder = start->builder;
    lx_value *steps_back = WORD("operator.floordiv", WORD("operator.sub", start, stop), step);
    struct expr *size = as_size(WORD("max", WORD("operator.neg", steps_back), make_int(builder, 0)));
    if (is_value(as_index(start), 0) && is_value(as_index(step), 1))
        return counting(builder, size, 0, 1);
    struct expr *offset = expr_multiply(axis_variable(0, size), as_index(step));
    return make_indexed(builder, SHAPE(builder, size), expr_add(as_index(start), offset));
}

static lx_value *counting_range(lx_value *stop) {
    return counting(stop->builder, as_size(WORD("max", stop, make_int(stop->builder, 0))), 0, 1);
}

/* NumPy rounds the first two elements to the type, and steps by their difference. */
static lx_value *stepped_range(lx_value *start, lx_value *stop, lx_value *step, lx_type type) {
    lx_value *steps = WORD("operator.truediv", WORD("operator.sub", stop, start), step);
    lx_value *counter = counting_range(WORD("int", WORD("np.ceil", steps)));
    lx_type working = is_narrow_float(type) ? LX_F32 : type;
    lx_value *first = as_type(as_type(start, type), working);
    lx_value *second = as_type(as_type(WORD("operator.add", start, step), type), working);
    lx_value *offsets = apply_binary(OP_MULTIPLY, as_type(counter, working), apply_binary(OP_SUBTRACT, second, first));
    return as_type(apply_where(apply_int(OP_EQUAL, counter, 1), second, apply_binary(OP_ADD, first, offsets)), type);
}

static lx_value *arange(const struct call *call) {
    lx_graph *builder = call->builder;
    if (!call->at[0] && !call->at[1])
        fail(LX_TYPE_ERROR, "arange() requires stop to be specified");
    lx_value *bounds[] = {call->at[0] && call->at[1] ? call->at[0] : make_int(builder, 0),
                          call->at[1] ? call->at[1] : call->at[0], call->at[2] ? call->at[2] : make_int(builder, 1)};
    lx_type type = LX_I64;
    bool whole = true;
    for (int i = 0; i < COUNT(bounds); i++) {
        type = promote_types(type, as_operand(bounds[i])->type);
        bounds[i] = python_number(bounds[i]);
        whole &= bounds[i]->expr != NULL;
    }
    type = as_dtype(named(call, "dtype"), type);
    if (type == LX_BOOL)
        fail(LX_TYPE_ERROR, "arange() is not supported for bools");
    if (!whole)
        return stepped_range(bounds[0], bounds[1], bounds[2], type);
    bool counts = is_value(bounds[0]->expr, 0) && is_value(bounds[2]->expr, 1);
    if (is_integer(type))
        as_type(bounds[0], type);
    return as_type(counts ? counting_range(bounds[1]) : integer_range(bounds[0], bounds[1], bounds[2]), type);
}

static lx_value *linspace(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *start = as_operand(call->at[0]), *stop = as_operand(call->at[1]);
    lx_type type = common_type(VALUES(start, stop, make_float(builder, 0)));
    struct expr *count = as_size(call->at[2]);
    bool closed = concrete_truth(named(call, "endpoint"));
    struct expr *gaps = expr_offset(count, -closed);
    start = as_type(start, type), stop = as_type(stop, type);
    lx_value *span = apply_binary(OP_SUBTRACT, stop, start), *counter = counting(builder, count, 0, rank_of(span) + 1);
    lx_value *step = apply_size(OP_DIVIDE, span, expr_max(gaps, fixed(builder, 1)));
    lx_value *points = apply_binary(OP_ADD, apply_binary(OP_MULTIPLY, as_type(counter, type), step), start);
    if (closed)
        points = apply_where(apply_size(OP_EQUAL, counter, expr_max(gaps, fixed(builder, 1))), stop, points);
    points = move_axis(points, 0, as_axis(named(call, "axis"), rank_of(points)));
    type = as_dtype(named(call, "dtype"), type);
    points = as_type(is_integer(type) ? apply_ufunc(UFUNC_floor, points, NULL) : points, type);
    if (!concrete_truth(named(call, "retstep")))
        return points;
    step = apply_where(make_number(builder, is_positive(gaps)), step, make_float(builder, NAN));
    return TUPLE(builder, points, scalar_if_rank_zero(step));
}

enum window { HANNING, HAMMING };

static lx_value *window(const struct call *call) {
    static const double weights[][2] = {[HANNING] = {0.5, 0.5}, [HAMMING] = {0.54, 0.46}};
    lx_graph *builder = call->builder;
    lx_value *places = counting_range(make_number(builder, as_index(call->at[0])));
    struct expr *gaps = expr_offset(size_along(places, 0), -1);
    lx_value *angles = apply_size(OP_SUBTRACT, apply_int(OP_MULTIPLY, places, 2), gaps);
    angles = apply_size(OP_DIVIDE, apply_binary(OP_MULTIPLY, angles, make_float(builder, M_PI)),
                        expr_max(gaps, fixed(builder, 1)));
    lx_value *wave =
        apply_binary(OP_MULTIPLY, apply_unary(OP_COS, angles), make_float(builder, weights[call->variant][1]));
    return apply_binary(OP_ADD, wave, make_float(builder, weights[call->variant][0]));
}

/* Where column - row is `k` (eye), or at most `k` (tri). */
static lx_value *band(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *width = named(call, "M"), *k = named(call, "k"), *order = named(call, "order");
    struct exprs shape = call->variant == OP_LESS_EQUAL
                             ? triangle_shape(call->at[0], width)
                             : as_shape(TUPLE(builder, call->at[0], width ? width : call->at[0]));
    struct expr *offset = expr_subtract(axis_variable(1, shape.items[1]), axis_variable(0, shape.items[0]));
    struct expr *inside = expr_apply(call->variant, LX_BOOL, offset, k ? as_index(k) : fixed(builder, 0), NULL);
    return copy_in_order(as_type(make_indexed(builder, shape, inside), as_dtype(named(call, "dtype"), LX_F64)), order);
}

/* A rank-1 array along one axis of `rank`. */
static lx_value *along(lx_value *array, int axis, int rank) {
    require_rank(rank);
    return insert_axes(array, axis_range(0, rank) & ~axis_bit(axis));
}

static lx_value *meshgrid(const struct call *call) {
    int rank = call->at[0]->count;
    bool swaps = CHOICE(named(call, "indexing"), "indexing", "ij", "xy") && rank > 1;
    lx_value *grids = make_sequence(call->builder, LX_KIND_TUPLE, rank, NULL);
    struct exprs shape = NO_AXES;
    for (int i = 0; i < rank; i++) {
        grids->items[i] = along(WORD("np.ravel", call->at[0]->items[i]), swaps && i < 2 ? 1 - i : i, rank);
        shape = common_shape(call->builder, shape, grids->items[i]->shape);
    }
    for (int i = 0; i < rank; i++) {
        if (!concrete_truth(named(call, "sparse")))
            grids->items[i] = broadcast_view(grids->items[i], shape);
        if (concrete_truth(named(call, "copy")))
            grids->items[i] = in_c_order(copy_of(grids->items[i]));
    }
    return grids;
}

static lx_value *open_mesh(const struct call *call) {
    lx_value *grids = make_sequence(call->builder, LX_KIND_TUPLE, call->at[0]->count, NULL);
    for (int i = 0; i < grids->count; i++) {
        lx_value *index = call->at[0]->items[i];
        index = is_sequence(index) && index->count == 0 ? as_type(index, LX_I64) : as_array(index);
        require_dimensions(call, index, 1, 1);
        grids->items[i] = along(index->type == LX_BOOL ? flat_nonzero(index) : index, i, grids->count);
    }
    return grids;
}

static lx_value *indices(const struct call *call) {
    struct exprs shape = as_shape(call->at[0]);
    lx_type type = as_dtype(call->at[1], LX_I64);
    bool sparse = concrete_truth(call->at[2]);
    lx_value *grids = make_sequence(call->builder, LX_KIND_TUPLE, shape.count, NULL);
    for (int axis = 0; axis < shape.count; axis++) {
        lx_value *grid = as_type(counting(call->builder, shape.items[axis], axis, shape.count), type);
        grids->items[axis] = sparse ? grid : broadcast_view(grid, shape);
    }
    return sparse ? grids : in_c_order(as_type(grids, type));
}

/* `device` is not looked at: a new array is made where the arguments are. */
#define LIKE "dtype=None, order='K', subok=True, shape=None, *, device=None"

static const struct word words[] = {
    ROW("np.array", "object, dtype=None, *, copy=True, order='K', subok=False, ndmin=0", array),
    ROW("np.asarray", "a, dtype=None, order=None, *, copy=None, device=None", array),
    ROW("np.asanyarray", "a, dtype=None, order=None, *, copy=None, device=None", array),
    ROW("np.ascontiguousarray", "a, dtype=None", as_contiguous, ORDER_C),
    ROW("np.asfortranarray", "a, dtype=None", as_contiguous, ORDER_F),
    ROW("np.copy", "a, order='K', subok=False", copy),
    ROW("ndarray.copy", "a, order='C'", copy),
    ROW("np.astype", "x, dtype, *, copy=True, device=None", astype),
    ROW("ndarray.astype", "a, dtype, order='K', casting='unsafe', subok=True, copy=True", astype),
    ROW("np.zeros", "shape, dtype=None, order='C', *, device=None", create, FILL_ZEROS),
    ROW("np.ones", "shape, dtype=None, order='C', *, device=None", create, FILL_ONES),
    ROW("np.empty", "shape, dtype=None, order='C', *, device=None", create, FILL_NOTHING),
    ROW("np.full", "shape, fill_value, dtype=None, order='C', *, device=None", create, FILL_VALUE),
    ROW("np.zeros_like", "a, " LIKE, create_like, FILL_ZEROS),
    ROW("np.ones_like", "a, " LIKE, create_like, FILL_ONES),
    ROW("np.empty_like", "prototype, " LIKE, create_like, FILL_NOTHING),
    ROW("np.full_like", "a, fill_value, " LIKE, create_like, FILL_VALUE),
    ROW("np.arange", "start=None, stop=None, step=None, dtype=None, *, device=None", arange),
    ROW("np.linspace", "start, stop, num=50, endpoint=True, retstep=False, dtype=None, axis=0, *, device=None",
        linspace),
    ROW("np.hanning", "M", window, HANNING),
    ROW("np.hamming", "M", window, HAMMING),
    ROW("np.eye", "N, M=None, k=0, dtype=None, order='C', *, device=None", band, OP_EQUAL),
    ROW("np.identity", "n, dtype=None", band, OP_EQUAL),
    ROW("np.tri", "N, M=None, k=0, dtype=None", band, OP_LESS_EQUAL),
    ROW("np.meshgrid", "*xi, copy=True, sparse=False, indexing='xy'", meshgrid),
    ROW("np.ix_", "*args", open_mesh),
    ROW("np.indices", "dimensions, dtype=None, sparse=False", indices),
};
SECTION(creation);
