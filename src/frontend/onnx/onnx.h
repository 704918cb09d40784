/* ONNX models as modules of one function. These call fail(), so use them within attempt(). */
#ifndef LAZIX_FRONTEND_ONNX_ONNX_H
#define LAZIX_FRONTEND_ONNX_ONNX_H

#include "base/arena.h"

#include <lazix/lazix.h>

struct onnx_model;

/* Decodes a model into `arena`, with any external data from the folder that holds `file`. Refuses one that has
 * unsupported operators. The model keeps no pointer to `bytes` or `file`. */
struct onnx_model *onnx_read(struct arena *arena, const void *bytes, size_t length, const char *file);

const char *onnx_name(const struct onnx_model *model);
/* The name of an input, or NULL past the last. */
const char *onnx_parameter(const struct onnx_model *model, int parameter);

/* Builds the model in an empty graph: from its declared inputs if `examples` is NULL, else for one example each. */
void onnx_build(const struct onnx_model *model, lx_context *context, lx_graph *graph, const lx_array *examples);

#endif
