/* Sorting, and what is read from sorted arrays. Every sort is stable, and NaN sorts last. */
#include "frontend/words/prelude.h"

#include <math.h>

/* `ordered` is empty, or holds the ends of the only places that need be in order. */
static lx_value *ordered_along(lx_value *array, int axis, unsigned flags, struct exprs ordered) {
    int last = rank_of(array) - 1;
    struct node *node = graph_sort(array->builder->graph, contents(move_axis(array, axis, last)), flags, ordered);
    lx_value *result = copy_of(move_axis(make_array(array->builder, node), last, axis));
    result->bound = flags & SORT_POSITIONS ? size_along(array, axis) : NULL;
    return flags & SORT_POSITIONS ? in_c_order(result) : result;
}

static lx_value *sorted_along(lx_value *array, int axis, unsigned flags) {
    return ordered_along(array, axis, flags, NO_AXES);
}

/* From the least of some i64 places to `reach` past the greatest. */
static struct exprs span_of(lx_value *places, int reach) {
    struct expr *most = fixed(places->builder, MAX_ELEMENTS);
    return SHAPE(places->builder, as_index(reduce_all(OP_MIN, places)),
                 expr_offset(expr_min(as_index(reduce_all(OP_MAX, places)), most), reach));
}

static struct exprs partition_places(lx_value *places, struct expr *size, struct expr *others) {
    lx_value *array = as_array(places);
    if (!is_integer(array->type))
        fail(array->type == LX_BOOL ? LX_VALUE_ERROR : LX_TYPE_ERROR, "Partition index must be integer");
    array = as_type(array, LX_I64);
    lx_value *outside = apply_binary(OP_OR, apply_size(OP_LESS, array, expr_scale(size, -1)),
                                     apply_unary(OP_NOT, apply_size(OP_LESS, array, size)));
    struct expr *faulty = truth_of(reduce_all(OP_OR, outside));
    require_that(array->builder, expr_or(expr_not(faulty), equals(others, 0)), LX_VALUE_ERROR,
                 "kth is out of bounds for size %e", size);
    return span_of(apply_where(apply_int(OP_LESS, array, 0), apply_size(OP_ADD, array, size), array), 1);
}

enum { IN_PLACE = 2 };

static lx_value *sort(const struct call *call) {
    lx_value *array = call->variant & IN_PLACE ? target_of(call) : as_array(call->at[0]);
    lx_value *kind = named(call, "kind"), *places = named(call, "kth");
    if (kind)
        CHOICE(kind, "kind", "stable", "quicksort", "mergesort", "heapsort", "introselect");
    if (call->variant & IN_PLACE || (call->variant != SORT_POSITIONS && !is_none(named(call, "axis"))))
        as_axis(named(call, "axis"), rank_of(array));
    int axis = axis_or_flatten(call, &array);
    struct exprs ordered = places ? partition_places(places, size_along(array, axis), element_count(array)) : NO_AXES;
    lx_value *result = ordered_along(array, axis, call->variant & SORT_POSITIONS, ordered);
    if (!(call->variant & IN_PLACE))
        return result;
    store_whole(array, result);
    return NULL;
}

static lx_value *lexsort(const struct call *call) {
    lx_value *keys = as_sequence(call->at[0]), *order = NULL;
    if (keys->count == 0)
        fail(LX_TYPE_ERROR, "need sequence of keys with len > 0 in lexsort");
    for (int i = 0; i < keys->count; i++) {
        lx_value *key = as_array(keys->items[i]);
        int axis = as_axis(call->at[1], rank_of(key));
        if (!order) {
            order = sorted_along(key, axis, SORT_POSITIONS);
            continue;
        }
        require_that(call->builder, shapes_match(call->builder, key->shape, order->shape), LX_VALUE_ERROR,
                     "all keys need to be the same shape");
        key = view_of(key, order->shape, map_identity(call->builder->pool, order->shape));
        lx_value *next = sorted_along(WORD("np.take_along_axis", key, order, call->at[1]), axis, SORT_POSITIONS);
        order = WORD("np.take_along_axis", order, next, call->at[1]);
    }
    return order;
}

static lx_value *search(lx_value *sorted, lx_value *values, bool right) {
    lx_type type = promote_types(sorted->type, values->type);
    struct node *haystack = contents(as_type(sorted, type)), *needles = contents(as_type(values, type));
    return make_array(sorted->builder,
                      graph_search(sorted->builder->graph, haystack, needles, right ? SEARCH_RIGHT : 0));
}

