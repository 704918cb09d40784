/* Walks the graph: parameters, the nodes that are needed, checks and outputs. */
#include "export/export.h"

#include "export/exporter.h"
#include "ir/fold.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *place_of(struct exporter *exporter, const struct node *node) {
    return node && node->file ? FORMAT("%s:%d: ", node->file, node->line) : "";
}

void refuse(struct exporter *exporter, const char *format, ...) {
    char what[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fail(LX_UNSUPPORTED, "%sONNX cannot express %s", place_of(exporter, exporter->node), what);
}

static struct expr *stride_in_c_order(struct rewriter *rewriter, struct expr *expr) {
    if (expr->op != OP_SYMBOL || expr->symbol.kind != SYMBOL_STRIDE)
        return NULL;
    const struct node *parameter = ((struct graph *)rewriter->closure)->parameters.items[expr->symbol.number];
    return contiguous_strides(rewriter->pool, parameter->shape, types[parameter->type].size).items[expr->symbol.axis];
}

/* The operand that a choice always gives, or NULL. */
static struct node *chosen(struct exporter *exporter, const struct node *choice) {
    struct expr *condition = expr_rewrite(&exporter->contiguous, choice->expr);
    return is_constant(condition) ? choice->operands[is_value(condition, false)] : NULL;
}

static struct tensor export_constant(struct exporter *exporter, const struct node *node) {
    int64_t sizes[LX_MAX_RANK];
    for (int axis = 0; axis < node->shape.count; axis++)
        sizes[axis] = node->shape.items[axis]->value;
    if (!node->shape.count && !is_complex(node->type))
        return scalar(exporter, node->type, element_value(node->type, node->data, 0));
    return write_constant(&exporter->writer, node->type, node->shape.count, sizes, node->data);
}

/* Whether broadcasting the operands is sure to give the node's whole shape. */
static bool operands_span(const struct node *node) {
    for (int back = 1; back <= node->shape.count; back++) {
        bool found = false;
        for (int i = 0; i < node->count; i++) {
            struct exprs shape = node->operands[i]->shape;
            found |=
                back <= shape.count && shape.items[shape.count - back] == node->shape.items[node->shape.count - back];
        }
        if (!found)
            return false;
    }
    return true;
}

static struct tensor export_apply(struct exporter *exporter, const struct node *node) {
    struct tensor operands[3];
    for (int i = 0; i < node->count; i++)
        operands[i] = tensor_of(exporter, node->operands[i]);
    struct tensor result = operation(exporter, node->op, node->type, (struct tensors){node->count, operands});
    return operands_span(node) ? result : fill(exporter, result, node->shape);
}

static struct tensor export_choice(struct exporter *exporter, const struct node *node) {
    if (chosen(exporter, node))
        return tensor_of(exporter, chosen(exporter, node));
    struct tensor first = tensor_of(exporter, node->operands[0]), second = tensor_of(exporter, node->operands[1]);
    return APPLY(OP_SELECT, SIZE(node->expr), first, second);
}

static struct tensor true_positions(struct exporter *exporter, const struct node *node) {
    struct tensor row = EMIT(LX_I64, "NonZero", tensor_of(exporter, node->operands[0]));
    return EMIT(LX_I64, "Squeeze", row, single(exporter, 0));
}

static struct tensor export_node(struct exporter *exporter, struct node *node) {
    struct node **operands = node->operands;
    switch (node->kind) {
    case NODE_CONSTANT: return export_constant(exporter, node);
    case NODE_APPLY: return export_apply(exporter, node);
    case NODE_CHOOSE: return export_choice(exporter, node);
    case NODE_REFUSE: fail(LX_UNSUPPORTED, "%s", node->text);
    case NODE_WITHIN:
    case NODE_RELOAD: return tensor_of(exporter, operands[0]);
    case NODE_GATHER: return export_gather(exporter, node);
    case NODE_INDEX_PUT: return export_put(exporter, node);
    case NODE_SET_VALUE:
        return place(exporter, tensor_of(exporter, operands[0]), node->shape, operands[1]->shape, node->map,
                     tensor_of(exporter, operands[1]));
    case NODE_REDUCE: return export_reduce(exporter, node);
    case NODE_SEGMENT_REDUCE: return export_segment_reduce(exporter, node);
    case NODE_SCAN: return scan(exporter, node->op, tensor_of(exporter, operands[0]), node->shape, node->number);
    case NODE_SEGMENT_SCAN: fail(LX_UNSUPPORTED, "ONNX has no scan within the components of a ragged array");
    case NODE_COUNT: return EMIT(LX_I64, "Size", true_positions(exporter, node));
    case NODE_NONZERO: return true_positions(exporter, node);
    case NODE_SEGMENTS: return segments(exporter, tensor_of(exporter, operands[0]), SIZE(node->shape.items[0]));
    case NODE_SEARCH: return export_search(exporter, node);
    case NODE_SORT: return export_sort(exporter, node);
    default: return read_view(exporter, node, node->shape, map_identity(exporter->pool, node->shape));
    }
}

struct tensor tensor_of(struct exporter *exporter, struct node *node) {
    if (!exporter->tensors[node->id].name)
        exporter->tensors[node->id] = export_node(exporter, node);
    return exporter->tensors[node->id];
}

static void mark_needed(struct node *node, void *needed) {
    ((bool *)needed)[node->id] = true;
}

/* In program order, so that recursion goes no deeper than a chain of views. Those wait for their readers. */
static void export_needed_nodes(struct exporter *exporter) {
    const struct graph *graph = exporter->graph;
    bool *needed = NEW(graph->arena, bool, graph->nodes.count);
    struct table seen = {.arena = graph->arena};
    for (int id = graph->nodes.count - 1; id >= 0; id--) {
        struct node *node = graph->nodes.items[id];
        struct node *only = node->kind == NODE_CHOOSE                                ? chosen(exporter, node)
                            : node->kind == NODE_RELOAD || node->kind == NODE_RESULT ? node->operands[0]
                                                                                     : NULL;
        needed[id] |= is_root(node);
        if (needed[id] && only)
            mark_needed(only, needed);
        else if (needed[id])
            node_inputs(graph, node, &seen, mark_needed, needed);
    }
    for (int id = 0; id < graph->nodes.count; id++) {
        struct node *node = graph->nodes.items[id];
        exporter->node = node;
        if (needed[id] && !is_root(node) && !is_view(node) && node->kind != NODE_PIECEWISE)
            tensor_of(exporter, node);
    }
}

/* ONNX has no assertion. A Gather that is out of range fails, and runtimes report the name of its node. */
static void fail_if(struct exporter *exporter, struct tensor faults, const char *message) {
    Onnx__NodeProto *node = producer_of(&exporter->writer, EMIT(LX_I64, "Gather", single(exporter, 0), faults));
    if (!node->name)
        node->name = (char *)unique_name(&exporter->writer, FORMAT("check: %s", message));
}

static void export_check(struct exporter *exporter, const struct node *node) {
    if (node->kind != NODE_CHECK_INDEX) {
        struct expr *fault = expr_rewrite(&exporter->contiguous, expr_not(node->expr));
        if (node->kind == NODE_GUARD && is_value(fault, true))
            refuse(exporter, "a function of arguments that are not C-contiguous");
        if (!is_value(fault, false))
            fail_if(exporter, cast(exporter, SIZE(fault), LX_I64),
                    node->text ? node->text : "the model was exported for other sizes");
    } else if (!is_checked(exporter, node->operands[0], node->expr)) {
        struct tensor index = tensor_of(exporter, node->operands[0]), size = SIZE(node->expr);
        struct tensor least = index.type == LX_U64 ? integer(exporter, 0) : APPLY(OP_NEGATE, size);
        index = cast(exporter, index, LX_I64);
        struct tensor outside = APPLY(OP_OR, APPLY(OP_LESS, index, least), APPLY(OP_LESS_EQUAL, size, index));
        if (!is_value(node->map.items[0], true))
            outside = APPLY(OP_AND, outside, SIZE(node->map.items[0]));
        fail_if(exporter, any(exporter, outside), node->text);
    }
}

static const char *size_name(struct exporter *exporter, const struct expr *size) {
    const struct graph *graph = exporter->graph;
    for (int i = 0; i < graph->size_names.count; i++)
        if (graph->size_names.items[i].symbol == size)
            return graph->size_names.items[i].name;
    if (!is_size(size) || size->symbol.divisor != 1)
        return NULL;
    return FORMAT("%s.shape[%d]", exporter->tensors[graph->parameters.items[size->symbol.number]->id].name,
                  size->symbol.axis);
}

static struct declared_size *declared_sizes(struct exporter *exporter, struct exprs shape) {
    struct declared_size *sizes = NEW(exporter->writer.arena, struct declared_size, shape.count);
    for (int axis = 0; axis < shape.count; axis++)
        sizes[axis] = (struct declared_size){is_constant(shape.items[axis]) ? shape.items[axis]->value : -1,
                                             size_name(exporter, shape.items[axis])};
    return sizes;
}

static void export_inputs(struct exporter *exporter) {
    const struct graph *graph = exporter->graph;
    for (int i = 0; i < graph->parameters.count; i++) {
        const struct node *node = graph->parameters.items[i];
        exporter->tensors[node->id] = (struct tensor){unique_name(&exporter->writer, node->text), node->type, ANY_SIGN};
    }
    for (int i = 0; i < graph->parameters.count; i++) {
        const struct node *node = graph->parameters.items[i];
        write_input(&exporter->writer, exporter->tensors[node->id].name, node->type, node->shape.count,
                    declared_sizes(exporter, node->shape));
    }
}

static void export_output(struct exporter *exporter, const struct node *root, const char *name) {
    struct node *value = root->operands[0];
    exporter->node = value;
    write_output(&exporter->writer, unique_name(&exporter->writer, name), tensor_of(exporter, value),
                 value->shape.count, declared_sizes(exporter, value->shape));
}

static void export_outputs(struct exporter *exporter) {
    const struct graph *graph = exporter->graph;
    const struct node **updates = NEW(graph->arena, const struct node *, graph->parameters.count);
    for (int id = 0; id < graph->nodes.count; id++)
        if (graph->nodes.items[id]->kind == NODE_UPDATE)
            updates[graph->nodes.items[id]->number] = graph->nodes.items[id];
    for (int i = 0; i < graph->parameters.count; i++)
        if (updates[i])
            export_output(exporter, updates[i], FORMAT("%s_out", graph->parameters.items[i]->text));
    for (int i = 0; i < graph->results.count; i++)
        export_output(exporter, graph->results.items[i], FORMAT("out%d", i));
    exporter->node = NULL;
    if (!exporter->writer.body->outputs.count)
        refuse(exporter, "a function that returns nothing and assigns to no argument");
}

void *export_onnx(struct graph *optimized, size_t *length) {
    struct arena *arena = optimized->arena;
    struct exporter exporter = {
        .writer = writer_create(arena),
        .graph = optimized,
        .pool = optimized->pool,
        .tensors = NEW(arena, struct tensor, optimized->nodes.count),
        .expressions = {.arena = arena},
        .gathered = {.arena = arena},
        .contiguous = {optimized->pool, stride_in_c_order, optimized, {.arena = arena}},
    };
    export_inputs(&exporter);
    export_needed_nodes(&exporter);
    for (int id = 0; id < optimized->nodes.count; id++) {
        const struct node *node = exporter.node = optimized->nodes.items[id];
        if (node->kind == NODE_GUARD || is_check(node))
            export_check(&exporter, node);
    }
    export_outputs(&exporter);
    return pack_model(&exporter.writer, optimized->name && *optimized->name ? optimized->name : "main", length);
}
