/* A hash table from byte strings to pointers, in an arena. */
#ifndef LAZIX_BASE_TABLE_H
#define LAZIX_BASE_TABLE_H

#include "base/arena.h"

/* Start with {.arena = arena}. */
struct table {
    struct arena *arena;
    struct table_entry **slots;
    size_t count, capacity;
};

/* Where the value for a key is kept. A new key is copied, and its value is NULL. The place never moves. */
void **table_slot(struct table *table, const void *key, size_t length);

/* The same, keyed by an address. */
static inline void **table_at(struct table *table, const void *address) {
    return table_slot(table, (const void *)&address, sizeof address);
}

#endif
