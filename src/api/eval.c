/* Computes one lazy value, reusing the code of an equal graph. */
#include "api/function.h"
#include "api/gate.h"
#include "frontend/builder.h"

struct evaluation {
    lx_context *context;
    lx_graph *builder;
    lx_value *value;
    struct arena arena;
    const struct graph *graph;
    struct fingerprint key;
    lx_function *function, *forgotten;
};

static void isolate(void *closure) {
    struct evaluation *evaluation = closure;
    const struct graph *graph =
        builder_isolate(evaluation->builder, evaluation->value, pool_create(&evaluation->arena));
    if (graph->parameters.count && !builder_examples(evaluation->builder))
        fail(LX_VALUE_ERROR, "lx_eval needs an example for each parameter: add them with lx_parameter_like");
    fingerprint_add_graph(&evaluation->key, graph, &evaluation->arena);
    evaluation->graph = graph;
}

static void find_function(void *closure) {
    struct evaluation *evaluation = closure;
    lx_context *context = evaluation->context;
    fingerprint_add(&evaluation->key, &context->options, sizeof context->options);
    struct remembered *place = context->remembered;
    for (int i = 1; i < REMEMBERED_FUNCTIONS && !fingerprints_equal(place->key, evaluation->key); i++) {
        struct remembered *other = &context->remembered[i];
        if (fingerprints_equal(other->key, evaluation->key) || other->last_use < place->last_use)
            place = other;
    }
    if (!fingerprints_equal(place->key, evaluation->key)) {
        lx_function *made = function_create(evaluation->graph, NULL, context->options, &evaluation->arena);
        evaluation->forgotten = place->function;
        *place = (struct remembered){.key = evaluation->key, .function = made};
    }
    place->last_use = ++context->uses;
    place->function->holders++;
    evaluation->function = place->function;
}

lx_status lx_eval(lx_context *context, lx_graph *graph, lx_value *value, lx_array *result) {
    struct evaluation evaluation = {.context = context, .builder = graph, .value = value};
    result->owner = NULL;
    lx_status status = graph ? attempt(isolate, &evaluation) : report(LX_MEMORY_ERROR, "the graph was not created");
    if (!status)
        status = attempt_compiling(&context->lock, find_function, &evaluation);
    arena_free(&evaluation.arena);
    if (!status)
        status = lx_run(context, evaluation.function, builder_examples(graph), result, NULL);
    lx_function_destroy(evaluation.function);
    lx_function_destroy(evaluation.forgotten);
    return status;
}