static lx_value *searchsorted(const struct call *call) {
    lx_value *sorted = as_array(call->at[0]), *sorter = call->at[3];
    require_dimensions(call, sorted, 1, 1);
    if (sorter) {
        sorter = as_type(as_index_array(sorter, LX_TYPE_ERROR), LX_I64);
        require_that(call->builder, shapes_match(call->builder, sorter->shape, sorted->shape), LX_VALUE_ERROR,
                     "sorter.size must equal a.size");
        require_within(sorter, size_along(sorted, 0), LX_VALUE_ERROR, "Sorter index out of range.");
        sorted = gather_axis(sorted, 0, sorter);
    }
    return scalar_if_rank_zero(
        in_c_order(search(sorted, as_array(call->at[1]), CHOICE(call->at[2], "side", "left", "right"))));
}

/* Whether any element of a rank-1 array is less than the one before it. */
static lx_value *ever_falls(lx_value *array) {
    struct expr *steps = at_least_zero(expr_offset(size_along(array, 0), -1));
    lx_value *next = slice_axis(array, 0, fixed(array->builder, 1), steps);
    return reduce_all(OP_OR, apply_binary(OP_LESS, next, slice_axis(array, 0, fixed(array->builder, 0), steps)));
}

static lx_value *digitize(const struct call *call) {
    lx_value *values = as_array(call->at[0]), *bins = as_array(call->at[1]);
    require_dimensions(call, bins, 1, 1);
    if (is_complex(values->type) || is_complex(bins->type))
        fail(LX_TYPE_ERROR, "x may not be complex");
    lx_value *falls = ever_falls(bins), *flipped = flip_axis(bins, 0);
    require_none(apply_binary(OP_AND, falls, ever_falls(flipped)), LX_VALUE_ERROR,
                 "bins must be monotonically increasing or decreasing");
    lx_value *places = search(apply_where(falls, flipped, bins), values, !concrete_truth(call->at[2]));
    return scalar_if_rank_zero(apply_where(falls, apply_binary(OP_SUBTRACT, WORD("len", bins), places), places));
}

static lx_value *interp(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *x = as_type(call->at[0], LX_F64), *xs = as_type(call->at[1], LX_F64), *ys = as_array(call->at[2]);
    require_cast(builder, ys->type, LX_F64, CASTING_SAFE);
    require_dimensions(call, xs, 1, 1);
    struct expr *last = expr_offset(size_along(xs, 0), -1), *zero = fixed(builder, 0);
    require_that(builder, expr_and(shapes_match(builder, xs->shape, ys->shape), expr_not(is_negative(last))),
                 LX_VALUE_ERROR, "fp and xp must have one length, and not be empty");
    ys = as_type(ys, LX_F64);
    lx_value *after = search(xs, x, true), *low = apply_int(OP_MAX, apply_int(OP_SUBTRACT, after, 1), 0),
             *high = apply_size(OP_MIN, after, last);
    lx_value *x0 = gather_axis(xs, 0, low), *y0 = gather_axis(ys, 0, low);
    lx_value *slope = apply_binary(OP_DIVIDE, apply_binary(OP_SUBTRACT, gather_axis(ys, 0, high), y0),
                                   apply_binary(OP_SUBTRACT, gather_axis(xs, 0, high), x0));
    lx_value *y = apply_binary(OP_ADD, apply_binary(OP_MULTIPLY, slope, apply_binary(OP_SUBTRACT, x, x0)), y0);
    y = apply_where(apply_binary(OP_EQUAL, x, x0), y0, y);
    y = apply_where(apply_binary(OP_LESS, x, pick_axis(xs, 0, zero)), call->at[3] ? as_type(call->at[3], LX_F64) : y0,
                    y);
    return scalar_if_rank_zero(apply_where(apply_binary(OP_LESS, pick_axis(xs, 0, last), x),
                                           call->at[4] ? as_type(call->at[4], LX_F64) : y0, y));
}

/* The reduced axes as one, at the end. */
static lx_value *as_rows(const struct call *call, uint64_t *axes) {
    lx_value *array = as_array(call->at[0]);
    *axes = as_axes(named(call, "axis"), rank_of(array));
    int kept = rank_of(array) - __builtin_popcountll(*axes);
    struct expr *count = reduced_count(array, *axes);
    array = move_axes_last(array, *axes);
    return reshaped_copy(array,
                         splice(call->builder->pool, array->shape, kept, rank_of(array), SHAPE(call->builder, count)));
}

