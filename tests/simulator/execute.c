/* Runs a grid. Blocks go one at a time, and each thread goes on until it must wait for others. */
#include "simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARP = 32, SECTOR = 32, RUBBISH = 0x5a, SECTOR_SLOTS = 1 << 14 };

enum state { READY, AT_WARP_STEP, AT_BARRIER, DONE };

struct thread {
    uint64_t *registers;
    char *local;
    const struct instruction *next;
    enum state state;
    bool carry;
    uint64_t steps, accesses;
};

struct grid {
    const struct kernel *kernel;
    unsigned size; /* of a block */
    struct thread *threads;
    char *parameters, *shared;
    enum result result;
};

static uint64_t mixed(uint64_t value) {
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U;
    return value ^ value >> 29;
}

/* A different order of [0, count) for each seed. A large prime has no factor in common with any count. */
static unsigned shuffled(uint64_t seed, unsigned place, unsigned count) {
    static const uint64_t primes[] = {2654435761U, 4294967291U, 3266489917U, 2246822519U};
    return (unsigned)((primes[seed % 4] * place + (seed >> 8)) % count);
}

static uint64_t value_of(const struct thread *thread, struct operand operand) {
    return thread->registers[operand.reg] + operand.constant;
}

static void fault(struct grid *grid, const struct thread *thread, enum result result, const char *what) {
    if (!grid->result)
        fprintf(stderr, "simulator: %s in %s, at line %d, block %llu, thread %llu\n", what, grid->kernel->name,
                thread->next[-1].line, (unsigned long long)thread->registers[BLOCK_REGISTER],
                (unsigned long long)thread->registers[THREAD_REGISTER]);
    grid->result = grid->result ? grid->result : result;
}

/* Lanes are taken to make an access together when it is the same one, and each has made as many before. */
static void count_access(struct thread *thread, uint64_t address, size_t bytes) {
    static uint64_t seen[SECTOR_SLOTS];
    uint64_t warp = thread->registers[BLOCK_REGISTER] << 8 | thread->registers[THREAD_REGISTER] / WARP;
    uint64_t key = mixed(mixed(mixed(mixed(statistics.launches) + warp) + thread->accesses++) + address / SECTOR);
    statistics.sectors += seen[key % SECTOR_SLOTS] != key;
    seen[key % SECTOR_SLOTS] = key;
    statistics.bytes += bytes;
    statistics.wide_bytes += bytes == 16 ? bytes : 0;
}

static char *within(char *start, size_t size, uint64_t offset, size_t bytes) {
    return offset + bytes <= size ? start + offset : NULL;
}

static char *locate(struct grid *grid, struct thread *thread, uint64_t address, size_t bytes) {
    const struct instruction *instruction = thread->next - 1;
    const struct kernel *kernel = grid->kernel;
    uint64_t offset = address % WINDOW(1), window = address / WINDOW(1);
    bool generic =
        !HAS(instruction, global) && !HAS(instruction, shared) && !HAS(instruction, local) && !HAS(instruction, param);
    char *found = NULL;
    if (window == PARAMETER_WINDOW && HAS(instruction, param))
        found = within(grid->parameters, kernel->parameter_ends[kernel->parameters - 1], offset, bytes);
    else if (window == SHARED_WINDOW && (generic || HAS(instruction, shared)))
        found = within(grid->shared, kernel->shared_bytes, offset, bytes);
    else if (window == LOCAL_WINDOW && (generic || HAS(instruction, local)))
        found = within(thread->local, kernel->local_bytes, offset, bytes);
    else if ((generic || HAS(instruction, global)) && (found = memory_at(address, bytes)))
        count_access(thread, address, bytes);
    if (!found)
        fault(grid, thread, ILLEGAL_ADDRESS, "an access out of bounds");
    else if (address % bytes)
        fault(grid, thread, MISALIGNED_ADDRESS, "an access that is not aligned");
    return grid->result ? NULL : found;
}

static void move_memory(struct grid *grid, struct thread *thread, const struct instruction *instruction) {
    bool loads = instruction->opcode == DO_ld;
    size_t count = (size_t)instruction->count - 1, size = instruction->type.bits / 8;
    char *memory = locate(grid, thread, value_of(thread, instruction->operands[loads ? count : 0]), count * size);
    for (size_t i = 0; memory && i < count; i++, memory += size) {
        uint64_t value = loads ? 0 : value_of(thread, instruction->operands[i + 1]);
        memcpy(loads ? (char *)&value : memory, loads ? memory : (char *)&value, size);
        if (loads)
            thread->registers[instruction->operands[i].reg] = extended(value, instruction->type);
    }
}

