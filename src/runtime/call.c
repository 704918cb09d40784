#include "runtime/call.h"

#include "base/message.h"
#include "runtime/layout.h"
#include "runtime/memory.h"
#include "runtime/message.h"
#include "runtime/sort.h"
#include "runtime/threads.h"

static atomic_uint_fast64_t launches;

static struct invocation *invocation_of(struct call *call) {
    return (struct invocation *)call;
}

lx_status invocation_fail(struct invocation *invocation, lx_status status, const char *format, const int64_t *values) {
    if (invocation->session && invocation->session->status)
        status = invocation->session->status; /* the cause of whatever went wrong after it */
    else
        message_format(thread_message(), MESSAGE_SIZE, format, values);
    invocation->failed = true;
    invocation->call.status = status;
    return status;
}

static int64_t fail_call(struct call *call, int64_t status, const char *format, const int64_t *values) {
    return invocation_fail(invocation_of(call), (lx_status)status, format, values);
}

static void *allocate_bytes(struct invocation *invocation, int64_t bytes) {
    struct session *session = invocation->session;
    struct block *block =
        session ? session_allocate(session, bytes, invocation->blocks) : block_create(invocation->host, (size_t)bytes);
    if (!block) {
        invocation_fail(invocation, LX_MEMORY_ERROR, "unable to allocate {} bytes for an array", &bytes);
        return NULL;
    }
    block->next = invocation->blocks;
    if (block->next)
        block->next->previous = block;
    invocation->blocks = block;
    return session ? device_data(block) : block_data(block);
}

static struct block *find_block(const struct invocation *invocation, void *memory) {
    if (!invocation->session)
        return block_of(memory);
    struct block *block = invocation->blocks;
    while (device_data(block) != memory)
        block = block->next;
    return block;
}

static bool meets_an_argument(const struct invocation *invocation, const lx_array *result) {
    for (int i = 0; i < invocation->signature->parameter_count; i++)
        if (array_meets_bytes(&invocation->call.arguments[i], result->data, result->capacity))
            return true;
    return false;
}

static void *allocate(struct call *call, int64_t item_size, int64_t rank, const int64_t *shape, int64_t result) {
    struct invocation *invocation = invocation_of(call);
    int64_t count = count_elements(rank, shape);
    if (count < 0) {
        invocation_fail(invocation, LX_MEMORY_ERROR, "array is too big: it may have at most 2^48 elements", NULL);
        return NULL;
    }
    if (result >= 0 && invocation->caller_owns_any) {
        const lx_array *owned = &invocation->results[result];
        bool aligned = !invocation->session || (uintptr_t)owned->data % GRID_ALIGNMENT == 0;
        if (owned->capacity && count * item_size <= owned->capacity && aligned && !meets_an_argument(invocation, owned))
            return owned->data;
    }
    return allocate_bytes(invocation, count * item_size);
}

static bool is_callers(const struct invocation *invocation, const void *memory) {
    for (int i = 0; invocation->caller_owns_any && i < invocation->signature->result_count; i++) {
        const lx_array *result = &invocation->results[i];
        if (result->capacity && (uintptr_t)memory - (uintptr_t)result->data < (uintptr_t)result->capacity)
            return true;
    }
    return false;
}

