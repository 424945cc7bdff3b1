#include "density/prepare.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "density/dequantise.h"
#include "inference/tuning.h"

/* So few rows cannot show that a divergence is infinite, and would only upset a model. */
static size_t stray_rows(const fdiv_points *points)
{
    return (size_t)fdiv_clamp((double)points->count / 1000, 1, FDIV_TUNED(model_stray_rows));
}

/* Finds the range of the numbers, and gives what is no number a code far outside. */
static void encode(const fdiv_column *column, fdiv_tied_column *tied)
{
    double low = INFINITY, high = -INFINITY;
    for (const fdiv_points *side = tied->sides; side < tied->sides + tied->count; side++) {
        const double *x = fdiv_points_column(side, tied->column);
        for (size_t i = 0; i < side->count; i++)
            if (isfinite(x[i])) {
                low = x[i] < low ? x[i] : low;
                high = x[i] > high ? x[i] : high;
            }
    }
    if (low > high)
        low = high = 0;
    double scale = fmax(-low, high) > 0x1p900 ? 0x1p-120 : 1; /* leaves room for sums and codes */
    low *= scale;
    high *= scale;
    double far = 100 * (high > low ? high - low : fabs(low) + 1);
    for (const fdiv_points *side = tied->sides; side < tied->sides + tied->count; side++) {
        double *x = fdiv_points_column(side, tied->column);
        for (size_t i = 0; i < side->count; i++)
            if (!isfinite(x[i] *= scale))
                x[i] = isnan(x[i]) ? low - 2 * far : x[i] < 0 ? low - far : high + far;
    }
    tied->low = column->labels ? INFINITY : low;
    tied->high = high;
}

/* Takes the weight from the last few values of each end, if they lie far out from all others. */
static void mark_strays(fdiv_points *points, size_t j)
{
    enum { most_kept = 16 };
    const double *x = fdiv_points_column(points, j);
    size_t kept = fdiv_min(stray_rows(points), most_kept - 1) + 1;
    double room[2 * 256], median = fdiv_quantile(fdiv_sort_few(x, points->count, 255, room), 0.5);
    for (int sign = -1; sign <= 1; sign += 2) {
        double furthest[most_kept] = {0}; /* descending */
        for (size_t i = 0; i < points->count; i++)
            for (size_t k = kept; k-- > 0 && sign * (x[i] - median) > furthest[k];) {
                if (k + 1 < kept)
                    furthest[k + 1] = furthest[k];
                furthest[k] = sign * (x[i] - median);
            }
        double limit = FDIV_TUNED(model_stray_ratio) * furthest[kept - 1];
        for (size_t i = 0; limit > 0 && furthest[0] > limit && i < points->count; i++)
            points->weights[i] = sign * (x[i] - median) > limit ? 0 : points->weights[i];
    }
}

/* Whether the sum of the columns times `coefficients`, up to column `last`, is a constant. */
static bool is_constant(const fdiv_points *sides, size_t count, const double *coefficients,
                        size_t last, double tolerance)
{
    double low = INFINITY, high = -INFINITY;
    for (const fdiv_points *side = sides; side < sides + count; side++)
        for (size_t i = 0; i < side->count && !(high - low > tolerance); i++) {
            double sum = 0;
            for (size_t j = 0; j <= last; j++)
                sum += coefficients[j] != 0 ? coefficients[j] * fdiv_points_column(side, j)[i] : 0;
            low = fmin(low, sum);
            high = fmax(high, sum);
        }
    return high - low <= tolerance;
}

/* Marks each of the columns from `first` to `end - 1` that is a linear function of the earlier ones
 * on all sides. Gram-Schmidt on a few rows proposes the function, and all rows must confirm it. */
