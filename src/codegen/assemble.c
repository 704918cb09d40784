/* Objects from modules that are written as text. */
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
