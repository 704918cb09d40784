/* Calls generated code, and serves it through runtime/abi.h. */
#ifndef LAZIX_RUNTIME_CALL_H
#define LAZIX_RUNTIME_CALL_H

#include "runtime/abi.h"

#include <stdbool.h>

/* One call of a function, which may try several of its versions. Set the first group, and zero the rest. */
struct invocation {
    struct call call; /* only its arguments need be set */
    int argument_count, result_count;
    lx_array *results;
    const lx_host *host; /* may be NULL */
    char *message;
    size_t message_size;

    bool failed; /* the message is set; with LX_MISMATCH, no other version would do better */
    bool caller_owns_any;
    struct block *blocks;
    void **given; /* where the results lie that have yet to go to the caller's memory */
    uint64_t launches;
};

/* Checks the descriptors, and clears each result's owner. */
lx_status invocation_begin(struct invocation *invocation);
/* Runs one version. Unless that gives LX_OK, no result has an owner. */
lx_status invocation_run(struct invocation *invocation, entry_function *entry);
/* Sets the message as `fail` in runtime/abi.h does. */
lx_status invocation_fail(struct invocation *invocation, lx_status status, const char *format, const int64_t *values);

/* Whether an argument with written[i] == 'w' may meet another argument, or itself. */
bool arguments_overlap(const lx_array *arguments, int count, const char *written);

uint64_t kernel_launches(void);

#endif
