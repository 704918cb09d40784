#include "ir/fold.h"

#include "ir/polynomial.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an element is the low bytes of its value");

/* Cuts bits down to the width of `type`, and extends them again. */
static int64_t wrap(lx_type type, uint64_t bits) {
    if (type == LX_BOOL)
        return bits != 0;
    int spare = 64 - 8 * types[type].size;
    return is_signed(type) ? (int64_t)(bits << spare) >> spare : (int64_t)(bits << spare >> spare);
}

int64_t element_value(lx_type type, const void *data, int64_t position) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)data + position * types[type].size, (size_t)types[type].size);
    return wrap(type, bits);
}

static double as_double(lx_type type, int64_t bits) {
    union {
        int64_t bits;
        float single;
        double full;
    } value = {bits};
    return type == LX_F32 ? value.single : value.full;
}

static int64_t float_bits(lx_type type, double value) {
    float single = (float)value;
    return type == LX_F32 ? element_value(type, &single, 0) : element_value(type, &value, 0);
}

/* Rounding a double's sum, product, quotient or root once more gives the correctly rounded f32 one. */
static double rounded(lx_type type, double value) {
    return type == LX_F32 ? (float)value : value;
}

static uint64_t integer_power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            result *= base;
    return result;
}

static uint64_t integer_floor_divide(bool with_sign, int64_t a, int64_t b) {
    return with_sign || !b ? (uint64_t)floor_divide(a, b) : (uint64_t)a / (uint64_t)b;
}

static bool fold_integers(enum op op, lx_type type, const int64_t *operands, uint64_t *result) {
    int64_t a = operands[0], b = ops[op].operands > 1 ? operands[1] : 0;
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    bool with_sign = is_signed(type), less = with_sign ? a < b : x < y, negative = with_sign && a < 0;
    uint64_t width = 8 * (uint64_t)types[type].size;
    switch (op) {
    case OP_ADD: *result = x + y; break;
    case OP_SUBTRACT: *result = x - y; break;
    case OP_MULTIPLY: *result = x * y; break;
    case OP_FLOOR_DIVIDE: *result = integer_floor_divide(with_sign, a, b); break;
    case OP_MODULO: *result = b ? x - integer_floor_divide(with_sign, a, b) * y : 0; break;
    case OP_POWER: *result = integer_power(x, y); break;
    case OP_MIN: *result = less ? x : y; break;
    case OP_MAX: *result = less ? y : x; break;
    case OP_AND: *result = x & y; break;
    case OP_OR: *result = x | y; break;
    case OP_XOR: *result = x ^ y; break;
    case OP_SHIFT_LEFT: *result = y < width ? x << y : 0; break;
    case OP_SHIFT_RIGHT: *result = y < width ? (negative ? ~(~x >> y) : x >> y) : -(uint64_t)negative; break;
    case OP_EQUAL: *result = a == b; break;
    case OP_LESS: *result = less; break;
    case OP_LESS_EQUAL: *result = less || a == b; break;
    case OP_NOT: *result = type == LX_BOOL ? !x : ~x; break;
    case OP_NEGATE: *result = -x; break;
    case OP_ABS: *result = negative ? -x : x; break;
    case OP_POPCOUNT: *result = (uint64_t)__builtin_popcountll(x << (64 - width)); break;
    default: return false;
    }
    return true;
}

