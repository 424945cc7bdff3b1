/* The views along principal axes, along random directions after whitening, and in balls about
 * random rows. A projection gets smooth tests, and a ball a test of its share of P's rows: together
 * the balls are a scan statistic. The distances from the centre measure outlyingness. */
#include "permutation/views.h"

#include "features/directions.h"

enum { BATCH = 8, MOST_SLICES = 64, MOST_BALLS = 384, PROJECTION_BINS = 20, MOST_HALVINGS = 12 };
_Static_assert((int)MOST_HALVINGS <= FDIV_MOST_SCORES, "each ball about a row has a score");

/* The views are the axes, then the random directions, and then the balls. */
typedef struct {
    const fdiv_workspaces *all;
    const fdiv_space *space;
    size_t count, first_ball;
    fdiv_even_bins *even; /* for each view */
    float *weights;       /* for each view, one for each feature and for the squared length */
    uint16_t *bins;       /* [worker][view of a batch][row] */
    size_t padded_rows, ball_bins;
    double projection_shares[PROJECTION_BINS], ball_shares[MOST_HALVINGS];
} projection_work;

/* `direction` is in terms of the principal axes, each at unit variance. */
static void set_projection(projection_work *work, size_t view, const double *direction)
{
    const fdiv_space *space = work->space;
    float *weights = work->weights + view * (space->width + 1);
    double mean = 0;
    for (size_t k = 0; k < space->width; k++) {
        double length = direction[k] / sqrt(space->pca.variances[k]);
        for (size_t f = 0; length != 0 && f < space->width; f++)
            weights[f] += (float)(length * space->pca.axes[k * space->width + f]);
    }
    for (size_t f = 0; f < space->width; f++)
        mean += weights[f] * space->pca.mean[f];
    const double reach = FDIV_PROJECTION_REACH,
                 odd_bins = FDIV_EVEN_BINS - 1; /* one is the middle */
    work->even[view] =
        (fdiv_even_bins){(float)(reach - mean), (float)(odd_bins / (2 * reach)), false};
}

/* |x - a|^2 = |x|^2 - 2 a.x + |a|^2, with its mean in the middle of the bins. */
static void set_ball(projection_work *work, size_t view, uint32_t centre)
{
    const fdiv_space *space = work->space;
    float *weights = work->weights + view * (space->width + 1);
    double mean = 0;
    for (size_t f = 0; f < space->width; f++) {
        float x = *fdiv_space_at(space, centre, f);
        weights[f] = -2 * x;
        mean += space->pca.variances[f] + fdiv_square(x - space->pca.mean[f]);
    }
    weights[space->width] = 1;
    work->even[view] = (fdiv_even_bins){*fdiv_space_at(space, centre, space->width),
                                        (float)(0.8 * FDIV_EVEN_BINS / sqrt(sqrt(mean))), true};
}

static fdiv_status choose_views(fdiv_job *job, projection_work *work)
{
    const fdiv_permutations *permutations = &work->all->permutations;
    bool is_long = fdiv_has_many_rows(permutations);
    size_t width = work->space->width, divisor = is_long ? 3 : permutations->rows < 2048 ? 2 : 1;
    size_t slices = fdiv_min(8 * width, is_long ? MOST_SLICES / 2 : MOST_SLICES);
    work->first_ball = width + slices;
    work->count = work->first_ball + fdiv_min(permutations->shuffled_count, MOST_BALLS / divisor);
    work->even = FDIV_NEW(job, fdiv_even_bins, work->count);
    work->weights = FDIV_NEW(job, float, (width + 1) * work->count);
    double *directions = FDIV_NEW(job, double, (width + slices) * width);
    fdiv_random random = fdiv_random_stream(job->seed, "test directions", 0);
    fdiv_directions_draw(&random, true, slices, width, directions + width * width);
    for (size_t k = 0; k < width; k++)
        directions[k * width + k] = 1;
    for (size_t k = 0; k < work->first_ball; k++)
        set_projection(work, k, directions + k * width);
    for (size_t k = work->first_ball; k < work->count; k++)
        set_ball(work, k, permutations->shuffled[k - work->first_ball]);
    return FDIV_OK;
}

/* Each ball has half the rows of the last, down to a handful. */
static void choose_shares(projection_work *work)
{
    size_t rows = work->all->permutations.rows, halvings = 1;
    while (halvings < MOST_HALVINGS &&
           rows >> (halvings + 1) >= (size_t)FDIV_TUNED(ball_fewest_rows))
        halvings++;
    for (; halvings > 0; halvings--)
        work->ball_shares[work->ball_bins++] = ldexp(1, -(int)halvings);
    for (size_t k = 0; k < PROJECTION_BINS; k++)
        work->projection_shares[k] = fdiv_arcsine_share(k + 1, PROJECTION_BINS);
}

