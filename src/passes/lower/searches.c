/* Reductions that find the first place where something holds, such as argmax, need not read every element. */
#include "passes/lower/lowering.h"

enum { WORD_BITS = 64, EXTREME_DEPTH = 6 };

struct expr *search_range(struct expr *variable, struct expr *begin, struct expr *end, struct expr *value) {
    struct pool *pool = value->pool;
    struct expr *words =
        expr_quotient(expr_offset(expr_subtract(end, begin), WORD_BITS - 1), expr_int(pool, WORD_BITS));
    struct expr *word = fresh_variable(expr_offset(extent_of(variable), 2)), *none = value->operands[2];
    struct expr *start = expr_add(begin, expr_scale(word, WORD_BITS)), *found = expr_carried(pool, LX_I64);
    struct expr *bits = expr_pack(variable, start, expr_min(expr_offset(start, WORD_BITS), end), value->operands[0]);
    struct expr *first = expr_add(start, expr_lowest_bit(bits));
    struct expr *step = expr_if(expr_equal(found, none), expr_select(expr_cast(bits, LX_BOOL), first, none), found);
    return expr_reduce(ORDER_SEQUENTIAL, word, expr_int(pool, 0), words, found, none, step);
}

/* A minimum or maximum that a node is computed from in a few steps, and whose blocks still describe its source. */
static struct node *find_extreme(const struct lowering *lowering, struct node *node, int depth) {
    const struct state *state = state_of(lowering, node);
    if (state->blocks && state->counted_at == lowering->assignments && (node->op == OP_MIN || node->op == OP_MAX))
        return node;
    struct node *found = NULL;
    for (int i = node->count - 1; i >= 0 && depth && !found && (node->kind == NODE_APPLY || is_view(node)); i--)
        found = find_extreme(lowering, node->operands[i], depth - 1);
    return found;
}

static struct expr *is_extreme(struct expr *value, struct expr *extreme) {
    struct expr *equal = expr_equal(value, extreme);
    return is_float(value->type) ? expr_or(equal, expr_not(expr_equal(value, value))) : equal;
}

struct expr *may_hold_extreme(struct draft *draft, struct node *reduce, struct exprs at, struct expr *place,
                              struct expr *value) {
    struct lowering *lowering = draft->lowering;
    struct node *extreme = find_extreme(lowering, reduce->operands[0], EXTREME_DEPTH);
    if (!extreme || !exprs_equal(extreme->shape, reduce->shape) || is_narrow_float(extreme->type) ||
        !exprs_equal(extreme->operands[0]->shape, reduce->operands[0]->shape))
        return expr_bool(lowering->pool, true);
    struct exprs outer = exprs_slice(lowering->pool, at, 0, reduce->shape.count);
    struct expr *wanted = element(draft, extreme, outer);
    if (value->operands[0] != is_extreme(reduced_element(draft, extreme->operands[0], outer, place), wanted))
        return expr_bool(lowering->pool, true);
    return is_extreme(expr_load_at(lowering->pool, state_of(lowering, extreme)->blocks, at), wanted);
}
