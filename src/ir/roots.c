#include "ir/roots.h"

#include "ir/fold.h"

static bool expr_in_range(struct expr *index, struct expr *size) {
    return is_value(expr_less(index, size), true) &&
           (index->low >= 0 || is_value(expr_less_equal(expr_scale(size, -1), index), true));
}

static bool constant_in_range(const struct node *index, struct expr *size) {
    int64_t count = exprs_product(size->pool, index->shape)->value, limit = size->low > 0 ? size->low : 0;
    for (int64_t at = 0; at < count; at++) {
        int64_t value = element_value(index->type, index->data, at);
        if (value >= limit || value < (is_signed(index->type) ? -limit : 0))
            return false;
    }
    return true;
}

static bool type_in_range(lx_type type, const struct expr *size) {
    return types[type].size < 8 && size->low >= (int64_t)1 << (8 * types[type].size - is_signed(type));
}

static bool index_in_range(const struct node *index, struct expr *size) {
    for (int axis = 0; axis < index->shape.count; axis++)
        if (is_value(index->shape.items[axis], 0))
            return true;
    while (is_view(index) || (index->kind == NODE_GATHER && !(index->flags & GATHER_OPTIONAL)))
        index = index->operands[0];
    if (type_in_range(index->type, size))
        return true;
    if (index->kind == NODE_CONSTANT)
        return constant_in_range(index, size);
    if (index->kind == NODE_INDEX)
        return expr_in_range(index->expr, size);
    if (index->kind == NODE_NONZERO || (index->kind == NODE_SORT && index->flags & SORT_POSITIONS)) {
        struct exprs searched = index->operands[0]->shape;
        return is_value(expr_less_equal(searched.items[searched.count - 1], size), true);
    }
    return false;
}

bool is_sure_to_pass(const struct node *node) {
    if (node->kind == NODE_CHECK_INDEX)
        return is_value(node->map.items[0], false) || index_in_range(node->operands[0], node->expr);
    return (node->kind == NODE_GUARD || node->kind == NODE_CHECK) && is_value(node->expr, true);
}

static const char *located(struct graph *graph, const char *message) {
    if (!graph->file)
        return message;
    struct text text = {.arena = graph->arena};
    for (const char *at = graph->file; *at; at++)
        text_print(&text, *at == '{' ? "{%c" : "%c", *at);
    text_print(&text, ":%d: %s", graph->line, message);
    return text.chars;
}

static struct node *add_check(struct graph *graph, struct node model) {
    if (is_sure_to_pass(&model))
        return NULL;
    if (model.text)
        model.text = located(graph, model.text);
    return graph_add(graph, model);
}

void graph_guard(struct graph *graph, struct expr *condition) {
    add_check(graph, (struct node){NODE_GUARD, .expr = condition});
}

struct node *graph_check(struct graph *graph, struct expr *condition, lx_status status, const char *message,
                         struct exprs values) {
    struct node model = {NODE_CHECK, .expr = condition, .number = status, .text = message, .map = values};
    return add_check(graph, model);
}

struct node *graph_check_index(struct graph *graph, struct node *index, struct expr *size, struct expr *when,
                               const char *message) {
    when = when ? when : expr_bool(graph->pool, true);
    return add_check(graph, (struct node){NODE_CHECK_INDEX, .count = 1, .operands = &index, .expr = size,
                                          .map = {1, &when}, .text = message});
}

void graph_update(struct graph *graph, int parameter, struct node *last_version) {
    graph_add(graph, (struct node){NODE_UPDATE, .count = 1, .operands = &last_version, .number = parameter});
}

void graph_result(struct graph *graph, struct node *value, unsigned flags, const struct sharing *sharing) {
    struct node *operands[] = {value, NULL};
    struct node model = {NODE_RESULT, .type = value->type,  .shape = value->shape,
                         .count = 1,  .operands = operands, .flags = flags};
    if (sharing) {
        struct expr *offset = sharing->offset;
        operands[model.count++] = sharing->owner;
        model.expr = sharing->when;
        model.number = sharing->group;
        model.map = exprs_join(graph->pool, (struct exprs){1, &offset}, sharing->strides);
    }
    graph_add(graph, model);
}