static void release(struct call *call, void *memory) {
    struct invocation *invocation = invocation_of(call);
    if (!memory || is_callers(invocation, memory))
        return;
    struct block *block = find_block(invocation, memory);
    *(block->previous ? &block->previous->next : &invocation->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    block_release(block);
}

static int64_t launch(struct call *call, kernel_function *kernel, int64_t *captures, int64_t units, int64_t work,
                      int64_t mode) {
    call->launches++;
    return run_parallel(invocation_of(call)->host, kernel, captures, units, work, (enum launch_mode)mode);
}

static int64_t partition(struct call *call, int64_t type, const void *keys, void *out, int64_t rows, int64_t length,
                         int64_t limit, int64_t positions, int64_t first, int64_t last) {
    struct invocation *invocation = invocation_of(call);
    invocation->call.launches++;
    if (sort_rows(invocation->host, processor_level(),
                  &(struct sort){(lx_type)type, keys, out, rows, length, limit, positions != 0, first, last}))
        return LX_OK;
    return invocation_fail(invocation, LX_MEMORY_ERROR, "unable to allocate room to sort {} elements", &length);
}

static int64_t sort(struct call *call, int64_t type, const void *keys, void *out, int64_t rows, int64_t length,
                    int64_t limit, int64_t positions) {
    return partition(call, type, keys, out, rows, length, limit, positions, 0, limit);
}

/* Until the call returns, no other thread knows the block. */
static struct block *hold(const struct invocation *invocation, void *memory) {
    struct block *block = find_block(invocation, memory);
    int_fast64_t holders = atomic_load_explicit(&block->holders, memory_order_relaxed);
    atomic_store_explicit(&block->holders, holders + 1, memory_order_relaxed);
    return block;
}

static int64_t give(struct call *call, int64_t number, int64_t type, int64_t flags, int64_t rank, const int64_t *layout,
                    void *data, void *memory, int64_t base) {
    struct invocation *invocation = invocation_of(call);
    lx_array *result = &invocation->results[number];
    result->type = (lx_type)type;
    result->rank = (int32_t)rank;
    result->device = memory || result->capacity ? invocation->device : call->arguments[base].device;
    result->flags = memory ? (uint32_t)flags & ~(uint32_t)LX_VIEW : (uint32_t)flags | LX_VIEW;
    result->base = memory ? -1 : base;
    for (int64_t axis = 0; axis < rank; axis++) {
        result->shape[axis] = layout[axis];
        result->strides[axis] = layout[rank + axis];
    }
    *(result->capacity ? &invocation->given[number] : &result->data) = data;
    struct block *replaced = result->owner;
    result->owner = memory && !is_callers(invocation, memory) ? hold(invocation, memory) : NULL;
    if (replaced)
        block_release(replaced);
    return LX_OK;
}

static int64_t launch_grid(struct call *call, const char *ptx, const struct grid *grid, int64_t *captures,
                           int64_t blocks) {
    call->launches += blocks > 0 && !invocation_of(call)->session->measures;
    return session_launch(invocation_of(call)->session, ptx, grid, captures, blocks);
}

static void clear(struct call *call, void *memory, int64_t bytes) {
    session_clear(invocation_of(call)->session, memory, bytes);
}

static int64_t check(struct call *call, int64_t apart) {
    struct invocation *invocation = invocation_of(call);
    lx_status status = invocation_check(invocation);
    bool misplaced = invocation->device != LX_CPU && !invocation->session;
    return status ? status : misplaced || (apart && invocation->overlapping) ? LX_MISMATCH : LX_OK;
}

const struct runtime runtime_services = {.check = check,
                                         .allocate = allocate,
                                         .release = release,
                                         .launch = launch,
                                         .fail = fail_call,
                                         .sort = sort,
                                         .give = give,
                                         .launch_grid = launch_grid,
                                         .clear = clear,
                                         .partition = partition};

static void pack(const struct invocation *invocation, const lx_array *layout, const void *from, void *to) {
    if (invocation->session)
        session_pack(invocation->session, layout, from, to);
    else
        array_pack(layout, from, to);
}

static bool is_in_place(const struct invocation *invocation, int number) {
    const lx_array *result = &invocation->results[number];
    return result->capacity && invocation->given[number] == result->data && array_is_contiguous(result);
}

/* Moves a result that lies in memory which is about to be written, or which is not its own to keep, to a block. */
static lx_status set_aside(struct invocation *invocation, int number) {
    lx_array *result = &invocation->results[number];
    void **data = result->capacity ? &invocation->given[number] : &result->data;
    bool exposed = !result->owner && !(result->flags & LX_VIEW);
    for (int i = 0; result->capacity && result->flags & LX_VIEW && i < invocation->signature->result_count; i++)
        exposed |= invocation->results[i].capacity && meets_an_argument(invocation, &invocation->results[i]);
    if (!exposed || is_in_place(invocation, number))
        return LX_OK;
    void *copy = allocate_bytes(invocation, array_bytes(result));
    if (!copy)
        return LX_MEMORY_ERROR;
    pack(invocation, result, *data, copy);
    array_set_contiguous(result);
    *data = copy;
    result->owner = hold(invocation, copy);
    return LX_OK;
}

static lx_status deliver(struct invocation *invocation) {
    for (int i = 0; i < invocation->signature->result_count; i++) {
        const lx_array *result = &invocation->results[i];
        if (result->capacity && array_bytes(result) > result->capacity)
            return invocation_fail(invocation, LX_VALUE_ERROR, "result {} needs {} bytes, but its capacity is {}",
                                   (int64_t[]){i, array_bytes(result), result->capacity});
        if (set_aside(invocation, i))
            return LX_MEMORY_ERROR;
    }
    for (int i = 0; i < invocation->signature->result_count; i++) {
        lx_array *result = &invocation->results[i];
        if (!result->capacity)
            continue;
        if (!is_in_place(invocation, i))
            pack(invocation, result, invocation->given[i], result->data);
        array_set_contiguous(result);
        block_release(result->owner);
        result->owner = NULL;
        result->base = -1;
        result->flags &= LX_WEAK | LX_SCALAR | LX_RAGGED;
    }
    return LX_OK;
}

static lx_status run_into_callers(struct invocation *invocation, entry_function *entry) {
    void *given[invocation->signature->result_count];
    invocation->given = given;
    lx_status status = (lx_status)entry(&invocation->call);
    status = status ? status : deliver(invocation);
    invocation->given = NULL;
    return status;
}

lx_status invocation_clean_up(struct invocation *invocation, lx_status status) {
    for (int i = 0; status && i < invocation->signature->result_count; i++) {
        block_release(invocation->results[i].owner);
        invocation->results[i].owner = NULL;
    }
    while (invocation->blocks) {
        struct block *block = invocation->blocks;
        invocation->blocks = block->next;
        int_fast64_t holders = atomic_load_explicit(&block->holders, memory_order_relaxed);
        if (holders > 1)
            atomic_store_explicit(&block->holders, holders - 1, memory_order_relaxed);
        else
            block_release(block);
    }
    if (invocation->call.launches)
        atomic_fetch_add_explicit(&launches, invocation->call.launches, memory_order_relaxed);
    invocation->call.launches = 0;
    return status;
}

lx_status invocation_run_fully(struct invocation *invocation, entry_function *entry) {
    struct session *session = invocation->session;
    if (session)
        session->owner = (const void *)entry;
    lx_status status =
        invocation->caller_owns_any ? run_into_callers(invocation, entry) : (lx_status)entry(&invocation->call);
    return invocation_clean_up(invocation, session && session->status ? session->status : status);
}

lx_status invocation_enter_gpu(struct invocation *invocation, struct session *session) {
    const lx_host *host = invocation->host ? invocation->host : &(lx_host){0};
    session->stream = host->stream;
    session->workspace = host->workspace;
    session->workspace_bytes = host->workspace_bytes;
    invocation->session = session;
    if ((uintptr_t)host->workspace % GRID_ALIGNMENT)
        return invocation_fail(invocation, LX_VALUE_ERROR, "a workspace must be aligned to 16 bytes", NULL);
    if (host->workspace && !session->measures)
        session_locate(session, host->workspace, "workspace", 0);
    for (int i = 0; i < invocation->signature->parameter_count; i++) {
        const lx_array *argument = &invocation->call.arguments[i];
        if (argument->device == LX_CUDA && array_bytes(argument))
            session_locate(session, argument->data, "argument", i);
    }
    for (int i = 0; i < invocation->signature->result_count; i++)
        if (invocation->results[i].capacity)
            session_locate(session, invocation->results[i].data, "result", i);
    return session_enter(session);
}

lx_status invocation_check(struct invocation *invocation) {
    const struct signature *signature = invocation->signature;
    if (invocation->checked)
        return LX_OK;
    for (int i = 0; i < signature->result_count; i++) {
        const lx_array *result = &invocation->results[i];
        invocation->caller_owns_any |= result->capacity != 0;
        if (result->capacity && (result->capacity < 0 || !result->data))
            return invocation_fail(invocation, LX_VALUE_ERROR,
                                   "result {} has a negative capacity, or a capacity and no data", (int64_t[]){i});
    }
    for (int i = 0; i < signature->parameter_count; i++) {
        const char *fault = descriptor_fault(&invocation->call.arguments[i]);
        if (fault)
            return invocation_fail(invocation,
                                   (unsigned)invocation->call.arguments[i].type < LX_TYPE_COUNT ? LX_VALUE_ERROR
                                                                                                : LX_TYPE_ERROR,
                                   fault, (int64_t[]){i});
        if (invocation->call.arguments[i].device == LX_CUDA)
            invocation->device = LX_CUDA;
    }
    invocation->checked = true;
    invocation->overlapping = arguments_overlap(signature, invocation->call.arguments) ||
                              (invocation->device && !arguments_aligned(signature, invocation->call.arguments));
    return LX_OK;
}

uint64_t kernel_launches(void) {
    return atomic_load_explicit(&launches, memory_order_relaxed);
}
