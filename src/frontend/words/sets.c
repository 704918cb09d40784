/* Distinct values, membership and counts. */
#include "frontend/words/prelude.h"

/* Up to this many candidates, comparing with each is quicker than sorting them. */
enum { FEW_CANDIDATES = 16 };
/* The most that a table of candidates may take: for each element or candidate, and in all. */
enum { TABLE_BYTES_EACH = 8, LARGEST_TABLE = 1 << 28 };

/* For rows in sorted order, whether each differs from the one before it. */
static lx_value *starts_run(lx_value *sorted, bool nans_are_equal) {
    struct expr *count = size_along(sorted, 0), *at = axis_variable(0, count);
    lx_value *before = remap_axis(sorted, 0, count, at_least_zero(expr_offset(at, -1))),
             *changes = differs(sorted, before);
    if (nans_are_equal && is_inexact(sorted->type))
        changes = apply_binary(OP_AND, changes, apply_unary(OP_NOT, nan_mask(before)));
    changes = reduce_axes(OP_OR, changes, axis_range(1, rank_of(sorted)));
    return apply_binary(OP_OR, changes, make_indexed(sorted->builder, changes->shape, equals(at, 0)));
}

static lx_value *order_of_rows(lx_value *rows) {
    if (rank_of(rows) == 1)
        return WORD("np.argsort", rows);
    struct exprs shape = SHAPE(rows->builder, size_along(rows, 0), reduced_count(rows, axis_range(1, rank_of(rows))));
    lx_value *keys = as_sequence(flip_axis(reverse_axes(reshaped_copy(rows, shape)), 0));
    return keys->count ? WORD("np.lexsort", keys) : counting(rows->builder, size_along(rows, 0), 0, 1);
}

static lx_value *unique(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *source = as_array(call->at[0]), *rows = source, *results[4];
    int axis = axis_or_flatten(call, &rows), count = 0;
    rows = move_axis(rows, axis, 0);
    bool with_index = concrete_truth(named(call, "return_index")),
         with_inverse = concrete_truth(named(call, "return_inverse"));
    lx_value *order = with_index || with_inverse || rank_of(rows) > 1 ? order_of_rows(rows) : NULL;
    lx_value *sorted = order ? gather_axis(rows, 0, order) : WORD("np.sort", rows);
    lx_value *opens = starts_run(sorted, rank_of(rows) == 1 && concrete_truth(named(call, "equal_nan"))),
             *starts = flat_nonzero(opens);
    results[count++] = copy_of(move_axis(gather_axis(sorted, 0, starts), 0, axis));
    if (with_index)
        results[count++] = gather_axis(order, 0, starts);
    if (with_inverse) {
        lx_value *inverse = make_array(builder, graph_empty(builder->graph, LX_I64, opens->shape));
        scatter_rows(inverse, order, apply_int(OP_SUBTRACT, WORD("np.cumsum", opens), 1), OP_NONE, PUT_UNIQUE);
        results[count] = in_c_order(reshaped_copy(inverse, named(call, "axis") ? inverse->shape : source->shape));
        results[count++]->bound = size_along(starts, 0);
    }
    if (concrete_truth(named(call, "return_counts")))
        results[count++] = apply_binary(OP_SUBTRACT, following(starts, size_along(rows, 0)), starts);
    return count == 1 ? results[0] : make_sequence(builder, LX_KIND_TUPLE, count, results);
}

/* With one candidate twice, there is a last one to compare with whatever passes all the others. */
static lx_value *found_by_search(lx_value *elements, lx_value *candidates) {
    lx_graph *builder = elements->builder;
    struct expr *count = size_along(candidates, 0), *zero = fixed(builder, 0);
    lx_value *first = slice_axis(candidates, 0, zero, fixed(builder, 1));
    first = piecewise(is_positive(count), first, zeros(builder, first->shape, first->type));
    lx_value *sorted = WORD("np.sort", join_arrays(VALUES(candidates, first), 0));
    lx_value *places = WORD("np.searchsorted", slice_axis(sorted, 0, zero, count), elements);
    return apply_binary(OP_AND, make_number(builder, is_positive(count)),
                        apply_binary(OP_EQUAL, gather_axis(sorted, 0, places), elements));
}

