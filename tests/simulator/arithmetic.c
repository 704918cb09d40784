/* What PTX's arithmetic instructions compute. Those that a GPU only approximates are exact here. */
#include "simulator.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef __int128 wide;

static _Noreturn void unknown(const struct instruction *instruction) {
    fprintf(stderr, "simulator: cannot run line %d of the PTX\n", instruction->line);
    abort();
}

uint64_t extended(uint64_t value, struct type type) {
    int spare = 64 - type.bits;
    return type.kind == 's' ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

static wide whole(uint64_t value, struct type type) {
    value = extended(value, type);
    return type.kind == 's' ? (wide)(int64_t)value : (wide)value;
}

union real {
    uint64_t bits;
    _Float16 half;
    float single;
    double full;
};

static double flushed(const struct instruction *instruction, struct type type, double value) {
    return HAS(instruction, ftz) && fabs(value) < (type.bits == 64 ? 0x1p-1022 : 0x1p-126) ? copysign(0, value) : value;
}

static double real(const struct instruction *instruction, uint64_t bits, struct type type) {
    union real number = {bits};
    return flushed(instruction, type,
                   type.bits == 16   ? (double)number.half
                   : type.bits == 32 ? number.single
                                     : number.full);
}

/* Below 64 bits, a GPU has one NaN. */
static uint64_t rounded(const struct instruction *instruction, double value) {
    struct type type = instruction->type;
    union real number = {0};
    value = HAS(instruction, sat) ? fmin(fmax(value, 0), 1) : flushed(instruction, type, value);
    if (type.bits == 64)
        number.full = value;
    else if (isnan(value))
        number.bits = ((uint64_t)1 << (type.bits - 1)) - 1;
    else if (type.bits == 32)
        number.single = (float)value;
    else
        number.half = (_Float16)value;
    return number.bits;
}

static bool compares(const struct instruction *instruction, bool less, bool equal, bool unordered) {
    if (unordered)
        return HAS(instruction, nan) || HAS(instruction, equ) || HAS(instruction, neu) || HAS(instruction, ltu) ||
               HAS(instruction, leu) || HAS(instruction, gtu) || HAS(instruction, geu);
    switch (__builtin_ctzll(instruction->modifiers)) {
    case WITH_eq:
    case WITH_equ: return equal;
    case WITH_ne:
    case WITH_neu: return !equal;
    case WITH_lt:
    case WITH_ltu: return less;
    case WITH_le:
    case WITH_leu: return less || equal;
    case WITH_gt:
    case WITH_gtu: return !less && !equal;
    case WITH_ge:
    case WITH_geu: return !less;
    case WITH_num: return true;
    case WITH_nan: return false;
    default: unknown(instruction);
    }
}

static uint64_t on_floats(const struct instruction *instruction, const uint64_t *in) {
    struct type type = instruction->type;
    double a = real(instruction, in[0], type), b = real(instruction, in[1], type), c = real(instruction, in[2], type);
    uint64_t sign = (uint64_t)1 << (type.bits - 1);
    switch (instruction->opcode) {
    case DO_add: return rounded(instruction, a + b);
    case DO_sub: return rounded(instruction, a - b);
    case DO_mul: return rounded(instruction, a * b);
    case DO_div: return rounded(instruction, a / b);
    case DO_fma: return rounded(instruction, type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c));
    case DO_min: return rounded(instruction, fmin(a, b));
    case DO_max: return rounded(instruction, fmax(a, b));
    case DO_sqrt: return rounded(instruction, sqrt(a));
    case DO_rsqrt: return rounded(instruction, 1 / sqrt(a));
    case DO_rcp: return rounded(instruction, 1 / a);
    case DO_ex2: return rounded(instruction, exp2(a));
    case DO_lg2: return rounded(instruction, log2(a));
    case DO_abs: return in[0] & (sign - 1);
    case DO_neg: return in[0] ^ sign;
    case DO_copysign: return (in[0] & sign) | (in[1] & (sign - 1));
    case DO_setp: return compares(instruction, a < b, a == b, isunordered(a, b));
    default: unknown(instruction);
    }
}

static uint64_t convert(const struct instruction *instruction, uint64_t bits) {
    struct type from = instruction->source, to = instruction->type;
    if (from.kind != 'f' && to.kind == 'f')
        return rounded(instruction, to.bits == 32 ? (float)whole(bits, from) : (double)whole(bits, from));
    if (from.kind != 'f')
        return HAS(instruction, sat) ? (unknown(instruction), 0) : extended(extended(bits, from), to);
    double value = real(instruction, bits, from);
    value = HAS(instruction, rni) ? rint(value) : HAS(instruction, rzi) ? trunc(value) : value;
    value = HAS(instruction, rmi) ? floor(value) : HAS(instruction, rpi) ? ceil(value) : value;
    if (to.kind == 'f')
        return rounded(instruction, value);
    wide end = (wide)1 << (to.bits - (to.kind == 's')), least = to.kind == 's' ? -end : 0;
    return isnan(value) ? 0 : (uint64_t)(value >= (double)end ? end - 1 : value <= (double)least ? least : (wide)value);
}

