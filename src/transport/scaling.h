/* The flow works on standardised columns: (x - centre) / spread, by the target's robust centre and
 * spread. The target's constant columns take no part in the flow. */
#ifndef FDIV_TRANSPORT_SCALING_H
#define FDIV_TRANSPORT_SCALING_H

#include "features/map.h"
#include "transport/flow.h"

typedef struct {
    const fdiv_pair *pair;
    fdiv_pair moving; /* the columns that vary in the target */
    size_t *place;    /* of each column among those, or SIZE_MAX */
    fdiv_feature_map of_target;
} fdiv_standardiser;

/* Refuses whatever is not a finite number. */
fdiv_status fdiv_standardiser_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_standardiser *self);

/* Fills one side of the flow from its table. */
void fdiv_standardise(const fdiv_standardiser *self, int side, fdiv_flow *flow);

/* Sets the particles to the source, given the target's centre and spread in every column. */
fdiv_status fdiv_align_source(fdiv_job *job, const fdiv_standardiser *self, fdiv_flow *flow);

/* Some rows of one column of one side, back on the target's scale. */
void fdiv_unstandardise(const fdiv_standardiser *self, const fdiv_flow *flow, int side,
                        size_t column, fdiv_rows rows, double *out, size_t step);

#endif
