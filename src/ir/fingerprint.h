/* Hashes that stand for what they were taken of. */
#ifndef LAZIX_IR_FINGERPRINT_H
#define LAZIX_IR_FINGERPRINT_H

#include "ir/graph.h"

/* Start with zeros. */
struct fingerprint {
    uint64_t low, high;
};

void fingerprint_add(struct fingerprint *fingerprint, const void *bytes, size_t length);
/* Adds all that a dump of the graph shows. */
void fingerprint_add_graph(struct fingerprint *fingerprint, const struct graph *graph, struct arena *scratch);

static inline bool fingerprints_equal(struct fingerprint a, struct fingerprint b) {
    return a.low == b.low && a.high == b.high;
}

#endif
