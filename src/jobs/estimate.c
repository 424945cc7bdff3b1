#include "jobs/method.h"

#include "base/numeric.h"
#include "base/text.h"
#include "jobs/curve.h"
#include "profile/compare.h"
#include "result/run.h"

static const struct {
    const char *name;
    fdiv_method *run;
} methods[] = {
    {"auto", fdiv_estimate_by_auto},
    {"rank", fdiv_estimate_by_rank},
    {"sliced", fdiv_estimate_by_slices},
    {"neural", fdiv_estimate_by_network},
};

/* From profiles, the rank methods take the counts and the others the row sample. */
static fdiv_status match(fdiv_job *job, const fdiv_options *options, const fdiv_samples *asked,
                         fdiv_pair *pair)
{
    bool is_rank = fdiv_is_among(options->method, "rank sliced");
    if (!fdiv_has_profile(asked->p, asked->q))
        return fdiv_read_pair(job, asked, options,
                              is_rank ? FDIV_SEARCH_QUICKLY : FDIV_SEARCH_THOROUGHLY, pair);
    FDIV_TRY(fdiv_profiles_match(job, asked->p, asked->q, options,
                                 strcmp(options->method, "sliced") == 0, pair));
    if (is_rank)
        return FDIV_OK;
    const fdiv_pair *rows = &pair->counted->rows;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_table *all = &pair->side[side];
        if (rows->side[side].rows == 0)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "%s needs rows, and the profile %s has none: set `method` to sliced "
                             "or rank, or make the profile with a row `sample`",
                             options->method, all->label);
        if (rows->side[side].rows < all->rows)
            FDIV_TRY(fdiv_note(job, "%s is a profile of %zu rows, and only its row sample is used",
                               all->label, all->rows));
    }
    *pair = *rows;
    return FDIV_OK;
}

static fdiv_status answer(fdiv_job *job, const fdiv_options *options, void *context,
                          fdiv_result *result)
{
    const fdiv_samples *asked = context;
    size_t method = 0;
    while (strcmp(options->method, methods[method].name) != 0)
        method++;

    fdiv_pair pair;
    fdiv_question question = {.pair = &pair, .options = options};
    FDIV_TRY(fdiv_options_check(options, methods[method].name, job->error));
    FDIV_TRY(fdiv_divergences_chosen(job, options, &question.divergences));
    FDIV_TRY(match(job, options, asked, &pair));

    FDIV_TRY(fdiv_open_records(job, &question, result));
    FDIV_TRY(methods[method].run(job, &question));
    if (options->curve || options->given.half_width)
        FDIV_TRY(fdiv_put_curve(job, &question, methods[method].run));
    fdiv_close_records(job, &question);
    return FDIV_OK;
}

fdiv_status fdiv_estimate(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                          fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(options, "estimate", answer, &(fdiv_samples){p, q}, result, error);
}
