/* Elementary functions of float vectors, good to about 3e-7 relative. */
#ifndef FDIV_KERNELS_FUNCTIONS_H
#define FDIV_KERNELS_FUNCTIONS_H

#include "kernels/vector.h"

/* Saturates at e^-87 and e^87, so it is never 0, infinite or subnormal. */
VECTOR_INLINE vfloat vexp(vfloat x)
{
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    x = vclamp(x, -87, 87);
    vfloat shifted = x * 1.44269504F + rounder, whole = shifted - rounder;
    vfloat r = x - whole * 0.693359375F + whole * 2.12194440e-4F; /* ln 2, in two parts */
    vfloat series =
        1 +
        r * (1 + r * (0.5F + r * (1 / 6.F + r * (1 / 24.F + r * (1 / 120.F + r * (1 / 720.F))))));
    return (vfloat)((vuint)series + ((vuint)shifted << 23));
}

/* For positive, normal x. */
VECTOR_INLINE vfloat vlog(vfloat x)
{
    const int32_t root_half = 0x3f3504f3;
    vint exponent = ((vint)x - root_half) >> 23;
    vfloat mantissa = (vfloat)((vuint)x - ((vuint)exponent << 23));
    vfloat z = (mantissa - 1) / (mantissa + 1), s = z * z;
    vfloat twice_atanh = z * (2 + s * (2 / 3.F + s * (2 / 5.F + s * (2 / 7.F + s * (2 / 9.F)))));
    return vfrom_int(exponent) * 0.693147181F + twice_atanh;
}

VECTOR_INLINE vfloat vsigmoid(vfloat x)
{
    return 1 / (1 + vexp(-x));
}

#endif
