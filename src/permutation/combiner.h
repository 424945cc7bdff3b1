/* One statistic from many, by nonparametric combination (Pesarin, 2001). Each statistic becomes a
 * standard score t over the permutations. A family of m of them gives a soft max statistic,
 * ln(sum exp(c t) / m) / c, and a sum statistic. Each of those becomes a p-value p_k by the tail of
 * its own permutations, and the total is sum w_k / p_k over sum w_k: the reciprocal of the harmonic
 * mean p-value (Wilson, 2019). Every permutation is treated alike, which keeps the test exact. */
#ifndef FDIV_PERMUTATION_COMBINER_H
#define FDIV_PERMUTATION_COMBINER_H

#include "kernels/evidence.h"
#include "permutation/permutations.h"

typedef enum {
    FDIV_NO_FAMILY,
#define FAMILY(name, ...) FDIV_FAMILY_##name,
#include "permutation/families.def"
#undef FAMILY
    FDIV_FAMILIES
} fdiv_view_family;

/* Which view of its kind: one or two columns, an outlyingness, or a ball's centre and its rows. */
typedef struct {
    uint32_t first, second;
} fdiv_view_name;

typedef enum { FDIV_RADIUS, FDIV_WHITENED_RADIUS, FDIV_ISOLATION } fdiv_outlyingness;

typedef struct {
    double *terms; /* for each lane: of the max statistic, and then of the sum statistic */
    size_t count;
    float best_score;
    fdiv_view_name best;
} fdiv_family_sums;

/* Combiners merge to the same sums whichever of them took which view. */
typedef struct {
    const fdiv_permutations *permutations;
    const fdiv_evidence_kernels *kernels;
    fdiv_family_sums families[FDIV_FAMILIES];
    float *scratch;
} fdiv_combiner;

fdiv_status fdiv_combiner_new(fdiv_job *job, const fdiv_permutations *permutations,
                              fdiv_combiner *combiner);
void fdiv_combiner_add(fdiv_combiner *combiner, fdiv_view_family family, fdiv_view_name view,
                       const fdiv_statistic *statistic);

/* Empties `from` into `to`, which may be NULL. */
void fdiv_combiner_move(fdiv_combiner *to, fdiv_combiner *from);

/* Fills `total` for each permutation, and finds where the observed one stands out most. */
fdiv_finding fdiv_combiner_total(fdiv_combiner *combiner, float *total);

#endif
