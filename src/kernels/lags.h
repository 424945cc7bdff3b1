/* How alike a column's rows are at each distance, with one bit for each row. */
#ifndef FDIV_KERNELS_LAGS_H
#define FDIV_KERNELS_LAGS_H

#include "kernels/dispatch.h"

#include <stdint.h>

enum { FDIV_WORD_ROWS = 64, FDIV_MOST_WORDS = 32 };

typedef struct {
    /* Sets the bit of each row whose value is above the threshold. */
    void (*mark)(const double *x, size_t words, double threshold, uint64_t *bits);
    /* For each lag below `lags`, a multiple of FDIV_WORD_ROWS: how many of the rows in `words`
     * words differ from the row that far on. It reads `words` + `lags` / FDIV_WORD_ROWS words. */
    void (*count_changes)(const uint64_t *bits, size_t words, size_t lags, uint16_t *changes);
} fdiv_lags_kernels;

FDIV_DECLARE_KERNELS(lags)

#endif
