/* Programs that are too deep or too long get an error, whatever the thread or the memory. */
#include "ir/graph.h"
#include "unit.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct nesting {
    const char *before, *after;
    int depth;
} nestings[] = {{"(x + ", ")", 190}, {"", " + x", 1900}, {"-", "", 190}, {"x[", "]", 90}};

static void *run_source(void *source) {
    lx_function *function;
    lx_array x = ARRAY(&(int64_t){0}, LX_I64, 1), result = {0};
    lx_status status = try_compile(source, &function);
    status = status ? status : lx_run(context, function, &x, &result, NULL);
    REQUIRE(status ? status == LX_UNSUPPORTED && strstr(lx_message(context), "stack") : HOLDS(&result, int64_t, 0));
    lx_release(result.owner);
    lx_function_destroy(function);
    return status ? NULL : source;
}

TESTS(a_small_stack_is_never_overflowed, COUNT(nestings)) {
    struct text source = {.arena = &scratch};
    text_print(&source, "def f(x: i64[N]):\n    return ");
    for (int i = -nestings[_i].depth; i <= nestings[_i].depth; i++)
        text_print(&source, "%s", i < 0 ? nestings[_i].before : i ? nestings[_i].after : "x");
    void *ran = NULL;
    for (size_t size = 160 << 10; !ran; size *= 2) {
        pthread_attr_t attributes;
        pthread_t thread;
        REQUIRE(size < 16 << 20 && !pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, size));
        REQUIRE(!pthread_create(&thread, &attributes, run_source, source.chars) && !pthread_join(thread, &ran));
        pthread_attr_destroy(&attributes);
    }
}

TEST(a_graph_past_the_limit_is_refused) {
    lx_graph *graph = lx_graph_create(context, "long");
    lx_value *x = lx_parameter(graph, "x", "f32[N]");
    for (int i = 0; x && i < MAX_NODES; i++)
        x = lx_call(graph, "np.sqrt", 1, &x, NULL);
    FAILS(lx_graph_status(graph), LX_UNSUPPORTED, "limit of 300000 nodes");
    lx_graph_destroy(graph);
}

#ifndef LAZIX_SANITIZED
static lx_status run_many_statements(void) {
    lx_function *function;
    lx_array x = ARRAY(((int64_t[]){1, 0}), LX_I64, 2), result = {0};
    lx_status status =
        try_compile("def f(x: i64[N]):\n    for k in range(40):\n        x[k % 2 :: 2] += 1\n", &function);
    return status ? status : lx_run(context, function, &x, &result, NULL);
}

static lx_status run_large_constant(void) {
    static int32_t table[2 << 20];
    lx_array constant = ARRAY(table, LX_I32, COUNT(table)), i = ARRAY(((int64_t[]){1, 0}), LX_I64, 2), result = {0};
    lx_graph *graph = lx_graph_create(context, "look_up");
    table[1] = 1;
    return lx_eval(context, graph,
                   lx_index(graph, lx_constant(graph, &constant), lx_parameter_like(graph, "i", NULL, &i)), &result);
}

static lx_status (*const hungry_jobs[])(void) = {run_many_statements, run_large_constant};

TESTS(compiling_under_a_memory_cap_gives_a_status, COUNT(hungry_jobs)) {
    for (size_t megabytes = 0;; megabytes += 2 + megabytes / 16) {
        pid_t child = fork();
        if (!child) {
            size_t cap = mapped_bytes() + (megabytes << 20);
            REQUIRE(!setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap}));
            _exit(hungry_jobs[_i]());
        }
        int status;
        REQUIRE(megabytes < 200 && waitpid(child, &status, 0) == child && WIFEXITED(status));
        if (WEXITSTATUS(status) == LX_OK)
            break;
        REQUIRE(WEXITSTATUS(status) == LX_MEMORY_ERROR);
    }
}
#endif
