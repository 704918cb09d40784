/* The host program. It reaches its arguments and the runtime through the call, as runtime/abi.h lays that out. */
#include "codegen/emitter.h"

#include <string.h>

/* Some of LLVM's passes take quadratic time. So past this many instructions the host is not optimised, and it is cut
 * into parts of this many statements. */
enum { LONG_ENTRY = 5000, PART_STATEMENTS = 128, LONG_HOST = 4 * PART_STATEMENTS };

/* What the host's functions share. */
struct holdings {
    struct frame frame;
    LLVMValueRef *constants; /* by buffer */
    LLVMValueRef ptx;
};

/* The entry, or a part of it. */
struct host {
    struct holdings *holdings;
    LLVMValueRef call, arguments;
    LLVMValueRef scratch; /* lists of words for the runtime and for kernels */
    int scratch_words;
};

static struct holdings *holdings_of(const struct emitter *emitter) {
    return ((const struct host *)emitter->closure)->holdings;
}

static LLVMValueRef field(struct emitter *emitter, LLVMTypeRef type, LLVMValueRef base, size_t offset) {
    return read_memory(emitter, type, displace(emitter, base, word(emitter, (int64_t)offset)));
}

LLVMValueRef argument_field(struct emitter *emitter, LLVMTypeRef type, int number, size_t offset) {
    const struct host *host = emitter->closure;
    return field(emitter, type, host->arguments, (size_t)number * sizeof(lx_array) + offset);
}

static LLVMValueRef read_symbol(struct emitter *emitter, struct symbol symbol) {
    size_t axis = sizeof(int64_t) * (size_t)symbol.axis;
    LLVMValueRef value;
    switch (symbol.kind) {
    case SYMBOL_SIZE:
        value = argument_field(emitter, emitter->word, symbol.number, offsetof(lx_array, shape) + axis);
        return symbol.divisor > 1 ? binary(emitter, LLVMUDiv, value, word(emitter, symbol.divisor)) : value;
    case SYMBOL_STRIDE:
        return argument_field(emitter, emitter->word, symbol.number, offsetof(lx_array, strides) + axis);
    case SYMBOL_FIELD:
        value = argument_field(emitter, integer_bits(emitter, 32, 1), symbol.number, (size_t)symbol.axis);
        return LLVMBuildSExt(emitter->builder, value, emitter->word, "");
    case SYMBOL_INT: {
        lx_type type = emitter->module->program->buffers.items[symbol.number]->type;
        value = argument_field(emitter, emitter->pointer, symbol.number, offsetof(lx_array, data));
        value = read_memory(emitter, integer_bits(emitter, 8 * types[type].size, 1), value);
        return LLVMBuildIntCast2(emitter->builder, value, emitter->word, is_signed(type), "");
    }
    default: fail(LX_INTERNAL_ERROR, "the value of node %d is used before it is known", symbol.number);
    }
}

static void define(struct emitter *emitter, const struct expr *name, LLVMValueRef value) {
    write_memory(emitter, value, place_for(emitter, &holdings_of(emitter)->frame, name, emitter->word));
}

/* Before the statement that first needs it, since that may have branches. */
static void define_landmark(struct emitter *emitter, struct expr *landmark) {
    struct scope *current = emitter->scope;
    emitter->scope = emitter->root;
    LLVMValueRef value = emit_from_operands(emitter, landmark, 1).llvm;
    build_in(emitter, emitter->root);
    define(emitter, landmark, value);
    emitter->scope = current;
}

static struct value host_symbol(struct emitter *emitter, struct expr *symbol) {
    struct frame *frame = &holdings_of(emitter)->frame;
    if (symbol->landmark && !has_place(frame, symbol))
        define_landmark(emitter, symbol);
    if (symbol->op == OP_SYMBOL && !has_place(frame, symbol)) {
        struct scope *scope = hoist(emitter, emitter->root, false);
        return (struct value){read_symbol(emitter, symbol->symbol), scope};
    }
    struct scope *scope = build_in(emitter, emitter->scope);
    return (struct value){read_memory(emitter, emitter->word, place_for(emitter, frame, symbol, emitter->word)), scope};
}

