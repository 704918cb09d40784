/* Sessions, memory and streams. */
#include "base/message.h"
#include "runtime/cuda_session.h"
#include "runtime/memory.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_GPUS = 64,
    LEAST_CAPABILITY = 8,
    POOL_SHARE = 8, /* the pool keeps up to one part in this many of the GPU's memory for reuse */
    WORKSPACE_ALIGNMENT = 256,
};

struct device_block {
    struct block block;
    struct gpu *gpu; /* NULL for a part of a workspace */
    void *data, *stream;
    size_t end; /* in the workspace */
};

const struct driver *_Atomic driver;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the contexts and pools of the GPUs */
static struct gpu gpus[MOST_GPUS];

void session_stop(struct session *session, lx_status status, const char *format, ...) {
    if (session->status)
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(thread_message(), MESSAGE_SIZE, format, values);
    va_end(values);
    session->status = status;
}

bool session_check(struct session *session, int error, const char *doing) {
    const char *text = NULL;
    if (error)
        session_stop(session, error == DRIVER_ERROR_OUT_OF_MEMORY ? LX_MEMORY_ERROR : LX_DEVICE_ERROR,
                     "CUDA error %d while %s: %s", error, doing, driver->error_string(error, &text) ? "unknown" : text);
    return !error;
}

static bool has_driver(struct session *session) {
    const char *problem = NULL;
    if (!driver && !(driver = open_driver(&problem)))
        session_stop(session, LX_DEVICE_ERROR, "%s", problem);
    return !session->status;
}

void session_locate(struct session *session, const void *memory, const char *what, int number) {
    int ordinal = -1;
    if (!has_driver(session))
        return;
    int error = driver->pointer_attribute(&ordinal, DRIVER_POINTER_ATTRIBUTE_DEVICE_ORDINAL, memory);
    if (error != DRIVER_ERROR_INVALID_VALUE && !session_check(session, error, "looking up an address"))
        return;
    if (ordinal < 0 || ordinal >= MOST_GPUS)
        session_stop(session, LX_VALUE_ERROR, "%s %d is not in memory that a GPU can reach", what, number);
    else if (session->gpu && session->gpu != &gpus[ordinal])
        session_stop(session, LX_VALUE_ERROR, "%s %d is on GPU %d, but another array is on GPU %d", what, number,
                     ordinal, (int)(session->gpu - gpus));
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
        session_stop(session, LX_DEVICE_ERROR, "GPU %d has compute capability %d, and lazix needs %d or more", ordinal,
                     major, LEAST_CAPABILITY);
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

void pop_context(void) {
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
        session_stop(session, LX_MEMORY_ERROR, "unable to allocate %zu bytes for an array on the GPU", bytes);
    session_check(session, error, "allocating memory");
    block->gpu = session->gpu;
    block->stream = session->stream;
}

static void take_from_workspace(struct session *session, struct device_block *block, size_t bytes, size_t used) {
    size_t start = (used + WORKSPACE_ALIGNMENT - 1) / WORKSPACE_ALIGNMENT * WORKSPACE_ALIGNMENT;
    block->data = (void *)((uintptr_t)session->workspace + start);
    block->end = start + bytes;
    session->most_used = block->end > session->most_used ? block->end : session->most_used;
    if (block->end > session->workspace_bytes)
        session_stop(session, LX_VALUE_ERROR, "the workspace has %zu bytes, but this call needs %zu or more",
                     session->workspace_bytes, block->end);
}

struct block *session_allocate(struct session *session, int64_t bytes, struct block *newest) {
    struct device_block *block = session->status ? NULL : malloc(sizeof *block);
    if (!block) {
        session_stop(session, LX_MEMORY_ERROR, "out of memory");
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
