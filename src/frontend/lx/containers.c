/* Iterating and subscripting. */
#include "frontend/lx/evaluator.h"

#include <ctype.h>

/* The positions start, start + step, ... that a slice picks from a sequence. */
struct span {
    int64_t start, step, count;
};

struct objects object_items(struct evaluator *evaluator, struct object *object) {
    if (object_is_sequence(object))
        return object->items;
    struct objects items = {0};
    if (object->kind == OBJECT_DICT) {
        evaluator_spend(evaluator, object->items.count);
        for (int i = 0; i < object->items.count; i++)
            PUSH(evaluator->arena, items, object->items.items[i]->items.items[0]);
        return items;
    }
    if (object->kind == OBJECT_SET || object->kind == OBJECT_STRING)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "a %s cannot be iterated in .lx; use a tuple",
                       object_type_name(object));
    if (!object_is_array(object))
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "'%s' object is not iterable", object_type_name(object));
    int64_t rows = object_index(evaluator, evaluator_apply(evaluator, "len", object, NULL, NULL));
    evaluator_spend(evaluator, rows);
    for (int64_t row = 0; row < rows; row++)
        PUSH(evaluator->arena, items, object_get(evaluator, object, object_integer(evaluator, row)));
    return items;
}

static int64_t slice_bound(struct evaluator *evaluator, struct object *bound, int length, bool backward,
                           bool is_start) {
    int64_t least = -backward, most = length - backward;
    if (bound->kind == OBJECT_NONE)
        return is_start != backward ? least : most;
    int64_t position = object_index(evaluator, bound);
    position += position < 0 ? length : 0;
    return position < least ? least : position > most ? most : position;
}

static struct span slice_span(struct evaluator *evaluator, const struct object *slice, int length) {
    struct object **bounds = slice->items.items;
    int64_t step = bounds[2]->kind == OBJECT_NONE ? 1 : object_index(evaluator, bounds[2]);
    if (step == 0)
        EVALUATOR_FAIL(evaluator, LX_VALUE_ERROR, "slice step cannot be zero");
    int64_t start = slice_bound(evaluator, bounds[0], length, step < 0, true);
    int64_t reach = slice_bound(evaluator, bounds[1], length, step < 0, false) - start;
    bool empty = step < 0 ? reach >= 0 : reach <= 0;
    return (struct span){start, step, empty ? 0 : (reach + (step < 0 ? 1 : -1)) / step + 1};
}

static int item_position(struct evaluator *evaluator, const struct object *sequence, struct object *index) {
    int64_t position = object_index(evaluator, index), length = sequence->items.count;
    if (position < -length || position >= length)
        EVALUATOR_FAIL(evaluator, LX_INDEX_ERROR, "index %lld is out of range for a %s of length %lld",
                       (long long)position, object_type_name(sequence), (long long)length);
    return (int)(position < 0 ? position + length : position);
}

/* The position of a key among a dict's entries. An absent key, if it may be, has the position after the last. */
static int key_position(struct evaluator *evaluator, const struct object *dict, struct object *key, bool required) {
    enum { KEYS_PER_STEP = 64 };
    evaluator_spend(evaluator, dict->items.count / KEYS_PER_STEP);
    for (int i = 0; i < dict->items.count; i++) {
        struct object *other = dict->items.items[i]->items.items[0];
        if (object_is_integer(key) && object_is_integer(other)
                ? key->integer == other->integer
                : object_truth(evaluator, object_equal(evaluator, other, key)))
            return i;
    }
    if (required)
        EVALUATOR_FAIL(evaluator, LX_INDEX_ERROR, "the dict does not have this key");
    return dict->items.count;
}

struct object *object_get(struct evaluator *evaluator, struct object *object, struct object *index) {
    if (object->kind == OBJECT_WORD && same_text(object->text, "np.s_"))
        return index;
    if (object->kind == OBJECT_WORD && same_text(object->text, "np.index_exp")) {
        struct object *tuple = object_create(evaluator, (struct object){.kind = OBJECT_TUPLE});
        object_append(evaluator, tuple, index->kind == OBJECT_TUPLE ? index->items : (struct objects){1, &index});
        return tuple;
    }
    const char *getter =
        object->kind == OBJECT_WORD ? arena_format(evaluator->arena, "%s.__getitem__", object->text) : "";
    if (*getter && lx_word(getter) != LX_NO_WORD)
        return evaluator_apply(evaluator, getter, index, NULL, NULL);
    if (object->kind == OBJECT_METHOD && index->kind == OBJECT_STRING) { /* as in flags["C_CONTIGUOUS"] */
        char *name = arena_format(evaluator->arena, "%s", index->text);
        for (char *at = name; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        return object_attribute(evaluator, object, name);
    }
    if (object_class_name(object))
        return object_create(evaluator, (struct object){.kind = OBJECT_HINT});
    if (object->kind == OBJECT_DICT)
        return object->items.items[key_position(evaluator, object, index, true)]->items.items[1];
    if (object->kind == OBJECT_VALUE)
        return evaluator_apply(evaluator, "operator.getitem", object, index, NULL);
    if (!object_is_sequence(object))
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "'%s' object is not subscriptable", object_type_name(object));
    if (index->kind != OBJECT_SLICE)
        return object->items.items[item_position(evaluator, object, index)];
    struct span span = slice_span(evaluator, index, object->items.count);
    struct object *part = object_create(evaluator, (struct object){.kind = object->kind});
    for (int64_t i = 0; i < span.count; i++)
        object_append(evaluator, part, (struct objects){1, &object->items.items[span.start + i * span.step]});
    return part;
}

/* Replaces `count` items from `start` on. */
static void splice(struct evaluator *evaluator, struct object *list, int start, int count, struct objects items) {
    struct objects old = list->items;
    list->items = (struct objects){0};
    object_append(evaluator, list, (struct objects){start, old.items});
    object_append(evaluator, list, items);
    if (start + count < old.count)
        object_append(evaluator, list, (struct objects){old.count - start - count, old.items + start + count});
}

static void set_slice(struct evaluator *evaluator, struct object *list, const struct object *slice,
                      struct object *value) {
    struct span span = slice_span(evaluator, slice, list->items.count);
    if (span.step != 1)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "a list's slice with a step cannot be changed; use a loop");
    splice(evaluator, list, (int)span.start, (int)span.count,
           value ? object_items(evaluator, value) : (struct objects){0});
}

void object_set(struct evaluator *evaluator, struct object *object, struct object *index, struct object *value) {
    bool is_dict = object->kind == OBJECT_DICT;
    if (object->kind == OBJECT_VALUE && value) {
        evaluator_apply(evaluator, "operator.setitem", object, index, value);
    } else if (!is_dict && object->kind != OBJECT_LIST) {
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "'%s' object does not support item %s", object_type_name(object),
                       value ? "assignment" : "deletion");
    } else if (!is_dict && index->kind == OBJECT_SLICE) {
        set_slice(evaluator, object, index, value);
    } else {
        int at = is_dict ? key_position(evaluator, object, index, !value) : item_position(evaluator, object, index);
        struct object *item = is_dict ? object_pair(evaluator, OBJECT_TUPLE, index, value) : value;
        if (!value)
            splice(evaluator, object, at, 1, (struct objects){0});
        else if (at < object->items.count)
            object->items.items[at] = item;
        else
            PUSH(evaluator->arena, object->items, item);
    }
}
