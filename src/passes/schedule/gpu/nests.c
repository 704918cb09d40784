/* Numbering the points of a nest, and leaving it with only plain loops. */
#include "passes/schedule/gpu/gpu.h"

/* With this many points for each step of a walk, its positions are found once and stored. */
enum { SHARED_POSITION = 16 };

struct nest empty_nest(struct pool *pool) {
    return (struct nest){.depth = expr_int(pool, 1)};
}

struct expr *add_loop(struct nest *nest, struct expr *extent) {
    struct expr *variable = fresh_variable(extent);
    insert_loop(extent->pool, nest, nest->loops.count, (struct loop){.variable = variable});
    if (is_constant(variable) && extent->low < 1)
        nest->condition = and_then(expr_less(variable, extent), nest->condition);
    return variable;
}

void add_item_store(struct nest *nest, struct buffer *buffer, struct expr *place, struct expr *value) {
    nest_store(nest, buffer, expr_scale(place, types[buffer->type].size), expr_cast(value, buffer->type));
}

struct exprs loop_variables(struct pool *pool, const struct nest *nest, bool ordered) {
    struct exprs variables = {0};
    for (int i = 0; i < nest->loops.count; i++)
        if (nest->loops.items[i].ordered == ordered)
            PUSH(pool->arena, variables, nest->loops.items[i].variable);
    return variables;
}

struct expr *count_points(struct pool *pool, struct exprs variables) {
    struct expr *count = expr_int(pool, 1);
    for (int i = 0; i < variables.count; i++)
        count = expr_multiply(count, extent_of(variables.items[i]));
    return count;
}

struct expr *number_of(struct pool *pool, struct exprs variables) {
    struct expr *number = expr_int(pool, 0);
    for (int i = 0; i < variables.count; i++)
        number = expr_add(expr_multiply(number, extent_of(variables.items[i])), variables.items[i]);
    return number;
}

struct exprs point_at(const struct team *team, struct exprs variables, struct expr *number) {
    struct pool *pool = number->pool;
    struct exprs point = exprs_create(pool, variables.count);
    for (int i = variables.count - 1; i >= 0; i--) {
        struct expr *extent = extent_of(variables.items[i]);
        if (team && i)
            number = let_index(team, number, count_points(pool, exprs_slice(pool, variables, 0, i + 1)));
        point.items[i] = i ? expr_remainder(number, extent) : number;
        if (team)
            point.items[i] = let_index(team, point.items[i], extent);
        number = i ? expr_quotient(number, extent) : number;
    }
    return point;
}

static struct expr *substituted(struct rewriter *rewriter, struct expr *expr) {
    const struct exprs *pair = rewriter->closure;
    for (int i = 0; expr->op == OP_VARIABLE && i < pair[0].count; i++)
        if (pair[0].items[i] == expr)
            return pair[1].items[i];
    return expr->op == OP_VARIABLE || !(expr->uses & USES_VARIABLE) ? expr : NULL;
}

struct exprs substitute(struct pool *pool, struct exprs list, struct exprs variables, struct exprs values) {
    return exprs_transform(pool, list, substituted, (struct exprs[]){variables, values});
}

struct expr *substitute_in(struct expr *expr, struct exprs variables, struct exprs values) {
    return substitute(expr->pool, (struct exprs){1, &expr}, variables, values).items[0];
}

struct nest nest_at(struct pool *pool, const struct nest *nest, struct exprs variables, struct exprs values) {
    struct nest point = nest_with(pool, nest, substitute(pool, nest_exprs(pool, nest), variables, values));
    for (int at = point.loops.count - 1; at >= 0; at--)
        if (exprs_contain(variables, point.loops.items[at].variable))
            remove_loop(pool, &point, at);
    return point;
}

struct expr *and_then(struct expr *first, struct expr *second) {
    return first && second ? expr_if(first, second, expr_bool(first->pool, false)) : first ? first : second;
}

static bool collect_sure_part(struct expr *part, void *parts) {
    PUSH(part->pool->arena, *(struct exprs *)parts, part);
    return part->op != OP_IF && part->op != OP_REDUCE && part->op != OP_PACK;
}

struct exprs sure_parts(struct pool *pool, const struct nest *nest) {
    struct exprs parts = {0};
    exprs_visit(pool, nest_exprs(pool, nest), collect_sure_part, &parts);
    return parts;
}

/* Loops over every position of the mask, and counts the bits from there on to find the step. */
static void test_mask(struct pool *pool, struct nest *nest, int at) {
    struct loop loop = nest->loops.items[at];
    struct expr *word = divided(loop.companion, 64);
    struct expr *rest = combined(OP_SHIFT_RIGHT, item(loop.mask.words, word), modulo(loop.companion, 64));
    struct expr *selected = expr_not(is_zero(with_number(OP_AND, rest, 1)));
    struct expr *step = expr_subtract(item(loop.mask.ends, word), bit_count(rest));
    *nest = nest_replace(nest, loop.variable, expr_checked(step, extent_of(loop.variable), false));
    for (int i = 0; i < nest->checks.count; i++)
        nest->checks.items[i] = expr_if(selected, nest->checks.items[i], expr_int(pool, 0));
    nest->condition = and_then(selected, nest->condition);
    remove_loop(pool, nest, at);
    insert_loop(pool, nest, at, (struct loop){loop.companion, .ordered = loop.ordered});
}

static void replace_companion(struct nest *nest, int at, struct expr *position) {
    struct loop loop = nest->loops.items[at];
    bool moves = !is_constant(loop.companion);
    *nest = nest_replace(nest, loop.companion,
                         moves ? expr_checked(position, extent_of(loop.companion), false) : loop.companion);
    nest->loops.items[at] = (struct loop){loop.variable, .ordered = loop.ordered};
}

static void search_segments(struct nest *nest, int at) {
    const struct loop *loop = &nest->loops.items[at];
    struct expr *count = loop->ends->shape.items[0], *place = fresh_variable(count);
    replace_companion(nest, at,
                      expr_partition_point(count, place, expr_less_equal(item(loop->ends, place), loop->variable)));
}

static void store_positions(struct gpu *gpu, struct nest *nest, int at) {
    struct loop loop = nest->loops.items[at];
    struct buffer *positions = gpu_scratch(gpu, LX_I64, extent_of(loop.variable), "the positions that a loop walks");
    struct nest walk = empty_nest(gpu->pool);
    loop.ordered = false;
    PUSH(gpu->arena, walk.loops, loop);
    add_item_store(&walk, positions, loop.variable, loop.companion);
    launch_points(gpu, walk)->value = expr_less(expr_int(gpu->pool, 0), extent_of(loop.variable));
    replace_companion(nest, at, item(positions, loop.variable));
}

struct nest remove_walks(struct gpu *gpu, struct nest nest, bool stores_positions) {
    for (int at = nest.loops.count - 1; at >= 0; at--) {
        const struct loop *loop = &nest.loops.items[at];
        if (loop->walk == WALK_RANGE)
            continue;
        struct expr *others = nest.depth;
        for (int i = 0; i < nest.loops.count; i++)
            others = i == at ? others : expr_multiply(others, extent_of(nest.loops.items[i].variable));
        if (is_constant(loop->companion))
            replace_companion(&nest, at, loop->companion);
        else if (stores_positions || estimate(gpu->speculation, others) >= SHARED_POSITION)
            store_positions(gpu, &nest, at);
        else if (loop->walk == WALK_MASK)
            test_mask(gpu->pool, &nest, at);
        else
            search_segments(&nest, at);
    }
    return nest;
}
