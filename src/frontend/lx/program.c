#include "frontend/lx/program.h"

#include "frontend/lx/evaluator.h"

#include <ctype.h>

struct program {
    const struct source *source;
    const struct syntax *body, *prelude;
};

static bool is_type_name(const char *name, size_t length) {
    static const char *const python_types[] = {"int", "float", "complex"};
    for (int i = 0; i < LX_TYPE_COUNT + COUNT(python_types); i++) {
        const char *type = i < LX_TYPE_COUNT ? lx_type_name(i) : python_types[i - LX_TYPE_COUNT];
        if (strlen(type) == length && strncmp(name, type, length) == 0)
            return true;
    }
    return false;
}

/* The type that an annotation starts with, as `f32` or `lazix.f32` does. NULL for any other Python type hint. A name
 * that means nothing is taken for a mistyped type, so that it is reported. */
static const char *annotated_type(struct evaluator *evaluator, const struct syntax *annotation) {
    const struct syntax *head = annotation->kind == SYNTAX_SUBSCRIPT ? annotation->a : annotation;
    if (head->kind == SYNTAX_ATTRIBUTE)
        return head->a->kind == SYNTAX_NAME && same_text(head->a->text, "lazix") ? head->text : NULL;
    if (head->kind != SYNTAX_NAME)
        return NULL;
    bool is_hint =
        evaluator_find(evaluator, head->text) || isupper((unsigned char)*head->text) || same_text(head->text, "object");
    return is_type_name(head->text, strlen(head->text)) || !is_hint ? head->text : NULL;
}

/* Writes a size, with the module's constants put in. Any other name is a symbol. */
static void print_size(struct evaluator *evaluator, struct text *text, const struct syntax *size) {
    evaluator_point_at(evaluator, size);
    const struct object *constant = size->kind == SYNTAX_NAME ? *scope_slot(evaluator->scope, size->text) : NULL;
    if (size->kind == SYNTAX_BINARY && size->a->kind == SYNTAX_NAME && !evaluator_find(evaluator, size->a->text))
        EVALUATOR_FAIL(
            evaluator, LX_UNSUPPORTED,
            "a size is one name, or arithmetic on constants; give this a name of its own, and assert the rest");
    if (size->kind == SYNTAX_NAME && !(constant && constant->kind == OBJECT_INTEGER))
        text_print(text, "%s", size->text);
    else
        text_print(text, "%lld", (long long)object_index(evaluator, evaluator_expression(evaluator, size)));
}

/* The annotation as the builder takes it, or NULL. */
static const char *annotation_text(struct evaluator *evaluator, const struct syntax *annotation) {
    if (annotation && annotation->kind == SYNTAX_STRING)
        return is_type_name(annotation->text, strcspn(annotation->text, "[")) ? annotation->text : NULL;
    const char *type = annotation ? annotated_type(evaluator, annotation) : NULL;
    if (!type || annotation->kind != SYNTAX_SUBSCRIPT)
        return type;
    struct text text = {.arena = evaluator->arena};
    const struct syntax *sizes = annotation->b;
    text_print(&text, "%s[", type);
    for (int i = 0; i < (sizes->kind == SYNTAX_TUPLE ? sizes->items.count : 1); i++) {
        text_print(&text, "%s", i ? ", " : "");
        print_size(evaluator, &text, sizes->kind == SYNTAX_TUPLE ? sizes->items.items[i] : sizes);
    }
    text_print(&text, "]");
    return text.chars;
}

static struct object *argument(struct evaluator *evaluator, const struct syntax *parameter, struct object *fallback,
                               const lx_array *example) {
    evaluator_point_at(evaluator, parameter);
    if (parameter->role > ROLE_KEYWORD_ONLY)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "only a function that others call can have a starred parameter");
    if (example && example->rank == LX_OMITTED) {
        if (!fallback)
            EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "'%s' needs an argument, since it has no default",
                           parameter->text);
        return fallback;
    }
    const char *annotation = annotation_text(evaluator, parameter->a);
    evaluator_point_at(evaluator, parameter);
    if (!example && !annotation && fallback)
        return fallback;
    if (!example && !annotation)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "'%s' needs an argument, or an annotation such as %s: f32[N]",
                       parameter->text, parameter->text);
    evaluator_locate(evaluator);
    lx_graph *graph = evaluator->graph;
    return object_from_value(evaluator, example ? lx_parameter_like(graph, parameter->text, annotation, example)
                                                : lx_parameter(graph, parameter->text, annotation));
}

/* Nested tuples and lists give their items, in order. */
static void add_results(struct evaluator *evaluator, const struct object *result) {
    evaluator_descend(evaluator);
    if (object_is_sequence(result)) {
        for (int i = 0; i < result->items.count; i++)
            add_results(evaluator, result->items.items[i]);
    } else if (result->kind == OBJECT_DICT) {
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "results have no names; return a tuple in place of the dict");
    } else {
        lx_return(evaluator->graph, object_to_value(evaluator, result));
        evaluator_check(evaluator);
    }
    evaluator_ascend(evaluator);
}

