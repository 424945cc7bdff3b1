/* The sliced divergence: the mean of D^(K) over directions. */
#ifndef FDIV_RANK_SLICED_H
#define FDIV_RANK_SLICED_H

#include "features/projection.h"
#include "rank/summary.h"

fdiv_status fdiv_summarise_slices(fdiv_job *job, const fdiv_rank_settings *settings,
                                  const fdiv_pair *pair, const fdiv_projection *projection,
                                  fdiv_rank_summary *summary);

/* The same along the directions of a profile's frame. */
fdiv_status fdiv_summarise_directions(fdiv_job *job, const fdiv_rank_settings *settings,
                                      const fdiv_units *units,
                                      const fdiv_binned_directions *directions,
                                      fdiv_rank_summary *summary);

#endif
