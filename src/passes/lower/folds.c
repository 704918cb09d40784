/* Combining many elements into one, as expressions. */
#include "passes/lower/lowering.h"

#include <math.h>
#include <string.h>

static struct expr *float_constant(struct pool *pool, lx_type type, double value) {
    if (is_complex(type))
        return expr_apply(OP_COMPLEX, type, float_constant(pool, part_type(type), value),
                          float_constant(pool, part_type(type), isinf(value) || value == 0 ? value : 0), NULL);
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return expr_cast(expr_constant(pool, LX_F64, bits), type);
}

struct expr *identity_of(struct pool *pool, enum op op, lx_type type) {
    if (op != OP_ADD && op != OP_MULTIPLY && (op < OP_MIN || op > OP_XOR))
        return NULL;
    if (is_float(type) || is_complex(type))
        return float_constant(pool, type,
                              op == OP_ADD        ? 0
                              : op == OP_MULTIPLY ? 1
                              : op == OP_MIN      ? INFINITY
                                                  : -INFINITY);
    if (type == LX_BOOL)
        return expr_bool(pool, op == OP_MULTIPLY || op == OP_MIN || op == OP_AND);
    int64_t largest = (int64_t)(UINT64_MAX >> (64 - 8 * types[type].size + is_signed(type)));
    if (op == OP_MIN || op == OP_MAX)
        return expr_constant(pool, type, op == OP_MIN ? largest : is_signed(type) ? ~largest : 0);
    return expr_cast(expr_int(pool, op == OP_AND ? -1 : op == OP_MULTIPLY), type);
}

bool rounds(enum op op, lx_type type) {
    return (op == OP_ADD || op == OP_MULTIPLY) && (is_float(type) || is_complex(type));
}

/* -0.0 is the one float that adds nothing to any other. */
struct expr *neutral_element(struct pool *pool, enum op op, lx_type type) {
    return op == OP_ADD && rounds(op, type) ? float_constant(pool, type, -0.0) : identity_of(pool, op, type);
}

lx_type working_type(lx_type type) {
    return is_narrow_float(type) ? LX_F32 : type;
}

struct expr *fold_step(enum op op, struct expr *total, struct expr *value) {
    return expr_apply(op, total->type, total, expr_cast(value, total->type), NULL);
}

struct expr *fold_range(enum op op, lx_type type, enum reduce_order order, struct expr *variable, struct expr *begin,
                        struct expr *end, struct expr *value) {
    struct expr *carried = expr_carried(value->pool, type);
    return expr_reduce(order, variable, begin, end, carried, identity_of(value->pool, op, type),
                       fold_step(op, carried, value));
}

static int widest_load(struct expr *value) {
    struct exprs loads = exprs_loads(value->pool, (struct exprs){1, &value});
    int widest = 1;
    for (int i = 0; i < loads.count; i++)
        widest = types[loads.items[i]->type].size > widest ? types[loads.items[i]->type].size : widest;
    return widest;
}

bool is_search(enum op op, const struct expr *variable, const struct expr *value) {
    return op == OP_MIN && value->op == OP_SELECT && value->operands[1] == variable &&
           is_constant(value->operands[2]) && value->operands[2]->value >= variable->high;
}

struct expr *fold_block(enum op op, lx_type type, enum reduce_order order, struct expr *variable, struct expr *begin,
                        struct expr *end, struct expr *value, int64_t block) {
    struct pool *pool = value->pool;
    if (type == LX_BOOL && (op == OP_OR || op == OP_AND)) {
        lx_type wide = integer_type(widest_load(value), false);
        struct expr *found = expr_cast(op == OP_OR ? value : expr_not(value), wide);
        found = expr_cast(fold_range(OP_OR, wide, order, variable, begin, end, found), LX_BOOL);
        return op == OP_OR ? found : expr_not(found);
    }
    if (op == OP_ADD && is_integer(type) && value->low >= INT16_MIN && value->high <= UINT16_MAX) {
        bool tiny = value->low >= 0 && value->high * block <= INT16_MAX && widest_load(value) < 4;
        lx_type narrow = tiny ? LX_I16 : LX_I32;
        if (types[narrow].size < types[type].size)
            return expr_cast(fold_range(op, narrow, order, variable, begin, end, value), type);
    }
    /* Widening keeps the order of the bits, as unsigned numbers. */
    struct expr *source = value->op == OP_CAST ? value->operands[0] : value;
    if (op == OP_MAX && type == LX_U64 && is_integer(source->type) && types[source->type].size < 8) {
        struct expr *most =
            fold_range(op, integer_type(types[source->type].size, false), order, variable, begin, end, source);
        return expr_cast(expr_cast(most, source->type), type);
    }
    if (is_search(op, variable, value)) {
        struct expr *none = identity_of(pool, op, LX_I32), *near = expr_cast(expr_subtract(variable, begin), LX_I32);
        struct expr *first =
            fold_range(op, LX_I32, order, variable, begin, end, expr_select(value->operands[0], near, none));
        struct expr *otherwise = expr_select(expr_less(begin, end), value->operands[2], identity_of(pool, op, type));
        return expr_select(expr_equal(first, none), otherwise, expr_add(begin, expr_cast(first, LX_I64)));
    }
    return fold_range(op, type, order, variable, begin, end, value);
}

struct expr *fold_each_lane(enum op op, lx_type type, struct expr *variable, struct expr *begin, struct expr *end,
                            struct expr *value) {
    struct pool *pool = value->pool;
    int lanes = reduce_lanes(type);
    struct expr *runs = expr_quotient(expr_subtract(end, begin), expr_int(pool, lanes)),
                *run = fresh_variable(extent_of(variable));
    struct exprs totals = exprs_create(pool, lanes);
    for (int lane = 0; lane < lanes; lane++)
        totals.items[lane] =
            fold_range(op, type, ORDER_SEQUENTIAL, run, expr_int(pool, 0), runs,
                       expr_replace(value, variable, expr_add(expr_offset(begin, lane), expr_scale(run, lanes))));
    for (int half = lanes / 2; half; half /= 2)
        for (int i = 0; i < half; i++)
            totals.items[i] = fold_step(op, totals.items[2 * i], totals.items[2 * i + 1]);
    struct expr *carried = expr_carried(pool, type);
    return expr_reduce(ORDER_SEQUENTIAL, variable, expr_add(begin, expr_scale(runs, lanes)), end, carried,
                       totals.items[0], fold_step(op, carried, value));
}

struct expr *fold_from_first(enum op op, enum reduce_order order, struct expr *variable, struct expr *begin,
                             struct expr *end, struct expr *value) {
    struct pool *pool = value->pool;
    lx_type type = value->type;
    struct expr *carried = expr_carried(pool, type), *step = fold_step(op, carried, value);
    struct expr *initial = neutral_element(pool, op, type);
    if (initial && (op == OP_ADD || !is_complex(type)) && !is_narrow_float(type))
        return expr_reduce(is_complex(type) && order == ORDER_LANES ? ORDER_SEQUENTIAL : order, variable, begin, end,
                           carried, initial, step);
    return expr_reduce(order == ORDER_LANES ? ORDER_SEQUENTIAL : order, variable, begin, end, carried,
                       expr_cast(initial && op == OP_ADD ? initial : expr_int(pool, 0), type),
                       expr_select(expr_equal(variable, begin), value, step));
}
