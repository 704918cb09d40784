/* What differs inside a GPU's kernel: memory has spaces and alignment, threads work together, and the host computes
 * whatever is the same for all of them. */
#include "codegen/nvptx.h"

#include "ir/polynomial.h"

#include <string.h>

enum { MOST_COMPUTED = 400, WARP_LANES = 32 };

static LLVMTypeRef half_word(const struct emitter *emitter) {
    return integer_bits(emitter, 32, 1);
}

static LLVMValueRef resized(struct emitter *emitter, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMBuildIntCast2(emitter->builder, value, type, false, "");
}

/* Tells LLVM that an index fits in 32 bits, if it does, so that arithmetic on it can be narrow. */
static LLVMValueRef narrowed(struct emitter *emitter, const struct expr *index, LLVMValueRef value) {
    if (index->type != LX_I64 || index->low < 0 || index->high > UINT32_MAX)
        return value;
    return resized(emitter, resized(emitter, value, half_word(emitter)), emitter->word);
}

static void bind(struct emitter *emitter, struct expr *name, LLVMValueRef value) {
    remember(emitter, name, 1, (struct value){narrowed(emitter, name, value), emitter->scope});
}

static LLVMValueRef nvvm(struct emitter *emitter, const char *name, struct operands operands) {
    return intrinsic(emitter, arena_format(emitter->pool->arena, "llvm.nvvm.%s", name), NULL, NULL, operands);
}

static LLVMValueRef add_global(struct emitter *emitter, const struct buffer *buffer, const char *name) {
    size_t bytes = (size_t)exprs_product(emitter->pool, buffer->shape)->value * (size_t)types[buffer->type].size;
    bool shared = buffer->kind == BUFFER_SHARED;
    LLVMTypeRef type = LLVMArrayType2(integer_bits(emitter, 8, 1), bytes);
    require_room(bytes);
    LLVMValueRef global = LLVMAddGlobalInAddressSpace(emitter->module->machine->module, type, name,
                                                      shared ? SHARED_MEMORY : GLOBAL_MEMORY);
    LLVMSetInitializer(global, shared ? LLVMGetUndef(type)
                                      : LLVMConstStringInContext2(emitter->context, buffer->data, bytes, true));
    LLVMSetGlobalConstant(global, !shared);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetAlignment(global, GRID_ALIGNMENT);
    return global;
}

static struct value buffer_on_gpu(struct emitter *emitter, const struct buffer *buffer) {
    if (buffer->kind != BUFFER_SHARED && buffer->kind != BUFFER_CONSTANT)
        return captured(emitter, buffer, (struct capture){.buffer = buffer}, emitter->pointer);
    const char *name = arena_format(emitter->pool->arena, "buffer_%d", buffer->id);
    LLVMValueRef global = LLVMGetNamedGlobal(emitter->module->machine->module, name);
    return (struct value){global ? global : add_global(emitter, buffer, name), emitter->root};
}

void start_gpu_kernel(struct emitter *emitter) {
    emitter->buffer = buffer_on_gpu;
    add_attribute(emitter->function, "alwaysinline");
    add_attribute(emitter->function, "convergent");
    LLVMValueRef block = resized(emitter, nvvm(emitter, "read.ptx.sreg.ctaid.x", (struct operands){0}), emitter->word);
    bind(emitter, emitter->kernel->first, binary(emitter, LLVMAdd, LLVMGetParam(emitter->function, 1), block));
    bind(emitter, emitter->kernel->thread,
         resized(emitter, nvvm(emitter, "read.ptx.sreg.tid.x", (struct operands){0}), emitter->word));
}

static bool is_uniform(struct emitter *emitter, struct expr *expr) {
    const struct program *program = emitter->module->program;
    if (!(expr->uses & (USES_VARIABLE | USES_LOAD | USES_CHECK)))
        return true;
    if (expr->op == OP_VARIABLE || expr->op == OP_CARRIED)
        return exprs_contain(program->counters, expr);
    if (expr->uses & USES_CHECK || (expr->op == OP_LOAD && !is_host_number(program, expr->value)))
        return false;
    void **known = table_slot(&emitter->bindings, &expr->id, sizeof expr->id);
    if (!*known) {
        bool uniform = true;
        for (int i = 0; uniform && i < expr->count; i++)
            uniform = is_uniform(emitter, expr->operands[i]);
        *known = uniform ? (void *)expr : (void *)emitter;
    }
    return *known == expr;
}

