/* Operators that read or write by index or by mask. */
#include "frontend/onnx/importer.h"

static lx_value *index_input(struct importer *importer, int position) {
    lx_value *indices = input(importer, position);
    if (!is_integer(lx_value_type(indices)))
        reject_node(importer, LX_TYPE_ERROR, "indices must be integers, not %s", lx_type_name(lx_value_type(indices)));
    return indices;
}

static int axis_attribute(struct importer *importer, int64_t otherwise) {
    return checked_axis(importer, int_attribute(importer, "axis", otherwise), rank_of(input(importer, 0)));
}

static lx_value *gather(struct importer *importer) {
    return along(importer, input(importer, 0), axis_attribute(importer, 0), index_input(importer, 1));
}

/* The index of the Elements operators: `indices` on one axis, and each element's own position on the others. */
static lx_value *elements_index(struct importer *importer) {
    lx_value *indices = index_input(importer, 1);
    struct values index = shape_of(importer, indices);
    int axis = axis_attribute(importer, 0);
    if (index.count != rank_of(input(importer, 0)))
        reject_node(importer, LX_VALUE_ERROR, "the data and the indices must have one rank");
    for (int i = 0; i < index.count; i++)
        index.items[i] = i == axis ? indices : positions(importer, index.items[i], i, index.count);
    return tuple_of(importer, index);
}

/* The index of the ND operators: each element's own position on the batch axes, then the last axis of `indices`. */
static lx_value *tuples_index(struct importer *importer, int64_t batch_axes) {
    lx_value *indices = index_input(importer, 1);
    struct values sizes = shape_of(importer, indices), data_sizes = shape_of(importer, input(importer, 0));
    int last = sizes.count - 1;
    int64_t depth = last < 0 ? 0 : settled(importer, sizes.items[last]);
    if (batch_axes < 0 || batch_axes > last || batch_axes + depth > data_sizes.count)
        reject_node(importer, LX_VALUE_ERROR, "the indices do not fit the rank of the data");
    struct values index = values_create(importer, (int)(batch_axes + depth));
    for (int i = 0; i < batch_axes; i++) {
        require(importer, NUMPY("operator.eq", sizes.items[i], data_sizes.items[i]), "the batch sizes differ");
        index.items[i] = positions(importer, sizes.items[i], i, last);
    }
    for (int i = 0; i < depth; i++)
        index.items[batch_axes + i] = along(importer, indices, last, INT(i));
    return tuple_of(importer, index);
}

static lx_value *gather_elements(struct importer *importer) {
    return NUMPY("operator.getitem", input(importer, 0), elements_index(importer));
}

static lx_value *gather_nd(struct importer *importer) {
    lx_value *index = tuples_index(importer, int_attribute(importer, "batch_dims", 0));
    if (!lx_value_length(index))
        reject_node(importer, LX_VALUE_ERROR, "the last axis of the indices is empty");
    return NUMPY("operator.getitem", input(importer, 0), index);
}

/* Writes to base[index], where `base` is the result or a view of it. */
static void scatter_into(struct importer *importer, lx_value *base, lx_value *index, lx_value *updates,
                         const char *function) {
    if (lx_value_length(index)) {
        NUMPY(function, base, index, updates);
        return;
    }
    /* Each empty tuple addresses the whole tensor. */
    struct values sizes = shape_of(importer, input(importer, 1));
    sizes.count--;
    lx_value *zeros = NUMPY("np.zeros", tuple_of(importer, sizes), lx_dtype(importer->graph, LX_I64));
    NUMPY(function, NUMPY("operator.getitem", base, NONE), zeros, updates);
}

static lx_value *scatter_mean(struct importer *importer, lx_value *index) {
    lx_type type = lx_value_type(input(importer, 0));
    lx_type wide = !is_integer(type) ? LX_F64 : is_signed(type) ? LX_I64 : LX_U64;
    lx_value *sums = NUMPY("ndarray.copy", cast_to(importer, input(importer, 0), wide));
    lx_value *counts = NUMPY("np.ones_like", sums);
    scatter_into(importer, sums, index, cast_to(importer, input(importer, 2), wide), "np.add.at");
    scatter_into(importer, counts, index, INT(1), "np.add.at");
    return cast_to(importer, NUMPY(is_integer(type) ? "np.floor_divide" : "np.divide", sums, counts), type);
}

static lx_value *scatter(struct importer *importer, lx_value *index) {
    static const char *const reductions[] = {"none", "add", "mul", "max", "min", "mean", NULL};
    static const char *const functions[] = {"operator.setitem", "np.add.at", "np.multiply.at", "np.maximum.at",
                                            "np.minimum.at"};
    int reduction = choice_attribute(importer, "reduction", reductions);
    if (reduction == COUNT(functions))
        return scatter_mean(importer, index);
    lx_value *result = NUMPY("ndarray.copy", input(importer, 0));
    scatter_into(importer, result, index, input(importer, 2), functions[reduction]);
    return result;
}

static lx_value *scatter_elements(struct importer *importer) {
    return scatter(importer, elements_index(importer));
}

static lx_value *scatter_nd(struct importer *importer) {
    return scatter(importer, tuples_index(importer, 0));
}

