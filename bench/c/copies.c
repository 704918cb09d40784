/* Times lazix from C: three large jobs against a memcpy of the same bytes on all cores, and a small call against NumPy,
 * whose nanoseconds are the argument. Each time is the best of several rounds, in which the two sides take turns. */
#include <lazix/lazix.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { ROUNDS = 60, SMALL_CALLS = 100000, MOST_ARGUMENTS = 5, HUGE_PAGE = 2 << 20 };

struct job {
    const char *source;
    size_t bytes; /* written, and as many read */
    lx_array arguments[MOST_ARGUMENTS];
};

static lx_context *context;

/* The threads of the memcpy are started once, as lazix's are. */
static struct {
    pthread_barrier_t gate;
    size_t threads, bytes;
    char *from, *to;
} copy;

static void check(lx_status status) {
    if (status != LX_OK) {
        fprintf(stderr, "%s\n", lx_message(context));
        exit(1);
    }
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* In huge pages where there are any, as NumPy's large arrays are. */
static void *filled(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE, bytes) != 0)
        exit(1);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0x3C, bytes);
}

static lx_array make_array(lx_type type, int rank, const int64_t *shape) {
    size_t bytes = (size_t)lx_type_size(type);
    for (int axis = 0; axis < rank; axis++)
        bytes *= (size_t)shape[axis];
    return lx_array_of(filled(bytes), type, rank, shape);
}

#define ARRAY(type, ...) make_array(type, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]){__VA_ARGS__})

/* Fills an index array with distinct values below `limit`, in a random order. */
static lx_array shuffled(lx_array indices, int64_t limit) {
    int64_t *all = filled((size_t)limit * sizeof *all), count = indices.shape[0] * indices.strides[0] / 8;
    for (int64_t i = 0; i < limit; i++) {
        int64_t other = lrand48() % (i + 1);
        all[i] = all[other];
        all[other] = i;
    }
    memcpy(indices.data, all, (size_t)count * sizeof *all);
    free(all);
    return indices;
}

static void copy_share(size_t thread) {
    pthread_barrier_wait(&copy.gate);
    size_t begin = copy.bytes * thread / copy.threads, end = copy.bytes * (thread + 1) / copy.threads;
    memcpy(copy.to + begin, copy.from + begin, end - begin);
    pthread_barrier_wait(&copy.gate);
}

static void *copy_forever(void *thread) {
    for (;;)
        copy_share((size_t)thread);
    return NULL;
}

static void start_copiers(void) {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    copy.threads = (size_t)CPU_COUNT(&cores);
    pthread_barrier_init(&copy.gate, NULL, (unsigned)copy.threads);
    for (size_t thread = 1; thread < copy.threads; thread++)
        if (pthread_create(&(pthread_t){0}, NULL, copy_forever, (void *)thread) != 0)
            exit(1);
}

static lx_function *compile(const struct job *job) {
    lx_module *module;
    lx_graph *graph;
    lx_function *function;
    check(lx_parse(context, job->source, strlen(job->source), "bench.lx", &module));
    check(lx_module_graph(module, 0, job->arguments, &graph));
    check(lx_compile(context, graph, &function));
    lx_graph_destroy(graph);
    lx_module_destroy(module);
    return function;
}

static double time_calls(lx_function *function, const struct job *job, int calls) {
    lx_array result = {0};
    double start = seconds();
    for (int call = 0; call < calls; call++)
        check(lx_run(context, function, job->arguments, &result, NULL));
    lx_release(result.owner);
    return (seconds() - start) / calls;
}

static double time_memcpy(void) {
    double start = seconds();
    copy_share(0);
    return seconds() - start;
}

static double least(double a, double b) {
    return a < b ? a : b;
}

/* Each side runs twice in a row, so that neither is timed while the other's threads are still winding down. */
static void race_memcpy(struct job job) {
    lx_function *function = compile(&job);
    copy.bytes = job.bytes;
    copy.from = filled(job.bytes);
    copy.to = filled(job.bytes);
    double ours = 1e9, theirs = 1e9;
    for (int round = 0; round < 2 * ROUNDS; round++)
        if (round % 4 < 2)
            ours = least(ours, time_calls(function, &job, 1));
        else
            theirs = least(theirs, time_memcpy());
    char *plan;
    check(lx_dump(context, function, job.arguments, "explain", false, &plan));
    printf("%s%s: %.3f ms, memcpy on %zu cores %.3f ms, ratio %.2f\n\n", plan, lx_function_name(function), ours * 1e3,
           copy.threads, theirs * 1e3, ours / theirs);
    lx_free_text(plan);
    lx_function_destroy(function);
    free(copy.from);
    free(copy.to);
}

static void race_numpy(double numpy_nanoseconds) {
    struct job job = {"def put(x, i, v):\n    x[i] = v\n",
                      0,
                      {ARRAY(LX_F64, 100), shuffled(ARRAY(LX_I64, 4), 100), ARRAY(LX_F64, 4)}};
    lx_function *function = compile(&job);
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++)
        best = least(best, time_calls(function, &job, SMALL_CALLS) * 1e9);
    printf("x[i] = v on 4 elements: %.1f ns, NumPy %.1f ns, ratio %.2f\n", best, numpy_nanoseconds,
           best / numpy_nanoseconds);
    lx_function_destroy(function);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s $(python bench/c/time_numpy.py)\n", argv[0]);
        return 2;
    }
    context = lx_context_create();
    start_copiers();
    race_memcpy((struct job){"def merge_heads(x):\n"
                             "    b, h, s, d = x.shape\n"
                             "    return x.transpose(0, 2, 1, 3).reshape(b, s, h * d)\n",
                             4 * 8 * 12 * 512 * 64,
                             {ARRAY(LX_F32, 8, 12, 512, 64)}});
    race_memcpy(
        (struct job){"def embed(table, positions, ids):\n"
                     "    return table[ids] * 8.0 + positions[: ids.shape[1]]\n",
                     4 * 32 * 256 * 384,
                     {ARRAY(LX_F32, 30522, 384), ARRAY(LX_F32, 512, 384), shuffled(ARRAY(LX_I64, 32, 256), 30522)}});
    race_memcpy(
        (struct job){"def paged_kv_write(keys, values, k, v, slots):\n"
                     "    page = keys.shape[2]\n"
                     "    keys[slots // page, :, slots % page] = k\n"
                     "    values[slots // page, :, slots % page] = v\n",
                     2 * 2 * 2048 * 8 * 128,
                     {ARRAY(LX_F16, 1024, 8, 16, 128), ARRAY(LX_F16, 1024, 8, 16, 128), ARRAY(LX_F16, 2048, 8, 128),
                      ARRAY(LX_F16, 2048, 8, 128), shuffled(ARRAY(LX_I64, 2048), 1024 * 16)}});
    race_numpy(strtod(argv[1], NULL));
    return 0;
}
