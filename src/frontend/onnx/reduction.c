/* Operators that combine or order the elements along axes. */
#include "frontend/onnx/importer.h"

#include <math.h>
#include <string.h>

static lx_value *keepdims(struct importer *importer) {
    return built(importer, lx_bool(importer->graph, int_attribute(importer, "keepdims", 1)));
}

/* The axes of a Reduce operator, as NumPy's argument. */
static lx_value *reduced_axes(struct importer *importer) {
    struct values list = integer_list(importer, "axes", 1);
    if (!list.count && !int_attribute(importer, "noop_with_empty_axes", 0))
        return NONE;
    int axes[LX_MAX_RANK];
    checked_axes(importer, list, rank_of(input(importer, 0)), axes);
    for (int i = 0; i < list.count; i++)
        list.items[i] = INT(axes[i]);
    return tuple_of(importer, list);
}

static lx_value *sum_of(struct importer *importer, lx_value *terms) {
    return NUMPY("np.sum axis keepdims", terms, reduced_axes(importer), keepdims(importer));
}

static lx_value *as_input_type(struct importer *importer, lx_value *result) {
    return cast_to(importer, result, lx_value_type(input(importer, 0)));
}

/* The input, in a type where sums of narrow floats do not overflow. */
static lx_value *wide_input(struct importer *importer) {
    lx_value *x = input(importer, 0);
    return is_narrow_float(lx_value_type(x)) ? cast_to(importer, x, LX_F32) : x;
}

static lx_value *float_input(struct importer *importer) {
    lx_value *x = wide_input(importer);
    return is_float(lx_value_type(x)) ? x : cast_to(importer, x, LX_F64);
}

static lx_value *reduce(struct importer *importer) {
    return as_input_type(
        importer, NUMPY(importer->row->function, wide_input(importer), reduced_axes(importer), keepdims(importer)));
}

/* The least or greatest value of a type, which is what ONNX gives for a reduction over nothing. */
static lx_value *extreme(struct importer *importer, lx_type type, bool greatest) {
    if (is_float(type))
        return built(importer, lx_float(importer->graph, greatest ? INFINITY : -INFINITY));
    if (!is_signed(type))
        return cast_to(importer, INT(greatest ? -1 : 0), type);
    int64_t largest = (int64_t)(UINT64_MAX >> (65 - 8 * types[type].size));
    return INT(greatest ? largest : ~largest);
}

static lx_value *reduce_extreme(struct importer *importer) {
    lx_value *x = input(importer, 0);
    bool least = strcmp(importer->row->name, "ReduceMin") == 0;
    return NUMPY(importer->row->function, x, reduced_axes(importer), keepdims(importer),
                 extreme(importer, lx_value_type(x), least));
}

static lx_value *reduce_l1(struct importer *importer) {
    return as_input_type(importer, sum_of(importer, NUMPY("np.abs", wide_input(importer))));
}

static lx_value *sum_of_squares(struct importer *importer, lx_value *x) {
    return sum_of(importer, NUMPY("np.multiply", x, x));
}

static lx_value *reduce_sum_square(struct importer *importer) {
    return as_input_type(importer, sum_of_squares(importer, wide_input(importer)));
}

static lx_value *reduce_l2(struct importer *importer) {
    return as_input_type(importer, NUMPY("np.sqrt", sum_of_squares(importer, float_input(importer))));
}

static lx_value *reduce_log_sum(struct importer *importer) {
    return as_input_type(importer, NUMPY("np.log", sum_of(importer, float_input(importer))));
}

/* The greatest element along axes, to be taken from each before exp so that it cannot overflow. */
static lx_value *peak_of(struct importer *importer, lx_value *x, lx_value *axes) {
    lx_value *peak = NUMPY("np.max axis keepdims initial", x, axes, lx_bool(importer->graph, true),
                           extreme(importer, lx_value_type(x), false));
    return NUMPY("np.where", NUMPY("np.isfinite", peak), peak, INT(0));
}

static lx_value *reduce_log_sum_exp(struct importer *importer) {
    lx_value *x = float_input(importer);
    lx_value *peak = peak_of(importer, x, reduced_axes(importer));
    lx_value *logarithm = NUMPY("np.log", sum_of(importer, NUMPY("np.exp", NUMPY("np.subtract", x, peak))));
    return as_input_type(importer,
                         NUMPY("np.add", logarithm, NUMPY("np.reshape", peak, NUMPY("ndarray.shape", logarithm))));
}

/* Before opset 13, Softmax covers every axis from the given one on. */
static lx_value *softmax_axes(struct importer *importer) {
    bool trailing = importer->model->opset < 13;
    int rank = rank_of(input(importer, 0));
    int axis = checked_axis(importer, int_attribute(importer, "axis", trailing ? 1 : -1), rank);
    struct values axes = values_create(importer, trailing ? rank - axis : 1);
    for (int i = 0; i < axes.count; i++)
        axes.items[i] = INT(axis + i);
    return tuple_of(importer, axes);
}

static lx_value *below_peak(struct importer *importer) {
    lx_value *x = float_input(importer);
    return NUMPY("np.subtract", x, peak_of(importer, x, softmax_axes(importer)));
}

