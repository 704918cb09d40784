#include "runtime/cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static struct driver driver;
static char failure[512];

static void *find(void *library, const char *symbol) {
    void *function = dlsym(library, symbol);
    if (!function)
        snprintf(failure, sizeof failure, "the NVIDIA driver is too old: it lacks %s", symbol);
    return function;
}

static void load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(failure, sizeof failure, "no NVIDIA driver is installed, so nothing can run on a GPU (%s)", dlerror());
        return;
    }
#define FIND(field, symbol, parameters) driver.field = (int(*) parameters)find(library, #symbol);
    DRIVER_FUNCTIONS(FIND)
#undef FIND
    int error = *failure ? 0 : driver.init(0);
    const char *text = NULL;
    if (error)
        snprintf(failure, sizeof failure, "the NVIDIA driver found no GPU that it can use (%s)",
                 driver.error_string(error, &text) ? "an unknown error" : text);
}

const struct driver *open_driver(const char **problem) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    *problem = failure;
    return *failure ? NULL : &driver;
}
