/* Counting missing values: the one pass over all the numbers that matching makes. */
#ifndef FDIV_DATA_MISSING_H
#define FDIV_DATA_MISSING_H

#include "data/table.h"

/* Adds to `missing` in each of `count` tables. */
fdiv_status fdiv_count_missing(fdiv_job *job, fdiv_table *tables, size_t count, size_t width);

#endif
