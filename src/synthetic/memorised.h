/* The share of a generator's rows that are copies or near copies of its training rows.
 *
 * If the generator copies nothing, training and holdout rows are exchangeable: however good or poor
 * its rows are, one that lies very near a real row lies near a training row with probability
 * c = training rows / real rows. The excess over that is the estimate. docs/synthetic.md has the
 * formulas. */
#ifndef FDIV_SYNTHETIC_MEMORISED_H
#define FDIV_SYNTHETIC_MEMORISED_H

#include "inference/estimate.h"
#include "synthetic/vectors.h"

enum { FDIV_MOST_COPIES_LISTED = 100 };

typedef struct {
    fdiv_interval_estimate share;
    double pvalue;
    double exact;  /* the share of rows that equal a training row, whether by chance or not */
    bool is_blind; /* fresh rows equal training rows so often that a copy would not show */
    /* The closest matches that count as copies: a synthetic row, and its training row. */
    uint32_t copies[FDIV_MOST_COPIES_LISTED][2];
    size_t copy_count;
} fdiv_memorised;

/* `units` are those of the synthetic rows. Unless the p-value is at most `level`, the interval
 * starts at 0 and no copies are listed.
 */
fdiv_status fdiv_estimate_memorised(fdiv_job *job, const fdiv_generator_tables *data,
                                    const fdiv_side_units *units, double confidence, double level,
                                    fdiv_memorised *memorised);

#endif
