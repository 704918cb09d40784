/* Operators that make tensors, or rearrange them without looking at their elements. */
#include "frontend/onnx/importer.h"

static lx_value *identity(struct importer *importer) {
    return input(importer, 0);
}

static lx_value *constant_of(struct importer *importer, lx_array array) {
    return built(importer, lx_constant(importer->graph, &array));
}

static lx_value *constant(struct importer *importer) {
    const Onnx__AttributeProto *value = attribute(importer, "value");
    if (value && value->t)
        return constant_of(importer, onnx_array(importer->model, value->t));
    if ((value = attribute(importer, "value_int")))
        return cast_to(importer, INT(value->i), LX_I64);
    if (attribute(importer, "value_float"))
        return cast_to(importer, float_attribute(importer, "value_float", 0), LX_F32);
    if ((value = attribute(importer, "value_ints")))
        return constant_of(importer, lx_array_of(value->ints, LX_I64, 1, &(int64_t){(int64_t)value->n_ints}));
    if ((value = attribute(importer, "value_floats")))
        return constant_of(importer, lx_array_of(value->floats, LX_F32, 1, &(int64_t){(int64_t)value->n_floats}));
    reject_node(importer, LX_UNSUPPORTED, "only dense numeric constants are supported");
}

static lx_value *constant_of_shape(struct importer *importer) {
    lx_value *value = attribute(importer, "value") ? constant(importer) : cast_to(importer, INT(0), LX_F32);
    return NUMPY("np.broadcast_to", scalar_of(importer, value),
                 tuple_of(importer, integers_of(importer, input(importer, 0))));
}

static int clamped_axis(int64_t axis, int rank) {
    return axis < -rank ? 0 : axis < 0 ? (int)axis + rank : axis < rank ? (int)axis : rank;
}

static lx_value *shape(struct importer *importer) {
    struct values sizes = shape_of(importer, input(importer, 0));
    int start = clamped_axis(int_attribute(importer, "start", 0), sizes.count);
    int end = clamped_axis(int_attribute(importer, "end", sizes.count), sizes.count);
    struct values part = {end > start ? end - start : 0, sizes.items + start};
    return NUMPY("np.array", tuple_of(importer, part), lx_dtype(importer->graph, LX_I64));
}

static lx_value *size(struct importer *importer) {
    return NUMPY("ndarray.size", input(importer, 0));
}

static lx_value *range(struct importer *importer) {
    lx_type type = lx_value_type(input(importer, 0));
    lx_type wide = is_integer(type) ? LX_I64 : is_narrow_float(type) ? LX_F32 : type;
    lx_value *bounds[3];
    for (int i = 0; i < 3; i++)
        bounds[i] = cast_to(importer, scalar_of(importer, input(importer, i)), wide);
    require(importer, NUMPY("np.not_equal", bounds[2], INT(0)), "the step of a range must not be zero");
    if (is_integer(type))
        return cast_to(importer,
                       NUMPY("np.arange", NUMPY("int", bounds[0]), NUMPY("int", bounds[1]), NUMPY("int", bounds[2])),
                       type);
    lx_value *steps = NUMPY("np.ceil", NUMPY("np.divide", NUMPY("np.subtract", bounds[1], bounds[0]), bounds[2]));
    lx_value *counter = NUMPY("np.arange", NUMPY("int", cast_to(importer, steps, LX_I64)));
    lx_value *offsets = NUMPY("np.multiply", cast_to(importer, counter, wide), bounds[2]);
    return cast_to(importer, NUMPY("np.add", bounds[0], offsets), type);
}

static lx_value *eye_like(struct importer *importer) {
    lx_value *like = input(importer, 0);
    struct values sizes = shape_of(importer, like);
    if (sizes.count != 2)
        reject_node(importer, LX_VALUE_ERROR, "the input must have rank 2");
    lx_type type = onnx_type(importer->model, int_attribute(importer, "dtype", types[lx_value_type(like)].onnx_code));
    return NUMPY("np.eye", sizes.items[0], sizes.items[1], INT(int_attribute(importer, "k", 0)),
                 lx_dtype(importer->graph, type));
}

