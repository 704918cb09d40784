/* The text form of expressions. */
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

/* The printing of one expression. */
struct spelling {
    struct printer *printer;
    struct arena *arena;
    const struct exprs *axes;
    const struct expr *defining; /* the landmark whose line this is, or NULL */
    struct table parts;
    struct text definitions;
    int defined;
};

struct term {
    const char *text;
    bool negative;
};

/* Whether a name is the first to be like it. */
static bool claim(struct table *taken, const char *name) {
    void **slot = table_slot(taken, name, strlen(name));
    bool is_first = !*slot;
    *slot = taken;
    return is_first;
}

struct printer printer_create(struct arena *arena, const struct graph *graph, struct text *landmarks) {
    struct printer printer = {graph, landmarks, arena_within(arena), .names = {.arena = arena}};
    struct table parameters = {.arena = arena}, sizes = {.arena = arena};
    for (int i = 0; i < graph->parameters.count; i++) {
        const struct node *parameter = graph->parameters.items[i];
        if (parameter->text && claim(&parameters, parameter->text) && is_identifier(parameter->text))
            *table_at(&printer.names, parameter) = (void *)parameter->text;
    }
    for (int i = 0; i < graph->size_names.count; i++) {
        struct size_name size = graph->size_names.items[i];
        /* The reader must take the name for that size and nothing else. */
        if (!claim(&sizes, size.name) || size.symbol->op != OP_SYMBOL || !is_identifier(size.name) ||
            is_axis_name(size.name) || !strcmp(size.name, "true") || !strcmp(size.name, "false"))
            continue;
        PUSH(arena, printer.sizes, size);
        void **name = table_at(&printer.names, size.symbol);
        *name = *name ? *name : (void *)size.name;
    }
    return printer;
}

void parameter_print(struct printer *printer, struct text *text, int number) {
    const struct graph *graph = printer->graph;
    const char *name =
        number < graph->parameters.count ? *table_at(&printer->names, graph->parameters.items[number]) : NULL;
    if (name)
        text_print(text, "%s", name);
    else
        text_print(text, "$%d", number);
}

void symbol_print(struct printer *printer, struct text *text, struct symbol symbol) {
    if (symbol.kind == SYMBOL_VALUE || symbol.kind == SYMBOL_COUNTED) {
        text_print(text, "%s(%%%d)", symbol_words[symbol.kind], symbol.number);
        return;
    }
    parameter_print(printer, text, symbol.number);
    text_print(text, ".%s", symbol_words[symbol.kind]);
    if (symbol.kind != SYMBOL_INT)
        text_print(text, symbol.divisor > 1 ? "[%d / %d]" : "[%d]", symbol.axis, symbol.divisor);
}

static void print_whole(struct spelling spelling, struct text *text, const struct expr *expr);

static bool is_shared(const struct spelling *spelling, const struct expr *expr) {
    return expr->landmark && spelling->printer->landmarks && expr != spelling->defining;
}

static const char *shared_name(struct printer *printer, const struct expr *landmark) {
    void **name = table_at(&printer->names, landmark);
    if (!*name) {
        struct text line = {.arena = printer->names.arena};
        print_whole((struct spelling){printer, .defining = landmark}, &line, landmark);
        *name = arena_format(printer->names.arena, "@@%d", printer->shared++);
        text_print(printer->landmarks, "%s = %s\n", (const char *)*name, line.chars);
    }
    return *name;
}

static struct part *part_of(struct spelling *spelling, const struct expr *expr) {
    void **slot = table_at(&spelling->parts, expr);
    return *slot ? *slot : (*slot = NEW(spelling->arena, struct part, 1));
}

static void count_uses(struct spelling *spelling, const struct expr *expr) {
    if (expr && !part_of(spelling, expr)->uses++ && expr->op != OP_VARIABLE && !is_shared(spelling, expr))
        for (int i = 0; i < expr->count; i++)
            count_uses(spelling, expr->operands[i]);
}

static const char *spell(struct spelling *spelling, const struct expr *expr, enum precedence needed);

static int compare_terms(const void *left, const void *right) {
    const struct term *a = left, *b = right;
    return a->negative != b->negative ? a->negative - b->negative : strcmp(a->text, b->text);
}

static uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Terms are put in the order of their text, so a dump does not depend on the order in which they were built. */
static void sum_print(struct spelling *spelling, struct text *text, const struct expr *sum) {
    struct term *terms = NEW(spelling->arena, struct term, sum->count);
    for (int i = 0; i < sum->count; i++) {
        uint64_t factor = magnitude(sum->coefficients[i]);
        const char *term = spell(spelling, sum->operands[i], BINDS_PRODUCT);
        terms[i].text = factor == 1 ? term : arena_format(spelling->arena, "%s * %" PRIu64, term, factor);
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

static void operation_print(struct spelling *spelling, struct text *text, const struct expr *expr) {
    enum op op = expr->op;
    struct infix infix = infixes[op];
    struct term *terms = NEW(spelling->arena, struct term, expr->count);
    for (int i = 0; i < expr->count; i++) {
        bool chains = !i && (op == OP_QUOTIENT || op == OP_REMAINDER);
        terms[i].text = spell(spelling, expr->operands[i], infix.sign ? infix.precedence + !chains : LOOSEST);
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

static void variable_print(struct spelling *spelling, struct text *text, const struct expr *variable) {
    const struct exprs *axes = spelling->axes;
    text_print(text, "%c%" PRId64, variable->value < LX_MAX_RANK ? 'i' : 'v', variable->value);
    if (axes && (variable->value >= axes->count || axes->items[variable->value] != variable->operands[0]))
        text_print(text, "[%s]", spell(spelling, variable->operands[0], LOOSEST));
}

static void constant_print(struct text *text, const struct expr *constant) {
    bool bare = constant->type == LX_I64 || constant->type == LX_BOOL;
    if (!bare)
        text_print(text, "%s(", types[constant->type].name);
    element_print(text, constant->type, (uint64_t)constant->value);
    text_print(text, "%s", bare ? "" : ")");
}

static void spell_part(struct spelling *spelling, const struct expr *expr, struct part *part) {
    struct text text = {.arena = spelling->arena};
    part->precedence = expr->op == OP_SUM       ? BINDS_SUM
                       : infixes[expr->op].sign ? infixes[expr->op].precedence
                                                : BINDS_ATOM;
    const char *name = is_shared(spelling, expr) ? shared_name(spelling->printer, expr)
                       : expr->op == OP_SYMBOL   ? *table_at(&spelling->printer->names, expr)
                                                 : NULL;
    part->precedence = name ? BINDS_ATOM : part->precedence;
    if (name)
        text_print(&text, "%s", name);
    else if (expr->op == OP_SYMBOL)
        symbol_print(spelling->printer, &text, expr->symbol);
    else if (expr->op == OP_CONSTANT)
        constant_print(&text, expr);
    else if (expr->op == OP_VARIABLE)
        variable_print(spelling, &text, expr);
    else if (expr->op == OP_SUM)
        sum_print(spelling, &text, expr);
    else
        operation_print(spelling, &text, expr);
    part->text = text.chars;
    if (text.length > (part->uses == 1 ? LONGEST_PART : LONGEST_REPEATED)) {
        part->text = arena_format(spelling->arena, "@%d", spelling->defined++);
        part->precedence = BINDS_ATOM;
        text_print(&spelling->definitions, "%s = %s; ", part->text, text.chars);
    }
}

static const char *spell(struct spelling *spelling, const struct expr *expr, enum precedence needed) {
    if (!expr)
        return "none";
    struct part *part = part_of(spelling, expr);
    if (!part->text)
        spell_part(spelling, expr, part);
    return part->precedence < needed ? arena_format(spelling->arena, "(%s)", part->text) : part->text;
}

static void print_whole(struct spelling spelling, struct text *text, const struct expr *expr) {
    struct arena *scratch = spelling.printer->scratch, mark = arena_mark(scratch);
    spelling.arena = spelling.parts.arena = spelling.definitions.arena = scratch;
    count_uses(&spelling, expr);
    const char *body = spell(&spelling, expr, LOOSEST);
    if (spelling.defined)
        text_print(text, "{%s%s}", spelling.definitions.chars, body);
    else
        text_print(text, "%s", body);
    arena_rewind(scratch, mark);
}

void expr_print(struct printer *printer, struct text *text, const struct exprs *axes, const struct expr *expr) {
    print_whole((struct spelling){printer, .axes = axes}, text, expr);
}
