#include "explain/selection.h"

#include "explain/curve.h"
#include "explain/logistic.h"
#include "explain/rule.h"
#include "inference/tuning.h"

enum { MOST_COPIES = 4 };
_Static_assert((int)FDIV_MOST_CONDITIONS <= (int)FDIV_MOST_FACTORS,
               "a term lists a rule's columns");
_Static_assert(FDIV_MOST_LISTED_COLUMNS >= 2 * (int)FDIV_MOST_SELECTED,
               "a list has room beside those in use");

typedef struct {
    const fdiv_pooled *pooled;
    const bool *left_out;
    fdiv_side_regression best, other;
    fdiv_column_set *set; /* gets the exchanges */
    float *candidate, *scratch, *scores;
    uint32_t *workspace;
} search;

static fdiv_term power_of(uint32_t column, size_t power)
{
    return (fdiv_term){
        power, {column, column, column}, FDIV_TUNED(explain_power_cost) * (double)power, 1, true};
}

static void multiply_scores(const fdiv_pooled *pooled, fdiv_term term, float *restrict out)
{
    memcpy(out, fdiv_leading_feature(pooled, term.columns[0]),
           pooled->features.count * sizeof *out);
    for (size_t k = 1; k < term.count; k++) {
        const float *restrict factor = fdiv_leading_feature(pooled, term.columns[k]);
        for (size_t i = 0; i < pooled->features.count; i++)
            out[i] *= factor[i];
    }
}

/* ---- Forward steps ------------------------------------------------------------------------- */

/* The values of the best term so far wait in the regression's next place. */
typedef struct {
    const search *search;
    fdiv_side_regression *fit;
    fdiv_column_list used;
    fdiv_term best;
    double gain;
} step;

/* Of the values in `candidate`. */
static void consider(step *at, fdiv_term it)
{
    const search *self = at->search;
    double gain = fdiv_term_gain(at->fit, self->candidate, self->scratch), cost = it.cost;
    fdiv_column_list used = at->used;
    for (size_t k = 0; k < it.count; k++) {
        cost += fdiv_column_cost(self->pooled, &used, it.columns[k]);
        if (!fdiv_is_listed(&used, it.columns[k]))
            used.items[used.count++] = it.columns[k];
    }
    if (gain - cost <= at->gain || used.count > FDIV_MOST_SELECTED)
        return;
    it.design_effect = fdiv_design_effect_of(at->fit->model, self->candidate);
    if (gain / it.design_effect - cost <= at->gain)
        return;
    at->gain = gain / it.design_effect - cost;
    at->best = it;
    memcpy(fdiv_term_values(at->fit, at->fit->count), self->candidate,
           self->pooled->features.count * sizeof(float));
}

static void consider_product(step *at, fdiv_term it)
{
    multiply_scores(at->search->pooled, it, at->search->candidate);
    consider(at, it);
}

static void consider_column(step *at, uint32_t j)
{
    const search *self = at->search;
    const fdiv_pooled_column *column = &self->pooled->columns[j];
    bool is_used = fdiv_is_listed(&at->used, j);
    float effects[FDIV_BYTE_BINS];
    double cost = fdiv_fit_residual_curve(at->fit->model, column, effects);
    for (size_t i = 0; i < self->pooled->rows; i++)
        self->candidate[i] = effects[column->bin_of[i]];
    consider(at, (fdiv_term){1, {j}, cost, 1, false});
    if (column->column->labels)
        return;
    for (size_t power = 1; power <= (is_used ? FDIV_MOST_FACTORS : 2); power++)
        consider_product(at, power_of(j, power));
    for (const uint32_t *k = at->used.items; k < at->used.items + at->used.count; k++)
        if (!is_used || *k < j)
            consider_product(at, (fdiv_term){2, {j, *k}, power_of(j, 3).cost, 1, true});
}

