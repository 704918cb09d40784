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
    const struct signature *signature;
    lx_array *results;
    const lx_host *host; /* may be NULL */
    bool failed;         /* the message is set; with LX_MISMATCH, no other version would do better */
    bool caller_owns_any, checked;
    bool overlapping; /* once checked: whether only a version for any arguments will do */
    lx_device device;
    struct block *blocks;
    void **given;            /* where the results lie that have yet to go to the caller's memory */
    struct session *session; /* on a GPU */
};

/* Checks the descriptors, if that has not been done, and finds the device. */
lx_status invocation_check(struct invocation *invocation);
/* For an invocation on a GPU, before any version runs. The session starts zeroed. Unless this fails, session_leave must
 * follow. */
lx_status invocation_enter_gpu(struct invocation *invocation, struct session *session);
/* Sets the thread's message as `fail` in runtime/abi.h does. */
lx_status invocation_fail(struct invocation *invocation, lx_status status, const char *format, const int64_t *values);

uint64_t kernel_launches(void);

/* What the functions below leave to the calls that need it. They are inline for the sake of small calls. */
extern const struct runtime runtime_services;
lx_status invocation_run_fully(struct invocation *invocation, entry_function *entry);
lx_status invocation_clean_up(struct invocation *invocation, lx_status status);

/* Fills in an invocation, and clears each result's owner. Versions for the CPU may then be tried; all else comes after
 * invocation_check. */
static inline lx_status invocation_open(struct invocation *invocation, const struct signature *signature,
                                        const lx_array *arguments, lx_array *results, const lx_host *host) {
    /* Every field is given, or the compiler would first clear the whole with an instruction that is slow to start. */
    *invocation = (struct invocation){{&runtime_services, arguments, LX_OK, 0},
                                      signature,
                                      results,
                                      host,
                                      false,
                                      false,
                                      false,
                                      false,
                                      (lx_device)signature->device,
                                      NULL,
                                      NULL,
                                      NULL};
    int64_t unusual = signature->device;
    for (int i = 0; i < signature->result_count; i++) {
        results[i].owner = NULL;
        unusual |= results[i].capacity;
    }
    return unusual ? invocation_check(invocation) : LX_OK;
}

static inline lx_status invocation_begin(struct invocation *invocation, const struct signature *signature,
                                         const lx_array *arguments, lx_array *results, const lx_host *host) {
    lx_status status = invocation_open(invocation, signature, arguments, results, host);
    return status ? status : invocation_check(invocation);
}

/* Runs one version. Unless that gives LX_OK, no result has an owner. */
static inline lx_status invocation_run(struct invocation *invocation, entry_function *entry) {
    if (invocation->caller_owns_any || invocation->session)
        return invocation_run_fully(invocation, entry);
    lx_status status = (lx_status)entry(&invocation->call);
    return invocation->blocks || invocation->call.launches ? invocation_clean_up(invocation, status) : status;
}

#endif
