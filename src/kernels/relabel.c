/* The counters are bit-sliced: plane i has bit i of every lane's count, and carry-save adders
 * take in eight rows for about five operations each. */
#include "kernels/relabel.h"

#include "kernels/vector.h"

enum { PLANES = 8, BATCH = 8, MOST_ROWS = 248 }; /* whole batches whose count fits the planes */

VECTOR_INLINE vuint labels_of(const uint8_t *bits, size_t group)
{
    vuint v;
    memcpy(&v, bits + group * FDIV_LABEL_BYTES, sizeof v);
    return v;
}

/* Adds a and b to a plane, and returns the carry. */
VECTOR_INLINE vuint add_two(vuint *plane, vuint a, vuint b)
{
    vuint odd = *plane ^ a, carry = (*plane & a) | (odd & b);
    *plane = odd ^ b;
    return carry;
}

VECTOR_INLINE void add_batch(vuint planes[PLANES], const uint8_t *bits, const fdiv_group_list *rows,
                             size_t first, size_t length, bool paired)
{
    vuint x[BATCH];
    FDIV_UNROLL
    for (size_t i = 0; i < BATCH; i++) {
        x[i] = labels_of(bits, i < length ? rows->groups[first + i] : 0);
        if (paired)
            x[i] &= labels_of(bits, i < length ? rows->partners[first + i] : 0);
    }
    vuint twos = add_two(planes, x[0], x[1]), more_twos = add_two(planes, x[2], x[3]);
    vuint fours = add_two(planes + 1, twos, more_twos);
    twos = add_two(planes, x[4], x[5]);
    more_twos = add_two(planes, x[6], x[7]);
    vuint carry = add_two(planes + 2, fours, add_two(planes + 1, twos, more_twos));
    FDIV_UNROLL
    for (int plane = 3; plane < PLANES; plane++) {
        vuint next = planes[plane] & carry;
        planes[plane] ^= carry;
        carry = next;
    }
}

/* Afterwards each byte of plane k is the count of the lane that was its bit k. */
VECTOR_INLINE void transpose(vuint planes[PLANES])
{
    const uint32_t masks[] = {0x55555555, 0x33333333, 0x0f0f0f0f};
    FDIV_UNROLL
    for (int round = 0; round < 3; round++) {
        int step = 1 << round;
        FDIV_UNROLL
        for (int i = 0; i < PLANES; i++)
            if (!(i & step)) {
                vuint swapped = ((planes[i] >> step) ^ planes[i + step]) & masks[round];
                planes[i + step] ^= swapped;
                planes[i] ^= swapped << step;
            }
    }
}

VECTOR_INLINE void count_lanes(const uint8_t *bits, const fdiv_group_list *rows, bool paired,
                               uint8_t *totals)
{
    vuint planes[PLANES] = {0};
    size_t first = 0;
    for (; first + BATCH <= rows->length; first += BATCH)
        add_batch(planes, bits, rows, first, BATCH, paired);
    if (first < rows->length)
        add_batch(planes, bits, rows, first, rows->length - first, paired);
    transpose(planes);
    FDIV_UNROLL
    for (size_t k = 0; k < PLANES; k++) {
        vuint plane = planes[k];
        memcpy(totals + k * FDIV_LABEL_BYTES, &plane, sizeof plane);
    }
}

VECTOR_INLINE void count_run(const uint8_t *bits, fdiv_group_list list, bool paired, float expected,
                             float *counts, float *rest)
{
    for (size_t first = 0; first == 0 || first < list.length; first += MOST_ROWS) {
        _Alignas(FDIV_LABEL_BYTES) uint8_t totals[FDIV_PERMUTATION_RUN];
        bool is_last = list.length - first <= MOST_ROWS;
        for (size_t byte = 0; byte < FDIV_LABEL_BYTES; byte += VECTOR_BYTES) {
            fdiv_group_list rows = {list.groups + first, paired ? list.partners + first : NULL,
                                    is_last ? list.length - first : MOST_ROWS};
            count_lanes(bits + byte, &rows, paired, totals + byte);
        }
        for (size_t lane = 0; lane < FDIV_PERMUTATION_RUN; lane += LANES) {
            vfloat sum = vfrom_int(vload_bytes(totals + lane));
            if (first > 0)
                sum += vload(counts + lane);
            if (is_last) {
                sum -= expected;
                vstore(rest + lane, vload(rest + lane) - sum);
            }
            vstore(counts + lane, sum);
        }
    }
}

static void count(const fdiv_labels *labels, const fdiv_group_list *list, float expected,
                  float *counts, float *rest)
{
    for (size_t lane = 0; lane < labels->lanes; lane += FDIV_PERMUTATION_RUN) {
        const uint8_t *bits = fdiv_label_byte(labels, lane, 0);
        if (list->partners)
            count_run(bits, *list, true, expected, counts + lane, rest + lane);
        else
            count_run(bits, *list, false, expected, counts + lane, rest + lane);
    }
}

