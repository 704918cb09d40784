/* Control flow, and which values can be seen from where. */
#include "codegen/emitter.h"

#include <string.h>

struct binding {
    struct value value;
    int lanes;
    struct binding *next;
};

static LLVMBasicBlockRef new_block(const struct emitter *emitter) {
    return LLVMAppendBasicBlockInContext(emitter->context, emitter->function, "");
}

static struct emitter emitter_in(struct module *module) {
    struct machine *machine = module->machine;
    struct pool *pool = module->program->pool;
    return (struct emitter){module,
                            pool,
                            machine->context,
                            machine->builder,
                            .word = LLVMInt64TypeInContext(machine->context),
                            .pointer = LLVMPointerTypeInContext(machine->context, 0),
                            .bindings = {.arena = pool->arena}};
}

struct emitter emitter_before(struct module *module, LLVMValueRef function) {
    struct emitter emitter = emitter_in(module);
    emitter.function = function;
    LLVMPositionBuilderBefore(emitter.builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    return emitter;
}

struct emitter emitter_create(struct module *module, const char *name, int words) {
    struct machine *machine = module->machine;
    struct emitter emitter = emitter_in(module);
    LLVMTypeRef parameters[] = {emitter.pointer, emitter.word, emitter.word};
    emitter.function =
        LLVMAddFunction(machine->module, name, LLVMFunctionType(emitter.word, parameters, (unsigned)words + 1, false));
    add_attribute(emitter.function, "nounwind");
    if (machine->processor.vector_bytes == 64)
        LLVMAddTargetDependentFunctionAttr(emitter.function, "prefer-vector-width", "512");
    emitter.root = scope_open(&emitter, SCOPE_GUARDED);
    return emitter;
}

struct scope *build_in(struct emitter *emitter, struct scope *scope) {
    LLVMPositionBuilderAtEnd(emitter->builder, scope->tail);
    return scope;
}

struct scope *hoist(struct emitter *emitter, struct scope *ready, bool reads_memory) {
    struct scope *best = emitter->scope;
    for (struct scope *scope = best; scope->depth > ready->depth; scope = scope->parent) {
        if (reads_memory && scope->kind == SCOPE_GUARDED)
            break;
        if (scope->kind == SCOPE_LOOP)
            best = scope->parent;
    }
    return build_in(emitter, best);
}

struct scope *scope_open(struct emitter *emitter, enum scope_kind kind) {
    struct scope *scope = NEW(emitter->pool->arena, struct scope, 1), *parent = emitter->scope;
    LLVMBasicBlockRef block = new_block(emitter);
    *scope = (struct scope){parent, kind, parent ? parent->depth + 1 : 0, false, block, block};
    return emitter->scope = build_in(emitter, scope);
}

struct scope *scope_close(struct emitter *emitter) {
    struct scope *scope = emitter->scope;
    scope->closed = true;
    emitter->scope = build_in(emitter, scope->parent);
    return scope;
}

static void go_on_in(struct emitter *emitter, struct scope *scope, LLVMBasicBlockRef block) {
    scope->tail = block;
    build_in(emitter, scope);
}

void join(struct emitter *emitter, struct scope *child) {
    build_in(emitter, emitter->scope);
    LLVMBuildBr(emitter->builder, child->head);
    go_on_in(emitter, emitter->scope, child->tail);
}

static void branch(struct emitter *emitter, LLVMValueRef condition, LLVMBasicBlockRef yes, LLVMBasicBlockRef no,
                   bool rare) {
    LLVMValueRef instruction = LLVMBuildCondBr(emitter->builder, condition, yes, no);
    if (!rare)
        return;
    static const char name[] = "branch_weights";
    LLVMTypeRef type = integer_bits(emitter, 32, 1);
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(emitter->context, name, strlen(name)),
                                 LLVMValueAsMetadata(LLVMConstInt(type, 1, false)),
                                 LLVMValueAsMetadata(LLVMConstInt(type, 1 << 20, false))};
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(emitter->context, "prof", 4),
                    LLVMMetadataAsValue(emitter->context, LLVMMDNodeInContext2(emitter->context, weights, 3)));
}

LLVMBasicBlockRef join_either(struct emitter *emitter, LLVMValueRef condition, struct scope *yes, struct scope *no,
                              bool rare) {
    LLVMBasicBlockRef after = new_block(emitter), before = build_in(emitter, emitter->scope)->tail;
    branch(emitter, condition, yes->head, no ? no->head : after, rare);
    build_in(emitter, yes);
    LLVMBuildBr(emitter->builder, after);
    if (no) {
        build_in(emitter, no);
        LLVMBuildBr(emitter->builder, after);
    }
    go_on_in(emitter, emitter->scope, after);
    return no ? no->tail : before;
}

LLVMValueRef merge(struct emitter *emitter, LLVMValueRef a, LLVMBasicBlockRef from_a, LLVMValueRef b,
                   LLVMBasicBlockRef from_b) {
    LLVMValueRef phi = LLVMBuildPhi(emitter->builder, LLVMTypeOf(a), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){a, b}, (LLVMBasicBlockRef[]){from_a, from_b}, 2);
    return phi;
}

LLVMValueRef loop_open(struct emitter *emitter) {
    scope_open(emitter, SCOPE_LOOP);
    return LLVMBuildPhi(emitter->builder, emitter->word, "");
}

void loop_close(struct emitter *emitter, LLVMValueRef counter, LLVMValueRef first, LLVMValueRef next,
                LLVMValueRef again) {
    LLVMBasicBlockRef after = new_block(emitter);
    struct scope *loop = build_in(emitter, emitter->scope);
    branch(emitter, again, loop->head, after, false);
    scope_close(emitter);
    LLVMBuildBr(emitter->builder, loop->head);
    LLVMAddIncoming(counter, (LLVMValueRef[]){first, next}, (LLVMBasicBlockRef[]){emitter->scope->tail, loop->tail}, 2);
    go_on_in(emitter, emitter->scope, after);
}

void leave(struct emitter *emitter, LLVMValueRef result) {
    LLVMBuildRet(emitter->builder, result);
    go_on_in(emitter, emitter->scope, new_block(emitter));
}

void fail_kernel_if(struct emitter *emitter, struct scope *scope, LLVMValueRef condition) {
    if (!emitter->bad_index) {
        emitter->bad_index = new_block(emitter);
        LLVMPositionBuilderAtEnd(emitter->builder, emitter->bad_index);
        LLVMBuildRet(emitter->builder, word(emitter, 1));
    }
    LLVMBasicBlockRef after = new_block(emitter);
    build_in(emitter, scope);
    branch(emitter, condition, emitter->bad_index, after, true);
    go_on_in(emitter, scope, after);
}

struct value remember(struct emitter *emitter, const void *key, int lanes, struct value value) {
    struct binding *binding = NEW(emitter->pool->arena, struct binding, 1);
    void **slot = table_at(&emitter->bindings, key);
    *binding = (struct binding){value, lanes, *slot};
    *slot = binding;
    return value;
}

static bool encloses(const struct scope *outer, const struct scope *scope) {
    while (scope->depth > outer->depth)
        scope = scope->parent;
    return scope == outer;
}

struct value recall(struct emitter *emitter, const void *key, int lanes) {
    void **slot = table_at(&emitter->bindings, key);
    struct binding *binding = *slot;
    while (binding && binding->value.scope->closed)
        *slot = binding = binding->next;
    for (; binding; binding = binding->next)
        if (binding->lanes == lanes && encloses(binding->value.scope, emitter->scope))
            return binding->value;
    return (struct value){NULL, emitter->root};
}
