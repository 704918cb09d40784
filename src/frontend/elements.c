#include "frontend/elements.h"

#include "frontend/shapes.h"
#include "ir/fold.h"

/* A reduction or scan of more elements than this is left to run. */
enum { MOST_TERMS = 64 };

struct expr *parameter_bits(lx_graph *builder, const struct node *parameter) {
    return expr_symbol(builder->pool, (struct symbol){.kind = SYMBOL_INT, .number = parameter->number});
}

bool is_python_argument(const struct node *node) {
    return node->kind == NODE_PARAMETER && node->flags & (LX_WEAK | LX_SCALAR);
}

/* So that np.array([2, 3]) can be a shape, and a table of weights can decide a branch. */
static struct expr *constant_element(lx_graph *builder, const struct node *constant, struct exprs coordinates) {
    struct expr *at = offset_of(builder->pool, coordinates, contiguous_strides(builder->pool, constant->shape, 1));
    struct expr *count = exprs_product(builder->pool, constant->shape);
    if (!is_constant(at) || at->value < 0 || at->value >= count->value)
        return NULL;
    return expr_constant(builder->pool, constant->type, element_value(constant->type, constant->data, at->value));
}

static struct expr *element_at(lx_graph *builder, struct node *node, struct exprs coordinates, int depth);

/* Of constants, whatever is exact. Otherwise only what index arithmetic has. */
static struct expr *operated(enum op op, lx_type type, struct expr *const operands[3]) {
    int64_t values[3] = {0}, bits;
    bool are_constants = true;
    for (int i = 0; i < 3 && operands[i]; i++) {
        are_constants &= is_constant(operands[i]);
        values[i] = operands[i]->value;
    }
    if (are_constants)
        return fold_operation(op, type, operands[0]->type, values, &bits) ? expr_constant(operands[0]->pool, type, bits)
                                                                          : NULL;
    if (type != LX_I64 && type != LX_BOOL)
        return NULL;
    if (op == OP_FLOOR_DIVIDE || op == OP_MODULO)
        return operands[1]->low > 0 ? (op == OP_MODULO ? expr_remainder : expr_quotient)(operands[0], operands[1])
                                    : NULL;
    if (op == OP_CAST)
        return type == LX_BOOL && operands[0]->type != LX_BOOL ? expr_not(equals(operands[0], 0))
                                                               : expr_cast(operands[0], type);
    bool is_exact = op == OP_MIN || op == OP_MAX || op == OP_SELECT || op == OP_ADD || op == OP_SUBTRACT ||
                    op == OP_MULTIPLY || type == LX_BOOL;
    return is_exact ? expr_apply(op, type, operands[0], operands[1], operands[2]) : NULL;
}

static struct expr *applied_at(lx_graph *builder, struct node *node, struct exprs coordinates, int depth) {
    struct expr *operands[3] = {0};
    for (int i = 0; i < node->count; i++) {
        struct node *operand = node->operands[i];
        struct exprs at = map_at(builder->pool, map_broadcast(builder->pool, operand->shape, node->shape), coordinates);
        if (!(operands[i] = element_at(builder, operand, at, depth + 1)))
            return NULL;
    }
    return operands[0] ? operated(node->op, node->type, operands) : NULL;
}

/* Only at constant positions, as in shape[[0, 2]]. */
static struct expr *gathered_at(lx_graph *builder, struct node *node, struct exprs coordinates, int depth) {
    struct node *source = node->operands[0], *index = node->operands[node->count - 1];
    if (node->count != 2 || index->type == LX_U64 || source->shape.count != 1 || !is_constant(source->shape.items[0]))
        return NULL;
    struct exprs at = map_at(builder->pool, map_broadcast(builder->pool, index->shape, node->shape), coordinates);
    struct expr *position = element_at(builder, index, at, depth + 1);
    int64_t size = source->shape.items[0]->value;
    if (!position || !is_constant(position) || position->value < -size || position->value >= size)
        return NULL;
    position = fixed(builder, position->value < 0 ? position->value + size : position->value);
    return element_at(builder, source, (struct exprs){1, &position}, depth + 1);
}

static bool has_few_terms(lx_graph *builder, const struct node *node) {
    struct expr *count = exprs_product(builder->pool, node->operands[0]->shape);
    return is_constant(count) && count->value > 0 && count->value <= MOST_TERMS;
}

