#include "frontend/ragged/reshape.h"

#include "frontend/checks.h"
#include "frontend/concrete.h"
#include "frontend/shapes.h"
#include "frontend/views.h"

/* Axes [kept, old_end) of a component become [kept, new_end). Those on either side stay as they are. */
struct change {
    struct exprs shape;
    int kept, old_end, new_end;
    int inferred; /* the axis whose size is still to be found, or -1 */
};

static bool is_minus_one(lx_graph *builder, struct expr *size) {
    require_that(builder, expr_less_equal(fixed(builder, -1), size), LX_VALUE_ERROR, "invalid shape dimension %e",
                 size);
    if (!can_settle(builder, size))
        require_that(builder, expr_not(is_negative(size)), LX_VALUE_ERROR,
                     "a -1 in the shape of a ragged array must be known when it is compiled");
    return is_surely(builder, is_negative(size));
}

static struct change read_shape(const struct ragged *ragged, lx_value *shape) {
    lx_graph *builder = builder_of(ragged);
    struct exprs asked = as_integers(shape);
    if (!asked.count)
        fail(LX_VALUE_ERROR, "an empty shape is invalid for a ragged array, which keeps its batch axis");
    require_rank(asked.count);
    require_that(builder, is_positive(ragged->count), LX_VALUE_ERROR, "an empty batch cannot be reshaped");
    struct expr *batch = asked.items[0];
    require_that(builder, expr_less_equal(fixed(builder, -1), batch), LX_VALUE_ERROR, "invalid shape dimension %e",
                 batch);
    require_that(builder, expr_or(equals(batch, -1), expr_equal(batch, ragged->count)), LX_VALUE_ERROR,
                 "the batch size cannot change, from %e to %e", ragged->count, batch);
    struct change change = {exprs_slice(builder->pool, asked, 1, asked.count), .inferred = -1};
    for (int axis = 0; axis < change.shape.count; axis++) {
        struct expr **size = &change.shape.items[axis];
        if (!is_minus_one(builder, *size))
            *size = at_least_zero(*size);
        else if (axis < ragged->shape.count)
            *size = ragged->shape.items[axis];
        else if (change.inferred >= 0)
            fail(LX_VALUE_ERROR, "only one of the added dimensions can be inferred");
        else
            *size = fixed(builder, 1), change.inferred = axis;
    }
    return change;
}

static bool keeps(const struct ragged *ragged, const struct change *change, int old_axis, int new_axis) {
    struct expr *before = ragged->shape.items[old_axis], *after = change->shape.items[new_axis];
    return new_axis != change->inferred && is_surely(builder_of(ragged), expr_equal(before, after));
}

static void find_kept_axes(const struct ragged *ragged, struct change *change) {
    change->old_end = ragged->shape.count;
    change->new_end = change->shape.count;
    for (; change->kept < change->old_end && change->kept < change->new_end; change->kept++) {
        if (!keeps(ragged, change, change->kept, change->kept))
            break;
        change->shape.items[change->kept] = ragged->shape.items[change->kept];
    }
    while (change->kept < change->old_end && change->kept < change->new_end &&
           !ragged->steps.items[change->old_end - 1] && keeps(ragged, change, change->old_end - 1, change->new_end - 1))
        change->shape.items[--change->new_end] = ragged->shape.items[--change->old_end];
}

static bool moves_rows(const struct ragged *ragged, const struct change *change) {
    bool moves = false;
    for (int axis = change->kept; axis < change->old_end; axis++)
        moves |= ragged->steps.items[axis] != NULL;
    for (int axis = change->kept; axis < change->new_end; axis++)
        moves |= is_varying(change->shape.items[axis]);
    return moves;
}

/* Where the given sizes just use up those that do not vary, it is the product of the rest, and is seen to be so. */
static struct expr *inferred_size(lx_graph *builder, struct exprs before, struct expr *given) {
    struct expr *products[] = {fixed(builder, 1), fixed(builder, 1)};
    for (int axis = 0; axis < before.count; axis++) {
        struct expr **product = &products[is_varying(before.items[axis])];
        *product = expr_multiply(*product, before.items[axis]);
    }
    if (is_varying(products[1]) && is_surely(builder, expr_equal(products[0], given)))
        return products[1];
    return at_least_zero(expr_quotient(expr_multiply(products[0], products[1]), expr_max(given, fixed(builder, 1))));
}

