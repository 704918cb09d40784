#include "export/writer.h"

#include "ir/fingerprint.h"

#include <stdlib.h>
#include <string.h>

/* The first with every reduction of ScatterElements, and the bitwise operators. */
enum { LEAST_OPSET = 18 };

#define MESSAGE(writer, type, initial) ((type *)arena_copy((writer)->arena, &(type)initial, sizeof(type)))

static void **named(struct table *table, const char *name) {
    return table_slot(table, name, strlen(name));
}

static char *copy_of(struct writer *writer, const char *text, size_t length) {
    return arena_format(writer->arena, "%.*s", (int)length, text);
}

struct writer writer_create(struct arena *arena) {
    struct table empty = {.arena = arena};
    struct writer writer = {arena, .shared_constants = empty, .names = empty, .producers = empty, .opset = LEAST_OPSET};
    begin_body(&writer);
    return writer;
}

void require_opset(struct writer *writer, int opset) {
    if (writer->opset < opset)
        writer->opset = opset;
}

const char *unique_name(struct writer *writer, const char *wanted) {
    const char *name = wanted;
    while (!*name || *named(&writer->names, name))
        name = arena_format(writer->arena, "%s_%d", wanted, writer->numbered++);
    *named(&writer->names, name) = writer;
    return name;
}

static int32_t code_of(struct writer *writer, lx_type type) {
    if (type == LX_F8E4M3FN || type == LX_F8E5M2)
        require_opset(writer, 21);
    return types[type].onnx_code;
}

static Onnx__AttributeProto *new_attribute(struct writer *writer, char *name,
                                           Onnx__AttributeProto__AttributeType type) {
    Onnx__AttributeProto *attribute = MESSAGE(writer, Onnx__AttributeProto, ONNX__ATTRIBUTE_PROTO__INIT);
    attribute->name = name;
    attribute->has_type = true;
    attribute->type = type;
    return attribute;
}

/* From "name=value", which ends at a space. */
static Onnx__AttributeProto *parse_attribute(struct writer *writer, const char *text) {
    size_t length = strcspn(text, "=");
    char *value = copy_of(writer, text + length + 1, strcspn(text + length + 1, " "));
    Onnx__AttributeProto *attribute =
        new_attribute(writer, copy_of(writer, text, length), ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT);
    if (*value == '[') {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
        attribute->ints = NEW(writer->arena, int64_t, strlen(value));
        while (*value != ']')
            attribute->ints[attribute->n_ints++] = strtoll(value + 1, &value, 10);
    } else if (strchr("-0123456789", *value)) {
        attribute->has_i = true;
        attribute->i = strtoll(value, NULL, 10);
    } else {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING;
        attribute->has_s = true;
        attribute->s = (ProtobufCBinaryData){strlen(value), (uint8_t *)value};
    }
    return attribute;
}

static Onnx__NodeProto *add_node(struct writer *writer, const char *spelling, struct tensors inputs, int outputs) {
    Onnx__NodeProto *node = MESSAGE(writer, Onnx__NodeProto, ONNX__NODE_PROTO__INIT);
    node->op_type = copy_of(writer, spelling, strcspn(spelling, " "));
    node->attribute = NEW(writer->arena, Onnx__AttributeProto *, strlen(spelling) / 4 + 1);
    for (const char *at = strchr(spelling, ' '); at; at = strchr(at + 1, ' '))
        node->attribute[node->n_attribute++] = parse_attribute(writer, at + 1);
    node->input = NEW(writer->arena, char *, inputs.count);
    for (int i = 0; i < inputs.count; i++)
        node->input[node->n_input++] = (char *)inputs.items[i].name;
    node->output = NEW(writer->arena, char *, outputs);
    for (int i = 0; i < outputs; i++)
        node->output[node->n_output++] = (char *)unique_name(writer, node->op_type);
    *named(&writer->producers, node->output[outputs - 1]) = node;
    PUSH(writer->arena, writer->body->nodes, node);
    return node;
}

