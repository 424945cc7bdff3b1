/* From two sides' counts on a frame to the views that the rank methods read. */
#ifndef FDIV_PROFILE_VIEWS_H
#define FDIV_PROFILE_VIEWS_H

#include "profile/counts.h"
#include "rank/view.h"

/* Also gives the pair's category columns their labels, extras included, and their counts. */
fdiv_status fdiv_columns_from_counts(fdiv_job *job, const fdiv_frame *frame,
                                     const fdiv_counts counts[FDIV_SIDES], const size_t *lines,
                                     fdiv_pair *pair, fdiv_counted *counted);

/* Watches some of `counted->rows`. */
fdiv_status fdiv_directions_from_counts(fdiv_job *job, const fdiv_frame *frame,
                                        const fdiv_counts counts[FDIV_SIDES], const fdiv_pair *pair,
                                        fdiv_counted *counted);

#endif
