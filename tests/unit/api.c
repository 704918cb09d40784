/* The C API, as a host uses it. */
#include "unit.h"

#define CALL(graph, name, ...)                                                                                         \
    lx_call(graph, name, sizeof((lx_value *[]){__VA_ARGS__}) / sizeof(lx_value *), (lx_value *[]){__VA_ARGS__}, NULL)

static const char put[] = "def put(x: f64[N], i: i64[K], v: f64[K]):\n    x[i] = v\n";

TEST(a_graph_built_call_by_call_runs) {
    lx_graph *graph = lx_graph_create(context, "put");
    lx_value *x = lx_parameter(graph, "x", "f64[N]"), *i = lx_parameter(graph, "i", "i64[K]");
    lx_assign(graph, x, i, lx_parameter(graph, "v", "f64[K]"));
    lx_return(graph, CALL(graph, "np.sum", x));
    lx_function *function;
    uint64_t launches = lx_kernel_launches();
    OK(lx_compile(context, graph, &function));
    lx_graph_destroy(graph);
    REQUIRE(lx_kernel_launches() == launches && lx_parameter_count(function) == 3 && lx_result_count(function) == 1);
    REQUIRE(lx_writes(function, 0) && !lx_writes(function, 1) && !strcmp(lx_parameter_name(function, 2), "v"));
    lx_array arguments[] = {ARRAY(((double[]){1, 2, 3, 4}), LX_F64, 4), ARRAY(((int64_t[]){-1, 0, 0}), LX_I64, 3),
                            ARRAY(((double[]){10, 20, 30}), LX_F64, 3)};
    lx_array sum = {0};
    OK(lx_run(context, function, arguments, &sum, NULL));
    REQUIRE(HOLDS(arguments, double, 30, 2, 3, 10) && !sum.rank && HOLDS(&sum, double, 45));
    lx_release(sum.owner);
    lx_function_destroy(function);
}

TEST(a_builder_error_sticks) {
    lx_graph *graph = lx_graph_create(context, "f");
    lx_value *x = lx_parameter(graph, "x", "f32[4]");
    lx_locate(graph, "host.c", 7, NULL);
    REQUIRE(!lx_index(graph, x, lx_float(graph, 1.5)) && !CALL(graph, "np.sum", x));
    lx_return(graph, NULL);
    lx_function *function;
    FAILS(lx_compile(context, graph, &function), LX_INDEX_ERROR, "host.c:7");
    REQUIRE(!function && lx_graph_status(graph) == LX_INDEX_ERROR);
    lx_graph_recover(graph);
    REQUIRE(CALL(graph, "np.sum", x) && !lx_graph_status(graph));
    lx_graph_destroy(graph);
}

TEST(a_lazy_value_computes_when_asked) {
    int32_t data[] = {5, -6, 7, -8};
    lx_array example = ARRAY(data, LX_I32, 4), result = {0};
    lx_graph *graph = lx_graph_create(context, "lazy");
    lx_value *x = lx_parameter_like(graph, "x", NULL, &example);
    lx_index(graph, x, lx_list(graph, 1, (lx_value *[]){lx_int(graph, 99)}));
    lx_value *positive = lx_index(graph, x, CALL(graph, "operator.gt", x, lx_int(graph, 0)));
    REQUIRE(!lx_kernel_launches());
    OK(lx_eval(context, graph, positive, &result));
    REQUIRE(HOLDS(&result, int32_t, 5, 7));
    lx_release(result.owner);
    lx_graph_destroy(graph);
}

TEST(bfloat16_rounds_to_even) {
    lx_function *function = compiled("def f(x: bf16[N], i: i32[K], y: f32[K]):\n"
                                     "    x[i] = y\n"
                                     "    return x[::-1] * 2, x.astype(np.float32)\n");
    uint16_t x[] = {0, 0, 0xc020};
    lx_array results[2] = {0}, arguments[] = {ARRAY(x, LX_BF16, 3), ARRAY(((int32_t[]){0, 1}), LX_I32, 2),
                                              ARRAY(((float[]){1 + 0x1p-8F, 1 + 0x3p-8F}), LX_F32, 2)};
    OK(lx_run(context, function, arguments, results, NULL));
    REQUIRE(HOLDS(arguments, uint16_t, 0x3f80, 0x3f82, 0xc020));
    REQUIRE(results[0].type == LX_BF16 && HOLDS(&results[0], uint16_t, 0xc0a0, 0x4002, 0x4000));
    REQUIRE(HOLDS(&results[1], float, 1, 1 + 0x1p-6F, -2.5F));
    lx_release(results[0].owner);
    lx_release(results[1].owner);
    lx_function_destroy(function);
}

