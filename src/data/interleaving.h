/* Several series that are saved in turn, as chains or sensors are, make each row follow the one a
 * period further up. The period is the lag at which rows least often lie on opposite sides of the
 * median: the peak of the sign autocorrelation. */
#ifndef FDIV_DATA_INTERLEAVING_H
#define FDIV_DATA_INTERLEAVING_H

#include "base/isa.h"

#include <stddef.h>

enum { FDIV_FEWEST_PERIODS = 16 };

/* The lag at which rows are clearly more alike than neighbours are, or 1 if there is none. It is
 * only a hint, from the first 2,048 values: a mere cycle shows in the same way. */
size_t fdiv_find_period(fdiv_isa isa, const double *x, size_t count);

#endif
