/* How a graph holds its nodes. The builders of each kind of node are in nodes.c, and those of roots in roots.c. */
#include "ir/graph.h"

#include <string.h>

/* Constants up to this size are compared by their bytes, and larger ones by the address of the graph's one copy. */
enum { SMALL_CONSTANT_BYTES = 256 };

/* A node's key is a run of words, most of them pointers to what is interned already. */
struct key {
    struct arena *arena;
    size_t length, capacity;
    char *bytes;
};

struct graph *graph_create(struct pool *pool, const char *name) {
    struct graph *graph = NEW(pool->arena, struct graph, 1);
    struct arena *own = arena_within(pool->arena);
    *graph = (struct graph){pool->arena, own, pool, .interned = {.arena = own}};
    graph->name = name ? arena_format(pool->arena, "%s", name) : NULL;
    return graph;
}

struct graph *graph_succeed(const struct graph *old, struct graph *next) {
    arena_free(old->own);
    return next;
}

size_t constant_size(const struct node *constant) {
    size_t bytes = (size_t)types[constant->type].size;
    for (int axis = 0; axis < constant->shape.count; axis++)
        bytes *= (size_t)constant->shape.items[axis]->value;
    return bytes;
}

static void key_add(struct key *key, const void *bytes, size_t length) {
    if (length == 0)
        return;
    if (key->length + length > key->capacity) {
        key->capacity = 2 * (key->length + length);
        key->bytes = memcpy(arena_allocate(key->arena, key->capacity), key->bytes, key->length);
    }
    memcpy(key->bytes + key->length, bytes, length);
    key->length += length;
}

static void key_add_exprs(struct key *key, struct exprs list) {
    key_add(key, &list.count, sizeof list.count);
    key_add(key, list.items, sizeof *list.items * (size_t)list.count);
}

/* Where the node equal to `model` is kept, or NULL for a kind that is never shared. */
static void **slot_of(struct graph *graph, const struct node *model) {
    if (model->kind == NODE_INDEX_PUT || model->kind == NODE_SET_VALUE || model->kind == NODE_RESULT)
        return NULL;
    char room[1024];
    struct key key = {graph->own, 0, sizeof room, room};
    int64_t head[] = {model->kind, model->type, model->op, model->number, model->flags, model->count};
    key_add(&key, head, sizeof head);
    key_add(&key, model->operands, sizeof *model->operands * (size_t)model->count);
    key_add(&key, &model->expr, sizeof model->expr);
    key_add_exprs(&key, model->shape);
    key_add_exprs(&key, model->map);
    if (model->text)
        key_add(&key, model->text, strlen(model->text));
    if (model->kind == NODE_CONSTANT && constant_size(model) <= SMALL_CONSTANT_BYTES)
        key_add(&key, model->data, constant_size(model));
    else if (model->kind == NODE_CONSTANT)
        key_add(&key, &model->data, sizeof model->data);
    return table_slot(&graph->interned, key.bytes, key.length);
}

/* The graph's one blob with a constant's data. */
static struct blob *blob_for(struct graph *graph, const struct node *constant) {
    size_t size = constant_size(constant);
    struct blob_name name = constant->blob ? constant->blob->name : blob_name_of(constant->data, size);
    void **held = table_slot(&graph->interned, &name, sizeof name);
    if (*held)
        return *held;
    if (constant->blob)
        blob_hold(graph->arena, constant->blob);
    return *held = constant->blob ? constant->blob : blob_create(graph->arena, name, constant->data, size);
}

static struct exprs copy_exprs(struct graph *graph, struct exprs list) {
    return (struct exprs){list.count, arena_copy(graph->arena, list.items, sizeof *list.items * (size_t)list.count)};
}

/* The model, pointing only into the graph's arena. */
static struct node own(struct graph *graph, struct node model) {
    model.shape = copy_exprs(graph, model.shape);
    model.map = copy_exprs(graph, model.map);
    model.frame = copy_exprs(graph, model.frame);
    if (model.text)
        model.text = arena_copy(graph->arena, model.text, strlen(model.text) + 1);
    if (model.kind == NODE_CONSTANT && constant_size(&model) <= SMALL_CONSTANT_BYTES)
        model.data = arena_copy(graph->arena, model.data, constant_size(&model));
    else if (model.kind == NODE_CONSTANT)
        model.data = (model.blob = blob_for(graph, &model))->bytes;
    return model;
}

static struct node *append(struct graph *graph, const struct node *model, void **slot) {
    if (graph->nodes.count == MAX_NODES)
        fail(LX_UNSUPPORTED,
             "the graph has more than the limit of %d nodes; use whole-array operations in place of long loops",
             MAX_NODES);
    struct node *node = arena_copy(graph->own, model, sizeof *model);
    node->operands = arena_copy(graph->own, model->operands, sizeof *model->operands * (size_t)model->count);
    node->id = graph->nodes.count;
    if (!node->file) {
        node->file = graph->file;
        node->line = graph->line;
    }
    PUSH(graph->own, graph->nodes, node);
    if (node->kind == NODE_PARAMETER)
        PUSH(graph->own, graph->parameters, node);
    if (node->kind == NODE_RESULT)
        PUSH(graph->own, graph->results, node);
    if (slot && !*slot)
        *slot = node;
    return node;
}

struct node *graph_adopt(struct graph *graph, struct node model) {
    void **slot = slot_of(graph, &model);
    return slot && *slot ? *slot : append(graph, &model, slot);
}

struct node *graph_add(struct graph *graph, struct node model) {
    return graph_adopt(graph, own(graph, model));
}

struct node *graph_append(struct graph *graph, struct node model) {
    model = own(graph, model);
    return append(graph, &model, slot_of(graph, &model));
}

struct input_walk {
    const struct graph *graph;
    struct table *seen;
    void (*visit)(struct node *input, void *closure);
    void *closure;
};

static bool visit_value(struct expr *part, void *closure) {
    const struct input_walk *walk = closure;
    if (is_node_value(part))
        walk->visit(walk->graph->nodes.items[part->symbol.number], walk->closure);
    return part->uses & USES_DATA;
}

static void visit_values(struct expr *expr, void *walk) {
    if (expr->uses & USES_DATA)
        expr_visit_new(((struct input_walk *)walk)->seen, expr, visit_value, walk);
}

void node_exprs(const struct node *node, void (*visit)(struct expr *expr, void *closure), void *closure) {
    const struct exprs lists[] = {node->shape, node->map, node->frame};
    for (int list = 0; list < COUNT(lists); list++)
        for (int item = 0; item < lists[list].count; item++)
            visit(lists[list].items[item], closure);
    if (node->expr)
        visit(node->expr, closure);
}

void node_inputs(const struct graph *graph, const struct node *node, struct table *seen,
                 void (*visit)(struct node *input, void *closure), void *closure) {
    for (int operand = 0; operand < node->count; operand++)
        visit(node->operands[operand], closure);
    node_exprs(node, visit_values, &(struct input_walk){graph, seen, visit, closure});
}
