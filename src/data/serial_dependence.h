/* Finding rows that depend on their neighbours, by a two-stage test. The first stage screens every
 * column on a few rows. The second tests the candidates on more, at a level that Bonferroni's
 * correction shares among the columns. */
#ifndef FDIV_DATA_SERIAL_DEPENDENCE_H
#define FDIV_DATA_SERIAL_DEPENDENCE_H

#include "data/pair.h"

typedef struct {
    double time; /* the longest integrated autocorrelation time of a dependent column; else 0 */
    size_t column;
} fdiv_slowest_column;

/* Fills `slowest`, which starts zeroed, for the first `sides` sides. */
fdiv_status fdiv_find_serial_dependence(fdiv_job *job, const fdiv_pair *pair, int sides,
                                        fdiv_slowest_column slowest[FDIV_SIDES]);

#endif
