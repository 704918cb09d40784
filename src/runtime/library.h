/* What a compiled library holds besides code. api/library/glue.c writes these tables. */
#ifndef LAZIX_RUNTIME_LIBRARY_H
#define LAZIX_RUNTIME_LIBRARY_H

#include "runtime/call.h"
#include "runtime/processor.h"

/* Each libSTEM.so exports its struct library under this name. */
#define LIBRARY_SYMBOL "lazix_library"

#define NO_WORKSPACE "a compiled library cannot defer errors, so it takes no workspace"

struct library_version {
    entry_function *entry;
    int64_t level; /* the least processor_level that can run it */
};

struct library_function {
    struct signature signature;
    const char *name;
    const char *const *parameter_names;
    const char *by_value; /* for each parameter, the type of a number that its C function takes, or LX_TYPE_COUNT */
    int64_t version_count;
    const struct library_version *versions; /* best first */
};

struct library {
    int64_t abi_version; /* comes first in every version */
    const char *notes;
    int64_t function_count;
    const struct library_function *functions;
};

lx_status run_precompiled(const struct library_function *function, const lx_array *arguments, lx_array *results,
                          const lx_host *host);

/* What a library's C functions call. The names hold ABI_VERSION, so that libraries of two versions link together.
 * `items` points to each argument, which is a descriptor or a number, and then to each result. */
lx_status lazix_abi2_call(const struct library_function *function, void *const *items, const lx_host *host);
const char *lazix_abi2_message(void);
void lazix_abi2_release(void *owner);
size_t lazix_abi2_release_pool(void);
void lazix_abi2_describe(lx_array *array, void *data, lx_type type, int rank, const int64_t *shape);

#endif
