/* The function of a kernel. What it uses of the host's symbols and buffers is noted as it is met. */
#include "codegen/nvptx.h"

/* Past this many instructions a kernel is not optimised: LLVM schedules a long block in quadratic time. */
enum { LONG_KERNEL = 20000 };

struct value captured(struct emitter *emitter, const void *key, struct capture capture, LLVMTypeRef type) {
    struct emitted_kernel *emitted = emitter->closure;
    void **slot = table_slot(&emitter->bindings, (const void *[]){key, emitted}, 2 * sizeof key);
    if (!*slot) {
        build_in(emitter, emitter->root);
        LLVMValueRef offset = word(emitter, 8 * (int64_t)emitted->captures.count);
        *slot = read_memory(emitter, type, displace(emitter, LLVMGetParam(emitter->function, 0), offset));
        LLVMSetAlignment(*slot, 8);
        PUSH(emitter->pool->arena, emitted->captures, capture);
    }
    return (struct value){*slot, emitter->root};
}

static struct value captured_symbol(struct emitter *emitter, struct expr *symbol) {
    return captured(emitter, symbol, (struct capture){.symbol = symbol}, emitter->word);
}

static struct value captured_buffer(struct emitter *emitter, const struct buffer *buffer) {
    if (buffer->kind == BUFFER_STAGE) {
        struct value stage = recall(emitter, buffer, 1);
        if (stage.llvm)
            return stage;
        stage.llvm = local(emitter, LLVMArrayType2(integer_bits(emitter, 8, 1), STAGE_BYTES + STAGE_SLACK));
        LLVMSetAlignment(stage.llvm, CACHE_LINE);
        return remember(emitter, buffer, 1, stage);
    }
    return captured(emitter, buffer, (struct capture){.buffer = buffer}, emitter->pointer);
}

static void define(struct emitter *emitter, struct expr *name, LLVMValueRef value) {
    if (!is_constant(name))
        remember(emitter, name, 1, (struct value){value, emitter->scope});
}

static void emit_loop(struct emitter *emitter, const struct statement *statement) {
    struct expr *begin = expanded(emitter, statement->begin), *end = expanded(emitter, statement->end);
    struct repetition steps = {statement->name, begin, end, 1, NULL, emit_kernel_block, &statement->body, false},
                      vectors = steps;
    vectors.lanes = statement->lanes;
    steps.written_out = statement->written_out;
    if (statement->lanes == 1)
        return (statement->may_be_empty ? repeat_if_any : repeat)(emitter, steps);
    vectors.end = steps.begin = vectors_end(begin, end, statement->lanes);
    if (!statement->floor || vectors.end == end) {
        repeat_if_any(emitter, vectors);
        return repeat_if_any(emitter, steps);
    }
    struct expr *floor = expanded(emitter, statement->floor), *last = expr_offset(end, -statement->lanes);
    vectors.end = end;
    vectors.last = expr_max(last, floor);
    if (statement->long_enough)
        return repeat(emitter, vectors);
    LLVMValueRef enough = root_value(emitter, expr_less_equal(floor, last), 1);
    scope_open(emitter, SCOPE_GUARDED);
    (statement->may_be_empty && floor != begin ? repeat_if_any : repeat)(emitter, vectors);
    struct scope *wide = scope_close(emitter);
    scope_open(emitter, SCOPE_GUARDED);
    steps.begin = begin;
    (statement->may_be_empty ? repeat_if_any : repeat)(emitter, steps);
    join_either(emitter, enough, wide, scope_close(emitter), false);
}

/* For each byte, the places of its bits that are set, lowest first, as the bytes of a word. */
static LLVMValueRef bit_places(struct emitter *emitter) {
    if (!emitter->module->bit_places) {
        uint8_t places[256][8] = {{0}};
        for (int byte = 0; byte < 256; byte++)
            for (int bit = 0, count = 0; bit < 8; bit++)
                if (byte >> bit & 1)
                    places[byte][count++] = (uint8_t)bit;
        emitter->module->bit_places = constant_bytes(emitter, places, sizeof places, CACHE_LINE);
    }
    return emitter->module->bit_places;
}

static void emit_compress(struct emitter *emitter, const struct statement *statement) {
    LLVMValueRef all = value_of(emitter, expanded(emitter, statement->value), 1);
    LLVMValueRef base = value_of(emitter, expanded(emitter, statement->end), 1), count = local(emitter, emitter->word);
    write_memory(emitter, value_of(emitter, expanded(emitter, statement->begin), 1), count);
    LLVMValueRef place = loop_open(emitter), number = read_memory(emitter, emitter->word, count);
    LLVMValueRef byte = binary(emitter, LLVMAnd, binary(emitter, LLVMLShr, all, place), word(emitter, 255));
    LLVMValueRef entry = displace(emitter, bit_places(emitter), binary(emitter, LLVMMul, byte, word(emitter, 8)));
    define(emitter, statement->name, number);
    define(emitter, statement->companion, binary(emitter, LLVMAdd, base, place));
    emitter->vector =
        (struct vector){statement->companion, 8, .chosen = read_memory(emitter, llvm_type(emitter, LX_U8, 8), entry),
                        .count = statement->name};
    emit_kernel_block(emitter, &statement->body);
    emitter->vector = (struct vector){0};
    write_memory(emitter, binary(emitter, LLVMAdd, number, apply(emitter, "llvm.ctpop", OPERANDS(byte))), count);
    LLVMValueRef next = binary(emitter, LLVMAdd, place, word(emitter, 8));
    loop_close(emitter, place, word(emitter, 0), next, compare(emitter, LLVMIntULT, next, word(emitter, 64)));
}

