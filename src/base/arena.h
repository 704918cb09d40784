/* Memory that is freed all at once, and the growing lists and text that live in it. Running out calls fail(). */
#ifndef LAZIX_BASE_ARENA_H
#define LAZIX_BASE_ARENA_H

#include "base/fail.h"

#include <stdbool.h>

/* A zeroed arena is empty and ready. */
struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left, total;
    struct arena_holding *holdings;
};

/* Zeroed, and aligned for any type. */
void *arena_allocate(struct arena *arena, size_t bytes);
void *arena_copy(struct arena *arena, const void *from, size_t bytes);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(struct arena *arena);
/* A place for something that is passed to `release` when the arena is freed. It starts as NULL. */
void **arena_hold(struct arena *arena, void (*release)(void *held));
/* An arena for passing work. It may be freed and used again at any time, and is freed with the outer one. */
struct arena *arena_within(struct arena *outer);
/* Rewinding takes back all that was allocated since the mark. Marks nest. The arena must hold nothing. */
struct arena arena_mark(struct arena *arena);
void arena_rewind(struct arena *arena, struct arena mark);

#define NEW(arena, type, count) ((type *)arena_allocate(arena, sizeof(type) * (size_t)(count)))
#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Appends to any struct with `items` and `count` that started empty and grew only through PUSH. */
#define PUSH(arena, list, ...)                                                                                         \
    do {                                                                                                               \
        __typeof__(*(list).items) pushed = __VA_ARGS__;                                                                \
        (list).items = arena_grow(arena, (list).items, (list).count, sizeof(__typeof__(pushed)));                      \
        (list).items[(list).count++] = pushed;                                                                         \
    } while (0)
#define LIST(type)                                                                                                     \
    struct {                                                                                                           \
        int count;                                                                                                     \
        __typeof__(type) *items;                                                                                       \
    }
void *arena_grow(struct arena *arena, void *items, int count, size_t item_size);

/* Start with {.arena = arena}. `chars` is terminated once anything has been written. */
struct text {
    struct arena *arena;
    char *chars;
    size_t length, capacity;
};

void text_print(struct text *text, const char *format, ...) PRINTF_LIKE(2);

#endif
