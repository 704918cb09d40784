#include "ir/loops.h"

#include "ir/intern.h"

#include <stdlib.h>

struct buffer *add_stage(struct program *program) {
    struct buffer *stage = NEW(program->pool->arena, struct buffer, 1);
    *stage = (struct buffer){BUFFER_STAGE, program->buffers.count, LX_U8, .result = -1};
    PUSH(program->pool->arena, program->buffers, stage);
    return stage;
}

struct statement *block_add(struct pool *pool, struct block *block, struct statement model) {
    struct statement *statement = arena_copy(pool->arena, &model, sizeof model);
    PUSH(pool->arena, *block, statement);
    return statement;
}

struct expr *fresh_variable(struct expr *extent) {
    return expr_variable(extent->pool->variables++, extent);
}

struct expr *fresh_index(struct pool *pool) {
    return fresh_variable(expr_int(pool, MAX_ELEMENTS + 1));
}

static struct expr *build(enum op op, lx_type type, int64_t payload, int count, struct expr **operands) {
    return expr_rebuild(operands[0]->pool, &(struct expr){op, type, .count = count, .value = payload}, operands);
}

struct expr *expr_load(const struct buffer *buffer, struct expr *offset) {
    if (!is_complex(buffer->type))
        return build(OP_LOAD, buffer->type, buffer->id, 1, &offset);
    lx_type part = part_type(buffer->type);
    struct expr *second = expr_offset(offset, types[part].size);
    return expr_apply(OP_COMPLEX, buffer->type, build(OP_LOAD, part, buffer->id, 1, &offset),
                      build(OP_LOAD, part, buffer->id, 1, &second), NULL);
}

struct expr *expr_load_at(struct pool *pool, const struct buffer *buffer, struct exprs coordinates) {
    return expr_load(buffer, offset_of(pool, coordinates, buffer->strides));
}

struct expr *expr_checked(struct expr *index, struct expr *size, bool checks) {
    if (index->type != LX_U64)
        index = expr_cast(index, LX_I64);
    if (!checks && index->low >= 0 && !(index->uses & USES_LOAD))
        return expr_cast(index, LX_I64);
    return build(OP_CHECKED, LX_I64, checks, 2, (struct expr *[]){index, size});
}

struct expr *expr_if(struct expr *condition, struct expr *a, struct expr *b) {
    if (!((a->uses | b->uses) & (USES_LOAD | USES_CHECK)))
        return expr_select(condition, a, b);
    return build(OP_IF, a->type, 0, 3, (struct expr *[]){condition, a, b});
}

struct expr *expr_look_up(struct expr *first, struct expr *index, int entries) {
    return build(OP_LOOK_UP, first->type, entries, 2, (struct expr *[]){first, index});
}

struct expr *expr_ahead(struct expr *value, struct expr *load) {
    return build(OP_AHEAD, value->type, 0, 2, (struct expr *[]){value, load});
}

struct expr *store_target(struct store store) {
    return build(OP_LOAD, store.value->type, store.buffer->id, 1, &store.offset);
}

struct expr *expr_carried(struct pool *pool, lx_type type) {
    return expr_intern(pool, (struct expr){OP_CARRIED, type, .value = pool->variables++});
}

struct expr *expr_reduce(enum reduce_order order, struct expr *variable, struct expr *begin, struct expr *end,
                         struct expr *carried, struct expr *initial, struct expr *step) {
    if (is_constant(variable))
        return expr_if(expr_less(begin, end), expr_replace(step, carried, initial), initial);
    return build(OP_REDUCE, step->type, order, 6, (struct expr *[]){variable, begin, end, carried, initial, step});
}

struct expr *expr_pack(struct expr *variable, struct expr *begin, struct expr *end, struct expr *bit) {
    if (is_constant(variable))
        return expr_cast(bit, LX_U64);
    return build(OP_PACK, LX_U64, 0, 4, (struct expr *[]){variable, begin, end, bit});
}

int pack_lanes(const struct expr *pack) {
    struct exprs loads = exprs_loads(pack->pool, (struct exprs){1, &pack->operands[PACK_BIT]});
    bool light = loads.count <= 2;
    for (int i = 0; i < loads.count; i++) {
        struct expr *offset = loads.items[i]->operands[0], *variable = pack->operands[REDUCE_VARIABLE];
        lx_type type = loads.items[i]->type;
        light &= !expr_contains(offset, variable) || (types[type].size < 8 && access_step(offset, variable, type) == 1);
    }
    return light ? 64 : 16;
}

/* Builds the answer a bit at a time, highest first. There is no branch, so many searches can share a vector. */
struct expr *expr_partition_point(struct expr *count, struct expr *place, struct expr *holds) {
    struct pool *pool = count->pool;
    struct expr *as_float = expr_apply(OP_BITCAST, LX_I64, expr_cast(count, LX_F64), NULL, NULL);
    struct expr *exponent = expr_apply(OP_SHIFT_RIGHT, LX_I64, as_float, expr_int(pool, 52), NULL);
    struct expr *bits = expr_max(expr_offset(exponent, -1022), expr_int(pool, 0));
    struct expr *round = fresh_variable(expr_int(pool, 64)), *found = expr_carried(pool, LX_I64);
    struct expr *shift = expr_offset(expr_subtract(bits, round), -1);
    struct expr *probe =
        expr_min(expr_add(found, expr_apply(OP_SHIFT_LEFT, LX_I64, expr_int(pool, 1), shift, NULL)), count);
    struct expr *passes = is_constant(place) ? holds : expr_replace(holds, place, expr_offset(probe, -1));
    struct expr *zero = expr_int(pool, 0);
    return expr_reduce(ORDER_SEQUENTIAL, round, zero, bits, found, zero, expr_select(passes, probe, found));
}

