/* From two sides' counts on a frame to binned columns and directions. */
#ifndef FDIV_PROFILE_VIEWS_H
#define FDIV_PROFILE_VIEWS_H

#include "bins/column.h"
#include "profile/counts.h"
#include "rank/view.h"

/* The frame's column at `line`. A category column also gets the labels that the frame lacks. */
fdiv_status fdiv_column_from_counts(fdiv_job *job, const fdiv_frame *frame,
                                    const fdiv_counts counts[FDIV_SIDES], size_t line,
                                    const fdiv_units *units, fdiv_binned_column *binned);

/* Watches some rows of `sample`, of which a side may have none. */
fdiv_status fdiv_directions_from_counts(fdiv_job *job, const fdiv_frame *frame,
                                        const fdiv_counts counts[FDIV_SIDES],
                                        const fdiv_units *units, const fdiv_pair *sample,
                                        fdiv_binned_directions *directions);

#endif
