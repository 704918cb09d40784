#include "cli/job.h"

#include "cli/literal.h"
#include "cli/npy.h"

#include <string.h>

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

static lx_array read_argument(const char *value) {
    lx_array array = {0};
    if (literal_read(value, &array))
        return array;
    const char *problem = npy_decode(input_read(value), &array);
    if (problem)
        quit(EXIT_ERROR, "cannot read %s: %s", value, problem);
    return array;
}

/* One example for each parameter of the source. Those with no argument are omitted. */
static lx_array *read_examples(const struct job *job, int function, int count) {
    lx_array *examples = allocate_or_quit((size_t)count, sizeof *examples);
    for (int i = 0; i < count; i++)
        examples[i].rank = LX_OMITTED;
    for (int i = 0; i < job->argument_count; i++) {
        const char *value = strchr(job->arguments[i], '=') + 1;
        const char *name = format_or_quit("%.*s", (int)(value - 1 - job->arguments[i]), job->arguments[i]);
        int parameter = 0;
        while (parameter < count && strcmp(name, lx_module_parameter(job->module, function, parameter)) != 0)
            parameter++;
        if (parameter == count)
            quit(EXIT_USAGE, "%s has no parameter '%s'; it has %s", lx_module_function(job->module, function), name,
                 list_names(job->module, function));
        if (examples[parameter].rank != LX_OMITTED)
            quit(EXIT_USAGE, "'%s' is given twice", name);
        examples[parameter] = read_argument(value);
    }
    return examples;
}

struct call job_call(const struct job *job, int function, bool annotated) {
    struct call call = {0};
    int count = 0;
    while (lx_module_parameter(job->module, function, count))
        count++;
    if (job->argument_count || !annotated)
        call.arguments = read_examples(job, function, count);
    for (int i = 0; i < count && call.arguments; i++) {
        const char *name = lx_module_parameter(job->module, function, i);
        if (call.arguments[i].rank == LX_OMITTED && !lx_module_has_default(job->module, function, i))
            quit(EXIT_USAGE, "%s needs an argument for '%s': give %s=FILE.npy or a number",
                 lx_module_function(job->module, function), name, name);
    }
    quit_unless_ok(job->context, lx_module_graph(job->module, function, call.arguments, &call.graph));
    quit_unless_ok(job->context, lx_compile(job->context, call.graph, &call.function));
    for (int i = 0, kept = 0; i < count && call.arguments; i++) /* the graph has no omitted parameter */
        if (call.arguments[i].rank != LX_OMITTED)
            call.arguments[kept++] = call.arguments[i];
    return call;
}
