/* The views of the conditional test: each other column's location, spread and shape; how well it
 * fits the rest; and its products with the given columns and with the others. */
#ifndef FDIV_CONDITIONAL_VIEWS_H
#define FDIV_CONDITIONAL_VIEWS_H

#include "conditional/covariance.h"

/* A bound on how many fdiv_add_views adds. They depend on the sample, and not on the adjustment. */
size_t fdiv_most_views(const fdiv_pooled_sample *sample);

fdiv_status fdiv_add_views(fdiv_job *job, fdiv_covariance_test *test);

#endif
