/* The driver's functions, for one GPU. CUDA_VISIBLE_DEVICES="" takes it away. */
#include "simulator.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum task_kind { TASK_LAUNCH, TASK_FILL, TASK_COPY, TASK_FREE, TASK_AWAIT };

struct task {
    struct task *next;
    enum task_kind kind;
    uint64_t to, from, bytes; /* for TASK_AWAIT, `bytes` is how many of the stream's tasks must have run */
    struct stream *stream;
    const struct kernel *kernel;
    unsigned blocks, threads;
    char parameters[];
};

/* Streams never wait for each other unless told to. A captured graph is a stream too. */
struct stream {
    struct stream *next, *capture;
    struct task *first, *last;
    uint64_t queued, done;
};

struct event {
    struct stream *stream;
    uint64_t place;
};

struct statistics statistics;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stream default_stream;
static enum result lost; /* a fault poisons the context */
static _Thread_local int contexts;

static void unlock(int *const unused) {
    (void)unused;
    pthread_mutex_unlock(&lock);
}

#define API __attribute__((visibility("default"))) enum result
#define LOCKED __attribute__((cleanup(unlock), unused)) int locked = pthread_mutex_lock(&lock)
#define IN_CONTEXT                                                                                                     \
    LOCKED;                                                                                                            \
    if (lost || !contexts)                                                                                             \
    return lost ? lost : INVALID_CONTEXT

static struct stream *stream_of(void *handle) {
    return (uintptr_t)handle <= 2 ? &default_stream : handle;
}

static size_t parameter_bytes(const struct kernel *kernel) {
    return kernel ? kernel->parameter_ends[kernel->parameters - 1] : 0;
}

static struct task *enqueue(void *handle, struct task model) {
    struct stream *stream = stream_of(handle)->capture ? stream_of(handle)->capture : stream_of(handle);
    struct task *task = checked(malloc(sizeof model + parameter_bytes(model.kernel)));
    *task = model;
    task->next = NULL;
    *(stream->first ? &stream->last->next : &stream->first) = task;
    stream->queued++;
    return stream->last = task;
}

static void drain(struct stream *stream, uint64_t until);

static enum result perform(struct task *task) {
    char *to = memory_at(task->to, task->bytes), *from = memory_at(task->from, task->bytes);
    switch (task->kind) {
    case TASK_LAUNCH: return run_kernel(task->kernel, task->blocks, task->threads, task->parameters);
    case TASK_FILL: return to && memset(to, (int)task->from, task->bytes) ? SUCCESS : ILLEGAL_ADDRESS;
    case TASK_COPY: return to && from && memmove(to, from, task->bytes) ? SUCCESS : ILLEGAL_ADDRESS;
    case TASK_FREE: statistics.live_allocations--; return memory_destroy(task->to) ? SUCCESS : INVALID_VALUE;
    default: drain(task->stream, task->bytes); return lost;
    }
}

static void drain(struct stream *stream, uint64_t until) {
    while (stream->first && stream->done < until) {
        struct task *task = stream->first;
        stream->first = task->next;
        stream->done++;
        lost = lost ? lost : perform(task);
        free(task);
    }
}

static enum result wait_for(struct stream *stream) {
    if (stream->capture)
        return NOT_WHILE_CAPTURING;
    drain(stream, stream->queued);
    return lost;
}

static enum result wait_for_all(void) {
    enum result result = SUCCESS;
    for (struct stream *stream = &default_stream; stream && !result; stream = stream->next)
        result = wait_for(stream);
    return result;
}

API cuInit(unsigned flags) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return flags ? INVALID_VALUE : visible && !*visible ? NO_DEVICE : SUCCESS;
}

API cuGetErrorString(enum result error, const char **text) {
    *text = error == NO_DEVICE ? "no CUDA-capable device is detected" : "refused by the simulator";
    return SUCCESS;
}

API cuDeviceGet(int *device, int ordinal) {
    return (*device = ordinal) ? INVALID_VALUE : SUCCESS;
}

API cuDeviceGetName(char *name, int size, int device) {
    strncpy(name, "lazix simulator", (size_t)size);
    return device ? INVALID_VALUE : SUCCESS;
}

API cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = 8;
    return attribute == 75 && !device ? SUCCESS : INVALID_VALUE;
}

API cuDeviceTotalMem_v2(size_t *bytes, int device) {
    *bytes = (size_t)4 << 30;
    return device ? INVALID_VALUE : SUCCESS;
}

API cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &default_stream;
    return device ? INVALID_VALUE : SUCCESS;
}

