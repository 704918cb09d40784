/* What a name means: variables, imports, the vocabulary's dotted names, and attributes. */
#include "frontend/lx/evaluator.h"

/* What may be used, and what the vocabulary or the prelude calls it. The first match counts. With no prefix, a module
 * has only type hints. */
static const struct module_name {
    const char *name, *prefix;
} modules[] = {
    {"numpy.typing", NULL}, {"numpy", "np"},           {"lazix", "lazix"},         {"ml_dtypes", "ml_dtypes"},
    {"math", "math"},       {"operator", "operator"},  {"functools", "functools"}, {"itertools", "itertools"},
    {"typing", NULL},       {"collections.abc", NULL}, {"__future__", NULL},
};

struct scope *scope_create(struct evaluator *evaluator, struct scope *outer) {
    struct scope *scope = NEW(evaluator->arena, struct scope, 1);
    scope->outer = outer;
    scope->names.arena = evaluator->arena;
    scope->of_prelude = outer && outer->of_prelude;
    return scope;
}

struct object **scope_slot(struct scope *scope, const char *name) {
    return (struct object **)table_slot(&scope->names, name, strlen(name));
}

void scope_unbind(struct scope *scope, const char *name) {
    static struct object unbound = {.kind = OBJECT_UNBOUND};
    *scope_slot(scope, name) = scope->function ? &unbound : NULL;
}

static struct object *word(struct evaluator *evaluator, const char *text) {
    return object_create(evaluator, (struct object){OBJECT_WORD, .text = text});
}

static struct object *hint(struct evaluator *evaluator, const char *name) {
    return same_text(name, "TYPE_CHECKING") ? object_bool(evaluator, false)
                                            : object_create(evaluator, (struct object){.kind = OBJECT_HINT});
}

/* The prelude names what belongs to a type or a module OWNER__NAME. */
static struct object *prelude_member(struct evaluator *evaluator, const char *owner, const char *name) {
    return *scope_slot(evaluator->prelude, arena_format(evaluator->arena, "%s__%s", owner, name));
}

static struct object *annotation_type(struct evaluator *evaluator, const char *name) {
    for (lx_type type = 0; type < LX_TYPE_COUNT; type++)
        if (same_text(name, lx_type_name(type)))
            return object_from_value(evaluator, lx_dtype(evaluator->graph, type));
    return NULL;
}

static bool starts_some_word(const char *path) {
    const char *name, *signature;
    for (int row = 0; lx_word_at(row, &name, &signature); row++)
        if (strncmp(name, path, strlen(path)) == 0 && name[strlen(path)] == '.')
            return true;
    return false;
}

/* Returns NULL if there is no such member. */
static struct object *member(struct evaluator *evaluator, const char *owner, const char *name) {
    const char *path = arena_format(evaluator->arena, "%s.%s", owner, name);
    if (lx_word(path) == LX_WORD_ATTRIBUTE)
        return evaluator_apply(evaluator, path, NULL, NULL, NULL);
    const char *in_numpy = arena_format(evaluator->arena, "np.%s", name);
    if (same_text(owner, "math") && lx_word(in_numpy) == LX_WORD_ATTRIBUTE)
        return evaluator_apply(evaluator, in_numpy, NULL, NULL, NULL);
    if (same_text(path, "np.typing"))
        return hint(evaluator, name);
    struct object *named = word(evaluator, path);
    if (lx_word(path) != LX_NO_WORD || same_text(path, "np.s_") || same_text(path, "np.index_exp") ||
        object_class_name(named) || starts_some_word(path))
        return named;
    struct object *found = prelude_member(evaluator, owner, name);
    return found || !same_text(owner, "lazix") ? found : annotation_type(evaluator, name);
}

/* The size that an annotation of the running function gives this name, or NULL. */
static struct object *named_size(struct evaluator *evaluator, const struct scope *scope, const char *name) {
    for (int i = 0; i < scope->function->items.count; i++) {
        const struct syntax *annotation = scope->function->items.items[i]->a;
        if (!annotation || annotation->kind != SYNTAX_SUBSCRIPT)
            continue;
        const struct syntax *sizes = annotation->b;
        for (int axis = 0; axis < (sizes->kind == SYNTAX_TUPLE ? sizes->items.count : 1); axis++) {
            const struct syntax *size = sizes->kind == SYNTAX_TUPLE ? sizes->items.items[axis] : sizes;
            evaluator_spend(evaluator, 1);
            if (size->kind == SYNTAX_NAME && same_text(size->text, name))
                return object_get(evaluator, object_attribute(evaluator, scope->arguments[i], "shape"),
                                  object_integer(evaluator, axis));
        }
    }
    return NULL;
}

