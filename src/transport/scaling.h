/* The flow works on standardised columns: (x - centre) / spread, by the target's robust centre and
 * spread. The target's constant columns take no part in the flow. */
#ifndef FDIV_TRANSPORT_SCALING_H
#define FDIV_TRANSPORT_SCALING_H

#include "features/map.h"

typedef struct {
    const fdiv_pair *pair;
    fdiv_pair moving; /* the columns that vary in the target */
    size_t *place;    /* of each column among those, or SIZE_MAX */
    fdiv_feature_map of_target;
} fdiv_standardiser;

/* Refuses whatever is not a finite number. */
fdiv_status fdiv_standardiser_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_standardiser *self);

/* The robust centre and spread of each column, on one side alone. */
fdiv_status fdiv_fit_one_side(fdiv_job *job, const fdiv_pair *pair, int side,
                              fdiv_feature_map *map);

#endif
