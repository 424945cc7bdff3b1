/* Mutual information, I(X; Y) = D(P_XY || P_X P_Y), is the divergence of the paired rows, P, from
 * rows whose Y is shuffled, Q. Y is swapped only within small sets of units, and each set becomes
 * one unit of the shuffled pair. So no row has its X and its Y in different folds, and the units
 * are independent, as the interval and the bound need.
 *
 * A shuffled row takes its X from a row of one unit, and its Y from a random one of the k rows of
 * another. Its weight is k times the product of those two rows' weights, so that Q is the product
 * of the weighted margins whatever the units' sizes. */
#ifndef FDIV_INFORMATION_PAIRING_H
#define FDIV_INFORMATION_PAIRING_H

#include "data/pair.h"

enum { FDIV_X, FDIV_Y, FDIV_VARIABLES };

typedef struct {
    /* For the rows of P and then of Q: the rows of P that their X and their Y come from. */
    uint32_t *source[FDIV_VARIABLES];
    fdiv_units units; /* of P and Q. The sets are numbered in random order. */
} fdiv_pairing;

/* `paired` is a pair's P, with its units. */
fdiv_status fdiv_pair_within_sets(fdiv_job *job, const fdiv_pair *paired, fdiv_pairing *pairing);

/* A copy of `paired` whose Q is the pairing's, and whose Y is the columns from `x_width` on. */
fdiv_status fdiv_shuffled_copy(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                               const fdiv_pairing *pairing, fdiv_pair *pair);

/* Q becomes copies of P's rows, with X from the rows `of[FDIV_X]` and Y from `of[FDIV_Y]`. */
fdiv_status fdiv_shuffle(fdiv_job *job, size_t x_width, const fdiv_rows of[FDIV_VARIABLES],
                         fdiv_pair *pair);

/* How many times each row of P stands in P and Q together. */
size_t fdiv_copies_of_rows(const fdiv_pair *paired, size_t units);

/* Gives the pairing the units of P and of Q's `copies - 1` copies. For the rows of both, `of_row`
 * has one of `count` units, and `weights`, which may be NULL, the weight. */
fdiv_status fdiv_pairing_assign(fdiv_job *job, const fdiv_pair *paired, size_t copies,
                                const uint32_t *of_row, size_t count, const double *weights,
                                fdiv_pairing *pairing);

/* The rows with weight, by unit. It refuses fewer than four units. */
fdiv_status fdiv_units_to_pair(fdiv_job *job, const fdiv_side_units *units, fdiv_unit_rows *all);

#endif
