/* Arrays, statuses and host services: all that a caller of compiled code needs. */
#ifndef LAZIX_ARRAY_H
#define LAZIX_ARRAY_H

#include <stddef.h>
#include <stdint.h>

#define LX_MAX_RANK 32

typedef enum lx_status {
    LX_OK,
    LX_INDEX_ERROR,
    LX_VALUE_ERROR,
    LX_TYPE_ERROR,
    LX_OVERFLOW_ERROR,
    LX_ZERO_DIVISION_ERROR,
    LX_AXIS_ERROR,
    LX_SYNTAX_ERROR,
    LX_UNSUPPORTED, /* valid NumPy that lazix cannot compile, or input past a limit */
    LX_MEMORY_ERROR,
    LX_IO_ERROR,
    LX_DEVICE_ERROR,
    LX_INTERNAL_ERROR,
    LX_MISMATCH, /* the graph was built for other arguments: nothing ran, so build it again for these */
} lx_status;

typedef enum lx_type {
    LX_BOOL,
    LX_I8,
    LX_I16,
    LX_I32,
    LX_I64,
    LX_U8,
    LX_U16,
    LX_U32,
    LX_U64,
    LX_F16,
    LX_BF16,
    LX_F32,
    LX_F64,
    LX_C64,
    LX_C128,
    LX_F8E4M3FN,
    LX_F8E5M2,
    LX_TYPE_COUNT,
} lx_type;

typedef enum lx_device { LX_CPU, LX_CUDA } lx_device;

enum lx_array_flags {
    LX_READ_ONLY = 1,
    LX_WEAK = 2,    /* rank 0: a Python bool, int, float or complex */
    LX_SCALAR = 4,  /* rank 0: a NumPy scalar */
    LX_VIEW = 8,    /* a result that shares the memory of the argument `base` */
    LX_RAGGED = 16, /* the values or offsets of a ragged array, whose next part (offsets, or shapes) follows */
};

/* Describes memory. Only the first `rank` sizes and strides are read or written. */
typedef struct lx_array {
    void *data;
    lx_type type;
    int32_t rank;
    lx_device device;
    uint32_t flags;
    int64_t base;     /* results: see LX_VIEW */
    int64_t capacity; /* results: the bytes at `data`, to have the result written there in C order; else 0 */
    void *owner;      /* results: the memory that lazix allocated, or NULL */
    int64_t shape[LX_MAX_RANK];
    int64_t strides[LX_MAX_RANK]; /* in bytes */
} lx_array;

/* Where a workspace has an int64_t for each result: its first size. If a mask decides that, the result is described
 * with the most that it can be. */
#define LX_LENGTHS_OFFSET 2048

/* Services that a host may supply in place of lazix's own. Leave any of them NULL. */
typedef struct lx_host {
    void *user;
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory);
    /* Calls task(closure, i) once for each i below count, in any order, and returns when all are done. */
    void (*parallel_for)(void *user, int64_t count, void (*task)(void *closure, int64_t i), void *closure);
    int32_t threads; /* how many ways to split work; 0 for the default */
    void *stream;    /* a CUstream */
    /* Memory on the GPU, zeroed once and aligned to 16 bytes. With it, a call on a GPU never waits or allocates: it
     * keeps there its temporaries, the results that have no capacity, and any error, for lx_collect. */
    void *workspace;
    size_t workspace_bytes;
} lx_host;

#endif
