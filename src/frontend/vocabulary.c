#include "frontend/vocabulary.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/promote.h"
#include "frontend/ragged/calls.h"
#include "frontend/reshape.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"

#include <stdlib.h>
#include <string.h>

// clang-format off
#define SECTIONS(X) \
    X(python) X(math) X(attributes) X(creation) X(axes) X(reshaping) X(joining) X(repeating) X(gathers) X(masks) \
    X(diagonals) X(einsum) X(ufuncs) X(arithmetic) X(statistics) X(sorting) X(sets) X(ragged)
// clang-format on

#define DECLARE_SECTION(name) extern const struct section name##_section;
#define LIST_SECTION(name) &name##_section,
SECTIONS(DECLARE_SECTION)
static const struct section *const sections[] = {SECTIONS(LIST_SECTION)};

struct signature {
    const struct word *word;
    int count, positional;
    int rest; /* the parameter that takes any further positional arguments, or -1 */
    struct parameter {
        const char *name;
        lx_value *fallback; /* NULL if the argument must be given */
    } parameters[MAX_WORD_PARAMETERS];
};

static const struct word *find_word(const char *name) {
    for (int section = 0; name && section < COUNT(sections); section++)
        for (int row = 0; row < sections[section]->count; row++)
            if (strcmp(sections[section]->words[row].name, name) == 0)
                return &sections[section]->words[row];
    return NULL;
}

lx_word_kind lx_word(const char *name) {
    const struct word *word = find_word(name);
    return !word ? LX_NO_WORD : word->kind ? word->kind : LX_WORD_FUNCTION;
}

bool lx_word_at(int row, const char **name, const char **signature) {
    for (int section = 0; row >= 0 && section < COUNT(sections); row -= sections[section++]->count) {
        if (row >= sections[section]->count)
            continue;
        *name = sections[section]->words[row].name;
        *signature = sections[section]->words[row].signature;
        return true;
    }
    return false;
}

static lx_value *read_default(lx_graph *builder, char *text) {
    if (*text == 'N')
        return make_value(builder, LX_KIND_NONE);
    if (*text == 'T' || *text == 'F')
        return make_bool(builder, *text == 'T');
    if (*text != '\'')
        return make_int(builder, strtol(text, NULL, 10));
    text[strlen(text) - 1] = 0;
    return make_string(builder, text + 1);
}

static const struct signature *signature_of(lx_graph *builder, const char *name) {
    void **known = table_slot(&builder->words, name, strlen(name));
    if (*known)
        return *known;
    struct signature *signature = NEW(&builder->arena, struct signature, 1);
    *signature = (struct signature){find_word(name), .rest = -1};
    if (!signature->word)
        fail(LX_UNSUPPORTED, "%s is not in lazix's vocabulary", name);
    char *text = arena_format(&builder->arena, "%s", signature->word->signature), *left;
    bool positional = true;
    for (char *item = strtok_r(text, ", ", &left); item; item = strtok_r(NULL, ", ", &left)) {
        if (*item == '*') {
            positional = false;
            if (!*++item)
                continue;
            signature->rest = signature->count;
        }
        char *fallback = strchr(item, '=');
        if (fallback)
            *fallback++ = 0;
        signature->parameters[signature->count++] =
            (struct parameter){item, fallback ? read_default(builder, fallback) : NULL};
        signature->positional += positional;
    }
    return *known = signature;
}

static int place_of(const struct signature *signature, const char *parameter) {
    for (int i = 0; i < signature->count; i++)
        if (strcmp(signature->parameters[i].name, parameter) == 0)
            return i;
    return -1;
}

lx_value *named(const struct call *call, const char *parameter) {
    int place = place_of(call->signature, parameter);
    return place < 0 ? NULL : call->at[place];
}

static void fill_defaults(struct call *call) {
    for (int i = 0; i < call->signature->count; i++) {
        const struct parameter *parameter = &call->signature->parameters[i];
        if (!call->at[i] && !(call->at[i] = parameter->fallback))
            fail(LX_TYPE_ERROR, "%s() needs a value for '%s'", call->name, parameter->name);
        if (call->at[i]->kind == LX_KIND_NONE && parameter->fallback && parameter->fallback->kind == LX_KIND_NONE)
            call->at[i] = NULL;
    }
}

