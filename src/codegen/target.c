#include "codegen/target.h"
#include "codegen/object.h"

#include "base/room.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { LLVM_ROOM = 16 << 20, ROOM_PER_INSTRUCTION = 2 << 10, CHARS_PER_BYTE = 4, VALUES_PER_CHECK = 2048 };

enum {
    AVX2 = CAN_STREAM | CAN_CONVERT_HALF,
    AVX512 = AVX2 | CAN_MASK,
    AVX512_BYTES = AVX512 | CAN_PERMUTE_BYTES,
};

/* LLVM aborts on a name that it does not know, so only these reach it. An architecture's first row is its baseline. */
static const struct processor processors[] = {
    {"x86_64", "x86-64", 16, CAN_STREAM},
    {"x86_64", "x86-64-v2", 16, CAN_STREAM},
    {"x86_64", "x86-64-v3", 32, AVX2},
    {"x86_64", "x86-64-v4", 64, AVX512},
    {"x86_64", "haswell", 32, AVX2},
    {"x86_64", "broadwell", 32, AVX2},
    {"x86_64", "skylake", 32, AVX2},
    {"x86_64", "alderlake", 32, AVX2},
    {"x86_64", "skylake-avx512", 64, AVX512},
    {"x86_64", "cascadelake", 64, AVX512},
    {"x86_64", "icelake-server", 64, AVX512_BYTES},
    {"x86_64", "sapphirerapids", 64, AVX512_BYTES},
    {"x86_64", "znver2", 32, AVX2},
    {"x86_64", "znver3", 32, AVX2},
    {"x86_64", "znver4", 64, AVX512_BYTES},
    {"nvptx64", "sm_80", 16, CAN_CONVERT_HALF},
    {"aarch64", "generic", 16, CAN_CONVERT_HALF},
    {"aarch64", "cortex-a72", 16, CAN_CONVERT_HALF},
    {"aarch64", "neoverse-n1", 16, CAN_CONVERT_HALF},
    {"aarch64", "neoverse-n2", 16, CAN_CONVERT_HALF},
    {"aarch64", "neoverse-v1", 16, CAN_CONVERT_HALF},
    {"aarch64", "neoverse-v2", 16, CAN_CONVERT_HALF},
    {"aarch64", "apple-m1", 16, CAN_CONVERT_HALF},
};

static struct {
    const char *triple, *features;
    struct processor processor;
} host;

static bool host_has(const char *feature) {
    size_t length = strlen(feature);
    for (const char *at = host.features; (at = strstr(at, feature)); at += length)
        if (at[length] == ',' || !at[length])
            return true;
    return false;
}

static void describe_host(void) {
    host.features = LLVMGetHostCPUFeatures();
#ifdef __aarch64__
    host.triple = "aarch64-unknown-linux-gnu";
    host.processor = (struct processor){"aarch64", LLVMGetHostCPUName(), 16, CAN_CONVERT_HALF};
#else
    host.triple = "x86_64-unknown-linux-gnu";
    host.processor = (struct processor){"x86_64", LLVMGetHostCPUName(), 16, CAN_STREAM};
#endif
    if (host_has("+avx2") && host_has("+f16c"))
        host.processor.vector_bytes = 32, host.processor.abilities = AVX2;
    if (host_has("+avx512bw") && host_has("+avx512vl") && host_has("+avx512dq"))
        host.processor.vector_bytes = 64, host.processor.abilities = host_has("+avx512vbmi2") ? AVX512_BYTES : AVX512;
}

/* LLVM's list of targets has no lock, so it is made whole at once. The code of each takes longer, and waits for use. */
static void list_targets(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeNVPTXTargetInfo();
    describe_host();
}

static const char *triple_of(struct target target) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_targets);
    return target.triple ? target.triple : host.triple;
}

static void start_x86(void) {
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
}

