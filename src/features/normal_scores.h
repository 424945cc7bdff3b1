/* An increasing map that makes a column of numbers easy to learn from: linear where the column is
 * well behaved, and its normal scores where it is skewed or heavy-tailed. */
#ifndef FDIV_FEATURES_NORMAL_SCORES_H
#define FDIV_FEATURES_NORMAL_SCORES_H

#include "data/sorted.h"

enum { FDIV_TAMED_LIMIT = 5 }; /* no tamed value is larger in size */

typedef struct {
    double value, score;
} fdiv_knot;

typedef struct {
    double centre, scale; /* the linear map; `scale` is 0 where nearly all values tie */
    fdiv_knot *knots;     /* NULL where the linear map will do */
    size_t knot_count;
    bool is_skewed;
} fdiv_taming;

/* With `always_rank`, even a well-behaved column gets normal scores. Knots come from `arena`. */
fdiv_status fdiv_taming_fit(fdiv_job *job, fdiv_arena *arena, fdiv_sorted probe, bool always_rank,
                            fdiv_taming *taming);

/* For any x but NaN. */
float fdiv_tame(const fdiv_taming *taming, double x);

#endif
