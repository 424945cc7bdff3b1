#include "result/run.h"

typedef struct {
    const char *layout;
    fdiv_result_work *work;
    void *context;
    fdiv_result **result;
} request;

static fdiv_status build(fdiv_job *job, const fdiv_options *options, void *context)
{
    const request *call = context;
    fdiv_result *built = fdiv_result_new(call->layout);
    return fdiv_result_finish(job, call->work(job, options, call->context, built), built,
                              call->result);
}

fdiv_status fdiv_run_for_result(const fdiv_options *options, const char *layout,
                                fdiv_result_work *work, void *context, fdiv_result **result,
                                fdiv_error *error)
{
    *result = NULL;
    return fdiv_run(options, error, build, &(request){layout, work, context, result});
}
