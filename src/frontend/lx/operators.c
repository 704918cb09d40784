/* Python's operators on Python's own objects. The graph has those on arrays and on numbers known at run time. */
#include "frontend/lx/evaluator.h"

static enum op integer_operation(const char *name) {
    static const struct {
        const char *name;
        enum op op;
    } operations[] = {{"add", OP_ADD},
                      {"pos", OP_ADD},
                      {"sub", OP_SUBTRACT},
                      {"neg", OP_SUBTRACT},
                      {"invert", OP_XOR},
                      {"mul", OP_MULTIPLY},
                      {"floordiv", OP_FLOOR_DIVIDE},
                      {"mod", OP_MODULO},
                      {"pow", OP_POWER},
                      {"lshift", OP_SHIFT_LEFT},
                      {"rshift", OP_SHIFT_RIGHT},
                      {"and_", OP_AND},
                      {"or_", OP_OR},
                      {"xor", OP_XOR}};
    for (int i = 0; i < COUNT(operations); i++)
        if (same_text(name, operations[i].name))
            return operations[i].op;
    return OP_NONE;
}

/* Returns NULL if the result is not an integer. */
static struct object *on_integers(struct evaluator *evaluator, const char *name, const struct object *a,
                                  const struct object *b) {
    static const struct {
        const char *name;
        bool holds[3]; /* when a is less, equal, greater */
    } comparisons[] = {{"lt", {1, 0, 0}}, {"le", {1, 1, 0}}, {"eq", {0, 1, 0}},
                       {"ne", {1, 0, 1}}, {"ge", {0, 1, 1}}, {"gt", {0, 0, 1}}};
    /* -a is 0 - a, and ~a is -1 ^ a. */
    wide_int left = b ? a->integer : -(wide_int)same_text(name, "invert"), right = (b ? b : a)->integer, result;
    for (int i = 0; i < COUNT(comparisons); i++)
        if (same_text(name, comparisons[i].name))
            return object_bool(evaluator, comparisons[i].holds[(left >= right) + (left > right)]);
    enum op op = integer_operation(name);
    if (op == OP_NONE || (op == OP_POWER && right < 0))
        return NULL;
    if ((op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT) && right < 0)
        EVALUATOR_FAIL(evaluator, LX_VALUE_ERROR, "negative shift count");
    if ((op == OP_FLOOR_DIVIDE || op == OP_MODULO) && right == 0)
        EVALUATOR_FAIL(evaluator, LX_ZERO_DIVISION_ERROR, "integer division or modulo by zero");
    if (!integer_arithmetic(op, left, right, &result))
        EVALUATOR_FAIL(evaluator, LX_OVERFLOW_ERROR, INTEGER_TOO_WIDE);
    bool on_bools = a->kind == OBJECT_BOOL && b && b->kind == OBJECT_BOOL;
    return on_bools && (op == OP_AND || op == OP_OR || op == OP_XOR) ? object_bool(evaluator, result != 0)
                                                                     : object_integer(evaluator, result);
}

struct object *object_condition(struct evaluator *evaluator, struct object *object) {
    if (object->kind == OBJECT_VALUE && !object_is_value(object, LX_KIND_DTYPE) &&
        !object_is_value(object, LX_KIND_ELLIPSIS))
        return evaluator_apply(evaluator, "bool", object, NULL, NULL);
    if (object_is_integer(object))
        return object_bool(evaluator, object->integer != 0);
    if (object_is_sequence(object) || object->kind == OBJECT_DICT || object->kind == OBJECT_SET)
        return object_bool(evaluator, object->items.count > 0);
    return object_bool(evaluator, object->kind == OBJECT_STRING ? *object->text != 0 : object->kind != OBJECT_NONE);
}

struct object *object_not(struct evaluator *evaluator, struct object *object) {
    return object_operate(evaluator, "eq", object_condition(evaluator, object), object_bool(evaluator, false));
}

static bool is_numpy_data(const struct object *object) {
    return object_is_array(object) || object_is_value(object, LX_KIND_SCALAR);
}

static bool is_number(const struct object *object) {
    return object_is_integer(object) || object_is_value(object, LX_KIND_NUMBER);
}

