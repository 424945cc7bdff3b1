#include "bins/histogram.h"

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

void fdiv_cells_drop_empty(fdiv_cells *cells, uint32_t *numbers)
{
    double *p = cells->before[FDIV_P], *q = cells->before[FDIV_Q];
    uint32_t kept = 0;
    for (size_t c = 0; c < cells->count; c++) {
        bool has_rows = p[c + 1] + q[c + 1] > p[c] + q[c];
        numbers[c] = kept;
        p[kept + 1] = p[c + 1];
        q[kept + 1] = q[c + 1];
        kept += has_rows;
    }
    cells->count = kept;
}

/* Which side comes next is a coin toss, so no branch depends on it. */
void fdiv_cells_merge(double *const sorted[FDIV_SIDES], const size_t counts[FDIV_SIDES], size_t run,
                      fdiv_cells *cells, double *tops)
{
    const double *p = sorted[FDIV_P], *q = sorted[FDIV_Q];
    double *before_p = cells->before[FDIV_P], *before_q = cells->before[FDIV_Q];
    ptrdiff_t i = 0, j = 0, c = 0, p_count = (ptrdiff_t)counts[FDIV_P],
              q_count = (ptrdiff_t)counts[FDIV_Q];
    size_t length = 0;
    for (int last = -1; i < p_count || j < q_count;) {
        double x = p[i], y = q[j];
        int kind = (y < x) | (i == p_count); /* the side of the least value, or 2 for a tie */
        double least = (double[]){x, y}[kind];
        i += !kind;
        j += kind;
        for (; p[i] == least; kind = 2)
            i++;
        for (; q[j] == least; kind = 2)
            j++;
        bool starts = (kind != last) | (kind == 2) | (length == run);
        length = (length & ((size_t)starts - 1)) + 1;
        last = kind;
        c += starts;
        before_p[c] = (double)i;
        before_q[c] = (double)j;
        if (tops)
            tops[c - 1] = least;
    }
    cells->count = (size_t)c;
    for (int side = 0; side < FDIV_SIDES; side++) /* kernels read the slack, which the sort used */
        memset(cells->before[side] + c + 1, 0, FDIV_MAX_LANES * sizeof(double));
}
