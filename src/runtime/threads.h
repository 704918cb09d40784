/* Runs a loop on several threads: the host's if it has a parallel_for, else a pool of lazix's own. */
#ifndef LAZIX_RUNTIME_THREADS_H
#define LAZIX_RUNTIME_THREADS_H

#include "runtime/abi.h"

/* How many threads would gain on a loop that moves about `work` bytes. `host` may be NULL. */
int threads_for(const lx_host *host, int64_t units, int64_t work);

/* As `launch` in runtime/abi.h. */
int64_t run_parallel(const lx_host *host, kernel_function *kernel, int64_t *captures, int64_t units, int64_t work,
                     enum launch_mode mode);

#endif
