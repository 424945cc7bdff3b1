/* The test of each column, adjusted by Westfall and Young's steps: a column is held against the
 * most that it or any weaker column shows under the same split. Unlike Holm's, this is not coarse
 * for many columns, and costs nothing for columns that repeat each other. */
#include "permutation/views.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    size_t column;
    const float *totals; /* for each split */
} column_evidence;

static int weakest_first(const void *left, const void *right)
{
    const column_evidence *a = left, *b = right;
    if (a->totals[0] != b->totals[0])
        return a->totals[0] < b->totals[0] ? -1 : 1;
    return a->column < b->column ? -1 : 1;
}

fdiv_status fdiv_adjust_columns(fdiv_job *job, const fdiv_splits *splits, const float *totals,
                                size_t width, double *pvalues)
{
    column_evidence *evidence = FDIV_NEW(job, column_evidence, width);
    float *most = FDIV_NEW(job, float, splits->count);
    for (size_t j = 0; j < width; j++)
        evidence[j] = (column_evidence){j, totals + j * splits->labels.lanes};
    qsort(evidence, width, sizeof *evidence, weakest_first);
    for (const column_evidence *next = evidence; next < evidence + width; next++) {
        for (size_t split = 0; split < splits->count; split++)
            most[split] = next->totals[split] > most[split] ? next->totals[split] : most[split];
        pvalues[next->column] = fdiv_splits_pvalue(splits, most, next->totals[0]);
    }
    for (size_t j = width - 1; j > 0; j--) {
        double *weaker = &pvalues[evidence[j - 1].column];
        *weaker = fmax(*weaker, pvalues[evidence[j].column]);
    }

    return FDIV_OK;
}