static lx_value *softmax_sum(struct importer *importer, lx_value *terms) {
    return NUMPY("np.sum axis keepdims", terms, softmax_axes(importer), lx_bool(importer->graph, true));
}

static lx_value *softmax(struct importer *importer) {
    lx_value *weights = NUMPY("np.exp", below_peak(importer));
    return as_input_type(importer, NUMPY("np.divide", weights, softmax_sum(importer, weights)));
}

/* The peak's own weight of 1 stays out of the sum, or it would round the small ones away. */
static lx_value *log_softmax(struct importer *importer) {
    lx_value *shifted = below_peak(importer), *is_peak = NUMPY("np.equal", shifted, INT(0));
    lx_value *peaks = cast_to(importer, softmax_sum(importer, is_peak), lx_value_type(shifted));
    lx_value *others = softmax_sum(importer, NUMPY("np.where", is_peak, INT(0), NUMPY("np.exp", shifted)));
    others = NUMPY("np.add", others, NUMPY("np.subtract", peaks, INT(1)));
    return as_input_type(importer, NUMPY("np.subtract", shifted, NUMPY("np.log1p", others)));
}

static lx_value *position_of_extreme(struct importer *importer) {
    lx_value *x = input(importer, 0);
    int axis = checked_axis(importer, int_attribute(importer, "axis", 0), rank_of(x));
    if (!int_attribute(importer, "select_last_index", 0))
        return NUMPY(importer->row->function, x, INT(axis), keepdims(importer));
    lx_value *from_end = NUMPY(importer->row->function, NUMPY("np.flip", x, INT(axis)), INT(axis), keepdims(importer));
    return NUMPY("np.subtract", NUMPY("operator.sub", shape_of(importer, x).items[axis], INT(1)), from_end);
}

static lx_value *scan(struct importer *importer) {
    lx_value *x = input(importer, 0);
    int64_t given = settled(importer, NUMPY("int", scalar_of(importer, input(importer, 1))));
    int axis = checked_axis(importer, given, rank_of(x));
    bool reverse = int_attribute(importer, "reverse", 0);
    x = reverse ? NUMPY("np.flip", x, INT(axis)) : x;
    if (int_attribute(importer, "exclusive", 0)) {
        struct values sizes = shape_of(importer, x);
        lx_value *first = slice_of(importer, NULL, sizes.items[axis], NULL);
        sizes.items[axis] = INT(1);
        lx_value *identity = NUMPY("np.full", tuple_of(importer, sizes),
                                   INT(strcmp(importer->row->name, "CumSum") != 0), NUMPY("ndarray.dtype", x));
        x = along(importer, NUMPY("np.concatenate", tuple_of(importer, VALUES(identity, x)), INT(axis)), axis, first);
    }
    x = as_input_type(importer, NUMPY(importer->row->function, x, INT(axis)));
    return reverse ? NUMPY("np.flip", x, INT(axis)) : x;
}

/* Equal elements come in order of position, so the largest are found by sorting a key that runs the other way. */
static lx_value *top_k(struct importer *importer) {
    lx_value *x = input(importer, 0), *key = x, *count = optional_input(importer, 1);
    int axis = checked_axis(importer, int_attribute(importer, "axis", -1), rank_of(x));
    count = count ? NUMPY("int", scalar_of(importer, count)) : INT(required_int(importer, "k"));
    require(importer, NUMPY("operator.ge", count, INT(0)), "k is negative");
    require(importer, NUMPY("operator.le", count, shape_of(importer, x).items[axis]), "k is larger than the axis");
    if (int_attribute(importer, "largest", 1))
        key = NUMPY(is_float(lx_value_type(x)) ? "np.negative" : "np.invert", x);
    lx_value *order = NUMPY("np.argsort axis kind", key, INT(axis), string_of(importer, "stable"));
    order = along(importer, order, axis, slice_of(importer, NULL, count, NULL));
    set_output(importer, 1, order);
    return NUMPY("np.take_along_axis", x, order, INT(axis));
}

const struct onnx_operator onnx_reduction_operators[] = {
    {"ArgMax", 1, position_of_extreme, "np.argmax axis keepdims"},
    {"ArgMin", 1, position_of_extreme, "np.argmin axis keepdims"},
    {"CumProd", 26, scan, "np.cumprod"},
    {"CumSum", 11, scan, "np.cumsum"},
    {"LogSoftmax", 1, log_softmax, NULL},
    {"ReduceL1", 1, reduce_l1, NULL},
    {"ReduceL2", 1, reduce_l2, NULL},
    {"ReduceLogSum", 1, reduce_log_sum, NULL},
    {"ReduceLogSumExp", 1, reduce_log_sum_exp, NULL},
    {"ReduceMax", 1, reduce_extreme, "np.max axis keepdims initial"},
    {"ReduceMean", 1, reduce, "np.mean axis keepdims"},
    {"ReduceMin", 1, reduce_extreme, "np.min axis keepdims initial"},
    {"ReduceProd", 1, reduce, "np.prod axis keepdims"},
    {"ReduceSum", 1, reduce, "np.sum axis keepdims"},
    {"ReduceSumSquare", 1, reduce_sum_square, NULL},
    {"Softmax", 1, softmax, NULL},
    {"TopK", 1, top_k, NULL},
    {0},
};