static LLVMValueRef constant_text(struct emitter *emitter, const char *text) {
    return constant_bytes(emitter, text, strlen(text) + 1, 1);
}

static LLVMValueRef linked_bytes(struct emitter *emitter, const char *name) {
    LLVMModuleRef module = emitter->module->machine->module;
    LLVMValueRef global = LLVMGetNamedGlobal(module, name);
    return global ? global : LLVMAddGlobal(module, LLVMArrayType2(integer_bits(emitter, 8, 1), 0), name);
}

/* A buffer itself if it is constant or local, else where its address is kept. */
static LLVMValueRef place_of(struct emitter *emitter, const struct buffer *buffer) {
    struct holdings *holdings = holdings_of(emitter);
    if (buffer->kind != BUFFER_CONSTANT)
        return place_for(emitter, &holdings->frame, buffer,
                         is_local(buffer) ? LLVMArrayType2(emitter->word, 2) : emitter->pointer);
    LLVMValueRef *constant = &holdings->constants[buffer->id];
    if (!*constant && buffer->linked)
        *constant = linked_bytes(emitter, buffer->linked->name.chars);
    if (!*constant)
        *constant =
            constant_bytes(emitter, buffer->data, (size_t)buffer_bytes(emitter->pool, buffer)->value, BLOB_ALIGNMENT);
    return *constant;
}

static struct value host_buffer(struct emitter *emitter, const struct buffer *buffer) {
    struct scope *scope = hoist(emitter, emitter->root, true);
    if (buffer->kind == BUFFER_ARGUMENT)
        return (struct value){argument_field(emitter, emitter->pointer, buffer->id, offsetof(lx_array, data)), scope};
    LLVMValueRef place = place_of(emitter, buffer);
    bool direct = buffer->kind == BUFFER_CONSTANT || is_local(buffer);
    return (struct value){direct ? place : read_memory(emitter, emitter->pointer, place), scope};
}

static LLVMValueRef address_of(struct emitter *emitter, const struct buffer *buffer) {
    return host_buffer(emitter, buffer).llvm;
}

static LLVMValueRef evaluate(struct emitter *emitter, struct expr *expr) {
    return root_value(emitter, expanded(emitter, expr), 1);
}

static void set_scratch(struct emitter *emitter, int at, LLVMValueRef value) {
    struct host *host = emitter->closure;
    host->scratch_words = at < host->scratch_words ? host->scratch_words : at + 1;
    write_memory(emitter, value, displace(emitter, host->scratch, word(emitter, 8 * (int64_t)at)));
}

static LLVMValueRef list_of(struct emitter *emitter, struct exprs values) {
    for (int i = 0; i < values.count; i++)
        set_scratch(emitter, i, evaluate(emitter, expr_cast(values.items[i], LX_I64)));
    return ((struct host *)emitter->closure)->scratch;
}

static LLVMValueRef call_runtime(struct emitter *emitter, LLVMTypeRef result, size_t function,
                                 struct operands operands) {
    const struct host *host = emitter->closure;
    LLVMValueRef all[operands.count + 1];
    all[0] = host->call;
    memcpy((void *)(all + 1), (void *)operands.items, sizeof *all * operands.count);
    LLVMValueRef table = field(emitter, emitter->pointer, host->call, offsetof(struct call, runtime));
    return call(emitter, result, field(emitter, emitter->pointer, table, function),
                (struct operands){operands.count + 1, all});
}

#define RUNTIME(result, function, ...)                                                                                 \
    call_runtime(emitter, result, offsetof(struct runtime, function), OPERANDS(__VA_ARGS__))

static LLVMValueRef is_nonzero(struct emitter *emitter, LLVMValueRef value) {
    return compare(emitter, LLVMIntNE, value, LLVMConstNull(LLVMTypeOf(value)));
}

/* `status` is NULL for the one in the call. */
static void leave_if(struct emitter *emitter, LLVMValueRef condition, LLVMValueRef status) {
    const struct host *host = emitter->closure;
    scope_open(emitter, SCOPE_GUARDED);
    leave(emitter, status ? status : field(emitter, emitter->word, host->call, offsetof(struct call, status)));
    join_either(emitter, condition, scope_close(emitter), NULL, true);
}