static void build(const lx_module *module, const struct module_function *entry, const lx_array *examples,
                  struct arena *scratch, lx_graph **graph) {
    const struct program *program = module->contents;
    const struct syntax *definition = entry->definition;
    if (!(*graph = lx_graph_create(module->context, entry->name)))
        fail(LX_MEMORY_ERROR, "out of memory while compiling");
    struct evaluator evaluator = {scratch, module->context, *graph, program->source, .site = definition};
    prelude_install(&evaluator, program->prelude);
    evaluator.scope = scope_create(&evaluator, evaluator.prelude);
    evaluator.scope->of_prelude = false;
    evaluator_statement(&evaluator, program->body);

    evaluator.site = definition;
    const struct object *function = *scope_slot(evaluator.scope, entry->name);
    if (!function || function->kind != OBJECT_FUNCTION || function->definition != definition)
        EVALUATOR_FAIL(&evaluator, LX_UNSUPPORTED, "the name '%s' is later given to something else", entry->name);
    struct object **arguments = NEW(scratch, struct object *, definition->items.count);
    for (int i = 0; i < definition->items.count; i++) {
        arguments[i] = argument(&evaluator, definition->items.items[i], function->items.items[i], examples);
        for (bool continues = examples; continues; examples++)
            continues = examples->flags & LX_RAGGED;
    }
    evaluator.site = definition;
    const struct object *result = object_enter(&evaluator, function, arguments);
    if (result->kind == OBJECT_NONE)
        return;
    evaluator.site = evaluator.last_return;
    evaluator_locate(&evaluator);
    add_results(&evaluator, result);
}

/* Marks the functions that `caller` calls by name. It keeps its own stack, since a chain of operators has no limit. */
static void mark_helpers(struct arena *arena, struct table *by_name, const struct syntax *caller) {
    LIST(const struct syntax *) pending = {0};
    PUSH(arena, pending, caller);
    for (int done = 0; done < pending.count; done++) {
        const struct syntax *node = pending.items[done], *parts[] = {node->a, node->b, node->c};
        if (node->kind == SYNTAX_CALL && node->a->kind == SYNTAX_NAME) {
            struct module_function *callee = *table_slot(by_name, node->a->text, strlen(node->a->text));
            if (callee && callee->definition != caller)
                callee->is_helper = true;
        }
        for (int i = 0; i < COUNT(parts); i++)
            if (parts[i])
                PUSH(arena, pending, parts[i]);
        for (int i = 0; i < node->items.count; i++)
            PUSH(arena, pending, node->items.items[i]);
    }
}

static bool is_definition(const struct syntax *statement) {
    return statement->kind == SYNTAX_ASSIGN && statement->a->kind == SYNTAX_FUNCTION &&
           !same_text(statement->a->text, "lambda");
}

/* The main() or the tests of a Python file call its functions as a user would, and are not what is to be compiled. */
static bool is_script(const struct syntax *definition) {
    return !definition->items.count &&
           (same_text(definition->text, "main") || strncmp(definition->text, "test_", strlen("test_")) == 0);
}

static struct module_function describe(struct arena *arena, const struct syntax *definition) {
    struct module_function function = {definition->text, .is_helper = *definition->text == '_' || is_script(definition),
                                       .definition = definition};
    const struct syntax *first = definition->a->items.items[0];
    if (first->kind == SYNTAX_ASSIGN && !first->items.count && first->a->kind == SYNTAX_STRING)
        function.comment = first->a->text;
    for (int i = 0; i < definition->items.count; i++) {
        PUSH(arena, function.parameters, definition->items.items[i]->text);
        PUSH(arena, function.has_default, definition->items.items[i]->b != NULL);
    }
    return function;
}

void program_read(lx_module *module, const char *text, size_t length, const char *file) {
    struct arena *arena = &module->arena;
    struct program *program = NEW(arena, struct program, 1);
    program->source = source_create(arena, text, length, file);
    program->body = syntax_parse(arena, program->source);
    program->prelude = prelude_parse(arena);
    module->contents = program;
    module->build = build;

    struct table by_name = {.arena = arena};
    LIST(struct module_function *) functions = {0};
    for (int i = 0; i < program->body->items.count; i++) {
        if (!is_definition(program->body->items.items[i]))
            continue;
        const struct syntax *definition = program->body->items.items[i]->a;
        struct module_function **slot = (void *)table_slot(&by_name, definition->text, strlen(definition->text));
        if (!*slot)
            PUSH(arena, functions, *slot = NEW(arena, struct module_function, 1));
        **slot = describe(arena, definition);
    }
    for (int i = 0; i < functions.count; i++)
        if (!is_script(functions.items[i]->definition))
            mark_helpers(arena, &by_name, functions.items[i]->definition);
    for (int i = 0; i < functions.count; i++)
        PUSH(arena, module->functions, *functions.items[i]);
}
