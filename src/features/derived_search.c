#include "features/derived_search.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "base/parallel.h"
#include "data/weighted_rows.h"
#include "features/periodogram.h"
#include "inference/tuning.h"

#include <string.h>

enum { most_columns = 128, all_pairs_columns = 20, screened_rows = 2048, shortlist = 24 };
enum { FORMULAS = 6, most_waves = 2, most_multipliers = 48, most_steps = 32, most_sorted = 512 };

/* The columns' values on some rows, and a logistic fit to those rows. */
typedef struct {
    fdiv_tile mapped;
    double *raw;  /* laid out like `mapped` */
    size_t rows;  /* without the padding */
    size_t steps; /* of the step functions */
    fdiv_logistic fit;
} sample;

typedef struct {
    fdiv_formula formula; /* its columns are numbered as in the sample */
    double merit;
} candidate;

typedef struct {
    sample all, screen;
    double design_effect, least_gain;
    size_t columns[most_columns]; /* each one's place in the pair */
    double sizes[most_columns];   /* the typical size of a raw value */
    double alone[most_columns];   /* each one's gain on the screen */
    fdiv_tile norms;
    double *covariance;
    float *discriminant; /* Fisher's linear discriminant, for each row */
    candidate *candidates;
    size_t candidate_count;
    float (*products)[FDIV_MULTIPLIERS];
    size_t batches; /* of products */
    fdiv_wave waves[most_columns];
} search;

static fdiv_operand operand(const sample *of, size_t j)
{
    return (fdiv_operand){of->raw + j * of->mapped.pitch, fdiv_feature(of->mapped, j)};
}

static void evaluate(const sample *on, const fdiv_formula *formula, float *out)
{
    fdiv_formula_apply(formula, operand(on, formula->columns[0]), operand(on, formula->columns[1]),
                       on->mapped.count, out);
}

/* Of up to `most` evenly spaced values. `room` holds twice as many. */
static fdiv_sorted sort_some(const float *x, size_t count, size_t most, double *room)
{
    size_t taken = fdiv_min(count, most);
    for (size_t i = 0; i < taken; i++)
        room[i] = x[i * count / taken];
    return fdiv_sort_finite(room, taken);
}

/* The nats that a Newton step on a step function of x gains, less those of chance. With `logits`,
 * the step is taken. */
static double step_gain(fdiv_isa isa, const sample *on, const float *x, float *logits)
{
    const double ridge = 1;
    double room[2 * most_sorted], gain = 0;
    size_t steps = on->steps;
    fdiv_sorted sorted = sort_some(x, on->rows, steps * steps / 2, room);
    float edges[most_steps], residuals[most_steps + 1] = {0}, weights[most_steps + 1] = {0};
    for (size_t k = 1; k + 1 < steps; k++)
        edges[k] = (float)fdiv_quantile(sorted, (double)k / (double)(steps - 1));
    edges[0] = NAN;              /* all rows are past this one, */
    edges[steps - 1] = INFINITY; /* and only those without a value past this */
    fdiv_learning_kernels_for(isa)->sum_above(&on->fit, x, edges, steps, residuals, weights);
    for (size_t k = 0; k < steps; k++) {
        double residual = residuals[k] - residuals[k + 1], weight = weights[k] - weights[k + 1];
        residuals[k] = (float)(residual / (weight + ridge));
        gain += (residual * residual - weight) / (weight + ridge) / 2;
    }
    for (size_t i = 0; logits && i < on->rows; i++) {
        int step = 0;
        for (size_t k = 1; k < steps; k++)
            step += !(x[i] <= edges[k]);
        logits[i] += (float)fdiv_clamp(residuals[step], -3, 3);
    }
    return gain;
}

/* ---- The samples ---------------------------------------------------------------------------- */

