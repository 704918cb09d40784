#ifndef LAZIX_PASSES_CLAIMS_CHECK_CLAIMS_H
#define LAZIX_PASSES_CLAIMS_CHECK_CLAIMS_H

#include "passes/pipeline.h"

/* For a graph that was read from text, and so may have been edited. Lowering relies on sizes that agree, and on maps,
 * indices and segments that are in range. This proves each of those, or adds a check of it before the node. Expects
 * settled choices and no set_value, and must be the last pass. */
struct graph *check_claims(const struct graph *graph, const struct plan *plan);

#endif
