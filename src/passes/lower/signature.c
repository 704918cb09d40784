/* The two ends of a call: refusing arguments that a version is not for, and handing over the results. */
#include "ir/refusals.h"
#include "passes/lower/lowering.h"

#include <stddef.h>

static struct expr *field(struct pool *pool, int parameter, size_t offset) {
    return expr_symbol(pool, (struct symbol){SYMBOL_FIELD, parameter, (int)offset, 1});
}

static struct expr *actual(struct pool *pool, enum symbol_kind kind, int parameter, int axis) {
    return expr_symbol(pool, (struct symbol){kind, parameter, axis, 1});
}

/* A name as the text of a message, where a brace is doubled. */
static const char *escaped(struct arena *arena, const char *name) {
    struct text text = {.arena = arena};
    for (text_print(&text, "%s", ""); name && *name; name++)
        text_print(&text, *name == '{' ? "{%c" : "%c", *name);
    return text.chars;
}

static void require(struct lowering *lowering, struct block *block, struct expr *condition, lx_status status,
                    const char *message, struct expr *first, struct expr *second) {
    struct pool *pool = lowering->pool;
    if (is_value(condition, true))
        return;
    struct statement *branch = block_add(pool, block, (struct statement){STATEMENT_IF, .value = expr_not(condition)});
    struct exprs values = exprs_slice(pool, (struct exprs){2, (struct expr *[]){first, second}}, 0, first ? 2 : 0);
    block_add(pool, &branch->body,
              (struct statement){STATEMENT_FAIL, .number = status, .text = message, .values = values});
}

static void check_type(struct lowering *lowering, struct block *block, const struct node *parameter) {
    struct pool *pool = lowering->pool;
    struct expr *type = field(pool, parameter->number, offsetof(lx_array, type));
    struct expr *rank = field(pool, parameter->number, offsetof(lx_array, rank));
    const char *name = escaped(pool->arena, parameter->text);
    require(lowering, block, expr_equal(type, expr_int(pool, parameter->type)), LX_TYPE_ERROR,
            arena_format(pool->arena, WRONG_TYPE("{t}"), name, types[parameter->type].numpy_name), type, type);
    require(lowering, block, expr_equal(rank, expr_int(pool, parameter->shape.count)), LX_VALUE_ERROR,
            arena_format(pool->arena, WRONG_RANK("{}"), name, parameter->shape.count), rank, rank);
    struct expr *device = field(pool, parameter->number, offsetof(lx_array, device));
    bool is_number = is_host_number(lowering->program, parameter->number);
    if (lowering->program->device == LX_CUDA)
        require(lowering, block, expr_equal(device, expr_int(pool, is_number ? LX_CPU : LX_CUDA)), LX_VALUE_ERROR,
                arena_format(pool->arena, is_number ? NOT_ON_CPU : NOT_ON_GPU, name), NULL, NULL);
}

static void check_sizes(struct lowering *lowering, struct block *block, const struct node *parameter) {
    struct pool *pool = lowering->pool;
    for (int axis = 0; axis < parameter->shape.count; axis++) {
        struct expr *size = actual(pool, SYMBOL_SIZE, parameter->number, axis), *wanted = parameter->shape.items[axis];
        const char *message = arena_format(pool->arena, WRONG_SIZE("{}"), escaped(pool->arena, parameter->text), axis);
        require(lowering, block, expr_equal(size, wanted), LX_VALUE_ERROR, message, size, wanted);
    }
}

static void check_writable(struct lowering *lowering, struct block *block, const struct node *parameter) {
    struct pool *pool = lowering->pool;
    struct expr *zero = expr_int(pool, 0), *flags = field(pool, parameter->number, offsetof(lx_array, flags));
    struct expr *repeats = expr_bool(pool, false), *filled = expr_bool(pool, true);
    for (int axis = 0; axis < parameter->shape.count; axis++) {
        struct expr *size = parameter->shape.items[axis];
        struct expr *stride = lowering->program->buffers.items[parameter->number]->strides.items[axis];
        filled = expr_and(filled, expr_less(zero, size));
        if (stride->op == OP_SYMBOL || is_value(stride, 0))
            repeats = expr_or(repeats, expr_and(expr_equal(stride, zero), expr_less(expr_int(pool, 1), size)));
    }
    struct expr *writable = expr_equal(expr_and(flags, expr_int(pool, LX_READ_ONLY)), zero);
    const char *message = arena_format(pool->arena, "assignment destination is read-only or broadcast (argument '%s')",
                                       escaped(pool->arena, parameter->text));
    require(lowering, block, expr_and(writable, expr_not(expr_and(repeats, filled))), LX_VALUE_ERROR, message, NULL,
            NULL);
}

