#include "frontend/ragged/calls.h"

#include "frontend/ragged/create.h"
#include "frontend/ragged/elementwise.h"
#include "frontend/ragged/indexing.h"
#include "frontend/ragged/join.h"
#include "frontend/ragged/reduce.h"
#include "frontend/ragged/reshape.h"
#include "frontend/ragged/views.h"
#include "frontend/words/prelude.h"

#include <string.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool holds_ragged(const lx_value *value) {
    bool found = value && value->ragged;
    for (int i = 0; value && !found && i < value->count; i++)
        found = holds_ragged(value->items[i]);
    return found;
}

bool is_ragged_call(const struct call *call) {
    bool found = false;
    for (int i = 0; i < MAX_WORD_PARAMETERS; i++)
        found |= holds_ragged(call->at[i]);
    return found && !starts_with(call->name, "ragged.");
}

static _Noreturn void refuse(const struct call *call, const char *how) {
    fail(LX_UNSUPPORTED, "%s does not work on a ragged array%s; use its .values or .to_padded()", call->name, how);
}

static void refuse_options(const struct call *call, int count, const char *const *names) {
    for (int i = 0; i < count; i++)
        if (named(call, names[i]))
            refuse(call, arena_format(&call->builder->arena, " with '%s'", names[i]));
}
#define REFUSE_OPTIONS(call, ...)                                                                                      \
    refuse_options(call, COUNT(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__})

/* The first argument, which must be the only ragged one. */
static const struct ragged *subject(const struct call *call) {
    for (int i = 0; i < MAX_WORD_PARAMETERS; i++)
        if (i ? holds_ragged(call->at[i]) : !call->at[i]->ragged)
            refuse(call, " in this place");
    return call->at[0]->ragged;
}

static int component_axis(int axis) {
    if (axis == 0)
        fail(LX_VALUE_ERROR, "this does not work along axis 0 of a ragged array, which is the batch axis");
    return axis - 1;
}

/* Elementwise words */

static bool is_operand(const lx_value *value) {
    return value && (value->ragged || value->kind == LX_KIND_ARRAY || is_sequence(value));
}

/* The operand that is written to, or NULL. */
static lx_value *written_operand(const struct call *call) {
    bool in_place = starts_with(call->name, "operator.i") && strcmp(call->name, "operator.invert") != 0;
    lx_value *target = in_place ? call->at[0] : named(call, "out");
    target = target && target->kind == LX_KIND_TUPLE && target->count == 1 ? target->items[0] : target;
    if (target && !target->ragged && target->kind != LX_KIND_ARRAY && in_place)
        return NULL;
    if (target && !target->ragged)
        fail(LX_VALUE_ERROR, "a ragged result cannot be stored in a dense array");
    return target;
}

static lx_value *each_element(const struct call *call) {
    REFUSE_OPTIONS(call, "shape");
    struct call dense = *call;
    lx_value *target = written_operand(call), *operands[MAX_WORD_PARAMETERS + 1] = {target};
    int count = 1;
    for (int i = 0; i < MAX_WORD_PARAMETERS; i++) {
        if (target && dense.at[i] == named(call, "out") && dense.at[i])
            dense.at[i] = target;
        if (!is_operand(dense.at[i]))
            continue;
        operands[count++] = dense.at[i] = dense.at[i]->ragged ? dense.at[i] : as_array(dense.at[i]);
        operands[0] = operands[0] || !dense.at[i]->ragged ? operands[0] : dense.at[i];
    }
    if (!operands[0])
        refuse(call, " in this place");
    struct walk walk = common_walk(count, operands, target != NULL);
    for (int i = 0; i < MAX_WORD_PARAMETERS; i++)
        if (is_operand(dense.at[i]))
            dense.at[i] = read_rows(dense.at[i], &walk, rank_of(operands[0]) - 1);
    lx_value *rows = build_call(&dense);
    if (!target)
        return make_ragged(from_rows(&walk, detached(rows, LX_KIND_ARRAY)));
    write_rows(target->ragged, &walk, rows, OP_NONE, PUT_UNIQUE);
    return target;
}

static lx_value *copy(const struct call *call) {
    return make_ragged(packed_copy(subject(call)));
}

