/* How alike a column's rows are at each distance, with one bit for each row. */
#ifndef FDIV_KERNELS_LAGS_H
#define FDIV_KERNELS_LAGS_H

#include "kernels/dispatch.h"

#include <stdint.h>

enum { FDIV_WORD_ROWS = 64 };

typedef struct {
    /* Sets the bit of each row whose value is above the threshold. */
    void (*mark)(const double *x, size_t words, double threshold, uint64_t *bits);
    /* How many of the rows in `words` words differ from the row `lag` further on. It reads up to a
     * word beyond that row's. */
    size_t (*count_changes)(const uint64_t *bits, size_t words, size_t lag);
} fdiv_lags_kernels;

FDIV_DECLARE_KERNELS(lags)

#endif
