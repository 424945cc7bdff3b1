/* The wild bootstrap with Rademacher multipliers (Wu, 1986; Liu, 1988), for rows that cannot be
 * permuted. With w the weights, scaled to a sum of 1 in P and of -1 in Q, unit g adds
 *
 *     S_gb = sum over its rows i of w_i (1[i is in bin b] - m_b)
 *
 * to the difference of the two shares of bin b, where m_b is the pooled share. A draw is
 * sum_g e_g S_gb, with a sign e_g for each unit, and the observed draw has every sign positive.
 *
 * The signs are columns of a Hadamard matrix, as in balanced repeated replication. So a fast
 * Walsh-Hadamard transform gives all draws at once, at a cost that weights do not change. */
#ifndef FDIV_PERMUTATION_SIGNS_H
#define FDIV_PERMUTATION_SIGNS_H

#include "data/units.h"
#include "kernels/evidence.h"

typedef struct {
    fdiv_rows rows[FDIV_SIDES]; /* those that take part; pooled, P's come first */
    uint32_t *column_of;        /* for each pooled row: its unit's column of the matrix */
    float *weights;             /* for each pooled row, with a mean of about 1 on each side */
    double totals[FDIV_SIDES];  /* of those */
    /* As a share of the total: a side's heaviest row, less the other side's lightest. */
    double excess_weight[FDIV_SIDES];
    float *masses;         /* for each column: its share of Q's weight less that of P's */
    size_t units;          /* that have rows */
    double balanced_units; /* of two equal sides that would tell as much */
    /* P's part in the pooled shares. A side counts by its precision, so that a side of few units is
     * centred on the other's shares, and not on its own noise. */
    double share_of_p;
    double kept_variance; /* of the draws, after centring and with short blocks, as a share */
} fdiv_signs;

/* For a matrix of this `order`, a power of two. Units past that many share columns. */
fdiv_status fdiv_signs_draw(fdiv_job *job, const fdiv_units *units, size_t order,
                            fdiv_signs *signs);

/* Signs take a score's variance from the rows that were seen, as a Wald test does. If by chance a
 * side has few rows where the score is large, that variance is too low just when the difference is
 * large. This gives what the pooled shares would add, as in a score test, from the score's mean
 * square on each side. The missing rows may be as heavy as that side's heaviest, and the other
 * side's as light as its lightest, since importance weights are largest where rows are rarest. The
 * difference of means is in terms of `scale`. */
fdiv_shortfall fdiv_signs_shortfall(const fdiv_signs *signs, const double squares[FDIV_SIDES],
                                    double scale);

#endif
