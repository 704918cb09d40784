/* A target as LLVM sees it, and the way from a module to its code. */
#ifndef LAZIX_CODEGEN_TARGET_H
#define LAZIX_CODEGEN_TARGET_H

#include "codegen/codegen.h"

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

#define GPU_TRIPLE "nvptx64-nvidia-cuda"

enum ability {
    CAN_CONVERT_HALF = 1,
    CAN_MASK = 2,          /* AVX-512: masked loads and stores of any size; compressing 4 and 8 bytes */
    CAN_PERMUTE_BYTES = 4, /* AVX-512 VBMI and VBMI2: look-ups in, and compressing of, 1 and 2 bytes */
    CAN_STREAM = 8,        /* stores that pass by the caches */
};

struct processor {
    const char *architecture, *name;
    int vector_bytes;
    unsigned abilities;
};

struct machine {
    struct processor processor;
    LLVMTargetMachineRef llvm;
    LLVMContextRef context;
    LLVMModuleRef module; /* starts empty, with the target's triple and layout */
    LLVMBuilderRef builder;
    size_t room, values; /* that it has reserved, and that it has built */
};

/* LLVM ends the process when an allocation fails, so it is given no job unless there is memory to spare: a fixed
 * amount, and `bytes` more. A machine holds on to its claim until it makes another or is disposed of. */
void reserve_room(struct machine *machine, size_t bytes);
void require_room(size_t bytes);
/* Call for each value that is built. Now and then it checks that there is room for more. */
void count_value(struct machine *machine);
enum { ROOM_PER_BYTE = 8 }; /* of data, which LLVM copies from one growing buffer to the next */

struct processor processor_of(struct target target);
LLVMTargetMachineRef create_target_machine(struct target target, const char *cpu, const char *features);
/* Calls `work` with a new machine, which is disposed of even if that fails. */
void with_machine(struct target target, void (*work)(struct machine *machine, void *closure), void *closure);
/* Runs a pipeline of passes, in LLVM's notation, and appends the module's code. Objects are position-independent. */
void machine_output(struct machine *machine, const char *passes, enum code_form form, struct text *code);
size_t count_instructions(LLVMValueRef function);
/* Fails with one of LLVM's messages, and disposes of it. */
_Noreturn void fail_with(char *message, void (*dispose)(char *));
/* Fails with an error's message, unless it is NULL. */
void check_llvm(LLVMErrorRef error);

#endif
