/* Ragged arrays through the C API. */
#include "unit.h"

TEST(builds_and_returns_a_ragged_array) {
    lx_graph *graph = lx_graph_create(context, "tails");
    lx_value *batch = lx_parameter(graph, "batch", "i32[B, ragged]");
    REQUIRE(lx_value_kind(batch) == LX_KIND_RAGGED && lx_value_length(batch) == 2);
    lx_value *items[] = {lx_slice(graph, NULL, NULL, NULL), lx_slice(graph, lx_int(graph, -2), NULL, NULL)};
    lx_value *tails = lx_index(graph, batch, lx_tuple(graph, 2, items));
    lx_return(graph, tails);
    lx_return(graph, lx_call(graph, "ragged.to_padded", 2, (lx_value *[]){tails, lx_int(graph, -1)}, NULL));
    lx_function *function;
    OK(lx_compile(context, graph, &function));
    REQUIRE(lx_parameter_count(function) == 2 && lx_result_count(function) == 3);
    REQUIRE(lx_result_continues(function, 0) && !lx_result_continues(function, 1));

    int32_t values[] = {1, 2, 3, 4};
    int64_t offsets[] = {0, 3, 3, 4};
    lx_array arguments[] = {ARRAY(values, LX_I32, 4), ARRAY(offsets, LX_I64, 4)}, results[3] = {0};
    OK(lx_run(context, function, arguments, results, NULL));
    REQUIRE(results[0].flags & LX_RAGGED && HOLDS(&results[0], int32_t, 2, 3, 4));
    REQUIRE(HOLDS(&results[1], int64_t, 0, 2, 2, 3) && HOLDS(&results[2], int32_t, 2, 3, -1, -1, 4, -1));
    for (int i = 0; i < COUNT(results); i++)
        lx_release(results[i].owner);
    offsets[3] = 5;
    FAILS(lx_run(context, function, arguments, (lx_array[3]){0}, NULL), LX_VALUE_ERROR, "run past the values");
    lx_function_destroy(function);
    lx_graph_destroy(graph);
}

TEST(a_lazy_value_checks_the_offsets_that_it_depends_on) {
    double values[] = {1, 2, 3, 4};
    int64_t offsets[] = {0, 3, 4};
    lx_array examples[] = {ARRAY(values, LX_F64, 4), ARRAY(offsets, LX_I64, 3)}, result = {0};
    lx_graph *graph = lx_graph_create(context, "totals");
    lx_value *rows = lx_parameter_like(graph, "values", NULL, &examples[0]);
    lx_value *batch = lx_ragged(graph, rows, lx_parameter_like(graph, "offsets", NULL, &examples[1]));
    lx_value *totals = lx_call(graph, "np.sum", 2, (lx_value *[]){batch, lx_int(graph, 1)}, NULL);
    OK(lx_eval(context, graph, totals, &result));
    REQUIRE(HOLDS(&result, double, 6, 4));
    lx_release(result.owner);
    offsets[1] = 1000;
    FAILS(lx_eval(context, graph, totals, &(lx_array){0}), LX_VALUE_ERROR, "decrease");
    lx_graph_destroy(graph);
}
