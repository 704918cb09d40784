/* Stores. Those that fill each other's gaps are shuffled into one. */
#include "codegen/emitter.h"

#include <string.h>

/* The alignment goes before operand `at`, where LLVM takes it. */
static LLVMValueRef masked_access(struct emitter *emitter, const char *name, LLVMTypeRef data, LLVMTypeRef pointer,
                                  struct operands operands, unsigned at) {
    LLVMTypeRef type = LLVMIntrinsicGetType(emitter->context, LLVMLookupIntrinsicID(name, strlen(name)),
                                            (LLVMTypeRef[]){data, pointer}, 2);
    LLVMValueRef all[5];
    unsigned count = 0;
    for (unsigned i = 0; i < operands.count; i++) {
        if (i == at && LLVMCountParamTypes(type) > operands.count) /* before LLVM 22 */
            all[count++] = LLVMConstInt(integer_bits(emitter, 32, 1), 1, false);
        all[count++] = operands.items[i];
    }
    return intrinsic(emitter, name, data, pointer, (struct operands){count, all});
}

static LLVMValueRef address_of(struct emitter *emitter, const struct store *target, int64_t shift, int lanes) {
    LLVMValueRef address = emit_address(emitter, target->buffer, expr_offset(target->offset, shift), lanes).llvm;
    build_in(emitter, emitter->scope);
    return address;
}

static LLVMValueRef stored_value(struct emitter *emitter, const struct store *target, int lanes) {
    LLVMValueRef value = value_of(emitter, target->value, lanes);
    if (target->value->type != LX_BOOL)
        return value;
    return LLVMBuildZExt(emitter->builder, value, memory_type(emitter, LX_BOOL, lanes), "");
}

/* A condition would be a branch that cannot be predicted. So where it fails, the store goes to the stack instead, and
 * the element that it updates is read from a constant, so that no step waits for the last. */
static void store_scalars(struct emitter *emitter, const struct store *stores, int count, LLVMValueRef condition) {
    /* NOLINTNEXTLINE(clang-analyzer-core.VLASize): a statement has stores */
    LLVMValueRef addresses[count], values[count];
    LLVMValueRef spare = condition ? local(emitter, emitter->word) : NULL;
    for (int i = 0; i < count; i++) {
        addresses[i] = address_of(emitter, &stores[i], 0, 1);
        if (!condition)
            continue;
        LLVMValueRef address = addresses[i];
        addresses[i] = choose(emitter, condition, address, spare);
        struct expr *old = store_target(stores[i]);
        if (!expr_contains(stores[i].value, old) || recall(emitter, old, 1).llvm)
            continue;
        address = choose(emitter, condition, address,
                         constant_bytes(emitter, &(int64_t){0}, sizeof(int64_t), sizeof(int64_t)));
        LLVMValueRef value = read_memory(emitter, memory_type(emitter, old->type, 1), address);
        remember(emitter, old, 1, (struct value){from_memory(emitter, value, old->type), emitter->scope});
    }
    for (int i = 0; i < count; i++)
        values[i] = stored_value(emitter, &stores[i], 1);
    for (int i = 0; i < count; i++)
        write_memory(emitter, values[i], addresses[i]);
}

static void store_where(struct emitter *emitter, LLVMValueRef value, LLVMValueRef address, LLVMValueRef mask) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!mask)
        write_memory(emitter, value, address);
    else if (can(emitter, CAN_MASK) ||
             emitter->kernel->spread == SPREAD_SHARES) /* other lanes may be another thread's */
        masked_access(emitter, "llvm.masked.store", type, emitter->pointer, OPERANDS(value, address, mask), 2);
    else
        write_memory(emitter, choose(emitter, mask, value, read_memory(emitter, type, address)), address);
}

