/* An unrolled loop repeats a few kernels with other offsets and numbers. LLVM compiles one function for each group of
 * kernels that differ only in those, and each kernel passes its own in a table. */
#include "codegen/emitter.h"

/* With fewer kernels there is little time to save. */
enum { MANY_KERNELS = 48 };

/* Operand `number` of an instruction. */
struct site {
    LLVMValueRef instruction;
    unsigned number;
};

struct member {
    struct emitted_kernel *kernel;
    LLVMValueRef *constants; /* for each site */
};

struct group {
    LIST(struct site) sites; /* of the constants in the first member's function */
    LIST(struct member) members;
};

/* A function, but for the constants at its sites. */
struct outline {
    struct arena *arena;
    struct table numbers; /* of its parameters, blocks and instructions: odd, unlike the address of anything else */
    LIST(uintptr_t) words;
    LIST(struct site) sites;
};

static bool is_number(LLVMValueRef value) {
    return LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value) || LLVMIsAConstantDataVector(value) ||
           LLVMIsAConstantAggregateZero(value);
}

/* Whether the code is as good with a register there as with a constant. It is not for a factor, divisor or shift. */
static bool may_vary(LLVMValueRef instruction, LLVMValueRef operand) {
    if (!is_number(operand) || LLVMGetTypeKind(LLVMTypeOf(operand)) == LLVMStructTypeKind)
        return false;
    LLVMTypeRef type = LLVMTypeOf(operand);
    type = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) == 1)
        return false;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMICmp:
    case LLVMFCmp:
    case LLVMSelect:
    case LLVMStore:
    case LLVMPHI: return true;
    case LLVMGetElementPtr: return LLVMGetNumOperands(instruction) == 2;
    default: return false;
    }
}

static void note(struct outline *outline, uintptr_t word) {
    PUSH(outline->arena, outline->words, word);
}

/* Types, constants and globals are unique within a module, so their addresses stand for them. */
static void note_value(struct outline *outline, LLVMValueRef value) {
    if (LLVMIsConstant(value) || LLVMIsAInlineAsm(value))
        return note(outline, (uintptr_t)value);
    void **number = table_at(&outline->numbers, value);
    *number = *number ? *number : (void *)(2 * outline->numbers.count + 1);
    note(outline, (uintptr_t)*number);
}

/* What an instruction holds besides its operands. Returns false for a kind that is not known to hold no more. */
static bool note_details(struct outline *outline, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (LLVMCanValueUseFastMathFlags(instruction))
        note(outline, LLVMGetFastMathFlags(instruction));
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl)
        note(outline, 2 * LLVMGetNSW(instruction) + LLVMGetNUW(instruction));
    if (opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMLShr || opcode == LLVMAShr)
        note(outline, LLVMGetExact(instruction));
    switch (opcode) {
    case LLVMICmp: note(outline, LLVMGetICmpPredicate(instruction)); return true;
    case LLVMFCmp: note(outline, LLVMGetFCmpPredicate(instruction)); return true;
    case LLVMAlloca:
        note(outline, (uintptr_t)LLVMGetAllocatedType(instruction));
        note(outline, LLVMGetAlignment(instruction));
        return true;
    case LLVMLoad:
    case LLVMStore:
        note(outline, 2 * LLVMGetAlignment(instruction) + LLVMGetVolatile(instruction));
        return LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic && !LLVMHasMetadata(instruction);
    case LLVMGetElementPtr:
        note(outline, (uintptr_t)LLVMGetGEPSourceElementType(instruction));
        return !LLVMIsInBounds(instruction);
    case LLVMShuffleVector:
        for (unsigned lane = 0; lane < LLVMGetNumMaskElements(instruction); lane++)
            note(outline, (uintptr_t)LLVMGetMaskValue(instruction, lane));
        return true;
    case LLVMExtractValue:
    case LLVMInsertValue: note(outline, *LLVMGetIndices(instruction)); return LLVMGetNumIndices(instruction) == 1;
    case LLVMPHI:
        for (unsigned way = 0; way < LLVMCountIncoming(instruction); way++)
            note_value(outline, LLVMBasicBlockAsValue(LLVMGetIncomingBlock(instruction, way)));
        return true;
    case LLVMRet:
    case LLVMBr:
    case LLVMCall:
    case LLVMSelect:
    case LLVMFNeg:
    case LLVMFreeze:
    case LLVMExtractElement:
    case LLVMInsertElement: return true;
    default: return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction);
    }
}

static void note_instruction(struct outline *outline, LLVMValueRef instruction) {
    unsigned count = (unsigned)LLVMGetNumOperands(instruction);
    note_value(outline, instruction);
    note(outline, (uintptr_t)LLVMGetInstructionOpcode(instruction) << 16 | count);
    note(outline, (uintptr_t)LLVMTypeOf(instruction));
    if (!note_details(outline, instruction))
        note(outline, (uintptr_t)outline->arena); /* which no other function has */
    for (unsigned number = 0; number < count; number++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, number);
        if (may_vary(instruction, operand)) {
            note(outline, (uintptr_t)LLVMTypeOf(operand));
            PUSH(outline->arena, outline->sites, (struct site){instruction, number});
        } else {
            note_value(outline, operand);
        }
    }
}

