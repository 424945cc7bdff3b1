/* With models p' and q' of the two densities,
 *
 *     KL(P || Q) = E_P ln(p' / q') + KL(P || p') - E_P ln(q / q').
 *
 * The first term is a mean over P's rows. The others are small, and come from the models' misfits.
 */
#ifndef FDIV_DENSITY_KL_H
#define FDIV_DENSITY_KL_H

#include "density/terms.h"

/* Side `first` of the pair takes P's place. */
fdiv_status fdiv_model_kl(fdiv_job *job, const fdiv_pair *pair, int first, fdiv_terms *sum);

#endif
