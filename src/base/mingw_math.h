/* The build puts this before every file under MinGW. Its own isnan gives -1 for a NaN, where other
 * systems give the 1 that we count with, and its tests of a number do not vectorise. */
#ifndef FDIV_BASE_MINGW_MATH_H
#define FDIV_BASE_MINGW_MATH_H

#include <math.h>

#undef isnan
#undef isinf
#undef isfinite
#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf(x)
#define isfinite(x) __builtin_isfinite(x)

#endif
