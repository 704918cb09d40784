/* Assignments: where they go, which of their loops are independent, and when a copy must come first. */
#include "passes/lower/lowering.h"

static bool reads_buffer(struct lowering *lowering, const struct node *node, const struct buffer *buffer, int walk) {
    struct state *state = state_of(lowering, node);
    if (state->buffer)
        return may_alias(lowering, state->buffer, buffer);
    if (state->walked == walk || node->kind == NODE_NONZERO || node->kind == NODE_COUNT)
        return false;
    state->walked = walk;
    for (int i = 0; i < node->count; i++)
        if (reads_buffer(lowering, node->operands[i], buffer, walk))
            return true;
    return false;
}

static bool has_distinct_indices(const struct node *put, struct exprs index_shape) {
    bool distinct = put->flags & PUT_UNIQUE;
    for (int i = 1; i < put->count - 1 && index_shape.count == 1; i++) {
        const struct node *index = put->operands[i];
        bool permutes = index->kind == NODE_NONZERO || (index->kind == NODE_SORT && index->flags & SORT_POSITIONS);
        distinct |= permutes && exprs_equal(index->shape, index_shape);
    }
    return distinct;
}

/* Whether the indices together tell the value of a variable: through one of them, or as its quotient and remainder. */
static bool determine(struct speculation *speculation, struct exprs indices, struct expr *variable) {
    for (int i = 0; i < indices.count && !is_constant(variable); i++) {
        struct expr *index = without_check(indices.items[i]);
        if (index == variable ||
            (variable->op == OP_VARIABLE && (reveals(index, variable) || ring_start(speculation, index, variable))))
            return true;
        if (index->op == OP_REMAINDER && index->operands[0] == variable &&
            !(index->operands[1]->uses & USES_VARIABLE) &&
            determine(speculation, exprs_slice(index->pool, indices, 0, i),
                      expr_quotient(variable, index->operands[1])))
            return true;
    }
    return false;
}

/* Marks the first `count` loops, those over the indices, as ordered where two of their points may meet. */
static bool order_loops(struct draft *draft, int count, struct exprs indices) {
    struct speculation *speculation = draft->lowering->speculation;
    bool injective = true;
    for (int i = 0; i < count; i++) {
        struct loop *loop = &draft->nest.loops.items[i];
        loop->ordered = !determine(speculation, indices, loop->variable) &&
                        !(loop->walk == WALK_MASK && determine(speculation, indices, loop->companion));
        injective &= !loop->ordered;
    }
    return injective;
}

struct exprs index_elements(struct draft *draft, struct node *put, struct exprs shape, struct exprs at) {
    struct pool *pool = draft->lowering->pool;
    struct exprs indices = exprs_create(pool, put->count - 2);
    for (int i = 0; i < indices.count; i++) {
        struct node *index = put->operands[i + 1];
        struct exprs coordinates = broadcast_coordinates(pool, index, shape, at);
        if (put->flags & INDICES_EXACT) {
            indices.items[i] = exact_index(draft, index, coordinates);
            continue;
        }
        if (!(put->flags & PUT_DROP)) {
            indices.items[i] = checked_index(draft, index, coordinates, put->frame.items[i]);
            continue;
        }
        struct expr *value = indices.items[i] = expr_cast(element(draft, index, coordinates), LX_I64);
        struct expr *inside =
            expr_and(expr_less_equal(expr_int(pool, 0), value), expr_less(value, put->frame.items[i]));
        draft->nest.condition = draft->nest.condition ? expr_and(draft->nest.condition, inside) : inside;
        draft->nest.clips = true;
    }
    return indices;
}