static bool identical(const struct object *a, const struct object *b) {
    if (a == b || a->kind != b->kind)
        return a == b;
    if (object_is_value(a, LX_KIND_DTYPE) && object_is_value(b, LX_KIND_DTYPE))
        return lx_value_type(a->value) == lx_value_type(b->value);
    switch (a->kind) {
    case OBJECT_NONE: return true;
    case OBJECT_BOOL:
    case OBJECT_INTEGER: return a->integer == b->integer;
    case OBJECT_STRING:
    case OBJECT_WORD: return same_text(a->text, b->text);
    case OBJECT_VALUE:
        return a->value == b->value || (object_is_value(a, LX_KIND_ELLIPSIS) && object_is_value(b, LX_KIND_ELLIPSIS));
    default: return false;
    }
}

/* Whether the graph is the one to say if they are equal. */
static bool compared_as_data(const struct object *a, const struct object *b) {
    if (a->kind == OBJECT_NONE || b->kind == OBJECT_NONE)
        return false;
    return is_numpy_data(a) || is_numpy_data(b) || (is_number(a) && is_number(b)) ||
           object_is_value(a, LX_KIND_DTYPE) || object_is_value(b, LX_KIND_DTYPE);
}

struct object *object_equal(struct evaluator *evaluator, struct object *a, struct object *b) {
    evaluator_spend(evaluator, 1);
    object_refuse_message(evaluator, a);
    object_refuse_message(evaluator, b);
    if (a == b)
        return object_bool(evaluator, true);
    if (compared_as_data(a, b))
        return object_condition(evaluator, object_operate(evaluator, "eq", a, b));
    if (a->kind == b->kind && (a->kind == OBJECT_DICT || a->kind == OBJECT_SET))
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "%ss cannot be compared; compare their items", object_type_name(a));
    if (a->kind != b->kind || a->items.count != b->items.count || !(object_is_sequence(a) || a->kind == OBJECT_SLICE))
        return object_bool(evaluator, identical(a, b));
    struct object *equal = object_bool(evaluator, true);
    evaluator_descend(evaluator);
    for (int i = 0; i < a->items.count && (equal->kind != OBJECT_BOOL || equal->integer); i++) {
        struct object *next = object_equal(evaluator, a->items.items[i], b->items.items[i]);
        equal = equal->kind == OBJECT_BOOL ? next : object_operate(evaluator, "and_", equal, next);
    }
    evaluator_ascend(evaluator);
    return equal;
}

static struct object *contains(struct evaluator *evaluator, struct object *container, struct object *item) {
    if (container->kind == OBJECT_STRING && item->kind == OBJECT_STRING)
        return object_bool(evaluator, strstr(container->text, item->text) != NULL);
    if (object_is_value(container, LX_KIND_ARRAY)) {
        struct object *matches = object_operate(evaluator, "eq", container, item);
        return object_condition(evaluator, evaluator_apply(evaluator, "np.any", matches, NULL, NULL));
    }
    struct objects items = container->kind == OBJECT_SET ? container->items : object_items(evaluator, container);
    struct object *found = object_bool(evaluator, false);
    for (int i = 0; i < items.count && (found->kind != OBJECT_BOOL || !found->integer); i++) {
        struct object *next = object_equal(evaluator, items.items[i], item);
        found = found->kind == OBJECT_BOOL ? next : object_operate(evaluator, "or_", found, next);
    }
    return found;
}

/* A bool that is known only at run time is still one of the objects True and False. */
static struct object *same_object(struct evaluator *evaluator, struct object *a, struct object *b) {
    if (b->kind == OBJECT_BOOL && object_is_value(a, LX_KIND_NUMBER) && lx_value_type(a->value) == LX_BOOL)
        return object_equal(evaluator, a, b);
    return object_bool(evaluator, identical(a, b));
}

/* The tests that give one bool whatever their operands. Returns NULL for any other operator. */
static struct object *test(struct evaluator *evaluator, const char *name, struct object *a, struct object *b) {
    struct object *answer = NULL;
    if (same_text(name, "is_") || same_text(name, "is_not"))
        answer = same_object(evaluator, a, b);
    else if (same_text(name, "in") || same_text(name, "not_in"))
        answer = contains(evaluator, b, a);
    else if ((same_text(name, "eq") || same_text(name, "ne")) && !compared_as_data(a, b) && !is_numpy_data(a) &&
             !is_numpy_data(b))
        answer = object_equal(evaluator, a, b);
    return answer && (*name == 'n' || same_text(name, "is_not")) ? object_not(evaluator, answer) : answer;
}

