/* Python's math module, on numbers that may be known only at run time. */
#include "frontend/numbers.h"
#include "frontend/words/prelude.h"

static lx_value *real_number(const struct call *call, lx_value *value) {
    if (!is_numeric(value) || is_complex(value->type))
        fail(LX_TYPE_ERROR, "%s() needs a real number, not '%s'", call->name, python_type_name(value));
    return WORD("float", value);
}

/* `y` is NULL for a function of one number. Of constants the result is one too, and the very one that Python gives. */
static lx_value *computed(enum ufunc ufunc, lx_value *x, lx_value *y) {
    lx_value *result = python_number(apply_ufunc(ufunc, x, y));
    double number;
    if (!lx_value_constant(x, &number) || (y && !lx_value_constant(y, &number)))
        return result;
    concrete_element(result, &number);
    return make_float(x->builder, number);
}

static struct expr *holds_for_both(enum ufunc test, bool wanted, lx_value *x, lx_value *y) {
    struct expr *holds = truth_of(apply_ufunc(test, x, NULL));
    holds = wanted ? holds : expr_not(holds);
    return y ? expr_and(holds, holds_for_both(test, wanted, y, NULL)) : holds;
}

/* Python raises where a NaN or an infinity appears that was not among the operands. */
static lx_value *checked(enum ufunc ufunc, lx_value *x, lx_value *y) {
    lx_graph *builder = x->builder;
    lx_value *result = computed(ufunc, x, y);
    struct expr *invalid = expr_and(truth_of(nan_mask(result)), holds_for_both(UFUNC_isnan, false, x, y));
    struct expr *infinite = expr_and(truth_of(WORD("np.isinf", result)), holds_for_both(UFUNC_isfinite, true, x, y));
    struct expr *is_pole = ufunc == UFUNC_power ? expr_not(truth_of(x))
                                                : expr_bool(builder->pool, ufunc >= UFUNC_log && ufunc <= UFUNC_log1p);
    require_that(builder, expr_not(expr_or(invalid, expr_and(infinite, is_pole))), LX_VALUE_ERROR, "math domain error");
    require_that(builder, expr_not(expr_and(infinite, expr_not(is_pole))), LX_OVERFLOW_ERROR, "math range error");
    return result;
}

static lx_value *partial_function(const struct call *call) {
    lx_value *x = real_number(call, call->at[0]);
    return checked(call->variant, x, call->at[1] ? real_number(call, call->at[1]) : NULL);
}

static lx_value *total_function(const struct call *call) {
    lx_value *x = real_number(call, call->at[0]);
    return computed(call->variant, x, call->at[1] ? real_number(call, call->at[1]) : NULL);
}

static lx_value *test(const struct call *call) {
    return WORD("bool", apply_ufunc(call->variant, real_number(call, call->at[0]), NULL));
}

static lx_value *logarithm(const struct call *call) {
    lx_value *natural = checked(UFUNC_log, real_number(call, call->at[0]), NULL);
    return call->at[1] ? WORD("operator.truediv", natural, checked(UFUNC_log, real_number(call, call->at[1]), NULL))
                       : natural;
}

static lx_value *distance(const struct call *call) {
    lx_value *length = make_float(call->builder, 0);
    for (int i = 0; i < call->at[0]->count; i++)
        length = computed(UFUNC_hypot, length, real_number(call, call->at[0]->items[i]));
    return length;
}

static lx_value *rounded(const struct call *call) {
    lx_value *number = call->at[0];
    return is_index(number) ? WORD("operator.pos", WORD("int", number))
                            : WORD("int", apply_ufunc(call->variant, real_number(call, number), NULL));
}

#define FUNCTION(name, build) ROW("math." #name, "x", build, UFUNC_##name)

static const struct word words[] = {
    FUNCTION(sqrt, partial_function),
    FUNCTION(exp, partial_function),
    FUNCTION(exp2, partial_function),
    FUNCTION(expm1, partial_function),
    FUNCTION(log2, partial_function),
    FUNCTION(log10, partial_function),
    FUNCTION(log1p, partial_function),
    FUNCTION(sin, partial_function),
    FUNCTION(cos, partial_function),
    FUNCTION(tan, partial_function),
    FUNCTION(sinh, partial_function),
    FUNCTION(cosh, partial_function),
    ROW("math.asin", "x", partial_function, UFUNC_arcsin),
    ROW("math.acos", "x", partial_function, UFUNC_arccos),
    ROW("math.atan", "x", total_function, UFUNC_arctan),
    ROW("math.radians", "x", total_function, UFUNC_deg2rad),
    ROW("math.degrees", "x", total_function, UFUNC_rad2deg),
    FUNCTION(tanh, total_function),
    FUNCTION(erf, total_function),
    FUNCTION(fabs, total_function),
    FUNCTION(floor, rounded),
    FUNCTION(ceil, rounded),
    FUNCTION(trunc, rounded),
    FUNCTION(isnan, test),
    FUNCTION(isinf, test),
    FUNCTION(isfinite, test),
    ROW("math.log", "x, base=None", logarithm),
    ROW("math.pow", "x, y", partial_function, UFUNC_power),
    ROW("math.fmod", "x, y", partial_function, UFUNC_fmod),
    ROW("math.copysign", "x, y", total_function, UFUNC_copysign),
    ROW("math.atan2", "y, x", total_function, UFUNC_arctan2),
    ROW("math.hypot", "*coordinates", distance),
};
SECTION(math);
