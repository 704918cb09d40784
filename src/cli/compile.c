/* lazix compile */
#include "cli/job.h"

#include <stdio.h>
#include <string.h>

/* The file's name, less its folder and extension. */
static const char *stem_of(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    return dot && dot > name ? format_or_quit("%.*s", (int)(dot - name), name) : name;
}

/* A function that others call is in the library too, if its annotations are enough to build it alone. */
static bool stands_alone(const struct job *job, int function) {
    lx_graph *graph;
    if (job->function || *lx_module_function(job->module, function) == '_' ||
        lx_module_graph(job->module, function, NULL, &graph) != LX_OK)
        return false;
    lx_graph_destroy(graph);
    return true;
}

void command_compile(const struct job *job) {
    int total = 0, count = 0;
    while (lx_module_function(job->module, total))
        total++;
    if (job->argument_count || job->function || !total)
        job_function(job); /* there must be exactly one */
    lx_function **functions = allocate_or_quit((size_t)total, sizeof *functions);
    const char **comments = allocate_or_quit((size_t)total, sizeof *comments);
    for (int i = 0; i < total; i++)
        if (job_wants(job, i) || (!job->argument_count && stands_alone(job, i))) {
            comments[count] = lx_module_comment(job->module, i);
            functions[count++] = job_call(job, i, true).function;
        }
    if (!count)
        job_function(job);
    bool linked;
    lx_library_options options = {.directory = job->output,
                                  .stem = stem_of(job->file),
                                  .architecture = job->architecture,
                                  .cpu = job->cpu,
                                  .device = job->target,
                                  .comments = comments,
                                  .linked = &linked};
    quit_unless_ok(job->context, lx_write_library(job->context, count, functions, &options));
    if (!linked)
        fprintf(stderr, "lazix: warning: %s\n", lx_message(job->context));
}
