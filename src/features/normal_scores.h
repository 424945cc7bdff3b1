/* Normal scores (van der Waerden, 1952): x becomes Phi^-1(F(x)), where F is the mid-rank of x in a
 * sample. The scores are exact at a few knots and linear between them, so the map is smooth and
 * increasing, and applies to new values. */
#ifndef FDIV_FEATURES_NORMAL_SCORES_H
#define FDIV_FEATURES_NORMAL_SCORES_H

#include "data/sorted.h"

/* Knots lie at every third of a standard deviation, out to FDIV_KNOT_STEPS thirds, and on either
 * side of an atom. */
enum { FDIV_KNOT_STEPS = 11, FDIV_MOST_KNOTS = 3 * (2 * FDIV_KNOT_STEPS + 1) };
enum { FDIV_SCORE_LIMIT = 5 }; /* no score is larger in size */

typedef struct {
    double value, score;
} fdiv_knot;

typedef struct {
    size_t count;
    fdiv_knot knots[FDIV_MOST_KNOTS];
} fdiv_normal_scores;

void fdiv_normal_scores_fit(fdiv_sorted sample, fdiv_normal_scores *scores);

/* With three times the knots, but none beside an atom. */
void fdiv_normal_scores_fit_finely(fdiv_sorted sample, fdiv_normal_scores *scores);

/* For any x but NaN. */
float fdiv_normal_score(const fdiv_normal_scores *scores, double x);

/* Departures from a normal shape that normal scores remove, judged by quantiles. */
bool fdiv_is_skewed(fdiv_sorted sample);
bool fdiv_has_heavy_tails(fdiv_sorted sample);

/* Whether the density has a clear valley. Values that mostly tie are taken to have none. */
bool fdiv_has_modes(fdiv_sorted sample);

#endif
