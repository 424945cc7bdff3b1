/* Several series saved in turn, as chains or sensors are, make each row follow one further up. */
#ifndef FDIV_TABLE_STRIDE_H
#define FDIV_TABLE_STRIDE_H

#include "base/isa.h"

#include <stddef.h>

enum { FDIV_STRIDE_ROWS = 2048, FDIV_LONGEST_STRIDE = 128 };

/* How far apart rows are clearly more alike than neighbours are, or 1 if they are nowhere. It is
 * only a hint, from up to FDIV_STRIDE_ROWS values: a mere cycle shows in the same way. */
size_t fdiv_find_stride(fdiv_isa isa, const double *x, size_t count);

#endif
