/* Gives rows a density where they have none, by maps that both sides share and that change no
 * divergence: columns that others determine are dropped, and ties, categories and missing values
 * are spread over intervals of their own (dequantisation). */
#ifndef FDIV_DENSITY_PREPARE_H
#define FDIV_DENSITY_PREPARE_H

#include "density/points.h"

typedef struct {
    size_t x_width;    /* of the columns that are left */
    double variance;   /* of a kl, from the noise in the reference's shares of the atoms */
    double coarseness; /* how much of the first side's thinnest directions is only jitter */
    bool has_ties;
    bool is_beyond; /* the first side has values, or ties, that the reference lacks */
} fdiv_prepared;

/* The last of the one or two `sides` is the reference. The first `x_width` columns and the rest
 * never stand in for each other. */
fdiv_status fdiv_prepare_points(fdiv_job *job, const fdiv_column *columns, size_t x_width,
                                fdiv_points *sides, size_t count, fdiv_prepared *prepared);

#endif