static void check_status(struct emitter *emitter, LLVMValueRef status) {
    leave_if(emitter, is_nonzero(emitter, status), status);
}

static void emit_check(struct emitter *emitter, LLVMValueRef doubt, bool apart) {
    scope_open(emitter, SCOPE_GUARDED);
    check_status(emitter, RUNTIME(emitter->word, check, word(emitter, apart)));
    join_either(emitter, doubt, scope_close(emitter), NULL, true);
}

static void emit_allocate(struct emitter *emitter, const struct buffer *buffer) {
    if (is_local(buffer))
        return;
    LLVMValueRef shape = list_of(emitter, buffer->shape);
    LLVMValueRef memory = RUNTIME(emitter->pointer, allocate, word(emitter, types[buffer->type].size),
                                  word(emitter, buffer->shape.count), shape, word(emitter, buffer->result));
    write_memory(emitter, memory, place_of(emitter, buffer));
    leave_if(emitter, LLVMBuildIsNull(emitter->builder, memory, ""), NULL);
}

static LLVMValueRef launch_grid(struct emitter *emitter, const struct kernel *kernel, bool waits) {
    struct host *host = emitter->closure;
    const struct module *module = emitter->module;
    struct grid grid = {kernel->id, module->program->kernels.count, module->kernels[kernel->id].captures.count,
                        kernel->threads, waits};
    LLVMValueRef *ptx = &host->holdings->ptx;
    *ptx = *ptx ? *ptx : constant_text(emitter, module->ptx);
    LLVMValueRef blocks = evaluate(emitter, kernel->units);
    return RUNTIME(emitter->word, launch_grid, *ptx, constant_bytes(emitter, &grid, sizeof grid, 8), host->scratch,
                   blocks);
}

static void count_launch(struct emitter *emitter) {
    const struct host *host = emitter->closure;
    LLVMValueRef place = displace(emitter, host->call, word(emitter, offsetof(struct call, launches)));
    LLVMValueRef count = read_memory(emitter, emitter->word, place);
    write_memory(emitter, LLVMBuildAdd(emitter->builder, count, word(emitter, 1), ""), place);
}

static LLVMValueRef run_kernel(struct emitter *emitter, const struct statement *statement) {
    const struct kernel *kernel = statement->kernel;
    const struct emitted_kernel *emitted =
        kernel->spread == SPREAD_GRID ? &emitter->module->kernels[kernel->id] : emit_kernel(emitter->module, kernel);
    build_in(emitter, emitter->scope);
    for (int i = 0; i < emitted->captures.count; i++) {
        struct capture capture = emitted->captures.items[i];
        set_scratch(emitter, i,
                    capture.symbol   ? evaluate(emitter, capture.symbol)
                    : capture.buffer ? address_of(emitter, capture.buffer)
                                     : capture.table);
    }
    LLVMValueRef captures = ((struct host *)emitter->closure)->scratch;
    if (kernel->spread == SPREAD_GRID)
        return launch_grid(emitter, kernel, statement->name || statement->body.count);
    if (kernel->spread == SPREAD_NONE) {
        count_launch(emitter);
        return call(emitter, emitter->word, emitted->function, OPERANDS(captures, word(emitter, 0), word(emitter, 1)));
    }
    LLVMValueRef units = evaluate(emitter, kernel->units), work = evaluate(emitter, kernel->work);
    return RUNTIME(emitter->word, launch, emitted->function, captures, units, work,
                   word(emitter, kernel->spread == SPREAD_SHARES ? LAUNCH_SHARES : LAUNCH_UNITS));
}

static void emit_block(struct emitter *emitter, struct block block);

static void emit_if(struct emitter *emitter, LLVMValueRef condition, struct block body) {
    scope_open(emitter, SCOPE_GUARDED);
    emit_block(emitter, body);
    bool fails = body.count && body.items[body.count - 1]->kind == STATEMENT_FAIL;
    join_either(emitter, condition, scope_close(emitter), NULL, fails);
}