/* Starts the fit, given the rows' sides, at the share of P. */
static fdiv_status start_fit(fdiv_job *job, const float *side, sample *of)
{
    size_t count = of->mapped.count;
    float *logits = FDIV_NEW(job, float, 3 * count);
    double totals[FDIV_SIDES] = {1e-9, 1e-9};
    for (size_t i = 0; i < count; i++)
        totals[side[i] < 0] += fabsf(side[i]);
    float prior = (float)log(totals[FDIV_P] / totals[FDIV_Q]);
    for (size_t i = 0; i < count; i++)
        logits[i] = prior;
    of->fit = (fdiv_logistic){count, side, logits, logits + count, logits + 2 * count};
    fdiv_learning_kernels_for(job->isa)->refresh(&of->fit);
    return FDIV_OK;
}

static fdiv_status read_sample(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                               search *at)
{
    sample *all = &at->all;
    all->raw = FDIV_ALLOCATE(job, all->mapped.width, all->mapped.pitch * sizeof(double));
    for (size_t j = 0, f = 0; f < all->mapped.width; j++) {
        if (pair->columns[j].labels)
            continue;
        double *start = all->raw + f * all->mapped.pitch, *end = start, room[2 * 64];
        for (int side = 0; side < FDIV_SIDES; side++)
            end = fdiv_values_copy(pair->side[side].values[j], rows[side], end);
        fdiv_sorted some = fdiv_sort_few(start, all->rows, 64, room);
        double size = fmax(fabs(fdiv_quantile(some, 0.1)), fabs(fdiv_quantile(some, 0.9)));
        at->sizes[f] = size > 1e-300 ? size : 1;
        at->columns[f++] = j;
    }
    float *sides = FDIV_NEW(job, float, all->mapped.count), *next = sides;
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < rows[side].count; i++)
            *next++ =
                (side == FDIV_P ? 1.F : -1.F) *
                (float)fdiv_effective_weight(&pair->units.side[side], fdiv_row_of(rows[side], i));
    return start_fit(job, sides, all);
}

/* Evenly spaced rows, on which every candidate is first tried. */
static fdiv_status thin_sample(fdiv_job *job, const sample *all, sample *thin)
{
    size_t rows = fdiv_min(all->rows, screened_rows), width = all->mapped.width;
    size_t pitch = fdiv_round_up(rows, FDIV_MAX_LANES);
    float *mapped = FDIV_NEW(job, float, (width + 1) * pitch), *side = mapped + width * pitch;
    *thin = (sample){
        {mapped, pitch, width, pitch}, FDIV_NEW(job, double, width *pitch), rows, .steps = 8};
    for (size_t i = 0; i < rows; i++) {
        size_t row = i * all->rows / rows;
        side[i] = all->fit.side[row];
        for (size_t f = 0; f < width; f++) {
            mapped[f * pitch + i] = operand(all, f).mapped[row];
            thin->raw[f * pitch + i] = operand(all, f).raw[row];
        }
    }
    return start_fit(job, side, thin);
}

static fdiv_status find_discriminant(fdiv_job *job, search *at)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    const sample *all = &at->all;
    size_t width = all->mapped.width;
    double *sums = FDIV_NEW(job, double, (width + 1) * (width + 1)), *whitening = sums;
    double slopes[most_columns], weights[most_columns] = {0};
    at->covariance = FDIV_NEW(job, double, width *width);
    at->discriminant = FDIV_NEW(job, float, all->mapped.count);
    kernels->add_moments(all->mapped, all->fit.weight, sums);
    fdiv_mean_and_covariance(sums, width, slopes, at->covariance);
    for (size_t f = 0; f < width; f++) {
        at->covariance[f * (width + 1)] += 1e-4;
        slopes[f] = kernels->dot(all->fit.residual, operand(all, f).mapped, all->mapped.count);
    }
    fdiv_whiten(memcpy(whitening, at->covariance, width * width * sizeof *sums), width);
    for (const double *row = whitening; row < whitening + width * width; row += width) {
        double along = fdiv_dot(row, slopes, width);
        for (size_t f = 0; f < width; f++)
            weights[f] += along * row[f];
    }
    for (size_t f = 0; f < width; f++)
        kernels->add_multiple(at->discriminant, (float)weights[f], operand(all, f).mapped,
                              all->mapped.count);
    return FDIV_OK;
}

