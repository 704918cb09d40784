#include "base/table.h"

#include "base/room.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct table_entry {
    struct table_entry *next;
    void *value;
    uint64_t hash;
    size_t length;
    char key[];
};

static void link_entry(struct table *table, struct table_entry *entry) {
    struct table_entry **slot = &table->slots[entry->hash & (table->capacity - 1)];
    entry->next = *slot;
    *slot = entry;
}

static void grow(struct table *table) {
    struct table old = *table;
    size_t capacity = old.capacity ? 4 * old.capacity : 16;
    table->slots = NEW(table->arena, struct table_entry *, capacity);
    table->capacity = capacity;
    for (size_t slot = 0; slot < old.capacity; slot++)
        for (struct table_entry *entry = old.slots[slot], *next; entry; entry = next) {
            next = entry->next;
            link_entry(table, entry);
        }
}

void **table_slot(struct table *table, const void *key, size_t length) {
    require_stack();
    if (table->count >= table->capacity)
        grow(table);
    uint64_t hash = XXH3_64bits(key, length);
    struct table_entry *entry = table->slots[hash & (table->capacity - 1)];
    for (; entry; entry = entry->next)
        if (entry->hash == hash && entry->length == length && memcmp(entry->key, key, length) == 0)
            return &entry->value;
    entry = arena_allocate(table->arena, sizeof *entry + length);
    entry->hash = hash;
    entry->length = length;
    memcpy(entry->key, key, length);
    link_entry(table, entry);
    table->count++;
    return &entry->value;
}