/* Words that give views of the values, or that look only at their type. */

static lx_value *on_values(const struct call *call) {
    struct ragged view = *subject(call);
    struct call dense = *call;
    dense.at[0] = view.values;
    view.values = build_call(&dense);
    view.source = NULL;
    return view.values->kind == LX_KIND_ARRAY ? make_ragged(view) : view.values;
}

static lx_value *length(const struct call *call) {
    return make_number(call->builder, subject(call)->count);
}

static lx_value *rank(const struct call *call) {
    return make_int(call->builder, subject(call)->shape.count + 1);
}

static lx_value *size(const struct call *call) {
    REFUSE_OPTIONS(call, "axis");
    return make_number(call->builder, element_count(packed_values(subject(call))));
}

static lx_value *shape(const struct call *call) {
    struct frame frame = each_component(call->builder, subject(call)->count);
    lx_value *sizes = make_shape(call->builder, call->at[0]->shape);
    for (int axis = 0; axis < sizes->count; axis++)
        if (is_varying(sizes->items[axis]->expr))
            sizes->items[axis] = evaluated(frame, sizes->items[axis]->expr);
    return sizes;
}

/* Views */

static lx_value *reshape(const struct call *call) {
    lx_value *sizes = call->at[1], *copies = named(call, "copy");
    if (starts_with(call->name, "ndarray.") && sizes->count == 1 && !is_index(sizes->items[0]))
        sizes = sizes->items[0];
    CHOICE(named(call, "order"), "the order of a ragged array", "C");
    bool never = copies && !concrete_truth(copies);
    struct ragged result = reshape_components(subject(call), sizes, never ? COPY_NEVER : COPY_IF_NEEDED);
    return make_ragged(copies && !never ? packed_copy(&result) : result);
}

/* Has the dense word move the axes of an array whose sizes are their own numbers, counted from 2. */
static lx_value *permute(const struct call *call) {
    lx_graph *builder = call->builder;
    const struct ragged *ragged = subject(call);
    struct exprs labels = exprs_create(builder->pool, ragged->shape.count + 1);
    for (int axis = 0; axis < labels.count; axis++)
        labels.items[axis] = fixed(builder, axis + 2);
    struct call dense = *call;
    dense.at[0] = broadcast_view(as_array(make_bool(builder, false)), labels);
    labels = build_call(&dense)->shape;
    if (!is_value(labels.items[0], 2))
        fail(LX_VALUE_ERROR, "the batch axis of a ragged array cannot be moved");
    int axes[LX_MAX_RANK] = {0};
    for (int axis = 1; axis < labels.count; axis++)
        axes[axis - 1] = (int)labels.items[axis]->value - 3;
    return make_ragged(permute_components(ragged, axes));
}

static struct ragged with_new_axes(struct ragged ragged, uint64_t axes) {
    for (int axis = 0; axis < LX_MAX_RANK; axis++)
        if (axes & axis_bit(axis))
            ragged = add_component_axis(&ragged, component_axis(axis));
    return ragged;
}

static lx_value *expand_dims(const struct call *call) {
    int added = is_sequence(call->at[1]) ? call->at[1]->count : 1;
    return make_ragged(with_new_axes(*subject(call), as_axes(call->at[1], rank_of(call->at[0]) + added)));
}

static lx_value *flip(const struct call *call) {
    lx_graph *builder = call->builder;
    struct ragged view = *subject(call);
    uint64_t axes = as_axes(call->at[1], rank_of(call->at[0]));
    for (int axis = 0; axis < rank_of(call->at[0]); axis++) {
        struct expr *extent = call->at[0]->shape.items[axis];
        struct span span = {expr_offset(extent, -1), fixed(builder, -1), extent};
        if (axes & axis_bit(axis))
            view = axis ? slice_components(&view, axis - 1, span) : slice_batch(&view, span);
    }
    return make_ragged(view);
}

/* Subscripts */

static lx_value *getitem(const struct call *call) {
    return ragged_get(call->at[0], call->at[1]);
}

static lx_value *setitem(const struct call *call) {
    unsigned flags = concrete_truth(named(call, "unique")) ? PUT_UNIQUE : 0;
    flags |= concrete_truth(named(call, "drop")) ? PUT_DROP : 0;
    ragged_set(call->at[0], call->at[1], call->at[2], OP_NONE, flags);
    return make_value(call->builder, LX_KIND_NONE);
}

