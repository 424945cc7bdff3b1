#include "rank/bounds.h"

#include "base/numeric.h"

enum { FLOOR, CEILING };

typedef struct {
    double x, y;
} point;

/* The string so far is fixed up to an apex. From there it could still follow either of two chains:
 * the hull of the floor, or that of the ceiling. Both start at the apex. */
typedef struct {
    point *chain[2];
    size_t length[2];
    double *slopes;
} taut_string;

/* Whether `tested` lies on the line through `from` and `to`, or beyond it: above, for the floor. */
static bool is_outside(int side, point from, point to, point tested)
{
    double above = (tested.y - from.y) * (to.x - from.x) - (to.y - from.y) * (tested.x - from.x);
    return side == FLOOR ? above >= 0 : above <= 0;
}

static void fix_segment(taut_string *string, int side)
{
    point from = *string->chain[side]++, to = *string->chain[side];
    string->length[side]--;
    double slope = (to.y - from.y) / (to.x - from.x);
    for (int n = (int)from.x; n < (int)to.x; n++)
        string->slopes[n] = slope > 0 ? slope : 0;
}

static void extend(taut_string *string, int side, point next)
{
    point *own = string->chain[side];
    size_t length = string->length[side];
    while (length > 1 && is_outside(side, own[length - 2], own[length - 1], next))
        length--;
    while (length == 1 && string->length[!side] > 1 && string->chain[!side][1].x < next.x &&
           is_outside(side, string->chain[!side][0], string->chain[!side][1], next)) {
        fix_segment(string, !side);
        own[0] = string->chain[!side][0];
    }
    own[length] = next;
    string->length[side] = length + 1;
}

/* The slopes of the shortest path from (0, 0) that is between floor[n] and ceiling[n] at n + 1.
 * It ends at (count, count). */
static void pull_taut(const double *floor, const double *ceiling, size_t count, point *scratch,
                      double *slopes)
{
    bool is_straight = true;
    for (size_t n = 0; n < count; n++) {
        is_straight &= floor[n] <= (double)(n + 1) && (double)(n + 1) <= ceiling[n];
        slopes[n] = 1;
    }
    if (is_straight)
        return;
    taut_string string = {{scratch, scratch + count + 1}, {1, 1}, slopes};
    string.chain[FLOOR][0] = string.chain[CEILING][0] = (point){0, 0};
    for (size_t n = 0; n < count; n++) {
        extend(&string, CEILING, (point){(double)(n + 1), ceiling[n]});
        extend(&string, FLOOR, (point){(double)(n + 1), floor[n]});
    }
    while (string.length[FLOOR] > 1)
        fix_segment(&string, FLOOR);
}

double fdiv_band_slack(const fdiv_side_units *units, double rows, double risk)
{
    double squares = units->mean_square_weight / (double)units->rows;
    return sqrt(log(4 / risk) / (2 * rows)) +
           (units->mean_square_weight > 1 ? 2 * sqrt(squares) : 0);
}

void fdiv_least_histogram(const fdiv_basis *basis, const fdiv_histogram *counts,
                          const double *observed, const double band[FDIV_SIDES], double *ratios,
                          double *scratch)
{
    size_t terms = basis->order + 1;
    double slack[FDIV_SIDES], total = (double)terms, *floor = scratch,
                              *ceiling = scratch + basis->room;
    for (int side = 0; side < FDIV_SIDES; side++)
        slack[side] = band[side] + counts->quantisation_error;
    /* A limit that cannot cross the straight line is left wide open, which is safe and free. */
    double lead = 0, most = 0, least = 0;
    for (size_t n = 0; n < terms; n++) {
        lead += observed[n] - 1;
        most = lead > most ? lead : most;
        least = lead < least ? lead : least;
    }
    memset(scratch, 0, 2 * basis->room * sizeof *scratch);
    if (most > slack[FDIV_P] * total) /* ranks could be higher, and a share of P at the very top */
        fdiv_shifted_histogram(basis, counts, slack[FDIV_Q], floor);
    if (-least > slack[FDIV_P] * total)
        fdiv_shifted_histogram(basis, counts, -slack[FDIV_Q], ceiling);
    double below = -slack[FDIV_P] * total, above = (1 + slack[FDIV_P]) * total;
    for (size_t n = 0; n < terms; n++) {
        double ratio = ceiling[terms - 1 - n];
        floor[n] = below += floor[n];
        ceiling[terms - 1 - n] = above;
        above -= ratio;
    }
    floor[terms - 1] = ceiling[terms - 1] = total;
    pull_taut(floor, ceiling, terms, (point *)(ceiling + basis->room), ratios);
}

fdiv_status fdiv_bound_rank_error(fdiv_job *job, const fdiv_divergence *divergence, size_t order,
                                  const fdiv_units *units, double risk, fdiv_rank_bounds *bounds)
{
    double k = (double)order, rows[FDIV_SIDES], mean_errors = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double kish = units->side[side].mean_square_weight;
        rows[side] = (double)units->side[side].rows / kish;
        mean_errors += (kish > 1 ? 4 : sqrt(M_PI / 2)) / sqrt(rows[side]);
    }
    /* A convex f is steepest at an end of the range. The caller's f is only known by its values,
     * and counts as Lipschitz if its slope has settled by the time t nears 0. */
    double t[] = {k + 1, 0, 1e-7, 1e-6}, f[4], slopes[4], at_zero = fdiv_slope(divergence, 0);
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, 4, f, slopes));
    if (divergence->own)
        at_zero = fabs(slopes[2] - slopes[3]) < 1e-3 ? slopes[2] : INFINITY;
    double constant = bounds->lipschitz = fmax(fabs(at_zero), fabs(slopes[0]));
    bounds->mean_error = constant * (k + 1) * 2 * mean_errors;
    bounds->deviation =
        constant * sqrt(2 * log(2 / risk) * (1 / rows[FDIV_P] + k * k / rows[FDIV_Q]));
    bounds->vacuous = bounds->mean_error + bounds->deviation >= (f[0] + k * f[1]) / (k + 1);
    return FDIV_OK;
}
