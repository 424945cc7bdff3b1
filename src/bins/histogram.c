#include "bins/histogram.h"

#include "kernels/dispatch.h"

fdiv_status fdiv_histogram_new(fdiv_job *job, size_t capacity, fdiv_histogram *histogram)
{
    size_t room = capacity + 1 + FDIV_MAX_LANES;
    double *both = FDIV_NEW(job, double, FDIV_SIDES *room);
    *histogram = (fdiv_histogram){.before = {both, both + room}};
    return FDIV_OK;
}

bool fdiv_histogram_agree(const fdiv_histogram *histogram)
{
    double p_rows = fdiv_histogram_rows(histogram, FDIV_P),
           q_rows = fdiv_histogram_rows(histogram, FDIV_Q);
    for (size_t b = 1; b < histogram->count; b++)
        if (histogram->before[FDIV_P][b] * q_rows != histogram->before[FDIV_Q][b] * p_rows)
            return false;
    return true;
}

void fdiv_histogram_drop_empty(fdiv_histogram *histogram, uint32_t *numbers)
{
    double *p = histogram->before[FDIV_P], *q = histogram->before[FDIV_Q];
    uint32_t kept = 0;
    for (size_t b = 0; b < histogram->count; b++) {
        bool has_rows = p[b + 1] + q[b + 1] > p[b] + q[b];
        numbers[b] = kept;
        p[kept + 1] = p[b + 1];
        q[kept + 1] = q[b + 1];
        kept += has_rows;
    }
    histogram->count = kept;
}

/* Which side comes next is a coin toss, so no branch depends on it. */
void fdiv_histogram_merge(const fdiv_sorted sorted[FDIV_SIDES], size_t run,
                          fdiv_histogram *histogram, double *maxima)
{
    const double *p = sorted[FDIV_P].values, *q = sorted[FDIV_Q].values;
    double *before_p = histogram->before[FDIV_P], *before_q = histogram->before[FDIV_Q];
    ptrdiff_t i = 0, j = 0, b = 0, p_count = (ptrdiff_t)sorted[FDIV_P].count,
              q_count = (ptrdiff_t)sorted[FDIV_Q].count;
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
        b += starts;
        before_p[b] = (double)i;
        before_q[b] = (double)j;
        if (maxima)
            maxima[b - 1] = least;
    }
    histogram->count = (size_t)b;
    for (int side = 0; side < FDIV_SIDES; side++) /* kernels read the slack, which the sort used */
        memset(histogram->before[side] + b + 1, 0, FDIV_MAX_LANES * sizeof(double));
}