/* Integers that lie close together are marked in a table. Of that and the search, the one not taken gets size 0. */
static lx_value *found_in_table(lx_value *elements, lx_value *candidates) {
    lx_graph *builder = elements->builder;
    struct expr *count = size_along(candidates, 0), *zero = fixed(builder, 0);
    lx_value *low = as_type(reduce_all(OP_MIN, candidates), LX_U64);
    lx_value *spread = apply_binary(OP_SUBTRACT, as_type(reduce_all(OP_MAX, candidates), LX_U64), low);
    struct expr *room =
        expr_min(expr_scale(expr_add(count, element_count(elements)), TABLE_BYTES_EACH), fixed(builder, LARGEST_TABLE));
    struct expr *last = at_least_zero(as_index(spread)), *close = expr_less(last, room);
    struct expr *size = expr_select(close, expr_offset(expr_min(last, room), 1), zero);
    lx_value *table = zeros(builder, SHAPE(builder, expr_offset(size, 1)), LX_BOOL);
    scatter_rows(slice_axis(table, 0, zero, size), apply_binary(OP_SUBTRACT, as_type(candidates, LX_U64), low),
                 make_bool(builder, true), OP_NONE, PUT_DROP);
    lx_value *places = apply_size(OP_MIN, apply_binary(OP_SUBTRACT, as_type(elements, LX_U64), low), size);
    lx_value *searched = found_by_search(elements, slice_axis(candidates, 0, zero, expr_select(close, zero, count)));
    return piecewise(close, gather_axis(table, 0, places), searched);
}

static lx_value *contained(lx_value *elements, lx_value *candidates) {
    lx_graph *builder = elements->builder;
    struct expr *count = size_along(candidates, 0);
    if (is_constant(count) && count->value <= FEW_CANDIDATES) {
        lx_value *found = zeros(builder, elements->shape, LX_BOOL);
        for (int i = 0; i < count->value; i++)
            found = apply_binary(OP_OR, found,
                                 apply_ufunc(UFUNC_equal, elements, pick_axis(candidates, 0, fixed(builder, i))));
        return found;
    }
    /* uint64 and a signed type would be compared as floats, so keep the candidates that an element can equal. */
    bool mixed = is_integer(elements->type) && is_integer(candidates->type) &&
                 is_float(promote_types(elements->type, candidates->type));
    if (mixed) {
        lx_value *cast = as_type(candidates, elements->type);
        return contained(elements, get_item(cast, apply_ufunc(UFUNC_equal, cast, candidates)));
    }
    bool whole = !is_inexact(elements->type) && !is_inexact(candidates->type);
    return (whole ? found_in_table : found_by_search)(elements, candidates);
}

static lx_value *isin(const struct call *call) {
    lx_value *found = contained(as_array(call->at[0]), flattened(as_array(call->at[1])));
    return in_c_order(concrete_truth(named(call, "invert")) ? apply_unary(OP_NOT, found) : found);
}

static lx_value *distinct(const struct call *call, int operand) {
    lx_value *array = flattened(as_array(call->at[operand]));
    return concrete_truth(named(call, "assume_unique")) ? array : WORD("np.unique", array);
}

static lx_value *set_union(const struct call *call) {
    return WORD("np.unique", WORD("np.append", call->at[0], call->at[1]));
}

static lx_value *set_difference(const struct call *call) {
    lx_value *first = distinct(call, 0);
    return get_item(first, apply_unary(OP_NOT, WORD("np.isin", first, call->at[1])));
}

