/* What the reader of each file format fills in. A module is never changed after that, so threads may share it. */
#ifndef LAZIX_FRONTEND_MODULE_H
#define LAZIX_FRONTEND_MODULE_H

#include "base/arena.h"

#include <lazix/lazix.h>

struct module_function {
    const char *name, *comment;
    LIST(const char *) parameters;
    LIST(bool) has_default; /* for each parameter, or empty if the format has no defaults */
    bool is_helper;
    const void *definition; /* the reader's own */
};

struct lx_module {
    struct arena arena;
    lx_context *context;
    LIST(struct module_function) functions;
    const void *contents; /* the reader's own */
    /* Sets *graph, as early as it can so that the caller can free it after a failure. `scratch` is freed afterwards. */
    void (*build)(const lx_module *module, const struct module_function *function, const lx_array *examples,
                  struct arena *scratch, lx_graph **graph);
};

#endif
