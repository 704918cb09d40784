/* Sorting and searching, on TopK, which keeps equal elements in order. */
#include "export/exporter.h"

#include <math.h>

static struct tensor least_positions(struct exporter *exporter, struct tensor keys, struct expr *count) {
    struct tensors inputs = TENSORS(keys, size_list(exporter, SHAPE(count)));
    return write_node(&exporter->writer, "TopK largest=0", LX_I64, inputs, 2);
}

static struct tensor pick(struct exporter *exporter, struct tensor x, struct tensor positions) {
    return EMIT(x.type, "GatherElements axis=-1", x, positions);
}

/* The first `count` positions of a stable sort along the last axis, which has this length. */
static struct tensor sorted_positions(struct exporter *exporter, struct tensor x, struct expr *length,
                                      struct expr *count) {
    if (is_complex(x.type))
        refuse(exporter, "an ordering of complex numbers");
    if (!is_float(x.type)) {
        struct tensor keys = cast(exporter, x, LX_I64);
        return least_positions(exporter, x.type == LX_U64 ? APPLY(OP_XOR, keys, integer(exporter, INT64_MIN)) : keys,
                               count);
    }
    /* TopK gives NaN no place. It is sorted as infinity, and then moved behind the real ones. */
    x = is_narrow_float(x.type) ? cast(exporter, x, LX_F32) : x;
    struct tensor missing = is_nan(exporter, x);
    struct tensor order =
        least_positions(exporter, EMIT(x.type, "Where", missing, NUMBER(x.type, INFINITY), x), length);
    return pick(exporter, order,
                least_positions(exporter, cast(exporter, pick(exporter, missing, order), LX_I32), count));
}

struct tensor export_sort(struct exporter *exporter, const struct node *node) {
    int last = node->shape.count - 1;
    struct tensor x = tensor_of(exporter, node->operands[0]);
    struct tensor order = sorted_positions(exporter, x, node->operands[0]->shape.items[last], node->shape.items[last]);
    return node->flags & SORT_POSITIONS ? order : pick(exporter, x, order);
}

/* Sorts the values in among the sorted array, and counts the elements of that which come before each. */
struct tensor export_search(struct exporter *exporter, const struct node *node) {
    struct expr *length = node->operands[0]->shape.items[0], *count = exprs_product(exporter->pool, node->shape);
    struct expr *total = expr_add(length, count), *zero = expr_int(exporter->pool, 0);
    struct tensor sorted = tensor_of(exporter, node->operands[0]);
    struct tensor values = reshape(exporter, tensor_of(exporter, node->operands[1]), node->shape, SHAPE(count));
    bool right = node->flags & SEARCH_RIGHT;
    struct tensor both = concat(exporter, 0, right ? TENSORS(sorted, values) : TENSORS(values, sorted));
    struct tensor order = sorted_positions(exporter, both, total, total);
    struct tensor marks = right ? APPLY(OP_LESS, order, SIZE(length)) : APPLY(OP_LESS_EQUAL, SIZE(count), order);
    struct tensor before = scan(exporter, OP_ADD, cast(exporter, marks, LX_I64), SHAPE(total), 0);
    struct tensor places = EMIT(LX_I64, "ScatterElements", before, order, before);
    places = right ? slice(exporter, places, 0, length, total) : slice(exporter, places, 0, zero, count);
    return reshape(exporter, places, SHAPE(count), node->shape);
}