static lx_value *tensor_scatter(struct importer *importer) {
    lx_value *cache = NUMPY("ndarray.copy", input(importer, 0)), *update = input(importer, 1);
    int axis = axis_attribute(importer, -2);
    if (axis == 0 || rank_of(update) != rank_of(cache))
        reject_node(importer, LX_VALUE_ERROR, "the update must have the cache's rank, and axis 0 is the batch");
    struct values sizes = shape_of(importer, cache);
    lx_value *slots = positions(importer, shape_of(importer, update).items[axis], 1, 2);
    if (optional_input(importer, 2))
        slots = NUMPY("np.add", along(importer, index_input(importer, 2), 1, NONE), slots);
    if (choice_attribute(importer, "mode", (const char *[]){"linear", "circular", NULL}))
        slots = NUMPY("np.remainder", slots, sizes.items[axis]);
    lx_value *index = tuple_of(importer, VALUES(positions(importer, sizes.items[0], 0, 2), slots));
    NUMPY("operator.setitem", NUMPY("np.moveaxis", cache, INT(axis), INT(1)), index,
          NUMPY("np.moveaxis", update, INT(axis), INT(1)));
    return cache;
}

static lx_value *non_zero(struct importer *importer) {
    return NUMPY("np.transpose", NUMPY("np.argwhere", input(importer, 0)));
}

static lx_value *compress(struct importer *importer) {
    lx_value *axis = attribute(importer, "axis") ? INT(axis_attribute(importer, 0)) : NONE;
    return NUMPY("np.compress", input(importer, 1), input(importer, 0), axis);
}

static lx_value *unique(struct importer *importer) {
    lx_value *yes = built(importer, lx_bool(importer->graph, true));
    int axis = attribute(importer, "axis") ? axis_attribute(importer, 0) : -1;
    lx_value *found = NUMPY("np.unique", input(importer, 0), yes, yes, yes, axis < 0 ? NONE : INT(axis));
    lx_value *values = lx_value_item(found, 0), *firsts = lx_value_item(found, 1), *counts = lx_value_item(found, 3);
    lx_value *inverse = NUMPY("np.ravel", lx_value_item(found, 2));
    if (!int_attribute(importer, "sorted", 1)) {
        lx_value *order = NUMPY("np.argsort", firsts);
        values = along(importer, values, axis < 0 ? 0 : axis, order);
        firsts = along(importer, firsts, 0, order);
        counts = along(importer, counts, 0, order);
        inverse = along(importer, NUMPY("np.argsort", order), 0, inverse);
    }
    set_output(importer, 1, firsts);
    set_output(importer, 2, inverse);
    set_output(importer, 3, counts);
    return values;
}

static lx_value *one_hot(struct importer *importer) {
    lx_value *indices = cast_to(importer, input(importer, 0), LX_I64), *values = input(importer, 2);
    lx_value *depth = NUMPY("int", cast_to(importer, scalar_of(importer, input(importer, 1)), LX_I64));
    int rank = rank_of(indices) + 1, axis = checked_axis(importer, int_attribute(importer, "axis", -1), rank);
    require(importer, NUMPY("operator.ge", depth, INT(0)), "the depth is negative");
    if (importer->model->opset >= 11)
        indices = NUMPY("np.where", NUMPY("np.less", indices, INT(0)), NUMPY("np.add", indices, depth), indices);
    lx_value *hot =
        NUMPY("np.equal", NUMPY("np.expand_dims", indices, INT(axis)), positions(importer, depth, axis, rank));
    return NUMPY("np.where", hot, along(importer, values, 0, INT(1)), along(importer, values, 0, INT(0)));
}

static lx_value *reverse_sequence(struct importer *importer) {
    lx_value *data = input(importer, 0), *lengths = index_input(importer, 1);
    int64_t time = int_attribute(importer, "time_axis", 0), batch = int_attribute(importer, "batch_axis", 1);
    if (rank_of(data) < 2 || rank_of(lengths) != 1 || (time != 0 && time != 1) || batch != 1 - time)
        reject_node(importer, LX_VALUE_ERROR, "the batch and time axes must be the first two, with a length per batch");
    struct values sizes = shape_of(importer, data), index = values_create(importer, 2);
    require(importer, NUMPY("np.greater_equal", lengths, INT(0)), "the length of a sequence is negative");
    lengths = NUMPY("np.expand_dims", lengths, INT(time));
    lx_value *step = positions(importer, sizes.items[time], (int)time, 2);
    lx_value *mirrored = NUMPY("np.subtract", NUMPY("np.subtract", lengths, INT(1)), step);
    index.items[time] = NUMPY("np.where", NUMPY("np.less", step, lengths), mirrored, step);
    index.items[batch] = positions(importer, sizes.items[batch], (int)batch, 2);
    return NUMPY("operator.getitem", data, tuple_of(importer, index));
}

const struct onnx_operator onnx_indexing_operators[] = {
    {"Compress", 9, compress, NULL},
    {"Gather", 1, gather, NULL},
    {"GatherElements", 11, gather_elements, NULL},
    {"GatherND", 11, gather_nd, NULL},
    {"NonZero", 9, non_zero, NULL},
    {"OneHot", 9, one_hot, NULL},
    {"ReverseSequence", 10, reverse_sequence, NULL},
    {"Scatter", 9, scatter_elements, NULL},
    {"ScatterElements", 11, scatter_elements, NULL},
    {"ScatterND", 11, scatter_nd, NULL},
    {"TensorScatter", 24, tensor_scatter, NULL},
    {"Unique", 11, unique, NULL},
    {0},
};
