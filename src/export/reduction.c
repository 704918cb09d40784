/* Reductions, scans and segments. */
#include "export/exporter.h"

#include <math.h>

/* A type that holds every value of this one, and that runtimes reduce. u64 only wraps alike. */
static lx_type accumulator(struct exporter *exporter, lx_type type) {
    if (is_complex(type))
        refuse(exporter, "a reduction or scan of complex numbers");
    return is_narrow_float(type) ? LX_F32 : is_float(type) ? type : LX_I64;
}

static struct tensor identity_of(struct exporter *exporter, enum op op, lx_type type) {
    if (op == OP_MULTIPLY)
        return NUMBER(type, 1);
    if (op != OP_MIN && op != OP_MAX && op != OP_AND)
        return NUMBER(type, 0);
    if (is_float(type))
        return NUMBER(type, op == OP_MIN ? INFINITY : -INFINITY);
    int64_t largest = is_signed(type) && op != OP_AND ? (int64_t)(UINT64_MAX >> (65 - 8 * types[type].size)) : -1;
    return cast(exporter, integer(exporter, op == OP_MAX ? ~largest : largest), type);
}

/* With the Scan operator. Two spare steps go at the end, since it needs a first state and at least one step. */
static struct tensor scan_by_steps(struct exporter *exporter, enum op op, struct tensor x, struct exprs shape,
                                   int axis) {
    struct writer *writer = &exporter->writer;
    struct expr *zero = expr_int(exporter->pool, 0), *one = expr_int(exporter->pool, 1);
    struct tensor spare = fill(exporter, NUMBER(x.type, 1), with_size(exporter, shape, axis, expr_offset(one, 1)));
    x = concat(exporter, axis, TENSORS(x, spare));
    struct tensor first = EMIT(x.type, FORMAT("Gather axis=%d", axis), x, integer(exporter, 0));
    struct tensor rest = slice(exporter, x, axis, one, expr_offset(shape.items[axis], 2));

    struct body *outer = begin_body(writer);
    struct tensor state = write_input(writer, unique_name(writer, "state"), x.type, -1, NULL);
    state = APPLY(op, state, write_input(writer, unique_name(writer, "item"), x.type, -1, NULL));
    write_output(writer, unique_name(writer, "next"), state, -1, NULL);
    write_output(writer, unique_name(writer, "step"), state, -1, NULL);
    const char *spelling = FORMAT("Scan num_scan_inputs=1 scan_input_axes=[%d] scan_output_axes=[%d]", axis, axis);
    struct tensor steps = end_body(writer, outer, spelling, x.type, TENSORS(first, rest), 2);
    steps = concat(exporter, axis, TENSORS(slice(exporter, x, axis, zero, one), steps));
    return slice(exporter, steps, axis, zero, shape.items[axis]);
}

struct tensor scan(struct exporter *exporter, enum op op, struct tensor x, struct exprs shape, int axis) {
    if (op != OP_ADD || x.type == LX_BOOL)
        return scan_by_steps(exporter, op, x, shape, axis);
    lx_type wide = accumulator(exporter, x.type);
    return cast(exporter, EMIT(wide, "CumSum", cast(exporter, x, wide), integer(exporter, axis)), x.type);
}

static struct tensor reduce_last(struct exporter *exporter, const char *name, struct tensor x, int axis) {
    return EMIT(x.type, FORMAT("%s keepdims=0", name), x, single(exporter, axis));
}

struct tensor any(struct exporter *exporter, struct tensor mask) {
    struct tensor count = EMIT(LX_I64, "ReduceSum keepdims=0", cast(exporter, mask, LX_I64));
    return APPLY(OP_MIN, count, integer(exporter, 1));
}

/* By counting, which also gives the right result over no elements. */
static struct tensor reduce_bools(struct exporter *exporter, enum op op, struct tensor x, int axis) {
    bool all = op == OP_AND || op == OP_MIN || op == OP_MULTIPLY;
    struct tensor count = reduce_last(exporter, "ReduceSum", cast(exporter, all ? APPLY(OP_NOT, x) : x, LX_I64), axis);
    struct tensor some = cast(exporter, op == OP_XOR ? APPLY(OP_MODULO, count, integer(exporter, 2)) : count, LX_BOOL);
    return all ? APPLY(OP_NOT, some) : some;
}

static struct tensor with_identity(struct exporter *exporter, enum op op, struct tensor x, struct exprs shape) {
    struct exprs one = with_size(exporter, shape, shape.count - 1, expr_int(exporter->pool, 1));
    return concat(exporter, shape.count - 1, TENSORS(fill(exporter, identity_of(exporter, op, x.type), one), x));
}