/* Rows in order, as for ordered_along, and moved to the front. */
static lx_value *ranked(lx_value *rows, struct exprs ordered) {
    return move_axis(ordered_along(rows, rank_of(rows) - 1, 0, ordered), rank_of(rows) - 1, 0);
}

static lx_value *nan_if_any_is(lx_value *rows, lx_value *result) {
    if (!is_inexact(rows->type))
        return result;
    return apply_where(reduce_axes(OP_OR, nan_mask(rows), axis_bit(rank_of(rows) - 1)), make_float(rows->builder, NAN),
                       result);
}

static lx_value *median(const struct call *call) {
    uint64_t axes;
    lx_value *rows = as_rows(call, &axes);
    struct expr *count = size_along(rows, rank_of(rows) - 1), *two = fixed(call->builder, 2);
    struct expr *start = expr_quotient(at_least_zero(expr_offset(count, -1)), two);
    struct expr *length = expr_min(count, expr_subtract(two, expr_remainder(count, two)));
    lx_value *middle = slice_axis(ranked(rows, SHAPE(call->builder, start, expr_add(start, length))), 0, start, length);
    return reduction_result(nan_if_any_is(rows, WORD("np.mean", middle, make_int(call->builder, 0))), axes,
                            named(call, "keepdims"));
}

/* As ranked, with a NaN after each row, so that one with no numbers starts with that. `*count` is of the numbers. */
static lx_value *ranked_numbers(lx_value *rows, lx_value **count) {
    lx_graph *builder = rows->builder;
    lx_value *sorted = ranked(rows, NO_AXES);
    *count = as_array(WORD("np.count_nonzero", apply_unary(OP_NOT, nan_mask(sorted)), make_int(builder, 0)));
    lx_value *end = filled(builder, (*count)->shape, sorted->type, make_float(builder, NAN));
    return join_arrays(VALUES(sorted, insert_axes(end, axis_bit(0))), 0);
}

/* From ranked rows, the elements at places of their own: `places` ends in an axis for each that counts the rows. */
static lx_value *pick_from_each(lx_value *sorted, lx_value *places) {
    int axis = rank_of(places) - rank_of(sorted) + 1;
    lx_value *picked = WORD("np.take_along_axis", insert_axes(sorted, axis_range(0, axis)),
                            insert_axes(places, axis_bit(axis)), make_int(sorted->builder, axis));
    return pick_axis(picked, axis, fixed(sorted->builder, 0));
}

static lx_value *median_of_numbers(const struct call *call) {
    if (!is_inexact(as_array(call->at[0])->type))
        return median(call);
    uint64_t axes;
    lx_value *count, *sorted = ranked_numbers(as_rows(call, &axes), &count);
    count = insert_axes(count, axis_bit(0));
    lx_value *middles = apply_int(OP_FLOOR_DIVIDE, join_arrays(VALUES(apply_int(OP_SUBTRACT, count, 1), count), 0), 2);
    return reduction_result(WORD("np.mean", pick_from_each(sorted, middles), make_int(call->builder, 0)), axes,
                            named(call, "keepdims"));
}

/* Ranked rows, and the last place that counts: a number for all of them, or an array with one for each. */
struct ranking {
    lx_value *sorted, *last;
};

static lx_value *element_at(struct ranking ranking, lx_value *place) {
    place = apply_binary(OP_MIN, as_type(place, LX_I64), ranking.last);
    return rank_of(ranking.last) ? pick_from_each(ranking.sorted, place) : gather_axis(ranking.sorted, 0, place);
}

static lx_value *interpolated(struct ranking ranking, lx_value *place, lx_type weight_type) {
    lx_value *low = apply_unary(OP_FLOOR, place), *weight = as_type(apply_binary(OP_SUBTRACT, place, low), weight_type);
    lx_value *a = element_at(ranking, low), *b = element_at(ranking, apply_int(OP_ADD, low, 1)),
             *gap = apply_ufunc(UFUNC_subtract, b, a);
    weight = insert_axes(weight, axis_range(rank_of(weight), rank_of(a)));
    lx_value *rest = apply_binary(OP_SUBTRACT, make_int(a->builder, 1), weight);
    return apply_where(apply_binary(OP_LESS, weight, make_float(a->builder, 0.5)),
                       apply_binary(OP_ADD, a, apply_binary(OP_MULTIPLY, gap, weight)),
                       apply_binary(OP_SUBTRACT, b, apply_binary(OP_MULTIPLY, gap, rest)));
}

enum { PERCENT = 1, SKIPS_NANS = 2 };

