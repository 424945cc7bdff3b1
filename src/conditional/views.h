/* The views of the conditional test: each other column's location, spread and shape; how well it
 * fits the rest; and its products with the given columns and with the others. */
#ifndef FDIV_CONDITIONAL_VIEWS_H
#define FDIV_CONDITIONAL_VIEWS_H

#include "conditional/covariance.h"

fdiv_status fdiv_add_views(fdiv_job *job, fdiv_covariance_test *test);

#endif
