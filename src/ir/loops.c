#include "ir/loops.h"

#include "ir/intern.h"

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
        index = expr_cast(index, size->type);
    if (!checks && index->low >= 0 && !(index->uses & USES_LOAD))
        return expr_cast(index, size->type);
    return build(OP_CHECKED, size->type, checks, 2, (struct expr *[]){index, size});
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

/* Builds the answer a bit at a time, highest first. There is no branch, so many searches can share a vector. */
struct expr *expr_lowest_bit(struct expr *bits) {
    struct expr *less = expr_apply(OP_SUBTRACT, LX_U64, bits, expr_constant(bits->pool, LX_U64, 1), NULL);
    return expr_cast(expr_apply(OP_POPCOUNT, LX_U64, expr_and(less, expr_not(bits)), NULL, NULL), LX_I64);
}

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
