/* The builder's values: whatever a NumPy program can name. Everything here may call fail(). */
#ifndef LAZIX_FRONTEND_VALUE_H
#define LAZIX_FRONTEND_VALUE_H

#include "frontend/integers.h"
#include "ir/graph.h"

#include <lazix/lazix.h>

enum { MAX_NESTING = 64 };

/* One call of the public API: the checks that it added, and the earlier calls whose values it used. */
struct step {
    LIST(struct node *) checks;
    LIST(struct step *) inputs;
};

struct lx_graph {
    struct arena arena;
    lx_context *context;
    struct pool *pool;
    struct graph *graph;
    bool sealed; /* it wraps a finished graph */
    lx_status status;
    char message[MESSAGE_SIZE];
    const char *text; /* the source of the subscript or call being built */
    struct step *step;
    LIST(struct storage *) parameters;
    LIST(lx_array) examples;
    bool lacks_examples, expects_errors;
    LIST(lx_value *) results;
    struct node *last_write; /* the newest version of whichever parameter was written last */
    int parameter_writes;
    struct table words, files, size_names, broadcasts, expressions;
};

/* Where a view's elements lie, in bytes from the start of the memory that it shares. */
struct layout {
    struct expr *offset;
    struct exprs strides;
};

struct lx_value {
    lx_kind kind;
    lx_graph *builder;
    struct step *step;
    lx_type type;

    /* Arrays, scalars and numbers are storage[map], but for the numbers that have `expr` or `wide`. */
    struct storage *storage;
    struct exprs shape, map;
    struct layout layout;
    struct expr *frozen; /* if not NULL, it is read-only whenever this holds */
    bool may_overlap;    /* NumPy would let it be written, but its elements may share memory */
    bool permuted;       /* its axes may be in another order than its storage's */
    bool is_iterator;    /* it is an array's .flat, whose subscripts copy what they read and repeat what they write */
    struct expr *bound;  /* if not NULL, every element is a valid index into an axis of this size */
    struct expr *expr;   /* a Python bool, or an int that fits in i64 */
    wide_int wide;       /* a constant Python int that does not, else 0 */

    const struct ragged *ragged; /* of a ragged array, which has no storage of its own */
    bool continues;              /* as a result, it is a part of a ragged array, and another part follows */

    /* Tuples, lists and slices */
    int count, depth;
    lx_value **items;
    const char *string;
};

lx_value *make_value(lx_graph *builder, lx_kind kind);
/* A Python int or bool. */
lx_value *make_number(lx_graph *builder, struct expr *expr);
lx_value *make_int(lx_graph *builder, wide_int number);
lx_value *make_bool(lx_graph *builder, bool truth);
lx_value *make_float(lx_graph *builder, double number);
lx_value *make_dtype(lx_graph *builder, lx_type type);
lx_value *make_string(lx_graph *builder, const char *text);
/* Copies `items`, or if that is NULL leaves them to be filled in. */
lx_value *make_sequence(lx_graph *builder, lx_kind kind, int count, lx_value *const *items);
/* A tuple of Python ints. */
lx_value *make_shape(lx_graph *builder, struct exprs shape);
/* A new array that holds `node`. */
lx_value *make_array(lx_graph *builder, struct node *node);
/* A new array whose elements are an expression over its axes. */
lx_value *make_indexed(lx_graph *builder, struct exprs shape, struct expr *expr);
/* The same contents under another kind, which shares no later write. */
lx_value *detached(lx_value *value, lx_kind kind);
/* As NumPy returns a result: a scalar if its rank is 0. */
lx_value *scalar_if_rank_zero(lx_value *array);

#define VALUES(...) COUNT(((lx_value *[]){__VA_ARGS__})), ((lx_value *[]){__VA_ARGS__})
#define TUPLE(builder, ...) make_sequence(builder, LX_KIND_TUPLE, VALUES(__VA_ARGS__))
#define SHAPE(builder, ...)                                                                                            \
    exprs_slice((builder)->pool,                                                                                       \
                (struct exprs){COUNT(((struct expr *[]){__VA_ARGS__})), (struct expr *[]){__VA_ARGS__}}, 0,            \
                COUNT(((struct expr *[]){__VA_ARGS__})))
#define NO_AXES ((struct exprs){0})

static inline bool is_sequence(const lx_value *value) {
    return value->kind == LX_KIND_TUPLE || value->kind == LX_KIND_LIST;
}

static inline bool is_none(const lx_value *value) {
    return !value || value->kind == LX_KIND_NONE;
}

static inline bool is_numeric(const lx_value *value) {
    return value->kind == LX_KIND_NUMBER || value->kind == LX_KIND_SCALAR || value->kind == LX_KIND_ARRAY;
}

static inline int rank_of(const lx_value *value) {
    return value->shape.count;
}

static inline struct expr *element_count(const lx_value *value) {
    return exprs_product(value->builder->pool, value->shape);
}

static inline struct expr *fixed(const lx_graph *builder, int64_t number) {
    return expr_int(builder->pool, number);
}

/* The condition that an i64 expression is `number`. */
static inline struct expr *equals(struct expr *expr, int64_t number) {
    return expr_equal(expr, expr_int(expr->pool, number));
}

static inline struct expr *is_negative(struct expr *expr) {
    return expr_less(expr, expr_int(expr->pool, 0));
}

static inline struct expr *is_positive(struct expr *expr) {
    return expr_less(expr_int(expr->pool, 0), expr);
}

static inline struct expr *at_least_zero(struct expr *expr) {
    return expr_max(expr, expr_int(expr->pool, 0));
}

/* The name of a value's Python type, for messages. */
const char *python_type_name(const lx_value *value);
/* Starts a call of the public API. */
void begin_step(lx_graph *builder);
/* Requires that a value from the caller is this graph's, and depends on it. */
void use_value(lx_graph *builder, const lx_value *value);
/* Notes that the call being built uses what `step` built. */
void depend_on(lx_graph *builder, struct step *step);

#endif
