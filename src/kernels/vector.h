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
typedef uint32_t vuint_half __attribute__((vector_size(VECTOR_BYTES / 2)));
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

/* Transposes a square matrix. */
VECTOR_INLINE void vtranspose(vfloat x[LANES])
{
    FDIV_UNROLL
    for (int i = 0; i < LANES; i += 4)
        vtranspose_quads(x + i);
    FDIV_UNROLL
    for (int i = 0; i < 4; i++) {
#if VECTOR_BYTES == 64
        FDIV_UNROLL
        for (int round = 0; round < 2; round++) {
            vfloat a = x[i], b = x[i + 4], c = x[i + 8], d = x[i + 12];
            x[i] = _mm512_shuffle_f32x4(a, b, 0x88);
            x[i + 4] = _mm512_shuffle_f32x4(c, d, 0x88);
            x[i + 8] = _mm512_shuffle_f32x4(a, b, 0xdd);
            x[i + 12] = _mm512_shuffle_f32x4(c, d, 0xdd);
        }
#elif VECTOR_BYTES == 32
        vfloat a = x[i], b = x[i + 4];
        x[i] = _mm256_permute2f128_ps(a, b, 0x20);
        x[i + 4] = _mm256_permute2f128_ps(a, b, 0x31);
#endif
    }
}

/* 0, 1, 2, ... */
VECTOR_INLINE vint vlane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vload_int(numbers);
}

VECTOR_INLINE vdouble vlane_numbers_double(void)
{
    static const double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return vload_double(numbers);
}

/* Up to `count` lanes of 32 bits, and 0 in the rest. Nothing past them is read. */
VECTOR_INLINE vint vload_first(const void *from, int count)
{
#if VECTOR_BYTES == 64
    return (vint)_mm512_maskz_loadu_epi32(
        _mm512_cmplt_epi32_mask((__m512i)vlane_numbers(), _mm512_set1_epi32(count)), from);
#elif VECTOR_BYTES == 32
    return (vint)_mm256_maskload_epi32(from, (__m256i)(vlane_numbers() < count));
#else
    int32_t lanes[LANES] = {0};
    if (count >= LANES)
        memcpy(lanes, from, sizeof lanes);
    else
        for (int i = 0; i < count; i++)
            memcpy(lanes + i, (const char *)from + i * sizeof *lanes, sizeof *lanes);
    return vload_int(lanes);
#endif
}

/* Lane by lane, which is no slower than the instructions for it. */
VECTOR_INLINE vdouble vgather_double(const double *table, const int32_t *indices)
{
    vdouble x = {0};
    FDIV_UNROLL
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        x[lane] = table[indices[lane]];
    return x;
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

VECTOR_INLINE vdouble vfrom_unsigned(vuint_half x)
{
#if VECTOR_BYTES == 64
    return _mm512_cvtepu32_pd((__m256i)x);
#elif VECTOR_BYTES == 32
    return _mm256_cvtepi32_pd((__m128i)(x ^ 0x80000000U)) + 0x1p31;
#else
    return __builtin_convertvector(x, vdouble);
#endif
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

/* The first `count` lanes of x, and 0 in the others. */
VECTOR_INLINE vdouble vkeep_first(vdouble x, size_t count)
{
    return (vdouble)((vlong)x & (vlane_numbers_double() < (double)(ptrdiff_t)count));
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

VECTOR_INLINE vdouble vclamp_double(vdouble x, double low, double high)
{
    return vmin_double(vmax_double(x, vsplat_double(low)), vsplat_double(high));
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

VECTOR_INLINE vdouble vabs_double(vdouble x)
{
    return (vdouble)((vlong)x & INT64_MAX);
}

VECTOR_INLINE vdouble vsqrt_double(vdouble x)
{
    return NATIVE(sqrt_pd, vsqrtq_f64)(x);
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

/* The sums of adjacent lanes: those of a, and then those of b. */
VECTOR_INLINE vdouble vadd_pairs(vdouble a, vdouble b)
{
#if VECTOR_BYTES == 64
    const vlong even = {0, 2, 4, 6, 8, 10, 12, 14};
    return _mm512_permutex2var_pd(a, (__m512i)even, b) +
           _mm512_permutex2var_pd(a, (__m512i)(even + 1), b);
#elif VECTOR_BYTES == 32
    return _mm256_permute4x64_pd(_mm256_hadd_pd(a, b), 0xd8);
#else
    return (vdouble){a[0], b[0]} + (vdouble){a[1], b[1]};
#endif
}

VECTOR_INLINE double vsum_double(vdouble x)
{
    FDIV_UNROLL
    for (int lanes = DOUBLE_LANES; lanes > 1; lanes /= 2)
        x = vadd_pairs(x, x);
    return x[0];
}

/* Overwrites the first lanes of x[0], x[1], ... with the sum of each of its `count` vectors. */
VECTOR_INLINE void vsum_each(vdouble *x, int count)
{
    FDIV_UNROLL
    for (int lanes = DOUBLE_LANES; lanes > 1; lanes /= 2, count = (count + 1) / 2) {
        FDIV_UNROLL
        for (int k = 0; k < count; k += 2)
            x[k / 2] = vadd_pairs(x[k], x[k + 1 < count ? k + 1 : k]);
    }
}

/* Each lane plus all before it. */
VECTOR_INLINE vdouble vrunning_sum(vdouble x)
{
#if VECTOR_BYTES == 64
    x += (vdouble)_mm512_alignr_epi64((__m512i)x, (__m512i){0}, 7);
    x += (vdouble)_mm512_alignr_epi64((__m512i)x, (__m512i){0}, 6);
    return x + (vdouble)_mm512_alignr_epi64((__m512i)x, (__m512i){0}, 4);
#elif VECTOR_BYTES == 32
    x += (vdouble){0, x[0], x[1], x[2]};
    return x + (vdouble){0, 0, x[0], x[1]};
#else
    return x + (vdouble){0, x[0]};
#endif
}

VECTOR_INLINE double vlargest_double(vdouble x)
{
    double largest = x[0];
    FDIV_UNROLL
    for (int i = 1; i < DOUBLE_LANES; i++)
        largest = x[i] > largest ? x[i] : largest;
    return largest;
}

#endif