/* ---- The candidates ------------------------------------------------------------------------- */

static double correlation(const search *at, size_t a, size_t b)
{
    const double *of = at->covariance;
    size_t width = at->all.mapped.width;
    return of[a * width + b] / sqrt(of[a * (width + 1)] * of[b * (width + 1)]);
}

static void add_pair(search *at, size_t a, size_t b)
{
    size_t diagonal = at->all.mapped.width + 1;
    double u = 1 / sqrt(at->covariance[a * diagonal]), v = 1 / sqrt(at->covariance[b * diagonal]);
    const fdiv_formula formulas[FORMULAS] = {
        {FDIV_DERIVED_SUM, false, {a, b}, .scales = {u, copysign(v, -correlation(at, a, b))}},
        {FDIV_DERIVED_PRODUCT, false, {a, b}, .scales = {u, v}},
        {FDIV_DERIVED_ANGLE, false, {a, b}, .scales = {u, v}},
        {FDIV_DERIVED_RADIUS, false, {a, b}, .scales = {u, v}},
        {FDIV_DERIVED_SUM, true, {a, b}, .scales = {1 / at->sizes[a], -1 / at->sizes[a]}},
        {FDIV_DERIVED_ANGLE, true, {a, b}, .scales = {1 / at->sizes[a], 1 / at->sizes[b]}}};
    for (size_t k = 0; k < FORMULAS; k++)
        at->candidates[at->candidate_count++].formula = formulas[k];
}

/* Among many columns, each is paired only with the one that is most correlated with it. */
static fdiv_status list_candidates(fdiv_job *job, search *at)
{
    size_t width = at->all.mapped.width, nearest[most_columns];
    bool is_narrow = width <= all_pairs_columns;
    at->candidates = FDIV_NEW(job, candidate, FORMULAS * width * (is_narrow ? width / 2 : 1));
    for (size_t a = 0; a < width; a++) {
        nearest[a] = (a + 1) % width;
        for (size_t b = 0; b < width; b++)
            if (b != a && fabs(correlation(at, a, b)) > fabs(correlation(at, a, nearest[a])))
                nearest[a] = b;
        at->alone[a] = step_gain(job->isa, &at->screen, operand(&at->screen, a).mapped, NULL);
    }
    for (size_t a = 0; a < width; a++)
        for (size_t b = 0; b < a; b++)
            if (is_narrow || nearest[a] == b || nearest[b] == a)
                add_pair(at, a, b);
    return FDIV_OK;
}

/* The multipliers of the periodograms are 1 and the columns, in batches. Among many columns, whose
 * pairs would take too long, there is only the first batch. */
static fdiv_status list_products(fdiv_job *job, search *at)
{
    const sample *all = &at->all;
    size_t multipliers = all->mapped.width + 1;
    if (multipliers > most_multipliers)
        multipliers = FDIV_MULTIPLIERS;
    at->batches = fdiv_pieces(multipliers, FDIV_MULTIPLIERS);
    at->products = FDIV_ALLOCATE(job, at->batches * all->rows, sizeof *at->products);
    for (size_t i = 0; i < all->rows; i++) {
        float residual = at->products[i][0] = all->fit.residual[i];
        for (size_t m = 1; m < multipliers; m++)
            at->products[m / FDIV_MULTIPLIERS * all->rows + i][m % FDIV_MULTIPLIERS] =
                residual * operand(all, m - 1).mapped[i];
    }
    return FDIV_OK;
}

