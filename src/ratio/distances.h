/* Rows that break a relation between columns, which the learners may see only blurred and no one
 * column shows. They are found by the Mahalanobis distance from the other side: on the numbers for
 * a linear relation, and on the logarithms of the positive ones for a product or a ratio. */
#ifndef FDIV_RATIO_DISTANCES_H
#define FDIV_RATIO_DISTANCES_H

#include "data/pair.h"

/* A share of a side's rows, and the mean nats by which they lie past the other side's last. */
typedef struct {
    double share, depth;
} fdiv_far_rows;

static inline fdiv_far_rows fdiv_deeper_of(fdiv_far_rows a, fdiv_far_rows b)
{
    return b.share * b.depth > a.share * a.depth ? b : a;
}

/* On a sample of each side, with 2 to 64 columns of numbers. The share is 0 unless clearly more
 * rows than by chance are clearly further out than any of the other side. */
fdiv_status fdiv_find_distant_rows(fdiv_job *job, const fdiv_pair *pair, int side,
                                   double design_effect, fdiv_far_rows *found);

#endif
