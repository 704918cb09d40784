/* Fails each of lazix's allocations in turn. The build renames its calls to those below; the sanitized run finds leaks.
 */
#include "unit.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>

static long countdown;

static bool must_fail(void) {
    if (countdown <= 0)
        return false;
    if (--countdown)
        return false;
    errno = ENOMEM;
    return true;
}

void *failing_malloc(size_t bytes) {
    return must_fail() ? NULL : malloc(bytes);
}

void *failing_calloc(size_t count, size_t size) {
    return must_fail() ? NULL : calloc(count, size);
}

void *failing_realloc(void *memory, size_t bytes) {
    return must_fail() ? NULL : realloc(memory, bytes);
}

char *failing_strndup(const char *text, size_t length) {
    return must_fail() ? NULL : strndup(text, length);
}

void *failing_mmap(void *start, size_t bytes, int protection, int flags, int file, off_t offset) {
    return must_fail() ? MAP_FAILED : mmap(start, bytes, protection, flags, file, offset);
}

static const char source[] = "def f(x: i32[N], i: i64[K]):\n    x[i] += 1\n    return np.sort(x[i])\n";

static lx_status run(void) {
    lx_function *function;
    lx_array result = {0},
             arguments[] = {ARRAY(((int32_t[]){9, 5, 1}), LX_I32, 3), ARRAY(((int64_t[]){0, 2}), LX_I64, 2)};
    lx_status status = try_compile(source, &function);
    status = status ? status : lx_run(context, function, arguments, &result, NULL);
    REQUIRE(status || HOLDS(&result, int32_t, 2, 10));
    lx_release(result.owner);
    lx_function_destroy(function);
    return status;
}

static lx_status explain(void) {
    lx_function *function;
    char *text = NULL;
    lx_status status = try_compile(source, &function);
    status = status ? status : lx_dump(context, function, NULL, "explain", true, &text);
    REQUIRE(status || strstr(text, "kernel"));
    lx_free_text(text);
    lx_function_destroy(function);
    return status;
}

static lx_status export_and_import(void) {
    lx_function *function;
    lx_module *module = NULL;
    lx_graph *graph = NULL;
    char *bytes = NULL;
    size_t length;
    lx_status status = try_compile("def f(x: f32[N], i: i64[K]):\n    return x[i]\n", &function);
    status = status ? status : lx_export(context, function, &bytes, &length);
    status = status ? status : lx_parse(context, bytes, length, "f.onnx", &module);
    status = status ? status : lx_module_graph(module, 0, NULL, &graph);
    lx_graph_destroy(graph);
    lx_module_destroy(module);
    lx_free_text(bytes);
    lx_function_destroy(function);
    return status;
}

static lx_status evaluate(void) {
    static int32_t zeros[50000];
    lx_context *own = lx_context_create();
    if (!own)
        return LX_MEMORY_ERROR;
    lx_array x = ARRAY(zeros, LX_I32, COUNT(zeros)), result = {0};
    lx_graph *graph = lx_graph_create(own, "lazy");
    lx_value *operands[] = {lx_parameter_like(graph, "x", NULL, &x), lx_int(graph, 4)};
    lx_status status = lx_eval(own, graph, lx_call(graph, "np.add", 2, operands, NULL), &result);
    REQUIRE(status || ((int32_t *)result.data)[COUNT(zeros) - 1] == 4);
    lx_release(result.owner);
    lx_release_pool();
    lx_graph_destroy(graph);
    lx_context_destroy(own);
    return status;
}

static char folder[] = "/tmp/lazix-XXXXXX";

/* An allocation that fails while the cache is trimmed is no error, and this one is never full enough to be. */
static lx_status run_from_the_cache(void) {
    setenv("LAZIX_CACHE", folder, true);
    setenv("LAZIX_CACHE_MB", "2000000000", true);
    lx_status status = run();
    return status ? status : run();
}

static lx_status write_and_open_a_library(void) {
    lx_function *function;
    lx_library *library = NULL;
    char path[sizeof folder + sizeof "/libf.so"];
    stpcpy(stpcpy(path, folder), "/libf.so");
    lx_library_options options = {.directory = folder, .stem = "f", .cpu = "native"};
    lx_status status = try_compile("def f(x: i32[3]):\n    return -x\n", &function);
    status = status ? status : lx_write_library(context, 1, &function, &options);
    status = status ? status : lx_library_open(context, path, &library);
    lx_library_close(library);
    lx_function_destroy(function);
    return status;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static lx_status (*const jobs[])(void) = {
    run, explain, export_and_import, evaluate, run_from_the_cache, write_and_open_a_library};

TESTS(each_allocation_may_fail, COUNT(jobs)) {
    REQUIRE(mkdtemp(folder));
    for (long turn = 1;; turn++) {
        countdown = turn;
        lx_status status = jobs[_i]();
        if (countdown) {
            REQUIRE(status == LX_OK && turn > 5);
            break;
        }
        REQUIRE(status == LX_MEMORY_ERROR && *lx_message(context));
    }
    countdown = 0;
    REQUIRE(!nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS));
}