struct tensor write_node(struct writer *writer, const char *spelling, lx_type type, struct tensors inputs,
                         int outputs) {
    struct text key = {.arena = writer->arena};
    text_print(&key, "%s", spelling);
    for (int i = 0; i < inputs.count; i++)
        text_print(&key, " %zu:%s", strlen(inputs.items[i].name), inputs.items[i].name);
    char **name = (char **)named(&writer->body->shared, key.chars);
    if (!*name)
        *name = add_node(writer, spelling, inputs, outputs)->output[outputs - 1];
    code_of(writer, type);
    return (struct tensor){*name, type, ANY_SIGN};
}

Onnx__NodeProto *producer_of(struct writer *writer, struct tensor tensor) {
    return *named(&writer->producers, tensor.name);
}

struct tensor write_constant(struct writer *writer, lx_type type, int rank, const int64_t *shape, const void *data) {
    Onnx__TensorProto *tensor = MESSAGE(writer, Onnx__TensorProto, ONNX__TENSOR_PROTO__INIT);
    size_t bytes = (size_t)types[type].size;
    for (int axis = 0; axis < rank; axis++)
        bytes *= (size_t)shape[axis];
    tensor->has_data_type = tensor->has_raw_data = true;
    tensor->data_type = code_of(writer, type);
    tensor->n_dims = (size_t)rank;
    tensor->dims = arena_copy(writer->arena, shape, sizeof *shape * (size_t)rank);
    struct fingerprint key = {.low = type};
    fingerprint_add(&key, tensor->dims, sizeof *shape * (size_t)rank);
    fingerprint_add(&key, data, bytes);
    char **name = (char **)table_slot(&writer->shared_constants, &key, sizeof key);
    if (!*name) {
        tensor->raw_data = (ProtobufCBinaryData){bytes, arena_copy(writer->arena, data, bytes)};
        *name = tensor->name = (char *)unique_name(writer, "constant");
        PUSH(writer->arena, writer->constants, tensor);
    }
    return (struct tensor){*name, type, ANY_SIGN};
}

static Onnx__TensorShapeProto *shape_message(struct writer *writer, int rank, const struct declared_size *sizes) {
    Onnx__TensorShapeProto *shape = MESSAGE(writer, Onnx__TensorShapeProto, ONNX__TENSOR_SHAPE_PROTO__INIT);
    shape->dim = NEW(writer->arena, Onnx__TensorShapeProto__Dimension *, rank);
    for (int axis = 0; axis < rank; axis++) {
        Onnx__TensorShapeProto__Dimension *size = shape->dim[shape->n_dim++] =
            MESSAGE(writer, Onnx__TensorShapeProto__Dimension, ONNX__TENSOR_SHAPE_PROTO__DIMENSION__INIT);
        if (sizes[axis].value >= 0) {
            size->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            size->dim_value = sizes[axis].value;
        } else if (sizes[axis].name) {
            size->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            size->dim_param = (char *)sizes[axis].name;
        }
    }
    return shape;
}

static Onnx__ValueInfoProto *declaration(struct writer *writer, struct tensor tensor, int rank,
                                         const struct declared_size *sizes) {
    Onnx__ValueInfoProto *info = MESSAGE(writer, Onnx__ValueInfoProto, ONNX__VALUE_INFO_PROTO__INIT);
    info->name = (char *)tensor.name;
    info->type = MESSAGE(writer, Onnx__TypeProto, ONNX__TYPE_PROTO__INIT);
    info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    info->type->tensor_type = MESSAGE(writer, Onnx__TypeProto__Tensor, ONNX__TYPE_PROTO__TENSOR__INIT);
    info->type->tensor_type->has_elem_type = true;
    info->type->tensor_type->elem_type = code_of(writer, tensor.type);
    info->type->tensor_type->shape = rank < 0 ? NULL : shape_message(writer, rank, sizes);
    return info;
}

struct tensor write_input(struct writer *writer, const char *name, lx_type type, int rank,
                          const struct declared_size *sizes) {
    struct tensor tensor = {name, type, ANY_SIGN};
    PUSH(writer->arena, writer->body->inputs, declaration(writer, tensor, rank, sizes));
    return tensor;
}

