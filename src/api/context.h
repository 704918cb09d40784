/* What a context holds, and the lock that all compiling is done under. */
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

/* Takes `lock` unless it is NULL, and holds off fork(), so that no child starts with a lock taken or LLVM half way
 * through something. These do not nest. */
void enter_compiler(pthread_mutex_t *lock);
void leave_compiler(pthread_mutex_t *lock);
/* Until code has been generated and loaded once, one thread enters at a time. LLVM makes its globals on first use, and
 * a host that runs under ThreadSanitizer would be told of races there. */
void note_compiler_warm(void);
/* attempt(), between the two. */
lx_status attempt_compiling(pthread_mutex_t *lock, void (*work)(void *closure), void *closure);

struct options context_options(lx_context *context);

#endif
