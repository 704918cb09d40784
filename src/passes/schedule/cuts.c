/* Where a condition flips partway along a loop, as at the seam of a concatenation, the loop is cut there, so that each
 * part runs without it. */
#include "passes/schedule/schedule.h"

struct binding {
    const struct nest *nest;
    int depth; /* loops from this one on are not yet open */
    bool bound;
};

static bool check_bound(struct expr *part, void *closure) {
    struct binding *binding = closure;
    for (int i = binding->depth; i < binding->nest->loops.count; i++)
        binding->bound &=
            part != binding->nest->loops.items[i].variable && part != binding->nest->loops.items[i].companion;
    return part->uses & USES_VARIABLE;
}

bool is_bound(const struct nest *nest, int depth, struct expr *expr) {
    struct binding binding = {nest, depth, true};
    expr_visit(expr, check_bound, &binding);
    return binding.bound;
}

struct search {
    struct speculation *speculation;
    const struct nest *nest;
    int depth;
    struct cut cut;
};

/* Whether each variable in an expression belongs to a loop outside the cut one, and not to a reduction. */
static bool is_outside(const struct search *search, struct expr *expr) {
    for (int i = 0; i < search->depth; i++) {
        const struct loop *loop = &search->nest->loops.items[i];
        struct expr *unknown = expr_symbol(expr->pool, (struct symbol){SYMBOL_INT, 0, 0, 1});
        expr = expr_replace(expr, loop->variable, unknown);
        expr = loop->companion ? expr_replace(expr, loop->companion, unknown) : expr;
    }
    return !(expr->uses & (USES_VARIABLE | USES_LOAD));
}

static bool find_ring(struct search *search, struct expr *part, struct expr *variable) {
    struct expr *start =
        extent_of(variable)->high > LARGEST_STEP ? ring_start(search->speculation, part, variable) : NULL;
    if (!start)
        return false;
    struct expr *size = part->operands[1], *first = expr_remainder(start, size), *before = expr_add(variable, first);
    search->cut = (struct cut){part, expr_subtract(size, first), before, expr_subtract(before, size)};
    return true;
}

static bool find_comparison(struct expr *part, void *closure) {
    struct search *search = closure;
    struct expr *variable = search->nest->loops.items[search->depth].variable;
    if (search->cut.part || part->op == OP_LOAD || part->op == OP_CHECKED || !expr_contains(part, variable) ||
        find_ring(search, part, variable))
        return false;
    if ((part->op != OP_LESS && part->op != OP_MIN && part->op != OP_MAX) || part->operands[0]->type != LX_I64)
        return true;
    struct expr *a = part->operands[0], *b = part->operands[1], *gap = expr_subtract(b, a);
    struct expr *slope = expr_slope(gap, variable);
    if (!slope || !is_constant(slope) || !slope->value)
        return true;
    struct expr *rest = expr_subtract(gap, expr_multiply(slope, variable));
    if (!is_outside(search, rest) || !is_bound(search->nest, search->depth, rest))
        return true;
    bool rises = slope->value > 0; /* a < b where slope * variable + rest > 0 */
    struct expr *size = expr_int(part->pool, rises ? slope->value : -slope->value);
    struct expr *if_less = part->op == OP_LESS ? expr_bool(part->pool, true) : part->op == OP_MIN ? a : b;
    struct expr *otherwise = part->op == OP_LESS ? expr_bool(part->pool, false) : part->op == OP_MIN ? b : a;
    search->cut.part = part;
    search->cut.place = expr_offset(expr_quotient(rises ? expr_scale(rest, -1) : expr_offset(rest, -1), size), 1);
    search->cut.before = rises ? otherwise : if_less;
    search->cut.after = rises ? if_less : otherwise;
    return false;
}

/* Branches are worth a cut in any loop; selects within addresses only in the innermost, where they are not hoisted. */
static bool find_seam(struct expr *part, void *closure) {
    struct search *search = closure;
    if (part->op == OP_IF || (part->op == OP_LOAD && search->depth == search->nest->loops.count - 1))
        expr_visit(part->operands[0], find_comparison, search);
    return !search->cut.part && part->uses & USES_LOAD;
}

struct cut find_cut(struct speculation *speculation, const struct nest *nest, int depth) {
    struct pool *pool = speculation->graph->pool;
    struct search search = {speculation, nest, depth, {0}};
    exprs_visit(pool, nest_exprs(pool, nest), find_seam, &search);
    for (int i = 0; i < nest->stores.count && !search.cut.part; i++)
        find_seam(store_target(nest->stores.items[i]), &search);
    return search.cut;
}
