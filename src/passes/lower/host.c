/* Building the host program: its buffers, and the kernels that it launches. */
#include "passes/lower/lowering.h"

static bool define_value(struct expr *part, void *closure) {
    struct lowering *lowering = closure;
    if (part->op == OP_SYMBOL && part->uses & USES_DATA) {
        struct node *node = lowering->graph->nodes.items[part->symbol.number];
        if (node->kind == NODE_COUNT)
            count_mask(lowering, node->operands[0]);
    }
    return part->uses & USES_DATA && part->op != OP_VARIABLE;
}

void define_values(struct lowering *lowering, struct expr *expr) {
    if (expr && expr->uses & USES_DATA)
        expr_visit(expr, define_value, lowering);
}

static void define_all(struct lowering *lowering, struct exprs list) {
    for (int i = 0; i < list.count; i++)
        define_values(lowering, list.items[i]);
}

struct statement *emit(struct lowering *lowering, struct statement model) {
    define_values(lowering, model.value);
    define_all(lowering, model.values);
    return block_add(lowering->pool, lowering->block, model);
}

void define_node(struct lowering *lowering, const struct node *node, struct expr *value) {
    const struct state *state = state_of(lowering, node);
    emit(lowering, (struct statement){STATEMENT_LET, .name = state->symbol, .value = value});
    if (state->twin)
        emit(lowering, (struct statement){STATEMENT_LET, .name = state->twin, .value = value});
}

/* A text with the place of the node being lowered before it. */
static const char *located(const struct lowering *lowering, const char *text) {
    const struct node *node = lowering->node;
    return node->file ? arena_format(lowering->arena, "%s:%d: %s", node->file, node->line, text) : text;
}

struct buffer *add_buffer(struct lowering *lowering, enum buffer_kind kind, lx_type type, struct exprs shape) {
    struct buffer *buffer = NEW(lowering->arena, struct buffer, 1);
    *buffer = (struct buffer){kind, lowering->program->buffers.count, type, shape, .result = -1};
    buffer->device = lowering->speculation->plan->device;
    buffer->strides = contiguous_strides(lowering->pool, shape, types[type].size);
    PUSH(lowering->arena, lowering->program->buffers, buffer);
    return buffer;
}

struct buffer *allocate(struct lowering *lowering, lx_type type, struct exprs shape, const char *reason) {
    define_all(lowering, shape);
    struct buffer *buffer =
        add_buffer(lowering, BUFFER_ALLOCATED, type, exprs_slice(lowering->pool, shape, 0, shape.count));
    buffer->reason = reason ? located(lowering, reason) : NULL;
    emit(lowering, (struct statement){STATEMENT_ALLOCATE, .buffer = buffer});
    return buffer;
}

struct draft draft_create(struct lowering *lowering) {
    return (struct draft){lowering, .nest = {.depth = expr_int(lowering->pool, 1)},
                          .runs = expr_bool(lowering->pool, true), .elements = {.arena = lowering->arena},
                          .walked = {.arena = lowering->arena}};
}

static struct expr *is_positive(struct expr *size) {
    return expr_less(expr_int(size->pool, 0), size);
}

struct exprs draft_loops(struct draft *draft, struct exprs shape) {
    struct exprs variables = exprs_create(draft->lowering->pool, shape.count);
    for (int axis = 0; axis < shape.count; axis++) {
        variables.items[axis] = fresh_variable(shape.items[axis]);
        if (is_constant(variables.items[axis]))
            draft->runs = expr_and(draft->runs, is_positive(shape.items[axis]));
        else
            PUSH(draft->lowering->arena, draft->nest.loops, (struct loop){.variable = variables.items[axis]});
    }
    return variables;
}

struct loop *loop_of(const struct draft *draft, const struct expr *variable) {
    for (int i = 0; i < draft->nest.loops.count; i++)
        if (draft->nest.loops.items[i].variable == variable)
            return &draft->nest.loops.items[i];
    return NULL;
}

void draft_store(struct draft *draft, struct buffer *buffer, struct exprs coordinates, struct expr *value) {
    nest_store(&draft->nest, buffer, offset_of(draft->lowering->pool, coordinates, buffer->strides), value);
}

struct statement draft_finish(struct draft *draft, const char *purpose) {
    struct lowering *lowering = draft->lowering;
    struct expr *runs = draft->runs;
    for (int i = 0; i < draft->nest.loops.count; i++) {
        struct loop *loop = &draft->nest.loops.items[i];
        runs = expr_and(runs, is_positive(extent_of(loop->variable)));
        define_values(lowering, extent_of(loop->variable));
        if (loop->walk == WALK_MASK)
            loop->mask = bits_of(lowering, *table_at(&draft->walked, loop->variable));
    }
    define_all(lowering, nest_exprs(lowering->pool, &draft->nest));
    define_values(lowering, draft->nest.depth);
    define_values(lowering, draft->nest.owner_size);
    define_values(lowering, runs);
    struct kernel *kernel = NEW(lowering->arena, struct kernel, 1);
    *kernel = (struct kernel){.id = -1, .purpose = located(lowering, purpose), .nest = draft->nest};
    return (struct statement){STATEMENT_LAUNCH, .kernel = kernel, .value = runs};
}

void draft_launch(struct draft *draft, const char *purpose) {
    struct statement launch = draft_finish(draft, purpose);
    settle_checks(draft, &launch);
    emit(draft->lowering, launch);
}
