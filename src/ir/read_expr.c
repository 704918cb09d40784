/* Reads what expr_print writes of the expressions that a graph can hold. */
#include "ir/reader.h"
#include "ir/syntax.h"
#include "ir/verify.h"

#include <string.h>

enum { DEEPEST = 400, MOST_OPERATIONS = 10000 };

static struct expr *read_binary(struct reader *reader, enum precedence precedence);

static struct expr *as_index(struct reader *reader, struct expr *expr) {
    if (expr->type != LX_I64)
        read_fail(reader, "index arithmetic is on i64");
    return expr;
}

static struct expr *apply(struct reader *reader, enum op op, lx_type type, int count, struct expr *const *operands) {
    lx_type operand_types[3] = {0};
    for (int i = 0; i < count; i++)
        operand_types[i] = operands[i]->type;
    const char *fault = op_fault(op, type, count, operand_types);
    if (fault || is_complex(type))
        read_fail(reader, fault ? fault : "an expression cannot be complex");
    return expr_apply(op, type, operands[0], operands[1], operands[2]);
}

static struct expr *read_call(struct reader *reader, enum op op) {
    lx_type type = LX_TYPE_COUNT;
    if (read_if(reader, "{")) {
        type = read_type(reader);
        read_sign(reader, "}");
    }
    struct expr *operands[3] = {0};
    int count = 0;
    read_sign(reader, "(");
    do
        operands[count++] = read_binary(reader, LOOSEST);
    while (count < COUNT(operands) && read_if(reader, ","));
    read_sign(reader, ")");
    type = type == LX_TYPE_COUNT ? implied_type(op, operands[count - 1]->type) : type;
    return apply(reader, op, type, count, operands);
}

static struct expr *read_node_value(struct reader *reader, enum symbol_kind kind) {
    read_sign(reader, "(");
    const struct node *node = read_label(reader);
    if (is_root(node) || node->type != LX_I64 || node->shape.count)
        read_fail(reader, "only an i64 of rank 0 can be used as a number");
    read_sign(reader, ")");
    return expr_symbol(reader->graph->pool, (struct symbol){kind, node->id, 0, 1});
}

static struct expr *read_constant(struct reader *reader, lx_type type) {
    read_sign(reader, "(");
    struct expr *bits = expr_int(reader->graph->pool, (int64_t)read_element(reader, type));
    read_sign(reader, ")");
    if (!is_float(type))
        return expr_cast(bits, type);
    return expr_apply(OP_BITCAST, type, expr_cast(bits, integer_type(types[type].size, false)), NULL, NULL);
}

static struct expr *read_symbol(struct reader *reader) {
    struct symbol symbol = {.number = read_parameter(reader), .divisor = 1};
    read_sign(reader, ".");
    while (!read_if(reader, symbol_words[symbol.kind]))
        if (++symbol.kind > SYMBOL_INT)
            read_fail(reader, "expected 'shape', 'strides' or 'value'");
    if (symbol.kind != SYMBOL_INT) {
        read_sign(reader, "[");
        symbol.axis = read_count(reader);
        if (symbol.kind == SYMBOL_SIZE && read_if(reader, "/"))
            symbol.divisor = read_count(reader);
        if (symbol.axis >= LX_MAX_RANK || !symbol.divisor)
            read_fail(reader, "this axis or divisor is out of range");
        read_sign(reader, "]");
    }
    return expr_symbol(reader->graph->pool, symbol);
}

static struct expr *read_axis(struct reader *reader) {
    reader->at++;
    int axis = read_count(reader);
    if (axis >= reader->axes.count)
        read_fail(reader, "there is no such axis here");
    if (!read_if(reader, "["))
        return expr_variable(axis, as_index(reader, reader->axes.items[axis]));
    struct expr *extent = as_index(reader, read_binary(reader, LOOSEST));
    if (extent->uses & USES_VARIABLE)
        read_fail(reader, "an extent cannot mention an axis");
    read_sign(reader, "]");
    return expr_variable(axis, extent);
}

