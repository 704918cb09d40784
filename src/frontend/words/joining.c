/* Joining arrays, and taking them apart. */
#include "frontend/slices.h"
#include "frontend/words/prelude.h"

enum { MAX_PIECES = 1 << 16 };

/* A new list of the arrays in a sequence, which is not empty. */
static lx_value *arrays_of(lx_value *sequence) {
    sequence = as_sequence(sequence);
    if (sequence->count == 0)
        fail(LX_VALUE_ERROR, "need at least one array to concatenate");
    return make_sequence(sequence->builder, LX_KIND_LIST, sequence->count, sequence->items);
}

static lx_value *join_as_asked(const struct call *call, lx_value *arrays, int64_t axis) {
    lx_value *casting = named(call, "casting");
    lx_type type = as_dtype(named(call, "dtype"), common_type(arrays->count, arrays->items));
    for (int i = 0; casting && i < arrays->count; i++)
        require_cast(call->builder, arrays->items[i]->type, type, as_casting(casting));
    return concatenate(arrays->count, arrays->items, axis, type);
}

static lx_value *concatenate_word(const struct call *call) {
    lx_value *arrays = arrays_of(call->variant ? TUPLE(call->builder, call->at[0], call->at[1]) : call->at[0]);
    lx_value *axis = named(call, "axis");
    for (int i = 0; i < arrays->count; i++)
        arrays->items[i] = is_none(axis) ? flattened(as_array(arrays->items[i])) : as_array(arrays->items[i]);
    return join_as_asked(call, arrays, is_none(axis) ? 0 : concrete_int(axis));
}

static lx_value *stack(const struct call *call) {
    lx_value *arrays = arrays_of(call->at[0]);
    struct exprs shape = as_array(arrays->items[0])->shape;
    int axis = as_axis(call->at[1], shape.count + 1);
    for (int i = 0; i < arrays->count; i++) {
        lx_value *array = as_array(arrays->items[i]);
        require_that(call->builder, shapes_match(call->builder, shape, array->shape), LX_VALUE_ERROR,
                     "all input arrays must have the same shape, not %S and %S", shape, array->shape);
        arrays->items[i] = insert_axes(view_of(array, shape, map_identity(call->builder->pool, shape)), axis_bit(axis));
    }
    return join_as_asked(call, arrays, axis);
}

enum direction { HORIZONTAL = 1, VERTICAL, DEPTHWISE, COLUMNS };

static lx_value *as_column(lx_value *array) {
    return rank_of(array) < 2 ? reverse_axes(with_rank(array, 2)) : array;
}

static int axis_of(enum direction direction, int rank) {
    return direction == VERTICAL ? 0 : direction == DEPTHWISE ? 2 : rank > 1;
}

static lx_value *stack_towards(const struct call *call) {
    static const char *const raising[] = {NULL, "np.atleast_1d", "np.atleast_2d", "np.atleast_3d"};
    lx_value *arrays = arrays_of(call->at[0]);
    for (int i = 0; i < arrays->count; i++)
        arrays->items[i] = call->variant == COLUMNS ? as_column(as_array(arrays->items[i]))
                                                    : WORD(raising[call->variant], arrays->items[i]);
    return join_as_asked(call, arrays, axis_of(call->variant, rank_of(arrays->items[0])));
}

static int nesting_of(const lx_value *blocks) {
    if (blocks->kind == LX_KIND_LIST && blocks->count == 0)
        fail(LX_VALUE_ERROR, "a list of blocks cannot be empty");
    return blocks->kind == LX_KIND_LIST ? 1 + nesting_of(blocks->items[0]) : 0;
}

/* Joins the blocks of each list along the axis that is as far from the last as the list is deep. */
static lx_value *join_blocks(lx_value *blocks, int nesting) {
    if (blocks->kind == LX_KIND_TUPLE)
        fail(LX_TYPE_ERROR, "only lists can be used to arrange blocks");
    if (nesting_of(blocks) != nesting)
        fail(LX_VALUE_ERROR, "List depths are mismatched");
    if (nesting == 0)
        return copy_of(blocks);
    lx_value *parts = arrays_of(blocks);
    int rank = nesting;
    for (int i = 0; i < parts->count; i++) {
        parts->items[i] = join_blocks(parts->items[i], nesting - 1);
        rank = rank_of(parts->items[i]) > rank ? rank_of(parts->items[i]) : rank;
    }
    for (int i = 0; i < parts->count; i++)
        parts->items[i] = with_rank(parts->items[i], rank);
    return concatenate(parts->count, parts->items, -nesting, common_type(parts->count, parts->items));
}

static lx_value *block(const struct call *call) {
    return join_blocks(call->at[0], nesting_of(call->at[0]));
}

/* The numbers that a slice stands for in np.r_ and np.mgrid. An imaginary step is a count. */
static lx_value *slice_numbers(lx_value *slice) {
    lx_value **parts = slice->items, *start = is_none(parts[0]) ? make_int(slice->builder, 0) : parts[0];
    if (is_numeric(parts[2]) && is_complex(parts[2]->type))
        return WORD("np.linspace", start, parts[1], WORD("int", WORD("abs", WORD("np.imag", parts[2]))));
    return WORD("np.arange", start, parts[1], parts[2]);
}

