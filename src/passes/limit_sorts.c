#include "passes/limit_sorts.h"

#include "ir/rebuild.h"

/* What the views of one sort read. */
struct reach {
    int views;
    struct expr *limit;
};

/* A bound, known on entry, that a coordinate stays below. NULL if none is found. */
static struct expr *bound_of(struct expr *coordinate) {
    if (coordinate->op == OP_VARIABLE && is_known_on_entry(coordinate->operands[0]))
        return coordinate->operands[0];
    return coordinate->high < MAX_ELEMENTS - 1 ? expr_int(coordinate->pool, coordinate->high + 1) : NULL;
}

static struct reach *find_reaches(const struct graph *graph) {
    struct reach *reaches = NEW(graph->arena, struct reach, graph->nodes.count);
    const int *uses = count_uses(graph);
    for (int id = 0; id < graph->nodes.count; id++) {
        const struct node *view = graph->nodes.items[id];
        if (view->kind != NODE_VIEW || view->operands[0]->kind != NODE_SORT || !is_live(uses, view))
            continue;
        struct expr *bound = bound_of(view->map.items[view->map.count - 1]);
        struct reach *reach = &reaches[view->operands[0]->id];
        if (bound)
            *reach = (struct reach){reach->views + 1,
                                    expr_max(reach->limit ? reach->limit : expr_int(graph->pool, 0), bound)};
    }
    return reaches;
}

static struct node *limit(struct rebuild *rebuild, const struct node *old, struct node model) {
    const struct reach *reach = (const struct reach *)rebuild->closure + old->id;
    if (old->kind == NODE_SORT && reach->views == rebuild->uses[old->id]) {
        model.shape = exprs_slice(rebuild->to->pool, model.shape, 0, model.shape.count);
        struct expr **length = &model.shape.items[model.shape.count - 1];
        *length = expr_min(*length, reach->limit);
    }
    return graph_adopt(rebuild->to, model);
}

struct graph *limit_sorts(const struct graph *graph) {
    return graph_rebuild(&(struct rebuild){graph, .rule = limit, .closure = find_reaches(graph)});
}
