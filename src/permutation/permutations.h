/* The permutations that a test compares the observed labels with. The rows of P and then of Q are
 * pooled, and a permutation gives each group of data/exchangeable.h a side. The p-value is the
 * share of permutations, the observed one among them, whose statistic reaches the observed one.
 * Where units are not exchangeable, the draws of permutation/signs.h take the permutations' place.
 */
#ifndef FDIV_PERMUTATION_PERMUTATIONS_H
#define FDIV_PERMUTATION_PERMUTATIONS_H

#include "base/numeric.h"
#include "data/exchangeable.h"
#include "inference/tuning.h"
#include "kernels/relabel.h"
#include "permutation/signs.h"
#include "permutation/test.h"

typedef struct {
    const fdiv_pair *pair;
    const fdiv_units *units;
    const fdiv_signs *signs;     /* NULL where groups are permuted */
    fdiv_exchangeable groups;    /* unset where they are not */
    fdiv_rows taken[FDIV_SIDES]; /* the rows that take part; pooled, P's come first */
    size_t rows;                 /* pooled */
    size_t count;                /* the first is the observed one */
    bool is_exhaustive;
    fdiv_labels labels; /* with signs there are no bits, and `groups` is what the units are worth */
    float *excess;      /* the further rows that each gives P; NULL where groups are of one size */
    uint32_t *shuffled; /* pooled rows in random order, blind to their sides; fewer of low weight */
    size_t shuffled_count;
} fdiv_permutations;

fdiv_status fdiv_permutations_draw(fdiv_job *job, const fdiv_pair *pair, const fdiv_units *units,
                                   const fdiv_options *options, fdiv_permutations *permutations);

/* From a statistic for each of `count` permutations. */
void fdiv_set_pvalue(const float *statistics, size_t count, fdiv_test_outcome *outcome);

/* Whether a view's time goes by its rows, and no longer by its bins. */
static inline bool fdiv_has_many_rows(const fdiv_permutations *permutations)
{
    return (double)permutations->rows > FDIV_TUNED(test_many_rows);
}

static inline double fdiv_share_of_p(const fdiv_permutations *permutations)
{
    return (double)permutations->taken[FDIV_P].count / (double)permutations->rows;
}

/* n_b - E n_b over the difference of the two sides' shares of bin b: NM / (N + M). */
static inline double fdiv_count_scale(const fdiv_permutations *permutations)
{
    return fdiv_share_of_p(permutations) * (double)permutations->taken[FDIV_Q].count;
}

#endif
