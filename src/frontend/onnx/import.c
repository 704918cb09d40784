/* Builds a model's graph: its inputs, initializers, nodes and outputs, in that order. */
#include "frontend/onnx/importer.h"

#include <ctype.h>
#include <string.h>

const struct onnx_operator *onnx_operator(const char *name) {
    static const struct onnx_operator *const tables[] = {onnx_layout_operators, onnx_indexing_operators,
                                                         onnx_elementwise_operators, onnx_reduction_operators};
    for (int i = 0; i < COUNT(tables); i++)
        for (const struct onnx_operator *row = tables[i]; row->name; row++)
            if (strcmp(row->name, name) == 0)
                return row;
    return NULL;
}

/* ONNX names a size with any text, or with none; an annotation needs an identifier that no other size has. */
struct size_names {
    struct arena *arena;
    struct table by_text, taken;
};

static const char *fresh_size_name(struct size_names *names, const char *text) {
    char *stem = arena_format(names->arena, "%s%s", isalpha((unsigned char)*text) ? "" : "N", text);
    for (char *at = stem; *at; at++)
        if (!isascii(*at) || !isalnum((unsigned char)*at))
            *at = '_';
    char *name = stem;
    while (*table_slot(&names->taken, name, strlen(name)))
        name = arena_format(names->arena, "%s_%zu", name, names->taken.count);
    return *table_slot(&names->taken, name, strlen(name)) = name;
}

static const char *size_annotation(struct size_names *names, const Onnx__TensorShapeProto__Dimension *size) {
    if (size->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE && size->dim_value >= 0)
        return arena_format(names->arena, "%lld", (long long)size->dim_value);
    const char *text = size->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM ? size->dim_param : "";
    if (!*text || strcmp(text, "?") == 0)
        return fresh_size_name(names, "");
    const char **slot = (const char **)table_slot(&names->by_text, text, strlen(text));
    if (!*slot)
        *slot = fresh_size_name(names, text);
    return *slot;
}

static const char *annotation_of(struct size_names *names, lx_type type, const Onnx__TensorShapeProto *shape) {
    struct text text = {.arena = names->arena};
    text_print(&text, "%s[", lx_type_name(type));
    for (size_t axis = 0; axis < shape->n_dim; axis++)
        text_print(&text, "%s%s", axis ? ", " : "", size_annotation(names, shape->dim[axis]));
    text_print(&text, "]");
    return text.chars;
}

static lx_value *add_input(struct importer *importer, struct size_names *names, const Onnx__ValueInfoProto *info,
                           const lx_array *example) {
    const Onnx__TypeProto__Tensor *tensor = info->type->tensor_type;
    const char *file = importer->model->file;
    lx_type type = onnx_type(importer->model, tensor->elem_type);
    const char *annotation = tensor->shape ? annotation_of(names, type, tensor->shape) : NULL;
    if (example && example->flags & LX_RAGGED)
        fail(LX_TYPE_ERROR, "%s: input '%s' must be dense, but is ragged", file, info->name);
    if (!example && !annotation)
        fail(LX_UNSUPPORTED, "%s: input '%s' has no declared rank, so give its value", file, info->name);
    if (!example)
        return built(importer, lx_parameter(importer->graph, info->name, annotation));
    /* A Python number or a NumPy scalar may stand for a tensor of rank 0. */
    if ((example->flags & LX_WEAK) && (!tensor->shape || !tensor->shape->n_dim)) {
        lx_value *number = built(importer, lx_parameter_like(importer->graph, info->name, NULL, example));
        if (is_float(type) || !is_float(example->type))
            return NUMPY("np.array", number, built(importer, lx_dtype(importer->graph, type)));
    }
    if (example->type != type)
        fail(LX_TYPE_ERROR, "%s: input '%s' must be %s, not %s", file, info->name, lx_type_name(type),
             lx_type_name(example->type));
    return NUMPY("np.asarray", built(importer, lx_parameter_like(importer->graph, info->name, annotation, example)));
}

static void add_node(struct importer *importer, size_t position) {
    const Onnx__NodeProto *node = importer->model->graph->node[position];
    const char *label =
        *or_empty(node->name) ? arena_format(importer->arena, "%s '%s'", node->op_type, node->name) : node->op_type;
    lx_locate(importer->graph, importer->model->file, (int)position + 1, label);
    importer->node = node;
    importer->row = onnx_operator(node->op_type);
    set_output(importer, 0, importer->row->build(importer));
}

static void build_graph(struct importer *importer, const lx_array *examples) {
    const struct onnx_model *model = importer->model;
    struct size_names names = {importer->arena, {.arena = importer->arena}, {.arena = importer->arena}};
    lx_locate(importer->graph, model->file, 0, NULL);
    for (int i = 0; i < model->inputs.count; i++)
        *tensor_slot(importer, model->inputs.items[i]->name) =
            add_input(importer, &names, model->inputs.items[i], examples ? &examples[i] : NULL);
    for (size_t i = 0; i < model->graph->n_initializer; i++) {
        lx_array array = onnx_array(model, model->graph->initializer[i]);
        *tensor_slot(importer, model->graph->initializer[i]->name) =
            built(importer, lx_constant(importer->graph, &array));
    }
    for (size_t i = 0; i < model->graph->n_node; i++)
        add_node(importer, i);
    for (size_t i = 0; i < model->graph->n_output; i++) {
        const char *name = or_empty(model->graph->output[i]->name);
        if (!*tensor_slot(importer, name))
            fail(LX_SYNTAX_ERROR, "%s: no node gives the output '%s'", model->file, name);
        /* Tensors are values: an output shares no memory with an input or with another output. */
        lx_return(importer->graph, NUMPY("ndarray.copy", *tensor_slot(importer, name)));
    }
    built(importer, NULL);
}

void onnx_build(const lx_module *module, const struct module_function *function, const lx_array *examples,
                struct arena *scratch, lx_graph **graph) {
    if (!(*graph = lx_graph_create(module->context, function->name)))
        fail(LX_MEMORY_ERROR, "out of memory while compiling");
    struct importer importer = {scratch, function->definition, module->context,
                                *graph,  examples != NULL,     .tensors = {.arena = scratch}};
    build_graph(&importer, examples);
}
