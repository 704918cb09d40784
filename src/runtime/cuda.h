/* Work on an NVIDIA GPU. All of it is queued on one stream, in the GPU's primary context.
 *
 * The first error sticks to the session: from then on nothing is queued, and what returns a number gives 0. */
#ifndef LAZIX_RUNTIME_CUDA_H
#define LAZIX_RUNTIME_CUDA_H

#include "runtime/abi.h"

#include <stdbool.h>

struct block;

/* Start with only the first group set. */
struct session {
    void *stream;
    char *workspace; /* or NULL; if not, all memory comes from it */
    size_t workspace_bytes;
    bool measures; /* loads code, but queues nothing */

    size_t most_used; /* of the workspace */
    lx_status status; /* the thread's message says more */
    struct gpu *gpu;
    const void *owner; /* names the PTX that is launched, which is loaded once for each name */
    bool entered;
};

/* Settles on the GPU that holds some memory. `what` and `number` name it in a message. */
void session_locate(struct session *session, const void *memory, const char *what, int number);
/* Makes that GPU current until session_leave; or if there is none, the thread's own GPU, or else the first. */
lx_status session_enter(struct session *session);
lx_status session_leave(struct session *session);

/* A block with one holder, whose data is on the GPU and is freed in the order of the session's stream. Or NULL.
 * `newest` is the latest block that is still in use, if any. */
struct block *session_allocate(struct session *session, int64_t bytes, struct block *newest);
void *device_data(struct block *block);
void session_clear(struct session *session, void *memory, int64_t bytes);
/* Between any two kinds of memory. */
void session_copy(struct session *session, void *to, const void *from, int64_t bytes);
/* As array_pack, within the GPU. */
void session_pack(struct session *session, const lx_array *layout, const void *from, void *to);
void session_wait(struct session *session);
/* Has what is queued on another stream from now on wait for what is on the session's. */
void session_precede(struct session *session, void *stream);

/* As `launch_grid` in runtime/abi.h. */
int64_t session_launch(struct session *session, const char *ptx, const struct grid *grid, int64_t *captures,
                       int64_t blocks);
/* Unloads an owner's PTX, once the kernels that are queued have run. */
void cuda_forget(const void *owner);
/* Returns the memory that no array holds to the driver, and says how many bytes that was. */
size_t cuda_release_pools(void);

#endif
