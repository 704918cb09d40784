#include "api/function.h"

#include "api/arguments.h"
#include "api/gate.h"
#include "frontend/builder.h"
#include "runtime/cuda.h"
#include "runtime/settings.h"

#include <string.h>

lx_function *function_create(const struct graph *graph, const lx_array *examples, struct options options,
                             struct arena *arena) {
    int count = graph->parameters.count;
    lx_function *function = NEW(arena, lx_function, 1);
    char *written = memset(NEW(arena, char, count + graph->results.count + 1), 'r', (size_t)count);
    for (int i = 0; i < graph->results.count; i++)
        written[count + i] = graph->results.items[i]->flags & LX_RAGGED ? '+' : '.';
    const char **names = NEW(arena, const char *, count);
    *function = (lx_function){.signature = {written, count, graph->results.count, options.on_gpu ? LX_CUDA : LX_CPU},
                              .name = graph->name ? graph->name : "",
                              .parameter_names = names,
                              .graph = graph,
                              .examples = examples ? copy_examples(arena, count, examples) : NULL,
                              .options = options,
                              .holders = 1,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    for (int i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        if (node->kind == NODE_PARAMETER)
            names[node->number] = node->text ? node->text : "";
        else if (node->kind == NODE_UPDATE)
            written[node->number] = 'w';
        else if (node->kind == NODE_GUARD)
            PUSH(arena, function->guards, node->expr);
    }
    function->arena = *arena;
    *arena = (struct arena){0};
    return function;
}

struct compilation {
    lx_graph *builder;
    struct options options;
    struct arena arena;
    lx_function *function;
};

static void take_graph(void *closure) {
    struct compilation *compilation = closure;
    const struct graph *graph = builder_finish(compilation->builder, pool_create(&compilation->arena));
    compilation->function =
        function_create(graph, builder_examples(compilation->builder), compilation->options, &compilation->arena);
}

lx_status lx_compile(lx_context *context, lx_graph *graph, lx_function **function) {
    struct compilation compilation = {.builder = graph, .options = context_options(context)};
    lx_status status = graph ? attempt(take_graph, &compilation) : report(LX_MEMORY_ERROR, "the graph was not created");
    arena_free(&compilation.arena);
    *function = compilation.function;
    return status;
}

void lx_function_destroy(lx_function *function) {
    if (!function || function->precompiled || atomic_fetch_sub(&function->holders, 1) > 1)
        return;
    enter_compiler(NULL);
    for (int mode = 0; mode < MODES; mode++)
        for (int kind = 0; kind < VERSION_KINDS; kind++)
            for (const struct version *version = function->versions[mode][kind]; version; version = version->next) {
                if (mode != ON_CPU)
                    cuda_forget((const void *)version->entry);
                unload_code(version->code);
            }
    leave_compiler(NULL);
    pthread_mutex_destroy(&function->lock);
    arena_free(&function->arena);
}

const char *lx_function_name(const lx_function *function) {
    return function->name;
}

int lx_parameter_count(const lx_function *function) {
    return function->signature.parameter_count;
}

const char *lx_parameter_name(const lx_function *function, int parameter) {
    return parameter >= 0 && parameter < function->signature.parameter_count ? function->parameter_names[parameter]
                                                                             : NULL;
}

int lx_result_count(const lx_function *function) {
    return function->signature.result_count;
}

bool lx_writes(const lx_function *function, int parameter) {
    return parameter >= 0 && parameter < function->signature.parameter_count &&
           function->signature.written[parameter] == 'w';
}

bool lx_result_continues(const lx_function *function, int result) {
    return result >= 0 && result < function->signature.result_count &&
           function->signature.written[function->signature.parameter_count + result] == '+';
}

int lx_versions(const lx_function *function) {
    return function->version_count;
}

struct graph *function_graph(const lx_function *function, struct arena *arena) {
    if (!function->graph)
        fail(LX_UNSUPPORTED, "'%s' comes from a compiled library, which holds no graph", function->name);
    return graph_copy(function->graph, pool_create(arena));
}

struct target function_target(const lx_function *function) {
    return (struct target){.cpu = function->options.cpu[0] ? function->options.cpu : NULL};
}

struct plan function_plan(const lx_function *function, enum version_kind kind, const lx_array *examples,
                          struct target target) {
    return (struct plan){.kind = kind,
                         .examples = examples,
                         .skip_passes = function->options.skip_passes,
                         .force_threads = runtime_settings()->force_threads,
                         .vector_bytes = target_vector_bytes(target),
                         .table_entries = {target_table_entries(target, 1), target_table_entries(target, 2),
                                           target_table_entries(target, 4), target_table_entries(target, 8)},
                         .device = (lx_device)function->signature.device,
                         .float_atomics = function->options.float_atomics};
}
