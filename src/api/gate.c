#include "api/gate.h"

#include "base/fail.h"

#include <stdatomic.h>
#include <stdbool.h>

#define FORK_GATE PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP

static pthread_rwlock_t fork_gate = FORK_GATE;
static atomic_bool is_warm;

static void close_gate(void) {
    pthread_rwlock_wrlock(&fork_gate);
}

static void open_gate(void) {
    pthread_rwlock_unlock(&fork_gate);
}

static void replace_gate(void) {
    fork_gate = (pthread_rwlock_t)FORK_GATE;
}

static void watch_forks(void) {
    pthread_atfork(close_gate, open_gate, replace_gate);
}

void enter_compiler(pthread_mutex_t *lock) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    (is_warm ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&fork_gate);
    if (lock)
        pthread_mutex_lock(lock);
}

void leave_compiler(pthread_mutex_t *lock) {
    if (lock)
        pthread_mutex_unlock(lock);
    open_gate();
}

void note_compiler_warm(void) {
    is_warm = true;
}

lx_status attempt_compiling(pthread_mutex_t *lock, void (*work)(void *closure), void *closure) {
    enter_compiler(lock);
    lx_status status = attempt(work, closure);
    leave_compiler(lock);
    return status;
}
