/* The rows most typical of a change: those that the joint estimate finds likeliest on their side.
 */
#ifndef FDIV_JOBS_REPORT_EXAMPLES_H
#define FDIV_JOBS_REPORT_EXAMPLES_H

#include "ratio/ratio.h"

/* Adds a record to `examples` for up to `most` rows of each side, with their values in the first
 * few of the columns in `order`. */
fdiv_status fdiv_put_examples(fdiv_job *job, const fdiv_pair *pair, const fdiv_ratio_fit *joint,
                              const size_t *order, size_t most, fdiv_result *examples);

#endif
