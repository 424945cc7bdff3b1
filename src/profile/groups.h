/* One column's counts by group, and the variances that they show (profile/dependence.h). */
#ifndef FDIV_PROFILE_GROUPS_H
#define FDIV_PROFILE_GROUPS_H

#include "profile/profile.h"

typedef struct {
    double effect;  /* 1 or more, weights aside */
    double freedom; /* of that estimate; infinite where the effect is 1 */
} fdiv_effect;

/* Location and spread, in the order of the coarse bins, and then each of those bins alone. */
enum {
    FDIV_SCORE_LOCATION,
    FDIV_SCORE_SPREAD,
    FDIV_SCORE_FIRST_BIN,
    FDIV_SCORES = FDIV_SCORE_FIRST_BIN + FDIV_COARSE_BINS,
    FDIV_MISSING_BIN = FDIV_COARSE_BINS - 1
};
_Static_assert((int)FDIV_HASHED_GROUPS <= (int)FDIV_MOST_STRETCHES, "one buffer serves both");

/* One column's counts by group. */
typedef struct {
    size_t count, filled;
    const double *in_bin[FDIV_MOST_STRETCHES];
    double shares[FDIV_MOST_STRETCHES]; /* of the total weight; 0 for a group that is left out */
    double totals[FDIV_COARSE_BINS], total;
    double squares[FDIV_COARSE_BINS]; /* of the weights */
} fdiv_grouped_column;

/* Empty stretches are left out. Hashed groups keep their places, to pair with the other side's. */
void fdiv_read_groups(const fdiv_frame *frame, const fdiv_counts *counts, size_t column,
                      bool are_hashed, fdiv_grouped_column *groups);

/* Each group's r_g, scaled so that their squares would add up to 1 for independent rows. Returns
 * how many rows, in effect, lie off the score's commonest value; 0 if the score is constant. */
double fdiv_group_residuals(const fdiv_grouped_column *groups, int score, double *residuals);

/* The effect among groups that are independent, after joining so many at a time. `z` gets its
 * z-score against an effect of 1. */
double fdiv_effect_between(const fdiv_grouped_column *groups, const double *residuals,
                           size_t joined, double *z);

/* Satterthwaite's: where the effect is large, large groups make most of the variance. */
double fdiv_freedom_between(const fdiv_grouped_column *groups, double effect);

fdiv_effect fdiv_effect_along(const fdiv_grouped_column *groups, const double *r, double *z);

/* Clusters with rows on both sides make the sides' errors correlated. This is the factor on the
 * variance of their difference, where chance does not explain it. */
double fdiv_pairing_factor(const fdiv_grouped_column groups[FDIV_SIDES],
                           double residuals[FDIV_SIDES][FDIV_HASHED_GROUPS]);

/* The effect in the difference of two sides' stretches, aligned by their place in the table. A
 * movement that both sides share, as two samples of one period do, cancels there. Infinite where a
 * side has too few stretches to tell. */
fdiv_effect fdiv_effect_of_difference(const fdiv_grouped_column groups[FDIV_SIDES],
                                      double residuals[FDIV_SIDES][FDIV_MOST_STRETCHES]);

/* Whether each coarse bin has one run of stretches, and the runs only touch. */
bool fdiv_groups_look_sorted(const fdiv_grouped_column *groups);

/* How many of the hashed groups have rows. */
size_t fdiv_filled_groups(const fdiv_frame *frame, const fdiv_counts *counts, size_t column);

#endif
