/* A function: a graph, and the versions of machine code that have been made for it. */
#ifndef LAZIX_API_FUNCTION_H
#define LAZIX_API_FUNCTION_H

#include "api/context.h"
#include "codegen/codegen.h"
#include "passes/pipeline.h"
#include "runtime/arguments.h"

#include <stdatomic.h>

enum { VERSION_KINDS = VERSION_OVERLAPPING + 1 };

/* Each has versions of its own. */
enum mode { ON_CPU, ON_GPU, ON_GPU_DEFERRED, MODES };

struct version {
    entry_function *entry;
    _Atomic(struct version *) next;
    struct loaded_code *code;
};

/* Only `versions` and the counts change once it is made, and only under the lock. Calls read them without it. */
struct lx_function {
    _Atomic(struct version *) versions[MODES][VERSION_KINDS];
    struct signature signature;
    atomic_int version_count;
    atomic_int special_count[MODES][2]; /* for small arguments, and for large */
    atomic_int general_calls[MODES][2];
    const char *name;
    const char *const *parameter_names;
    const struct library_function *precompiled; /* for a library's function, which has none of what follows */

    const struct graph *graph;
    LIST(const struct expr *) guards;
    const lx_array *examples; /* the graph's, or NULL. Only weak scalars have data. */
    struct options options;
    atomic_int holders;
    pthread_mutex_t lock;
    struct arena arena;
};

/* A function for a finished graph. It takes over the graph's arena, which `arena` must be. */
lx_function *function_create(const struct graph *graph, const lx_array *examples, struct options options,
                             struct arena *arena);

/* The stages, for one version. Each builds in `arena`, and leaves the function as it is. */
struct graph *function_graph(const lx_function *function, struct arena *arena);
struct target function_target(const lx_function *function);
struct plan function_plan(const lx_function *function, enum version_kind kind, const lx_array *examples,
                          struct target target);

#endif
