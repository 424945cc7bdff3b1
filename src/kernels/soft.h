/* The vector loops of the soft-rank loss. loss/slice.h says what each is for. */
#ifndef FDIV_KERNELS_SOFT_H
#define FDIV_KERNELS_SOFT_H

#include "kernels/dispatch.h"
#include "kernels/soft_grid.h"

/* ---- Over rows, of floats or of doubles ---------------------------------------------------- */

enum { FDIV_SOFT_TILE = 64 }; /* rows in one product */

/* `count` directions of `width` numbers, `pitch` apart, orthogonal within sets of `set`. */
typedef struct {
    void *values;
    size_t count, width, pitch, set;
} fdiv_soft_directions;

/* Up to FDIV_SOFT_TILE rows of `points`, and their values on each direction, `pitch` apart. Both
 * pitches are multiples of FDIV_MAX_LANES, and so is the padding of `transposed`. */
typedef struct {
    fdiv_soft_directions directions;
    const void *transposed; /* the directions, transposed */
    size_t rows, pitch;
    void *scratch; /* a tile of padded points, or of padded values, whichever is larger */
} fdiv_soft_tile;

/* One sample's values on one direction. */
typedef struct {
    const void *values;
    void *adjoints; /* the derivative of the loss by each value; NULL if it is not wanted */
    size_t count;
    void *scratch; /* four doubles for each node */
} fdiv_soft_rows;

typedef struct {
    /* Copies `given` if it is not NULL. */
    void (*draw)(const fdiv_soft_directions *out, uint64_t key, const double *given);
    void (*transpose)(const fdiv_soft_directions *directions, void *transposed);
    void (*project)(const fdiv_soft_tile *tile, const void *points, void *values);
    void (*pull_back)(const fdiv_soft_tile *tile, const void *adjoints, bool add, void *gradient);

    fdiv_sums (*weigh)(const fdiv_soft_rows *rows, fdiv_centre_scale standard);
    void (*bin)(const fdiv_soft_rows *rows, fdiv_centre_scale standard, int nodes, double *counts);
    fdiv_sums (*set_adjoints)(const fdiv_soft_rows *rows, fdiv_centre_scale standard, int nodes,
                              const double *potential);
    fdiv_sums (*refit)(const fdiv_soft_rows *rows, const fdiv_refit *refit);
} fdiv_soft_float_kernels;

typedef fdiv_soft_float_kernels fdiv_soft_double_kernels;

FDIV_DECLARE_KERNELS(soft_float)
FDIV_DECLARE_KERNELS(soft_double)

/* ---- Over nodes ---------------------------------------------------------------------------- */

typedef struct {
    void (*convolve)(const fdiv_grid *grid, const double *masses, double *ranks);
    /* `scratch` is aligned, and holds FDIV_MAX_LANES doubles for each of the order + 1 bins. */
    void (*histograms)(const fdiv_grid *grid, const double *ranks, double *const masses[2],
                       double *const histograms[2], double *scratch);
    void (*polynomial)(const fdiv_grid *grid, const double *ranks, const double *coefficients,
                       double *values);
} fdiv_soft_nodes_kernels;

FDIV_DECLARE_KERNELS(soft_nodes)

#endif
