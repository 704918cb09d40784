/* Elementwise operations, with NumPy's meaning where ONNX's differs or is undefined. */
#include "export/exporter.h"

#include <math.h>
#include <string.h>

struct tensor cast(struct exporter *exporter, struct tensor x, lx_type type) {
    if (x.type == type)
        return x;
    if (is_complex(x.type) || is_complex(type))
        refuse(exporter, "a cast to or from a complex type");
    const char *options = type == LX_F8E4M3FN || type == LX_F8E5M2 ? " saturate=0" : "";
    return EMIT(type, FORMAT("Cast to=%d%s", types[type].onnx_code, options), x);
}

static bool is_operator(const char *spelling, const char *name) {
    return strcspn(spelling, " ") == strlen(name) && strncmp(spelling, name, strlen(name)) == 0;
}

static bool takes(const char *spelling, lx_type type) {
    if (type == LX_BF16)
        return !is_operator(spelling, "Compress") && !is_operator(spelling, "Expand");
    return (type != LX_F8E4M3FN && type != LX_F8E5M2) || is_operator(spelling, "Cast") ||
           is_operator(spelling, "BitCast");
}

struct tensor emit_node(struct exporter *exporter, const char *spelling, lx_type type, struct tensors inputs) {
    if (takes(spelling, type))
        return write_node(&exporter->writer, spelling, type, inputs, 1);
    for (int i = 0; i < inputs.count; i++)
        if (inputs.items[i].type == type)
            inputs.items[i] = cast(exporter, inputs.items[i], LX_F32);
    return cast(exporter, write_node(&exporter->writer, spelling, LX_F32, inputs, 1), type);
}

struct tensor bitcast(struct exporter *exporter, struct tensor x, lx_type type) {
    if (x.type == type || (!is_float(x.type) && !is_float(type)))
        return cast(exporter, x, type);
    require_opset(&exporter->writer, 26);
    return EMIT(type, FORMAT("BitCast to=%d", types[type].onnx_code), x);
}

struct tensor is_nan(struct exporter *exporter, struct tensor x) {
    return EMIT(LX_BOOL, "IsNaN", is_narrow_float(x.type) ? cast(exporter, x, LX_F32) : x);
}

static struct tensor negative(struct exporter *exporter, struct tensor x) {
    return APPLY(OP_LESS, x, NUMBER(x.type, 0));
}

static struct tensor is_equal(struct exporter *exporter, struct tensor x, double value) {
    return APPLY(OP_EQUAL, x, NUMBER(x.type, value));
}

static struct tensor where(struct exporter *exporter, struct tensor condition, struct tensor a, struct tensor b) {
    if (a.type == LX_I16 || a.type == LX_U16 || a.type == LX_U32 || a.type == LX_U64 || a.type == LX_I8)
        return cast(exporter, where(exporter, condition, cast(exporter, a, LX_I64), cast(exporter, b, LX_I64)), a.type);
    struct tensor chosen = EMIT(a.type, "Where", condition, a, b);
    if (!is_float(a.type) || a.sign != ANY_SIGN)
        return chosen;
    /* ONNX Runtime's Where turns -0 in its first choice into +0, so a zero passes through it as an infinity. */
    struct tensor one = NUMBER(a.type, 1), inverse = APPLY(OP_DIVIDE, one, a);
    inverse = EMIT(a.type, "Where", condition, inverse, APPLY(OP_DIVIDE, one, b));
    return EMIT(a.type, "Where", cast(exporter, chosen, LX_BOOL), chosen, APPLY(OP_DIVIDE, one, inverse));
}

