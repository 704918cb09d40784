#include "codegen/nvptx.h"
#include "codegen/object.h"

#define PASSES "function(mem2reg,simplifycfg,early-cse)"

struct generation {
    const struct program *program;
    const char *symbol;
    bool hidden;
    enum code_form form;
    struct text *code;
};

static void emit_program(struct machine *machine, void *closure) {
    const struct generation *generation = closure;
    const struct program *program = generation->program;
    struct module module = {machine,
                            program,
                            {program->pool, expand_part, machine, {0}},
                            .kernels = NEW(program->pool->arena, struct emitted_kernel, program->kernels.count),
                            .ptx = ""};
    if (program->device == LX_CUDA) {
        struct text kernels = {.arena = program->pool->arena};
        if (generation->form == CODE_LLVM || generation->form == CODE_PTX)
            generate_kernels(program, module.kernels, generation->form, generation->code);
        else
            generate_kernels(program, module.kernels, CODE_PTX, &kernels);
        module.ptx = kernels.length ? kernels.chars : module.ptx;
    } else {
        share_kernels(&module);
    }
    if (generation->form == CODE_PTX)
        return;
    LLVMValueRef entry = emit_entry(&module, generation->symbol);
    if (generation->hidden)
        LLVMSetVisibility(entry, LLVMHiddenVisibility);
    machine_output(machine, PASSES, generation->form, generation->code);
}

void generate_code(const struct program *program, struct target target, enum code_form form, struct text *code) {
    with_machine(target, emit_program, &(struct generation){program, ENTRY_SYMBOL, false, form, code});
}

void generate_object(const struct program *program, struct target target, const char *symbol, struct text *object) {
    with_machine(target, emit_program, &(struct generation){program, symbol, true, CODE_OBJECT, object});
}
