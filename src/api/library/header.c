/* STEM.h */
#include "api/library/contents.h"
#include "base/embedded.h"
#include "ir/print.h"

#include <string.h>

/* The keywords of C and C++, lower-case macros of their libraries and compilers, and the types in a declaration. */
static const char reserved[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum errno explicit export extern false float for friend "
    "goto if imaginary inline int int64_t linux long lx_array lx_host mutable namespace new noexcept noreturn not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return "
    "short signed sizeof static static_assert static_cast stderr stdin stdout struct switch template this "
    "thread_local throw true try typedef typeid typename typeof uint64_t union unix unsigned using virtual void "
    "volatile wchar_t while xor xor_eq I NULL EOF NAN INFINITY ";

const char *c_identifier(struct table *taken, const char *name) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    bool needs_start = !*name || (*name >= '0' && *name <= '9');
    char *plain = arena_format(taken->arena, "%s%s", needs_start ? "_" : "", name);
    for (char *at = plain; *at; at++)
        *at = strchr(allowed, *at) ? *at : '_';
    while (*table_slot(taken, plain, strlen(plain)) || strstr(reserved, arena_format(taken->arena, " %s ", plain)))
        plain = arena_format(taken->arena, "%s_", plain);
    *table_slot(taken, plain, strlen(plain)) = plain;
    return plain;
}

/* Prints lines of a comment. Nothing in them may end it, start another, join lines or make a trigraph. */
static void comment_print(struct text *text, const char *words) {
    text_print(text, " *%s", *words && *words != '\n' ? " " : "");
    for (const char *at = words; *at; at++) {
        bool joins = (at[0] == '*' && at[1] == '/') || (at[0] == '/' && at[1] == '*') || (at[0] == '?' && at[1] == '?');
        if (*at == '\n')
            text_print(text, "\n *%s", at[1] && at[1] != '\n' ? " " : "");
        else if (*at != '\r')
            text_print(text, "%c%s", (unsigned char)*at < ' ' ? ' ' : *at, joins ? " " : "");
    }
    text_print(text, "\n");
}

static void array_print(struct text *line, const struct graph *graph, const struct node *node) {
    struct printer printer = printer_create(line->arena, graph, NULL);
    text_print(line, "%s[", types[node->type].name);
    for (int axis = 0; axis < node->shape.count; axis++) {
        text_print(line, "%s", axis ? ", " : "");
        if (node->shape.items[axis]->uses & USES_DATA)
            text_print(line, "a size that depends on the data");
        else
            expr_print(&printer, line, NULL, node->shape.items[axis]);
    }
    text_print(line, "]");
}

static const char *c_type(const struct node *parameter) {
    if (!is_passed_by_value(parameter))
        return "const lx_array *";
    if (is_integer(parameter->type))
        return is_signed(parameter->type) ? "int64_t " : "uint64_t ";
    return parameter->type == LX_BOOL ? "bool " : "double ";
}

static void function_print(struct text *text, const struct exported *exported) {
    const lx_function *function = exported->function;
    const struct graph *graph = function->graph;
    struct table taken = {.arena = text->arena};
    struct text declaration = {.arena = text->arena}, summary = declaration;
    text_print(&summary, "%s\n", exported->comment && *exported->comment ? exported->comment : function->name);
    for (int i = 0; i < graph->parameters.count; i++) {
        const struct node *parameter = graph->parameters.items[i];
        const char *name = c_identifier(&taken, function->parameter_names[i]);
        text_print(&declaration, "%s%s, ", c_type(parameter), name);
        text_print(&summary, "\n  %s: %s", name, is_passed_by_value(parameter) ? "a number" : "");
        if (!is_passed_by_value(parameter))
            array_print(&summary, graph, parameter);
        text_print(&summary, "%s", function->signature.written[i] == 'w' ? ", written to" : "");
    }
    for (int i = 0; i < graph->results.count; i++) {
        const struct node *result = graph->results.items[i];
        const char *name = c_identifier(&taken, arena_format(text->arena, "result%d", i));
        text_print(&declaration, "lx_array *%s, ", name);
        text_print(&summary, "\n  %s: ", name);
        array_print(&summary, graph, result);
        text_print(&summary, "%s", result->flags & LX_RAGGED ? ", of one ragged array with the next" : "");
        if (result->count == 2 && result->operands[1]->kind == NODE_PARAMETER)
            text_print(&summary, ", may be a view of %s", function->parameter_names[result->operands[1]->number]);
    }
    text_print(&declaration, "const lx_host *%s", c_identifier(&taken, "host"));
    text_print(text, "\n/*\n");
    comment_print(text, summary.chars);
    text_print(text, " */\nlx_status %s(%s);\n", exported->symbol, declaration.chars);
}

void header_print(const struct contents *contents, struct text *text) {
    const char *prefix = contents->prefix;
    text_print(text,
               "/* Made by lazix " LAZIX_VERSION ". Link with the library of the same name, and with -lm.\n"
               " *\n"
               " * Each function returns LX_OK, or an error that %s_message explains. Arguments may have any strides,\n"
               " * and may overlap. Zero a result before the call to have it allocated, and give its `owner` to\n"
               " * %s_release when you are done with it; or set its `data` and `capacity` to supply the memory.\n"
               " * `host` may be NULL. Any number of threads may call at once. */\n"
               "#ifndef LAZIX_LIBRARY_%s_H\n#define LAZIX_LIBRARY_%s_H\n\n%s\n"
               "#ifdef __cplusplus\nextern \"C\" {\n#else\n#include <stdbool.h>\n#endif\n",
               prefix, prefix, prefix, prefix, array_header.bytes);
    for (int i = 0; i < contents->functions.count; i++)
        function_print(text, &contents->functions.items[i]);
    for (int i = 0; i < SERVICE_COUNT; i++) {
        text_print(text, "\n");
        text_print(text, library_services[i].declaration, prefix);
    }
    text_print(text,
               "static inline lx_array %s_array(void *data, lx_type type, int rank, const int64_t *shape) {\n"
               "    lx_array array;\n"
               "    %s_describe(&array, data, type, rank, shape);\n"
               "    return array;\n"
               "}\n\n#ifdef __cplusplus\n}\n#endif\n#endif\n",
               prefix, prefix);
}
