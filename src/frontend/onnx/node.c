/* The inputs, outputs and attributes of the node that is being imported. */
#include "frontend/onnx/importer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void reject_node(struct importer *importer, lx_status status, const char *format, ...) {
    char why[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    const Onnx__NodeProto *node = importer->node;
    fail(status, "%s: %s (%s '%s')", importer->model->file, why, node->op_type,
         *or_empty(node->name) || !node->n_output ? or_empty(node->name) : node->output[0]);
}

lx_value **tensor_slot(struct importer *importer, const char *name) {
    return (lx_value **)table_slot(&importer->tensors, or_empty(name), strlen(or_empty(name)));
}

lx_value *optional_input(struct importer *importer, int position) {
    if (position < 0 || (size_t)position >= importer->node->n_input || !*importer->node->input[position])
        return NULL;
    lx_value *value = *tensor_slot(importer, importer->node->input[position]);
    if (!value)
        reject_node(importer, LX_SYNTAX_ERROR, "no earlier node gives '%s'", importer->node->input[position]);
    return value;
}

lx_value *input(struct importer *importer, int position) {
    lx_value *value = optional_input(importer, position);
    if (!value)
        reject_node(importer, LX_SYNTAX_ERROR, "input %d is missing", position);
    return value;
}

void set_output(struct importer *importer, int position, lx_value *value) {
    if ((size_t)position < importer->node->n_output && *importer->node->output[position])
        *tensor_slot(importer, importer->node->output[position]) = NUMPY("np.asarray", value);
}

const Onnx__AttributeProto *attribute(struct importer *importer, const char *name) {
    for (size_t i = 0; i < importer->node->n_attribute; i++)
        if (strcmp(or_empty(importer->node->attribute[i]->name), name) == 0)
            return importer->node->attribute[i];
    return NULL;
}

int64_t required_int(struct importer *importer, const char *name) {
    const Onnx__AttributeProto *found = attribute(importer, name);
    if (!found)
        reject_node(importer, LX_SYNTAX_ERROR, "the attribute '%s' is missing", name);
    return found->i;
}

int64_t int_attribute(struct importer *importer, const char *name, int64_t otherwise) {
    return attribute(importer, name) ? required_int(importer, name) : otherwise;
}

lx_value *float_attribute(struct importer *importer, const char *name, double otherwise) {
    const Onnx__AttributeProto *found = attribute(importer, name);
    return built(importer, lx_float(importer->graph, found ? found->f : otherwise));
}

int choice_attribute(struct importer *importer, const char *name, const char *const *choices) {
    const Onnx__AttributeProto *found = attribute(importer, name);
    if (!found)
        return 0;
    const char *text = found->s.len ? arena_format(importer->arena, "%.*s", (int)found->s.len, found->s.data) : "";
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], text) == 0)
            return i;
    reject_node(importer, LX_UNSUPPORTED, "%s='%s' is not supported", name, text);
}

struct values integer_list(struct importer *importer, const char *name, int position) {
    const Onnx__AttributeProto *found = attribute(importer, name);
    lx_value *tensor = optional_input(importer, position);
    if (!found)
        return tensor ? integers_of(importer, tensor) : (struct values){0};
    struct values list = values_create(importer, (int)found->n_ints);
    for (int i = 0; i < list.count; i++)
        list.items[i] = INT(found->ints[i]);
    return list;
}

int checked_axis(struct importer *importer, int64_t axis, int rank) {
    if (axis < -rank || axis >= rank)
        reject_node(importer, LX_AXIS_ERROR, "axis %lld is out of bounds for rank %d", (long long)axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

void checked_axes(struct importer *importer, struct values list, int rank, int *axes) {
    uint64_t seen = 0;
    for (int i = 0; i < list.count; i++) {
        int axis = checked_axis(importer, settled(importer, list.items[i]), rank);
        if (seen >> axis & 1)
            reject_node(importer, LX_VALUE_ERROR, "axis %d is repeated", axis);
        seen |= (uint64_t)1 << axis;
        axes[i] = axis;
    }
}