/* The host leaves the value in the low bytes of a word. */
static struct value from_host(struct emitter *emitter, struct expr *expr) {
    struct value value = captured(emitter, expr, (struct capture){.symbol = expr}, emitter->word);
    build_in(emitter, value.scope);
    value.llvm =
        resized(emitter, value.llvm, integer_bits(emitter, expr->type == LX_BOOL ? 1 : 8 * types[expr->type].size, 1));
    value.llvm = narrowed(emitter, expr, reinterpret(emitter, value.llvm, llvm_type(emitter, expr->type, 1)));
    return value;
}

static unsigned alignment_of(struct emitter *emitter, const struct buffer *buffer, struct expr *offset, lx_type type) {
    const struct kernel *kernel = emitter->kernel;
    for (int i = 0; i < kernel->aligned.count; i++) {
        struct expr *load = kernel->aligned.items[i].load;
        if (load->value == buffer->id && expanded(emitter, load->operands[0]) == offset)
            return (unsigned)kernel->aligned.items[i].bytes;
    }
    return may_be_unaligned(emitter->module->program, buffer) ? 1 : (unsigned)types[type].size;
}

/* One displacement and then a constant: the form in which LLVM sees that accesses are neighbours. */
static struct value gpu_address(struct emitter *emitter, const struct buffer *buffer, struct expr *offset) {
    int64_t constant = as_polynomial(&offset).constant;
    struct value base = emitter->buffer(emitter, buffer), rest = emit_value(emitter, expr_offset(offset, -constant), 1);
    struct scope *scope = hoist(emitter, rest.scope, false);
    if (emitter->kernel->aligned.count) /* or the sum is taken apart again, into more steps than LLVM will follow */
        rest.llvm = LLVMBuildFreeze(emitter->builder, rest.llvm, "");
    return (struct value){displace(emitter, displace(emitter, base.llvm, rest.llvm), word(emitter, constant)), scope};
}

static struct value gpu_load(struct emitter *emitter, struct expr *load) {
    const struct buffer *buffer = emitter->module->program->buffers.items[load->value];
    struct value address = gpu_address(emitter, buffer, load->operands[0]);
    struct scope *scope = hoist(emitter, is_written(emitter, load->value) ? emitter->scope : address.scope, true);
    LLVMValueRef value = read_memory(emitter, memory_type(emitter, load->type, 1), address.llvm);
    LLVMSetAlignment(value, alignment_of(emitter, buffer, load->operands[0], load->type));
    return (struct value){from_memory(emitter, value, load->type), scope};
}

struct value emit_gpu_value(struct emitter *emitter, struct expr *expr) {
    const struct emitted_kernel *emitted = &emitter->module->kernels[emitter->kernel->id];
    bool is_leaf = expr->op == OP_SYMBOL || expr->op == OP_VARIABLE || expr->op == OP_LOAD;
    if (!is_constant(expr) && !is_complex(expr->type) && (is_leaf || emitted->captures.count < MOST_COMPUTED) &&
        is_uniform(emitter, expr))
        return from_host(emitter, expr);
    return expr->op == OP_LOAD ? gpu_load(emitter, expr) : (struct value){0};
}

static LLVMValueRef operand(struct emitter *emitter, struct expr *expr) {
    return root_value(emitter, expanded(emitter, expr), 1);
}

static LLVMValueRef store_address(struct emitter *emitter, const struct store *store) {
    LLVMValueRef address = gpu_address(emitter, store->buffer, expanded(emitter, store->offset)).llvm;
    build_in(emitter, emitter->scope);
    return address;
}

/* Nothing comes between the stores, so that LLVM can join those that are aligned. */
static void gpu_stores(struct emitter *emitter, const struct statement *statement) {
    int count = statement->stores.count;
    LLVMValueRef *values = NEW(emitter->pool->arena, LLVMValueRef, 2 * count), *addresses = values + count;
    for (int i = 0; i < count; i++) {
        const struct store *store = &statement->stores.items[i];
        values[i] = operand(emitter, store->value->type == LX_BOOL ? expr_cast(store->value, LX_U8) : store->value);
        addresses[i] = store_address(emitter, store);
    }
    for (int i = 0; i < count; i++) {
        const struct store *store = &statement->stores.items[i];
        unsigned alignment = alignment_of(emitter, store->buffer, expanded(emitter, store->offset), store->value->type);
        LLVMSetAlignment(write_memory(emitter, values[i], addresses[i]), alignment);
    }
}