static void fit_elements(const struct ragged *ragged, struct change *change) {
    lx_graph *builder = builder_of(ragged);
    struct pool *pool = builder->pool;
    struct exprs given = {change->new_end - change->kept, change->shape.items + change->kept};
    struct exprs before = exprs_slice(pool, ragged->shape, change->kept, change->old_end);
    struct expr *modest = is_modest_shape(pool, given), *others = exprs_product(pool, given);
    if (change->inferred >= 0) {
        struct expr *size = inferred_size(builder, before, others);
        change->shape.items[change->inferred] = as_column(builder, ragged->count, size);
    }
    struct expr *fits = expr_equal(exprs_product(pool, given), exprs_product(pool, before));
    for (int axis = 0; axis < change->kept && moves_rows(ragged, change); axis++)
        if (ragged->steps.items[axis])
            fits = expr_or(fits, equals(ragged->shape.items[axis], 0));
    struct verdict verdict = judge(each_component(builder, ragged->count), expr_and(modest, fits));
    require_that(builder, verdict.holds, LX_VALUE_ERROR,
                 "the shape is invalid for component %e: its number of elements does not fit", verdict.component);
}

static lx_value *reshape_values(lx_value *values, struct exprs shape, enum copying copying) {
    struct exprs strides;
    if (copying == COPY_NEVER)
        require_that(values->builder, reshaped_strides(values, shape, &strides), LX_VALUE_ERROR,
                     "the strides of the values do not allow this view; use reshape, which copies");
    return reshape_array(values, shape, copying);
}

static struct ragged change_dense_axes(const struct ragged *ragged, const struct change *change, enum copying copying) {
    struct pool *pool = builder_of(ragged)->pool;
    struct exprs middle = exprs_slice(pool, change->shape, change->kept, change->new_end);
    struct ragged result = *ragged;
    struct exprs shape = splice(pool, ragged->values->shape, values_axis(ragged, change->kept),
                                values_axis(ragged, change->old_end), middle);
    result.values = reshape_values(ragged->values, shape, copying);
    result.shape = change->shape;
    result.steps = splice(pool, ragged->steps, change->kept, change->old_end, exprs_create(pool, middle.count));
    result.source = NULL;
    return result;
}

/* The layout in which the dense axes among those that change step through rows too. Returns how many rows each old row
 * becomes. */
static struct expr *split_rows(struct ragged *ragged, const struct change *change) {
    struct pool *pool = builder_of(ragged)->pool;
    struct exprs steps = exprs_create(pool, ragged->steps.count);
    struct expr *rows = expr_int(pool, 1);
    for (int axis = change->old_end - 1; axis >= change->kept; axis--)
        if (!ragged->steps.items[axis]) {
            steps.items[axis] = rows;
            rows = expr_multiply(rows, ragged->shape.items[axis]);
        }
    for (int axis = 0; axis < steps.count; axis++)
        if (ragged->steps.items[axis])
            steps.items[axis] = expr_multiply(ragged->steps.items[axis], rows);
    ragged->steps = steps;
    ragged->segments = is_value(rows, 1) ? ragged->segments : NULL;
    ragged->start = expr_multiply(ragged->start, rows);
    ragged->first = ragged->total ? expr_multiply(ragged->first, rows) : NULL;
    ragged->total = ragged->total ? expr_multiply(ragged->total, rows) : NULL;
    return rows;
}

static lx_value *split_values(const struct ragged *ragged, const struct change *change, struct expr *rows,
                              enum copying copying) {
    lx_graph *builder = builder_of(ragged);
    lx_value *values = ragged->values;
    int begin = values_axis(ragged, change->kept), count = values_axis(ragged, change->old_end) - begin;
    for (int i = 0; i < count; i++)
        values = move_axis(values, begin + i, 1 + i);
    struct exprs flat = SHAPE(builder, expr_multiply(values->shape.items[0], rows));
    return reshape_values(values, splice(builder->pool, values->shape, 0, 1 + count, flat), copying);
}

