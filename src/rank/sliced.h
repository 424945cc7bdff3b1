/* The sliced divergence: the mean of D^(K) over directions. */
#ifndef FDIV_RANK_SLICED_H
#define FDIV_RANK_SLICED_H

#include "rank/slicing.h"
#include "rank/summary.h"

/* The frame that `directions` and `slices` ask for. It has its `directions` if `spelt_out` is set,
 * and otherwise may have only a weave. `set_size` is as for fdiv_summary_end. */
fdiv_status fdiv_frame_chosen(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                              fdiv_scaling scaling, bool spelt_out, fdiv_frame *frame,
                              size_t *set_size);

fdiv_status fdiv_summarise_slices(fdiv_job *job, const fdiv_rank_settings *settings,
                                  const fdiv_pair *pair, const fdiv_frame *frame, size_t set_size,
                                  fdiv_rank_summary *summary);

/* The same along the directions of a profile's frame. */
fdiv_status fdiv_summarise_counted(fdiv_job *job, const fdiv_rank_settings *settings,
                                   const fdiv_pair *pair, fdiv_rank_summary *summary);

#endif
