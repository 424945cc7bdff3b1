/* The vector vocabulary: the only place that knows about instruction sets. Arithmetic and
 * comparison are C's own operators; a comparison gives a mask of -1 and 0. */
#ifndef FDIV_KERNELS_VECTOR_H
#define FDIV_KERNELS_VECTOR_H

#include "kernels/dispatch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#define X86(name) _mm256_##name
#elif defined(__x86_64__)
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#define X86(name) _mm_##name
#elif defined(__aarch64__)
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#else
#error "fdiv has kernels for x86-64 and aarch64"
#endif

#ifdef X86
#include <immintrin.h>
#define NATIVE(x86, neon) X86(x86)
#else
#include <arm_neon.h>
#define NATIVE(x86, neon) neon
#endif

enum { LANES = VECTOR_BYTES / 4, DOUBLE_LANES = VECTOR_BYTES / 8 };

typedef float vfloat __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vint __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vuint __attribute__((vector_size(VECTOR_BYTES)));
typedef double vdouble __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vlong __attribute__((vector_size(VECTOR_BYTES)));
typedef float vquad __attribute__((vector_size(16)));
/* What a vdouble narrows to. */
typedef float vfloat_half __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef int32_t vint_half __attribute__((vector_size(VECTOR_BYTES / 2)));

#define VECTOR_INLINE static inline __attribute__((always_inline))

/* Before a loop of a few constant iterations, so that its arrays stay in registers. */
#ifdef __clang__
#define FDIV_UNROLL _Pragma("clang loop unroll(full)")
#else
#define FDIV_UNROLL _Pragma("GCC unroll 64")
#endif

/* Whether a loop over `length` floats should next take `most` vectors, and not two or one. One
 * vector alone has too few sums to hide their latency, so 3 + 1 is taken as 2 + 2. */
VECTOR_INLINE bool takes_full_tile(size_t done, size_t length, size_t most)
{
    return done + most * LANES <= length && !(most == 3 && done + 4 * LANES == length);
}

/* ---- Moving -------------------------------------------------------------------------------- */

VECTOR_INLINE vfloat vsplat(float x)
{
    return x - (vfloat){0};
}

VECTOR_INLINE vdouble vsplat_double(double x)
{
    return x - (vdouble){0};
}

VECTOR_INLINE vfloat vload(const float *from)
{
    vfloat v;
    memcpy(&v, from, sizeof v);
    return v;
}

VECTOR_INLINE vdouble vload_double(const double *from)
{
    vdouble v;
    memcpy(&v, from, sizeof v);
    return v;
}

VECTOR_INLINE vint vload_int(const int32_t *from)
{
    vint v;
    memcpy(&v, from, sizeof v);
    return v;
}

VECTOR_INLINE void vstore(float *to, vfloat v)
{
    memcpy(to, &v, sizeof v);
}

VECTOR_INLINE void vstore_double(double *to, vdouble v)
{
    memcpy(to, &v, sizeof v);
}

VECTOR_INLINE void vstore_int(int32_t *to, vint v)
{
    memcpy(to, &v, sizeof v);
}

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

/* Lanes 4 index to 4 index + 3. */
VECTOR_INLINE vquad vquad_of(vfloat x, int index)
{
    return (vquad){x[4 * index], x[4 * index + 1], x[4 * index + 2], x[4 * index + 3]};
}

/* Transposes the four-by-four matrix that the vectors hold in each run of four lanes. */
VECTOR_INLINE void vtranspose_quads(vfloat x[4])
{
    FDIV_UNROLL
    for (int round = 0; round < 2; round++) {
        vfloat a = x[0], b = x[1], c = x[2], d = x[3];
        x[0] = NATIVE(unpacklo_ps, vzip1q_f32)(a, c);
        x[1] = NATIVE(unpackhi_ps, vzip2q_f32)(a, c);
        x[2] = NATIVE(unpacklo_ps, vzip1q_f32)(b, d);
        x[3] = NATIVE(unpackhi_ps, vzip2q_f32)(b, d);
    }
}

/* 0, 1, 2, ... */
VECTOR_INLINE vint vlane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vload_int(numbers);
}