void nest_store(struct nest *nest, struct buffer *buffer, struct expr *offset, struct expr *value) {
    struct arena *arena = value->pool->arena;
    if (!is_complex(value->type)) {
        PUSH(arena, nest->stores, (struct store){buffer, offset, value});
        return;
    }
    lx_type part = part_type(value->type);
    nest_store(nest, buffer, offset, expr_apply(OP_REAL, part, value, NULL, NULL));
    nest_store(nest, buffer, expr_offset(offset, types[part].size), expr_apply(OP_IMAG, part, value, NULL, NULL));
}

struct exprs nest_exprs(struct pool *pool, const struct nest *nest) {
    struct exprs all = {0};
    for (int i = 0; i < nest->checks.count; i++)
        PUSH(pool->arena, all, nest->checks.items[i]);
    if (nest->condition)
        PUSH(pool->arena, all, nest->condition);
    if (nest->owner)
        PUSH(pool->arena, all, nest->owner);
    for (int i = 0; i < nest->stores.count; i++) {
        PUSH(pool->arena, all, nest->stores.items[i].offset);
        PUSH(pool->arena, all, nest->stores.items[i].value);
    }
    return all;
}

struct nest nest_with(struct pool *pool, const struct nest *nest, struct exprs exprs) {
    struct nest copy = *nest;
    struct expr **next = exprs.items;
    copy.loops.count = copy.checks.count = copy.stores.count = 0;
    for (int i = 0; i < nest->loops.count; i++)
        PUSH(pool->arena, copy.loops, nest->loops.items[i]);
    for (int i = 0; i < nest->checks.count; i++)
        PUSH(pool->arena, copy.checks, *next++);
    copy.condition = nest->condition ? *next++ : NULL;
    copy.owner = nest->owner ? *next++ : NULL;
    for (int i = 0; i < nest->stores.count; i++, next += 2)
        PUSH(pool->arena, copy.stores, (struct store){nest->stores.items[i].buffer, next[0], next[1]});
    return copy;
}

struct nest nest_replace(const struct nest *nest, struct expr *from, struct expr *to) {
    return nest_with(from->pool, nest, exprs_replace(nest_exprs(from->pool, nest), from, to));
}

void exprs_visit(struct pool *pool, struct exprs list, bool (*visit)(struct expr *part, void *closure), void *closure) {
    struct table seen = {.arena = pool->arena};
    for (int i = 0; i < list.count; i++)
        expr_visit_new(&seen, list.items[i], visit, closure);
}

bool exprs_contain(struct exprs list, struct expr *part) {
    for (int i = 0; i < list.count; i++)
        if (expr_contains(list.items[i], part))
            return true;
    return false;
}

static bool collect_load(struct expr *part, void *loads) {
    if (part->op == OP_LOAD)
        PUSH(part->pool->arena, *(struct exprs *)loads, part);
    return part->uses & USES_LOAD;
}

struct exprs exprs_loads(struct pool *pool, struct exprs list) {
    struct exprs loads = {0};
    exprs_visit(pool, list, collect_load, &loads);
    return loads;
}

struct exprs nest_accesses(struct pool *pool, const struct nest *nest) {
    struct exprs all = exprs_loads(pool, nest_exprs(pool, nest));
    for (int i = 0; i < nest->stores.count; i++)
        PUSH(pool->arena, all, store_target(nest->stores.items[i]));
    return all;
}

static bool find_indexing(struct expr *part, void *found) {
    *(bool *)found |= part->op == OP_CHECKED || part->op == OP_REDUCE || part->op == OP_LOOK_UP ||
                      (part->op == OP_LOAD && part->operands[0]->uses & USES_LOAD);
    return !*(bool *)found;
}

bool is_speculable(struct expr *expr) {
    bool found = false;
    expr_visit(expr, find_indexing, &found);
    return !found;
}

int access_step(struct expr *offset, struct expr *variable, lx_type type) {
    struct expr *slope = expr_slope(offset, variable);
    int size = types[type].size;
    if (!slope || !is_constant(slope) || slope->value % size || llabs(slope->value / size) > LARGEST_STEP)
        return 0;
    return (int)(slope->value / size);
}

bool is_narrowed_ramp(struct expr *expr, struct expr *variable) {
    if (expr->op != OP_CAST || !is_integer(expr->type) || types[expr->type].size == 8 ||
        expr->operands[0]->type != LX_I64)
        return false;
    struct expr *slope = expr_slope(expr->operands[0], variable);
    return slope && is_constant(slope);
}

bool interleaved_stores(const struct store *stores, int count, int at, int step, int *members) {
    int size = types[stores[at].value->type].size, found[2 * LARGEST_STEP + 1] = {0};
    for (int i = 0; i < count; i++) {
        struct expr *gap = expr_subtract(stores[i].offset, stores[at].offset);
        if (stores[i].buffer == stores[at].buffer && is_constant(gap) && gap->value % size == 0 &&
            llabs(gap->value / size) < step)
            found[LARGEST_STEP + gap->value / size] = i + 1;
    }
    int lowest = LARGEST_STEP;
    while (found[lowest - 1])
        lowest--;
    for (int i = 0; i < step; i++)
        if ((members[i] = found[lowest + i] - 1) < 0)
            return false;
    return step > 1 && !found[lowest + step];
}
