/* Floor division, which never traps: x // 0 and x % 0 are 0. It is done on magnitudes, and without the divide
 * instruction wherever that would be in a loop. */
#include "codegen/emitter.h"

/* Integers below this become doubles by having the bits of 2^52 put above them, and their quotients floor exactly. */
#define EXACT_LIMIT ((int64_t)1 << 52)
#define EXACT_LIMIT_BITS ((int64_t)0x433 << 52)

struct division {
    struct expr *dividend, *divisor;
    LLVMValueRef reciprocal; /* of an i64 divisor that a loop does not change, or NULL */
};

static bool may_be_negative(const struct expr *expr) {
    return is_signed(expr->type) && expr->low < 0;
}

static bool is_exact(const struct expr *expr) {
    return expr->low > -EXACT_LIMIT && expr->high < EXACT_LIMIT;
}

static LLVMValueRef through_floats(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b, int size) {
    LLVMBuilderRef builder = emitter->builder;
    int lanes = lanes_of(a);
    LLVMTypeRef real = llvm_type(emitter, size < 4 ? LX_F32 : LX_F64, lanes), type = LLVMTypeOf(a);
    if (size < 8) {
        LLVMValueRef above = LLVMBuildUIToFP(builder, a, real, ""), below = LLVMBuildUIToFP(builder, b, real, "");
        return LLVMBuildFPToUI(builder, binary(emitter, LLVMFDiv, above, below), type, "");
    }
    LLVMValueRef bits = integer_like(a, EXACT_LIMIT_BITS), limit = reinterpret(emitter, bits, real);
    LLVMValueRef above = binary(emitter, LLVMFSub, reinterpret(emitter, binary(emitter, LLVMOr, a, bits), real), limit);
    LLVMValueRef below = binary(emitter, LLVMFSub, reinterpret(emitter, binary(emitter, LLVMOr, b, bits), real), limit);
    LLVMValueRef whole = apply(emitter, "llvm.floor", OPERANDS(binary(emitter, LLVMFDiv, above, below)));
    return binary(emitter, LLVMXor, reinterpret(emitter, binary(emitter, LLVMFAdd, whole, limit), type), bits);
}

/* With floor((2^64 - 1) / b), the high half of the product is the quotient or one less. */
static LLVMValueRef through_reciprocal(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b,
                                       LLVMValueRef reciprocal) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef wide = integer_bits(emitter, 128, 1);
    /* Frozen, or LLVM may redo a division that gave either one in 128 bits, with a call that libc lacks. */
    LLVMValueRef factor = LLVMBuildZExt(builder, LLVMBuildFreeze(builder, a, ""), wide, "");
    reciprocal = LLVMBuildFreeze(builder, reciprocal, "");
    LLVMValueRef product = binary(emitter, LLVMMul, factor, LLVMBuildZExt(builder, reciprocal, wide, ""));
    LLVMValueRef guess =
        LLVMBuildTrunc(builder, binary(emitter, LLVMLShr, product, LLVMConstInt(wide, 64, false)), emitter->word, "");
    LLVMValueRef rest = binary(emitter, LLVMSub, a, binary(emitter, LLVMMul, guess, b));
    return binary(emitter, LLVMAdd, guess,
                  LLVMBuildZExt(builder, compare(emitter, LLVMIntUGE, rest, b), emitter->word, ""));
}

/* Few real integers are too large for doubles, so a vector is tested for those. */
static LLVMValueRef through_floats_if_exact(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef both = binary(emitter, LLVMOr, a, b);
    LLVMValueRef large = any_lane(emitter, compare(emitter, LLVMIntUGE, both, integer_like(a, EXACT_LIMIT)));
    scope_open(emitter, SCOPE_GUARDED);
    LLVMValueRef slow = binary(emitter, LLVMUDiv, a, b);
    struct scope *yes = scope_close(emitter);
    scope_open(emitter, SCOPE_GUARDED);
    LLVMValueRef fast = through_floats(emitter, a, b, 8);
    LLVMBasicBlockRef no = join_either(emitter, large, yes, scope_close(emitter), true);
    return merge(emitter, slow, yes->tail, fast, no);
}

