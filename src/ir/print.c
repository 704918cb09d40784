#include "ir/print.h"

#include "ir/syntax.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A part gets a name if its text is longer than this and it is used twice, or longer than that and used at all. */
enum { LONGEST_REPEATED = 48, LONGEST_PART = 600 };

struct part {
    const char *text;
    enum precedence precedence;
    int uses;
};

struct printer {
    struct arena *arena;
    const struct graph *graph;
    const struct exprs *axes; /* what the reader takes the variables' extents to be; NULL to leave extents out */
    struct table parts;
    struct text definitions;
    int defined;
};

struct term {
    const char *text;
    bool negative;
};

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

static void parameter_print(struct text *text, const struct graph *graph, int number) {
    const char *name = graph && number < graph->parameters.count ? graph->parameters.items[number]->text : NULL;
    for (int i = 0; name && i < number; i++)
        if (graph->parameters.items[i]->text && !strcmp(graph->parameters.items[i]->text, name))
            name = NULL;
    if (name && is_identifier(name))
        text_print(text, "%s", name);
    else
        text_print(text, "$%d", number);
}

static void symbol_print(struct text *text, const struct graph *graph, struct symbol symbol) {
    if (symbol.kind == SYMBOL_VALUE || symbol.kind == SYMBOL_COUNTED) {
        text_print(text, "%s(%%%d)", symbol_words[symbol.kind], symbol.number);
        return;
    }
    parameter_print(text, graph, symbol.number);
    text_print(text, ".%s", symbol_words[symbol.kind]);
    if (symbol.kind != SYMBOL_INT)
        text_print(text, symbol.divisor > 1 ? "[%d / %d]" : "[%d]", symbol.axis, symbol.divisor);
}

/* Whether the reader would take a size's name for that size and nothing else. */
static bool is_usable(const struct graph *graph, int index) {
    const char *name = graph->size_names.items[index].name;
    for (int i = 0; i < index; i++)
        if (!strcmp(graph->size_names.items[i].name, name))
            return false;
    return graph->size_names.items[index].symbol->op == OP_SYMBOL && is_identifier(name) && !is_axis_name(name) &&
           strcmp(name, "true") != 0 && strcmp(name, "false") != 0;
}

static const char *size_name(const struct graph *graph, const struct expr *symbol) {
    for (int i = 0; graph && i < graph->size_names.count; i++)
        if (graph->size_names.items[i].symbol == symbol && is_usable(graph, i))
            return graph->size_names.items[i].name;
    return NULL;
}

static struct part *part_of(struct printer *printer, const struct expr *expr) {
    void **slot = table_at(&printer->parts, expr);
    return *slot ? *slot : (*slot = NEW(printer->arena, struct part, 1));
}

static void count_uses(struct printer *printer, const struct expr *expr) {
    if (expr && !part_of(printer, expr)->uses++ && expr->op != OP_VARIABLE)
        for (int i = 0; i < expr->count; i++)
            count_uses(printer, expr->operands[i]);
}

static const char *spell(struct printer *printer, const struct expr *expr, enum precedence needed);

static int compare_terms(const void *left, const void *right) {
    const struct term *a = left, *b = right;
    return a->negative != b->negative ? a->negative - b->negative : strcmp(a->text, b->text);
}

static uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Terms are put in the order of their text, so a dump does not depend on the order in which they were built. */
static void sum_print(struct printer *printer, struct text *text, const struct expr *sum) {
    struct term *terms = NEW(printer->arena, struct term, sum->count);
    for (int i = 0; i < sum->count; i++) {
        uint64_t factor = magnitude(sum->coefficients[i]);
        const char *term = spell(printer, sum->operands[i], BINDS_PRODUCT);
        terms[i].text = factor == 1 ? term : arena_format(printer->arena, "%s * %" PRIu64, term, factor);
        terms[i].negative = sum->coefficients[i] < 0;
    }
    qsort(terms, (size_t)sum->count, sizeof *terms, compare_terms);
    bool constant_leads = !sum->count || terms[0].negative;
    if (constant_leads)
        text_print(text, "%" PRId64, sum->value);
    for (int i = 0; i < sum->count; i++)
        text_print(text, "%s%s", terms[i].negative ? " - " : i ? " + " : "", terms[i].text);
    if (sum->value && !constant_leads)
        text_print(text, " %c %" PRIu64, sum->value < 0 ? '-' : '+', magnitude(sum->value));
}

