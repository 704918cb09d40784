/* The GPU schedule. It rewrites a lowered program: each nest becomes one or more kernels whose threads are independent
 * or work together in warps, and what the host read from memory, a kernel tells it. This header is what the files of
 * this folder share. */
#ifndef LAZIX_PASSES_SCHEDULE_GPU_GPU_H
#define LAZIX_PASSES_SCHEDULE_GPU_GPU_H

#include "passes/schedule/schedule.h"

enum { WARP = 32, BLOCK_THREADS = 256, BLOCK_WARPS = BLOCK_THREADS / WARP };

/* Indices below this take 32-bit arithmetic. */
#define NARROW_LIMIT ((int64_t)1 << 31)

/* A scratch buffer, and the block that allocated it. */
struct loan {
    struct buffer *buffer;
    struct block *block;
};

struct gpu {
    struct speculation *speculation;
    struct program *program;
    struct pool *pool;
    struct arena *arena;
    struct block *block; /* where host statements go */
    const char *purpose; /* of the kernel being replaced */
    bool on_failure;     /* what is being built runs only once a check has failed */
    LIST(struct loan) scratch;
    struct table adapted; /* from each statement to the block that replaces it */
    struct table bounds;  /* from a size and a side to its bound, or to itself if it has none */
};

/* A kernel that is being built, as one group of its threads sees it. */
struct team {
    struct gpu *gpu;
    struct kernel *kernel;
    struct block *block;
    struct expr *number; /* of the group */
    struct expr *lane;   /* of the thread within it */
    int lanes;
    bool narrow; /* the points of the kernel number less than NARROW_LIMIT */
};

/* host.c: host statements */
struct statement *host_add(struct gpu *gpu, struct statement model);
struct buffer *gpu_buffer(struct gpu *gpu, enum buffer_kind kind, lx_type type, struct expr *length);
/* A buffer of `length` elements, which lasts until release_scratch. */
struct buffer *gpu_scratch(struct gpu *gpu, lx_type type, struct expr *length, const char *reason);
struct buffer *zeroed_scratch(struct gpu *gpu, lx_type type, struct expr *length, const char *reason);
/* Releases all but the first `kept` scratch buffers. */
void release_scratch(struct gpu *gpu, int kept);
/* Sends host statements to a part of `outer` that runs if a condition holds. False if it is sure not to. */
bool branch(struct gpu *gpu, struct block *outer, struct expr *condition);
bool reads_device(const struct gpu *gpu, struct expr *expr);

/* bounds.c */
/* A size with no mask's count in it that is at least as large, or NULL. */
struct expr *upper_bound(struct gpu *gpu, struct expr *size);
/* size <= limit, as a constant if that can be assumed. */
struct expr *is_at_most(struct gpu *gpu, struct expr *size, int64_t limit);

/* team.c: the statements of kernels */
/* `count` groups of `lanes` threads, a power of two. Between them they do `points` points. */
struct team team_start(struct gpu *gpu, struct expr *count, int lanes, struct expr *points);
struct statement *team_launch(const struct team *team);
struct statement *team_add(const struct team *team, struct statement model);
struct team team_if(struct team team, struct expr *condition);
struct team team_loop(struct team team, struct expr *variable, struct expr *begin, struct expr *end);
/* A name for a value, which is computed here. For an index, `extent` is what it is below. */
struct expr *let_value(const struct team *team, struct expr *value);
struct expr *let_index(const struct team *team, struct expr *value, struct expr *extent);
void store_item(const struct team *team, struct buffer *buffer, struct expr *place, struct expr *value);
/* Returns what was there. With OP_EQUAL, stores only if that was 0. */
struct expr *update_item(const struct team *team, enum op op, struct store store);
/* The value that another lane of the group has. */
struct expr *from_lane(const struct team *team, struct expr *value, struct expr *lane);
struct expr *warp_bits(const struct team *team, enum warp_operation operation, struct expr *value);
struct expr *read_shared(const struct team *team, struct buffer *buffer, struct expr *place);
void team_barrier(const struct team *team);

static inline struct expr *item(const struct buffer *buffer, struct expr *place) {
    return expr_load(buffer, expr_scale(place, types[buffer->type].size));
}

static inline struct store item_store(struct buffer *buffer, struct expr *place, struct expr *value) {
    return (struct store){buffer, expr_scale(place, types[buffer->type].size), value};
}

static inline struct expr *divided(struct expr *a, int64_t b) {
    return expr_quotient(a, expr_int(a->pool, b));
}

static inline struct expr *modulo(struct expr *a, int64_t b) {
    return expr_remainder(a, expr_int(a->pool, b));
}

static inline struct expr *divided_up(struct expr *a, int64_t b) {
    return divided(expr_offset(a, b - 1), b);
}

/* A binary operation that gives its first operand's type, to which the second is cast. */
static inline struct expr *combined(enum op op, struct expr *a, struct expr *b) {
    return expr_apply(op, a->type, a, expr_cast(b, a->type), NULL);
}

