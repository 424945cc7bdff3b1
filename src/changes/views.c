#include "changes/views.h"

#include "base/numeric.h"
#include "base/random.h"
#include "data/subsample.h"
#include "features/map.h"
#include "features/pca.h"
#include "inference/tuning.h"
#include "kernels/product.h"

enum {
    TILE = 512,
    TRIED_ROWS = 512,
    FITTED_ROWS = 8192,
    MOST_RESIDUALS = 96,
    MOST_COMPONENTS = 12
};

/* The views that are linear in the scores: the residuals, the components, and the mean. */
typedef struct {
    size_t width, residuals, count;
    float *weights; /* [count][width] */
} linear_views;

static fdiv_status fit_linear(fdiv_job *job, const fdiv_pair *numbers, const fdiv_feature_map *map,
                              linear_views *linear)
{
    size_t width = numbers->width;
    fdiv_rows rows;
    FDIV_TRY(fdiv_stratified_rows(job, numbers->side[FDIV_P].rows, FITTED_ROWS, &rows));
    fdiv_pca_sample sample = {
        .pitch = fdiv_odd_pitch(rows.count), .width = width, .rows = rows.count};
    sample.at = FDIV_NEW(job, float, map->features *sample.pitch);
    fdiv_map_rows(map, &numbers->side[FDIV_P], rows, sample.at, sample.pitch);
    fdiv_pca pca;
    bool is_narrow = width <= MOST_RESIDUALS;
    FDIV_TRY(is_narrow ? fdiv_pca_all(job, sample, &pca)
                       : fdiv_pca_leading(job, sample, MOST_COMPONENTS, &pca));
    size_t residuals = is_narrow ? width : 0, components = fdiv_min(pca.count, MOST_COMPONENTS);
    *linear = (linear_views){width, residuals, residuals + components + 1, NULL};
    float *out = linear->weights = FDIV_NEW(job, float, linear->count *width);
    for (size_t j = 0; j < residuals; j++, out += width)
        for (size_t k = 0; k < pca.count; k++) {
            const double *axis = pca.axes + k * width;
            double factor = axis[j] / (fmax(pca.variances[k], 0) + FDIV_TUNED(changes_ridge));
            for (size_t i = 0; i < width; i++)
                out[i] += (float)(factor * axis[i]);
        }
    for (size_t i = 0; i < (components + 1) * width; i++)
        out[i] = i < components * width ? (float)pca.axes[i] : 1 / (float)width;
    return FDIV_OK;
}

