#include "ir/parse.h"

#include "ir/reader.h"
#include "ir/syntax.h"
#include "ir/verify.h"

#include <string.h>

static const struct exprs no_axes;

static struct reader reader_at(const char *text, size_t length, size_t position) {
    struct reader reader = {.text = text, .at = text + position, .end = text + length};
    read_if(&reader, "\xef\xbb\xbf");
    return reader;
}

bool is_graph_text(const char *text, size_t length) {
    struct reader reader = reader_at(text, length, 0);
    return read_to_next_line(&reader) && read_if(&reader, "graph") && read_peek(&reader) != '=';
}

static const char *read_name(struct reader *reader) {
    return read_peek(reader) == '"' ? read_string(reader) : read_word(reader);
}

static void read_line_end(struct reader *reader) {
    if (read_peek(reader) != '\n')
        read_fail(reader, "expected the end of the line");
}

static void read_header(struct reader *reader, struct pool *pool) {
    read_sign(reader, "graph");
    reader->graph = graph_create(pool, read_name(reader));
    read_sign(reader, "(");
    while (!read_if(reader, ")")) {
        if (reader->parameter_names.count)
            read_sign(reader, ",");
        const char *name = read_name(reader);
        PUSH(reader->arena, reader->parameter_names, name);
        void **number = table_slot(&reader->parameters, name, strlen(name));
        *number = *number ? *number : (void *)(intptr_t)reader->parameter_names.count;
    }
    for (bool more = read_if(reader, "with"); more; more = read_if(reader, ",")) {
        const char *name = read_word(reader);
        read_sign(reader, "=");
        struct expr *symbol = read_expr(reader, no_axes);
        if (symbol->op != OP_SYMBOL)
            read_fail(reader, "only a parameter's size can have a name");
        *table_slot(&reader->sizes, name, strlen(name)) = symbol;
        PUSH(reader->arena, reader->graph->size_names, (struct size_name){symbol, name});
    }
    read_line_end(reader);
}

static void read_kind(struct reader *reader, struct node *node) {
    for (node->kind = 0; node->kind < NODE_KIND_COUNT; node->kind++)
        if (node->kind != NODE_APPLY && read_if(reader, kind_syntax[node->kind].name))
            return;
    const char *start = reader->at;
    *node = (struct node){NODE_APPLY, .op = op_named(read_word(reader))};
    if (!node->op) {
        reader->at = start;
        read_fail(reader, "no kind of node has this name");
    }
}

/* The type ends the line, but what comes before it is read in its terms. Returns where the line ends. */
static const char *read_type_ahead(struct reader *reader, struct node *node) {
    struct reader ahead = *reader;
    for (char next; (next = read_peek(&ahead)) != ':' && next != '\n';) {
        if (next == '"')
            read_string(&ahead);
        else
            ahead.at++;
    }
    reader->at = ahead.at;
    if (!is_root(node) || node->kind == NODE_RESULT || read_peek(reader) == ':') {
        read_sign(reader, ":");
        node->type = read_type(reader);
        node->shape = read_exprs(reader, no_axes);
    }
    for (int axis = 0; axis < node->shape.count; axis++)
        if (node->shape.items[axis]->type != LX_I64 || axis == LX_MAX_RANK)
            read_fail(reader, "a shape is at most 32 sizes, each an i64");
    read_line_end(reader);
    return reader->at;
}

static void read_data(struct reader *reader, struct node *node) {
    lx_type type = is_complex(node->type) ? part_type(node->type) : node->type;
    int64_t count = is_complex(node->type) ? 2 : 1;
    for (int axis = 0; axis < node->shape.count; axis++) {
        const struct expr *size = node->shape.items[axis];
        if (!is_constant(size) || size->value < 0 || __builtin_mul_overflow(count, size->value, &count))
            read_fail(reader, "a constant's sizes must be constant");
    }
    if (count > reader->end - reader->at)
        read_fail(reader, "this constant has too few elements");
    char *data = NEW(reader->arena, char, count *types[type].size);
    read_sign(reader, "[");
    for (int64_t i = 0; i < count; i++) {
        if (i)
            read_sign(reader, ",");
        uint64_t bits = read_element(reader, type);
        memcpy(data + i * types[type].size, &bits, (size_t)types[type].size);
    }
    read_sign(reader, "]");
    node->data = data;
}

static void read_operands(struct reader *reader, struct node *node) {
    bool listed = read_if(reader, "[");
    do {
        node->operands = arena_grow(reader->arena, node->operands, node->count, sizeof *node->operands);
        node->operands[node->count++] = read_label(reader);
    } while (listed && read_if(reader, ","));
    if (listed)
        read_sign(reader, "]");
}

static bool read_if_key(struct reader *reader, const char *key) {
    if (!key || !read_if(reader, key))
        return false;
    read_sign(reader, "=");
    return true;
}

static void read_flag(struct reader *reader, struct node *node) {
    const char *const *names = kind_syntax[node->kind].flags;
    int bit = 0;
    while (bit < FLAG_BITS && !(names[bit] && read_if(reader, names[bit])))
        bit++;
    if (bit == FLAG_BITS)
        read_fail(reader, "expected an operand or attribute of this kind of node");
    node->flags |= 1U << bit;
}

