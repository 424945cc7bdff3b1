/* Several series that are saved in turn, as chains or sensors are, make each row follow the one a
 * period further up. The period is the lag at which rows least often lie on opposite sides of the
 * median: the peak of the sign autocorrelation. */
#ifndef FDIV_DATA_INTERLEAVING_H
#define FDIV_DATA_INTERLEAVING_H

#include "base/isa.h"

#include <stdbool.h>
#include <stddef.h>

enum { FDIV_FEWEST_PERIODS = 16, FDIV_PERIOD_ROWS = 2048 };

/* The lag at which rows are clearly more alike than neighbours are, or 1 if there is none. It is
 * only a hint: a mere cycle shows in the same way. A short period reaches to 127. A long one
 * reaches to 1,023, and is judged on half of the values, so it must be the clearer. */
size_t fdiv_find_period(fdiv_isa isa, const double *x, size_t count, bool may_be_long);

#endif