static struct tensor on_bools(struct exporter *exporter, enum op op, const struct tensor *x) {
    switch (op) {
    case OP_ADD:
    case OP_MAX:
    case OP_OR: return EMIT(LX_BOOL, "Or", x[0], x[1]);
    case OP_MULTIPLY:
    case OP_MIN:
    case OP_AND: return EMIT(LX_BOOL, "And", x[0], x[1]);
    case OP_XOR: return EMIT(LX_BOOL, "Xor", x[0], x[1]);
    case OP_NOT: return EMIT(LX_BOOL, "Not", x[0]);
    case OP_ABS: return x[0];
    case OP_EQUAL: return EMIT(LX_BOOL, "Equal", x[0], x[1]);
    case OP_LESS: return APPLY(OP_AND, APPLY(OP_NOT, x[0]), x[1]);
    case OP_LESS_EQUAL: return APPLY(OP_OR, APPLY(OP_NOT, x[0]), x[1]);
    case OP_SELECT: return APPLY(OP_OR, APPLY(OP_AND, x[0], x[1]), APPLY(OP_AND, APPLY(OP_NOT, x[0]), x[2]));
    default: refuse(exporter, "%s on bools", ops[op].name);
    }
}

/* ONNX's integer division rounds towards zero, and traps on 0 and on the least integer over -1. */
static struct tensor divide_integers(struct exporter *exporter, enum op op, struct tensor a, struct tensor b) {
    struct tensor divisor = b, one = NUMBER(a.type, 1), traps = {0};
    if (b.sign != POSITIVE) {
        traps = is_equal(exporter, b, 0);
        if (is_signed(b.type) && b.sign == ANY_SIGN)
            traps = APPLY(OP_OR, traps, is_equal(exporter, b, -1));
        divisor = where(exporter, traps, one, b);
    }
    if (op == OP_MODULO)
        return EMIT(a.type, "Mod", a, divisor);
    struct tensor quotient = EMIT(a.type, "Div", a, divisor);
    if (is_signed(a.type) && (a.sign == ANY_SIGN || b.sign == ANY_SIGN)) {
        struct tensor truncated = APPLY(OP_SUBTRACT, a, APPLY(OP_MULTIPLY, quotient, divisor));
        struct tensor exact = APPLY(OP_EQUAL, truncated, EMIT(a.type, "Mod", a, divisor));
        quotient = APPLY(OP_SUBTRACT, quotient, cast(exporter, APPLY(OP_NOT, exact), a.type));
    }
    return traps.name ? where(exporter, traps, APPLY(OP_MULTIPLY, a, b), quotient) : quotient;
}

/* BitShift takes only unsigned types, and counts below their width. */
static struct tensor shift(struct exporter *exporter, enum op op, struct tensor a, struct tensor b) {
    lx_type bits = integer_type(types[a.type].size, false);
    struct tensor count = cast(exporter, b, bits), width = NUMBER(bits, 8 * types[bits].size);
    struct tensor signs = {0};
    if (op == OP_SHIFT_RIGHT && is_signed(a.type)) {
        signs = APPLY(OP_NEGATE, cast(exporter, negative(exporter, a), a.type));
        a = APPLY(OP_XOR, a, signs);
    }
    struct tensor shifted = EMIT(bits, op == OP_SHIFT_LEFT ? "BitShift direction=LEFT" : "BitShift direction=RIGHT",
                                 cast(exporter, a, bits), EMIT(bits, "Mod", count, width));
    shifted = cast(exporter, APPLY(OP_MULTIPLY, shifted, cast(exporter, APPLY(OP_LESS, count, width), bits)), a.type);
    return signs.name ? APPLY(OP_XOR, shifted, signs) : shifted;
}

/* By squaring, since Pow goes through floats. */
static struct tensor integer_power(struct exporter *exporter, struct tensor base, struct tensor exponent) {
    struct tensor result = NUMBER(base.type, 1), two = NUMBER(base.type, 2);
    for (int bit = 0; bit < 8 * types[base.type].size; bit++) {
        struct tensor odd = cast(exporter, APPLY(OP_MODULO, exponent, two), LX_BOOL);
        result = where(exporter, odd, APPLY(OP_MULTIPLY, result, base), result);
        base = APPLY(OP_MULTIPLY, base, base);
        exponent = EMIT(base.type, "Div", exponent, two);
    }
    return result;
}

static struct tensor count_bits(struct exporter *exporter, struct tensor x) {
    struct tensor bits = cast(exporter, x, integer_type(types[x.type].size, false)), two = NUMBER(bits.type, 2);
    struct tensor count = APPLY(OP_MODULO, bits, two);
    for (int bit = 1; bit < 8 * types[x.type].size; bit++) {
        bits = APPLY(OP_FLOOR_DIVIDE, bits, two);
        count = APPLY(OP_ADD, count, APPLY(OP_MODULO, bits, two));
    }
    return cast(exporter, count, x.type);
}

