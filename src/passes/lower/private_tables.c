/* A scatter of many elements into few. Its indices are cut into chunks, each of which has a table of its own, and the
 * tables are then combined in order. The chunks depend on the sizes alone, so float sums do too. */
#include "passes/lower/lowering.h"

enum {
    MOST_CHUNKS = 32,
    CHUNK_POINTS = 1 << 15,
    POINT_BYTES = 24, /* what scattering one element is worth in memory traffic */
    TABLE_SHARE = 16, /* a chunk moves this many times the bytes of its table */
    LONGEST_ROW = 4,  /* threads share longer rows by owning them */
    TABLE_GAP = 128,  /* bytes, so that no two tables share a cache line */
    MARK_BITS = 32,
    MARKS_BYTES = 16, /* what combining that many is worth, since it takes a word at a time */
    STREAMS = 4,      /* a chunk takes its parts in turn, so that sorted indices do not wait on one element */
};

struct tables {
    struct node *put;
    enum op op; /* OP_NONE for a constant, whose tables have a bit for each row that it goes to */
    int axis;
    struct expr *chunks, *steps;
    struct buffer *buffer;
};

/* The number of elements that one point of the indices stands for, or NULL if chunks would change the result. */
static struct expr *row_length(const struct lowering *lowering, const struct tables *tables, const struct nest *nest) {
    const struct node *put = tables->put;
    struct exprs indices = put_index_shape(lowering->pool, put);
    if (!nest->owner || is_complex(put->type))
        return NULL;
    int ordered = 0;
    for (int i = 0; i < nest->loops.count; i++) {
        if (nest->loops.items[i].walk != WALK_RANGE)
            return NULL;
        ordered += nest->loops.items[i].ordered;
    }
    for (int axis = 0; axis < indices.count; axis++)
        ordered -= indices.items[axis]->high > 1;
    bool commutes = tables->op == OP_NONE
                        ? !(nest->stores.items[0].value->uses & USES_VARIABLE)
                        : identity_of(lowering->pool, tables->op, put->type) && !is_narrow_float(put->type) &&
                              (tables->op == OP_ADD || !rounds(tables->op, put->type));
    if (ordered || !commutes)
        return NULL;
    return exprs_product(lowering->pool, exprs_slice(lowering->pool, put->frame, put->count - 2, put->frame.count));
}

static struct expr *neutral(struct pool *pool, const struct tables *tables) {
    return tables->op == OP_NONE ? expr_constant(pool, LX_U32, 0)
                                 : neutral_element(pool, tables->op, tables->put->type);
}

/* The axes of the target that a table has. */
static struct exprs table_shape(struct pool *pool, const struct tables *tables) {
    const struct node *put = tables->put;
    return exprs_slice(pool, put->frame, 0, tables->op == OP_NONE ? put->count - 2 : put->frame.count);
}

static struct expr *table_length(struct pool *pool, const struct tables *tables) {
    struct expr *elements = exprs_product(pool, table_shape(pool, tables));
    return tables->op == OP_NONE ? expr_quotient(expr_offset(elements, MARK_BITS - 1), expr_int(pool, MARK_BITS))
                                 : elements;
}

static struct expr *flat_place(struct pool *pool, const struct tables *tables, struct exprs point) {
    struct exprs shape = table_shape(pool, tables);
    return offset_of(pool, exprs_slice(pool, point, 0, shape.count), contiguous_strides(pool, shape, 1));
}

static struct exprs pair(struct expr *first, struct expr *second) {
    return exprs_join(first->pool, single(first), single(second));
}

/* Whether each version of a function would cut a scatter into the same chunks, and so round alike. Only some can tell
 * that an axis is 1, or that an index which is computed from positions keeps points apart. */
static struct expr *all_versions_agree(struct lowering *lowering, struct node *put) {
    struct pool *pool = lowering->pool;
    struct draft draft = draft_create(lowering);
    draft.trusting = true;
    struct exprs shape = put_index_shape(pool, put);
    struct exprs indices = index_elements(&draft, put, shape, draft_loops(&draft, shape));
    for (int i = 0; i < indices.count; i++)
        if ((indices.items[i]->uses & (USES_VARIABLE | USES_LOAD)) == USES_VARIABLE)
            return expr_bool(pool, false);
    struct expr *agree = expr_bool(pool, true);
    for (int axis = 0; shape.count > 1 && axis < shape.count; axis++)
        agree = expr_and(agree, expr_less(expr_int(pool, 1), shape.items[axis]));
    return agree;
}

