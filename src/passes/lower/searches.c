/* Reductions that find the first place where something holds, such as argmax, or whether any is true, need not read
 * every element. */
#include "passes/lower/lowering.h"

enum { WORD_BITS = 64, DECIDED_TOGETHER = 512, EXTREME_DEPTH = 6 };

/* `count` parts of a range, of which the one with this `number` has these ends. */
struct runs {
    struct expr *number, *count, *begin, *end;
};

static struct runs cut_into_runs(struct expr *variable, struct expr *begin, struct expr *end, int length) {
    struct expr *number = fresh_variable(expr_offset(extent_of(variable), 2)),
                *start = expr_add(begin, expr_scale(number, length));
    struct expr *count = expr_quotient(expr_offset(expr_subtract(end, begin), length - 1), expr_int(end->pool, length));
    return (struct runs){number, count, start, expr_min(expr_offset(start, length), end)};
}

struct expr *search_range(struct expr *variable, struct expr *begin, struct expr *end, struct expr *value) {
    struct pool *pool = value->pool;
    struct runs runs = cut_into_runs(variable, begin, end, WORD_BITS);
    struct expr *none = value->operands[2], *found = expr_carried(pool, LX_I64);
    struct expr *bits = expr_pack(variable, runs.begin, runs.end, value->operands[0]),
                *first = expr_add(runs.begin, expr_lowest_bit(bits));
    struct expr *step = expr_if(expr_equal(found, none), expr_select(expr_cast(bits, LX_BOOL), first, none), found);
    return expr_reduce(ORDER_SEQUENTIAL, runs.number, expr_int(pool, 0), runs.count, found, none, step);
}

struct expr *search_terms(struct exprs terms) {
    struct expr *none = terms.count && terms.items[0]->op == OP_SELECT ? terms.items[0]->operands[2] : NULL;
    if (!none || none->type != LX_I64 || !is_constant(none) || none->value < terms.count)
        return NULL;
    struct expr *past = expr_constant(none->pool, LX_I32, terms.count), *first = past;
    for (int i = terms.count - 1; i >= 0; i--) {
        const struct expr *term = terms.items[i];
        if (term->op != OP_SELECT || !is_value(term->operands[1], i) || term->operands[2] != none)
            return NULL;
        first = expr_select(term->operands[0], expr_constant(none->pool, LX_I32, i), first);
    }
    return expr_select(expr_equal(first, past), none, expr_cast(first, LX_I64));
}

struct expr *decide_range(enum op op, struct expr *variable, struct expr *begin, struct expr *end, struct expr *value) {
    struct pool *pool = value->pool;
    struct runs runs = cut_into_runs(variable, begin, end, DECIDED_TOGETHER);
    struct expr *open = identity_of(pool, op, LX_BOOL), *so_far = expr_carried(pool, LX_BOOL);
    struct expr *next = fold_block(op, LX_BOOL, ORDER_LANES, variable, runs.begin, runs.end, value, DECIDED_TOGETHER);
    return expr_reduce(ORDER_SEQUENTIAL, runs.number, expr_int(pool, 0), runs.count, so_far, open,
                       expr_if(expr_equal(so_far, open), next, so_far));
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
    return is_float(value->type) ? expr_or(equal, expr_is_nan(value)) : equal;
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
