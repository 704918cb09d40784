/* Graph to loops. Nodes are taken in order. Most are lazy: they become expressions inside the kernels of the few that
 * are stored. This header is what the files of this folder share. */
#ifndef LAZIX_PASSES_LOWER_LOWERING_H
#define LAZIX_PASSES_LOWER_LOWERING_H

#include "passes/speculate.h"

/* What is known about one node. */
struct state {
    LIST(struct node *) users;
    const char *stored;       /* why it is computed into memory at its place in the graph; NULL if it is lazy */
    struct expr *symbol;      /* for its value, if an expression mentions that */
    struct expr *twin;        /* the symbol of the other kind, if both value() and counted() are mentioned */
    bool eager;               /* a landmark mentions it, so even a count is defined at its place in the graph */
    int parameter;            /* the parameter that it is a version of, or -1 */
    int walked;               /* the last walk over nodes that passed it */
    struct buffer *buffer;    /* where it lies now, or NULL */
    struct bit_mask bits;     /* of a mask, once it has been counted */
    struct buffer *stretched; /* of segments: their ends, when broadcast to this size */
    struct expr *stretched_to;
    struct buffer *blocks; /* of a reduction by lanes: the totals of its blocks */
    int counted_at;        /* how many assignments had been lowered when the bits or blocks were */
    struct node *count;    /* the node that counts it, if an expression mentions that */
};

/* An index check that has been reached, but has not run. */
struct check {
    struct node *node;
    struct statement *report; /* finds the first bad index, and fails with it */
};

struct lowering {
    struct speculation *speculation;
    struct graph *graph;
    struct pool *pool;
    struct arena *arena;
    struct program *program;
    struct block *block; /* where host statements go */
    struct block gives;
    struct state *states;
    struct node **versions; /* of each parameter, the one in its memory now */
    struct node *node;      /* the one being lowered */
    LIST(struct check) pending;
    struct table reached; /* each index and size that a check has been reached for */
    struct table groups;  /* the buffers that results share */
    struct table seen;    /* the parts of landmarks that fusion has been through */
    int walks, results, assignments;
};

/* A read of memory by a kernel. */
struct read {
    struct buffer *buffer;
    struct exprs coordinates;
};

/* A kernel that is being built. */
struct draft {
    struct lowering *lowering;
    struct nest nest;
    struct expr *runs; /* false where an axis that has no loop is empty */
    struct table elements;
    LIST(struct read) reads;
    LIST(struct node *) fused; /* the checks that it makes */
    struct table walked; /* from a loop's variable to what it walks; from segments and a position to their element */
    int conditional;     /* nonzero while what is built is not sure to be evaluated at each point */
    bool distinct;       /* it runs only if its indices do not repeat */
    /* Where two kernels divide an axis: the coordinate along it, its whole size, and whether the other is to come. */
    struct expr *part, *whole;
    bool is_first_part;
    bool trusting; /* pending checks will have run before it does */
};

static inline struct state *state_of(const struct lowering *lowering, const struct node *node) {
    return &lowering->states[node->id];
}

static inline struct exprs single(struct expr *item) {
    return exprs_slice(item->pool, (struct exprs){1, &item}, 0, 1);
}

/* fusion.c: fills in the states, up to `parameter`. */
void plan_fusion(struct lowering *lowering);
/* Whether a reduction is over so few elements that it is written out. */
bool is_unrolled(const struct node *reduce);

/* host.c */
struct statement *emit(struct lowering *lowering, struct statement model);
struct buffer *add_buffer(struct lowering *lowering, enum buffer_kind kind, lx_type type, struct exprs shape);
struct buffer *allocate(struct lowering *lowering, lx_type type, struct exprs shape, const char *reason);
/* Gives the symbols for a node their value. */
void define_node(struct lowering *lowering, const struct node *node, struct expr *value);
/* Defines the symbols that an expression mentions, if that has not been done. */
void define_values(struct lowering *lowering, struct expr *expr);
struct draft draft_create(struct lowering *lowering);
/* Adds a loop for each axis, and returns their variables. */
struct exprs draft_loops(struct draft *draft, struct exprs shape);
/* The loop of a variable, or NULL. */
struct loop *loop_of(const struct draft *draft, const struct expr *variable);
/* The statement that launches a draft. All that must come before it has been emitted, but it has not. */
struct statement draft_finish(struct draft *draft, const char *purpose);
void draft_launch(struct draft *draft, const char *purpose);
/* Adds the store of a value at coordinates of a buffer. */
void draft_store(struct draft *draft, struct buffer *buffer, struct exprs coordinates, struct expr *value);

