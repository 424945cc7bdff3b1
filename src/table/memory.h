/* How far a column's rows depend on those before them. */
#ifndef FDIV_TABLE_MEMORY_H
#define FDIV_TABLE_MEMORY_H

#include "table/pair.h"

enum { FDIV_MEMORY_ROOM = 32768 };

/* The integrated autocorrelation time: how many rows are worth one independent row; where `stride`
 * series take turns, how many rows hold one from each. `scratch` holds FDIV_MEMORY_ROOM numbers or
 * twice the rows, whichever is less. */
double fdiv_measure_memory(const fdiv_table *table, size_t column, size_t stride, double *scratch);

#endif
