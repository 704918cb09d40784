/* Indices of 32 bits or fewer are checked and combined in 32 bits, so that a vector holds twice as many. */
#include "ir/polynomial.h"
#include "passes/schedule/schedule.h"

enum { FEWEST_INDICES = 1024, MOST_SCALE = 8 };

struct narrower {
    struct speculation *speculation;
    struct expr *variable;
};

/* An index that has only one valid value is left alone: a cast of it would be that constant, with no check. */
static bool is_narrow_index(const struct expr *expr) {
    const struct expr *index = expr->op == OP_CHECKED && expr->low < expr->high ? expr->operands[0] : NULL;
    return index && index->op == OP_CAST && is_integer(index->operands[0]->type) &&
           fits_type(index->operands[0], LX_I32) && is_known_on_entry(expr->operands[1]);
}

/* A term in 32 bits, or NULL unless it is one narrow index times sizes. `*reach` grows by a bound on it. */
static struct expr *narrow_term(struct rewriter *rewriter, struct expr *term, int64_t coefficient,
                                struct expr **reach) {
    struct exprs factors = as_factors(&term);
    struct expr *index = NULL, *stride = expr_int(term->pool, coefficient);
    for (int i = 0; i < factors.count; i++) {
        if (!index && is_narrow_index(factors.items[i]))
            index = factors.items[i];
        else
            stride = expr_multiply(stride, factors.items[i]);
    }
    if (!index || !is_known_on_entry(stride))
        return NULL;
    struct expr *size = index->operands[1], *most = expr_int(term->pool, INT32_MAX), *one = expr_int(term->pool, 1);
    struct expr *length = expr_min(expr_max(expr_max(stride, expr_scale(stride, -1)), one), most);
    *reach = expr_add(*reach, expr_min(expr_multiply(expr_min(size, most), length), most));
    index = expr_checked(expr_rewrite(rewriter, index->operands[0]), expr_cast(size, LX_I32), index->value);
    return is_value(stride, 1) ? index : expr_apply(OP_MULTIPLY, LX_I32, index, expr_cast(stride, LX_I32), NULL);
}

static struct expr *narrow_sum(struct rewriter *rewriter, struct expr *expr) {
    const struct narrower *narrower = rewriter->closure;
    if (!(expr->uses & USES_LOAD) || !expr_contains(expr, narrower->variable))
        return expr;
    if (expr->op != OP_SUM && expr->op != OP_PRODUCT && expr->op != OP_CHECKED)
        return NULL;
    struct polynomial sum = as_polynomial(&expr);
    int64_t scale = MOST_SCALE; /* what an address can multiply by for nothing */
    for (int i = 0; i < sum.count; i++)
        if (expr_contains(sum.terms[i], narrower->variable))
            scale = greatest_common_divisor(scale, sum.coefficients[i]);
    struct expr *own = NULL, *rest = expr, *reach = expr_int(expr->pool, 0);
    for (int i = 0; i < sum.count; i++) {
        if (!expr_contains(sum.terms[i], narrower->variable))
            continue;
        struct expr *term = narrow_term(rewriter, sum.terms[i], sum.coefficients[i] / scale, &reach);
        if (!term)
            return NULL;
        own = own ? expr_apply(OP_ADD, LX_I32, own, term, NULL) : term;
        rest = expr_subtract(rest, expr_scale(sum.terms[i], sum.coefficients[i]));
    }
    if (!speculate(narrower->speculation, expr_less(reach, expr_int(expr->pool, INT32_MAX))))
        return NULL;
    return expr_add(rest, expr_scale(expr_cast(own, LX_I64), scale));
}

struct nest narrow_indices(struct speculation *speculation, const struct nest *nest, struct expr *variable) {
    struct pool *pool = variable->pool;
    if (estimate(speculation, extent_of(variable)) < FEWEST_INDICES && !speculation->plan->force_threads)
        return *nest;
    struct rewriter rewriter = {pool, narrow_sum, &(struct narrower){speculation, variable}, {0}};
    return nest_with(pool, nest, exprs_rewrite(&rewriter, nest_exprs(pool, nest)));
}