/* The first items that differ decide, or else the lengths. */
static struct object *order_sequences(struct evaluator *evaluator, const char *name, struct objects a,
                                      struct objects b) {
    int i = 0;
    while (i < a.count && i < b.count && object_truth(evaluator, object_equal(evaluator, a.items[i], b.items[i])))
        i++;
    if (i == a.count || i == b.count)
        return object_operate(evaluator, name, object_integer(evaluator, a.count), object_integer(evaluator, b.count));
    evaluator_descend(evaluator);
    struct object *result = object_operate(evaluator, name, a.items[i], b.items[i]);
    evaluator_ascend(evaluator);
    return result;
}

static struct object *on_sequence(struct evaluator *evaluator, const char *name, struct object *a, struct object *b) {
    bool orders = same_text(name, "lt") || same_text(name, "le") || same_text(name, "gt") || same_text(name, "ge");
    if (orders && a->kind == b->kind)
        return order_sequences(evaluator, name, a->items, b->items);
    struct object *sequence = object_is_sequence(a) ? a : b;
    struct object *result = object_create(evaluator, (struct object){.kind = sequence->kind});
    if (same_text(name, "add") && a->kind == b->kind) {
        object_append(evaluator, result, a->items);
        object_append(evaluator, result, b->items);
    } else if (same_text(name, "mul")) {
        for (int64_t left = object_index(evaluator, sequence == a ? b : a); left > 0 && sequence->items.count; left--)
            object_append(evaluator, result, sequence->items);
    } else {
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "this operator does not work on a %s and a %s", object_type_name(a),
                       object_type_name(b));
    }
    return result;
}

/* An integer too wide for the graph is still a fine operand for a float. */
static struct object *fitted(struct evaluator *evaluator, struct object *object, const struct object *other) {
    bool wide = object->kind == OBJECT_INTEGER && (object->integer < INT64_MIN || object->integer > UINT64_MAX);
    bool beside_float = object_is_integer(other) ||
                        ((is_number(other) || is_numpy_data(other)) && lx_value_type(other->value) > LX_U64);
    if (!wide || !beside_float)
        return object;
    return object_from_value(evaluator, lx_float(evaluator->graph, (double)object->integer));
}

struct object *object_operate(struct evaluator *evaluator, const char *name, struct object *a, struct object *b) {
    struct object *result = NULL;
    if (object_is_integer(a) && (!b || object_is_integer(b)) && (result = on_integers(evaluator, name, a, b)))
        return result;
    if (!b && object_is_sequence(a))
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "this operator does not work on a %s", object_type_name(a));
    const char *word = arena_format(evaluator->arena, "operator.%s", name);
    if (!b)
        return evaluator_apply(evaluator, word, a, NULL, NULL);
    if ((result = test(evaluator, name, a, b)))
        return result;
    if (same_text(name, "or_") && (object_class_name(a) || object_class_name(b)))
        return object_pair(evaluator, OBJECT_HINT, a, b);
    if (same_text(name, "matmul"))
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "lazix has no matrix multiplication; do it outside this function");
    bool repeats = same_text(name, "mul") && !object_is_array(a) && !object_is_array(b);
    bool python_only = !is_numpy_data(a) && !is_numpy_data(b);
    if ((object_is_sequence(a) || object_is_sequence(b)) && (python_only || repeats))
        return on_sequence(evaluator, name, a, b);
    return evaluator_apply(evaluator, word, fitted(evaluator, a, b), fitted(evaluator, b, a), NULL);
}

struct object *object_operate_in_place(struct evaluator *evaluator, const char *name, struct object *a,
                                       struct object *b) {
    if (object_is_array(a)) {
        const char *word = arena_format(evaluator->arena, "operator.i%.*s", (int)strcspn(name, "_"), name);
        evaluator_apply(evaluator, word, a, fitted(evaluator, b, a), NULL);
        return a;
    }
    if (a->kind == OBJECT_LIST && same_text(name, "add") && !is_numpy_data(b)) {
        object_append(evaluator, a, object_items(evaluator, b));
        return a;
    }
    struct object *result = object_operate(evaluator, name, a, b);
    if (a->kind != OBJECT_LIST || result->kind != OBJECT_LIST)
        return result;
    a->items = result->items;
    return a;
}
