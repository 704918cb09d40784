/* The passes in order: graph to graph, graph to loops, loops to loops. */
#ifndef LAZIX_PASSES_PIPELINE_H
#define LAZIX_PASSES_PIPELINE_H

#include "ir/loops.h"

/* Which arguments a version serves. */
enum version_kind {
    VERSION_SPECIAL,     /* those that share the examples' cheap facts: unit strides, tiny extents, equal sizes */
    VERSION_GENERAL,     /* any, unless a written one overlaps another */
    VERSION_OVERLAPPING, /* any */
};

/* Which sizes the schedule of a special version must serve: those near the examples', all larger ones too, or any. */
enum reach { REACH_NEAR, REACH_LARGER, REACH_ANY };

/* The disk cache is keyed on all of this: see shortcut_key. */
struct plan {
    enum version_kind kind;
    /* Arguments that meet the graph's guards; only descriptors and weak scalars are read. They settle each choice (is
     * this reshape a view?) in every kind of version, which is then guarded on it. */
    const lx_array *examples;
    enum reach reach;
    bool cautious;        /* a special version that takes no size to be exact, but for 1 and a tiny innermost one */
    bool skip_passes;     /* run only what lowering cannot do without */
    bool force_threads;   /* splits even tiny loops between threads, for tests */
    int vector_bytes;     /* of the target */
    int table_entries[4]; /* for elements of 1, 2, 4 and 8 bytes: the most that it looks up in registers */
    lx_device device;
    bool deferred;      /* on a GPU, the host never waits: failures are recorded */
    bool float_atomics; /* on a GPU, add.at may add floats in any order */
    struct text *trace; /* if not NULL, gets the IR after each pass */
};

/* The graph after the passes that hold for all arguments. It is built in the same pool, and `given` stays. */
struct graph *optimize(struct graph *given, const struct plan *plan);

/* Verifies the graph that a pass made, and adds it to the plan's trace. */
void trace_graph(const struct plan *plan, const char *pass, const struct graph *graph);

/* One version of an optimized graph, scheduled and ready for code generation. */
struct program *lower(struct graph *optimized, const struct plan *plan);

/* Kernels, temporaries, bytes moved for the examples, checks, and the reason for each. */
void program_explain(const struct program *program, const lx_array *examples, struct text *text);

#endif
