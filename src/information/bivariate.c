#include "information/bivariate.h"

#include "base/numeric.h"
#include "data/weighted_rows.h"
#include "inference/betting.h"
#include "inference/tuning.h"
#include "information/change_points.h"
#include "information/neighbours.h"
#include "ratio/ratio.h"

typedef struct {
    fdiv_fit_rows rows;
    fdiv_axis axes[FDIV_VARIABLES], at_change_points[FDIV_VARIABLES];
    fdiv_scale normal[FDIV_VARIABLES], own[FDIV_VARIABLES];
    fdiv_regression tree; /* without `leaves` if there is none */
    fdiv_grid grid;
    fdiv_information_term plain; /* of the histogram without a tree */
} model;

fdiv_status fdiv_fit_rows_of(fdiv_job *job, const fdiv_bivariate_input *input, size_t sets,
                             fdiv_fit_rows *rows)
{
    const fdiv_side_units *units = &input->units->side[FDIV_P];
    fdiv_unit_rows all;
    FDIV_TRY(fdiv_units_to_pair(job, units, &all));
    size_t most = all.rows.count;
    *rows = (fdiv_fit_rows){.codes = {FDIV_NEW(job, uint32_t, most), FDIV_NEW(job, uint32_t, most)},
                            .unit_size = units->size,
                            .column_effect = units->design_effect,
                            .design_effect = units->design_effect * units->mean_square_weight};
    if (units->weights || all.starts) {
        rows->weights = FDIV_NEW(job, double, most);
        rows->units = FDIV_NEW(job, uint32_t, most);
    }
    const uint32_t *set_of = sets < SIZE_MAX ? input->pairing->units.side[FDIV_P].of_row : NULL;
    for (size_t unit = 0; unit < all.units; unit++) {
        fdiv_rows own = fdiv_rows_of_unit(&all, unit);
        double weight = 0;
        if (set_of && set_of[fdiv_row_of(own, 0)] >= sets)
            continue;
        for (size_t i = 0; i < own.count; i++, rows->rows++) {
            size_t row = fdiv_row_of(own, i);
            for (int v = 0; v < FDIV_VARIABLES; v++)
                rows->codes[v][rows->rows] = input->codes[v]->of_row[row];
            weight += fdiv_weight_of(units, row);
            if (rows->units) {
                rows->weights[rows->rows] = fdiv_weight_of(units, row);
                rows->units[rows->rows] = (uint32_t)unit;
            }
        }
        rows->weight += weight;
        rows->square += weight * weight;
    }
    return FDIV_OK;
}

/* By Bartlett's formula, a correlation's design effect is that of the product of the columns. Here
 * those are their mid-ranks, and their distances from the middle. Such a product also shows any
 * dependence, which is no design effect, so its mean is taken out. */
static fdiv_status measure_design_effect(fdiv_job *job, const fdiv_bivariate_input *input,
                                         model *fit)
{
    fdiv_fit_rows *rows = &fit->rows;
    double *ranks[FDIV_VARIABLES], most = 0;
    for (int v = 0; v < FDIV_VARIABLES; v++) {
        const fdiv_axis *axis = &fit->axes[v];
        ranks[v] = FDIV_NEW(job, double, input->codes[v]->count);
        double below = 0;
        for (size_t code = 0; code < input->codes[v]->count; code++) {
            ranks[v][code] = (below + axis->weights[code] / 2) / rows->weight - 0.5;
            below += axis->weights[code];
        }
    }
    for (int is_distance = 0; is_distance < 2; is_distance++) {
        double sum = 0, of_rows = 0, of_units = 0, with_weight = 0, product = 0, weight = 0;
        for (size_t i = 0; i < rows->rows; i++) {
            double x = ranks[FDIV_X][rows->codes[FDIV_X][i]],
                   y = ranks[FDIV_Y][rows->codes[FDIV_Y][i]];
            double own = is_distance ? (fabs(x) - 0.25) * (fabs(y) - 0.25) : x * y;
            of_rows += rows->weights[i] * own * own;
            product += rows->weights[i] * own;
            weight += rows->weights[i];
            if (i + 1 == rows->rows || rows->units[i + 1] != rows->units[i]) {
                sum += product, of_units += product * product, with_weight += product * weight;
                product = weight = 0;
            }
        }
        double mean = sum / rows->weight;
        most = fmax(most, (of_units - 2 * mean * with_weight + mean * mean * rows->square) /
                              (fmax(of_rows - mean * sum, 0) + 1e-9 * rows->weight));
    }
    /* That is measured on the units, and is raised by its standard error. */
    most *= 1 + sqrt(2 * rows->square) / rows->weight;
    rows->design_effect = fdiv_clamp(most, 1, 2 * rows->design_effect);
    return FDIV_OK;
}

