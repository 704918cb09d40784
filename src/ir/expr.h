/* Scalar expressions: sizes, index maps and conditions in the graph, and the elements that kernels compute.
 *
 * They are interned and simplified as they are built, so equal expressions are one pointer. Index arithmetic is kept
 * as a polynomial over i64, and is taken never to overflow. Elementwise arithmetic wraps, and joins the polynomial
 * only where intervals prove that it cannot. */
#ifndef LAZIX_IR_EXPR_H
#define LAZIX_IR_EXPR_H

#include "base/table.h"
#include "ir/op.h"
#include "ir/type.h"

enum { SMALL_INTS = 16 };

/* Owns expressions. Start with pool_create. */
struct pool {
    struct arena *arena;
    struct arena *scratch; /* for the length of a walk */
    struct table interned;
    const lx_array *examples; /* see pool_fix_examples */
    struct table values;
    int count, searches;
    int64_t variables;                   /* the next unused variable number */
    struct expr *small_ints[SMALL_INTS]; /* from -1 up, once made: finding them is much of all simplifying */
};

enum symbol_kind {
    SYMBOL_SIZE,    /* of parameter `number` along `axis`, divided by `divisor` */
    SYMBOL_STRIDE,  /* of parameter `number` along `axis`, in bytes */
    SYMBOL_INT,     /* the value of parameter `number`, a number or scalar: a bool or integer, or a float's bits */
    SYMBOL_VALUE,   /* the value of node `number`, a rank-0 i64: known only once that is computed */
    SYMBOL_COUNTED, /* the same, for a value known to lie between 0 and MAX_ELEMENTS */
    SYMBOL_FIELD,   /* the field at byte `axis` of parameter `number`'s descriptor, a 32-bit integer */
};

struct symbol {
    enum symbol_kind kind;
    int number, axis, divisor;
};

/* What an expression mentions, anywhere within it. */
enum {
    USES_VARIABLE = 1,
    USES_DATA = 2,
    USES_INT = 4,
    USES_LOAD = 8,
    USES_CHECK = 16,
    USES_DIVISION = 32,
    USES_LAYOUT = 64 /* a stride or field */
};

/*   op          payload                  operands
 *   constant    value (floats: bits)
 *   symbol      symbol
 *   variable    value: its number        extent: it lies in [0, extent). Numbers below LX_MAX_RANK are axes.
 *   sum         value + coefficients     terms: products or other expressions, in a fixed order
 *   product                              factors, in a fixed order
 *   quotient, remainder                  as Python's // and %; dividing by 0 gives some value
 * The rest appear only in kernels, and ir/loops.h builds them. */
struct expr {
    enum op op;
    lx_type type;
    int id, count;
    unsigned uses;
    int searched; /* the last search of the pool that passed through here */
    short weight; /* how many operations it is written with, where a landmark counts as one */
    /* An i64 that is long, and mentions no variable or load. In a long program each size can be built on the one
     * before. Work on all of them stays linear by doing a landmark once, and stopping there from then on. */
    bool landmark;
    uint64_t variables; /* for each variable within, the bit of its number modulo 64 */
    struct pool *pool;
    struct expr **operands;
    const int64_t *coefficients;
    union {
        int64_t value;
        struct symbol symbol;
    };
    int64_t low, high; /* integers: inclusive bounds, where INT64_MIN and INT64_MAX mean none */
};

/* A shape, or the coordinates of an element. */
struct exprs {
    int count;
    struct expr **items;
};

struct pool *pool_create(struct arena *arena);
/* Room for `count` expressions, each NULL. */
struct exprs exprs_create(struct pool *pool, int count);
/* A copy of items [begin, end). */
struct exprs exprs_slice(struct pool *pool, struct exprs list, int begin, int end);
struct exprs exprs_join(struct pool *pool, struct exprs first, struct exprs second);
bool exprs_equal(struct exprs a, struct exprs b);
struct expr *exprs_product(struct pool *pool, struct exprs list);