/* A size that is known only at run time may be the -1, so it is inferred here rather than by reshape. */
static void infer_run_time_size(struct importer *importer, lx_value *data, struct values sizes) {
    lx_value *others = NUMPY("max", NUMPY("abs", product_of(importer, sizes, 0, sizes.count)), INT(1));
    lx_value *inferred = NUMPY("operator.floordiv", NUMPY("ndarray.size", data), others);
    for (int i = 0; i < sizes.count; i++) {
        lx_value *given = sizes.items[i];
        require(importer, NUMPY("operator.ge", given, INT(-1)), "a size in a new shape is below -1");
        sizes.items[i] = NUMPY("max", either(importer, NUMPY("operator.eq", given, INT(-1)), inferred, given), INT(0));
    }
}

static lx_value *reshape(struct importer *importer) {
    lx_value *data = input(importer, 0);
    struct values old = shape_of(importer, data), sizes = integers_of(importer, input(importer, 1));
    bool keeps_zeros = int_attribute(importer, "allowzero", 0), signs_known = true, negative = false;
    for (int i = 0; i < sizes.count; i++) {
        lx_value *given = sizes.items[i];
        signs_known = signs_known && lx_value_constant(NUMPY("operator.lt", given, INT(0)), &negative);
        if (!keeps_zeros && i < old.count)
            sizes.items[i] = either(importer, NUMPY("operator.eq", given, INT(0)), old.items[i], given);
    }
    if (!signs_known)
        infer_run_time_size(importer, data, sizes);
    return reshaped(importer, data, sizes);
}

static lx_value *flatten(struct importer *importer) {
    struct values old = shape_of(importer, input(importer, 0));
    int64_t given = int_attribute(importer, "axis", 1);
    int axis = given == old.count ? old.count : checked_axis(importer, given, old.count);
    return reshaped(importer, input(importer, 0),
                    VALUES(product_of(importer, old, 0, axis), product_of(importer, old, axis, old.count)));
}

static lx_value *transpose(struct importer *importer) {
    struct values order = integer_list(importer, "perm", -1);
    return NUMPY("np.transpose", input(importer, 0), order.items ? tuple_of(importer, order) : NONE);
}

static lx_value *settled_tuple(struct importer *importer, struct values list) {
    for (int i = 0; i < list.count; i++)
        list.items[i] = INT(settled(importer, list.items[i]));
    return tuple_of(importer, list);
}

static lx_value *squeeze(struct importer *importer) {
    struct values axes = integer_list(importer, "axes", 1);
    return NUMPY("np.squeeze", input(importer, 0), axes.items ? settled_tuple(importer, axes) : NONE);
}

static lx_value *unsqueeze(struct importer *importer) {
    return NUMPY("np.expand_dims", input(importer, 0), settled_tuple(importer, integer_list(importer, "axes", 1)));
}

static lx_value *expand(struct importer *importer) {
    struct values old = shape_of(importer, input(importer, 0)), given = integers_of(importer, input(importer, 1));
    struct values sizes = old.count > given.count ? old : given;
    for (int back = 1; back <= old.count && back <= given.count; back++) {
        lx_value *was = old.items[old.count - back], *wanted = given.items[given.count - back];
        sizes.items[sizes.count - back] = either(importer, NUMPY("operator.eq", wanted, INT(1)), was, wanted);
    }
    return NUMPY("np.broadcast_to", input(importer, 0), tuple_of(importer, sizes));
}

static lx_value *tile(struct importer *importer) {
    struct values repeats = integers_of(importer, input(importer, 1));
    if (repeats.count != rank_of(input(importer, 0)))
        reject_node(importer, LX_VALUE_ERROR, "there must be one repeat count for each axis");
    return NUMPY("np.tile", input(importer, 0), tuple_of(importer, repeats));
}

static lx_value *concat(struct importer *importer) {
    struct values parts = values_create(importer, (int)importer->node->n_input);
    for (int i = 0; i < parts.count; i++)
        parts.items[i] = input(importer, i);
    return NUMPY("np.concatenate", tuple_of(importer, parts), INT(required_int(importer, "axis")));
}

