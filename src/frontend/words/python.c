/* Python's operators and built-in functions. */
#include "frontend/numbers.h"
#include "frontend/words/prelude.h"

#include <string.h>

static lx_value *compare_dtypes(const struct call *call) {
    bool same = as_dtype(call->at[0], LX_F64) == as_dtype(call->at[1], LX_F64);
    return make_bool(call->builder, same == (call->variant == UFUNC_equal));
}

static bool equals_no_number(const lx_value *value) {
    return value->kind == LX_KIND_NONE || value->kind == LX_KIND_STRING;
}

static lx_value *operate(const struct call *call) {
    lx_value *a = call->at[0], *b = call->at[1];
    bool tests_equality = call->variant == UFUNC_equal || call->variant == UFUNC_not_equal;
    if (tests_equality && (a->kind == LX_KIND_DTYPE || b->kind == LX_KIND_DTYPE))
        return compare_dtypes(call);
    if (tests_equality && is_numeric(a) != is_numeric(b) && (equals_no_number(a) || equals_no_number(b))) {
        lx_value *numbers = is_numeric(a) ? a : b, *answer = make_bool(call->builder, call->variant == UFUNC_not_equal);
        return numbers->kind == LX_KIND_ARRAY
                   ? scalar_if_rank_zero(filled(call->builder, numbers->shape, LX_BOOL, answer))
                   : answer;
    }
    if (a->kind == LX_KIND_NUMBER && (!b || b->kind == LX_KIND_NUMBER))
        return operate_on_numbers(call->variant, a, b);
    return scalar_if_rank_zero(apply_ufunc(call->variant, a, b));
}

static lx_value *operate_in_place(const struct call *call) {
    if (call->at[0]->kind != LX_KIND_ARRAY)
        return operate(call);
    const char *spelling = arena_format(&call->builder->arena, "np.%s out", ufunc_name(call->variant));
    return WORD(spelling, call->at[0], call->at[1], call->at[0]);
}

static lx_value *getitem(const struct call *call) {
    lx_value *object = call->at[0];
    if (is_sequence(object) && is_index(call->at[1])) {
        int64_t at = concrete_int(call->at[1]);
        if (at < -object->count || at >= object->count)
            fail(LX_INDEX_ERROR, "%s index out of range", python_type_name(object));
        return object->items[at < 0 ? at + object->count : at];
    }
    if (object->kind != LX_KIND_ARRAY && object->kind != LX_KIND_SCALAR)
        fail(LX_TYPE_ERROR, "'%s' object is not subscriptable", python_type_name(object));
    lx_value *part = get_item(object, call->at[1]);
    return object->is_iterator ? detached(part, part->kind) : part;
}

static lx_value *repeated_to_fill(lx_value *values, struct exprs shape) {
    lx_graph *builder = values->builder;
    require_that(builder, expr_or(is_positive(element_count(values)), equals(exprs_product(builder->pool, shape), 0)),
                 LX_UNSUPPORTED, "an empty array cannot be repeated to fill .flat");
    return shape.count && rank_of(values) ? WORD("np.resize", values, make_shape(builder, shape)) : values;
}

static lx_value *setitem(const struct call *call) {
    if (call->at[0]->kind != LX_KIND_ARRAY)
        fail(LX_TYPE_ERROR, "'%s' object does not support item assignment", python_type_name(call->at[0]));
    lx_value *array = call->at[0], *value = call->at[2];
    if (array->is_iterator && (is_sequence(value) || rank_of(value)))
        value = repeated_to_fill(as_type(value, array->type), get_item(array, call->at[1])->shape);
    set_item(array, call->at[1], value, OP_NONE, 0);
    return NULL;
}

static lx_value *length(const struct call *call) {
    lx_value *object = call->at[0];
    if (is_sequence(object))
        return make_int(call->builder, object->count);
    if (object->kind == LX_KIND_STRING)
        return make_int(call->builder, strlen(object->string));
    if (object->kind != LX_KIND_ARRAY || rank_of(object) == 0)
        fail(LX_TYPE_ERROR, "this '%s' has no len()", python_type_name(object));
    return make_number(call->builder, size_along(object, 0));
}

static lx_value *to_index(const struct call *call) {
    return make_number(call->builder, as_index(call->at[0]));
}

static lx_value *to_bool(const struct call *call) {
    return make_number(call->builder, truth_of(call->at[0]));
}

