#include "estimate/method.h"

#include "base/numeric.h"
#include "base/text.h"
#include "estimate/curve.h"
#include "profile/compare.h"

static const struct {
    const char *name;
    fdiv_method *run;
} methods[] = {
    {"auto", fdiv_estimate_by_auto},
    {"rank", fdiv_estimate_by_rank},
    {"sliced", fdiv_estimate_by_slices},
    {"neural", fdiv_estimate_by_network},
};

typedef struct {
    const fdiv_sample *p, *q;
    fdiv_result **result;
} request;

void fdiv_put_estimate(fdiv_result *record, const fdiv_divergence *divergence, fdiv_figures figures)
{
    fdiv_put_number(record, "value", fdiv_divergence_show(divergence, figures.value));
    fdiv_result *interval = fdiv_put_list(record, "interval");
    fdiv_put_number(interval, NULL, fdiv_divergence_show(divergence, figures.low));
    fdiv_put_number(interval, NULL, fdiv_divergence_show(divergence, figures.high));
    if (isnan(figures.lower_bound))
        fdiv_put_nothing(record, "lower_bound");
    else
        fdiv_put_number(record, "lower_bound",
                        fdiv_divergence_show(divergence, figures.lower_bound));
}

/* From profiles, the rank methods take the counts and the others the row sample. */
static fdiv_status match(fdiv_job *job, const fdiv_options *options, const request *asked,
                         fdiv_pair *pair)
{
    if (!fdiv_has_profile(asked->p, asked->q))
        return fdiv_pair_match(job, asked->p, asked->q, options, pair);
    FDIV_TRY(fdiv_profiles_match(job, asked->p, asked->q, options,
                                 strcmp(options->method, "sliced") == 0, pair));
    if (fdiv_is_among(options->method, "rank sliced"))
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

static fdiv_status answer(fdiv_job *job, const fdiv_options *options, const request *asked,
                          fdiv_result *result)
{
    size_t method = 0;
    while (strcmp(options->method, methods[method].name) != 0)
        method++;

    fdiv_pair pair;
    fdiv_question question = {.pair = &pair, .options = options};
    FDIV_TRY(fdiv_options_check(options, methods[method].name, job->error));
    FDIV_TRY(fdiv_divergences_chosen(job, options, &question.divergences));
    FDIV_TRY(match(job, options, asked, &pair));

    fdiv_divergences divergences = question.divergences;
    if (!(question.records = FDIV_NEW(job, fdiv_result *, divergences.count)))
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < divergences.count; i++) {
        const char *name = divergences.items[i].name;
        question.records[i] = divergences.several ? fdiv_put_record(result, name) : result;
        fdiv_put_text(question.records[i], "divergence", "%s", name);
        fdiv_put_text(question.records[i], "method", "%s", methods[method].name);
    }
    FDIV_TRY(methods[method].run(job, &question));
    if (options->curve || options->given.half_width)
        FDIV_TRY(fdiv_put_curve(job, &question, methods[method].run));
    for (size_t i = 0; i < divergences.count; i++) {
        fdiv_put_number(question.records[i], "confidence", options->confidence);
        fdiv_put_pair(question.records[i], &pair);
        fdiv_put_notes(question.records[i], job);
    }
    return FDIV_OK;
}

static fdiv_status estimate(fdiv_job *job, const fdiv_options *options, void *context)
{
    const request *asked = context;
    fdiv_result *built = fdiv_result_new("estimate");
    return fdiv_result_finish(job, answer(job, options, asked, built), built, asked->result);
}

fdiv_status fdiv_estimate(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                          fdiv_result **result, fdiv_error *error)
{
    *result = NULL;
    return fdiv_run(options, error, estimate, &(request){p, q, result});
}
