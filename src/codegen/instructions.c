#include "codegen/emitter.h"

#include <string.h>

static LLVMTypeRef widen(LLVMTypeRef type, int lanes) {
    return lanes > 1 ? LLVMVectorType(type, (unsigned)lanes) : type;
}

LLVMTypeRef integer_bits(const struct emitter *emitter, int bits, int lanes) {
    return widen(LLVMIntTypeInContext(emitter->context, (unsigned)bits), lanes);
}

LLVMTypeRef llvm_type(const struct emitter *emitter, lx_type type, int lanes) {
    if (is_complex(type)) {
        LLVMTypeRef part = llvm_type(emitter, part_type(type), lanes);
        return LLVMStructTypeInContext(emitter->context, (LLVMTypeRef[]){part, part}, 2, false);
    }
    if (type == LX_F32 || type == LX_F64)
        return widen((type == LX_F32 ? LLVMFloatTypeInContext : LLVMDoubleTypeInContext)(emitter->context), lanes);
    return integer_bits(emitter, type == LX_BOOL ? 1 : 8 * types[type].size, lanes);
}

LLVMTypeRef memory_type(const struct emitter *emitter, lx_type type, int lanes) {
    return llvm_type(emitter, type == LX_BOOL ? LX_U8 : type, lanes);
}

int lanes_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? (int)LLVMGetVectorSize(type) : 1;
}

LLVMValueRef word(const struct emitter *emitter, int64_t value) {
    return LLVMConstInt(emitter->word, (uint64_t)value, false);
}

LLVMValueRef integer_like(LLVMValueRef like, int64_t value) {
    int lanes = lanes_of(like);
    LLVMTypeRef type = lanes > 1 ? LLVMGetElementType(LLVMTypeOf(like)) : LLVMTypeOf(like);
    LLVMValueRef items[lanes];
    items[0] = LLVMConstInt(type, (uint64_t)value & UINT64_MAX >> (64 - LLVMGetIntTypeWidth(type)), false);
    for (int lane = 1; lane < lanes; lane++)
        items[lane] = items[0];
    return lanes > 1 ? LLVMConstVector(items, (unsigned)lanes) : items[0];
}

LLVMValueRef binary(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildBinOp(emitter->builder, opcode, a, b, "");
}

LLVMValueRef compare(struct emitter *emitter, LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildICmp(emitter->builder, predicate, a, b, "");
}

LLVMValueRef reinterpret(struct emitter *emitter, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMBuildBitCast(emitter->builder, value, type, "");
}

static bool is_pair(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMStructTypeKind;
}

static LLVMValueRef part(struct emitter *emitter, LLVMValueRef pair, unsigned which) {
    return LLVMBuildExtractValue(emitter->builder, pair, which, "");
}

LLVMValueRef make_pair(struct emitter *emitter, LLVMValueRef real, LLVMValueRef imaginary) {
    LLVMTypeRef parts[] = {LLVMTypeOf(real), LLVMTypeOf(real)};
    LLVMValueRef pair = LLVMGetUndef(LLVMStructTypeInContext(emitter->context, parts, 2, false));
    pair = LLVMBuildInsertValue(emitter->builder, pair, real, 0, "");
    return LLVMBuildInsertValue(emitter->builder, pair, imaginary, 1, "");
}

/* Left to itself, LLVM turns a scalar select in a loop into a branch, which data in no order defeats. */
static LLVMValueRef choose_number(struct emitter *emitter, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b) {
    static const char hint[] = "unpredictable";
    LLVMValueRef chosen = LLVMBuildSelect(emitter->builder, condition, a, b, "");
    if (emitter->kernel && LLVMIsASelectInst(chosen))
        LLVMSetMetadata(chosen, LLVMGetMDKindIDInContext(emitter->context, hint, sizeof hint - 1),
                        LLVMMetadataAsValue(emitter->context, LLVMMDNodeInContext2(emitter->context, NULL, 0)));
    return chosen;
}

LLVMValueRef choose(struct emitter *emitter, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b) {
    if (!is_pair(a))
        return choose_number(emitter, condition, a, b);
    LLVMValueRef parts[2];
    for (unsigned which = 0; which < 2; which++) {
        LLVMValueRef first = part(emitter, a, which);
        parts[which] = choose(emitter, condition, first, part(emitter, b, which));
    }
    return make_pair(emitter, parts[0], parts[1]);
}

LLVMValueRef splat(struct emitter *emitter, LLVMValueRef scalar, int lanes) {
    if (lanes == 1)
        return scalar;
    if (is_pair(scalar)) {
        LLVMValueRef real = splat(emitter, part(emitter, scalar, 0), lanes);
        return make_pair(emitter, real, splat(emitter, part(emitter, scalar, 1), lanes));
    }
    LLVMValueRef empty = LLVMGetPoison(widen(LLVMTypeOf(scalar), lanes));
    return every_nth(emitter, LLVMBuildInsertElement(emitter->builder, empty, scalar, word(emitter, 0), ""), 0, 0,
                     lanes);
}

