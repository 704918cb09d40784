/* Bounds, known on entry, for sizes that depend on data. */
#include "passes/schedule/gpu/gpu.h"

static struct expr *bound(struct gpu *gpu, struct expr *size, bool upper);

static struct expr *polynomial_bound(struct gpu *gpu, struct expr *size, bool upper) {
    bool is_sum = size->op == OP_SUM;
    struct expr *total = expr_int(size->pool, is_sum ? size->value : 1);
    for (int i = 0; i < size->count; i++) {
        struct expr *part = bound(gpu, size->operands[i], is_sum && size->coefficients[i] < 0 ? !upper : upper);
        if (!part || (!is_sum && size->operands[i]->low < 0))
            return NULL;
        total = is_sum ? expr_add(total, expr_scale(part, size->coefficients[i]))
                       : expr_multiply(total, expr_max(part, expr_int(size->pool, 0)));
    }
    return total;
}

static struct expr *choice_bound(struct gpu *gpu, struct expr *size, bool upper) {
    struct expr *a = bound(gpu, size->operands[size->count - 2], upper);
    struct expr *b = bound(gpu, size->operands[size->count - 1], upper);
    struct expr *either = a ? a : b; /* a clamp that only keeps arithmetic from overflowing is no bound to work with */
    if (size->op == (upper ? OP_MIN : OP_MAX) && !(a && b))
        return either && either->low < NARROW_LIMIT ? either : NULL;
    bool takes_larger = size->op == OP_SELECT ? upper : size->op == OP_MAX;
    return a && b ? (takes_larger ? expr_max : expr_min)(a, b) : NULL;
}

static struct expr *quotient_bound(struct gpu *gpu, struct expr *size, bool upper) {
    struct expr *dividend = bound(gpu, size->operands[0], upper), *divisor = size->operands[1];
    if (!dividend || is_known_on_entry(divisor))
        return dividend ? expr_quotient(dividend, divisor) : NULL;
    struct expr *least = upper ? bound(gpu, divisor, false) : NULL;
    return least ? expr_quotient(expr_max(dividend, expr_int(size->pool, 0)), expr_max(least, expr_int(size->pool, 1)))
                 : NULL;
}

static struct expr *find_bound(struct gpu *gpu, struct expr *size, bool upper) {
    const struct node *node = is_node_value(size) ? gpu->program->graph->nodes.items[size->symbol.number] : NULL;
    struct expr *found = NULL;
    if (node && node->kind == NODE_COUNT && upper)
        found = bound(gpu, node->operands[0]->shape.items[0], true);
    else if (size->op == OP_SUM || size->op == OP_PRODUCT)
        found = polynomial_bound(gpu, size, upper);
    else if (size->op == OP_MIN || size->op == OP_MAX || size->op == OP_SELECT)
        found = choice_bound(gpu, size, upper);
    else if (size->op == OP_QUOTIENT && size->operands[1]->low >= 0)
        found = quotient_bound(gpu, size, upper);
    int64_t extreme = upper ? size->high : size->low;
    return found || extreme <= -NARROW_LIMIT || extreme >= NARROW_LIMIT ? found : expr_int(size->pool, extreme);
}

static struct expr *bound(struct gpu *gpu, struct expr *size, bool upper) {
    if (!(size->uses & (USES_DATA | USES_LOAD)))
        return size;
    void **known = table_slot(&gpu->bounds, (int[]){size->id, upper}, 2 * sizeof(int));
    if (!*known) {
        struct expr *found = find_bound(gpu, size, upper);
        *known = found ? found : size;
    }
    return *known == size ? NULL : *known;
}

struct expr *upper_bound(struct gpu *gpu, struct expr *size) {
    return bound(gpu, size, true);
}

struct expr *is_at_most(struct gpu *gpu, struct expr *size, int64_t limit) {
    struct expr *most = upper_bound(gpu, size), *end = expr_int(gpu->pool, limit);
    return most && speculate(gpu->speculation, expr_less_equal(most, end)) ? expr_bool(gpu->pool, true)
                                                                           : expr_less_equal(size, end);
}
