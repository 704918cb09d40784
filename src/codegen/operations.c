/* Elementwise operations, with NumPy's results wherever LLVM's would be poison. */
#include "codegen/emitter.h"

static LLVMValueRef compare_floats(struct emitter *emitter, LLVMRealPredicate predicate, LLVMValueRef a,
                                   LLVMValueRef b) {
    return LLVMBuildFCmp(emitter->builder, predicate, a, b, "");
}

/* Vector units before AVX-512 convert only 32-bit integers. */
static bool lacks_wide_conversions(const struct emitter *emitter, LLVMValueRef value) {
    return lanes_of(value) > 1 && emitter->module->machine->processor.vector_bytes == 32;
}

static LLVMValueRef real_number(struct emitter *emitter, LLVMValueRef like, double number) {
    return splat(emitter, LLVMConstReal(LLVMGetElementType(LLVMTypeOf(like)), number), lanes_of(like));
}

/* The bits of 1.5 * 2^52. Added to an integer below 2^51 they make that sum as a double, and the other way round. */
#define SHIFTER_BITS ((int64_t)0x4338 << 48)

static LLVMValueRef wide_conversion(struct emitter *emitter, LLVMValueRef value, LLVMTypeRef type, bool to_integer) {
    LLVMBuilderRef builder = emitter->builder;
    int lanes = lanes_of(value);
    LLVMTypeRef doubles = llvm_type(emitter, LX_F64, lanes), integers = llvm_type(emitter, LX_I64, lanes);
    LLVMValueRef bits = integer_like(LLVMConstNull(integers), SHIFTER_BITS),
                 shifter = reinterpret(emitter, bits, doubles), large, fast;
    if (to_integer) {
        large = compare_floats(emitter, LLVMRealUGE, apply(emitter, "llvm.fabs", OPERANDS(value)),
                               real_number(emitter, value, 0x1p31));
        fast = LLVMBuildSExt(builder, LLVMBuildFPToSI(builder, value, llvm_type(emitter, LX_I32, lanes), ""), type, "");
    } else {
        LLVMValueRef moved = binary(emitter, LLVMAdd, value, bits);
        large = compare(emitter, LLVMIntNE, binary(emitter, LLVMLShr, moved, integer_like(bits, 52)),
                        integer_like(bits, SHIFTER_BITS >> 52));
        fast = LLVMBuildFPCast(builder, binary(emitter, LLVMFSub, reinterpret(emitter, moved, doubles), shifter), type,
                               "");
    }
    large = any_lane(emitter, large);
    scope_open(emitter, SCOPE_GUARDED);
    LLVMValueRef slow = (to_integer ? LLVMBuildFPToSI : LLVMBuildSIToFP)(builder, value, type, "");
    struct scope *rare = scope_close(emitter);
    LLVMBasicBlockRef usual = join_either(emitter, large, rare, NULL, true);
    return merge(emitter, slow, rare->tail, fast, usual);
}

/* Out of range it gives some value. Negative ones go through a signed type, and so wrap as they do in NumPy. */
static LLVMValueRef float_to_integer(struct emitter *emitter, LLVMValueRef value, lx_type to) {
    LLVMBuilderRef builder = emitter->builder;
    int lanes = lanes_of(value);
    LLVMTypeRef wide = llvm_type(emitter, types[to].size < 4 || to == LX_I32 ? LX_I32 : LX_I64, lanes);
    LLVMValueRef whole = to == LX_I64 && lacks_wide_conversions(emitter, value)
                             ? wide_conversion(emitter, value, wide, true)
                             : LLVMBuildFPToSI(builder, value, wide, "");
    if (to == LX_U64)
        whole = choose(emitter, compare_floats(emitter, LLVMRealOLT, value, LLVMConstNull(LLVMTypeOf(value))), whole,
                       LLVMBuildFPToUI(builder, value, wide, ""));
    return LLVMBuildIntCast2(builder, LLVMBuildFreeze(builder, whole, ""), llvm_type(emitter, to, lanes), true, "");
}