static fdiv_status seek_wave(fdiv_job *job, search *at, size_t column)
{
    fdiv_wave *best = &at->waves[column];
    size_t width = at->all.mapped.width; /* there are about so many independent powers */
    double powers =
        (double)(width * fdiv_min(width + 1, most_multipliers) * fdiv_min(at->all.rows, 4096)) / 8;
    for (size_t batch = 0; batch < at->batches; batch++) {
        double to_beat =
            fmax((log(powers) + FDIV_TUNED(wave_least_power)) * at->design_effect, best->power);
        FDIV_TRY(
            fdiv_find_wave(job, operand(&at->all, column).raw,
                           (const float(*)[FDIV_MULTIPLIERS])at->products + batch * at->all.rows,
                           at->all.rows, to_beat, best));
    }
    return FDIV_OK;
}

/* The first tasks seek a wave in each column, and the rest screen the formulas of each pair. */
static fdiv_status screen(fdiv_job *job, void *context, size_t index)
{
    search *at = context;
    size_t width = at->all.mapped.width;
    if (index < width)
        return seek_wave(job, at, index);
    candidate *first = at->candidates + (index - width) * FORMULAS;
    for (candidate *it = first; it < first + FORMULAS; it++) {
        float x[screened_rows];
        evaluate(&at->screen, &it->formula, x);
        it->merit = step_gain(job->isa, &at->screen, x, NULL) -
                    fmax(at->alone[it->formula.columns[0]], at->alone[it->formula.columns[1]]);
    }
    return FDIV_OK;
}

/* ---- Choosing ------------------------------------------------------------------------------- */

static void shorten_list(search *at)
{
    candidate *list = at->candidates;
    size_t kept = fdiv_min(at->candidate_count, shortlist);
    for (size_t k = 0; k < kept; k++)
        for (size_t other = k + 1; other < at->candidate_count; other++)
            if (list[other].merit > list[k].merit) {
                candidate lesser = list[k];
                list[k] = list[other];
                list[other] = lesser;
            }
    at->candidate_count = kept;
}

/* One step of forward selection, in which the columns, their norms and the discriminant compete
 * too. Gives the winner's values, or NULL if none gains enough, and sets `formula` if a candidate
 * won. A formula on raw values depends on the columns' origins and scales, so it must win by more.
 */
static const float *choose(fdiv_isa isa, const search *at, float *x, fdiv_formula **formula)
{
    const sample *all = &at->all;
    const float *winner = NULL;
    size_t width = all->mapped.width;
    double best = 0, least = at->least_gain;
    for (size_t f = 0; f <= width + at->norms.width; f++) {
        const float *values = f < width    ? operand(all, f).mapped
                              : f == width ? at->discriminant
                                           : fdiv_feature(at->norms, f - width - 1);
        double gain = step_gain(isa, all, values, NULL) - least / 2;
        gain -= f == width ? (double)width : 0; /* the discriminant was fitted to these rows */
        if (gain > best) {
            best = gain;
            winner = values;
        }
    }
    for (candidate *it = at->candidates; it < at->candidates + at->candidate_count; it++) {
        evaluate(all, &it->formula, x);
        double gain = step_gain(isa, all, x, NULL) - least;
        gain -= it->formula.is_raw ? FDIV_TUNED(derived_raw_margin) * fabs(gain) + least / 2 : 0;
        if (gain > best) {
            best = gain;
            winner = x;
            *formula = &it->formula;
        }
    }
    if (winner == x)
        evaluate(all, *formula, x);
    return winner;
}

/* Coordinate search on the centres, and on the ratio of the scales. It leaves the values in `x`. */
static void refine(fdiv_isa isa, const search *at, fdiv_formula *formula, float *x)
{
    double best = step_gain(isa, &at->all, x, NULL);
    for (double step = 0.2; step > 0.02; step /= 2)
        for (size_t k = formula->operation == FDIV_DERIVED_SUM ? 2 : 0; k < 3; k++)
            for (int sign = -1; sign <= 1;) {
                fdiv_formula moved = *formula;
                if (k < 2)
                    moved.centres[k] += sign * step / moved.scales[k];
                else
                    moved.scales[0] *= exp(sign * step);
                evaluate(&at->all, &moved, x);
                double gain = step_gain(isa, &at->all, x, NULL);
                if (gain > best + FDIV_TUNED(derived_refined_gain) * at->design_effect) {
                    best = gain;
                    *formula = moved;
                } else {
                    sign += 2;
                }
            }
    evaluate(&at->all, formula, x);
}

