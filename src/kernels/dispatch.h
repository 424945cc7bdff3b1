/* Every source in this folder is compiled once for each instruction set, and defines one table of
 * functions for its family:
 *
 *     const fdiv_example_kernels FDIV_KERNELS(example) = {...};
 *
 * FDIV_DECLARE_KERNELS(example), in the family's header, gives fdiv_example_kernels_for(isa). */
#ifndef FDIV_KERNELS_DISPATCH_H
#define FDIV_KERNELS_DISPATCH_H

#include "base/isa.h"
#include <stddef.h>

/* Floats in the widest vector. Arrays that kernels take whole vectors from are padded to it. */
enum { FDIV_MAX_LANES = 16 };

/* Pads `count` floats to an odd number of cache lines, so that rows do not share a cache set. */
static inline size_t fdiv_odd_pitch(size_t count)
{
    return ((count + FDIV_MAX_LANES - 1) / FDIV_MAX_LANES | 1) * FDIV_MAX_LANES;
}

#define FDIV_KERNELS_NAME(family, target) fdiv_##family##_kernels_##target
#define FDIV_KERNELS_OF(family, target) FDIV_KERNELS_NAME(family, target)
#define FDIV_KERNELS(family) FDIV_KERNELS_OF(family, FDIV_TARGET)

#ifdef __x86_64__
#define FDIV_PICK_KERNELS(stem, isa)                                                               \
    ((isa) == FDIV_AVX512 ? &stem##_avx512 : (isa) == FDIV_AVX2 ? &stem##_avx2 : &stem##_baseline)
#else
#define FDIV_PICK_KERNELS(stem, isa) ((void)(isa), &stem##_baseline)
#endif

#define FDIV_DECLARE_KERNELS(family)                                                               \
    extern const fdiv_##family##_kernels fdiv_##family##_kernels_baseline,                         \
        fdiv_##family##_kernels_avx2, fdiv_##family##_kernels_avx512;                              \
    static inline const fdiv_##family##_kernels *fdiv_##family##_kernels_for(fdiv_isa isa)         \
    {                                                                                              \
        return FDIV_PICK_KERNELS(fdiv_##family##_kernels, isa);                                    \
    }

#endif
