/* Loops to loops: turning what a kernel computes into how. */
#ifndef LAZIX_PASSES_SCHEDULE_SCHEDULE_H
#define LAZIX_PASSES_SCHEDULE_SCHEDULE_H

#include "passes/speculate.h"

/* Sets the body, spread, units and work of a kernel. */
void schedule_for_cpu(struct speculation *speculation, struct kernel *kernel);
/* gpu/: rewrites a whole program, whose kernels are not yet scheduled or numbered. */
void schedule_for_gpu(struct speculation *speculation, struct program *program);

/* normalize.c: splits loops whose variable is taken apart by // and %, puts the loops in the memory order of the
 * stores, and joins neighbours that step through memory as one. */
struct nest normalize_nest(struct speculation *speculation, struct nest nest);
/* Makes the extent of the innermost loop a constant, if it is a size that the examples have as tiny. */
struct nest assume_tiny_extent(struct speculation *speculation, struct nest nest);
/* Replaces loads from known places of constant arrays, such as a list of channels once its loop is written out. */
struct nest read_constants(const struct speculation *speculation, struct nest nest);
/* About how many bytes an offset moves for each step of a loop. */
int64_t loop_stride(const struct speculation *speculation, struct expr *offset, const struct loop *loop);
/* What that is the estimate of. */
struct expr *largest_step(const struct speculation *speculation, struct expr *offset, const struct loop *loop);
void remove_loop(struct pool *pool, struct nest *nest, int at);
void insert_loop(struct pool *pool, struct nest *nest, int at, struct loop loop);

/* unroll.c: writes out loops over a few elements, such as colour channels, so that a longer one is innermost. */
struct nest unroll_tiny_loops(struct nest nest);
/* Writes out a run of rows of a transposing nest, so that a square of it moves through registers. Returns the side of
 * that square, or 0. */
int block_transposition(struct speculation *speculation, struct nest *nest);

/* Takes several steps of each reduction along short rows at once, so that they are loaded together. */
void block_short_reductions(struct speculation *speculation, struct nest *nest);

/* tables.c: turns gathers from small tables into look-ups in registers. */
void use_tables(struct speculation *speculation, struct nest *nest);

/* narrow.c: for a loop that is vectorised. */
struct nest narrow_indices(struct speculation *speculation, const struct nest *nest, struct expr *variable);

/* prefetch.c */
/* Where threads share the target of a scatter, each must hint only at its own part. Either it meets every step, and
 * `test` says which it owns; or it meets only those, and `later` is one that `variable` will soon take. */
struct ownership {
    struct expr *test, *variable, *later;
};
/* The nest with hints, within its values, for what its gathers and scatters will touch a few steps on. Past a cut those
 * steps may be out of range, so only reductions have hints. */
struct nest prefetch_ahead(struct speculation *speculation, const struct nest *nest, int lanes, bool is_cut,
                           struct ownership ownership);
/* Whether a transposition waits on memory, and the same nest with hints at the squares of the next rows. */
bool outgrows_caches(struct speculation *speculation, const struct nest *nest);
struct nest prefetch_squares(struct pool *pool, const struct nest *nest);

/* lanes.c */
/* Whether the innermost loop walks a mask, and can instead compute whole vectors and keep the chosen lanes. */
bool can_compress(const struct speculation *speculation, const struct nest *nest);
/* Whether any of these loads from a buffer that the nest stores to. */
bool reads_stored(struct pool *pool, const struct nest *nest, struct exprs list);
/* Whether running a point of the nest twice does no harm. */
bool is_repeatable(struct pool *pool, const struct nest *nest);
/* Whether the steps of a variable update one element after another, so that they need no order among themselves. */
bool walks_a_run(struct pool *pool, const struct nest *nest, struct expr *variable, bool if_in_range);
bool can_vectorize(struct pool *pool, const struct nest *nest, const struct loop *loop);
/* How many steps of the innermost loop to take at once: 1 where vectors would not be right, or not pay. */
int choose_lanes(const struct speculation *speculation, const struct nest *nest, const struct loop *loop);
/* About how many bytes of memory traffic one point of the nest is worth. */
int64_t point_cost(struct pool *pool, const struct nest *nest);

/* The part of a loop that one unit of work does: steps of its variable, or words of its mask. */
struct range {
    struct expr *begin, *end;
};

/* cuts.c */
/* Whether an expression can be evaluated before the loop at `depth` is open. */
bool is_bound(const struct nest *nest, int depth, struct expr *expr);
/* A comparison whose outcome changes once along a loop: it is `before` up to `place`, and `after` from there on. */
struct cut {
    struct expr *part, *place, *before, *after;
};
/* Its part is NULL if there is none. */
struct cut find_cut(struct speculation *speculation, const struct nest *nest, int depth);

/* runs.c, for the loop at `depth`, once those outside it are open. */
/* The test `variable < length` of a branch that each point meets, or NULL. */
struct expr *find_loaded_length(const struct nest *nest, int depth);
/* A nest in which an index steps by one and has no check, and the condition for using it over the range, or NULL. */
struct run {
    struct expr *applies;
    struct nest nest;
};
struct run find_run(const struct nest *nest, int depth, struct range range);

/* An expression as it is where each index is in range and not negative. */
struct expr *when_in_range(struct expr *expr);

/* Where to end a segment of the innermost loop: after whole vectors, if that is within `limit` and later segments are
 * sure to store over the excess. Short segments then all take the same branches. */
struct expr *overrun_segment(const struct speculation *speculation, const struct nest *nest, struct range segment,
                             struct expr *limit);

/* body.c: adds the statements for a nest, with one range for each loop. `lanes` is 0 to have them chosen; with
 * a stage, they are for the last loop but one. */
void build_loops(struct speculation *speculation, struct kernel *kernel, struct block *block, const struct nest *nest,
                 const struct range *ranges, int lanes);

/* batches.c: as build_loops, for the loop at `depth` over `range` and those within it. Returns false, and adds nothing,
 * unless that gains from computing addresses and values a batch at a time. */
bool build_batches(struct speculation *speculation, struct kernel *kernel, struct block *block, const struct nest *nest,
                   int depth, const struct range *ranges, struct range range);

/* stages.c */
/* How many points of a nest its stage holds. */
int64_t stage_points(const struct nest *nest);
/* As build_loops, but all values go to the stage first. `tiles` bound the ranges; NULL stands for a whole loop. `lanes`
 * is given for a transposition. */
void build_staged(struct speculation *speculation, struct kernel *kernel, struct block *block, const struct nest *nest,
                  const struct range *ranges, struct expr *const *tiles, int lanes);
/* Whether the rows that a large transposition reads compete for a few sets of the caches. A stage lets each be done
 * whole. */
bool rows_collide(struct speculation *speculation, const struct nest *nest);

#endif
