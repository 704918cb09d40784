/* Elementwise operations on expressions, and the identities that simplify them. */
#include "ir/fold.h"
#include "ir/intern.h"

static bool is_countable(lx_type type) {
    return is_integer(type) || type == LX_BOOL;
}

/* Whether the interval of an integer orders it. */
static bool has_interval(const struct expr *expr) {
    return is_countable(expr->type) && (expr->type != LX_U64 || expr->low >= 0);
}

static bool surely_less(struct expr *a, struct expr *b) {
    return a->type == LX_I64 ? proves_less(a, b) : has_interval(a) && has_interval(b) && a->high < b->low;
}

static bool surely_at_most(struct expr *a, struct expr *b) {
    if (a->type == LX_I64)
        return proves_less_equal(a, b);
    return is_countable(a->type) && (a == b || (has_interval(a) && has_interval(b) && a->high <= b->low));
}

static bool is_commutative(enum op op) {
    return op == OP_ADD || op == OP_MULTIPLY || op == OP_MIN || op == OP_MAX || op == OP_AND || op == OP_OR ||
           op == OP_XOR || op == OP_EQUAL;
}

static struct expr *simplify_logic(enum op op, struct expr *a, struct expr *b) {
    bool is_and = op == OP_AND || op == OP_MULTIPLY || op == OP_MIN;
    if (!is_and && op != OP_OR && op != OP_ADD && op != OP_MAX)
        return NULL;
    if (a == b || is_constant(b))
        return a == b || b->value == is_and ? a : b;
    if ((a->op == OP_NOT && a->operands[0] == b) || (b->op == OP_NOT && b->operands[0] == a))
        return expr_bool(a->pool, !is_and);
    return op == OP_AND || op == OP_OR ? NULL : expr_apply(is_and ? OP_AND : OP_OR, LX_BOOL, a, b, NULL);
}

/* Wrapping arithmetic joins the polynomial where it cannot wrap. A product of loaded values stays whole: multiplying
 * it out would only add work. */
static struct expr *as_index_arithmetic(enum op op, struct expr *a, struct expr *b) {
    if ((op == OP_FLOOR_DIVIDE || op == OP_MODULO) && b->low > 0 && has_bounds(a))
        return op == OP_MODULO ? expr_remainder(a, b) : expr_quotient(a, b);
    if ((op != OP_ADD && op != OP_SUBTRACT && op != OP_MULTIPLY) || !is_bounded(interval_of(op, a, b)))
        return NULL;
    if (op == OP_MULTIPLY)
        return is_constant(b) || !((a->uses | b->uses) & USES_LOAD) ? expr_multiply(a, b) : NULL;
    return op == OP_ADD ? expr_add(a, b) : expr_subtract(a, b);
}

static struct expr *simplify_integers(enum op op, struct expr *a, struct expr *b) {
    switch (op) {
    case OP_MIN: return surely_at_most(a, b) ? a : surely_at_most(b, a) ? b : NULL;
    case OP_MAX: return surely_at_most(b, a) ? a : surely_at_most(a, b) ? b : NULL;
    case OP_LESS:
        return surely_less(a, b) ? expr_bool(a->pool, true) : surely_at_most(b, a) ? expr_bool(a->pool, false) : NULL;
    case OP_LESS_EQUAL: return expr_not(expr_less(b, a));
    case OP_EQUAL:
        if (a->type == LX_BOOL && is_constant(b))
            return b->value ? a : expr_not(a);
        return a == b || surely_less(a, b) || surely_less(b, a) ? expr_bool(a->pool, a == b) : NULL;
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_OR:
    case OP_XOR:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT: return is_value(b, 0) ? a : NULL;
    case OP_MULTIPLY:
    case OP_FLOOR_DIVIDE: return is_value(b, 1) ? a : NULL;
    default: return NULL;
    }
}

static struct expr *simplify_select(struct expr *condition, struct expr *a, struct expr *b) {
    if (is_constant(condition) || a == b)
        return condition->value || a == b ? a : b;
    if (condition->op == OP_NOT)
        return expr_select(condition->operands[0], b, a);
    if (a->type == LX_BOOL && is_constant(a))
        return a->value ? expr_or(condition, b) : expr_and(expr_not(condition), b);
    if (a->type == LX_BOOL && is_constant(b))
        return b->value ? expr_or(expr_not(condition), a) : expr_and(condition, a);
    if (condition->op == OP_EQUAL && is_integer(a->type)) {
        struct expr **sides = condition->operands;
        if ((sides[0] == a && sides[1] == b) || (sides[0] == b && sides[1] == a))
            return b;
    }
    return NULL;
}

