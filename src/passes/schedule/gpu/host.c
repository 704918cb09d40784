/* Host statements that the GPU schedule adds: scratch memory, and choices made on sizes. */
#include "passes/schedule/gpu/gpu.h"

struct statement *host_add(struct gpu *gpu, struct statement model) {
    return block_add(gpu->pool, gpu->block, model);
}

struct buffer *gpu_buffer(struct gpu *gpu, enum buffer_kind kind, lx_type type, struct expr *length) {
    struct buffer *buffer = NEW(gpu->arena, struct buffer, 1);
    *buffer = (struct buffer){kind, gpu->program->buffers.count, type, .result = -1, .device = LX_CUDA};
    PUSH(gpu->arena, buffer->shape, length);
    buffer->strides = contiguous_strides(gpu->pool, buffer->shape, types[type].size);
    PUSH(gpu->arena, gpu->program->buffers, buffer);
    return buffer;
}

struct buffer *gpu_scratch(struct gpu *gpu, lx_type type, struct expr *length, const char *reason) {
    struct buffer *buffer = gpu_buffer(gpu, BUFFER_ALLOCATED, type, length);
    buffer->reason = gpu->on_failure ? NULL : reason;
    PUSH(gpu->arena, gpu->scratch, (struct loan){buffer, gpu->block});
    host_add(gpu, (struct statement){STATEMENT_ALLOCATE, .buffer = buffer});
    return buffer;
}

struct buffer *zeroed_scratch(struct gpu *gpu, lx_type type, struct expr *length, const char *reason) {
    struct buffer *buffer = gpu_scratch(gpu, type, length, reason);
    host_add(gpu, (struct statement){STATEMENT_CLEAR, .buffer = buffer, .value = expr_scale(length, types[type].size)});
    return buffer;
}

void release_scratch(struct gpu *gpu, int kept) {
    while (gpu->scratch.count > kept) {
        struct loan loan = gpu->scratch.items[--gpu->scratch.count];
        block_add(gpu->pool, loan.block, (struct statement){STATEMENT_RELEASE, .buffer = loan.buffer});
    }
}

bool branch(struct gpu *gpu, struct block *outer, struct expr *condition) {
    gpu->block = outer;
    if (speculate(gpu->speculation, expr_not(condition)))
        return false;
    if (!speculate(gpu->speculation, condition))
        gpu->block = &host_add(gpu, (struct statement){STATEMENT_IF, .value = condition})->body;
    return true;
}

bool reads_device(const struct gpu *gpu, struct expr *expr) {
    struct exprs loads = exprs_loads(gpu->pool, (struct exprs){1, &expr});
    for (int i = 0; i < loads.count; i++)
        if (!is_host_number(gpu->program, loads.items[i]->value))
            return true;
    return false;
}
