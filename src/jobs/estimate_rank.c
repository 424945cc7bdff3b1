/* The methods `rank` and `sliced`. */
#include "jobs/method.h"
#include "rank/bounds.h"
#include "rank/column.h"
#include "rank/sliced.h"

#include <math.h>

static fdiv_rank_settings settings_of(const fdiv_question *question)
{
    const fdiv_options *options = question->options;
    return (fdiv_rank_settings){question->divergences, options->order,
                                options->exact,        options->extrapolate,
                                options->confidence,   1 - options->confidence};
}

static fdiv_status put_bounds(fdiv_job *job, const fdiv_question *question, size_t index,
                              size_t order)
{
    const fdiv_table *side = question->pair->side;
    const fdiv_divergence *divergence = &question->divergences.items[index];
    fdiv_rank_bounds bounds = {.lipschitz = INFINITY};
    if (order && !question->options->extrapolate && !divergence->is_renyi &&
        fdiv_rows_are_independent(&question->pair->units))
        FDIV_TRY(fdiv_bound_rank_error(job, divergence, order,
                                       (size_t[]){side[FDIV_P].rows, side[FDIV_Q].rows},
                                       1 - question->options->confidence, &bounds));
    if (isinf(bounds.lipschitz)) {
        fdiv_put_nothing(question->records[index], "bounds");
        return FDIV_OK;
    }
    fdiv_result *record = fdiv_put_record(question->records[index], "bounds");
    fdiv_put_number(record, "lipschitz", bounds.lipschitz);
    fdiv_put_number(record, "mean_error", bounds.mean_error);
    fdiv_put_number(record, "deviation", bounds.deviation);
    fdiv_put_flag(record, "vacuous", bounds.vacuous);
    return FDIV_OK;
}

/* `over` ends the estimand: what D^(K) is averaged over, if anything. */
static fdiv_status put_summary(fdiv_job *job, const fdiv_question *question,
                               const fdiv_rank_summary *summary, const char *over)
{
    for (size_t i = 0; i < question->divergences.count; i++) {
        const fdiv_divergence *divergence = &question->divergences.items[i];
        const fdiv_rank_estimate *estimate = &summary->estimates[i];
        fdiv_result *record = question->records[i];
        fdiv_put_estimate(record, divergence, estimate->figures);
        fdiv_put_flag(record, "at_least", estimate->diverges && estimate->figures.low > 0);
        fdiv_put_number(record, "plugin", fdiv_divergence_show(divergence, estimate->plugin));
        if (!summary->order) {
            fdiv_put_text(record, "estimand",
                          "the divergence between the shares of the categories");
            fdiv_put_nothing(record, "order");
            fdiv_put_nothing(record, "histogram");
        } else {
            fdiv_put_text(record, "estimand",
                          question->options->extrapolate
                              ? "2 D^(2K) - D^(K) at K = %zu%s, which is close to the divergence "
                                "where the density ratio is smooth"
                              : "the rank divergence D^(K) at K = %zu%s, which never exceeds the "
                                "divergence itself",
                          summary->order, over);
            fdiv_put_count(record, "order", summary->order);
            fdiv_put_array(record, "histogram", summary->histogram, summary->order + 1);
        }
        FDIV_TRY(put_bounds(job, question, i, summary->order));
        if (estimate->diverges)
            FDIV_TRY(fdiv_note(job,
                               "one side lacks a category, so %s may be infinite: the value counts "
                               "half a row there",
                               divergence->name));
    }
    return FDIV_OK;
}

fdiv_status fdiv_estimate_by_rank(fdiv_job *job, const fdiv_question *question)
{
    const fdiv_pair *pair = question->pair;
    FDIV_TRY(fdiv_need_one_column(job, pair));
    fdiv_rank_settings settings = settings_of(question);
    fdiv_rank_summary summary;
    fdiv_stage(job, "ranking", pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows);
    FDIV_TRY(fdiv_summarise_column(job, &settings, pair, 0, &summary));
    return put_summary(job, question, &summary, "");
}

static fdiv_status slice_rows(fdiv_job *job, const fdiv_question *question,
                              fdiv_rank_summary *summary, size_t *slices)
{
    const fdiv_pair *pair = question->pair;
    fdiv_rank_settings settings = settings_of(question);
    fdiv_frame frame;
    size_t set_size = 0;
    FDIV_TRY(fdiv_frame_chosen(job, pair, question->options, FDIV_SCALE_REFERENCE, settings.exact,
                               &frame, &set_size));
    *slices = frame.count;
    fdiv_stage(job, "slicing", (pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows) * frame.count);
    return fdiv_summarise_slices(job, &settings, pair, &frame, set_size, summary);
}

static fdiv_status slice_counts(fdiv_job *job, const fdiv_question *question,
                                fdiv_rank_summary *summary, size_t *slices)
{
    const fdiv_counted *counted = question->pair->counted;
    fdiv_rank_settings settings = settings_of(question);
    FDIV_TRY(fdiv_counted_need_directions(job, counted));
    *slices = counted->slices;
    if (question->options->slices && question->options->slices != *slices && *slices > 1)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "the profile has %zu directions, which is not `slices`", *slices);
    if (*slices > 1 && (!counted->watched[FDIV_P].sample.rows.count ||
                        !counted->watched[FDIV_Q].sample.rows.count))
        FDIV_TRY(fdiv_note(job, "a profile without a row sample cannot show how directions vary "
                                "together, so its part of the interval is wider than it need be"));
    return fdiv_summarise_counted(job, &settings, question->pair, summary);
}

fdiv_status fdiv_estimate_by_slices(fdiv_job *job, const fdiv_question *question)
{
    fdiv_rank_summary summary;
    size_t slices = 0;
    FDIV_TRY(
        (question->pair->counted ? slice_counts : slice_rows)(job, question, &summary, &slices));
    FDIV_TRY(put_summary(job, question, &summary,
                         question->options->own_directions.values
                             ? ", as a mean over the given directions"
                             : ", as a mean over all directions of the scaled columns"));
    for (size_t i = 0; i < question->divergences.count; i++) {
        const fdiv_divergence *divergence = &question->divergences.items[i];
        double value = summary.estimates[i].figures.value, error = summary.estimates[i].views_error;
        fdiv_put_count(question->records[i], "slices", slices);
        fdiv_put_number(question->records[i], "directions_error",
                        isinf(value) ? 0
                                     : fdiv_divergence_show(divergence, value + error) -
                                           fdiv_divergence_show(divergence, value));
    }
    return FDIV_OK;
}
