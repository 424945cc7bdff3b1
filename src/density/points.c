#include "density/points.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"
#include "data/subsample.h"
#include "data/weighted_rows.h"
#include "inference/variance.h"
#include "kernels/dispatch.h"

/* A random share of dependent rows is less dependent than all of them. */
static double design_effect_of_share(double design_effect, size_t taken, size_t rows)
{
    return 1 + (design_effect - 1) * (double)taken / (double)rows;
}

fdiv_status fdiv_points_read(fdiv_job *job, const fdiv_pair *pair, int side, size_t most,
                             fdiv_points *points)
{
    const fdiv_side_units *units = &pair->units.side[side];
    fdiv_rows usable;
    FDIV_TRY(fdiv_rows_with_weight(job, units, pair->side[side].rows, &usable));
    size_t count = fdiv_min(usable.count, most), pitch = fdiv_round_up(count, FDIV_MAX_LANES);
    *points = (fdiv_points){FDIV_NEW(job, double, pair->width *pitch),
                            pair->width,
                            count,
                            pitch,
                            FDIV_NEW(job, float, pitch),
                            FDIV_NEW(job, uint32_t, count),
                            design_effect_of_share(units->design_effect, count, usable.count)};
    fdiv_arena mark = job->arena;
    uint32_t *picks = NULL, *numbers = FDIV_NEW(job, uint32_t, pair->units.count), seen = 0;
    FDIV_TRY(fdiv_random_order(job, "points", (size_t)side, usable.count, count, &picks));
    for (size_t i = 0; i < count; i++) {
        picks[i] = (uint32_t)fdiv_row_of(usable, picks[i]);
        uint32_t *number = &numbers[fdiv_unit_of(units, picks[i])]; /* plus one */
        *number = *number ? *number : ++seen;
        points->units[i] = *number - 1;
        points->weights[i] =
            (float)(fdiv_effective_weight(units, picks[i]) / points->design_effect);
    }
    enum { at_once = 64 }; /* so that a table stored row by row is read from the cache */
    for (size_t first = 0; first < count; first += at_once) {
        fdiv_rows rows = fdiv_rows_from((fdiv_rows){picks, 0, count}, first, at_once);
        for (size_t j = 0; j < pair->width; j++)
            fdiv_values_copy(pair->side[side].values[j], rows,
                             fdiv_points_column(points, j) + first);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_points_head(fdiv_job *job, const fdiv_points *points, size_t most,
                             fdiv_points *head)
{
    *head = *points;
    head->count = fdiv_min(points->count, most);
    head->design_effect = design_effect_of_share(points->design_effect, head->count, points->count);
    head->weights = FDIV_NEW(job, float, points->pitch);
    for (size_t i = 0; i < head->count; i++)
        head->weights[i] =
            points->weights[i] * (float)(points->design_effect / head->design_effect);
    return FDIV_OK;
}

fdiv_status fdiv_points_half(fdiv_job *job, const fdiv_points *points, size_t index,
                             fdiv_points *half)
{
    uint64_t key = fdiv_random_stream(job->seed, "halves", index / 2).state;
    *half = *points;
    half->weights = FDIV_NEW(job, float, points->pitch);
    for (size_t i = 0; i < points->count; i++) {
        uint32_t unit = points->units[i]; /* of each two units, a half has one */
        half->weights[i] = (fdiv_mix(key + unit / 2) + unit + index) % 2 ? points->weights[i] : 0;
    }
    return FDIV_OK;
}

void fdiv_points_compact(fdiv_points *points)
{
    for (size_t i = points->count; i-- > 0;) {
        if (points->weights[i] > 0)
            continue;
        size_t last = --points->count;
        for (size_t j = 0; j < points->width; j++)
            fdiv_points_column(points, j)[i] = fdiv_points_column(points, j)[last];
        points->units[i] = points->units[last];
        points->weights[i] = points->weights[last];
        points->weights[last] = 0;
    }
}

void fdiv_points_scales(const fdiv_points *points, fdiv_location_scale *scales)
{
    enum { most = 512 };
    for (size_t j = 0; j < points->width; j++) {
        double room[2 * most];
        scales[j] = fdiv_robust_scale(
            fdiv_sort_few(fdiv_points_column(points, j), points->count, most, room));
        scales[j].scale = scales[j].scale > 0 ? scales[j].scale : 1;
    }
}

double fdiv_points_rows(const fdiv_points *points)
{
    double rows = 0;
    for (size_t i = 0; i < points->count; i++)
        rows += points->weights[i];
    return rows;
}

size_t fdiv_points_units(const fdiv_points *points)
{
    size_t units = 0;
    for (size_t i = 0; i < points->count; i++)
        units = fdiv_max(units, points->units[i] + 1);
    return units;
}

/* Unequal weights are resampled systematically. */
fdiv_status fdiv_distribution_of(fdiv_job *job, fdiv_weighted numbers, fdiv_distribution *found)
{
    const double *values = numbers.values;
    const float *weights = numbers.weights;
    size_t count = numbers.count;
    double *sorted = FDIV_NEW(job, double, count + 1), rows = 0;
    fdiv_arena mark = job->arena;
    uint32_t *order = FDIV_NEW(job, uint32_t, count + 1);
    size_t kept = 0;
    bool are_equal = true;
    for (size_t i = 0; i < count; i++)
        if (weights[i] > 0) {
            order[kept] = (uint32_t)i;
            sorted[kept++] = values[i];
            rows += weights[i];
            are_equal &= weights[i] == weights[order[0]];
        }
    *found = (fdiv_distribution){{sorted, kept}, rows};
    if (are_equal) {
        FDIV_TRY(fdiv_sort_in_job(job, sorted, kept, FDIV_NEW(job, double, kept + 1)));
    } else {
        FDIV_TRY(fdiv_sort_by_key(job, values, order, kept));
        double below = weights[order[0]];
        for (size_t i = 0, at = 0; i < kept; i++) {
            while (at + 1 < kept && below < ((double)i + 0.5) / (double)kept * rows)
                below += weights[order[++at]];
            sorted[i] = values[order[at]];
        }
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_mean_of_terms(fdiv_job *job, const fdiv_points *points, const double *terms,
                               fdiv_points_mean *found)
{
    fdiv_arena mark = job->arena;
    size_t units = fdiv_points_units(points);
    double *sums = FDIV_NEW(job, double, units), rows = fdiv_points_rows(points), mean = 0;
    for (size_t i = 0; i < points->count; i++)
        mean += points->weights[i] / rows * terms[i];
    for (size_t i = 0; i < points->count; i++)
        sums[points->units[i]] += points->weights[i] / rows * (terms[i] - mean);
    fdiv_variance variance = fdiv_cluster_variance(sums, NULL, units);
    *found = (fdiv_points_mean){mean, variance.variance, fmin(variance.freedom, rows)};
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_standardise(fdiv_job *job, const fdiv_points *points,
                             const fdiv_location_scale *scales, fdiv_latent *rows)
{
    FDIV_TRY(fdiv_latent_new(job, points->width, points->count, rows));
    for (size_t j = 0; j < points->width; j++)
        for (size_t i = 0; i < points->count; i++)
            fdiv_latent_column(*rows, j)[i] = fdiv_to_latent(
                (fdiv_points_column(points, j)[i] - scales[j].centre) / scales[j].scale);
    return fdiv_advance(job, 0);
}
