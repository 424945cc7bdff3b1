/* The order that independent rows were saved in: sorted, or group by group. */
#ifndef FDIV_DATA_SORT_ORDER_H
#define FDIV_DATA_SORT_ORDER_H

#include "data/serial_test.h"

typedef struct {
    bool *is_key;    /* for each column, whether the rows are sorted by it */
    double *first;   /* the first key, at the rows looked at; NULL if there is none */
    bool are_coarse; /* most rows tie with their neighbours on all keys */
} fdiv_sort_keys;

/* Whether the values go one way, or each of a few has one run. */
bool fdiv_is_sort_key(fdiv_values values, fdiv_rows rows);

/* From the given rows, for which `scratch` has room. */
fdiv_status fdiv_find_sort_keys(fdiv_job *job, const fdiv_table *table, size_t width,
                                fdiv_rows rows, double *scratch, fdiv_sort_keys *keys);

/* Whether nearly all steps go one way, as where rows are sorted within groups that no compared
 * column shows. */
bool fdiv_is_sorted_in_pieces(fdiv_series rows);

/* Rows saved group by group show a few jumps, far beyond the usual step. Numbers the segments
 * between those, unless there are none or too many. `segments` has room for twice the rows. */
bool fdiv_find_jumps(fdiv_series rows, double *segments);

#endif
