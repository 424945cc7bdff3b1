#include "jobs/report/columns.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "jobs/estimate.h"
#include "permutation/counts.h"
#include "permutation/test.h"
#include "rank/summary.h"

#include <stdlib.h>

typedef struct {
    const fdiv_pair *pair;
    fdiv_rank_settings settings;
    const fdiv_column_survey *survey;
} column_work;

static fdiv_status survey_column(fdiv_job *job, void *context, size_t column)
{
    const column_work *work = context;
    fdiv_column_finding *finding = &work->survey->findings[column];
    fdiv_rank_summary summary;
    FDIV_TRY(fdiv_summarise_column(job, &work->settings, work->pair, column, &summary));
    finding->figures = summary.estimates->figures;
    finding->order = summary.order;
    if (summary.order)
        memcpy(finding->histogram, summary.histogram, (summary.order + 1) * sizeof(double));
    return fdiv_portrait_draw(job, work->pair, column, &work->survey->portraits[column]);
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
    if (!entries)
        return FDIV_NO_MEMORY;
    for (size_t j = 0; j < width; j++)
        entries[j].finding = &survey->findings[j];
    qsort(entries, width, sizeof *entries, most_changed_first);
    for (size_t k = 0; k < width; k++)
        survey->order[k] = (size_t)(entries[k].finding - survey->findings);
    return FDIV_OK;
}

fdiv_status fdiv_survey_columns(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                                const fdiv_options *options, fdiv_divergence *divergence,
                                double risk, fdiv_column_survey *survey)
{
    size_t width = pair->width, rows = pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows;
    size_t bars = fdiv_largest_order(pair, FDIV_ORDER_CAP) + 1;
    *survey = (fdiv_column_survey){FDIV_NEW(job, fdiv_portrait, width),
                                   FDIV_NEW(job, fdiv_column_finding, width),
                                   FDIV_NEW(job, size_t, width)};
    double *pvalues = FDIV_NEW(job, double, width),
           *histograms = FDIV_NEW(job, double, width *bars);
    if (!survey->portraits || !survey->findings || !survey->order || !pvalues || !histograms)
        return FDIV_NO_MEMORY;
    FDIV_TRY(pair->counted ? fdiv_test_counted_columns(job, pair, pvalues)
                           : fdiv_test_columns(job, pair, splits, pvalues));
    for (size_t j = 0; j < width; j++) {
        survey->findings[j] = (fdiv_column_finding){.histogram = histograms + j * bars,
                                                    .pvalue = pvalues[j],
                                                    .drifted = pvalues[j] <= options->level};
        FDIV_TRY(fdiv_portrait_new(job, pair, j, &survey->portraits[j]));
    }
    column_work work = {pair,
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
                       const fdiv_column_finding *finding, const fdiv_portrait *portrait)
{
    const fdiv_column *column = portrait->column;
    fdiv_put_text(record, "kind", "%s",
                  column->labels     ? "categories"
                  : column->is_dates ? "dates"
                                     : "numbers");
    fdiv_put_estimate(record, divergence, finding->figures);
    fdiv_put_number(record, "pvalue", finding->pvalue);
    fdiv_put_flag(record, "drifted", finding->drifted);
    fdiv_put_changes(record, portrait, finding->drifted);
    fdiv_result *missing = fdiv_put_list(record, "missing");
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_put_count(missing, NULL, (size_t)portrait->missing[side]);
    if (finding->order) {
        fdiv_put_count(record, "order", finding->order);
        fdiv_put_array(record, "histogram", finding->histogram, finding->order + 1);
    } else {
        fdiv_put_nothing(record, "order");
        fdiv_put_nothing(record, "histogram");
    }
    fdiv_put_chart(record, portrait);
}

void fdiv_put_columns(fdiv_result *record, const fdiv_pair *pair, const fdiv_divergence *divergence,
                      const fdiv_column_survey *survey)
{
    fdiv_result *drifted = fdiv_put_list(record, "drifted");
    fdiv_result *by_column = fdiv_put_record(record, "by_column");
    for (const size_t *j = survey->order; j < survey->order + pair->width; j++) {
        if (survey->findings[*j].drifted)
            fdiv_put_text(drifted, NULL, "%s", pair->columns[*j].name);
        put_column(fdiv_put_record(by_column, pair->columns[*j].name), divergence,
                   &survey->findings[*j], &survey->portraits[*j]);
    }
}
