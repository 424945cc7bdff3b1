/* A table that is sorted by a compared column, and whose neighbours are alike beyond that, looks
 * like a series with a very long autocorrelation time. For mutual information that slow movement is
 * the dependence that is asked for. So the time is measured within the sort key's groups, or within
 * stretches of a finer key. */
#ifndef FDIV_DATA_SORTED_SERIES_H
#define FDIV_DATA_SORTED_SERIES_H

#include "data/serial_dependence.h"

/* Shortens the times that were found for P, and sets `key` to the name of the column that its rows
 * are sorted by. Changes nothing if there is none, or if a column moves slowly within groups too.
 */
fdiv_status fdiv_measure_within_sort_key(fdiv_job *job, const fdiv_pair *pair,
                                         fdiv_serial_side *found, const char **key);

#endif
