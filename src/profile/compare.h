/* The pair of two samples, either or both of which may be a profile. */
#ifndef FDIV_PROFILE_COMPARE_H
#define FDIV_PROFILE_COMPARE_H

#include "rank/view.h"

bool fdiv_has_profile(const fdiv_sample *p, const fdiv_sample *q);

/* For samples of which at least one is a profile. The pair has `counted` views, along the frame's
 * directions too if those are wanted and can be had, and its sides have no `values`. */
fdiv_status fdiv_profiles_match(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                                const fdiv_options *options, bool wants_directions,
                                fdiv_pair *pair);

#endif