static LLVMValueRef unsigned_quotient(struct emitter *emitter, const struct division *division, LLVMValueRef a,
                                      LLVMValueRef b) {
    int size = types[division->divisor->type].size;
    if (division->reciprocal)
        return through_reciprocal(emitter, a, b, division->reciprocal);
    if (lanes_of(a) == 1 || (is_constant(division->divisor) && size < 8))
        return binary(emitter, LLVMUDiv, a, b);
    if (is_exact(division->dividend) && is_exact(division->divisor))
        return through_floats(emitter, a, b, size);
    return through_floats_if_exact(emitter, a, b);
}

static LLVMValueRef magnitude(struct emitter *emitter, LLVMValueRef value) {
    return apply(emitter, "llvm.abs", OPERANDS(value, LLVMConstNull(integer_bits(emitter, 1, 1))));
}

/* The divisor's magnitude, or 1 in place of 0. */
static LLVMValueRef safe_magnitude(struct emitter *emitter, const struct expr *divisor, LLVMValueRef b) {
    b = may_be_negative(divisor) ? magnitude(emitter, b) : b;
    return divisor->low > 0 ? b : apply(emitter, "llvm.umax", OPERANDS(b, integer_like(b, 1)));
}

static LLVMValueRef floor_quotient(struct emitter *emitter, const struct division *division, LLVMValueRef a,
                                   LLVMValueRef b, LLVMValueRef size) {
    LLVMValueRef top = integer_like(a, 8 * types[division->divisor->type].size - 1);
    if (may_be_negative(division->divisor)) {
        LLVMValueRef whole = magnitude(emitter, a), quotient = unsigned_quotient(emitter, division, whole, size);
        LLVMValueRef exact = compare(emitter, LLVMIntEQ, binary(emitter, LLVMMul, quotient, size), whole);
        LLVMValueRef below = LLVMBuildNot(emitter->builder, quotient, "");
        LLVMValueRef negated = choose(emitter, exact, LLVMBuildNeg(emitter->builder, quotient, ""), below);
        LLVMValueRef differ = compare(emitter, LLVMIntSLT, binary(emitter, LLVMXor, a, b), integer_like(a, 0));
        return choose(emitter, differ, negated, quotient);
    }
    if (!may_be_negative(division->dividend))
        return unsigned_quotient(emitter, division, a, size);
    LLVMValueRef sign = binary(emitter, LLVMAShr, a, top); /* for negative a, a // b is ~(~a // b) */
    return binary(emitter, LLVMXor, unsigned_quotient(emitter, division, binary(emitter, LLVMXor, a, sign), size),
                  sign);
}

static LLVMValueRef by_power_of_two(struct emitter *emitter, const struct expr *expr, LLVMValueRef a, bool remainder) {
    int64_t divisor = expr->operands[1]->value;
    if (remainder)
        return binary(emitter, LLVMAnd, a, integer_like(a, divisor - 1));
    return binary(emitter, is_signed(expr->type) ? LLVMAShr : LLVMLShr, a,
                  integer_like(a, __builtin_ctzll((uint64_t)divisor)));
}

struct value emit_division(struct emitter *emitter, struct expr *expr, int lanes) {
    struct division division = {expr->operands[0], expr->operands[1], NULL};
    struct expr *divisor = division.divisor;
    bool remainder = expr->op == OP_REMAINDER || expr->op == OP_MODULO;
    struct value a = emit_value(emitter, division.dividend, lanes), b = emit_value(emitter, divisor, lanes);
    struct scope *inner = hoist(emitter, deeper(a.scope, b.scope), false), *current = emitter->scope;
    if (is_constant(divisor) && divisor->value > 0 && !(divisor->value & (divisor->value - 1)))
        return (struct value){by_power_of_two(emitter, expr, a.llvm, remainder), inner};
    bool invariant = hoist(emitter, b.scope, false) != inner;
    LLVMValueRef size = safe_magnitude(emitter, divisor, b.llvm);
    if (invariant && lanes == 1 && !is_constant(divisor) && types[expr->type].size == 8)
        division.reciprocal = binary(emitter, LLVMUDiv, word(emitter, -1), size);
    emitter->scope = build_in(emitter, inner);
    LLVMValueRef result = floor_quotient(emitter, &division, a.llvm, b.llvm, size);
    if (remainder)
        result = binary(emitter, LLVMSub, a.llvm, binary(emitter, LLVMMul, result, b.llvm));
    if (divisor->low <= 0) {
        LLVMValueRef zero = integer_like(result, 0);
        result = choose(emitter, compare(emitter, LLVMIntEQ, b.llvm, zero), zero, result);
    }
    emitter->scope = current;
    return (struct value){result, inner};
}
