#include "jobs/report/columns.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "jobs/estimate.h"
#include "rank/rank.h"

#include <stdlib.h>

typedef struct {
    fdiv_input input;
    fdiv_rank_settings settings;
    const fdiv_column_survey *survey;
} column_work;

static fdiv_status survey_column(fdiv_job *job, void *context, size_t column)
{
    const column_work *work = context;
    fdiv_column_finding *finding = &work->survey->findings[column];
    fdiv_rank_result summary;
    /* Ranks among Q need finer bins than the binned columns have, where there are rows to count. */
    FDIV_TRY(work->input.profiles
                 ? fdiv_rank_binned(job, &work->settings, &work->survey->binned[column], &summary)
                 : fdiv_rank_column(job, &work->settings, work->input.pair, column, &summary));
    finding->figures = summary.estimates->interval;
    finding->order = summary.order;
    if (summary.order)
        memcpy(finding->histogram, summary.histogram, (summary.order + 1) * sizeof(double));
    return FDIV_OK;
}

typedef struct {
    const fdiv_column_finding *finding;
} entry;

static int most_changed_first(const void *left, const void *right)
{
    const fdiv_column_finding *a = ((const entry *)left)->finding,
                              *b = ((const entry *)right)->finding;
    if (a->drifted != b->drifted)
        return a->drifted ? -1 : 1;
    if (a->figures.value != b->figures.value)
        return a->figures.value > b->figures.value ? -1 : 1;
    return a < b ? -1 : 1;
}

static fdiv_status put_in_order(fdiv_job *job, size_t width, const fdiv_column_survey *survey)
{
    entry *entries = FDIV_NEW(job, entry, width);
    for (size_t j = 0; j < width; j++)
        entries[j].finding = &survey->findings[j];
    qsort(entries, width, sizeof *entries, most_changed_first);
    for (size_t k = 0; k < width; k++)
        survey->order[k] = (size_t)(entries[k].finding - survey->findings);
    return FDIV_OK;
}

fdiv_status fdiv_survey_columns(fdiv_job *job, fdiv_input input, fdiv_column_tests tests,
                                const fdiv_options *options, fdiv_divergence *divergence,
                                double risk, fdiv_column_survey *survey)
{
    const fdiv_units *units = fdiv_input_units(input);
    size_t width = fdiv_input_width(input),
           rows = units->side[FDIV_P].rows + units->side[FDIV_Q].rows;
    size_t bars = fdiv_largest_order(units) + 1;
    *survey = (fdiv_column_survey){width, tests.binned, FDIV_NEW(job, fdiv_column_finding, width),
                                   FDIV_NEW(job, size_t, width)};
    double *histograms = FDIV_NEW(job, double, width *bars);
    for (size_t j = 0; j < width; j++)
        survey->findings[j] = (fdiv_column_finding){.histogram = histograms + j * bars,
                                                    .pvalue = tests.pvalues[j],
                                                    .drifted = tests.pvalues[j] <= options->level};
    column_work work = {input,
                        {.divergences = {divergence, 1, false},
                         .confidence = options->confidence,
                         .bound_risk = risk / (double)width},
                        survey};
    fdiv_stage(job, "measuring columns", width * rows);
    size_t workers = fdiv_workers(job, width, (double)width * (1e5 + 8.0 * (double)rows));
    FDIV_TRY(fdiv_parallel(job, workers, width, survey_column, &work));
    return put_in_order(job, width, survey);
}

static void put_column(fdiv_result *record, const fdiv_divergence *divergence,
                       const fdiv_column_finding *finding, const fdiv_binned_column *binned)
{
    const fdiv_column *column = binned->column;
    fdiv_put_text(record, "kind", "%s",
                  column->labels     ? "categories"
                  : column->is_dates ? "dates"
                                     : "numbers");
    fdiv_put_estimate(record, divergence, finding->figures);
    fdiv_put_number(record, "pvalue", finding->pvalue);
    fdiv_put_flag(record, "drifted", finding->drifted);
    fdiv_put_changes(record, binned, finding->drifted);
    fdiv_result *missing = fdiv_put_list(record, "missing");
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_put_count(missing, NULL, (size_t)binned->missing[side]);
    if (finding->order) {
        fdiv_put_count(record, "order", finding->order);
        fdiv_put_array(record, "histogram", finding->histogram, finding->order + 1);
    } else {
        fdiv_put_nothing(record, "order");
        fdiv_put_nothing(record, "histogram");
    }
    fdiv_put_chart(record, binned);
}

void fdiv_put_columns(fdiv_result *record, const fdiv_divergence *divergence,
                      const fdiv_column_survey *survey)
{
    fdiv_result *drifted = fdiv_put_list(record, "drifted");
    fdiv_result *by_column = fdiv_put_record(record, "by_column");
    for (const size_t *j = survey->order; j < survey->order + survey->width; j++) {
        if (survey->findings[*j].drifted)
            fdiv_put_text(drifted, NULL, "%s", survey->binned[*j].column->name);
        put_column(fdiv_put_record(by_column, survey->binned[*j].column->name), divergence,
                   &survey->findings[*j], &survey->binned[*j]);
    }
}
