#include "api/arguments.h"

#include "ir/refusals.h"
#include "runtime/layout.h"

#include <string.h>

enum { TYPICAL_ELEMENT_BITS = 22, LEAST_SIZE_BITS = 7, MOST_ELEMENT_BITS = 36, TYPICAL_INT = 64, SIZE_STEP = 64 };
enum { LONE_SIZE_BITS = 18 }; /* past every size at which a small call gets code of its own */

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

static bool check_own(struct expr *part, void *closure) {
    struct symbol *place = closure;
    if (part->op == OP_SYMBOL && part->symbol.kind == SYMBOL_SIZE && part->symbol.number == place->number &&
        part->symbol.axis == place->axis)
        place->divisor = part->symbol.divisor;
    return true;
}

/* What a size must be a multiple of, or 0 if it is not free but follows from others. */
static int free_multiple(const struct node *parameter, int axis) {
    struct symbol place = {SYMBOL_SIZE, parameter->number, axis, 0};
    expr_visit(parameter->shape.items[axis], check_own, &place);
    return place.divisor;
}

/* Sizes that were equal in the examples, or 1, stay so. Otherwise each differs from the rest. */
static void choose_free_sizes(const lx_function *function, const struct graph *graph, lx_array *typical) {
    int most_free = 1, chosen = 0;
    for (int i = 0; i < function->signature.parameter_count; i++) {
        int free = 0;
        for (int axis = 0; axis < typical[i].rank; axis++)
            free += !is_constant(graph->parameters.items[i]->shape.items[axis]);
        most_free = free > most_free ? free : most_free;
    }
    int bits = most_free == 1 ? LONE_SIZE_BITS : TYPICAL_ELEMENT_BITS / most_free;
    bool has_room = LEAST_SIZE_BITS * most_free <= MOST_ELEMENT_BITS;
    int64_t large = (int64_t)1 << (!has_room                ? MOST_ELEMENT_BITS / most_free
                                   : bits > LEAST_SIZE_BITS ? bits
                                                            : LEAST_SIZE_BITS);
    for (int i = 0; i < function->signature.parameter_count; i++)
        for (int axis = 0; axis < typical[i].rank; axis++) {
            int multiple = free_multiple(graph->parameters.items[i], axis);
            int64_t seen = function->examples ? function->examples[i].shape[axis] : 0;
            int64_t apart = function->examples ? seen : chosen % 8 * SIZE_STEP;
            typical[i].shape[axis] = seen == 1 || seen >= large ? seen : (large + (has_room ? apart : 0)) * multiple;
            chosen += multiple > 0;
        }
}

const lx_array *typical_examples(const lx_function *function, struct arena *arena) {
    const struct graph *graph = function_graph(function, arena);
    lx_array *typical = NEW(arena, lx_array, function->signature.parameter_count);
    for (int i = 0; i < function->signature.parameter_count; i++) {
        const struct node *parameter = graph->parameters.items[i];
        typical[i] = (lx_array){.type = parameter->type, .rank = parameter->shape.count};
        typical[i].flags = parameter->flags & (LX_WEAK | LX_SCALAR);
        typical[i].data = function->examples ? function->examples[i].data : NULL;
        if (!typical[i].data)
            typical[i].data = arena_copy(arena, (int64_t[2]){is_integer(parameter->type) ? TYPICAL_INT : 0}, 16);
    }
    choose_free_sizes(function, graph, typical);
    for (int i = 0; i < function->signature.parameter_count; i++) {
        for (int axis = 0; axis < typical[i].rank; axis++)
            typical[i].shape[axis] = expr_evaluate(graph->parameters.items[i]->shape.items[axis], typical);
        array_set_contiguous(&typical[i]);
    }
    return function->examples && check_examples(function, typical) ? function->examples : typical;
}
