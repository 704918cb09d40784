#include "passes/separate_copies.h"

#include "ir/rebuild.h"

static struct node *separate(struct rebuild *rebuild, const struct node *old, struct node model) {
    const bool *argument_versions = rebuild->closure;
    if (old->kind == NODE_RELOAD && !argument_versions[old->id])
        return model.operands[0];
    if (old->kind == NODE_INDEX_PUT && !argument_versions[old->id] && argument_versions[old->operands[0]->id])
        model.operands[0] = graph_identity(rebuild->to, model.operands[0]);
    return graph_adopt(rebuild->to, model);
}

struct graph *separate_copies(const struct graph *graph) {
    return graph_rebuild(&(struct rebuild){graph, .rule = separate, .closure = find_argument_versions(graph)});
}
