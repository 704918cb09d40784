/* The graph: pure array values in program order. A write makes a new version of its base.
 *
 * Nodes are interned and never change. Passes build a new graph from the old. The builders here only derive types and
 * shapes: NumPy's rules, and the checks that make a node valid, are the front end's. */
#ifndef LAZIX_IR_GRAPH_H
#define LAZIX_IR_GRAPH_H

#include "base/blob.h"
#include "ir/expr.h"

/* "Broadcast" below is NumPy's rule, applied to a shape that has been checked to allow it. */
enum node_kind {
    NODE_PARAMETER, /* argument `number`, as it is on entry */
    NODE_CONSTANT,  /* `data`, in C order; the shape is constant */
    NODE_EMPTY,     /* any contents */
    NODE_INDEX,     /* `expr`, an i64 or bool over the axes */
    NODE_VIEW,      /* source[map] */
    NODE_TRANSPOSE, /* source, with `map` holding as constants the source axis of each axis */
    NODE_APPLY,     /* `op` on each element of the operands, broadcast */
    NODE_PIECEWISE, /* the first operand where `expr` over the axes holds, else the second; the other is not read */
    NODE_CHOOSE,    /* the first operand if `expr` holds, else the second; each version of the code settles which */
    NODE_REFUSE,    /* its operand, but compiling fails with `text` if this is still needed once choices are settled */
    NODE_RELOAD,    /* a version of a parameter, read again after a write (the second operand) to another one, which
                       may share its memory */
    NODE_GATHER,    /* source[indices...] on its leading axes; indices are broadcast, and negative ones wrap */
    NODE_INDEX_PUT, /* base, indices..., value: base with base[map][indices...] = value, broadcast; `frame` is the shape
                       of base[map]. With an `op`, each element is combined with what is there, in C order. */
    NODE_SET_VALUE, /* base, value: base with base[map] = value */
    NODE_REDUCE,    /* `op` over the last `number` axes, which go; over none of the elements it gives op's identity */
    NODE_SEGMENT_REDUCE, /* source, begins, ends: row i is `op` over source[begins[i]:ends[i]] */
    NODE_SCAN,           /* the running `op` along axis `number`, inclusive */
    NODE_SEGMENT_SCAN,   /* source, restarts: a scan along axis 0 that starts afresh where the rank-1 restarts are true,
                            and unless `number` is 0, at each multiple of that */
    NODE_COUNT,          /* how many elements of a rank-1 mask are true */
    NODE_NONZERO,        /* their positions */
    NODE_SEGMENTS,       /* for rank-1 ends that never decrease: at each j, how many of them are j or less */
    NODE_WITHIN,         /* positions, numbers, segments: the positions, with the promise that segments[positions] is
                            numbers wherever that is read; as the begins of a segment_reduce, up to its ends too */
    NODE_SEARCH,         /* sorted, values: where each value goes in the rank-1 array; NaN sorts last */
    NODE_SORT, /* the first shape[-1] of a stable sort along the last axis; NaN sorts last. With a `map`, only places
                  map[0] up to map[1] need be in order, and the rest on the right side of them. */

    /* Roots: they have no value, and stay even though nothing uses them. */
    NODE_GUARD,       /* the graph is only for arguments for which `expr` holds */
    NODE_CHECK,       /* unless `expr` holds, fails with status `number` and `text`, each {} being an item of `map` */
    NODE_CHECK_INDEX, /* if map[0] holds, fails at the first element outside [-expr, expr), with LX_INDEX_ERROR and
                         `text`, whose two {} are the element and the size */
    NODE_UPDATE,      /* the last version of parameter `number` */
    NODE_RESULT,      /* see graph_result */
    NODE_KIND_COUNT,
};

enum node_flags {
    PUT_UNIQUE = 1,      /* index_put: no element is written twice */
    PUT_DROP = 2,        /* index_put: out-of-range indices are skipped */
    INDICES_EXACT = 4,   /* gather, index_put: no index is negative, and the sums and products in it do not wrap */
    GATHER_OPTIONAL = 1, /* gather: where the first index is -1 all the same, nothing is read and the element is any */
    REDUCE_IN_ORDER = 1, /* reduce: the axes were not the last, so floats are added in order within each block */
    SEARCH_RIGHT = 1,    /* search: after equal elements */
    SORT_POSITIONS = 1,  /* sort: gives positions, as i64 */
    /* Parameters and results have lx_array_flags. */
};