static struct expr *settle_condition(struct rewriter *rewriter, struct expr *expr) {
    return expr->type != LX_BOOL ? expr : is_surely(rewriter->closure, expr) ? expr_bool(expr->pool, true) : NULL;
}

static struct ragged change_axes(const struct ragged *ragged, const struct change *change, enum copying copying) {
    lx_graph *builder = builder_of(ragged);
    struct pool *pool = builder->pool;
    if (!moves_rows(ragged, change))
        return change_dense_axes(ragged, change, copying);
    struct ragged result = *ragged;
    struct expr *rows = split_rows(&result, change);
    /* The rule for dense arrays, on an array of bytes that has the sizes and steps of a component. */
    lx_value component = {.builder = builder, .type = LX_U8};
    component.shape = exprs_slice(pool, result.shape, change->kept, change->old_end);
    component.layout.strides = exprs_slice(pool, result.steps, change->kept, change->old_end);
    struct exprs middle = exprs_slice(pool, change->shape, change->kept, change->new_end);
    struct exprs steps = contiguous_strides(pool, middle, 1);
    struct expr *viewable = ragged->total ? expr_bool(pool, true) : reshaped_strides(&component, middle, &steps);
    if (copying != COPY_NEVER)
        viewable = expr_rewrite(&(struct rewriter){pool, settle_condition, builder, {0}}, viewable);
    if (copying != COPY_NEVER && !is_value(viewable, true)) {
        struct ragged copy = packed_copy(ragged);
        return change_axes(&copy, change, copying);
    }
    for (int axis = 0; axis < change->kept; axis++)
        viewable = expr_or(viewable, equals(ragged->shape.items[axis], 0));
    struct verdict verdict = judge(each_component(builder, ragged->count), viewable);
    require_that(builder, verdict.holds, LX_VALUE_ERROR,
                 "the strides of component %e do not allow this view; use reshape, which copies", verdict.component);
    result.values = split_values(ragged, change, rows, copying);
    result.shape = change->shape;
    result.steps = splice(pool, result.steps, change->kept, change->old_end, steps);
    result.source = NULL;
    if (walked_axes(&result) != change->new_end || values_axis(&result, change->new_end) != 1)
        result.first = result.total = NULL;
    return result;
}

/* If the axes with a step at the end are unchanged, only dense ones change, and the rows need not be contiguous. */
static void keep_last_axes(const struct ragged *ragged, struct change *change) {
    struct pool *pool = builder_of(ragged)->pool;
    struct change narrow = *change;
    while (narrow.kept < narrow.old_end && narrow.kept < narrow.new_end &&
           ragged->shape.items[narrow.old_end - 1] == narrow.shape.items[narrow.new_end - 1])
        narrow.old_end--, narrow.new_end--;
    struct expr *before = exprs_product(pool, exprs_slice(pool, ragged->shape, narrow.kept, narrow.old_end));
    struct expr *after = exprs_product(pool, exprs_slice(pool, narrow.shape, narrow.kept, narrow.new_end));
    if (!ragged->total && !moves_rows(ragged, &narrow) && is_surely(builder_of(ragged), expr_equal(before, after)))
        *change = narrow;
}

struct ragged reshape_components(const struct ragged *ragged, lx_value *shape, enum copying copying) {
    struct change change = read_shape(ragged, shape);
    find_kept_axes(ragged, &change);
    fit_elements(ragged, &change);
    keep_last_axes(ragged, &change);
    struct ragged result = change_axes(ragged, &change, copying);
    if (ragged->source && !moves_rows(ragged, &change) && result.values->storage == ragged->values->storage) {
        struct ragged source = change_dense_axes(ragged->source, &change, COPY_IF_NEEDED);
        result.source = arena_copy(&builder_of(ragged)->arena, &source, sizeof source);
    }
    return result;
}
