#include "frontend/ragged/reduce.h"

#include "frontend/convert.h"
#include "frontend/elementwise.h"
#include "frontend/indexing.h"
#include "frontend/ragged/elementwise.h"
#include "frontend/ragged/views.h"
#include "frontend/reduce.h"
#include "frontend/storage.h"
#include "frontend/views.h"

/* In rows: of one element, and of more. */
enum { THIN_BLOCK = 4096, WIDE_BLOCK = 256 };

static struct expr *block_of(const lx_value *rows) {
    return fixed(rows->builder, rank_of(rows) == 1 ? THIN_BLOCK : WIDE_BLOCK);
}

static struct ragged unpermuted(const struct ragged *ragged, const int *order, int rank) {
    int back[LX_MAX_RANK] = {0}, count = 0;
    for (int axis = 0; axis < rank; axis++)
        for (int place = 0; place < ragged->shape.count; place++)
            if (order[place] == axis)
                back[count++] = place;
    return permute_components(ragged, back);
}

/* Lists the axes that have a step, those in `last` after the others, and then the dense ones. */
static void steps_first(const struct ragged *ragged, uint64_t last, int *order) {
    for (int group = 0, count = 0; group < 3; group++)
        for (int axis = 0; axis < ragged->shape.count; axis++)
            if (group == (!ragged->steps.items[axis] ? 2 : (int)(last >> axis & 1)))
                order[count++] = axis;
}

/* Row i of the result is the reduction of `length` rows from `begin` on. Both are for point i of the frame. */
static lx_value *reduce_runs(enum op op, const struct ragged *ragged, struct frame frame, struct expr *begin,
                             struct expr *length) {
    lx_graph *builder = frame.builder;
    lx_value *rows = ragged->values;
    struct expr *segment = ragged->segments ? column_of(evaluated(frame, ragged->segment), true) : NULL;
    struct expr *count = frame.shape.items[0], *block = block_of(rows);
    begin = column_of(evaluated(frame, begin), false);
    length = column_of(evaluated(frame, length), true);
    struct expr *blocks = expr_quotient(expr_offset(expr_add(length, block), -1), block);
    struct walk walk = walk_shape(builder, count, SHAPE(builder, blocks));
    struct expr *done = expr_multiply(walk.coordinates.items[0], block);
    lx_value *begins = rows_within(ragged, walk.frame, segment, expr_add(begin, done));
    lx_value *ends = evaluated(walk.frame, expr_add(begin, expr_min(expr_add(done, block), length)));
    lx_value *partial = reduce_segments(op, rows, begins, ends);
    frame = each_component(builder, count);
    begins = evaluated(frame, walk.begin);
    return reduce_segments(op, partial, begins, evaluated(frame, expr_add(walk.begin, blocks)));
}

/* Over the axes with a step from `kept` on, which are followed only by dense ones. */
static struct ragged reduce_rows(enum op op, struct ragged ragged, int kept) {
    lx_graph *builder = builder_of(&ragged);
    int axes = walked_axes(&ragged);
    if (kept == axes)
        return packed_copy(&ragged);
    const struct ragged *source = readable(&ragged);
    if (!ragged.total && source != &ragged && values_axis(source, axes) == 1)
        ragged = *source;
    if (!ragged.total && !(axes == kept + 1 && is_value(ragged.steps.items[kept], 1)))
        ragged = packed_copy(&ragged);
    struct exprs outer = exprs_slice(builder->pool, ragged.shape, 0, kept);
    struct walk walk = walk_shape(builder, ragged.count, outer);
    struct expr *length = exprs_product(builder->pool, exprs_slice(builder->pool, ragged.shape, kept, axes));
    struct expr *begin = indices_of(&ragged, walk.coordinates).items[0];
    return from_rows(&walk, reduce_runs(op, &ragged, walk.frame, begin, length));
}

