#include "rank/resolution.h"

#include "base/numeric.h"

double fdiv_crowding_tolerance(size_t order, const size_t rows[FDIV_SIDES])
{
    double noise = sqrt(1 / (double)rows[FDIV_P] + 1 / (double)rows[FDIV_Q]);
    return fmin(sqrt(0.2 * noise / sqrt((double)order)), 0.25 / sqrt((double)order));
}

int32_t fdiv_bell_steps(size_t order, const size_t rows[FDIV_SIDES])
{
    double wanted = fmax(32 * sqrt((double)order), 4.5 / fdiv_crowding_tolerance(order, rows));
    return (int32_t)fdiv_round_up((size_t)fmax(wanted, 64), 16);
}

/* The geometric mean of the distances from `centre`, by the mean of their bits. No outlier moves it
 * much, and features have a spread near 1, so the floor only keeps out zeros. */
static float typical_distance(const float *x, size_t count, float centre)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        float distance = fabsf(x[i] - centre) + 1e-3F;
        uint32_t bits = 0;
        memcpy(&bits, &distance, sizeof bits);
        sum += bits;
    }
    uint32_t bits = (uint32_t)(sum / fdiv_max(count, 1));
    float mean = 0;
    memcpy(&mean, &bits, sizeof mean);
    return mean;
}

/* A side's centre, and the reciprocal of its squared spread. fdiv_robust_scale would need a sort
 * for each direction, which on small samples costs more than the counting. */
static double fit_side(const float *projected, size_t count, double *precision)
{
    enum { most = 64 };
    float x[most] = {0}, centre = 0;
    size_t step = fdiv_pieces(count, most), taken = 0;
    for (size_t i = 0; i < count; i += step)
        x[taken++] = projected[i];
    float limit = 4 * typical_distance(x, taken, 0);
    for (size_t i = 0; i < taken; i++)
        centre += x[i] < -limit ? -limit : x[i] > limit ? limit : x[i];
    centre /= (float)taken;
    *precision = 1 / fdiv_square(typical_distance(x, taken, centre));
    return centre;
}

fdiv_compander fdiv_fit_bell(float *const projected[FDIV_SIDES], const size_t counts[FDIV_SIDES],
                             int32_t steps)
{
    double weighted = 0, total = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double precision = 0, centre = fit_side(projected[side], counts[side], &precision);
        weighted += centre * precision;
        total += precision;
    }
    return (fdiv_compander){weighted / total, 0.4 * sqrt(total / 2), steps, 0};
}

double fdiv_collect_counts(const fdiv_bins *bins, uint32_t *const counts[FDIV_SIDES], size_t order,
                           fdiv_histogram *histogram)
{
    int64_t p_rows = 0, q_rows = 0;
    histogram->count = bins->count;
    for (size_t b = 0; b < bins->count; b++) {
        histogram->before[FDIV_P][b + 1] = (double)(p_rows += counts[FDIV_P][b]);
        histogram->before[FDIV_Q][b + 1] = (double)(q_rows += counts[FDIV_Q][b]);
    }
    double crowding = 0, error = 0, per_p = 1 / (double)p_rows, per_q = 1 / (double)q_rows;
    double per_order = 1 / (double)order;
    size_t ordered = bins->guide.steps ? bins->count - 1 : 0; /* no category, nor missing values */
    for (size_t b = 0; b < ordered; b++) {
        if (bins->is_atom && bins->is_atom[b])
            continue;
        double p = counts[FDIV_P][b] * per_p, q = counts[FDIV_Q][b] * per_q;
        double smaller = p < q ? p : q, u = histogram->before[FDIV_Q][b] * per_q + q / 2;
        double narrowing = 4 * (u * (1 - u) + per_order); /* var b(n, K, u), over that at 1/2 */
        double crowd = fdiv_square(p * q) / narrowing;
        crowding = crowd > crowding ? crowd : crowding;
        error = smaller > error ? smaller : error;
    }
    histogram->quantisation_error = error;
    return sqrt(sqrt(crowding));
}