static struct outline outline_of(struct arena *arena, const struct emitted_kernel *kernel) {
    struct outline outline = {arena, .numbers = {.arena = arena}};
    note(&outline, (uintptr_t)kernel->captures.count);
    note(&outline, LLVMGetAttributeCountAtIndex(kernel->function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex));
    for (unsigned number = 0; number < LLVMCountParams(kernel->function); number++)
        note_value(&outline, LLVMGetParam(kernel->function, number));
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(kernel->function); block;
         block = LLVMGetNextBasicBlock(block)) {
        note_value(&outline, LLVMBasicBlockAsValue(block));
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            note_instruction(&outline, at);
    }
    return outline;
}

/* Adds a kernel to its group. Returns the group if it is a new one. */
static struct group *join_group(struct table *groups, struct emitted_kernel *kernel) {
    struct arena *arena = groups->arena, *scratch = arena_within(arena);
    struct outline outline = outline_of(scratch, kernel);
    void **slot = table_slot(groups, outline.words.items, sizeof(uintptr_t) * (size_t)outline.words.count);
    struct group *fresh = *slot ? NULL : NEW(arena, struct group, 1), *group = *slot = fresh ? fresh : *slot;
    struct member member = {kernel, NEW(arena, LLVMValueRef, outline.sites.count)};
    for (int i = 0; i < outline.sites.count; i++) {
        member.constants[i] = LLVMGetOperand(outline.sites.items[i].instruction, outline.sites.items[i].number);
        if (fresh)
            PUSH(arena, group->sites, outline.sites.items[i]);
    }
    PUSH(arena, group->members, member);
    if (!fresh) {
        LLVMDeleteFunction(kernel->function);
        kernel->function = group->members.items[0].kernel->function;
    }
    arena_free(scratch);
    return fresh;
}

/* For each site, its column in the members' tables, or -1 if they agree on it. Sites that vary alike share one. */
static int *choose_columns(struct arena *arena, const struct group *group, int *count) {
    struct table seen = {.arena = arena};
    int *columns = NEW(arena, int, group->sites.count);
    LLVMValueRef *column = NEW(arena, LLVMValueRef, group->members.count);
    for (int site = 0; site < group->sites.count; site++) {
        bool varies = false;
        for (int i = 0; i < group->members.count; i++)
            varies |= (column[i] = group->members.items[i].constants[site]) != column[0];
        void **number = varies ? table_slot(&seen, column, sizeof *column * (size_t)group->members.count) : NULL;
        if (number && !*number)
            *number = (void *)(intptr_t)++*count;
        columns[site] = number ? (int)(intptr_t)*number - 1 : -1;
    }
    return columns;
}

/* Gives each member its table as a last capture, and has the function read the table as it starts. */
static void pass_constants(struct module *module, const struct group *group) {
    struct arena *arena = module->program->pool->arena;
    int count = 0, *columns = choose_columns(arena, group, &count);
    if (!count)
        return;
    LLVMValueRef *row = NEW(arena, LLVMValueRef, count), table = NULL;
    for (int i = 0; i < group->members.count; i++) {
        for (int site = 0; site < group->sites.count; site++)
            if (columns[site] >= 0)
                row[columns[site]] = group->members.items[i].constants[site];
        table = LLVMConstStructInContext(module->machine->context, row, (unsigned)count, true);
        PUSH(arena, group->members.items[i].kernel->captures, {.table = constant_global(module, table, 8)});
    }
    const struct emitted_kernel *first = group->members.items[0].kernel;
    struct emitter emitter = emitter_before(module, first->function);
    LLVMValueRef offset = word(&emitter, 8 * (int64_t)(first->captures.count - 1));
    LLVMValueRef address =
        read_memory(&emitter, emitter.pointer, displace(&emitter, LLVMGetParam(first->function, 0), offset));
    for (int column = 0; column < count; column++)
        row[column] = read_memory(&emitter, LLVMTypeOf(row[column]),
                                  LLVMBuildStructGEP2(emitter.builder, LLVMTypeOf(table), address, column, ""));
    for (int site = 0; site < group->sites.count; site++)
        if (columns[site] >= 0)
            LLVMSetOperand(group->sites.items[site].instruction, group->sites.items[site].number, row[columns[site]]);
}

void share_kernels(struct module *module) {
    const struct program *program = module->program;
    module->shares_kernels = program->kernels.count >= MANY_KERNELS;
    if (!module->shares_kernels)
        return;
    struct table outlines = {.arena = program->pool->arena};
    LIST(struct group *) groups = {0};
    for (int i = 0; i < program->kernels.count; i++) {
        struct group *group = join_group(&outlines, emit_kernel(module, program->kernels.items[i]));
        if (group)
            PUSH(program->pool->arena, groups, group);
    }
    for (int i = 0; i < groups.count; i++)
        pass_constants(module, groups.items[i]);
}
