/* What the parts of the exporter share.
 *
 * The model is valid for any runtime. Where ONNX offers several spellings, it has one that ONNX Runtime has kernels
 * for, and computes exactly. */
#ifndef LAZIX_EXPORT_EXPORTER_H
#define LAZIX_EXPORT_EXPORTER_H

#include "export/writer.h"
#include "ir/graph.h"

struct exporter {
    struct writer writer;
    struct graph *graph;
    struct pool *pool;
    struct tensor *tensors;     /* by node id; no name until it is written */
    struct table expressions;   /* by expression and rank */
    struct table gathered;      /* the index nodes, with sizes, that a gather or scatter checks */
    struct rewriter contiguous; /* gives every argument the strides of C order */
    const struct node *node;    /* the one being written */
};

/* These need `exporter` in scope. */
#define EMIT(type, spelling, ...) emit_node(exporter, spelling, type, TENSORS(__VA_ARGS__))
#define FORMAT(...) arena_format(exporter->writer.arena, __VA_ARGS__)
#define APPLY(op, ...) export_element(exporter, op, TENSORS(__VA_ARGS__))
#define NUMBER(type, value) number(exporter, type, value)
#define SIZE(expr) expression(exporter, expr, 0)
#define SHAPE(...) ((struct exprs){COUNT(((struct expr *[]){__VA_ARGS__})), (struct expr *[]){__VA_ARGS__}})

/* export.c */
_Noreturn void refuse(struct exporter *exporter, const char *format, ...) PRINTF_LIKE(2);
struct tensor tensor_of(struct exporter *exporter, struct node *node);

/* shape.c */
/* Constants of rank 0. `bits` is as in an expression's payload. */
struct tensor scalar(struct exporter *exporter, lx_type type, int64_t bits);
struct tensor number(struct exporter *exporter, lx_type type, double value);
struct tensor integer(struct exporter *exporter, int64_t value);
/* A list of one constant, as axes and bounds are given. */
struct tensor single(struct exporter *exporter, int64_t value);
/* An expression over the axes of an array of this rank. The result broadcasts to that array's shape. */
struct tensor expression(struct exporter *exporter, struct expr *expr, int rank);
/* The same, with just that shape. */
struct tensor tabulate(struct exporter *exporter, struct expr *expr, struct exprs shape);
struct tensor size_list(struct exporter *exporter, struct exprs sizes);
struct tensor reshape(struct exporter *exporter, struct tensor x, struct exprs from, struct exprs to);
struct tensor expand(struct exporter *exporter, struct tensor x, struct exprs from, struct exprs to);
struct tensor fill(struct exporter *exporter, struct tensor x, struct exprs shape);
struct tensor transpose(struct exporter *exporter, struct tensor x, int rank, const int *axes);
struct tensor concat(struct exporter *exporter, int axis, struct tensors parts);
struct tensor slice(struct exporter *exporter, struct tensor x, int axis, struct expr *begin, struct expr *end);
struct tensor range(struct exporter *exporter, struct tensor count);
struct exprs with_size(struct exporter *exporter, struct exprs shape, int axis, struct expr *size);

/* element.c */
/* Adds a node with one output. Elements of a type that the operator does not take go through it as float32. */
struct tensor emit_node(struct exporter *exporter, const char *spelling, lx_type type, struct tensors inputs);
struct tensor cast(struct exporter *exporter, struct tensor x, lx_type type);
struct tensor bitcast(struct exporter *exporter, struct tensor x, lx_type type);
/* Any operation but those two, with NumPy's meaning. */
struct tensor export_element(struct exporter *exporter, enum op op, struct tensors operands);
/* Any at all, giving `type`. */
struct tensor operation(struct exporter *exporter, enum op op, lx_type type, struct tensors operands);
struct tensor is_nan(struct exporter *exporter, struct tensor x);

/* view.c */
/* source[map], of this shape. Views, piecewise nodes and indices are written only through this. */
struct tensor read_view(struct exporter *exporter, struct node *source, struct exprs shape, struct exprs map);

/* movement.c */
/* source[map], where the source has shape `from`. A loose map may be out of range, and then reads any value. */
struct tensor take(struct exporter *exporter, struct tensor source, struct exprs from, struct exprs shape,
                   struct exprs map, bool loose);
/* `base` with base[map] = value. */
struct tensor place(struct exporter *exporter, struct tensor base, struct exprs from, struct exprs shape,
                    struct exprs map, struct tensor value);

/* indexing.c */
struct tensor export_gather(struct exporter *exporter, const struct node *node);
struct tensor export_put(struct exporter *exporter, const struct node *node);
/* `base`, of this rank, with each row of `updates` combined by `op` into the row that `rows` names for it. */
struct tensor combine_rows(struct exporter *exporter, enum op op, struct tensor base, int rank, struct tensor rows,
                           struct tensor updates);
/* Whether a node that has been written fails on an element of `index` outside an axis of this size. */
bool is_checked(struct exporter *exporter, const struct node *index, const struct expr *size);

/* reduction.c */
struct tensor export_reduce(struct exporter *exporter, const struct node *node);
struct tensor export_segment_reduce(struct exporter *exporter, const struct node *node);
struct tensor scan(struct exporter *exporter, enum op op, struct tensor x, struct exprs shape, int axis);
struct tensor segments(struct exporter *exporter, struct tensor ends, struct tensor total);
/* Whether any element of a bool tensor is true, as an i64 of rank 0. */
struct tensor any(struct exporter *exporter, struct tensor mask);

/* order.c */
struct tensor export_sort(struct exporter *exporter, const struct node *node);
struct tensor export_search(struct exporter *exporter, const struct node *node);

#endif
