/* Builds a new graph from an old one, node by node: what every graph pass is made of. */
#ifndef LAZIX_IR_REBUILD_H
#define LAZIX_IR_REBUILD_H

#include "ir/graph.h"

/* The caller fills in the first four members, of which only `from` is needed. */
struct rebuild {
    const struct graph *from;
    /* Gives the node that stands for `old`, or NULL to drop a root. `model` is `old` with its operands and expressions
     * translated, ready for graph_adopt, which is what happens if there is no rule. A rule may change the operands
     * in place, but no other list. */
    struct node *(*rule)(struct rebuild *rebuild, const struct node *old, struct node model);
    /* Sees each part of an old expression before its operands, and returns its new form or NULL to go on. */
    struct expr *(*replace)(struct rebuild *rebuild, struct expr *expr);
    void *closure;

    struct graph *to;
    struct node **built; /* by old id */
    const int *uses;     /* by old id: see count_uses */
    struct rewriter rewriter;
};

/* A graph in the same pool. Nodes that no root needs are left out. */
struct graph *graph_rebuild(struct rebuild *rebuild);

/* By id, how often each node is an input of a parameter, a root, or a node that those need. All mentions of its value
 * count as one. */
int *count_uses(const struct graph *graph);

static inline bool is_live(const int *uses, const struct node *node) {
    return uses[node->id] || is_root(node) || node->kind == NODE_PARAMETER;
}

/* By id, whether each node is a version of an argument's memory, rather than of a copy. */
bool *find_argument_versions(const struct graph *graph);

#endif
