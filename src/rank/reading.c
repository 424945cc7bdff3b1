#include "rank/reading.h"

#include "base/numeric.h"

fdiv_status fdiv_desk_new(fdiv_job *job, size_t most_cells, fdiv_desk *desk)
{
    size_t room = most_cells + FDIV_MAX_LANES;
    double *memory = FDIV_NEW(job, double, 3 * room);
    *desk = (fdiv_desk){.influence = {memory, memory + room}, .scratch = memory + 2 * room};
    return FDIV_OK;
}

double fdiv_kink_share(double distance, double noise)
{
    return noise > 0 ? sqrt(3) * exp(-fdiv_square(distance / noise)) : 0;
}

fdiv_status fdiv_kink_jump(fdiv_job *job, const fdiv_divergence *divergence, double *jump)
{
    const double step = 1e-4, t[] = {1 - step, 1 + step};
    double f[2];
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, 2, f, NULL));
    *jump = (f[0] + f[1]) / step;
    return FDIV_OK;
}

typedef struct {
    size_t bins;
    const double *ratios, *noise, *f, *slopes;
    double per_row[FDIV_SIDES];
} terms;

/* A bin's variance, over the square of its ratio. Past 1, an expansion in it says nothing. */
static double relative_variance(const terms *bin, size_t n)
{
    double variance =
        bin->noise[n] * (bin->per_row[FDIV_P] / bin->ratios[n] + bin->per_row[FDIV_Q]);
    return variance < 1 ? variance : 1;
}

/* The bias is half of f'' times each bin's variance: f''(1) (1/N + 1/M) (T - 1) / 2 when P = Q. */
static fdiv_status smooth_bias(fdiv_job *job, const fdiv_divergence *divergence, const terms *bin,
                               double *scratch, fdiv_reading *reading)
{
    const double step = 0.02;
    double *t = scratch, *f = scratch + bin->bins, squares = 0;
    for (size_t n = 0; n < bin->bins; n++)
        t[n] = bin->ratios[n] * (1 + step);
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, bin->bins, f, NULL));
    for (size_t n = 0; n < bin->bins; n++) {
        double bend = f[n] - bin->f[n] - bin->slopes[n] * bin->ratios[n] * step;
        if (bin->ratios[n] > FDIV_TINY_RATIO && bend > 0) {
            double bias = bend * relative_variance(bin, n) / (step * step * (double)bin->bins);
            reading->bias += bias;
            squares += bias * bias;
        }
    }
    reading->noise = sqrt(2 * squares); /* what matters when a few bins hold nearly all of P */
    return FDIV_OK;
}

/* When P = Q the plugin is a sum of chi-squares with weights that add to T - 1. Their squares add
 * to half of that without ties, and to all of it when every value is a wide tie. */
static double effective_terms(const fdiv_basis *basis, const double *noise, double *weights)
{
    double untied = 0;
    *weights = 0;
    for (size_t n = 0; n <= basis->order; n++) {
        *weights += noise[n] / (double)(basis->order + 1);
        untied += basis->variance[n] / (double)(basis->order + 1);
    }
    return *weights / (1 - *weights / untied / 2);
}

fdiv_status fdiv_read_histogram(fdiv_job *job, const fdiv_divergence *divergence,
                                const fdiv_basis *basis, const double *ratios, const double *noise,
                                fdiv_desk *desk, fdiv_reading *reading)
{
    fdiv_arena mark = job->arena;
    size_t bins = basis->order + 1;
    double *f = FDIV_NEW(job, double, 4 * basis->room);
    double *slopes = f + basis->room, *scratch = slopes + basis->room;
    FDIV_TRY(fdiv_divergence_apply(job, divergence, ratios, bins, f, slopes));
    *reading = (fdiv_reading){0};
    for (size_t n = 0; n < bins; n++)
        reading->plugin += f[n];
    reading->plugin /= (double)bins;

    terms bin = {bins, ratios, noise, f, slopes, {1 / desk->rows[FDIV_P], 1 / desk->rows[FDIV_Q]}};
    double per_rows = bin.per_row[FDIV_P] + bin.per_row[FDIV_Q], weights = 0;
    double freedom = fmax(effective_terms(basis, noise, &weights), 1);
    if (isnan(divergence->curvature)) {
        double jump = 0, expected = 0;
        FDIV_TRY(fdiv_kink_jump(job, divergence, &jump));
        for (size_t n = 0; n < bins; n++) {
            double deviation = sqrt(noise[n] * per_rows);
            double raised = jump * deviation / sqrt(2 * M_PI) / (double)bins;
            expected += raised;
            reading->bias += raised * fdiv_kink_share(ratios[n] - 1, deviation);
        }
        reading->noise = expected * sqrt((M_PI / 2 - 1) / freedom);
    } else {
        FDIV_TRY(smooth_bias(job, divergence, &bin, scratch, reading));
        reading->noise =
            fmax(reading->noise, divergence->curvature * per_rows * weights / sqrt(2 * freedom));
    }
    fdiv_rank_histogram_influence(basis, desk->cells, slopes, desk->influence, desk->scratch);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
