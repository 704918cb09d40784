/* A stand-in for NVIDIA's driver, for tests. It is built as libcuda.so.1, and interprets the PTX that lazix emits.
 *
 * It is stricter than a GPU, so that mistakes show every time: the host cannot reach device memory, new memory holds
 * rubbish, an access outside an allocation faults, blocks and threads run in shuffled order, and nothing on a stream
 * runs until something waits for it. */
#ifndef LAZIX_TESTS_SIMULATOR_H
#define LAZIX_TESTS_SIMULATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum result {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_CONTEXT = 201,
    INVALID_PTX = 218,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
    MISALIGNED_ADDRESS = 716,
    LAUNCH_FAILED = 719,
    NOT_WHILE_CAPTURING = 900,
};

/* clang-format off */
#define OPCODES(X) \
    X(abs) X(add) X(addc) X(and) X(atom) X(bar) X(bfe) X(bfi) X(bra) X(clz) X(copysign) X(cvt) \
    X(cvta) X(div) X(ex2) X(fma) X(ld) X(lg2) X(mad) X(madc) X(match) X(max) X(min) X(mov) X(mul) X(neg) X(not) X(or) \
    X(popc) X(prmt) X(rcp) X(rem) X(ret) X(rsqrt) X(selp) X(setp) X(shf) X(shfl) X(shl) X(shr) X(sqrt) X(st) X(sub) \
    X(subc) X(vote) X(xor)
#define MODIFIERS(X) \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(lo) X(hi) X(wide) \
    X(cc) X(sat) X(ftz) X(approx) X(full) X(rn) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(global) X(shared) \
    X(local) X(param) X(to) X(nc) X(v2) X(v4) X(uni) X(sync) X(warp) X(idx) X(ballot) X(any) X(l) X(r) X(wrap) \
    X(clamp) X(add) X(min) X(max) X(and) X(or) X(xor) X(cas) X(relaxed) X(sys)
/* clang-format on */

#define AS_OPCODE(name) DO_##name,
#define AS_MODIFIER(name) WITH_##name,
enum opcode { OPCODES(AS_OPCODE) };
enum modifier { MODIFIERS(AS_MODIFIER) };

struct type {
    char kind; /* 'u' for bits and predicates too, 's' or 'f' */
    uint8_t bits;
};

/* A register plus a constant. Register 0 is always 0. */
struct operand {
    int reg;
    uint64_t constant;
};

enum { ZERO_REGISTER, THREAD_REGISTER, BLOCK_REGISTER, FIRST_REGISTER, MOST_OPERANDS = 6 };

struct instruction {
    enum opcode opcode;
    uint64_t modifiers;
    struct type type, source; /* the second is for cvt */
    int guard;                /* a register, or 0 */
    bool negated;
    int count, packed; /* operands; and the first of those that were in braces, or -1 */
    struct operand operands[MOST_OPERANDS];
    int line;
};

#define HAS(instruction, name) ((instruction)->modifiers >> WITH_##name & 1)

/* Each space lies in a window of addresses that no host has. */
#define WINDOW(number) ((uint64_t)(number) << 56)
enum window { GLOBAL_WINDOW = 1, SHARED_WINDOW, LOCAL_WINDOW, PARAMETER_WINDOW };

enum { MOST_PARAMETERS = 512, NAME_SIZE = 64 };

struct kernel {
    struct kernel *next;
    char name[NAME_SIZE];
    struct instruction *code;
    int length, registers, parameters;
    size_t parameter_ends[MOST_PARAMETERS], shared_bytes, local_bytes;
};

struct module {
    struct kernel *kernels;
    uint64_t *globals;
    int global_count;
};

/* What the kernels have done since this was last asked. */
struct statistics {
    uint64_t launches, waits, allocations, live_allocations;
    uint64_t instructions, longest_thread; /* of all threads, and of one */
    uint64_t bytes, wide_bytes; /* of global memory: all that threads moved, and what went 16 bytes at a time */
    uint64_t sectors;           /* of 32 bytes that each warp touched, counted once for each warp and access */
};

extern struct statistics statistics;

/* memory.c */
void *checked(void *allocated);
/* 0 if there is no room. Pinned memory has its host address. */
uint64_t memory_create(size_t bytes, bool pinned);
bool memory_destroy(uint64_t address);
/* Where some bytes of one allocation really are, or NULL. */
char *memory_at(uint64_t address, size_t bytes);

/* parse.c: NULL, with the reason in `log`, for what it does not know. */
struct module *parse_module(const char *ptx, char *log, size_t log_size);
void destroy_module(struct module *module);

/* arithmetic.c: an instruction that has one result, from its other operands. */
uint64_t calculate(const struct instruction *instruction, const uint64_t *in, bool *carry);
/* The low bits of a value, extended as the type says. */
uint64_t extended(uint64_t value, struct type type);

/* execute.c */
enum result run_kernel(const struct kernel *kernel, unsigned blocks, unsigned threads, char *parameters);

#endif
