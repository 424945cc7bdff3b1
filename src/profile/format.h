/* The stored form of a profile, as docs/profile-format.md gives it. Reading checks everything that
 * the rest of the library relies on. */
#ifndef FDIV_PROFILE_FORMAT_H
#define FDIV_PROFILE_FORMAT_H

#include "profile/counts.h"

/* `bytes` comes from malloc. */
fdiv_status fdiv_profile_encode(fdiv_job *job, const struct fdiv_profile *profile, char **bytes,
                                size_t *size);

/* The counts live in the job's arena. Release the frame, unless it is NULL, even if this fails. */
fdiv_status fdiv_profile_decode(fdiv_job *job, const char *bytes, size_t size,
                                struct fdiv_profile *profile);

#endif
