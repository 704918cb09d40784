/* Stores that may meet. The points of the loops that decide the address are "writers", and each has a key for the
 * address. Plain stores go to the last writer with a key, which a hash table finds. Updates are atomic where order
 * cannot matter; otherwise the writers are sorted, and one thread makes all updates to an element, in order. */
#include "ir/polynomial.h"
#include "passes/schedule/gpu/gpu.h"

enum { FEW_WRITERS = 32 };

struct scatter {
    struct gpu *gpu;
    struct nest nest; /* with no loop ordered */
    struct exprs writers;
    struct expr *count, *number;
    struct expr *key, *range;
    struct buffer *target;
    struct expr *offset, *value; /* of the whole element, though it be complex */
};

static bool mentions_ordered(const struct nest *nest, struct expr *expr) {
    for (int i = 0; i < nest->loops.count; i++)
        if (nest->loops.items[i].ordered && expr_contains(expr, nest->loops.items[i].variable))
            return true;
    return false;
}

static bool order_mentioned(struct nest *nest, struct expr *expr) {
    bool changed = false;
    for (int i = 0; i < nest->loops.count; i++)
        if (!nest->loops.items[i].ordered && expr_contains(expr, nest->loops.items[i].variable))
            nest->loops.items[i].ordered = changed = true;
    return changed;
}

/* Orders loops until the others only add to the offset, and so cannot change which stores meet. */
static void order_writers(struct nest *nest, struct expr *offset) {
    struct polynomial sum = as_polynomial(&offset);
    if (nest->condition)
        order_mentioned(nest, nest->condition);
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < sum.count; i++)
            changed |= mentions_ordered(nest, sum.terms[i]) && order_mentioned(nest, sum.terms[i]);
    }
}

static void choose_key(struct scatter *scatter, const struct nest *nest) {
    struct pool *pool = scatter->gpu->pool;
    struct expr *zero = expr_int(pool, 0), *lowest = zero, *span = zero;
    struct exprs others = loop_variables(pool, nest, false), zeros = exprs_create(pool, others.count);
    for (int i = 0; i < zeros.count; i++)
        zeros.items[i] = zero;
    if (nest->owner && !mentions_ordered(nest, expr_replace(scatter->offset, nest->owner, fresh_index(pool))) &&
        substitute_in(nest->owner, others, zeros) == nest->owner) {
        scatter->key = nest->owner;
        scatter->range = nest->owner_size;
        return;
    }
    const struct buffer *target = scatter->target;
    for (int axis = 0; axis < target->shape.count; axis++) {
        struct expr *reach = expr_multiply(target->strides.items[axis], expr_offset(target->shape.items[axis], -1));
        lowest = expr_add(lowest, expr_min(reach, zero));
        span = expr_add(span, expr_max(reach, expr_scale(reach, -1)));
    }
    scatter->key =
        divided(expr_subtract(substitute_in(scatter->offset, others, zeros), lowest), types[target->type].size);
    scatter->range = expr_offset(divided(span, types[target->type].size), 1);
}

/* An expression, for the writer with a number. */
static struct expr *for_writer(const struct scatter *scatter, struct expr *expr, struct expr *number) {
    return substitute_in(expr, scatter->writers, point_at(NULL, scatter->writers, number));
}

static struct expr *has_no_successor(const struct scatter *scatter) {
    struct pool *pool = scatter->gpu->pool;
    struct expr *later = fresh_variable(scatter->count), *met = expr_carried(pool, LX_BOOL);
    struct expr *active = scatter->nest.condition ? for_writer(scatter, scatter->nest.condition, later) : NULL;
    struct expr *meets = and_then(active, expr_equal(for_writer(scatter, scatter->key, later), scatter->key));
    return expr_not(expr_reduce(ORDER_SEQUENTIAL, later, expr_offset(scatter->number, 1), scatter->count, met,
                                expr_bool(pool, false), expr_or(met, meets)));
}