static void update_memory(struct grid *grid, struct thread *thread, const struct instruction *instruction) {
    size_t size = instruction->type.bits / 8;
    char *memory = locate(grid, thread, value_of(thread, instruction->operands[1]), size);
    if (!memory)
        return;
    uint64_t in[4] = {0, value_of(thread, instruction->operands[2])}, result;
    memcpy(in, memory, size);
    struct instruction step = {.type = instruction->type};
    step.opcode = HAS(instruction, add)   ? DO_add
                  : HAS(instruction, min) ? DO_min
                  : HAS(instruction, max) ? DO_max
                  : HAS(instruction, and) ? DO_and
                  : HAS(instruction, or)  ? DO_or
                                          : DO_xor;
    if (HAS(instruction, cas))
        result = in[0] == extended(in[1], step.type) ? value_of(thread, instruction->operands[3]) : in[0];
    else
        result = calculate(&step, in, &thread->carry);
    memcpy(memory, &result, size);
    thread->registers[instruction->operands[0].reg] = in[0];
}

static void move_registers(struct thread *thread, const struct instruction *instruction) {
    const struct operand *operands = instruction->operands;
    int parts = instruction->count - 1;
    struct type part = {'u', (uint8_t)(instruction->type.bits / parts)};
    uint64_t value = instruction->packed == 1 ? 0 : value_of(thread, operands[parts]);
    for (int i = 0; instruction->packed == 1 && i < parts; i++)
        value |= extended(value_of(thread, operands[i + 1]), part) << i * part.bits;
    for (int i = 0; i < (instruction->packed ? 1 : parts); i++)
        thread->registers[operands[i].reg] = value >> i * part.bits;
}

static void run_thread(struct grid *grid, struct thread *thread) {
    while (thread->state == READY && !grid->result) {
        const struct instruction *instruction = thread->next++;
        const struct operand *operands = instruction->operands;
        thread->steps++;
        statistics.instructions++;
        if (instruction->guard && (thread->registers[instruction->guard] & 1) == instruction->negated)
            continue;
        switch (instruction->opcode) {
        case DO_ld:
        case DO_st: move_memory(grid, thread, instruction); break;
        case DO_atom: update_memory(grid, thread, instruction); break;
        case DO_cvta:
        case DO_mov: move_registers(thread, instruction); break;
        case DO_bra: thread->next = grid->kernel->code + operands->constant; break;
        case DO_ret: thread->state = DONE; break;
        case DO_bar: thread->state = HAS(instruction, warp) ? AT_WARP_STEP : AT_BARRIER; break;
        case DO_shfl:
        case DO_vote:
        case DO_match: thread->state = AT_WARP_STEP; break;
        default: {
            uint64_t in[] = {value_of(thread, operands[1]), value_of(thread, operands[2]),
                             value_of(thread, operands[3]), value_of(thread, operands[4])};
            thread->registers[operands->reg] = calculate(instruction, in, &thread->carry);
        }
        }
    }
}

static uint32_t members_of(const struct thread *thread) {
    return (uint32_t)value_of(thread, thread->next[-1].operands[thread->next[-1].count - 1]);
}

static uint32_t offered_by(const struct thread *thread) {
    return (uint32_t)value_of(thread, thread->next[-1].operands[1]);
}

static uint64_t warp_result(const struct thread *warp, int lane, uint32_t present) {
    const struct instruction *instruction = warp[lane].next - 1;
    if (instruction->opcode == DO_shfl) {
        uint32_t limits = (uint32_t)value_of(&warp[lane], instruction->operands[3]), fixed = limits >> 8 & 31;
        uint32_t source = (lane & fixed) | (value_of(&warp[lane], instruction->operands[2]) & 31 & ~fixed);
        source = source <= ((lane & fixed) | (limits & 31 & ~fixed)) ? source : (uint32_t)lane;
        return present >> source & 1 ? offered_by(&warp[source]) : RUBBISH;
    }
    uint32_t bits = 0;
    for (int other = 0; other < WARP; other++)
        if (present >> other & 1)
            bits |= (instruction->opcode == DO_vote ? offered_by(&warp[other]) & 1
                                                    : offered_by(&warp[other]) == offered_by(&warp[lane]))
                    << other;
    return bits;
}