static LLVMValueRef interleave(struct emitter *emitter, const LLVMValueRef *vectors, int count) {
    int lanes = lanes_of(vectors[0]), picks[count * lanes];
    LLVMValueRef source = LLVMIsAShuffleVectorInst(vectors[0]) ? LLVMGetOperand(vectors[0], 0) : NULL;
    for (int i = 0; source && i < count; i++)
        if (!LLVMIsAShuffleVectorInst(vectors[i]) || LLVMGetOperand(vectors[i], 0) != source ||
            !LLVMIsPoison(LLVMGetOperand(vectors[i], 1)))
            source = NULL;
    if (!source && count % 2 == 0 &&
        count & (count - 1)) { /* LLVM does powers of two well, and threes, but not their products */
        LLVMValueRef halves[2], part[LARGEST_STEP / 2];
        for (int half = 0; half < 2; half++) {
            for (int i = 0; i < count / 2; i++)
                part[i] = vectors[2 * i + half];
            halves[half] = interleave(emitter, part, count / 2);
        }
        return interleave(emitter, halves, 2);
    }
    /* What was only just taken apart needs one shuffle, not two. */
    for (int i = 0; i < count * lanes; i++)
        picks[i] = source ? LLVMGetMaskValue(vectors[i % count], (unsigned)(i / count)) : i % count * lanes + i / count;
    return shuffle(emitter, source ? source : end_to_end(emitter, vectors, count), NULL, picks, count * lanes);
}

static void store_vector(struct emitter *emitter, const struct store *stores, int count, int at,
                         const LLVMValueRef *values, LLVMValueRef mask) {
    const struct store *target = &stores[at];
    int lanes = emitter->vector.lanes, step = lane_step(emitter, target->offset, target->value->type);
    int members[LARGEST_STEP];
    if (step == 1) {
        store_where(emitter, values[at], address_of(emitter, target, 0, 1), mask);
    } else if (step == -1) {
        LLVMValueRef address = address_of(emitter, target, (1 - lanes) * types[target->value->type].size, 1);
        LLVMValueRef reversed = every_nth(emitter, values[at], lanes - 1, -1, lanes);
        store_where(emitter, reversed, address, mask ? every_nth(emitter, mask, lanes - 1, -1, lanes) : NULL);
    } else if (!interleaved_stores(stores, count, at, step, members)) {
        LLVMValueRef addresses = address_of(emitter, target, 0, lanes);
        mask = mask ? mask : LLVMConstAllOnes(llvm_type(emitter, LX_BOOL, lanes));
        masked_access(emitter, "llvm.masked.scatter", LLVMTypeOf(values[at]), LLVMTypeOf(addresses),
                      OPERANDS(values[at], addresses, mask), 2);
    } else if (members[0] == at) {
        LLVMValueRef address = address_of(emitter, target, 0, 1), parts[LARGEST_STEP], masks[LARGEST_STEP];
        for (int i = 0; i < step; i++)
            parts[i] = values[members[i]], masks[i] = mask;
        LLVMValueRef all = interleave(emitter, parts, step);
        store_where(emitter, all, address, mask ? interleave(emitter, masks, step) : NULL);
    }
}

void emit_stores(struct emitter *emitter, const struct statement *statement) {
    struct arena *arena = emitter->pool->arena;
    int count = statement->stores.count, lanes = emitter->vector.variable ? emitter->vector.lanes : 1;
    struct store *stores = NEW(arena, struct store, count);
    struct expr *condition = statement->value ? expanded(emitter, statement->value) : NULL;
    struct exprs roots = {0};
    for (int i = 0; i < count; i++) {
        const struct store *given = &statement->stores.items[i];
        stores[i] = (struct store){given->buffer, expanded(emitter, given->offset), expanded(emitter, given->value)};
        PUSH(arena, roots, stores[i].offset);
        PUSH(arena, roots, stores[i].value);
    }
    if (lanes == 1)
        return store_scalars(emitter, stores, count, condition ? value_of(emitter, condition, 1) : NULL);
    if (condition)
        PUSH(arena, roots, condition);
    struct vector vector = emitter->vector;
    for (int i = 0; i < count; i++)
        emitter->vector.rejoins |=
            stores[i].value->op == OP_LOAD && lane_step(emitter, stores[i].offset, stores[i].value->type) > 1;
    emitter->neighbours = sure_loads(emitter->pool, roots);
    /* NOLINTNEXTLINE(clang-analyzer-core.VLASize): a statement has stores */
    LLVMValueRef mask = condition ? value_of(emitter, condition, lanes) : NULL, values[count];
    for (int i = 0; i < count; i++)
        values[i] = stored_value(emitter, &stores[i], lanes);
    for (int i = 0; vector.chosen && i < count; i++)
        values[i] = permute(emitter, (struct value){values[i], emitter->scope}, types[stores[i].value->type].size,
                            vector.chosen);
    if (vector.chosen)
        emitter->vector.variable = vector.count;
    for (int i = 0; i < count; i++)
        store_vector(emitter, stores, count, i, values, mask);
    emitter->vector = vector;
    emitter->neighbours = (struct exprs){0};
}
