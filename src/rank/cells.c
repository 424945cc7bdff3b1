#include "rank/cells.h"

#include "kernels/dispatch.h"

fdiv_status fdiv_cells_new(fdiv_job *job, size_t capacity, fdiv_cells *cells)
{
    size_t room = capacity + 1 + FDIV_MAX_LANES;
    double *both = FDIV_NEW(job, double, FDIV_SIDES *room);
    if (!both)
        return FDIV_NO_MEMORY;
    *cells = (fdiv_cells){.before = {both, both + room}};
    return FDIV_OK;
}

bool fdiv_cells_agree(const fdiv_cells *cells)
{
    double p_rows = fdiv_cells_rows(cells, FDIV_P), q_rows = fdiv_cells_rows(cells, FDIV_Q);
    for (size_t c = 1; c < cells->count; c++)
        if (cells->before[FDIV_P][c] * q_rows != cells->before[FDIV_Q][c] * p_rows)
            return false;
    return true;
}

static size_t skip_equal(const double *sorted, size_t count, size_t at, double value)
{
    while (at < count && sorted[at] == value)
        at++;
    return at;
}

void fdiv_cells_merge(double *const sorted[FDIV_SIDES], const size_t counts[FDIV_SIDES],
                      fdiv_cells *cells, double *tops)
{
    const double *p = sorted[FDIV_P], *q = sorted[FDIV_Q];
    size_t p_count = counts[FDIV_P], q_count = counts[FDIV_Q], i = 0, j = 0, c = 0;
    while (i < p_count || j < q_count) {
        double least = j == q_count || (i < p_count && p[i] < q[j]) ? p[i] : q[j];
        i = skip_equal(p, p_count, i, least);
        j = skip_equal(q, q_count, j, least);
        if (tops)
            tops[c] = least;
        c++;
        cells->before[FDIV_P][c] = (double)i;
        cells->before[FDIV_Q][c] = (double)j;
    }
    cells->count = c;
}

size_t fdiv_count_below(const double *ascending, size_t count, double x)
{
    if (count == 0)
        return 0;
    size_t below = 0;
    for (; count > 1; count -= count / 2)
        below += ascending[below + count / 2 - 1] >= x ? 0 : count / 2;
    return below + !(ascending[below] >= x);
}
