#include "rank/band.h"

#include "base/numeric.h"

/* Moves the curve of P's counts against Q's up and left by `slack` rows, or down and right if those
 * are negative, and cuts it to its square. A chord stands in for each run of cells of a long curve:
 * see stride_blur. */
static void shift_curve(const fdiv_cells *cells, const double slack[FDIV_SIDES], size_t stride,
                        fdiv_cells *shifted)
{
    const double *p = cells->before[FDIV_P], *q = cells->before[FDIV_Q];
    double p_rows = p[cells->count], q_rows = q[cells->count];
    double *new_p = shifted->before[FDIV_P], *new_q = shifted->before[FDIV_Q];
    size_t count = 0;
    double last_p = slack[FDIV_P], last_q = -slack[FDIV_Q];
    for (size_t c = 0; c < cells->count + stride; c += stride) {
        double next_p = p[fdiv_min(c, cells->count)] + slack[FDIV_P];
        double next_q = q[fdiv_min(c, cells->count)] - slack[FDIV_Q];
        /* Where the curve enters and leaves the square, it gains a corner. */
        double crossings[] = {
            last_q < 0 && next_q > 0 ? -last_q / (next_q - last_q) : 0,
            last_p < 0 && next_p > 0 ? -last_p / (next_p - last_p) : 0,
            last_q < q_rows && next_q > q_rows ? (q_rows - last_q) / (next_q - last_q) : 0,
            last_p < p_rows && next_p > p_rows ? (p_rows - last_p) / (next_p - last_p) : 0};
        for (size_t i = 0; i < FDIV_COUNT(crossings); i++)
            if (crossings[i] > 0) {
                new_p[++count] = fdiv_clamp(last_p + crossings[i] * (next_p - last_p), 0, p_rows);
                new_q[count] = fdiv_clamp(last_q + crossings[i] * (next_q - last_q), 0, q_rows);
            }
        new_p[++count] = fdiv_clamp(last_p = next_p, 0, p_rows);
        new_q[count] = fdiv_clamp(last_q = next_q, 0, q_rows);
    }
    new_p[++count] = p_rows;
    new_q[count] = q_rows;
    shifted->count = count;
}

/* A chord strays from the cells that it spans by at most the smaller of their two shares. */
static double stride_blur(const fdiv_cells *cells, size_t stride)
{
    const double *p = cells->before[FDIV_P], *q = cells->before[FDIV_Q];
    double blur = 0;
    for (size_t c = 0; stride > 1 && c < cells->count; c += stride) {
        size_t end = fdiv_min(c + stride, cells->count);
        blur =
            fmax(blur, fmin((p[end] - p[c]) / p[cells->count], (q[end] - q[c]) / q[cells->count]));
    }
    return blur;
}

/* The slopes of the shortest path from (0, 0) that is between floor[n] and ceiling[n] at n + 1. */
static void pull_taut(const double *floor, const double *ceiling, size_t count, double *slopes)
{
    double height = 0;
    for (size_t start = 0; start < count;) {
        double least = -INFINITY, most = INFINITY;
        size_t on_floor = start, on_ceiling = start;
        bool bends_up = false;
        for (size_t n = start; n < count; n++) {
            double per_step = 1 / (double)(n + 1 - start);
            double low = (floor[n] - height) * per_step, high = (ceiling[n] - height) * per_step;
            if ((bends_up = low > most) || high < least)
                break;
            if (low >= least)
                least = low, on_floor = n;
            if (high <= most)
                most = high, on_ceiling = n;
        }
        size_t last = bends_up ? on_ceiling : on_floor;
        height = bends_up ? ceiling[last] : floor[last];
        for (; start <= last; start++)
            slopes[start] = fmax(bends_up ? most : least, 0);
    }
}

fdiv_status fdiv_least_histogram(fdiv_job *job, const fdiv_basis *basis, const fdiv_cells *cells,
                                 double risk, double *ratios)
{
    const size_t long_curve = 16384;
    fdiv_arena mark = job->arena;
    size_t stride = fdiv_pieces(cells->count, long_curve), bins = basis->order + 1;
    if (stride > 1 && stride_blur(cells, stride) > 8.0 / (double)long_curve)
        stride = 1;
    double blur = cells->blur + stride_blur(cells, stride),
           *limits = FDIV_NEW(job, double, 2 * basis->room);
    if (!limits)
        return FDIV_NO_MEMORY;
    fdiv_cells shifted;
    FDIV_TRY(fdiv_cells_new(job, cells->count / stride + 8, &shifted));
    double *floor = limits, *ceiling = limits + basis->room;
    for (int sign = -1; sign <= 1; sign += 2) {
        double slack[FDIV_SIDES], *limit = sign < 0 ? floor : ceiling;
        for (int side = 0; side < FDIV_SIDES; side++) {
            double rows = fdiv_cells_rows(cells, side);
            slack[side] = sign * rows * fmin(sqrt(log(4 / risk) / (2 * rows)) + blur, 1);
        }
        shift_curve(cells, slack, stride, &shifted);
        FDIV_TRY(fdiv_histogram(job, basis, &shifted, limit));
        for (size_t n = 1; n < bins; n++)
            limit[n] += limit[n - 1];
        limit[bins - 1] = (double)bins;
    }
    pull_taut(floor, ceiling, bins, ratios);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
