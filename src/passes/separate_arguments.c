#include "passes/separate_arguments.h"

#include "ir/rebuild.h"

static struct node *drop_reload(struct rebuild *rebuild, const struct node *old, struct node model) {
    return old->kind == NODE_RELOAD ? model.operands[0] : graph_adopt(rebuild->to, model);
}

struct graph *separate_arguments(const struct graph *graph) {
    return graph_rebuild(&(struct rebuild){graph, .rule = drop_reload});
}
