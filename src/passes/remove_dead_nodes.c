#include "passes/remove_dead_nodes.h"

#include "ir/rebuild.h"

struct graph *remove_dead_nodes(const struct graph *graph) {
    return graph_rebuild(&(struct rebuild){.from = graph});
}
