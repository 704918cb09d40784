/* Loading objects into the process. Each has a JIT of its own, since only that frees all of its memory. */
#include "codegen/target.h"
#include "ir/loops.h"

#include <gnu/lib-names.h>
#include <llvm-c/LLJIT.h>

static LLVMErrorRef define_constants(LLVMOrcLLJITRef jit, const struct graph *graph) {
    for (int i = 0; i < graph->blobs.count; i++) {
        const struct blob *blob = graph->blobs.items[i];
        if (!is_linked(blob))
            continue;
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

struct loaded_code *load_code(const char *object, size_t length, const struct graph *graph, entry_function **entry) {
    require_room(2 * length);
    /* Linking needs none of the processor's features, and finding them would be a third of its time. */
    LLVMTargetMachineRef plain = create_target_machine((struct target){0}, "", "");
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder,
                                                  LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(plain));
    LLVMOrcLLJITRef jit;
    LLVMOrcExecutorAddress address = 0;
    check_llvm(LLVMOrcCreateLLJIT(&jit, builder));
    LLVMErrorRef error = define_constants(jit, graph);
    error = error ? error : link_object(jit, object, length, &address);
    if (error)
        unload_code((struct loaded_code *)jit);
    check_llvm(error);
    *entry = (entry_function *)address;
    return (struct loaded_code *)jit;
}

void unload_code(struct loaded_code *code) {
    LLVMConsumeError(LLVMOrcDisposeLLJIT((LLVMOrcLLJITRef)code));
}
