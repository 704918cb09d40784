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

#endif