static void emit_bits(struct emitter *emitter, const struct statement *statement) {
    struct expr *bits = expanded(emitter, statement->value);
    LLVMValueRef any = guard_open(emitter, expr_not(expr_equal(bits, expr_constant(emitter->pool, bits->type, 0))));
    if (!any)
        return;
    LLVMValueRef all = value_of(emitter, bits, 1), base = value_of(emitter, expanded(emitter, statement->end), 1);
    LLVMValueRef count = local(emitter, emitter->word);
    write_memory(emitter, value_of(emitter, expanded(emitter, statement->begin), 1), count);
    LLVMValueRef left = loop_open(emitter), number = read_memory(emitter, emitter->word, count);
    LLVMValueRef place = apply(emitter, "llvm.cttz", OPERANDS(left, LLVMConstAllOnes(llvm_type(emitter, LX_BOOL, 1))));
    define(emitter, statement->name, number);
    define(emitter, statement->companion, binary(emitter, LLVMAdd, base, place));
    emit_kernel_block(emitter, &statement->body);
    write_memory(emitter, binary(emitter, LLVMAdd, number, word(emitter, 1)), count);
    LLVMValueRef rest = binary(emitter, LLVMAnd, left, binary(emitter, LLVMSub, left, word(emitter, 1)));
    loop_close(emitter, left, all, rest, compare(emitter, LLVMIntNE, rest, word(emitter, 0)));
    guard_close(emitter, any);
}

static void emit_statement(struct emitter *emitter, const struct statement *statement) {
    struct expr *value = statement->value ? expanded(emitter, statement->value) : NULL;
    LLVMValueRef holds;
    switch (statement->kind) {
    case STATEMENT_LET: return define(emitter, statement->name, root_value(emitter, value, 1));
    case STATEMENT_IF:
        if ((holds = guard_open(emitter, value))) {
            emit_kernel_block(emitter, &statement->body);
            guard_close(emitter, holds);
        }
        return;
    case STATEMENT_LOOP: return emit_loop(emitter, statement);
    case STATEMENT_BITS: return (statement->lanes > 1 ? emit_compress : emit_bits)(emitter, statement);
    case STATEMENT_EVALUATE: root_value(emitter, value, varies(emitter, value) ? emitter->vector.lanes : 1); return;
    case STATEMENT_STORE: return emit_stores(emitter, statement);

    default: fail(LX_INTERNAL_ERROR, "a kernel holds a statement of the host");
    }
}

void emit_kernel_block(struct emitter *emitter, const void *closure) {
    const struct block *block = closure;
    for (int i = 0; i < block->count; i++)
        if (!on_gpu(emitter) || !emit_gpu_statement(emitter, block->items[i]))
            emit_statement(emitter, block->items[i]);
    build_in(emitter, emitter->scope);
}

static void start_cpu_kernel(struct emitter *emitter) {
    add_attribute(emitter->function, "noinline");
    if (emitter->kernel->nest.exact)
        add_attribute(emitter->function, "optnone"); /* it runs only on the way to an error */
    define(emitter, emitter->kernel->first, LLVMGetParam(emitter->function, 1));
    define(emitter, emitter->kernel->last, LLVMGetParam(emitter->function, 2));
}

struct emitted_kernel *emit_kernel(struct module *module, const struct kernel *kernel) {
    struct emitted_kernel *emitted = &module->kernels[kernel->id];
    if (emitted->function)
        return emitted;
    struct emitter emitter =
        emitter_create(module, arena_format(module->program->pool->arena, "kernel%d", kernel->id), 2);
    emitter.kernel = kernel;
    emitter.symbol = captured_symbol;
    emitter.buffer = captured_buffer;
    emitter.closure = emitted;
    emitted->function = emitter.function;
    LLVMSetLinkage(emitter.function, LLVMInternalLinkage);
    (on_gpu(&emitter) ? start_gpu_kernel : start_cpu_kernel)(&emitter);
    emit_kernel_block(&emitter, &kernel->body);
    LLVMBuildRet(emitter.builder, word(&emitter, 0));
    if (!on_gpu(&emitter) && count_instructions(emitter.function) > LONG_KERNEL)
        add_attribute(emitter.function, "optnone");
    return emitted;
}
