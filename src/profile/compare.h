/* Two samples, either or both of which may be a profile, as counts in the frame's bins. */
#ifndef FDIV_PROFILE_COMPARE_H
#define FDIV_PROFILE_COMPARE_H

#include "options/options.h"
#include "profile/comparison.h"

typedef struct {
    bool wants_directions;
    bool uses_rows;  /* those of `sample`, which otherwise stay as the frame reads them */
    bool is_lenient; /* a cell that cannot be read is missing, and no error */
    bool is_window;  /* of a monitor, which goes on even if all its rows are one cluster */
} fdiv_comparison_settings;

bool fdiv_has_profile(const fdiv_sample *p, const fdiv_sample *q);

/* For samples of which at least one is a profile. */
fdiv_status fdiv_compare_profiles(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                                  const fdiv_options *options, fdiv_comparison_settings settings,
                                  fdiv_comparison *comparison);

#endif