API cuCtxPushCurrent_v2(void *context) {
    contexts += context == &default_stream;
    return context == &default_stream ? SUCCESS : INVALID_CONTEXT;
}

API cuCtxPopCurrent_v2(void **context) {
    *context = &default_stream;
    return contexts ? (contexts--, SUCCESS) : INVALID_CONTEXT;
}

API cuCtxGetDevice(int *device) {
    *device = 0;
    return contexts ? SUCCESS : INVALID_CONTEXT;
}

API cuCtxSynchronize(void) {
    IN_CONTEXT;
    statistics.waits++;
    return wait_for_all();
}

API cuPointerGetAttribute(int *ordinal, int attribute, uint64_t address) {
    LOCKED;
    if (attribute != 9 || !memory_at(address, 1))
        return INVALID_VALUE;
    *ordinal = 0;
    return SUCCESS;
}

/* Appends to the file that SIMULATOR_PTX names, if any, with a NUL after each module. */
static void keep_ptx(const char *ptx) {
    const char *path = getenv("SIMULATOR_PTX");
    if (!path)
        return;
    FILE *file = checked(fopen(path, "ab"));
    fwrite(ptx, 1, strlen(ptx) + 1, file);
    fclose(file);
}

/* The options must be the log and then its size. */
API cuModuleLoadDataEx(struct module **module, const char *ptx, unsigned count, const int *options, void **values) {
    IN_CONTEXT;
    if (count != 2 || options[0] != 5 || options[1] != 6)
        return INVALID_VALUE;
    keep_ptx(ptx);
    return (*module = parse_module(ptx, values[0], (size_t)values[1])) ? SUCCESS : INVALID_PTX;
}

API cuModuleGetFunction(struct kernel **function, const struct module *module, const char *name) {
    IN_CONTEXT;
    for (*function = module->kernels; *function; *function = (*function)->next)
        if (!strcmp((*function)->name, name))
            return SUCCESS;
    return NOT_FOUND;
}

API cuModuleUnload(struct module *module) {
    IN_CONTEXT;
    destroy_module(module);
    return SUCCESS;
}

API cuLaunchKernel(const struct kernel *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **parameters,
                   void **extra) {
    IN_CONTEXT;
    if (!grid_x || grid_x > INT32_MAX || !block_x || block_x > 1024 || block_x % 32 ||
        grid_y * grid_z * block_y * block_z != 1 || shared_bytes || extra || kernel->shared_bytes > 48 << 10)
        return INVALID_VALUE;
    struct task *task =
        enqueue(stream, (struct task){.kind = TASK_LAUNCH, .kernel = kernel, .blocks = grid_x, .threads = block_x});
    for (size_t i = 0, start = 0; i < (size_t)kernel->parameters; start = kernel->parameter_ends[i++])
        memcpy(task->parameters + start, parameters[i], kernel->parameter_ends[i] - start);
    return SUCCESS;
}

API cuMemPoolCreate(void **pool, const int *properties) {
    *pool = &statistics;
    return properties[0] == 1 && !properties[1] && properties[2] == 1 && !properties[3] ? SUCCESS : INVALID_VALUE;
}

API cuMemPoolSetAttribute(void *pool, int attribute, const uint64_t *value) {
    return pool && attribute == 4 && value ? SUCCESS : INVALID_VALUE;
}

API cuMemPoolGetAttribute(void *pool, int attribute, uint64_t *value) {
    *value = 0; /* it keeps nothing */
    return pool && attribute == 5 ? SUCCESS : INVALID_VALUE;
}

API cuMemPoolTrimTo(void *pool, size_t kept) {
    return pool && !kept ? SUCCESS : INVALID_VALUE;
}

static enum result allocate(uint64_t *address, size_t bytes) {
    if (!bytes || !(*address = memory_create(bytes, false)))
        return bytes ? OUT_OF_MEMORY : INVALID_VALUE;
    statistics.allocations++;
    statistics.live_allocations++;
    return SUCCESS;
}

API cuMemAllocFromPoolAsync(uint64_t *address, size_t bytes, void *pool, void *stream) {
    IN_CONTEXT;
    return !pool ? INVALID_VALUE : stream_of(stream)->capture ? NOT_WHILE_CAPTURING : allocate(address, bytes);
}

API cuMemAlloc_v2(uint64_t *address, size_t bytes) {
    IN_CONTEXT;
    return allocate(address, bytes);
}

