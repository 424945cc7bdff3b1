#include "jobs/metric.h"

#include "base/text.h"
#include "conditional/metric.h"

static void put_mean(fdiv_result *parent, const char *name, fdiv_mean_estimate mean)
{
    fdiv_result *record = fdiv_put_record(parent, name);
    fdiv_put_number(record, "value", mean.value);
    fdiv_result *interval = fdiv_put_list(record, "interval");
    fdiv_put_number(interval, NULL, mean.low);
    fdiv_put_number(interval, NULL, mean.high);
}

static void put_description(fdiv_result *record, const char *name, const fdiv_metric_split *split)
{
    if (split->is_predicted)
        fdiv_put_text(record, "description",
                      "the current data has no '%s' yet: its mean would be %.4g (%.4g to %.4g), "
                      "against %.4g in the reference",
                      name, split->current.value, split->current.low, split->current.high,
                      split->reference.value);
    else
        fdiv_put_text(
            record, "description",
            "the mean of '%s' went from %.4g to %.4g: %+.3g (%.3g to %.3g) from the mix of "
            "the other columns, and %+.3g (%.3g to %.3g) given them",
            name, split->reference.value, split->current.value, split->mix.value, split->mix.low,
            split->mix.high, split->conditional.value, split->conditional.low,
            split->conditional.high);
}

static fdiv_status note_limits(fdiv_job *job, const char *name, const fdiv_metric_split *split)
{
    if (split->is_predicted)
        FDIV_TRY(fdiv_note(job,
                           "the estimate of the current mean of '%s' assumes that '%s' depends on "
                           "the other columns as it does in the reference; %.3g %% of the current "
                           "rows lie outside the reference",
                           name, name, 100 * split->outside));
    if (split->outside > 0)
        FDIV_TRY(
            fdiv_note(job,
                      "for the %.3g %% of the current rows that lie outside the reference, the "
                      "expected '%s' is extrapolated, and the intervals allow it any usual value",
                      100 * split->outside, name));
    if (split->lacking[FDIV_P] + split->lacking[FDIV_Q] > 0)
        FDIV_TRY(
            fdiv_note(job,
                      "the figures on '%s' leave out the rows that lack it: %zu of the current "
                      "data and %zu of the reference",
                      name, split->lacking[FDIV_P], split->lacking[FDIV_Q]));
    return FDIV_OK;
}

fdiv_status fdiv_put_metric(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                            fdiv_result *result)
{
    if (!options->metric) {
        fdiv_put_nothing(result, "metric");
        return FDIV_OK;
    }
    if (!pair || !pair->keys.metric.name)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "`metric` needs rows, not a profile");
    fdiv_metric_split split;
    FDIV_TRY(fdiv_split_metric(job, pair, options->confidence, &split));
    const fdiv_excerpt name = fdiv_shorten(pair->keys.metric.name, 60);
    fdiv_result *record = fdiv_put_record(result, "metric");
    fdiv_put_text(record, "column", "%s", pair->keys.metric.name);
    put_mean(record, "current", split.current);
    put_mean(record, "reference", split.reference);
    put_mean(record, "mix", split.mix);
    if (split.is_predicted)
        fdiv_put_nothing(record, "conditional");
    else
        put_mean(record, "conditional", split.conditional);
    fdiv_put_flag(record, "predicted", split.is_predicted);
    fdiv_put_number(record, "outside", split.outside);
    put_description(record, name.text, &split);
    return note_limits(job, name.text, &split);
}
