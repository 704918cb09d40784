/* The two ways to make a graph, from text and call by call. Each result is checked. */
#include <lazix/lazix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static lx_context *context;

static void check(lx_status status) {
    if (status != LX_OK) {
        fprintf(stderr, "%s\n", lx_message(context));
        exit(1);
    }
}

static bool accumulate_from_text(void) {
    const char *source = "def accumulate(totals: f64[N], bins: i64[K], weights: f64[K]):\n"
                         "    np.add.at(totals, bins, weights)\n";
    lx_module *module;
    lx_graph *graph;
    lx_function *function;
    check(lx_parse(context, source, strlen(source), "accumulate.lx", &module));
    check(lx_module_graph(module, 0, NULL, &graph));
    check(lx_compile(context, graph, &function));
    lx_graph_destroy(graph);
    lx_module_destroy(module);

    double totals[3] = {0}, weights[] = {1, 2, 4, 8};
    int64_t bins[] = {2, 0, 2, -1};
    lx_array arguments[] = {lx_array_of(totals, LX_F64, 1, (int64_t[]){3}),
                            lx_array_of(bins, LX_I64, 1, (int64_t[]){4}),
                            lx_array_of(weights, LX_F64, 1, (int64_t[]){4})};
    check(lx_run(context, function, arguments, NULL, NULL));
    printf("totals: %g %g %g\n", totals[0], totals[1], totals[2]);

    /* A bad index is an error, and nothing is written. */
    bins[3] = 3;
    bool refused = lx_run(context, function, arguments, NULL, NULL) == LX_INDEX_ERROR;
    printf("refused: %s\n", lx_message(context));
    lx_function_destroy(function);
    return refused && totals[0] == 2 && totals[1] == 0 && totals[2] == 13;
}

/* x[::-2] * 10, which is not computed until lx_eval asks for it. */
static bool evaluate_lazily(void) {
    int32_t numbers[] = {1, 2, 3, 4, 5};
    lx_array example = lx_array_of(numbers, LX_I32, 1, (int64_t[]){5}), result = {0};
    lx_graph *graph = lx_graph_create(context, "every_other");
    lx_value *x = lx_parameter_like(graph, "x", NULL, &example);
    lx_value *picked = lx_index(graph, x, lx_slice(graph, lx_none(graph), lx_none(graph), lx_int(graph, -2)));
    lx_value *scaled = lx_call(graph, "operator.mul", 2, (lx_value *[]){picked, lx_int(graph, 10)}, NULL);
    check(lx_eval(context, graph, scaled, &result));

    const int32_t *values = result.data;
    printf("x[::-2] * 10: %d %d %d\n", values[0], values[1], values[2]);
    bool right = result.shape[0] == 3 && values[0] == 50 && values[1] == 30 && values[2] == 10;
    lx_release(result.owner);
    lx_graph_destroy(graph);
    return right;
}

int main(void) {
    context = lx_context_create();
    bool right = context && accumulate_from_text() && evaluate_lazily();
    lx_context_destroy(context);
    puts(right ? "ok" : "wrong result");
    return !right;
}
