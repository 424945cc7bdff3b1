/* The order that independent rows were saved in: sorted, or group by group. */
#ifndef FDIV_TABLE_ORDER_H
#define FDIV_TABLE_ORDER_H

#include "table/series.h"

typedef struct {
    bool *is_key;    /* for each column, whether the rows are sorted by it */
    double *first;   /* the first key, at the rows looked at; NULL if there is none */
    bool are_coarse; /* most rows tie with their neighbours on all keys */
} fdiv_keys;

/* From runs of up to `most` rows, for which `scratch` has room. */
fdiv_status fdiv_find_keys(fdiv_job *job, const fdiv_table *table, size_t width, size_t most,
                           double *scratch, fdiv_keys *keys);

/* Rows saved cluster by cluster show a few leaps, far beyond the usual step. Numbers the stretches
 * between those, unless there are none or too many. `stretches` has room for twice the rows. */
bool fdiv_find_clusters(fdiv_series rows, double *stretches);

#endif