static void operation_print(struct printer *printer, struct text *text, const struct expr *expr) {
    enum op op = expr->op;
    struct infix infix = infixes[op];
    struct term *terms = NEW(printer->arena, struct term, expr->count);
    for (int i = 0; i < expr->count; i++) {
        bool chains = !i && (op == OP_QUOTIENT || op == OP_REMAINDER);
        terms[i].text = spell(printer, expr->operands[i], infix.sign ? infix.precedence + !chains : LOOSEST);
    }
    bool commutes = op == OP_PRODUCT || op == OP_EQUAL || op == OP_AND || op == OP_OR || op == OP_MIN || op == OP_MAX;
    if (commutes && !is_float(expr->type) && !is_constant(expr->operands[1]))
        qsort(terms, (size_t)expr->count, sizeof *terms, compare_terms);
    if (infix.sign) {
        for (int i = 0; i < expr->count; i++)
            text_print(text, "%s%s%s%s", i ? " " : "", i ? infix.sign : "", i ? " " : "", terms[i].text);
        return;
    }
    const struct expr *last = expr->count ? expr->operands[expr->count - 1] : NULL;
    text_print(text, "%s", ops[op].name);
    if (!last || op >= OP_LOAD || expr->type != implied_type(op, last->type))
        text_print(text, "{%s}", types[expr->type].name);
    if (op == OP_LOAD || expr->value)
        text_print(text, "[%" PRId64 "]", expr->value);
    text_print(text, "(");
    for (int i = 0; i < expr->count; i++)
        text_print(text, "%s%s", i ? ", " : "", terms[i].text);
    text_print(text, ")");
}

static void variable_print(struct printer *printer, struct text *text, const struct expr *variable) {
    const struct exprs *axes = printer->axes;
    text_print(text, "%c%" PRId64, variable->value < LX_MAX_RANK ? 'i' : 'v', variable->value);
    if (axes && (variable->value >= axes->count || axes->items[variable->value] != variable->operands[0]))
        text_print(text, "[%s]", spell(printer, variable->operands[0], LOOSEST));
}

static void constant_print(struct text *text, const struct expr *constant) {
    bool bare = constant->type == LX_I64 || constant->type == LX_BOOL;
    if (!bare)
        text_print(text, "%s(", types[constant->type].name);
    element_print(text, constant->type, (uint64_t)constant->value);
    text_print(text, "%s", bare ? "" : ")");
}

static void spell_part(struct printer *printer, const struct expr *expr, struct part *part) {
    struct text text = {.arena = printer->arena};
    part->precedence = expr->op == OP_SUM       ? BINDS_SUM
                       : infixes[expr->op].sign ? infixes[expr->op].precedence
                                                : BINDS_ATOM;
    const char *name = expr->op == OP_SYMBOL ? size_name(printer->graph, expr) : NULL;
    if (name)
        text_print(&text, "%s", name);
    else if (expr->op == OP_SYMBOL)
        symbol_print(&text, printer->graph, expr->symbol);
    else if (expr->op == OP_CONSTANT)
        constant_print(&text, expr);
    else if (expr->op == OP_VARIABLE)
        variable_print(printer, &text, expr);
    else if (expr->op == OP_SUM)
        sum_print(printer, &text, expr);
    else
        operation_print(printer, &text, expr);
    part->text = text.chars;
    if (text.length > (part->uses == 1 ? LONGEST_PART : LONGEST_REPEATED)) {
        part->text = arena_format(printer->arena, "@%d", printer->defined++);
        part->precedence = BINDS_ATOM;
        text_print(&printer->definitions, "%s = %s; ", part->text, text.chars);
    }
}

static const char *spell(struct printer *printer, const struct expr *expr, enum precedence needed) {
    if (!expr)
        return "none";
    struct part *part = part_of(printer, expr);
    if (!part->text)
        spell_part(printer, expr, part);
    return part->precedence < needed ? arena_format(printer->arena, "(%s)", part->text) : part->text;
}

