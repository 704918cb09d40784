/* Decodes a model, and checks all that does not depend on its arguments. */
#include "frontend/onnx/importer.h"

#include <string.h>

/* protobuf-c recurses without a limit, and copies a message each time that the file repeats it. It allocates at every
 * step of both, so its allocator is where they are bounded. Real models stay far below either figure. */
enum { MAX_DECODER_STACK = 64 << 10, MAX_BYTES_PER_FILE_BYTE = 128, SMALL_MODEL_BYTES = 1 << 20 };

struct decoder {
    struct arena *arena;
    const char *file;
    uintptr_t stack_start;
    size_t bytes_left;
};

static void *decoder_allocate(void *closure, size_t bytes) {
    struct decoder *decoder = closure;
    if (decoder->stack_start - (uintptr_t)__builtin_frame_address(0) > MAX_DECODER_STACK)
        fail(LX_UNSUPPORTED, "%s: the model is nested too deeply", decoder->file);
    if (bytes > decoder->bytes_left)
        fail(LX_SYNTAX_ERROR, "%s: not an ONNX model, or a damaged one", decoder->file);
    decoder->bytes_left -= bytes;
    return arena_allocate(decoder->arena, bytes);
}

static void decoder_free(void *closure, void *memory) {
    (void)closure;
    (void)memory;
}

static Onnx__ModelProto *decode(struct arena *arena, const void *bytes, size_t length, const char *file) {
    if (length > INT32_MAX)
        fail(LX_UNSUPPORTED, "%s: an ONNX file holds at most 2 GiB; larger models use external data", file);
    struct decoder decoder = {arena, file, (uintptr_t)__builtin_frame_address(0),
                              SMALL_MODEL_BYTES + length * MAX_BYTES_PER_FILE_BYTE};
    ProtobufCAllocator allocator = {decoder_allocate, decoder_free, &decoder};
    Onnx__ModelProto *proto = length ? onnx__model_proto__unpack(&allocator, length, bytes) : NULL;
    if (!proto || !proto->graph)
        fail(LX_SYNTAX_ERROR, "%s: not an ONNX model, or a damaged one", file);
    return proto;
}

static bool is_standard(const char *domain) {
    return !domain || !*domain || strcmp(domain, "ai.onnx") == 0;
}

static int64_t standard_opset(const Onnx__ModelProto *proto, const char *file) {
    for (size_t i = 0; i < proto->n_opset_import; i++)
        if (is_standard(proto->opset_import[i]->domain))
            return proto->opset_import[i]->version;
    if (!proto->n_opset_import)
        fail(LX_SYNTAX_ERROR, "%s: the model names no opset; the file may be cut short", file);
    return 0;
}

/* Why a node cannot be imported, or NULL if it can. */
static const char *objection(struct arena *arena, const struct onnx_model *model, const Onnx__NodeProto *node) {
    const char *name = or_empty(node->op_type);
    if (!is_standard(node->domain))
        return arena_format(arena, "%s.%s", node->domain, name);
    const struct onnx_operator *row = onnx_operator(name);
    if (!row)
        return name;
    return model->opset < row->since ? arena_format(arena, "%s before opset %d", name, row->since) : NULL;
}

static void refuse_unsupported(struct arena *arena, const struct onnx_model *model) {
    struct table listed = {.arena = arena};
    struct text names = {.arena = arena};
    for (size_t i = 0; i < model->graph->n_node; i++) {
        Onnx__NodeProto *node = model->graph->node[i];
        const char *name = objection(arena, model, node);
        void **slot = name ? table_slot(&listed, name, strlen(name)) : NULL;
        if (slot && !*slot) {
            *slot = node;
            text_print(&names, "%s%s", listed.count > 1 ? ", " : "", name);
        }
    }
    if (listed.count)
        fail(LX_UNSUPPORTED, "%s: unsupported ONNX operator%s: %s", model->file, listed.count > 1 ? "s" : "",
             or_empty(names.chars));
    if (model->graph->n_sparse_initializer)
        fail(LX_UNSUPPORTED, "%s: sparse initializers are not supported", model->file);
}

static void load_tensors(struct arena *arena, const struct onnx_model *model) {
    const Onnx__GraphProto *graph = model->graph;
    for (size_t i = 0; i < graph->n_initializer; i++)
        onnx_load_tensor(arena, model, graph->initializer[i]);
    for (size_t i = 0; i < graph->n_node; i++)
        for (size_t k = 0; k < graph->node[i]->n_attribute; k++)
            if (graph->node[i]->attribute[k]->t)
                onnx_load_tensor(arena, model, graph->node[i]->attribute[k]->t);
}

static void list_inputs(struct arena *arena, struct onnx_model *model) {
    struct table initializers = {.arena = arena};
    for (size_t i = 0; i < model->graph->n_initializer; i++) {
        const char *name = or_empty(model->graph->initializer[i]->name);
        *table_slot(&initializers, name, strlen(name)) = model->graph->initializer[i];
    }
    for (size_t i = 0; i < model->graph->n_input; i++) {
        const Onnx__ValueInfoProto *input = model->graph->input[i];
        if (!*or_empty(input->name))
            fail(LX_SYNTAX_ERROR, "%s: input %zu has no name", model->file, i);
        if (*table_slot(&initializers, input->name, strlen(input->name)))
            continue;
        if (!input->type || input->type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
            fail(LX_UNSUPPORTED, "%s: input '%s' is not a tensor", model->file, input->name);
        PUSH(arena, model->inputs, input);
    }
}

void onnx_read(lx_module *module, const void *bytes, size_t length, const char *file) {
    struct arena *arena = &module->arena;
    const Onnx__ModelProto *proto = decode(arena, bytes, length, file);
    struct onnx_model *model = NEW(arena, struct onnx_model, 1);
    model->file = arena_format(arena, "%s", file);
    model->graph = proto->graph;
    model->opset = standard_opset(proto, file);
    refuse_unsupported(arena, model);
    list_inputs(arena, model);
    load_tensors(arena, model);
    struct module_function function = {.name = *or_empty(model->graph->name) ? model->graph->name : "model",
                                       .definition = model};
    for (int i = 0; i < model->inputs.count; i++)
        PUSH(arena, function.parameters, model->inputs.items[i]->name);
    PUSH(arena, module->functions, function);
    module->build = onnx_build;
}
