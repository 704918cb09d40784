#include "frontend/concrete.h"

#include "frontend/checks.h"
#include "frontend/convert.h"
#include "frontend/elements.h"
#include "frontend/elementwise.h"
#include "frontend/storage.h"
#include "frontend/views.h"
#include "ir/fold.h"

#include <string.h>

/* A rank-0 value of type i64 or bool. */
static struct expr *as_expression(lx_value *value) {
    lx_graph *builder = value->builder;
    struct expr *expr = value->expr ? value->expr : element_of(builder, contents(value));
    if (expr)
        return expr;
    expr = graph_value(builder->graph, contents(as_type(value, LX_I64)), false);
    return value->type == LX_BOOL ? expr_not(equals(expr, 0)) : expr;
}

bool is_index(const lx_value *value) {
    bool python_bool = value->kind == LX_KIND_NUMBER && value->type == LX_BOOL;
    return is_numeric(value) && rank_of(value) == 0 && (is_integer(value->type) || python_bool);
}

struct expr *as_index(lx_value *value) {
    lx_graph *builder = value->builder;
    if (!is_index(value) && value->kind == LX_KIND_ARRAY)
        fail(LX_TYPE_ERROR, "only integer scalar arrays can be converted to a scalar index");
    if (!is_index(value))
        fail(LX_TYPE_ERROR, "'%s' object cannot be interpreted as an integer", python_type_name(value));
    if (value->wide)
        return fixed(builder, value->wide < 0 ? INT64_MIN : INT64_MAX);
    if (value->expr)
        return expr_cast(value->expr, LX_I64);
    if (value->type == LX_U64)
        value = apply_binary(OP_MIN, as_array(value), make_int(builder, INT64_MAX));
    return as_expression(as_type(value, LX_I64));
}

lx_value *only_element(lx_value *value, lx_status status, const char *message) {
    if (value->kind == LX_KIND_NUMBER)
        return value;
    value = as_array(value);
    require_that(value->builder, equals(element_count(value), 1), status, "%s", message);
    while (rank_of(value))
        value = pick_axis(value, 0, fixed(value->builder, 0));
    return value;
}

struct expr *truth_of(lx_value *value) {
    struct pool *pool = value->builder->pool;
    if (value->expr)
        return value->type == LX_BOOL ? value->expr : expr_not(equals(value->expr, 0));
    if (is_sequence(value))
        return expr_bool(pool, value->count > 0);
    if (value->kind == LX_KIND_STRING)
        return expr_bool(pool, *value->string);
    if (!is_numeric(value) || value->wide)
        return expr_bool(pool, value->kind != LX_KIND_NONE);
    value = only_element(value, LX_VALUE_ERROR,
                         "The truth value of an array that does not have exactly one element is ambiguous. "
                         "Use a.any() or a.all()");
    return as_expression(as_type(value, LX_BOOL));
}

/* Folding under the examples */

struct folder {
    struct rewriter rewriter;
    lx_graph *builder;
    struct table nodes;
    int depth;
};

static _Noreturn void refuse_data(void) {
    fail(LX_UNSUPPORTED, "this value decides what is compiled (a branch, an axis, a count of results), but depends on "
                         "the contents of an array; use np.where or a mask, or pass it as a Python number");
}

static const lx_array *examples_of(lx_graph *builder) {
    if (builder->lacks_examples)
        fail(LX_UNSUPPORTED, "this value decides what is compiled (a branch, an axis, a count of results), but is not "
                             "known until the call; write it as a constant, or give the arguments");
    return builder->examples.items;
}

static int64_t fold_expr(struct folder *folder, struct expr *expr);

static struct node *fold_argument(lx_graph *builder, struct node *parameter) {
    if (is_complex(parameter->type))
        refuse_data();
    int64_t bits = settle_int(builder, parameter_bits(builder, parameter));
    return graph_constant(builder->graph, parameter->type, NO_AXES, &bits);
}