static fdiv_status find_redundant(fdiv_job *job, const fdiv_points *sides, size_t count,
                                  size_t first, size_t end, bool *is_redundant)
{
    const double rounding = 2e-5; /* of six digits, in standard deviations */
    fdiv_arena mark = job->arena;
    size_t each = fdiv_min(fdiv_min(sides->count, sides[count - 1].count), 2 * (end - first) + 256);
    size_t rows = count * each, width = end;
    double *basis = FDIV_NEW(job, double, width *rows), *maps = FDIV_NEW(job, double, width *width);
    for (size_t j = first; j < end; j++) {
        double *x = basis + j * rows, *map = maps + j * width;
        for (size_t i = 0; i < rows; i++)
            x[i] =
                fdiv_points_column(&sides[i / each], j)[i % each] - fdiv_points_column(sides, j)[0];
        double mean = fdiv_sum(x, rows) / (double)rows, largest = 0;
        for (size_t i = 0; i < rows; i++)
            largest = fmax(largest, fabs(x[i] -= mean));
        map[j] = isnormal(largest) ? 1 / largest : 1; /* so that no square overflows */
        for (size_t i = 0; i < rows; i++)
            x[i] *= map[j];
        double tolerance = rounding * sqrt(fdiv_dot(x, x, rows));
        for (size_t k = first; k < j; k++) {
            double along = fdiv_dot(x, basis + k * rows, rows);
            for (size_t i = 0; i < rows; i++)
                x[i] -= along * basis[k * rows + i];
            for (size_t i = first; i <= k; i++)
                map[i] -= along * maps[k * width + i];
        }
        double length = sqrt(fdiv_dot(x, x, rows)), scale = length > tolerance ? 1 / length : 0;
        is_redundant[j] =
            scale == 0 && is_constant(sides, count, map, j, 10 * tolerance / sqrt((double)rows));
        for (size_t i = 0; i < rows; i++)
            x[i] *= scale;
        for (size_t i = first; i <= j; i++)
            map[i] *= scale;
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Whether the first side has more rows with a combination of discrete values that the reference
 * lacks than new rows of the reference would have, by Good and Turing's estimate. */
static fdiv_status has_new_patterns(fdiv_job *job, const fdiv_points *sides,
                                    const uint64_t *patterns, bool *has_new)
{
    size_t own = sides[0].count, count = own + sides[1].count, repeats = 0, unseen = 0, single = 0;
    uint32_t *first = FDIV_NEW(job, uint32_t, 2 * count), *in_reference = first + count;
    FDIV_TRY(fdiv_match_hashes(job, patterns, count, first, &repeats));
    for (size_t i = own; i < count; i++)
        in_reference[first[i]]++;
    for (size_t i = 0; i < count; i++) {
        unseen += i < own && in_reference[first[i]] == 0;
        single += in_reference[i] == 1;
    }
    *has_new |= unseen > 3 * single * own / sides[1].count + stray_rows(sides);
    return FDIV_OK;
}

/* Where a column given the others is no wider than its cells, as a sum of counts is, the lattice
 * holds information that no smooth model sees. This sums the squared shares of the jitter in the
 * columns' conditional variances, beyond those in their own. */
static fdiv_status measure_coarseness(fdiv_job *job, const fdiv_points *points,
                                      const double *jitters, double *coarseness)
{
    size_t width = points->width;
    fdiv_arena mark = job->arena;
    fdiv_location_scale *scales = FDIV_NEW(job, fdiv_location_scale, width);
    fdiv_latent rows;
    fdiv_latent_moments moments;
    fdiv_points_scales(points, scales);
    FDIV_TRY(fdiv_standardise(job, points, scales, &rows));
    FDIV_TRY(fdiv_moments_of(job, rows, points->weights, &moments));
    double *matrix = moments.covariance, *variances = moments.mean;
    for (size_t j = 0; j < width; j++)
        variances[j] = matrix[j * width + j];
    fdiv_whiten(matrix, width);
    for (size_t j = 0; j < width; j++) {
        double precision = 0, jitter = jitters[j] / scales[j].scale / scales[j].scale;
        for (size_t i = j; i < width; i++)
            precision += fdiv_square(matrix[i * width + j]);
        *coarseness += fdiv_square(fmin(fmax(jitter * (precision - 1 / variances[j]), 0), 1));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_prepare_points(fdiv_job *job, const fdiv_column *columns, size_t x_width,
                                fdiv_points *sides, size_t count, fdiv_prepared *prepared)
{
    size_t width = sides->width, kept = 0;
    fdiv_tied_column *tied = FDIV_NEW(job, fdiv_tied_column, width);
    bool *is_redundant = FDIV_NEW(job, bool, width);
    uint64_t *patterns = FDIV_NEW(job, uint64_t, sides->count + sides[count - 1].count);
    double *jitters = FDIV_NEW(job, double, width);
    *prepared = (fdiv_prepared){0};
    for (size_t j = 0; j < width; j++) {
        tied[j] = (fdiv_tied_column){sides, count, .column = j, .patterns = patterns};
        encode(&columns[j], &tied[j]);
        for (size_t s = 0; !columns[j].labels && s < count; s++)
            mark_strays(&sides[s], j);
    }
    for (size_t s = 0; s < count; s++) {
        size_t before = sides[s].count;
        fdiv_points_compact(&sides[s]);
        prepared->is_beyond |= before - sides[s].count > 1 + before / 100;
    }
    if (prepared->is_beyond)
        return FDIV_OK;
    FDIV_TRY(find_redundant(job, sides, count, 0, x_width, is_redundant));
    FDIV_TRY(find_redundant(job, sides, count, x_width, width, is_redundant));
    for (size_t j = 0; j < width && !prepared->is_beyond; j++) {
        if (is_redundant[j])
            continue;
        fdiv_dequantised found;
        FDIV_TRY(fdiv_dequantise(job, tied[j], &found));
        prepared->has_ties |= found.has_ties;
        prepared->is_beyond |= found.is_beyond;
        prepared->variance += found.variance;
        jitters[kept] = found.jitter;
        for (size_t s = 0; kept < j && s < count; s++)
            memcpy(fdiv_points_column(&sides[s], kept), fdiv_points_column(&sides[s], j),
                   sides[s].count * sizeof(double));
        prepared->x_width += j < x_width;
        kept++;
    }
    sides->width = sides[count - 1].width = kept;
    if (count > 1)
        FDIV_TRY(has_new_patterns(job, sides, patterns, &prepared->is_beyond));
    size_t before = sides->count, strays = stray_rows(sides);
    fdiv_points_compact(sides);
    prepared->is_beyond |= before - sides->count > strays;
    return prepared->has_ties && !prepared->is_beyond
               ? measure_coarseness(job, sides, jitters, &prepared->coarseness)
               : FDIV_OK;
}
