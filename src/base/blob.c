#include "base/blob.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct blob_name blob_name_of(const void *bytes, size_t size) {
    struct blob_name name = {{0}};
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    snprintf(name.chars, sizeof name.chars, "lazix_data_%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return name;
}

static void release(void *held) {
    struct blob *blob = held;
    if (blob && atomic_fetch_sub(&blob->holders, 1) == 1)
        free(blob);
}

struct blob *blob_create(struct arena *holder, struct blob_name name, const void *bytes, size_t size) {
    void **held = arena_hold(holder, release);
    struct blob *blob = malloc(sizeof *blob + BLOB_ALIGNMENT + size);
    if (!blob)
        fail(LX_MEMORY_ERROR, "out of memory while compiling");
    char *start = (char *)(blob + 1);
    *blob = (struct blob){1, size, name, memcpy(start + -(uintptr_t)start % BLOB_ALIGNMENT, bytes, size)};
    return *held = blob;
}

void blob_hold(struct arena *holder, struct blob *blob) {
    *arena_hold(holder, release) = blob;
    atomic_fetch_add(&blob->holders, 1);
}
