/* Life inside a server: many threads, fork, and a long run. */
#include "unit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLERS = 8, COMPILERS = 2, LONG = 200000, FORKS = 6 };

static lx_function *shared;
static int32_t numbers[LONG];
static atomic_bool stopping;

static void prepare(void) {
    shared = compiled("def f(x: i32[N], n: i32[1]):\n    return x[::-1] + x[n]\n");
    for (int i = 0; i < LONG; i++)
        numbers[i] = i;
}

/* Sizes and strides vary, so that callers add versions while others read them. */
static void call_shared(int32_t pick, int round) {
    int64_t step = 1 + round % 2, length = round % 3 ? 20 + round : LONG / step;
    lx_array result = {0}, arguments[] = {ARRAY(numbers, LX_I32, length), ARRAY(&pick, LX_I32, 1)};
    arguments[0].strides[0] *= step;
    OK(lx_run(context, shared, arguments, &result, &(lx_host){.threads = 3}));
    for (int64_t i = 0; i < length; i += 7)
        REQUIRE(((int32_t *)result.data)[i] == (length - 1 - i + pick) * step);
    lx_release(result.owner);
    char message[32];
    snprintf(message, sizeof message, "index %d is", pick += LONG);
    FAILS(lx_run(context, shared, arguments, &result, NULL), LX_INDEX_ERROR, message);
}

static void compile_and_free(int number) {
    char source[64];
    snprintf(source, sizeof source, "def f(x: i32[1]):\n    return x + %d\n", number);
    lx_function *function = compiled(source);
    lx_array result = {0}, x = ARRAY(&(int32_t){1}, LX_I32, 1);
    OK(lx_run(context, function, &x, &result, NULL));
    REQUIRE(HOLDS(&result, int32_t, number + 1));
    lx_release(result.owner);
    lx_function_destroy(function);
}

static void *keep_calling(void *number) {
    for (int round = 0; round < 12 || !stopping; round++) {
        call_shared((int32_t)(intptr_t)number, round % 100);
        usleep(2000);
    }
    return NULL;
}

static void *keep_compiling(void *number) {
    for (int round = 0; round < 10 || !stopping; round++)
        compile_and_free((int)(intptr_t)number * 1000 + round);
    return NULL;
}

static void with_threads(int callers, void (*meanwhile)(void)) {
    pthread_t threads[CALLERS + COMPILERS];
    prepare();
    for (intptr_t i = 0; i < callers + COMPILERS; i++)
        REQUIRE(!pthread_create(&threads[i], NULL, i < callers ? keep_calling : keep_compiling, (void *)i));
    meanwhile();
    stopping = true;
    for (int i = 0; i < callers + COMPILERS; i++)
        pthread_join(threads[i], NULL);
    lx_function_destroy(shared);
}

static void evaluate_and_release(void) {
    lx_array x = ARRAY(numbers, LX_I32, 3), result = {0};
    lx_graph *graph = lx_graph_create(context, "lazy");
    OK(lx_eval(context, graph,
               lx_call(graph, "np.sum", 1, (lx_value *[]){lx_parameter_like(graph, "x", NULL, &x)}, NULL), &result));
    REQUIRE(HOLDS(&result, int64_t, 3));
    lx_release(result.owner);
    lx_graph_destroy(graph);
    lx_release_pool();
}

TEST(eight_threads_call_while_others_compile) {
    with_threads(CALLERS, evaluate_and_release);
}

/* A sanitizer's own allocator is not safe across fork, and holds on to freed memory. */
#ifndef LAZIX_SANITIZED
static void fork_children(void) {
    for (int round = 0; round < FORKS; round++) {
        pid_t child = fork();
        if (!child) {
            call_shared(1, 3 * round);
            compile_and_free(round);
            evaluate_and_release();
            _exit(0);
        }
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && !status);
    }
}

TEST(a_child_of_a_busy_process_calls_and_compiles) {
    with_threads(2, fork_children);
}

/* LAZIX_CYCLES=10000 makes it a long run. */
TEST(compiling_and_freeing_keeps_memory_flat) {
    enum { WARM_UP = 100, NOISE = 192 << 10 };
    const char *asked = getenv("LAZIX_CYCLES");
    int cycles = asked ? (int)strtol(asked, NULL, 10) : 500;
    for (int cycle = 0; cycle < WARM_UP; cycle++)
        compile_and_free(cycle);
    size_t before = resident_bytes();
    for (int cycle = 0; cycle < cycles; cycle++)
        compile_and_free(WARM_UP + cycle);
    ck_assert_uint_lt(resident_bytes(), before + NOISE);
}
#endif
