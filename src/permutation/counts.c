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

static double pvalue_of(const fdiv_pair *pair, const fdiv_histogram *cells, bool is_ordered)
{
    return fdiv_histogram_pvalue(
        cells, is_ordered,
        (size_t[]){pair->units.side[FDIV_P].largest, pair->units.side[FDIV_Q].largest});
}

fdiv_status fdiv_test_counted_columns(fdiv_job *job, const fdiv_pair *pair, double *pvalues)
{
    finding *found = FDIV_NEW(job, finding, pair->width);
    if (!found)
        return FDIV_NO_MEMORY;
    for (size_t j = 0; j < pair->width; j++)
        found[j] = (finding){
            pvalue_of(pair, &pair->counted->columns[j].cells, !pair->columns[j].labels), j};
    qsort(found, pair->width, sizeof *found, least_first);
    double adjusted = 0;
    for (size_t k = 0; k < pair->width; k++)
        pvalues[found[k].index] = adjusted =
            fdiv_clamp(found[k].pvalue * (double)(pair->width - k), adjusted, 1);
    return FDIV_OK;
}

static fdiv_status best_column(fdiv_job *job, const fdiv_pair *pair, finding *best)
{
    double *pvalues = FDIV_NEW(job, double, pair->width);
    if (!pvalues)
        return FDIV_NO_MEMORY;
    FDIV_TRY(fdiv_test_counted_columns(job, pair, pvalues));
    for (size_t j = 0; j < pair->width; j++)
        if (pvalues[j] < best->pvalue)
            *best = (finding){pvalues[j], j};
    return FDIV_OK;
}

static double best_direction(const fdiv_pair *pair)
{
    const fdiv_counted *counted = pair->counted;
    double least = 1;
    for (size_t s = 0; s < counted->slices; s++)
        least = fmin(least, (double)counted->slices *
                                pvalue_of(pair, &counted->directions[s].cells, true));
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

/* Puts its view only if its p-value is below `to_beat`. */
static fdiv_status test_rows(fdiv_job *job, const fdiv_pair *rows, const fdiv_options *options,
                             double to_beat, fdiv_result *record, double *pvalue)
{
    fdiv_splits splits;
    FDIV_TRY(fdiv_splits_draw(job, rows, options, &splits));
    fdiv_result *found = fdiv_result_new("test");
    FDIV_TRY(fdiv_result_finish(job, fdiv_test_jointly(job, rows, &splits, found, pvalue), found,
                                &found));
    if (*pvalue < to_beat)
        fdiv_put_copy(record, fdiv_result_get(found, "view"));
    fdiv_result_free(found);
    return FDIV_OK;
}

fdiv_status fdiv_test_counts(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                             fdiv_result *record, double *pvalue)
{
    const fdiv_counted *counted = pair->counted;
    bool is_sliced = strcmp(options->method, "sliced") == 0,
         is_auto = strcmp(options->method, "auto") == 0;
    bool by_directions = counted->slices > 0 && (is_sliced || pair->width > 1);
    bool by_rows = is_auto && pair->width > 1 && fdiv_counted_has_rows(counted);
    FDIV_TRY(is_sliced ? fdiv_counted_need_directions(job, counted) : FDIV_OK);
    finding column = {1, 0};
    FDIV_TRY(is_sliced ? FDIV_OK : best_column(job, pair, &column));
    double direction = by_directions ? best_direction(pair) : 1,
           least = fmin(column.pvalue, direction), of_rows = 1;
    FDIV_TRY(by_rows ? test_rows(job, &counted->rows, options, least, record, &of_rows) : FDIV_OK);
    if (!(of_rows < least)) /* a column is the plainer answer, where it is clear enough */
        put_view(record, !is_sliced && column.pvalue <= fmax(direction, 1e-6)
                             ? pair->columns[column.index].name
                             : NULL);
    *pvalue = fmin(fmin(least, of_rows) * (!is_sliced + by_directions + by_rows), 1);
    if (!is_auto)
        return fdiv_note(job, "a profile has no rows to permute, so this tests each view's counts, "
                              "at no one `order` or `divergence`");
    if (by_rows || pair->width == 1)
        return FDIV_OK;
    return fdiv_note(job,
                     "without a row `sample`, the test sees only single columns%s, not pairs of "
                     "columns or neighbourhoods",
                     by_directions ? " and fixed directions" : "");
}
