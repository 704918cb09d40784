/* Writes an optimized graph as an ONNX model. */
#ifndef LAZIX_EXPORT_EXPORT_H
#define LAZIX_EXPORT_EXPORT_H

#include "ir/graph.h"

/* The model's bytes, from malloc. Its inputs are the parameters, taken to be C-contiguous and not to overlap, and its
 * outputs are the last versions of those that are written, then the results. Fails on what ONNX cannot express. */
void *export_onnx(struct graph *optimized, size_t *length);

#endif
