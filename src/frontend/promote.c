#include "frontend/promote.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/vocabulary.h"

#include <string.h>

static const char *const casting_names[] = {"no", "safe", "same_kind", "unsafe", "equiv", NULL};

/* Bool, integer, float, complex. */
static int category(lx_type type) {
    enum type_class class = types[type].class;
    return class <= CLASS_SIGNED ? (int)class : (int)class - 1;
}

static bool is_safe_cast(lx_type from, lx_type to) {
    int from_size = types[from].size, to_size = types[to].size;
    if (from == to || from == LX_BOOL)
        return true;
    if (category(from) > category(to))
        return false;
    if (is_complex(to))
        return is_complex(from) ? from_size < to_size : is_safe_cast(from, part_type(to));
    if (is_integer(to))
        return from_size < to_size && (is_signed(to) || !is_signed(from));
    return from_size < to_size || to == LX_F64;
}

lx_type promote_types(lx_type a, lx_type b) {
    static const lx_type ladder[] = {LX_I16, LX_I32, LX_I64, LX_F16, LX_F32, LX_F64, LX_C64};
    if (is_safe_cast(a, b))
        return b;
    if (is_safe_cast(b, a))
        return a;
    for (int rung = 0; rung < COUNT(ladder); rung++)
        if (is_safe_cast(a, ladder[rung]) && is_safe_cast(b, ladder[rung]))
            return ladder[rung];
    return LX_C128;
}

/* A Python number takes the array's type if that is of its kind, and otherwise the default type of its own kind. */
static lx_type promote_weak(lx_type strong, lx_type weak) {
    if (category(weak) <= category(strong))
        return strong;
    if (is_complex(weak) && is_float(strong))
        return promote_types(strong, LX_C64);
    return is_integer(weak) ? LX_I64 : weak;
}

lx_type common_type(int count, lx_value *const *values) {
    lx_type type = LX_BOOL;
    /* Widest kind first: int8, uint8 and float16 give float16, though the first two alone give int16. */
    for (int kind = category(LX_C128); kind > 0; kind--)
        for (int i = 0; i < count; i++)
            if (values[i]->kind != LX_KIND_NUMBER && category(values[i]->type) == kind)
                type = promote_types(type, values[i]->type);
    for (int i = 0; i < count; i++)
        if (values[i]->kind == LX_KIND_NUMBER)
            type = promote_weak(type, values[i]->type);
    return type;
}

lx_type inexact_type(lx_type type) {
    return is_inexact(type) ? type : promote_types(type, LX_F16);
}

bool can_cast(lx_type from, lx_type to, enum casting casting) {
    if (casting == CASTING_NO)
        return from == to;
    if (casting == CASTING_UNSAFE || is_safe_cast(from, to))
        return true;
    bool loses_sign = is_signed(from) && types[to].class == CLASS_UNSIGNED;
    return casting == CASTING_SAME_KIND && category(from) <= category(to) && !loses_sign;
}

enum casting as_casting(lx_value *value) {
    int choice = as_choice(value, "casting", casting_names);
    return choice > CASTING_UNSAFE ? CASTING_NO : (enum casting)choice;
}

void require_cast(lx_graph *builder, lx_type from, lx_type to, enum casting casting) {
    if (!can_cast(from, to, casting))
        reject(builder, LX_TYPE_ERROR,
               "Cannot cast array data from dtype('%t') to dtype('%t') according to the rule '%s'", from, to,
               casting_names[casting]);
}

static bool names_type(const char *name, lx_type type) {
    static const char letters[] = "?bhilBHILe fdFD  ";
    static const char *const python_names[LX_TYPE_COUNT] = {
        [LX_I64] = "int", [LX_F64] = "float", [LX_C128] = "complex"};
    if (strcmp(name, types[type].numpy_name) == 0 || (python_names[type] && strcmp(name, python_names[type]) == 0))
        return true;
    name += *name == '<' || *name == '=' || *name == '|';
    if (letters[type] == ' ' || !*name)
        return false;
    if (!name[1])
        return *name == letters[type] || (type == LX_I64 && *name == 'q') || (type == LX_U64 && *name == 'Q');
    const char *size = types[type].size == 16 ? "16" : (char[]){(char)('0' + types[type].size), 0};
    return *name == "biufc"[types[type].class] && strcmp(name + 1, size) == 0;
}

lx_type as_dtype(lx_value *value, lx_type otherwise) {
    if (!value)
        return otherwise;
    if (value->kind == LX_KIND_DTYPE)
        return value->type;
    if (value->kind != LX_KIND_STRING)
        fail(LX_TYPE_ERROR, "Cannot interpret a '%s' as a data type", python_type_name(value));
    for (lx_type type = 0; type < LX_TYPE_COUNT; type++)
        if (names_type(value->string, type))
            return type;
    const char *alias = arena_format(&value->builder->arena, "np.%s", value->string);
    if (lx_word(alias) != LX_WORD_DTYPE)
        fail(LX_UNSUPPORTED, "data type '%s' not understood; lazix has bools and numbers, in the machine's byte order",
             value->string);
    return call_word(value->builder, alias, 0, NULL, NULL)->type;
}

wide_int lowest_integer(lx_type type) {
    return is_signed(type) ? -highest_integer(type) - 1 : 0;
}

wide_int highest_integer(lx_type type) {
    return ((wide_int)1 << (8 * types[type].size - is_signed(type))) - 1;
}
