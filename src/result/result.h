/* Building a result. A failed allocation voids the whole tree and is reported once, by
 * fdiv_result_finish, so no call here needs a check: each accepts the NULL of a failed one. */
#ifndef FDIV_RESULT_RESULT_H
#define FDIV_RESULT_RESULT_H

#include "base/job.h"

/* An empty record. `layout` is the job's name, which tells the renderers how to show it. */
fdiv_result *fdiv_result_new(const char *layout);
const char *fdiv_result_layout(const fdiv_result *result);

/* Names and values are copied. The items of a list have the name NULL. */
fdiv_result *fdiv_put_record(fdiv_result *parent, const char *name);
fdiv_result *fdiv_put_list(fdiv_result *parent, const char *name);
void fdiv_put_nothing(fdiv_result *parent, const char *name);
void fdiv_put_flag(fdiv_result *parent, const char *name, bool flag);
void fdiv_put_number(fdiv_result *parent, const char *name, double number);
void fdiv_put_count(fdiv_result *parent, const char *name, size_t count);
void fdiv_put_text(fdiv_result *parent, const char *name, const char *format, ...) FDIV_PRINTF(3);
void fdiv_put_array(fdiv_result *parent, const char *name, const double *values, size_t count);
void fdiv_put_notes(fdiv_result *parent, const fdiv_job *job);

/* Hands the tree to the caller if `status` is FDIV_OK and the tree is whole, or else frees it. */
fdiv_status fdiv_result_finish(fdiv_job *job, fdiv_status status, fdiv_result *built,
                               fdiv_result **result);

/* Whether a number was put as a count. */
bool fdiv_result_is_count(const fdiv_result *field);

#endif
