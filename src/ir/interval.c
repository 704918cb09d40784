/* The range of values that each integer expression can have. */
#include "ir/intern.h"

/* Wide enough for a product of two bounds. Anything at or past the ends of i64 stands for "no bound". */
typedef __int128 wide;

static const struct interval anything = {INT64_MIN, INT64_MAX};

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t saturate(wide value) {
    return value <= INT64_MIN ? INT64_MIN : value >= INT64_MAX ? INT64_MAX : (int64_t)value;
}

static struct interval range(const struct expr *expr) {
    return (struct interval){expr->low, expr->high};
}

static struct interval add(struct interval a, struct interval b) {
    return (struct interval){a.low == INT64_MIN || b.low == INT64_MIN ? INT64_MIN : saturate((wide)a.low + b.low),
                             a.high == INT64_MAX || b.high == INT64_MAX ? INT64_MAX : saturate((wide)a.high + b.high)};
}

static int64_t multiply_bounds(int64_t a, int64_t b) {
    bool unbounded = a == INT64_MIN || a == INT64_MAX || b == INT64_MIN || b == INT64_MAX;
    if (unbounded && a && b)
        return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    return saturate((wide)a * b);
}

static struct interval multiply(struct interval a, struct interval b) {
    int64_t corners[] = {multiply_bounds(a.low, b.low), multiply_bounds(a.low, b.high), multiply_bounds(a.high, b.low),
                         multiply_bounds(a.high, b.high)};
    return (struct interval){smaller(smaller(corners[0], corners[1]), smaller(corners[2], corners[3])),
                             larger(larger(corners[0], corners[1]), larger(corners[2], corners[3]))};
}

static struct interval scale(struct interval a, int64_t factor) {
    return multiply(a, (struct interval){factor, factor});
}

struct interval interval_of(enum op op, const struct expr *a, const struct expr *b) {
    if (op == OP_MULTIPLY)
        return multiply(range(a), range(b));
    return add(range(a), op == OP_ADD ? range(b) : scale(range(b), -1));
}

/* A u64 is given bounds only when it is known to be below 2^63. */
static struct interval type_range(lx_type type) {
    if (type == LX_BOOL)
        return (struct interval){0, 1};
    if (!is_integer(type) || types[type].size == 8)
        return anything;
    int64_t values = (int64_t)1 << (8 * types[type].size);
    return is_signed(type) ? (struct interval){-values / 2, values / 2 - 1} : (struct interval){0, values - 1};
}

static bool within_type(struct interval interval, lx_type type) {
    struct interval limits = type_range(type);
    return interval.low >= (type == LX_U64 ? 0 : limits.low) && interval.high <= limits.high;
}

bool fits_type(const struct expr *expr, lx_type type) {
    bool countable = (is_integer(expr->type) || expr->type == LX_BOOL) && (is_integer(type) || type == LX_BOOL);
    return countable && (expr->type != LX_U64 || expr->low >= 0) && within_type(range(expr), type);
}

static struct interval quotient(struct interval a, struct interval b) {
    if (b.low < 0)
        return is_bounded(a) ? (struct interval){-larger(a.high, -a.low), larger(a.high, -a.low)} : anything;
    int64_t least = larger(b.low, 1), most = larger(b.high, 1);
    struct interval result = {a.low == INT64_MIN ? a.low : floor_divide(a.low, a.low < 0 ? least : most),
                              a.high == INT64_MAX ? a.high : floor_divide(a.high, a.high < 0 ? most : least)};
    return b.low > 0 ? result : (struct interval){smaller(result.low, 0), larger(result.high, 0)};
}

static struct interval below(const struct expr *limit) {
    return (struct interval){0, limit->high == INT64_MAX ? INT64_MAX : larger(limit->high, 1) - 1};
}

static struct interval index_interval(const struct expr *expr) {
    struct expr **operands = expr->operands;
    struct interval result = {expr->value, expr->value};
    switch (expr->op) {
    case OP_SYMBOL:
        if (expr->symbol.kind == SYMBOL_SIZE || expr->symbol.kind == SYMBOL_COUNTED)
            return (struct interval){0, MAX_ELEMENTS};
        return anything;
    case OP_VARIABLE: return (struct interval){0, smaller(below(operands[0]).high, MAX_ELEMENTS)};
    case OP_CHECKED: return (struct interval){0, smaller(below(operands[1]).high, MAX_ELEMENTS)};
    case OP_SUM:
        for (int i = 0; i < expr->count; i++)
            result = add(result, scale(range(operands[i]), expr->coefficients[i]));
        return result;
    case OP_PRODUCT:
        result = range(operands[0]);
        for (int i = 1; i < expr->count; i++)
            result = multiply(result, range(operands[i]));
        return result;
    default: return anything;
    }
}

static struct interval binary_interval(enum op op, const struct expr *a, const struct expr *b) {
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY: return is_bounded(interval_of(op, a, b)) ? interval_of(op, a, b) : anything;
    case OP_QUOTIENT:
    case OP_FLOOR_DIVIDE: return quotient(range(a), range(b));
    case OP_REMAINDER:
    case OP_MODULO:
        if (b->low < 0)
            return anything;
        return (struct interval){0, smaller(below(b).high, a->low >= 0 ? a->high : INT64_MAX)};
    case OP_MIN: return (struct interval){smaller(a->low, b->low), smaller(a->high, b->high)};
    case OP_MAX: return (struct interval){larger(a->low, b->low), larger(a->high, b->high)};
    case OP_AND:
        if (a->low < 0 && b->low < 0)
            return anything;
        return (struct interval){0, smaller(a->low < 0 ? INT64_MAX : a->high, b->low < 0 ? INT64_MAX : b->high)};
    case OP_SHIFT_RIGHT:
        if (!is_constant(b) || b->value < 0 || b->value > 62)
            return anything;
        return (struct interval){a->low >> b->value, a->high >> b->value};
    default: return anything;
    }
}

static struct interval unwrapped_interval(const struct expr *expr) {
    struct expr **operands = expr->operands;
    switch (expr->op) {
    case OP_CONSTANT: return (struct interval){expr->value, expr->value};
    case OP_SYMBOL:
    case OP_VARIABLE:
    case OP_CHECKED:
    case OP_SUM:
    case OP_PRODUCT: return index_interval(expr);
    case OP_SELECT:
    case OP_IF:
        return (struct interval){smaller(operands[1]->low, operands[2]->low),
                                 larger(operands[1]->high, operands[2]->high)};
    case OP_CAST: return fits_type(operands[0], expr->type) ? range(operands[0]) : anything;
    case OP_POPCOUNT: return (struct interval){0, 64};
    case OP_ABS:
        if (!is_integer(operands[0]->type) || !is_bounded(range(operands[0])))
            return anything;
        return (struct interval){0, larger(operands[0]->high, -operands[0]->low)};
    default:
        if (expr->count != 2 || expr->type == LX_BOOL)
            return anything;
        if (expr->type == LX_U64 && expr->op != OP_AND && (operands[0]->low < 0 || operands[1]->low < 0))
            return anything;
        return binary_interval(expr->op, operands[0], operands[1]);
    }
}

void find_interval(struct expr *expr) {
    struct interval interval = is_integer(expr->type) || expr->type == LX_BOOL ? unwrapped_interval(expr) : anything;
    if (!within_type(interval, expr->type))
        interval = type_range(expr->type);
    expr->low = interval.low;
    expr->high = interval.high;
}
