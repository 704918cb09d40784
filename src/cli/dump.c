/* lazix dump and lazix explain */
#include "cli/job.h"

#include <stdio.h>

static void print_function(const struct job *job, int function, const char *stage) {
    struct call call = job_call(job, function, true);
    char *text;
    quit_unless_ok(job->context, lx_dump(job->context, call.function, call.arguments, stage, job->after_each, &text));
    fputs(text, stdout);
    lx_free_text(text);
}

/* Arguments belong to one function. Without any, a file's functions are shown one after another. */
static void print_stage(const struct job *job, const char *stage) {
    int printed = 0;
    for (int i = 0; !job->argument_count && lx_module_function(job->module, i); i++)
        if (job_wants(job, i)) {
            fputs(printed++ ? "\n" : "", stdout);
            print_function(job, i, stage);
        }
    if (!printed)
        print_function(job, job_function(job), stage);
}

void command_dump(const struct job *job) {
    print_stage(job, job->stage ? job->stage : "optimized");
}

void command_explain(const struct job *job) {
    print_stage(job, "explain");
}
