/* Device memory. No address is used twice, so a use after a free always faults. */
#include "simulator.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, RUBBISH = 0xa5 };
#define CAPACITY ((size_t)4 << 30)

struct allocation {
    uint64_t address;
    size_t bytes;
    char *data;
};

static struct allocation *allocations; /* by address */
static size_t count, room, used;
static uint64_t next_address = WINDOW(GLOBAL_WINDOW);

void *checked(void *allocated) {
    if (!allocated)
        abort();
    return allocated;
}

/* How many allocations start at or before an address. */
static size_t rank_of(uint64_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (allocations[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t memory_create(size_t bytes, bool pinned) {
    if (bytes > CAPACITY - used)
        return 0;
    char *data = memset(checked(malloc(bytes)), RUBBISH, bytes);
    struct allocation made = {pinned ? (uintptr_t)data : next_address, bytes, data};
    next_address += (bytes / ALIGNMENT + 2) * ALIGNMENT;
    if (count == room)
        allocations = checked(realloc(allocations, sizeof made * (room = 2 * room + 16)));
    size_t at = rank_of(made.address);
    memmove(allocations + at + 1, allocations + at, sizeof made * (count++ - at));
    allocations[at] = made;
    used += bytes;
    return made.address;
}

bool memory_destroy(uint64_t address) {
    size_t before = rank_of(address), at = before - 1;
    if (!before || allocations[at].address != address)
        return false;
    free(allocations[at].data);
    used -= allocations[at].bytes;
    memmove(allocations + at, allocations + at + 1, sizeof *allocations * (--count - at));
    return true;
}

char *memory_at(uint64_t address, size_t bytes) {
    size_t at = rank_of(address);
    if (!at--)
        return NULL;
    uint64_t offset = address - allocations[at].address;
    return offset < allocations[at].bytes && bytes <= allocations[at].bytes - offset ? allocations[at].data + offset
                                                                                     : NULL;
}
