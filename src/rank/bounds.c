#include "rank/bounds.h"

#include <math.h>

/* A convex f is steepest at an end of the range. The caller's f is only known by its values, and
 * counts as Lipschitz if its slope has settled by the time t nears 0. */
static fdiv_status lipschitz_constant(fdiv_job *job, const fdiv_divergence *divergence, double top,
                                      double *constant, double *range)
{
    double t[] = {top, 0, 1e-7, 1e-6}, f[4], slopes[4];
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, 4, f, slopes));
    double at_zero = fdiv_slope(divergence, 0);
    if (divergence->own)
        at_zero = fabs(slopes[2] - slopes[3]) < 1e-3 ? slopes[2] : INFINITY;
    *constant = fmax(fabs(at_zero), fabs(slopes[0]));
    *range = (f[0] + (top - 1) * f[1]) / top;
    return FDIV_OK;
}

/* McDiarmid's inequality: another row of P moves H by at most 2/N in sum, and so the plugin by
 * 2L/N; another row of Q moves every rank by at most 1/M, and so the plugin by 2LK/M. */
fdiv_status fdiv_bound_rank_error(fdiv_job *job, const fdiv_divergence *divergence, size_t order,
                                  const size_t rows[FDIV_SIDES], double risk,
                                  fdiv_rank_bounds *bounds)
{
    double k = (double)order, n = (double)rows[FDIV_P], m = (double)rows[FDIV_Q], constant = 0,
           range = 0;
    FDIV_TRY(lipschitz_constant(job, divergence, k + 1, &constant, &range));
    bounds->lipschitz = constant;
    bounds->mean_error = constant * (k + 1) * sqrt(2 * M_PI) * (1 / sqrt(n) + 1 / sqrt(m));
    bounds->deviation = constant * sqrt(2 * log(2 / risk) * (1 / n + k * k / m));
    bounds->vacuous = bounds->mean_error + bounds->deviation >= range;
    return FDIV_OK;
}
