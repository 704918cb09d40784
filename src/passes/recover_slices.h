#ifndef LAZIX_PASSES_RECOVER_SLICES_H
#define LAZIX_PASSES_RECOVER_SLICES_H

#include "ir/graph.h"

/* Turns a gather into a view, and an index_put into a store with no indices, where the indices are ranges that are
 * known to fit. ONNX has no other way to assign to a slice. Expects simplified views. */
struct graph *recover_slices(const struct graph *graph);

#endif
