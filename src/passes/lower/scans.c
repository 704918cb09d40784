/* Scans: each element is stored as the one before it combined with its own. */
#include "passes/lower/lowering.h"

struct buffer *lower_scan(struct lowering *lowering, struct node *scan) {
    struct pool *pool = lowering->pool;
    struct buffer *buffer = allocate(lowering, scan->type, scan->shape, "a scan");
    struct draft draft = draft_create(lowering);
    draft.nest.pinned = true;
    struct exprs at = draft_loops(&draft, scan->shape), before = exprs_slice(pool, at, 0, at.count);
    struct expr *place = at.items[scan->number], *value = element(&draft, scan->operands[0], at);
    struct expr *width = exprs_product(pool, exprs_slice(pool, scan->shape, scan->number + 1, at.count));
    for (int i = 0; i < draft.nest.loops.count; i++)
        draft.nest.loops.items[i].ordered = draft.nest.loops.items[i].variable == place;
    before.items[scan->number] = expr_offset(place, -1);
    if ((is_value(width, 1) || lowering->speculation->plan->device == LX_CUDA) && !is_constant(place))
        value = fold_from_first(scan->op, ORDER_RUNNING, place, expr_int(pool, 0), extent_of(place), value);
    else
        value = expr_if(expr_less(place, expr_int(pool, 1)), value,
                        fold_step(scan->op, expr_load_at(pool, buffer, before), value));
    draft_store(&draft, buffer, at, value);
    draft_launch(&draft, "scans");
    return buffer;
}

struct buffer *lower_segment_scan(struct lowering *lowering, struct node *scan) {
    struct pool *pool = lowering->pool;
    run_pending_checks(lowering);
    struct buffer *restarts = materialize(lowering, scan->operands[1], "where the segments of a scan start");
    struct buffer *buffer = allocate(lowering, scan->type, scan->shape, "a scan");
    struct expr *rows = scan->shape.items[0], *block = scan->number ? expr_int(pool, scan->number) : rows;
    struct expr *blocks = scan->number ? expr_quotient(expr_offset(rows, scan->number - 1), block) : expr_int(pool, 1);
    struct draft draft = draft_create(lowering);
    draft.nest.pinned = true;
    draft.conditional = 1;
    struct expr *first = expr_multiply(draft_loops(&draft, single(blocks)).items[0], block);
    struct expr *place = draft_loops(&draft, single(expr_min(block, rows))).items[0], *row = expr_add(first, place);
    if (loop_of(&draft, place))
        loop_of(&draft, place)->ordered = true;
    struct exprs rest = draft_loops(&draft, exprs_slice(pool, scan->shape, 1, scan->shape.count));
    struct exprs at = exprs_join(pool, single(row), rest);
    struct expr *value = element(&draft, scan->operands[0], at);
    struct expr *before = expr_load_at(pool, buffer, exprs_join(pool, single(expr_offset(row, -1)), rest));
    struct expr *running = expr_select(expr_load_at(pool, restarts, single(row)), value,
                                       expr_apply(scan->op, scan->type, before, value, NULL));
    draft.nest.condition = scan->number ? expr_less(row, rows) : NULL;
    draft_store(&draft, buffer, at, expr_if(expr_less(place, expr_int(pool, 1)), value, running));
    draft_launch(&draft, "scans segments");
    return buffer;
}