static void emit_launch(struct emitter *emitter, const struct statement *statement) {
    LLVMValueRef runs = evaluate(emitter, statement->value);
    scope_open(emitter, SCOPE_GUARDED);
    LLVMValueRef failed = is_value(statement->value, false) ? word(emitter, 1) : run_kernel(emitter, statement);
    struct scope *ran = scope_close(emitter);
    LLVMBasicBlockRef skipped = join_either(emitter, runs, ran, NULL, false);
    if (statement->body.count)
        emit_if(emitter, is_nonzero(emitter, merge(emitter, failed, ran->tail, word(emitter, 1), skipped)),
                statement->body);
}

static void emit_fail(struct emitter *emitter, const struct statement *statement) {
    LLVMValueRef status = word(emitter, statement->number);
    if (statement->text) {
        LLVMValueRef values = list_of(emitter, statement->values);
        status = RUNTIME(emitter->word, fail, status, constant_text(emitter, statement->text), values);
    }
    leave(emitter, status);
}

static void emit_sort(struct emitter *emitter, const struct statement *statement) {
    LLVMValueRef sizes[5], keys = address_of(emitter, statement->source), out = address_of(emitter, statement->buffer);
    LLVMValueRef type = word(emitter, statement->source->type), positions = word(emitter, statement->number);
    for (int i = 0; i < statement->values.count; i++)
        sizes[i] = evaluate(emitter, statement->values.items[i]);
    if (statement->values.count == COUNT(sizes))
        check_status(emitter, RUNTIME(emitter->word, partition, type, keys, out, sizes[0], sizes[1], sizes[2],
                                      positions, sizes[3], sizes[4]));
    else
        check_status(emitter, RUNTIME(emitter->word, sort, type, keys, out, sizes[0], sizes[1], sizes[2], positions));
}

static void emit_give(struct emitter *emitter, const struct statement *statement) {
    const struct buffer *buffer = statement->buffer;
    LLVMValueRef memory = address_of(emitter, buffer);
    LLVMValueRef data = displace(emitter, memory, evaluate(emitter, statement->value));
    LLVMValueRef layout = list_of(emitter, statement->values);
    bool shared = buffer->kind == BUFFER_ARGUMENT;
    check_status(emitter,
                 RUNTIME(emitter->word, give, word(emitter, statement->number), word(emitter, statement->type),
                         word(emitter, statement->flags), word(emitter, statement->values.count / 2), layout, data,
                         shared ? LLVMConstNull(emitter->pointer) : memory, word(emitter, shared ? buffer->id : -1)));
}

static void emit_body(struct emitter *emitter, const void *block) {
    emit_block(emitter, *(const struct block *)block);
}

static void emit_clear(struct emitter *emitter, const struct statement *statement) {
    LLVMValueRef memory = address_of(emitter, statement->buffer), bytes = evaluate(emitter, statement->value);
    RUNTIME(LLVMVoidTypeInContext(emitter->context), clear, memory, bytes);
}

static void emit_statement(struct emitter *emitter, const struct statement *statement) {
    LLVMValueRef value;
    switch (statement->kind) {
    case STATEMENT_IF:
        if (!is_value(statement->value, false))
            emit_if(emitter, evaluate(emitter, statement->value), statement->body);
        return;
    case STATEMENT_LOOP:
        return repeat_if_any(emitter, (struct repetition){statement->name, statement->begin, statement->end, 1,
                                                          .body = emit_body, .closure = &statement->body});
    case STATEMENT_LET:
        value = statement->kernel ? run_kernel(emitter, statement) : evaluate(emitter, statement->value);
        return define(emitter, statement->name, value);
    case STATEMENT_CLEAR: return emit_clear(emitter, statement);
    case STATEMENT_ALLOCATE: return emit_allocate(emitter, statement->buffer);
    case STATEMENT_RELEASE:
        value = address_of(emitter, statement->buffer);
        RUNTIME(LLVMVoidTypeInContext(emitter->context), release, value);
        return;
    case STATEMENT_LAUNCH: return emit_launch(emitter, statement);
    case STATEMENT_FAIL: return emit_fail(emitter, statement);
    case STATEMENT_VALIDATE: return emit_check(emitter, may_be_invalid(emitter, statement->values), false);
    case STATEMENT_SEPARATE:
        return emit_check(emitter,
                          statement->text ? may_overlap(emitter, statement->text, statement->values)
                                          : LLVMConstAllOnes(llvm_type(emitter, LX_BOOL, 1)),
                          true);
    case STATEMENT_SORT: return emit_sort(emitter, statement);
    case STATEMENT_GIVE: return emit_give(emitter, statement);
    default: fail(LX_INTERNAL_ERROR, "the host holds a statement of a kernel");
    }
}

