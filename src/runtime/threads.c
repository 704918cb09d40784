/* Each thread starts on a range of its own, so that it meets the same memory from call to call, and then helps with
 * the others'. The caller is one of the threads and can do everything alone: it never waits for a worker to wake. */
#include "runtime/threads.h"

#include "runtime/settings.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    WORK_PER_THREAD = 192 << 10, /* bytes that take about as long to move as a thread takes to wake */
    WORK_PER_CHUNK = 64 << 10,
    CHUNKS_PER_THREAD = 16,
    SPIN_NANOSECONDS = 60000,
    SPINS_PER_CLOCK_READ = 32,
};

struct range {
    _Alignas(64) atomic_int_fast64_t next;
    int64_t end;
};

struct job {
    kernel_function *kernel;
    int64_t *captures;
    int64_t chunk;
    int threads;
    struct range *ranges;
    atomic_bool failed;
};

/* The gate holds these two bits, and counts the workers that are inside the job. */
enum { OPEN = 1 << 30, AWAITED = 1 << 29 };

static struct {
    atomic_bool taken; /* by a caller, who alone may then change `workers` and `job` */
    int workers;
    struct job *job;
    _Alignas(64) atomic_uint gate;
    atomic_uint announced; /* counts jobs */
    atomic_int sleepers, wanted;
} team;

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static void work_on(void *closure, int64_t seat) {
    struct job *job = closure;
    for (int i = 0; i < job->threads; i++) {
        struct range *range = &job->ranges[(seat + i) % job->threads];
        while (atomic_load_explicit(&range->next, memory_order_relaxed) < range->end) {
            int64_t begin = atomic_fetch_add_explicit(&range->next, job->chunk, memory_order_relaxed);
            if (begin < range->end && job->kernel(job->captures, begin, smaller(begin + job->chunk, range->end)))
                atomic_store_explicit(&job->failed, true, memory_order_relaxed);
        }
    }
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Returns whether the word changed within a short time. */
static bool spin_while(atomic_uint *word, unsigned value) {
    for (int64_t deadline = nanoseconds() + SPIN_NANOSECONDS; nanoseconds() < deadline;)
        for (int spin = 0; spin < SPINS_PER_CLOCK_READ; spin++) {
            if (atomic_load(word) != value)
                return true;
#if defined(__x86_64__)
            __builtin_ia32_pause();
#elif defined(__aarch64__)
            __asm__ volatile("yield");
#endif
        }
    return false;
}

/* A sleeper is woken only by a waker whose mask meets its own. */
static void futex(atomic_uint *word, int operation, unsigned value, unsigned mask) {
    syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, NULL, NULL, mask);
}

static bool enter_job(void) {
    unsigned gate = atomic_load(&team.gate);
    while (gate & OPEN && !atomic_compare_exchange_weak(&team.gate, &gate, gate + 1))
        ;
    return gate & OPEN;
}

static unsigned seat_mask(int seat) {
    return 1U << smaller(seat, 31);
}

static void *serve(void *closure) {
    int seat = (int)(intptr_t)closure;
    for (;;) {
        unsigned seen = atomic_load(&team.announced);
        bool needed = seat < atomic_load(&team.wanted);
        if (needed && enter_job()) {
            if (seat < team.job->threads)
                work_on(team.job, seat - 1);
            if (atomic_fetch_sub(&team.gate, 1) == (AWAITED | 1))
                futex(&team.gate, FUTEX_WAKE_BITSET, 1, FUTEX_BITSET_MATCH_ANY);
        }
        if (!needed || !spin_while(&team.announced, seen)) {
            atomic_fetch_add(&team.sleepers, 1);
            futex(&team.announced, FUTEX_WAIT_BITSET, seen, seat_mask(seat));
            atomic_fetch_sub(&team.sleepers, 1);
        }
    }
    return NULL;
}

/* A child of fork has none of the workers. */
static void forget_workers(void) {
    team.workers = 0;
    team.gate = 0;
    team.sleepers = 0;
    team.taken = false;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_workers);
}

/* If a thread cannot be made, the others do its share. */
static void hire(int workers) {
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* signals are for the host's threads */
    for (pthread_t thread; team.workers < workers; team.workers++) {
        if (pthread_create(&thread, NULL, serve, (void *)(intptr_t)(team.workers + 1)))
            break;
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void close_job(void) {
    unsigned inside = atomic_fetch_and(&team.gate, ~(unsigned)OPEN) & ~(unsigned)OPEN;
    while (inside && spin_while(&team.gate, inside))
        inside = atomic_load(&team.gate);
    if (!inside)
        return;
    while ((inside = atomic_fetch_or(&team.gate, AWAITED) | AWAITED) != AWAITED)
        futex(&team.gate, FUTEX_WAIT_BITSET, inside, FUTEX_BITSET_MATCH_ANY);
}

/* The caller takes the last range. A loop that wrongly depends on order then fails even where no worker wakes. */
static void run_on_team(struct job *job) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (atomic_exchange(&team.taken, true)) {
        work_on(job, job->threads - 1); /* the cores are busy with another caller's loop */
        return;
    }
    team.job = job;
    atomic_store(&team.wanted, job->threads);
    atomic_store(&team.gate, OPEN);
    atomic_fetch_add(&team.announced, 1);
    if (team.workers < job->threads - 1)
        hire(job->threads - 1);
    if (atomic_load(&team.sleepers))
        futex(&team.announced, FUTEX_WAKE_BITSET, INT_MAX, seat_mask(job->threads - 1) * 2 - 1);
    work_on(job, job->threads - 1);
    close_job();
    atomic_store(&team.taken, false);
}

int threads_for(const lx_host *host, int64_t units, int64_t work) {
    const struct settings *settings = runtime_settings();
    int64_t worthwhile = settings->force_threads ? units : smaller(units, work / WORK_PER_THREAD);
    if (worthwhile < 2)
        return 1;
    return (int)smaller(worthwhile,
                        host && host->threads > 0 ? smaller(host->threads, MOST_THREADS) : settings->threads);
}

static int64_t run_split(const lx_host *host, struct job *job, int64_t units, int64_t chunks) {
    struct range ranges[job->threads];
    int64_t share = units / job->threads, extra = units % job->threads;
    for (int i = 0; i < job->threads; i++) {
        atomic_init(&ranges[i].next, i * share + smaller(i, extra));
        ranges[i].end = (i + 1) * share + smaller(i + 1, extra);
    }
    job->ranges = ranges;
    job->chunk = (share + (extra > 0) + chunks - 1) / chunks;
    if (host && host->parallel_for)
        host->parallel_for(host->user, job->threads, work_on, job);
    else
        run_on_team(job);
    return atomic_load(&job->failed);
}

int64_t run_parallel(const lx_host *host, kernel_function *kernel, int64_t *captures, int64_t units, int64_t work,
                     enum launch_mode mode) {
    int threads = threads_for(host, units, work);
    if (threads == 1)
        return units > 0 ? kernel(captures, 0, units) : 0;
    int64_t chunks = mode == LAUNCH_SHARES ? 1 : smaller(work / threads / WORK_PER_CHUNK + 2, CHUNKS_PER_THREAD);
    return run_split(host, &(struct job){.kernel = kernel, .captures = captures, .threads = threads}, units, chunks);
}
