/* The variational lower bounds on an f-divergence (Nguyen, Wainwright and Jordan, 2010). With f*
 * the convex conjugate of f, for every critic g,
 *
 *     D_f(P || Q) >= E_P g - E_Q f*(g),
 *
 * with equality at g = f'(dP/dQ). Each objective here has the form mean_P gain(g) - mean_Q cost(g),
 * but for Donsker and Varadhan's for kl: E_P g - ln E_Q e^g. */
#ifndef FDIV_NEURAL_OBJECTIVE_H
#define FDIV_NEURAL_OBJECTIVE_H

#include "data/pair.h"
#include "divergence/divergence.h"
#include "kernels/shallow.h"

typedef struct {
    /* Under the logistic loss g is the log of the density ratio t, and serves every divergence:
     * the gain is f'(t), and the cost t f'(t) - f(t). */
    fdiv_shallow_loss loss;
    bool donsker_varadhan; /* kl, with ln(1 + mean cost) in place of the mean cost */
    const fdiv_divergence *divergence;
    double low, high; /* g is kept between these */
} fdiv_objective;

/* The divergence's own dual if it has one and `dual` is set, and else the logistic loss.
 * `truncation` is how far below 1 hellinger2's critic is cut. */
fdiv_objective fdiv_objective_for(const fdiv_divergence *divergence, bool dual, double truncation);

/* Clips g's range until no one row can take more than a small part of a nat from the value. */
void fdiv_objective_clip(fdiv_objective *objective, const fdiv_pair *pair);

/* The gain for FDIV_P, and the cost for FDIV_Q. */
double fdiv_objective_term(const fdiv_objective *objective, int side, double g);

double fdiv_objective_value(const fdiv_objective *objective, double mean_gain, double mean_cost);

#endif