static LLVMAtomicRMWBinOp atomic_operation(enum op op, lx_type type) {
    switch (op) {
    case OP_ADD: return is_float(type) ? LLVMAtomicRMWBinOpFAdd : LLVMAtomicRMWBinOpAdd;
    case OP_MIN: return is_signed(type) ? LLVMAtomicRMWBinOpMin : LLVMAtomicRMWBinOpUMin;
    case OP_MAX: return is_signed(type) ? LLVMAtomicRMWBinOpMax : LLVMAtomicRMWBinOpUMax;
    case OP_AND: return LLVMAtomicRMWBinOpAnd;
    case OP_OR: return LLVMAtomicRMWBinOpOr;
    default: return LLVMAtomicRMWBinOpXor;
    }
}

static LLVMValueRef emit_atomic(struct emitter *emitter, enum op op, const struct store *store) {
    LLVMValueRef value = operand(emitter, store->value), address = store_address(emitter, store);
    LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
    if (op != OP_EQUAL)
        return LLVMBuildAtomicRMW(emitter->builder, atomic_operation(op, store->value->type), address, value, relaxed,
                                  false);
    LLVMValueRef outcome =
        LLVMBuildAtomicCmpXchg(emitter->builder, address, integer_like(value, 0), value, relaxed, relaxed, false);
    return LLVMBuildExtractValue(emitter->builder, outcome, 0, "");
}

/* The lanes of its warp that are in the thread's own group. */
static LLVMValueRef group_mask(struct emitter *emitter, int lanes) {
    struct expr *first = expr_and(emitter->kernel->thread, expr_int(emitter->pool, WARP_LANES - lanes));
    struct expr *ones = expr_int(emitter->pool, ((int64_t)1 << lanes) - 1);
    return operand(emitter, expr_cast(expr_apply(OP_SHIFT_LEFT, LX_I64, ones, first, NULL), LX_U32));
}

static LLVMValueRef emit_warp(struct emitter *emitter, const struct statement *statement) {
    LLVMValueRef value = operand(emitter, statement->value), mask = group_mask(emitter, statement->lanes);
    if (statement->number != WARP_READ)
        return nvvm(emitter, statement->number == WARP_BALLOT ? "vote.ballot.sync" : "match.any.sync.i32",
                    OPERANDS(mask, value));
    LLVMValueRef lane = operand(emitter, expr_cast(statement->begin, LX_U32));
    LLVMValueRef segments = integer_like(lane, (WARP_LANES - statement->lanes) << 8 | (WARP_LANES - 1));
    return nvvm(emitter, "shfl.sync.idx.i32", OPERANDS(mask, value, lane, segments));
}

static void emit_barrier(struct emitter *emitter, int lanes) {
    static const char before_llvm_21[] = "llvm.nvvm.barrier0";
    build_in(emitter, emitter->scope);
    if (lanes <= WARP_LANES)
        nvvm(emitter, "bar.warp.sync", OPERANDS(group_mask(emitter, lanes)));
    else if (LLVMLookupIntrinsicID(before_llvm_21, strlen(before_llvm_21)))
        nvvm(emitter, "barrier0", (struct operands){0});
    else
        nvvm(emitter, "barrier.cta.sync.aligned.all", OPERANDS(LLVMConstNull(half_word(emitter))));
}

static void emit_until(struct emitter *emitter, const struct statement *statement) {
    LLVMValueRef counter = loop_open(emitter);
    bind(emitter, statement->name, counter);
    emit_kernel_block(emitter, &statement->body);
    LLVMValueRef again = operand(emitter, expr_not(statement->value));
    loop_close(emitter, counter, word(emitter, 0), binary(emitter, LLVMAdd, counter, word(emitter, 1)), again);
}

bool emit_gpu_statement(struct emitter *emitter, const struct statement *statement) {
    switch (statement->kind) {
    case STATEMENT_LET: bind(emitter, statement->name, operand(emitter, statement->value)); break;
    case STATEMENT_STORE: gpu_stores(emitter, statement); break;
    case STATEMENT_ATOMIC:
        bind(emitter, statement->name, emit_atomic(emitter, (enum op)statement->number, statement->stores.items));
        break;
    case STATEMENT_WARP: bind(emitter, statement->name, emit_warp(emitter, statement)); break;
    case STATEMENT_BARRIER: emit_barrier(emitter, statement->lanes); break;
    case STATEMENT_UNTIL: emit_until(emitter, statement); break;
    case STATEMENT_REPLY: leave(emitter, operand(emitter, statement->value)); break;
    default: return false;
    }
    return true;
}