static struct expr *within(lx_graph *builder, struct expr *bits, int64_t start, int64_t low, int64_t high) {
    if (high < 0 || high < low)
        return expr_bool(builder->pool, false);
    return expr_and(expr_less_equal(fixed(builder, start + (low < 0 ? 0 : low)), bits),
                    expr_less_equal(bits, fixed(builder, start + high)));
}

/* A float argument's comparison with a constant, as a test of its bits, so that a branch on it serves other floats
 * too. NULL for any other node. Floats are in the order of their magnitudes' bits, negated for negative floats. */
static struct expr *float_comparison(lx_graph *builder, const struct node *node) {
    static const int64_t infinity = 0x7ff0000000000000;
    bool compares = node->op == OP_EQUAL || node->op == OP_LESS || node->op == OP_LESS_EQUAL;
    if (node->kind != NODE_APPLY || !compares || node->operands[0]->type != LX_F64)
        return NULL;
    bool reversed = node->operands[0]->kind == NODE_CONSTANT;
    const struct node *argument = node->operands[reversed], *constant = node->operands[!reversed];
    if (!is_python_argument(argument) || constant->kind != NODE_CONSTANT)
        return NULL;
    int64_t place;
    memcpy(&place, constant->data, sizeof place);
    if ((place & INT64_MAX) > infinity)
        return expr_bool(builder->pool, false);
    place = place < 0 ? -(place & INT64_MAX) : place;
    int64_t gap = node->op == OP_LESS, low = -infinity, high = infinity;
    if (reversed || node->op == OP_EQUAL)
        low = place + gap;
    if (!reversed || node->op == OP_EQUAL)
        high = place - gap;
    struct expr *bits = parameter_bits(builder, argument);
    return expr_or(within(builder, bits, 0, low, high), within(builder, bits, INT64_MIN, -high, -low));
}

/* The graph folds only what is exact. Here there must be a number, as for range(int(np.log2(len(x)))). */
static struct node *fold_applied(lx_graph *builder, const struct node *node, struct node *const *operands) {
    double numbers[2] = {0}, result;
    bool is_real = node->type == LX_F64 && operands[0] && operands[0]->type == LX_F64;
    for (int i = 0; is_real && i < COUNT(numbers) && operands[i]; i++)
        memcpy(&numbers[i], operands[i]->data, sizeof result);
    if (is_real && fold_with_libm(node->op, numbers[0], numbers[1], &result))
        return graph_constant(builder->graph, LX_F64, NO_AXES, &result);
    return graph_apply(builder->graph, node->op, node->type, NO_AXES, operands[0], operands[1], operands[2]);
}

/* The constant that a rank-0 node is, for arguments whose numbers are the examples'. */
static struct node *fold_node(struct folder *folder, struct node *node) {
    lx_graph *builder = folder->builder;
    void **known = table_at(&folder->nodes, node);
    if (*known || node->kind == NODE_CONSTANT)
        return *known ? *known : node;
    if (++folder->depth > MAX_FOLD_DEPTH)
        fail(LX_UNSUPPORTED, "a number that decides what is compiled may take at most %d steps to compute",
             MAX_FOLD_DEPTH);
    struct expr *expr = element_of(builder, node);
    expr = expr ? expr : float_comparison(builder, node);
    if (expr && !(expr->op == OP_SYMBOL && expr->uses & USES_DATA && expr->symbol.number == node->id)) {
        int64_t number = fold_expr(folder, expr);
        *known = graph_constant(builder->graph, node->type, NO_AXES, &number);
    } else if (is_python_argument(node)) {
        *known = fold_argument(builder, node);
    } else if (node->kind == NODE_APPLY) {
        struct node *operands[3] = {0};
        for (int i = 0; i < node->count; i++)
            operands[i] = fold_node(folder, node->operands[i]);
        *known = fold_applied(builder, node, operands);
    }
    if (!*known || ((struct node *)*known)->kind != NODE_CONSTANT)
        refuse_data();
    folder->depth--;
    return *known;
}

