#include "runtime/cuda.h"

#include "base/message.h"
#include "ir/type.h"
#include "runtime/cuda_driver.h"
#include "runtime/layout.h"
#include "runtime/memory.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_GPUS = 64,
    LEAST_CAPABILITY = 8,
    POOL_SHARE = 8, /* the pool keeps up to one part in this many of the GPU's memory for reuse */
    MOST_BLOCKS = INT32_MAX,
    MODULE_BUCKETS = 256,
    WORKSPACE_ALIGNMENT = 256,
    PACKING_THREADS = 256,
};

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

struct gpu {
    void *context, *pool;
    struct reply *spare_replies;
};

struct device_block {
    struct block block;
    struct gpu *gpu; /* NULL for a part of a workspace */
    void *data, *stream;
    size_t end; /* in the workspace */
};

/* The lock is for all that follows it. `driver` is set before any GPU is, and then never changes. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct driver *_Atomic driver;
static struct gpu gpus[MOST_GPUS];
static struct module *modules[MODULE_BUCKETS];

__attribute__((format(printf, 3, 4))) static void stop(struct session *session, lx_status status, const char *format,
                                                       ...) {
    if (session->status)
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(thread_message(), MESSAGE_SIZE, format, values);
    va_end(values);
    session->status = status;
}

static bool succeeded(struct session *session, int error, const char *doing) {
    const char *text = NULL;
    if (error)
        stop(session, error == DRIVER_ERROR_OUT_OF_MEMORY ? LX_MEMORY_ERROR : LX_DEVICE_ERROR,
             "CUDA error %d while %s: %s", error, doing, driver->error_string(error, &text) ? "unknown" : text);
    return !error;
}

/* Call the driver, unless something has failed already. */
#define TRY(session, doing, call) (!(session)->status && succeeded(session, driver->call, doing))
#define QUEUE(session, doing, call) ((void)(!(session)->measures && TRY(session, doing, call)))

static bool has_driver(struct session *session) {
    const char *problem = NULL;
    if (!driver && !(driver = open_driver(&problem)))
        stop(session, LX_DEVICE_ERROR, "%s", problem);
    return !session->status;
}

void session_locate(struct session *session, const void *memory, const char *what, int number) {
    int ordinal = -1;
    if (!has_driver(session))
        return;
    int error = driver->pointer_attribute(&ordinal, DRIVER_POINTER_ATTRIBUTE_DEVICE_ORDINAL, memory);
    if (error != DRIVER_ERROR_INVALID_VALUE && !succeeded(session, error, "looking up an address"))
        return;
    if (ordinal < 0 || ordinal >= MOST_GPUS)
        stop(session, LX_VALUE_ERROR, "%s %d is not in memory that a GPU can reach", what, number);
    else if (session->gpu && session->gpu != &gpus[ordinal])
        stop(session, LX_VALUE_ERROR, "%s %d is on GPU %d, but another array is on GPU %d", what, number, ordinal,
             (int)(session->gpu - gpus));
    else
        session->gpu = &gpus[ordinal];
}

/* The default pool gives its memory back at each wait, and its settings are the application's to choose. */
static void prepare_gpu(struct session *session, struct gpu *gpu) {
    const char *doing = "preparing the GPU";
    int ordinal = (int)(gpu - gpus), device = 0, major = 0;
    size_t bytes = 0;
    void *context = NULL;
    if (TRY(session, doing, get_device(&device, ordinal)) &&
        TRY(session, doing, device_attribute(&major, DRIVER_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device)) &&
        major < LEAST_CAPABILITY)
        stop(session, LX_DEVICE_ERROR, "GPU %d has compute capability %d, and lazix needs %d or more", ordinal, major,
             LEAST_CAPABILITY);
    struct pool_properties properties = {.allocation_type = DRIVER_MEM_ALLOCATION_TYPE_PINNED,
                                         .location_type = DRIVER_MEM_LOCATION_TYPE_DEVICE,
                                         .device = ordinal};
    if (TRY(session, doing, retain_context(&context, device)) && TRY(session, doing, device_memory(&bytes, device)) &&
        TRY(session, doing, create_pool(&gpu->pool, &properties)) &&
        TRY(session, doing,
            set_pool(gpu->pool, DRIVER_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){bytes / POOL_SHARE})))
        gpu->context = context;
}

lx_status session_enter(struct session *session) {
    if (!has_driver(session))
        return session->status;
    int current = 0;
    if (!session->gpu)
        session->gpu = &gpus[driver->current_device(&current) || current >= MOST_GPUS ? 0 : current];
    pthread_mutex_lock(&lock);
    if (!session->gpu->context)
        prepare_gpu(session, session->gpu);
    pthread_mutex_unlock(&lock);
    session->entered = TRY(session, "entering the GPU's context", push_context(session->gpu->context));
    return session->status;
}

static void pop_context(void) {
    void *context;
    driver->pop_context(&context);
}

