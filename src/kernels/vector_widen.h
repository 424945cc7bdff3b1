/* The vector vocabulary's words for widening. */
#ifndef FDIV_KERNELS_VECTOR_WIDEN_H
#define FDIV_KERNELS_VECTOR_WIDEN_H

#include "kernels/vector.h"

/* One byte into each lane. */
VECTOR_INLINE vint vload_bytes(const uint8_t *from)
{
#if VECTOR_BYTES == 64
    return (vint)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from));
#elif VECTOR_BYTES == 32
    return (vint)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
#else
    return (vint){from[0], from[1], from[2], from[3]};
#endif
}

/* The first half of the lanes, as doubles. */
VECTOR_INLINE vdouble vwiden_low(vfloat x)
{
#if VECTOR_BYTES == 64
    return _mm512_cvtps_pd(_mm512_castps512_ps256(x));
#elif VECTOR_BYTES == 32
    return _mm256_cvtps_pd(_mm256_castps256_ps128(x));
#else
    return (vdouble){x[0], x[1]};
#endif
}

VECTOR_INLINE vdouble vwiden_high(vfloat x)
{
#if VECTOR_BYTES == 64
    return _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1));
#elif VECTOR_BYTES == 32
    return _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1));
#else
    return (vdouble){x[2], x[3]};
#endif
}

#endif
