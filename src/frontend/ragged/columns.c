#include "frontend/ragged/columns.h"

#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/indexing.h"
#include "frontend/reduce.h"
#include "frontend/storage.h"
#include "frontend/views.h"

/* Kept in a symbol's `axis`, which the value of a rank-0 node leaves at 0. */
enum { FOR_COMPONENT = 1, FOR_POINT };

static struct expr *array_symbol(lx_value *array, enum symbol_kind kind, int role) {
    return expr_symbol(array->builder->pool, (struct symbol){kind, contents(as_type(array, LX_I64))->id, role, 1});
}

struct expr *column_of(lx_value *array, bool counted) {
    return array_symbol(array, counted ? SYMBOL_COUNTED : SYMBOL_VALUE, FOR_COMPONENT);
}

struct expr *per_point(lx_value *array) {
    return array_symbol(array, SYMBOL_VALUE, FOR_POINT);
}

static bool is_array_symbol(const struct expr *expr) {
    return is_node_value(expr) && expr->symbol.axis;
}

static lx_value *array_of(lx_graph *builder, const struct expr *symbol) {
    return make_array(builder, builder->graph->nodes.items[symbol->symbol.number]);
}

static bool find_array_symbol(struct expr *part, void *found) {
    *(bool *)found |= is_array_symbol(part);
    return !*(bool *)found && part->uses & USES_DATA;
}

bool is_varying(struct expr *expr) {
    bool found = false;
    expr_visit_all(expr, find_array_symbol, &found);
    return found;
}

struct evaluation {
    struct frame frame;
    struct table done;
};

static lx_value *evaluate_part(struct evaluation *evaluation, struct expr *expr);

static lx_value *evaluate_sum(struct evaluation *evaluation, struct expr *sum) {
    struct expr *same = sum;
    for (int i = 0; i < sum->count; i++)
        if (is_varying(sum->operands[i]))
            same = expr_subtract(same, expr_scale(sum->operands[i], sum->coefficients[i]));
    lx_value *total = is_value(same, 0) ? NULL : evaluate_part(evaluation, same);
    for (int i = 0; i < sum->count; i++) {
        if (!is_varying(sum->operands[i]))
            continue;
        lx_value *term = evaluate_part(evaluation, sum->operands[i]);
        bool subtracts = total && sum->coefficients[i] == -1;
        if (!subtracts && sum->coefficients[i] != 1)
            term = apply_int(OP_MULTIPLY, term, sum->coefficients[i]);
        total = total ? apply_binary(subtracts ? OP_SUBTRACT : OP_ADD, total, term) : term;
    }
    return total;
}

static lx_value *evaluate_operation(struct evaluation *evaluation, struct expr *expr) {
    if (expr->op == OP_SUM)
        return evaluate_sum(evaluation, expr);
    lx_value *result = evaluate_part(evaluation, expr->operands[0]);
    if (expr->count == 1)
        return expr->op == OP_CAST ? as_type(result, expr->type) : apply_unary(expr->op, result);
    if (expr->op == OP_SELECT) {
        lx_value *first = evaluate_part(evaluation, expr->operands[1]);
        return apply_where(result, first, evaluate_part(evaluation, expr->operands[2]));
    }
    enum op op = expr->op == OP_PRODUCT     ? OP_MULTIPLY
                 : expr->op == OP_QUOTIENT  ? OP_FLOOR_DIVIDE
                 : expr->op == OP_REMAINDER ? OP_MODULO
                                            : expr->op;
    for (int i = 1; i < expr->count; i++)
        result = apply_binary(op, result, evaluate_part(evaluation, expr->operands[i]));
    return result;
}

static lx_value *evaluate_part(struct evaluation *evaluation, struct expr *expr) {
    struct frame frame = evaluation->frame;
    void **slot = table_at(&evaluation->done, expr);
    if (*slot)
        return *slot;
    if (!is_varying(expr))
        return *slot = make_indexed(frame.builder, expr->uses & USES_VARIABLE ? frame.shape : NO_AXES, expr);
    if (!is_array_symbol(expr))
        return *slot = evaluate_operation(evaluation, expr);
    lx_value *array = array_of(frame.builder, expr);
    return *slot =
               frame.component && expr->symbol.axis == FOR_COMPONENT ? gather_axis(array, 0, frame.component) : array;
}

lx_value *evaluated(struct frame frame, struct expr *expr) {
    lx_value *array = evaluate_part(&(struct evaluation){frame, {.arena = &frame.builder->arena}}, expr);
    return exprs_equal(array->shape, frame.shape) ? array : filled(frame.builder, frame.shape, array->type, array);
}

struct expr *as_column(lx_graph *builder, struct expr *count, struct expr *expr) {
    if (!is_varying(expr) || is_array_symbol(expr))
        return expr;
    return column_of(evaluated(each_component(builder, count), expr), expr->low >= 0);
}

struct expr *as_counted(lx_value *number) {
    return graph_value(number->builder->graph, contents(apply_int(OP_MAX, number, 0)), true);
}

struct change {
    lx_graph *builder;
    lx_value *(*change)(lx_value *array, void *argument);
    void *argument;
};

