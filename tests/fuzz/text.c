/* Takes .lx source or a dumped graph as far as its optimised graphs. Any error will do, except an internal one. */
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
    if (!succeeded(context, lx_module_graph(module, number, NULL, &graph)))
        return;
    if (succeeded(context, lx_compile(context, graph, &function))) {
        if (succeeded(context, lx_dump(context, function, NULL, "optimized", false, &text)))
            lx_free_text(text);
        lx_function_destroy(function);
    }
    lx_graph_destroy(graph);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static lx_context *context;
    if (!context)
        context = lx_context_create();
    lx_module *module;
    if (!succeeded(context, lx_parse(context, (const char *)data, size, "fuzz.lx", &module)))
        return 0;
    for (int number = 0; number < MOST_FUNCTIONS && lx_module_function(module, number); number++)
        optimize(context, module, number);
    lx_module_destroy(module);
    return 0;
}