struct node {
    enum node_kind kind;
    int id; /* its place in the graph */
    lx_type type;
    struct exprs shape;
    int count;
    struct node **operands;
    enum op op;
    int number;
    unsigned flags;
    struct expr *expr;
    struct exprs map, frame;
    const void *data;
    struct blob *blob; /* where the data lies, unless it is small */
    const char *text;  /* for a parameter, its name */
    const char *file;  /* the source of the statement that first built it */
    int line;
};

enum { MAX_NODES = 300000, MAX_OPERANDS = LX_MAX_RANK + 2 };

struct size_name {
    struct expr *symbol;
    const char *name;
};

struct graph {
    struct arena *arena; /* the pool's */
    struct arena *own;   /* the nodes themselves, and what finds them */
    struct pool *pool;
    const char *name;
    LIST(struct node *) nodes;
    LIST(struct node *) parameters;
    LIST(struct node *) results;
    LIST(struct size_name) size_names; /* from annotations */
    struct table interned;
    const char *file; /* given to new nodes; must live as long as the graph */
    int line;
    bool from_text; /* no front end vouches for its sizes, maps and indices */
};

/* The bytes of a constant's data. */
size_t constant_size(const struct node *constant);

struct graph *graph_create(struct pool *pool, const char *name);
/* Frees `old`, which has been rebuilt as `next`, without waiting for its pool to be freed. Returns `next`. */
struct graph *graph_succeed(const struct graph *old, struct graph *next);
/* Adds a node like `model`, copying what it points to, or returns the equal one that is there already. Stores and
 * results are never shared: each keeps its own place in the program. */
struct node *graph_add(struct graph *graph, struct node model);
/* The same without the copying, but for the list of operands. All else must be in the pool's arena. */
struct node *graph_adopt(struct graph *graph, struct node model);
/* Adds a node as graph_add does, even if an equal one is there. */
struct node *graph_append(struct graph *graph, struct node model);
/* A copy in another pool, with the same ids. It shares only blobs with the original. */
struct graph *graph_copy(const struct graph *graph, struct pool *pool);

static inline bool is_root(const struct node *node) {
    return node->kind >= NODE_GUARD;
}

static inline bool is_check(const struct node *node) {
    return node->kind == NODE_CHECK || node->kind == NODE_CHECK_INDEX;
}

static inline bool is_view(const struct node *node) {
    return node->kind == NODE_VIEW || node->kind == NODE_TRANSPOSE;
}

/* An item of `shape` is NULL for a fresh symbol. Other sizes, and the type and rank, are checked on entry. */
struct node *graph_parameter(struct graph *graph, const char *name, lx_type type, struct exprs shape, unsigned flags);
/* The strides of a parameter, as symbols. */
struct exprs parameter_strides(struct graph *graph, const struct node *parameter);
struct node *graph_constant(struct graph *graph, lx_type type, struct exprs shape, const void *data);
struct node *graph_empty(struct graph *graph, lx_type type, struct exprs shape);
struct node *graph_index(struct graph *graph, struct exprs shape, struct expr *expr);
/* The element of a rank-0 i64 node, for use in sizes, maps and conditions. `counted`: it is known to be a size. */
struct expr *graph_value(struct graph *graph, struct node *node, bool counted);

struct node *graph_view(struct graph *graph, struct node *source, struct exprs shape, struct exprs map);
/* Axis i of the result is axis axes[i] of the source. */
struct node *graph_transpose(struct graph *graph, struct node *source, const int *axes);
/* The map of a view or transpose. */
struct exprs view_map(const struct graph *graph, const struct node *view);
/* Whether a view with this shape and map changes nothing. */
bool is_identity(struct pool *pool, struct exprs shape, struct exprs map, struct exprs source_shape);
/* A view that changes nothing: it stands for a copy of its source. */
struct node *graph_identity(struct graph *graph, struct node *source);
/* Unused operands are NULL. Folds operations on rank-0 constants. */
struct node *graph_apply(struct graph *graph, enum op op, lx_type type, struct exprs shape, struct node *a,
                         struct node *b, struct node *c);
/* Both operands have the shape of the result. Each may be a view that is out of range where it is not chosen. */
struct node *graph_piecewise(struct graph *graph, struct expr *condition, struct node *a, struct node *b);
struct node *graph_choose(struct graph *graph, struct expr *condition, struct node *a, struct node *b);