static void expr_print_over(struct text *text, const struct graph *graph, const struct exprs *axes,
                            const struct expr *expr) {
    struct arena *arena = text->arena;
    struct printer printer = {arena, graph, axes, .parts = {.arena = arena}, .definitions = {.arena = arena}};
    count_uses(&printer, expr);
    const char *body = spell(&printer, expr, LOOSEST);
    if (printer.defined)
        text_print(text, "{%s%s}", printer.definitions.chars, body);
    else
        text_print(text, "%s", body);
}

void expr_print(struct text *text, const struct graph *graph, const struct expr *expr) {
    expr_print_over(text, graph, NULL, expr);
}

static void list_print(struct text *text, const struct graph *graph, struct exprs axes, struct exprs list) {
    text_print(text, "[");
    for (int i = 0; i < list.count; i++) {
        text_print(text, "%s", i ? ", " : "");
        expr_print_over(text, graph, &axes, list.items[i]);
    }
    text_print(text, "]");
}

static void data_print(struct text *text, const struct node *node) {
    lx_type type = is_complex(node->type) ? part_type(node->type) : node->type;
    int64_t count = is_complex(node->type) ? 2 : 1;
    for (int axis = 0; axis < node->shape.count; axis++)
        count *= node->shape.items[axis]->value;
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

static void attributes_print(struct line *line, const struct graph *graph, const struct node *node) {
    const struct kind_syntax *syntax = &kind_syntax[node->kind];
    struct exprs none = {0};
    if (node->op != OP_NONE && node->kind != NODE_APPLY)
        text_print(item(line, "op"), "%s", ops[node->op].name);
    if (node->kind != NODE_PARAMETER && (syntax->number || node->number))
        text_print(item(line, syntax->number ? syntax->number : "number"), "%d", node->number);
    if (node->expr)
        expr_print_over(item(line, syntax->expr), graph, expr_has_axes(node) ? &node->shape : &none, node->expr);
    bool whole = node->kind == NODE_INDEX_PUT && exprs_equal(node->frame, node->shape) &&
                 exprs_equal(node->map, map_identity(graph->pool, node->shape));
    if (!whole && (node->frame.count || node->kind == NODE_INDEX_PUT))
        list_print(item(line, "frame"), graph, none, node->frame);
    if (!whole && node->map.count)
        list_print(item(line, "map"), graph, map_axes(node), node->map);
    for (int bit = 0; bit < FLAG_BITS; bit++)
        if (node->flags >> bit & 1 && syntax->flags[bit])
            text_print(item(line, NULL), "%s", syntax->flags[bit]);
    if (node->text && node->kind != NODE_PARAMETER)
        string_print(item(line, NULL), node->text);
}

void node_print(struct text *text, const struct graph *graph, const struct node *node) {
    struct line line = {text, 0};
    text_print(text, "%%%d = %s", node->id,
               node->kind == NODE_APPLY ? ops[node->op].name : kind_syntax[node->kind].name);
    if (node->kind == NODE_PARAMETER)
        parameter_print(item(&line, NULL), graph, node->number);
    if (node->kind == NODE_CONSTANT) {
        item(&line, NULL);
        data_print(text, node);
    }
    operands_print(&line, node);
    attributes_print(&line, graph, node);
    if (!is_root(node) || node->kind == NODE_RESULT || node->shape.count || node->type != LX_BOOL) {
        text_print(text, " : %s", types[node->type].name);
        list_print(text, graph, (struct exprs){0}, node->shape);
    }
}

void graph_print_header(struct text *text, const struct graph *graph) {
    text_print(text, "graph ");
    name_print(text, graph->name);
    text_print(text, "(");
    for (int i = 0; i < graph->parameters.count; i++) {
        text_print(text, "%s", i ? ", " : "");
        name_print(text, graph->parameters.items[i]->text);
    }
    text_print(text, ")");
    for (int i = 0, named = 0; i < graph->size_names.count; i++)
        if (is_usable(graph, i)) {
            text_print(text, "%s%s = ", named++ ? ", " : " with ", graph->size_names.items[i].name);
            symbol_print(text, graph, graph->size_names.items[i].symbol->symbol);
        }
    text_print(text, "\n");
}

void graph_print(struct text *text, const struct graph *graph) {
    graph_print_header(text, graph);
    for (int i = 0; i < graph->nodes.count; i++) {
        node_print(text, graph, graph->nodes.items[i]);
        text_print(text, "\n");
    }
}