static LLVMValueRef emit_cast(struct emitter *emitter, LLVMValueRef value, const struct expr *source, lx_type to) {
    LLVMBuilderRef builder = emitter->builder;
    int lanes = lanes_of(value);
    lx_type from = source->type;
    LLVMTypeRef type = llvm_type(emitter, to, lanes), half = LLVMHalfTypeInContext(emitter->context);
    half = lanes > 1 ? LLVMVectorType(half, (unsigned)lanes) : half;
    if (from == LX_F16)
        return LLVMBuildFPExt(builder, reinterpret(emitter, value, half), type, "");
    if (to == LX_F16)
        return reinterpret(emitter, LLVMBuildFPTrunc(builder, value, half, ""), type);
    if (to == LX_BOOL && is_float(from))
        return compare_floats(emitter, LLVMRealUNE, value, LLVMConstNull(LLVMTypeOf(value)));
    if (to == LX_BOOL)
        return compare(emitter, LLVMIntNE, value, integer_like(value, 0));
    if (is_float(from))
        return is_float(to) ? LLVMBuildFPCast(builder, value, type, "") : float_to_integer(emitter, value, to);
    if (!is_float(to))
        return LLVMBuildIntCast2(builder, value, type, is_signed(from), "");
    if (source->low >= INT32_MIN && source->high <= INT32_MAX) /* the one conversion that all vector units have */
        return LLVMBuildSIToFP(
            builder, LLVMBuildIntCast2(builder, value, llvm_type(emitter, LX_I32, lanes), is_signed(from), ""), type,
            "");
    if (from == LX_I64 && lacks_wide_conversions(emitter, value))
        return wide_conversion(emitter, value, type, false);
    return (is_signed(from) ? LLVMBuildSIToFP : LLVMBuildUIToFP)(builder, value, type, "");
}

static LLVMValueRef call_library(struct emitter *emitter, const struct expr *expr, const LLVMValueRef *operands) {
    LLVMModuleRef module = emitter->module->machine->module;
    const char *name = arena_format(emitter->pool->arena, "%s%s", expr->op == OP_POWER ? "pow" : ops[expr->op].name,
                                    expr->type == LX_F32 ? "f" : "");
    LLVMTypeRef type = llvm_type(emitter, expr->type, 1);
    LLVMValueRef callee = LLVMGetNamedFunction(module, name), result = LLVMGetPoison(LLVMTypeOf(operands[0]));
    if (!callee) {
        callee = LLVMAddFunction(module, name,
                                 LLVMFunctionType(type, (LLVMTypeRef[]){type, type}, (unsigned)expr->count, false));
        add_attribute(callee, "nounwind");
        add_attribute(callee, "nobuiltin");
    }
    for (int lane = 0, lanes = lanes_of(operands[0]); lane < lanes; lane++) {
        LLVMValueRef scalars[2], place = word(emitter, lane);
        for (int i = 0; i < expr->count; i++)
            scalars[i] = lanes > 1 ? LLVMBuildExtractElement(emitter->builder, operands[i], place, "") : operands[i];
        LLVMValueRef one = call(emitter, type, callee, (struct operands){(unsigned)expr->count, scalars});
        result = lanes > 1 ? LLVMBuildInsertElement(emitter->builder, result, one, place, "") : one;
    }
    return result;
}

static LLVMValueRef float_operation(struct emitter *emitter, const struct expr *expr, const LLVMValueRef *operands) {
    LLVMValueRef a = operands[0], b = operands[1];
    switch (expr->op) {
    case OP_ADD: return binary(emitter, LLVMFAdd, a, b);
    case OP_SUBTRACT: return binary(emitter, LLVMFSub, a, b);
    case OP_MULTIPLY: return binary(emitter, LLVMFMul, a, b);
    case OP_DIVIDE: return binary(emitter, LLVMFDiv, a, b);
    case OP_MIN:
    case OP_MAX: {
        LLVMRealPredicate order = expr->op == OP_MIN ? LLVMRealOLT : LLVMRealOGT;
        if (LLVMIsConstant(b) && LLVMIsNull(compare_floats(emitter, LLVMRealUNO, b, b)))
            return choose(emitter, compare_floats(emitter, order, b, a), b, a);
        LLVMValueRef wins = compare_floats(emitter, order, a, b);
        LLVMValueRef best = choose(emitter, wins, a, b);
        return choose(emitter, compare_floats(emitter, LLVMRealUNO, a, a), a, best);
    }
    case OP_EQUAL: return compare_floats(emitter, LLVMRealOEQ, a, b);
    case OP_LESS: return compare_floats(emitter, LLVMRealOLT, a, b);
    case OP_LESS_EQUAL: return compare_floats(emitter, LLVMRealOLE, a, b);
    case OP_NEGATE: return LLVMBuildFNeg(emitter->builder, a, "");
    case OP_ABS: return apply(emitter, "llvm.fabs", OPERANDS(a));
    case OP_SQRT: return apply(emitter, "llvm.sqrt", OPERANDS(a));
    case OP_FLOOR: return apply(emitter, "llvm.floor", OPERANDS(a));
    case OP_CEIL: return apply(emitter, "llvm.ceil", OPERANDS(a));
    case OP_TRUNC: return apply(emitter, "llvm.trunc", OPERANDS(a));
    case OP_RINT: return apply(emitter, "llvm.rint", OPERANDS(a));
    case OP_COPYSIGN: return apply(emitter, "llvm.copysign", OPERANDS(a, b));
    default: return call_library(emitter, expr, operands);
    }
}