LLVMValueRef shuffle(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b, const int *picks, int count) {
    LLVMTypeRef type = integer_bits(emitter, 32, 1);
    LLVMValueRef items[count];
    for (int i = 0; i < count; i++)
        items[i] = picks[i] < 0 ? LLVMGetPoison(type) : LLVMConstInt(type, (unsigned)picks[i], false);
    return LLVMBuildShuffleVector(emitter->builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                  LLVMConstVector(items, (unsigned)count), "");
}

LLVMValueRef every_nth(struct emitter *emitter, LLVMValueRef vector, int first, int step, int count) {
    /* NOLINTNEXTLINE(clang-analyzer-core.VLASize): a vector has lanes */
    int picks[count];
    for (int i = 0; i < count; i++)
        picks[i] = first + i * step;
    return !first && step == 1 && count == lanes_of(vector) ? vector : shuffle(emitter, vector, NULL, picks, count);
}

LLVMValueRef end_to_end(struct emitter *emitter, const LLVMValueRef *vectors, int count) {
    if (count == 1)
        return vectors[0];
    int half = 1 << (31 - __builtin_clz((unsigned)count - 1));
    LLVMValueRef low = end_to_end(emitter, vectors, half), high = end_to_end(emitter, vectors + half, count - half);
    int lanes = lanes_of(low), filled = lanes_of(high), picks[2 * lanes];
    for (int i = 0; i < lanes; i++)
        picks[i] = i < filled ? i : -1;
    if (filled < lanes)
        high = shuffle(emitter, high, NULL, picks, lanes);
    for (int i = 0; i < 2 * lanes; i++)
        picks[i] = i < lanes + filled ? i : -1;
    return shuffle(emitter, low, high, picks, 2 * lanes);
}

LLVMValueRef displace(struct emitter *emitter, LLVMValueRef pointer, LLVMValueRef bytes) {
    if (LLVMIsAConstantInt(bytes) && LLVMIsNull(bytes))
        return pointer;
    return LLVMBuildGEP2(emitter->builder, integer_bits(emitter, 8, 1), pointer, &bytes, 1, "");
}

LLVMValueRef read_memory(struct emitter *emitter, LLVMTypeRef type, LLVMValueRef pointer) {
    LLVMValueRef instruction = LLVMBuildLoad2(emitter->builder, type, pointer, "");
    LLVMSetAlignment(instruction, 1);
    return instruction;
}

LLVMValueRef write_memory(struct emitter *emitter, LLVMValueRef value, LLVMValueRef pointer) {
    LLVMValueRef instruction = LLVMBuildStore(emitter->builder, value, pointer);
    LLVMSetAlignment(instruction, 1);
    return instruction;
}

LLVMValueRef local(struct emitter *emitter, LLVMTypeRef type) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(emitter->builder), entry = emitter->root->head;
    LLVMPositionBuilder(emitter->builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef room = LLVMBuildAlloca(emitter->builder, type, "");
    LLVMPositionBuilderAtEnd(emitter->builder, here);
    return room;
}

LLVMValueRef call(struct emitter *emitter, LLVMTypeRef result, LLVMValueRef callee, struct operands operands) {
    LLVMTypeRef parameters[operands.count + 1];
    for (unsigned i = 0; i < operands.count; i++)
        parameters[i] = LLVMTypeOf(operands.items[i]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, operands.count, false);
    return LLVMBuildCall2(emitter->builder, type, callee, operands.items, operands.count, "");
}

LLVMValueRef intrinsic(struct emitter *emitter, const char *name, LLVMTypeRef first, LLVMTypeRef second,
                       struct operands operands) {
    LLVMValueRef callee =
        LLVMGetIntrinsicDeclaration(emitter->module->machine->module, LLVMLookupIntrinsicID(name, strlen(name)),
                                    (LLVMTypeRef[]){first, second}, (size_t)(first != NULL) + (second != NULL));
    return call(emitter, LLVMGetReturnType(LLVMGlobalGetValueType(callee)), callee, operands);
}

LLVMValueRef apply(struct emitter *emitter, const char *name, struct operands operands) {
    return intrinsic(emitter, name, LLVMTypeOf(operands.items[0]), NULL, operands);
}

LLVMValueRef any_lane(struct emitter *emitter, LLVMValueRef condition) {
    return lanes_of(condition) > 1 ? apply(emitter, "llvm.vector.reduce.or", OPERANDS(condition)) : condition;
}

void add_attribute(LLVMValueRef function, const char *name) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0));
}

LLVMValueRef constant_global(const struct module *module, LLVMValueRef contents, unsigned alignment) {
    LLVMValueRef global = LLVMAddGlobal(module->machine->module, LLVMTypeOf(contents), "");
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, alignment);
    return global;
}

LLVMValueRef constant_bytes(struct emitter *emitter, const void *bytes, size_t length, unsigned alignment) {
    require_room(length);
    return constant_global(emitter->module, LLVMConstStringInContext2(emitter->context, bytes, length, true),
                           alignment);
}
