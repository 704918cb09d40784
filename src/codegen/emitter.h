/* Loop IR to LLVM IR. This header is what the emitter's files share.
 *
 * LLVM is asked to do little, since its optimiser is slow. The emitter itself computes each expression once, in the
 * outermost loop where it can be, and writes vector instructions. */
#ifndef LAZIX_CODEGEN_EMITTER_H
#define LAZIX_CODEGEN_EMITTER_H

#include "codegen/target.h"
#include "ir/loops.h"

enum scope_kind {
    SCOPE_PLAIN,
    SCOPE_GUARDED, /* may not run, so no read of memory is moved out of it */
    SCOPE_LOOP,    /* runs at least once */
};

/* A region of code. Its last block has no terminator yet, so code can still be added while a child is open: a child is
 * joined to its parent only once it is closed. */
struct scope {
    struct scope *parent;
    enum scope_kind kind;
    int depth;
    bool closed;
    LLVMBasicBlockRef head, tail;
};

struct value {
    LLVMValueRef llvm;
    struct scope *scope; /* where it is computed */
};

/* The loop that is being done several steps at a time. A value that varies along it is a vector; its scalar is that of
 * the first lane. */
struct vector {
    struct expr *variable; /* or NULL */
    int lanes;
    struct exprs carried; /* of the open reductions that vary */
    bool rejoins;         /* what is loaded apart is stored together again, which one shuffle can do */
    /* While compressing: the lanes to store, first in a vector of their numbers, and the variable that stores go by. */
    LLVMValueRef chosen;
    struct expr *count;
};

/* What a kernel takes from the host: the value of a symbol or of an expression over symbols, the address of a buffer,
 * or that of the constants in which it differs from others that share its function. */
struct capture {
    struct expr *symbol;
    const struct buffer *buffer;
    LLVMValueRef table;
};

struct emitted_kernel {
    LLVMValueRef function;
    LIST(struct capture) captures;
};

/* What all functions of a module share. */
struct module {
    struct machine *machine;
    const struct program *program;
    struct rewriter expander;
    struct emitted_kernel *kernels;
    LLVMValueRef bit_places; /* a table, made when first needed */
    bool shares_kernels;
    const char *ptx; /* for the host program of a GPU: its kernels */
};

/* One function. Between calls, the builder is at the end of the current scope. */
struct emitter {
    struct module *module;
    struct pool *pool;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    LLVMTypeRef word, pointer; /* i64 and ptr */
    struct scope *root, *scope;
    struct table bindings;
    struct vector vector;
    struct exprs neighbours;     /* loads that are sure to happen along with the one being emitted */
    const struct kernel *kernel; /* NULL on the host */
    LLVMBasicBlockRef bad_index; /* returns from a kernel; made when first needed */
    /* Where symbols and the addresses of buffers come from. Both leave the builder anywhere. */
    struct value (*symbol)(struct emitter *emitter, struct expr *symbol);
    struct value (*buffer)(struct emitter *emitter, const struct buffer *buffer);
    void *closure;
};

static inline bool can(const struct emitter *emitter, enum ability ability) {
    return emitter->module->machine->processor.abilities & ability;
}