static struct expr *change_column(struct rewriter *rewriter, struct expr *expr) {
    const struct change *change = rewriter->closure;
    if (!is_array_symbol(expr))
        return expr->uses & USES_DATA ? NULL : expr;
    lx_value *array = change->change(array_of(change->builder, expr), change->argument);
    bool counted = expr->symbol.kind == SYMBOL_COUNTED;
    return rank_of(array) ? column_of(array, counted) : counted ? as_counted(array) : as_index(array);
}

struct exprs change_columns(lx_graph *builder, struct exprs list, lx_value *(*change)(lx_value *array, void *argument),
                            void *argument) {
    struct change closure = {builder, change, argument};
    struct rewriter rewriter = {builder->pool, change_column, &closure, {0}};
    struct exprs changed = exprs_create(builder->pool, list.count);
    for (int i = 0; i < list.count; i++)
        changed.items[i] = list.items[i] ? expr_rewrite(&rewriter, list.items[i]) : NULL;
    return changed;
}

struct expr *largest_size(lx_graph *builder, struct expr *count, struct expr *size) {
    return is_varying(size) ? as_counted(reduce_all(OP_MAX, evaluated(each_component(builder, count), size))) : size;
}

struct verdict judge(struct frame frame, struct expr *condition) {
    lx_graph *builder = frame.builder;
    if (!is_varying(condition))
        return (struct verdict){condition, fixed(builder, 0)};
    lx_value *component = frame.component ? frame.component : counting(builder, frame.shape.items[0], 0, 1);
    lx_value *faults = apply_where(evaluated(frame, condition), make_int(builder, INT64_MAX), component);
    struct expr *first = as_index(reduce_all(OP_MIN, faults));
    return (struct verdict){equals(first, INT64_MAX), first};
}

bool any_varying(struct exprs list) {
    bool found = false;
    for (int i = 0; i < list.count; i++)
        found |= is_varying(list.items[i]);
    return found;
}

/* The frame's axes, then those of the array that have no index. */
static struct exprs reached_shape(struct frame frame, const lx_value *array, struct exprs indices) {
    struct pool *pool = frame.builder->pool;
    return exprs_join(pool, frame.shape, exprs_slice(pool, array->shape, indices.count, rank_of(array)));
}

static struct exprs reaching_map(struct frame frame, struct exprs shape, struct exprs indices) {
    struct pool *pool = frame.builder->pool;
    return exprs_join(pool, indices, exprs_slice(pool, map_identity(pool, shape), frame.shape.count, shape.count));
}

static struct node **index_nodes(struct frame frame, struct node *first, struct exprs indices) {
    struct node **nodes = NEW(&frame.builder->arena, struct node *, indices.count + 1);
    nodes[0] = first;
    for (int i = 0; i < indices.count; i++)
        nodes[i + 1] = contents(evaluated(frame, indices.items[i]));
    return nodes;
}

static lx_value *gather(struct frame frame, lx_value *array, struct exprs indices, unsigned flags) {
    struct node model = {NODE_GATHER, .type = array->type, .shape = reached_shape(frame, array, indices)};
    model.flags = flags;
    model.count = indices.count + 1;
    model.operands = index_nodes(frame, contents(array), indices);
    return make_array(frame.builder, graph_add(frame.builder->graph, model));
}

lx_value *fetch_at(struct frame frame, lx_value *array, struct exprs indices) {
    if (any_varying(indices))
        return gather(frame, array, indices, INDICES_EXACT);
    struct exprs shape = reached_shape(frame, array, indices);
    return remap(array, shape, reaching_map(frame, shape, indices));
}

lx_value *fetch_or_fill(struct frame frame, lx_value *array, struct exprs indices, struct expr *inside,
                        lx_value *fill) {
    if (is_value(inside, true))
        return fetch_at(frame, array, indices);
    indices = exprs_slice(frame.builder->pool, indices, 0, indices.count);
    indices.items[0] = expr_select(inside, indices.items[0], fixed(frame.builder, -1));
    lx_value *found = gather(frame, array, indices, INDICES_EXACT | GATHER_OPTIONAL);
    return apply_where(insert_axes(evaluated(frame, inside), axis_range(frame.shape.count, rank_of(found))), found,
                       fill);
}

void deposit_at(struct frame frame, lx_value *array, struct exprs indices, lx_value *value, enum op op,
                unsigned flags) {
    struct exprs shape = reached_shape(frame, array, indices);
    struct assignment assignment = {.value = contents(fit_value(value, array->type, shape)), .op = op};
    if (flags & PUT_UNIQUE && !any_varying(indices)) {
        assignment.frame = shape;
        assignment.map = reaching_map(frame, shape, indices);
    } else {
        assignment.frame = array->shape;
        assignment.map = map_identity(frame.builder->pool, array->shape);
        assignment.count = indices.count;
        assignment.indices = index_nodes(frame, NULL, indices) + 1;
        assignment.index_shape = frame.shape;
        assignment.flags = flags | INDICES_EXACT;
    }
    store(array, assignment);
}