/* lifetimes.c: inserts the release of each temporary after its last use. */
void release_buffers(struct lowering *lowering);

/* element.c */
struct expr *element(struct draft *draft, struct node *node, struct exprs coordinates);
/* An operand of a piecewise node may reach past its source where it is not chosen. There, this gives zero. */
struct expr *piece_element(struct draft *draft, struct node *node, struct exprs coordinates);
struct exprs broadcast_coordinates(struct pool *pool, const struct node *node, struct exprs shape,
                                   struct exprs coordinates);

/* The order of a sort: NaN comes last, and complex numbers with a NaN part come after those with none. */
struct expr *sorts_before(struct expr *a, struct expr *b);

/* storage.c */
/* A new buffer that holds a node's value. */
struct buffer *copy_of(struct lowering *lowering, struct node *node, const char *reason);
/* The same, but it is filled only if a condition holds on the host. */
struct buffer *copy_if(struct lowering *lowering, struct node *node, const char *reason, struct expr *needed);
/* Moves a node into a new buffer, where it is read from now on. */
struct buffer *snapshot(struct lowering *lowering, struct node *node, const char *reason);
/* The same, unless it is in memory and in C order already. */
struct buffer *materialize(struct lowering *lowering, struct node *node, const char *reason);
/* Before the memory that holds a node is written: computes whatever will be needed later and still reads it. */
void protect_readers(struct lowering *lowering, struct node *node);

/* checks.c */
void lower_check(struct lowering *lowering, struct node *check);
void lower_index_check(struct lowering *lowering, struct node *check);
/* An element of an index array as a coordinate, checked by this kernel or before it. */
struct expr *checked_index(struct draft *draft, struct node *index, struct exprs coordinates, struct expr *size);
/* Has a launch report the first fault if one of its draft's checks fails. They are then no longer pending. */
void settle_checks(struct draft *draft, struct statement *launch);
void run_pending_checks(struct lowering *lowering);
/* Only those of indices that the node may be computed from. */
void run_checks_before(struct lowering *lowering, const struct node *node);

/* walks.c: masks and segments */
struct bit_mask bits_of(struct lowering *lowering, struct node *mask);
struct expr *count_mask(struct lowering *lowering, struct node *mask);
/* A rank-1 node that a mask selects, at each place of the mask: its value there, and whether that is chosen. */
struct masked {
    struct expr *place, *value, *chosen;
};
/* All NULL unless the node is such, and its values can be computed where they are not chosen. */
struct masked masked_element(struct lowering *lowering, struct node *node);
/* An element of a NODE_NONZERO or NODE_SEGMENTS. */
struct expr *walked_element(struct draft *draft, struct node *node, struct expr *coordinate);

/* An element of a NODE_WITHIN. From then on, the draft knows the segment at `position`, or if that is NULL, at the
 * element. */
struct expr *position_within(struct draft *draft, struct node *within, struct exprs coordinates, struct expr *position);
/* An element of an index array with INDICES_EXACT, as a coordinate. */
struct expr *exact_index(struct draft *draft, struct node *index, struct exprs coordinates);

/* hazards.c: assignments that read the array they assign to */
struct target {
    struct buffer *buffer;
    struct exprs coordinates;
    bool injective; /* no element is stored to twice */
};
/* In the overlapping version, all arguments are one memory whose layout is unknown. */
bool is_tangled(const struct lowering *lowering, const struct buffer *buffer);
bool may_alias(const struct lowering *lowering, const struct buffer *a, const struct buffer *b);
/* The operand of a checked index that cannot be negative, and so never wraps. Any other index is left as it is. */
struct expr *without_check(struct expr *index);
/* Whether an index tells the value of a variable, whatever the other variables are. */
bool reveals(struct expr *index, struct expr *variable);
/* Whether any read from the `first` on could see an element that another point of the loops stores. */
bool has_hazard(const struct draft *draft, int first, const struct target *target);
/* Orders or stages the loops of a finished draft so that no read sees a store. Returns false if neither can be done. */
bool avoid_hazards(struct draft *draft, const struct target *target);

/* private_tables.c: does the first rows of a scatter through tables that threads do not share, if that pays. `plain` is
 * a draft of all of it. Returns how many, along `axis` of the indices, or NULL. */
struct expr *scatter_privately(struct lowering *lowering, struct node *put, const struct draft *plain, int *axis);

