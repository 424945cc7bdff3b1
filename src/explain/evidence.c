#include "explain/evidence.h"

#include "data/weighted_rows.h"

fdiv_status fdiv_side_model_new(fdiv_job *job, const fdiv_pooled *pooled, fdiv_side_model *model)
{
    size_t count = pooled->features.count;
    const fdiv_units *units = &pooled->pair->units;
    *model = (fdiv_side_model){
        .pooled = pooled,
        .fit = {count, pooled->side, FDIV_NEW(job, float, count), FDIV_NEW(job, float, count),
                FDIV_NEW(job, float, count)},
        .of_row = FDIV_NEW(job, fdiv_score_sums, count),
        .robust_variance = FDIV_NEW(job, float, count),
        .scratch = FDIV_NEW(job, float, count),
        .unit_sums = fdiv_rows_are_independent(units) ? NULL : FDIV_NEW(job, double, units->count)};
    for (size_t i = 0; i < count; i++)
        model->fit.logits[i] = (float)pooled->prior_logit;
    fdiv_side_model_update(model);
    return FDIV_OK;
}

void fdiv_side_model_update(const fdiv_side_model *model)
{
    const fdiv_logistic *fit = &model->fit;
    model->pooled->kernels->refresh(fit);
    for (size_t i = 0; i < fit->count; i++) {
        float weight = fabsf(fit->side[i]), residual = fit->residual[i];
        model->of_row[i] = (fdiv_score_sums){residual, weight * fit->weight[i],
                                             (weight + fit->side[i]) / 2, weight};
        model->robust_variance[i] = (weight * fit->weight[i] + residual * residual) / 2;
    }
}

/* Each side is centred apart, or a true difference would pass for dependence. */
double fdiv_design_effect_of(const fdiv_side_model *model, const float *g)
{
    if (!model->unit_sums)
        return 1;
    const fdiv_units *units = &model->pooled->pair->units;
    const fdiv_score_sums *of_row = model->of_row;
    double of_rows = 0, of_units = 0, about_zero = 0;
    memset(model->unit_sums, 0, units->count * sizeof *model->unit_sums);
    for (const fdiv_side_units *side = units->side; side < units->side + FDIV_SIDES; side++) {
        double sum = 0, total = 0;
        for (size_t i = 0; i < side->rows; i++) {
            sum += (double)of_row[i].residual * g[i];
            total += of_row[i].residual;
        }
        double mean = total != 0 ? sum / total : 0;
        double freedom_factor = sqrt((double)side->count / fmax((double)side->count - 1, 1));
        for (size_t i = 0; i < side->rows; i++) {
            double influence = of_row[i].residual * (g[i] - mean);
            model->unit_sums[fdiv_unit_of(side, i)] += freedom_factor * influence;
            of_rows += influence * influence;
            about_zero += fdiv_square(of_row[i].residual * g[i]);
        }
        of_row += side->rows;
        g += side->rows;
    }
    of_units = fdiv_dot(model->unit_sums, model->unit_sums, units->count);
    if (of_rows <= 1e-9 * about_zero || fdiv_min(units->side[0].count, units->side[1].count) < 2)
        return fmax(units->side[FDIV_P].size, units->side[FDIV_Q].size);
    return fmax(of_units / of_rows, 1);
}

/* The tail of the chi-square distribution, by the first term of its expansion. */
static double chi_square_evidence(double statistic, double freedom)
{
    if (!(statistic > freedom))
        return 0;
    double excess = statistic - freedom;
    return (excess - freedom * log(statistic / freedom)) / 2 +
           fmax(log((excess + 2) * sqrt(M_PI / freedom)), 0);
}

/* A design effect is itself estimated, so the statistic is Student's, on Satterthwaite's degrees of
 * freedom for the part beyond 1. Wallace's approximation takes it to a chi-square. */
double fdiv_evidence_of(const fdiv_side_model *model, double statistic, double freedom,
                        double design_effect)
{
    if (design_effect > 1) {
        double units = fdiv_welch_freedom(&model->pooled->pair->units) *
                       fdiv_square(design_effect / (design_effect - 1));
        statistic =
            (units + freedom - 1) * log1p(statistic / design_effect / (units + freedom - 1));
    }
    return chi_square_evidence(statistic, freedom);
}

/* ---- Bins ---------------------------------------------------------------------------------- */

