#include "inference/multiple_testing.h"

#include "base/numeric.h"

#include <stdlib.h>

typedef struct {
    double key;
    size_t test;
} ranked;

static int least_first(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    return a->key < b->key || (a->key == b->key && a->test < b->test) ? -1 : a->test != b->test;
}

fdiv_status fdiv_adjust_holm(fdiv_job *job, double *pvalues, size_t tests)
{
    ranked *order = FDIV_NEW(job, ranked, tests);
    for (size_t k = 0; k < tests; k++)
        order[k] = (ranked){pvalues[k], k};
    qsort(order, tests, sizeof *order, least_first);
    double last = 0;
    for (size_t k = 0; k < tests; k++)
        pvalues[order[k].test] = last = fdiv_clamp(order[k].key * (double)(tests - k), last, 1);
    return FDIV_OK;
}

double fdiv_permutation_pvalue(const float *statistics, size_t count, float observed)
{
    float least = observed * (observed > 0 ? 1 - 1e-5F : 1 + 1e-5F);
    size_t hits = 0;
    for (size_t i = 0; i < count; i++)
        hits += statistics[i] >= least;
    return (double)hits / (double)count;
}

fdiv_status fdiv_adjust_westfall_young(fdiv_job *job, const float *statistics, size_t pitch,
                                       size_t permutations, size_t tests, double *pvalues)
{
    ranked *order = FDIV_NEW(job, ranked, tests);
    float *most = FDIV_NEW(job, float, permutations);
    for (size_t k = 0; k < tests; k++)
        order[k] = (ranked){statistics[k * pitch], k};
    qsort(order, tests, sizeof *order, least_first);
    for (size_t k = 0; k < tests; k++) {
        const float *own = statistics + order[k].test * pitch;
        for (size_t i = 0; i < permutations; i++)
            most[i] = k == 0 || own[i] > most[i] ? own[i] : most[i];
        pvalues[order[k].test] = fdiv_permutation_pvalue(most, permutations, own[0]);
    }
    for (size_t k = tests; k-- > 1;)
        pvalues[order[k - 1].test] = fmax(pvalues[order[k - 1].test], pvalues[order[k].test]);
    return FDIV_OK;
}
