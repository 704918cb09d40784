/* Memory for arrays. Large blocks get huge pages, and go to a bounded pool when freed, because faulting fresh pages in
 * costs more than most kernels. */
#ifndef LAZIX_RUNTIME_MEMORY_H
#define LAZIX_RUNTIME_MEMORY_H

#include <lazix/array.h>
#include <stdatomic.h>

enum { BLOCK_ALIGNMENT = 64 };

/* Lies just before its data, and is what a result's `owner` points to. */
struct block {
    struct block *next, *previous; /* in the list of the call that made it */
    atomic_int_fast64_t holders;
    void *start;
    size_t mapped;                             /* the length of the mapping at `start`, or 0 if that is not one */
    void (*release)(void *user, void *memory); /* otherwise, how to free `start` */
    void *user;
};

static inline void *block_data(struct block *block) {
    return block + 1;
}

static inline struct block *block_of(void *data) {
    return (struct block *)data - 1;
}

/* A block with one holder, or NULL. `host` may be NULL. */
struct block *block_create(const lx_host *host, size_t bytes);
/* Frees the block if this was its last holder. NULL is allowed. */
void block_release(struct block *block);
/* Empties the pool, and returns how many bytes it held. */
size_t memory_release_pool(void);

#endif
