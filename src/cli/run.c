/* lazix run */
#include "cli/job.h"
#include "cli/npy.h"

#include <stdio.h>
#include <string.h>

/* A result may be a view with any strides. Gathering it is a job for the compiler, like any other. */
static lx_array dense_copy(lx_context *context, const lx_array *array) {
    lx_graph *graph = lx_graph_create(context, "save");
    if (!graph)
        quit(EXIT_ERROR, "out of memory");
    lx_array view = *array, copy = {0};
    view.flags = LX_READ_ONLY;
    lx_value *value = lx_parameter_like(graph, "result", NULL, &view);
    value = lx_call(graph, "ndarray.copy", 1, &value, NULL);
    quit_unless_ok(context, lx_eval(context, graph, value, &copy));
    lx_graph_destroy(graph);
    return copy;
}

static void save(lx_context *context, const lx_array *array, const char *path) {
    char header[NPY_HEADER_SIZE];
    struct bytes parts[2];
    lx_array copy = {0};
    if (!npy_is_dense(array)) {
        copy = dense_copy(context, array);
        array = &copy;
    }
    if (!npy_encode(array, header, parts))
        quit(EXIT_ERROR, "cannot write %s: .npy has no name for %s; return it as .astype(np.float32)", path,
             lx_type_name(array->type));
    output_write(path, 2, parts);
    lx_release(copy.owner);
}

/* The file for each parameter, or NULL if it is only read, and then for each result. */
static const char **output_paths(const struct job *job, const struct call *call, int parameters, int results) {
    const char **paths = allocate_or_quit((size_t)parameters + (size_t)results, sizeof *paths);
    for (int i = 0, number = 0, part = 0; i < results; i++) {
        static const char *const parts[] = {"", ".offsets", ".shapes"};
        paths[parameters + i] = format_or_quit("%s/out%d%s.npy", job->output, number, parts[part]);
        part = lx_result_continues(call->function, i) && part < 2 ? part + 1 : 0;
        number += !part;
    }
    for (int i = 0; i < parameters; i++) {
        if (!lx_writes(call->function, i) && !(i && paths[i - 1] && call->arguments[i - 1].flags & LX_RAGGED))
            continue;
        const char *name = lx_parameter_name(call->function, i);
        if (strchr(name, '/'))
            quit(EXIT_ERROR, "the parameter '%s' cannot name a file; rename it", name);
        paths[i] = format_or_quit("%s/%s.npy", job->output, name);
        for (int result = 0; result < results; result++)
            if (strcmp(paths[i], paths[parameters + result]) == 0)
                quit(EXIT_ERROR, "the parameter '%s' and result %d would share %s; rename the parameter", name, result,
                     paths[i]);
    }
    for (int i = 0; i < parameters + results; i++)
        if (paths[i])
            output_check(paths[i]);
    return paths;
}

/* The copy takes the array's place. Numbers stay on the CPU. */
static void move_to(lx_context *context, lx_array *array, lx_device device) {
    lx_array copy;
    if (array->device == device || (device == LX_CUDA && array->flags & (LX_WEAK | LX_SCALAR)))
        return;
    quit_unless_ok(context, lx_copy(context, array, device, &copy, NULL));
    *array = copy;
}

void command_run(const struct job *job) {
    struct call call = job_call(job, job_function(job), false);
    int parameters = lx_parameter_count(call.function), count = lx_result_count(call.function);
    const char **paths = output_paths(job, &call, parameters, count);
    lx_array *results = allocate_or_quit((size_t)count, sizeof *results);
    for (int i = 0; i < parameters; i++)
        move_to(job->context, &call.arguments[i], job->device);
    quit_unless_ok(job->context, lx_run(job->context, call.function, call.arguments, results, NULL));
    quit_unless_ok(job->context, lx_context_set(job->context, "device", "cpu"));
    folder_create(job->output);
    bool wrote = false;
    for (int i = 0; i < parameters + count; i++) {
        lx_array *array = i < parameters ? &call.arguments[i] : &results[i - parameters];
        if (!paths[i])
            continue;
        move_to(job->context, array, LX_CPU);
        save(job->context, array, paths[i]);
        wrote = true;
    }
    outputs_commit();
    if (!wrote)
        fprintf(stderr, "lazix: warning: %s returns nothing and changes no argument, so no file was written\n",
                lx_function_name(call.function));
}