struct ragged reduce_components(enum op op, const struct ragged *ragged, uint64_t axes) {
    int order[LX_MAX_RANK] = {0}, kept = 0, left = 0;
    uint64_t dense = 0;
    steps_first(ragged, axes, order);
    struct ragged result = permute_components(ragged, order);
    for (int place = 0; place < ragged->shape.count; place++) {
        int axis = order[place];
        bool goes = axes >> axis & 1;
        kept += !goes && ragged->steps.items[axis];
        dense |= goes && !ragged->steps.items[axis] ? axis_bit(values_axis(ragged, axis)) : 0;
        order[left] = axis;
        left += !goes;
    }
    result = reduce_rows(op, result, kept);
    struct walk walk = walk_over(&result, kept);
    result = from_rows(&walk, reduce_axes(op, result.values, dense));
    return unpermuted(&result, order, ragged->shape.count);
}

static lx_value *scan_blocks(enum op op, lx_value *rows, lx_value *restarts, int block) {
    struct node *operands[] = {contents(rows), contents(restarts)};
    struct node model = {NODE_SEGMENT_SCAN, .type = rows->type, .shape = rows->shape, .op = op, .number = block};
    model.count = COUNT(operands);
    model.operands = operands;
    return make_array(rows->builder, graph_add(rows->builder->graph, model));
}

/* Scans runs of rows, each of `length` from a row where `position` is 0. Blocks are scanned apart, and then the rows of
 * a run that came in from the block before are brought up to date. */
static lx_value *scan_runs(enum op op, lx_value *rows, const struct walk *walk) {
    lx_graph *builder = rows->builder;
    int last = walk->shape.count - 1;
    struct expr *block = block_of(rows), *zero = fixed(builder, 0), *position = walk->coordinates.items[last];
    lx_value *scanned = scan_blocks(op, rows, evaluated(walk->frame, expr_equal(position, zero)), (int)block->value);

    struct expr *seams = expr_quotient(at_least_zero(expr_offset(rows->shape.items[0], -1)), block);
    struct expr *seam = expr_multiply(expr_offset(axis_variable(0, seams), 1), block);
    struct frame frame = {builder, SHAPE(builder, seams), NULL};
    lx_value *ends = evaluated(each_component(builder, walk->count),
                               expr_add(walk->begin, exprs_product(builder->pool, walk->shape)));
    lx_value *starts = evaluated(frame, seam);
    frame.component = make_array(builder, graph_search(builder->graph, contents(ends), contents(starts), SEARCH_RIGHT));
    position = expr_at(position, SHAPE(builder, seam));
    lx_value *tails = fetch_at(frame, scanned, SHAPE(builder, expr_offset(seam, -1)));
    lx_value *carried = scan_blocks(op, tails, evaluated(frame, expr_less_equal(position, block)), 0);

    struct expr *behind = expr_min(expr_subtract(walk->shape.items[last], position), block);
    struct expr *size = column_of(evaluated(frame, expr_select(expr_equal(position, zero), zero, behind)), true);
    struct exprs dense = exprs_slice(builder->pool, rows->shape, 1, rank_of(rows));
    struct ragged heads = {
        scanned, seams, exprs_join(builder->pool, SHAPE(builder, size), dense),
        exprs_join(builder->pool, SHAPE(builder, fixed(builder, 1)), exprs_create(builder->pool, dense.count)),
        .start = column_of(starts, true)};
    assign_components(&heads, insert_axes(carried, axis_bit(1)), op, PUT_UNIQUE);
    return scanned;
}

struct ragged scan_components(enum op op, const struct ragged *ragged, int axis) {
    int order[LX_MAX_RANK] = {0};
    steps_first(ragged, axis_bit(axis), order);
    struct ragged result = permute_components(ragged, order);
    struct walk walk = walk_over(&result, walked_axes(&result));
    lx_value *rows = packed_copy(&result).values;
    rows = ragged->steps.items[axis] ? scan_runs(op, rows, &walk) : scan_axis(op, rows, values_axis(ragged, axis));
    result = from_rows(&walk, rows);
    result = unpermuted(&result, order, ragged->shape.count);
    return result.total ? result : packed_copy(&result);
}