static lx_value *combine_at(const struct call *call) {
    lx_value *target = call->at[0], *values = call->at[2]->ragged ? call->at[2] : as_operand(call->at[2]);
    lx_type type = loop_type(call->variant, common_type(VALUES(make_dtype(call->builder, target->type),
                                                               values->ragged ? values->ragged->values : values)));
    if (type != target->type)
        reject(call->builder, LX_UNSUPPORTED, "%s with a ragged array needs values of the target's type, %t",
               call->name, target->type);
    ragged_set(target, call->at[1], values, ufunc_op(call->variant), 0);
    return make_value(call->builder, LX_KIND_NONE);
}

static lx_value *take(const struct call *call) {
    REFUSE_OPTIONS(call, "out");
    lx_value *array = call->at[0], *axis = named(call, "axis");
    if (holds_ragged(array) || !call->at[1]->ragged || (axis && as_axis(axis, rank_of(as_array(array))) != 0))
        refuse(call, " but as indices along the first axis");
    struct call dense = *call;
    struct walk walk = common_walk(1, &call->at[1], true);
    dense.at[1] = read_rows(call->at[1], &walk, rank_of(call->at[1]) - 1);
    return make_ragged(from_rows(&walk, build_call(&dense)));
}

/* Reductions and scans */

/* The word on all elements, as one dense array. */
static lx_value *on_all_elements(const struct call *call) {
    struct call dense = *call;
    lx_value *axis = named(call, "axis");
    for (int i = 1; i < MAX_WORD_PARAMETERS; i++)
        dense.at[i] = axis && dense.at[i] == axis ? NULL : dense.at[i];
    dense.at[0] = with_rank(flattened(packed_values(subject(call))), rank_of(call->at[0]));
    return build_call(&dense);
}

static struct ragged cast_values(const struct ragged *ragged, lx_type type) {
    struct ragged cast = *ragged;
    if (ragged->values->type == type)
        return cast;
    cast.values = as_type(ragged->values, type);
    cast.source = NULL;
    return cast;
}

/* The type of the word's result, from a call on one element. */
static lx_type result_type(const struct call *call) {
    lx_graph *builder = call->builder;
    struct call dense = *call;
    struct exprs ones = exprs_create(builder->pool, rank_of(call->at[0]));
    for (int axis = 0; axis < ones.count; axis++)
        ones.items[axis] = fixed(builder, 1);
    dense.at[0] = zeros(builder, ones, call->at[0]->type);
    return build_call(&dense)->type;
}

static struct ragged accumulated(enum op op, const struct ragged *ragged, lx_type type) {
    struct ragged cast = cast_values(ragged, type);
    return is_narrow_float(type) && (op == OP_ADD || op == OP_MULTIPLY) ? cast_values(&cast, LX_F32) : cast;
}

static struct expr *sizes_product(const struct ragged *ragged, uint64_t axes) {
    struct expr *product = expr_int(ragged->count->pool, 1);
    for (int axis = 0; axis < ragged->shape.count; axis++)
        if (axes & axis_bit(axis))
            product = expr_multiply(product, ragged->shape.items[axis]);
    return product;
}

/* Divides as NumPy's mean does: in double precision, and then rounding once. */
static struct ragged averaged(struct ragged totals, struct expr *count) {
    lx_graph *builder = builder_of(&totals);
    lx_value *value = make_ragged(totals), *counts = evaluated(each_component(builder, totals.count), count);
    counts = insert_axes(counts, axis_range(1, rank_of(value)));
    return *WORD("np.divide", value, counts)->ragged;
}

