/* Held-out scores of a pair's rows, counted by bin and summed by unit. */
#ifndef FDIV_RATIO_SCORES_H
#define FDIV_RATIO_SCORES_H

#include "inference/score_bins.h"
#include "inference/tuning.h"
#include "inference/variance.h"
#include "ratio/training_set.h"

/* The held-out scores of the rows in subfolds `first` to `end - 1`, counted by bin in
 * effective rows. */
typedef struct {
    fdiv_subfolds subfolds;
    const float *of_row;
    size_t first, end;
    fdiv_score_counts counts;
} fdiv_scores;

void fdiv_scores_count(fdiv_subfolds subfolds, const float *of_row, size_t first, size_t end,
                       fdiv_scores *scores);

/* Adds each row's term, times its effective weight, to its unit's sum. */
void fdiv_scores_sum_units(const fdiv_scores *scores, const fdiv_by_score *terms, double *sums);

/* The degrees of freedom of a variance over the units. */
double fdiv_scores_freedom(const fdiv_scores *scores);

/* Centres each side's terms in place, which makes them the influences on the terms' sum, and gives
 * the variance of that sum. `of_rows` is that of as many independent rows as are effective. */
fdiv_status fdiv_scores_variance(fdiv_job *job, const fdiv_scores *scores, fdiv_by_score *terms,
                                 fdiv_variance *variance);

/* Sums of effective weights that differ by a smaller share are equal. */
#define FDIV_ROUNDING 1e-10

#endif
