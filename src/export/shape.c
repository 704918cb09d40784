/* Constants, index expressions, and the operators that take sizes. */
#include "export/exporter.h"
#include "ir/fold.h"

#include <string.h>

struct tensor scalar(struct exporter *exporter, lx_type type, int64_t bits) {
    int64_t parts[2] = {bits, 0};
    struct tensor tensor = write_constant(&exporter->writer, type, 0, NULL, parts);
    bool negative = bits < 0 || (is_float(type) && bits >> (8 * types[type].size - 1));
    tensor.sign = negative ? ANY_SIGN : bits ? POSITIVE : NOT_NEGATIVE;
    return tensor;
}

struct tensor number(struct exporter *exporter, lx_type type, double value) {
    int64_t bits[3] = {0}, converted = 0;
    memcpy(bits, &value, sizeof value);
    if (value != 0)
        fold_operation(OP_CAST, type, LX_F64, bits, &converted);
    return scalar(exporter, type, converted);
}

struct tensor integer(struct exporter *exporter, int64_t value) {
    return scalar(exporter, LX_I64, value);
}

struct tensor single(struct exporter *exporter, int64_t value) {
    return write_constant(&exporter->writer, LX_I64, 1, (int64_t[]){1}, &value);
}

struct tensor range(struct exporter *exporter, struct tensor count) {
    return EMIT(LX_I64, "Range", integer(exporter, 0), count, integer(exporter, 1));
}

static struct tensor symbol(struct exporter *exporter, struct expr *expr) {
    struct symbol symbol = expr->symbol;
    if (is_node_value(expr))
        return tensor_of(exporter, exporter->graph->nodes.items[symbol.number]);
    struct tensor argument = tensor_of(exporter, exporter->graph->parameters.items[symbol.number]);
    if (symbol.kind == SYMBOL_INT && is_float(argument.type) && argument.type != LX_F64)
        refuse(exporter, "a branch on a scalar of less than 64 bits");
    if (symbol.kind == SYMBOL_INT)
        return is_float(argument.type) ? bitcast(exporter, argument, expr->type) : cast(exporter, argument, expr->type);
    if (symbol.kind != SYMBOL_SIZE)
        refuse(exporter, "a value that depends on how an argument lies in memory");
    struct tensor size = EMIT(LX_I64, "Gather", EMIT(LX_I64, "Shape", argument), integer(exporter, symbol.axis));
    return symbol.divisor == 1 ? size : EMIT(LX_I64, "Div", size, integer(exporter, symbol.divisor));
}

static struct tensor variable(struct exporter *exporter, struct expr *expr, int rank) {
    int64_t later = rank - 1 - expr->value, axes[LX_MAX_RANK];
    for (int i = 0; i < later; i++)
        axes[i] = i + 1;
    struct tensor positions = range(exporter, SIZE(expr->operands[0]));
    return later ? EMIT(LX_I64, "Unsqueeze", positions, write_constant(&exporter->writer, LX_I64, 1, &later, axes))
                 : positions;
}

static struct tensor sum(struct exporter *exporter, struct expr *expr, int rank) {
    struct tensor total = expr->value ? integer(exporter, expr->value) : (struct tensor){0};
    for (int i = 0; i < expr->count; i++) {
        struct tensor term = expression(exporter, expr->operands[i], rank);
        bool subtract = total.name && expr->coefficients[i] == -1;
        if (expr->coefficients[i] != 1 && !subtract)
            term = EMIT(LX_I64, "Mul", term, integer(exporter, expr->coefficients[i]));
        total = total.name ? EMIT(LX_I64, subtract ? "Sub" : "Add", total, term) : term;
    }
    return total;
}

static struct tensor compute(struct exporter *exporter, struct expr *expr, int rank) {
    switch (expr->op) {
    case OP_CONSTANT: return scalar(exporter, expr->type, expr->value);
    case OP_SYMBOL: return symbol(exporter, expr);
    case OP_VARIABLE: return variable(exporter, expr, rank);
    case OP_SUM: return sum(exporter, expr, rank);
    default: break;
    }
    struct tensors operands = {expr->count, NEW(exporter->writer.arena, struct tensor, expr->count)};
    for (int i = 0; i < expr->count; i++)
        operands.items[i] = expression(exporter, expr->operands[i], rank);
    if (expr->op == OP_PRODUCT) {
        for (int i = 1; i < expr->count; i++)
            operands.items[0] = EMIT(LX_I64, "Mul", operands.items[0], operands.items[i]);
        return operands.items[0];
    }
    enum op op = expr->op == OP_QUOTIENT ? OP_FLOOR_DIVIDE : expr->op == OP_REMAINDER ? OP_MODULO : expr->op;
    return operation(exporter, op, expr->type, operands);
}

