#include "runtime/settings.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { POOL_MEGABYTES = 1024, POOL_SHARE_OF_MEMORY = 8 };

static struct settings settings;
static atomic_bool ready;

static long number_from(const char *variable, long least, long most, long otherwise) {
    const char *text = getenv(variable);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : otherwise;
    if (text && (end == text || *end || number < least))
        number = otherwise;
    return number < most ? number : most;
}

/* A container often shows all of the machine's cores, but has a quota of time on only a few. */
static long usable_cores(void) {
    cpu_set_t set;
    long cores = sched_getaffinity(0, sizeof set, &set) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&set);
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    char line[64], *rest;
    if (file && fgets(line, sizeof line, file)) {
        long quota = strtol(line, &rest, 10), period = strtol(rest, NULL, 10);
        if (quota > 0 && period > 0 && quota / period < cores)
            cores = (quota + period - 1) / period;
    }
    if (file)
        fclose(file);
    return cores > 0 ? cores : 1;
}

static void read_settings(void) {
    long share = (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20) / POOL_SHARE_OF_MEMORY;
    long megabytes = number_from("LAZIX_POOL_MB", 0, 1L << 30, share < POOL_MEGABYTES ? share : POOL_MEGABYTES);
    settings.pool_bytes = (size_t)megabytes << 20;
    settings.threads = (int)number_from("LAZIX_THREADS", 1, MOST_THREADS, usable_cores());
    settings.force_threads = number_from("LAZIX_FORCE_THREADS", 0, 1, 0);
    settings.guard_pages = number_from("LAZIX_GUARD_PAGES", 0, 1, 0);
    atomic_store_explicit(&ready, true, memory_order_release);
}

const struct settings *runtime_settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_load_explicit(&ready, memory_order_acquire))
        pthread_once(&once, read_settings);
    return &settings;
}
