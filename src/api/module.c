/* The public entry points for text, which choose the reader of its format. */
#include "frontend/module.h"

#include "frontend/builder.h"
#include "frontend/lx/program.h"
#include "frontend/onnx/onnx.h"
#include "ir/parse.h"

#include <stdlib.h>
#include <string.h>

static void wrap_dumped_graph(const lx_module *module, const struct module_function *function, const lx_array *examples,
                              struct arena *scratch, lx_graph **graph) {
    (void)examples, (void)scratch;
    *graph = builder_wrap(module->context, function->definition);
}

static void read_dumped_graphs(lx_module *module, const char *text, size_t length, const char *file) {
    struct arena *arena = &module->arena;
    const char *name = arena_format(arena, "%s", file);
    size_t position = 0;
    for (const struct graph *graph; (graph = graph_parse(pool_create(arena), text, length, name, &position));) {
        struct module_function function = {.name = graph->name, .definition = graph};
        for (int i = 0; i < graph->parameters.count; i++)
            PUSH(arena, function.parameters, graph->parameters.items[i]->text);
        PUSH(arena, module->functions, function);
    }
    module->build = wrap_dumped_graph;
}

struct reading {
    lx_module *module;
    const char *text, *file;
    size_t length;
};

static void read_module(void *closure) {
    const struct reading *job = closure;
    const char *extension = strrchr(job->file, '.');
    if (extension && strcasecmp(extension, ".onnx") == 0)
        onnx_read(job->module, job->text, job->length, job->file);
    else if (is_graph_text(job->text, job->length))
        read_dumped_graphs(job->module, job->text, job->length, job->file);
    else
        program_read(job->module, job->text, job->length, job->file);
}

lx_status lx_parse(lx_context *context, const char *text, size_t length, const char *file, lx_module **module) {
    *module = calloc(1, sizeof **module);
    if (!*module)
        return report(LX_MEMORY_ERROR, "out of memory while compiling");
    (*module)->context = context;
    lx_status status =
        attempt(read_module, &(struct reading){*module, length ? text : "", file ? file : "<text>", length});
    if (status != LX_OK) {
        lx_module_destroy(*module);
        *module = NULL;
    }
    return status;
}

void lx_module_destroy(lx_module *module) {
    if (module)
        arena_free(&module->arena);
    free(module);
}

static const struct module_function *function_at(const lx_module *module, int function) {
    return function >= 0 && function < module->functions.count ? &module->functions.items[function] : NULL;
}

const char *lx_module_function(const lx_module *module, int function) {
    const struct module_function *found = function_at(module, function);
    return found ? found->name : NULL;
}

const char *lx_module_parameter(const lx_module *module, int function, int parameter) {
    const struct module_function *found = function_at(module, function);
    return found && parameter >= 0 && parameter < found->parameters.count ? found->parameters.items[parameter] : NULL;
}

bool lx_module_has_default(const lx_module *module, int function, int parameter) {
    const struct module_function *found = function_at(module, function);
    return found && parameter >= 0 && parameter < found->has_default.count && found->has_default.items[parameter];
}

const char *lx_module_comment(const lx_module *module, int function) {
    const struct module_function *found = function_at(module, function);
    return found ? found->comment : NULL;
}

bool lx_module_is_helper(const lx_module *module, int function) {
    const struct module_function *found = function_at(module, function);
    return found && found->is_helper;
}

struct building {
    const lx_module *module;
    const struct module_function *function;
    const lx_array *examples;
    lx_graph **graph;
    struct arena scratch;
};

static void build_function(void *closure) {
    struct building *job = closure;
    job->module->build(job->module, job->function, job->examples, &job->scratch, job->graph);
}

lx_status lx_module_graph(const lx_module *module, int function, const lx_array *examples, lx_graph **graph) {
    struct building job = {module, function_at(module, function), examples, graph, {0}};
    *graph = NULL;
    if (!job.function)
        return report(LX_VALUE_ERROR, "the module has no function number %d", function);
    lx_status status = attempt(build_function, &job);
    arena_free(&job.scratch);
    if (status != LX_OK && *graph) {
        lx_graph_destroy(*graph);
        *graph = NULL;
    }
    return status;
}
