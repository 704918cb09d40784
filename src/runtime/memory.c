#include "runtime/memory.h"

#include "runtime/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SMALLEST_MAPPING = 64 << 10, /* also a multiple of every page size */
    HUGE_PAGE = 2 << 20,
    POOL_SLOTS = 64,
    STAGGERS = 16,
    STAGGER = 3 * BLOCK_ALIGNMENT,
};

struct mapping {
    void *start;
    size_t length;
};

static struct {
    pthread_mutex_t lock;
    struct mapping kept[POOL_SLOTS]; /* oldest first */
    int count;
    size_t bytes;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void unlock_pool(void) {
    pthread_mutex_unlock(&pool.lock);
}

static void lock_for_fork(void) {
    pthread_mutex_lock(&pool.lock);
}

static void watch_forks(void) {
    pthread_atfork(lock_for_fork, unlock_pool, unlock_pool);
}

static void lock_pool(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&pool.lock);
}

static size_t round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) & -multiple;
}

static struct mapping take_slot(int slot) {
    struct mapping taken = pool.kept[slot];
    memmove(pool.kept + slot, pool.kept + slot + 1, (size_t)(--pool.count - slot) * sizeof taken);
    pool.bytes -= taken.length;
    return taken;
}

/* The closest fit that wastes at most a third of itself; among equals the newest, which may still be in cache. */
static struct mapping reuse(size_t length) {
    lock_pool();
    int best = -1;
    for (int slot = 0; slot < pool.count; slot++) {
        size_t kept = pool.kept[slot].length;
        if (kept >= length && kept <= length + length / 2 && (best < 0 || kept <= pool.kept[best].length))
            best = slot;
    }
    struct mapping found = best < 0 ? (struct mapping){0} : take_slot(best);
    unlock_pool();
    return found;
}

/* Unmaps the oldest mappings until the pool is within these bounds, and then adds `added` if that has a length. */
static size_t shrink_pool(int count, size_t bytes, struct mapping added) {
    struct mapping dropped[POOL_SLOTS];
    int dropping = 0;
    lock_pool();
    while (pool.count > count || pool.bytes > bytes)
        dropped[dropping++] = take_slot(0);
    if (added.length) {
        pool.kept[pool.count++] = added;
        pool.bytes += added.length;
    }
    unlock_pool();
    size_t freed = 0;
    for (int i = 0; i < dropping; i++) {
        munmap(dropped[i].start, dropped[i].length);
        freed += dropped[i].length;
    }
    return freed;
}

size_t memory_release_pool(void) {
    return shrink_pool(0, 0, (struct mapping){0});
}

static struct mapping map_fresh(size_t length) {
    size_t slack = length >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *start = mmap(NULL, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return (struct mapping){0};
    if (slack) {
        size_t before = -(uintptr_t)start % HUGE_PAGE;
        if (before)
            munmap(start, before);
        start += before;
        munmap(start + length, slack - before);
        madvise(start, length, MADV_HUGEPAGE);
    }
    return (struct mapping){start, length};
}

static struct block *place(void *memory, struct block model) {
    struct block *block = block_of((void *)round_up((uintptr_t)memory + sizeof model, BLOCK_ALIGNMENT));
    *block = model;
    return block;
}

static struct block *create_mapped(size_t bytes) {
    size_t length = round_up(bytes + (size_t)STAGGERS * STAGGER, SMALLEST_MAPPING);
    struct mapping mapping = reuse(length);
    if (!mapping.start)
        mapping = map_fresh(length);
    if (!mapping.start && memory_release_pool())
        mapping = map_fresh(length);
    if (!mapping.start)
        return NULL;
    /* Arrays that all started at one place in their pages would compete for the same cache sets. */
    size_t stagger = ((uintptr_t)mapping.start * 0x9e3779b97f4a7c15U >> 32) % STAGGERS * STAGGER;
    return place((char *)mapping.start + stagger,
                 (struct block){.holders = 1, .start = mapping.start, .mapped = mapping.length});
}

static void release_guarded(void *length, void *start) {
    munmap(start, (size_t)length);
}

/* The data ends at a page that faults, as nearly as the block's own alignment allows. */
static struct block *create_guarded(size_t bytes) {
    size_t room = round_up(bytes + sizeof(struct block), SMALLEST_MAPPING), length = room + SMALLEST_MAPPING;
    char *start = map_fresh(length).start;
    if (!start)
        return NULL;
    mprotect(start + room, SMALLEST_MAPPING, PROT_NONE);
    struct block *block = block_of(start + room - round_up(bytes, _Alignof(struct block)));
    *block = (struct block){.holders = 1, .start = start, .release = release_guarded, .user = (void *)length};
    return block;
}

static void release_to_heap(void *user, void *memory) {
    (void)user;
    free(memory);
}

struct block *block_create(const lx_host *host, size_t bytes) {
    size_t padded = bytes + sizeof(struct block) + BLOCK_ALIGNMENT;
    if (bytes > SIZE_MAX / 4)
        return NULL;
    if (host && host->allocate) {
        void *start = host->allocate(host->user, padded);
        struct block model = {.holders = 1, .start = start, .release = host->release, .user = host->user};
        return start ? place(start, model) : NULL;
    }
    if (runtime_settings()->guard_pages)
        return create_guarded(bytes);
    if (bytes >= SMALLEST_MAPPING)
        return create_mapped(bytes);
    void *start = malloc(padded);
    return start ? place(start, (struct block){.holders = 1, .start = start, .release = release_to_heap}) : NULL;
}

void block_release(struct block *block) {
    /* A sole holder races with no one, and can skip the locked instruction. */
    if (!block ||
        (atomic_load_explicit(&block->holders, memory_order_acquire) > 1 && atomic_fetch_sub(&block->holders, 1) > 1))
        return;
    if (!block->mapped) {
        if (block->release)
            block->release(block->user, block->start);
        return;
    }
    size_t bound = runtime_settings()->pool_bytes;
    if (block->mapped > bound)
        munmap(block->start, block->mapped);
    else
        shrink_pool(POOL_SLOTS - 1, bound - block->mapped, (struct mapping){block->start, block->mapped});
}
