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

enum { PLAIN_BITS = 24, PLAIN_TYPES = 16, PLAIN_RANKS = 32 };
_Static_assert((int)PLAIN_TYPES <= LX_TYPE_COUNT && PLAIN_RANKS <= LX_MAX_RANK && LX_CPU == 0, "for are_plain");

/* True only if all are valid, on the CPU and apart. The checks above take as long as a small call; this does not. */
static inline bool are_plain(const struct signature *signature, const lx_array *array) {
    uintptr_t all_low = UINTPTR_MAX, all_high = 0, written_low = UINTPTR_MAX, written_high = 0; /* of those so far */
    for (const char *mode = signature->written, *end = mode + signature->parameter_count; mode < end; mode++, array++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): there is an array for each parameter */
        uintptr_t low = (uintptr_t)array->data;
        if ((array->type & -PLAIN_TYPES) | (array->rank & -PLAIN_RANKS) | array->device || !low)
            return false;
        uint64_t extent = (uint64_t)types[array->type].size;
        for (int64_t axis = array->rank; axis--;) { /* each must step past all that the later ones reach */
            uint64_t stride = (uint64_t)array->strides[axis], steps = (uint64_t)array->shape[axis] - 1;
            if (stride < extent || (stride | steps) >> PLAIN_BITS)
                return false;
            extent += stride * steps;
        }
        uintptr_t high = low + extent;
        if (low < written_high && written_low < high)
            return false;
        if (*mode == 'w') {
            if (low < all_high && all_low < high)
                return false;
            written_low = low < written_low ? low : written_low;
            written_high = high > written_high ? high : written_high;
        }
        all_low = low < all_low ? low : all_low;
        all_high = high > all_high ? high : all_high;
    }
    return true;
}

#endif
