/* Held-out log ratios, rounded onto one fine grid: whatever depends only on a row's score is then
 * computed once for each cell, and not for each row. */
#ifndef FDIV_RATIO_SCORES_H
#define FDIV_RATIO_SCORES_H

#include "ratio/design.h"

#include <math.h>

/* Cells are even in the signed square root of the score, from -36 to 36. */
enum { FDIV_MIDDLE_SCORE = 6 * 128, FDIV_SCORE_CELLS = 2 * FDIV_MIDDLE_SCORE + 1 };

static inline size_t fdiv_score_cell(float score)
{
    float steps = 128 * sqrtf(fabsf(score)) + 0.5F;
    size_t from_middle = steps < FDIV_MIDDLE_SCORE ? (size_t)steps : FDIV_MIDDLE_SCORE;
    return score > 0 ? FDIV_MIDDLE_SCORE + from_middle : FDIV_MIDDLE_SCORE - from_middle;
}

static inline double fdiv_cell_score(size_t cell)
{
    double root = ((double)cell - FDIV_MIDDLE_SCORE) / 128;
    return root * fabs(root);
}

/* Something for each side and cell. */
typedef struct {
    double on[FDIV_SIDES][FDIV_SCORE_CELLS];
} fdiv_by_score;

/* The rows of a plan's parts `first` to `end - 1`. */
typedef struct {
    const fdiv_plan *plan;
    const float *of_row;
    size_t first, end;
    double rows[FDIV_SIDES];
    fdiv_by_score counts;
} fdiv_scores;

void fdiv_scores_count(const fdiv_plan *plan, const float *of_row, size_t first, size_t end,
                       fdiv_scores *scores);

/* For each unit, the sum of `terms` over its rows among these, in the job's arena. */
fdiv_status fdiv_scores_sum_units(fdiv_job *job, const fdiv_scores *scores,
                                  const fdiv_by_score *terms, double **sums);

/* The variance of the sum of `terms` over the rows, if rows or if only units are independent. */
typedef struct {
    double by_rows, by_units;
} fdiv_variances;

/* Centres each side's terms in place. */
fdiv_status fdiv_scores_vary(fdiv_job *job, const fdiv_scores *scores, fdiv_by_score *terms,
                             fdiv_variances *variances);

#endif
