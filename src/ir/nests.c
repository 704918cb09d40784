/* The expressions of a nest, taken out and put back. */
#include "ir/loops.h"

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

bool exprs_contain(struct exprs list, struct expr *part) {
    for (int i = 0; i < list.count; i++)
        if (expr_contains(list.items[i], part))
            return true;
    return false;
}
