#include "export/export.h"

#include "api/gate.h"
#include "api/typical.h"

struct export {
    const lx_function *function;
    struct arena arena;
    char *bytes;
    size_t length;
};

static void export_function(void *closure) {
    struct export *job = closure;
    const lx_array *examples = typical_examples(job->function, &job->arena);
    struct plan plan = function_plan(job->function, VERSION_GENERAL, examples, function_target(job->function));
    job->bytes = export_onnx(optimize(function_graph(job->function, &job->arena), &plan), &job->length);
}

lx_status lx_export(lx_context *context, lx_function *function, char **bytes, size_t *length) {
    (void)context;
    struct export job = {.function = function};
    lx_status status = attempt_compiling(NULL, export_function, &job);
    arena_free(&job.arena);
    *bytes = job.bytes;
    *length = job.length;
    return status;
}
