#include "options/options.h"

fdiv_status fdiv_run(const fdiv_options *options, fdiv_error *error, fdiv_work *work, void *context)
{
    fdiv_options defaults;
    if (!options) {
        fdiv_options_init(&defaults);
        options = &defaults;
    }
    fdiv_shared_state shared = {
        .progress = options->progress, .context = options->progress_context, .stage = "preparing"};
    fdiv_job job = {.error = error,
                    .shared = &shared,
                    .isa = fdiv_isa_best(),
                    .seed = options->seed,
                    .threads = options->threads,
                    .is_caller = true};
    fdiv_status status = work(&job, options, context);
    fdiv_job_free(&job);
    return status;
}
