/* Objects that come from no program: modules that are written as text, and data. */
#include "codegen/object.h"
#include "codegen/target.h"

#include <llvm-c/IRReader.h>
#include <string.h>

struct assembly {
    const char *module;
    struct text *object;
};

static void assemble(struct machine *machine, void *closure) {
    const struct assembly *assembly = closure;
    reserve_room(machine, ROOM_PER_BYTE * strlen(assembly->module));
    LLVMMemoryBufferRef text =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(assembly->module, strlen(assembly->module), "lazix");
    LLVMModuleRef parsed;
    char *message;
    if (LLVMParseIRInContext(machine->context, text, &parsed, &message))
        fail_with(message, LLVMDisposeMessage);
    LLVMSetTarget(parsed, LLVMGetTarget(machine->module));
    LLVMSetDataLayout(parsed, LLVMGetDataLayoutStr(machine->module));
    machine->module = parsed;
    machine_output(machine, NULL, CODE_OBJECT, assembly->object);
}

void assemble_object(const char *module, struct target target, struct text *object) {
    with_machine(target, assemble, &(struct assembly){module, object});
}

struct definition {
    const struct blob *blob;
    struct text *object;
};

static void define_blob(struct machine *machine, void *closure) {
    const struct definition *definition = closure;
    const struct blob *blob = definition->blob;
    require_room(6 * blob->size);
    LLVMValueRef contents = LLVMConstStringInContext2(machine->context, blob->bytes, blob->size, true);
    LLVMValueRef global = LLVMAddGlobal(machine->module, LLVMTypeOf(contents), blob->name.chars);
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMWeakODRLinkage);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
    LLVMSetAlignment(global, BLOB_ALIGNMENT);
    machine_output(machine, NULL, CODE_OBJECT, definition->object);
}

void generate_blob(const struct blob *blob, struct target target, struct text *object) {
    with_machine(target, define_blob, &(struct definition){blob, object});
}
