/* The loop IR. A program is host statements that check, allocate and launch kernels. A kernel starts as a nest, which
 * says what to compute, and a schedule turns that into statements, which say how. */
#ifndef LAZIX_IR_LOOPS_H
#define LAZIX_IR_LOOPS_H

#include "ir/graph.h"

enum buffer_kind {
    BUFFER_ARGUMENT,
    BUFFER_CONSTANT,
    BUFFER_ALLOCATED,
    BUFFER_SHARED, /* by a GPU's block */
    BUFFER_STAGE,  /* STAGE_BYTES on the stack of each call of a kernel */
};

/* The slack keeps the parts of a stage from starting in the same sets of the caches. */
enum { STAGE_BYTES = 32 << 10, STAGE_SLACK = 3 << 10 };

struct buffer {
    enum buffer_kind kind;
    int id; /* arguments come first, in order */
    lx_type type;
    struct exprs shape, strides;
    const void *data;          /* of a constant */
    const struct blob *linked; /* the same, if it is so large that code refers to it by its name and holds no copy */
    int results;               /* how many results lie in it */
    int result;                /* the result that it is, whole and alone, or -1 */
    const char *reason;        /* why it was allocated */
    lx_device device;
};

static inline bool is_linked(const struct blob *blob) {
    return blob && blob->size >= 16 << 10;
}

/* Whether a buffer is a single element that only the call sees, and so can live on its stack. */
static inline bool is_local(const struct buffer *buffer) {
    return buffer->kind == BUFFER_ALLOCATED && !buffer->results && !buffer->shape.count && buffer->device == LX_CPU;
}

static inline struct expr *buffer_bytes(struct pool *pool, const struct buffer *buffer) {
    return expr_scale(exprs_product(pool, buffer->shape), types[buffer->type].size);
}

/* A mask of bits, 64 to a word, with the number of bits set up to the end of each word. */
struct bit_mask {
    struct buffer *words, *ends;
};

enum walk {
    WALK_RANGE,
    WALK_MASK,     /* the companion is the position of the variable'th bit that is set in `mask` */
    WALK_SEGMENTS, /* the companion is the number of elements of `ends` that are at most the variable */
};

struct loop {
    struct expr *variable;
    bool ordered;     /* its iterations may touch one element, so they run one after another */
    bool reads_ahead; /* it is ordered only in that a step reads what later ones store, so vectors do no harm */
    bool staged;      /* a step may read what any other stores: see the nest's `stage` */
    enum walk walk;
    struct expr *companion;
    struct bit_mask mask;
    struct buffer *ends;
};

struct store {
    struct buffer *buffer;
    struct expr *offset, *value; /* the value is never complex: its parts are stored apart */
};

/* For each point of the loops: evaluate the checks; then, if the condition holds, compute all values and store them. */
struct nest {
    LIST(struct loop) loops;
    LIST(struct expr *) checks;
    LIST(struct store) stores;
    struct expr *condition; /* or NULL */
    bool speculable;        /* the values may be computed where the condition does not hold */
    bool clips;             /* the condition only keeps the stores, and the loads of what they replace, in range */
    struct expr *owner, *owner_size; /* or NULL: points that differ in this coordinate store to different elements */
    struct buffer *stage; /* or NULL: holds the values of all steps of the staged loops, before any is stored */
    struct expr *depth;   /* about how many steps each reduction in the values takes */
    bool exact;  /* runs as written, on one thread, and stores before it checks: it finds the first bad index */
    bool pinned; /* the loops keep their order */
};

enum statement_kind {
    STATEMENT_LET, /* `name`, a variable or the symbol of a node's value, is `value` from here on */
    STATEMENT_IF,  /* runs the body if `value` */
    /* In kernels */
    STATEMENT_LOOP,     /* `name` goes from `begin` to `end`, `lanes` at a time */
    STATEMENT_BITS,     /* for each bit set in `value`, lowest first: `name` counts up from `begin`, and `companion` is
                           `end` plus the bit's place. With `lanes`, the body is one store whose values, over the
                           companion, are compressed; it may spoil as many steps of `name` past the last. */
    STATEMENT_EVALUATE, /* `value`, for the checks in it; the kernel returns nonzero when one fails */
    STATEMENT_STORE,    /* computes the values of all `stores`, then stores them where `value` holds or is NULL */