/* Each slot of the table is a key and its last writer, both plus 1. Keys that all fit are their own slots. */
static struct expr *wins_slot(const struct scatter *scatter) {
    struct gpu *gpu = scatter->gpu;
    struct expr *room = expr_scale(scatter->count, 2),
                *size = expr_max(expr_min(room, scatter->range), expr_int(gpu->pool, 1));
    struct buffer *table = zeroed_scratch(gpu, LX_I64, expr_scale(size, 2), "a table of the last writer to each place");
    struct buffer *slots = gpu_scratch(gpu, LX_I64, scatter->count, "the slot of each writer");
    struct team team = team_start(gpu, scatter->count, 1, scatter->count);
    struct exprs writer = point_at(&team, scatter->writers, team.number);
    if (scatter->nest.condition)
        team = team_if(team, substitute_in(scatter->nest.condition, scatter->writers, writer));
    struct expr *key = let_value(&team, substitute_in(scatter->key, scatter->writers, writer)),
                *probe = fresh_index(gpu->pool);
    struct expr *hash = with_number(OP_MULTIPLY, expr_cast(key, LX_U64), (int64_t)0x9e3779b97f4a7c15U);
    hash = expr_cast(with_number(OP_SHIFT_RIGHT, hash, 16), LX_I64);
    struct expr *home =
        let_index(&team, expr_select(expr_less_equal(scatter->range, room), key, expr_remainder(hash, size)), size);

    struct statement *search = team_add(&team, (struct statement){STATEMENT_UNTIL, .name = probe});
    team.block = &search->body;
    struct expr *next = expr_add(home, probe), *tag = expr_offset(key, 1);
    struct expr *slot = expr_scale(expr_select(expr_less(next, size), next, expr_subtract(next, size)), 2);
    struct expr *held = update_item(&team, OP_EQUAL, item_store(table, slot, tag));
    search->value = expr_or(is_zero(held), expr_equal(held, tag));
    team = team_if(team, search->value);
    update_item(&team, OP_MAX, item_store(table, expr_offset(slot, 1), expr_offset(team.number, 1)));
    store_item(&team, slots, team.number, expr_offset(slot, 1));
    team_launch(&team);
    return expr_equal(item(table, item(slots, scatter->number)), expr_offset(scatter->number, 1));
}

static void store_last(struct scatter *scatter) {
    bool alike = true;
    for (int i = 0; i < scatter->writers.count; i++)
        alike &= !expr_contains(scatter->value, scatter->writers.items[i]);
    bool few = !alike && !scatter->gpu->speculation->plan->force_threads &&
               is_value(is_at_most(scatter->gpu, scatter->count, FEW_WRITERS), true);
    if (!alike)
        scatter->nest.condition =
            and_then(scatter->nest.condition, few ? has_no_successor(scatter) : wins_slot(scatter));
    launch_points(scatter->gpu, scatter->nest);
}

static bool may_be_atomic(const struct scatter *scatter, enum op op) {
    lx_type type = scatter->target->type;
    if (!op || op == OP_MULTIPLY || types[type].size < 4 || may_be_unaligned(scatter->gpu->program, scatter->target))
        return false;
    return is_integer(type) || (is_float(type) && op == OP_ADD && scatter->gpu->speculation->plan->float_atomics);
}

static void update_atomically(const struct scatter *scatter, struct step step) {
    struct gpu *gpu = scatter->gpu;
    struct nest nest = scatter->nest;
    nest.stores.count = 0;
    nest_store(&nest, scatter->target, scatter->offset, step.value);
    nest = normalize_nest(gpu->speculation, nest);
    struct exprs variables = loop_variables(gpu->pool, &nest, false);
    struct expr *points = count_points(gpu->pool, variables);
    struct team team = team_start(gpu, points, 1, points);
    struct nest point = nest_at(gpu->pool, &nest, variables, point_at(&team, variables, team.number));
    team = team_if(team, point.condition);
    update_item(&team, step.op, point.stores.items[0]);
    team_launch(&team)->kernel->nest = nest;
}

/* Writers that the condition leaves out get a key past the range, and so sort last. */
static struct sorted sort_writers(const struct scatter *scatter) {
    struct pool *pool = scatter->gpu->pool;
    struct keys keys = {expr_int(pool, 1), scatter->count, expr_int(pool, 0), fresh_variable(scatter->count),
                        .count = 1};
    struct expr *key =
        scatter->nest.condition ? expr_if(scatter->nest.condition, scatter->key, scatter->range) : scatter->key;
    keys.words[0] = for_writer(scatter, key, keys.place);
    keys.bits[0] = expr_int(pool, 8);
    for (int bits = 8; bits < 64; bits += 8) {
        struct expr *more = expr_less_equal(expr_int(pool, (int64_t)1 << bits), scatter->range);
        keys.bits[0] = expr_add(keys.bits[0], expr_scale(expr_cast(more, LX_I64), 8));
    }
    return sort_keys(scatter->gpu, &keys);
}

