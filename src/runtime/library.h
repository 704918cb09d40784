/* What a compiled library holds besides code. api/library_glue.c writes these tables. */
#ifndef LAZIX_RUNTIME_LIBRARY_H
#define LAZIX_RUNTIME_LIBRARY_H

#include "runtime/call.h"
#include "runtime/processor.h"

/* Each libSTEM.so exports its struct library under this name. */
#define LIBRARY_SYMBOL "lazix_library"

struct library_version {
    entry_function *entry;
    int64_t level; /* the least processor_level that can run it */
};

struct library_function {
    const char *name, *written;
    const char *const *parameter_names;
    int64_t parameter_count, result_count;
    int64_t version_count;
    const struct library_version *versions; /* best first */
};

struct library {
    int64_t abi_version; /* comes first in every version */
    const char *notes;
    int64_t function_count;
    const struct library_function *functions;
};

lx_status run_precompiled(const struct library_function *function, struct invocation *invocation);

#endif