static void bind(struct call *call, int count, lx_value *const *arguments, const char *const *keywords) {
    const struct signature *signature = call->signature;
    LIST(lx_value *) rest = {0};
    for (int i = 0, position = 0; i < count; i++) {
        const char *keyword = keywords ? keywords[i] : NULL;
        if (!keyword && position == signature->rest) {
            PUSH(&call->builder->arena, rest, arguments[i]);
            continue;
        }
        int place = keyword ? place_of(signature, keyword) : position++;
        if (keyword && (place < 0 || place == signature->rest))
            fail(LX_UNSUPPORTED, "%s() has no parameter '%s' in lazix; it takes (%s)", call->name, keyword,
                 signature->word->signature);
        if (!keyword && place >= signature->positional)
            fail(LX_TYPE_ERROR, "%s() was given too many arguments; it takes (%s)", call->name,
                 signature->word->signature);
        if (call->at[place])
            fail(LX_TYPE_ERROR, "%s() got two values for '%s'", call->name, signature->parameters[place].name);
        call->at[place] = arguments[i];
    }
    if (signature->rest >= 0)
        call->at[signature->rest] = make_sequence(call->builder, LX_KIND_TUPLE, rest.count, rest.items);
    fill_defaults(call);
}

/* A ufunc's `where` says which elements of `out` change. A reduction's comes after `initial`, and is its own affair. */
static lx_value *store_out(const struct call *call, lx_value *out, lx_value *result) {
    lx_graph *builder = call->builder;
    lx_value *casting = named(call, "casting"), *where = casting ? named(call, "where") : NULL;
    out = out->kind == LX_KIND_TUPLE && out->count == 1 ? out->items[0] : out;
    if (out->kind != LX_KIND_ARRAY)
        fail(LX_TYPE_ERROR, "out must be an array, not '%s'", python_type_name(out));
    bool reduces = place_of(call->signature, "dtype") >= 0 || place_of(call->signature, "keepdims") >= 0;
    require_cast(builder, result->type, out->type,
                 casting   ? as_casting(casting)
                 : reduces ? CASTING_UNSAFE
                           : CASTING_SAME_KIND);
    result = as_type(as_array(result), out->type);
    if (where)
        result = apply_where(where, result, out);
    struct expr *fits = is_ufunc_call(call) && rank_of(result) <= rank_of(out)
                            ? broadcasts_to(builder, result->shape, out->shape)
                            : shapes_match(builder, result->shape, out->shape);
    require_that(builder, fits, LX_VALUE_ERROR, "output operand with shape %S doesn't match the result's shape %S",
                 out->shape, result->shape);
    store_whole(out, result);
    return out;
}

/* Unless a builder has said otherwise, NumPy lays out a new array in the order of the arguments. */
static void note_order(const struct call *call, lx_value *result) {
    for (int i = 0; is_sequence(result) && i < result->count; i++)
        note_order(call, result->items[i]);
    if (result->kind != LX_KIND_ARRAY || result->storage->c_order)
        return;
    struct expr *holds = expr_bool(call->builder->pool, true);
    for (int i = 0; i < call->signature->count && result->storage->node->shape.count > 1; i++)
        if (call->at[i])
            holds = expr_and(holds, keeps_c_order(call->at[i]));
    result->storage->c_order = holds;
}

lx_value *build_call(const struct call *call) {
    lx_value *result = call->signature->word->build(call), *out = named(call, "out");
    if (!result)
        return make_value(call->builder, LX_KIND_NONE);
    if (out)
        return store_out(call, out, result);
    note_order(call, result);
    return result;
}

bool is_ufunc_call(const struct call *call) {
    return place_of(call->signature, "casting") >= 0 && place_of(call->signature, "where") >= 0 &&
           place_of(call->signature, "out") >= 0;
}

lx_value *call_word(lx_graph *builder, const char *name, int count, lx_value *const *arguments,
                    const char *const *keywords) {
    const struct signature *signature = signature_of(builder, name);
    struct call call = {builder, signature->word->name, signature->word->variant, signature, {0}};
    bind(&call, count, arguments, keywords);
    return is_ragged_call(&call) ? build_ragged_call(&call) : build_call(&call);
}

lx_value *call_spelled(const char *spelling, int count, lx_value *const *arguments) {
    lx_graph *builder = arguments[0]->builder;
    const char *keywords[MAX_WORD_PARAMETERS] = {0};
    char *name = arena_format(&builder->arena, "%s", spelling), *space;
    for (int at = count - 1; (space = strrchr(name, ' ')); at--) {
        *space = 0;
        keywords[at] = space + 1;
    }
    return call_word(builder, name, count, arguments, keywords);
}