static struct tensor on_integers(struct exporter *exporter, enum op op, const struct tensor *x) {
    switch (op) {
    case OP_FLOOR_DIVIDE:
    case OP_MODULO: return divide_integers(exporter, op, x[0], x[1]);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT: return shift(exporter, op, x[0], x[1]);
    case OP_POWER: return integer_power(exporter, x[0], x[1]);
    case OP_POPCOUNT: return count_bits(exporter, x[0]);
    case OP_NEGATE: return APPLY(OP_SUBTRACT, NUMBER(x[0].type, 0), x[0]);
    default: return (struct tensor){0};
    }
}

static struct tensor copy_sign(struct exporter *exporter, struct tensor magnitude, struct tensor sign) {
    struct tensor one = NUMBER(sign.type, 1);
    struct tensor below = APPLY(OP_OR, negative(exporter, sign), negative(exporter, APPLY(OP_DIVIDE, one, sign)));
    return APPLY(OP_MULTIPLY, APPLY(OP_ABS, magnitude), EMIT(sign.type, "Where", below, NUMBER(sign.type, -1), one));
}

static struct tensor divide_floats(struct exporter *exporter, enum op op, struct tensor a, struct tensor b) {
    struct tensor left = APPLY(OP_FMOD, a, b), zero = NUMBER(a.type, 0), exact = is_equal(exporter, left, 0);
    struct tensor crosses =
        APPLY(OP_AND, APPLY(OP_NOT, exact), APPLY(OP_XOR, negative(exporter, left), negative(exporter, b)));
    if (op == OP_MODULO)
        return where(exporter, exact, copy_sign(exporter, zero, b),
                     where(exporter, crosses, APPLY(OP_ADD, left, b), left));
    struct tensor plain = APPLY(OP_DIVIDE, a, b), whole = APPLY(OP_DIVIDE, APPLY(OP_SUBTRACT, a, left), b);
    whole = copy_sign(exporter, APPLY(OP_RINT, APPLY(OP_SUBTRACT, whole, cast(exporter, crosses, a.type))), plain);
    return where(exporter, is_equal(exporter, b, 0), plain, whole);
}

static struct tensor arc_tangent(struct exporter *exporter, struct tensor y, struct tensor x) {
    struct tensor one = NUMBER(x.type, 1), rise = APPLY(OP_ABS, y), run = APPLY(OP_ABS, x);
    struct tensor slope = where(exporter, APPLY(OP_EQUAL, rise, run),
                                cast(exporter, cast(exporter, y, LX_BOOL), x.type), APPLY(OP_DIVIDE, rise, run));
    struct tensor angle = APPLY(OP_ATAN, slope), leftward = negative(exporter, copy_sign(exporter, one, x));
    return copy_sign(exporter, where(exporter, leftward, APPLY(OP_SUBTRACT, NUMBER(x.type, M_PI), angle), angle), y);
}

static struct tensor hypotenuse(struct exporter *exporter, struct tensor a, struct tensor b) {
    a = APPLY(OP_ABS, a);
    b = APPLY(OP_ABS, b);
    struct tensor larger = APPLY(OP_MAX, a, b), one = NUMBER(a.type, 1);
    struct tensor ratio = where(exporter, APPLY(OP_EQUAL, a, b), one, APPLY(OP_DIVIDE, APPLY(OP_MIN, a, b), larger));
    struct tensor length =
        APPLY(OP_MULTIPLY, larger, APPLY(OP_SQRT, APPLY(OP_ADD, one, APPLY(OP_MULTIPLY, ratio, ratio))));
    struct tensor endless = APPLY(OP_OR, is_equal(exporter, a, INFINITY), is_equal(exporter, b, INFINITY));
    return where(exporter, endless, NUMBER(a.type, INFINITY), length);
}

