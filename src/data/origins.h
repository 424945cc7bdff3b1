/* A column of whole numbers that are too large for a double is read as their distances from an
 * origin (ingest/origin.c). Where they crowd in several ranges that lie far apart, each range has
 * an origin of its own, and the gaps between the ranges shrink. That map is increasing and
 * piecewise linear, so it changes no divergence. */
#ifndef FDIV_DATA_ORIGINS_H
#define FDIV_DATA_ORIGINS_H

#include <stddef.h>

/* A number as the nearest double, and what that lacks. */
typedef struct {
    double rounded, remainder;
} fdiv_exact;

/* Numbers from `low` to `high` are read as their distance from `origin`. The first and the last
 * range also hold all that lies beyond them. */
typedef struct {
    double low, high, origin;
} fdiv_origin;

typedef struct {
    fdiv_origin *items; /* rising */
    size_t count;       /* 0 if the numbers are read as they stand */
} fdiv_origins;

/* What the number `rounded` + `remainder` is read as. There must be an origin. */
double fdiv_subtract_origin(fdiv_origins origins, double rounded, double remainder);

/* The inverse, for any column. */
fdiv_exact fdiv_restore_origin(fdiv_origins origins, double distance);

#endif
