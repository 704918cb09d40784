/* Made-up arguments, for a function that has met none. They are large, and as a rule contiguous. */
#ifndef LAZIX_API_TYPICAL_H
#define LAZIX_API_TYPICAL_H

#include "api/function.h"

/* A number that is the same for sizes which must be equal. It is 0 for a size that cannot be chosen freely. */
int64_t size_identity(const lx_function *function, const struct expr *size);

struct identities {
    int count;
    int64_t *items;
};

bool has_identity(struct identities list, int64_t identity);

struct sizing {
    struct identities rows; /* if there are any, they are of middling length, and the other sizes are longer */
    struct identities short_sizes;
    int64_t short_length;
    bool is_odd, is_aligned; /* the long sizes are odd; or multiples of 1024, whose rows compete for the cache */
    bool is_cached;          /* the arrays are small enough for the caches */
    bool is_spaced;          /* only the last axis is contiguous, as in a part of a larger array */
};

/* NULL if the function's guards or checks rule them out. */
const lx_array *sized_examples(const lx_function *function, const struct sizing *sizing, struct arena *arena);

/* With no short size. They are the function's own examples, if its guards rule out others. */
const lx_array *typical_examples(const lx_function *function, struct arena *arena);

#endif
