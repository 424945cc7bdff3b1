/* The rank histogram in a result, for an estimate and for a report's columns. */
#ifndef FDIV_JOBS_RANK_HISTOGRAM_H
#define FDIV_JOBS_RANK_HISTOGRAM_H

#include "result/result.h"

/* With an `order` of 0 there is none. */
static inline void fdiv_put_rank_histogram(fdiv_result *record, size_t order,
                                           const double *histogram)
{
    if (order) {
        fdiv_put_count(record, "order", order);
        fdiv_put_array(record, "histogram", histogram, order + 1);
    } else {
        fdiv_put_nothing(record, "order");
        fdiv_put_nothing(record, "histogram");
    }
}

#endif