static lx_value *set_intersection(const struct call *call) {
    lx_value *yes = make_bool(call->builder, true), *other = flattened(as_array(call->at[1]));
    lx_value *first = WORD("np.unique", call->at[0], yes), *shared = WORD("np.isin", first->items[0], other);
    lx_value *values = as_type(get_item(first->items[0], shared), promote_types(first->items[0]->type, other->type));
    if (!concrete_truth(call->at[3]))
        return values;
    lx_value *order = WORD("np.argsort", other);
    lx_value *in_other = get_item(order, WORD("np.searchsorted", gather_axis(other, 0, order), values));
    return TUPLE(call->builder, values, get_item(first->items[1], shared), in_other);
}

static lx_value *set_exclusion(const struct call *call) {
    lx_value *a = distinct(call, 0), *b = distinct(call, 1);
    return WORD("np.sort", WORD("np.append", WORD("np.setdiff1d", a, b), WORD("np.setdiff1d", b, a)));
}

static lx_value *bincount(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *bins = as_index_array(call->at[0], LX_TYPE_ERROR), *weights = call->at[1] ? as_array(call->at[1]) : NULL;
    require_dimensions(call, bins, 1, 1);
    int bits = 8 * types[bins->type].size - is_signed(bins->type);
    int64_t most = bits < 48 ? ((int64_t)1 << bits) - 1 : MAX_ELEMENTS;
    bool may_be_negative = is_signed(bins->type) || bits == 64;
    bins = as_type(bins, LX_I64);
    struct expr *least = as_size(call->at[2]);
    if (weights) {
        require_cast(builder, weights->type, LX_F64, CASTING_SAFE);
        require_that(builder, shapes_match(builder, bins->shape, weights->shape), LX_VALUE_ERROR,
                     "The weights and list don't have the same length.");
    }
    struct expr *greatest = greatest_unless_negative(bins);
    if (may_be_negative)
        require_that(builder, expr_not(is_negative(greatest)), LX_VALUE_ERROR,
                     "'list' argument must have no negative elements");
    struct expr *needed =
        expr_add(expr_min(greatest, fixed(builder, most)), expr_cast(is_positive(size_along(bins, 0)), LX_I64));
    lx_value *counts = zeros(builder, SHAPE(builder, as_size(make_number(builder, expr_max(needed, least)))),
                             weights ? LX_F64 : LX_I64);
    scatter_rows(counts, bins, weights ? weights : make_int(builder, 1), OP_ADD, 0);
    return counts;
}

/* The edges are of the type of their ends, and if `like_values` of that of the values too. */
static lx_value *even_edges(lx_value *values, lx_value *bins, lx_value *range, bool like_values) {
    lx_graph *builder = values->builder;
    struct expr *count = as_size(bins), *any = is_positive(size_along(values, 0));
    require_that(builder, is_positive(count), LX_VALUE_ERROR, "`bins` must be positive, when an integer");
    if (range && (range = as_sequence(range))->count != 2)
        fail(LX_VALUE_ERROR, "range must be a pair");
    lx_value *ends[2];
    for (int i = 0; i < 2; i++) {
        ends[i] = range ? as_operand(range->items[i])
                        : apply_where(make_number(builder, any), reduce_all(i ? OP_MAX : OP_MIN, values),
                                      make_int(builder, i));
        require_none(apply_unary(OP_NOT, WORD("np.isfinite", ends[i])), LX_VALUE_ERROR,
                     "the range of the bins is not finite");
    }
    require_none(WORD("np.less", ends[1], ends[0]), LX_VALUE_ERROR, "max must be larger than min in range parameter.");
    lx_type type = common_type(VALUES(ends[0], ends[1], like_values ? values : ends[1]));
    lx_value *margin =
        WORD("operator.mul", WORD("bool", WORD("operator.eq", ends[0], ends[1])), make_float(builder, 0.5));
    return WORD("np.linspace dtype", WORD("operator.sub", ends[0], margin), WORD("operator.add", ends[1], margin),
                make_number(builder, expr_offset(count, 1)), make_dtype(builder, is_float(type) ? type : LX_F64));
}

