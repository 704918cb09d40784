#include "ir/rebuild.h"

#include <string.h>

static void count_use(struct node *input, void *uses) {
    ((int *)uses)[input->id]++;
}

int *count_uses(const struct graph *graph) {
    int *uses = NEW(graph->own, int, graph->nodes.count);
    struct table seen = {.arena = graph->own};
    for (int id = graph->nodes.count - 1; id >= 0; id--)
        if (is_live(uses, graph->nodes.items[id]))
            node_inputs(graph, graph->nodes.items[id], &seen, count_use, uses);
    return uses;
}

bool *find_argument_versions(const struct graph *graph) {
    bool *versions = NEW(graph->own, bool, graph->nodes.count);
    for (int id = graph->nodes.count - 1; id >= 0; id--) {
        const struct node *node = graph->nodes.items[id];
        if (node->kind == NODE_UPDATE || (versions[id] && node->count))
            versions[node->operands[0]->id] = true;
        if (versions[id] && node->kind == NODE_CHOOSE)
            versions[node->operands[1]->id] = true;
    }
    for (int id = 0; id < graph->nodes.count; id++) {
        const struct node *node = graph->nodes.items[id];
        versions[id] |= node->kind == NODE_PARAMETER || (node->kind == NODE_RELOAD && versions[node->operands[0]->id]);
    }
    return versions;
}

/* The list itself if nothing in it changes, which saves a long graph much memory. */
static struct exprs translate_list(struct rewriter *rewriter, struct exprs list) {
    for (int i = 0; i < list.count; i++)
        if (expr_rewrite(rewriter, list.items[i]) != list.items[i])
            return exprs_rewrite(rewriter, list);
    return list;
}

/* The node with its expressions rewritten, and its operands taken from `built` and listed in `operands`. */
static struct node translate(const struct node *old, struct rewriter *rewriter, struct node *const *built,
                             struct node *operands[MAX_OPERANDS]) {
    struct node model = *old;
    model.operands = operands;
    for (int at = 0; at < old->count; at++)
        model.operands[at] = built[old->operands[at]->id];
    model.shape = translate_list(rewriter, old->shape);
    model.map = translate_list(rewriter, old->map);
    model.frame = translate_list(rewriter, old->frame);
    model.expr = old->expr ? expr_rewrite(rewriter, old->expr) : NULL;
    return model;
}

static struct expr *replace_part(struct rewriter *rewriter, struct expr *expr) {
    struct rebuild *rebuild = rewriter->closure;
    if (is_node_value(expr))
        return graph_value(rebuild->to, rebuild->built[expr->symbol.number], expr->symbol.kind == SYMBOL_COUNTED);
    if (rebuild->replace)
        return rebuild->replace(rebuild, expr);
    return expr->uses & USES_DATA ? NULL : expr;
}

struct graph *graph_rebuild(struct rebuild *rebuild) {
    const struct graph *from = rebuild->from;
    struct graph *to = rebuild->to = graph_create(from->pool, from->name);
    to->from_text = from->from_text;
    rebuild->built = NEW(from->own, struct node *, from->nodes.count);
    rebuild->uses = count_uses(from);
    rebuild->rewriter = (struct rewriter){from->pool, replace_part, rebuild, {.arena = from->own}};
    for (int at = 0; at < from->size_names.count; at++)
        PUSH(to->own, to->size_names, from->size_names.items[at]);
    for (int id = 0; id < from->nodes.count; id++) {
        const struct node *old = from->nodes.items[id];
        if (!is_live(rebuild->uses, old))
            continue;
        to->file = old->file;
        to->line = old->line;
        struct node *operands[MAX_OPERANDS], model = translate(old, &rebuild->rewriter, rebuild->built, operands);
        /* An owner that has become a parameter was a copy of it, and must not come to share the argument's memory. */
        if (old->kind == NODE_RESULT && old->count > 1 && old->operands[1]->kind != NODE_PARAMETER &&
            model.operands[1]->kind == NODE_PARAMETER)
            model.operands[1] = graph_identity(to, model.operands[1]);
        rebuild->built[id] = rebuild->rule ? rebuild->rule(rebuild, old, model) : graph_adopt(to, model);
    }
    return to;
}

/* Many nodes name one file, so each name is copied once. */
static const char *copy_name(struct table *names, const char *name) {
    if (!name)
        return NULL;
    void **copy = table_at(names, name);
    if (!*copy)
        *copy = arena_copy(names->arena, name, strlen(name) + 1);
    return *copy;
}

struct graph *graph_copy(const struct graph *graph, struct pool *pool) {
    struct graph *copy = graph_create(pool, graph->name);
    struct rewriter rewriter = {.pool = pool, .done = {.arena = copy->own}};
    struct table names = {.arena = pool->arena};
    for (int id = 0; id < graph->nodes.count; id++) {
        struct node *operands[MAX_OPERANDS],
            model = translate(graph->nodes.items[id], &rewriter, copy->nodes.items, operands);
        model.file = copy_name(&names, model.file);
        graph_append(copy, model);
    }
    for (int at = 0; at < graph->size_names.count; at++) {
        struct size_name named = graph->size_names.items[at];
        PUSH(copy->arena, copy->size_names, {expr_rewrite(&rewriter, named.symbol), copy_name(&names, named.name)});
    }
    copy->file = copy_name(&names, graph->file);
    copy->line = graph->line;
    copy->from_text = graph->from_text;
    return copy;
}
