#include "frontend/ragged/calls.h"

#include "frontend/ragged/arguments.h"
#include "frontend/ragged/create.h"
#include "frontend/ragged/elementwise.h"
#include "frontend/ragged/indexing.h"
#include "frontend/ragged/join.h"
#include "frontend/ragged/reshape.h"
#include "frontend/ragged/statistics.h"
#include "frontend/ragged/views.h"
#include "frontend/words/prelude.h"

#include <string.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool is_ragged_call(const struct call *call) {
    bool found = false;
    for (int i = 0; i < MAX_WORD_PARAMETERS; i++)
        found |= holds_ragged(call->at[i]);
    return found && !starts_with(call->name, "ragged.");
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

static lx_value *fill(const struct call *call) {
    assign_components(subject(call), only_element(call->at[1], LX_VALUE_ERROR, "the fill must be a single number"),
                      OP_NONE, PUT_UNIQUE);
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
    {" fill ", fill},
    {" at ", combine_at},
    {" take ", take},
    {" sum prod min max amin amax any all reduce ", ragged_reduction},
    {" mean ", ragged_mean},
    {" var std ", ragged_variance},
    {" argmin argmax ", ragged_position},
    {" count_nonzero ", ragged_count},
    {" cumsum cumprod accumulate ", ragged_scan},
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
