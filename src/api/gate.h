/* The gate that all compiling passes through. It holds off fork(), so that no child starts with a lock taken or LLVM
 * half way through something. */
#ifndef LAZIX_API_GATE_H
#define LAZIX_API_GATE_H

#include <lazix/array.h>
#include <pthread.h>

/* Also takes `lock`, unless that is NULL. These do not nest. */
void enter_compiler(pthread_mutex_t *lock);
void leave_compiler(pthread_mutex_t *lock);
/* attempt(), between the two. */
lx_status attempt_compiling(pthread_mutex_t *lock, void (*work)(void *closure), void *closure);

/* Until code has been generated and loaded once, one thread enters at a time. LLVM makes its globals on first use, and
 * a host that runs under ThreadSanitizer would be told of races there. */
void note_compiler_warm(void);

#endif
