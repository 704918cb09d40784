/* Sorts. The runtime does most. Many short rows go through a fixed network of exchanges instead, a vector of rows at a
 * time. */
#include "passes/lower/lowering.h"

enum { LONGEST_NETWORK = 32, MOST_EXCHANGES = 128, MOST_KEPT = 16, MANY_ROWS = 256 };

struct entry {
    struct expr *key, *position;
};

static struct expr *last_size(const struct node *node) {
    return node->shape.items[node->shape.count - 1];
}

/* Keys that are equal stay as they are. */
static void exchange(struct entry *low, struct entry *high) {
    struct entry a = *low, b = *high;
    struct expr *swaps = sorts_before(b.key, a.key);
    bool is_real = is_float(a.key->type);
    *low = (struct entry){is_real ? expr_select(swaps, b.key, a.key) : expr_min(a.key, b.key),
                          expr_select(swaps, b.position, a.position)};
    *high = (struct entry){is_real ? expr_select(swaps, a.key, b.key) : expr_max(a.key, b.key),
                           expr_select(swaps, a.position, b.position)};
}

/* Each element sinks into the `kept` lowest so far, past neighbours only, which keeps the sort stable. */
static void run_network(struct entry *entries, int length, int kept) {
    for (int next = 1; next < length; next++) {
        int at = next < kept ? next : kept;
        entries[at] = entries[next];
        for (; at > 0; at--)
            exchange(&entries[at - 1], &entries[at]);
    }
}

static bool suits_network(struct lowering *lowering, const struct node *sort, int64_t length, int64_t kept) {
    struct speculation *speculation = lowering->speculation;
    struct expr *rows =
        exprs_product(lowering->pool, exprs_slice(lowering->pool, sort->shape, 0, sort->shape.count - 1));
    return speculation->plan->device == LX_CPU && !is_complex(sort->operands[0]->type) && length <= LONGEST_NETWORK &&
           kept > 0 && kept <= MOST_KEPT && kept * (length - kept) + kept * (kept - 1) / 2 <= MOST_EXCHANGES &&
           (estimate(speculation, rows) >= MANY_ROWS || speculation->plan->force_threads) &&
           speculate_exact(speculation, last_size(sort->operands[0])) && speculate_exact(speculation, last_size(sort));
}

static struct buffer *sort_by_network(struct lowering *lowering, struct node *sort, int length, int kept) {
    struct pool *pool = lowering->pool;
    struct node *source = sort->operands[0];

    struct buffer *buffer = allocate(lowering, sort->type, sort->shape, "a sort");
    struct draft draft = draft_create(lowering);
    struct exprs rows = exprs_slice(pool, sort->shape, 0, sort->shape.count - 1), row = draft_loops(&draft, rows);
    struct entry entries[LONGEST_NETWORK];
    for (int i = 0; i < length; i++) {
        struct expr *value = element(&draft, source, exprs_join(pool, row, single(expr_int(pool, i))));
        entries[i].key = expr_cast(value, working_type(value->type));
        entries[i].position = expr_constant(pool, integer_type(types[entries[i].key->type].size, false), i);
    }
    run_network(entries, length, kept);
    struct expr *start = offset_of(pool, row, contiguous_strides(pool, rows, kept * types[sort->type].size));
    for (int i = 0; i < kept; i++)
        nest_store(&draft.nest, buffer, expr_offset(start, i * types[sort->type].size),
                   expr_cast(sort->flags & SORT_POSITIONS ? entries[i].position : entries[i].key, sort->type));
    draft_launch(&draft, "sorts short rows");
    return buffer;
}

struct buffer *lower_sort(struct lowering *lowering, struct node *sort) {
    struct pool *pool = lowering->pool;
    int64_t length = estimate(lowering->speculation, last_size(sort->operands[0]));
    int64_t kept = estimate(lowering->speculation, last_size(sort));
    if (suits_network(lowering, sort, length, kept))
        return sort_by_network(lowering, sort, (int)length, (int)kept);
    struct buffer *keys = materialize(lowering, sort->operands[0], "the keys of a sort");
    struct buffer *buffer = allocate(lowering, sort->type, sort->shape, "a sort");
    struct expr *sizes[] = {exprs_product(pool, exprs_slice(pool, sort->shape, 0, sort->shape.count - 1)),
                            last_size(sort->operands[0]), last_size(sort)};
    emit(lowering, (struct statement){STATEMENT_SORT, .buffer = buffer, .source = keys,
                                      .values = exprs_join(pool, (struct exprs){COUNT(sizes), sizes}, sort->map),
                                      .number = (int)(sort->flags & SORT_POSITIONS)});
    return buffer;
}
