/* Takes a file as far as its optimised graphs and their ONNX models. Any error will do, except an internal one. */
#ifndef LAZIX_TESTS_FUZZ_MODULE_H
#define LAZIX_TESTS_FUZZ_MODULE_H

#include <lazix/lazix.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FUNCTIONS = 4 };

static bool succeeded(lx_context *context, lx_status status) {
    if (status == LX_INTERNAL_ERROR) {
        fprintf(stderr, "%s\n", lx_message(context));
        abort();
    }
    return status == LX_OK;
}

static void optimize(lx_context *context, const lx_module *module, int number) {
    lx_graph *graph;
    lx_function *function;
    char *text;
    size_t length;
    if (!succeeded(context, lx_module_graph(module, number, NULL, &graph)))
        return;
    if (succeeded(context, lx_compile(context, graph, &function))) {
        if (succeeded(context, lx_dump(context, function, NULL, "optimized", false, &text)))
            lx_free_text(text);
        if (succeeded(context, lx_export(context, function, &text, &length)))
            lx_free_text(text);
        lx_function_destroy(function);
    }
    lx_graph_destroy(graph);
}

static void fuzz_module(const uint8_t *data, size_t size, const char *file) {
    static lx_context *context;
    if (!context)
        context = lx_context_create();
    lx_module *module;
    if (!succeeded(context, lx_parse(context, (const char *)data, size, file, &module)))
        return;
    for (int number = 0; number < MOST_FUNCTIONS && lx_module_function(module, number); number++)
        optimize(context, module, number);
    lx_module_destroy(module);
}

#endif
