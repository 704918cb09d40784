#include "runtime/library.h"

lx_status run_precompiled(const struct library_function *function, struct invocation *invocation) {
    lx_status status = invocation_begin(invocation);
    if (status)
        return status;
    int64_t level = processor_level();
    for (int64_t i = 0; i < function->version_count; i++) {
        if (function->versions[i].level > level)
            continue;
        status = invocation_run(invocation, function->versions[i].entry);
        if (status != LX_MISMATCH || invocation->failed)
            return status == LX_MISMATCH ? LX_VALUE_ERROR : status;
    }
    return invocation_fail(invocation, LX_VALUE_ERROR,
                           "the library has no code for these arguments: a size, stride or number that decided how the "
                           "function was built is not as it was then",
                           NULL);
}
