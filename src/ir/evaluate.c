/* The value of an expression for given arguments. */
#include "ir/fold.h"
#include "ir/intern.h"

#include <string.h>

/* Evaluating must not write to the pool, which threads share, so shared parts are remembered on the stack. */
enum { REMEMBERED = 64 };

struct evaluation {
    const lx_array *arguments;
    const struct expr *known[REMEMBERED];
    int64_t values[REMEMBERED];
};

static int64_t symbol_value(struct symbol symbol, const lx_array *arguments) {
    const lx_array *argument = &arguments[symbol.number];
    int32_t field;
    switch (symbol.kind) {
    case SYMBOL_SIZE: return argument->shape[symbol.axis] / symbol.divisor;
    case SYMBOL_STRIDE: return argument->strides[symbol.axis];
    case SYMBOL_FIELD: memcpy(&field, (const char *)argument + symbol.axis, sizeof field); return field;
    case SYMBOL_INT:
        return argument->data && !is_complex(argument->type) ? element_value(argument->type, argument->data, 0) : 0;
    default: return 0;
    }
}

static int64_t evaluate(struct evaluation *evaluation, const struct expr *expr);

static int64_t operate(struct evaluation *evaluation, const struct expr *expr) {
    int64_t operands[3] = {0}, value = expr->op == OP_PRODUCT ? 1 : expr->value;
    for (int i = 0; i < expr->count; i++) {
        int64_t operand = evaluate(evaluation, expr->operands[i]);
        if (expr->op == OP_SUM)
            value = (int64_t)((uint64_t)value + (uint64_t)operand * (uint64_t)expr->coefficients[i]);
        else if (expr->op == OP_PRODUCT)
            value = (int64_t)((uint64_t)value * (uint64_t)operand);
        else if (i < 3)
            operands[i] = operand;
    }
    if (expr->op == OP_QUOTIENT || expr->op == OP_REMAINDER)
        value = (expr->op == OP_QUOTIENT ? floor_divide : floor_modulo)(operands[0], operands[1]);
    else if (expr->op < OP_CONSTANT && !fold_operation(expr->op, expr->type, expr->operands[0]->type, operands, &value))
        value = 0;
    return value;
}

static int64_t landmark_value(struct evaluation *evaluation, const struct expr *expr) {
    void **known = table_at(&expr->pool->values, expr);
    if (!*known) {
        int64_t value = operate(evaluation, expr);
        *known = arena_copy(expr->pool->arena, &value, sizeof value);
    }
    return *(const int64_t *)*known;
}

static int64_t evaluate(struct evaluation *evaluation, const struct expr *expr) {
    if (expr->count == 0)
        return is_constant(expr) ? expr->value : symbol_value(expr->symbol, evaluation->arguments);
    if (expr->landmark && expr->pool->examples && expr->pool->examples == evaluation->arguments)
        return landmark_value(evaluation, expr);
    int slot = expr->id % REMEMBERED;
    if (evaluation->known[slot] != expr) {
        evaluation->values[slot] = operate(evaluation, expr);
        evaluation->known[slot] = expr;
    }
    return evaluation->values[slot];
}

void pool_fix_examples(struct pool *pool, const lx_array *examples) {
    pool->examples = examples;
    pool->values = (struct table){.arena = pool->arena};
}

int64_t expr_evaluate(const struct expr *expr, const lx_array *arguments) {
    struct evaluation evaluation;
    evaluation.arguments = arguments;
    memset((void *)evaluation.known, 0, sizeof evaluation.known);
    return evaluate(&evaluation, expr);
}
