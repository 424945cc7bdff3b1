#include "features/derived_search.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "base/parallel.h"
#include "data/weighted_rows.h"
#include "features/periodogram.h"
#include "features/step_functions.h"
#include "inference/tuning.h"

#include <string.h>

enum { most_columns = 128, all_pairs_columns = 20, shortlist = 24 };
enum { FORMULAS = 6, most_waves = 2, most_multipliers = 48 };

typedef struct {
    fdiv_formula formula; /* its columns are numbered as in the sample */
    double merit;
} candidate;

typedef struct {
    fdiv_step_fit all, screen;
    double design_effect, least_gain;
    size_t columns[most_columns]; /* each one's place in the pair */
    double sizes[most_columns];   /* the typical size of a raw value */
    double errors[most_columns];  /* of one side's rounding, over the column's spread */
    double alone[most_columns];   /* each one's gain on the screen */
    fdiv_tile norms;
    double *covariance;
    float *discriminant; /* Fisher's linear discriminant, for each row */
    candidate *candidates;
    size_t candidate_count;
    double *merits; /* of the rivals and the shortlist, on all rows */
    float (*products)[FDIV_MULTIPLIERS];
    size_t batches; /* of products */
    fdiv_wave waves[most_columns];
} search;

/* ---- The samples ---------------------------------------------------------------------------- */

static fdiv_status read_sample(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                               search *at)
{
    fdiv_step_fit *all = &at->all;
    all->raw = FDIV_ALLOCATE(job, all->mapped.width, all->mapped.pitch * sizeof(double));
    for (size_t j = 0, f = 0; f < all->mapped.width; j++) {
        if (pair->columns[j].labels)
            continue;
        double *start = all->raw + f * all->mapped.pitch, *end = start, room[2 * 64];
        for (int side = 0; side < FDIV_SIDES; side++)
            end = fdiv_values_copy(pair->side[side].values[j], rows[side], end);
        fdiv_sorted some = fdiv_sort_few(start, all->rows, 64, room);
        double size = fmax(fabs(fdiv_quantile(some, 0.1)), fabs(fdiv_quantile(some, 0.9)));
        double spread = (fdiv_quantile(some, 0.9) - fdiv_quantile(some, 0.1)) / 2;
        at->sizes[f] = size > 1e-300 ? size : 1;
        at->errors[f] = fdiv_error_at(pair->columns[j].rounding, size) / (spread > 0 ? spread : 1);
        at->columns[f++] = j;
    }
    float *sides = FDIV_NEW(job, float, all->mapped.count), *next = sides;
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < rows[side].count; i++)
            *next++ =
                (side == FDIV_P ? 1.F : -1.F) *
                (float)fdiv_effective_weight(&pair->units.side[side], fdiv_row_of(rows[side], i));
    return fdiv_step_fit_start(job, sides, all);
}

