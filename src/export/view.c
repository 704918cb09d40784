/* Nodes that are formulas over their axes. They are written at the coordinates that their user reads, which turns a
 * piecewise node into a Concat of parts that are each in range. */
#include "export/exporter.h"

struct reading {
    struct exprs shape, map;
    bool loose; /* the map may be out of range */
};

/* A comparison that holds on just one side of a point on one axis. */
struct boundary {
    struct exprs axes;
    struct expr *comparison, *point;
    int axis;
    bool holds_before;
};

static struct tensor read(struct exporter *exporter, struct node *source, struct reading reading);

static bool find_boundary(struct expr *part, void *closure) {
    struct boundary *boundary = closure;
    if (boundary->comparison || part->type != LX_BOOL)
        return false;
    bool orders = (part->op == OP_LESS || part->op == OP_LESS_EQUAL) && part->operands[0]->type == LX_I64;
    if (!orders || __builtin_popcountll(part->variables) != 1)
        return true;
    int axis = __builtin_ctzll(part->variables);
    struct expr *variable = boundary->axes.items[axis];
    /* The comparison is `excess < 0`. */
    struct expr *excess = expr_offset(expr_subtract(part->operands[0], part->operands[1]), -(part->op != OP_LESS));
    struct expr *slope = variable->op == OP_VARIABLE ? expr_slope(excess, variable) : NULL;
    if (!slope || (!is_value(slope, 1) && !is_value(slope, -1)))
        return false;
    struct expr *zero = expr_int(part->pool, 0), *start = expr_replace(excess, variable, zero);
    struct expr *point = is_value(slope, 1) ? expr_scale(start, -1) : expr_offset(start, 1);
    point = expr_min(expr_max(point, zero), variable->operands[0]);
    *boundary = (struct boundary){boundary->axes, part, point, axis, is_value(slope, 1)};
    return false;
}

static struct tensor read_pieces(struct exporter *exporter, struct node *node, struct expr *condition,
                                 struct reading reading);

static struct tensor read_side(struct exporter *exporter, struct node *node, struct expr *condition,
                               struct reading reading, const struct boundary *boundary, bool before) {
    struct pool *pool = exporter->pool;
    struct expr *size = before ? boundary->point : expr_subtract(reading.shape.items[boundary->axis], boundary->point);
    reading.shape = with_size(exporter, reading.shape, boundary->axis, size);
    struct exprs coordinates = map_identity(pool, reading.shape);
    if (!before)
        coordinates.items[boundary->axis] = expr_add(coordinates.items[boundary->axis], boundary->point);
    reading.map = map_at(pool, reading.map, coordinates);
    condition = expr_replace(condition, boundary->comparison, expr_bool(pool, before == boundary->holds_before));
    return read_pieces(exporter, node, expr_at(condition, coordinates), reading);
}

static struct tensor read_pieces(struct exporter *exporter, struct node *node, struct expr *condition,
                                 struct reading reading) {
    if (is_constant(condition))
        return read(exporter, node->operands[is_value(condition, false)], reading);
    struct boundary boundary = {.axes = map_identity(exporter->pool, reading.shape)};
    expr_visit(condition, find_boundary, &boundary);
    if (boundary.comparison) {
        struct tensor first = read_side(exporter, node, condition, reading, &boundary, true);
        return concat(exporter, boundary.axis,
                      TENSORS(first, read_side(exporter, node, condition, reading, &boundary, false)));
    }
    reading.loose = true;
    struct tensor first = read(exporter, node->operands[0], reading),
                  second = read(exporter, node->operands[1], reading);
    return APPLY(OP_SELECT, expression(exporter, condition, reading.shape.count), first, second);
}

static struct tensor read(struct exporter *exporter, struct node *source, struct reading reading) {
    for (; is_view(source); source = source->operands[0])
        reading.map = map_at(exporter->pool, view_map(exporter->graph, source), reading.map);
    if (source->kind == NODE_EMPTY)
        return fill(exporter, NUMBER(source->type, 0), reading.shape);
    if (source->kind == NODE_INDEX)
        return tabulate(exporter, expr_at(source->expr, reading.map), reading.shape);
    if (source->kind == NODE_PIECEWISE && !exporter->tensors[source->id].name)
        return read_pieces(exporter, source, expr_at(source->expr, reading.map), reading);
    return take(exporter, tensor_of(exporter, source), source->shape, reading.shape, reading.map, reading.loose);
}

struct tensor read_view(struct exporter *exporter, struct node *source, struct exprs shape, struct exprs map) {
    return read(exporter, source, (struct reading){shape, map, false});
}