/* `out` gets the linear views and then the distance, which is Euclid's without residuals. */
static fdiv_status project(fdiv_job *job, const fdiv_table *table, const fdiv_feature_map *map,
                           const linear_views *linear, float *out, size_t pitch)
{
    float *scores = FDIV_NEW(job, float, map->features *TILE);
    for (size_t first = 0; first < table->rows; first += TILE, out += TILE) {
        fdiv_rows rows = fdiv_rows_from(fdiv_all_rows(table->rows), first, TILE);
        fdiv_map_rows(map, table, rows, scores, TILE);
        fdiv_product_kernels_for(job->isa)->multiply(
            &(fdiv_product){linear->count, linear->width, fdiv_round_up(rows.count, FDIV_MAX_LANES),
                            linear->weights, linear->width, 1, scores, TILE, out, pitch});
        float *distances = out + linear->count * pitch;
        for (size_t j = 0; j < linear->width; j++) {
            const float *z = scores + j * TILE, *weighted = linear->residuals ? out + j * pitch : z;
            for (size_t i = 0; i < rows.count; i++)
                distances[i] += z[i] * weighted[i];
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_values as_values(const float *values)
{
    return (fdiv_values){(const char *)values, sizeof *values, FDIV_FLOAT32};
}

static fdiv_status add_joint_views(fdiv_job *job, const fdiv_pair *pair, fdiv_scaling scaling,
                                   fdiv_row_views *views)
{
    bool *is_number = FDIV_NEW(job, bool, pair->width);
    for (size_t j = 0; j < pair->width; j++)
        is_number[j] = !pair->columns[j].labels;
    fdiv_pair numbers;
    FDIV_TRY(fdiv_pair_select(job, pair, is_number, &numbers));
    if (numbers.width < 2 ||
        (numbers.width > MOST_RESIDUALS && scaling != FDIV_SCALE_NORMAL_SCORES))
        return FDIV_OK;
    fdiv_feature_map map;
    linear_views linear;
    FDIV_TRY(fdiv_feature_map_fit(job, &numbers,
                                  (fdiv_map_settings){scaling, .numbers_first = true}, &map));
    FDIV_TRY(fit_linear(job, &numbers, &map, &linear));
    size_t pitch = fdiv_odd_pitch(pair->side[FDIV_P].rows);
    float *values = FDIV_NEW(job, float, (linear.count + 1) * pitch);
    FDIV_TRY(project(job, &numbers.side[FDIV_P], &map, &linear, values, pitch));
    fdiv_row_view *residual = views->items + views->count;
    size_t kept = scaling == FDIV_SCALE_NORMAL_SCORES ? linear.count + 1 : linear.residuals;
    for (size_t k = 0; k < kept; k++)
        views->items[views->count++] =
            (fdiv_row_view){as_values(values + k * pitch), FDIV_NO_COLUMN, .is_joint = true};
    for (size_t j = 0; linear.residuals && j < pair->width; j++)
        if (is_number[j])
            residual++->column = j;
    return FDIV_OK;
}

/* Tukey's fences, on the deciles. A wide gap among the values is a fence too. Returns whether such
 * a gap has many values on either side, and is not merely one between two atoms. */
static bool find_fences(fdiv_sorted sorted, double fences[2])
{
    double low = fdiv_quantile(sorted, 0.1), high = fdiv_quantile(sorted, 0.9),
           median = fdiv_quantile(sorted, 0.5);
    bool parts_values = false;
    fences[0] = low - FDIV_TUNED(changes_fence) * (high - low);
    fences[1] = high + FDIV_TUNED(changes_fence) * (high - low);
    for (const double *x = sorted.values; x + 1 < sorted.values + sorted.count; x++) {
        if (!(x[1] - x[0] > FDIV_TUNED(changes_gap) * (high - low)))
            continue;
        parts_values |= x >= sorted.values + 3 && x + 4 < sorted.values + sorted.count &&
                        (x[-1] < x[0] || x[1] < x[2]);
        if (x[0] < median)
            fences[0] = fmax(fences[0], x[0] / 2 + x[1] / 2);
        else
            fences[1] = fmin(fences[1], x[0] / 2 + x[1] / 2);
    }
    return parts_values;
}

/* Whether most rows are far nearer to the next than to one elsewhere in the table. */
static bool is_slow(const double *x, size_t rows)
{
    size_t tried = fdiv_min(rows - 1, TRIED_ROWS), nearer = 0, further = 0;
    for (size_t k = 0; k < tried; k++) {
        size_t i = k * (rows - 1) / tried;
        double near = fabs(x[i + 1] - x[i]), far = fabs(x[fdiv_mix(k) % rows] - x[i]);
        nearer += near < far;
        further += near > far;
    }
    return nearer > 3 * further + 8;
}

static fdiv_status add_own_views(fdiv_job *job, const fdiv_table *table, size_t column,
                                 double *scratch, fdiv_row_views *views)
{
    const double *x = fdiv_values_read(table->values[column], fdiv_all_rows(table->rows), scratch);
    double fences[2];
    bool has_gap =
        find_fences(fdiv_sort_few(x, table->rows, TRIED_ROWS, (double[2 * TRIED_ROWS]){0}), fences);
    bool has_steps = is_slow(x, table->rows);
    if (!has_gap && !has_steps)
        return FDIV_OK;
    float *outside = FDIV_NEW(job, float, table->rows);
    for (size_t i = 0; i < table->rows; i++)
        outside[i] = isnan(x[i]) ? NAN : (float)((x[i] > fences[1]) - (x[i] < fences[0]));
    views->items[views->count++] = (fdiv_row_view){as_values(outside), .column = column};
    if (!has_steps)
        return FDIV_OK;
    float *steps = FDIV_NEW(job, float, table->rows);
    for (size_t i = 0; i < table->rows; i++)
        steps[i] = (float)fabs(x[i] - x[i ? i - 1 : 1]);
    views->items[views->count++] = (fdiv_row_view){as_values(steps), column, .is_steps = true};
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_make_views(fdiv_job *job, const fdiv_pair *pair, fdiv_row_views *views)
{
    const fdiv_table *table = &pair->side[FDIV_P];
    double *scratch = FDIV_NEW(job, double, table->rows);
    views->items =
        FDIV_NEW(job, fdiv_row_view, 3 * pair->width + 2 * MOST_RESIDUALS + MOST_COMPONENTS + 2);
    views->count = pair->width;
    for (size_t j = 0; j < pair->width; j++) {
        views->items[j] = (fdiv_row_view){table->values[j], .column = j};
        FDIV_TRY(pair->columns[j].labels ? FDIV_OK : add_own_views(job, table, j, scratch, views));
    }
    FDIV_TRY(add_joint_views(job, pair, FDIV_SCALE_NORMAL_SCORES, views));
    return add_joint_views(job, pair, FDIV_SCALE_ROBUST, views);
}
