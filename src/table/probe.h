/* A quick look at a column's distribution, at a cost that does not grow with the rows. */
#ifndef FDIV_TABLE_PROBE_H
#define FDIV_TABLE_PROBE_H

#include "table/pair.h"

typedef struct {
    double *sorted; /* finite values, from both sides */
    size_t count;
} fdiv_probe;

/* Up to `most` row numbers spread over a table. They depend on neither the seed nor the column. */
fdiv_status fdiv_probe_rows(fdiv_job *job, size_t rows, size_t most, uint32_t **picks,
                            size_t *count);

/* The rows of fdiv_scout_rows. */
fdiv_status fdiv_scouts_of(fdiv_job *job, size_t rows, size_t width, fdiv_rows *scouts);

/* Looks at up to `most` rows of each side. */
fdiv_status fdiv_probe_column(fdiv_job *job, const fdiv_pair *pair, size_t column, size_t most,
                              fdiv_probe *probe);

#endif