static struct expr *simplify_unary(enum op op, lx_type type, struct expr *a) {
    switch (op) {
    case OP_CAST:
        if (a->op == OP_CAST && a->type != type && fits_type(a->operands[0], a->type))
            return expr_cast(a->operands[0], type);
        return a->type == type ? a : NULL;
    case OP_BITCAST:
        if (a->op == OP_BITCAST && a->type != type && a->type != LX_BOOL)
            return expr_apply(op, type, a->operands[0], NULL, NULL);
        return a->type == type ? a : NULL;
    case OP_NOT: return a->op == OP_NOT ? a->operands[0] : NULL;
    case OP_NEGATE: return type == LX_I64 ? as_index_arithmetic(OP_SUBTRACT, expr_int(a->pool, 0), a) : NULL;
    case OP_ABS: return is_countable(a->type) && a->low >= 0 ? a : NULL;
    case OP_REAL:
    case OP_IMAG: return a->op == OP_COMPLEX ? a->operands[op == OP_IMAG] : NULL;
    default: return NULL;
    }
}

static struct expr *simplify(enum op op, lx_type type, struct expr *a, struct expr *b, struct expr *c) {
    if (c)
        return simplify_select(a, b, c);
    if (!b)
        return simplify_unary(op, type, a);
    struct expr *simpler = a->type == LX_BOOL  ? simplify_logic(op, a, b)
                           : a->type == LX_I64 ? as_index_arithmetic(op, a, b)
                                               : NULL;
    return simpler || !is_countable(a->type) ? simpler : simplify_integers(op, a, b);
}

struct expr *expr_apply(enum op op, lx_type type, struct expr *a, struct expr *b, struct expr *c) {
    /* Constants go last. Floats keep their order, which decides whose NaN or zero is passed on. */
    bool swap =
        b && is_commutative(op) && is_countable(a->type) && !is_constant(b) && (is_constant(a) || a->id > b->id);
    struct expr *operands[] = {swap ? b : a, swap ? a : b, c};
    int count = c ? 3 : b ? 2 : 1;
    int64_t values[3] = {0}, folded;
    bool constant = true;
    for (int i = 0; i < count; i++) {
        constant &= is_constant(operands[i]);
        values[i] = operands[i]->value;
    }
    if (constant && fold_operation(op, type, a->type, values, &folded))
        return expr_constant(a->pool, type, folded);
    struct expr *simpler = simplify(op, type, operands[0], operands[1], c);
    return simpler ? simpler : expr_intern(a->pool, (struct expr){op, type, .count = count, .operands = operands});
}

struct expr *expr_min(struct expr *a, struct expr *b) {
    return expr_apply(OP_MIN, a->type, a, b, NULL);
}

struct expr *expr_max(struct expr *a, struct expr *b) {
    return expr_apply(OP_MAX, a->type, a, b, NULL);
}

struct expr *expr_less(struct expr *a, struct expr *b) {
    return expr_apply(OP_LESS, LX_BOOL, a, b, NULL);
}

struct expr *expr_less_equal(struct expr *a, struct expr *b) {
    return expr_apply(OP_LESS_EQUAL, LX_BOOL, a, b, NULL);
}

struct expr *expr_equal(struct expr *a, struct expr *b) {
    return expr_apply(OP_EQUAL, LX_BOOL, a, b, NULL);
}

struct expr *expr_and(struct expr *a, struct expr *b) {
    return expr_apply(OP_AND, a->type, a, b, NULL);
}

struct expr *expr_or(struct expr *a, struct expr *b) {
    return expr_apply(OP_OR, a->type, a, b, NULL);
}

struct expr *expr_not(struct expr *a) {
    return expr_apply(OP_NOT, a->type, a, NULL, NULL);
}

struct expr *expr_is_nan(struct expr *a) {
    return expr_not(expr_equal(a, a));
}

struct expr *expr_select(struct expr *condition, struct expr *a, struct expr *b) {
    return expr_apply(OP_SELECT, a->type, condition, a, b);
}

struct expr *expr_cast(struct expr *a, lx_type type) {
    return expr_apply(OP_CAST, type, a, NULL, NULL);
}
