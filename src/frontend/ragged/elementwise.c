#include "frontend/ragged/elementwise.h"

#include "frontend/checks.h"
#include "frontend/convert.h"

/* A size that varies must be met exactly, or by an axis that has size 1 throughout. */
static struct expr *common_size(struct expr *size, struct expr *other, bool exactly, struct expr **possible) {
    struct expr *fits = expr_equal(size, other), *size_stretches = expr_bool(size->pool, false);
    if (!is_varying(other))
        fits = expr_or(fits, equals(other, 1));
    if (!is_varying(size) && !exactly)
        size_stretches = equals(size, 1);
    *possible = expr_or(fits, size_stretches);
    if (exactly || is_varying(size) || is_value(other, 1))
        return size;
    return is_varying(other) ? other : expr_select(size_stretches, other, size);
}

static void meet(lx_value *first, struct exprs shape, lx_value *operand, bool exactly) {
    lx_graph *builder = first->builder;
    struct expr *count = first->ragged->count;
    int missing = rank_of(first) - rank_of(operand);
    if (missing < 0 || (missing && operand->ragged))
        fail(LX_VALUE_ERROR,
             "operands could not be broadcast together: their batch axes must line up, but they have %d and %d "
             "dimensions; add axes with None",
             rank_of(first), rank_of(operand));
    if (!missing) {
        struct expr *other = operand->shape.items[0], *same = expr_equal(count, other);
        require_that(builder, operand->ragged ? same : expr_or(same, equals(other, 1)), LX_VALUE_ERROR,
                     "operands could not be broadcast together: their batch sizes are %e and %e", count, other);
    }
    for (int axis = missing ? missing - 1 : 0; axis < shape.count; axis++) {
        struct expr *possible;
        shape.items[axis] =
            common_size(shape.items[axis], operand->shape.items[axis + 1 - missing], exactly, &possible);
        struct verdict verdict = judge(each_component(builder, count), possible);
        require_that(builder, verdict.holds, LX_VALUE_ERROR,
                     "operands could not be broadcast together: their sizes along axis %d differ in component %e",
                     axis + 1, verdict.component);
    }
}

struct walk common_walk(int count, lx_value *const *operands, bool exactly) {
    lx_graph *builder = operands[0]->builder;
    int axes = 0;
    for (int i = 0; i < count; i++)
        if (operands[i]->ragged && rank_of(operands[i]) == rank_of(operands[0]) &&
            walked_axes(operands[i]->ragged) > axes)
            axes = walked_axes(operands[i]->ragged);
    struct exprs shape = exprs_slice(builder->pool, operands[0]->ragged->shape, 0, axes);
    for (int i = 1; i < count; i++)
        meet(operands[0], shape, operands[i], exactly);
    for (int i = 0; i < count; i++) {
        const struct ragged *ragged = operands[i]->ragged;
        if (ragged && ragged->total && exprs_equal(shape, exprs_slice(builder->pool, ragged->shape, 0, axes)))
            return walk_over(ragged, axes);
    }
    return walk_shape(builder, operands[0]->ragged->count, shape);
}

void write_rows(const struct ragged *target, const struct walk *walk, lx_value *rows, enum op op, unsigned flags) {
    deposit_at(walk->frame, target->values, walk_indices(target, walk), rows, op, flags);
}

void assign_components(const struct ragged *target, lx_value *value, enum op op, unsigned flags) {
    value = value->ragged ? value : as_type(value, target->values->type);
    struct walk walk = common_walk(VALUES(make_ragged(*target), value), true);
    write_rows(target, &walk, read_rows(value, &walk, target->shape.count), op, flags);
}
