/* A decoded model and its tensors. */
#ifndef LAZIX_FRONTEND_ONNX_MODEL_H
#define LAZIX_FRONTEND_ONNX_MODEL_H

#include "base/table.h"
#include "frontend/onnx/onnx.h"

#include <onnx.pb-c.h>

struct onnx_model {
    const char *file;
    const Onnx__GraphProto *graph;
    int64_t opset;
    LIST(const Onnx__ValueInfoProto *) inputs; /* without those that are initializers */
};

/* protobuf-c leaves an absent string NULL. */
static inline const char *or_empty(const char *text) {
    return text ? text : "";
}

/* The type with this TensorProto.DataType number. Fails, naming it, if lazix has none. */
lx_type onnx_type(const struct onnx_model *model, int64_t code);

/* Puts a tensor's elements in its raw_data, wherever the model kept them, and checks them against its shape. */
void onnx_load_tensor(struct arena *arena, const struct onnx_model *model, Onnx__TensorProto *tensor);

/* Describes a tensor that has been loaded. */
lx_array onnx_array(const struct onnx_model *model, const Onnx__TensorProto *tensor);

#endif
