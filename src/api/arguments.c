#include "api/arguments.h"

#include "ir/refusals.h"

#include <string.h>

const lx_array *copy_examples(struct arena *arena, int count, const lx_array *examples) {
    lx_array *copies = NEW(arena, lx_array, count);
    for (int i = 0; i < count; i++) {
        const lx_array *example = &examples[i];
        copies[i] = (lx_array){.type = example->type, .rank = example->rank, .flags = example->flags};
        copies[i].device = example->device;
        memcpy(copies[i].shape, example->shape, (size_t)example->rank * sizeof *example->shape);
        memcpy(copies[i].strides, example->strides, (size_t)example->rank * sizeof *example->strides);
        if (!example->rank && example->flags & LX_WEAK)
            copies[i].data = arena_copy(arena, example->data, (size_t)types[example->type].size);
    }
    return copies;
}

static lx_status check_sizes(const struct node *parameter, const lx_array *examples) {
    for (int axis = 0; axis < parameter->shape.count; axis++) {
        long long wanted = expr_evaluate(parameter->shape.items[axis], examples);
        long long given = examples[parameter->number].shape[axis];
        if (given != wanted)
            return report(LX_VALUE_ERROR, WRONG_SIZE("%lld"), parameter->text, given, axis, wanted);
    }
    return LX_OK;
}

lx_status check_examples(const lx_function *function, const lx_array *examples) {
    struct node *const *parameters = function->graph->parameters.items;
    for (int i = 0; i < function->signature.parameter_count; i++) {
        if (examples[i].type != parameters[i]->type)
            return report(LX_TYPE_ERROR, WRONG_TYPE("%s"), parameters[i]->text, types[examples[i].type].numpy_name,
                          types[parameters[i]->type].numpy_name);
        if (examples[i].rank != parameters[i]->shape.count)
            return report(LX_VALUE_ERROR, WRONG_RANK("%d"), parameters[i]->text, examples[i].rank,
                          parameters[i]->shape.count);
        if (parameters[i]->flags & (LX_WEAK | LX_SCALAR) && examples[i].device != LX_CPU)
            return report(LX_VALUE_ERROR, NOT_ON_CPU, parameters[i]->text);
    }
    for (int i = 0; i < function->signature.parameter_count; i++)
        if (check_sizes(parameters[i], examples))
            return LX_VALUE_ERROR;
    for (int i = 0; i < function->guards.count; i++)
        if (!expr_evaluate(function->guards.items[i], examples)) {
            static const char message[] = "the function was built for other arguments";
            memcpy(thread_message(), message, sizeof message); /* a caller may try many functions: this must be quick */
            return LX_MISMATCH;
        }
    return LX_OK;
}
