#include "passes/elide_write_backs.h"

#include "ir/rebuild.h"
#include "passes/simplify_views.h"

/* How many copies within copies are seen through. Each takes a round. */
enum { MOST_NESTING = 8 };

/* Stores into a view of `base`, followed by a write-back of that view. The nodes are old ones, but for `version`. */
struct detour {
    const struct node *base, *write_back;
    LIST(const struct node *) stores; /* last first */
    struct exprs map;                 /* of the view */
    bool deferred;                    /* the stores move to the place of the write-back */
    struct node *version;             /* of the base, with the stores redirected so far */
};

/* Follows views from `node` down to `base`, composing their maps onto `map`. False if they lead elsewhere. */
static bool map_into(const struct graph *graph, const struct node *node, const struct node *base, struct exprs *map) {
    for (; node != base; node = node->operands[0]) {
        if (!is_view(node))
            return false;
        *map = map_at(graph->pool, view_map(graph, node), *map);
    }
    return true;
}

/* The store that a value is a rearrangement of, or NULL. */
static const struct node *store_behind(struct pool *pool, const struct node *value) {
    for (; is_view(value); value = value->operands[0])
        if (value->kind == NODE_VIEW &&
            exprs_product(pool, value->shape) != exprs_product(pool, value->operands[0]->shape))
            return NULL;
    return value->kind == NODE_INDEX_PUT ? value : NULL;
}

/* A write-back reaches no element twice. So if it has as many elements as the view, and puts each where it came from,
 * the view reaches none twice either, and all of it is written back. */
static struct detour *match(const struct graph *graph, const struct node *write_back, struct detour **detours) {
    struct pool *pool = graph->pool;
    const struct node *value = write_back->operands[1], *last = store_behind(pool, value), *view = last;
    if (!last)
        return NULL;
    struct detour detour = {write_back->operands[0], write_back, .map = map_identity(pool, last->shape)};
    for (; view != detour.base && view->kind == NODE_INDEX_PUT; view = view->operands[0]) {
        if (detours[view->id] || view->id < detour.base->id)
            return NULL;
        PUSH(graph->own, detour.stores, view);
    }
    struct exprs axes = map_identity(pool, value->shape), path = axes;
    if (!detour.stores.count || !map_into(graph, value, last, &path) || !map_into(graph, view, detour.base, &path) ||
        !exprs_equal(path, map_at(pool, write_back->map, axes)))
        return NULL;
    map_into(graph, view, detour.base, &detour.map);
    return arena_copy(graph->own, &detour, sizeof detour);
}

static bool is_copy_back(const struct node *node) {
    return is_plain_store(node) && exprs_equal(node->frame, node->operands[1]->shape);
}

static bool is_set_value(const struct node *node) {
    return node->kind == NODE_SET_VALUE;
}

/* Fills in, by id, the detour that each store and write-back belongs to. False if there is none. */
static bool find_detours(const struct graph *graph, bool (*is_wanted)(const struct node *), struct detour **detours) {
    const bool *argument_versions = find_argument_versions(graph);
    bool found = false;
    for (int id = 0, last_check = -1; id < graph->nodes.count; id++) {
        const struct node *node = graph->nodes.items[id];
        last_check = is_check(node) ? id : last_check;
        struct detour *detour = is_wanted(node) ? match(graph, node, detours) : NULL;
        if (!detour)
            continue;
        found = true;
        detours[id] = detour;
        for (int at = 0; at < detour->stores.count; at++) {
            detours[detour->stores.items[at]->id] = detour;
            detour->deferred |= argument_versions[id] && detour->stores.items[at]->id < last_check;
        }
    }
    return found;
}

static void redirect(struct rebuild *rebuild, struct detour *detour, struct node store) {
    struct graph *graph = rebuild->to;
    store.operands = arena_copy(graph->own, store.operands, sizeof *store.operands * (size_t)store.count);
    store.operands[0] = detour->version ? detour->version : rebuild->built[detour->base->id];
    store.shape = store.operands[0]->shape;
    store.map = map_at(graph->pool, exprs_rewrite(&rebuild->rewriter, detour->map), store.map);
    detour->version = graph_adopt(graph, store);
}

static struct node *elide(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct detour *detour = ((struct detour **)rebuild->closure)[old->id];
    if (detour && old == detour->write_back) {
        for (int at = detour->stores.count - 1; detour->deferred && at >= 0; at--)
            redirect(rebuild, detour, *rebuild->built[detour->stores.items[at]->id]);
        return detour->version;
    }
    if (detour && !detour->deferred) {
        redirect(rebuild, detour, model);
        return graph_view(rebuild->to, detour->version, model.shape, exprs_rewrite(&rebuild->rewriter, detour->map));
    }
    if (is_set_value(old)) {
        model.kind = NODE_INDEX_PUT;
        model.frame = model.operands[1]->shape;
    }
    return graph_adopt(rebuild->to, model);
}

struct graph *elide_write_backs(const struct graph *graph) {
    struct detour **detours = NEW(graph->own, struct detour *, graph->nodes.count);
    find_detours(graph, is_set_value, detours);
    return graph_rebuild(&(struct rebuild){graph, .rule = elide, .closure = detours});
}

struct graph *elide_copy_backs(const struct graph *given) {
    struct graph *graph = graph_rebuild(&(struct rebuild){.from = given});
    for (int round = 0; round < MOST_NESTING; round++) {
        struct detour **detours = NEW(graph->own, struct detour *, graph->nodes.count);
        if (!find_detours(graph, is_copy_back, detours))
            break;
        graph = graph_succeed(graph, graph_rebuild(&(struct rebuild){graph, .rule = elide, .closure = detours}));
        graph = graph_succeed(graph, simplify_views(graph));
    }
    return graph;
}
