/* Sorting numbers, which must not be NaN. */
#ifndef FDIV_BASE_SORT_H
#define FDIV_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* `scratch` holds `count` numbers. */
void fdiv_sort(double *values, size_t count, double *scratch);

#endif