struct expr *expr_int(struct pool *pool, int64_t value);
/* `bits` is as in a constant's payload. */
struct expr *expr_constant(struct pool *pool, lx_type type, int64_t bits);
struct expr *expr_bool(struct pool *pool, bool value);
struct expr *expr_symbol(struct pool *pool, struct symbol symbol);
struct expr *expr_variable(int64_t number, struct expr *extent);

/* Index arithmetic, on i64 */
struct expr *expr_add(struct expr *a, struct expr *b);
struct expr *expr_subtract(struct expr *a, struct expr *b);
struct expr *expr_multiply(struct expr *a, struct expr *b);
struct expr *expr_offset(struct expr *a, int64_t amount);
struct expr *expr_scale(struct expr *a, int64_t factor);
struct expr *expr_quotient(struct expr *a, struct expr *b);
struct expr *expr_remainder(struct expr *a, struct expr *b);

/* Whether a < b, or a <= b, follows from the ranges of the variables, remainders and so on within them. */
bool proves_less(struct expr *a, struct expr *b);
bool proves_less_equal(struct expr *a, struct expr *b);
/* The same for 0 <= a < size. */
bool proves_within(struct expr *a, struct expr *size);
/* a / b if polynomial division leaves nothing, else NULL. */
struct expr *expr_exact_quotient(struct expr *a, struct expr *b);
/* The s for which expr is s * variable plus something that does not mention it, or NULL. */
struct expr *expr_slope(struct expr *expr, struct expr *variable);
/* An i64 with its outermost wrapping sums and products joined to the polynomial. The two agree modulo 2^64. */
struct expr *expr_unwrapped(struct expr *expr);
/* Turns (x // n) * n + x % n back into x, wherever a sum has both. */
struct expr *expr_recombine(struct expr *expr);

/* On any type. Conditions are of type bool. */
struct expr *expr_min(struct expr *a, struct expr *b);
struct expr *expr_max(struct expr *a, struct expr *b);
struct expr *expr_less(struct expr *a, struct expr *b);
struct expr *expr_less_equal(struct expr *a, struct expr *b);
struct expr *expr_equal(struct expr *a, struct expr *b);
struct expr *expr_and(struct expr *a, struct expr *b);
struct expr *expr_or(struct expr *a, struct expr *b);
struct expr *expr_not(struct expr *a);
struct expr *expr_is_nan(struct expr *a);
struct expr *expr_select(struct expr *condition, struct expr *a, struct expr *b);
struct expr *expr_cast(struct expr *a, lx_type type);
/* Any elementwise operation, giving `type`. Unused operands are NULL. */
struct expr *expr_apply(enum op op, lx_type type, struct expr *a, struct expr *b, struct expr *c);

static inline bool is_constant(const struct expr *expr) {
    return expr->op == OP_CONSTANT;
}

/* Whether an expression is the symbol for a size of an argument. */
static inline bool is_size(const struct expr *expr) {
    return expr->op == OP_SYMBOL && expr->symbol.kind == SYMBOL_SIZE;
}

/* Whether it is the symbol for the value of node `symbol.number`. */
static inline bool is_node_value(const struct expr *expr) {
    return expr->op == OP_SYMBOL && (expr->symbol.kind == SYMBOL_VALUE || expr->symbol.kind == SYMBOL_COUNTED);
}

static inline bool has_bounds(const struct expr *expr) {
    return expr->low > INT64_MIN && expr->high < INT64_MAX;
}

/* For conditions, pass true or false. */
static inline bool is_value(const struct expr *expr, int64_t value) {
    return expr->op == OP_CONSTANT && expr->value == value;
}

/* Whether an expression has one value throughout a call, once the symbols in it are defined. */
static inline bool is_invariant(const struct expr *expr) {
    return !(expr->uses & (USES_VARIABLE | USES_LOAD | USES_CHECK));
}