static double deviance_term(double seen, double expected)
{
    return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

/* Pearson's term, or the deviance where that is less: a few rows from the smaller side would
 * otherwise prove too much. */
static double term_of(fdiv_score_sums bin)
{
    const double plain = 4;
    if (!(bin.variance > 1e-6F))
        return 0;
    double pearson = fdiv_square(bin.residual) / bin.variance, expected = bin.of_p - bin.residual;
    if (pearson < plain || !(expected > 0 && expected < bin.weight))
        return pearson;
    double deviance = deviance_term(bin.of_p, expected) +
                      deviance_term(bin.weight - bin.of_p, bin.weight - expected);
    double dispersion = bin.variance / (expected * (1 - expected / bin.weight));
    return fmin(pearson, fmax(deviance / dispersion, plain));
}

/* Pearson's statistic, with the sign of the part's mean residual less the total's. */
static float signed_contrast(float residual, float variance, fdiv_score_sums total)
{
    float share = variance / total.variance, excess = residual - share * total.residual;
    return variance > 0 && share < 0.9999F ? excess * fabsf(excess) / (variance * (1 - share)) : 0;
}

double fdiv_contrast(fdiv_score_sums part, fdiv_score_sums total)
{
    return signed_contrast(part.residual, part.variance, total);
}

/* Moves one end, to anywhere on the `step` side of the other. */
static void move_end(const fdiv_score_sums *bins, size_t count, fdiv_score_sums total, int sign,
                     double cost, int step, fdiv_bin_interval *best)
{
    size_t fixed = step > 0 ? best->first : best->last,
           *end = step > 0 ? &best->last : &best->first;
    size_t outermost = step > 0 ? count - 1 : 0;
    float residual = 0, variance = 0, paid = fixed == count - 1 - outermost ? 0 : (float)cost;
    for (size_t bin = fixed; bin < count; bin += (size_t)step) {
        residual += bins[bin].residual;
        variance += bins[bin].variance;
        float statistic = (float)sign * signed_contrast(residual, variance, total) - paid -
                          (bin == outermost ? 0 : (float)cost);
        if (statistic > best->statistic) {
            best->statistic = statistic;
            *end = bin;
        }
    }
}

fdiv_bin_interval fdiv_best_interval(const fdiv_score_sums *bins, size_t count,
                                     fdiv_score_sums total, int sign, double cost)
{
    size_t peak = 0;
    double highest = -INFINITY;
    for (size_t bin = 0; bin < count; bin++) {
        double statistic = sign * fdiv_contrast(bins[bin], total);
        peak = statistic > highest ? bin : peak;
        highest = fmax(statistic, highest);
    }
    const size_t starts[] = {0, count - 1, peak};
    fdiv_bin_interval best = {0, 0, -INFINITY};
    for (size_t k = 0; count > 0 && k < FDIV_COUNT(starts); k++) {
        fdiv_bin_interval it = {starts[k], starts[k], -INFINITY};
        for (int turn = 0, step = k == 1 ? -1 : 1; turn < 2 + (k == 2); turn++, step = -step)
            move_end(bins, count, total, sign, cost, step, &it);
        best = it.statistic > best.statistic ? it : best;
    }
    return best;
}

void fdiv_sum_bins(const fdiv_side_model *model, const uint8_t *bin_of, size_t count,
                   fdiv_score_sums *restrict bins)
{
    const fdiv_score_sums *restrict of_row = model->of_row;
    memset(bins, 0, count * sizeof *bins);
    for (size_t i = 0, rows = model->pooled->rows; i < rows; i++)
        fdiv_add_sums(&bins[bin_of[i]], of_row[i]);
}

/* The tests on one set of bins. Each tests a function of the bin. */
typedef struct {
    const fdiv_side_model *model;
    const uint8_t *bin_of;
    size_t count;
    fdiv_score_sums bins[FDIV_BYTE_BINS], total;
    float values[FDIV_BYTE_BINS];
    double evidence; /* the most so far */
} bin_tests;

/* `values` holds the function, and `tries` is how many like it the statistic is the largest of. */
static void consider(bin_tests *self, double statistic, double freedom, double tries)
{
    const fdiv_side_model *model = self->model;
    double evidence = chi_square_evidence(statistic, freedom) - log(tries);
    if (evidence > self->evidence && model->unit_sums) {
        for (size_t i = 0; i < model->pooled->rows; i++)
            model->scratch[i] = self->values[self->bin_of[i]];
        double effect = fdiv_design_effect_of(model, model->scratch);
        evidence = fdiv_evidence_of(model, statistic, freedom, effect) - log(tries);
    }
    self->evidence = fmax(self->evidence, evidence);
}

static void test_interval(bin_tests *self, size_t first, size_t last, double tries)
{
    fdiv_score_sums inside = {0};
    for (size_t bin = 0; bin < self->count; bin++) {
        self->values[bin] = bin >= first && bin <= last;
        if (bin >= first && bin <= last)
            fdiv_add_sums(&inside, self->bins[bin]);
    }
    consider(self, term_of(inside) + term_of(fdiv_sums_without(self->total, inside)), 1, tries);
}

/* Returns how many bins have rows. */
static double test_all(bin_tests *self)
{
    double statistic = 0, filled = 0, largest = 0;
    size_t peak = 0;
    for (size_t bin = 0; bin < self->count; bin++) {
        fdiv_score_sums it = self->bins[bin];
        double term = term_of(it);
        self->values[bin] = it.variance > 0 ? it.residual / it.variance : 0;
        statistic += term;
        filled += it.weight > 0;
        peak = term > largest ? bin : peak;
        largest = fmax(term, largest);
    }
    consider(self, statistic, fmax(filled - 1, 1), 1);
    /* A default is often a common value, so half of the risk goes by the bins' weights. */
    test_interval(self, peak, peak,
                  2 / (1 / fmax(filled, 1) + self->bins[peak].weight / self->total.weight));
    return filled;
}

/* Van der Waerden's test of location, or Klotz's of spread. */
static void test_scores(bin_tests *self, size_t ordered, bool of_spread)
{
    double weight = 0, below = 0, score = 0, first = 0, second = 0;
    for (size_t bin = 0; bin < ordered; bin++)
        weight += self->bins[bin].weight;
    for (size_t bin = 0; weight > 0 && bin < self->count; bin++) {
        fdiv_score_sums it = self->bins[bin];
        double z = fdiv_rough_normal_score((below + it.weight / 2) / weight);
        double g = bin >= ordered ? 0 : of_spread ? z * z - 1 : z;
        self->values[bin] = (float)g;
        below += it.weight;
        score += g * it.residual;
        first += g * it.variance;
        second += g * g * it.variance;
    }
    double variance = second - first * first / self->total.variance;
    if (variance > 1e-4 * second)
        consider(self, score * score / variance, 1, 1);
}

double fdiv_test_bins(const fdiv_side_model *model, const uint8_t *bin_of, size_t count,
                      size_t ordered, double wanted)
{
    double share = log(ordered > 2 ? 5 : 2); /* Bonferroni's, among the tests below */
    bin_tests self = {.model = model, .bin_of = bin_of, .count = count, .evidence = wanted + share};
    fdiv_sum_bins(model, bin_of, count, self.bins);
    for (size_t bin = 0; bin < count; bin++)
        fdiv_add_sums(&self.total, self.bins[bin]);
    double filled = test_all(&self);
    for (int sign = -1; ordered > 2 && filled > 2 && sign <= 1; sign += 2) {
        double places = filled / 3 + 1; /* neighbouring ends give nearly the same test */
        fdiv_bin_interval best =
            fdiv_best_interval(self.bins, ordered, self.total, sign, log(places));
        bool has_two_ends = best.first > 0 && best.last + 1 < ordered;
        test_interval(&self, best.first, best.last, has_two_ends ? places * places : places);
        test_scores(&self, ordered, sign > 0);
    }
    return self.evidence > wanted + share ? self.evidence - share : -INFINITY;
}

double fdiv_test_product(const fdiv_side_model *model, const float *a, const float *b)
{
    fdiv_logistic robust = model->fit;
    robust.weight = model->robust_variance;
    fdiv_term_sums sums = model->pooled->kernels->measure_term(&robust, a, b);
    if (!(sums.second > 0))
        return 0;
    for (size_t i = 0; model->unit_sums && i < robust.count; i++)
        model->scratch[i] = a[i] * b[i];
    return fdiv_evidence_of(model, fdiv_square(sums.slope) / sums.second, 1,
                            fdiv_design_effect_of(model, model->scratch));
}
