/* Turning statistics into evidence. Each array has a lane for each split, the observed one first,
 * and is padded to FDIV_MAX_LANES. Every split is treated alike, which keeps a test exact. */
#ifndef FDIV_KERNELS_EVIDENCE_H
#define FDIV_KERNELS_EVIDENCE_H

#include "kernels/dispatch.h"

#include <stddef.h>

/* Evidence grows as exp(FDIV_STEEPNESS t) with a statistic's standard score t, as does the
 * likelihood ratio of a difference that can just be found. */
#define FDIV_STEEPNESS 2.5F

/* Sums hold whole numbers of 1 / FDIV_GRAINS, so their order does not matter. */
enum { FDIV_GRAINS = 256 };

/* The sum over `count` scores of weight times score squared. */
typedef struct {
    const float *scores, *weights;
    size_t count, pitch;
    float floor; /* added to its root's variance, so that one or two rows are never a surprise */
} fdiv_statistic;

typedef struct {
    /* Adds the statistic's evidence to `any`, and the statistic itself, at about unit variance, to
     * `all`. Returns its observed standard score. */
    float (*weigh)(const fdiv_statistic *statistic, size_t splits, float *scratch, double *any,
                   double *all);
    /* Standard scores from the sums of `count` statistics. */
    void (*score_any)(const double *any, size_t count, size_t splits, float *scores);
    void (*score_all)(const double *all, size_t splits, float *scores);
    /* Adds `weight` / p to `total`, with p from an exponential fit to the top tenth of the squared
     * scores, which it overwrites. Returns the observed 1 / p. */
    float (*add_surprise)(float *scores, size_t splits, float weight, float *total);
} fdiv_evidence_kernels;

FDIV_DECLARE_KERNELS(evidence)

#endif