/* Combines one more term of a reduction or scan with `total`, which is NULL at first. */
static struct expr *with_term(lx_graph *builder, struct node *node, struct expr *total, struct exprs at, int depth) {
    struct expr *term = element_at(builder, node->operands[0], at, depth + 1);
    return term && total ? operated(node->op, node->type, (struct expr *[]){total, term, NULL}) : term;
}

/* As in np.prod(x.shape). */
static struct expr *reduced_at(lx_graph *builder, struct node *node, struct exprs coordinates, int depth) {
    struct pool *pool = builder->pool;
    struct exprs terms = node->operands[0]->shape, along = exprs_slice(pool, terms, node->shape.count, terms.count);
    struct expr *count = exprs_product(pool, along), *total = NULL;
    struct exprs unravel = map_reshape(pool, along, SHAPE(builder, count));
    for (int64_t i = 0; i < count->value; i++) {
        struct exprs at = exprs_join(pool, coordinates, map_at(pool, unravel, SHAPE(builder, fixed(builder, i))));
        if (!(total = with_term(builder, node, total, at, depth)))
            return NULL;
    }
    return total;
}

static struct expr *scanned_at(lx_graph *builder, struct node *node, struct exprs coordinates, int depth) {
    struct expr *last = coordinates.items[node->number], *total = NULL;
    for (int64_t i = 0; is_constant(last) && last->value < MOST_TERMS && i <= last->value; i++)
        if (!(total = with_term(builder, node, total, resized(coordinates, node->number, fixed(builder, i)), depth)))
            return NULL;
    return total;
}

/* mask.sum() is the size of x[mask]. */
static bool counts_a_mask(const struct node *node) {
    if (node->kind != NODE_REDUCE || node->op != OP_ADD || node->type != LX_I64)
        return false;
    const struct node *terms = node->operands[0];
    return terms->kind == NODE_APPLY && terms->op == OP_CAST && terms->operands[0]->type == LX_BOOL &&
           terms->shape.count == 1 && !node->shape.count && exprs_equal(terms->shape, terms->operands[0]->shape);
}

static struct expr *find_element(lx_graph *builder, struct node *node, struct exprs coordinates, int depth) {
    if (is_complex(node->type))
        return NULL;
    if (node->kind == NODE_INDEX)
        return expr_at(node->expr, coordinates);
    if (node->kind == NODE_CONSTANT)
        return constant_element(builder, node, coordinates);
    if (is_python_argument(node) && node->type == LX_I64)
        return parameter_bits(builder, node);
    if (is_python_argument(node) && node->type == LX_BOOL)
        return expr_not(equals(expr_cast(parameter_bits(builder, node), LX_I64), 0));
    if (node->kind == NODE_VIEW)
        return element_at(builder, node->operands[0], map_at(builder->pool, node->map, coordinates), depth + 1);
    struct expr *reduced = node->kind == NODE_REDUCE && has_few_terms(builder, node)
                               ? reduced_at(builder, node, coordinates, depth)
                               : NULL;
    if (reduced)
        return reduced;
    if (counts_a_mask(node))
        return graph_nonzero(builder->graph, node->operands[0]->operands[0])->shape.items[0];
    if (node->kind == NODE_SCAN && has_few_terms(builder, node))
        return scanned_at(builder, node, coordinates, depth);
    if (node->kind == NODE_GATHER)
        return gathered_at(builder, node, coordinates, depth);
    if (node->kind == NODE_PIECEWISE) {
        struct expr *first = expr_at(node->expr, coordinates);
        return is_constant(first) ? element_at(builder, node->operands[!first->value], coordinates, depth + 1) : NULL;
    }
    return node->kind == NODE_APPLY ? applied_at(builder, node, coordinates, depth) : NULL;
}

static struct expr *element_at(lx_graph *builder, struct node *node, struct exprs coordinates, int depth) {
    if (depth > MAX_FOLD_DEPTH)
        return NULL;
    const void *key[LX_MAX_RANK + 1] = {node};
    for (int axis = 0; axis < coordinates.count; axis++)
        key[axis + 1] = coordinates.items[axis];
    void **known = table_slot(&builder->expressions, (const void *)key, sizeof *key * (size_t)(coordinates.count + 1));
    if (!*known) {
        struct expr *found = find_element(builder, node, coordinates, depth);
        *known = found ? (void *)found : node;
    }
    return *known == node ? NULL : *known;
}

struct expr *element_of(lx_graph *builder, struct node *node) {
    return element_at(builder, node, NO_AXES, 0);
}
