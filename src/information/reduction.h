/* No function of X tells more about Y than X does. So where the learners miss a dependence among
 * many columns, these simpler estimates can still show it. */
#ifndef FDIV_INFORMATION_REDUCTION_H
#define FDIV_INFORMATION_REDUCTION_H

#include "information/ceiling.h"

/* The column of X and the column of Y of which one is most nearly a function of the other, by
 * Chatterjee's (2021) rank correlation on a subsample. `nats` is the information that this
 * suggests, and is 0 where chance explains it. */
fdiv_status fdiv_closest_columns(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                                 size_t columns[FDIV_VARIABLES], double *nats);

/* Predicts the classes of `variable` from the other's columns, by cross-fitted diagonal
 * discriminant analysis with a fitted temperature. The score is ln p(class | row) / p(class).
 * `scored` is left alone if the classes are too many, or the columns few. */
fdiv_status fdiv_discriminant_score(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                                    const fdiv_pairing *pairing, int variable,
                                    const fdiv_classes *classes, fdiv_scored *scored);

#endif
