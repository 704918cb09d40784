/* lazix export */
#include "cli/files.h"
#include "cli/job.h"

void command_export(const struct job *job) {
    struct call call = job_call(job, job_function(job), true);
    struct bytes model;
    output_check(job->output);
    quit_unless_ok(job->context, lx_export(job->context, call.function, &model.data, &model.length));
    output_write(job->output, 1, &model);
    outputs_commit();
    lx_free_text(model.data);
}