static struct expr *read_named(struct reader *reader) {
    const char *start = reader->at, *word = read_word(reader);
    char next = read_peek(reader);
    if (next == '(' && type_named(word) != LX_TYPE_COUNT)
        return read_constant(reader, type_named(word));
    for (enum symbol_kind kind = SYMBOL_VALUE; next == '(' && kind <= SYMBOL_COUNTED; kind++)
        if (!strcmp(word, symbol_words[kind]))
            return read_node_value(reader, kind);
    if (next == '(' || next == '{')
        return read_call(reader, op_named(word));
    struct expr *size = *table_slot(&reader->sizes, word, strlen(word));
    if (size && next != '.')
        return size;
    reader->at = start;
    if (next != '.' && is_axis_name(word))
        return read_axis(reader);
    if (next != '.' && (!strcmp(word, "true") || !strcmp(word, "false")))
        return expr_bool(reader->graph->pool, read_element(reader, LX_BOOL));
    return read_symbol(reader);
}

static struct expr *read_defined(struct reader *reader, struct expr *const *parts, int count) {
    int number = read_count(reader);
    if (number >= count)
        read_fail(reader, "this part has not been defined");
    return parts[number];
}

static struct expr *read_atom(struct reader *reader) {
    if (++reader->operations > MOST_OPERATIONS || ++reader->depth > DEEPEST)
        read_fail(reader, "this expression is too large");
    struct expr *atom;
    char next = read_peek(reader);
    if (read_if(reader, "(")) {
        atom = read_binary(reader, LOOSEST);
        read_sign(reader, ")");
    } else if (read_if(reader, "@@")) {
        atom = read_defined(reader, reader->landmarks.items, reader->landmarks.count);
    } else if (read_if(reader, "@")) {
        atom = read_defined(reader, reader->definitions.items, reader->definitions.count);
    } else if (next == '-' || (next >= '0' && next <= '9')) {
        atom = expr_int(reader->graph->pool, (int64_t)read_element(reader, LX_I64));
    } else {
        atom = next == '$' ? read_symbol(reader) : read_named(reader);
    }
    reader->depth--;
    return atom;
}

static struct expr *combine(struct reader *reader, enum op op, struct expr *a, struct expr *b) {
    switch (op) {
    case OP_ADD: return expr_add(as_index(reader, a), as_index(reader, b));
    case OP_SUBTRACT: return expr_subtract(as_index(reader, a), as_index(reader, b));
    case OP_PRODUCT: return expr_multiply(as_index(reader, a), as_index(reader, b));
    case OP_QUOTIENT: return expr_quotient(as_index(reader, a), as_index(reader, b));
    case OP_REMAINDER: return expr_remainder(as_index(reader, a), as_index(reader, b));
    default: return apply(reader, op, implied_type(op, b->type), 2, (struct expr *[]){a, b, NULL});
    }
}

static enum op read_infix(struct reader *reader, enum precedence precedence) {
    if (precedence == BINDS_SUM)
        return read_if(reader, "+") ? OP_ADD : read_if(reader, "-") ? OP_SUBTRACT : OP_NONE;
    /* Backwards, to try <= before <. */
    for (enum op op = OP_COUNT - 1; op > OP_NONE; op--)
        if (infixes[op].sign && infixes[op].precedence == precedence && read_if(reader, infixes[op].sign))
            return op;
    return OP_NONE;
}

static struct expr *read_binary(struct reader *reader, enum precedence precedence) {
    if (precedence == BINDS_ATOM)
        return read_atom(reader);
    struct expr *left = read_binary(reader, precedence + 1);
    for (enum op op; (op = read_infix(reader, precedence));)
        left = combine(reader, op, left, read_binary(reader, precedence + 1));
    return left;
}

/* Whether the next thing is "@N =", with the next unused N. */
static bool read_if_definition(struct reader *reader) {
    const char *start = reader->at;
    if (read_if(reader, "@") && read_peek(reader) != '@' && read_count(reader) == reader->definitions.count &&
        read_if(reader, "="))
        return true;
    reader->at = start;
    return false;
}

struct expr *read_expr(struct reader *reader, struct exprs axes) {
    reader->axes = axes;
    reader->operations = reader->definitions.count = 0;
    if (!read_if(reader, "{"))
        return read_binary(reader, LOOSEST);
    while (read_if_definition(reader)) {
        PUSH(reader->arena, reader->definitions, read_binary(reader, LOOSEST));
        read_sign(reader, ";");
    }
    struct expr *body = read_binary(reader, LOOSEST);
    read_sign(reader, "}");
    return body;
}

struct exprs read_exprs(struct reader *reader, struct exprs axes) {
    struct exprs list = {0};
    read_sign(reader, "[");
    while (!read_if(reader, "]")) {
        if (list.count)
            read_sign(reader, ",");
        PUSH(reader->arena, list, read_expr(reader, axes));
    }
    return list;
}