static inline struct expr *with_number(enum op op, struct expr *a, int64_t b) {
    return combined(op, a, expr_int(a->pool, b));
}

static inline struct expr *is_zero(struct expr *a) {
    return expr_equal(a, expr_constant(a->pool, a->type, 0));
}

static inline struct expr *bit_count(struct expr *bits) {
    return expr_cast(expr_apply(OP_POPCOUNT, bits->type, bits, NULL, NULL), LX_I64);
}

/* nests.c: taking nests apart */
struct nest empty_nest(struct pool *pool);
/* Adds a loop unless the extent is at most 1, and returns its variable. */
struct expr *add_loop(struct nest *nest, struct expr *extent);
void add_item_store(struct nest *nest, struct buffer *buffer, struct expr *place, struct expr *value);
/* The variables of the loops that are, or are not, ordered. */
struct exprs loop_variables(struct pool *pool, const struct nest *nest, bool ordered);
struct expr *count_points(struct pool *pool, struct exprs variables);
/* The place of a point in C order, and the point at a place. `team` may be NULL; else it names the coordinates. */
struct expr *number_of(struct pool *pool, struct exprs variables);
struct exprs point_at(const struct team *team, struct exprs variables, struct expr *number);
struct exprs substitute(struct pool *pool, struct exprs list, struct exprs variables, struct exprs values);
struct expr *substitute_in(struct expr *expr, struct exprs variables, struct exprs values);
/* The nest without those loops, at one of their points. */
struct nest nest_at(struct pool *pool, const struct nest *nest, struct exprs variables, struct exprs values);
/* `first`, if there is one, and only then `second`. */
struct expr *and_then(struct expr *first, struct expr *second);
/* The parts that every point of a nest evaluates, if its condition holds: none within a branch or a reduction. */
struct exprs sure_parts(struct pool *pool, const struct nest *nest);
/* Leaves only plain loops. With `stores_positions`, they keep their points; else a mask may become a condition. */
struct nest remove_walks(struct gpu *gpu, struct nest nest, bool stores_positions);

/* points.c: a thread for each point of the loops that are not ordered. It runs the others one after another. */
struct statement *launch_points(struct gpu *gpu, struct nest nest);
/* The statements for some points of a nest that has no loops left, with all loads before any store. */
void add_points(const struct team *team, const struct nest *points, int count);

/* tiles.c and vectors.c: NULL where the nest does not suit them. */
struct statement *launch_tiles(struct gpu *gpu, const struct nest *nest);
struct statement *launch_vectors(struct gpu *gpu, const struct nest *nest);

/* folds.c */
/* The step of a reduction as an operation that may be regrouped, and its other operand; or OP_NONE. */
struct step {
    enum op op;
    struct expr *value;
};
struct step step_of_fold(struct expr *step, struct expr *carried);
/* A reduction in ORDER_LANES or a packing, by all lanes of a group. Each lane gets the result. */
struct expr *fold_together(const struct team *team, struct expr *fold);
/* Gives such parts of a nest a group of threads for each point. NULL if it has none. */
struct statement *launch_groups(struct gpu *gpu, const struct nest *nest);
/* A reduction of a nest that may leave one thread with too much to do, or NULL. */
struct expr *find_long_fold(struct gpu *gpu, const struct nest *nest);
void launch_long_fold(struct gpu *gpu, struct nest nest, struct expr *fold);
/* An equal fold that steps over whole chunks, whose totals a kernel finds first. `run` is NULL, or is over the fold's
 * variable and is the same throughout any range that is folded. */
struct expr *fold_by_chunks(struct gpu *gpu, const struct nest *nest, struct expr *fold, struct expr *run);

/* scan.c: for a nest whose ordered loop carries a running value. */
void launch_scan(struct gpu *gpu, struct nest nest);

/* scatter.c: for a nest whose ordered loops may store to one element twice. */
void launch_scatter(struct gpu *gpu, struct nest nest);

/* sort.c */
enum { MOST_KEY_WORDS = 3 };

/* Keys over the variables `row` and `place`, as unsigned words, least significant first. */
struct keys {
    struct expr *rows, *length, *row, *place;
    int count;
    struct expr *words[MOST_KEY_WORDS], *bits[MOST_KEY_WORDS];
};

/* The places of each row in a stable order, and the last word of each. Both are in C order. */
struct sorted {
    struct buffer *places, *words;
};

struct sorted sort_keys(struct gpu *gpu, const struct keys *keys);
void launch_sort(struct gpu *gpu, const struct statement *sort);

/* arithmetic.c: makes a kernel's expressions fit a GPU, which has no divider and no vectors. */
void adapt_arithmetic(struct gpu *gpu, struct kernel *kernel);
void rewrite_kernel(struct rewriter *rewriter, struct kernel *kernel);

/* deferred.c */
void defer_waits(struct gpu *gpu);

#endif
