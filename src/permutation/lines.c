/* The views that put each point on a line: projections, and distances to a row or to the centre. */
#include "permutation/views.h"

#include "base/numeric.h"
#include "features/directions.h"
#include "kernels/places.h"
#include "permutation/basis.h"

enum { BATCH = 8, MOST_SLICES = 64, MOST_BALLS = 384, LINE_CELLS = 20, MOST_HALVINGS = 12 };

static const double reach = 4.5; /* of a projection's bins, in standard deviations */

typedef enum { AXIS, SLICE, BALL } line_kind;

typedef struct {
    line_kind kind;
    fdiv_ruler ruler;
    uint32_t name;
} line;

typedef struct {
    const fdiv_crew *crew;
    const fdiv_space *space;
    line *lines;
    float *weights; /* for each line, one for each feature and for the squared length */
    size_t count;
    uint16_t *bins; /* [worker][line of a batch][row] */
    size_t padded_rows;
    double line_shares[LINE_CELLS], ball_shares[MOST_HALVINGS + 1];
    size_t ball_cells;
} line_work;

/* `direction` is in terms of the principal axes, each at unit variance. */
static void add_projection(line_work *work, line_kind kind, const double *direction)
{
    const fdiv_space *space = work->space;
    float *weights = work->weights + work->count * (space->width + 1);
    double mean = 0;
    for (size_t k = 0; k < space->width; k++) {
        double length = direction[k] / sqrt(space->variances[k]);
        for (size_t f = 0; length != 0 && f < space->width; f++)
            weights[f] += (float)(length * space->axes[k * space->width + f]);
    }
    for (size_t f = 0; f < space->width; f++)
        mean += weights[f] * space->mean[f];
    fdiv_ruler ruler = {(float)(reach - mean), (float)(FDIV_LINE_BINS / (2 * reach)), false};
    work->lines[work->count++] = (line){kind, ruler, 0};
}

/* |x - a|^2 = |x|^2 - 2 a.x + |a|^2, with its mean in the middle of the bins. */
static void add_ball(line_work *work, uint32_t centre)
{
    const fdiv_space *space = work->space;
    float *weights = work->weights + work->count * (space->width + 1);
    double mean = 0;
    for (size_t f = 0; f < space->width; f++) {
        weights[f] = -2 * fdiv_space_at(space, centre, f);
        mean += space->variances[f] + fdiv_square(fdiv_space_at(space, centre, f) - space->mean[f]);
    }
    weights[space->width] = 1;
    fdiv_ruler ruler = {fdiv_space_at(space, centre, space->width),
                        (float)(0.8 * FDIV_LINE_BINS / sqrt(sqrt(mean))), true};
    work->lines[work->count++] = (line){BALL, ruler, centre};
}

static fdiv_status choose_lines(fdiv_job *job, line_work *work)
{
    const fdiv_splits *splits = work->crew->splits;
    bool is_long = fdiv_splits_are_long(splits);
    size_t width = work->space->width,
           slices = fdiv_min(8 * width, is_long ? MOST_SLICES / 2 : MOST_SLICES);
    size_t balls = fdiv_min(splits->rows, MOST_BALLS / (is_long               ? 3
                                                        : splits->rows < 2048 ? 2
                                                                              : 1)),
           count = width + slices + balls;
    double *directions = FDIV_NEW(job, double, (width + slices) * width);
    work->lines = FDIV_NEW(job, line, count);
    work->weights = FDIV_NEW(job, float, count *(width + 1));
    fdiv_random random = fdiv_random_stream(job->seed, "test directions", 0);
    fdiv_directions_draw(&random, true, slices, width, directions + width * width);
    for (size_t k = 0; k < width; k++)
        directions[k * width + k] = 1;
    for (size_t k = 0; k < width + slices; k++)
        add_projection(work, k < width ? AXIS : SLICE, directions + k * width);
    for (size_t k = 0; k < balls; k++)
        add_ball(work, splits->probe[k]);
    return FDIV_OK;
}

/* Each ball has half the rows of the last, down to a handful. */
static void choose_shares(line_work *work)
{
    const size_t fewest_rows = 7;
    size_t halvings = 1;
    while (halvings < MOST_HALVINGS && work->crew->splits->rows >> (halvings + 1) >= fewest_rows)
        halvings++;
    for (; halvings > 0; halvings--)
        work->ball_shares[work->ball_cells++] = ldexp(1, -(int)halvings);
    for (size_t k = 0; k < LINE_CELLS; k++)
        work->line_shares[k] = fdiv_arcsine_share(k + 1, LINE_CELLS);
}