lx_status session_leave(struct session *session) {
    if (session->entered)
        pop_context();
    session->entered = false;
    return session->status;
}

/* Any thread may get here. An error means that the context is lost or the process is ending, and the memory with it. */
static void release_device_block(void *user, void *memory) {
    struct device_block *block = memory;
    (void)user;
    if (block->gpu && !driver->push_context(block->gpu->context)) {
        driver->release(block->data, block->stream);
        pop_context();
    }
    free(block);
}

static void take_from_pool(struct session *session, struct device_block *block, size_t bytes) {
    int error = driver->allocate(&block->data, bytes, session->gpu->pool, session->stream);
    if (error == DRIVER_ERROR_OUT_OF_MEMORY)
        stop(session, LX_MEMORY_ERROR, "unable to allocate %zu bytes for an array on the GPU", bytes);
    succeeded(session, error, "allocating memory");
    block->gpu = session->gpu;
    block->stream = session->stream;
}

static void take_from_workspace(struct session *session, struct device_block *block, size_t bytes, size_t used) {
    size_t start = (used + WORKSPACE_ALIGNMENT - 1) / WORKSPACE_ALIGNMENT * WORKSPACE_ALIGNMENT;
    block->data = (void *)((uintptr_t)session->workspace + start);
    block->end = start + bytes;
    session->most_used = block->end > session->most_used ? block->end : session->most_used;
    if (block->end > session->workspace_bytes)
        stop(session, LX_VALUE_ERROR, "the workspace has %zu bytes, but this call needs %zu or more",
             session->workspace_bytes, block->end);
}

struct block *session_allocate(struct session *session, int64_t bytes, struct block *newest) {
    struct device_block *block = session->status ? NULL : malloc(sizeof *block);
    if (!block) {
        stop(session, LX_MEMORY_ERROR, "out of memory");
        return NULL;
    }
    *block = (struct device_block){.block = {.holders = 1, .start = block, .release = release_device_block}};
    size_t size = bytes ? (size_t)bytes : 1;
    if (session->workspace)
        take_from_workspace(session, block, size, newest ? ((struct device_block *)newest)->end : 0);
    else
        take_from_pool(session, block, size);
    if (!session->status)
        return &block->block;
    free(block);
    return NULL;
}

void *device_data(struct block *block) {
    return ((struct device_block *)block)->data;
}

void session_clear(struct session *session, void *memory, int64_t bytes) {
    if (bytes)
        QUEUE(session, "clearing memory", fill(memory, 0, (size_t)bytes, session->stream));
}

void session_copy(struct session *session, void *to, const void *from, int64_t bytes) {
    if (bytes)
        QUEUE(session, "copying memory", copy(to, from, (size_t)bytes, session->stream));
}

void session_wait(struct session *session) {
    (void)TRY(session, "waiting for the GPU", wait_for_stream(session->stream));
}

void session_precede(struct session *session, void *stream) {
    const char *doing = "ordering two streams";
    void *event = NULL;
    if (!TRY(session, doing, create_event(&event, DRIVER_EVENT_DISABLE_TIMING)))
        return;
    (void)(TRY(session, doing, record_event(event, session->stream)) &&
           TRY(session, doing, await_event(stream, event, 0)));
    driver->destroy_event(event);
}

static struct module **bucket_of(const void *owner) {
    return &modules[((uintptr_t)owner * 0x9e3779b97f4a7c15U >> 32) % MODULE_BUCKETS];
}

static struct module *load_module(struct session *session, const void *owner, const char *ptx,
                                  const struct grid *grid) {
    struct module *module = calloc(1, sizeof *module + (size_t)grid->kernels * sizeof(void *));
    if (!module) {
        stop(session, LX_MEMORY_ERROR, "out of memory");
        return NULL;
    }
    char log[512] = "";
    int options[] = {DRIVER_JIT_ERROR_LOG_BUFFER, DRIVER_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    int error = driver->load_module(&module->handle, ptx, 2, options, (void *[]){log, (void *)(sizeof log - 1)});
    if (error && *log)
        stop(session, LX_DEVICE_ERROR, "the NVIDIA driver refused the code: %s", log);
    if (!succeeded(session, error, "loading code")) {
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

size_t cuda_release_pools(void) {
    size_t freed = 0;
    pthread_mutex_lock(&lock);
    for (const struct gpu *gpu = gpus; gpu < gpus + MOST_GPUS; gpu++) {
        uint64_t before = 0, after = 0;
        if (!gpu->context || driver->push_context(gpu->context))
            continue;
        /* Memory is free only once the host has seen its stream get that far. */
        if (!driver->ask_pool(gpu->pool, DRIVER_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &before) &&
            !driver->wait_for_context() && !driver->trim_pool(gpu->pool, 0) &&
            !driver->ask_pool(gpu->pool, DRIVER_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &after) && after < before)
            freed += before - after;
        pop_context();
    }
    pthread_mutex_unlock(&lock);
    return freed;
}
