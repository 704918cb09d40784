/* Finding at run time whether any index of an assignment repeats. Each point writes its number into a table, at the
 * place that it indexes. If all then find their own number there, none does. The table needs no clearing. */
#include "passes/lower/lowering.h"

enum { SHORTEST_ROW = 64, FEWEST_BYTES = 256 << 10 };

bool pays_to_find_repeats(struct lowering *lowering, const struct node *put, const struct buffer *buffer) {
    struct pool *pool = lowering->pool;
    const struct plan *plan = lowering->speculation->plan;
    int indices = put->count - 2;
    if (plan->device != LX_CPU || !indices || put->op != OP_NONE || put->flags || is_tangled(lowering, buffer))
        return false;
    struct expr *points = exprs_product(pool, put_index_shape(pool, put));
    struct expr *row = expr_scale(exprs_product(pool, exprs_slice(pool, put->frame, indices, put->frame.count)),
                                  types[put->type].size);
    struct expr *table = expr_scale(exprs_product(pool, exprs_slice(pool, put->frame, 0, indices)), sizeof(int32_t));
    struct expr *bytes = expr_multiply(points, row), *pays = expr_less(points, expr_int(pool, INT32_MAX));
    if (!plan->force_threads) {
        pays =
            expr_and(pays, expr_and(expr_less_equal(expr_int(pool, SHORTEST_ROW), row), expr_less_equal(table, bytes)));
        pays = expr_and(pays, expr_less_equal(expr_int(pool, FEWEST_BYTES), bytes));
    }
    return speculate(lowering->speculation, pays);
}

struct expr *find_repeats(struct lowering *lowering, struct node *put) {
    struct pool *pool = lowering->pool;
    struct exprs shape = put_index_shape(pool, put), none = {0};
    struct buffer *table = allocate(lowering, LX_I32, exprs_slice(pool, put->frame, 0, put->count - 2),
                                    "a table that shows whether indices repeat");
    struct buffer *found = allocate(lowering, LX_BOOL, none, NULL);
    struct draft clear = draft_create(lowering);
    draft_store(&clear, found, none, expr_bool(pool, false));
    draft_launch(&clear, "starts a search for repeated indices");
    for (int pass = 0; pass < 2; pass++) {
        struct draft draft = draft_create(lowering);
        struct exprs at = draft_loops(&draft, shape), place = index_elements(&draft, put, shape, at);
        struct expr *number = expr_cast(offset_of(pool, at, contiguous_strides(pool, shape, 1)), LX_I32);
        if (pass)
            draft.nest.condition = expr_not(expr_equal(expr_load_at(pool, table, place), number));
        draft_store(&draft, pass ? found : table, pass ? none : place, pass ? expr_bool(pool, true) : number);
        draft_launch(&draft, pass ? "looks for repeated indices" : "numbers the indices");
    }
    return expr_load_at(pool, found, none);
}