/* Each statement has a scope of its own, so that nothing read from memory is used after a kernel has run. */
static void emit_block(struct emitter *emitter, struct block block) {
    for (int i = 0; i < block.count; i++) {
        scope_open(emitter, SCOPE_GUARDED);
        emit_statement(emitter, block.items[i]);
        join(emitter, scope_close(emitter));
    }
}

static void leave_unoptimized(LLVMValueRef function) {
    add_attribute(function, "noinline");
    add_attribute(function, "optnone");
}

/* A function that runs a block, and gives a status. A part takes the frame's address as well as the call. */
static LLVMValueRef emit_host(struct module *module, struct holdings *holdings, const char *name, bool is_part,
                              struct block block) {
    struct emitter own = emitter_create(module, name, is_part), *emitter = &own;
    struct host host = {holdings, LLVMGetParam(emitter->function, 0), .scratch_words = 1};
    emitter->symbol = host_symbol;
    emitter->buffer = host_buffer;
    emitter->closure = &host;
    host.scratch = LLVMBuildArrayAlloca(emitter->builder, emitter->word, word(emitter, 1), "");
    host.arguments = field(emitter, emitter->pointer, host.call, offsetof(struct call, arguments));
    emit_block(emitter, block);
    LLVMBuildRet(emitter->builder, word(emitter, LX_OK));
    LLVMSetOperand(host.scratch, 0, word(emitter, host.scratch_words));
    if (is_part || count_instructions(emitter->function) > LONG_ENTRY)
        leave_unoptimized(emitter->function);
    return emitter->function;
}

static LLVMValueRef emit_in_parts(struct module *module, struct holdings *holdings, const char *name) {
    struct block body = module->program->body;
    struct arena *arena = module->program->pool->arena;
    LIST(LLVMValueRef) parts = {0};
    for (int done = 0; done < body.count; done += PART_STATEMENTS) {
        int count = body.count - done < PART_STATEMENTS ? body.count - done : PART_STATEMENTS;
        const char *part = arena_format(arena, "part%d", parts.count);
        PUSH(arena, parts, emit_host(module, holdings, part, true, (struct block){count, body.items + done}));
        LLVMSetLinkage(parts.items[parts.count - 1], LLVMInternalLinkage);
    }
    struct emitter own = emitter_create(module, name, 0), *emitter = &own;
    LLVMValueRef room = local(emitter, LLVMArrayType2(emitter->word, (uint64_t)holdings->frame.words));
    LLVMValueRef frame = LLVMBuildPtrToInt(emitter->builder, room, emitter->word, "");
    for (int i = 0; i < parts.count; i++)
        check_status(emitter,
                     call(emitter, emitter->word, parts.items[i], OPERANDS(LLVMGetParam(emitter->function, 0), frame)));
    LLVMBuildRet(emitter->builder, word(emitter, LX_OK));
    leave_unoptimized(emitter->function);
    return emitter->function;
}

LLVMValueRef emit_entry(struct module *module, const char *name) {
    const struct program *program = module->program;
    struct holdings holdings = {.frame = {.places = {.arena = program->pool->arena}},
                                .constants = NEW(program->pool->arena, LLVMValueRef, program->buffers.count)};
    return program->body.count > LONG_HOST ? emit_in_parts(module, &holdings, name)
                                           : emit_host(module, &holdings, name, false, program->body);
}