static uint64_t add_with_carry(const struct instruction *instruction, uint64_t a, uint64_t b, bool *carry) {
    enum opcode opcode = instruction->opcode;
    struct type type = {'u', instruction->type.bits};
    wide rest = whole(b, type) + (*carry && (opcode == DO_addc || opcode == DO_subc || opcode == DO_madc));
    wide total = whole(a, type) + (opcode == DO_sub || opcode == DO_subc ? -rest : rest);
    if (HAS(instruction, cc))
        *carry = total >> type.bits;
    return (uint64_t)total;
}

static uint64_t permute_bytes(const uint64_t *in) {
    uint64_t bytes = (uint32_t)in[0] | in[1] << 32, result = 0;
    for (int i = 0; i < 4; i++) {
        unsigned pick = in[2] >> 4 * i & 15, byte = bytes >> 8 * (pick & 7) & 255;
        result |= (uint64_t)(pick & 8 ? 255 * (byte >> 7) : byte) << 8 * i;
    }
    return result;
}

static uint64_t extract_field(struct type type, wide value, uint8_t place, uint8_t length) {
    uint64_t field = (uint64_t)(value >> (place < type.bits ? place : type.bits));
    return length ? extended(field, (struct type){type.kind, length < 64 ? length : 64}) : 0;
}

static uint64_t on_bits(const struct instruction *instruction, const uint64_t *in) {
    struct type type = instruction->type;
    uint64_t a = extended(in[0], type), field;
    uint32_t shift = (uint32_t)in[1] < type.bits ? (uint32_t)in[1] : type.bits;
    switch (instruction->opcode) {
    case DO_and: return in[0] & in[1];
    case DO_or: return in[0] | in[1];
    case DO_xor: return in[0] ^ in[1];
    case DO_not: return ~in[0];
    case DO_shl: return shift < 64 ? a << shift : 0;
    case DO_shr: return (uint64_t)(whole(a, type) >> shift);
    case DO_popc: return (uint64_t)__builtin_popcountll(a);
    case DO_clz: return a ? (uint64_t)__builtin_clzll(a) - (64 - type.bits) : type.bits;
    case DO_prmt: return permute_bytes(in);
    case DO_bfe: return extract_field(type, whole(a, type), (uint8_t)in[1], (uint8_t)in[2]);
    case DO_bfi:
        field = (uint8_t)in[2] < 64
                    ? extract_field((struct type){'u', 64}, UINT64_MAX, 0, (uint8_t)in[3]) << (uint8_t)in[2]
                    : 0;
        return (in[1] & ~field) | (a << in[2] % 64 & field);
    case DO_shf:
        shift = HAS(instruction, wrap) ? in[2] % 32 : (uint32_t)in[2] < 32 ? (uint32_t)in[2] : 32;
        return (a | in[1] << 32) >> (HAS(instruction, l) ? 32 - shift : shift);
    default: unknown(instruction);
    }
}

static uint64_t on_integers(const struct instruction *instruction, const uint64_t *in, bool *carry) {
    struct type type = instruction->type;
    wide a = whole(in[0], type), b = whole(in[1], type);
    switch (instruction->opcode) {
    case DO_add:
    case DO_addc:
    case DO_sub:
    case DO_subc: return add_with_carry(instruction, in[0], in[1], carry);
    case DO_mul:
    case DO_mad:
    case DO_madc: {
        uint64_t product =
            (uint64_t)((unsigned __int128)a * (unsigned __int128)b >> (HAS(instruction, hi) ? type.bits : 0));
        return HAS(instruction, wide) ? product + in[2] : add_with_carry(instruction, product, in[2], carry);
    }
    case DO_div: return b ? (uint64_t)(a / b) : UINT64_MAX;
    case DO_rem: return b ? (uint64_t)(a % b) : UINT64_MAX;
    case DO_min: return (uint64_t)(a < b ? a : b);
    case DO_max: return (uint64_t)(a > b ? a : b);
    case DO_abs: return (uint64_t)(a < 0 ? -a : a);
    case DO_neg: return -in[0];
    case DO_setp: return compares(instruction, a < b, a == b, false);
    default: return on_bits(instruction, in);
    }
}

/* Not inlined, so that no arithmetic moves past a change of the rounding mode. */
__attribute__((noinline)) static uint64_t in_current_mode(const struct instruction *instruction, const uint64_t *in) {
    return instruction->opcode == DO_cvt ? convert(instruction, in[0]) : on_floats(instruction, in);
}

uint64_t calculate(const struct instruction *instruction, const uint64_t *in, bool *carry) {
    if (instruction->opcode == DO_selp)
        return in[2] & 1 ? in[0] : in[1];
    if (instruction->opcode != DO_cvt && instruction->type.kind != 'f')
        return on_integers(instruction, in, carry);
    if (!HAS(instruction, rz) && !HAS(instruction, rm) && !HAS(instruction, rp))
        return in_current_mode(instruction, in);
    fesetround(HAS(instruction, rz) ? FE_TOWARDZERO : HAS(instruction, rm) ? FE_DOWNWARD : FE_UPWARD);
    volatile uint64_t result = in_current_mode(instruction, in);
    fesetround(FE_TONEAREST);
    return result;
}
