#include "frontend/storage.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"

enum { MAX_LINKS = 256 };

static const char unsure_layout[] =
    "whether this reshape is a view depends on the memory order that NumPy gives a computed array, and the program "
    "writes through one of the two and reads the other; call .copy() or np.ascontiguousarray before the reshape";

struct storage *storage_create(lx_graph *builder, struct node *node) {
    struct storage *storage = NEW(&builder->arena, struct storage, 1);
    *storage = (struct storage){.node = node, .step = builder->step, .parameter = -1, .root = storage};
    storage->when_whole = expr_bool(builder->pool, true);
    return storage;
}

lx_value *link_array(lx_value *parent, const struct lens *lens, lx_value *like, struct expr *when, struct expr *certain,
                     struct layout layout) {
    lx_value *child = detached(like, LX_KIND_ARRAY);
    struct storage *storage = child->storage, *above = parent->storage;
    storage->root = above->root;
    storage->writes = above->root->writes;
    storage->parent = parent;
    storage->lens = lens;
    storage->when = when;
    storage->certain = certain;
    storage->when_whole = expr_and(above->when_whole, when);
    storage->depth = above->depth + 1;
    storage->c_order = certain;
    child->frozen = parent->frozen ? expr_and(parent->frozen, when) : NULL;
    child->layout.offset = expr_select(when, layout.offset, child->layout.offset);
    for (int axis = 0; axis < rank_of(child); axis++) {
        struct expr **stride = &child->layout.strides.items[axis];
        *stride = expr_select(when, layout.strides.items[axis], *stride);
    }
    return child;
}

/* A version of the code can settle only what the arguments' descriptors decide. */
static struct node *either(lx_graph *builder, struct expr *condition, struct node *a, struct node *b) {
    if (is_constant(condition) || a == b)
        return is_value(condition, true) ? a : b;
    return (is_known_on_entry(condition) ? graph_choose : graph_piecewise)(builder->graph, condition, a, b);
}

/* `node`, in a program that can tell whether a link shares memory. */
static struct node *if_certain(lx_graph *builder, struct expr *certain, struct node *node) {
    if (is_value(certain, true))
        return node;
    struct node refusal = {.kind = NODE_REFUSE, .type = node->type, .shape = node->shape, .text = unsure_layout};
    if (builder->graph->file)
        refusal.text =
            arena_format(&builder->arena, "%s:%d: %s", builder->graph->file, builder->graph->line, unsure_layout);
    refusal.count = 1;
    refusal.operands = &node;
    return either(builder, certain, node, graph_add(builder->graph, refusal));
}

static void reload(lx_graph *builder, struct storage *storage) {
    if (storage->parameter < 0 || storage->reloaded == builder->parameter_writes)
        return;
    struct node *operands[] = {storage->node, builder->last_write};
    struct node model = {.kind = NODE_RELOAD, .type = storage->node->type, .shape = storage->node->shape};
    model.count = COUNT(operands);
    model.operands = operands;
    storage->node = graph_add(builder->graph, model);
    storage->reloaded = builder->parameter_writes;
    storage->writes++;
}

/* Takes the parent's contents where the two share memory, and `own` where they do not. */
static void follow_parent(lx_graph *builder, struct storage *storage, struct node *own) {
    if (storage->depth > MAX_LINKS)
        fail(LX_UNSUPPORTED, "a write may pass through at most %d reshapes; make a .copy() along the way", MAX_LINKS);
    struct node *shared = contents(storage->lens->get(storage->parent, storage->node));
    storage->node = either(builder, storage->when, shared, own);
    storage->writes = storage->root->writes;
}

static struct node *current(lx_graph *builder, struct storage *storage) {
    reload(builder, storage->root);
    depend_on(builder, storage->step);
    depend_on(builder, storage->root->step);
    if (storage->parent && storage->writes != storage->root->writes)
        follow_parent(builder, storage, if_certain(builder, storage->certain, storage->node));
    return storage->node;
}