/* Returns whether it was the frame. */
static bool read_item(struct reader *reader, struct node *node) {
    const struct kind_syntax *syntax = &kind_syntax[node->kind];
    char next = read_peek(reader);
    if (read_if_key(reader, "frame")) {
        node->frame = read_exprs(reader, no_axes);
        return true;
    }
    if (next == '%' || next == '[')
        read_operands(reader, node);
    else if (next == '"')
        node->text = read_string(reader);
    else if (read_if_key(reader, "op"))
        node->op = op_named(read_word(reader));
    else if (read_if_key(reader, syntax->number ? syntax->number : "number"))
        node->number = (int)read_element(reader, LX_I32);
    else if (read_if_key(reader, syntax->expr))
        node->expr = read_expr(reader, expr_has_axes(node) ? node->shape : no_axes);
    else if (read_if_key(reader, "map"))
        node->map = read_exprs(reader, map_axes(node));
    else
        read_flag(reader, node);
    return false;
}

static void read_items(struct reader *reader, struct node *node) {
    bool first = node->kind > NODE_CONSTANT, framed = false;
    if (node->kind == NODE_PARAMETER)
        read_parameter(reader);
    if (node->kind == NODE_CONSTANT)
        read_data(reader, node);
    for (; read_peek(reader) != ':' && read_peek(reader) != '\n'; first = false) {
        if (!first)
            read_sign(reader, ",");
        framed |= read_item(reader, node);
    }
    if (node->kind == NODE_PARAMETER) {
        node->number = reader->graph->parameters.count;
        if (node->number >= reader->parameter_names.count)
            read_fail(reader, "there are more parameters than the first line names");
        node->text = reader->parameter_names.items[node->number];
    }
    if (node->kind == NODE_INDEX_PUT && !framed) {
        node->frame = node->shape;
        node->map = map_identity(reader->graph->pool, node->shape);
    }
}

static int count_fields(const char *message) {
    int fields = 0;
    for (const char *at = message; (at = strchr(at, '{')); at += 1 + (at[1] == '{'))
        fields += at[1] == '}' || (at[1] && at[1] != '{' && at[2] == '}');
    return fields;
}

static void read_node(struct reader *reader) {
    const char *start = reader->at;
    read_sign(reader, "%");
    int label = read_count(reader);
    read_sign(reader, "=");
    struct node node = {0};
    read_kind(reader, &node);
    const char *items = reader->at, *end = read_type_ahead(reader, &node);
    reader->at = items;
    read_items(reader, &node);
    void **slot = table_slot(&reader->labels, &label, sizeof label);
    const char *fault = *slot ? "an earlier node has this number" : node_fault(reader->graph, &node);
    if (!fault && is_check(&node) && count_fields(node.text) > (node.kind == NODE_CHECK ? node.map.count : 2))
        fault = "the message has more fields than there are values for; write {{ for a brace";
    reader->at = fault ? start : end;
    if (fault)
        read_fail(reader, fault);
    *slot = graph_append(reader->graph, node);
}

static void read_landmark(struct reader *reader) {
    read_sign(reader, "@@");
    if (read_count(reader) != reader->landmarks.count)
        read_fail(reader, "these parts are numbered in order, from 0");
    read_sign(reader, "=");
    PUSH(reader->arena, reader->landmarks, read_expr(reader, no_axes));
    read_line_end(reader);
}

static bool is_in_graph(char start_of_line) {
    return start_of_line == '%' || start_of_line == '@';
}

static bool check_symbol(struct expr *part, void *closure) {
    struct reader *reader = closure;
    if (part->op != OP_SYMBOL || is_node_value(part))
        return true;
    const struct node *parameter = reader->graph->parameters.items[part->symbol.number];
    if (part->symbol.kind == SYMBOL_INT ? !(parameter->flags & (LX_WEAK | LX_SCALAR)) || is_complex(parameter->type)
                                        : part->symbol.axis >= parameter->shape.count)
        read_fail(reader, arena_format(reader->arena, "this graph uses a size, stride or value that '%s' does not have",
                                       parameter->text));
    return true;
}

static void check_symbols(struct expr *expr, void *reader) {
    expr_visit_new(&((struct reader *)reader)->checked, expr, check_symbol, reader);
}

static int count_lines(const char *from, const char *to) {
    int lines = 0;
    for (; from < to; from++)
        lines += *from == '\n';
    return lines;
}

struct graph *graph_parse(struct pool *pool, const char *text, size_t length, const char *file, size_t *position) {
    struct reader reader = reader_at(text, length, *position);
    reader.arena = reader.labels.arena = reader.sizes.arena = reader.parameters.arena = reader.checked.arena =
        pool->arena;
    reader.file = arena_format(pool->arena, "%s", file);
    if (!read_to_next_line(&reader))
        return NULL;
    const char *header = reader.at;
    read_header(&reader, pool);
    struct graph *graph = reader.graph;
    graph->file = reader.file;
    graph->line = 1;
    graph->from_text = true;
    for (const char *counted = text; read_to_next_line(&reader) && is_in_graph(read_peek(&reader));) {
        graph->line += count_lines(counted, reader.at);
        counted = reader.at;
        (read_peek(&reader) == '@' ? read_landmark : read_node)(&reader);
    }
    *position = (size_t)(reader.at - text);
    reader.at = header;
    if (graph->parameters.count < reader.parameter_names.count)
        read_fail(&reader, "each parameter needs a node");
    for (int i = 0; i < graph->nodes.count; i++)
        node_exprs(graph->nodes.items[i], check_symbols, &reader);
    return graph;
}