/* Selection sampling (Knuth's Algorithm S), with a stream for each lane: a group goes to P with a
 * chance of the places that are left there over the groups that are left. */
static void draw(uint8_t *restrict bits, size_t groups, size_t to_p, const uint64_t *seeds)
{
    enum { DIGITS = 19 }; /* of a random number, so that its product with `groups` fits */
    uint32_t states[FDIV_PERMUTATION_RUN], steps[FDIV_PERMUTATION_RUN],
        places[FDIV_PERMUTATION_RUN];
    for (size_t lane = 0; lane < FDIV_PERMUTATION_RUN; lane++) {
        states[lane] = (uint32_t)seeds[lane];
        steps[lane] = (uint32_t)(seeds[lane] >> 32) | 1;
        places[lane] = (uint32_t)to_p;
    }
    for (uint32_t left = (uint32_t)groups; left > 0; left--, bits += FDIV_LABEL_BYTES) {
        uint32_t labels[FDIV_LABEL_BYTES] = {0};
        for (size_t bit = 0, lane = 0; bit < 8; bit++)
            for (size_t byte = 0; byte < FDIV_LABEL_BYTES; byte++, lane++) {
                uint32_t x = states[lane] += steps[lane];
                x = (x ^ (x >> 16)) * 0x85ebca6bU;
                x = (x ^ (x >> 13)) * 0xc2b2ae35U;
                uint32_t taken = ((x >> (32 - DIGITS)) * left) >> DIGITS < places[lane];
                places[lane] -= taken;
                labels[byte] |= taken << bit;
            }
        for (size_t byte = 0; byte < FDIV_LABEL_BYTES; byte++)
            bits[byte] = (uint8_t)labels[byte];
    }
}

static float rescale(float *x, size_t lanes, float factor)
{
    vfloat sums[4] = {0};
    for (size_t i = 0; i < lanes; i += 4 * LANES) {
        FDIV_UNROLL
        for (size_t k = 0; k < 4; k++) {
            vfloat v = vload(x + i + k * LANES);
            sums[k] += v;
            if (factor != 1)
                vstore(x + i + k * LANES, v * factor);
        }
    }
    return vsum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

VECTOR_INLINE vfloat transform_lanes(vfloat x)
{
    FDIV_UNROLL
    for (int step = 1; step < LANES; step *= 2) {
        vfloat signs = vselect((vlane_numbers() & step) != 0, vsplat(-1), vsplat(1));
#ifdef __clang__
        vfloat partners = x;
        FDIV_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            partners[lane] = x[lane ^ step];
#else
        vfloat partners = __builtin_shuffle(x, vlane_numbers() ^ step);
#endif
        x = partners + signs * x;
    }
    return x;
}

/* Transforms `count` vectors among themselves, and stores them `stride` apart. */
VECTOR_INLINE void transform_vectors(vfloat *v, size_t count, float *to, size_t stride)
{
    FDIV_UNROLL
    for (size_t step = 1; step < count; step *= 2) {
        FDIV_UNROLL
        for (size_t k = 0; k < count; k++)
            if (!(k & step)) {
                vfloat sum = v[k] + v[k + step];
                v[k + step] = v[k] - v[k + step];
                v[k] = sum;
            }
    }
    FDIV_UNROLL
    for (size_t k = 0; k < count; k++)
        vstore(to + k * stride, v[k]);
}

VECTOR_INLINE void transform_pass(float *x, size_t lanes, size_t stride, size_t count)
{
    for (size_t first = 0; first < lanes; first += count * stride)
        for (size_t i = first; i < first + stride; i += LANES) {
            vfloat v[BATCH];
            FDIV_UNROLL
            for (size_t k = 0; k < count; k++)
                v[k] = vload(x + i + k * stride);
            transform_vectors(v, count, x + i, stride);
        }
}

static void flip_signs(float *x, size_t lanes, float factor, const float *masses, float share)
{
    size_t stride = BATCH * LANES;
    for (size_t i = 0; i < lanes; i += stride) {
        vfloat v[BATCH];
        FDIV_UNROLL
        for (size_t k = 0; k < BATCH; k++)
            v[k] = transform_lanes(factor * vload(x + i + k * LANES) +
                                   share * vload(masses + i + k * LANES));
        transform_vectors(v, BATCH, x + i, LANES);
    }
    for (; BATCH * stride <= lanes; stride *= BATCH)
        transform_pass(x, lanes, stride, BATCH);
    for (; stride < lanes; stride *= 2)
        transform_pass(x, lanes, stride, 2);
}

const fdiv_relabel_kernels FDIV_KERNELS(relabel) = {count, draw, rescale, flip_signs};