/* For the first of each run of equal keys, where it ends; for the rest, 0. */
static struct buffer *find_runs(const struct scatter *scatter, struct buffer *keys) {
    struct gpu *gpu = scatter->gpu;
    struct buffer *ends = gpu_scratch(gpu, LX_I64, scatter->count, "the ends of runs of equal indices");
    struct nest nest = empty_nest(gpu->pool);
    struct expr *at = add_loop(&nest, scatter->count), *key = item(keys, at), *probe = fresh_variable(scatter->count);
    struct expr *zero = expr_int(gpu->pool, 0), *before = item(keys, expr_max(expr_offset(at, -1), zero));
    struct expr *starts =
        expr_and(expr_or(is_zero(at), expr_less(before, key)), expr_less(expr_cast(key, LX_I64), scatter->range));
    struct expr *end = expr_partition_point(scatter->count, probe, expr_less_equal(item(keys, probe), key));
    add_item_store(&nest, ends, at, expr_if(starts, end, zero));
    launch_points(gpu, nest);
    return ends;
}

static void update_in_order(const struct scatter *scatter, struct expr *step, struct expr *carried) {
    struct gpu *gpu = scatter->gpu;
    struct sorted sorted = sort_writers(scatter);
    struct buffer *ends = find_runs(scatter, sorted.words);
    struct nest nest = empty_nest(gpu->pool);
    struct expr *first = add_loop(&nest, scatter->count), *at = fresh_variable(scatter->count),
                *end = item(ends, first);
    for (int i = 0; i < scatter->nest.loops.count; i++)
        if (!exprs_contain(scatter->writers, scatter->nest.loops.items[i].variable))
            insert_loop(gpu->pool, &nest, nest.loops.count, scatter->nest.loops.items[i]);
    struct expr *offset =
        for_writer(scatter, scatter->offset, expr_checked(item(sorted.places, first), scatter->count, false));
    step = for_writer(scatter, step, expr_checked(item(sorted.places, at), scatter->count, false));
    struct expr *fold =
        expr_reduce(ORDER_SEQUENTIAL, at, first, end, carried, expr_load(scatter->target, offset), step);
    struct expr *key = expr_cast(item(sorted.words, at), LX_I64);
    struct expr *run = expr_select(expr_less(key, scatter->range), key, expr_scale(expr_offset(at, 1), -1));
    nest_store(&nest, scatter->target, offset, fold_by_chunks(gpu, &nest, fold, run));
    nest.condition = expr_less(first, end);
    nest.pinned = true;
    launch_points(gpu, nest);
}

static void launch_writers(struct gpu *gpu, struct nest nest) {
    struct pool *pool = gpu->pool;
    const struct store *stores = nest.stores.items;
    struct scatter scatter = {gpu, .target = stores->buffer, .offset = stores->offset, .value = stores->value};
    if (is_complex(scatter.target->type))
        scatter.value = stores[0].value->op == OP_REAL && stores[1].value->op == OP_IMAG &&
                                stores[0].value->operands[0] == stores[1].value->operands[0]
                            ? stores[0].value->operands[0]
                            : expr_apply(OP_COMPLEX, scatter.target->type, stores[0].value, stores[1].value, NULL);
    nest = nest_with(pool, &nest, nest_exprs(pool, &nest));
    order_writers(&nest, scatter.offset);
    choose_key(&scatter, &nest);
    scatter.writers = loop_variables(pool, &nest, true);
    scatter.count = count_points(pool, scatter.writers);
    scatter.number = number_of(pool, scatter.writers);
    for (int i = 0; i < nest.loops.count; i++)
        nest.loops.items[i].ordered = false;
    nest.owner = NULL;
    scatter.nest = nest;

    struct expr *carried = expr_carried(pool, scatter.target->type);
    struct expr *step = expr_replace(scatter.value, expr_load(scatter.target, scatter.offset), carried);
    if (step == scatter.value)
        store_last(&scatter);
    else if (may_be_atomic(&scatter, step_of_fold(step, carried).op))
        update_atomically(&scatter, step_of_fold(step, carried));
    else
        update_in_order(&scatter, step, carried);
}

/* Elements that share only some of their bytes have no key in common, so one thread must store them. */
void launch_scatter(struct gpu *gpu, struct nest nest) {
    const struct buffer *target = nest.stores.items[0].buffer;
    struct expr *whole = expr_bool(gpu->pool, true);
    for (int axis = 0; may_be_unaligned(gpu->program, target) && axis < target->strides.count; axis++)
        whole = expr_and(whole, is_zero(modulo(target->strides.items[axis], types[target->type].size)));
    struct block *outer = gpu->block;
    if (branch(gpu, outer, expr_not(whole)))
        launch_points(gpu, nest);
    if (branch(gpu, outer, whole))
        launch_writers(gpu, nest);
    gpu->block = outer;
}