/* Near 0, the rounding error of u = 1 + x or of u = exp(x) cancels in the ratio of log(u) to u - 1. */
static struct tensor near_one(struct exporter *exporter, enum op op, struct tensor x) {
    struct tensor one = NUMBER(x.type, 1), u = op == OP_LOG1P ? APPLY(OP_ADD, one, x) : APPLY(OP_EXP, x);
    struct tensor logarithm = APPLY(OP_LOG, u), less_one = APPLY(OP_SUBTRACT, u, one);
    struct tensor plain = op == OP_LOG1P ? logarithm : less_one, other = op == OP_LOG1P ? less_one : logarithm;
    struct tensor corrected = APPLY(OP_MULTIPLY, plain, APPLY(OP_DIVIDE, x, other));
    return where(exporter, APPLY(OP_LESS, APPLY(OP_ABS, x), NUMBER(x.type, 0.5)),
                 where(exporter, is_equal(exporter, u, 1), x, corrected), plain);
}

static struct tensor on_floats(struct exporter *exporter, enum op op, const struct tensor *x) {
    lx_type type = x[0].type;
    switch (op) {
    case OP_FLOOR_DIVIDE:
    case OP_MODULO: return divide_floats(exporter, op, x[0], x[1]);
    case OP_TRUNC: return copy_sign(exporter, APPLY(OP_FLOOR, APPLY(OP_ABS, x[0])), x[0]);
    case OP_COPYSIGN: return copy_sign(exporter, x[0], x[1]);
    case OP_EXP2: return APPLY(OP_POWER, NUMBER(type, 2), x[0]);
    case OP_LOG2: return APPLY(OP_DIVIDE, APPLY(OP_LOG, x[0]), NUMBER(type, M_LN2));
    case OP_LOG10: return APPLY(OP_DIVIDE, APPLY(OP_LOG, x[0]), NUMBER(type, M_LN10));
    case OP_EXPM1:
    case OP_LOG1P: return near_one(exporter, op, x[0]);
    case OP_ATAN2: return arc_tangent(exporter, x[0], x[1]);
    case OP_HYPOT: return hypotenuse(exporter, x[0], x[1]);
    default: return (struct tensor){0};
    }
}

/* One Newton step doubles the digits of the float32 result. */
static struct tensor double_arc_tangent(struct exporter *exporter, struct tensor x) {
    struct tensor slope = APPLY(OP_MIN, APPLY(OP_ABS, x), NUMBER(LX_F64, 1e18));
    struct tensor angle = cast(exporter, APPLY(OP_ATAN, cast(exporter, slope, LX_F32)), LX_F64);
    struct tensor sine = APPLY(OP_SIN, angle), cosine = APPLY(OP_COS, angle);
    struct tensor rise = APPLY(OP_SUBTRACT, APPLY(OP_MULTIPLY, slope, cosine), sine);
    struct tensor run = APPLY(OP_ADD, APPLY(OP_MULTIPLY, slope, sine), cosine);
    return copy_sign(exporter, APPLY(OP_ADD, angle, APPLY(OP_DIVIDE, rise, run)), x);
}

/* From exp(|x| / 2), which does not overflow before the result does. */
static struct tensor hyperbolic(struct exporter *exporter, enum op op, struct tensor x) {
    struct tensor half = NUMBER(x.type, 0.5), root = APPLY(OP_EXP, APPLY(OP_MULTIPLY, APPLY(OP_ABS, x), half));
    struct tensor large = APPLY(OP_MULTIPLY, APPLY(OP_MULTIPLY, root, half), root);
    struct tensor cosine = APPLY(OP_ADD, large, APPLY(OP_DIVIDE, NUMBER(x.type, 0.25), large));
    return op == OP_COSH ? cosine : APPLY(OP_MULTIPLY, APPLY(OP_TANH, x), cosine);
}

