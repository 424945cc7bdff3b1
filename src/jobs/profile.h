/* Making profiles within a job that is running. */
#ifndef FDIV_JOBS_PROFILE_H
#define FDIV_JOBS_PROFILE_H

#include "options/options.h"

/* As fdiv_profile_start on a profile's frame. `head` may be NULL. */
fdiv_status fdiv_profile_start_like(fdiv_job *job, const fdiv_options *options,
                                    const fdiv_sample *like, const fdiv_sample *head,
                                    fdiv_sample **profile);

/* The same on a new frame without directions. A cell that cannot be read is counted, and no error.
 */
fdiv_status fdiv_profile_start_columns(fdiv_job *job, const fdiv_options *options,
                                       const fdiv_sample *rows, fdiv_sample **profile);

/* As fdiv_profile_add, for a batch that stands so many rows after the option `first_row`. */
fdiv_status fdiv_profile_count(fdiv_job *job, const fdiv_options *options,
                               const fdiv_sample *profile, const fdiv_sample *more,
                               uint64_t rows_before, fdiv_sample **sum);

#endif