static void consider_rules(step *at, const fdiv_column_list *allowed)
{
    const search *self = at->search;
    const fdiv_pooled *pooled = self->pooled;
    double costs[FDIV_MOST_LISTED_COLUMNS];
    for (size_t k = 0; k < allowed->count; k++)
        costs[k] = fdiv_column_cost(pooled, &at->used, allowed->items[k]);
    fdiv_rule_search settings = {
        pooled, at->fit->model->of_row, fdiv_all_rows(pooled->rows), allowed->items,
        costs,  allowed->count,         .workspace = self->workspace};
    for (int sign = -1; sign <= 1; sign += 2) {
        fdiv_rule rule = fdiv_find_rule(&settings, sign);
        fdiv_term it = {rule.count, .cost = FDIV_TUNED(explain_rule_cost)};
        if (rule.count == 0)
            continue;
        for (size_t c = 0; c < rule.count; c++) {
            it.columns[c] = rule.conditions[c].column;
            it.cost += rule.conditions[c].cost - fdiv_column_cost(pooled, &at->used, it.columns[c]);
        }
        for (size_t i = 0; i < pooled->rows; i++)
            self->candidate[i] = fdiv_rule_holds(pooled, &rule, i);
        consider(at, it);
    }
}

/* Whether a term was added that lowers the price, and there is room for more. */
static bool add_term(const search *self, const fdiv_column_list *allowed, fdiv_side_regression *fit)
{
    step at = {self, fit, .gain = 0};
    double before = fdiv_price(fit, &at.used);
    if (fit->count == FDIV_MOST_TERMS)
        return false;
    fdiv_side_model_update(fit->model);
    for (size_t k = 0; k < allowed->count; k++)
        consider_column(&at, allowed->items[k]);
    consider_rules(&at, allowed);
    if (at.gain == 0)
        return false;
    fdiv_append_term(fit, at.best);
    fdiv_fit_terms(fit);
    return fdiv_price(fit, &at.used) < before - 0.01 && at.used.count < FDIV_MOST_SELECTED;
}

/* The columns in use, and those whose features go best with the residuals. */
static fdiv_column_list shortlist(const search *self)
{
    const fdiv_pooled *pooled = self->pooled;
    const fdiv_logistic *rows = &self->best.model->fit;
    fdiv_column_list used, list = {0};
    fdiv_price(&self->best, &used);
    for (uint32_t j = 0; j < pooled->width; j++) {
        fdiv_span span = pooled->columns[j].features;
        float score = fdiv_is_listed(&used, j) ? INFINITY : 0;
        if (self->left_out[j])
            continue;
        for (size_t k = 0; pooled->width > FDIV_COUNT(list.items) && k < span.count; k++) {
            const float *x = fdiv_feature(pooled->features, span.first + k);
            score = fmaxf(score, fabsf(pooled->kernels->dot(rows->residual, x, rows->count)));
            if (k == 0 && !pooled->columns[j].column->labels)
                score = fmaxf(score, fabsf(pooled->kernels->measure_term(rows, x, x).slope) / 2);
        }
        self->scores[j] = score;
        list.count =
            fdiv_keep_largest(self->scores, j, list.items, list.count, FDIV_COUNT(list.items));
    }
    return list;
}

/* ---- Near copies --------------------------------------------------------------------------- */

/* A column, and then its near copies. */
static fdiv_column_list family_of(const search *self, uint32_t column)
{
    const fdiv_pooled *pooled = self->pooled;
    const uint32_t *neighbours = pooled->columns[column].neighbours;
    fdiv_column_list family = {1, {column}};
    for (const uint32_t *j = neighbours; j < neighbours + pooled->neighbours; j++)
        if (!self->left_out[*j] && family.count <= MOST_COPIES &&
            fdiv_likeness(pooled, column, *j) > FDIV_TUNED(explain_near_copy))
            family.items[family.count++] = *j;
    return family;
}

/* Makes `other` the best if it is better, and returns whether that changed the columns. If it is
 * about as good with one column exchanged, the set learns of that. */
static bool compare(search *self)
{
    fdiv_column_list of_best, of_other;
    double excess = fdiv_price(&self->other, &of_other) - fdiv_price(&self->best, &of_best);
    size_t gone = 0, come = 0, differences = 0;
    for (size_t k = 0; k < of_best.count; k++)
        if (!fdiv_is_listed(&of_other, of_best.items[k])) {
            gone = of_best.items[k];
            differences++;
        }
    for (size_t k = 0; k < of_other.count; k++)
        come = fdiv_is_listed(&of_best, of_other.items[k]) ? come : of_other.items[k];
    if (excess < -0.05) {
        fdiv_side_regression worse = self->best;
        self->best = self->other;
        self->other = worse;
        return differences > 0 || of_other.count != of_best.count;
    }
    if (excess < FDIV_TUNED(explain_tie) && differences == 1 && of_other.count == of_best.count)
        fdiv_column_set_offer(self->set, gone, come);
    return false;
}

