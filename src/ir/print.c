/* The text form of nodes and graphs. */
#include "ir/print.h"

#include "ir/syntax.h"

#include <string.h>

static void string_print(struct text *text, const char *string) {
    text_print(text, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        if (*at < ' ' || *at > '~')
            text_print(text, "\\x%02x", *at);
        else
            text_print(text, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    text_print(text, "\"");
}

static void name_print(struct text *text, const char *name) {
    if (name && is_identifier(name))
        text_print(text, "%s", name);
    else
        string_print(text, name ? name : "");
}

static void list_print(struct printer *printer, struct text *text, struct exprs axes, struct exprs list) {
    text_print(text, "[");
    for (int i = 0; i < list.count; i++) {
        text_print(text, "%s", i ? ", " : "");
        expr_print(printer, text, &axes, list.items[i]);
    }
    text_print(text, "]");
}

static void data_print(struct text *text, const struct node *node) {
    lx_type type = is_complex(node->type) ? part_type(node->type) : node->type;
    int64_t count = (int64_t)constant_size(node) / types[type].size;
    text_print(text, "[");
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)node->data + i * types[type].size, (size_t)types[type].size);
        text_print(text, "%s", i ? ", " : "");
        element_print(text, type, bits);
    }
    text_print(text, "]");
}

/* The items of a node's line, which have commas between them. */
struct line {
    struct text *text;
    int items;
};

static struct text *item(struct line *line, const char *key) {
    text_print(line->text, "%s%s%s", line->items++ ? ", " : " ", key ? key : "", key ? "=" : "");
    return line->text;
}

static void operands_print(struct line *line, const struct node *node) {
    bool indexed = node->kind == NODE_GATHER || node->kind == NODE_INDEX_PUT;
    int indices_end = node->count - (node->kind == NODE_INDEX_PUT);
    for (int i = 0; i < node->count; i++) {
        bool is_index = indexed && i && i < indices_end;
        text_print(item(line, NULL), "%s%%%d%s", is_index && i == 1 ? "[" : "", node->operands[i]->id,
                   is_index && i == indices_end - 1 ? "]" : "");
    }
}

static void attributes_print(struct printer *printer, struct line *line, const struct node *node) {
    const struct kind_syntax *syntax = &kind_syntax[node->kind];
    struct exprs none = {0};
    if (node->op != OP_NONE && node->kind != NODE_APPLY)
        text_print(item(line, "op"), "%s", ops[node->op].name);
    if (node->kind != NODE_PARAMETER && (syntax->number || node->number))
        text_print(item(line, syntax->number ? syntax->number : "number"), "%d", node->number);
    if (node->expr)
        expr_print(printer, item(line, syntax->expr), expr_has_axes(node) ? &node->shape : &none, node->expr);
    bool whole = node->kind == NODE_INDEX_PUT && exprs_equal(node->frame, node->shape) &&
                 exprs_equal(node->map, map_identity(printer->graph->pool, node->shape));
    if (!whole && (node->frame.count || node->kind == NODE_INDEX_PUT))
        list_print(printer, item(line, "frame"), none, node->frame);
    if (!whole && node->map.count)
        list_print(printer, item(line, "map"), map_axes(node), node->map);
    for (int bit = 0; bit < FLAG_BITS; bit++)
        if (node->flags >> bit & 1 && syntax->flags[bit])
            text_print(item(line, NULL), "%s", syntax->flags[bit]);
    if (node->text && node->kind != NODE_PARAMETER)
        string_print(item(line, NULL), node->text);
}

void node_print(struct printer *printer, struct text *text, const struct node *node) {
    struct line line = {text, 0};
    text_print(text, "%%%d = %s", node->id,
               node->kind == NODE_APPLY ? ops[node->op].name : kind_syntax[node->kind].name);
    if (node->kind == NODE_PARAMETER)
        parameter_print(printer, item(&line, NULL), node->number);
    if (node->kind == NODE_CONSTANT) {
        item(&line, NULL);
        data_print(text, node);
    }
    operands_print(&line, node);
    attributes_print(printer, &line, node);
    if (!is_root(node) || node->kind == NODE_RESULT || node->shape.count || node->type != LX_BOOL) {
        text_print(text, " : %s", types[node->type].name);
        list_print(printer, text, (struct exprs){0}, node->shape);
    }
}

static void header_print(struct printer *printer, struct text *text) {
    const struct graph *graph = printer->graph;
    text_print(text, "graph ");
    name_print(text, graph->name);
    text_print(text, "(");
    for (int i = 0; i < graph->parameters.count; i++) {
        text_print(text, "%s", i ? ", " : "");
        name_print(text, graph->parameters.items[i]->text);
    }
    text_print(text, ")");
    for (int i = 0; i < printer->sizes.count; i++) {
        text_print(text, "%s%s = ", i ? ", " : " with ", printer->sizes.items[i].name);
        symbol_print(printer, text, printer->sizes.items[i].symbol->symbol);
    }
    text_print(text, "\n");
}

void graph_print(struct text *text, const struct graph *graph) {
    struct printer printer = printer_create(text->arena, graph, text);
    struct text line = {.arena = text->arena};
    header_print(&printer, text);
    for (int i = 0; i < graph->nodes.count; i++) {
        line.length = 0;
        node_print(&printer, &line, graph->nodes.items[i]);
        text_print(text, "%s\n", line.chars);
    }
}
