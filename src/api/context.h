/* What a context holds. */
#ifndef LAZIX_API_CONTEXT_H
#define LAZIX_API_CONTEXT_H

#include "ir/fingerprint.h"

#include <lazix/lazix.h>
#include <pthread.h>

enum { CPU_NAME_SIZE = 64, REMEMBERED_FUNCTIONS = 256 };

struct options {
    char cpu[CPU_NAME_SIZE]; /* empty for the host's */
    bool skip_passes, on_gpu, float_atomics;
};

/* A function that lx_eval compiled. */
struct remembered {
    struct fingerprint key;
    lx_function *function;
    uint64_t last_use;
};

struct lx_context {
    pthread_mutex_t lock;
    struct options options;
    struct remembered remembered[REMEMBERED_FUNCTIONS];
    uint64_t uses;
};

struct options context_options(lx_context *context);

#endif