/* Near copies differ in little but noise, so each one and each two get the same few terms. */
static bool try_quadratics(search *self, const fdiv_column_list *family)
{
    fdiv_side_regression *fit = &self->other;
    bool has_changed = false;
    for (size_t a = 0; a < family->count; a++)
        for (size_t b = 0; b <= a; b++) {
            const uint32_t columns[] = {family->items[a], family->items[b]};
            fdiv_copy_terms(&self->best, family, fit);
            for (size_t k = 0; k < (a == b ? 2 : 4) && fit->count < FDIV_MOST_TERMS; k++) {
                fdiv_term it = power_of(columns[k / 2], k % 2 + 1);
                multiply_scores(self->pooled, it, fdiv_term_values(fit, fit->count));
                it.design_effect =
                    fdiv_design_effect_of(fit->model, fdiv_term_values(fit, fit->count));
                fdiv_append_term(fit, it);
            }
            fdiv_fit_terms(fit);
            has_changed |= compare(self);
        }
    return has_changed;
}

/* Refits from the start, with the column replaced by each of its family, or by none. */
static bool try_refits(search *self, const fdiv_column_list *family)
{
    for (size_t n = 0; n < family->count; n++) {
        fdiv_column_list used, allowed = {1, {family->items[n]}};
        fdiv_price(&self->best, &used);
        for (size_t k = 0; k < used.count; k++)
            if (used.items[k] != family->items[0] && used.items[k] != family->items[n])
                allowed.items[allowed.count++] = used.items[k];
        fdiv_copy_terms(&self->best, NULL, &self->other);
        fdiv_fit_terms(&self->other);
        while (add_term(self, &allowed, &self->other))
            continue;
        if (compare(self))
            return true;
    }
    return false;
}

static bool has_only_powers(const fdiv_side_regression *fit, size_t column)
{
    for (const fdiv_term *it = fit->terms; it < fit->terms + fit->count; it++)
        for (size_t k = 0; k < it->count; k++)
            if (it->columns[k] == column && !(it->is_power && it->count <= 2))
                return false;
    return true;
}

static fdiv_status exchange(fdiv_job *job, search *self, bool *has_changed)
{
    enum { MOST_EXCHANGED = 4 };
    fdiv_column_list used;
    fdiv_price(&self->best, &used);
    self->set->exchange_count = 0;
    *has_changed = false;
    for (size_t k = 0; used.count <= MOST_EXCHANGED && k < used.count && !*has_changed; k++) {
        fdiv_column_list family = family_of(self, used.items[k]);
        *has_changed = try_quadratics(self, &family) ||
                       (!has_only_powers(&self->best, used.items[k]) && try_refits(self, &family));
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_fit_terms(&self->best);
    return FDIV_OK;
}

fdiv_status fdiv_find_selection(fdiv_job *job, const fdiv_pooled *pooled, const bool *left_out,
                                fdiv_selection *selection)
{
    enum { MOST_PASSES = 4 };
    FDIV_TRY(fdiv_column_set_new(job, pooled->width, &selection->columns));
    FDIV_TRY(fdiv_side_model_new(job, pooled, &selection->model));
    fdiv_arena mark = job->arena;
    size_t rows = pooled->features.count;
    search self = {pooled,
                   left_out,
                   .set = &selection->columns,
                   .candidate = FDIV_NEW(job, float, rows),
                   .scratch = FDIV_NEW(job, float, rows),
                   .scores = FDIV_NEW(job, float, pooled->width),
                   .workspace = FDIV_NEW(job, uint32_t, rows)};
    FDIV_TRY(fdiv_side_regression_new(job, &selection->model, &self.other));
    FDIV_TRY(fdiv_side_regression_new(job, &selection->model, &self.best));
    bool has_changed = true;
    for (int pass = 0; has_changed && pass < MOST_PASSES; pass++) {
        for (bool is_better = true; is_better;) {
            fdiv_column_list allowed = shortlist(&self);
            is_better = add_term(&self, &allowed, &self.best);
            FDIV_TRY(fdiv_advance(job, 0));
        }
        FDIV_TRY(exchange(job, &self, &has_changed));
    }
    fdiv_column_list used;
    fdiv_price(&self.best, &used);
    for (size_t k = 0; k < used.count; k++)
        fdiv_column_set_add(&selection->columns, used.items[k]);
    selection->columns.exchange_count *= !has_changed;
    fdiv_side_model_update(&selection->model);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
