#include "passes/pipeline.h"

#include "ir/print.h"
#include "ir/verify.h"
#include "passes/elide_write_backs.h"
#include "passes/fold_constants.h"
#include "passes/forward_overwrites.h"
#include "passes/limit_sorts.h"
#include "passes/recover_slices.h"
#include "passes/remove_dead_nodes.h"
#include "passes/remove_dead_stores.h"
#include "passes/remove_idle_stores.h"
#include "passes/separate_arguments.h"
#include "passes/separate_copies.h"
#include "passes/simplify_views.h"
#include "passes/store_before_transposing.h"

enum occasion { ALWAYS = 0, WHEN_OPTIMIZING = 1, WITHOUT_OVERLAP = 2 };

static const struct pass {
    const char *name;
    struct graph *(*run)(const struct graph *graph);
    unsigned occasion;
} graph_passes[] = {
    {"separate-arguments", separate_arguments, WITHOUT_OVERLAP},
    {"elide-write-backs", elide_write_backs, ALWAYS},
    {"simplify-views", simplify_views, WHEN_OPTIMIZING},
    {"fold-constants", fold_constants, WHEN_OPTIMIZING},
    {"recover-slices", recover_slices, WHEN_OPTIMIZING | WITHOUT_OVERLAP},
    {"store-before-transposing", store_before_transposing, WHEN_OPTIMIZING | WITHOUT_OVERLAP},
    {"remove-idle-stores", remove_idle_stores, WHEN_OPTIMIZING},
    {"elide-copy-backs", elide_copy_backs, WHEN_OPTIMIZING | WITHOUT_OVERLAP},
    {"remove-dead-stores", remove_dead_stores, WHEN_OPTIMIZING},
    {"forward-overwrites", forward_overwrites, WHEN_OPTIMIZING},
    {"simplify-views", simplify_views, WHEN_OPTIMIZING},
    {"limit-sorts", limit_sorts, WHEN_OPTIMIZING},
    {"separate-copies", separate_copies, ALWAYS},
    {"remove-dead-nodes", remove_dead_nodes, ALWAYS},
};

void trace_graph(const struct plan *plan, const char *pass, const struct graph *graph) {
    graph_verify(graph);
    if (!plan->trace)
        return;
    text_print(plan->trace, "# after %s\n", pass);
    graph_print(plan->trace, graph);
}

struct graph *optimize(struct graph *given, const struct plan *plan) {
    struct graph *graph = given;
    graph_verify(graph);
    for (const struct pass *pass = graph_passes; pass < graph_passes + COUNT(graph_passes); pass++) {
        if (pass->occasion & WHEN_OPTIMIZING && plan->skip_passes)
            continue;
        if (pass->occasion & WITHOUT_OVERLAP && plan->kind == VERSION_OVERLAPPING)
            continue;
        graph = graph == given ? pass->run(graph) : graph_succeed(graph, pass->run(graph));
        trace_graph(plan, pass->name, graph);
    }
    return graph;
}
