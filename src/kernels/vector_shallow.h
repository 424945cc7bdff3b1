/* More of the vector vocabulary. */
#ifndef FDIV_KERNELS_VECTOR_SHALLOW_H
#define FDIV_KERNELS_VECTOR_SHALLOW_H

#include "kernels/vector.h"

typedef float vquad __attribute__((vector_size(16)));

VECTOR_INLINE vquad vload_quad(const float *from)
{
    vquad v;
    memcpy(&v, from, sizeof v);
    return v;
}

VECTOR_INLINE void vstore_quad(float *to, vquad v)
{
    memcpy(to, &v, sizeof v);
}

/* 1 / sqrt(x) to 11 bits or more. */
VECTOR_INLINE vfloat vrough_reciprocal_root(vfloat x)
{
#if VECTOR_BYTES == 64
    return _mm512_rsqrt14_ps(x);
#elif defined(X86)
    return X86(rsqrt_ps)(x);
#else
    vfloat guess = vrsqrteq_f32(x);
    return guess * vrsqrtsq_f32(x, guess * guess);
#endif
}

/* The sums of four vectors, for little more than the price of one. */
VECTOR_INLINE vquad vsum_four(const vfloat x[4])
{
#ifdef X86
    vfloat ab = X86(unpacklo_ps)(x[0], x[1]) + X86(unpackhi_ps)(x[0], x[1]);
    vfloat cd = X86(unpacklo_ps)(x[2], x[3]) + X86(unpackhi_ps)(x[2], x[3]);
    vfloat all = X86(shuffle_ps)(ab, cd, 0x44) + X86(shuffle_ps)(ab, cd, 0xee);
    vquad sum = {all[0], all[1], all[2], all[3]};
    FDIV_UNROLL
    for (int i = 4; i < LANES; i += 4)
        sum += (vquad){all[i], all[i + 1], all[i + 2], all[i + 3]};
    return sum;
#else
    return vpaddq_f32(vpaddq_f32(x[0], x[1]), vpaddq_f32(x[2], x[3]));
#endif
}

#endif
