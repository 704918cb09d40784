/* How far index arithmetic goes, as expressions that the host can work out. */
#include "passes/claims/claims.h"

static struct span point(struct expr *value) {
    return (struct span){value, value, true};
}

/* The span of an operation that is monotonic in each operand. */
static struct span corners(struct expr *(*operation)(struct expr *, struct expr *), struct span a, struct span b) {
    if (!a.low || !b.low)
        return (struct span){0};
    struct expr *first = operation(a.low, b.low), *last = operation(a.high, b.high);
    if (operation == expr_add || operation == expr_min || operation == expr_max)
        return (struct span){first, last, false};
    struct expr *second = operation(a.low, b.high), *third = operation(a.high, b.low);
    return (struct span){expr_min(expr_min(first, second), expr_min(third, last)),
                         expr_max(expr_max(first, second), expr_max(third, last)), false};
}

/* For an expression that moves by a fixed step along each axis. */
static struct span affine_span(struct expr *expr, struct exprs axes, const struct span *box) {
    struct expr *zero = expr_int(expr->pool, 0), *down = zero, *up = zero, *start = expr;
    for (int axis = 0; axis < axes.count; axis++) {
        struct expr *step = is_constant(axes.items[axis]) ? zero : expr_slope(expr, axes.items[axis]);
        if (!step || step->uses & USES_VARIABLE)
            return (struct span){0};
        struct expr *steps = expr_subtract(box[axis].high, box[axis].low);
        start = expr_add(start, expr_multiply(step, expr_subtract(box[axis].low, axes.items[axis])));
        down = expr_add(down, expr_multiply(expr_min(step, zero), steps));
        up = expr_add(up, expr_multiply(expr_max(step, zero), steps));
    }
    if (start->uses & USES_VARIABLE)
        return (struct span){0};
    return (struct span){expr_add(start, down), expr_add(start, up), true};
}

struct spanning {
    struct exprs axes;
    const struct span *box;
    struct table known;
};

static struct span span_within(struct spanning *spanning, struct expr *expr);

static struct span polynomial_span(struct spanning *spanning, struct expr *expr) {
    bool adds = expr->op == OP_SUM;
    struct span total = point(expr_int(expr->pool, adds ? expr->value : 1));
    for (int i = 0; i < expr->count; i++) {
        struct span next = span_within(spanning, expr->operands[i]);
        if (adds)
            next = corners(expr_multiply, next, point(expr_int(expr->pool, expr->coefficients[i])));
        total = corners(adds ? expr_add : expr_multiply, total, next);
    }
    return total;
}

static struct span find_span(struct spanning *spanning, struct expr *expr) {
    struct span span = affine_span(expr, spanning->axes, spanning->box);
    struct expr **operands = expr->operands;
    if (span.low)
        return span;
    bool divides = (expr->op == OP_QUOTIENT || expr->op == OP_REMAINDER) && operands[1]->low >= 0;
    if (expr->op == OP_SUM || expr->op == OP_PRODUCT)
        return polynomial_span(spanning, expr);
    if (divides && expr->op == OP_QUOTIENT && !(operands[1]->uses & USES_VARIABLE))
        return corners(expr_quotient, span_within(spanning, operands[0]), point(operands[1]));
    if (divides && !(operands[1]->uses & USES_VARIABLE))
        return (struct span){expr_int(expr->pool, 0), expr_offset(operands[1], -1), false};
    if (expr->op == OP_MIN || expr->op == OP_MAX)
        return corners(expr->op == OP_MIN ? expr_min : expr_max, span_within(spanning, operands[0]),
                       span_within(spanning, operands[1]));
    if (expr->op == OP_SELECT) {
        struct span a = span_within(spanning, operands[1]), b = span_within(spanning, operands[2]);
        return (struct span){corners(expr_min, a, b).low, corners(expr_max, a, b).high, false};
    }
    return has_bounds(expr) ? (struct span){expr_int(expr->pool, expr->low), expr_int(expr->pool, expr->high), false}
                            : span;
}

static struct span span_within(struct spanning *spanning, struct expr *expr) {
    if (!(expr->uses & USES_VARIABLE))
        return point(expr);
    void **known = table_at(&spanning->known, expr);
    if (!*known) {
        struct span span = find_span(spanning, expr);
        *known = arena_copy(expr->pool->arena, &span, sizeof span);
    }
    return *(struct span *)*known;
}

struct span span_of(struct expr *expr, struct exprs axes, const struct span *box) {
    return span_within(&(struct spanning){axes, box, {.arena = expr->pool->arena}}, expr);
}

static struct expr *real(struct pool *pool, int64_t value) {
    return expr_cast(expr_int(pool, value), LX_F64);
}

static struct expr *absolute(struct expr *value) {
    return expr_apply(OP_ABS, LX_F64, expr_cast(value, LX_F64), NULL, NULL);
}

