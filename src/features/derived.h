/* Features that are derived from two columns of numbers, a and b. With
 *
 *     u = (a - centres[0]) scales[0]  and  v = (b - centres[1]) scales[1],
 *
 * a feature is the normal score of u + v, of u v, or of the angle or the radius of (u, v); or else
 * it is a multiple of sin u. A difference is such a sum, and a ratio is an angle about the origin.
 * In a sum of scores, a and b are the columns' own normal scores: where one column is nearly a
 * monotone function of the other, their difference is the residual from that curve. */
#ifndef FDIV_FEATURES_DERIVED_H
#define FDIV_FEATURES_DERIVED_H

#include "features/normal_scores.h"

typedef enum {
    FDIV_DERIVED_SUM,
    FDIV_DERIVED_PRODUCT,
    FDIV_DERIVED_ANGLE,
    FDIV_DERIVED_RADIUS,
    FDIV_DERIVED_WAVE,
    FDIV_DERIVED_SUM_OF_SCORES
} fdiv_operation;

typedef struct {
    fdiv_operation operation;
    bool is_raw; /* a and b are the columns' own values, and not their mapped features */
    size_t columns[2];
    double centres[2], scales[2];
} fdiv_formula;

typedef struct {
    fdiv_formula formula;
    fdiv_normal_scores scores;     /* a wave has none */
    fdiv_normal_scores margins[2]; /* of the columns; only a sum of scores has them */
} fdiv_derived;

enum { FDIV_MOST_DERIVED = 8 };

/* Some rows of one column. */
typedef struct {
    const double *raw;
    const float *mapped;
    const fdiv_normal_scores *margin; /* for a sum of scores */
} fdiv_operand;

/* The formula's values, before normal scores. They are NaN where a raw value is missing. */
void fdiv_formula_apply(const fdiv_formula *formula, fdiv_operand a, fdiv_operand b, size_t count,
                        float *out);

/* The feature, which is 0 where the formula has no value. */
void fdiv_derived_apply(const fdiv_derived *derived, fdiv_operand a, fdiv_operand b, size_t count,
                        float *out);

#endif