/* The q of a quantile or percentile, from 0 to 1. As in NumPy, one of float32 finds its place in float32. */
static lx_value *as_fractions(const struct call *call, lx_value *q) {
    lx_graph *builder = call->builder;
    int whole = call->variant & PERCENT ? 100 : 1;
    q = apply_int(OP_DIVIDE, as_type(q, q->type == LX_F32 ? LX_F32 : LX_F64), whole);
    lx_value *valid =
        apply_binary(OP_AND, apply_int(OP_LESS_EQUAL, q, 1), apply_binary(OP_LESS_EQUAL, make_int(builder, 0), q));
    require_none(apply_unary(OP_NOT, valid), LX_VALUE_ERROR,
                 arena_format(&builder->arena, "q must be in the range [0, %d]", whole));
    return q;
}

static lx_value *quantile(const struct call *call) {
    static const enum op roundings[] = {OP_NONE, OP_FLOOR, OP_CEIL, OP_RINT};
    uint64_t axes;
    lx_value *rows = as_rows(call, &axes), *q = as_operand(call->at[1]), *place;
    if (is_complex(rows->type))
        fail(LX_TYPE_ERROR, "a must be an array of real numbers");
    lx_type weight_type = q->kind == LX_KIND_NUMBER && is_float(rows->type) ? rows->type
                          : is_float(q->type)                               ? q->type
                                                                            : LX_F64;
    enum op rounding = roundings[CHOICE(named(call, "method"), "method", "linear", "lower", "higher", "nearest")];
    if (!(call->variant & PERCENT) && !is_inexact(q->type)) /* 0 or 1, which name an element */
        rounding = OP_FLOOR;
    q = as_fractions(call, q);
    bool skips_nans = call->variant & SKIPS_NANS && is_float(rows->type);
    struct ranking ranking;
    if (skips_nans) {
        lx_value *count;
        ranking.sorted = ranked_numbers(rows, &count);
        ranking.last = apply_int(OP_MAX, apply_int(OP_SUBTRACT, count, 1), 0);
        place = apply_binary(OP_MULTIPLY, insert_axes(q, axis_range(rank_of(q), rank_of(q) + rank_of(count))),
                             as_type(ranking.last, q->type));
    } else {
        struct expr *count = size_along(rows, rank_of(rows) - 1);
        require_that(call->builder, is_positive(count), LX_INDEX_ERROR, "there is no quantile of an empty axis");
        ranking.last = make_number(call->builder, expr_offset(count, -1));
        place = apply_binary(OP_MULTIPLY, q, ranking.last);
        ranking.sorted = ranked(rows, span_of(as_type(place, LX_I64), 2));
    }
    lx_value *result =
        rounding ? element_at(ranking, apply_unary(rounding, place)) : interpolated(ranking, place, weight_type);
    return reduction_result(skips_nans ? result : nan_if_any_is(rows, result), axes << rank_of(q),
                            named(call, "keepdims"));
}

#define SORT "a, axis=-1, kind=None, *, stable=None"
#define PARTITION "a, kth, axis=-1, kind=None"
#define QUANTILE "a, q, axis=None, out=None, *, method='linear', keepdims=False"

static const struct word words[] = {
    ROW("np.sort", SORT, sort),
    ROW("ndarray.sort", SORT, sort, IN_PLACE),
    FUNCTION_AND_METHOD("argsort", SORT, sort, SORT_POSITIONS),
    ROW("np.partition", PARTITION, sort),
    ROW("ndarray.partition", PARTITION, sort, IN_PLACE),
    FUNCTION_AND_METHOD("argpartition", PARTITION, sort, SORT_POSITIONS),
    ROW("np.lexsort", "keys, axis=-1", lexsort),
    FUNCTION_AND_METHOD("searchsorted", "a, v, side='left', sorter=None", searchsorted),
    ROW("np.digitize", "x, bins, right=False", digitize),
    ROW("np.interp", "x, xp, fp, left=None, right=None", interp),
    ROW("np.median", "a, axis=None, out=None, *, keepdims=False", median),
    ROW("np.nanmedian", "a, axis=None, out=None, *, keepdims=False", median_of_numbers),
    ROW("np.quantile", QUANTILE, quantile),
    ROW("np.percentile", QUANTILE, quantile, PERCENT),
    ROW("np.nanquantile", QUANTILE, quantile, SKIPS_NANS),
    ROW("np.nanpercentile", QUANTILE, quantile, SKIPS_NANS | PERCENT),
};
SECTION(sorting);