static void add_derived(const search *at, fdiv_formula formula, fdiv_derived *derived)
{
    for (size_t k = 0; k < 2; k++)
        formula.columns[k] = at->columns[formula.columns[k]];
    derived->formula = formula;
}

static fdiv_status select_formulas(fdiv_job *job, search *at, fdiv_derived *derived, size_t *count)
{
    const sample *all = &at->all;
    float *x = FDIV_NEW(job, float, all->mapped.count);
    double *room = FDIV_NEW(job, double, 2 * all->rows);
    for (size_t step = 0; step < FDIV_MOST_DERIVED - 2 * most_waves && at->candidate_count;
         step++) {
        fdiv_formula *formula = NULL;
        const float *winner = choose(job->isa, at, x, &formula);
        if (!winner)
            break;
        if (formula) {
            refine(job->isa, at, formula, x);
            fdiv_normal_scores_fit(sort_some(x, all->rows, 2048, room), &derived[*count].scores);
            add_derived(at, *formula, &derived[(*count)++]);
            at->candidates[(const candidate *)formula - at->candidates] =
                at->candidates[at->candidate_count - 1];
            at->candidate_count--;
        }
        step_gain(job->isa, all, winner, all->fit.logits);
        fdiv_learning_kernels_for(job->isa)->refresh(&all->fit);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* A wave gives its sine and its cosine. */
static void select_waves(search *at, fdiv_derived *derived, size_t *count)
{
    for (size_t taken = 0; taken < most_waves; taken++) {
        size_t best = 0;
        for (size_t f = 1; f < at->all.mapped.width; f++)
            best = at->waves[f].power > at->waves[best].power ? f : best;
        fdiv_wave *wave = &at->waves[best];
        for (int quarter = 0; wave->power > 0 && quarter < 2; quarter++)
            add_derived(at,
                        (fdiv_formula){FDIV_DERIVED_WAVE,
                                       true,
                                       {best, best},
                                       {wave->origin - quarter * M_PI / 2 / wave->frequency},
                                       {wave->frequency}},
                        &derived[(*count)++]);
        wave->power = 0;
    }
}

fdiv_status fdiv_derived_search(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                                fdiv_tile numbers, fdiv_tile norms, double design_effect,
                                fdiv_derived *derived, size_t *count)
{
    size_t total = rows[FDIV_P].count + rows[FDIV_Q].count;
    numbers.width = fdiv_min(numbers.width, most_columns);
    *count = 0;
    if (numbers.width == 0 || (double)total < FDIV_TUNED(derived_fewest_rows) * design_effect)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    search *at = FDIV_NEW(job, search, 1);
    at->all = (sample){numbers, .rows = total, .steps = total > screened_rows ? most_steps : 16};
    at->norms = norms;
    at->design_effect = design_effect;
    at->least_gain = FDIV_TUNED(derived_least_gain) * design_effect;
    FDIV_TRY(read_sample(job, pair, rows, at));
    FDIV_TRY(thin_sample(job, &at->all, &at->screen));
    FDIV_TRY(find_discriminant(job, at));
    FDIV_TRY(list_candidates(job, at));
    FDIV_TRY(list_products(job, at));
    size_t tasks = numbers.width + at->candidate_count / FORMULAS;
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tasks, 5 * (double)(tasks * total)), tasks,
                           screen, at));
    shorten_list(at);
    FDIV_TRY(select_formulas(job, at, derived, count));
    select_waves(at, derived, count);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
