/* Putting lazy nodes into memory: on demand, and before a write would change what they read. */
#include "passes/lower/lowering.h"

static bool is_piece(const struct lowering *lowering, const struct node *node) {
    const struct state *state = state_of(lowering, node);
    for (int i = 0; i < state->users.count; i++)
        if (state->users.items[i]->kind == NODE_PIECEWISE)
            return true;
    return false;
}

struct buffer *copy_if(struct lowering *lowering, struct node *node, const char *reason, struct expr *needed) {
    struct buffer *buffer = allocate(lowering, node->type, node->shape, reason);
    if (node->kind == NODE_EMPTY)
        return buffer;
    struct draft draft = draft_create(lowering);
    draft.runs = needed;
    struct exprs coordinates = draft_loops(&draft, node->shape);
    draft_store(&draft, buffer, coordinates,
                (is_piece(lowering, node) ? piece_element : element)(&draft, node, coordinates));
    draft_launch(&draft, arena_format(lowering->arena, "computes %s", reason));
    return buffer;
}

struct buffer *copy_of(struct lowering *lowering, struct node *node, const char *reason) {
    return copy_if(lowering, node, reason, expr_bool(lowering->pool, true));
}

struct buffer *snapshot(struct lowering *lowering, struct node *node, const char *reason) {
    struct buffer *buffer = copy_of(lowering, node, reason);
    return state_of(lowering, node)->buffer = buffer;
}

struct buffer *materialize(struct lowering *lowering, struct node *node, const char *reason) {
    struct buffer *buffer = state_of(lowering, node)->buffer;
    if (buffer && exprs_equal(buffer->strides, contiguous_strides(lowering->pool, node->shape, types[node->type].size)))
        return buffer;
    return snapshot(lowering, node, reason);
}

static bool is_needed_later(const struct lowering *lowering, const struct node *node) {
    const struct state *state = state_of(lowering, node);
    for (int i = state->users.count - 1; i >= 0 && state->users.items[i]->id > lowering->node->id; i--) {
        const struct node *user = state->users.items[i];
        /* Neither a write to an argument nor a view that is returned looks at the old contents. */
        bool writes = user->kind == NODE_INDEX_PUT && state_of(lowering, user)->parameter >= 0;
        for (int operand = 1; writes && operand < user->count; operand++)
            writes = user->operands[operand] != node;
        if (!writes && !(user->kind == NODE_RESULT && is_shared_result(lowering, user) &&
                         user->operands[1]->kind == NODE_PARAMETER))
            return true;
    }
    return false;
}

static void protect(struct lowering *lowering, struct node *node, int walk) {
    struct state *state = state_of(lowering, node);
    state->walked = walk;
    /* Positions that are in memory may themselves be what is overwritten. */
    bool counts = (node->kind == NODE_COUNT || node->kind == NODE_NONZERO) && !state->buffer;
    if (counts && state_of(lowering, node->operands[0])->bits.words)
        return;
    if (is_needed_later(lowering, node)) {
        if (counts)
            count_mask(lowering, node->operands[0]);
        else
            snapshot(lowering, node, "a value that is used after what it reads is overwritten");
        return;
    }
    for (int i = 0; i < state->users.count && state->users.items[i]->id < lowering->node->id; i++) {
        struct node *user = state->users.items[i];
        const struct state *user_state = state_of(lowering, user);
        if (!is_root(user) && !user_state->stored && !user_state->buffer && user_state->walked != walk)
            protect(lowering, user, walk);
    }
}

void protect_readers(struct lowering *lowering, struct node *node) {
    protect(lowering, node, ++lowering->walks);
}
