/* The sizes that a library has code of their own for, besides typical ones. The JIT sees the length of a row and fits
 * its loops to that; a library must be ready for each kind of length. */
#ifndef LAZIX_API_LIBRARY_VARIANTS_H
#define LAZIX_API_LIBRARY_VARIANTS_H

#include "api/typical.h"

/* A library tries its versions in this order. Those for short rows take PLACE_SHORT plus their longest length. */
enum place {
    PLACE_EXAMPLES,
    PLACE_SHORT,
    PLACE_ALIGNED = 1 << 20,
    PLACE_CACHED,
    PLACE_TYPICAL,
    PLACE_ODD,
    PLACE_SMALL,
    PLACE_SPACED,
    PLACE_GENERAL,
    PLACE_OVERLAPPING,
};

struct variant {
    struct sizing sizing;
    int64_t longest; /* of the short sizes that it serves */
    int place;
};

static inline bool is_exact(const struct variant *variant) {
    return variant->longest == variant->sizing.short_length;
}

struct variants {
    int count;
    struct variant *items;
};

/* The most useful first. */
struct variants list_variants(const lx_function *function, struct arena *arena);

/* Keeps a version from calls in which the variant's short sizes are long. */
void guard_variant(const lx_function *function, const struct variant *variant, struct graph *graph);

#endif