static LLVMValueRef emit_shift(struct emitter *emitter, const struct expr *expr, LLVMValueRef a, LLVMValueRef b) {
    int most = 8 * types[expr->type].size - 1;
    bool fits = expr->operands[1]->low >= 0 && expr->operands[1]->high <= most;
    if (expr->op == OP_SHIFT_RIGHT && is_signed(expr->type))
        return binary(emitter, LLVMAShr, a, fits ? b : apply(emitter, "llvm.umin", OPERANDS(b, integer_like(b, most))));
    LLVMValueRef shifted = binary(emitter, expr->op == OP_SHIFT_LEFT ? LLVMShl : LLVMLShr, a, b);
    if (fits)
        return shifted;
    return choose(emitter, compare(emitter, LLVMIntULE, b, integer_like(b, most)), shifted, integer_like(a, 0));
}

static LLVMValueRef integer_operation(struct emitter *emitter, const struct expr *expr, LLVMValueRef a,
                                      LLVMValueRef b) {
    bool sign = is_signed(expr->operands[0]->type), truth = expr->operands[0]->type == LX_BOOL;
    switch (expr->op) {
    case OP_ADD: return binary(emitter, truth ? LLVMOr : LLVMAdd, a, b);
    case OP_SUBTRACT: return binary(emitter, LLVMSub, a, b);
    case OP_MULTIPLY: return binary(emitter, truth ? LLVMAnd : LLVMMul, a, b);
    case OP_MIN: return apply(emitter, sign ? "llvm.smin" : "llvm.umin", OPERANDS(a, b));
    case OP_MAX: return apply(emitter, sign ? "llvm.smax" : "llvm.umax", OPERANDS(a, b));
    case OP_AND: return binary(emitter, LLVMAnd, a, b);
    case OP_OR: return binary(emitter, LLVMOr, a, b);
    case OP_XOR: return binary(emitter, LLVMXor, a, b);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT: return emit_shift(emitter, expr, a, b);
    case OP_EQUAL: return compare(emitter, LLVMIntEQ, a, b);
    case OP_LESS: return compare(emitter, sign ? LLVMIntSLT : LLVMIntULT, a, b);
    case OP_LESS_EQUAL: return compare(emitter, sign ? LLVMIntSLE : LLVMIntULE, a, b);
    case OP_NOT: return LLVMBuildNot(emitter->builder, a, "");
    case OP_NEGATE: return LLVMBuildNeg(emitter->builder, a, "");
    case OP_ABS: return sign ? apply(emitter, "llvm.abs", OPERANDS(a, LLVMConstNull(integer_bits(emitter, 1, 1)))) : a;
    case OP_POPCOUNT: return apply(emitter, "llvm.ctpop", OPERANDS(a));
    default: fail(LX_INTERNAL_ERROR, "there is no %s of %s", ops[expr->op].name, types[expr->operands[0]->type].name);
    }
}

LLVMValueRef emit_operation(struct emitter *emitter, const struct expr *expr, const LLVMValueRef *operands) {
    LLVMValueRef a = operands[0];
    lx_type from = expr->operands[0]->type;
    switch (expr->op) {
    case OP_SELECT: return choose(emitter, a, operands[1], operands[2]);
    case OP_CAST: return emit_cast(emitter, a, expr->operands[0], expr->type);
    case OP_BITCAST:
        if (from == LX_BOOL)
            return LLVMBuildZExt(emitter->builder, a, llvm_type(emitter, expr->type, lanes_of(a)), "");
        return from_memory(emitter, reinterpret(emitter, a, memory_type(emitter, expr->type, lanes_of(a))), expr->type);
    case OP_COMPLEX: return make_pair(emitter, a, operands[1]);
    case OP_REAL:
    case OP_IMAG: return LLVMBuildExtractValue(emitter->builder, a, expr->op == OP_IMAG, "");
    default:
        return is_float(from) ? float_operation(emitter, expr, operands)
                              : integer_operation(emitter, expr, a, operands[1]);
    }
}
