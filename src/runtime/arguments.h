/* What every call checks of its arguments, whichever version serves it. */
#ifndef LAZIX_RUNTIME_ARGUMENTS_H
#define LAZIX_RUNTIME_ARGUMENTS_H

#include "ir/type.h"

/* What the runtime knows of a function. */
struct signature {
    const char *written; /* 'w' or 'r' for each parameter; then '+' for each result that continues, else '.' */
    int32_t parameter_count, result_count;
    int64_t device; /* LX_CUDA if it runs on a GPU even when no argument is there */
};

/* NULL for a valid descriptor; otherwise a message, with {} for the argument's number. */
const char *descriptor_fault(const lx_array *array);
/* Whether a written argument may meet another argument, or itself. */
bool arguments_overlap(const struct signature *signature, const lx_array *arguments);
/* Whether the elements of each argument on a GPU lie at multiples of their size. */
bool arguments_aligned(const struct signature *signature, const lx_array *arguments);

enum { MOST_PLAIN = 16, PLAIN_BITS = 24 };

/* The bytes that a valid array spans, if it is not huge and each axis steps past all that the later ones reach; else 0.
 */
static inline uint64_t plain_extent(const lx_array *array) {
    if ((unsigned)array->type >= LX_TYPE_COUNT || (unsigned)array->rank > LX_MAX_RANK || array->device || !array->data)
        return 0;
    uint64_t extent = (uint64_t)types[array->type].size;
    for (int64_t axis = array->rank; axis--;) {
        uint64_t stride = (uint64_t)array->strides[axis], steps = (uint64_t)array->shape[axis] - 1;
        if (stride < extent || (stride | steps) >> PLAIN_BITS)
            return 0;
        extent += stride * steps;
    }
    return extent;
}

/* True only where the two checks above would find nothing. They take as long as a whole small call, and this does not.
 */
static inline bool are_plain(const struct signature *signature, const lx_array *arguments) {
    uintptr_t lows[MOST_PLAIN], highs[MOST_PLAIN];
    if (signature->parameter_count > MOST_PLAIN)
        return false;
    for (int64_t i = 0; i < signature->parameter_count; i++) {
        uintptr_t low = (uintptr_t)arguments[i].data, extent = plain_extent(&arguments[i]);
        if (!extent)
            return false;
        for (int64_t other = 0; other < i; other++)
            if (low < highs[other] && lows[other] < low + extent &&
                (signature->written[i] == 'w' || signature->written[other] == 'w'))
                return false;
        lows[i] = low;
        highs[i] = low + extent;
    }
    return true;
}

#endif
