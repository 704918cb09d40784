/* Assignments that read the array they assign to. Most need no copy of the whole value. */
#include "passes/lower/lowering.h"

enum { SHORTEST_RUN = 256 /* bytes: a stage that is filled in shorter runs wastes cache lines */ };

bool is_tangled(const struct lowering *lowering, const struct buffer *buffer) {
    return lowering->speculation->plan->kind == VERSION_OVERLAPPING && buffer->kind == BUFFER_ARGUMENT;
}

bool may_alias(const struct lowering *lowering, const struct buffer *a, const struct buffer *b) {
    return a == b || (is_tangled(lowering, a) && is_tangled(lowering, b));
}

struct expr *without_check(struct expr *index) {
    return index->op == OP_CHECKED && index->operands[0]->low >= 0 ? index->operands[0] : index;
}

bool reveals(struct expr *index, struct expr *variable) {
    index = without_check(index);
    struct expr *slope = index->type == LX_I64 && !is_constant(variable) ? expr_slope(index, variable) : NULL;
    return slope && is_constant(slope) && slope->value &&
           !(expr_subtract(index, expr_multiply(slope, variable))->uses & USES_VARIABLE);
}

static bool is_hazard(const struct draft *draft, struct read read, const struct target *target) {
    if (!may_alias(draft->lowering, read.buffer, target->buffer))
        return false;
    if (is_tangled(draft->lowering, read.buffer))
        return true;
    bool safe = target->injective && exprs_equal(read.coordinates, target->coordinates);
    for (int axis = 0; !safe && axis < read.coordinates.count; axis++) {
        struct expr *from = read.coordinates.items[axis], *to = target->coordinates.items[axis];
        bool both_move = from->uses & to->uses & USES_VARIABLE;
        safe = from->high < to->low || to->high < from->low ||
               (!both_move && (proves_less(from, to) || proves_less(to, from)));
    }
    return !safe;
}

bool has_hazard(const struct draft *draft, int first, const struct target *target) {
    for (int i = first; i < draft->reads.count; i++)
        if (is_hazard(draft, draft->reads.items[i], target))
            return true;
    return false;
}

enum direction { BEHIND = 1, AHEAD = 2, ANYWHERE = BEHIND | AHEAD };

/* Which other steps of a loop may store what a step reads. */
static unsigned read_direction(struct speculation *speculation, struct read read, const struct target *target,
                               struct expr *variable) {
    for (int axis = 0; axis < read.coordinates.count; axis++) {
        struct expr *to = target->coordinates.items[axis], *zero = expr_int(to->pool, 0);
        struct expr *gap = expr_subtract(read.coordinates.items[axis], to), *slope = expr_slope(to, variable);
        if (!reveals(to, variable) || gap->uses & (USES_VARIABLE | USES_LOAD))
            continue;
        if (gap == zero)
            return 0;
        gap = slope ? expr_multiply(gap, slope) : NULL;
        if (gap && speculate(speculation, expr_less_equal(zero, gap)))
            return AHEAD;
        if (gap && speculate(speculation, expr_less_equal(gap, zero)))
            return BEHIND;
    }
    return ANYWHERE;
}

static bool stage_loops(struct draft *draft, const struct target *target, const unsigned *directions) {
    struct lowering *lowering = draft->lowering;
    struct nest *nest = &draft->nest;
    struct expr *points = expr_int(lowering->pool, 1),
                *run = expr_int(lowering->pool, types[target->buffer->type].size);
    struct expr *last = target->coordinates.items[target->coordinates.count - 1];
    for (int i = 0; i < nest->loops.count; i++) {
        struct expr *variable = nest->loops.items[i].variable;
        if (directions[i])
            points = expr_multiply(points, extent_of(variable));
        else if (nest->loops.items[i].ordered)
            return false;
        else if (expr_contains(last, variable))
            run = expr_max(run,
                           expr_min(expr_multiply(run, extent_of(variable)), expr_int(lowering->pool, SHORTEST_RUN)));
    }
    if (!hope(lowering->speculation,
              expr_less_equal(expr_multiply(points, run), expr_int(lowering->pool, STAGE_BYTES))))
        return false;
    for (int i = 0; i < nest->loops.count; i++)
        nest->loops.items[i].staged = directions[i];
    nest->stage = add_stage(lowering->program);
    return true;
}

bool avoid_hazards(struct draft *draft, const struct target *target) {
    struct lowering *lowering = draft->lowering;
    struct nest *nest = &draft->nest;
    if (lowering->speculation->plan->device != LX_CPU || is_tangled(lowering, target->buffer) || nest->condition)
        return false;
    unsigned *directions = NEW(lowering->arena, unsigned, nest->loops.count);
    int crossed = 0, last = 0;
    for (int i = 0; i < nest->loops.count; i++) {
        if (nest->loops.items[i].walk != WALK_RANGE)
            return false;
        for (int k = 0; k < draft->reads.count; k++)
            if (is_hazard(draft, draft->reads.items[k], target))
                directions[i] |=
                    read_direction(lowering->speculation, draft->reads.items[k], target, nest->loops.items[i].variable);
        if (directions[i])
            crossed++, last = i;
    }
    if (!crossed) /* only the point that reads an element stores to it */
        return true;
    if (crossed > 1 || directions[last] == ANYWHERE || !target->injective)
        return stage_loops(draft, target, directions);
    struct expr *variable = nest->loops.items[last].variable;
    if (directions[last] == BEHIND)
        *nest = nest_replace(nest, variable, expr_subtract(expr_offset(extent_of(variable), -1), variable));
    nest->loops.items[last].ordered = nest->loops.items[last].reads_ahead = true;
    return true;
}