/* The functions that ONNX Runtime has only for float32. */
static struct tensor on_doubles(struct exporter *exporter, enum op op, const struct tensor *x) {
    switch (op) {
    case OP_TAN: return APPLY(OP_DIVIDE, APPLY(OP_SIN, x[0]), APPLY(OP_COS, x[0]));
    case OP_ATAN: return double_arc_tangent(exporter, x[0]);
    case OP_SINH:
    case OP_COSH: return hyperbolic(exporter, op, x[0]);
    case OP_ASIN:
    case OP_ACOS: break;
    default: return on_floats(exporter, op, x);
    }
    struct tensor one = NUMBER(LX_F64, 1);
    struct tensor other = APPLY(OP_SQRT, APPLY(OP_MULTIPLY, APPLY(OP_SUBTRACT, one, x[0]), APPLY(OP_ADD, one, x[0])));
    return op == OP_ASIN ? arc_tangent(exporter, x[0], other) : arc_tangent(exporter, other, x[0]);
}

static const char *const spellings[OP_COUNT] = {
    [OP_ADD] = "Add",         [OP_SUBTRACT] = "Sub",
    [OP_MULTIPLY] = "Mul",    [OP_DIVIDE] = "Div",
    [OP_POWER] = "Pow",       [OP_MIN] = "Min",
    [OP_MAX] = "Max",         [OP_AND] = "BitwiseAnd",
    [OP_OR] = "BitwiseOr",    [OP_XOR] = "BitwiseXor",
    [OP_NOT] = "BitwiseNot",  [OP_EQUAL] = "Equal",
    [OP_LESS] = "Less",       [OP_LESS_EQUAL] = "LessOrEqual",
    [OP_NEGATE] = "Neg",      [OP_ABS] = "Abs",
    [OP_SQRT] = "Sqrt",       [OP_FLOOR] = "Floor",
    [OP_CEIL] = "Ceil",       [OP_RINT] = "Round",
    [OP_FMOD] = "Mod fmod=1", [OP_EXP] = "Exp",
    [OP_LOG] = "Log",         [OP_SIN] = "Sin",
    [OP_COS] = "Cos",         [OP_TAN] = "Tan",
    [OP_ASIN] = "Asin",       [OP_ACOS] = "Acos",
    [OP_ATAN] = "Atan",       [OP_SINH] = "Sinh",
    [OP_COSH] = "Cosh",       [OP_TANH] = "Tanh",
    [OP_ERF] = "Erf",
};

static bool compares(enum op op) {
    return op == OP_EQUAL || op == OP_LESS || op == OP_LESS_EQUAL;
}

/* Computes in a wider type, and rounds the result. */
static struct tensor widened(struct exporter *exporter, enum op op, struct tensors operands, lx_type wide) {
    struct tensor x[3] = {operands.items[0]};
    for (int i = op == OP_SELECT; i < operands.count; i++)
        x[i] = cast(exporter, operands.items[i], wide);
    struct tensor result = export_element(exporter, op, (struct tensors){operands.count, x});
    return compares(op) ? result : cast(exporter, result, operands.items[operands.count - 1].type);
}

struct tensor export_element(struct exporter *exporter, enum op op, struct tensors operands) {
    const struct tensor *x = operands.items;
    lx_type type = x[operands.count - 1].type;
    if (is_complex(type) || op == OP_COMPLEX)
        refuse(exporter, "%s on complex numbers", ops[op].name);
    if (type == LX_BOOL)
        return on_bools(exporter, op, x);
    if (is_narrow_float(type))
        return widened(exporter, op, operands, LX_F32);
    if (types[type].size == 2 && (op == OP_MIN || op == OP_MAX))
        return widened(exporter, op, operands, LX_I32);
    if (op == OP_SELECT)
        return where(exporter, x[0], x[1], x[2]);
    struct tensor composed = (type == LX_F64 ? on_doubles : type == LX_F32 ? on_floats : on_integers)(exporter, op, x);
    if (composed.name)
        return composed;
    if (!spellings[op])
        refuse(exporter, "%s", ops[op].name);
    return write_node(&exporter->writer, spellings[op], compares(op) ? LX_BOOL : type, operands, 1);
}

struct tensor operation(struct exporter *exporter, enum op op, lx_type type, struct tensors operands) {
    if (op == OP_CAST)
        return cast(exporter, operands.items[0], type);
    return op == OP_BITCAST ? bitcast(exporter, operands.items[0], type) : export_element(exporter, op, operands);
}
