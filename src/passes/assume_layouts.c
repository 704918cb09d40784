#include "passes/assume_layouts.h"

#include "ir/rebuild.h"
#include "passes/decide_conditions.h"

#include <stdlib.h>

enum { TINY_SIZE = 8, MANY_ROWS = 1024, MAX_DIVISOR = 1 << 20 };

struct facts {
    struct pool *pool;
    const lx_array *examples;
    struct table bindings;    /* from a symbol to what it equals, which may mention symbols that were bound later */
    struct rewriter resolver; /* applies the bindings, and takes clamps as the examples do */
    struct table seen;
    struct table resolved; /* from a landmark to the simplest form that it has had, which later facts start from */
    bool cautious;
};

static struct expr *resolve_landmark(struct facts *facts, struct expr *landmark) {
    struct expr **simplest = (struct expr **)table_at(&facts->resolved, landmark);
    if (*simplest && *simplest != landmark)
        return *simplest = expr_rewrite(&facts->resolver, *simplest);
    *simplest = decide_condition(&facts->resolver, landmark, facts->examples, NULL);
    if (*simplest)
        return *simplest;
    struct exprs operands = exprs_rewrite(&facts->resolver, (struct exprs){landmark->count, landmark->operands});
    return *simplest = expr_rebuild(facts->pool, landmark, operands.items);
}

static struct expr *resolve_part(struct rewriter *resolver, struct expr *expr) {
    struct facts *facts = resolver->closure;
    if (expr->landmark)
        return resolve_landmark(facts, expr);
    if (expr->op != OP_SYMBOL)
        return decide_condition(resolver, expr, facts->examples, NULL);
    struct expr *bound = *table_at(&facts->bindings, expr);
    return bound ? expr_rewrite(resolver, bound) : expr;
}

static struct expr *resolve(struct facts *facts, struct expr *expr) {
    return expr_rewrite(&facts->resolver, expr);
}

static void bind(struct facts *facts, struct expr *symbol, struct expr *value) {
    *table_at(&facts->bindings, symbol) = value;
    facts->resolver.done = (struct table){.arena = facts->pool->arena};
}

static bool is_of_sizes(const struct expr *expr) {
    return !(expr->uses & ~(unsigned)USES_DIVISION);
}