TEST(bad_arguments_get_a_status_and_change_nothing) {
    lx_function *function = compiled(put);
    double x[] = {1, 2, 3}, v[] = {7, 8};
    int64_t i[] = {0, 1};
    const lx_array good[] = {ARRAY(x, LX_F64, 3), ARRAY(i, LX_I64, 2), ARRAY(v, LX_F64, 2)};
    lx_array bad[3];
#define REFUSED(change, status, words)                                                                                 \
    memcpy(bad, good, sizeof bad), change, FAILS(lx_run(context, function, bad, NULL, NULL), status, words)
    for (int round = 0; round < 2; round++) { /* before there is any code, and after */
        REFUSED(bad[2].type = LX_F32, LX_TYPE_ERROR, "'v' has type float32");
        REFUSED(bad[1].rank = 0, LX_VALUE_ERROR, "'i' has rank 0");
        REFUSED(bad[2].shape[0] = 1, LX_VALUE_ERROR, "'v' has size 1");
        REFUSED(bad[0].shape[0] = -1, LX_VALUE_ERROR, "negative size");
        REFUSED(bad[0].rank = 33, LX_VALUE_ERROR, "rank");
        REFUSED(bad[0].type = LX_TYPE_COUNT, LX_TYPE_ERROR, "unknown type");
        REFUSED(bad[1].data = NULL, LX_VALUE_ERROR, "no data");
        REFUSED(bad[0].flags = LX_READ_ONLY, LX_VALUE_ERROR, "read-only");
        REFUSED(bad[0].shape[0] = 1, LX_INDEX_ERROR, "test.lx:2: index 1 is out of bounds for axis 0 with size 1");
        REFUSED(bad[2].device = (lx_device)7, LX_VALUE_ERROR, "unknown device");
        REFUSED(bad[0].shape[0] = INT64_MAX, LX_VALUE_ERROR, "2^48");
        REQUIRE(HOLDS(good, double, 1, 2, 3));
    }
    lx_function_destroy(function);
}

TEST(overlapping_arguments_are_copied_first) {
    lx_function *function = compiled(put);
    double x[] = {1, 2, 3, 4};
    lx_array arguments[] = {ARRAY(x, LX_F64, 4), ARRAY(((int64_t[]){1, 2, 3}), LX_I64, 3), ARRAY(x, LX_F64, 3)};
    OK(lx_run(context, function, arguments, NULL, NULL));
    REQUIRE(HOLDS(arguments, double, 1, 1, 2, 3));
    lx_function_destroy(function);
}

TEST(every_overlap_is_found_once_there_is_code) {
    lx_function *function = compiled("def f(x: i32[N], y: i32[N]):\n    x[::-1] = y + 1\n");
    for (int shift = 40; shift >= -40; shift--) {
        int32_t data[120];
        for (int i = 0; i < COUNT(data); i++)
            data[i] = i;
        OK(lx_run(context, function, (lx_array[]){ARRAY(data + 40, LX_I32, 37), ARRAY(data + 40 + shift, LX_I32, 37)},
                  NULL, NULL));
        for (int i = 0; i < 37; i++)
            REQUIRE(data[40 + 36 - i] == 40 + shift + i + 1);
    }
    lx_function_destroy(function);
}

TEST(versions_are_bounded_and_serve_all_layouts) {
    lx_function *function = compiled("def f(x: i32[N, M]):\n    return x.T + 1\n");
    int32_t data[512];
    for (int i = 0; i < COUNT(data); i++)
        data[i] = i;
    for (int round = 0; round < 200; round++) {
        lx_array x = ARRAY(data + 256, LX_I32, random_below(6), random_below(6)), y = {0};
        int64_t down = random_below(13) - 6, across = random_below(5) - 2;
        x.strides[0] = 4 * down;
        x.strides[1] = 4 * across;
        OK(lx_run(context, function, &x, &y, NULL));
        REQUIRE(y.shape[0] == x.shape[1] && y.shape[1] == x.shape[0]);
        for (int64_t i = 0; i < y.shape[0] * y.shape[1]; i++)
            REQUIRE(((int32_t *)y.data)[i] == 257 + i / y.shape[1] * across + i % y.shape[1] * down);
        lx_release(y.owner);
    }
    REQUIRE(lx_versions(function) <= 4);
    lx_function_destroy(function);
}

TEST(a_dumped_graph_parses_back) {
    lx_function *function = compiled(put);
    char *first, *second;
    OK(lx_dump(context, function, NULL, "graph", false, &first));
    lx_function *parsed = compiled(first);
    OK(lx_dump(context, parsed, NULL, "graph", false, &second));
    ck_assert_str_eq(first, second);
    lx_free_text(second);
    FAILS(lx_dump(context, parsed, NULL, "binary", false, &second), LX_VALUE_ERROR, "unknown stage 'binary'");
    lx_free_text(first);
    lx_function_destroy(function);
    lx_function_destroy(parsed);
}

TEST(options_are_checked) {
    FAILS(lx_context_set(context, "colour", "red"), LX_VALUE_ERROR, "unknown option 'colour'");
    FAILS(lx_context_set(context, "passes", "maybe"), LX_VALUE_ERROR, "'on' or 'off'");
    FAILS(lx_context_set(context, "cpu", "abacus"), LX_VALUE_ERROR, "abacus");
}
