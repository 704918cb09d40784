#include "passes/remove_dead_stores.h"

#include "ir/rebuild.h"

struct dead_stores {
    const bool *argument_versions;
    int last_check; /* its old id */
};

static bool writes_same_elements(const struct node *a, const struct node *b) {
    if (a->count != b->count || !exprs_equal(a->map, b->map) || !exprs_equal(a->frame, b->frame))
        return false;
    for (int index = 1; index < a->count - 1; index++)
        if (a->operands[index] != b->operands[index])
            return false;
    return true;
}

static bool hides_its_base(const struct rebuild *rebuild, const struct node *put) {
    const struct dead_stores *pass = rebuild->closure;
    const struct node *earlier = put->operands[0];
    if (put->op != OP_NONE || earlier->kind != NODE_INDEX_PUT || rebuild->uses[earlier->id] > 1)
        return false;
    if (pass->argument_versions[earlier->id] && pass->last_check > earlier->id)
        return false;
    return overwrites_all(rebuild->from->pool, put) || writes_same_elements(put, earlier);
}

static struct node *skip_dead(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct dead_stores *pass = rebuild->closure;
    if (is_check(old))
        pass->last_check = old->id;
    if (old->kind == NODE_INDEX_PUT && hides_its_base(rebuild, old))
        model.operands[0] = model.operands[0]->operands[0];
    return graph_adopt(rebuild->to, model);
}

struct graph *remove_dead_stores(const struct graph *graph) {
    struct dead_stores pass = {find_argument_versions(graph), -1};
    return graph_rebuild(&(struct rebuild){graph, .rule = skip_dead, .closure = &pass});
}