VECTOR_INLINE vfloat vgather(const float *table, vint index)
{
#if VECTOR_BYTES == 64
    return _mm512_i32gather_ps((__m512i)index, table, 4);
#elif VECTOR_BYTES == 32
    return _mm256_i32gather_ps(table, (__m256i)index, 4);
#else
    return (vfloat){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

/* Rounds toward zero. */
VECTOR_INLINE vint vtruncate(vfloat x)
{
    return __builtin_convertvector(x, vint);
}

VECTOR_INLINE vfloat vfrom_int(vint x)
{
    return __builtin_convertvector(x, vfloat);
}

/* The lanes of `low` and then those of `high`, as floats. */
VECTOR_INLINE vfloat vnarrow(vdouble low, vdouble high)
{
#if VECTOR_BYTES == 64
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
#elif VECTOR_BYTES == 32
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
#else
    return (vfloat){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
#endif
}

VECTOR_INLINE vdouble vwiden(vfloat_half x)
{
#if VECTOR_BYTES > 16
    return X86(cvtps_pd)(x);
#else
    return __builtin_convertvector(x, vdouble);
#endif
}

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

/* ---- Choosing ------------------------------------------------------------------------------ */

VECTOR_INLINE vfloat vselect(vint mask, vfloat yes, vfloat no)
{
#if VECTOR_BYTES == 32
    return _mm256_blendv_ps(no, yes, (vfloat)mask);
#else
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
#endif
}

VECTOR_INLINE vdouble vselect_double(vlong mask, vdouble yes, vdouble no)
{
    return (vdouble)((mask & (vlong)yes) | (~mask & (vlong)no));
}

/* The lanes that are not NaN. */
VECTOR_INLINE vint vis_number(vfloat x)
{
    return x == x; /* NOLINT(misc-redundant-expression) */
}

/* x where the mask is set, and 0 elsewhere. */
VECTOR_INLINE vfloat vkeep(vint mask, vfloat x)
{
    return (vfloat)(mask & (vint)x);
}

/* Lane i of the mask as bit i. */
VECTOR_INLINE unsigned vmask_bits(vint mask)
{
#if VECTOR_BYTES == 64
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
    return (unsigned)X86(movemask_ps)((vfloat)mask);
#else
    return (unsigned)vaddvq_s32(mask & (vint){1, 2, 4, 8});
#endif
}

/* In these four, a NaN in x gives `limit`. */
VECTOR_INLINE vfloat vmin(vfloat x, vfloat limit)
{
    return NATIVE(min_ps, vminnmq_f32)(x, limit);
}

VECTOR_INLINE vfloat vmax(vfloat x, vfloat limit)
{
    return NATIVE(max_ps, vmaxnmq_f32)(x, limit);
}

VECTOR_INLINE vdouble vmin_double(vdouble x, vdouble limit)
{
    return NATIVE(min_pd, vminnmq_f64)(x, limit);
}

VECTOR_INLINE vdouble vmax_double(vdouble x, vdouble limit)
{
    return NATIVE(max_pd, vmaxnmq_f64)(x, limit);
}

VECTOR_INLINE vfloat vclamp(vfloat x, float low, float high)
{
    return vmin(vmax(x, vsplat(low)), vsplat(high));
}

/* ---- Arithmetic ---------------------------------------------------------------------------- */

VECTOR_INLINE vfloat vabs(vfloat x)
{
    return (vfloat)((vint)x & INT32_MAX);
}

VECTOR_INLINE vfloat vsqrt(vfloat x)
{
    return NATIVE(sqrt_ps, vsqrtq_f32)(x);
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

VECTOR_INLINE float vsum(vfloat x)
{
    vquad parts[LANES / 4];
    memcpy(parts, &x, sizeof x);
    FDIV_UNROLL
    for (int i = 1; i < LANES / 4; i++)
        parts[0] += parts[i];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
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

VECTOR_INLINE double vsum_double(vdouble x)
{
    double sum = x[0];
    FDIV_UNROLL
    for (int i = 1; i < DOUBLE_LANES; i++)
        sum += x[i];
    return sum;
}

#endif
