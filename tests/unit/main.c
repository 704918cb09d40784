#include "runtime/layout.h"
#include "unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 600 };

lx_context *context;
struct arena scratch;
static SRunner *runner;

static void set_up(void) {
    context = lx_context_create();
}

static void tear_down(void) {
    lx_context_destroy(context);
    arena_free(&scratch);
}

void add_test(const TTest *test, int times) {
    static Suite *suite;
    static const char *file;
    runner = runner ? runner : srunner_create(NULL);
    if (!file || strcmp(file, test->file) != 0) {
        file = test->file;
        suite = suite_create(strrchr(file, '/') + 1);
        srunner_add_suite(runner, suite);
    }
    TCase *tests = tcase_create(test->name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_loop_test(tests, test, 0, times);
    suite_add_tcase(suite, tests);
}

void test_failed(const char *file, int line, const char *condition) {
    ck_abort_msg("%s:%d: %.500s does not hold. The last message: %.500s", file, line, condition, lx_message(context));
    abort();
}

bool holds(const lx_array *array, const void *bytes, size_t length) {
    if ((size_t)array_bytes(array) != length)
        return false;
    char packed[length + 1];
    array_pack(array, array->data, packed);
    return !memcmp(packed, bytes, length);
}

lx_status try_compile(const char *source, lx_function **function) {
    lx_module *module = NULL;
    lx_graph *graph = NULL;
    *function = NULL;
    lx_status status = lx_parse(context, source, strlen(source), "test.lx", &module);
    status = status ? status : lx_module_graph(module, 0, NULL, &graph);
    status = status ? status : lx_compile(context, graph, function);
    lx_graph_destroy(graph);
    lx_module_destroy(module);
    return status;
}

lx_function *compiled(const char *source) {
    lx_function *function;
    OK(try_compile(source, &function));
    return function;
}

uint64_t random_bits(void) {
    static _Thread_local unsigned short state[3];
    return (uint64_t)jrand48(state) << 32 | (uint32_t)jrand48(state);
}

int64_t random_below(int64_t limit) {
    return (int64_t)((random_bits() >> 8) % (uint64_t)limit);
}

void *untouched(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

static size_t memory_figure(bool resident) {
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtoull(resident ? strchr(line, ' ') : line, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

size_t mapped_bytes(void) {
    return memory_figure(false);
}

size_t resident_bytes(void) {
    return memory_figure(true);
}

int main(void) {
    setenv("LAZIX_CACHE", "off", true);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