    /* In a GPU's kernels. A group is `lanes` neighbouring threads, all of which must reach the statement. */
    STATEMENT_ATOMIC,  /* combines one store with what is there, `name`, by op `number`; OP_EQUAL stores only over 0 */
    STATEMENT_WARP,    /* `name` is warp_operation `number` on the `value` of each thread in the group */
    STATEMENT_BARRIER, /* the group waits, and then sees what each has stored in shared buffers */
    STATEMENT_UNTIL,   /* runs the body, with `name` counting from 0, until `value` holds at its end */
    STATEMENT_REPLY,   /* the thread ends, and unless `value` is 0, the kernel returns it */
    /* On the host. For a GPU there may be loops too, and a LET may have a `kernel`, which returns its value. */
    STATEMENT_CLEAR, /* zeroes `value` bytes of `buffer` */
    STATEMENT_ALLOCATE,
    STATEMENT_RELEASE,
    STATEMENT_LAUNCH,   /* runs `kernel` if `value`; then the body, unless it ran and returned 0 */
    STATEMENT_FAIL,     /* returns status `number`; `text`, if any, is the message, with `values` for its {} */
    STATEMENT_VALIDATE, /* refuses descriptors that are not valid; `values` are their ranks */
    STATEMENT_SEPARATE, /* returns LX_MISMATCH if a written argument overlaps another. If all are contiguous, `values`
                           are their bytes, and `text` has a 'w' for each that is written. */
    STATEMENT_SORT,     /* `source` into `buffer`; `values` are rows, length, limit and the node's map; `number` has
                           SORT_POSITIONS */
    STATEMENT_GIVE,     /* result `number`, with `flags`, is at byte `value` of `buffer`; `values`: sizes, strides */
};

enum warp_operation {
    WARP_READ,   /* the u32 of the group's thread number `begin` */
    WARP_BALLOT, /* a bit for each lane whose bool is true */
    WARP_MATCH,  /* a bit for each lane that has the same u32 */
};

struct block {
    int count;
    struct statement **items;
};

struct statement {
    enum statement_kind kind;
    struct expr *name, *companion, *value, *begin, *end;
    struct block body;
    int lanes;
    bool may_be_empty; /* a loop; then nothing that reads memory is moved out past the test for that */
    /* For a loop whose steps may be repeated: the last vector may start as early as this, instead of leaving a tail. */
    struct expr *floor;
    bool written_out; /* a loop of a few steps, one at a time, whose body is repeated for each */
    bool long_enough; /* end - floor is known to be at least `lanes` */
    LIST(struct store) stores;
    struct buffer *buffer, *source;
    struct kernel *kernel;
    lx_type type; /* of a result */
    int number;
    unsigned flags;
    const char *text;
    struct exprs values;
};

enum spread {
    SPREAD_NONE,   /* one call, on the calling thread */
    SPREAD_UNITS,  /* threads claim runs of units */
    SPREAD_SHARES, /* one run of units for each thread */
    SPREAD_GRID,   /* on a GPU: each unit is a block, whose number is `first`, of `threads` threads */
};

/* The address of a load, and of a store to the same place, is a multiple of `bytes`. */
struct alignment {
    struct expr *load;
    int bytes;
};

struct kernel {
    int id;
    const char *purpose;
    struct nest nest;
    /* Set by the schedule. The body does the units from the variable `first` up to the variable `last`. */
    struct block body;
    enum spread spread;
    struct expr *first, *last, *units, *work;
    struct expr *thread;
    int threads;
    LIST(struct alignment) aligned;
};

struct program {
    struct graph *graph;
    struct pool *pool;
    LIST(struct buffer *) buffers;
    LIST(struct kernel *) kernels;
    struct block body;
    LIST(const char *) notes; /* for `explain`: what became of each index check */
    lx_device device;
    bool unaligned;        /* on a GPU: it serves arguments whose elements are not aligned */
    struct exprs counters; /* the variables of the host's loops */
};

/* Whether a buffer is an argument that is passed in the host's memory, whatever the device. */
static inline bool is_host_number(const struct program *program, int64_t buffer) {
    const struct graph *graph = program->graph;
    return buffer < graph->parameters.count && graph->parameters.items[buffer]->flags & (LX_WEAK | LX_SCALAR);
}

static inline bool may_be_unaligned(const struct program *program, const struct buffer *buffer) {
    return program->unaligned && buffer->kind == BUFFER_ARGUMENT;
}

struct buffer *add_stage(struct program *program);
struct statement *block_add(struct pool *pool, struct block *block, struct statement model);

/* A variable that no other loop has. It is the constant 0 if the extent is at most 1. */
struct expr *fresh_variable(struct expr *extent);
/* One with any value that an index can have. */
struct expr *fresh_index(struct pool *pool);

static inline struct expr *extent_of(const struct expr *variable) {
    return variable->operands[0];
}

