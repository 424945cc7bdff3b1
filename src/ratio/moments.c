#include "ratio/moments.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "ratio/scores.h"

/* The moments of more numbers than this are counted, and not measured. */
enum { most_numbers = 24, most_area = (most_numbers + 1) * (most_numbers + 1) };

typedef struct {
    const fdiv_training_set *set;
    const fdiv_learning_kernels *kernels;
    fdiv_tile numbers, indicators;
    double mean[most_numbers], whitening[most_area]; /* of the pooled numbers */
    double *firsts, *seconds, rows; /* each indicator's pooled sum, and its sum of squares */
} pooled;

static size_t quadratic_terms(size_t numbers)
{
    return numbers * (numbers + 3) / 2;
}

/* From the first tile of each subfold, which has random rows of it. */
static void find_whitening(pooled *all)
{
    const double ridge = 0.02;
    size_t width = all->numbers.width;
    double sums[most_area] = {0};
    for (size_t s = 0; s < FDIV_SUBFOLDS; s++) {
        fdiv_tile tile = all->numbers;
        size_t first = all->set->starts[s];
        tile.count = all->set->starts[s + 1];
        tile = fdiv_tile_from(tile, first);
        float weight[FDIV_TILE];
        for (size_t i = 0; i < tile.count; i++)
            weight[i] = fabsf(all->set->side[first + i]);
        all->kernels->add_moments(tile, weight, sums);
    }
    fdiv_mean_and_covariance(sums, width, all->mean, all->whitening);
    for (size_t j = 0; j < width; j++)
        all->whitening[j * (width + 1)] = all->whitening[j * (width + 1)] * (1 + ridge) + 1e-6;
    fdiv_whiten(all->whitening, width);
}

/* Turns a difference of raw moments, as add_moments leaves it, into that of the whitened numbers'
 * means, products and squares, each of variance 1 for normal rows. */
static void standardise(const pooled *all, const double *sums, double *out)
{
    size_t width = all->numbers.width;
    const double *means = sums + width * (width + 1), *whitening = all->whitening;
    double centred[most_area], half[most_area];
    for (size_t i = 0; i < width; i++)
        for (size_t j = 0; j <= i; j++)
            centred[i * width + j] = centred[j * width + i] =
                sums[i * (width + 1) + j] - all->mean[i] * means[j] - all->mean[j] * means[i];
    for (size_t i = 0; i < width; i++) {
        *out++ = fdiv_dot(whitening + i * width, means, i + 1);
        for (size_t j = 0; j <= i; j++)
            half[j] = fdiv_dot(whitening + i * width, centred + j * width, i + 1);
        for (size_t j = 0; j <= i; j++)
            *out++ = fdiv_dot(whitening + j * width, half, j + 1) * (i == j ? M_SQRT1_2 : 1);
    }
}