/* Where nothing needs to know how many elements a mask selects, tests it at each position instead of walking it. */
static void test_mask_in_place(struct draft *draft, int at, const struct target *target) {
    struct lowering *lowering = draft->lowering;
    struct loop loop = draft->nest.loops.items[at];
    struct node *mask = *table_at(&draft->walked, loop.variable);
    if (state_of(lowering, mask)->bits.words || draft->nest.condition || is_constant(loop.companion))
        return;
    struct exprs exprs = nest_exprs(lowering->pool, &draft->nest);
    bool irregular = draft->nest.checks.count || draft->nest.stores.items[0].offset->uses & USES_LOAD;
    for (int i = 0; i < exprs.count; i++)
        irregular |= !is_speculable(exprs.items[i]);
    if (irregular || exprs_contain(exprs, loop.variable))
        return;
    int first = draft->reads.count;
    draft->elements = (struct table){.arena = lowering->arena}; /* so that each read is seen again */
    draft->conditional++;
    struct expr *selected = element(draft, mask, exprs_slice(lowering->pool, (struct exprs){1, &loop.companion}, 0, 1));
    draft->conditional--;
    if (has_hazard(draft, first, target))
        return;
    draft->nest.condition = selected;
    draft->nest.speculable = true;
    draft->nest.loops.items[at] = (struct loop){loop.companion, .ordered = loop.ordered};
}

/* Threads can still share ordered loops: each takes the stores to its own part of one indexed axis. */
static void choose_owner(struct draft *draft, const struct node *put, struct exprs indices) {
    const struct speculation *speculation = draft->lowering->speculation;
    struct nest *nest = &draft->nest;
    for (int i = 0; i < indices.count; i++) {
        struct expr *size = put->frame.items[i];
        if (indices.items[i]->uses & USES_VARIABLE &&
            (!nest->owner || estimate(speculation, size) > 8 * estimate(speculation, nest->owner_size))) {
            nest->owner = indices.items[i];
            nest->owner_size = size;
        }
    }
}

struct exprs put_point(struct draft *draft, struct node *put, struct exprs at, struct exprs rest, struct expr **value) {
    struct pool *pool = draft->lowering->pool;
    struct node *source = put->operands[put->count - 1];
    struct exprs index_shape = put_index_shape(pool, put), indices = index_elements(draft, put, index_shape, at);
    struct exprs shape = exprs_join(pool, index_shape, exprs_slice(pool, put->frame, indices.count, put->frame.count));
    draft->conditional += draft->nest.condition != NULL;
    *value = element(draft, source, broadcast_coordinates(pool, source, shape, exprs_join(pool, at, rest)));
    return exprs_join(pool, indices, rest);
}

struct exprs index_loops(struct draft *draft, const struct node *put, int axis, struct expr *done) {
    struct pool *pool = draft->lowering->pool;
    struct exprs whole = put_index_shape(pool, put), shape = exprs_slice(pool, whole, 0, whole.count);
    if (done)
        shape.items[axis] = expr_max(expr_subtract(whole.items[axis], done), expr_int(pool, 0));
    struct exprs at = draft_loops(draft, shape);
    if (done)
        at.items[axis] = expr_add(at.items[axis], done);
    return at;
}

/* `axis` and `done` are as for index_loops. Returns false if the value reads what is being overwritten. */
static bool draft_put(struct draft *draft, struct node *put, struct buffer *buffer, int axis, struct expr *done) {
    struct pool *pool = draft->lowering->pool;
    struct exprs whole = put_index_shape(pool, put), at = index_loops(draft, put, axis, done);
    int indexing = draft->nest.loops.count;
    struct exprs rest = draft_loops(draft, exprs_slice(pool, put->frame, put->count - 2, put->frame.count));
    struct expr *stored;
    struct exprs point = put_point(draft, put, at, rest, &stored),
                 indices = exprs_slice(pool, point, 0, put->count - 2);
    struct target target = {buffer, map_at(pool, put->map, point), false};
    target.injective = draft->distinct || has_distinct_indices(put, whole) || order_loops(draft, indexing, indices);
    bool hazard = has_hazard(draft, 0, &target);
    if (put->op != OP_NONE)
        stored = expr_apply(put->op, put->type, expr_load_at(pool, buffer, target.coordinates), stored, NULL);
    draft_store(draft, buffer, target.coordinates, stored);
    if (hazard)
        return put->op == OP_NONE && !draft->distinct && avoid_hazards(draft, &target);
    for (int i = 0; i < draft->nest.loops.count; i++) {
        draft->nest.loops.items[i].ordered |= is_tangled(draft->lowering, buffer);
        if (draft->nest.loops.items[i].walk == WALK_MASK)
            test_mask_in_place(draft, i, &target);
    }
    if (!target.injective && !is_tangled(draft->lowering, buffer))
        choose_owner(draft, put, indices);
    return true;
}