static lx_value *to_number(const struct call *call) {
    lx_value *value = call->at[0];
    lx_type type = call->variant;
    if (value->kind == LX_KIND_STRING && type == LX_F64) {
        const char *text = value->string + (*value->string == '-' || *value->string == '+');
        bool infinite = strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0;
        if (!infinite && strcasecmp(text, "nan") != 0)
            fail(LX_UNSUPPORTED, "float() reads only the strings 'inf' and 'nan'; write the number itself");
        double number = infinite ? __builtin_inf() : __builtin_nan("");
        return make_float(call->builder, *value->string == '-' ? -number : number);
    }
    if (!is_numeric(value))
        fail(LX_TYPE_ERROR, "%s() needs a number, not '%s'", call->name, python_type_name(value));
    value = python_number(value);
    if (type == LX_I64 && is_integer(value->type))
        return value;
    value = type == LX_I64 ? settled_if_logarithm(value) : value;
    lx_value *number = python_number(as_type(value, type)), *imaginary = named(call, "imag");
    return imaginary ? python_number(apply_binary(OP_COMPLEX, WORD("float", value), WORD("float", imaginary))) : number;
}

/* Python gives one of the two objects, so its type may depend on the values. Here the type is one that holds both. */
static lx_value *extreme_of_two(enum op op, lx_value *a, lx_value *b) {
    lx_graph *builder = a->builder;
    lx_value *beyond = WORD(op == OP_MIN ? "operator.lt" : "operator.gt", b, a);
    struct expr *takes_second = truth_of(beyond);
    if (is_constant(takes_second))
        return takes_second->value ? b : a;
    bool whole = !is_inexact(a->type) && !is_inexact(b->type), python = true;
    for (int i = 0; i < 2; i++) {
        lx_value *number = i ? a : b, *other = i ? b : a;
        python &= other->kind == LX_KIND_NUMBER ||
                  (whole && number->kind == LX_KIND_NUMBER &&
                   (other->type == LX_BOOL || !is_value(number_fits(number, other->type), true)));
    }
    if (python && whole && (a->type != LX_BOOL || b->type != LX_BOOL) && !a->wide && !b->wide)
        return make_number(builder,
                           expr_apply(op, LX_I64, as_index(python_number(a)), as_index(python_number(b)), NULL));
    lx_value *chosen = whole ? apply_binary(op, a, b) : apply_where(beyond, b, a);
    return python ? python_number(chosen) : scalar_if_rank_zero(chosen);
}

static lx_value *extreme(const struct call *call) {
    lx_value *items = call->at[0]->count == 1 ? call->at[0]->items[0] : call->at[0], *fallback = named(call, "default");
    if (items->kind == LX_KIND_ARRAY && rank_of(items) == 1 && !fallback && !is_inexact(items->type))
        return WORD(call->variant == OP_MIN ? "np.min" : "np.max", items);
    if (items->kind == LX_KIND_ARRAY && rank_of(items) == 1 && !fallback) {
        require_that(call->builder, is_positive(size_along(items, 0)), LX_VALUE_ERROR, "%s() of an empty array",
                     call->name);
        lx_value *first = pick_axis(items, 0, fixed(call->builder, 0));
        lx_value *best = WORD(call->variant == OP_MIN ? "np.nanmin" : "np.nanmax", items);
        return scalar_if_rank_zero(apply_where(nan_mask(first), first, best));
    }
    items = as_sequence(items);
    if (items->count == 0 && !fallback)
        fail(LX_VALUE_ERROR, "%s() of an empty sequence", call->name);
    lx_value *best = items->count ? items->items[0] : fallback;
    for (int i = 1; i < items->count; i++)
        best = extreme_of_two(call->variant, best, items->items[i]);
    return best;
}

static struct expr *rows_of(const struct call *call) {
    if (call->at[0]->kind != LX_KIND_ARRAY || rank_of(call->at[0]) == 0)
        fail(LX_TYPE_ERROR, "%s() cannot go through this '%s'", call->name, python_type_name(call->at[0]));
    return size_along(call->at[0], 0);
}

