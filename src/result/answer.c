#include "result/answer.h"

typedef struct {
    const char *layout;
    fdiv_answer *answer;
    void *asked;
    fdiv_result **result;
} request;

static fdiv_status build(fdiv_job *job, const fdiv_options *options, void *context)
{
    const request *it = context;
    fdiv_result *built = fdiv_result_new(it->layout);
    return fdiv_result_finish(job, it->answer(job, options, it->asked, built), built, it->result);
}

fdiv_status fdiv_run_answer(const fdiv_options *options, const char *layout, fdiv_answer *answer,
                            void *asked, fdiv_result **result, fdiv_error *error)
{
    *result = NULL;
    return fdiv_run(options, error, build, &(request){layout, answer, asked, result});
}
