/* The permutations that a test compares the observed labels with. The rows of P and then of Q are
 * pooled, and a permutation gives each group of data/exchangeable.h a side. The p-value is the
 * share of permutations, the observed one among them, whose statistic reaches the observed one. */
#ifndef FDIV_PERMUTATION_PERMUTATIONS_H
#define FDIV_PERMUTATION_PERMUTATIONS_H

#include "base/numeric.h"
#include "data/exchangeable.h"
#include "inference/tuning.h"
#include "kernels/relabel.h"
#include "permutation/test.h"

typedef struct {
    const fdiv_pair *pair;
    fdiv_exchangeable groups;
    size_t rows;  /* pooled */
    size_t count; /* the first is the observed one */
    bool is_exhaustive;
    fdiv_labels labels;
    float *excess;      /* the further rows that each gives P; NULL where groups are of one size */
    uint32_t *shuffled; /* pooled rows in random order, blind to their sides */
    size_t shuffled_count;
} fdiv_permutations;

fdiv_status fdiv_permutations_draw(fdiv_job *job, const fdiv_pair *pair,
                                   const fdiv_options *options, fdiv_permutations *permutations);

/* All but the finding, from a statistic for each permutation. */
fdiv_test_outcome fdiv_outcome_of(const fdiv_permutations *permutations, const float *statistics);

/* Unbalanced groups are not exchangeable, and doubling a p-value was measured to hold the level. */
static inline double fdiv_guarded_pvalue(const fdiv_permutations *permutations, double pvalue)
{
    return permutations->groups.is_unbalanced ? fmin(2 * pvalue, 1) : pvalue;
}

/* Whether a view's time goes by its rows, and no longer by its bins. */
static inline bool fdiv_has_many_rows(const fdiv_permutations *permutations)
{
    return (double)permutations->rows > FDIV_TUNED(test_many_rows);
}

static inline double fdiv_share_of_p(const fdiv_permutations *permutations)
{
    return (double)permutations->groups.rows[FDIV_P].count / (double)permutations->rows;
}

#endif