/* All that this version has assumed. */
static struct exprs assumptions(struct lowering *lowering) {
    struct pool *pool = lowering->pool;
    struct exprs all = {0};
    for (int number = 0; number < lowering->graph->parameters.count; number++) {
        const struct buffer *buffer = lowering->program->buffers.items[number];
        for (int axis = 0; axis < buffer->shape.count; axis++) {
            PUSH(pool->arena, all, expr_equal(actual(pool, SYMBOL_SIZE, number, axis), buffer->shape.items[axis]));
            if (!is_value(buffer->shape.items[axis], 1))
                PUSH(pool->arena, all,
                     expr_equal(actual(pool, SYMBOL_STRIDE, number, axis), buffer->strides.items[axis]));
        }
    }
    struct table seen = {.arena = pool->arena};
    for (int i = 0; i < lowering->speculation->guards.count; i++) {
        struct expr *guard = lowering->speculation->guards.items[i];
        if (!*table_at(&seen, guard))
            PUSH(pool->arena, all, guard);
        *table_at(&seen, guard) = guard;
    }
    return all;
}

static void check_assumptions(struct lowering *lowering, struct block *block) {
    enum { AT_ONCE = 32 }; /* LLVM takes quadratic time over one long test */
    struct exprs assumed = assumptions(lowering);
    for (int begin = 0; begin < assumed.count; begin += AT_ONCE) {
        struct expr *all = expr_bool(lowering->pool, true);
        for (int i = begin; i < assumed.count && i < begin + AT_ONCE; i++)
            all = expr_and(all, assumed.items[i]);
        require(lowering, block, all, LX_MISMATCH, NULL, NULL, NULL);
    }
}

/* NULL unless it is contiguous. */
static struct expr *bytes_filled(struct pool *pool, const struct buffer *buffer) {
    struct expr *bytes = expr_int(pool, types[buffer->type].size);
    for (int axis = buffer->shape.count; axis--; bytes = expr_multiply(bytes, buffer->shape.items[axis]))
        if (buffer->strides.items[axis] != bytes && !is_value(buffer->shape.items[axis], 1))
            return NULL;
    return bytes;
}

static struct statement separation(struct lowering *lowering) {
    enum { MOST_COMPARED = 8 }; /* the code grows with the number of pairs */
    int count = lowering->graph->parameters.count;
    struct exprs bytes = exprs_create(lowering->pool, count);
    char *written = NEW(lowering->arena, char, count + 1);
    bool plain = count <= MOST_COMPARED && lowering->speculation->plan->device == LX_CPU;
    for (int number = 0; plain && number < count; number++) {
        written[number] = state_of(lowering, lowering->graph->parameters.items[number])->parameter >= 0 ? 'w' : 'r';
        plain = (bytes.items[number] = bytes_filled(lowering->pool, lowering->program->buffers.items[number]));
    }
    return plain ? (struct statement){STATEMENT_SEPARATE, .text = written, .values = bytes}
                 : (struct statement){.kind = STATEMENT_SEPARATE};
}

struct block check_arguments(struct lowering *lowering, const struct graph *general) {
    struct block block = {0};
    int count = general->parameters.count;
    struct exprs ranks = exprs_create(lowering->pool, count);
    for (int number = 0; number < count; number++) {
        check_type(lowering, &block, general->parameters.items[number]);
        ranks.items[number] = expr_int(lowering->pool, general->parameters.items[number]->shape.count);
    }
    block_add(lowering->pool, &block, (struct statement){STATEMENT_VALIDATE, .values = ranks});
    for (int number = 0; number < count; number++)
        check_sizes(lowering, &block, general->parameters.items[number]);
    check_assumptions(lowering, &block);
    bool writes = false;
    for (int number = 0; number < count; number++) {
        struct node *parameter = lowering->graph->parameters.items[number];
        if (state_of(lowering, parameter)->parameter >= 0) {
            check_writable(lowering, &block, parameter);
            writes = true;
        }
    }
    if (writes && lowering->speculation->plan->kind != VERSION_OVERLAPPING)
        block_add(lowering->pool, &block, separation(lowering));
    return block;
}

