/* Finding, reading and writing the elements where a condition holds. */
#include "frontend/slices.h"
#include "frontend/words/prelude.h"

static lx_value *nonzero(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    require_dimensions(call, array, 1, LX_MAX_RANK);
    return unravel(flat_nonzero(array), array->shape, false);
}

static lx_value *flatnonzero(const struct call *call) {
    return flat_nonzero(as_array(call->at[0]));
}

static lx_value *argwhere(const struct call *call) {
    lx_value *array = as_array(call->at[0]);
    if (rank_of(array) == 0)
        return zeros(call->builder, SHAPE(call->builder, expr_cast(truth_of(array), LX_I64), fixed(call->builder, 0)),
                     LX_I64);
    lx_value *positions = WORD("np.stack", nonzero(call), make_int(call->builder, 1));
    positions->storage->c_order = expr_bool(call->builder->pool, rank_of(array) == 1); /* NumPy's is a transpose */
    return positions;
}

static lx_value *count_nonzero(const struct call *call) {
    return WORD("np.sum axis keepdims", as_type(as_array(call->at[0]), LX_BOOL), call->at[1], call->at[2]);
}

/* np.where and np.select wrap a Python int that does not fit. */
static lx_value *wrapped_to(lx_value *value, lx_type type) {
    return as_type(as_array(value), type);
}

static lx_value *where(const struct call *call) {
    if (!call->at[1] != !call->at[2])
        fail(LX_VALUE_ERROR, "either both or neither of x and y should be given");
    if (!call->at[1])
        return nonzero(call);
    lx_value *a = as_operand(call->at[1]), *b = as_operand(call->at[2]);
    lx_type type = common_type(VALUES(a, b));
    return apply_where(call->at[0], wrapped_to(a, type), wrapped_to(b, type));
}

static lx_value *select_word(const struct call *call) {
    lx_value *conditions = as_sequence(call->at[0]), *choices = as_sequence(call->at[1]);
    if (conditions->count != choices->count || choices->count == 0)
        fail(LX_VALUE_ERROR, "the lists of conditions and of choices must have one length, and not be empty");
    lx_value *all = make_sequence(call->builder, LX_KIND_LIST, choices->count + 1, NULL);
    for (int i = 0; i < all->count; i++)
        all->items[i] = as_operand(i < choices->count ? choices->items[i] : call->at[2]);
    lx_type type = common_type(all->count, all->items);
    lx_value *result = wrapped_to(call->at[2], type);
    for (int i = choices->count - 1; i >= 0; i--) {
        if (as_array(conditions->items[i])->type != LX_BOOL)
            fail(LX_TYPE_ERROR, "invalid entry %d in condlist: should be boolean ndarray", i);
        result = apply_where(conditions->items[i], wrapped_to(all->items[i], type), result);
    }
    return result;
}

/* The variant is the place of the array among the first two arguments. */
static lx_value *compress(const struct call *call) {
    lx_value *condition = as_array(call->at[!call->variant]), *array = as_array(call->at[call->variant]);
    if (named(call, "a"))
        require_dimensions(call, condition, 1, 1);
    return WORD("np.take", array, flat_nonzero(condition), named(call, "axis"));
}

static lx_value *trim_zeros(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *array = as_array(call->at[0]), *is_set = as_type(array, LX_BOOL);
    int sides = CHOICE(call->at[1], "trim", "f", "b", "fb", "bf");
    for (uint64_t axes = as_axes(call->at[2], rank_of(array)); axes; axes &= axes - 1) {
        int axis = __builtin_ctzll(axes);
        struct expr *size = size_along(array, axis);
        lx_value *used = reduce_axes(OP_OR, is_set, axis_range(0, rank_of(array)) & ~axis_bit(axis));
        lx_value *places = counting(builder, size, 0, 1);
        lx_value *first = reduce_all(OP_MIN, apply_where(used, places, make_number(builder, size)));
        lx_value *end = reduce_all(OP_MAX, apply_where(used, apply_int(OP_ADD, places, 1), make_int(builder, 0)));
        struct span span =
            resolve_bounds(builder, sides == 1 ? NULL : as_index(first), sides == 0 ? NULL : as_index(end), NULL, size);
        array = slice_axis(array, axis, span.start, span.length);
    }
    return array;
}

static lx_value *mask_like(lx_value *mask, lx_value *array) {
    mask = as_type(mask, LX_BOOL);
    require_that(array->builder, expr_equal(element_count(mask), element_count(array)), LX_VALUE_ERROR,
                 "mask and data must be the same size");
    return reshaped_copy(mask, array->shape);
}

static lx_value *values_for(lx_value *values, lx_value *array) {
    if (values->kind == LX_KIND_ARRAY)
        require_cast(array->builder, values->type, array->type, CASTING_SAFE);
    return as_type(values, array->type);
}

static lx_value *putmask(const struct call *call) {
    lx_value *array = target_of(call), *mask = mask_like(call->at[1], array), *values = values_for(call->at[2], array);
    mask = apply_binary(OP_AND, mask, make_number(call->builder, is_positive(element_count(values))));
    if (rank_of(values))
        values = WORD("np.resize", values, make_shape(call->builder, array->shape));
    store_whole(array, apply_where(mask, values, array));
    return NULL;
}

static lx_value *place(const struct call *call) {
    lx_value *array = target_of(call), *mask = mask_like(call->at[1], array), *values = values_for(call->at[2], array);
    struct expr *count = size_along(flat_nonzero(mask), 0);
    require_that(call->builder, expr_or(is_positive(element_count(values)), equals(count, 0)), LX_VALUE_ERROR,
                 "Cannot insert from an empty array!");
    set_item(array, mask, WORD("np.resize", values, make_number(call->builder, count)), OP_NONE, 0);
    return NULL;
}

static lx_value *copyto(const struct call *call) {
    lx_value *array = target_of(call), *source = as_operand(call->at[1]), *mask = call->at[3];
    require_cast(call->builder, source->kind == LX_KIND_NUMBER ? common_type(VALUES(array, source)) : source->type,
                 array->type, as_casting(call->at[2]));
    source = fit_value(source, array->type, array->shape);
    if (mask)
        source = apply_where(where_mask(mask, array->shape), source, array);
    store_whole(array, source);
    return NULL;
}

static lx_value *fill(const struct call *call) {
    lx_value *array = target_of(call), *value = as_element(call->at[1], array->type);
    if (rank_of(value))
        fail(LX_VALUE_ERROR, "setting an array element with a sequence.");
    store_whole(array, value);
    return NULL;
}

static const struct word words[] = {
    FUNCTION_AND_METHOD("nonzero", "a", nonzero),
    ROW("np.flatnonzero", "a", flatnonzero),
    ROW("np.argwhere", "a", argwhere),
    ROW("np.count_nonzero", "a, axis=None, *, keepdims=False", count_nonzero),
    ROW("np.where", "condition, x=None, y=None", where),
    ROW("np.select", "condlist, choicelist, default=0", select_word),
    ROW("np.compress", "condition, a, axis=None, out=None", compress, 1),
    ROW("ndarray.compress", "a, condition, axis=None, out=None", compress, 0),
    ROW("np.extract", "condition, arr", compress, 1),
    ROW("np.trim_zeros", "filt, trim='fb', axis=None", trim_zeros),
    ROW("np.putmask", "a, mask, values", putmask),
    ROW("np.place", "arr, mask, vals", place),
    ROW("np.copyto", "dst, src, casting='same_kind', where=None", copyto),
    ROW("ndarray.fill", "a, value", fill),
};
SECTION(masks);
