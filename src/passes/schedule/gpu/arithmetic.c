/* A GPU divides in software. Where all threads have one divisor, the host finds its reciprocal, and they multiply. */
#include "passes/schedule/gpu/gpu.h"

static struct expr *as_word(struct expr *value) {
    return expr_cast(value, LX_U64);
}

static struct expr *low_half(struct expr *word) {
    return as_word(expr_cast(word, LX_U32));
}

static struct expr *high_half(struct expr *word) {
    return with_number(OP_SHIFT_RIGHT, word, 32);
}

/* For a below 2^31. With 2^(s - 32) < b <= 2^(s - 31), the error of 2^s / b + 1 is too small to reach the quotient. */
static struct expr *narrow_quotient(struct expr *a, struct expr *b) {
    struct pool *pool = a->pool;
    struct expr *as_float = expr_cast(expr_offset(expr_scale(b, 2), -1), LX_F64);
    struct expr *exponent = with_number(OP_SHIFT_RIGHT, expr_apply(OP_BITCAST, LX_U64, as_float, NULL, NULL), 52);
    struct expr *shift = with_number(OP_AND, with_number(OP_SUBTRACT, exponent, 1023 - 31), 63);
    struct expr *power = combined(OP_SHIFT_LEFT, expr_constant(pool, LX_U64, 1), shift);
    struct expr *reciprocal = low_half(with_number(OP_ADD, combined(OP_FLOOR_DIVIDE, power, b), 1));
    return expr_cast(combined(OP_SHIFT_RIGHT, combined(OP_MULTIPLY, as_word(a), reciprocal), shift), LX_U32);
}

/* For a below 2^63. The high word of a times (2^64 - 1) / b falls short by at most 1. */
static struct expr *wide_quotient(struct expr *a, struct expr *b) {
    struct expr *reciprocal = combined(OP_FLOOR_DIVIDE, expr_constant(a->pool, LX_U64, -1), b);
    struct expr *lows = combined(OP_MULTIPLY, low_half(a), low_half(reciprocal));
    struct expr *first = combined(OP_ADD, combined(OP_MULTIPLY, high_half(a), low_half(reciprocal)), high_half(lows));
    struct expr *second = combined(OP_ADD, combined(OP_MULTIPLY, low_half(a), high_half(reciprocal)), low_half(first));
    struct expr *guess = combined(OP_MULTIPLY, high_half(a), high_half(reciprocal));
    guess = combined(OP_ADD, combined(OP_ADD, guess, high_half(first)), high_half(second));
    struct expr *rest = combined(OP_SUBTRACT, a, combined(OP_MULTIPLY, guess, b));
    return combined(OP_ADD, guess, expr_less_equal(as_word(b), rest));
}

static struct expr *divide(enum op op, struct expr *a, struct expr *b) {
    struct pool *pool = a->pool;
    struct expr *quotient;
    b = expr_max(b, expr_int(pool, 1));
    if (a->low >= 0 && a->high < NARROW_LIMIT) {
        b = expr_min(b, expr_int(pool, NARROW_LIMIT));
        quotient = narrow_quotient(a, b);
    } else {
        struct expr *sign = as_word(with_number(OP_SHIFT_RIGHT, a, 63));
        sign = a->low >= 0 ? expr_constant(pool, LX_U64, 0) : sign;
        quotient = combined(OP_XOR, wide_quotient(combined(OP_XOR, as_word(a), sign), b), sign);
    }
    if (op == OP_REMAINDER)
        quotient = combined(OP_SUBTRACT, expr_cast(a, quotient->type), combined(OP_MULTIPLY, quotient, b));
    return expr_cast(quotient, LX_I64);
}

static struct expr *adapt_part(struct rewriter *rewriter, struct expr *expr) {
    const struct gpu *gpu = rewriter->closure;
    if (expr->op == OP_VARIABLE || !(expr->uses & (USES_VARIABLE | USES_LOAD)))
        return expr;
    if (expr->op == OP_REDUCE && expr->value == ORDER_LANES) {
        struct expr **parts = exprs_rewrite(rewriter, (struct exprs){expr->count, expr->operands}).items;
        return expr_reduce(ORDER_SEQUENTIAL, parts[REDUCE_VARIABLE], parts[REDUCE_BEGIN], parts[REDUCE_END],
                           parts[REDUCE_CARRIED], parts[REDUCE_INITIAL], parts[REDUCE_STEP]);
    }
    struct expr *divisor = expr->op == OP_QUOTIENT || expr->op == OP_REMAINDER ? expr->operands[1] : NULL;
    if (!divisor || is_constant(divisor) || divisor->uses & (USES_VARIABLE | USES_LOAD) || gpu->on_failure)
        return NULL;
    if (divisor->low < 0 && !speculate(gpu->speculation, expr_less_equal(expr_int(expr->pool, 0), divisor)))
        return NULL;
    return divide(expr->op, expr_rewrite(rewriter, expr->operands[0]), divisor);
}

static void adapt(struct rewriter *rewriter, struct expr **expr) {
    if (*expr)
        *expr = expr_rewrite(rewriter, *expr);
}

static void adapt_block(struct rewriter *rewriter, struct block block) {
    for (int i = 0; i < block.count; i++) {
        struct statement *statement = block.items[i];
        adapt(rewriter, &statement->value);
        adapt(rewriter, &statement->begin);
        adapt(rewriter, &statement->end);
        for (int k = 0; k < statement->stores.count; k++) {
            adapt(rewriter, &statement->stores.items[k].offset);
            adapt(rewriter, &statement->stores.items[k].value);
        }
        adapt_block(rewriter, statement->body);
    }
}

void rewrite_kernel(struct rewriter *rewriter, struct kernel *kernel) {
    adapt_block(rewriter, kernel->body);
    for (int i = 0; i < kernel->aligned.count; i++)
        adapt(rewriter, &kernel->aligned.items[i].load);
}

void adapt_arithmetic(struct gpu *gpu, struct kernel *kernel) {
    rewrite_kernel(&(struct rewriter){gpu->pool, adapt_part, gpu, {0}}, kernel);
}