/* Writes P's mean less Q's for each term; the indicators' come last, and are not yet scaled. */
static fdiv_status find_differences(fdiv_job *job, pooled *all, size_t subfold, double *out)
{
    const fdiv_training_set *set = all->set;
    const float of_p = (float)(1 / set->counts[subfold][FDIV_P]),
                of_q = (float)(1 / set->counts[subfold][FDIV_Q]);
    double sums[most_area] = {0}, *of_indicators = out + quadratic_terms(all->numbers.width);
    all->numbers.count = all->indicators.count = set->starts[subfold + 1];
    all->rows += set->counts[subfold][FDIV_P] + set->counts[subfold][FDIV_Q];
    for (size_t first = set->starts[subfold]; first < all->numbers.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(all->indicators, first);
        float signed_weight[FDIV_TILE], weight[FDIV_TILE], ones[FDIV_TILE];
        for (size_t i = 0; i < tile.count; i++) {
            float side = set->side[first + i];
            signed_weight[i] = side * (side > 0 ? of_p : of_q);
            weight[i] = fabsf(side);
            ones[i] = 1;
        }
        all->kernels->add_moments(fdiv_tile_from(all->numbers, first), signed_weight, sums);
        fdiv_logistic weights = {tile.count, .residual = signed_weight, .weight = weight};
        for (size_t j = 0; j < tile.width; j++) {
            fdiv_term_sums found =
                all->kernels->measure_term(&weights, fdiv_feature(tile, j), ones);
            of_indicators[j] += found.slope;
            all->firsts[j] += found.first;
            all->seconds[j] += found.second;
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    standardise(all, sums, out);
    return FDIV_OK;
}

/* Subfold s has the differences from `differences + s * size`, each of variance 1 / precisions[s]
 * for independent normal rows. The error is measured around their mean, which holds any signal. */
static void combine(double *differences, size_t size, const double *precisions, size_t count,
                    fdiv_moments *moments)
{
    double total = fdiv_sum(precisions, count), products = 0;
    double pairs = total * total - fdiv_dot(precisions, precisions, count);
    for (size_t k = 0; k < size; k++) {
        double sum = 0;
        for (size_t s = 0; s < count; s++) {
            sum += precisions[s] * differences[s * size + k];
            products -= fdiv_square(precisions[s] * differences[s * size + k]);
        }
        products += sum * sum;
        for (size_t s = 0; s < count; s++)
            differences[s * size + k] =
                (differences[s * size + k] - sum / total) * sqrt(precisions[s]);
    }
    double sum = 0, squares = 0, n = (double)count;
    for (size_t s = 0; s < count; s++)
        for (size_t t = 0; t < s; t++) {
            double product = fdiv_dot(differences + s * size, differences + t * size, size);
            sum += product;
            squares += product * product;
        }
    double variance = fmax(squares - 2 * sum * sum / (n * (n - 1)), 0) * 2 / (n * (n - 3));
    moments->kl = fabs(products / pairs) > FDIV_ROUNDING ? products / pairs / 2 : 0;
    moments->ideal_error = sqrt(moments->terms / pairs / 2);
    moments->error = sqrt(variance / pairs / 2);
}

fdiv_status fdiv_measure_moments(fdiv_job *job, const fdiv_training_set *set, fdiv_moments *moments)
{
    const fdiv_layout *layout = set->layout;
    size_t numbers = layout->numbers.count, width = numbers <= most_numbers ? numbers : 0;
    size_t quadratic = quadratic_terms(width), size = quadratic + layout->indicators.count;
    size_t counted =
        fdiv_min(quadratic_terms(numbers), quadratic_terms(most_numbers) + 2 * numbers);
    *moments =
        (fdiv_moments){.terms = (double)quadratic, .unmeasured = (double)(counted - quadratic)};
    for (size_t k = 0; k + layout->has_crossed_code < layout->codes.count; k++)
        moments->unmeasured += (double)layout->code_limits[k];
    fdiv_arena mark = job->arena;
    pooled all = {set, fdiv_learning_kernels_for(job->isa),
                  fdiv_tile_span(set->rows, (fdiv_span){layout->numbers.first, width}),
                  fdiv_tile_span(set->rows, layout->indicators),
                  .firsts = FDIV_NEW(job, double, 2 * size + 1)};
    all.seconds = all.firsts + size;
    find_whitening(&all);
    double *differences = FDIV_NEW(job, double, FDIV_SUBFOLDS *size + 1), precisions[FDIV_SUBFOLDS];
    size_t count = 0;
    for (size_t s = 0; s < FDIV_SUBFOLDS; s++) {
        double n = set->counts[s][FDIV_P], m = set->counts[s][FDIV_Q];
        if (n == 0 || m == 0)
            continue;
        FDIV_TRY(find_differences(job, &all, s, differences + count * size));
        precisions[count++] = n * m / (n + m);
    }
    /* As in Pearson's chi-square, a label with the share p is worth 1 - p terms. */
    for (size_t j = 0; j < layout->indicators.count; j++) {
        if (all.seconds[j] == 0)
            continue;
        moments->terms += fmax(1 - fdiv_square(all.firsts[j]) / all.seconds[j] / all.rows, 0);
        for (size_t s = 0; s < count; s++)
            differences[s * size + quadratic + j] *= sqrt(all.rows / all.seconds[j]);
    }
    if (count > 3 && moments->terms > 0.01)
        combine(differences, size, precisions, count, moments);
    else
        *moments = (fdiv_moments){.unmeasured = moments->unmeasured + moments->terms};
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