/* A ball's edge is soft: the next cell out counts for less. */
static void enter_balls(fdiv_tray *tray, uint32_t centre)
{
    const float one = 1;
    size_t count = tray->cells - 1;
    for (size_t k = 0; k < count; k++) {
        double *row = fdiv_tray_basis(tray, k);
        for (size_t c = 0; c < tray->cells; c++)
            row[c] = c <= k ? 1 : c == k + 1 && c < count ? 0.35 : 0;
        fdiv_cell_standardise(tray->shares, tray->cells, row, tray->cells);
    }
    fdiv_tray_score(tray, count);
    for (size_t k = 0; k < count; k++) {
        double share = (double)tray->ends[k] / (double)tray->splits->rows;
        fdiv_view_family family = share > 0.18    ? FDIV_FAMILY_wide_ball
                                  : share > 0.045 ? FDIV_FAMILY_ball
                                  : share > 0.011 ? FDIV_FAMILY_small_ball
                                                  : FDIV_FAMILY_tiny_ball;
        fdiv_tray_enter(tray, family, (fdiv_view_name){centre, tray->ends[k]}, k, 1, &one);
    }
}

static void enter_line(const line_work *work, fdiv_tray *tray, const line *self)
{
    static const fdiv_aspects aspects[] = {
        [AXIS] = {.moments = {FDIV_FAMILY_axis_location, FDIV_FAMILY_axis_spread},
                  .shapes[1] = FDIV_FAMILY_axis_shape,
                  .most_degree = 10},
        [SLICE] = {.shapes[1] = FDIV_FAMILY_slice_shape, .most_degree = 10}};
    if (self->kind == BALL) {
        fdiv_tray_count(tray, work->ball_shares, work->ball_cells);
        enter_balls(tray, self->name);
    } else {
        fdiv_tray_count(tray, work->line_shares, LINE_CELLS);
        fdiv_enter_ordered(tray, tray->cells, &aspects[self->kind], (fdiv_view_name){0, 0});
    }
}

static void project(fdiv_job *job, const fdiv_space *space, const float *weights, size_t count,
                    size_t first_row, float *out)
{
    size_t depth = space->width + 1;
    fdiv_product_kernels_for(job->isa)->multiply(
        &(fdiv_product){count, depth, FDIV_POOL_RUN, weights, depth, 1,
                        fdiv_space_tile(space, first_row), FDIV_POOL_RUN, out, FDIV_POOL_RUN});
}

static fdiv_status view_batch(fdiv_job *job, void *context, size_t batch)
{
    const line_work *work = context;
    const fdiv_places_kernels *kernels = fdiv_places_kernels_for(job->isa);
    size_t first = batch * BATCH, count = fdiv_min(work->count - first, BATCH);
    uint16_t *bins = work->bins + job->worker * BATCH * work->padded_rows;
    for (size_t row = 0; row < work->padded_rows; row += FDIV_POOL_RUN) {
        _Alignas(FDIV_ALIGNMENT) float places[BATCH * FDIV_POOL_RUN];
        project(job, work->space, work->weights + first * (work->space->width + 1), count, row,
                places);
        for (size_t k = 0; k < count; k++)
            kernels->measure(places + k * FDIV_POOL_RUN, FDIV_POOL_RUN,
                             work->lines[first + k].ruler, bins + k * work->padded_rows + row);
        if (row % 0x100000 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_tray *tray = &work->crew->trays[job->worker];
    for (size_t k = 0; k < count; k++) {
        fdiv_tray_sort(tray, bins + k * work->padded_rows, FDIV_LINE_BINS);
        enter_line(work, tray, &work->lines[first + k]);
        FDIV_TRY(fdiv_advance(job, 1));
    }
    return FDIV_OK;
}

/* The squared distance from the mean: as it is, or with every axis at unit variance. */
static fdiv_status view_radius(fdiv_job *job, void *context, size_t which)
{
    const line_work *work = context;
    const fdiv_space *space = work->space;
    float *radii = FDIV_NEW(job, float, work->padded_rows);
    float *places = FDIV_NEW(job, float, space->width *FDIV_POOL_RUN);
    for (size_t row = 0; row < work->padded_rows; row += FDIV_POOL_RUN) {
        project(job, space, work->weights, space->width, row, places);
        for (size_t k = 0; k < space->width; k++) {
            float mean = (float)reach - work->lines[k].ruler.offset;
            float weight = which == FDIV_RADIUS ? (float)space->variances[k] : 1;
            for (size_t i = 0; i < FDIV_POOL_RUN; i++) {
                float offset = places[k * FDIV_POOL_RUN + i] - mean;
                radii[row + i] += weight * offset * offset;
            }
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return fdiv_view_remoteness(job, &work->crew->trays[job->worker], radii, which);
}

fdiv_status fdiv_view_lines(fdiv_job *job, const fdiv_crew *crew, const fdiv_space *space)
{
    size_t padded = fdiv_round_up(crew->splits->rows, FDIV_POOL_RUN);
    line_work work = {.crew = crew,
                      .space = space,
                      .bins = FDIV_NEW(job, uint16_t, crew->count * BATCH * padded),
                      .padded_rows = padded};
    FDIV_TRY(choose_lines(job, &work));
    choose_shares(&work);
    fdiv_stage(job, "testing directions and regions", work.count);
    FDIV_TRY(fdiv_crew_run(job, crew, FDIV_ISOLATION, 4, view_radius, &work));
    return fdiv_crew_run(job, crew, fdiv_pieces(work.count, BATCH), BATCH, view_batch, &work);
}