/* instructions.c: short ways to write LLVM. Bools are i1, narrow floats their bits, and complex numbers pairs. */
LLVMTypeRef llvm_type(const struct emitter *emitter, lx_type type, int lanes);
/* The same, but that a bool is a byte. */
LLVMTypeRef memory_type(const struct emitter *emitter, lx_type type, int lanes);
LLVMTypeRef integer_bits(const struct emitter *emitter, int bits, int lanes);
int lanes_of(LLVMValueRef value);
LLVMValueRef word(const struct emitter *emitter, int64_t value);
/* A constant of the type of `like`, an integer or a vector of them. */
LLVMValueRef integer_like(LLVMValueRef like, int64_t value);
LLVMValueRef binary(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef compare(struct emitter *emitter, LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef choose(struct emitter *emitter, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef reinterpret(struct emitter *emitter, LLVMValueRef value, LLVMTypeRef type);
LLVMValueRef make_pair(struct emitter *emitter, LLVMValueRef real, LLVMValueRef imaginary);
LLVMValueRef splat(struct emitter *emitter, LLVMValueRef scalar, int lanes);
/* Lane i of the result is lane picks[i] of a and b end to end, or anything if that is negative. `b` may be NULL. */
LLVMValueRef shuffle(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b, const int *picks, int count);
/* Lanes first, first + step, and so on. */
LLVMValueRef every_nth(struct emitter *emitter, LLVMValueRef vector, int first, int step, int count);
/* Vectors of one type, end to end. The result may have more lanes than they do. */
LLVMValueRef end_to_end(struct emitter *emitter, const LLVMValueRef *vectors, int count);
LLVMValueRef displace(struct emitter *emitter, LLVMValueRef pointer, LLVMValueRef bytes);
/* These two allow any alignment. */
LLVMValueRef read_memory(struct emitter *emitter, LLVMTypeRef type, LLVMValueRef pointer);
LLVMValueRef write_memory(struct emitter *emitter, LLVMValueRef value, LLVMValueRef pointer);
LLVMValueRef constant_global(const struct module *module, LLVMValueRef contents, unsigned alignment);
LLVMValueRef constant_bytes(struct emitter *emitter, const void *bytes, size_t length, unsigned alignment);
/* Room on the stack. */
LLVMValueRef local(struct emitter *emitter, LLVMTypeRef type);

struct operands {
    unsigned count;
    LLVMValueRef *items;
};
#define OPERANDS(...) ((struct operands){COUNT(((LLVMValueRef[]){__VA_ARGS__})), (LLVMValueRef[]){__VA_ARGS__}})

/* Calls an intrinsic, overloaded on the types that are not NULL. */
LLVMValueRef intrinsic(struct emitter *emitter, const char *name, LLVMTypeRef first, LLVMTypeRef second,
                       struct operands operands);
/* The same, for one that is overloaded on its first operand. */
LLVMValueRef apply(struct emitter *emitter, const char *name, struct operands operands);
LLVMValueRef call(struct emitter *emitter, LLVMTypeRef result, LLVMValueRef callee, struct operands operands);
LLVMValueRef any_lane(struct emitter *emitter, LLVMValueRef condition);
void add_attribute(LLVMValueRef function, const char *name);

/* scope.c */
/* Starts a function that takes a pointer and `words` integers, and returns one. */
struct emitter emitter_create(struct module *module, const char *name, int words);
/* For adding instructions at the start of a function that is finished. It has no scopes. */
struct emitter emitter_before(struct module *module, LLVMValueRef function);
/* Puts the builder at the end of a scope, which is returned. */
struct scope *build_in(struct emitter *emitter, struct scope *scope);
/* The same, for where to compute something whose operands are ready in `ready`: outside as many loops as can be. */
struct scope *hoist(struct emitter *emitter, struct scope *ready, bool reads_memory);
static inline struct scope *deeper(struct scope *a, struct scope *b) {
    return a->depth > b->depth ? a : b;
}
struct scope *scope_open(struct emitter *emitter, enum scope_kind kind);
struct scope *scope_close(struct emitter *emitter);
/* Goes on in a closed child of the current scope. */
void join(struct emitter *emitter, struct scope *child);
/* Goes on in one of two, and then after both. `no` may be NULL. Returns the block that leads on for `no`. */
LLVMBasicBlockRef join_either(struct emitter *emitter, LLVMValueRef condition, struct scope *yes, struct scope *no,
                              bool rare);
/* The value of the way that was taken, straight after join_either. */
LLVMValueRef merge(struct emitter *emitter, LLVMValueRef a, LLVMBasicBlockRef from_a, LLVMValueRef b,
                   LLVMBasicBlockRef from_b);
/* Opens a loop, and returns its counter. */
LLVMValueRef loop_open(struct emitter *emitter);
void loop_close(struct emitter *emitter, LLVMValueRef counter, LLVMValueRef first, LLVMValueRef next,
                LLVMValueRef again);
/* Returns from the function. What follows in the scope is never reached. */
void leave(struct emitter *emitter, LLVMValueRef result);
/* Returns 1 from the kernel if the condition holds. */
void fail_kernel_if(struct emitter *emitter, struct scope *scope, LLVMValueRef condition);
/* Remembers a value for `key`, for as long as its scope is open. */
struct value remember(struct emitter *emitter, const void *key, int lanes, struct value value);
/* Its `llvm` is NULL if none can be seen from the current scope. */
struct value recall(struct emitter *emitter, const void *key, int lanes);

/* values.c */
/* An expression in the operations that the target has. All below take only such. */
struct expr *expanded(struct emitter *emitter, struct expr *expr);
struct expr *expand_part(struct rewriter *rewriter, struct expr *expr);
bool varies(const struct emitter *emitter, struct expr *expr);
/* `lanes` is 1 or the current vector's. This leaves the builder anywhere. */
struct value emit_value(struct emitter *emitter, struct expr *expr, int lanes);
/* The same, from the values of its operands, even if it is a landmark. */
struct value emit_from_operands(struct emitter *emitter, struct expr *expr, int lanes);
LLVMValueRef value_of(struct emitter *emitter, struct expr *expr, int lanes);
/* The same for an expression that is not a part of the one being emitted, or is evaluated apart from it. */
LLVMValueRef root_value(struct emitter *emitter, struct expr *expr, int lanes);
/* A buffer's address plus an offset. */
struct value emit_address(struct emitter *emitter, const struct buffer *buffer, struct expr *offset, int lanes);
/* Opens a scope that runs if a condition holds. Returns NULL, and opens none, if it never does. */
LLVMValueRef guard_open(struct emitter *emitter, struct expr *condition);
void guard_close(struct emitter *emitter, LLVMValueRef condition);

/* operations.c: an elementwise operation on operands that are all scalars or all vectors. */
LLVMValueRef emit_operation(struct emitter *emitter, const struct expr *expr, const LLVMValueRef *operands);

/* division.c: quotients and remainders of integers. */
struct value emit_division(struct emitter *emitter, struct expr *expr, int lanes);

/* loads.c */
bool is_written(const struct emitter *emitter, int64_t buffer);
/* The loads that evaluating these is sure to make. */
struct exprs sure_loads(struct pool *pool, struct exprs roots);
/* How many elements an offset moves by from lane to lane, if that is a small constant; else 0. */
int lane_step(const struct emitter *emitter, struct expr *offset, lx_type type);
struct value emit_load(struct emitter *emitter, struct expr *expr, int lanes);
LLVMValueRef from_memory(struct emitter *emitter, LLVMValueRef value, lx_type type);
/* What an offset moves by from lane to lane, or NULL if that is not the same for all. */
struct expr *lane_slope(const struct emitter *emitter, struct expr *offset);
/* The address at an offset into a load's buffer. The builder is left where the load goes. */
struct value locate(struct emitter *emitter, const struct expr *load, struct expr *offset);
struct value emit_ahead(struct emitter *emitter, const struct expr *expr, int lanes);

enum { REACH = 16 };

/* The sure loads that are fewer than REACH elements from one, by that distance. */
struct row {
    struct expr *places[2 * REACH - 1], **at;
};
void find_row(const struct emitter *emitter, struct expr *load, struct row *row);

/* gathers.c: remembers the vector for a load whose lanes lie anywhere. */
void gather(struct emitter *emitter, struct expr *load, int lanes);

/* permutes.c */
/* For each lane of `indices`, that lane of `table`. Both are vectors; the table is ready in its own scope. */
LLVMValueRef permute(struct emitter *emitter, struct value table, int size, LLVMValueRef indices);
struct value emit_look_up(struct emitter *emitter, const struct expr *expr, int lanes);

/* stores.c */
void emit_stores(struct emitter *emitter, const struct statement *statement);

/* repeat.c: loops */
struct repetition {
    struct expr *variable, *begin, *end;
    int lanes;
    struct expr *last; /* if not NULL, no vector starts past this */
    void (*body)(struct emitter *emitter, const void *closure);
    const void *closure;
    bool written_out; /* there are few steps, and the body is repeated for each */
};
/* Runs the body once at `begin`, and again while there are steps before `end`. */
void repeat(struct emitter *emitter, struct repetition repetition);
/* The same, if there is any step. */
void repeat_if_any(struct emitter *emitter, struct repetition repetition);
/* Where the last whole vector of a range ends. */
struct expr *vectors_end(struct expr *begin, struct expr *end, int lanes);

/* control.c: if, reduce and pack, the expressions that have control flow of their own. */
struct value emit_control(struct emitter *emitter, struct expr *expr, int lanes);

/* kernel.c */
/* Reads what the host passes for `key`, at the start of the kernel. */
struct value captured(struct emitter *emitter, const void *key, struct capture capture, LLVMTypeRef type);
/* `closure` is a struct block. */
void emit_kernel_block(struct emitter *emitter, const void *closure);
/* The kernel's function, which is emitted the first time. */
struct emitted_kernel *emit_kernel(struct module *module, const struct kernel *kernel);

/* share.c: if a program for the CPU has many kernels, emits them all, with one function for those that are alike. */
void share_kernels(struct module *module);

/* frame.c */
struct frame {
    struct table places;
    int words;
};
bool has_place(struct frame *frame, const void *key);
/* The address of the host's room for `key`, which holds a word or an array of them. */
LLVMValueRef place_for(struct emitter *emitter, struct frame *frame, const void *key, LLVMTypeRef type);

/* screen.c: these may be true when they need not be, but never false. */
LLVMValueRef may_be_invalid(struct emitter *emitter, struct exprs ranks);
/* For arguments that each fill so many bytes from their address on. */
LLVMValueRef may_overlap(struct emitter *emitter, const char *written, struct exprs bytes);

/* entry.c */
LLVMValueRef argument_field(struct emitter *emitter, LLVMTypeRef type, int number, size_t offset);
LLVMValueRef emit_entry(struct module *module, const char *name);

#endif
