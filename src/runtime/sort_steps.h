/* The inner loops of sorting. Every sort is one of unsigned words, 4 or 8 bytes each, that order as their keys do. */
#ifndef LAZIX_RUNTIME_SORT_STEPS_H
#define LAZIX_RUNTIME_SORT_STEPS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { MINIMUM_GROUP = 64 };

struct key_format {
    int size;
    uint64_t sign;     /* the sign bit, or 0 */
    uint64_t infinity; /* floats: the largest magnitude that is not NaN. 0 for integers. */
};

struct bounds {
    uint64_t low, high;
};

/* A word that holds (key - low) >> dropped above a position of `position_bits`. */
struct packing {
    uint64_t low;
    int dropped, position_bits;
};

struct sort_steps {
    /* One to one, with words of 4 bytes unless keys have 8. `words` may be `keys` if they are of one size. */
    void (*encode)(struct key_format format, const void *keys, void *words, int64_t count);
    void (*decode)(struct key_format format, const void *words, void *keys, int64_t count);
    /* To words of 8 bytes, in which the two zeros are equal, and all NaNs. */
    struct bounds (*rank)(struct key_format format, const void *keys, void *words, int64_t count);
    /* The least rank in each whole group of MINIMUM_GROUP keys. */
    void (*minima)(struct key_format format, const void *keys, void *words, int64_t groups);
    void (*pack)(struct packing packing, const void *ranks, void *words, int64_t begin, int64_t end);
    void (*mask)(const void *words, void *positions, int64_t count, uint64_t mask);
    /* Copies the words below the pivot to the start of `to` and the rest to its end, and counts the first kind.
     * There are more than 32. */
    int64_t (*partition)(int size, const void *from, void *to, int64_t count, uint64_t pivot);
    /* Sorts at most `leaf_bytes` into `to`, which is `from` or `spare`. */
    void (*leaf)(int size, void *from, void *spare, void *to, int64_t count);
    int64_t leaf_bytes;
};

/* The last two exist only on x86-64. */
extern const struct sort_steps portable_sort_steps, avx2_sort_steps, avx512_sort_steps;

typedef uint64_t word64 __attribute__((aligned(1), may_alias));
typedef uint32_t word32 __attribute__((aligned(1), may_alias));
typedef uint16_t word16 __attribute__((aligned(1), may_alias));

ALWAYS_INLINE uint64_t word_at(int size, const void *words, int64_t i) {
    return size == 8   ? ((const word64 *)words)[i]
           : size == 4 ? ((const word32 *)words)[i]
           : size == 2 ? ((const word16 *)words)[i]
                       : ((const uint8_t *)words)[i];
}

ALWAYS_INLINE void set_word(int size, void *words, int64_t i, uint64_t word) {
    if (size == 8)
        ((word64 *)words)[i] = word;
    else if (size == 4)
        ((word32 *)words)[i] = (uint32_t)word;
    else if (size == 2)
        ((word16 *)words)[i] = (uint16_t)word;
    else
        ((uint8_t *)words)[i] = (uint8_t)word;
}

static inline int bit_length(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

#endif