static struct expr *fold_symbol(struct rewriter *rewriter, struct expr *expr) {
    struct folder *folder = rewriter->closure;
    if (!(expr->uses & USES_DATA))
        return expr;
    if (expr->op != OP_SYMBOL)
        return NULL;
    struct node *node = fold_node(folder, folder->builder->graph->nodes.items[expr->symbol.number]);
    return element_of(folder->builder, node);
}

static int64_t fold_expr(struct folder *folder, struct expr *expr) {
    lx_graph *builder = folder->builder;
    expr = expr_rewrite(&folder->rewriter, expr);
    if (is_constant(expr))
        return expr->value;
    int64_t number = expr_evaluate(expr, examples_of(builder));
    graph_guard(builder->graph, expr->type != LX_BOOL ? equals(expr, number) : number ? expr : expr_not(expr));
    return number;
}

static struct folder *make_folder(lx_graph *builder) {
    struct folder *folder = NEW(&builder->arena, struct folder, 1);
    *folder = (struct folder){.builder = builder, .nodes = {.arena = &builder->arena}};
    folder->rewriter = (struct rewriter){builder->pool, fold_symbol, folder, {.arena = &builder->arena}};
    return folder;
}

bool can_settle(const lx_graph *builder, struct expr *expr) {
    return is_constant(expr) || (!builder->lacks_examples && is_known_on_entry(expr));
}

int64_t settle_int(lx_graph *builder, struct expr *expr) {
    return is_constant(expr) ? expr->value : fold_expr(make_folder(builder), expr);
}

bool is_surely(lx_graph *builder, struct expr *condition) {
    return can_settle(builder, condition) && settle_int(builder, condition);
}

int64_t concrete_int(lx_value *value) {
    return settle_int(value->builder, as_index(value));
}

bool concrete_truth(lx_value *value) {
    return value && settle_int(value->builder, truth_of(value));
}

void concrete_element(lx_value *value, void *out) {
    if (!is_numeric(value) || rank_of(value))
        refuse_data();
    memcpy(out, fold_node(make_folder(value->builder), contents(value))->data, (size_t)types[value->type].size);
}

/* Whether a node comes from numbers alone, within a budget of steps. Notes any logarithm on the way. */
static bool is_from_numbers(const struct node *node, int *steps_left, bool *has_logarithm) {
    if (--*steps_left < 0 || node->shape.count || is_complex(node->type))
        return false;
    if (node->kind != NODE_APPLY)
        return node->kind == NODE_CONSTANT || is_python_argument(node) ||
               (node->kind == NODE_INDEX && is_known_on_entry(node->expr));
    *has_logarithm |= node->op == OP_LOG;
    for (int i = 0; i < node->count; i++)
        if (!is_from_numbers(node->operands[i], steps_left, has_logarithm))
            return false;
    return node->type == LX_F64;
}

lx_value *settled_if_logarithm(lx_value *number) {
    int steps_left = MAX_FOLD_DEPTH;
    bool has_logarithm = false;
    if (number->type != LX_F64 || number->builder->lacks_examples ||
        !is_from_numbers(contents(number), &steps_left, &has_logarithm) || !has_logarithm)
        return number;
    double settled;
    concrete_element(number, &settled);
    return make_float(number->builder, settled);
}

int as_choice(lx_value *value, const char *parameter, const char *const *choices) {
    struct text all = {.arena = &value->builder->arena};
    for (int choice = 0; choices[choice]; choice++) {
        if (value->kind == LX_KIND_STRING && strcmp(value->string, choices[choice]) == 0)
            return choice;
        text_print(&all, "%s'%s'", choice ? ", " : "", choices[choice]);
    }
    if (value->kind != LX_KIND_STRING)
        fail(LX_TYPE_ERROR, "%s must be str, not %s", parameter, python_type_name(value));
    fail(LX_VALUE_ERROR, "%s must be one of %s (got '%s')", parameter, all.chars, value->string);
}
