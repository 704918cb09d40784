#include "passes/settle_choices.h"

#include "ir/rebuild.h"

struct settling {
    const lx_array *examples;
    const bool *argument_versions;
};

static struct node *settle(struct rebuild *rebuild, const struct node *old, struct node model) {
    const struct settling *settling = rebuild->closure;
    /* Every write went to a copy, so the argument may be read-only. */
    if (old->kind == NODE_UPDATE && old->operands[0]->kind == NODE_CHOOSE && model.operands[0]->kind == NODE_PARAMETER)
        return NULL;
    if (old->kind != NODE_CHOOSE)
        return graph_adopt(rebuild->to, model);
    if (is_known_on_entry(model.expr)) {
        bool holds = expr_evaluate(model.expr, settling->examples);
        graph_guard(rebuild->to, holds ? model.expr : expr_not(model.expr));
        return model.operands[holds ? 0 : 1];
    }
    if (settling->argument_versions[old->id])
        fail(LX_UNSUPPORTED,
             "%s:%d: whether this writes to an argument or to a copy depends on the contents of an array; "
             "use reshape(copy=False), or copy() first",
             old->file ? old->file : "<graph>", old->line);
    return graph_piecewise(rebuild->to, model.expr, model.operands[0], model.operands[1]);
}

struct graph *settle_choices(const struct graph *graph, const lx_array *examples) {
    struct settling settling = {examples, find_argument_versions(graph)};
    return graph_rebuild(&(struct rebuild){graph, .rule = settle, .closure = &settling});
}
