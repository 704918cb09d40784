/* The module of GPU kernels: their entry points, the mathematical functions they call, and the way to PTX. */
#include "codegen/nvptx.h"

#include "base/embedded.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

/* The driver optimises PTX again, so this only tidies. It must leave each address a base plus a constant. */
#define PASSES "always-inline,globaldce,function(sroa,simplifycfg,early-cse,instcombine<no-verify-fixpoint>)"

enum { MOST_PARAMETERS = 512 }; /* the 4 kB that every GPU takes */

static LLVMValueRef add_entry_point(struct emitter *emitter, const struct kernel *kernel,
                                    const struct emitted_kernel *emitted) {
    int count = emitted->captures.count + 2;
    if (count > MOST_PARAMETERS)
        fail(LX_UNSUPPORTED, "%s: a GPU kernel can take %d sizes, strides and arrays, and this one needs %d",
             kernel->purpose, MOST_PARAMETERS, count);
    LLVMTypeRef parameters[MOST_PARAMETERS] = {emitter->word, emitter->pointer};
    for (int i = 2; i < count; i++)
        parameters[i] = emitted->captures.items[i - 2].buffer ? emitter->pointer : emitter->word;
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), parameters, (unsigned)count, false);
    LLVMValueRef function = LLVMAddFunction(emitter->module->machine->module,
                                            arena_format(emitter->pool->arena, GRID_KERNEL_NAME, kernel->id), type);
    LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
    add_attribute(function, "nounwind");
    add_attribute(function, "convergent");
    return function;
}

static void return_if(struct emitter *emitter, LLVMValueRef condition) {
    scope_open(emitter, SCOPE_GUARDED);
    leave(emitter, NULL);
    join_either(emitter, condition, scope_close(emitter), NULL, false);
}

/* Gathers the parameters, calls the kernel's function, and replies with what that returns unless it is 0. */
static void emit_entry_point(struct module *module, const struct kernel *kernel) {
    const struct emitted_kernel *emitted = emit_kernel(module, kernel);
    LLVMContextRef context = module->machine->context;
    struct emitter own = {module,
                          module->program->pool,
                          context,
                          module->machine->builder,
                          .word = LLVMInt64TypeInContext(context),
                          .pointer = LLVMPointerTypeInContext(context, 0)};
    struct emitter *emitter = &own;
    emitter->function = add_entry_point(emitter, kernel, emitted);
    emitter->root = scope_open(emitter, SCOPE_GUARDED);
    LLVMValueRef reply = LLVMGetParam(emitter->function, 1), zero = word(emitter, 0);
    LLVMValueRef captures = local(emitter, LLVMArrayType2(emitter->word, (uint64_t)emitted->captures.count));
    for (int i = 0; i < emitted->captures.count; i++)
        write_memory(emitter, LLVMGetParam(emitter->function, (unsigned)i + 2),
                     displace(emitter, captures, word(emitter, 8 * (int64_t)i)));
    LLVMValueRef result =
        call(emitter, emitter->word, emitted->function, OPERANDS(captures, LLVMGetParam(emitter->function, 0), zero));
    return_if(emitter, compare(emitter, LLVMIntEQ, result, zero));
    LLVMSetAlignment(write_memory(emitter, result, reply), 8);
    LLVMBuildRetVoid(emitter->builder);
}

/* Gives the calls to libm the names that libdevice has for them. Returns one of those as it was, or NULL. */
static const char *rename_library_calls(struct arena *arena, LLVMModuleRef module) {
    const char *called = NULL;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        if (!LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function))
            continue;
        size_t length;
        called = arena_format(arena, "%s", LLVMGetValueName2(function, &length));
        const char *name = arena_format(arena, "__nv_%s", called);
        LLVMSetValueName2(function, name, strlen(name));
    }
    return called;
}

/* A call on a GPU passes its operands through memory, and limits the registers that its caller can keep. */
static void inline_library(LLVMModuleRef module) {
    unsigned noinline = LLVMGetEnumAttributeKindForName("noinline", strlen("noinline"));
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function) || LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv)
            continue;
        LLVMSetLinkage(function, LLVMInternalLinkage);
        LLVMRemoveEnumAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, noinline);
        add_attribute(function, "alwaysinline");
    }
}

static void link_libdevice(struct machine *machine, struct arena *arena) {
    const char *called = rename_library_calls(arena, machine->module);
    if (!called)
        return;
    if (!libdevice.length)
        fail(LX_UNSUPPORTED, "%s on a GPU needs libdevice, and this lazix was built without the CUDA toolkit", called);
    LLVMModuleRef library;
    LLVMMemoryBufferRef bytes =
        LLVMCreateMemoryBufferWithMemoryRange(libdevice.bytes, libdevice.length, "libdevice", false);
    if (LLVMGetBitcodeModuleInContext2(machine->context, bytes, &library))
        fail(LX_INTERNAL_ERROR, "LLVM cannot read libdevice");
    LLVMSetTarget(library, LLVMGetTarget(machine->module));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(machine->module));
    for (LLVMValueRef function = LLVMGetFirstFunction(library); function; function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage); /* so that only what is called is read */
    if (LLVMLinkModules2(machine->module, library))
        fail(LX_INTERNAL_ERROR, "LLVM cannot link libdevice");
    inline_library(machine->module);
}

struct generation {
    const struct program *program;
    struct emitted_kernel *kernels;
    enum code_form form;
    struct text *code;
};

static void emit_kernels(struct machine *machine, void *closure) {
    const struct generation *generation = closure;
    const struct program *program = generation->program;
    struct module module = {
        machine, program, {program->pool, expand_part, machine, {0}}, .kernels = generation->kernels};
    for (int i = 0; i < program->kernels.count; i++)
        emit_entry_point(&module, program->kernels.items[i]);
    link_libdevice(machine, program->pool->arena);
    machine_output(machine, PASSES, generation->form, generation->code);
}

void generate_kernels(const struct program *program, struct emitted_kernel *kernels, enum code_form form,
                      struct text *code) {
    with_machine((struct target){GPU_TRIPLE, NULL}, emit_kernels, &(struct generation){program, kernels, form, code});
}
