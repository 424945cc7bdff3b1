/* Where rows lie: in bins of even width, in a grid, and among their neighbours. */
#ifndef FDIV_KERNELS_POSITIONS_H
#define FDIV_KERNELS_POSITIONS_H

#include "kernels/dispatch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FDIV_EVEN_BINS = 512, FDIV_NEIGHBOURS = 16, FDIV_MOST_CANDIDATES = 1024 };

/* x falls in bin scale * (x + offset) or, for a squared distance, scale * (x + offset)^(1/4). */
typedef struct {
    float offset, scale;
    bool is_squared_distance;
} fdiv_even_bins;

/* Rows with feature f of row i at features[f * pitch + i]. `pitch` is a multiple of FDIV_MAX_LANES.
 */
typedef struct {
    float *features;
    size_t width, count, pitch;
} fdiv_points;

/* A neighbour is a squared distance with the row's number in its last bits, or else this. */
#define FDIV_NO_NEIGHBOUR 0x1p100F

typedef struct {
    /* Bins below FDIV_EVEN_BINS. `count` is a multiple of FDIV_MAX_LANES here and below. */
    void (*locate)(const float *x, size_t count, fdiv_even_bins even, uint16_t *bins);
    /* The bins of a * b / 32, with 0 in the middle. */
    void (*multiply)(const int8_t *a, const int8_t *b, size_t count, uint16_t *bins);
    /* The bins a * levels + b. */
    void (*cross)(const uint8_t *a, const uint8_t *b, size_t count, uint16_t levels,
                  uint16_t *bins);
    /* Puts the k-th nearest of row i, among at most FDIV_MOST_CANDIDATES, at nearest[k * pitch +
     * i]. A row's duplicates are not its neighbours. */
    void (*find_nearest)(const fdiv_points *points, float *nearest);
} fdiv_positions_kernels;

FDIV_DECLARE_KERNELS(positions)

#endif