/* The axes of an example that are longer than 1, in the order of memory, innermost first. Returns how many. */
static int axes_in_memory(const lx_array *example, int *axes) {
    int count = 0;
    for (int axis = example->rank - 1; axis >= 0; axis--) {
        if (example->shape[axis] == 1)
            continue;
        int at = count++;
        for (; at > 0 && llabs(example->strides[axes[at - 1]]) > llabs(example->strides[axis]); at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }
    return count;
}

static void assume_if_tiny(struct facts *facts, struct expr *size, int64_t most) {
    size = resolve(facts, size);
    int64_t value = is_size(size) ? expr_evaluate(size, facts->examples) : 0;
    if (value >= 1 && value <= most)
        bind(facts, size, expr_int(facts->pool, value));
}

/* The first axis is usually a batch, whose size is the likeliest to change. */
static void assume_tiny_sizes(struct facts *facts, const struct node *parameter) {
    int axes[LX_MAX_RANK], count = axes_in_memory(&facts->examples[parameter->number], axes);
    for (int axis = 0; axis < parameter->shape.count; axis++) {
        bool innermost = count > 1 && axis == axes[0];
        assume_if_tiny(facts, parameter->shape.items[axis], innermost || (axis && !facts->cautious) ? TINY_SIZE : 1);
    }
}

/* A reduction over so few is written out, and fuses with what uses it. */
static void assume_tiny_reduction(struct facts *facts, const struct node *reduce) {
    struct exprs shape = reduce->operands[0]->shape;
    struct expr *rows = exprs_product(facts->pool, reduce->shape);
    bool along_rows = !(reduce->flags & REDUCE_IN_ORDER) && is_known_on_entry(rows) &&
                      expr_evaluate(rows, facts->examples) >= MANY_ROWS;
    for (int axis = reduce->shape.count; axis < shape.count && reduce->shape.count && !facts->cautious; axis++)
        assume_if_tiny(facts, shape.items[axis], along_rows && axis == shape.count - 1 ? 2 * TINY_SIZE : TINY_SIZE / 2);
}

/* Solves `zero` = 0 for one size: the last that comes out as plainly not negative, so that intervals stay tight. */
static bool assume_zero(struct facts *facts, struct expr *zero) {
    struct expr *best = NULL, *best_value = NULL;
    for (int at = 0; zero->op == OP_SUM && at < zero->count; at++) {
        struct expr *term = zero->operands[at];
        int64_t coefficient = zero->coefficients[at];
        if (!is_size(term) || (coefficient != 1 && coefficient != -1))
            continue;
        struct expr *value = expr_subtract(term, expr_scale(zero, coefficient));
        if (!expr_contains(value, term) && (!best || value->low >= 0 || best_value->low < 0)) {
            best = term;
            best_value = value;
        }
    }
    if (best)
        bind(facts, best, best_value);
    return best;
}

static bool assume_divisible(struct facts *facts, struct expr *dividend, int64_t divisor) {
    bool is_product = dividend->op == OP_PRODUCT;
    for (int at = is_product ? dividend->count - 1 : 0; at >= 0; at--) {
        struct expr *size = is_product ? dividend->operands[at] : dividend;
        if (!is_size(size) || divisor > MAX_DIVISOR / size->symbol.divisor ||
            expr_evaluate(size, facts->examples) % divisor != 0)
            continue;
        struct symbol part = size->symbol;
        part.divisor *= (int)divisor;
        bind(facts, size, expr_scale(expr_symbol(facts->pool, part), divisor));
        return true;
    }
    return false;
}

static bool find_product(struct expr *part, void *found) {
    *(bool *)found |= part->op == OP_PRODUCT;
    return true;
}

static bool multiplies_sizes(struct expr *expr) {
    bool found = false;
    expr_visit(expr, find_product, &found);
    return found;
}

static bool find_innermost_size(struct expr *part, void *closure) {
    struct expr **best = closure;
    if (is_size(part) && (!*best || part->symbol.axis > (*best)->symbol.axis))
        *best = part;
    return true;
}

/* Takes one size in an expression to be the example's. Inner axes, such as channels, change least between calls. */
static void assume_exact_size(struct facts *facts, struct expr *expr) {
    struct expr *size = NULL;
    expr_visit_all(expr, find_innermost_size, (void *)&size);
    if (size)
        bind(facts, size, expr_int(facts->pool, expr_evaluate(size, facts->examples)));
}

/* A reshape can regroup a product of sizes in a way that holds only for their values. Its loops can be split, and so
 * freed of division, only once enough of those are known. */
static void learn_equality(struct facts *facts, struct expr *equality) {
    for (int tries = 0; tries < LX_MAX_RANK; tries++) {
        struct expr *zero = expr_subtract(resolve(facts, equality->operands[0]), resolve(facts, equality->operands[1]));
        if (assume_zero(facts, zero) || !multiplies_sizes(zero) || facts->cautious)
            return;
        assume_exact_size(facts, zero);
    }
}

static void learn_division(struct facts *facts, struct expr *division) {
    for (int tries = 0; tries < LX_MAX_RANK; tries++) {
        struct expr *left = resolve(facts, division);
        if (left->op != division->op || !is_constant(left->operands[1]) || left->operands[1]->value <= 1 ||
            assume_divisible(facts, left->operands[0], left->operands[1]->value))
            return;
        if (facts->cautious || !multiplies_sizes(resolve(facts, division->operands[0])) ||
            expr_evaluate(left->operands[0], facts->examples) % left->operands[1]->value != 0)
            return;
        assume_exact_size(facts, left->operands[0]);
    }
}

/* Inner parts come first: that a size divides exactly is what makes an equality around it plain. */
static void learn(struct expr *expr, void *closure) {
    struct facts *facts = closure;
    void **seen = table_at(&facts->seen, expr);
    if (*seen)
        return;
    *seen = expr;
    for (int at = 0; at < expr->count; at++)
        learn(expr->operands[at], facts);
    if (expr->op == OP_EQUAL && expr->operands[0]->type == LX_I64 && is_of_sizes(expr)) {
        if (expr_evaluate(expr, facts->examples))
            learn_equality(facts, expr);
    } else if ((expr->op == OP_QUOTIENT || expr->op == OP_REMAINDER) && is_of_sizes(expr)) {
        learn_division(facts, expr);
    }
}

/* The stride of an axis of size 1 is never used, and callers put anything there. */
static void assume_strides(struct facts *facts, const struct node *parameter, struct exprs strides) {
    const lx_array *example = &facts->examples[parameter->number];
    int64_t item_size = types[parameter->type].size;
    struct expr *contiguous = expr_int(facts->pool, item_size);
    int axes[LX_MAX_RANK], count = axes_in_memory(example, axes);
    bool innermost = true;
    for (int at = 0; at < count; at++) {
        int axis = axes[at];
        struct expr *symbol = strides.items[axis];
        int64_t stride = example->strides[axis], expected = expr_evaluate(contiguous, facts->examples);
        bool few_elements = stride % item_size == 0 && llabs(stride / item_size) <= (facts->cautious ? 1 : TINY_SIZE);
        bool follows = stride && !(innermost && few_elements) && (stride == expected || stride == -expected);
        if (follows)
            strides.items[axis] = expr_scale(contiguous, stride == expected ? 1 : -1);
        else if (few_elements)
            strides.items[axis] = expr_int(facts->pool, stride);
        if (strides.items[axis] != symbol)
            *table_at(&facts->bindings, symbol) = strides.items[axis];
        if (stride)
            contiguous = expr_multiply(strides.items[axis], resolve(facts, parameter->shape.items[axis]));
        innermost &= !stride;
    }
}

static struct expr *substitute(struct rebuild *rebuild, struct expr *expr) {
    return expr->op == OP_SYMBOL ? resolve(rebuild->closure, expr) : NULL;
}

struct graph *assume_layouts(const struct graph *graph, const lx_array *examples, bool cautious,
                             struct exprs *strides) {
    struct table empty = {.arena = graph->arena};
    struct facts facts = {graph->pool, examples, empty,   {graph->pool, resolve_part, &facts, empty},
                          empty,       empty,    cautious};
    for (int number = 0; number < graph->parameters.count; number++)
        assume_tiny_sizes(&facts, graph->parameters.items[number]);
    for (int id = 0; id < graph->nodes.count; id++)
        if (graph->nodes.items[id]->kind == NODE_REDUCE)
            assume_tiny_reduction(&facts, graph->nodes.items[id]);
    for (int id = 0; id < graph->nodes.count; id++)
        node_exprs(graph->nodes.items[id], learn, &facts);
    for (int number = 0; number < graph->parameters.count; number++)
        assume_strides(&facts, graph->parameters.items[number], strides[number]);
    facts.resolver.done = empty;
    return graph_rebuild(&(struct rebuild){graph, .replace = substitute, .closure = &facts});
}