/* Whether the arguments' descriptors and weak scalars decide the expression, with no array read. */
static inline bool is_known_on_entry(const struct expr *expr) {
    return !(expr->uses & (USES_VARIABLE | USES_DATA | USES_LOAD));
}

/* Whether every value that an integer or bool expression can have is a value of `type` too. */
bool fits_type(const struct expr *expr, lx_type type);

/* The value, for these arguments, of an integer or bool that is known on entry. */
int64_t expr_evaluate(const struct expr *expr, const lx_array *arguments);
/* Has the values of landmarks for these arguments remembered, until the next call of this. The arguments must not
 * change meanwhile, and no other thread may use the pool. */
void pool_fix_examples(struct pool *pool, const lx_array *examples);

/* Rebuilds expressions in `pool`, simplifying them again. `replace` sees each one before its operands, and returns
 * its replacement or NULL to go on into them. Results are remembered, so one rewriter can serve many roots. */
struct rewriter {
    struct pool *pool;
    struct expr *(*replace)(struct rewriter *rewriter, struct expr *expr);
    void *closure;
    struct table done;
};

struct expr *expr_rewrite(struct rewriter *rewriter, struct expr *expr);
struct exprs exprs_rewrite(struct rewriter *rewriter, struct exprs list);
/* The same with a rewriter that lasts for this call, and leaves no memory behind. Only `replace` itself may use it. */
struct exprs exprs_transform(struct pool *pool, struct exprs list,
                             struct expr *(*replace)(struct rewriter *rewriter, struct expr *expr), void *closure);
/* An expression like `expr` with other operands, simplified. */
struct expr *expr_rebuild(struct pool *pool, const struct expr *expr, struct expr **operands);
/* Replaces `from` by `to` throughout. */
struct expr *expr_replace(struct expr *expr, struct expr *from, struct expr *to);
struct exprs exprs_replace(struct exprs list, struct expr *from, struct expr *to);
/* Calls `visit` once on each distinct part, parents first. Where it returns false, or at a landmark, the operands are
 * left out. */
void expr_visit(struct expr *expr, bool (*visit)(struct expr *part, void *closure), void *closure);
void exprs_visit(struct pool *pool, struct exprs list, bool (*visit)(struct expr *part, void *closure), void *closure);
/* The same, within landmarks too. */
void expr_visit_all(struct expr *expr, bool (*visit)(struct expr *part, void *closure), void *closure);
/* As expr_visit_all, but for the parts that are in `seen` from earlier calls. */
void expr_visit_new(struct table *seen, struct expr *expr, bool (*visit)(struct expr *part, void *closure),
                    void *closure);
bool expr_contains(struct expr *expr, struct expr *part);

/* False only where expr_contains is, and quick. */
static inline bool may_contain(const struct expr *expr, const struct expr *part) {
    return expr->id >= part->id && !(part->variables & ~expr->variables) && !(part->uses & ~expr->uses);
}

/* Index maps. A map gives the coordinates in a source array in terms of the axes of another. */

/* The axes of an array of this shape, as variables: the identity map. An axis of size 1 is the constant 0. */
struct exprs map_identity(struct pool *pool, struct exprs shape);
/* An expression over axes, at the given coordinates. */
struct expr *expr_at(struct expr *expr, struct exprs coordinates);
/* A map at the given coordinates. If those are a map too, this composes them. */
struct exprs map_at(struct pool *pool, struct exprs map, struct exprs coordinates);
/* The map that reads an array of shape `from`, in C order, as one of shape `to` with as many elements. */
struct exprs map_reshape(struct pool *pool, struct exprs from, struct exprs to);
/* The map that broadcasts `from` to `to`, which the caller has checked is possible. */
struct exprs map_broadcast(struct pool *pool, struct exprs from, struct exprs to);
/* The strides of a C-contiguous array. */
struct exprs contiguous_strides(struct pool *pool, struct exprs shape, int64_t item_size);
/* The sum of coordinates times strides. */
struct expr *offset_of(struct pool *pool, struct exprs coordinates, struct exprs strides);

#endif
