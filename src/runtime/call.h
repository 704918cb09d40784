/* Calls generated code, and serves it through runtime/abi.h. */
#ifndef LAZIX_RUNTIME_CALL_H
#define LAZIX_RUNTIME_CALL_H

#include "runtime/abi.h"
#include "runtime/arguments.h"
#include "runtime/cuda.h"

#include <stdbool.h>

/* One call of a function, which may try several of its versions. */
struct invocation {
    struct call call;
    int argument_count, result_count;
    lx_array *results;
    const lx_host *host; /* may be NULL */
    bool failed;         /* the message is set; with LX_MISMATCH, no other version would do better */
    bool caller_owns_any;
    lx_device device;
    struct block *blocks;
    void **given; /* where the results lie that have yet to go to the caller's memory */
    uint64_t launches;
    struct session *session; /* on a GPU */
};

/* Fills in an invocation, checks the descriptors, and clears each result's owner. */
lx_status invocation_begin(struct invocation *invocation, const struct signature *signature, const lx_array *arguments,
                           lx_array *results, const lx_host *host);
/* For an invocation on a GPU, before any version runs. Unless this fails, session_leave must follow. */
lx_status invocation_enter_gpu(struct invocation *invocation, struct session *session);
/* Runs one version. Unless that gives LX_OK, no result has an owner. */
lx_status invocation_run(struct invocation *invocation, entry_function *entry);
/* Sets the thread's message as `fail` in runtime/abi.h does. */
lx_status invocation_fail(struct invocation *invocation, lx_status status, const char *format, const int64_t *values);

uint64_t kernel_launches(void);

#endif
