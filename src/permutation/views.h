/* The views of the pooled rows, and what they share. Each fdiv_view function adds one kind to the
 * workspaces' combiners, and chooses its views without knowing any row's side. */
#ifndef FDIV_PERMUTATION_VIEWS_H
#define FDIV_PERMUTATION_VIEWS_H

#include "bins/quantiles.h"
#include "features/map.h"
#include "features/pca.h"
#include "kernels/positions.h"
#include "permutation/workspace.h"

/* A number for each pooled row. */
typedef struct {
    fdiv_values values[FDIV_SIDES];
    fdiv_rows rows[FDIV_SIDES];
} fdiv_pooled;

fdiv_pooled fdiv_pooled_column(const fdiv_permutations *permutations, size_t column);
fdiv_pooled fdiv_pooled_array(const void *array, fdiv_type type, size_t rows);

/* Bins at so many quantiles of a random subsample. `sorted`, unless NULL, gets the subsample. */
fdiv_status fdiv_pooled_bins(fdiv_job *job, const fdiv_permutations *permutations,
                             const fdiv_pooled *pooled, size_t quantiles, fdiv_sorted *sorted,
                             fdiv_bins *bins);

fdiv_status fdiv_pooled_locate(fdiv_job *job, const fdiv_pooled *pooled, const fdiv_bins *bins,
                               uint16_t *bin_of);

/* What a polynomial is of. */
typedef enum {
    FDIV_IN_RANK,
    FDIV_IN_COSINE,       /* cos(pi rank): as fine in the middle as at the ends */
    FDIV_IN_NORMAL_SCORE, /* for location, spread, skew and the weight of the tails */
    FDIV_IN_VALUES        /* those in the first row, which degree 1 standardises */
} fdiv_component_scale;

/* Fills rows of `pitch` numbers with the polynomials of degree 1, 2, ... that are orthonormal on
 * ordered bins with these shares, ties and all; other bins get 0. Returns how many there are. */
size_t fdiv_components(fdiv_component_scale scale, const double *shares, size_t bins, size_t most,
                       double *rows, size_t pitch);

/* The weight of each degree from 1 to `count` in the rank histogram's chi-squared at order K. */
void fdiv_bernstein_damping(size_t order, size_t count, float *weights);

/* The families that an ordered view's statistics go to; those left out are not wanted. */
enum { FDIV_MOMENTS = 4, FDIV_ORDERS = 4, FDIV_MOST_DEGREE = 48 };
typedef struct {
    fdiv_view_family moments[FDIV_MOMENTS], shapes[FDIV_ORDERS], tail;
    size_t most_degree;
} fdiv_smooth_families;

extern const fdiv_smooth_families fdiv_families_of_numbers;

/* The damping of shape statistic k, and how many of the `degrees` it takes: perhaps none. */
size_t fdiv_shape_weights(size_t k, size_t degrees, size_t groups, float *weights);

/* On the first `bins` bins. The first scores are then those of the moments; returns how many. */
size_t fdiv_add_smooth_tests(fdiv_workspace *own, size_t bins, const fdiv_smooth_families *families,
                             fdiv_view_name view);

/* A column as the joint views see it. */
typedef struct {
    uint16_t *bin_of; /* for each pooled row */
    size_t bins;      /* the last is for missing values */
    double shares[FDIV_MOST_TEST_BINS];
    fdiv_column_map map; /* its `scale` is 0 for all but numbers without a long tail */
    bool is_categories, varies;
    bool is_tested; /* alone too; or else that is done under shorter units */
} fdiv_test_column;

/* Where the tests of single columns go. */
typedef struct {
    float *totals; /* [column][permutation] */
    size_t pitch;
    fdiv_binned_column *binned;
} fdiv_column_totals;

/* Every column whose units are the permutations', and all of them moving alike. `by_column` may be
 * NULL. So may `columns`, which otherwise gets an item for each column: without it, no row's bin is
 * kept past its column. More dependent columns are left as if they did not vary. */
fdiv_status fdiv_view_columns(fdiv_job *job, const fdiv_workspaces *all,
                              const fdiv_column_totals *by_column, fdiv_test_column *columns);

/* The normal score of each bin of a column; 0 for the missing. */
void fdiv_bin_scores(const fdiv_test_column *column, double *scores);

fdiv_status fdiv_view_pairs(fdiv_job *job, const fdiv_workspaces *all,
                            const fdiv_test_column *columns);

fdiv_status fdiv_view_residuals(fdiv_job *job, const fdiv_workspaces *all,
                                const fdiv_test_column *columns);

#define FDIV_PROJECTION_REACH 4.5 /* of a projection's bins, in standard deviations */

/* The pooled rows as points, about the origin. */
enum { FDIV_MOST_FEATURES = 128, FDIV_SPACE_TILE = 256 /* rows */ };
typedef struct {
    size_t width;
    float *tiles; /* [tile][feature][row], with the squared length as a last feature */
    fdiv_pca pca;
} fdiv_space;

fdiv_status fdiv_space_build(fdiv_job *job, const fdiv_permutations *permutations,
                             const fdiv_test_column *columns, fdiv_space *space);

/* A copy of some pooled rows. */
fdiv_status fdiv_space_gather(fdiv_job *job, const fdiv_space *space, const uint32_t *rows,
                              size_t count, fdiv_points *points);

static inline float *fdiv_space_at(const fdiv_space *space, size_t row, size_t feature)
{
    size_t tile = row / FDIV_SPACE_TILE * (space->width + 1);
    return space->tiles + (tile + feature) * FDIV_SPACE_TILE + row % FDIV_SPACE_TILE;
}

fdiv_status fdiv_view_projections(fdiv_job *job, const fdiv_workspaces *all,
                                  const fdiv_space *space);
fdiv_status fdiv_view_neighbours(fdiv_job *job, const fdiv_workspaces *all,
                                 const fdiv_space *space);

/* Tests a number for each pooled row, which is NaN where it is not known. */
fdiv_status fdiv_view_values(fdiv_job *job, fdiv_workspace *own, const float *values,
                             const fdiv_smooth_families *families, fdiv_view_name view);

/* Likewise, for a measure of how outlying a row is. */
fdiv_status fdiv_view_outlyingness(fdiv_job *job, fdiv_workspace *own, const float *values,
                                   fdiv_outlyingness which);

#endif
