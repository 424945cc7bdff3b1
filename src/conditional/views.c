#include "conditional/views.h"

#include "base/algebra.h"
#include "data/sorted.h"
#include "kernels/learning.h"

enum { MOST_ATOMS = 3 };

/* A function of the rows that is multiplied by others. */
typedef struct {
    const float *values;
    size_t column;
} factor;

typedef struct {
    factor *items;
    size_t count, numbers; /* the numbers come first */
} factors;

typedef struct {
    fdiv_covariance_test *test;
    const fdiv_pooled_sample *sample;
    factors given;     /* centred */
    factors residuals; /* of the other columns, given X */
} views;

static float bounded(float x, float limit)
{
    return x < -limit ? -limit : x > limit ? limit : x;
}

static float weighted_mean(const fdiv_pooled_sample *sample, const float *x, bool of_size)
{
    double sum = 0, total = 0;
    for (size_t i = 0; i < sample->rows; i++) {
        sum += sample->variance[i] * (of_size ? fabsf(x[i]) : x[i]);
        total += sample->variance[i];
    }
    return (float)(sum / total);
}

/* An indicator's products would rest on too few rows. */
static bool is_rare(const fdiv_pooled_sample *sample, const float *indicator)
{
    double share = weighted_mean(sample, indicator, false) / sample->map.indicator;
    return fmin(share, 1 - share) < FDIV_TUNED(given_rare_share);
}

/* Copies the numbers, and then the indicators that are not rare. Of two labels, one tells all. */
static fdiv_status list_factors(fdiv_job *job, const fdiv_pooled_sample *sample, bool is_given,
                                factors *listed, float **values)
{
    *listed = (factors){.items = FDIV_NEW(job, factor, sample->map.features)};
    for (int of_numbers = 1; of_numbers >= 0; of_numbers--) {
        for (size_t j = 0; j < sample->pair->width; j++) {
            const fdiv_column_map *column = &sample->map.column[j];
            if (sample->pair->columns[j].is_given != is_given)
                continue;
            for (size_t k = column->width == 2; k < fdiv_count_features(column); k++) {
                const float *x = fdiv_feature_in(sample, fdiv_nth_feature(column, k));
                bool is_number = k == 0 && !column->one_hot;
                if (of_numbers ? is_number : !is_number && !is_rare(sample, x))
                    listed->items[listed->count++] = (factor){x, j};
            }
        }
        listed->numbers = of_numbers ? listed->count : listed->numbers;
    }
    *values = FDIV_ALLOCATE(job, listed->count, sample->pitch * sizeof(float));
    for (size_t k = 0; k < listed->count; k++)
        listed->items[k].values = memcpy(*values + k * sample->pitch, listed->items[k].values,
                                         sample->rows * sizeof(float));
    return FDIV_OK;
}

