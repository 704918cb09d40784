/* Operators on each element. ONNX gives their operands one type, which NumPy's rules then keep. */
#include "frontend/onnx/importer.h"

#define FLOAT(number) built(importer, lx_float(importer->graph, number))

static lx_value *unary(struct importer *importer) {
    return NUMPY(importer->row->function, input(importer, 0));
}

static lx_value *binary(struct importer *importer) {
    return NUMPY(importer->row->function, input(importer, 0), input(importer, 1));
}

static lx_value *variadic(struct importer *importer) {
    lx_value *result = input(importer, 0);
    for (int i = 1; (size_t)i < importer->node->n_input; i++)
        result = NUMPY(importer->row->function, result, input(importer, i));
    return result;
}

static lx_value *mean(struct importer *importer) {
    return NUMPY("np.divide", variadic(importer), INT((int64_t)importer->node->n_input));
}

static lx_value *where(struct importer *importer) {
    return NUMPY("np.where", input(importer, 0), input(importer, 1), input(importer, 2));
}

/* Integers round towards zero. */
static lx_value *divide(struct importer *importer) {
    lx_value *a = input(importer, 0), *b = input(importer, 1), *zero = INT(0);
    if (!is_integer(lx_value_type(a)))
        return NUMPY("np.divide", a, b);
    lx_value *inexact = NUMPY("np.not_equal", NUMPY("np.remainder", a, b), zero);
    lx_value *negative = NUMPY("np.logical_xor", NUMPY("np.less", a, zero), NUMPY("np.less", b, zero));
    return NUMPY("np.add", NUMPY("np.floor_divide", a, b), NUMPY("np.logical_and", inexact, negative));
}

static lx_value *modulo(struct importer *importer) {
    return NUMPY(int_attribute(importer, "fmod", 0) ? "np.fmod" : "np.remainder", input(importer, 0),
                 input(importer, 1));
}

/* The result has the base's type, whatever the exponent's. */
static lx_value *power(struct importer *importer) {
    lx_value *base = input(importer, 0), *exponent = input(importer, 1);
    lx_type type = lx_value_type(base);
    if (!is_integer(type) || !is_integer(lx_value_type(exponent)))
        return cast_to(importer, NUMPY("np.power", base, exponent), type);
    /* Only 1 and -1 have a reciprocal that does not round to 0. */
    exponent = cast_to(importer, exponent, LX_I64);
    lx_value *negative = NUMPY("np.less", exponent, INT(0));
    exponent = NUMPY("np.where", negative, NUMPY("np.bitwise_and", exponent, INT(1)), exponent);
    lx_value *vanishes = NUMPY("np.logical_and", negative, NUMPY("np.not_equal", NUMPY("np.abs", base), INT(1)));
    return cast_to(importer, NUMPY("np.where", vanishes, INT(0), NUMPY("np.power", base, exponent)), type);
}

static lx_value *bit_shift(struct importer *importer) {
    bool right = choice_attribute(importer, "direction", (const char *[]){"LEFT", "RIGHT", NULL});
    return NUMPY(right ? "np.right_shift" : "np.left_shift", input(importer, 0), input(importer, 1));
}

static lx_value *clip(struct importer *importer) {
    static const char *const names[] = {"min", "max"}, *const functions[] = {"np.maximum", "np.minimum"};
    lx_value *result = input(importer, 0);
    for (int i = 0; i < 2; i++) {
        lx_value *bound =
            attribute(importer, names[i]) ? float_attribute(importer, names[i], 0) : optional_input(importer, i + 1);
        if (bound)
            result = NUMPY(functions[i], result, bound);
    }
    return result;
}

static lx_value *is_inf(struct importer *importer) {
    lx_value *x = input(importer, 0),
             *negative = lx_bool(importer->graph, int_attribute(importer, "detect_negative", 1));
    lx_value *positive = lx_bool(importer->graph, int_attribute(importer, "detect_positive", 1));
    return NUMPY("np.logical_and", NUMPY("np.isinf", x),
                 NUMPY("np.where", NUMPY("np.less", x, INT(0)), negative, positive));
}

static lx_value *converted(struct importer *importer, lx_type type) {
    lx_value *x = input(importer, 0);
    if ((type == LX_F8E4M3FN || type == LX_F8E5M2) && int_attribute(importer, "saturate", 1)) {
        double largest = type == LX_F8E4M3FN ? 448 : 57344;
        x = cast_to(importer, x, lx_value_type(x) == LX_F64 ? LX_F64 : LX_F32);
        x = NUMPY("np.clip", x, FLOAT(-largest), FLOAT(largest));
    }
    return cast_to(importer, x, type);
}

static lx_value *cast(struct importer *importer) {
    return converted(importer, onnx_type(importer->model, required_int(importer, "to")));
}

