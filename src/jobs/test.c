#include "permutation/test.h"
#include "jobs/input.h"
#include "permutation/counts.h"
#include "result/run.h"

fdiv_status fdiv_put_splits(fdiv_job *job, fdiv_result *record, const fdiv_splits *splits,
                            double level)
{
    fdiv_put_number(record, "level", level);
    fdiv_put_count(record, "permutations", splits ? splits->count - 1 : 0);
    fdiv_put_flag(record, "exhaustive", splits && splits->is_exhaustive);
    if (splits && splits->is_lopsided)
        FDIV_TRY(fdiv_note(
            job, "one side's rows depend on each other far more, so the test looks only for "
                 "broad changes, and doubles its p-values"));
    if (!splits || fdiv_splits_least_pvalue(splits) <= level)
        return FDIV_OK;
    return fdiv_note(job, "no p-value can be below %.3g, so none can reach the `level` %g: %s",
                     fdiv_splits_least_pvalue(splits), level,
                     splits->is_exhaustive ? "there are too few rows, or blocks of rows"
                                           : "raise `permutations`");
}

static fdiv_status check_options(fdiv_job *job, const fdiv_options *options, const char *method)
{
    FDIV_TRY(fdiv_options_check(options, "test", job->error));
    bool is_joint = strcmp(method, "auto") == 0, is_sliced = strcmp(method, "sliced") == 0;
    if (strcmp(method, "neural") == 0)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "a test's `method` is auto, rank or sliced, not neural");
    if (is_joint && (options->given.order || options->given.divergence || options->function))
        return FDIV_FAIL(
            job->error, FDIV_BAD_OPTION,
            "`%s` applies to the test of one divergence: set `method` to rank or sliced",
            options->given.order ? "order" : "divergence");
    if (!is_sliced &&
        (options->given.slices || options->given.directions || options->own_directions.values))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`%s` needs the `method` sliced",
                         options->given.slices ? "slices" : "directions");
    return FDIV_OK;
}

static fdiv_status test_rows(fdiv_job *job, const fdiv_options *options, const fdiv_pair *pair,
                             fdiv_result *result, double *pvalue)
{
    fdiv_splits splits;
    FDIV_TRY(fdiv_splits_draw(job, pair, options, &splits));
    if (strcmp(options->method, "auto") == 0) {
        fdiv_joint_test joint;
        FDIV_TRY(fdiv_test_views(job, pair, &splits, NULL, &joint));
        fdiv_put_finding(result, pair, &splits, joint.finding);
        *pvalue = joint.pvalue;
    } else {
        FDIV_TRY(fdiv_test_plainly(job, pair, &splits, options, result, pvalue));
    }
    return fdiv_put_splits(job, result, &splits, options->level);
}

static fdiv_status run_test(fdiv_job *job, const fdiv_options *options, void *samples,
                            fdiv_result *result)
{
    fdiv_input input;
    fdiv_input_settings settings = {.effort = FDIV_SEARCH_THOROUGHLY,
                                    .wants_directions = strcmp(options->method, "rank") != 0};
    double pvalue = 1;
    FDIV_TRY(check_options(job, options, options->method));
    FDIV_TRY(fdiv_read_input(job, samples, options, settings, &input));
    fdiv_put_text(result, "method", "%s", options->method);
    if (input.profiles) {
        FDIV_TRY(fdiv_test_counts(job, input.profiles, options, result, &pvalue));
        FDIV_TRY(fdiv_put_splits(job, result, NULL, options->level));
    } else {
        FDIV_TRY(test_rows(job, options, input.pair, result, &pvalue));
    }
    fdiv_put_number(result, "pvalue", pvalue);
    fdiv_put_flag(result, "different", pvalue <= options->level);
    fdiv_put_input(result, input);
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

fdiv_status fdiv_test(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                      fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(options, "test", run_test, &(fdiv_samples){p, q}, result, error);
}