bool is_shared_result(const struct lowering *lowering, const struct node *result) {
    return result->count > 1 && speculate(lowering->speculation, result->expr);
}

static void give(struct lowering *lowering, struct block *block, const struct node *result, struct buffer *buffer,
                 struct exprs layout) {
    struct pool *pool = lowering->pool;
    struct statement statement = {STATEMENT_GIVE, .buffer = buffer, .type = result->type, .flags = result->flags};
    statement.number = lowering->results;
    statement.value = layout.items[0];
    statement.values = exprs_join(pool, result->shape, exprs_slice(pool, layout, 1, layout.count));
    define_values(lowering, statement.value);
    for (int i = 0; i < statement.values.count; i++)
        define_values(lowering, statement.values.items[i]);
    buffer->result = buffer->results++ || result->count > 1 ? -1 : statement.number;
    block_add(pool, block, statement);
}

/* The buffer that a node lies in, in C order and filling it, if no result has that yet. */
static struct buffer *spare_buffer(struct lowering *lowering, struct node *node) {
    struct pool *pool = lowering->pool;
    struct node *holder = node->kind == NODE_VIEW && !state_of(lowering, node)->buffer ? node->operands[0] : node;
    struct buffer *buffer = state_of(lowering, holder)->buffer;
    if (!buffer || buffer->kind != BUFFER_ALLOCATED || buffer->results)
        return NULL;
    struct exprs strides = contiguous_strides(pool, node->shape, types[node->type].size);
    bool fills = holder == node || (exprs_product(pool, node->shape) == exprs_product(pool, holder->shape) &&
                                    offset_of(pool, node->map, buffer->strides) ==
                                        offset_of(pool, map_identity(pool, node->shape), strides));
    return fills ? buffer : NULL;
}

static struct buffer *own_buffer(struct lowering *lowering, struct node *node) {
    struct buffer *buffer = spare_buffer(lowering, node);
    return buffer ? buffer : copy_of(lowering, node, "a result");
}

static void give_new(struct lowering *lowering, struct block *block, const struct node *result, struct buffer *buffer) {
    struct pool *pool = lowering->pool;
    struct exprs strides = contiguous_strides(pool, result->shape, types[result->type].size);
    give(lowering, block, result, buffer,
         exprs_join(pool, (struct exprs){1, (struct expr *[]){expr_int(pool, 0)}}, strides));
}

static void give_shared(struct lowering *lowering, struct block *block, const struct node *result) {
    struct node *owner = result->operands[1];
    void **group = table_slot(&lowering->groups, &result->number, sizeof result->number);
    if (owner->kind == NODE_PARAMETER)
        return give(lowering, block, result, lowering->program->buffers.items[owner->number], result->map);
    if (!*group)
        *group = own_buffer(lowering, owner);
    give(lowering, block, result, *group, result->map);
}

/* Only the run can tell whether the result is a view, so its copy is made under a test. */
static void give_either(struct lowering *lowering, const struct node *result) {
    struct pool *pool = lowering->pool;
    struct node *value = result->operands[0];
    run_pending_checks(lowering);
    define_values(lowering, result->expr);
    give_shared(lowering,
                &block_add(pool, &lowering->gives, (struct statement){STATEMENT_IF, .value = result->expr})->body,
                result);
    struct buffer *buffer = add_buffer(lowering, BUFFER_ALLOCATED, value->type, value->shape);
    struct draft draft = draft_create(lowering);
    struct exprs coordinates = draft_loops(&draft, value->shape);
    draft_store(&draft, buffer, coordinates, element(&draft, value, coordinates));
    struct statement launch = draft_finish(&draft, "copies a result that is not a view");
    struct statement *branch = emit(lowering, (struct statement){STATEMENT_IF, .value = expr_not(result->expr)});
    block_add(pool, &branch->body, (struct statement){STATEMENT_ALLOCATE, .buffer = buffer});
    block_add(pool, &branch->body, launch);
    branch = block_add(pool, &lowering->gives, (struct statement){STATEMENT_IF, .value = branch->value});
    give_new(lowering, &branch->body, result, buffer);
}

void lower_result(struct lowering *lowering, struct node *result) {
    if (is_shared_result(lowering, result))
        give_shared(lowering, &lowering->gives, result);
    else if (result->count == 1 || speculate(lowering->speculation, expr_not(result->expr)))
        give_new(lowering, &lowering->gives, result, own_buffer(lowering, result->operands[0]));
    else
        give_either(lowering, result);
    lowering->results++;
}
