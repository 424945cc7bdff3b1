/* Held-out scores of a pair's rows, counted by bin and summed by unit. */
#ifndef FDIV_RATIO_SCORES_H
#define FDIV_RATIO_SCORES_H

#include "inference/score_bins.h"
#include "inference/variance.h"
#include "ratio/training_set.h"

/* The rows of subfolds `first` to `end - 1`. */
typedef struct {
    fdiv_subfolds subfolds;
    const float *of_row;
    size_t first, end;
    fdiv_score_counts counts;
} fdiv_scores;

void fdiv_scores_count(fdiv_subfolds subfolds, const float *of_row, size_t first, size_t end,
                       fdiv_scores *scores);

/* Adds each row's term to its unit's sum. */
void fdiv_scores_sum_units(const fdiv_scores *scores, const fdiv_by_score *terms, double *sums);

/* Centres each side's terms in place, which makes them the influences on the terms' sum, and gives
 * the variance of that sum. `unit_size` is left for the caller. */
fdiv_status fdiv_scores_variance(fdiv_job *job, const fdiv_scores *scores, fdiv_by_score *terms,
                                 fdiv_variance *variance);

#endif
