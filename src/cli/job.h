/* What the commands share: the parsed command line, the source file, and a function with its arguments. */
#ifndef LAZIX_CLI_JOB_H
#define LAZIX_CLI_JOB_H

#include "cli/errors.h"

struct job {
    const char *file, *function, *output, *stage, *cpu, *architecture; /* each NULL if it was not given */
    bool after_each;
    lx_device target, device;
    int argument_count;
    char **arguments; /* each NAME=VALUE */
    lx_context *context;
    lx_module *module;
};

/* A function of the file, built for the arguments on the command line. */
struct call {
    lx_graph *graph;
    lx_function *function;
    lx_array *arguments; /* one for each parameter of `function`; NULL if it was built from annotations */
};

/* Whether the command is about this function: it is the one named by --fn, or without that, one that no other calls. */
bool job_wants(const struct job *job, int function);
/* The only function that the job wants. Quits if there are several. */
int job_function(const struct job *job);
/* Builds and compiles a function. If the command line has no arguments, `annotated` has it built from annotations. */
struct call job_call(const struct job *job, int function, bool annotated);

/* The commands, each in its own file. They quit on an error. */
void command_run(const struct job *job);
void command_dump(const struct job *job);
void command_explain(const struct job *job);
void command_compile(const struct job *job);
void command_export(const struct job *job);

#endif