static lx_value *split(struct importer *importer) {
    lx_value *data = input(importer, 0), *first = data;
    int axis = checked_axis(importer, int_attribute(importer, "axis", 0), rank_of(data));
    int count = (int)importer->node->n_output;
    struct values lengths = integer_list(importer, "split", 1);
    if (!count || (lengths.items && lengths.count != count) || int_attribute(importer, "num_outputs", count) != count)
        reject_node(importer, LX_VALUE_ERROR, "there must be one part for each output");
    lx_value *total = shape_of(importer, data).items[axis], *begin = INT(0);
    lx_value *even = NUMPY("operator.floordiv", NUMPY("operator.add", total, INT(count - 1)), INT(count));
    for (int i = 0; i < count; i++) {
        lx_value *end = NUMPY("operator.add", begin, lengths.items ? lengths.items[i] : even);
        require(importer, NUMPY("operator.le", begin, end), "the length of a part is negative");
        lx_value *part = along(importer, data, axis, slice_of(importer, begin, end, NULL));
        if (i == 0)
            first = part;
        else
            set_output(importer, i, part);
        begin = end;
    }
    if (lengths.items)
        require(importer, NUMPY("operator.eq", begin, total), "the parts do not add up to the size of the axis");
    return first;
}

/* The axes that an optional list names, or else the first `otherwise`. Returns how many. */
static int listed_axes(struct importer *importer, int position, int otherwise, int rank, int *axes) {
    struct values list = integer_list(importer, "axes", position);
    if (list.items) {
        checked_axes(importer, list, rank, axes);
        return list.count;
    }
    for (int i = 0; i < otherwise; i++)
        axes[i] = checked_axis(importer, i, rank);
    return otherwise;
}

static lx_value *slice(struct importer *importer) {
    lx_value *data = input(importer, 0);
    struct values starts = integer_list(importer, "starts", 1), ends = integer_list(importer, "ends", 2);
    struct values steps = integer_list(importer, "steps", 4), sizes = shape_of(importer, data);
    int axes[LX_MAX_RANK], count = listed_axes(importer, 3, starts.count, sizes.count, axes);
    if (!starts.items || starts.count != count || ends.count != count || (steps.items && steps.count != count))
        reject_node(importer, LX_VALUE_ERROR, "starts, ends, axes and steps must be of one length");
    for (int i = 0; i < count; i++) {
        int64_t step = steps.items ? settled(importer, steps.items[i]) : 1;
        lx_value *start = starts.items[i];
        /* Going backwards from before the first element, ONNX takes that element, where Python takes none. */
        if (step < 0)
            start = NUMPY("max", start, NUMPY("operator.neg", sizes.items[axes[i]]));
        data = along(importer, data, axes[i], slice_of(importer, start, ends.items[i], INT(step)));
    }
    return data;
}

/* Negative pads crop. */
static lx_value *cropped(struct importer *importer, lx_value *data, struct values pads, const int *axes) {
    for (int i = 0, count = pads.count / 2; i < count; i++) {
        lx_value *size = shape_of(importer, data).items[axes[i]];
        lx_value *begin = NUMPY("operator.neg", NUMPY("min", pads.items[i], INT(0)));
        lx_value *end = NUMPY("operator.add", size, NUMPY("min", pads.items[count + i], INT(0)));
        require(importer, NUMPY("operator.le", begin, end), "negative pads remove more than the whole axis");
        data = along(importer, data, axes[i], slice_of(importer, begin, end, NULL));
    }
    return data;
}

static lx_value *pad(struct importer *importer) {
    static const char *const modes[] = {"constant", "reflect", "edge", "wrap", NULL};
    int mode = choice_attribute(importer, "mode", modes);
    lx_value *data = input(importer, 0), *zero = INT(0);
    struct values pads = integer_list(importer, "pads", 1), widths = values_create(importer, rank_of(data));
    int axes[LX_MAX_RANK] = {0}, count = listed_axes(importer, 3, widths.count, widths.count, axes);
    if (pads.count != 2 * count)
        reject_node(importer, LX_VALUE_ERROR, "there must be two pads for each axis");
    for (int axis = 0; axis < widths.count; axis++)
        widths.items[axis] = tuple_of(importer, VALUES(zero, zero));
    for (int i = 0; i < count; i++)
        widths.items[axes[i]] =
            tuple_of(importer, VALUES(NUMPY("max", pads.items[i], zero), NUMPY("max", pads.items[count + i], zero)));
    if (!widths.count)
        return data;
    if (mode != 0)
        return NUMPY("np.pad", cropped(importer, data, pads, axes), tuple_of(importer, widths),
                     string_of(importer, modes[mode]));
    lx_value *fill = optional_input(importer, 2);
    fill = fill ? scalar_of(importer, fill) : float_attribute(importer, "value", 0);
    return cropped(importer, NUMPY("np.pad constant_values", data, tuple_of(importer, widths), fill), pads, axes);
}

