#include "frontend/join.h"

#include "frontend/checks.h"
#include "frontend/convert.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "frontend/views.h"

lx_value *piecewise(struct expr *condition, lx_value *a, lx_value *b) {
    if (is_constant(condition))
        return detached(condition->value ? a : b, LX_KIND_ARRAY);
    struct node *first = contents(a);
    return make_array(a->builder, graph_piecewise(a->builder->graph, condition, first, contents(b)));
}

lx_value *following(lx_value *array, struct expr *end) {
    struct expr *count = array->shape.items[0], *next = expr_offset(axis_variable(0, count), 1);
    return piecewise(expr_less(next, count), remap_axis(array, 0, count, next),
                     make_indexed(array->builder, array->shape, end));
}

/* With more parts of unknown size, finding the part for each element would cost more than fusion saves. */
enum { MAX_FUSED_PARTS = 8 };
/* With more parts of any size, one kernel would be too long. They are then stored a run at a time. */
enum { MAX_PARTS = 64, RUN_OF_PARTS = 16 };

struct joining {
    lx_value *const *arrays;
    struct exprs starts, shape;
    int axis;
};

/* Halving keeps the depth of the graph, and the tests made for each element, logarithmic. */
static lx_value *join_range(const struct joining *joining, int begin, int end) {
    struct exprs map = map_identity(joining->arrays[0]->builder->pool, joining->shape);
    struct expr *position = map.items[joining->axis];
    if (end - begin == 1) {
        lx_value *array = joining->arrays[begin];
        bool single = is_value(array->shape.items[joining->axis], 1);
        map.items[joining->axis] =
            single ? fixed(array->builder, 0) : expr_subtract(position, joining->starts.items[begin]);
        return remap(array, joining->shape, map);
    }
    int middle = (begin + end) / 2;
    lx_value *first = join_range(joining, begin, middle);
    return piecewise(expr_less(position, joining->starts.items[middle]), first, join_range(joining, middle, end));
}

/* `starts` has one more item than there are arrays: the size of the whole. */
static struct joining plan_joining(int count, lx_value *const *arrays, int axis) {
    lx_graph *builder = arrays[0]->builder;
    struct exprs starts = exprs_create(builder->pool, count + 1);
    starts.items[0] = fixed(builder, 0);
    for (int i = 0; i < count; i++)
        starts.items[i + 1] = expr_add(starts.items[i], arrays[i]->shape.items[axis]);
    return (struct joining){arrays, starts, resized(arrays[0]->shape, axis, starts.items[count]), axis};
}

static lx_value *store_runs(const struct joining *joining, int count, int length) {
    lx_graph *builder = joining->arrays[0]->builder;
    lx_value *result = make_array(builder, graph_empty(builder->graph, joining->arrays[0]->type, joining->shape));
    for (int i = 0, axis = joining->axis; i < count; i += length) {
        int parts = count - i < length ? count - i : length;
        struct joining run = plan_joining(parts, joining->arrays + i, axis);
        run.shape = resized(joining->shape, axis, run.shape.items[axis]);
        store_whole(slice_axis(result, axis, joining->starts.items[i], run.shape.items[axis]),
                    join_range(&run, 0, parts));
    }
    return detached(result, LX_KIND_ARRAY);
}

lx_value *join_arrays(int count, lx_value *const *arrays, int axis) {
    struct joining joining = plan_joining(count, arrays, axis);
    int unknown = 0;
    for (int i = 0; i < count; i++)
        unknown += !is_constant(arrays[i]->shape.items[axis]);
    if (unknown > MAX_FUSED_PARTS)
        return store_runs(&joining, count, 1);
    return count > MAX_PARTS ? store_runs(&joining, count, RUN_OF_PARTS) : join_range(&joining, 0, count);
}

lx_value *concatenate(int count, lx_value *const *arrays, int64_t axis, lx_type type) {
    lx_graph *builder = arrays[0]->builder;
    struct exprs first = arrays[0]->shape;
    if (first.count == 0)
        fail(LX_VALUE_ERROR, "zero-dimensional arrays cannot be concatenated");
    int along = normal_axis(axis, first.count);
    lx_value **parts = NEW(&builder->arena, lx_value *, count);
    for (int i = 0; i < count; i++) {
        struct exprs shape = arrays[i]->shape;
        if (shape.count != first.count)
            fail(LX_VALUE_ERROR,
                 "all the input arrays must have same number of dimensions, but the array at index 0 has %d and the "
                 "array at index %d has %d",
                 first.count, i, shape.count);
        require_that(
            builder, shapes_match(builder, first, resized(shape, along, first.items[along])), LX_VALUE_ERROR,
            "all the input array dimensions except for the concatenation axis must match exactly, but the array "
            "at index 0 has shape %S and the array at index %d has shape %S",
            first, i, shape);
        parts[i] = as_type(arrays[i], type);
    }
    return join_arrays(count, parts, along);
}
