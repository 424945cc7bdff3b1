/* The arithmetic of permutation/combiner.h. Each array has a lane for each permutation, the
 * observed one first, and is padded to FDIV_MAX_LANES. */
#ifndef FDIV_KERNELS_EVIDENCE_H
#define FDIV_KERNELS_EVIDENCE_H

#include "kernels/dispatch.h"

#include <math.h>
#include <stddef.h>

/* A soft maximum weighs a standard score t by exp(FDIV_STEEPNESS t), as does the likelihood ratio
 * of a difference that can just be found. */
#define FDIV_STEEPNESS 2.5F

/* Sums hold whole numbers of 1 / FDIV_FIXED_POINT, so their order does not matter. */
enum { FDIV_FIXED_POINT = 256 };

/* By how much the draws' variance v may fall short of the observed draw's: gain v + extra. */
typedef struct {
    float gain, extra;
} fdiv_shortfall;

/* The factor that brings the observed draw to the others' variance. */
static inline float fdiv_shrinkage(fdiv_shortfall shortfall, float variance)
{
    float missing = shortfall.gain * variance + shortfall.extra;
    return missing > 0 ? sqrtf(variance / (variance + missing)) : 1;
}

/* The sum over `count` scores of weight times score squared. */
typedef struct {
    const float *scores, *weights;
    size_t count, pitch;
    float floor; /* added to its root's variance, so that a row or two is never significant */
    fdiv_shortfall shortfall;
} fdiv_statistic;

typedef struct {
    /* Adds the statistic's term of the soft maximum to `maxima`, and the statistic itself, at about
     * unit variance, to `sums`. Returns the observed standard score, and leaves the roots in
     * `scratch`. */
    float (*add)(const fdiv_statistic *statistic, size_t permutations, float *scratch,
                 double *maxima, double *sums);
    /* The max and the sum statistic of `count` added statistics, as standard scores. */
    void (*score_max)(const double *maxima, size_t count, size_t permutations, float *scores);
    void (*score_sum)(const double *sums, size_t permutations, float *scores);
    /* Adds `weight` / p to `total`, with p from an exponential fit to the top tenth of the squared
     * scores, which it overwrites. Returns the observed 1 / p. */
    float (*add_reciprocal)(float *scores, size_t permutations, float weight, float *total);
} fdiv_evidence_kernels;

FDIV_DECLARE_KERNELS(evidence)

#endif
