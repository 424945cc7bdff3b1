/* Dequantisation: each tied value is replaced by a uniform draw from an interval of its own. Both
 * sides get the same intervals, so no divergence changes. */
#ifndef FDIV_DENSITY_DEQUANTISE_H
#define FDIV_DENSITY_DEQUANTISE_H

#include "density/points.h"

typedef struct {
    fdiv_points *sides; /* one or two; the last is the reference */
    size_t count, column;
    double low, high; /* a value outside is no number, but a code for a label or a missing value */
    /* For the pooled rows, a hash of their atoms and of their values in columns that have few. */
    uint64_t *patterns;
} fdiv_tied_column;

typedef struct {
    bool has_ties;   /* many: the distinct values are under a quarter of the rows */
    bool is_beyond;  /* only one side lies on a lattice */
    double variance; /* of a kl, from the noise in the reference's shares of the atoms */
    double jitter;   /* the variance that the first side gained within the cells of a lattice */
} fdiv_dequantised;

/* Rows of the first side with an atom that the reference lacks lose their weight. */
fdiv_status fdiv_dequantise(fdiv_job *job, fdiv_tied_column tied, fdiv_dequantised *found);

#endif
