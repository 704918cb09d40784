#include "frontend/lx/evaluator.h"
#include "ir/type.h"

enum { STEPS_PER_WORD = 8, STEPS_PER_ARRAY = 12, LONGEST_QUOTE = 80 };

struct object *object_create(struct evaluator *evaluator, struct object model) {
    return arena_copy(evaluator->arena, &model, sizeof model);
}

struct object *object_bool(struct evaluator *evaluator, bool value) {
    return object_create(evaluator, (struct object){OBJECT_BOOL, .integer = value});
}

struct object *object_integer(struct evaluator *evaluator, wide_int value) {
    return object_create(evaluator, (struct object){OBJECT_INTEGER, .integer = value});
}

struct object *object_pair(struct evaluator *evaluator, enum object_kind kind, struct object *a, struct object *b) {
    struct object *pair = object_create(evaluator, (struct object){.kind = kind});
    object_append(evaluator, pair, (struct objects){2, (struct object *[]){a, b}});
    return pair;
}

void object_append(struct evaluator *evaluator, struct object *sequence, struct objects items) {
    evaluator_spend(evaluator, items.count);
    for (int i = 0; i < items.count; i++)
        PUSH(evaluator->arena, sequence->items, items.items[i]);
}

const char *object_type_name(const struct object *object) {
    static const char *const names[] = {
        [OBJECT_NONE] = "NoneType",   [OBJECT_BOOL] = "bool",         [OBJECT_INTEGER] = "int",
        [OBJECT_STRING] = "str",      [OBJECT_TUPLE] = "tuple",       [OBJECT_LIST] = "list",
        [OBJECT_DICT] = "dict",       [OBJECT_SLICE] = "slice",       [OBJECT_WORD] = "function",
        [OBJECT_NATIVE] = "function", [OBJECT_FUNCTION] = "function", [OBJECT_METHOD] = "method",
        [OBJECT_SET] = "set",         [OBJECT_HINT] = "type",         [OBJECT_REFUSED] = "object",
        [OBJECT_UNBOUND] = "object",  [OBJECT_MESSAGE] = "str",
    };
    if (object->kind != OBJECT_VALUE)
        return names[object->kind];
    switch (lx_value_kind(object->value)) {
    case LX_KIND_ELLIPSIS: return "ellipsis";
    case LX_KIND_DTYPE: return "dtype";
    case LX_KIND_ARRAY: return "ndarray";
    case LX_KIND_RAGGED: return "ragged array";
    case LX_KIND_SCALAR: return types[lx_value_type(object->value)].numpy_name;
    default: break;
    }
    lx_type type = lx_value_type(object->value);
    return type == LX_BOOL ? "bool" : type == LX_F64 ? "float" : type == LX_C128 ? "complex" : "int";
}

void object_refuse_message(struct evaluator *evaluator, const struct object *object) {
    if (object->kind == OBJECT_MESSAGE)
        EVALUATOR_FAIL(
            evaluator, LX_UNSUPPORTED,
            "an f-string is not formatted in .lx, so it serves only as a message; use a number or a tuple as a key");
}

/* Run-time messages quote the subscript or the call, on one line. */
void evaluator_locate(struct evaluator *evaluator) {
    const struct syntax *site = evaluator->site, *quoted = site->kind == SYNTAX_SUBSCRIPT ? site->b : site;
    const char *text = evaluator->source->text;
    char quote[LONGEST_QUOTE + 1] = "";
    if (quoted->end - quoted->begin <= LONGEST_QUOTE)
        for (int i = quoted->begin, length = 0; i < quoted->end; i++) {
            if (text[i] == '#')
                i += (int)strcspn(text + i, "\n");
            if (!strchr(" \t\n\\", text[i]))
                quote[length++] = text[i];
            else if (length && quote[length - 1] != ' ')
                quote[length++] = ' ';
        }
    lx_locate(evaluator->graph, evaluator->source->file, source_line(evaluator->source, site->caret),
              *quote && (site->kind == SYNTAX_SUBSCRIPT || site->kind == SYNTAX_CALL) ? quote : NULL);
}

/* The builder's message starts with the file and line, to which this adds the column. */
_Noreturn static void fail_at_site(struct evaluator *evaluator, lx_status status) {
    const char *message = lx_message(evaluator->context);
    const char *place = arena_format(evaluator->arena, "%s:%d: ", evaluator->source->file,
                                     source_line(evaluator->source, evaluator->site->caret));
    EVALUATOR_FAIL(evaluator, status, "%s", message + (strncmp(message, place, strlen(place)) ? 0 : strlen(place)));
}

void evaluator_check(struct evaluator *evaluator) {
    lx_status status = lx_graph_status(evaluator->graph);
    if (status != LX_OK)
        fail_at_site(evaluator, status);
}

static struct object *from_items(struct evaluator *evaluator, enum object_kind kind, const lx_value *value) {
    struct object *object = object_create(evaluator, (struct object){.kind = kind});
    evaluator_spend(evaluator, lx_value_length(value));
    for (int i = 0; i < lx_value_length(value); i++)
        PUSH(evaluator->arena, object->items, object_from_value(evaluator, lx_value_item(value, i)));
    return object;
}

