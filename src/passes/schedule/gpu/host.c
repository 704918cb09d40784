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

static struct expr *bound(const struct speculation *speculation, struct expr *size, bool upper);

static struct expr *polynomial_bound(const struct speculation *speculation, struct expr *size, bool upper) {
    bool is_sum = size->op == OP_SUM;
    struct expr *total = expr_int(size->pool, is_sum ? size->value : 1);
    for (int i = 0; i < size->count; i++) {
        struct expr *part = bound(speculation, size->operands[i], is_sum && size->coefficients[i] < 0 ? !upper : upper);
        if (!part || (!is_sum && size->operands[i]->low < 0))
            return NULL;
        total = is_sum ? expr_add(total, expr_scale(part, size->coefficients[i]))
                       : expr_multiply(total, expr_max(part, expr_int(size->pool, 0)));
    }
    return total;
}

static struct expr *choice_bound(const struct speculation *speculation, struct expr *size, bool upper) {
    struct expr *a = bound(speculation, size->operands[size->count - 2], upper);
    struct expr *b = bound(speculation, size->operands[size->count - 1], upper);
    struct expr *either = a ? a : b; /* a clamp that only keeps arithmetic from overflowing is no bound to work with */
    if (size->op == (upper ? OP_MIN : OP_MAX) && !(a && b))
        return either && either->low < NARROW_LIMIT ? either : NULL;
    bool takes_larger = size->op == OP_SELECT ? upper : size->op == OP_MAX;
    return a && b ? (takes_larger ? expr_max : expr_min)(a, b) : NULL;
}

static struct expr *quotient_bound(const struct speculation *speculation, struct expr *size, bool upper) {
    struct expr *dividend = bound(speculation, size->operands[0], upper), *divisor = size->operands[1];
    if (!dividend || is_known_on_entry(divisor))
        return dividend ? expr_quotient(dividend, divisor) : NULL;
    struct expr *least = upper ? bound(speculation, divisor, false) : NULL;
    return least ? expr_quotient(expr_max(dividend, expr_int(size->pool, 0)), expr_max(least, expr_int(size->pool, 1)))
                 : NULL;
}

static struct expr *bound(const struct speculation *speculation, struct expr *size, bool upper) {
    if (!(size->uses & (USES_DATA | USES_LOAD)))
        return size;
    const struct node *node = is_node_value(size) ? speculation->graph->nodes.items[size->symbol.number] : NULL;
    struct expr *found = NULL;
    if (node && node->kind == NODE_COUNT && upper)
        found = bound(speculation, node->operands[0]->shape.items[0], true);
    else if (size->op == OP_SUM || size->op == OP_PRODUCT)
        found = polynomial_bound(speculation, size, upper);
    else if (size->op == OP_MIN || size->op == OP_MAX || size->op == OP_SELECT)
        found = choice_bound(speculation, size, upper);
    else if (size->op == OP_QUOTIENT && size->operands[1]->low >= 0)
        found = quotient_bound(speculation, size, upper);
    int64_t extreme = upper ? size->high : size->low;
    return found || extreme <= -NARROW_LIMIT || extreme >= NARROW_LIMIT ? found : expr_int(size->pool, extreme);
}

struct expr *upper_bound(const struct speculation *speculation, struct expr *size) {
    return bound(speculation, size, true);
}

struct expr *is_at_most(struct gpu *gpu, struct expr *size, int64_t limit) {
    struct expr *most = upper_bound(gpu->speculation, size), *end = expr_int(gpu->pool, limit);
    return most && speculate(gpu->speculation, expr_less_equal(most, end)) ? expr_bool(gpu->pool, true)
                                                                           : expr_less_equal(size, end);
}

bool reads_device(const struct gpu *gpu, struct expr *expr) {
    struct exprs loads = exprs_loads(gpu->pool, (struct exprs){1, &expr});
    for (int i = 0; i < loads.count; i++)
        if (!is_host_number(gpu->program, loads.items[i]->value))
            return true;
    return false;
}