/* repeats.c */
/* Whether an assignment's rows are so long and many that a test of its indices costs far less than a copy of them. */
bool pays_to_find_repeats(struct lowering *lowering, const struct node *put, const struct buffer *buffer);
/* Launches that test, and returns its outcome for the host. */
struct expr *find_repeats(struct lowering *lowering, struct node *put);

/* put.c */
/* An assignment's indices, as coordinates, at a point of the shape that they broadcast to. */
struct exprs index_elements(struct draft *draft, struct node *put, struct exprs shape, struct exprs at);
/* Adds the loops over an assignment's indices, but for the first `done` rows along `axis` if that is not NULL. */
struct exprs index_loops(struct draft *draft, const struct node *put, int axis, struct expr *done);
/* The coordinates in an assignment's frame for a point of its indices and other axes. Its value is left in `*value`. */
struct exprs put_point(struct draft *draft, struct node *put, struct exprs at, struct exprs rest, struct expr **value);
void lower_put(struct lowering *lowering, struct node *put);

/* folds.c */
/* What an operation gives over no elements, and what leaves any element as it is. NULL if it has none. */
struct expr *identity_of(struct pool *pool, enum op op, lx_type type);
struct expr *neutral_element(struct pool *pool, enum op op, lx_type type);
/* Whether the order of the elements can change the result. */
bool rounds(enum op op, lx_type type);
/* The type in which elements are combined. */
lx_type working_type(lx_type type);
struct expr *fold_step(enum op op, struct expr *total, struct expr *value);
struct expr *fold_range(enum op op, lx_type type, enum reduce_order order, struct expr *variable, struct expr *begin,
                        struct expr *end, struct expr *value);
/* Whether a fold finds the first step at which the value's first operand holds, as in argmax, or else gives its last.
 */
bool is_search(enum op op, const struct expr *variable, const struct expr *value);
/* As fold_range, over at most `block` steps, in the narrowest type that holds the result, so that a vector has more
 * lanes. */
struct expr *fold_block(enum op op, lx_type type, enum reduce_order order, struct expr *variable, struct expr *begin,
                        struct expr *end, struct expr *value, int64_t block);
/* The bits that fold_range gives by lanes, from sequential folds only. */
struct expr *fold_each_lane(enum op op, lx_type type, struct expr *variable, struct expr *begin, struct expr *end,
                            struct expr *value);
/* A fold that starts from its first element, and so needs no identity. */
struct expr *fold_from_first(enum op op, enum reduce_order order, struct expr *variable, struct expr *begin,
                             struct expr *end, struct expr *value);

/* reduce.c */
/* The element of a reduction's source that is `place` steps along the reduced axes. */
struct expr *reduced_element(struct draft *draft, struct node *source, struct exprs outer, struct expr *place);
struct expr *unrolled_reduction(struct draft *draft, struct node *reduce, struct exprs coordinates);
struct buffer *lower_reduce(struct lowering *lowering, struct node *reduce);
struct buffer *lower_segment_reduce(struct lowering *lowering, struct node *reduce);

/* searches.c */
/* For a fold of which is_search holds, over a range that is not empty: the same result, but it stops once it has that.
 */
struct expr *search_range(struct expr *variable, struct expr *begin, struct expr *end, struct expr *value);
/* The least of some terms, if they are such a search written out; else NULL. */
struct expr *search_terms(struct exprs terms);
/* As search_range, for `and` or `or` of bools, over any range. */
struct expr *decide_range(enum op op, struct expr *variable, struct expr *begin, struct expr *end, struct expr *value);
/* For a search that looks for the extreme of its row: whether the block at `at` holds that. Else true. */
struct expr *may_hold_extreme(struct draft *draft, struct node *reduce, struct exprs at, struct expr *place,
                              struct expr *value);

/* scans.c */
struct buffer *lower_scan(struct lowering *lowering, struct node *scan);
struct buffer *lower_segment_scan(struct lowering *lowering, struct node *scan);

/* sorts.c */
struct buffer *lower_sort(struct lowering *lowering, struct node *sort);

/* siblings.c */
void join_siblings(struct program *program);

/* signature.c */
/* The statements that refuse the wrong arguments. `general` is the graph before it was specialised. */
struct block check_arguments(struct lowering *lowering, const struct graph *general);
/* Whether a result is sure to lie in its owner's memory. */
bool is_shared_result(const struct lowering *lowering, const struct node *result);
void lower_result(struct lowering *lowering, struct node *result);

#endif