struct object *object_from_value(struct evaluator *evaluator, lx_value *value) {
    evaluator_check(evaluator);
    bool truth;
    int64_t integer;
    switch (lx_value_kind(value)) {
    case LX_KIND_NONE: return object_create(evaluator, (struct object){.kind = OBJECT_NONE});
    case LX_KIND_STRING:
        return object_create(evaluator, (struct object){OBJECT_STRING, .text = lx_value_string(value)});
    case LX_KIND_TUPLE: return from_items(evaluator, OBJECT_TUPLE, value);
    case LX_KIND_LIST: return from_items(evaluator, OBJECT_LIST, value);
    case LX_KIND_SLICE: return from_items(evaluator, OBJECT_SLICE, value);
    case LX_KIND_NUMBER:
        if (lx_value_type(value) == LX_BOOL && lx_value_constant(value, &truth))
            return object_bool(evaluator, truth);
        if (lx_value_type(value) == LX_I64 && lx_value_constant(value, &integer))
            return object_integer(evaluator, integer);
        break;
    default: break;
    }
    return object_create(evaluator, (struct object){OBJECT_VALUE, .value = value});
}

static lx_value *integer_value(struct evaluator *evaluator, wide_int integer) {
    if (integer < INT64_MIN || integer > UINT64_MAX)
        EVALUATOR_FAIL(evaluator, LX_OVERFLOW_ERROR, "this integer does not fit in 64 bits; write it as a float");
    if (integer <= INT64_MAX)
        return lx_int(evaluator->graph, (int64_t)integer);
    uint64_t large = (uint64_t)integer;
    return lx_constant(evaluator->graph, &(lx_array){.data = &large, .type = LX_U64, .flags = LX_WEAK});
}

/* NumPy takes a scalar type, Python's or its own, for a dtype. */
static lx_value *word_value(struct evaluator *evaluator, const char *word) {
    static const struct {
        const char *word;
        lx_type type;
    } python_types[] = {{"bool", LX_BOOL}, {"int", LX_I64}, {"float", LX_F64}, {"complex", LX_C128}};
    for (int i = 0; i < COUNT(python_types); i++)
        if (same_text(word, python_types[i].word))
            return lx_dtype(evaluator->graph, python_types[i].type);
    if (lx_word(word) != LX_WORD_DTYPE)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "%s is not a value; call it", word);
    return lx_call(evaluator->graph, word, 0, NULL, NULL);
}

static lx_value **to_values(struct evaluator *evaluator, struct objects objects) {
    evaluator_descend(evaluator);
    evaluator_spend(evaluator, objects.count);
    lx_value **values = NEW(evaluator->arena, lx_value *, objects.count);
    for (int i = 0; i < objects.count; i++)
        values[i] = object_to_value(evaluator, objects.items[i]);
    evaluator_ascend(evaluator);
    return values;
}

lx_value *object_to_value(struct evaluator *evaluator, const struct object *object) {
    lx_graph *graph = evaluator->graph;
    switch (object->kind) {
    case OBJECT_NONE: return lx_none(graph);
    case OBJECT_BOOL: return lx_bool(graph, object->integer != 0);
    case OBJECT_INTEGER: return integer_value(evaluator, object->integer);
    case OBJECT_MESSAGE:
    case OBJECT_STRING: return lx_string(graph, object->text);
    case OBJECT_TUPLE: return lx_tuple(graph, object->items.count, to_values(evaluator, object->items));
    case OBJECT_LIST: return lx_list(graph, object->items.count, to_values(evaluator, object->items));
    case OBJECT_SLICE: {
        lx_value **bounds = to_values(evaluator, object->items);
        return lx_slice(graph, bounds[0], bounds[1], bounds[2]);
    }
    case OBJECT_VALUE: evaluator_spend(evaluator, object_is_array(object) ? STEPS_PER_ARRAY : 0); return object->value;
    case OBJECT_WORD: return word_value(evaluator, object->text);
    default:
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "a %s cannot stand for an array or a number",
                       object_type_name(object));
    }
}

struct object *evaluator_call_word(struct evaluator *evaluator, const char *word, struct arguments arguments) {
    evaluator_spend(evaluator, STEPS_PER_WORD);
    evaluator_locate(evaluator);
    lx_value **values = to_values(evaluator, arguments.values);
    return object_from_value(evaluator,
                             lx_call(evaluator->graph, word, arguments.values.count, values, arguments.keywords.items));
}

struct object *evaluator_apply(struct evaluator *evaluator, const char *word, struct object *a, struct object *b,
                               struct object *c) {
    struct objects values = {(a != NULL) + (b != NULL) + (c != NULL), (struct object *[]){a, b, c}};
    return evaluator_call_word(evaluator, word, (struct arguments){.values = values});
}

static void settle(struct evaluator *evaluator, const struct object *number, void *out) {
    lx_status status = lx_concrete(evaluator->graph, number->value, out);
    if (status != LX_OK)
        fail_at_site(evaluator, status);
}

bool object_truth(struct evaluator *evaluator, struct object *object) {
    const struct object *condition = object_condition(evaluator, object);
    if (condition->kind == OBJECT_BOOL)
        return condition->integer != 0;
    bool truth;
    settle(evaluator, condition, &truth);
    return truth;
}

int64_t object_index(struct evaluator *evaluator, struct object *object) {
    bool numeric = object_is_value(object, LX_KIND_NUMBER) || object_is_value(object, LX_KIND_SCALAR) ||
                   (object_is_value(object, LX_KIND_ARRAY) && lx_value_length(object->value) == 0);
    if (numeric && lx_value_type(object->value) <= LX_U64)
        object = evaluator_apply(evaluator, "int", object, NULL, NULL);
    else if (!object_is_integer(object))
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "an integer is needed here, not a %s",
                       numeric ? "float" : object_type_name(object));
    if (object_is_integer(object) && (object->integer < INT64_MIN || object->integer > INT64_MAX))
        EVALUATOR_FAIL(evaluator, LX_OVERFLOW_ERROR, "this integer is too large for an index");
    int64_t index = (int64_t)object->integer;
    if (object->kind == OBJECT_VALUE)
        settle(evaluator, object, &index);
    return index;
}