/* With no rows Python gives `start` itself. Where only the contents can tell, a scalar that equals it must do. */
static lx_value *sum_rows(const struct call *call) {
    struct expr *is_empty = equals(rows_of(call), 0);
    lx_value *array = call->at[0], *start = as_operand(call->at[1]);
    if (rank_of(array) > 1 ? settle_int(call->builder, is_empty) : is_surely(call->builder, is_empty))
        return call->at[1];
    return WORD("np.add", start, reduce_axes(OP_ADD, as_type(array, common_type(VALUES(array, start))), axis_bit(0)));
}

static lx_value *test_rows(const struct call *call) {
    struct expr *rows = rows_of(call);
    require_that(call->builder, expr_equal(element_count(call->at[0]), rows), LX_VALUE_ERROR,
                 "The truth value of a row that does not have exactly one element is ambiguous. Use a.%s()",
                 call->name);
    return WORD("bool", reduce_all(call->variant, as_type(call->at[0], LX_BOOL)));
}

static lx_value *check(const struct call *call) {
    static const lx_status statuses[] = {LX_VALUE_ERROR, LX_INDEX_ERROR,         LX_TYPE_ERROR,    LX_UNSUPPORTED,
                                         LX_MISMATCH,    LX_ZERO_DIVISION_ERROR, LX_OVERFLOW_ERROR};
    lx_status status = statuses[CHOICE(call->at[2], "kind", "value", "index", "type", "unsupported", "mismatch",
                                       "zero division", "overflow")];
    if (call->at[1]->kind != LX_KIND_STRING)
        fail(LX_TYPE_ERROR, "the message must be a str");
    lx_value *holds = rank_of(call->at[0]) ? WORD("np.all", call->at[0]) : call->at[0];
    require_that(call->builder, truth_of(holds), status, "%s", call->at[1]->string);
    return NULL;
}

#define ARITHMETIC(name, in_place, ufunc)                                                                              \
    ROW("operator." name, "a, b", operate, ufunc), ROW("operator." in_place, "a, b", operate_in_place, ufunc)

static const struct word words[] = {
    ROW("operator.getitem", "a, index", getitem),
    ROW("operator.setitem", "a, index, value", setitem),
    ARITHMETIC("add", "iadd", UFUNC_add),
    ARITHMETIC("sub", "isub", UFUNC_subtract),
    ARITHMETIC("mul", "imul", UFUNC_multiply),
    ARITHMETIC("truediv", "itruediv", UFUNC_divide),
    ARITHMETIC("floordiv", "ifloordiv", UFUNC_floor_divide),
    ARITHMETIC("mod", "imod", UFUNC_remainder),
    ARITHMETIC("pow", "ipow", UFUNC_power),
    ARITHMETIC("lshift", "ilshift", UFUNC_left_shift),
    ARITHMETIC("rshift", "irshift", UFUNC_right_shift),
    ARITHMETIC("and_", "iand", UFUNC_bitwise_and),
    ARITHMETIC("or_", "ior", UFUNC_bitwise_or),
    ARITHMETIC("xor", "ixor", UFUNC_bitwise_xor),
    ROW("operator.eq", "a, b", operate, UFUNC_equal),
    ROW("operator.ne", "a, b", operate, UFUNC_not_equal),
    ROW("operator.lt", "a, b", operate, UFUNC_less),
    ROW("operator.le", "a, b", operate, UFUNC_less_equal),
    ROW("operator.gt", "a, b", operate, UFUNC_greater),
    ROW("operator.ge", "a, b", operate, UFUNC_greater_equal),
    ROW("operator.neg", "a", operate, UFUNC_negative),
    ROW("operator.pos", "a", operate, UFUNC_positive),
    ROW("operator.invert", "a", operate, UFUNC_invert),
    ROW("operator.index", "a", to_index),
    ROW("abs", "x", operate, UFUNC_absolute),
    ROW("len", "obj", length),
    ROW("bool", "x=False", to_bool),
    ROW("int", "x=0", to_number, LX_I64),
    ROW("float", "x=0", to_number, LX_F64),
    ROW("complex", "real=0, imag=None", to_number, LX_C128),
    ROW("min", "*items, default=None", extreme, OP_MIN),
    ROW("max", "*items, default=None", extreme, OP_MAX),
    ROW("sum", "array, start=0", sum_rows),
    ROW("any", "array", test_rows, OP_OR),
    ROW("all", "array", test_rows, OP_AND),
    ROW("lazix.check", "condition, message, kind='value'", check),
};
SECTION(python);