/* A ball's boundary is soft: the next bin out counts for less. */
static void add_balls(fdiv_workspace *own, uint32_t centre)
{
    double outer = FDIV_TUNED(ball_outer_weight);
    size_t count = own->bins - 1;
    for (size_t k = 0; k < count; k++) {
        double *row = own->basis + k * own->bins;
        for (size_t c = 0; c < own->bins; c++)
            row[c] = c <= k ? 1 : c == k + 1 && c < count ? outer : 0;
        fdiv_components(FDIV_IN_VALUES, own->shares, own->bins, 1, row, own->bins);
    }
    fdiv_workspace_score(own, count);
    for (size_t k = 0; k < count; k++) {
        double share = (double)own->ends[k] / (double)own->permutations->rows;
        fdiv_view_family family = share > FDIV_TUNED(wide_ball_share)    ? FDIV_FAMILY_wide_ball
                                  : share > FDIV_TUNED(ball_share)       ? FDIV_FAMILY_ball
                                  : share > FDIV_TUNED(small_ball_share) ? FDIV_FAMILY_small_ball
                                                                         : FDIV_FAMILY_tiny_ball;
        fdiv_add_scores(own, family, (fdiv_view_name){centre, own->ends[k]}, k, 1, &(float){1});
    }
}

static void project(fdiv_job *job, const fdiv_space *space, const float *weights, size_t count,
                    size_t first_row, float *out)
{
    size_t depth = space->width + 1;
    fdiv_product_kernels_for(job->isa)->multiply(
        &(fdiv_product){count, depth, FDIV_SPACE_TILE, weights, depth, 1,
                        fdiv_space_at(space, first_row, 0), FDIV_SPACE_TILE, out, FDIV_SPACE_TILE});
}

static fdiv_status view_batch(fdiv_job *job, void *context, size_t batch)
{
    static const fdiv_smooth_families axis = {{FDIV_FAMILY_axis_location, FDIV_FAMILY_axis_spread},
                                              .shapes[1] = FDIV_FAMILY_axis_shape,
                                              .most_degree = 10};
    static const fdiv_smooth_families slice = {.shapes[1] = FDIV_FAMILY_slice_shape,
                                               .most_degree = 10};
    const projection_work *work = context;
    const fdiv_positions_kernels *kernels = fdiv_positions_kernels_for(job->isa);
    size_t first = batch * BATCH, count = fdiv_min(work->count - first, BATCH);
    uint16_t *bins = work->bins + job->worker * BATCH * work->padded_rows;
    for (size_t row = 0; row < work->padded_rows; row += FDIV_SPACE_TILE) {
        _Alignas(FDIV_ALIGNMENT) float positions[BATCH * FDIV_SPACE_TILE];
        project(job, work->space, work->weights + first * (work->space->width + 1), count, row,
                positions);
        for (size_t k = 0; k < count; k++)
            kernels->locate(positions + k * FDIV_SPACE_TILE, FDIV_SPACE_TILE, work->even[first + k],
                            bins + k * work->padded_rows + row);
        if (row % 0x100000 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_workspace *own = &work->all->each[job->worker];
    for (size_t view = first; view < first + count; view++, bins += work->padded_rows) {
        if (view >= work->first_ball) {
            fdiv_workspace_count(own, bins, FDIV_EVEN_BINS, work->ball_shares, work->ball_bins);
            add_balls(own, own->permutations->shuffled[view - work->first_ball]);
        } else {
            fdiv_workspace_count(own, bins, FDIV_EVEN_BINS, work->projection_shares,
                                 PROJECTION_BINS);
            fdiv_add_smooth_tests(own, own->bins, view < work->space->width ? &axis : &slice,
                                  (fdiv_view_name){0, 0});
        }
        FDIV_TRY(fdiv_advance(job, 1));
    }
    return FDIV_OK;
}

/* The squared distance from the mean: as it is, or with every axis at unit variance. */
static fdiv_status view_radius(fdiv_job *job, void *context, size_t which)
{
    const projection_work *work = context;
    const fdiv_space *space = work->space;
    float *radii = FDIV_NEW(job, float, work->padded_rows);
    float *positions = FDIV_NEW(job, float, space->width *FDIV_SPACE_TILE);
    for (size_t row = 0; row < work->padded_rows; row += FDIV_SPACE_TILE) {
        project(job, space, work->weights, space->width, row, positions);
        for (size_t k = 0; k < space->width; k++) {
            float mean = (float)FDIV_PROJECTION_REACH - work->even[k].offset;
            float weight = which == FDIV_RADIUS ? (float)space->pca.variances[k] : 1;
            for (size_t i = 0; i < FDIV_SPACE_TILE; i++) {
                float offset = positions[k * FDIV_SPACE_TILE + i] - mean;
                radii[row + i] += weight * offset * offset;
            }
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return fdiv_view_outlyingness(job, &work->all->each[job->worker], radii, which);
}

fdiv_status fdiv_view_projections(fdiv_job *job, const fdiv_workspaces *all,
                                  const fdiv_space *space)
{
    size_t padded = fdiv_round_up(all->permutations.rows, FDIV_SPACE_TILE);
    projection_work work = {.all = all, .space = space, .padded_rows = padded};
    work.bins = FDIV_NEW(job, uint16_t, all->count * BATCH * padded);
    FDIV_TRY(choose_views(job, &work));
    choose_shares(&work);
    fdiv_stage(job, "testing directions and regions", work.count);
    FDIV_TRY(fdiv_workspaces_run(job, all, FDIV_ISOLATION, 4, view_radius, &work));
    return fdiv_workspaces_run(job, all, fdiv_pieces(work.count, BATCH), BATCH, view_batch, &work);
}