/* Goes ahead once each member that has not ended is at the same step, with the same members. */
static bool step_warp(struct grid *grid, struct thread *warp, int lane) {
    uint32_t members = members_of(&warp[lane]), present = 0;
    if (!(members >> lane & 1))
        fault(grid, &warp[lane], LAUNCH_FAILED, "a thread outside its own mask");
    for (int other = 0; other < WARP; other++) {
        if (!(members >> other & 1) || warp[other].state == DONE)
            continue;
        if (warp[other].state != AT_WARP_STEP || warp[other].next != warp[lane].next ||
            members_of(&warp[other]) != members)
            return false;
        present |= 1U << other;
    }
    const struct instruction *instruction = warp[lane].next - 1;
    uint64_t results[WARP] = {0};
    for (int other = 0; other < WARP && instruction->opcode != DO_bar; other++)
        results[other] = present >> other & 1 ? warp_result(warp, other, present) : 0;
    for (int other = 0; other < WARP; other++) {
        if (present >> other & 1 && instruction->opcode != DO_bar)
            warp[other].registers[instruction->operands[0].reg] = results[other];
        warp[other].state = present >> other & 1 ? READY : warp[other].state;
    }
    return true;
}

/* A warp runs as far as it can alone, so a missing barrier shows. */
static void run_warp(struct grid *grid, struct thread *warp, uint64_t seed) {
    for (bool moved = true; moved && !grid->result; seed = mixed(seed + 1)) {
        moved = false;
        for (unsigned lane = 0; lane < WARP; lane++)
            run_thread(grid, &warp[shuffled(seed, lane, WARP)]);
        for (int lane = 0; lane < WARP; lane++)
            moved |= warp[lane].state == AT_WARP_STEP && step_warp(grid, warp, lane);
    }
}

static void run_block(struct grid *grid, unsigned number, uint64_t seed) {
    struct thread *threads = grid->threads;
    memset(grid->shared, RUBBISH, grid->kernel->shared_bytes);
    for (unsigned i = 0; i < grid->size; i++) {
        threads[i] = (struct thread){threads[i].registers, threads[i].local, grid->kernel->code, .state = READY};
        threads[i].registers[ZERO_REGISTER] = 0;
        threads[i].registers[THREAD_REGISTER] = i;
        threads[i].registers[BLOCK_REGISTER] = number;
    }
    for (bool waiting = true; waiting && !grid->result; seed = mixed(seed + 2)) {
        for (unsigned warp = 0; warp < grid->size / WARP; warp++)
            run_warp(grid, threads + (size_t)WARP * shuffled(seed, warp, grid->size / WARP), seed);
        waiting = false;
        for (struct thread *thread = threads; thread < threads + grid->size; thread++) {
            if (thread->state == AT_WARP_STEP)
                fault(grid, thread, LAUNCH_FAILED, "a warp that waits for ever");
            waiting |= thread->state == AT_BARRIER;
            thread->state = thread->state == AT_BARRIER ? READY : thread->state;
            statistics.longest_thread =
                thread->steps > statistics.longest_thread ? thread->steps : statistics.longest_thread;
        }
    }
}

enum result run_kernel(const struct kernel *kernel, unsigned blocks, unsigned threads, char *parameters) {
    static uint64_t seed;
    size_t each = (size_t)kernel->registers + kernel->local_bytes / 8 + 1, bytes = each * threads * sizeof(uint64_t);
    uint64_t *storage = memset(checked(malloc(bytes)), RUBBISH, bytes);
    struct grid grid = {kernel,
                        threads,
                        checked(calloc(threads, sizeof(struct thread))),
                        parameters,
                        checked(malloc(kernel->shared_bytes + 1)),
                        SUCCESS};
    for (unsigned i = 0; i < threads; i++)
        grid.threads[i] =
            (struct thread){storage + i * each, .local = (char *)(storage + i * each + kernel->registers)};
    statistics.launches++;
    seed = mixed(seed + 3);
    for (unsigned block = 0; block < blocks && !grid.result; block++)
        run_block(&grid, shuffled(seed, block, blocks), mixed(seed + block));
    free(storage);
    free(grid.threads);
    free(grid.shared);
    return grid.result;
}
