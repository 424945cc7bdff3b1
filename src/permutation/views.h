/* The views of the pooled rows. Each function enters one kind in the crew's ledgers, and chooses
 * its views without knowing any row's side. */
#ifndef FDIV_PERMUTATION_VIEWS_H
#define FDIV_PERMUTATION_VIEWS_H

#include "bins/column.h"
#include "permutation/pool.h"
#include "permutation/test.h"

#include "permutation/workspace.h"

/* A column as the joint views see it. */
typedef struct {
    uint16_t *bin_of; /* for each pooled row */
    size_t bins;      /* the last is for missing values */
    double shares[FDIV_MOST_CELLS];
    double centre, spread; /* of numbers without a long tail; `spread` is 0 for all else */
    bool is_categories, varies;
} fdiv_ranked;

/* Every column, and all of them moving alike. `by_column` may be NULL. So may `ranked`, which
 * otherwise gets an item for each column: without it, no row's bin is kept past its column. */
fdiv_status fdiv_view_columns(fdiv_job *job, const fdiv_crew *crew,
                              const fdiv_column_tests *by_column, fdiv_ranked **ranked);

/* The normal score of each bin of a column; 0 for the missing. */
void fdiv_ranked_scores(const fdiv_ranked *ranked, double *scores);

/* Products and grids of two columns. */
fdiv_status fdiv_view_pairs(fdiv_job *job, const fdiv_crew *crew, const fdiv_ranked *ranked);

/* The pooled rows as points, about the origin. */
enum { FDIV_MOST_FEATURES = 128 };
typedef struct {
    size_t width;
    float *tiles; /* [tile][feature][FDIV_POOL_RUN], with the squared length as a last feature */
    double *axes; /* [width][width]: the principal axes, one to a row */
    double *variances, mean[FDIV_MOST_FEATURES];
} fdiv_space;

fdiv_status fdiv_space_build(fdiv_job *job, const fdiv_crew *crew, const fdiv_ranked *ranked,
                             fdiv_space *space);

static inline float *fdiv_space_tile(const fdiv_space *space, size_t row)
{
    return space->tiles + row / FDIV_POOL_RUN * (space->width + 1) * FDIV_POOL_RUN;
}

static inline float fdiv_space_at(const fdiv_space *space, size_t row, size_t feature)
{
    return fdiv_space_tile(space, row)[feature * FDIV_POOL_RUN + row % FDIV_POOL_RUN];
}

/* Principal axes, random directions, and distances to random rows and to the centre. */
fdiv_status fdiv_view_lines(fdiv_job *job, const fdiv_crew *crew, const fdiv_space *space);

/* Whether near neighbours share a side, and how far away they are. */
fdiv_status fdiv_view_neighbours(fdiv_job *job, const fdiv_crew *crew, const fdiv_space *space);

/* Enters a measure of how remote each pooled row is; NaN where it is not known. */
typedef enum { FDIV_RADIUS, FDIV_WHITENED_RADIUS, FDIV_ISOLATION } fdiv_remoteness;
fdiv_status fdiv_view_remoteness(fdiv_job *job, fdiv_tray *tray, const float *values,
                                 fdiv_remoteness which);

#endif
