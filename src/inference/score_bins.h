/* Scores, which estimate ln dP/dQ, rounded onto one fine grid. Whatever depends only on a row's
 * score is then computed once for each bin, and not for each row. */
#ifndef FDIV_INFERENCE_SCORE_BINS_H
#define FDIV_INFERENCE_SCORE_BINS_H

#include "base/sides.h"

#include <math.h>
#include <stddef.h>

/* Bins are even in the signed square root of the score, from -36 to 36. */
enum { FDIV_MIDDLE_SCORE = 6 * 128, FDIV_SCORE_BINS = 2 * FDIV_MIDDLE_SCORE + 1 };

static inline size_t fdiv_score_bin(float score)
{
    float steps = 128 * sqrtf(fabsf(score)) + 0.5F;
    size_t from_middle = steps < FDIV_MIDDLE_SCORE ? (size_t)steps : FDIV_MIDDLE_SCORE;
    return FDIV_MIDDLE_SCORE - from_middle + 2 * from_middle * (score > 0);
}

static inline double fdiv_bin_score(size_t bin)
{
    double root = ((double)bin - FDIV_MIDDLE_SCORE) / 128;
    return root * fabs(root);
}

/* A number for each side and bin. */
typedef struct {
    double on[FDIV_SIDES][FDIV_SCORE_BINS];
} fdiv_by_score;

typedef struct {
    double rows[FDIV_SIDES];
    double in[FDIV_SIDES][FDIV_SCORE_BINS];
} fdiv_score_counts;

static inline double fdiv_pooled_count(const fdiv_score_counts *counts, size_t bin)
{
    return counts->in[FDIV_P][bin] + counts->in[FDIV_Q][bin];
}

#endif
