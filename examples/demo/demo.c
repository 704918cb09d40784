/* What `make demo` runs: compiles a function, shows its graph before and after the passes, and times it. */
#include <lazix/lazix.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PAGES = 1024, HEADS = 8, PAGE = 16, WIDTH = 128, TOKENS = 4096, ROUNDS = 30 };

static const char source[] = "def write_cache(keys: f16[P, 8, 16, 128], k: f16[T, 8, 128], slots: i64[T]):\n"
                             "    keys[slots // 16, :, slots % 16] = k\n";

/* The kernel only moves the halves, so their bits can stand for them here. */
static uint16_t keys[PAGES][HEADS][PAGE][WIDTH], fresh[TOKENS][HEADS][WIDTH];
static int64_t slots[TOKENS];
static lx_context *context;

static void check(lx_status status) {
    if (status != LX_OK) {
        fprintf(stderr, "%s\n", lx_message(context));
        exit(1);
    }
}

static void show(lx_function *function, const char *stage, const char *title) {
    char *text;
    check(lx_dump(context, function, NULL, stage, false, &text));
    printf("== %s\n%s\n", title, text);
    lx_free_text(text);
}

static double milliseconds_to_run(lx_function *function) {
    lx_array arguments[] = {lx_array_of(keys, LX_F16, 4, (int64_t[]){PAGES, HEADS, PAGE, WIDTH}),
                            lx_array_of(fresh, LX_F16, 3, (int64_t[]){TOKENS, HEADS, WIDTH}),
                            lx_array_of(slots, LX_I64, 1, (int64_t[]){TOKENS})};
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    check(lx_run(context, function, arguments, NULL, NULL));
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) * 1e3 + (double)(end.tv_nsec - start.tv_nsec) / 1e6;
}

static void fill_arguments(void) {
    for (int token = 0; token < TOKENS; token++) {
        slots[token] = token * 7919 % (PAGES * PAGE);
        for (int i = 0; i < HEADS * WIDTH; i++)
            fresh[token][i / WIDTH][i % WIDTH] = (uint16_t)((token * 31 + i) % 0x7C00);
    }
}

static bool cache_is_right(void) {
    for (int token = 0; token < TOKENS; token++)
        for (int head = 0; head < HEADS; head++)
            for (int i = 0; i < WIDTH; i++)
                if (keys[slots[token] / PAGE][head][slots[token] % PAGE][i] != fresh[token][head][i])
                    return false;
    return true;
}

int main(void) {
    lx_module *module;
    lx_graph *graph;
    lx_function *function;
    context = lx_context_create();
    check(lx_parse(context, source, sizeof source - 1, "cache.lx", &module));
    check(lx_module_graph(module, 0, NULL, &graph));
    check(lx_compile(context, graph, &function));
    printf("\n== cache.lx\n%s\n", source);
    show(function, "graph", "The graph as it is built");
    show(function, "optimized", "The graph after the passes");
    show(function, "explain", "What will run");

    fill_arguments();
    double first = milliseconds_to_run(function), best = first;
    for (int round = 0; round < ROUNDS; round++) {
        double time = milliseconds_to_run(function);
        best = time < best ? time : best;
    }
    bool right = cache_is_right();
    printf("== Writing %d tokens into %d pages\n", TOKENS, PAGES);
    printf("first call, which compiles: %.1f ms\n", first);
    printf("best of %d later calls: %.3f ms, %.1f GB/s read and written\n", ROUNDS, best, 2e-6 * sizeof fresh / best);
    printf("the result is %s\n", right ? "right" : "WRONG");
    lx_function_destroy(function);
    lx_graph_destroy(graph);
    lx_module_destroy(module);
    lx_context_destroy(context);
    return !right;
}