struct tensor expression(struct exporter *exporter, struct expr *expr, int rank) {
    expr = expr_rewrite(&exporter->contiguous, expr);
    int key[] = {expr->id, expr->uses & USES_VARIABLE ? rank : 0};
    struct tensor **known = (struct tensor **)table_slot(&exporter->expressions, key, sizeof key);
    if (!*known) {
        struct tensor tensor = compute(exporter, expr, rank);
        if (is_signed(expr->type))
            tensor.sign = expr->low > 0 ? POSITIVE : expr->low == 0 ? NOT_NEGATIVE : ANY_SIGN;
        *known = arena_copy(exporter->writer.arena, &tensor, sizeof tensor);
    }
    return **known;
}

struct tensor tabulate(struct exporter *exporter, struct expr *expr, struct exprs shape) {
    struct tensor tensor = expression(exporter, expr, shape.count);
    bool spans = expr == expr_rewrite(&exporter->contiguous, expr) && expr->variables + 1 == (uint64_t)1 << shape.count;
    return spans ? tensor : fill(exporter, tensor, shape);
}

struct tensor size_list(struct exporter *exporter, struct exprs sizes) {
    int64_t *values = NEW(exporter->writer.arena, int64_t, sizes.count + 1);
    struct tensors parts = {0};
    for (int begin = 0, end = 0; begin < sizes.count || !parts.count; begin = end) {
        for (; end < sizes.count && is_constant(sizes.items[end]); end++)
            values[end] = sizes.items[end]->value;
        struct tensor part =
            end == begin && sizes.count
                ? EMIT(LX_I64, "Unsqueeze", SIZE(sizes.items[end++]), single(exporter, 0))
                : write_constant(&exporter->writer, LX_I64, 1, (int64_t[]){end - begin}, values + begin);
        PUSH(exporter->writer.arena, parts, part);
    }
    return concat(exporter, 0, parts);
}

/* The tensor that a chain of this operator starts from. */
static struct tensor before(struct exporter *exporter, const char *operator, struct tensor x) {
    const Onnx__NodeProto *node = producer_of(&exporter->writer, x);
    if (node && strcmp(node->op_type, operator) == 0)
        x.name = node->input[0];
    return x;
}

struct tensor reshape(struct exporter *exporter, struct tensor x, struct exprs from, struct exprs to) {
    if (exprs_equal(from, to))
        return x;
    return EMIT(x.type, "Reshape allowzero=1", before(exporter, "Reshape", x), size_list(exporter, to));
}

struct tensor fill(struct exporter *exporter, struct tensor x, struct exprs shape) {
    return shape.count ? EMIT(x.type, "Expand", x, size_list(exporter, shape)) : x;
}

struct tensor expand(struct exporter *exporter, struct tensor x, struct exprs from, struct exprs to) {
    return exprs_equal(from, to) ? x : fill(exporter, x, to);
}

struct tensor transpose(struct exporter *exporter, struct tensor x, int rank, const int *axes) {
    struct tensor source = before(exporter, "Transpose", x);
    const int64_t *earlier = source.name == x.name ? NULL : producer_of(&exporter->writer, x)->attribute[0]->ints;
    struct text spelling = {.arena = exporter->writer.arena};
    text_print(&spelling, "Transpose perm=");
    bool moves = false;
    for (int axis = 0; axis < rank; axis++) {
        int from = earlier ? (int)earlier[axes[axis]] : axes[axis];
        moves = moves || from != axis;
        text_print(&spelling, "%c%d", axis ? ',' : '[', from);
    }
    text_print(&spelling, "]");
    return moves ? EMIT(x.type, spelling.chars, source) : source;
}

struct tensor concat(struct exporter *exporter, int axis, struct tensors parts) {
    enum { MOST_INPUTS = 256 }; /* keeps a long chain of them linear */
    if (parts.count == 1)
        return parts.items[0];
    struct tensors inputs = {0};
    for (int i = 0; i < parts.count; i++) {
        const Onnx__NodeProto *node = producer_of(&exporter->writer, parts.items[i]);
        bool splice = node && strcmp(node->op_type, "Concat") == 0 && node->attribute[0]->i == axis &&
                      node->n_input < MOST_INPUTS;
        for (size_t k = 0; k < (splice ? node->n_input : 1); k++)
            PUSH(exporter->writer.arena, inputs,
                 {splice ? node->input[k] : parts.items[i].name, parts.items[i].type, ANY_SIGN});
    }
    return emit_node(exporter, FORMAT("Concat axis=%d", axis), parts.items[0].type, inputs);
}

struct tensor slice(struct exporter *exporter, struct tensor x, int axis, struct expr *begin, struct expr *end) {
    return EMIT(x.type, "Slice", x, size_list(exporter, SHAPE(begin)), size_list(exporter, SHAPE(end)),
                single(exporter, axis));
}

struct exprs with_size(struct exporter *exporter, struct exprs shape, int axis, struct expr *size) {
    shape = exprs_slice(exporter->pool, shape, 0, shape.count);
    shape.items[axis] = size;
    return shape;
}