static fdiv_status find_factors(fdiv_job *job, views *at)
{
    const fdiv_pooled_sample *sample = at->sample;
    float *x = NULL;
    FDIV_TRY(list_factors(job, sample, true, &at->given, &x));
    for (size_t k = 0; k < at->given.count; k++, x += sample->pitch) {
        float mean = weighted_mean(sample, x, false);
        for (size_t i = 0; i < sample->rows; i++)
            x[i] -= mean;
    }
    FDIV_TRY(list_factors(job, sample, false, &at->residuals, &x));
    for (size_t k = 0; k < at->residuals.count; k += FDIV_VIEWS_AT_ONCE) {
        fdiv_adjust(at->test->adjustment, x + k * sample->pitch,
                    fdiv_min(at->residuals.count - k, FDIV_VIEWS_AT_ONCE), NULL);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* A residual's location and spread, each as suits light tails and as suits heavy ones. */
static void view_residual(const views *at, factor residual, fdiv_view_family of_location,
                          fdiv_view_family of_spread)
{
    const float *x = residual.values, size = weighted_mean(at->sample, x, true) + 1e-30F;
    for (int kind = 0; kind < 4; kind++) {
        float *view =
            fdiv_covariance_add(at->test, kind < 2 ? of_location : of_spread, residual.column, 0);
        for (size_t i = 0; i < at->sample->rows; i++) {
            float z = (kind < 2 ? x[i] : fabsf(x[i])) / size;
            view[i] = kind == 0   ? bounded(z, 4)
                      : kind == 2 ? bounded(z * z, 16)
                                  : z / (fabsf(z) + 0.5F);
        }
    }
}

/* A triangular wave, with a period of 4. */
static float wave(float x)
{
    const float offset = 64; /* past every feature, at any frequency in use */
    float turns = (x + offset) / 4;
    return fabsf(turns - (float)(int)turns - 0.5F);
}

static void view_column(const views *at, size_t j)
{
    static const float frequencies[] = {1, 2.5F};
    const fdiv_pooled_sample *sample = at->sample;
    const fdiv_column_map *column = &sample->map.column[j];
    for (size_t k = !column->one_hot || column->width == 2; k < fdiv_count_features(column); k++)
        memcpy(fdiv_covariance_add(at->test,
                                   k < column->width ? FDIV_FAMILY_categories : FDIV_FAMILY_missing,
                                   j, 0),
               fdiv_feature_in(sample, fdiv_nth_feature(column, k)), sample->rows * sizeof(float));
    const float *x = fdiv_feature_in(sample, column->first);
    for (size_t k = 0; !column->one_hot && k < 2 * FDIV_COUNT(frequencies); k++) {
        float *view = fdiv_covariance_add(at->test, FDIV_FAMILY_shape, j, 0);
        for (size_t i = 0; i < sample->rows; i++)
            view[i] = wave(frequencies[k / 2] * x[i] + (float)(k % 2));
    }
}

static void view_range(const views *at, fdiv_view_family family, size_t j, double low, double high)
{
    float *view = fdiv_covariance_add(at->test, family, j, 0);
    for (size_t i = 0; i < at->sample->rows; i++) {
        double cell = fdiv_cell_in(at->sample, i, j);
        view[i] = cell >= low && cell <= high;
    }
}

/* A number's two tails and its commonest values, where a default or a stray value would stand. */
static fdiv_status view_values(fdiv_job *job, const views *at, size_t j)
{
    fdiv_arena mark = job->arena;
    fdiv_sorted sorted;
    FDIV_TRY(fdiv_sort_subsample(job, at->sample->pair, j, (size_t[]){2048, 2048}, &sorted));
    double tail = fmin(FDIV_TUNED(given_tail_rows) / (double)at->sample->rows + 0.002, 0.1);
    view_range(at, FDIV_FAMILY_tail, j, -INFINITY, fdiv_quantile(sorted, tail));
    view_range(at, FDIV_FAMILY_tail, j, fdiv_quantile(sorted, 1 - tail), INFINITY);
    size_t ties[MOST_ATOMS + 1] = {0}; /* descending */
    double atoms[MOST_ATOMS + 1] = {0};
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        size_t k = MOST_ATOMS;
        for (end = fdiv_end_of_ties(sorted, first); k > 0 && ties[k - 1] < end - first; k--) {
            ties[k] = ties[k - 1];
            atoms[k] = atoms[k - 1];
        }
        ties[k] = end - first;
        atoms[k] = sorted.values[first];
    }
    for (size_t k = 0; k < MOST_ATOMS && ties[k] >= 8; k++)
        view_range(at, FDIV_FAMILY_common_value, j, atoms[k], atoms[k]);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Each of some numbers less its linear prediction from the others, by the precision matrix. */
static fdiv_status view_fits(fdiv_job *job, const views *at, const factor *numbers, size_t count)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    const size_t pitch = at->sample->pitch;
    fdiv_arena mark = job->arena;
    double *matrix = FDIV_NEW(job, double, count *count);
    float *x = FDIV_NEW(job, float, pitch);
    for (size_t k = 0; k < count; k++) {
        memset(x, 0, pitch * sizeof *x);
        kernels->add_product(x, 1, numbers[k].values, at->sample->variance, pitch);
        for (size_t l = 0; l <= k; l++)
            matrix[k * count + l] = kernels->dot(x, numbers[l].values, pitch);
        matrix[k * count + k] = matrix[k * count + k] * (1 + 1e-4) + 1e-6;
    }
    fdiv_whiten(matrix, count);
    for (size_t k = 0; k < count; k++) {
        memset(x, 0, pitch * sizeof *x);
        for (size_t l = 0; l < count; l++) {
            double precision = 0;
            for (size_t i = fdiv_max(k, l); i < count; i++)
                precision += matrix[i * count + k] * matrix[i * count + l];
            kernels->add_multiple(x, (float)precision, numbers[l].values, pitch);
        }
        view_residual(at, (factor){x, numbers[k].column}, FDIV_FAMILY_fit, FDIV_FAMILY_fit);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* The second factor may be taken by its size, which finds a relation that bends. */
static void view_product(const views *at, fdiv_view_family family, factor a, factor b, bool by_size)
{
    float *view = fdiv_covariance_add(at->test, family, a.column, b.column);
    float centre = by_size ? weighted_mean(at->sample, b.values, true) : 0;
    for (size_t i = 0; i < at->sample->rows; i++)
        view[i] = bounded(a.values[i], 3) *
                  bounded(by_size ? fabsf(b.values[i]) - centre : b.values[i], 3);
}

static size_t most_products(const fdiv_pooled_sample *sample)
{
    return fdiv_max((size_t)FDIV_TUNED(given_product_cells) / sample->rows, 64);
}

size_t fdiv_most_views(const fdiv_pooled_sample *sample)
{
    const size_t of_a_number =
        14 + MOST_ATOMS; /* 4 of its residual, 4 of its fit, 4 waves, 2 tails */
    return (of_a_number + 1) * sample->map.features + 2 * most_products(sample);
}

/* Products are many, so a wide table has only those of its first factors. The critic sees all. */
static fdiv_status view_products(fdiv_job *job, const views *at)
{
    const factors *own = &at->residuals, *given = &at->given;
    size_t most = most_products(at->sample);
    size_t terms = given->count + given->numbers, count = 0;
    for (size_t t = 0; t < terms && count < most; t++)
        for (size_t k = 0; k < own->count && count < most; k++, count++) {
            bool by_size = t >= given->count;
            view_product(at, FDIV_FAMILY_relation, own->items[k], given->items[t % given->count],
                         by_size);
            FDIV_TRY(fdiv_advance(job, 0));
        }
    count = 0;
    for (size_t k = 1; k < own->count && count < most; k++)
        for (size_t l = 0; l < k; l++, count++) {
            if (own->items[l].column != own->items[k].column)
                view_product(at, FDIV_FAMILY_correlation, own->items[l], own->items[k], false);
            FDIV_TRY(fdiv_advance(job, 0));
        }
    return FDIV_OK;
}

fdiv_status fdiv_add_views(fdiv_job *job, fdiv_covariance_test *test)
{
    views at = {.test = test, .sample = test->adjustment->sample};
    FDIV_TRY(find_factors(job, &at));
    const factors *residuals = &at.residuals;
    for (size_t j = 0, k = 0; j < at.sample->pair->width; j++) {
        if (k < residuals->numbers && residuals->items[k].column == j) {
            view_residual(&at, residuals->items[k++], FDIV_FAMILY_location, FDIV_FAMILY_spread);
            FDIV_TRY(view_values(job, &at, j));
        }
        if (!at.sample->pair->columns[j].is_given)
            view_column(&at, j);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    size_t together =
        fdiv_min(128, (size_t)(at.sample->effective_rows / FDIV_TUNED(given_rows_per_term)));
    for (size_t k = 0; together > 1 && k + 1 < residuals->numbers; k += together)
        FDIV_TRY(
            view_fits(job, &at, residuals->items + k, fdiv_min(residuals->numbers - k, together)));
    return view_products(job, &at);
}