static double float_modulo(double a, double b) {
    double rest = fmod(a, b);
    if (rest == 0)
        return copysign(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

static double float_floor_divide(lx_type type, double a, double b) {
    if (b == 0)
        return a / b;
    double rest = fmod(a, b);
    double quotient = rounded(type, rounded(type, a - rest) / b);
    if (rest != 0 && (rest < 0) != (b < 0))
        quotient = rounded(type, quotient - 1);
    if (quotient == 0)
        return copysign(0, a / b);
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

static bool fold_floats(enum op op, lx_type type, const int64_t *operands, uint64_t *result) {
    uint64_t x = (uint64_t)operands[0], y = ops[op].operands > 1 ? (uint64_t)operands[1] : 0;
    uint64_t sign = (uint64_t)1 << (8 * types[type].size - 1);
    double a = as_double(type, (int64_t)x), b = as_double(type, (int64_t)y), value;
    switch (op) {
    case OP_EQUAL: *result = a == b; return true;
    case OP_LESS: *result = a < b; return true;
    case OP_LESS_EQUAL: *result = a <= b; return true;
    case OP_MIN: *result = a <= b || isnan(a) ? x : y; return true;
    case OP_MAX: *result = a >= b || isnan(a) ? x : y; return true;
    case OP_NEGATE: *result = x ^ sign; return true;
    case OP_ABS: *result = x & ~sign; return true;
    case OP_COPYSIGN: *result = (x & ~sign) | (y & sign); return true;
    case OP_ADD: value = a + b; break;
    case OP_SUBTRACT: value = a - b; break;
    case OP_MULTIPLY: value = a * b; break;
    case OP_DIVIDE: value = a / b; break;
    case OP_FLOOR_DIVIDE: value = float_floor_divide(type, a, b); break;
    case OP_MODULO: value = float_modulo(a, b); break;
    case OP_FMOD: value = fmod(a, b); break;
    case OP_SQRT: value = sqrt(a); break;
    case OP_FLOOR: value = floor(a); break;
    case OP_CEIL: value = ceil(a); break;
    case OP_TRUNC: value = trunc(a); break;
    case OP_RINT: value = rint(a); break;
    default: return false;
    }
    *result = (uint64_t)float_bits(type, value);
    return true;
}

static int64_t cast_float(lx_type to, double value) {
    if (is_float(to))
        return float_bits(to, value);
    if (to == LX_BOOL)
        return value != 0;
    if (value >= 0x1p63 && value < 0x1p64)
        return (int64_t)(uint64_t)value;
    return fabs(value) < 0x1p63 ? (int64_t)value : INT64_MIN;
}

static int64_t cast(lx_type to, lx_type from, int64_t value) {
    if (is_float(from))
        return cast_float(to, as_double(from, value));
    if (to == LX_F32) /* not by way of a double, which would round twice */
        return float_bits(to, from == LX_U64 ? (float)(uint64_t)value : (float)value);
    if (to == LX_F64)
        return float_bits(to, from == LX_U64 ? (double)(uint64_t)value : (double)value);
    return value;
}

bool fold_operation(enum op op, lx_type type, lx_type operand_type, const int64_t *operands, int64_t *result) {
    if (is_complex(type) || (op != OP_SELECT && is_complex(operand_type)))
        return false;
    uint64_t bits;
    bool moves_bits = op == OP_SELECT || op == OP_BITCAST || (op == OP_CAST && type == operand_type);
    if (!moves_bits && (is_narrow_float(type) || is_narrow_float(operand_type)))
        return false;
    if (moves_bits)
        bits = (uint64_t)operands[op != OP_SELECT ? 0 : operands[0] ? 1 : 2];
    else if (op == OP_CAST)
        bits = (uint64_t)cast(type, operand_type, operands[0]);
    else if (!(is_float(operand_type) ? fold_floats : fold_integers)(op, operand_type, operands, &bits))
        return false;
    *result = wrap(type, bits);
    return true;
}

bool fold_with_libm(enum op op, double a, double b, double *result) {
    static double (*const unary[OP_COUNT])(double) = {
        [OP_EXP] = exp,     [OP_EXP2] = exp2,   [OP_EXPM1] = expm1, [OP_LOG] = log,   [OP_LOG2] = log2,
        [OP_LOG10] = log10, [OP_LOG1P] = log1p, [OP_SIN] = sin,     [OP_COS] = cos,   [OP_TAN] = tan,
        [OP_ASIN] = asin,   [OP_ACOS] = acos,   [OP_ATAN] = atan,   [OP_SINH] = sinh, [OP_COSH] = cosh,
        [OP_TANH] = tanh,   [OP_ERF] = erf};
    static double (*const binary[OP_COUNT])(double,
                                            double) = {[OP_POWER] = pow, [OP_ATAN2] = atan2, [OP_HYPOT] = hypot};
    if (!unary[op] && !binary[op])
        return false;
    *result = unary[op] ? unary[op](a) : binary[op](a, b);
    return true;
}
