/* The words that only ragged arrays have. */
#include "frontend/ragged/create.h"
#include "frontend/ragged/reshape.h"
#include "frontend/ragged/views.h"
#include "frontend/words/prelude.h"

static const struct ragged *subject(const struct call *call) {
    if (!call->at[0]->ragged)
        fail(LX_TYPE_ERROR, "%s is for a ragged array, not '%s'", call->name, python_type_name(call->at[0]));
    return call->at[0]->ragged;
}

static lx_value *create(const struct call *call) {
    lx_value *values = call->at[0], *offsets = call->at[1], *shapes = call->at[2];
    if (!offsets && shapes)
        fail(LX_TYPE_ERROR, "shapes need offsets too");
    if (!offsets)
        return make_ragged(from_components(values));
    struct exprs sizes = shapes ? size_columns(shapes, components_in(offsets)) : NO_AXES;
    return make_ragged(from_offsets(values, offsets, shapes ? &sizes : NULL));
}

static lx_value *unpad(const struct call *call) {
    return make_ragged(from_padded(call->at[0], call->at[1]));
}

static lx_value *pad(const struct call *call) {
    return to_padded(subject(call), call->at[1], call->at[2]);
}

static lx_value *view(const struct call *call) {
    lx_value *shape = call->at[1];
    shape = shape->count == 1 && !is_index(shape->items[0]) ? shape->items[0] : shape;
    return make_ragged(reshape_components(subject(call), shape, COPY_NEVER));
}

static lx_value *unbind(const struct call *call) {
    enum { MAX_UNBOUND = 1 << 10 };
    int64_t count = settle_int(call->builder, subject(call)->count);
    if (count > MAX_UNBOUND)
        fail(LX_UNSUPPORTED, "a compiled function can unbind at most %d components; return the ragged array",
             MAX_UNBOUND);
    lx_value *components = make_sequence(call->builder, LX_KIND_TUPLE, (int)count, NULL);
    for (int i = 0; i < count; i++)
        components->items[i] = one_component(subject(call), fixed(call->builder, i));
    return components;
}

static lx_value *lengths(const struct call *call) {
    const struct ragged *ragged = subject(call);
    int axis = 0;
    while (axis < ragged->shape.count && !is_varying(ragged->shape.items[axis]))
        axis++;
    if (!ragged->shape.count)
        fail(LX_VALUE_ERROR, "components that have no axis have no length");
    return evaluated(each_component(call->builder, ragged->count), ragged->shape.items[axis % ragged->shape.count]);
}

static lx_value *assemble(const struct call *call) {
    return make_ragged(from_parts(call->at[0], call->at[1], call->at[2], call->at[3]));
}

static lx_value *part(const struct call *call) {
    lx_value *(*const parts[])(const struct ragged *) = {packed_values, packed_offsets, packed_shapes, to_parts};
    return parts[call->variant](subject(call));
}

static const struct word words[] = {
    {"lazix.ragged", "values, offsets=None, shapes=None", .build = create},
    {"lazix.from_padded", "x, lengths", .build = unpad},
    {"ragged.to_padded", "a, fill=0, length=None", .build = pad},
    {"ragged.view", "a, *shape", .build = view},
    {"ragged.unbind", "a", .build = unbind},
    {"ragged.lengths", "a", lengths, .kind = LX_WORD_ATTRIBUTE},
    {"ragged.values", "a", part, 0, LX_WORD_ATTRIBUTE},
    {"ragged.offsets", "a", part, 1, LX_WORD_ATTRIBUTE},
    {"ragged.shapes", "a", part, 2, LX_WORD_ATTRIBUTE},
    {"ragged.parts", "a", part, 3, LX_WORD_ATTRIBUTE},
    {"lazix.ragged_from_parts", "values, offsets, sizes=None, steps=None", .build = assemble},
};
SECTION(ragged);