/* An even number, which may be 0; or NULL where it is known to be. */
static struct expr *count_chunks(struct lowering *lowering, const struct tables *tables, struct expr *row) {
    struct pool *pool = lowering->pool;
    const struct node *put = tables->put;
    struct exprs indices = put_index_shape(pool, put);
    struct expr *points = expr_multiply(exprs_product(pool, indices), row), *zero = expr_int(pool, 0);
    struct expr *chunks =
        expr_min(expr_quotient(indices.items[tables->axis], expr_int(pool, STREAMS)), expr_int(pool, MOST_CHUNKS));
    if (lowering->speculation->plan->force_threads && !is_float(put->type))
        return expr_min(chunks, expr_int(pool, 2));
    if (speculate(lowering->speculation, expr_less(points, expr_int(pool, 2 * CHUNK_POINTS))) ||
        speculate(lowering->speculation, expr_less(expr_int(pool, LONGEST_ROW), row)))
        return NULL;
    if (rounds(tables->op, put->type))
        chunks = expr_select(all_versions_agree(lowering, tables->put), chunks, zero);
    int entry = tables->op == OP_NONE ? MARKS_BYTES : types[put->type].size;
    struct expr *table = expr_offset(expr_scale(table_length(pool, tables), entry), TABLE_GAP);
    chunks = expr_min(chunks, expr_quotient(points, expr_int(pool, CHUNK_POINTS)));
    chunks = expr_min(chunks, expr_quotient(expr_scale(points, POINT_BYTES), expr_scale(table, TABLE_SHARE)));
    chunks = expr_scale(expr_quotient(expr_max(chunks, zero), expr_int(pool, 2)), 2);
    chunks = expr_select(expr_less(expr_int(pool, LONGEST_ROW), row), zero, chunks);
    return speculate(lowering->speculation, expr_equal(chunks, zero)) ? NULL : chunks;
}

static void clear_tables(struct lowering *lowering, struct tables *tables) {
    struct pool *pool = lowering->pool;
    struct expr *empty = neutral(pool, tables);
    struct expr *shape[] = {tables->chunks,
                            expr_offset(table_length(pool, tables), TABLE_GAP / types[empty->type].size)};
    tables->buffer = allocate(lowering, empty->type, (struct exprs){2, shape}, "a table for each chunk of a scatter");
    struct draft draft = draft_create(lowering);
    draft_store(&draft, tables->buffer, draft_loops(&draft, tables->buffer->shape), empty);
    draft_launch(&draft, "clears the tables of a scatter");
}

/* A row that is marked as a whole has only its first element visited. */
static struct exprs row_loops(struct draft *draft, const struct tables *tables) {
    const struct node *put = tables->put;
    struct exprs row = exprs_slice(draft->lowering->pool, put->frame, put->count - 2, put->frame.count);
    for (int axis = 0; tables->op == OP_NONE && axis < row.count; axis++)
        row.items[axis] = expr_min(row.items[axis], expr_int(draft->lowering->pool, 1));
    return draft_loops(draft, row);
}

/* Returns the value that is scattered. */
static struct expr *fill_tables(struct lowering *lowering, const struct tables *tables) {
    struct pool *pool = lowering->pool;
    struct node *put = tables->put;
    struct draft draft = draft_create(lowering);
    struct exprs shape = put_index_shape(pool, put);
    struct expr *chunk = draft_loops(&draft, (struct exprs){1, (struct expr *[]){tables->chunks}}).items[0], *value;
    int first = draft.nest.loops.count;
    draft.whole = shape.items[tables->axis];
    draft.is_first_part = true;
    shape = exprs_slice(pool, shape, 0, shape.count);
    shape.items[tables->axis] = tables->steps;
    struct exprs at = draft_loops(&draft, shape);
    struct expr *stream = draft_loops(&draft, (struct exprs){1, (struct expr *[]){expr_int(pool, STREAMS)}}).items[0];
    for (int i = first; i < draft.nest.loops.count; i++)
        draft.nest.loops.items[i].ordered = true;
    struct expr *part = expr_add(expr_scale(chunk, STREAMS), stream);
    draft.part = at.items[tables->axis] = expr_add(expr_multiply(part, tables->steps), at.items[tables->axis]);
    struct exprs rest = row_loops(&draft, tables);
    struct expr *place = flat_place(pool, tables, put_point(&draft, put, at, rest, &value));
    struct expr *term = put->op == OP_SUBTRACT ? expr_apply(OP_NEGATE, put->type, value, NULL, NULL) : value;
    if (tables->op == OP_NONE) {
        struct expr *bit = expr_and(expr_cast(place, LX_U32), expr_constant(pool, LX_U32, MARK_BITS - 1));
        term = expr_apply(OP_SHIFT_LEFT, LX_U32, expr_constant(pool, LX_U32, 1), bit, NULL);
        place = expr_apply(OP_SHIFT_RIGHT, LX_I64, place, expr_int(pool, __builtin_ctz(MARK_BITS)), NULL);
    }
    draft_store(&draft, tables->buffer, pair(chunk, place),
                fold_step(tables->op == OP_NONE ? OP_OR : tables->op,
                          expr_load_at(pool, tables->buffer, pair(chunk, place)), term));
    struct statement launch = draft_finish(&draft, "scatters each chunk into its table");
    settle_checks(&draft, &launch);
    struct statement *branch = emit(lowering, (struct statement){STATEMENT_IF, .value = launch.value});
    launch.value = expr_bool(pool, true);
    block_add(pool, &branch->body, launch);
    return value;
}