static void start_aarch64(void) {
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

static void start_nvptx(void) {
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
}

static bool is_of(const char *triple, const char *architecture) {
    return !strncmp(triple, architecture, strlen(architecture));
}

static void start_llvm(struct target target) {
    static struct {
        const char *architecture;
        void (*start)(void);
        pthread_once_t once;
    } back_ends[] = {{"x86_64", start_x86, PTHREAD_ONCE_INIT},
                     {"aarch64", start_aarch64, PTHREAD_ONCE_INIT},
                     {"nvptx64", start_nvptx, PTHREAD_ONCE_INIT}};
    for (int i = 0; i < COUNT(back_ends); i++)
        if (is_of(triple_of(target), back_ends[i].architecture))
            pthread_once(&back_ends[i].once, back_ends[i].start);
}

static bool is_host(struct target target) {
    return !target.triple && !target.cpu;
}

struct processor processor_of(struct target target) {
    const char *triple = triple_of(target);
    if (is_host(target))
        return host.processor;
    char choices[MESSAGE_SIZE / 2] = "", *end = choices;
    for (const struct processor *row = processors; row < processors + COUNT(processors); row++) {
        if (!is_of(triple, row->architecture))
            continue;
        if (!target.cpu || !strcmp(target.cpu, row->name))
            return *row;
        end = stpcpy(stpcpy(end, end == choices ? "" : ", "), row->name);
    }
    fail(LX_VALUE_ERROR, "unknown processor '%s' for %s: the choices are %s", target.cpu ? target.cpu : "", triple,
         choices);
}

int target_vector_bytes(struct target target) {
    return processor_of(target).vector_bytes;
}

void target_describe(struct target target, struct text *text) {
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    const char *name = processor_of(target).name;
    text_print(text, "LLVM %u.%u.%u %s %s %s\n", major, minor, patch, triple_of(target), name,
               is_host(target) ? host.features : "");
}

void fail_with(char *message, void (*dispose)(char *)) {
    report(LX_INTERNAL_ERROR, "LLVM: %s", message);
    dispose(message);
    fail(LX_INTERNAL_ERROR, "%s", thread_message());
}

void check_llvm(LLVMErrorRef error) {
    if (error)
        fail_with(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
}

/* The room that all the open machines count on. Each would otherwise find the same room free. */
static atomic_size_t reserved;

void reserve_room(struct machine *machine, size_t bytes) {
    reserved += LLVM_ROOM + bytes - machine->room;
    machine->room = LLVM_ROOM + bytes;
    require_memory(reserved);
}

void require_room(size_t bytes) {
    require_memory(reserved + LLVM_ROOM + bytes);
}

void count_value(struct machine *machine) {
    if (++machine->values % VALUES_PER_CHECK == 0)
        reserve_room(machine, 0);
}

struct job {
    struct machine machine;
    void (*work)(struct machine *machine, void *closure);
    void *closure;
};

static void run_job(void *closure) {
    struct job *job = closure;
    reserve_room(&job->machine, 0);
    job->work(&job->machine, job->closure);
}

LLVMTargetMachineRef create_target_machine(struct target target, const char *cpu, const char *features) {
    start_llvm(target);
    LLVMTargetRef found;
    char *message;
    if (LLVMGetTargetFromTriple(triple_of(target), &found, &message))
        fail_with(message, LLVMDisposeMessage);
    return LLVMCreateTargetMachine(found, triple_of(target), cpu, features, LLVMCodeGenLevelLess, LLVMRelocPIC,
                                   LLVMCodeModelDefault);
}

void with_machine(struct target target, void (*work)(struct machine *machine, void *closure), void *closure) {
    require_room(0);
    struct job job = {{.processor = processor_of(target)}, work, closure};
    struct machine *machine = &job.machine;
    machine->llvm = create_target_machine(target, machine->processor.name, is_host(target) ? host.features : "");
    machine->context = LLVMContextCreate();
    machine->module = LLVMModuleCreateWithNameInContext("lazix", machine->context);
    machine->builder = LLVMCreateBuilderInContext(machine->context);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine->llvm);
    LLVMSetTarget(machine->module, triple_of(target));
    LLVMSetModuleDataLayout(machine->module, layout);
    LLVMDisposeTargetData(layout);

    lx_status status = attempt(run_job, &job);
    LLVMDisposeBuilder(machine->builder);
    LLVMContextDispose(machine->context); /* and its modules */
    LLVMDisposeTargetMachine(machine->llvm);
    reserved -= machine->room;
    if (status)
        fail(status, "%s", thread_message());
}

struct copy {
    struct text *text;
    const char *bytes;
    size_t length;
};

static void append_bytes(void *closure) {
    const struct copy *copy = closure;
    struct text *text = copy->text;
    char *chars = NEW(text->arena, char, text->length + copy->length + 1);
    if (text->length)
        memcpy(chars, text->chars, text->length);
    memcpy(chars + text->length, copy->bytes, copy->length);
    *text = (struct text){text->arena, chars, text->length + copy->length, text->length + copy->length + 1};
}

size_t count_instructions(LLVMValueRef function) {
    size_t count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            count++;
    return count;
}

static size_t room_for_output(LLVMModuleRef module, enum code_form form) {
    size_t instructions = 0, bytes = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        instructions += count_instructions(function);
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        bytes += LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(global));
    return instructions * ROOM_PER_INSTRUCTION + bytes * ROOM_PER_BYTE * (form == CODE_OBJECT ? 1 : CHARS_PER_BYTE);
}

void machine_output(struct machine *machine, const char *passes, enum code_form form, struct text *code) {
    reserve_room(machine, room_for_output(machine->module, form));
    char *message = NULL;
    if (LLVMVerifyModule(machine->module, LLVMReturnStatusAction, &message))
        fail_with(message, LLVMDisposeMessage);
    LLVMDisposeMessage(message);
    if (passes && *passes) {
        LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
        LLVMErrorRef error = LLVMRunPasses(machine->module, passes, machine->llvm, options);
        LLVMDisposePassBuilderOptions(options);
        check_llvm(error);
    }
    LLVMMemoryBufferRef buffer;
    if (form == CODE_LLVM) {
        message = LLVMPrintModuleToString(machine->module);
        buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(message, strlen(message), "");
        LLVMDisposeMessage(message);
    } else if (LLVMTargetMachineEmitToMemoryBuffer(machine->llvm, machine->module,
                                                   form == CODE_OBJECT ? LLVMObjectFile : LLVMAssemblyFile, &message,
                                                   &buffer)) {
        fail_with(message, LLVMDisposeMessage);
    }
    lx_status status =
        attempt(append_bytes, &(struct copy){code, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)});
    LLVMDisposeMemoryBuffer(buffer);
    if (status)
        fail(status, "%s", thread_message());
}
