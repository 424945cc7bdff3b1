/* Loops over the bins of a histogram that is held as cumulative counts: `before`, `p` and `q` have
 * the rows in earlier bins, from 0 to the total. Arrays of doubles have FDIV_MAX_LANES of slack. */
#ifndef FDIV_KERNELS_CUMULATIVE_H
#define FDIV_KERNELS_CUMULATIVE_H

#include "kernels/dispatch.h"

#include <stdint.h>

/* With p and q a bin's shares of the sides, and u its middle rank in Q, the largest values of: */
typedef struct {
    double crowding; /* (p q)^2 / 4 (u (1 - u) + 1 / K) */
    double overlap;  /* min(p, q) */
} fdiv_worst_bins;

typedef struct {
    /* Sets before[1] to before[bins], in units of 1 / `scale` rows. */
    void (*accumulate)(const uint32_t *counts, size_t bins, double scale, double *before);
    /* Of all but the last of the bins, and but for atoms. `is_atom` may be NULL. */
    fdiv_worst_bins (*find_worst)(const double *p, const double *q, size_t bins,
                                  const uint8_t *is_atom, double order);
    /* The next bin from `first` on that is wider, in pooled ranks, than half the standard deviation
     * of the Bernstein polynomials there; or `bins`. */
    size_t (*find_wide)(const double *p, const double *q, size_t bins, size_t first, double order);
    /* Sets `within` to its product with the bin's share, plus the sum of share * `rise` over all
     * later bins. */
    void (*sum_above)(const double *before, size_t bins, const double *rise, double *within);
    /* Centres `values` on their mean over the rows, and returns their variance. */
    double (*centre)(const double *before, size_t bins, double *values);
    /* Adds to each of `count` sums the value of its row's bin, and returns the sum of those values'
     * squares. */
    double (*add_to_rows)(const double *values, const int32_t *bin_of, size_t count, double *sums);
} fdiv_cumulative_kernels;

FDIV_DECLARE_KERNELS(cumulative)

#endif