/* The last bin whose lower edge is at most each value. Arithmetic finds one of even bins to within a neighbour. */
static lx_value *even_bin(lx_value *values, lx_value *edges, struct expr *count) {
    lx_graph *builder = values->builder;
    lx_type type = edges->type == LX_F64 ? LX_F64 : LX_F32;
    lx_value *low = as_type(pick_axis(edges, 0, fixed(builder, 0)), type),
             *last = make_number(builder, expr_offset(count, -1));
    lx_value *width = apply_binary(OP_SUBTRACT, as_type(pick_axis(edges, 0, count), type), low);
    require_none(WORD("np.isinf", width), LX_VALUE_ERROR, "the range of the bins is too wide for their type");
    lx_value *place = apply_size(
        OP_MULTIPLY, apply_binary(OP_DIVIDE, apply_binary(OP_SUBTRACT, as_type(values, type), low), width), count);
    lx_value *bin = apply_binary(OP_MIN, apply_int(OP_MAX, as_type(place, LX_I64), 0), last);
    lx_value *below = apply_binary(OP_LESS, values, gather_axis(edges, 0, bin));
    lx_value *above =
        apply_binary(OP_LESS_EQUAL, gather_axis(slice_axis(edges, 0, fixed(builder, 1), count), 0, bin), values);
    return apply_binary(OP_MIN, apply_binary(OP_SUBTRACT, apply_binary(OP_ADD, bin, above), below), last);
}

static struct expr *bin_count(const lx_value *edges) {
    return at_least_zero(expr_offset(size_along(edges, 0), -1));
}

/* For each value, its bin among some edges, or else -1 or the number of bins. The last bin includes its upper edge. */
static lx_value *bin_among(const struct call *call, lx_value *values, lx_value *edges, bool even) {
    lx_graph *builder = call->builder;
    require_dimensions(call, edges, 1, 1);
    struct expr *count = bin_count(edges);
    require_that(builder, is_positive(size_along(edges, 0)), LX_VALUE_ERROR, "`bins` must not be empty");
    lx_value *lower = slice_axis(edges, 0, fixed(builder, 0), count),
             *upper = slice_axis(edges, 0, fixed(builder, 1), count);
    require_none(apply_binary(even ? OP_LESS_EQUAL : OP_LESS, upper, lower), LX_VALUE_ERROR,
                 even ? "Too many bins for data range" : "`bins` must increase monotonically, when an array");
    lx_value *bin =
        even ? even_bin(values, edges, count)
             : apply_int(OP_SUBTRACT, WORD("np.searchsorted", lower, values, make_string(builder, "right")), 1);
    lx_value *inside = apply_binary(OP_LESS_EQUAL, values, pick_axis(edges, 0, count));
    return apply_where(inside, bin, make_number(builder, count));
}

static lx_value *as_sample(lx_value *values, lx_value *weights) {
    if (weights)
        require_that(values->builder, shapes_match(values->builder, values->shape, weights->shape), LX_VALUE_ERROR,
                     "weights should have the same shape as a.");
    if (is_complex(values->type))
        fail(LX_UNSUPPORTED, "a histogram of complex numbers is not supported; pass .real");
    return flattened(values->type == LX_BOOL ? as_type(values, LX_U8) : values);
}

static bool is_count(lx_value *bins) {
    return !is_sequence(bins) && !rank_of(bins);
}

static lx_value *histogram(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *weights = call->at[4] ? as_array(call->at[4]) : NULL, *values = as_sample(as_array(call->at[0]), weights);
    bool even = is_count(call->at[1]);
    lx_value *edges = even ? even_edges(values, call->at[1], call->at[2], true) : copy_of(call->at[1]);
    lx_value *bins = bin_among(call, values, edges, even);
    lx_value *counts = zeros(builder, SHAPE(builder, bin_count(edges)),
                             !weights                  ? LX_I64
                             : is_float(weights->type) ? LX_F64
                                                       : weights->type);
    scatter_rows(counts, bins, weights ? flattened(weights) : make_int(builder, 1), OP_ADD, PUT_DROP);
    counts = weights ? as_type(counts, weights->type) : counts;
    if (concrete_truth(call->at[3]))
        counts = WORD("np.divide", WORD("np.divide", counts, as_type(WORD("np.diff", edges), LX_F64)),
                      WORD("np.sum", counts));
    return TUPLE(builder, counts, edges);
}