struct object *evaluator_find(struct evaluator *evaluator, const char *name) {
    struct object *found = NULL;
    for (struct scope *scope = evaluator->scope; scope && !found; scope = scope->outer)
        found = *scope_slot(scope, name);
    for (struct scope *scope = evaluator->scope; scope && (!found || found->kind == OBJECT_UNBOUND);
         scope = scope->outer) {
        struct object *size = scope->function ? named_size(evaluator, scope, name) : NULL;
        found = size ? size : found;
    }
    if (!found && (lx_word(name) != LX_NO_WORD || same_text(name, "np") || same_text(name, "lazix")))
        found = word(evaluator, name);
    return found ? found : annotation_type(evaluator, name);
}

static void import_all(struct evaluator *evaluator, const char *prefix) {
    const char *name, *signature;
    size_t length = strlen(prefix);
    for (int row = 0; lx_word_at(row, &name, &signature); row++)
        if (strncmp(name, prefix, length) == 0 && name[length] == '.' && !strchr(name + length + 1, '.'))
            *scope_slot(evaluator->scope, name + length + 1) = member(evaluator, prefix, name + length + 1);
}

static const struct module_name *module_of(const char *path) {
    for (int i = 0; i < COUNT(modules); i++) {
        size_t length = strlen(modules[i].name);
        if (strncmp(path, modules[i].name, length) == 0 && (!path[length] || path[length] == '.'))
            return &modules[i];
    }
    return NULL;
}

static struct object *imported(struct evaluator *evaluator, const struct module_name *module, const char *path) {
    const char *last = strrchr(path, '.');
    if (!module) {
        const char *why = arena_format(evaluator->arena,
                                       "a .lx function has numpy, lazix, ml_dtypes, math, operator, "
                                       "functools and itertools, but not %s",
                                       path);
        return object_create(evaluator, (struct object){OBJECT_REFUSED, .text = why});
    }
    if (!module->prefix)
        return hint(evaluator, last ? last + 1 : path);
    const char *rest = path + strlen(module->name);
    struct object *found = NULL;
    if (last) {
        const char *owner = arena_format(evaluator->arena, "%s%.*s", module->prefix, (int)(last - rest), rest);
        found = member(evaluator, owner, last + 1);
    }
    return found ? found : word(evaluator, arena_format(evaluator->arena, "%s%s", module->prefix, rest));
}

/* What does not exist is refused where it is used, since it may serve only annotations, or other parts of the file. */
void evaluator_import(struct evaluator *evaluator, const struct syntax *import) {
    const char *path = import->a->text;
    const struct module_name *module = module_of(path);
    if (import->text)
        *scope_slot(evaluator->scope, import->text) = imported(evaluator, module, path);
    else if (!module)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "%s", imported(evaluator, module, path)->text);
    else if (module->prefix)
        import_all(evaluator, arena_format(evaluator->arena, "%s%s", module->prefix, path + strlen(module->name)));
}

/* An attribute or method of the vocabulary, or a prefix of some such as "ndarray.flags". */
static struct object *bound_word(struct evaluator *evaluator, const char *path, struct object *object) {
    if (lx_word(path) == LX_NO_WORD && !starts_some_word(path))
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "%s is not in lazix's vocabulary", path);
    if (lx_word(path) == LX_WORD_ATTRIBUTE)
        return evaluator_apply(evaluator, path, object, NULL, NULL);
    return object_pair(evaluator, OBJECT_METHOD, word(evaluator, path), object);
}

static struct object *value_attribute(struct evaluator *evaluator, struct object *object, const char *name) {
    const char *owner = object_is_value(object, LX_KIND_DTYPE) ? "dtype" : "ndarray";
    const char *path = arena_format(evaluator->arena, "%s.%s", owner, name);
    const char *own = arena_format(evaluator->arena, "ragged.%s", name);
    path = object_is_value(object, LX_KIND_RAGGED) && lx_word(own) != LX_NO_WORD ? own : path;
    struct object *method = prelude_member(evaluator, object_type_name(object), name);
    if (method)
        return object_pair(evaluator, OBJECT_METHOD, method, object);
    return bound_word(evaluator, path, object);
}

struct object *object_attribute(struct evaluator *evaluator, struct object *object, const char *name) {
    if (object->kind == OBJECT_VALUE)
        return value_attribute(evaluator, object, name);
    if (object->kind == OBJECT_METHOD && object->items.items[0]->kind == OBJECT_WORD)
        return bound_word(evaluator, arena_format(evaluator->arena, "%s.%s", object->items.items[0]->text, name),
                          object->items.items[1]);
    if (object->kind == OBJECT_HINT)
        return hint(evaluator, name);
    if (object->kind == OBJECT_WORD) {
        struct object *found = member(evaluator, object->text, name);
        if (!found)
            EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "%s.%s is not in lazix's vocabulary", object->text, name);
        return found;
    }
    static const char *const bounds[] = {"start", "stop", "step"};
    for (int i = 0; i < COUNT(bounds) && object->kind == OBJECT_SLICE; i++)
        if (same_text(name, bounds[i]))
            return object->items.items[i];
    struct object *method = prelude_member(evaluator, object_type_name(object), name);
    if (!method)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "'%s' object has no attribute '%s'", object_type_name(object), name);
    return object_pair(evaluator, OBJECT_METHOD, method, object);
}