static lx_value *permuted(struct importer *importer, lx_value *data, struct values split_shape, const char *order) {
    struct values axes = values_create(importer, split_shape.count);
    for (int i = 0; i < axes.count; i++)
        axes.items[i] = INT(order[i] - '0');
    return NUMPY("np.transpose", reshaped(importer, data, split_shape), tuple_of(importer, axes));
}

struct blocks {
    lx_value *batch, *channels, *height, *width, *side, *area;
    bool channels_first; /* within the channel axis */
};

static struct blocks blocks_of(struct importer *importer) {
    struct values sizes = shape_of(importer, input(importer, 0));
    int64_t side = required_int(importer, "blocksize");
    if (sizes.count != 4 || side < 1 || side > INT16_MAX)
        reject_node(importer, LX_VALUE_ERROR, "the input must have rank 4, and the block size be from 1 to 32767");
    bool channels_first = choice_attribute(importer, "mode", (const char *[]){"DCR", "CRD", NULL});
    return (struct blocks){sizes.items[0], sizes.items[1],   sizes.items[2], sizes.items[3],
                           INT(side),      INT(side * side), channels_first};
}

static lx_value *depth_to_space(struct importer *importer) {
    struct blocks b = blocks_of(importer);
    lx_value *data = input(importer, 0), *depth = NUMPY("operator.floordiv", b.channels, b.area);
    data = b.channels_first
               ? permuted(importer, data, VALUES(b.batch, depth, b.side, b.side, b.height, b.width), "014253")
               : permuted(importer, data, VALUES(b.batch, b.side, b.side, depth, b.height, b.width), "034152");
    lx_value *height = NUMPY("operator.mul", b.height, b.side), *width = NUMPY("operator.mul", b.width, b.side);
    return reshaped(importer, data, VALUES(b.batch, depth, height, width));
}

static lx_value *space_to_depth(struct importer *importer) {
    struct blocks b = blocks_of(importer);
    lx_value *height = NUMPY("operator.floordiv", b.height, b.side);
    lx_value *width = NUMPY("operator.floordiv", b.width, b.side);
    lx_value *data = permuted(importer, input(importer, 0), VALUES(b.batch, b.channels, height, b.side, width, b.side),
                              b.channels_first ? "013524" : "035124");
    return reshaped(importer, data, VALUES(b.batch, NUMPY("operator.mul", b.channels, b.area), height, width));
}

static lx_value *trilu(struct importer *importer) {
    lx_value *offset = optional_input(importer, 1);
    return NUMPY(int_attribute(importer, "upper", 1) ? "np.triu" : "np.tril", input(importer, 0),
                 offset ? NUMPY("int", scalar_of(importer, offset)) : INT(0));
}

const struct onnx_operator onnx_layout_operators[] = {
    {"Concat", 4, concat, NULL},
    {"Constant", 1, constant, NULL},
    {"ConstantOfShape", 9, constant_of_shape, NULL},
    {"DepthToSpace", 1, depth_to_space, NULL},
    {"Expand", 8, expand, NULL},
    {"EyeLike", 9, eye_like, NULL},
    {"Flatten", 1, flatten, NULL},
    {"Identity", 1, identity, NULL},
    {"Pad", 2, pad, NULL},
    {"Range", 11, range, NULL},
    {"Reshape", 5, reshape, NULL},
    {"Shape", 1, shape, NULL},
    {"Size", 1, size, NULL},
    {"Slice", 1, slice, NULL},
    {"SpaceToDepth", 1, space_to_depth, NULL},
    {"Split", 2, split, NULL},
    {"Squeeze", 1, squeeze, NULL},
    {"Tile", 6, tile, NULL},
    {"Transpose", 1, transpose, NULL},
    {"Trilu", 14, trilu, NULL},
    {"Unsqueeze", 1, unsqueeze, NULL},
    {0},
};
