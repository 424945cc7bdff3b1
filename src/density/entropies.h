/* Mutual information as H(X) + H(Y) - H(X, Y), with each entropy from a model p' and its misfit:
 *
 *     -H = E ln p' + KL(P || p'). */
#ifndef FDIV_DENSITY_ENTROPIES_H
#define FDIV_DENSITY_ENTROPIES_H

#include "density/terms.h"

/* Of the first `x_width` columns of P's rows with the rest. */
fdiv_status fdiv_model_information(fdiv_job *job, const fdiv_pair *pair, size_t x_width,
                                   fdiv_terms *sum);

#endif