struct node *contents(lx_value *value) {
    lx_graph *builder = value->builder;
    if (value->expr && is_constant(value->expr)) {
        int64_t number = value->expr->value;
        bool truth = number;
        return graph_constant(builder->graph, value->type, NO_AXES, value->type == LX_BOOL ? (void *)&truth : &number);
    }
    if (value->expr)
        return graph_index(builder->graph, NO_AXES, value->expr);
    if (value->wide) {
        if (value->wide < 0 || value->wide > UINT64_MAX)
            fail(LX_OVERFLOW_ERROR, "Python int too large to convert to a 64-bit integer");
        return graph_constant(builder->graph, LX_U64, NO_AXES, &(uint64_t){(uint64_t)value->wide});
    }
    struct node *node = current(builder, value->storage);
    if (exprs_equal(value->shape, node->shape) && exprs_equal(value->map, map_identity(builder->pool, node->shape)))
        return node;
    return graph_view(builder->graph, node, value->shape, value->map);
}

/* The same assignment where a run-time condition holds, and none otherwise: it gains an axis of size 1 or 0. */
static struct assignment only_if(lx_graph *builder, struct expr *condition, struct assignment assignment) {
    struct pool *pool = builder->pool;
    int rank = assignment.frame.count;
    require_rank(rank + 1);
    assignment.frame = exprs_join(pool, assignment.frame, SHAPE(builder, expr_cast(condition, LX_I64)));
    if (assignment.axes) {
        int *axes = NEW(&builder->arena, int, rank + 1);
        for (int axis = 0; axis <= rank; axis++)
            axes[axis] = axis < rank ? assignment.axes[axis] : rank;
        assignment.axes = axes;
    }
    struct exprs shape = assignment.value->shape;
    assignment.value =
        graph_view(builder->graph, assignment.value, exprs_join(pool, shape, SHAPE(builder, fixed(builder, 1))),
                   map_identity(pool, shape));
    return assignment;
}

/* A function that may write to a parameter takes no read-only argument. So for one of those, whether a link to it is a
 * copy is settled now. */
static bool is_copy_of_read_only(lx_graph *builder, const struct storage *link) {
    int parameter = link->root->parameter;
    return parameter >= 0 && !builder->lacks_examples && builder->examples.items[parameter].flags & LX_READ_ONLY &&
           is_surely(builder, expr_not(link->when));
}

/* The assignment happens where `when` holds. Where `certain` does not, NumPy might have made it or not. */
static void write_storage(lx_graph *builder, struct storage *storage, struct assignment assignment, struct expr *when,
                          struct expr *certain) {
    struct node *before = current(builder, storage), *after;
    if (is_known_on_entry(when))
        after = either(builder, when, graph_assign(builder->graph, before, assignment), before);
    else
        after = graph_assign(builder->graph, before, only_if(builder, when, assignment));
    storage->node = if_certain(builder, certain, after);
    storage->step = builder->step;
    storage->assignments++;
    if (!storage->parent) {
        storage->writes++;
        if (storage->parameter >= 0) {
            builder->last_write = storage->node;
            storage->reloaded = ++builder->parameter_writes;
        }
        return;
    }
    if (is_copy_of_read_only(builder, storage)) {
        storage->writes = ++storage->root->writes;
        return;
    }
    lx_value *parent = storage->parent;
    if (storage->lens->put) {
        lx_value *whole = storage->lens->put(parent, make_array(builder, storage->node));
        assignment = (struct assignment){.frame = parent->shape, .map = parent->map, .value = contents(whole)};
    } else {
        struct exprs in_parent = map_reshape(builder->pool, parent->shape, before->shape);
        assignment.map = map_at(builder->pool, parent->map, map_at(builder->pool, in_parent, assignment.map));
    }
    write_storage(builder, parent->storage, assignment, expr_and(when, storage->when),
                  expr_and(certain, storage->certain));
    follow_parent(builder, storage, storage->node);
}

void store(lx_value *target, struct assignment assignment) {
    lx_graph *builder = target->builder;
    if (target->may_overlap)
        fail(LX_UNSUPPORTED,
             "lazix does not write through as_strided; use a slice, an index array or np.add.at on the array");
    if (target->frozen)
        require_that(builder, expr_not(target->frozen), LX_VALUE_ERROR, "assignment destination is read-only");
    assignment.map = map_at(builder->pool, target->map, assignment.map);
    struct expr *always = expr_bool(builder->pool, true);
    write_storage(builder, target->storage, assignment, always, always);
}

void store_whole(lx_value *target, lx_value *value) {
    struct exprs identity = map_identity(target->builder->pool, target->shape);
    store(target, (struct assignment){.frame = target->shape, .map = identity, .value = contents(value)});
}