static fdiv_status find_discriminant(fdiv_job *job, search *at)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    const fdiv_step_fit *all = &at->all;
    size_t width = all->mapped.width;
    double *sums = FDIV_NEW(job, double, (width + 1) * (width + 1)), *whitening = sums;
    double slopes[most_columns], weights[most_columns] = {0};
    at->covariance = FDIV_NEW(job, double, width *width);
    at->discriminant = FDIV_NEW(job, float, all->mapped.count);
    kernels->add_moments(all->mapped, all->fit.weight, sums);
    fdiv_mean_and_covariance(sums, width, slopes, at->covariance);
    for (size_t f = 0; f < width; f++) {
        at->covariance[f * (width + 1)] += 1e-4;
        slopes[f] =
            kernels->dot(all->fit.residual, fdiv_step_operand(all, f).mapped, all->mapped.count);
    }
    fdiv_whiten(memcpy(whitening, at->covariance, width * width * sizeof *sums), width);
    for (const double *row = whitening; row < whitening + width * width; row += width) {
        double along = fdiv_dot(row, slopes, width);
        for (size_t f = 0; f < width; f++)
            weights[f] += along * row[f];
    }
    for (size_t f = 0; f < width; f++)
        kernels->add_multiple(at->discriminant, (float)weights[f], fdiv_step_operand(all, f).mapped,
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

static fdiv_status fit_margin(fdiv_job *job, search *at, size_t column)
{
    fdiv_normal_scores *margin = &at->all.margins[column];
    if (margin->count > 0)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    size_t rows = at->all.rows;
    double *room = FDIV_NEW(job, double, 2 * rows);
    fdiv_normal_scores_fit_finely(
        fdiv_sort_few(fdiv_step_operand(&at->all, column).raw, rows, rows, room), margin);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status add_sum_of_scores(fdiv_job *job, search *at, size_t a, size_t b)
{
    FDIV_TRY(fit_margin(job, at, a));
    FDIV_TRY(fit_margin(job, at, b));
    at->candidates[at->candidate_count++].formula =
        (fdiv_formula){FDIV_DERIVED_SUM_OF_SCORES,
                       true,
                       {a, b},
                       .scales = {1, copysign(1, -correlation(at, a, b))}};
    return FDIV_OK;
}

/* Among many columns, each is paired only with the one that is most correlated with it. */
static fdiv_status list_candidates(fdiv_job *job, search *at)
{
    size_t width = at->all.mapped.width, nearest[most_columns];
    bool is_narrow = width <= all_pairs_columns;
    at->candidates = FDIV_NEW(job, candidate, (FORMULAS + 1) * width * (is_narrow ? width / 2 : 1));
    for (size_t a = 0; a < width; a++) {
        nearest[a] = (a + 1) % width;
        for (size_t b = 0; b < width; b++)
            if (b != a && fabs(correlation(at, a, b)) > fabs(correlation(at, a, nearest[a])))
                nearest[a] = b;
        at->alone[a] =
            fdiv_step_gain(job->isa, &at->screen, fdiv_step_operand(&at->screen, a).mapped, NULL);
    }
    for (size_t a = 0; a < width; a++)
        for (size_t b = 0; b < a; b++) {
            if (!is_narrow && nearest[a] != b && nearest[b] != a)
                continue;
            add_pair(at, a, b);
            if (fabs(correlation(at, a, b)) > FDIV_TUNED(derived_collinear))
                FDIV_TRY(add_sum_of_scores(job, at, a, b));
        }
    return FDIV_OK;
}

/* The multipliers of the periodograms are 1 and the columns, in batches. Among many columns, whose
 * pairs would take too long, there is only the first batch. */
static fdiv_status list_products(fdiv_job *job, search *at)
{
    const fdiv_step_fit *all = &at->all;
    size_t multipliers = all->mapped.width + 1;
    if (multipliers > most_multipliers)
        multipliers = FDIV_MULTIPLIERS;
    at->batches = fdiv_pieces(multipliers, FDIV_MULTIPLIERS);
    at->products = FDIV_ALLOCATE(job, at->batches * all->rows, sizeof *at->products);
    for (size_t i = 0; i < all->rows; i++) {
        float residual = at->products[i][0] = all->fit.residual[i];
        for (size_t m = 1; m < multipliers; m++)
            at->products[m / FDIV_MULTIPLIERS * all->rows + i][m % FDIV_MULTIPLIERS] =
                residual * fdiv_step_operand(all, m - 1).mapped[i];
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
            fdiv_find_wave(job, fdiv_step_operand(&at->all, column).raw,
                           (const float(*)[FDIV_MULTIPLIERS])at->products + batch * at->all.rows,
                           at->all.rows, to_beat, best));
    }
    return FDIV_OK;
}

/* The first tasks seek a wave in each column, and the rest screen a few formulas each. */
static fdiv_status screen(fdiv_job *job, void *context, size_t index)
{
    search *at = context;
    size_t width = at->all.mapped.width;
    if (index < width)
        return seek_wave(job, at, index);
    size_t first = (index - width) * FORMULAS,
           end = fdiv_min(first + FORMULAS, at->candidate_count);
    for (candidate *it = at->candidates + first; it < at->candidates + end; it++) {
        float x[FDIV_THIN_ROWS];
        fdiv_step_evaluate(&at->screen, &it->formula, x);
        it->merit = fdiv_step_gain(job->isa, &at->screen, x, NULL) -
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

/* The columns, the discriminant and the norms compete with the candidates, and come before them. */
static size_t rival_count(const search *at)
{
    return at->all.mapped.width + 1 + at->norms.width;
}

static const float *values_of(const search *at, size_t index, float *room)
{
    size_t width = at->all.mapped.width;
    if (index >= rival_count(at)) {
        fdiv_step_evaluate(&at->all, &at->candidates[index - rival_count(at)].formula, room);
        return room;
    }
    return index < width    ? fdiv_step_operand(&at->all, index).mapped
           : index == width ? at->discriminant
                            : fdiv_feature(at->norms, index - width - 1);
}

/* The discriminant was fitted to these rows. A formula on raw values depends on the columns'
 * origins and scales, so it must win by more. */
static fdiv_status measure_merit(fdiv_job *job, void *context, size_t index)
{
    search *at = context;
    size_t width = at->all.mapped.width, rivals = rival_count(at);
    float *room = index < rivals ? NULL : FDIV_NEW(job, float, at->all.mapped.count);
    double merit = fdiv_step_gain(job->isa, &at->all, values_of(at, index, room), NULL);
    merit -= index < rivals ? at->least_gain / 2 : at->least_gain;
    if (index == width)
        merit -= (double)width;
    if (index >= rivals && at->candidates[index - rivals].formula.is_raw)
        merit -= FDIV_TUNED(derived_raw_margin) * fabs(merit) + at->least_gain / 2;
    at->merits[index] = merit;
    return FDIV_OK;
}

/* Coordinate search on the centres, and on the ratio of the scales. It leaves the values in `x`. */
static void refine(fdiv_isa isa, const search *at, fdiv_formula *formula, float *x)
{
    double best = fdiv_step_gain(isa, &at->all, x, NULL);
    bool is_sum =
        formula->operation == FDIV_DERIVED_SUM || formula->operation == FDIV_DERIVED_SUM_OF_SCORES;
    static const double steps[] = {0.2, 0.1, 0.05, 0.025};
    for (const double *step = steps; step < steps + FDIV_COUNT(steps); step++)
        for (size_t k = is_sum ? 2 : 0; k < 3; k++)
            for (int sign = -1; sign <= 1;) {
                fdiv_formula moved = *formula;
                if (k < 2)
                    moved.centres[k] += sign * *step / moved.scales[k];
                else
                    moved.scales[0] *= exp(sign * *step);
                fdiv_step_evaluate(&at->all, &moved, x);
                double gain = fdiv_step_gain(isa, &at->all, x, NULL);
                if (gain > best + FDIV_TUNED(derived_refined_gain) * at->design_effect) {
                    best = gain;
                    *formula = moved;
                } else {
                    sign += 2;
                }
            }
    fdiv_step_evaluate(&at->all, formula, x);
}

static void add_derived(const search *at, fdiv_formula formula, fdiv_derived *derived)
{
    for (size_t k = 0; k < 2; k++) {
        derived->margins[k] = at->all.margins[formula.columns[k]];
        formula.columns[k] = at->columns[formula.columns[k]];
    }
    derived->formula = formula;
}

/* Where one column is a function of the other, even in a part of the rows, a formula may be
 * constant but for rounding. Its normal scores would magnify that. */
static bool shows_rounding(const search *at, const fdiv_formula *formula, fdiv_sorted x)
{
    double error = 4 * (at->errors[formula->columns[0]] + at->errors[formula->columns[1]]);
    for (size_t i = 0, many = x.count / 16; i + many < x.count; i++)
        if (x.values[i + many] > x.values[i] && x.values[i + many] - x.values[i] < error)
            return true;
    return false;
}

static fdiv_status select_formulas(fdiv_job *job, search *at, fdiv_derived *derived, size_t *count)
{
    const fdiv_step_fit *all = &at->all;
    float *x = FDIV_NEW(job, float, all->mapped.count);
    double *room = FDIV_NEW(job, double, 2 * all->rows);
    at->merits = FDIV_NEW(job, double, rival_count(at) + shortlist);
    for (size_t step = 0; step < FDIV_MOST_DERIVED - 2 * most_waves && at->candidate_count;
         step++) {
        size_t rivals = rival_count(at), tasks = rivals + at->candidate_count;
        FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tasks, 2 * (double)(tasks * all->rows)),
                               tasks, measure_merit, at));
        size_t best = fdiv_argmax(at->merits, tasks);
        if (!(at->merits[best] > 0))
            break;
        const float *winner = values_of(at, best, x);
        if (best >= rivals) {
            fdiv_formula formula = at->candidates[best - rivals].formula;
            at->candidates[best - rivals] = at->candidates[--at->candidate_count];
            refine(job->isa, at, &formula, x);
            fdiv_sorted sorted = fdiv_sort_some_floats(x, all->rows, 2048, room);
            if (shows_rounding(at, &formula, sorted))
                continue;
            fdiv_normal_scores_fit(sorted, &derived[*count].scores);
            add_derived(at, formula, &derived[(*count)++]);
        }
        fdiv_step_gain(job->isa, all, winner, all->fit.logits);
        fdiv_learning_kernels_for(job->isa)->refresh(&all->fit);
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
    at->all = (fdiv_step_fit){numbers, .rows = total,
                              .steps = total > FDIV_THIN_ROWS ? FDIV_MOST_STEPS : 16,
                              .margins = FDIV_NEW(job, fdiv_normal_scores, numbers.width)};
    at->norms = norms;
    at->design_effect = design_effect;
    at->least_gain = FDIV_TUNED(derived_least_gain) * design_effect;
    FDIV_TRY(read_sample(job, pair, rows, at));
    FDIV_TRY(fdiv_step_fit_thin(job, &at->all, &at->screen));
    FDIV_TRY(find_discriminant(job, at));
    FDIV_TRY(list_candidates(job, at));
    FDIV_TRY(list_products(job, at));
    size_t tasks = numbers.width + fdiv_pieces(at->candidate_count, FORMULAS);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tasks, 5 * (double)(tasks * total)), tasks,
                           screen, at));
    shorten_list(at);
    FDIV_TRY(select_formulas(job, at, derived, count));
    select_waves(at, derived, count);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
