#include "ir/polynomial.h"
#include "passes/schedule/schedule.h"

enum {
    FEWEST_LOOK_UPS = 512,   /* in a nest, to be worth a guard on the table's size */
    WIDE_INDEX_ENTRIES = 64, /* indices wider than the elements leave lanes idle */
};

struct search {
    struct speculation *speculation;
    const struct nest *nest;
    struct expr *variable;
};

/* The one term of an offset that moves with the variable, if that is loaded and counts elements. */
static struct expr *find_index(struct expr *offset, struct expr *variable, int size) {
    struct polynomial sum = as_polynomial(&offset);
    struct expr *index = NULL;
    for (int i = 0; i < sum.count; i++) {
        if (!expr_contains(sum.terms[i], variable))
            continue;
        if (index || sum.coefficients[i] != size || !(sum.terms[i]->uses & USES_LOAD))
            return NULL;
        index = sum.terms[i];
    }
    return index;
}

static struct expr *look_up(struct rewriter *rewriter, struct expr *load) {
    const struct search *search = rewriter->closure;
    if (load->op != OP_LOAD || nest_writes(search->nest, load->value))
        return load->uses & USES_LOAD && load->op != OP_IF && load->op != OP_LOAD ? NULL : load;
    int size = types[load->type].size, most = search->speculation->plan->table_entries[__builtin_ctz((unsigned)size)];
    struct expr *checked = find_index(load->operands[0], search->variable, size);
    if (!checked || checked->op != OP_CHECKED)
        return load;
    /* Every element of the indexed axis can be read, so its size bounds the table. */
    struct expr *length = checked->operands[1];
    struct expr *index = !checked->value && checked->operands[0]->low >= 0 ? checked->operands[0] : checked;
    struct expr *source = index->op == OP_CAST ? index->operands[0] : index;
    int64_t entries = estimate(search->speculation, length);
    bool bounded = index->high < entries;
    entries = bounded ? index->high + 1 : entries;
    struct expr *known = expr_int(load->pool, entries);
    if (entries < 2 || entries > most || (entries > WIDE_INDEX_ENTRIES && types[source->type].size > size) ||
        !(bounded ? speculate(search->speculation, expr_less_equal(known, length))
                  : speculate_exact(search->speculation, length)))
        return load;
    struct expr *start = expr_subtract(load->operands[0], expr_scale(checked, size));
    return expr_look_up(expr_rebuild(load->pool, load, &start),
                        expr_cast(expr_rewrite(rewriter, index), integer_type(size, false)), (int)entries);
}

void use_tables(struct speculation *speculation, struct nest *nest) {
    struct pool *pool = speculation->graph->pool;
    struct expr *points = expr_int(pool, 1);
    for (int i = 0; i < nest->loops.count; i++)
        points = expr_multiply(points, extent_of(nest->loops.items[i].variable));
    if (!nest->loops.count || (estimate(speculation, points) < FEWEST_LOOK_UPS && !speculation->plan->force_threads))
        return;
    const struct loop *loop = &nest->loops.items[nest->loops.count - 1];
    struct rewriter rewriter = {pool, look_up, &(struct search){speculation, nest, loop->variable}, {0}};
    if (can_vectorize(pool, nest, loop))
        *nest = nest_with(pool, nest, exprs_rewrite(&rewriter, nest_exprs(pool, nest)));
}
