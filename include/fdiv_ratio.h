/* More from the default estimate's fit: the density ratio itself, and mutual information. */
#ifndef FDIV_RATIO_H
#define FDIV_RATIO_H

#include "fdiv.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- The density ratio --------------------------------------------------------------------- */

/* A fitted ln dP/dQ. It borrows nothing, and any number of threads may use it at once. */
typedef struct fdiv_ratio fdiv_ratio;

/* `result` gets what fdiv_estimate would give, from the same fit. */
fdiv_status fdiv_density_ratio(const fdiv_sample *p, const fdiv_sample *q, fdiv_ratio **ratio,
                               const fdiv_options *options, fdiv_result **result,
                               fdiv_error *error);
void fdiv_ratio_free(fdiv_ratio *ratio);

size_t fdiv_sample_rows(const fdiv_sample *sample);

/* Writes ln dP/dQ for each of the sample's rows. Of the options, threads and progress count. */
fdiv_status fdiv_ratio_log(const fdiv_ratio *ratio, const fdiv_sample *rows, double *log_ratios,
                           const fdiv_options *options, fdiv_error *error);

/* ln dP/dQ for each row of P (side 0) or Q (side 1), from models that never saw that row. */
const double *fdiv_ratio_held_out(const fdiv_ratio *ratio, int side, size_t *count);

/* ---- Mutual information -------------------------------------------------------------------- */

/* The divergence of paired rows from shuffled ones: with kl, the mutual information. The options
 * `x` and `y` pick each sample's columns; with both of them, `y` may be NULL and stands for `x`. */
fdiv_status fdiv_mutual_information(const fdiv_sample *x, const fdiv_sample *y,
                                    const fdiv_options *options, fdiv_result **result,
                                    fdiv_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
