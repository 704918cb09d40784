/* The fusion policy. A node is computed where it is used, unless that would repeat real work. */
#include "passes/lower/lowering.h"

enum {
    CHEAP = 12,          /* operations that cost less to repeat than to store and load */
    LARGEST_FUSED = 400, /* bounds the size of a kernel, and so compile time and recursion */
    UNROLLED_ELEMENTS = 16,
    TABLE_USES = 8,
    FEWEST_LOOK_UPS = 4096,
};

struct use {
    struct lowering *lowering;
    struct node *user;
};

static void add_user(struct node *input, void *closure) {
    const struct use *use = closure;
    struct state *state = state_of(use->lowering, input);
    if (!state->users.count || state->users.items[state->users.count - 1] != use->user)
        PUSH(use->lowering->arena, state->users, use->user);
}

static struct node *name_node(struct lowering *lowering, struct expr *symbol) {
    struct node *node = lowering->graph->nodes.items[symbol->symbol.number];
    struct state *state = state_of(lowering, node);
    *(state->symbol && state->symbol != symbol ? &state->twin : &state->symbol) = symbol;
    if (node->kind == NODE_COUNT)
        state_of(lowering, node->operands[0])->count = node;
    return node;
}

static bool name_eager_value(struct expr *part, void *lowering) {
    if (is_node_value(part))
        state_of(lowering, name_node(lowering, part))->eager = true;
    return part->uses & USES_DATA;
}

static bool name_value(struct expr *part, void *closure) {
    const struct use *use = closure;
    if (part->landmark) {
        expr_visit_new(&use->lowering->seen, part, name_eager_value, use->lowering);
        return false;
    }
    /* Other values are read at their place in the graph. A count waits, since a masked loop may not need it. */
    struct node *node = is_node_value(part) ? name_node(use->lowering, part) : NULL;
    if (node && node->kind == NODE_COUNT)
        add_user(node, closure);
    return part->uses & USES_DATA;
}

static void name_values(struct expr *expr, void *use) {
    if (expr->uses & USES_DATA)
        expr_visit(expr, name_value, use);
}

static void find_users(struct lowering *lowering, struct node *node) {
    struct use use = {lowering, node};
    node_exprs(node, name_values, &use);
    if (node->kind == NODE_UPDATE || node->kind == NODE_RELOAD)
        return;
    for (int i = 0; i < node->count; i++)
        add_user(node->operands[i], &use);
}

static void mark_versions(struct lowering *lowering, const struct node *update) {
    for (struct node *node = update->operands[0];; node = node->operands[0]) {
        state_of(lowering, node)->parameter = update->number;
        if (node->kind == NODE_PARAMETER)
            return;
        if (node->kind != NODE_INDEX_PUT && node->kind != NODE_RELOAD)
            fail(LX_INTERNAL_ERROR, "parameter %d is updated by something other than a chain of writes",
                 update->number);
    }
}

bool is_unrolled(const struct node *reduce) {
    struct exprs shape = reduce->operands[0]->shape;
    int64_t elements = 1;
    for (int axis = reduce->shape.count; axis < shape.count; axis++) {
        if (!is_constant(shape.items[axis]) || shape.items[axis]->value > UNROLLED_ELEMENTS)
            return false;
        elements *= shape.items[axis]->value;
        if (elements > UNROLLED_ELEMENTS)
            return false;
    }
    return true;
}

static const char *always_stored(const struct node *node) {
    switch (node->kind) {
    case NODE_INDEX_PUT: return "an array that is assigned to";
    case NODE_REDUCE: return is_unrolled(node) ? NULL : "a reduction";
    case NODE_SEGMENT_REDUCE: return "a reduction";
    case NODE_SEGMENT_SCAN:
    case NODE_SCAN: return "a scan";
    case NODE_SORT: return "a sort";
    default: return NULL;
    }
}

static int own_cost(const struct node *node) {
    if (node->kind == NODE_SEARCH)
        return 64;
    if (node->kind != NODE_APPLY)
        return node->kind == NODE_GATHER ? 2 : node->kind == NODE_PIECEWISE;
    lx_type type = node->operands[node->count - 1]->type;
    bool divides = node->op == OP_DIVIDE || node->op == OP_FLOOR_DIVIDE || node->op == OP_MODULO || node->op == OP_SQRT;
    int cost = node->op >= OP_FMOD || node->op == OP_POWER ? 20 : divides ? 4 : 1;
    return is_complex(type) ? 4 * cost : cost + is_narrow_float(type);
}

static int64_t elements(const struct lowering *lowering, const struct node *node) {
    return estimate(lowering->speculation, exprs_product(lowering->pool, node->shape));
}

