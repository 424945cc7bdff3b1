#include "ratio/distances.h"

#include "base/algebra.h"
#include "base/random.h"
#include "data/sorted.h"
#include "data/weighted_rows.h"
#include "features/latent.h"

enum { most_columns = 64, most_rows = 4096, rows_a_column = 4 };

typedef struct {
    size_t width, columns[most_columns];
    fdiv_location_scale scales[most_columns];
    float mean[most_columns], whitening[most_columns * (most_columns + 1) / 2];
} metric;

static void standardise(const metric *it, const fdiv_table *table, fdiv_rows rows, fdiv_latent out)
{
    for (size_t k = 0; k < it->width; k++)
        for (size_t i = 0; i < rows.count; i++) {
            double x = fdiv_value_at(table->values[it->columns[k]], rows, i);
            fdiv_latent_column(out, k)[i] =
                isfinite(x) ? fdiv_to_latent((x - it->scales[k].centre) / it->scales[k].scale) : 0;
        }
}

/* Columns in which most values tie are left out. */
static fdiv_status choose_columns(fdiv_job *job, const fdiv_pair *pair, int side, fdiv_rows rows,
                                  metric *it)
{
    enum { most_sorted = 256 };
    double *values = FDIV_NEW(job, double, rows.count), room[2 * most_sorted];
    for (size_t j = 0; j < pair->width; j++) {
        if (pair->columns[j].labels)
            continue;
        if (it->width == most_columns) {
            it->width = 0;
            break;
        }
        fdiv_values_copy(pair->side[side].values[j], rows, values);
        it->scales[it->width] =
            fdiv_robust_scale(fdiv_sort_few(values, rows.count, most_sorted, room));
        it->columns[it->width] = j;
        it->width += isnormal(it->scales[it->width].scale) != 0;
    }
    return FDIV_OK;
}

static fdiv_status fit_whitening(fdiv_job *job, const fdiv_table *table, fdiv_rows rows, metric *it)
{
    const double ridge = 1e-4; /* an exact relation would leave only rounding */
    fdiv_latent sample;
    fdiv_latent_moments moments;
    FDIV_TRY(fdiv_latent_new(job, it->width, rows.count, &sample));
    standardise(it, table, rows, sample);
    float *weights = FDIV_NEW(job, float, sample.count);
    for (size_t i = 0; i < rows.count; i++)
        weights[i] = 1;
    FDIV_TRY(fdiv_robust_weights(job, sample, weights, &weights));
    FDIV_TRY(fdiv_moments_of(job, sample, weights, &moments));
    for (size_t k = 0; k < it->width; k++) {
        moments.covariance[k * (it->width + 1)] += ridge;
        it->mean[k] = (float)moments.mean[k];
    }
    fdiv_whiten(moments.covariance, it->width);
    for (size_t k = 0, cell = 0; k < it->width; k++)
        for (size_t j = 0; j <= k; j++)
            it->whitening[cell++] = (float)moments.covariance[k * it->width + j];
    return FDIV_OK;
}

fdiv_status fdiv_distances_from(fdiv_job *job, const fdiv_pair *pair, int side,
                                double *distances[FDIV_SIDES])
{
    const fdiv_table *own = &pair->side[side];
    fdiv_rows usable;
    FDIV_TRY(fdiv_rows_with_weight(job, &pair->units.side[side], own->rows, &usable));
    size_t count = fdiv_min(usable.count, most_rows);
    uint32_t *picks = FDIV_NEW(job, uint32_t, count);
    fdiv_random random = fdiv_random_stream(job->seed, "distances", (uint64_t)side);
    fdiv_random_stratified(&random, usable.count, picks, count);
    for (size_t i = 0; i < count; i++)
        picks[i] = (uint32_t)fdiv_row_of(usable, picks[i]);
    metric *it = FDIV_NEW(job, metric, 1);
    FDIV_TRY(choose_columns(job, pair, side, (fdiv_rows){picks, 0, count}, it));
    if (it->width < 2 || count < rows_a_column * it->width)
        return FDIV_OK;
    FDIV_TRY(fit_whitening(job, own, (fdiv_rows){picks, 0, count}, it));
    fdiv_latent tile;
    FDIV_TRY(fdiv_latent_new(job, it->width, FDIV_TILE, &tile));
    for (int s = 0; s < FDIV_SIDES; s++)
        for (size_t first = 0; first < pair->side[s].rows; first += FDIV_TILE) {
            fdiv_rows rows = fdiv_rows_from(fdiv_all_rows(pair->side[s].rows), first, FDIV_TILE);
            float squares[FDIV_TILE];
            standardise(it, &pair->side[s], rows, tile);
            fdiv_learning_kernels_for(job->isa)->distances(fdiv_latent_tile(tile), it->mean,
                                                           it->whitening, squares);
            for (size_t i = 0; i < rows.count; i++)
                distances[s][first + i] = sqrtf(squares[i]);
            FDIV_TRY(fdiv_advance(job, 0));
        }
    return FDIV_OK;
}