static lx_value *subscripts_of(lx_value *key) {
    return key->kind == LX_KIND_TUPLE ? arrays_of(key) : make_sequence(key->builder, LX_KIND_LIST, 1, &key);
}

static lx_value *join_subscripts(const struct call *call) {
    lx_value *items = subscripts_of(call->at[0]);
    for (int i = 0; i < items->count; i++)
        items->items[i] =
            items->items[i]->kind == LX_KIND_SLICE ? slice_numbers(items->items[i]) : as_operand(items->items[i]);
    lx_type type = common_type(items->count, items->items);
    for (int i = 0; i < items->count; i++) {
        lx_value *array = with_rank(as_type(items->items[i], type), 1);
        items->items[i] = call->variant == COLUMNS ? as_column(array) : array;
    }
    return concatenate(items->count, items->items, call->variant == COLUMNS ? -1 : 0, type);
}

static lx_value *grid_of_subscripts(const struct call *call) {
    lx_value *items = subscripts_of(call->at[0]);
    for (int i = 0; i < items->count; i++) {
        if (items->items[i]->kind != LX_KIND_SLICE)
            fail(LX_TYPE_ERROR, "a grid takes slices, not '%s'", python_type_name(items->items[i]));
        items->items[i] = slice_numbers(items->items[i]);
    }
    if (call->at[0]->kind != LX_KIND_TUPLE)
        return items->items[0];
    lx_type type = common_type(items->count, items->items);
    for (int i = 0; i < items->count; i++)
        items->items[i] = as_type(items->items[i], type);
    lx_value *grids = call_word(call->builder, "np.ix_", items->count, items->items, NULL);
    return call->variant ? grids
                         : as_array(call_word(call->builder, "np.broadcast_arrays", grids->count, grids->items, NULL));
}

static lx_value *split_evenly(const struct call *call, lx_value *array, int axis) {
    int64_t count = concrete_int(WORD("int", call->at[1]));
    if (count <= 0)
        fail(count == 0 && call->variant >= 0 ? LX_ZERO_DIVISION_ERROR : LX_VALUE_ERROR,
             "number sections must be larger than 0.");
    if (count > MAX_PIECES)
        fail(LX_UNSUPPORTED, "an array may be split into at most %d pieces; reshape it instead", MAX_PIECES);
    struct expr *each = expr_quotient(size_along(array, axis), fixed(call->builder, count));
    struct expr *extra = expr_remainder(size_along(array, axis), fixed(call->builder, count));
    if (call->variant >= 0) {
        require_that(call->builder, equals(extra, 0), LX_VALUE_ERROR,
                     "array split does not result in an equal division");
        extra = fixed(call->builder, 0);
    }
    lx_value *pieces = make_sequence(call->builder, LX_KIND_LIST, (int)count, NULL);
    for (int i = 0; i < count; i++) {
        struct expr *number = fixed(call->builder, i), *start = expr_add(expr_scale(each, i), expr_min(number, extra));
        pieces->items[i] = slice_axis(array, axis, start, expr_add(each, expr_cast(expr_less(number, extra), LX_I64)));
    }
    return pieces;
}

/* The variant is a direction, 0 for split, or -1 for array_split. */
static lx_value *split(const struct call *call) {
    lx_value *array = as_array(call->at[0]), *places = call->at[1];
    require_dimensions(call, array, call->variant > 0 ? call->variant : 0, LX_MAX_RANK);
    int axis = call->variant > 0 ? axis_of(call->variant, rank_of(array)) : as_axis(call->at[2], rank_of(array));
    if (!is_sequence(places) && rank_of(places) == 0)
        return split_evenly(call, array, axis);
    struct exprs cuts = as_integers(places);
    lx_value *pieces = make_sequence(call->builder, LX_KIND_LIST, cuts.count + 1, NULL);
    for (int i = 0; i <= cuts.count; i++) {
        struct span span = resolve_bounds(call->builder, i ? cuts.items[i - 1] : NULL,
                                          i < cuts.count ? cuts.items[i] : NULL, NULL, size_along(array, axis));
        pieces->items[i] = slice_axis(array, axis, span.start, span.length);
    }
    return pieces;
}

static lx_value *all_true(lx_graph *builder, struct expr *size) {
    return filled(builder, SHAPE(builder, size), LX_BOOL, make_bool(builder, true));
}

static lx_value *delete(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]), *places = call->at[1];
    int axis = axis_or_flatten(call, &array);
    struct expr *size = size_along(array, axis);
    if (is_index(places) && places->type != LX_BOOL) {
        struct expr *gone = resolve_position(builder, as_index(places), size, axis),
                    *left = at_least_zero(expr_offset(size, -1));
        struct expr *at = axis_variable(axis, left);
        return piecewise(expr_less(at, gone), remap_axis(array, axis, left, at),
                         remap_axis(array, axis, left, expr_offset(at, 1)));
    }
    lx_value *kept = all_true(builder, size);
    places = places->kind == LX_KIND_SLICE ? places : as_index_array(places, LX_INDEX_ERROR);
    if (is_numeric(places) && places->type == LX_BOOL)
        require_that(builder, shapes_match(builder, places->shape, kept->shape), LX_VALUE_ERROR,
                     "boolean array argument obj to delete must be one dimensional and match the axis length of %e",
                     size);
    set_item(kept, places, make_bool(builder, false), OP_NONE, 0);
    return gather_axis(array, axis, flat_nonzero(kept));
}

