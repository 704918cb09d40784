/* Maps that must stay in range. The host tests their bounds, and only if that leaves a doubt is each point tested. */
#include "passes/claims/claims.h"

static const char FAULT[] = "a map reaches outside its array";

enum { MOST_PIECES = 256 }; /* whose bounds are tested */

/* The points of a shape. */
struct region {
    struct exprs axes;
    struct span box[LX_MAX_RANK];
};

static struct region whole_region(struct pool *pool, struct exprs shape) {
    struct region region = {.axes = map_identity(pool, shape)};
    for (int axis = 0; axis < shape.count; axis++)
        region.box[axis] = (struct span){expr_int(pool, 0), expr_offset(shape.items[axis], -1), true};
    return region;
}

static struct expr *lies_within(struct expr *low, struct expr *high, struct expr *size) {
    return expr_and(expr_less_equal(expr_int(size->pool, 0), low), expr_less(high, size));
}

static struct expr *fits_at_point(struct pool *pool, struct exprs map, struct exprs source) {
    struct expr *fits = is_sound(pool, map);
    for (int axis = 0; axis < map.count; axis++)
        fits = expr_and(fits, lies_within(map.items[axis], map.items[axis], source.items[axis]));
    return fits;
}

/* A condition that mentions no axis, under which a map fits throughout a region. Clears `*exact` unless the map fits
 * only then. */
static struct expr *fits_in_region(struct pool *pool, const struct region *region, struct exprs map,
                                   struct exprs source, bool *exact) {
    struct expr *fits = is_sound(pool, map);
    if (fits->uses & USES_VARIABLE)
        fits = expr_bool(pool, *exact = false);
    for (int axis = 0; axis < map.count; axis++) {
        if (is_value(lies_within(map.items[axis], map.items[axis], source.items[axis]), true))
            continue;
        struct span span = span_of(map.items[axis], region->axes, region->box);
        fits = expr_and(fits, span.low ? lies_within(span.low, span.high, source.items[axis]) : expr_bool(pool, false));
        *exact &= span.tight;
    }
    for (int axis = 0; axis < region->axes.count; axis++)
        fits = expr_or(fits, expr_less(region->box[axis].high, region->box[axis].low));
    return fits;
}

/* Tests each point, unless `known` holds. An axis that the test does not mention needs one step. */
static void demand_at_points(struct claims *claims, struct exprs shape, struct expr *fits, struct expr *known) {
    struct pool *pool = claims->pool;
    struct exprs tested = exprs_create(pool, shape.count + !shape.count), axes = map_identity(pool, shape);
    tested.items[0] = expr_int(pool, 1);
    for (int axis = 0; axis < shape.count; axis++) {
        bool moves = !is_constant(axes.items[axis]) && expr_contains(fits, axes.items[axis]);
        tested.items[axis] = moves ? shape.items[axis] : expr_min(shape.items[axis], expr_int(pool, 1));
    }
    tested.items[0] = expr_select(known, expr_int(pool, 0), tested.items[0]);
    struct expr *wrong = expr_not(expr_at(fits, map_identity(pool, tested)));
    if (!is_value(wrong, false))
        demand_none(claims, graph_index(claims->graph, tested, wrong), FAULT);
}

void demand_map(struct claims *claims, struct exprs shape, struct exprs map, struct exprs source) {
    struct region region = whole_region(claims->pool, shape);
    bool exact = true;
    struct expr *known = fits_in_region(claims->pool, &region, map, source, &exact);
    if (exact)
        demand(claims, known, FAULT);
    else if (!is_assured(claims, known))
        demand_at_points(claims, shape, fits_at_point(claims->pool, map, source), known);
}

/* Leaves out of a region what it can of the points where a condition is not `wanted`. */
static void narrow(struct region *region, struct expr *condition, bool wanted) {
    if (condition->op == OP_NOT)
        return narrow(region, condition->operands[0], !wanted);
    for (int i = 0; condition->op == (wanted ? OP_AND : OP_OR) && i < condition->count; i++)
        narrow(region, condition->operands[i], wanted);
    if (condition->op != OP_LESS || condition->operands[0]->type != LX_I64)
        return;
    struct expr *gap = expr_subtract(condition->operands[1], condition->operands[0]);
    struct expr *margin = wanted ? expr_offset(gap, -1) : expr_scale(gap, -1); /* is not negative */
    for (int axis = 0; axis < region->axes.count; axis++) {
        struct expr *variable = region->axes.items[axis];
        struct expr *after = expr_subtract(variable, margin), *before = expr_add(margin, variable);
        if (is_constant(variable))
            continue;
        if (!(after->uses & USES_VARIABLE))
            region->box[axis].low = expr_max(region->box[axis].low, after);
        if (!(before->uses & USES_VARIABLE))
            region->box[axis].high = expr_min(region->box[axis].high, before);
    }
}

struct piecing {
    struct claims *claims;
    struct table at_point;
    int pieces;
};

static bool is_piece(const struct piecing *piecing, const struct node *node) {
    return *table_at(&piecing->claims->pieces, node);
}

static struct expr *pieces_fit_in_region(struct piecing *piecing, const struct node *node, struct region region) {
    struct pool *pool = piecing->claims->pool;
    bool exact = false;
    if (is_view(node))
        return fits_in_region(pool, &region, view_map(piecing->claims->graph, node), node->operands[0]->shape, &exact);
    struct expr *fits = is_sound(pool, (struct exprs){1, (struct expr *[]){node->expr}});
    if (fits->uses & USES_VARIABLE || ++piecing->pieces > MOST_PIECES)
        return expr_bool(pool, false);
    for (int side = 0; side < 2; side++) {
        if (!is_piece(piecing, node->operands[side]))
            continue;
        struct region part = region;
        narrow(&part, node->expr, !side);
        fits = expr_and(fits, pieces_fit_in_region(piecing, node->operands[side], part));
    }
    return fits;
}

static struct expr *pieces_fit_at_point(struct piecing *piecing, const struct node *node) {
    struct pool *pool = piecing->claims->pool;
    void **known = table_at(&piecing->at_point, node);
    if (*known)
        return *known;
    if (is_view(node))
        return *known = fits_at_point(pool, view_map(piecing->claims->graph, node), node->operands[0]->shape);
    struct expr *sides[2];
    for (int side = 0; side < 2; side++)
        sides[side] = is_piece(piecing, node->operands[side]) ? pieces_fit_at_point(piecing, node->operands[side])
                                                              : expr_bool(pool, true);
    return *known = expr_and(is_sound(pool, (struct exprs){1, (struct expr *[]){node->expr}}),
                             expr_select(node->expr, sides[0], sides[1]));
}

void demand_pieces(struct claims *claims, const struct node *piecewise) {
    struct piecing piecing = {claims, {.arena = claims->graph->own}, 0};
    struct expr *known = pieces_fit_in_region(&piecing, piecewise, whole_region(claims->pool, piecewise->shape));
    if (!is_assured(claims, known))
        demand_at_points(claims, piecewise->shape, pieces_fit_at_point(&piecing, piecewise), known);
}