static fdiv_status try_regressions(fdiv_job *job, const fdiv_scale *scales, model *fit)
{
    for (int x = 0; x < FDIV_VARIABLES; x++) {
        fdiv_regression tree = {&scales[x], &scales[!x], .x_variable = x};
        if (!tree.y->of_row)
            continue;
        fdiv_arena mark = job->arena;
        FDIV_TRY(fdiv_regression_fit(job, &fit->rows, &tree));
        if (tree.term.merit > fit->tree.term.merit)
            fit->tree = tree;
        else
            fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

/* The histogram that loses still bears on the upper end. */
static fdiv_status try_change_points(fdiv_job *job, model *fit)
{
    fdiv_grid grid;
    fdiv_information_term plain = fit->grid.term;
    FDIV_TRY(fdiv_grid_at_change_points(job, &fit->grid, fit->at_change_points, &grid));
    double gained = grid.term.value - plain.value - plain.unresolved;
    if (grid.is_empty || grid.term.merit <= plain.merit || gained <= -plain.unresolved / 2) {
        fit->grid.term.allowance = fmax(plain.allowance, gained + grid.term.allowance);
        return FDIV_OK;
    }
    grid.term.allowance = fmax(grid.term.allowance, plain.allowance - fmax(gained, 0));
    fit->grid = grid;
    return FDIV_OK;
}

/* A bound gains nothing from the columns' own scales, on which only fitted rows have a density. */
static fdiv_status fit_model(fdiv_job *job, const fdiv_bivariate_input *input, size_t sets,
                             model *fit)
{
    const fdiv_fit_rows *rows = &fit->rows;
    FDIV_TRY(fdiv_fit_rows_of(job, input, sets, &fit->rows));
    for (int v = 0; v < FDIV_VARIABLES; v++) {
        fdiv_axis axis;
        FDIV_TRY(fdiv_axis_fit(job, input->codes[v], rows, v, &axis));
        fit->axes[v] = axis;
        FDIV_TRY(fdiv_normal_scale(job, rows, v, &fit->axes[v], &fit->normal[v]));
    }
    FDIV_TRY(rows->units ? measure_design_effect(job, input, fit) : FDIV_OK);
    FDIV_TRY(
        fdiv_grid_search(job, (fdiv_grid_input){rows, fit->axes, .y = fit->axes + 1}, &fit->grid));
    FDIV_TRY(try_regressions(job, fit->normal, fit));
    if (fit->tree.term.merit < 2 * fit->grid.term.merit || !fit->tree.leaves)
        FDIV_TRY(try_change_points(job, fit));
    fit->plain = fit->grid.term;
    double plain = fit->grid.term.merit;
    if (sets == SIZE_MAX && fmax(plain, fit->tree.term.merit) > FDIV_TUNED(own_scale_nats)) {
        for (int v = 0; v < FDIV_VARIABLES; v++)
            FDIV_TRY(fdiv_own_scale(job, rows, v, &fit->axes[v], &fit->own[v]));
        FDIV_TRY(try_regressions(job, fit->own, fit));
    }
    fdiv_grid residual = {.term.merit = -INFINITY};
    if (fit->tree.term.merit > plain / 2) {
        fdiv_grid_input in = {rows, fit->tree.x->axis, fit->tree.y->axis, fit->tree.x_variable,
                              NULL};
        FDIV_TRY(fdiv_regression_residuals(job, rows, &fit->tree, &in.residuals));
        FDIV_TRY(fdiv_grid_search(job, in, &residual));
    }
    if (fit->tree.term.merit + residual.term.merit > plain)
        fit->grid = residual;
    else
        fit->tree = (fdiv_regression){0};
    return fdiv_grid_count(job, &fit->grid);
}

/* The score of a row of the pairing. `term`, unless it is NULL, gets the same without shrinkage. */
static float score_row(const model *fit, const fdiv_bivariate_input *input, size_t row, float *term)
{
    const fdiv_grid_input *in = &fit->grid.input;
    int v = in->x_variable;
    size_t x = input->codes[v]->of_row[input->pairing->source[v][row]];
    size_t y = input->codes[!v]->of_row[input->pairing->source[!v][row]];
    fdiv_place place = in->y->places[y];
    bool has_grid = !fit->grid.is_empty;
    double score =
        fit->tree.leaves ? fdiv_regression_score(&fit->tree, x, y, has_grid ? &place : NULL) : 0;
    fdiv_bin_scores bin =
        has_grid ? fdiv_grid_score(&fit->grid, in->x->places[x], place) : (fdiv_bin_scores){0};
    if (term)
        *term = (float)fmax(score + bin.term, -100);
    return (float)fmax(score + bin.shrunk, -100);
}

/* What the model has missed: along the regression's X, or else along either column. */
static fdiv_status search_neighbours(fdiv_job *job, const model *fit, fdiv_information_term *missed)
{
    double known = fmax(fit->grid.term.value + fit->grid.term.unresolved, 0);
    if (fit->tree.leaves)
        return fdiv_information_in_neighbours(job, &fit->grid.input, known, missed);
    *missed = (fdiv_information_term){0};
    for (int v = 0; v < FDIV_VARIABLES; v++) {
        fdiv_grid_input in = {&fit->rows, &fit->axes[v], &fit->axes[!v], v, NULL};
        fdiv_information_term along;
        FDIV_TRY(fdiv_information_in_neighbours(job, &in, known, &along));
        *missed = along.value > missed->value ? along : *missed;
    }
    return FDIV_OK;
}

static fdiv_information_term add_terms(fdiv_information_term a, fdiv_information_term b)
{
    return (fdiv_information_term){a.value + b.value, a.merit + b.merit,
                                   a.unresolved + b.unresolved, a.allowance + b.allowance,
                                   a.noise + b.noise};
}

fdiv_status fdiv_bivariate_score(fdiv_job *job, const fdiv_bivariate_input *input,
                                 bool scores_shuffled, fdiv_scored *scored)
{
    size_t count = scores_shuffled ? fdiv_rows_of_both(&input->pairing->units)
                                   : input->units->side[FDIV_P].rows;
    size_t rows = input->units->side[FDIV_P].rows;
    float *scores = FDIV_NEW(job, float, count + rows), *influence = scores + count;
    fdiv_arena mark = job->arena;
    model fit = {0};
    FDIV_TRY(fit_model(job, input, SIZE_MAX, &fit));
    for (size_t row = 0; row < count; row++) {
        scores[row] = score_row(&fit, input, row, row < rows ? &influence[row] : NULL);
        FDIV_TRY(fdiv_advance_at(job, row));
    }
    fdiv_information_term a = fit.tree.term, b = fit.grid.term, total = add_terms(a, b), missed;
    FDIV_TRY(search_neighbours(job, &fit, &missed));
    if (fit.tree.leaves &&
        !fit.tree.y->log_density) { /* ranks blur a line as thin as their steps */
        double blur = FDIV_TUNED(rank_blur) * expm1(fmax(total.value, 0)) / fit.rows.weight;
        total.unresolved += fmin(blur, 0.3);
        total.allowance += blur;
    }
    if (fit.tree.leaves && fit.grid.is_empty) /* few rows hide the shape of the residuals */
        total.allowance += FDIV_TUNED(residual_allowance) * fmin(a.value, 1) *
                           fit.rows.design_effect / fit.rows.weight;
    /* The plain histogram may show more than the model that had more merit. */
    double excess = fit.plain.value + fit.plain.unresolved - total.value - total.unresolved;
    total.unresolved += fmax(excess - sqrt(fit.plain.noise), 0) / 2;
    total.allowance += fmax(excess, 0) / 2;
    bool is_open = fit.tree.is_exact || b.unresolved > FDIV_TUNED(grid_open) ||
                   total.allowance > FDIV_TUNED(information_open);
    *scored = (fdiv_scored){
        add_terms(total, missed),
        (is_open && total.value > 1) || missed.value > 0,
        fit.rows.design_effect,
        input->units,
        input->pairing,
        scores,
        influence,
        fmax(b.allowance > 0 ? b.value : 0, FDIV_TUNED(residual_shape) * fmin(a.value, 1)),
        fit.tree.leaves ? "regression tree" : "histogram"};
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* ---- The lower bound ------------------------------------------------------------------------ */

typedef struct {
    fdiv_score_counts counts[2]; /* of the fitted rows, which choose the bet, and of the holdout */
    fdiv_bet bet;
} betting;

/* A coarse score loses next to nothing of the bound, and few bins make the bet quick to choose. */
static size_t coarse_bin(float score)
{
    return (fdiv_score_bin(score) + 4) / 8 * 8;
}

static fdiv_status place_bet(fdiv_job *job, const fdiv_units *units, size_t fitted,
                             const uint16_t *bins, const fdiv_bet *bet, double *bound)
{
    double *gains = FDIV_NEW(job, double, units->count);
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t row = 0; row < units->side[side].rows; row++)
            gains[units->side[side].of_row[row]] += bet->gains.on[side][*bins++];
    *bound = fdiv_bet_on_units(bet, gains + fitted, units->count - fitted);
    return FDIV_OK;
}

fdiv_status fdiv_bivariate_bounds(fdiv_job *job, const fdiv_bivariate_input *input,
                                  fdiv_divergences divergences, double confidence,
                                  fdiv_interval_estimate *estimates)
{
    enum { MOST_FITTED_ROWS = 32768, GUIDING_ROWS = 1024 };
    const fdiv_units *units = &input->pairing->units;
    size_t rows = units->side[FDIV_P].rows;
    size_t fitted = units->count * fdiv_min(rows / 2, MOST_FITTED_ROWS) / rows;
    if (fitted == 0)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    model fit = {0};
    FDIV_TRY(fit_model(job, input, fitted, &fit));
    betting *at = FDIV_NEW(job, betting, 1);
    uint16_t *bins = FDIV_NEW(job, uint16_t, fdiv_rows_of_both(units));
    size_t guiding = fdiv_max(units->count * GUIDING_ROWS / rows, 32);
    for (size_t side = 0, first = 0; side < FDIV_SIDES; first += units->side[side++].rows)
        for (size_t row = 0; row < units->side[side].rows; row++) {
            size_t set = units->side[side].of_row[row];
            FDIV_TRY(fdiv_advance_at(job, row));
            if (set < fitted && set >= guiding)
                continue;
            fdiv_score_counts *counts = &at->counts[set >= fitted];
            double weight = fdiv_effective_weight(&units->side[side], row);
            bins[first + row] = (uint16_t)coarse_bin(score_row(&fit, input, first + row, NULL));
            counts->in[side][bins[first + row]] += weight;
            counts->rows[side] += weight;
        }
    const fdiv_side_units *paired = &input->units->side[FDIV_P];
    bool by_unit = fdiv_can_bet_on_units(units, paired->size);
    fdiv_bet_settings settings = {at->counts, at->counts[1].rows, .confidence = confidence,
                                  .design_effect =
                                      fmax(fit.rows.design_effect / paired->mean_square_weight, 1)};
    for (int side = 0; by_unit && side < FDIV_SIDES; side++)
        settings.unit_rows[side] = units->side[side].largest;
    for (size_t i = 0; i < divergences.count; i++) {
        fdiv_interval_estimate *it = &estimates[i];
        FDIV_TRY(fdiv_bet_choose(job, &divergences.items[i], settings, &at->bet));
        if (at->bet.stake > 0 && by_unit)
            FDIV_TRY(place_bet(job, units, fitted, bins, &at->bet, &it->lower_bound));
        else if (at->bet.stake > 0)
            it->lower_bound = fdiv_bet_on_rows(&at->bet, &at->counts[1]);
        it->value = fmax(it->value, it->lower_bound);
        it->low = fmax(it->low, it->lower_bound);
        it->high = fmax(it->high, it->lower_bound);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
