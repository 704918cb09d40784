/* Stable sorts of rows, for every type. NaN sorts last. */
#ifndef LAZIX_RUNTIME_SORT_H
#define LAZIX_RUNTIME_SORT_H

#include "runtime/processor.h"

#include <lazix/array.h>
#include <stdbool.h>

/* As `partition` in runtime/abi.h. Neither array need be aligned. */
struct sort {
    lx_type type;
    const void *keys;
    void *out;
    int64_t rows, length, limit;
    bool positions;
    int64_t first, last; /* may be any numbers; at least one place is put in order */
};

/* Returns false if there is no memory for it. `host` may be NULL. */
bool sort_rows(const lx_host *host, enum processor_level level, const struct sort *sort);

#endif
