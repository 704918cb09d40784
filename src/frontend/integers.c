#include "frontend/integers.h"

static bool power_overflows(wide_int base, wide_int exponent, wide_int *result) {
    for (*result = 1; exponent; exponent /= 2)
        if ((exponent % 2 && __builtin_mul_overflow(*result, base, result)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return true;
    return false;
}

bool integer_arithmetic(enum op op, wide_int a, wide_int b, wide_int *result) {
    static const wide_int least = -((wide_int)1 << 126) * 2;
    bool overflows = false;
    bool rounded_up = (op == OP_FLOOR_DIVIDE || op == OP_MODULO) && a % b != 0 && (a < 0) != (b < 0);
    *result = 0;
    switch (op) {
    case OP_ADD: overflows = __builtin_add_overflow(a, b, result); break;
    case OP_SUBTRACT: overflows = __builtin_sub_overflow(a, b, result); break;
    case OP_MULTIPLY: overflows = __builtin_mul_overflow(a, b, result); break;
    case OP_FLOOR_DIVIDE: *result = a / b - rounded_up; break;
    case OP_MODULO: *result = a % b + (rounded_up ? b : 0); break;
    case OP_POWER: overflows = power_overflows(a, b, result); break;
    case OP_SHIFT_LEFT:
        overflows = a && (power_overflows(2, b, result) || __builtin_mul_overflow(a, *result, result));
        break;
    case OP_SHIFT_RIGHT: *result = a >> (b >= 0 && b < 127 ? (int)b : 127); break;
    case OP_AND: *result = a & b; break;
    case OP_OR: *result = a | b; break;
    default: *result = a ^ b;
    }
    return !overflows && *result != least;
}
