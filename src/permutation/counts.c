#include "permutation/counts.h"

#include "base/numeric.h"
#include "permutation/test.h"

#include <stdlib.h>

typedef struct {
    double pvalue;
    size_t index;
} finding;

static int least_first(const void *left, const void *right)
{
    const finding *a = left, *b = right;
    return a->pvalue != b->pvalue ? (a->pvalue > b->pvalue) - (a->pvalue < b->pvalue)
                                  : (a->index > b->index) - (a->index < b->index);
}

static double pvalue_of(const fdiv_comparison *profiles, fdiv_histogram histogram, bool is_ordered)
{
    return fdiv_histogram_pvalue(
        &histogram, is_ordered,
        (size_t[]){profiles->units.side[FDIV_P].largest, profiles->units.side[FDIV_Q].largest});
}

fdiv_status fdiv_test_counted_columns(fdiv_job *job, const fdiv_comparison *profiles,
                                      double *pvalues)
{
    finding *found = FDIV_NEW(job, finding, profiles->width);
    for (size_t j = 0; j < profiles->width; j++)
        found[j] = (finding){pvalue_of(profiles, fdiv_binned_with_missing(&profiles->columns[j]),
                                       !profiles->columns[j].column->labels),
                             j};
    qsort(found, profiles->width, sizeof *found, least_first);
    double adjusted = 0;
    for (size_t k = 0; k < profiles->width; k++)
        pvalues[found[k].index] = adjusted =
            fdiv_clamp(found[k].pvalue * (double)(profiles->width - k), adjusted, 1);
    return FDIV_OK;
}

static fdiv_status best_column(fdiv_job *job, const fdiv_comparison *profiles, finding *best)
{
    double *pvalues = FDIV_NEW(job, double, profiles->width);
    FDIV_TRY(fdiv_test_counted_columns(job, profiles, pvalues));
    for (size_t j = 0; j < profiles->width; j++)
        if (pvalues[j] < best->pvalue)
            *best = (finding){pvalues[j], j};
    return FDIV_OK;
}

static double best_direction(const fdiv_comparison *profiles)
{

    double least = 1;
    for (size_t s = 0; s < profiles->directions.count; s++)
        least = fmin(least, (double)profiles->directions.count *
                                pvalue_of(profiles, profiles->directions.views[s].histogram, true));
    return least;
}

static void put_view(fdiv_result *record, const char *column)
{
    fdiv_result *view = fdiv_put_record(record, "view");
    fdiv_put_text(view, "kind", "%s", column ? "column" : "direction");
    fdiv_result *names = fdiv_put_list(view, "columns");
    if (column) {
        fdiv_put_text(names, NULL, "%s", column);
        fdiv_put_text(view, "description", "the distribution of column '%s'", column);
    } else {
        fdiv_put_text(view, "description", "the distribution along a combination of columns");
    }
}

fdiv_status fdiv_test_counts(fdiv_job *job, const fdiv_comparison *profiles,
                             const fdiv_options *options, fdiv_result *record, double *pvalue)
{

    bool is_sliced = strcmp(options->method, "sliced") == 0,
         is_auto = strcmp(options->method, "auto") == 0;
    bool by_directions = profiles->directions.count > 0 && (is_sliced || profiles->width > 1);
    bool by_rows = is_auto && profiles->width > 1 && profiles->sample;
    FDIV_TRY(is_sliced ? fdiv_need_directions(job, &profiles->directions) : FDIV_OK);
    finding column = {1, 0};
    FDIV_TRY(is_sliced ? FDIV_OK : best_column(job, profiles, &column));
    double direction = by_directions ? best_direction(profiles) : 1,
           least = fmin(column.pvalue, direction);
    fdiv_splits splits;
    fdiv_joint_test of_rows = {.pvalue = 1};
    if (by_rows) {
        FDIV_TRY(fdiv_splits_draw(job, profiles->sample, options, &splits));
        FDIV_TRY(fdiv_test_views(job, profiles->sample, &splits, NULL, &of_rows));
    }
    if (by_rows && of_rows.pvalue < least)
        fdiv_put_finding(record, profiles->sample, &splits, of_rows.finding);
    else /* a column is the plainer answer, where it is clear enough */
        put_view(record, !is_sliced && column.pvalue <= fmax(direction, 1e-6)
                             ? profiles->columns[column.index].column->name
                             : NULL);
    *pvalue = fmin(fmin(least, of_rows.pvalue) * (!is_sliced + by_directions + by_rows), 1);
    if (!is_auto)
        return fdiv_note(job, "a profile has no rows to permute, so this tests each view's counts, "
                              "at no one `order` or `divergence`");
    if (by_rows || profiles->width == 1)
        return FDIV_OK;
    return fdiv_note(job,
                     "without a row `sample`, the test sees only single columns%s, not pairs of "
                     "columns or neighbourhoods",
                     by_directions ? " and fixed directions" : "");
}