void write_output(struct writer *writer, const char *name, struct tensor value, int rank,
                  const struct declared_size *sizes) {
    add_node(writer, "Identity", TENSORS(value), 1)->output[0] = (char *)name;
    value.name = name;
    PUSH(writer->arena, writer->body->outputs, declaration(writer, value, rank, sizes));
}

struct body *begin_body(struct writer *writer) {
    struct body *outer = writer->body;
    writer->body = NEW(writer->arena, struct body, 1);
    writer->body->shared.arena = writer->arena;
    return outer;
}

static Onnx__GraphProto *graph_message(struct writer *writer, const char *name) {
    Onnx__GraphProto *graph = MESSAGE(writer, Onnx__GraphProto, ONNX__GRAPH_PROTO__INIT);
    graph->name = (char *)name;
    graph->n_node = (size_t)writer->body->nodes.count;
    graph->node = writer->body->nodes.items;
    graph->n_input = (size_t)writer->body->inputs.count;
    graph->input = writer->body->inputs.items;
    graph->n_output = (size_t)writer->body->outputs.count;
    graph->output = writer->body->outputs.items;
    return graph;
}

struct tensor end_body(struct writer *writer, struct body *outer, const char *owner, lx_type type,
                       struct tensors inputs, int outputs) {
    Onnx__AttributeProto *body = new_attribute(writer, "body", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH);
    body->g = graph_message(writer, unique_name(writer, "body"));
    writer->body = outer;
    Onnx__NodeProto *node = add_node(writer, owner, inputs, outputs);
    node->attribute[node->n_attribute++] = body;
    return (struct tensor){node->output[outputs - 1], type, ANY_SIGN};
}

/* Adds to `needed` the names that the nodes which stay read. A body reads only its own names and constants. */
static void remove_unneeded(Onnx__GraphProto *graph, struct table *needed) {
    for (size_t i = 0; i < graph->n_output; i++)
        *named(needed, graph->output[i]->name) = graph;
    size_t first = graph->n_node;
    for (size_t i = graph->n_node; i-- > 0;) {
        Onnx__NodeProto *node = graph->node[i];
        if (!node->name && !*named(needed, node->output[node->n_output - 1]))
            continue;
        graph->node[--first] = node;
        for (size_t k = 0; k < node->n_input; k++)
            *named(needed, node->input[k]) = graph;
        if (node->n_attribute && node->attribute[node->n_attribute - 1]->g)
            remove_unneeded(node->attribute[node->n_attribute - 1]->g, needed);
    }
    if (first)
        graph->node += first;
    graph->n_node -= first;
}

void *pack_model(struct writer *writer, const char *name, size_t *length) {
    Onnx__GraphProto *graph = graph_message(writer, name);
    struct table needed = {.arena = writer->arena};
    remove_unneeded(graph, &needed);
    graph->initializer = writer->constants.items;
    for (int i = 0; i < writer->constants.count; i++)
        if (*named(&needed, writer->constants.items[i]->name))
            graph->initializer[graph->n_initializer++] = writer->constants.items[i];

    Onnx__OperatorSetIdProto opset = ONNX__OPERATOR_SET_ID_PROTO__INIT, *opsets = &opset;
    opset.domain = "";
    opset.has_version = true;
    opset.version = writer->opset;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = writer->opset == LEAST_OPSET ? 8 : writer->opset <= 22 ? 10 : 13;
    model.producer_name = "lazix";
    model.producer_version = LAZIX_VERSION;
    model.n_opset_import = 1;
    model.opset_import = &opsets;
    model.graph = graph;

    *length = onnx__model_proto__get_packed_size(&model);
    if (*length > INT32_MAX)
        fail(LX_UNSUPPORTED, "an ONNX file holds at most 2 GiB; pass large constants as arguments");
    uint8_t *bytes = malloc(*length);
    if (!bytes)
        fail(LX_MEMORY_ERROR, "out of memory");
    onnx__model_proto__pack(&model, bytes);
    return bytes;
}
