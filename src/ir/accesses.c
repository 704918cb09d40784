/* How a nest moves through memory. The schedules and the emitter must agree on it. */
#include "ir/loops.h"

#include <stdlib.h>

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

bool nest_writes(const struct nest *nest, int64_t buffer) {
    for (int i = 0; i < nest->stores.count; i++)
        if (nest->stores.items[i].buffer->id == buffer)
            return true;
    return false;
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

static bool find_division(struct expr *part, void *closure) {
    struct expr **variable = closure;
    if (*variable && (part->op == OP_QUOTIENT || part->op == OP_REMAINDER) && part->operands[0] == *variable)
        *variable = NULL;
    return part->uses & USES_DIVISION;
}

bool takes_apart(struct expr *expr, struct expr *variable) {
    expr_visit(expr, find_division, (void *)&variable);
    return !variable;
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
