/* What the results of `monitor` and `changes` share. */
#ifndef FDIV_JOBS_TIMELINE_H
#define FDIV_JOBS_TIMELINE_H

#include "result/result.h"

/* A date as ISO 8601 text in UTC, with the time of day unless that is midnight; or a number. */
void fdiv_put_time(fdiv_result *record, const char *name, double time, bool is_dates);

#endif