static struct expr *in_floats(enum op op, struct expr *a, struct expr *b) {
    return expr_apply(op, LX_F64, a, b, NULL);
}

/* Rewrites an i64 as an f64 that is about its largest magnitude. */
static struct expr *magnitude(struct rewriter *rewriter, struct expr *expr) {
    struct pool *pool = expr->pool;
    struct expr **operands = expr->operands;
    if (expr->op == OP_SUM || expr->op == OP_PRODUCT) {
        struct expr *total = absolute(expr_int(pool, expr->op == OP_SUM ? expr->value : 1));
        for (int i = 0; i < expr->count; i++) {
            struct expr *next =
                operands[i]->uses & USES_VARIABLE ? expr_rewrite(rewriter, operands[i]) : absolute(operands[i]);
            if (expr->op == OP_SUM)
                next = in_floats(OP_MULTIPLY, next, absolute(expr_int(pool, expr->coefficients[i])));
            total = in_floats(expr->op == OP_SUM ? OP_ADD : OP_MULTIPLY, total, next);
        }
        return total;
    }
    if (!(expr->uses & USES_VARIABLE))
        return absolute(expr);
    switch (expr->op) {
    case OP_VARIABLE: return absolute(expr_offset(operands[0], -1));
    case OP_QUOTIENT: {
        struct expr *divisor = operands[1]->uses & USES_VARIABLE ? real(pool, 1) : absolute(operands[1]);
        return in_floats(OP_DIVIDE, expr_rewrite(rewriter, operands[0]), in_floats(OP_MAX, divisor, real(pool, 1)));
    }
    case OP_MODULO:
    case OP_REMAINDER: return expr_rewrite(rewriter, operands[1]);
    case OP_MIN:
    case OP_MAX:
    case OP_SELECT:
        return in_floats(OP_MAX, expr_rewrite(rewriter, operands[expr->count - 2]),
                         expr_rewrite(rewriter, operands[expr->count - 1]));
    default: return in_floats(OP_MAX, absolute(expr_int(pool, expr->low)), absolute(expr_int(pool, expr->high)));
    }
}

struct soundness {
    struct rewriter magnitudes;
    struct expr *holds;
};

/* A sum of numbers that has no bound on either side is not taken to have one, so it may wrap. */
static bool add_soundness(struct expr *part, void *closure) {
    struct soundness *soundness = closure;
    bool moves = part->uses & USES_VARIABLE, half_bounded = part->low > INT64_MIN || part->high < INT64_MAX;
    if ((part->op == OP_SUM || part->op == OP_PRODUCT) && !has_bounds(part) && (moves || half_bounded))
        soundness->holds = expr_and(soundness->holds, expr_less(expr_rewrite(&soundness->magnitudes, part),
                                                                real(part->pool, INT64_MAX - 4096)));
    if ((part->op == OP_QUOTIENT || part->op == OP_REMAINDER) && moves)
        soundness->holds = expr_and(soundness->holds, expr_not(expr_equal(part->operands[1], expr_int(part->pool, 0))));
    return part->op != OP_VARIABLE;
}

struct expr *is_sound(struct pool *pool, struct exprs list) {
    struct soundness soundness = {{pool, magnitude, NULL, {0}}, expr_bool(pool, true)};
    for (int i = 0; i < list.count; i++)
        expr_visit_all(list.items[i], add_soundness, &soundness);
    return soundness.holds;
}

static struct expr *wrapping(enum op op, struct expr *a, struct expr *b) {
    return expr_apply(op, LX_I64, a, b, NULL);
}

static struct expr *wrap_part(struct rewriter *rewriter, struct expr *expr) {
    if (expr->op == OP_VARIABLE || expr->landmark)
        return expr;
    if (expr->op < OP_SUM || expr->op > OP_REMAINDER)
        return NULL;
    struct exprs operands = exprs_rewrite(rewriter, (struct exprs){expr->count, expr->operands});
    if (expr->op == OP_QUOTIENT || expr->op == OP_REMAINDER)
        return wrapping(expr->op == OP_QUOTIENT ? OP_FLOOR_DIVIDE : OP_MODULO, operands.items[0], operands.items[1]);
    struct expr *total = expr_int(expr->pool, expr->op == OP_SUM ? expr->value : 1);
    for (int i = 0; i < operands.count; i++)
        total = expr->op == OP_PRODUCT
                    ? wrapping(OP_MULTIPLY, total, operands.items[i])
                    : wrapping(OP_ADD, total,
                               wrapping(OP_MULTIPLY, operands.items[i], expr_int(expr->pool, expr->coefficients[i])));
    return total;
}

struct expr *with_wrapping(struct expr *expr) {
    return exprs_transform(expr->pool, (struct exprs){1, &expr}, wrap_part, NULL).items[0];
}