/* Whether a user evaluates each element several times. */
static bool repeats(const struct lowering *lowering, const struct node *node, const struct node *user) {
    if (user->kind == NODE_SEARCH && user->operands[0] == node)
        return true;
    if (user->kind == NODE_GATHER && user->flags & GATHER_OPTIONAL)
        return false; /* its other elements are padding */
    bool stretches =
        user->kind == NODE_APPLY || user->kind == NODE_VIEW || (user->kind == NODE_GATHER && user->operands[0] == node);
    return stretches && elements(lowering, user) > 2 * elements(lowering, node);
}

/* Whether a gather reads each computed element many times, and would be a plain look-up if they were stored. */
static bool is_table(const struct lowering *lowering, const struct node *node, const struct node *user) {
    return node->kind == NODE_APPLY && user->kind == NODE_GATHER && user->operands[0] == node &&
           !(user->flags & GATHER_OPTIONAL) && user->operands[user->count - 1]->kind != NODE_SEGMENTS &&
           is_known_on_entry(exprs_product(lowering->pool, user->shape)) &&
           elements(lowering, user) > TABLE_USES * elements(lowering, node) + FEWEST_LOOK_UPS;
}

struct demand {
    const struct node *sink; /* the one node that all uses reach through elementwise work, or the node itself */
    bool repeated, returned, looked_up;
    int cost;
};

static struct demand find_demand(const struct lowering *lowering, const struct demand *all, const struct node *node) {
    const struct state *state = state_of(lowering, node);
    struct demand demand = {0};
    bool shared = false;
    for (int i = 0; i < state->users.count; i++) {
        const struct node *user = state->users.items[i];
        bool aligned = user->kind == NODE_APPLY && exprs_equal(user->shape, node->shape);
        const struct node *sink = aligned ? all[user->id].sink : node;
        shared |= i && (sink != demand.sink || !aligned);
        demand.sink = sink;
        demand.repeated |= repeats(lowering, node, user);
        demand.looked_up |= is_table(lowering, node, user);
        demand.returned |= user->kind == NODE_RESULT && user->count == 1 && state->users.count > 1;
    }
    demand.repeated |= shared;
    if (shared || demand.returned || !demand.sink)
        demand.sink = node;
    return demand;
}

static int fused_cost(const struct lowering *lowering, const struct demand *all, const struct node *node) {
    int cost = 0;
    for (int i = 0; i < node->count; i++) {
        const struct node *operand = node->operands[i];
        if (!i || operand != node->operands[i - 1])
            cost += state_of(lowering, operand)->stored || !operand->count ? 1 : all[operand->id].cost;
    }
    if (node->kind == NODE_NONZERO || node->kind == NODE_COUNT || node->kind == NODE_SEGMENTS ||
        node->kind == NODE_RELOAD)
        return 1;
    if (node->kind == NODE_GATHER && node->count == 2 && node->operands[1]->kind == NODE_SEGMENTS && cost <= CHEAP + 1)
        return 1; /* once for each segment */
    for (int axis = node->shape.count; node->kind == NODE_REDUCE && axis < node->operands[0]->shape.count; axis++)
        cost = (cost + 1) * (int)node->operands[0]->shape.items[axis]->value;
    return cost + own_cost(node);
}

static const char *reason_to_store(struct demand demand) {
    if (demand.returned && demand.cost > CHEAP / 2)
        return "a result that is used again";
    if (demand.looked_up)
        return "a table that is looked up many times";
    if (demand.repeated && demand.cost > CHEAP)
        return "a value that is costly to compute at each use";
    return demand.cost > LARGEST_FUSED ? "part of an expression too long for one kernel" : NULL;
}

void plan_fusion(struct lowering *lowering) {
    struct node **nodes = lowering->graph->nodes.items;
    int count = lowering->graph->nodes.count;
    for (int id = 0; id < count; id++) {
        lowering->states[id].parameter = -1;
        find_users(lowering, nodes[id]);
        if (nodes[id]->kind == NODE_UPDATE)
            mark_versions(lowering, nodes[id]);
    }
    struct demand *demands = NEW(lowering->arena, struct demand, count);
    for (int id = count - 1; id >= 0; id--)
        if (!is_root(nodes[id]) && nodes[id]->count)
            demands[id] = find_demand(lowering, demands, nodes[id]);
    for (int id = 0; id < count; id++) {
        struct state *state = &lowering->states[id];
        if (is_root(nodes[id]) || (state->stored = always_stored(nodes[id])))
            continue;
        /* Without the passes views are not composed, and a long chain of them must be cut too. */
        demands[id].cost = fused_cost(lowering, demands, nodes[id]) + lowering->speculation->plan->skip_passes;
        state->stored = reason_to_store(demands[id]);
    }
}
