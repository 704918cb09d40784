/* Loading objects into the process. Each has a JIT of its own, since only that frees all of its memory. */
#include "codegen/target.h"
#include "ir/loops.h"

#include <gnu/lib-names.h>
#include <llvm-c/LLJIT.h>

struct blobs {
    int count;
    const struct blob **items;
};

/* Each once: constants of different shapes may have the same bytes. */
static struct blobs linked_blobs(const struct graph *graph, struct arena *arena) {
    struct blobs blobs = {0};
    struct table seen = {.arena = arena};
    for (int i = 0; i < graph->nodes.count; i++) {
        struct blob *blob = graph->nodes.items[i]->blob;
        void **slot = is_linked(blob) ? table_slot(&seen, &blob->name, sizeof blob->name) : NULL;
        if (slot && !*slot)
            PUSH(arena, blobs, *slot = blob);
    }
    return blobs;
}

static LLVMErrorRef define_constants(LLVMOrcLLJITRef jit, struct blobs blobs) {
    for (int i = 0; i < blobs.count; i++) {
        const struct blob *blob = blobs.items[i];
        LLVMOrcCSymbolMapPair symbol = {LLVMOrcLLJITMangleAndIntern(jit, blob->name.chars),
                                        {(uintptr_t)blob->bytes, {LLVMJITSymbolGenericFlagsExported, 0}}};
        LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(&symbol, 1);
        LLVMErrorRef error = LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), unit);
        if (error) {
            LLVMOrcDisposeMaterializationUnit(unit);
            return error;
        }
    }
    return NULL;
}

static LLVMErrorRef link_object(LLVMOrcLLJITRef jit, const char *object, size_t length, LLVMOrcExecutorAddress *entry) {
    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);
    LLVMOrcDefinitionGeneratorRef maths;
    /* The host need not have libm among its global symbols. */
    LLVMErrorRef error = LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&maths, LIBM_SO, 0, NULL, NULL);
    if (error)
        return error;
    LLVMOrcJITDylibAddGenerator(library, maths);
    error = LLVMOrcLLJITAddObjectFile(jit, library, LLVMCreateMemoryBufferWithMemoryRangeCopy(object, length, "lazix"));
    return error ? error : LLVMOrcLLJITLookup(jit, entry, ENTRY_SYMBOL);
}

struct loaded_code *load_code(const struct text *object, const struct graph *graph, entry_function **entry) {
    struct blobs blobs = linked_blobs(graph, object->arena);
    require_room(2 * object->length);
    /* Linking needs none of the processor's features, and finding them would be a third of its time. */
    LLVMTargetMachineRef plain = create_target_machine((struct target){0}, "", "");
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder,
                                                  LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(plain));
    LLVMOrcLLJITRef jit;
    LLVMOrcExecutorAddress address = 0;
    check_llvm(LLVMOrcCreateLLJIT(&jit, builder));
    LLVMErrorRef error = define_constants(jit, blobs);
    error = error ? error : link_object(jit, object->chars, object->length, &address);
    if (error)
        unload_code((struct loaded_code *)jit);
    check_llvm(error);
    *entry = (entry_function *)address;
    return (struct loaded_code *)jit;
}

void unload_code(struct loaded_code *code) {
    LLVMConsumeError(LLVMOrcDisposeLLJIT((LLVMOrcLLJITRef)code));
}
