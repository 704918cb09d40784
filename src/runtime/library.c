#include "runtime/library.h"

#include "base/message.h"
#include "runtime/layout.h"
#include "runtime/memory.h"

#include <string.h>

_Static_assert(ABI_VERSION == 2, "the names of the entry points must change with the version");

/* A function may have dozens of versions, and trying them takes longer than a small call. So each thread notes which
 * took its last calls. A wrong note costs only time, since a version tests all that it assumes. */
enum { NOTES = 16 };

static _Thread_local struct note {
    uint64_t call;
    int64_t version;
} notes[NOTES];

static inline uint64_t hash_call(const struct library_function *function, const lx_array *arguments) {
    uint64_t hash = (uintptr_t)function;
    for (int i = 0; i < function->signature.parameter_count; i++) {
        const lx_array *argument = &arguments[i];
        for (int axis = 0; axis < argument->rank && axis < LX_MAX_RANK; axis++)
            hash = hash * 33 + ((uint64_t)argument->shape[axis] << 32) + (uint64_t)argument->strides[axis];
        int64_t number = 0;
        if (argument->flags & LX_WEAK && argument->type == LX_I64 && !argument->rank && !argument->device &&
            argument->data)
            memcpy(&number, argument->data, sizeof number);
        hash = hash * 33 + (uint64_t)number;
    }
    return hash * 0x9e3779b97f4a7c15;
}

static inline lx_status run_versions(const struct library_function *function, struct invocation *invocation) {
    int64_t level = processor_level();
    uint64_t call = hash_call(function, invocation->call.arguments);
    struct note *note = &notes[call / (UINT64_MAX / NOTES + 1)];
    int64_t noted = note->call == call && note->version < function->version_count ? note->version : -1;
    for (int64_t i = noted < 0 ? 0 : -1; i < function->version_count; i++) {
        const struct library_version *version = &function->versions[i < 0 ? noted : i];
        if (version->level > level)
            continue;
        lx_status status = invocation_run(invocation, version->entry);
        if (status == LX_MISMATCH && !invocation->failed)
            continue;
        if (i >= 0 && !status && !invocation->overlapping)
            *note = (struct note){call, i};
        return status == LX_MISMATCH ? LX_VALUE_ERROR : status;
    }
    if (function->versions[function->version_count - 1].level > level)
        return invocation_fail(invocation, LX_UNSUPPORTED,
                               "the library was compiled for a processor with wider vectors than this one's", NULL);
    if (invocation->device != function->signature.device)
        return invocation_fail(invocation, LX_VALUE_ERROR,
                               "an argument is on a GPU, but the library was compiled for the CPU", NULL);
    return invocation_fail(invocation, LX_VALUE_ERROR,
                           "the library has no code for these arguments: a size, stride or number that decided how the "
                           "function was built is not as it was then",
                           NULL);
}

lx_status run_precompiled(const struct library_function *function, const lx_array *arguments, lx_array *results,
                          const lx_host *host) {
    struct invocation invocation;
    struct session session = {0};
    lx_status status = invocation_open(&invocation, &function->signature, arguments, results, host);
    if (status || function->signature.device == LX_CPU)
        return status ? status : run_versions(function, &invocation);
    if (host && host->workspace)
        return invocation_fail(&invocation, LX_UNSUPPORTED, NO_WORKSPACE, NULL);
    if ((status = invocation_enter_gpu(&invocation, &session)))
        return status;
    status = run_versions(function, &invocation);
    session_leave(&session);
    return status;
}

static void copy_descriptor(lx_array *to, const lx_array *from) {
    memcpy(to, from, offsetof(lx_array, shape));
    for (int axis = 0; axis < from->rank && axis < LX_MAX_RANK; axis++) {
        to->shape[axis] = from->shape[axis];
        to->strides[axis] = from->strides[axis];
    }
}

lx_status lazix_abi2_call(const struct library_function *function, void *const *items, const lx_host *host) {
    int arguments = function->signature.parameter_count, count = arguments + function->signature.result_count;
    lx_array arrays[count + 1];
    for (int i = 0; i < count; i++)
        if (!items[i])
            return invocation_fail(&(struct invocation){0}, LX_VALUE_ERROR, "argument {} is a null pointer",
                                   (int64_t[]){i});
    for (int i = 0; i < arguments; i++) {
        if (function->by_value[i] == LX_TYPE_COUNT) {
            copy_descriptor(&arrays[i], items[i]);
            continue;
        }
        memset(&arrays[i], 0, offsetof(lx_array, shape));
        arrays[i].data = items[i];
        arrays[i].type = (lx_type)function->by_value[i];
        arrays[i].flags = LX_WEAK | LX_READ_ONLY;
    }
    for (int i = arguments; i < count; i++) {
        const lx_array *given = items[i];
        memset(&arrays[i], 0, offsetof(lx_array, shape));
        if ((arrays[i].capacity = given->capacity))
            arrays[i].data = given->data;
    }
    lx_status status = run_precompiled(function, arrays, arrays + arguments, host);
    for (int i = arguments; i < count; i++)
        copy_descriptor(items[i], &arrays[i]);
    return status;
}

const char *lazix_abi2_message(void) {
    return thread_message();
}

void lazix_abi2_release(void *owner) {
    block_release(owner);
}

size_t lazix_abi2_release_pool(void) {
    return memory_release_pool() + cuda_release_pools();
}

void lazix_abi2_describe(lx_array *array, void *data, lx_type type, int rank, const int64_t *shape) {
    array_describe(array, data, type, rank, shape);
}