static lx_value *insert_at_one(lx_value *array, int axis, lx_value *place, lx_value *values) {
    lx_graph *builder = array->builder;
    struct expr *size = size_along(array, axis),
                *at = as_index(only_element(place, LX_VALUE_ERROR, "expected one index"));
    require_that(builder, expr_and(expr_less_equal(expr_scale(size, -1), at), expr_less_equal(at, size)),
                 LX_INDEX_ERROR, "index %e is out of bounds for axis %d with size %e", at, axis, size);
    at = resolve_bounds(builder, NULL, at, NULL, size).length;
    values = with_rank(as_type(values, array->type), rank_of(array));
    values = rank_of(place) ? values : move_axis(values, 0, axis);
    values = WORD("np.full dtype", make_shape(builder, resized(array->shape, axis, size_along(values, axis))), values,
                  make_dtype(builder, array->type));
    return join_arrays(VALUES(slice_axis(array, axis, fixed(builder, 0), at), values,
                              slice_axis(array, axis, at, expr_subtract(size, at))),
                       axis);
}

static lx_value *insert(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]), *places = call->at[1];
    int axis = axis_or_flatten(call, &array);
    struct expr *size = size_along(array, axis);
    places = places->kind == LX_KIND_SLICE ? get_item(counting(builder, size, 0, 1), places)
                                           : as_index_array(places, LX_INDEX_ERROR);
    require_dimensions(call, places, places->type == LX_BOOL, 1);
    places = places->type == LX_BOOL ? flat_nonzero(places) : as_type(places, LX_I64);
    if (is_value(element_count(places), 1))
        return insert_at_one(array, axis, places, call->at[2]);
    places = apply_where(apply_int(OP_LESS, places, 0), apply_size(OP_ADD, places, size), places);
    require_within(places, expr_offset(size, 1), LX_INDEX_ERROR, "an index is out of bounds in np.insert");
    /* If there turns out to be one place, all the values go there. */
    lx_value *values = with_rank(as_type(call->at[2], array->type), rank_of(array));
    struct expr *count = size_along(places, 0), *given = size_along(values, rank_of(values) - rank_of(array) + axis);
    places = filled(builder, SHAPE(builder, expr_select(equals(count, 1), given, count)), LX_I64, places);
    places = apply_binary(OP_ADD, places, WORD("np.argsort", WORD("np.argsort", places)));
    struct expr *total = expr_add(size, size_along(places, 0));
    lx_value *result = zeros(builder, resized(array->shape, axis, total), array->type), *old = all_true(builder, total);
    scatter_rows(old, places, make_bool(builder, false), OP_NONE, PUT_UNIQUE);
    set_item(result, subscript_along(axis, places), values, OP_NONE, PUT_UNIQUE);
    set_item(result, subscript_along(axis, old), array, OP_NONE, 0);
    return result;
}

#define CASTS "dtype=None, casting='same_kind'"

static const struct word words[] = {
    ROW("np.concatenate", "arrays, axis=0, out=None, *, " CASTS, concatenate_word),
    ROW("np.concat", "arrays, axis=0, out=None, *, " CASTS, concatenate_word),
    ROW("np.append", "arr, values, axis=None", concatenate_word, true),
    ROW("np.stack", "arrays, axis=0, out=None, *, " CASTS, stack),
    ROW("np.hstack", "tup, *, " CASTS, stack_towards, HORIZONTAL),
    ROW("np.vstack", "tup, *, " CASTS, stack_towards, VERTICAL),
    ROW("np.dstack", "tup", stack_towards, DEPTHWISE),
    ROW("np.column_stack", "tup", stack_towards, COLUMNS),
    ROW("np.block", "arrays", block),
    ROW("np.r_.__getitem__", "key", join_subscripts),
    ROW("np.c_.__getitem__", "key", join_subscripts, COLUMNS),
    ROW("np.mgrid.__getitem__", "key", grid_of_subscripts),
    ROW("np.ogrid.__getitem__", "key", grid_of_subscripts, true),
    ROW("np.split", "ary, indices_or_sections, axis=0", split),
    ROW("np.array_split", "ary, indices_or_sections, axis=0", split, -1),
    ROW("np.hsplit", "ary, indices_or_sections", split, HORIZONTAL),
    ROW("np.vsplit", "ary, indices_or_sections", split, VERTICAL),
    ROW("np.dsplit", "ary, indices_or_sections", split, DEPTHWISE),
    ROW("np.delete", "arr, obj, axis=None", delete),
    ROW("np.insert", "arr, obj, values, axis=None", insert),
};
SECTION(joining);
