/* The rank histogram summed term by term. Slow, but a ratio of 1e-100 keeps its digits, which
 * matters to an f that is steep at 0. */
#ifndef FDIV_RANK_DIRECT_SUM_H
#define FDIV_RANK_DIRECT_SUM_H

#include "bins/histogram.h"

fdiv_status fdiv_faint_histogram(fdiv_job *job, size_t order, const fdiv_histogram *cells,
                                 double *ratios);

#endif
