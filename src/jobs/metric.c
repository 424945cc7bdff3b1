#include "jobs/metric.h"

#include "base/text.h"
#include "conditional/metric.h"
#include "jobs/report/parts.h"

static void put_mean(fdiv_result *parent, const char *name, fdiv_mean_estimate mean)
{
    fdiv_result *record = fdiv_put_record(parent, name);
    fdiv_put_number(record, "value", mean.value);
    fdiv_result *interval = fdiv_put_list(record, "interval");
    fdiv_put_number(interval, NULL, mean.low);
    fdiv_put_number(interval, NULL, mean.high);
}

/* With the digits that the interval's width calls for. */
static fdiv_numeral format_value(double x, fdiv_mean_estimate of)
{
    return fdiv_format_value(&(fdiv_column){0}, x, of.high - of.low);
}

static fdiv_excerpt format_estimate(fdiv_mean_estimate of, bool is_change)
{
    fdiv_excerpt out;
    fdiv_format(out.text, sizeof out.text, "%s%s (%s to %s)", is_change && of.value >= 0 ? "+" : "",
                format_value(of.value, of).text, format_value(of.low, of).text,
                format_value(of.high, of).text);
    return out;
}

static void put_description(fdiv_result *record, const char *name, const fdiv_metric_split *split)
{
    fdiv_numeral before = format_value(split->reference.value, split->reference);
    fdiv_excerpt outside = {""};
    if (split->outside > 0)
        fdiv_format(outside.text, sizeof outside.text,
                    "; %s of the current rows lie outside the reference",
                    fdiv_format_share(split->outside).text);
    if (split->is_predicted)
        fdiv_put_text(record, "description",
                      "the current data has no '%s' yet: the other columns predict a mean of %s, "
                      "against %s in the reference%s",
                      name, format_estimate(split->current, false).text, before.text, outside.text);
    else
        fdiv_put_text(record, "description",
                      "the mean of '%s' went from %s to %s: %s from the mix of the other columns, "
                      "and %s given them%s",
                      name, before.text, format_value(split->current.value, split->current).text,
                      format_estimate(split->mix, true).text,
                      format_estimate(split->conditional, true).text, outside.text);
}

static fdiv_status note_limits(fdiv_job *job, const char *name, const fdiv_metric_split *split)
{
    fdiv_numeral outside = fdiv_format_share(split->outside);
    if (split->is_predicted)
        FDIV_TRY(fdiv_note(job,
                           "the estimate of the current mean of '%s' assumes that '%s' depends on "
                           "the other columns as it does in the reference; %s of the current "
                           "rows lie outside the reference",
                           name, name, outside.text));
    if (split->outside > 0)
        FDIV_TRY(
            fdiv_note(job,
                      "for the %s of the current rows that lie outside the reference, the "
                      "expected '%s' is extrapolated, which widens the intervals; `ignore` any "
                      "column that only marks the period or the batch",
                      outside.text, name));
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
