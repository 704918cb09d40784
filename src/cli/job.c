#include "cli/job.h"

#include "cli/literal.h"
#include "cli/npy.h"

#include <string.h>
#include <unistd.h>

bool job_wants(const struct job *job, int function) {
    if (job->function)
        return strcmp(job->function, lx_module_function(job->module, function)) == 0;
    return !lx_module_is_helper(job->module, function) || !lx_module_function(job->module, 1);
}

/* The names of the module's functions, or with `function` not negative, of that one's parameters. */
static const char *list_names(const lx_module *module, int function) {
    enum { MOST_SHOWN = 40 };
    const char *list = "none", *name;
    for (int i = 0; (name = function < 0 ? lx_module_function(module, i) : lx_module_parameter(module, function, i));
         i++) {
        if (i == MOST_SHOWN)
            return format_or_quit("%s, ...", list);
        list = i ? format_or_quit("%s, %s", list, name) : name;
    }
    return list;
}

int job_function(const struct job *job) {
    int found = 0, count = 0;
    for (int i = 0; lx_module_function(job->module, i); i++)
        if (job_wants(job, i)) {
            found = i;
            count++;
        }
    if (!lx_module_function(job->module, 0))
        quit(EXIT_ERROR, "%s defines no function", job->file);
    if (count != 1 && job->function)
        quit(EXIT_USAGE, "%s has no function '%s'; it has %s", job->file, job->function, list_names(job->module, -1));
    if (count != 1)
        quit(EXIT_USAGE, "choose a function of %s with --fn: %s", job->file, list_names(job->module, -1));
    return found;
}

enum { MOST_PARTS = 3 };

/* A number, a file, or the files of a ragged array with a colon between them. */
static void read_argument(const char *value, lx_array *parts) {
    if (literal_read(value, parts))
        return;
    bool whole = access(value, F_OK) == 0;
    if (!whole && !strchr(value, '/') && !strstr(value, ".np") && !strchr(value, ':'))
        quit(EXIT_ERROR,
             "'%s' is neither a number nor a file; save an array as .npy, and write any other value as the parameter's "
             "default",
             value);
    for (int part = 0;; part++) {
        int length = (int)(whole || part == MOST_PARTS - 1 ? strlen(value) : strcspn(value, ":"));
        const char *path = format_or_quit("%.*s", length, value), *problem = npy_decode(input_read(path), &parts[part]);
        if (problem)
            quit(EXIT_ERROR, "cannot read %s: %s", path, problem);
        if (!value[length])
            return;
        parts[part].flags |= LX_RAGGED;
        value += length + 1;
    }
}

/* Room for MOST_PARTS examples for each parameter of the source. Those with no argument are omitted. */
static lx_array *read_examples(const struct job *job, int function, int count) {
    lx_array *examples = allocate_or_quit((size_t)count * MOST_PARTS, sizeof *examples);
    for (int i = 0; i < count; i++)
        examples[i * MOST_PARTS].rank = LX_OMITTED;
    for (int i = 0; i < job->argument_count; i++) {
        const char *value = strchr(job->arguments[i], '=') + 1;
        const char *name = format_or_quit("%.*s", (int)(value - 1 - job->arguments[i]), job->arguments[i]);
        int parameter = 0;
        while (parameter < count && strcmp(name, lx_module_parameter(job->module, function, parameter)) != 0)
            parameter++;
        if (parameter == count)
            quit(EXIT_USAGE, "%s has no parameter '%s'; it has %s", lx_module_function(job->module, function), name,
                 list_names(job->module, function));
        lx_array *parts = &examples[parameter * MOST_PARTS];
        if (parts->rank != LX_OMITTED)
            quit(EXIT_USAGE, "'%s' is given twice", name);
        *parts = (lx_array){0};
        read_argument(value, parts);
    }
    return examples;
}

struct call job_call(const struct job *job, int function, bool annotated) {
    struct call call = {0};
    int count = 0, given = 0;
    while (lx_module_parameter(job->module, function, count))
        count++;
    if (job->argument_count || !annotated)
        call.arguments = read_examples(job, function, count);
    for (int i = 0; i < count && call.arguments; i++) {
        const char *name = lx_module_parameter(job->module, function, i);
        const lx_array *part = &call.arguments[i * MOST_PARTS];
        if (part->rank == LX_OMITTED && !lx_module_has_default(job->module, function, i))
            quit(EXIT_USAGE, "%s needs an argument for '%s': give %s=FILE.npy or a number",
                 lx_module_function(job->module, function), name, name);
        do
            call.arguments[given++] = *part;
        while (part++->flags & LX_RAGGED);
    }
    quit_unless_ok(job->context, lx_module_graph(job->module, function, call.arguments, &call.graph));
    quit_unless_ok(job->context, lx_compile(job->context, call.graph, &call.function));
    for (int i = 0, kept = 0; i < given; i++) /* the graph has no omitted parameter */
        if (call.arguments[i].rank != LX_OMITTED)
            call.arguments[kept++] = call.arguments[i];
    return call;
}
