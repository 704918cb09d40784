/* Look-ups in registers. A table larger than one instruction takes is cut into pieces, and the high bits of each index
 * choose among their results. */
#include "codegen/emitter.h"

#include <string.h>

/* Each takes a table and indices, as vectors of one type. A table of fewer entries than lanes is repeated. */
static const struct permuter {
    const char *architecture, *name;
    int vector_bytes;
    unsigned abilities;
    int size, entries, lanes;
} permuters[] = {
    {"x86_64", "llvm.x86.ssse3.pshuf.b.128", 32, 0, 1, 16, 16},
    {"x86_64", "llvm.x86.avx2.pshuf.b", 32, 0, 1, 16, 32},
    {"x86_64", "llvm.x86.avx2.permd", 32, 0, 4, 8, 8},
    {"x86_64", "llvm.x86.avx512.pshuf.b.512", 64, 0, 1, 16, 64},
    {"x86_64", "llvm.x86.avx512.permvar.qi.512", 64, CAN_PERMUTE_BYTES, 1, 64, 64},
    {"x86_64", "llvm.x86.avx512.permvar.hi.512", 64, 0, 2, 32, 32},
    {"x86_64", "llvm.x86.avx512.permvar.si.512", 64, 0, 4, 16, 16},
    {"x86_64", "llvm.x86.avx512.permvar.di.512", 64, 0, 8, 8, 8},
    {"aarch64", "llvm.aarch64.neon.tbl1", 16, 0, 1, 16, 16},
};

static int pieces_of(int count, int piece) {
    return (count + piece - 1) / piece;
}

/* The one that needs the fewest instructions, which are left in `*cost`; or NULL. */
static const struct permuter *choose_permuter(struct processor processor, int size, int entries, int lanes, int *cost) {
    const struct permuter *best = NULL;
    for (const struct permuter *row = permuters; row < permuters + COUNT(permuters); row++) {
        int units = size / row->size;
        if (strcmp(row->architecture, processor.architecture) != 0 || row->vector_bytes > processor.vector_bytes ||
            row->abilities & ~processor.abilities || !units || entries * units > 1 << 8 * (row->size > 1 ? 2 : 1))
            continue;
        int needs =
            (2 * pieces_of(entries * units, row->entries) - 1 + (units > 1)) * pieces_of(lanes * units, row->lanes);
        if (!best || needs < *cost)
            best = row, *cost = needs;
    }
    return best;
}

int target_table_entries(struct target target, int size) {
    int entries = 256, lanes = 64 / size, cost = 0;
    while (entries && (!choose_permuter(processor_of(target), size, entries, lanes, &cost) || cost > lanes))
        entries /= 2;
    return entries;
}

/* `lanes` lanes of a vector from `first` on, starting again after every `period`. Those past its end hold its last. */
static LLVMValueRef window(struct emitter *emitter, LLVMValueRef vector, int first, int period, int lanes) {
    int picks[lanes], last = lanes_of(vector) - 1;
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = first + lane % period < last ? first + lane % period : last;
    return shuffle(emitter, vector, NULL, picks, lanes);
}

static LLVMValueRef select_piece(struct emitter *emitter, const struct permuter *permuter, const LLVMValueRef *pieces,
                                 int count, LLVMValueRef indices) {
    if (count == 1) {
        bool overloaded = !strcmp(permuter->architecture, "aarch64");
        if (permuter->size == 1) /* these give 0 for an index past the table */
            indices = binary(emitter, LLVMAnd, indices, integer_like(indices, permuter->entries - 1));
        return intrinsic(emitter, permuter->name, overloaded ? LLVMTypeOf(indices) : NULL, NULL,
                         OPERANDS(*pieces, indices));
    }
    int level = 31 - __builtin_clz((unsigned)count - 1), half = 1 << level;
    int shift = 8 * permuter->size - 1 - level - __builtin_ctz((unsigned)permuter->entries);
    LLVMValueRef low = select_piece(emitter, permuter, pieces, half, indices);
    LLVMValueRef high = select_piece(emitter, permuter, pieces + half, count - half, indices);
    LLVMValueRef top = binary(emitter, LLVMShl, indices, integer_like(indices, shift));
    return choose(emitter, compare(emitter, LLVMIntSLT, top, integer_like(top, 0)), high, low);
}

/* The indices of the units that make up each element. */
static LLVMValueRef unit_indices(struct emitter *emitter, LLVMValueRef indices, int size, int unit) {
    int lanes = lanes_of(indices), units = size / unit;
    uint64_t ones = 0, steps = 0;
    for (int i = 0; i < units; i++) {
        ones |= (uint64_t)1 << 8 * unit * i;
        steps |= (uint64_t)i << 8 * unit * i;
    }
    indices = LLVMBuildIntCast2(emitter->builder, indices, integer_bits(emitter, 8 * size, lanes), false, "");
    if (units > 1)
        indices =
            binary(emitter, LLVMAdd, binary(emitter, LLVMMul, indices, integer_like(indices, (int64_t)ones * units)),
                   integer_like(indices, (int64_t)steps));
    return reinterpret(emitter, indices, integer_bits(emitter, 8 * unit, lanes * units));
}

LLVMValueRef permute(struct emitter *emitter, struct value table, int size, LLVMValueRef indices) {
    int entries = lanes_of(table.llvm), lanes = lanes_of(indices), cost = 0;
    const struct permuter *permuter = choose_permuter(emitter->module->machine->processor, size, entries, lanes, &cost);
    if (!permuter)
        fail(LX_INTERNAL_ERROR, "the target has no look-up in %d entries of %d bytes", entries, size);
    int units = size / permuter->size, count = pieces_of(entries * units, permuter->entries);
    int chunks = pieces_of(lanes * units, permuter->lanes);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(emitter->builder);
    LLVMValueRef pieces[count], results[chunks];
    build_in(emitter, table.scope);
    LLVMValueRef all = reinterpret(emitter, table.llvm, integer_bits(emitter, 8 * permuter->size, entries * units));
    for (int i = 0; i < count; i++)
        pieces[i] = window(emitter, all, i * permuter->entries, permuter->entries, permuter->lanes);
    LLVMPositionBuilderAtEnd(emitter->builder, here);
    indices = unit_indices(emitter, indices, size, permuter->size);
    for (int i = 0; i < chunks; i++)
        results[i] = select_piece(emitter, permuter, pieces, count,
                                  window(emitter, indices, i * permuter->lanes, permuter->lanes, permuter->lanes));
    LLVMTypeRef type = LLVMVectorType(LLVMGetElementType(LLVMTypeOf(table.llvm)), (unsigned)lanes);
    return reinterpret(emitter, every_nth(emitter, end_to_end(emitter, results, chunks), 0, 1, lanes * units), type);
}

struct value emit_look_up(struct emitter *emitter, const struct expr *expr, int lanes) {
    struct expr *first = expr->operands[0], *offset = first->operands[0];
    int size = types[expr->type].size;
    if (lanes == 1) {
        offset = expr_add(offset, expr_scale(expr_cast(expr->operands[1], LX_I64), size));
        return emit_value(emitter, expr_rebuild(emitter->pool, first, &offset), 1);
    }
    struct value indices = emit_value(emitter, expr->operands[1], lanes), table = locate(emitter, first, offset);
    table.llvm = read_memory(emitter, memory_type(emitter, expr->type, (int)expr->value), table.llvm);
    struct scope *scope = hoist(emitter, deeper(table.scope, indices.scope), false);
    return (struct value){from_memory(emitter, permute(emitter, table, size, indices.llvm), expr->type), scope};
}
