/* The test of each column, adjusted by Westfall and Young's steps: a column is held against the
 * most that it or any weaker column shows under the same split. Unlike Holm's, this is not coarse
 * for many columns, and costs nothing for columns that repeat each other. */
#include "permutation/test.h"

#include "permutation/views.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    size_t column;
    float *totals; /* for each split */
} column_evidence;

typedef struct {
    fdiv_crew crew;
    column_evidence *evidence;
} column_work;

static fdiv_status weigh_column(fdiv_job *job, void *context, size_t column)
{
    const column_work *work = context;
    fdiv_tray *tray = &work->crew.trays[job->worker];
    fdiv_ranked ranked = {.bin_of = tray->bin_of};
    FDIV_TRY(fdiv_view_column(job, work->crew.pair, column, tray, &ranked, NULL));
    fdiv_ledger_total(&tray->ledger, work->evidence[column].totals);
    fdiv_ledger_clear(&tray->ledger);
    return FDIV_OK;
}

static int weakest_first(const void *left, const void *right)
{
    const column_evidence *a = left, *b = right;
    if (a->totals[0] != b->totals[0])
        return a->totals[0] < b->totals[0] ? -1 : 1;
    return a->column < b->column ? -1 : 1;
}

fdiv_status fdiv_test_columns(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                              double *pvalues)
{
    fdiv_arena mark = job->arena;
    size_t lanes = splits->labels.lanes;
    column_work work = {.evidence = FDIV_NEW(job, column_evidence, pair->width)};
    float *most = FDIV_NEW(job, float, (1 + pair->width) * lanes);
    if (!work.evidence || !most)
        return FDIV_NO_MEMORY;
    for (size_t j = 0; j < pair->width; j++)
        work.evidence[j] = (column_evidence){j, most + (1 + j) * lanes};
    FDIV_TRY(fdiv_crew_new(job, pair, splits, FDIV_MOST_CELLS, FDIV_MOST_CELLS, &work.crew));
    fdiv_stage(job, "testing columns", pair->width);
    FDIV_TRY(fdiv_crew_run(job, &work.crew, pair->width, 6, weigh_column, &work));

    qsort(work.evidence, pair->width, sizeof *work.evidence, weakest_first);
    for (const column_evidence *next = work.evidence; next < work.evidence + pair->width; next++) {
        for (size_t split = 0; split < splits->count; split++)
            most[split] = next->totals[split] > most[split] ? next->totals[split] : most[split];
        pvalues[next->column] = fdiv_splits_pvalue(splits, most, next->totals[0]);
    }
    for (size_t j = pair->width - 1; j > 0; j--) {
        double *weaker = &pvalues[work.evidence[j - 1].column];
        *weaker = fmax(*weaker, pvalues[work.evidence[j].column]);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
