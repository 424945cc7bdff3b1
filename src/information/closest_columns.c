#include "information/reduction.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "data/subsample.h"

/* A column on the subsample: its rows in order, ties and missing values as they stand, and their
 * mid-ranks. */
typedef struct {
    uint32_t *order;
    float *ranks;
    double spread; /* the mean distance between two rows' ranks */
} ranked;

static fdiv_status rank_column(fdiv_job *job, fdiv_values column, fdiv_rows rows, double *values,
                               ranked *it)
{
    size_t count = rows.count;
    *it = (ranked){FDIV_NEW(job, uint32_t, count), FDIV_NEW(job, float, count), 0};
    for (size_t i = 0; i < count; i++) {
        double value = fdiv_value_at(column, rows, i);
        values[i] =
            isnan(value) ? INFINITY : (float)value; /* floats take half the passes to sort */
        it->order[i] = (uint32_t)i;
    }
    FDIV_TRY(fdiv_sort_by_key(job, values, it->order, count));
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[it->order[end]] == values[it->order[first]])
            end++;
        for (size_t i = first; i < end; i++) {
            it->ranks[it->order[i]] = (float)(first + end) / 2;
            it->spread += (double)(first + end) * ((double)(2 * i + 1) - (double)count);
        }
    }
    it->spread /= (double)count * (double)(count - 1);
    return FDIV_OK;
}

static double rank_correlation(const ranked *x, const ranked *y, size_t count)
{
    float steps[4] = {0};
    for (size_t i = 1; i < count; i++)
        steps[i % 4] += fabsf(y->ranks[x->order[i]] - y->ranks[x->order[i - 1]]);
    double mean = (steps[0] + steps[1] + steps[2] + steps[3]) / (double)(count - 1);
    return y->spread > 0 ? 1 - mean / y->spread : 0;
}

fdiv_status fdiv_closest_columns(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                                 size_t columns[FDIV_VARIABLES], double *nats)
{
    enum { MOST_ROWS = 4096, MOST_PAIRS_A_COLUMN = 32 };
    const fdiv_table *table = &paired->side[FDIV_P];
    size_t width = paired->width, pairs = x_width * (width - x_width);
    size_t count = fdiv_min(table->rows, MOST_ROWS);
    count = fdiv_min(count, count * MOST_PAIRS_A_COLUMN * width / pairs);
    *nats = 0;
    if (count < 32)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    uint32_t *picks = NULL;
    FDIV_TRY(fdiv_random_order(job, "closest columns", 0, table->rows, count, &picks));
    ranked *all = FDIV_NEW(job, ranked, width);
    double *values = FDIV_NEW(job, double, count);
    for (size_t j = 0; j < width; j++)
        FDIV_TRY(rank_column(job, table->values[j], (fdiv_rows){picks, 0, count}, values, &all[j]));
    double most =
        sqrt(2 * log(200 * (double)pairs) / (double)count); /* its variance is under 1/n */
    for (size_t x = 0; x < x_width; x++) {
        for (size_t y = x_width; y < width; y++) {
            double xi = fmax(rank_correlation(all + x, all + y, count),
                             rank_correlation(all + y, all + x, count));
            if (xi > most) {
                most = xi, columns[FDIV_X] = x, columns[FDIV_Y] = y;
                *nats = -log1p(-fmin(xi, 0.9999));
            }
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