/* Filling the tables has checked the indices of the first `done` rows. */
static void check_other_rows(struct lowering *lowering, const struct tables *tables, struct expr *done) {
    struct node *put = tables->put;
    struct draft draft = draft_create(lowering);
    struct exprs at = index_loops(&draft, put, tables->axis, done);
    draft.part = at.items[tables->axis];
    draft.whole = put_index_shape(lowering->pool, put).items[tables->axis];
    struct expr *value;
    put_point(&draft, put, at, row_loops(&draft, tables), &value);
    if (draft.fused.count)
        draft_launch(&draft, "checks the indices that no chunk has");
    run_pending_checks(lowering);
}

static struct expr *total_at(struct draft *draft, const struct tables *tables, struct expr *place) {
    struct pool *pool = place->pool;
    struct expr *chunk = fresh_variable(tables->chunks), *empty = neutral(pool, tables),
                *total = expr_carried(pool, empty->type);
    struct expr *step = fold_step(tables->op == OP_NONE ? OP_OR : tables->op, total,
                                  expr_load_at(pool, tables->buffer, pair(chunk, place)));
    draft->nest.depth = tables->chunks;
    return expr_reduce(ORDER_SEQUENTIAL, chunk, expr_int(pool, 0), tables->chunks, total, empty, step);
}

static void launch_if_any_chunk(struct draft *draft, const struct tables *tables, const char *purpose) {
    draft->runs = expr_and(draft->runs, expr_less(expr_int(draft->lowering->pool, 0), tables->chunks));
    draft_launch(draft, purpose);
}

/* Whether any table has each bit. */
static struct buffer *spread_marks(struct lowering *lowering, const struct tables *tables) {
    struct pool *pool = lowering->pool;
    struct expr *words =
        expr_select(expr_less(expr_int(pool, 0), tables->chunks), table_length(pool, tables), expr_int(pool, 0));
    struct buffer *marks =
        allocate(lowering, LX_BOOL, single(expr_scale(words, MARK_BITS)), "the places that a scatter reaches");
    struct draft draft = draft_create(lowering);
    struct exprs at = draft_loops(&draft, pair(words, expr_int(pool, MARK_BITS)));
    struct expr *bit =
        expr_apply(OP_SHIFT_LEFT, LX_U32, expr_constant(pool, LX_U32, 1), expr_cast(at.items[1], LX_U32), NULL);
    struct expr *marked = expr_cast(expr_and(total_at(&draft, tables, at.items[0]), bit), LX_BOOL);
    draft_store(&draft, marks, single(expr_add(expr_scale(at.items[0], MARK_BITS), at.items[1])), marked);
    draft.nest.depth = expr_int(pool, 1); /* for each bit */
    launch_if_any_chunk(&draft, tables, "combines the tables of a scatter");
    return marks;
}

static void combine_tables(struct lowering *lowering, const struct tables *tables, struct buffer *target,
                           struct expr *value) {
    struct pool *pool = lowering->pool;
    struct buffer *marks = tables->op == OP_NONE ? spread_marks(lowering, tables) : NULL;
    struct draft draft = draft_create(lowering);
    struct exprs point = draft_loops(&draft, tables->put->frame), coordinates = map_at(pool, tables->put->map, point);
    struct expr *old = expr_load_at(pool, target, coordinates), *place = flat_place(pool, tables, point);
    draft_store(&draft, target, coordinates,
                marks ? expr_select(expr_load_at(pool, marks, single(place)), value, old)
                      : fold_step(tables->op, old, total_at(&draft, tables, place)));
    launch_if_any_chunk(&draft, tables, marks ? "assigns where a scatter reaches" : "combines the tables of a scatter");
}

struct expr *scatter_privately(struct lowering *lowering, struct node *put, const struct draft *plain, int *axis) {
    struct tables tables = {put, .op = put->op == OP_SUBTRACT ? OP_ADD : put->op};
    struct expr *row = row_length(lowering, &tables, &plain->nest);
    if (!row)
        return NULL;
    struct exprs indices = put_index_shape(lowering->pool, put);
    while (tables.axis < indices.count - 1 && indices.items[tables.axis]->high <= 1)
        tables.axis++;
    if (!indices.count || !(tables.chunks = count_chunks(lowering, &tables, row)))
        return NULL;
    /* A row is always left over, since a launch with nothing to do would make its checks the slow way. */
    tables.steps = expr_quotient(expr_offset(indices.items[tables.axis], -1),
                                 expr_scale(expr_max(tables.chunks, expr_int(lowering->pool, 1)), STREAMS));
    clear_tables(lowering, &tables);
    struct expr *value = fill_tables(lowering, &tables);
    struct expr *done = expr_scale(expr_multiply(tables.chunks, tables.steps), STREAMS);
    check_other_rows(lowering, &tables, done);
    combine_tables(lowering, &tables, plain->nest.stores.items[0].buffer, value);
    *axis = tables.axis;
    return done;
}