static lx_value *cast_like(struct importer *importer) {
    return converted(importer, lx_value_type(input(importer, 1)));
}

static lx_value *bit_cast(struct importer *importer) {
    lx_type type = onnx_type(importer->model, required_int(importer, "to"));
    if (types[type].size != types[lx_value_type(input(importer, 0))].size)
        reject_node(importer, LX_TYPE_ERROR, "the two types must be of one size");
    return NUMPY("ndarray.view", input(importer, 0), lx_dtype(importer->graph, type));
}

static lx_value *reciprocal(struct importer *importer) {
    return NUMPY("np.divide", INT(1), input(importer, 0));
}

static lx_value *relu(struct importer *importer) {
    return NUMPY("np.maximum", input(importer, 0), INT(0));
}

static lx_value *leaky_relu(struct importer *importer) {
    lx_value *x = input(importer, 0), *slope = optional_input(importer, 1);
    lx_value *scaled = NUMPY("np.multiply", x, slope ? slope : float_attribute(importer, "alpha", 0.01));
    return cast_to(importer, NUMPY("np.where", NUMPY("np.less", x, INT(0)), scaled, x), lx_value_type(x));
}

static lx_value *sigmoid(struct importer *importer) {
    return NUMPY("np.divide", INT(1),
                 NUMPY("np.add", INT(1), NUMPY("np.exp", NUMPY("np.negative", input(importer, 0)))));
}

const struct onnx_operator onnx_elementwise_operators[] = {
    {"Abs", 6, unary, "np.abs"},
    {"Acos", 7, unary, "np.arccos"},
    {"Add", 7, binary, "np.add"},
    {"And", 7, binary, "np.logical_and"},
    {"Asin", 7, unary, "np.arcsin"},
    {"Atan", 7, unary, "np.arctan"},
    {"BitCast", 26, bit_cast, NULL},
    {"BitShift", 11, bit_shift, NULL},
    {"BitwiseAnd", 18, binary, "np.bitwise_and"},
    {"BitwiseNot", 18, unary, "np.invert"},
    {"BitwiseOr", 18, binary, "np.bitwise_or"},
    {"BitwiseXor", 18, binary, "np.bitwise_xor"},
    {"Cast", 6, cast, NULL},
    {"CastLike", 15, cast_like, NULL},
    {"Ceil", 6, unary, "np.ceil"},
    {"Clip", 6, clip, NULL},
    {"Cos", 7, unary, "np.cos"},
    {"Cosh", 9, unary, "np.cosh"},
    {"Div", 7, divide, NULL},
    {"Equal", 7, binary, "np.equal"},
    {"Erf", 9, unary, "lazix.erf"},
    {"Exp", 6, unary, "np.exp"},
    {"Expm1", 1, unary, "np.expm1"},
    {"Floor", 6, unary, "np.floor"},
    {"Greater", 7, binary, "np.greater"},
    {"GreaterOrEqual", 12, binary, "np.greater_equal"},
    {"IsInf", 10, is_inf, NULL},
    {"IsNaN", 9, unary, "np.isnan"},
    {"LeakyRelu", 6, leaky_relu, NULL},
    {"Less", 7, binary, "np.less"},
    {"LessOrEqual", 12, binary, "np.less_equal"},
    {"Log", 6, unary, "np.log"},
    {"Log1p", 1, unary, "np.log1p"},
    {"Max", 6, variadic, "np.maximum"},
    {"Mean", 6, mean, "np.add"},
    {"Min", 6, variadic, "np.minimum"},
    {"Mod", 10, modulo, NULL},
    {"Mul", 7, binary, "np.multiply"},
    {"Neg", 6, unary, "np.negative"},
    {"Not", 1, unary, "np.logical_not"},
    {"Or", 7, binary, "np.logical_or"},
    {"PRelu", 7, leaky_relu, NULL},
    {"Pow", 7, power, NULL},
    {"Reciprocal", 6, reciprocal, NULL},
    {"Relu", 6, relu, NULL},
    {"Round", 11, unary, "np.rint"},
    {"Sigmoid", 6, sigmoid, NULL},
    {"Sign", 9, unary, "np.sign"},
    {"Sin", 7, unary, "np.sin"},
    {"Sinh", 9, unary, "np.sinh"},
    {"Sqrt", 6, unary, "np.sqrt"},
    {"Sub", 7, binary, "np.subtract"},
    {"Sum", 6, variadic, "np.add"},
    {"Tan", 7, unary, "np.tan"},
    {"Tanh", 6, unary, "np.tanh"},
    {"Where", 9, where, NULL},
    {"Xor", 7, binary, "np.logical_xor"},
    {0},
};
