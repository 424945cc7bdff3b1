/* A discrete variable tells no more about anything than about itself. With shares p_k,
 *
 *     D_f(P_XY || P_X P_Y) <= the sum of p_k^2 f(1 / p_k) + f(0) p_k (1 - p_k),
 *
 * which for kl is its entropy. The value is held to that limit at the sample's shares. The interval
 * is held to the limit's own upper confidence bound, and to the limit for equal shares, ln K. */
#ifndef FDIV_INFORMATION_CEILING_H
#define FDIV_INFORMATION_CEILING_H

#include "information/scored.h"

/* The distinct rows of some columns. */
typedef struct {
    size_t count; /* 0 if the columns are not discrete */
    uint32_t *of_row;
    double *shares;
    double unseen; /* the share of the rows whose class only one unit has: Good and Turing's */
} fdiv_classes;

/* Of `width` columns of the pair's P, from `first` on. The first function finds classes where a
 * third of the rows repeat another, and the second only where few classes can have gone unseen. */
fdiv_status fdiv_find_classes(fdiv_job *job, const fdiv_pair *paired, size_t first, size_t width,
                              fdiv_classes *classes);
fdiv_status fdiv_classes_of(fdiv_job *job, const fdiv_pair *paired, size_t first, size_t width,
                            fdiv_classes *classes);

/* Where a discrete variable nearly determines the other, rows tie far more often than shuffled ones
 * do, and those ties are no duplicates. That needs labels, or numbers that fill a lattice. */
fdiv_status fdiv_dependence_explains_ties(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                                          bool *explains);

fdiv_status fdiv_apply_ceiling(fdiv_job *job, const fdiv_units *units, const fdiv_classes *classes,
                               const fdiv_divergence *divergence, double confidence,
                               fdiv_interval_estimate *estimate);

#endif
