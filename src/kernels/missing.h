/* Looking for missing values at the speed of memory. */
#ifndef FDIV_KERNELS_MISSING_H
#define FDIV_KERNELS_MISSING_H

#include "kernels/dispatch.h"

/* Each counts the NaNs among fewer than 2^31 adjacent numbers, which need not be aligned. */
typedef struct {
    size_t (*in_doubles)(const char *numbers, size_t count);
    size_t (*in_floats)(const char *numbers, size_t count);
} fdiv_missing_kernels;

FDIV_DECLARE_KERNELS(missing)

#endif