API cuMemFreeAsync(uint64_t address, void *stream) {
    IN_CONTEXT;
    enqueue(stream, (struct task){.kind = TASK_FREE, .to = address});
    return SUCCESS;
}

API cuMemFree_v2(uint64_t address) {
    IN_CONTEXT;
    enum result result = wait_for_all();
    return result ? result : perform(&(struct task){.kind = TASK_FREE, .to = address});
}

API cuMemHostAlloc(uint64_t *address, size_t bytes, unsigned flags) {
    IN_CONTEXT;
    return flags & 2 && (*address = memory_create(bytes, true)) ? SUCCESS : INVALID_VALUE;
}

API cuMemsetD8Async(uint64_t address, unsigned char value, size_t bytes, void *stream) {
    IN_CONTEXT;
    enqueue(stream, (struct task){.kind = TASK_FILL, .to = address, .from = value, .bytes = bytes});
    return SUCCESS;
}

/* A copy from or to the host's own memory waits for the stream. */
API cuMemcpyAsync(uint64_t to, uint64_t from, size_t bytes, void *stream) {
    IN_CONTEXT;
    if (to >= WINDOW(1) && from >= WINDOW(1)) {
        enqueue(stream, (struct task){.kind = TASK_COPY, .to = to, .from = from, .bytes = bytes});
        return SUCCESS;
    }
    enum result result = wait_for(stream_of(stream));
    char *target = to < WINDOW(1) ? (char *)to : memory_at(to, bytes);
    const char *source = from < WINDOW(1) ? (char *)from : memory_at(from, bytes);
    return result ? result : target && source && memcpy(target, source, bytes) ? SUCCESS : INVALID_VALUE;
}

API cuStreamCreate(struct stream **stream, unsigned flags) {
    IN_CONTEXT;
    if (flags != 1) /* one that does not block */
        return INVALID_VALUE;
    *stream = checked(calloc(1, sizeof **stream));
    (*stream)->next = default_stream.next;
    default_stream.next = *stream;
    return SUCCESS;
}

API cuStreamSynchronize(void *stream) {
    IN_CONTEXT;
    statistics.waits++;
    return wait_for(stream_of(stream));
}

API cuEventCreate(struct event **event, unsigned flags) {
    IN_CONTEXT;
    return flags <= 2 && (*event = calloc(1, sizeof **event)) ? SUCCESS : INVALID_VALUE;
}

API cuEventRecord(struct event *event, void *stream) {
    IN_CONTEXT;
    *event = (struct event){stream_of(stream), stream_of(stream)->queued};
    return SUCCESS;
}

API cuStreamWaitEvent(void *stream, const struct event *event, unsigned flags) {
    IN_CONTEXT;
    enqueue(stream, (struct task){.kind = TASK_AWAIT, .stream = event->stream, .bytes = event->place});
    return flags ? INVALID_VALUE : SUCCESS;
}

/* A millisecond for each task between the two: a number to rehearse with, and no measure of anything. */
API cuEventElapsedTime(float *milliseconds, const struct event *start, const struct event *end) {
    *milliseconds = (float)(end->place - start->place + 1);
    return start->stream == end->stream ? SUCCESS : INVALID_VALUE;
}

API cuEventDestroy_v2(struct event *event) {
    free(event);
    return SUCCESS;
}

API cuStreamBeginCapture_v2(void *stream, int mode) {
    IN_CONTEXT;
    if (mode || stream_of(stream) == &default_stream || stream_of(stream)->capture)
        return INVALID_VALUE;
    stream_of(stream)->capture = checked(calloc(1, sizeof(struct stream)));
    return SUCCESS;
}

API cuStreamEndCapture(void *stream, struct stream **graph) {
    IN_CONTEXT;
    *graph = stream_of(stream)->capture;
    stream_of(stream)->capture = NULL;
    return *graph ? SUCCESS : INVALID_VALUE;
}

API cuGraphInstantiateWithFlags(struct stream **ready, struct stream *graph, unsigned long long flags) {
    *ready = graph;
    return flags ? INVALID_VALUE : SUCCESS;
}

API cuGraphLaunch(const struct stream *graph, void *stream) {
    IN_CONTEXT;
    for (const struct task *task = graph->first; task; task = task->next)
        memcpy(enqueue(stream, *task)->parameters, task->parameters, parameter_bytes(task->kernel));
    return SUCCESS;
}

/* Not the driver's. Runs nothing. */
API take_statistics(struct statistics *taken) {
    LOCKED;
    *taken = statistics;
    statistics = (struct statistics){.live_allocations = taken->live_allocations};
    return SUCCESS;
}
