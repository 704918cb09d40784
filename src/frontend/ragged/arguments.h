/* Reading the arguments of a dense word that is called on a ragged array. */
#ifndef LAZIX_FRONTEND_RAGGED_ARGUMENTS_H
#define LAZIX_FRONTEND_RAGGED_ARGUMENTS_H

#include "frontend/ragged/views.h"
#include "frontend/words/prelude.h"

static inline bool holds_ragged(const lx_value *value) {
    bool found = value && value->ragged;
    for (int i = 0; value && !found && i < value->count; i++)
        found = holds_ragged(value->items[i]);
    return found;
}

static inline _Noreturn void refuse(const struct call *call, const char *how) {
    fail(LX_UNSUPPORTED, "%s does not work on a ragged array%s; use its .values or .to_padded()", call->name, how);
}

static inline void refuse_options(const struct call *call, int count, const char *const *names) {
    for (int i = 0; i < count; i++)
        if (named(call, names[i]))
            refuse(call, arena_format(&call->builder->arena, " with '%s'", names[i]));
}
#define REFUSE_OPTIONS(call, ...)                                                                                      \
    refuse_options(call, COUNT(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__})

/* The first argument, which must be the only ragged one. */
static inline const struct ragged *subject(const struct call *call) {
    for (int i = 0; i < MAX_WORD_PARAMETERS; i++)
        if (i ? holds_ragged(call->at[i]) : !call->at[i]->ragged)
            refuse(call, " in this place");
    return call->at[0]->ragged;
}

static inline int component_axis(int axis) {
    if (axis == 0)
        fail(LX_VALUE_ERROR, "this does not work along axis 0 of a ragged array, which is the batch axis");
    return axis - 1;
}

static inline struct ragged with_new_axes(struct ragged ragged, uint64_t axes) {
    for (int axis = 0; axis < LX_MAX_RANK; axis++)
        if (axes & axis_bit(axis))
            ragged = add_component_axis(&ragged, component_axis(axis));
    return ragged;
}

#endif