static struct tensor reduce_extreme(struct exporter *exporter, enum op op, struct tensor x, struct exprs shape) {
    int axis = shape.count - 1;
    lx_type wide = accumulator(exporter, x.type);
    /* Flipping the top bit puts u64 in the order of i64. */
    struct tensor flip = integer(exporter, INT64_MIN), values = cast(exporter, x, wide);
    if (x.type == LX_U64)
        values = APPLY(OP_XOR, values, flip);
    struct tensor result = reduce_last(exporter, op == OP_MIN ? "ReduceMin" : "ReduceMax", values, axis);
    if (x.type == LX_U64)
        result = APPLY(OP_XOR, result, flip);
    if (is_float(wide))
        result =
            APPLY(OP_SELECT, reduce_bools(exporter, OP_OR, is_nan(exporter, values), axis), NUMBER(wide, NAN), result);
    return cast(exporter, result, x.type);
}

/* Runtimes reduce integers through floats, which is exact only for the sums of narrow ones. */
static bool sums_exactly(const struct node *source) {
    while (source->kind == NODE_VIEW || source->kind == NODE_TRANSPOSE)
        source = source->operands[0];
    return types[(source->op == OP_CAST ? source->operands[0] : source)->type].size <= 2;
}

struct tensor export_reduce(struct exporter *exporter, const struct node *node) {
    struct node *source = node->operands[0];
    int axis = node->shape.count;
    struct expr *length = exprs_product(exporter->pool, (struct exprs){node->number, source->shape.items + axis});
    struct exprs shape = exprs_join(exporter->pool, node->shape, SHAPE(length));
    struct tensor x = reshape(exporter, tensor_of(exporter, source), source->shape, shape);
    lx_type wide = accumulator(exporter, x.type);
    if (x.type == LX_BOOL)
        return reduce_bools(exporter, node->op, x, axis);
    if (node->op == OP_MIN || node->op == OP_MAX)
        return reduce_extreme(exporter, node->op, length->low > 0 ? x : with_identity(exporter, node->op, x, shape),
                              shape);
    if (is_float(x.type) || (node->op == OP_ADD && sums_exactly(source))) {
        const char *name = node->op == OP_ADD ? "ReduceSum" : "ReduceProd";
        return cast(exporter, reduce_last(exporter, name, cast(exporter, x, wide), axis), x.type);
    }
    x = scan(exporter, node->op, with_identity(exporter, node->op, x, shape),
             with_size(exporter, shape, axis, expr_offset(length, 1)), axis);
    return EMIT(x.type, FORMAT("Gather axis=%d", axis), x, integer(exporter, -1));
}

static struct tensor running_sum(struct exporter *exporter, struct tensor x) {
    return EMIT(LX_I64, "CumSum", x, integer(exporter, 0));
}

struct tensor segments(struct exporter *exporter, struct tensor ends, struct tensor total) {
    struct tensor one = integer(exporter, 1), length = EMIT(LX_I64, "Unsqueeze", total, single(exporter, 0));
    struct tensor marks = EMIT(LX_I64, "Expand", integer(exporter, 0), APPLY(OP_ADD, length, one));
    struct tensor ones = EMIT(LX_I64, "Expand", one, EMIT(LX_I64, "Shape", ends));
    marks = EMIT(LX_I64, "ScatterElements reduction=add", marks, APPLY(OP_MIN, ends, total), ones);
    return EMIT(LX_I64, "Slice", running_sum(exporter, marks), single(exporter, 0), length);
}

/* Lists the rows of every segment, and scatters each into its segment's result. */
struct tensor export_segment_reduce(struct exporter *exporter, const struct node *node) {
    struct tensor source = tensor_of(exporter, node->operands[0]), begins = tensor_of(exporter, node->operands[1]);
    struct tensor spans = APPLY(OP_SUBTRACT, tensor_of(exporter, node->operands[2]), begins);
    struct tensor lengths = APPLY(OP_MAX, spans, integer(exporter, 0)), stops = running_sum(exporter, lengths);
    struct tensor total = EMIT(LX_I64, "ReduceSum keepdims=0", lengths), owners = segments(exporter, stops, total);
    struct tensor shifts = APPLY(OP_SUBTRACT, APPLY(OP_ADD, begins, lengths), stops);
    struct tensor rows = APPLY(OP_ADD, range(exporter, total), EMIT(LX_I64, "Gather", shifts, owners));
    struct tensor empty = fill(exporter, identity_of(exporter, node->op, node->type), node->shape);
    return combine_rows(exporter, node->op, empty, node->shape.count, owners, EMIT(node->type, "Gather", source, rows));
}
