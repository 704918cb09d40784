/* What generated code and the runtime agree on. No address is compiled in: all is reached through the call. */
#ifndef LAZIX_RUNTIME_ABI_H
#define LAZIX_RUNTIME_ABI_H

#include <lazix/array.h>

/* Since the oldest, the runtime has only gained functions, at the end of its table. */
enum { ABI_VERSION = 2, OLDEST_ABI_VERSION = 1 };

struct call;

/* One version of a function. Returns a status, or LX_MISMATCH before any effect if its guards do not hold. */
typedef int64_t entry_function(struct call *call);

/* Does units [begin, end) of a loop. Returns nonzero if it met a bad index. */
typedef int64_t kernel_function(int64_t *captures, int64_t begin, int64_t end);

enum launch_mode {
    LAUNCH_UNITS,  /* units are independent, and cost about the same */
    LAUNCH_SHARES, /* each call walks all of the input, so make one call per thread */
};

/* A kernel for a GPU. Its parameters are the number of its first block, the address of a word for its reply, and then
 * its captures, of 8 bytes each. */
struct grid {
    int64_t kernel, kernels; /* its number, and how many its module has */
    int64_t captures, threads, waits;
};

#define GRID_KERNEL_NAME "kernel_%d"
enum { GRID_ALIGNMENT = 16 }; /* of allocated memory, and the widest access that a kernel makes */

/* The start of a workspace. If `status` is not 0, it is RECORD_MARK plus that of a failure, as `fail` below takes it.
 */
struct record {
    int64_t status, values[95];
    char format[LX_LENGTHS_OFFSET - 96 * sizeof(int64_t)];
};

#define RECORD_MARK ((int64_t)0x6c617a6978 << 8)

/* Every integer is 64 bits wide, so that generated code has one calling convention. A function that returns a status
 * has set the call's message if that is not LX_OK. */
struct runtime {
    /* Checks the descriptors. Gives LX_MISMATCH if they are on another device than the code; or if they must be
     * `apart`, and the bytes of a written one may meet another's or each other, or on a GPU any elements are not
     * aligned. */
    int64_t (*check)(struct call *call, int64_t apart);
    /* Memory for a C-contiguous array, aligned to 64 bytes. NULL, with the call's status and message set, if it is
     * too large. `result` is the result that it will be, or -1; the caller's memory for that is used if there is any
     * and it meets no argument. What is neither released nor given is freed when the entry returns. */
    void *(*allocate)(struct call *call, int64_t item_size, int64_t rank, const int64_t *shape, int64_t result);
    void (*release)(struct call *call, void *memory);
    /* Runs all units. `work` is about the bytes moved, and decides whether threads are woken. Nonzero if any call
     * of the kernel returned nonzero. */
    int64_t (*launch)(struct call *call, kernel_function *kernel, int64_t *captures, int64_t units, int64_t work,
                      int64_t mode);
    /* Sets the message, with the values in place of each {}, or of each {u} as unsigned or {t} as a type's name.
     * {{ is a brace. Returns `status`. */
    int64_t (*fail)(struct call *call, int64_t status, const char *format, const int64_t *values);
    /* Writes the first `limit` of a stable sort of each row, or of its positions as i64, in C order. NaN sorts last. */
    int64_t (*sort)(struct call *call, int64_t type, const void *keys, void *out, int64_t rows, int64_t length,
                    int64_t limit, int64_t positions);
    /* Fills in a result. `layout` is the sizes and then the strides. `data` lies in `memory`, which came from
     * allocate and may be given more than once; or if that is NULL, in argument `base`. Giving a result again replaces
     * it. The entry gives results last; the runtime copies any that the caller wants in its own memory. */
    int64_t (*give)(struct call *call, int64_t result, int64_t type, int64_t flags, int64_t rank, const int64_t *layout,
                    void *data, void *memory, int64_t base);
    /* In a call on a GPU, allocated memory is the GPU's, and these two take the place of launch and sort. They queue
     * work; if that fails, so does the call, once the entry returns. The first gives the reply if the grid waits. */
    int64_t (*launch_grid)(struct call *call, const char *ptx, const struct grid *grid, int64_t *captures,
                           int64_t blocks);
    void (*clear)(struct call *call, void *memory, int64_t bytes);
    /* As sort, but only places [first, last) are in order. The rest are on the right side of those. */
    int64_t (*partition)(struct call *call, int64_t type, const void *keys, void *out, int64_t rows, int64_t length,
                         int64_t limit, int64_t positions, int64_t first, int64_t last);
};

/* The part of a call that generated code reads. */
struct call {
    const struct runtime *runtime;
    const lx_array *arguments;
    int64_t status;    /* why allocate failed */
    uint64_t launches; /* the entry adds the kernels that it calls itself */
};

#endif
