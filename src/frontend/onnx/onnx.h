/* Reads an ONNX model as a module of one function. */
#ifndef LAZIX_FRONTEND_ONNX_ONNX_H
#define LAZIX_FRONTEND_ONNX_ONNX_H

#include "frontend/module.h"

/* Decodes a model, with any external data from the folder that holds `file`, and refuses one that has unsupported
 * operators. The module keeps no pointer to `bytes` or `file`. Calls fail(). */
void onnx_read(lx_module *module, const void *bytes, size_t length, const char *file);

#endif