/* The memory of the base, with nothing left that needs its old contents; or NULL if it may not be written. */
static struct buffer *take_over_base(struct lowering *lowering, struct node *put) {
    struct node *base = put->operands[0];
    int parameter = state_of(lowering, put)->parameter;
    struct buffer *buffer =
        parameter >= 0 ? lowering->program->buffers.items[parameter] : state_of(lowering, base)->buffer;
    if (parameter < 0 && (!buffer || buffer->kind != BUFFER_ALLOCATED || buffer->results))
        return NULL;
    protect_readers(lowering, base);
    for (int other = 0; is_tangled(lowering, buffer) && other < lowering->graph->parameters.count; other++)
        if (other != parameter && state_of(lowering, lowering->versions[other])->buffer->kind == BUFFER_ARGUMENT &&
            !(lowering->graph->parameters.items[other]->flags & (LX_WEAK | LX_SCALAR)))
            protect_readers(lowering, lowering->versions[other]);
    return buffer;
}

/* Updates rows in place if their indices turn out not to repeat. Returns when the value must be copied first. */
static struct expr *assign_if_distinct(struct lowering *lowering, struct node *put, struct buffer *buffer) {
    struct draft draft = draft_create(lowering);
    draft.distinct = true;
    if (!pays_to_find_repeats(lowering, put, buffer) || !draft_put(&draft, put, buffer, 0, NULL))
        return expr_bool(lowering->pool, true);
    struct expr *repeats = find_repeats(lowering, put);
    draft.runs = expr_and(draft.runs, expr_not(repeats));
    draft_launch(&draft, "assigns in place, if no index repeats");
    return repeats;
}

/* Copies a value that reads what its assignment overwrites. Returns when the assignment is still to be made. */
static struct expr *copy_value(struct lowering *lowering, struct node *put, struct buffer *buffer) {
    struct node *value = put->operands[put->count - 1];
    struct expr *needed = assign_if_distinct(lowering, put, buffer);
    const char *reason = is_constant(needed) ? "a value that reads elements which its assignment overwrites"
                                             : "a value that reads what it overwrites, used only if indices repeat";
    /* Nothing else uses the value, or it would have been protected from the assignment already. */
    state_of(lowering, value)->buffer = copy_if(lowering, value, reason, needed);
    return needed;
}

static struct expr *assign_first_rows(struct lowering *lowering, struct node *put, struct buffer *buffer, int *axis) {
    struct draft trial = draft_create(lowering);
    trial.trusting = true;
    bool may_pay = put->count > 2 && lowering->speculation->plan->device == LX_CPU &&
                   !reads_buffer(lowering, put->operands[put->count - 1], buffer, ++lowering->walks);
    return may_pay && draft_put(&trial, put, buffer, 0, NULL) ? scatter_privately(lowering, put, &trial, axis) : NULL;
}

void lower_put(struct lowering *lowering, struct node *put) {
    struct buffer *base = take_over_base(lowering, put);
    struct buffer *buffer = base ? base : copy_of(lowering, put->operands[0], state_of(lowering, put)->stored);
    for (int i = 1; i < put->count - 1; i++)
        if (reads_buffer(lowering, put->operands[i], buffer, ++lowering->walks))
            snapshot(lowering, put->operands[i], "indices that read the array they assign to");
    int axis = 0;
    struct expr *done = assign_first_rows(lowering, put, buffer, &axis);
    if (base)
        run_pending_checks(lowering);
    struct draft draft = draft_create(lowering);
    if (!draft_put(&draft, put, buffer, axis, done)) {
        struct expr *needed = copy_value(lowering, put, buffer);
        done = assign_first_rows(lowering, put, buffer, &axis);
        draft = draft_create(lowering);
        draft.runs = needed;
        if (!draft_put(&draft, put, buffer, axis, done))
            fail(LX_INTERNAL_ERROR, "an assignment reads what it overwrites");
    }
    if (done && speculate(lowering->speculation, expr_less(expr_int(lowering->pool, 0), done)))
        draft.nest.owner = NULL; /* little is left */
    draft_launch(&draft,
                 draft.nest.stage ? "assigns in place, a block at a time through the stack" : "assigns in place");
    state_of(lowering, put)->buffer = buffer;
    lowering->assignments++;
    if (buffer->kind == BUFFER_ARGUMENT)
        lowering->versions[buffer->id] = put;
}