/* Indices are of any integer type, and `index_shape` is what they broadcast to. Each must be in range: by
 * construction, or by an earlier graph_check_index on that very node and size. */
struct node *graph_gather(struct graph *graph, struct node *source, int count, struct node *const *indices,
                          struct exprs index_shape);

/* An assignment to base[map][indices...], where base[map] has shape `frame` and reaches no element twice. */
struct assignment {
    struct exprs frame, map;
    const int *axes; /* transposes the frame so that the indexed axes come first; NULL if they do */
    int count;
    struct node *const *indices; /* as for graph_gather */
    struct exprs index_shape;
    struct node *value; /* of the base's type; loses leading 1-axes, and broadcasts to index_shape + the other axes */
    enum op op;         /* OP_NONE, or a binary operation that gives the base's type */
    unsigned flags;
};

/* Builds the general form (view, transpose, view, index_put, transpose, set_value), and returns the new base.
 * Each version of a parameter must come from the one before through graph_assign, graph_choose or a reload. */
struct node *graph_assign(struct graph *graph, struct node *base, struct assignment assignment);

/* What the indices of an index_put broadcast to. */
struct exprs put_index_shape(struct pool *pool, const struct node *put);

/* Whether a node is an assignment with no index arrays and no operation. */
static inline bool is_plain_store(const struct node *node) {
    return node->kind == NODE_INDEX_PUT && node->count == 2 && node->op == OP_NONE;
}

/* Whether a node is a plain store to each element of its base, in order. */
bool overwrites_all(struct pool *pool, const struct node *node);

/* Reductions give the source's type. `op` is add, multiply, min, max, and, or, or xor; a scan takes any binary one. */
struct node *graph_reduce(struct graph *graph, enum op op, struct node *source, int axes, unsigned flags);
/* `begins` and `ends` are rank-1 i64 of one size, and in range. */
struct node *graph_segment_reduce(struct graph *graph, enum op op, struct node *source, struct node *begins,
                                  struct node *ends);
struct node *graph_scan(struct graph *graph, enum op op, struct node *source, int axis);
/* The size of the result is the value of the mask's NODE_COUNT. */
struct node *graph_nonzero(struct graph *graph, struct node *mask);
/* `ends` is i64, not negative, and its last element is at least `total`, the size of the result. */
struct node *graph_segments(struct graph *graph, struct node *ends, struct expr *total);
/* The operands have one type. The result is i64. */
struct node *graph_search(struct graph *graph, struct node *sorted, struct node *values, unsigned flags);
/* `ordered` is the map, and may be empty. */
struct node *graph_sort(struct graph *graph, struct node *source, unsigned flags, struct exprs ordered);

/* These three add nothing, and return NULL, if they are sure to pass. Messages get the file and line put before them.
 */
void graph_guard(struct graph *graph, struct expr *condition);
struct node *graph_check(struct graph *graph, struct expr *condition, lx_status status, const char *message,
                         struct exprs values);
struct node *graph_check_index(struct graph *graph, struct node *index, struct expr *size, struct expr *when,
                               const char *message);
/* Once for each parameter that is written. The entry code refuses a read-only or broadcast argument for it. */
void graph_update(struct graph *graph, int parameter, struct node *last_version);

/* Says that a result lies in other memory, whenever `when` holds. */
struct sharing {
    struct expr *when;
    struct node *owner; /* a parameter; or any other node, stored in C order once for each `group` */
    int group;
    struct expr *offset; /* in bytes */
    struct exprs strides;
};

/* Adds a result, which is a new C-contiguous array unless `sharing` says otherwise. The node has the value's type and
 * shape, operands value and owner, expr `when`, number `group`, and a map of the offset and then the strides.
 * Without `sharing` it has one operand, no expr and no map. */
void graph_result(struct graph *graph, struct node *value, unsigned flags, const struct sharing *sharing);

/* Calls `visit` on each expression that a node holds. */
void node_exprs(const struct node *node, void (*visit)(struct expr *expr, void *closure), void *closure);
/* Calls `visit` on each node that this one needs: its operands, and those whose values its expressions mention. The
 * parts of expressions that are in `seen`, from earlier calls, are left out. */
void node_inputs(const struct graph *graph, const struct node *node, struct table *seen,
                 void (*visit)(struct node *input, void *closure), void *closure);

#endif
