/* Calls, with Python's rules for matching arguments to parameters. */
#include "frontend/lx/evaluator.h"
#include "ir/type.h"

void arguments_add(struct evaluator *evaluator, struct arguments *arguments, const char *keyword,
                   struct object *value) {
    evaluator_spend(evaluator, 1);
    PUSH(evaluator->arena, arguments->values, value);
    PUSH(evaluator->arena, arguments->keywords, keyword);
}

struct object *object_enter(struct evaluator *evaluator, const struct object *function, struct object **arguments) {
    struct scope *caller = evaluator->scope, *scope = scope_create(evaluator, function->scope);
    const struct syntax *site = evaluator->site;
    scope->function = function->definition;
    scope->arguments = arguments;
    const struct syntax *locals = function->definition->b;
    evaluator_spend(evaluator, locals->items.count);
    for (int i = 0; i < locals->items.count; i++)
        scope_unbind(scope, locals->items.items[i]->text);
    for (int i = 0; i < function->definition->items.count; i++)
        *scope_slot(scope, function->definition->items.items[i]->text) = arguments[i];
    evaluator->scope = scope;
    bool returns = evaluator_statement(evaluator, function->definition->a) == FLOW_RETURN;
    evaluator->scope = caller;
    evaluator->site = site;
    return returns ? evaluator->returned : evaluator_expression(evaluator, NULL);
}

/* The parameter that takes an argument, or -1. */
static int parameter_for(const struct syntax *definition, int position, const char *keyword) {
    for (int i = 0; i < definition->items.count; i++) {
        const struct syntax *parameter = definition->items.items[i];
        if (parameter->role == (keyword ? ROLE_OTHER_KEYWORDS : ROLE_OTHER_POSITIONAL))
            return i;
        if (keyword ? parameter->role <= ROLE_KEYWORD_ONLY && same_text(parameter->text, keyword)
                    : parameter->role == ROLE_POSITIONAL && i == position)
            return i;
    }
    return -1;
}

static void bind(struct evaluator *evaluator, const struct syntax *definition, struct object **bound, int position,
                 const char *keyword, struct object *value) {
    evaluator_spend(evaluator, definition->items.count);
    int i = parameter_for(definition, position, keyword);
    if (i < 0 && keyword)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "%s() has no parameter '%s'", definition->text, keyword);
    if (i < 0)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "%s() takes at most %d positional argument%s", definition->text,
                       position, position == 1 ? "" : "s");
    enum parameter_role role = definition->items.items[i]->role;
    if (role == ROLE_OTHER_POSITIONAL)
        PUSH(evaluator->arena, bound[i]->items, value);
    else if (role == ROLE_OTHER_KEYWORDS)
        object_set(evaluator, bound[i], object_create(evaluator, (struct object){OBJECT_STRING, .text = keyword}),
                   value);
    else if (bound[i])
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "%s() got two values for '%s'", definition->text, keyword);
    else
        bound[i] = value;
}

static struct object *call_function(struct evaluator *evaluator, const struct object *function,
                                    struct arguments arguments) {
    const struct syntax *definition = function->definition;
    evaluator_spend(evaluator, 4 + definition->items.count);
    struct object **bound = NEW(evaluator->arena, struct object *, definition->items.count);
    for (int i = 0; i < definition->items.count; i++) {
        enum parameter_role role = definition->items.items[i]->role;
        enum object_kind kind = role == ROLE_OTHER_KEYWORDS ? OBJECT_DICT : OBJECT_TUPLE;
        if (role > ROLE_KEYWORD_ONLY)
            bound[i] = object_create(evaluator, (struct object){.kind = kind});
    }
    for (int i = 0; i < arguments.values.count; i++)
        bind(evaluator, definition, bound, i, arguments.keywords.items[i], arguments.values.items[i]);
    for (int i = 0; i < definition->items.count; i++)
        if (!bound[i] && !(bound[i] = function->items.items[i]))
            EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "%s() needs a value for '%s'", definition->text,
                           definition->items.items[i]->text);
    return object_enter(evaluator, function, bound);
}

/* Python's own objects have their own length and truth. Everything else that a word means is the graph's. */
static struct object *call_word(struct evaluator *evaluator, const char *word, struct arguments arguments) {
    struct object *only = arguments.values.count == 1 && !arguments.keywords.items[0] ? *arguments.values.items : NULL;
    if (only && same_text(word, "len") && (object_is_sequence(only) || only->kind == OBJECT_DICT))
        return object_integer(evaluator, only->items.count);
    if (only && same_text(word, "len") && only->kind == OBJECT_SET)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "a set serves only 'in' in .lx; use a tuple");
    if (only)
        object_refuse_message(evaluator, only);
    if (only && same_text(word, "bool"))
        return object_condition(evaluator, only);
    if (lx_word(word) == LX_NO_WORD)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "%s is not a function in lazix's vocabulary", word);
    return evaluator_call_word(evaluator, word, arguments);
}

static struct object *call_method(struct evaluator *evaluator, const struct object *method,
                                  struct arguments arguments) {
    struct arguments all = {0};
    arguments_add(evaluator, &all, NULL, method->items.items[1]);
    for (int i = 0; i < arguments.values.count; i++)
        arguments_add(evaluator, &all, arguments.keywords.items[i], arguments.values.items[i]);
    return object_call(evaluator, method->items.items[0], all);
}

struct object *object_call(struct evaluator *evaluator, struct object *callee, struct arguments arguments) {
    if (callee->kind == OBJECT_FUNCTION)
        return call_function(evaluator, callee, arguments);
    if (callee->kind == OBJECT_METHOD)
        return call_method(evaluator, callee, arguments);
    if (callee->kind == OBJECT_WORD)
        return call_word(evaluator, callee->text, arguments);
    if (object_is_value(callee, LX_KIND_DTYPE) && arguments.values.count) {
        const char *cast = arena_format(evaluator->arena, "np.%s", types[lx_value_type(callee->value)].numpy_name);
        return call_word(evaluator, cast, arguments);
    }
    if (callee->kind != OBJECT_NATIVE)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "'%s' object is not callable", object_type_name(callee));
    if (arguments.values.count && arguments.keywords.items[arguments.values.count - 1])
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "this function takes no keyword arguments");
    return callee->native(evaluator, arguments.values);
}
