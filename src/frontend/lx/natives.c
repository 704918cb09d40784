/* The built-in functions that the language cannot write itself. */
#include "frontend/lx/evaluator.h"
#include "ir/type.h"

/* Spreads the arguments of range() or slice() over a start, a stop and a step. */
static void spread_bounds(struct evaluator *evaluator, struct objects arguments, struct object *bounds[3]) {
    if (arguments.count < 1 || arguments.count > 3)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "this takes 1 to 3 arguments, not %d", arguments.count);
    for (int i = 0; i < arguments.count; i++)
        bounds[i + (arguments.count == 1)] = arguments.items[i];
}

static struct object *make_range(struct evaluator *evaluator, struct objects arguments) {
    struct object *bounds[] = {object_integer(evaluator, 0), NULL, object_integer(evaluator, 1)};
    spread_bounds(evaluator, arguments, bounds);
    wide_int start = object_index(evaluator, bounds[0]), stop = object_index(evaluator, bounds[1]);
    wide_int step = object_index(evaluator, bounds[2]);
    if (step == 0)
        EVALUATOR_FAIL(evaluator, LX_VALUE_ERROR, "the step of range() cannot be zero");
    if ((stop - start) / step > 0)
        evaluator_spend(evaluator, (stop - start) / step);
    struct object *range = object_create(evaluator, (struct object){.kind = OBJECT_LIST});
    for (wide_int i = start; step > 0 ? i < stop : i > stop; i += step)
        PUSH(evaluator->arena, range->items, object_integer(evaluator, i));
    return range;
}

bool object_is_range(const struct object *object) {
    return object->kind == OBJECT_NATIVE && object->native == make_range;
}

static struct object *make_slice(struct evaluator *evaluator, struct objects arguments) {
    struct object *none = evaluator_expression(evaluator, NULL), *bounds[] = {none, none, none};
    spread_bounds(evaluator, arguments, bounds);
    struct object *slice = object_create(evaluator, (struct object){.kind = OBJECT_SLICE});
    object_append(evaluator, slice, (struct objects){COUNT(bounds), bounds});
    return slice;
}

/* The dtype kinds under one of NumPy's abstract types, or NULL. */
static const char *abstract_kinds(const char *name) {
    static const char *const abstract[][2] = {
        {"np.generic", "biufc"},     {"np.number", "iufc"}, {"np.integer", "iu"}, {"np.signedinteger", "i"},
        {"np.unsignedinteger", "u"}, {"np.inexact", "fc"},  {"np.floating", "f"}, {"np.complexfloating", "c"}};
    for (int i = 0; i < COUNT(abstract); i++)
        if (same_text(name, abstract[i][0]))
            return abstract[i][1];
    return NULL;
}

const char *object_class_name(const struct object *object) {
    static const char *const classes[] = {"bool", "int", "float", "complex", "tuple", "list", "dict", "set", "str"};
    if (object->kind == OBJECT_HINT)
        return "";
    if (object->kind == OBJECT_NATIVE)
        return object->native == make_slice ? "slice" : NULL;
    bool in_prelude = object->kind == OBJECT_FUNCTION && object->scope->of_prelude;
    if (!in_prelude && object->kind != OBJECT_WORD)
        return NULL;
    const char *name = in_prelude ? object->definition->text : object->text;
    for (int i = 0; i < COUNT(classes); i++)
        if (same_text(name, classes[i]))
            return name;
    return abstract_kinds(name) || same_text(name, "np.ndarray") || lx_word(name) == LX_WORD_DTYPE ? name : NULL;
}

/* Whether a NumPy type is the dtype or scalar type `class`, or under it. */
static bool is_subtype(struct evaluator *evaluator, lx_type type, struct object *class) {
    const char *kinds = class->kind == OBJECT_WORD ? abstract_kinds(class->text) : NULL;
    if (kinds)
        return strchr(kinds, "biufc"[types[type].class]) != NULL;
    return lx_value_type(evaluator_apply(evaluator, "np.dtype", class, NULL, NULL)->value) == type;
}

static bool is_instance(struct evaluator *evaluator, const struct object *object, struct object *class) {
    if (class->kind == OBJECT_TUPLE || (class->kind == OBJECT_HINT && class->items.count)) {
        bool found = false;
        evaluator_descend(evaluator);
        for (int i = 0; i < class->items.count && !found; i++)
            found = is_instance(evaluator, object, class->items.items[i]);
        evaluator_ascend(evaluator);
        return found;
    }
    const char *name = class->kind == OBJECT_NONE ? "NoneType" : object_class_name(class),
               *own = object_type_name(object);
    if (!name || !*name)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "isinstance() knows only Python's built-in types and NumPy's");
    if (same_text(name, "np.ndarray"))
        return object_is_value(object, LX_KIND_ARRAY);
    if (object_is_value(object, LX_KIND_SCALAR)) /* float64 and complex128 are Python's types too */
        return strchr(name, '.') || same_text(name, "float") || same_text(name, "complex")
                   ? is_subtype(evaluator, lx_value_type(object->value), class)
                   : false;
    return same_text(name, own) || (same_text(name, "int") && same_text(own, "bool"));
}

static void require_two(struct evaluator *evaluator, struct objects arguments) {
    if (arguments.count != 2)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "this takes 2 arguments, not %d", arguments.count);
}

static struct object *isinstance(struct evaluator *evaluator, struct objects arguments) {
    require_two(evaluator, arguments);
    return object_bool(evaluator, is_instance(evaluator, arguments.items[0], arguments.items[1]));
}

static struct object *issubdtype(struct evaluator *evaluator, struct objects arguments) {
    require_two(evaluator, arguments);
    const struct object *dtype = evaluator_apply(evaluator, "np.dtype", arguments.items[0], NULL, NULL);
    return object_bool(evaluator, is_subtype(evaluator, lx_value_type(dtype->value), arguments.items[1]));
}

void natives_install(struct evaluator *evaluator, struct scope *scope) {
    static const struct {
        const char *name;
        struct object *(*native)(struct evaluator *evaluator, struct objects arguments);
    } natives[] = {
        {"range", make_range}, {"slice", make_slice}, {"isinstance", isinstance}, {"np__issubdtype", issubdtype}};
    for (int i = 0; i < COUNT(natives); i++)
        *scope_slot(scope, natives[i].name) =
            object_create(evaluator, (struct object){OBJECT_NATIVE, .native = natives[i].native});
    static const char *const lacking[] = {"callable", "frozenset", "getattr", "hasattr", "iter",
                                          "next",     "open",      "print",   "type"};
    struct object refused = {OBJECT_REFUSED, .text = "it is not among the built-in functions of .lx"};
    for (int i = 0; i < COUNT(lacking); i++)
        *scope_slot(scope, lacking[i]) = object_create(evaluator, refused);
}
