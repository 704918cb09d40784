#include "passes/specialize.h"

#include "passes/assume_layouts.h"
#include "passes/decide_conditions.h"
#include "passes/limit_sorts.h"
#include "passes/settle_choices.h"

/* The first check of sizes and scalars that the examples fail, or NULL. */
static const struct node *failing_check(const struct graph *graph, const lx_array *examples) {
    for (int id = 0; id < graph->nodes.count; id++) {
        const struct node *node = graph->nodes.items[id];
        if (node->kind == NODE_CHECK && is_known_on_entry(node->expr) && !expr_evaluate(node->expr, examples))
            return node;
    }
    return NULL;
}

static void raise_refusals(const struct graph *graph) {
    for (int id = 0; id < graph->nodes.count; id++)
        if (graph->nodes.items[id]->kind == NODE_REFUSE)
            fail(LX_UNSUPPORTED, "%s", graph->nodes.items[id]->text);
}

struct graph *specialize(struct graph *optimized, const struct plan *plan, struct exprs **strides) {
    *strides = NEW(optimized->arena, struct exprs, optimized->parameters.count);
    for (int number = 0; number < optimized->parameters.count; number++)
        (*strides)[number] = parameter_strides(optimized, optimized->parameters.items[number]);

    struct graph *graph = settle_choices(optimized, plan->examples);
    trace_graph(plan, "settle-choices", graph);
    if (plan->kind == VERSION_SPECIAL && !plan->skip_passes) {
        const struct node *failing = failing_check(graph, plan->examples);
        if (failing) {
            /* Sizes that do not fit together teach nothing. The guard keeps good calls from this slow version. */
            graph_guard(graph, expr_not(failing->expr));
        } else {
            graph = graph_succeed(graph, assume_layouts(graph, plan->examples, plan->cautious, *strides));
            trace_graph(plan, "assume-layouts", graph);
            graph = graph_succeed(graph, decide_conditions(graph, plan->examples));
            trace_graph(plan, "decide-conditions", graph);
            graph = graph_succeed(graph, limit_sorts_at_either_end(graph, plan->examples));
            trace_graph(plan, "limit-sorts-at-either-end", graph);
        }
    }
    graph = graph_succeed(graph, optimize(graph, plan));
    raise_refusals(graph);
    return graph;
}