static lx_value *reduce_with(const struct call *call, enum op op, bool averages) {
    REFUSE_OPTIONS(call, "where", "out");
    const struct ragged *ragged = subject(call);
    int rank = rank_of(call->at[0]);
    uint64_t axes = as_axes(named(call, "axis"), rank);
    if (axes == axis_range(0, rank))
        return on_all_elements(call);
    component_axis(!(axes & 1));
    lx_type type = result_type(call);
    lx_value *initial = named(call, "initial");
    struct expr *count = sizes_product(ragged, axes >> 1);
    if ((op == OP_MIN || op == OP_MAX) && !initial) {
        struct verdict filled = judge(each_component(call->builder, ragged->count), is_positive(count));
        require_that(call->builder, filled.holds, LX_VALUE_ERROR,
                     "component %e is empty, and %s has no identity; give it initial=", filled.component, call->name);
    }
    struct ragged operand = accumulated(op, ragged, type), result = reduce_components(op, &operand, axes >> 1);
    if (initial)
        result.values = apply_binary(op, as_type(as_type(initial, type), result.values->type), result.values);
    result = averages ? averaged(result, count) : result;
    result = cast_values(&result, type);
    return ragged_or_dense(concrete_truth(named(call, "keepdims")) ? with_new_axes(result, axes) : result);
}

static lx_value *reduce(const struct call *call) {
    return reduce_with(call, ufunc_op(call->variant), false);
}

static lx_value *mean(const struct call *call) {
    return reduce_with(call, OP_ADD, true);
}

static lx_value *scan(const struct call *call) {
    REFUSE_OPTIONS(call, "out");
    const struct ragged *ragged = subject(call);
    enum op op = ufunc_op(call->variant);
    if (op == OP_SUBTRACT || op == OP_DIVIDE)
        refuse(call, "");
    if (!named(call, "axis"))
        return on_all_elements(call);
    int axis = component_axis(as_axis(named(call, "axis"), rank_of(call->at[0])));
    lx_type type = result_type(call);
    struct ragged operand = accumulated(op, ragged, type), result = scan_components(op, &operand, axis);
    return make_ragged(cast_values(&result, type));
}

static lx_value *join(const struct call *call) {
    REFUSE_OPTIONS(call, "out");
    lx_value *given = call->at[0], *axis = named(call, "axis");
    if (!is_sequence(given) || is_none(axis))
        refuse(call, " without a sequence and an axis");
    lx_value **arrays = NEW(&call->builder->arena, lx_value *, given->count);
    lx_type type = LX_BOOL;
    for (int i = 0; i < given->count; i++) {
        arrays[i] = given->items[i]->ragged ? given->items[i] : as_array(given->items[i]);
        type = promote_types(type, arrays[i]->type);
    }
    type = as_dtype(named(call, "dtype"), type);
    for (int i = 0; i < given->count && named(call, "casting"); i++)
        require_cast(call->builder, arrays[i]->type, type, as_casting(named(call, "casting")));
    return make_ragged(concatenate_ragged(given->count, arrays, concrete_int(axis), type));
}

/* Each name is matched against the last part of a word's. */
static const struct {
    const char *names;
    lx_value *(*build)(const struct call *call);
} builders[] = {
    {" abs where clip astype round around isclose nan_to_num zeros_like ones_like empty_like full_like ", each_element},
    {" copy ", copy},
    {" dtype itemsize real imag ", on_values},
    {" len ", length},
    {" ndim ", rank},
    {" size ", size},
    {" shape ", shape},
    {" reshape ", reshape},
    {" swapaxes transpose permute_dims moveaxis mT matrix_transpose ", permute},
    {" expand_dims ", expand_dims},
    {" flip ", flip},
    {" getitem ", getitem},
    {" setitem ", setitem},
    {" at ", combine_at},
    {" take ", take},
    {" sum prod min max amin amax any all reduce ", reduce},
    {" mean ", mean},
    {" cumsum cumprod accumulate ", scan},
    {" concatenate concat ", join},
};

lx_value *build_ragged_call(const struct call *call) {
    const char *last = strrchr(call->name, '.');
    if (strcmp(call->name, "lazix.put") == 0)
        return setitem(call);
    if (!last && strcmp(call->name, "len") != 0 && strcmp(call->name, "abs") != 0)
        refuse(call, "");
    const char *name = arena_format(&call->builder->arena, " %s ", last ? last + 1 : call->name);
    for (int i = 0; i < COUNT(builders); i++)
        if (strstr(builders[i].names, name))
            return builders[i].build(call);
    if (is_ufunc_call(call) || (starts_with(call->name, "operator.") && strcmp(name, " index ") != 0))
        return each_element(call);
    refuse(call, "");
}
