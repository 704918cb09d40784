#include "base/arena.h"

#include "base/room.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, FIRST_BLOCK = 8 << 10, LARGEST_BLOCK = 1 << 20, FIRST_CAPACITY = 4 };

struct arena_block {
    struct arena_block *next;
    _Alignas(ALIGNMENT) char bytes[];
};

struct arena_holding {
    struct arena_holding *next;
    void (*release)(void *held);
    void *held;
};

void *arena_allocate(struct arena *arena, size_t bytes) {
    require_stack();
    if (bytes > SIZE_MAX / 2)
        fail(LX_MEMORY_ERROR, "out of memory while compiling");
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > arena->left || !arena->next) {
        size_t size = arena->total < LARGEST_BLOCK ? arena->total + FIRST_BLOCK : LARGEST_BLOCK;
        size = size < bytes ? bytes : size;
        struct arena_block *block = calloc(1, sizeof *block + size);
        if (!block)
            fail(LX_MEMORY_ERROR, "out of memory while compiling");
        block->next = arena->blocks;
        *arena = (struct arena){block, block->bytes, size, arena->total + size, arena->holdings};
    }
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
}

void *arena_copy(struct arena *arena, const void *from, size_t bytes) {
    void *copy = arena_allocate(arena, bytes);
    return bytes ? memcpy(copy, from, bytes) : copy;
}

void arena_free(struct arena *arena) {
    struct arena_block *block = arena->blocks;
    for (const struct arena_holding *holding = arena->holdings; holding; holding = holding->next)
        holding->release(holding->held);
    *arena = (struct arena){0}; /* first, since an arena may live in one of its own blocks */
    while (block) {
        struct arena_block *next = block->next;
        free(block);
        block = next;
    }
}

void **arena_hold(struct arena *arena, void (*release)(void *held)) {
    struct arena_holding *holding = NEW(arena, struct arena_holding, 1);
    *holding = (struct arena_holding){arena->holdings, release, NULL};
    arena->holdings = holding;
    return &holding->held;
}

static void free_inner(void *inner) {
    arena_free(inner);
}

struct arena *arena_within(struct arena *outer) {
    struct arena *inner = NEW(outer, struct arena, 1);
    return *arena_hold(outer, free_inner) = inner;
}

struct arena arena_mark(struct arena *arena) {
    if (!arena->blocks)
        arena_allocate(arena, 0); /* so that one block outlasts the rewinding */
    return *arena;
}

void arena_rewind(struct arena *arena, struct arena mark) {
    memset(mark.next, 0, arena->blocks == mark.blocks ? mark.left - arena->left : mark.left);
    for (struct arena_block *block = arena->blocks, *next; block != mark.blocks; block = next) {
        next = block->next;
        free(block);
    }
    *arena = mark;
}

/* A list's capacity is not stored: it is its count rounded up to a power of two. */
void *arena_grow(struct arena *arena, void *items, int count, size_t item_size) {
    if (count == 0)
        return arena_allocate(arena, FIRST_CAPACITY * item_size);
    if (count < FIRST_CAPACITY || (count & (count - 1)))
        return items;
    return memcpy(arena_allocate(arena, 2 * item_size * (size_t)count), items, item_size * (size_t)count);
}

static void append(struct text *text, const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    size_t length = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * text->length + length + 1;
        char *grown = arena_allocate(text->arena, text->capacity);
        text->chars = text->length ? memcpy(grown, text->chars, text->length) : grown;
    }
    vsnprintf(text->chars + text->length, length + 1, format, values);
    text->length += length;
}

void text_print(struct text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    append(text, format, values);
    va_end(values);
}

char *arena_format(struct arena *arena, const char *format, ...) {
    struct text text = {.arena = arena};
    va_list values;
    va_start(values, format);
    append(&text, format, values);
    va_end(values);
    return text.chars;
}
