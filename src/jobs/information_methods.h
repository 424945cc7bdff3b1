/* Which method estimates mutual information, for which columns. */
#ifndef FDIV_JOBS_INFORMATION_METHODS_H
#define FDIV_JOBS_INFORMATION_METHODS_H

#include "information/axis.h"
#include "jobs/estimate_ratio.h"

typedef struct {
    const fdiv_options *options;
    fdiv_divergences divergences;
    size_t x_width, y_width;   /* any further columns are given */
    const fdiv_codes *y_codes; /* of a single column of Y; NULL if they are not at hand */
} fdiv_information_request;

/* What a result shows. It borrows nothing but `intervals`, which the caller provides. */
typedef struct {
    fdiv_interval_estimate *intervals;
    fdiv_units units; /* of the paired and the shuffled rows; only their counts are valid */
    struct {
        const char *name;
        double weight;
    } learners[FDIV_LEARNERS];
} fdiv_information;

static inline bool fdiv_is_bivariate(const fdiv_pair *paired)
{
    return paired->width == 2;
}

/* Leaves nothing in the job's arena. For two columns and built-in divergences it may run in a
 * parallel task. */
fdiv_status fdiv_estimate_information(fdiv_job *job, const fdiv_information_request *request,
                                      const fdiv_pair *paired, fdiv_information *found);

#endif
