/* Loading and launching kernels. */
#include "ir/type.h"
#include "runtime/cuda_session.h"
#include "runtime/layout.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_BLOCKS = INT32_MAX, MODULE_BUCKETS = 256, PACKING_THREADS = 256 };

/* A word of pinned memory, which a kernel writes and the host reads. */
struct reply {
    int64_t value;
    struct reply *next;
};

struct module {
    struct module *next;
    const void *owner;
    struct gpu *gpu;
    void *handle;
    void *functions[]; /* each is looked up on its first launch */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the modules, and each GPU's spare replies */
static struct module *modules[MODULE_BUCKETS];

static struct module **bucket_of(const void *owner) {
    return &modules[((uintptr_t)owner * 0x9e3779b97f4a7c15U >> 32) % MODULE_BUCKETS];
}

static struct module *load_module(struct session *session, const void *owner, const char *ptx,
                                  const struct grid *grid) {
    struct module *module = calloc(1, sizeof *module + (size_t)grid->kernels * sizeof(void *));
    if (!module) {
        session_stop(session, LX_MEMORY_ERROR, "out of memory");
        return NULL;
    }
    char log[512] = "";
    int options[] = {DRIVER_JIT_ERROR_LOG_BUFFER, DRIVER_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    int error = driver->load_module(&module->handle, ptx, 2, options, (void *[]){log, (void *)(sizeof log - 1)});
    if (error && *log)
        session_stop(session, LX_DEVICE_ERROR, "the NVIDIA driver refused the code: %s", log);
    if (!session_check(session, error, "loading code")) {
        free(module);
        return NULL;
    }
    module->owner = owner;
    module->gpu = session->gpu;
    module->next = *bucket_of(owner);
    return *bucket_of(owner) = module;
}

static void *find_kernel(struct session *session, const void *owner, const char *ptx, const struct grid *grid) {
    pthread_mutex_lock(&lock);
    struct module *module = *bucket_of(owner);
    while (module && (module->owner != owner || module->gpu != session->gpu))
        module = module->next;
    module = module || session->status ? module : load_module(session, owner, ptx, grid);
    void *function = module ? module->functions[grid->kernel] : NULL;
    if (module && !function) {
        char name[32];
        snprintf(name, sizeof name, GRID_KERNEL_NAME, (int)grid->kernel);
        if (TRY(session, "loading code", get_function(&function, module->handle, name)))
            module->functions[grid->kernel] = function;
    }
    pthread_mutex_unlock(&lock);
    return function;
}

void cuda_forget(const void *owner) {
    pthread_mutex_lock(&lock);
    for (struct module **place = bucket_of(owner); *place;) {
        struct module *module = *place;
        if (module->owner != owner) {
            place = &module->next;
            continue;
        }
        if (!driver->push_context(module->gpu->context)) {
            driver->wait_for_context();
            driver->unload_module(module->handle);
            pop_context();
        }
        *place = module->next;
        free(module);
    }
    pthread_mutex_unlock(&lock);
}

/* With unified addressing, the GPU reaches pinned memory by the host's own address. */
static struct reply *take_reply(struct session *session) {
    pthread_mutex_lock(&lock);
    struct reply *reply = session->gpu->spare_replies;
    if (reply)
        session->gpu->spare_replies = reply->next;
    pthread_mutex_unlock(&lock);
    unsigned flags = DRIVER_MEMHOSTALLOC_PORTABLE | DRIVER_MEMHOSTALLOC_DEVICEMAP;
    if (!reply && !TRY(session, "allocating pinned memory", allocate_pinned((void **)&reply, sizeof *reply, flags)))
        return NULL;
    reply->value = 0;
    return reply;
}

static int64_t read_reply(struct session *session, struct reply *reply) {
    session_wait(session);
    int64_t value = session->status ? 0 : reply->value;
    pthread_mutex_lock(&lock);
    reply->next = session->gpu->spare_replies;
    session->gpu->spare_replies = reply;
    pthread_mutex_unlock(&lock);
    return value;
}

/* The first parameter is the number of the first block, since one grid may not hold them all. */
static void queue_grids(struct session *session, void *function, int64_t blocks, int64_t threads, void **parameters) {
    int64_t first = 0;
    parameters[0] = &first;
    for (; first < blocks; first += MOST_BLOCKS) {
        unsigned count = blocks - first < MOST_BLOCKS ? (unsigned)(blocks - first) : MOST_BLOCKS;
        QUEUE(session, "launching a kernel",
              launch(function, count, 1, 1, (unsigned)threads, 1, 1, 0, session->stream, parameters, NULL));
    }
    parameters[0] = NULL;
}

int64_t session_launch(struct session *session, const char *ptx, const struct grid *grid, int64_t *captures,
                       int64_t blocks) {
    void *function = find_kernel(session, session->owner, ptx, grid), *parameters[grid->captures + 2];
    struct reply *reply = grid->waits && !session->status ? take_reply(session) : NULL;
    void *address = reply ? &reply->value : NULL;
    parameters[1] = (void *)&address;
    for (int64_t i = 0; i < grid->captures; i++)
        parameters[i + 2] = &captures[i];
    queue_grids(session, function, blocks, grid->threads, parameters);
    return reply ? read_reply(session, reply) : 0;
}

/* Each thread moves one byte. `axes` holds a size and a stride for each axis, innermost first. */
static const char packing_ptx[] = ".version 7.2\n.target sm_80\n.address_size 64\n"
                                  ".visible .entry kernel_0(.param .u64 first, .param .u64 from, .param .u64 to,\n"
                                  "    .param .u64 bytes, .param .align 8 .b8 axes[528]) {\n"
                                  ".reg .pred %p<2>;\n.reg .b32 %r<3>;\n.reg .b64 %d<9>;\n"
                                  "mov.u32 %r0, %ctaid.x;\nmov.u32 %r1, %tid.x;\n"
                                  "cvt.u64.u32 %d0, %r0;\ncvt.u64.u32 %d1, %r1;\nld.param.u64 %d2, [first];\n"
                                  "add.u64 %d0, %d0, %d2;\nmad.lo.u64 %d0, %d0, 256, %d1;\n"
                                  "ld.param.u64 %d2, [bytes];\nsetp.ge.u64 %p0, %d0, %d2;\n@%p0 bra done;\n"
                                  "ld.param.u64 %d3, [from];\nld.param.u64 %d4, [to];\nadd.u64 %d4, %d4, %d0;\n"
                                  "mov.u64 %d5, axes;\n"
                                  "next:\n"
                                  "ld.param.u64 %d6, [%d5];\nld.param.u64 %d7, [%d5+8];\nadd.u64 %d5, %d5, 16;\n"
                                  "rem.u64 %d8, %d0, %d6;\nmad.lo.u64 %d3, %d8, %d7, %d3;\ndiv.u64 %d0, %d0, %d6;\n"
                                  "setp.ne.u64 %p1, %d0, 0;\n@%p1 bra next;\n"
                                  "ld.global.u8 %r2, [%d3];\nst.global.u8 [%d4], %r2;\n"
                                  "done:\nret;\n}\n";

void session_pack(struct session *session, const lx_array *layout, const void *from, void *to) {
    int64_t bytes = array_bytes(layout), axes[LX_MAX_RANK + 1][2] = {{types[layout->type].size, 1}};
    if (!bytes || array_is_contiguous(layout))
        return session_copy(session, to, from, bytes);
    for (int axis = 0; axis < layout->rank; axis++) {
        axes[layout->rank - axis][0] = layout->shape[axis];
        axes[layout->rank - axis][1] = layout->strides[axis];
    }
    void *function = find_kernel(session, packing_ptx, packing_ptx, &(struct grid){.kernels = 1});
    queue_grids(session, function, (bytes + PACKING_THREADS - 1) / PACKING_THREADS, PACKING_THREADS,
                (void *[]){NULL, (void *)&from, (void *)&to, &bytes, axes});
}
