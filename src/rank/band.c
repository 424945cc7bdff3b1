#include "rank/band.h"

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
} funnel;

/* Whether `probe` lies on the line through `from` and `to`, or beyond it: above, for the floor. */
static bool is_outside(int side, point from, point to, point probe)
{
    double above = (probe.y - from.y) * (to.x - from.x) - (to.y - from.y) * (probe.x - from.x);
    return side == FLOOR ? above >= 0 : above <= 0;
}

static void fix_edge(funnel *string, int side)
{
    point from = *string->chain[side]++, to = *string->chain[side];
    string->length[side]--;
    double slope = (to.y - from.y) / (to.x - from.x);
    for (int n = (int)from.x; n < (int)to.x; n++)
        string->slopes[n] = slope > 0 ? slope : 0;
}

static void extend(funnel *string, int side, point next)
{
    point *own = string->chain[side];
    size_t length = string->length[side];
    while (length > 1 && is_outside(side, own[length - 2], own[length - 1], next))
        length--;
    while (length == 1 && string->length[!side] > 1 && string->chain[!side][1].x < next.x &&
           is_outside(side, string->chain[!side][0], string->chain[!side][1], next)) {
        fix_edge(string, !side);
        own[0] = string->chain[!side][0];
    }
    own[length] = next;
    string->length[side] = length + 1;
}

/* The slopes of the shortest path from (0, 0) that is between floor[n] and ceiling[n] at n + 1. */
static void pull_taut(const double *floor, const double *ceiling, size_t count, point *scratch,
                      double *slopes)
{
    funnel string = {{scratch, scratch + count + 1}, {1, 1}, slopes};
    string.chain[FLOOR][0] = string.chain[CEILING][0] = (point){0, 0};
    for (size_t n = 0; n < count; n++) {
        extend(&string, CEILING, (point){(double)(n + 1), ceiling[n]});
        extend(&string, FLOOR, (point){(double)(n + 1), floor[n]});
    }
    while (string.length[FLOOR] > 1)
        fix_edge(&string, FLOOR);
}

void fdiv_least_histogram(const fdiv_basis *basis, const fdiv_histogram *cells,
                          const double *observed, const double rows[FDIV_SIDES], double risk,
                          double *ratios, double *scratch)
{
    size_t bins = basis->order + 1;
    double slack[FDIV_SIDES], total = (double)bins, *floor = scratch,
                              *ceiling = scratch + basis->room;
    for (int side = 0; side < FDIV_SIDES; side++)
        slack[side] = sqrt(log(4 / risk) / (2 * rows[side])) + cells->quantisation_error;
    /* A limit that cannot cross the straight line is left wide open, which is safe and free. */
    double lead = 0, most = 0, least = 0;
    for (size_t n = 0; n < bins; n++) {
        lead += observed[n] - 1;
        most = lead > most ? lead : most;
        least = lead < least ? lead : least;
    }
    memset(scratch, 0, 2 * basis->room * sizeof *scratch);
    if (most > slack[FDIV_P] * total) /* ranks could be higher, and a share of P at the very top */
        fdiv_shifted_histogram(basis, cells, slack[FDIV_Q], floor);
    if (-least > slack[FDIV_P] * total)
        fdiv_shifted_histogram(basis, cells, -slack[FDIV_Q], ceiling);
    double below = -slack[FDIV_P] * total, above = (1 + slack[FDIV_P]) * total;
    for (size_t n = 0; n < bins; n++) {
        double ratio = ceiling[bins - 1 - n];
        floor[n] = below += floor[n];
        ceiling[bins - 1 - n] = above;
        above -= ratio;
    }
    floor[bins - 1] = ceiling[bins - 1] = total;
    pull_taut(floor, ceiling, bins, (point *)(ceiling + basis->room), ratios);
}