static lx_value *histogram2d(const struct call *call) {
    lx_graph *builder = call->builder;
    lx_value *bins = call->at[2], *range = call->at[3] ? as_sequence(call->at[3]) : NULL, *edges[2], *places[2];
    lx_value *weights = call->at[5] ? as_array(call->at[5]) : NULL, *x = as_array(call->at[0]),
             *y = as_array(call->at[1]);
    require_dimensions(call, x, 1, 1);
    require_that(builder, shapes_match(builder, x->shape, y->shape), LX_VALUE_ERROR,
                 "x and y must have the same length.");
    if (range && range->count != 2)
        fail(LX_VALUE_ERROR, "range argument must have one entry per dimension");
    bool is_pair = !is_count(bins) && concrete_truth(WORD("operator.eq", WORD("len", bins), make_int(builder, 2)));
    if (!is_count(bins))
        require_none(WORD("operator.eq", WORD("len", bins), make_int(builder, 1)), LX_VALUE_ERROR,
                     "`bins` must be a number, a pair, or the edges of a bin or more");
    for (int axis = 0; axis < 2; axis++) {
        lx_value *values = as_sample(as_type(axis ? y : x, promote_types(x->type, y->type)), weights);
        lx_value *own = is_pair ? as_sequence(bins)->items[axis] : bins;
        edges[axis] =
            is_count(own)
                ? even_edges(values, own, range && !is_none(range->items[axis]) ? range->items[axis] : NULL, false)
                : copy_of(own);
        places[axis] = bin_among(call, values, edges[axis], false);
    }
    if (weights)
        require_cast(builder, weights->type, LX_F64, CASTING_SAFE);
    lx_value *counts =
        zeros(builder, SHAPE(builder, bin_count(edges[0]), bin_count(edges[1])), weights ? LX_F64 : LX_I64);
    set_item(counts, TUPLE(builder, places[0], places[1]), weights ? as_type(weights, LX_F64) : make_int(builder, 1),
             OP_ADD, PUT_DROP);
    counts = copy_of(as_type(counts, LX_F64));
    if (concrete_truth(call->at[4])) {
        lx_value *per_width = WORD("np.divide", counts, insert_axes(WORD("np.diff", edges[0]), axis_bit(1)));
        counts = WORD("np.divide", WORD("np.divide", per_width, WORD("np.diff", edges[1])), WORD("np.sum", counts));
    }
    return TUPLE(builder, counts, edges[0], edges[1]);
}

static const struct word words[] = {
    ROW("np.unique",
        "ar, return_index=False, return_inverse=False, return_counts=False, axis=None, *, equal_nan=True, sorted=True",
        unique),
    ROW("np.isin", "element, test_elements, assume_unique=False, invert=False, *, kind=None", isin),
    ROW("np.union1d", "ar1, ar2", set_union),
    ROW("np.intersect1d", "ar1, ar2, assume_unique=False, return_indices=False", set_intersection),
    ROW("np.setdiff1d", "ar1, ar2, assume_unique=False", set_difference),
    ROW("np.setxor1d", "ar1, ar2, assume_unique=False", set_exclusion),
    ROW("np.bincount", "x, weights=None, minlength=0", bincount),
    ROW("np.histogram", "a, bins=10, range=None, density=None, weights=None", histogram),
    ROW("np.histogram2d", "x, y, bins=10, range=None, density=None, weights=None", histogram2d),
};
SECTION(sets);
