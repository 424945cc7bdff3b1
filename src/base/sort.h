/* Sorting numbers, which must not be NaN. */
#ifndef FDIV_BASE_SORT_H
#define FDIV_BASE_SORT_H

#include "base/job.h"

/* `scratch` holds `count` numbers. */
void fdiv_sort(double *values, size_t count, double *scratch);

/* The same for long arrays, since it can be cancelled. */
fdiv_status fdiv_sort_in_job(fdiv_job *job, double *values, size_t count, double *scratch);

/* Reorders `order`, which indexes `keys`, so that the keys ascend and ties keep their order. */
fdiv_status fdiv_sort_by_key(fdiv_job *job, const double *keys, uint32_t *order, size_t count);

#endif
