/* The two scales that a column is regressed on. */
#include "information/regression.h"

#include "base/numeric.h"
#include "base/random.h"

/* Acklam's rational approximation, good to 1e-9, and ten times as fast as fdiv_normal_quantile. */
static double normal_quantile(double p)
{
    double q = p - 0.5, r = q * q;
    if (fabs(q) < 0.47575)
        return q *
               (((((-39.69683028665376 * r + 220.9460984245205) * r - 275.9285104469687) * r +
                  138.3577518672690) *
                     r -
                 30.66479806614716) *
                    r +
                2.506628277459239) /
               (((((-54.47609879822406 * r + 161.5858368580409) * r - 155.6989798598866) * r +
                  66.80131188771972) *
                     r -
                 13.28068155288572) *
                    r +
                1);
    r = sqrt(-2 * log(fmax(0.5 - fabs(q), 1e-12)));
    return copysign(
        (((((0.007784894002430293 * r + 0.3223964580411365) * r + 2.400758277161838) * r +
           2.549732539343734) *
              r -
          4.374664141464968) *
             r -
         2.938163982698783) /
            ((((0.007784695709041462 * r + 0.3224671290700398) * r + 2.445134137142996) * r +
              3.754408661907416) *
                 r +
             1),
        q);
}

fdiv_status fdiv_normal_scale(fdiv_job *job, const fdiv_fit_rows *rows, int variable,
                              const fdiv_axis *axis, fdiv_scale *scale)
{
    *scale = (fdiv_scale){axis, .of_code = FDIV_NEW(job, double, axis->codes->count)};
    if (axis->codes->are_labels || axis->ranked == 0)
        return FDIV_OK;
    double least = 0.25 / (double)rows->rows; /* for the values that no fitted row has */
    for (size_t code = 0; code < axis->codes->count; code++)
        if (fdiv_is_ranked(axis, code))
            scale->of_code[code] =
                normal_quantile(fdiv_clamp(axis->places[code].rank * 0x1p-32, least, 1 - least));
    scale->of_row = FDIV_NEW(job, double, rows->rows);
    fdiv_random random = fdiv_random_stream(job->seed, "ties", (uint64_t)variable);
    double sum = 0, square = 0, weight = 0;
    for (size_t i = 0; i < rows->rows; i++) {
        size_t code = rows->codes[variable][i];
        if (!fdiv_is_ranked(axis, code))
            continue;
        double within = (fdiv_random_uniform(&random) - 0.5) * axis->weights[code] / axis->ranked;
        double z = scale->of_row[i] = normal_quantile(axis->places[code].rank * 0x1p-32 + within);
        weight += fdiv_fit_weight(rows, i);
        sum += fdiv_fit_weight(rows, i) * z;
        square += fdiv_fit_weight(rows, i) * z * z;
    }
    double variance = fmax(square / weight - fdiv_square(sum / weight), 1e-12);
    scale->entropy =
        log(variance) / 2 +
        fdiv_normal_entropy_bias(fdiv_effective_count(rows, axis->bins[0][axis->atoms]), 1);
    return fdiv_advance(job, 0);
}

/* Vasicek's spacing estimator: the density at a value is the weight of its k neighbours on either
 * side over their span. Near the ends k shrinks, since tails thin out. */
static void estimate_density(const fdiv_fit_rows *rows, const double *values, const double *below,
                             size_t count, double *log_density)
{
    const double total = below[count];
    size_t most = (size_t)(cbrt((double)count * fdiv_square(rows->design_effect)) / 2) + 1;
    for (size_t i = 0; i < count; i++) {
        size_t k = fdiv_min(most, fdiv_min(i, count - 1 - i) / 4 + 1);
        size_t first = i - fdiv_min(i, k), last = fdiv_min(i + k, count - 1);
        double weight = (below[last] + below[last + 1] - below[first] - below[first + 1]) / 2;
        log_density[i] = log(weight / total / (values[last] - values[first])) +
                         fdiv_digamma_less_log(fmax(weight * (double)rows->rows / rows->weight,
                                                    (double)(last - first)));
    }
}

/* Whether the units share many of the `distinct` values. Ties within a unit may be duplicates. */
static fdiv_status ties_across_units(fdiv_job *job, const fdiv_fit_rows *rows, int variable,
                                     const fdiv_axis *axis, size_t distinct, bool *has_ties)
{
    uint32_t *last_unit = FDIV_NEW(job, uint32_t, axis->codes->count); /* plus one */
    double in_units = 0;
    for (size_t i = 0; i < rows->rows; i++) {
        uint32_t code = rows->codes[variable][i],
                 unit = (rows->units ? rows->units[i] : (uint32_t)i) + 1;
        in_units += fdiv_is_ranked(axis, code) && last_unit[code] != unit;
        last_unit[code] = unit;
    }
    *has_ties = (double)distinct < 0.9 * in_units;
    return FDIV_OK;
}

fdiv_status fdiv_own_scale(fdiv_job *job, const fdiv_fit_rows *rows, int variable,
                           const fdiv_axis *axis, fdiv_scale *scale)
{
    const fdiv_codes *codes = axis->codes;
    *scale = (fdiv_scale){axis, FDIV_NEW(job, double, codes->count),
                          .log_density = FDIV_NEW(job, double, codes->count)};
    double *values = FDIV_NEW(job, double, 3 * codes->count + 1), step = INFINITY;
    double *densities = values + codes->count, *below = densities + codes->count;
    size_t count = 0;
    for (size_t code = 0; !codes->are_labels && code < codes->count; code++)
        if (fdiv_is_ranked(axis, code) && axis->weights[code] > 0) {
            step = count ? fmin(step, codes->values[code] - values[count - 1]) : step;
            below[count + 1] = below[count] + axis->weights[code];
            values[count++] = codes->values[code];
        }
    double centre = values[count / 2],
           spread = values[count - count / 4 - !!count] - values[count / 4];
    if (count < 16 || !isnormal(spread) || !((values[count - 1] - values[0]) / spread < 1e100))
        return FDIV_OK;
    estimate_density(rows, values, below, count, densities);
    for (size_t code = 0, i = 0; code < codes->count; code++)
        if (fdiv_is_ranked(axis, code) && axis->weights[code] > 0) {
            scale->of_code[code] = (codes->values[code] - centre) / spread;
            scale->log_density[code] = densities[i++] + log(spread) + log(2 * M_PI) / 2;
            scale->entropy -= axis->weights[code] / axis->ranked * scale->log_density[code];
        }
    scale->entropy -= 0.5;
    scale->of_row = FDIV_NEW(job, double, rows->rows);
    fdiv_random random = fdiv_random_stream(job->seed, "ties", (uint64_t)variable);
    bool is_rounded = false;
    FDIV_TRY(ties_across_units(job, rows, variable, axis, count, &is_rounded));
    step = is_rounded ? step / spread : 0;
    for (size_t i = 0; i < rows->rows; i++)
        scale->of_row[i] =
            scale->of_code[rows->codes[variable][i]] + (fdiv_random_uniform(&random) - 0.5) * step;
    return fdiv_advance(job, 0);
}
