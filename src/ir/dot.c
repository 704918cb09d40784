#include "ir/print.h"

enum { LONGEST_LABEL = 120, LABEL_WIDTH = 44 };

struct edges {
    struct text *text;
    const struct node *user;
};

/* A node's line is printable ASCII. Graphviz gives a meaning to quotes, backslashes and entities. */
static void label_print(struct text *text, const char *line) {
    int at = 0;
    for (int column = 0; line[at] && at < LONGEST_LABEL; at++, column++) {
        if (line[at] == ' ' && column >= LABEL_WIDTH) {
            text_print(text, "\\n");
            column = 0;
        } else if (line[at] == '&') {
            text_print(text, "&amp;");
        } else {
            text_print(text, "%s%c", line[at] == '"' || line[at] == '\\' ? "\\" : "", line[at]);
        }
    }
    text_print(text, "%s", line[at] ? "..." : "");
}

static void edge_print(struct node *input, void *closure) {
    const struct edges *edges = closure;
    bool is_operand = false;
    for (int i = 0; i < edges->user->count; i++)
        is_operand |= edges->user->operands[i] == input;
    text_print(edges->text, "  n%d -> n%d%s;\n", input->id, edges->user->id, is_operand ? "" : " [style=dashed]");
}

static const char *colour(const struct node *node) {
    if (node->kind == NODE_PARAMETER)
        return "lightblue";
    if (node->kind == NODE_UPDATE || node->kind == NODE_RESULT)
        return "palegreen";
    return is_root(node) ? "lightyellow" : "white";
}

void graph_print_dot(struct text *text, const struct graph *graph) {
    text_print(text, "digraph {\n  node [shape=box, style=\"rounded,filled\", fontname=monospace, fontsize=10];\n");
    struct printer printer = printer_create(text->arena, graph, &(struct text){.arena = text->arena});
    for (int i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        struct text line = {.arena = text->arena};
        node_print(&printer, &line, node);
        text_print(text, "  n%d [label=\"", node->id);
        label_print(text, line.chars);
        text_print(text, "\", fillcolor=%s];\n", colour(node));
        node_inputs(graph, node, &(struct table){.arena = text->arena}, edge_print, &(struct edges){text, node});
    }
    text_print(text, "}\n");
}
