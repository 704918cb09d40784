/* Short spellings of the NumPy calls that many operators make. */
#include "frontend/onnx/importer.h"

#include <string.h>

/* A list of sizes is as long as a rank, or as the outputs of a Split. */
enum { MAX_LIST = 1 << 16, MAX_ARGUMENTS = 8 };

lx_value *built(struct importer *importer, lx_value *value) {
    lx_status status = lx_graph_status(importer->graph);
    if (status != LX_OK)
        fail(status, "%s", thread_message());
    return value;
}

lx_value *numpy_call(struct importer *importer, const char *function, lx_value *const *arguments) {
    int count = 0;
    while (arguments[count])
        count++;
    const char *keywords[MAX_ARGUMENTS] = {0};
    char *name = arena_format(importer->arena, "%s", function);
    for (int at = count - 1; at >= 0 && strchr(name, ' '); at--) {
        char *space = strrchr(name, ' ');
        *space = '\0';
        keywords[at] = space + 1;
    }
    return built(importer, lx_call(importer->graph, name, count, arguments, keywords));
}

struct values values_create(struct importer *importer, int count) {
    return (struct values){count, NEW(importer->arena, lx_value *, count + 1)};
}

lx_value *tuple_of(struct importer *importer, struct values values) {
    return built(importer, lx_tuple(importer->graph, values.count, values.items));
}

lx_value *product_of(struct importer *importer, struct values sizes, int begin, int end) {
    lx_value *product = INT(1);
    for (int i = begin; i < end; i++)
        product = NUMPY("operator.mul", product, sizes.items[i]);
    return product;
}

lx_value *string_of(struct importer *importer, const char *text) {
    return built(importer, lx_string(importer->graph, text));
}

lx_value *cast_to(struct importer *importer, lx_value *array, lx_type type) {
    array = NUMPY("np.asarray", array);
    if (lx_value_type(array) == type)
        return array;
    return NUMPY("ndarray.astype", array, built(importer, lx_dtype(importer->graph, type)));
}

lx_value *reshaped(struct importer *importer, lx_value *array, struct values shape) {
    return NUMPY("np.reshape", array, tuple_of(importer, shape));
}

int rank_of(lx_value *array) {
    return lx_value_kind(array) == LX_KIND_ARRAY ? lx_value_length(array) : 0;
}

struct values shape_of(struct importer *importer, lx_value *array) {
    lx_value *tuple = NUMPY("ndarray.shape", array);
    struct values shape = values_create(importer, lx_value_length(tuple));
    for (int axis = 0; axis < shape.count; axis++)
        shape.items[axis] = lx_value_item(tuple, axis);
    return shape;
}

lx_value *slice_of(struct importer *importer, lx_value *start, lx_value *stop, lx_value *step) {
    return built(importer, lx_slice(importer->graph, start ? start : NONE, stop ? stop : NONE, step ? step : NONE));
}

lx_value *along(struct importer *importer, lx_value *array, int axis, lx_value *index) {
    struct values items = values_create(importer, axis + 1);
    for (int i = 0; i < axis; i++)
        items.items[i] = slice_of(importer, NULL, NULL, NULL);
    items.items[axis] = index;
    return NUMPY("operator.getitem", array, tuple_of(importer, items));
}

lx_value *positions(struct importer *importer, lx_value *size, int axis, int rank) {
    struct values index = values_create(importer, rank);
    for (int i = 0; i < rank; i++)
        index.items[i] = i == axis ? slice_of(importer, NULL, NULL, NULL) : NONE;
    return NUMPY("operator.getitem", NUMPY("np.arange", size), tuple_of(importer, index));
}

lx_value *scalar_of(struct importer *importer, lx_value *array) {
    struct values none = {0};
    return NUMPY("operator.getitem", reshaped(importer, array, none), tuple_of(importer, none));
}

struct values integers_of(struct importer *importer, lx_value *array) {
    if (!is_integer(lx_value_type(array)))
        reject_node(importer, LX_TYPE_ERROR, "expected integers, not %s", lx_type_name(lx_value_type(array)));
    lx_value *flat = NUMPY("np.ravel", array);
    int64_t count = settled(importer, NUMPY("len", flat));
    if (count > MAX_LIST)
        reject_node(importer, LX_UNSUPPORTED, "a list of sizes or axes is longer than %d", MAX_LIST);
    struct values list = values_create(importer, (int)count);
    for (int i = 0; i < list.count; i++)
        list.items[i] = NUMPY("int", NUMPY("operator.getitem", flat, INT(i)));
    return list;
}

/* Whether the number is constant, or the examples' sizes decide it. The second adds a guard. */
static bool is_decided(struct importer *importer, lx_value *number, void *out) {
    if (lx_value_constant(number, out))
        return true;
    if (importer->has_examples && lx_concrete(importer->graph, number, out) == LX_OK)
        return true;
    lx_graph_recover(importer->graph);
    return false;
}

int64_t settled(struct importer *importer, lx_value *number) {
    int64_t value = 0;
    if (is_decided(importer, number, &value))
        return value;
    if (!importer->has_examples)
        reject_node(importer, LX_UNSUPPORTED, "an axis, a step or a rank depends on the inputs, so give their values");
    /* Guards cannot read arrays. A model has no effects, so a check that reports a mismatch serves as well. */
    lx_array result = {0};
    lx_status status = lx_eval(importer->context, importer->graph, cast_to(importer, number, LX_I64), &result);
    if (status != LX_OK)
        fail(status, "%s", thread_message());
    if (result.device == LX_CPU)
        memcpy(&value, result.data, sizeof value);
    lx_release(result.owner);
    if (result.device != LX_CPU)
        reject_node(importer, LX_UNSUPPORTED, "an axis or a step depends on an input that is on a GPU");
    NUMPY("lazix.check", NUMPY("operator.eq", number, INT(value)),
          string_of(importer, "the graph was built for other axes or steps"), string_of(importer, "mismatch"));
    return value;
}

lx_value *either(struct importer *importer, lx_value *condition, lx_value *a, lx_value *b) {
    bool holds = false;
    if (lx_value_constant(NUMPY("operator.eq", a, b), &holds) && holds)
        return b;
    if (is_decided(importer, condition, &holds))
        return holds ? a : b;
    return NUMPY("int", NUMPY("np.where", condition, a, b));
}

void require(struct importer *importer, lx_value *condition, const char *message) {
    NUMPY("lazix.check", condition, string_of(importer, message));
}