/* The element at a byte offset. The payload of OP_LOAD is the buffer's id. */
struct expr *expr_load(const struct buffer *buffer, struct expr *offset);
struct expr *expr_load_at(struct pool *pool, const struct buffer *buffer, struct exprs coordinates);
/* An index in [0, size), of the size's type, negative ones wrapped. If `checks`, it fails the kernel where the index is
 * out of range. */
struct expr *expr_checked(struct expr *index, struct expr *size, bool checks);
/* Like a select, but the operand that is not chosen is not evaluated. */
struct expr *expr_if(struct expr *condition, struct expr *a, struct expr *b);

/* The element `index` places after the one that `first` loads. All `entries`, the payload, can be read. */
struct expr *expr_look_up(struct expr *first, struct expr *index, int entries);
/* `value`, with a hint that what `load` reads will be needed soon. The load is not made; its address is computed. */
struct expr *expr_ahead(struct expr *value, struct expr *load);

/* The operands of OP_REDUCE. The carried value starts as the initial one, and becomes the step for each value of the
 * variable from begin to end. OP_PACK has the first three and then a bool, and gives those as the bits of a u64. */
enum { REDUCE_VARIABLE, REDUCE_BEGIN, REDUCE_END, REDUCE_CARRIED, REDUCE_INITIAL, REDUCE_STEP, PACK_BIT = 3 };

/* The payload of OP_REDUCE. */
enum reduce_order {
    ORDER_SEQUENTIAL,
    ORDER_LANES,   /* the step is one operation, and the initial value its identity. Whole runs of reduce_lanes elements
                      are combined lane by lane, the lanes in adjacent pairs, and then the rest one by one. */
    ORDER_RUNNING, /* the variable is that of an enclosing loop, and the value is the carried one so far */
};

static inline int reduce_lanes(lx_type type) {
    return types[type].size == 1 ? 64 : types[type].size == 2 ? 32 : 16;
}

struct expr *expr_carried(struct pool *pool, lx_type type);
struct expr *expr_reduce(enum reduce_order order, struct expr *variable, struct expr *begin, struct expr *end,
                         struct expr *carried, struct expr *initial, struct expr *step);
struct expr *expr_pack(struct expr *variable, struct expr *begin, struct expr *end, struct expr *bit);
/* The place of the lowest bit that is set in a u64, as an i64. */
struct expr *expr_lowest_bit(struct expr *bits);
/* How many of its bits a pack computes at once. */
int pack_lanes(const struct expr *pack);
/* How many of the first `count` elements of a sequence satisfy `holds`, given that those come first. `holds` is over
 * `place`, a variable. */
struct expr *expr_partition_point(struct expr *count, struct expr *place, struct expr *holds);

/* Adds the store of a value of the buffer's type. */
void nest_store(struct nest *nest, struct buffer *buffer, struct expr *offset, struct expr *value);
bool nest_writes(const struct nest *nest, int64_t buffer);
/* The load of the element that a store replaces. */
struct expr *store_target(struct store store);
/* The checks, condition, owner, offsets and values of a nest, and the same nest with others in their place. */
struct exprs nest_exprs(struct pool *pool, const struct nest *nest);
struct nest nest_with(struct pool *pool, const struct nest *nest, struct exprs exprs);
struct nest nest_replace(const struct nest *nest, struct expr *from, struct expr *to);
bool exprs_contain(struct exprs list, struct expr *part);
/* The distinct loads in a list, those within addresses included. */
struct exprs exprs_loads(struct pool *pool, struct exprs list);

/* The offsets that a nest touches, each as the load of what is there. Those of its stores come last. */
struct exprs nest_accesses(struct pool *pool, const struct nest *nest);
/* Whether an expression can be evaluated at the places that a mask does not choose: it follows no index. */
bool is_speculable(struct expr *expr);

/* Whether an expression divides a variable into coordinates. */
bool takes_apart(struct expr *expr, struct expr *variable);

/* Wide loads and shuffles serve accesses that are at most this many elements apart. */
enum { LARGEST_STEP = 8 };

/* In bytes. Every target shuffles cheaply within a part of a register. */
enum { CACHE_LINE = 64, REGISTER_PART = 16 };

/* How many elements of `type` an offset moves by for each step of a variable, if that is a small constant; else 0. */
int access_step(struct expr *offset, struct expr *variable, lx_type type);
/* Whether an expression casts to a narrower integer what moves by a constant with each step of a variable. */
bool is_narrowed_ramp(struct expr *expr, struct expr *variable);
/* Finds the `step` stores that, with stores[at], fill the gaps between each other's elements, lowest first. */
bool interleaved_stores(const struct store *stores, int count, int at, int step, int *members);

void program_print(const struct program *program, struct text *text);

#endif
