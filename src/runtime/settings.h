/* What the environment asks of the runtime. It is read once, when first needed. */
#ifndef LAZIX_RUNTIME_SETTINGS_H
#define LAZIX_RUNTIME_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_THREADS = 256 };

struct settings {
    int threads;        /* LAZIX_THREADS, or the cores that the process may use */
    size_t pool_bytes;  /* LAZIX_POOL_MB */
    bool force_threads; /* LAZIX_FORCE_THREADS: split even tiny loops, so that tests meet races */
    bool guard_pages;   /* LAZIX_GUARD_PAGES: results and temporaries fault if they are overrun, for tests */
};

const struct settings *runtime_settings(void);

#endif
