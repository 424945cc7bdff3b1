#include "explain/selection.h"

#include "base/algebra.h"
#include "explain/curve.h"
#include "explain/rule.h"
#include "inference/tuning.h"

enum { MOST_TERMS = 20, SIZE = MOST_TERMS + 1, MOST_FACTORS = 3, SHORTLIST = 24 };
_Static_assert((int)FDIV_MOST_CONDITIONS <= MOST_FACTORS, "a term lists a rule's columns");
_Static_assert(SHORTLIST >= 2 * (int)FDIV_MOST_SELECTED, "the shortlist has the columns in use");

static const double ridge = 1 / 16.0; /* keeps a coefficient finite where the sides separate */

typedef struct {
    size_t count;
    uint32_t columns[MOST_FACTORS];
    double cost, design_effect; /* the first in nats, beside those of its columns */
} term;

typedef struct {
    size_t count;
    term terms[MOST_TERMS];
    double coefficients[SIZE];  /* the intercept's is last */
    double whiten[SIZE * SIZE]; /* A with A H A' = I, for the Hessian H */
    double loss;                /* with the ridge */
    float *values;              /* of each term in each row */
} regression;

typedef struct {
    size_t count;
    uint32_t items[SHORTLIST];
} column_list;

typedef struct {
    const fdiv_pooled *pooled;
    fdiv_side_model *model; /* holds the logits of the regression that was fitted last */
    double column_cost, null_logit;
    float *candidate, *weighted;
    uint32_t *workspace;
} search;

static bool is_listed(const column_list *list, size_t column)
{
    for (size_t k = 0; k < list->count; k++)
        if (list->items[k] == column)
            return true;
    return false;
}

/* Lists the columns in use, and gives the loss with all costs. */
static double price(const search *self, const regression *fit, column_list *used)
{
    double total = fit->loss;
    used->count = 0;
    for (const term *it = fit->terms; it < fit->terms + fit->count; it++) {
        total += it->design_effect * it->cost;
        for (const uint32_t *j = it->columns; j < it->columns + it->count; j++)
            if (!is_listed(used, *j)) {
                used->items[used->count++] = *j;
                total += it->design_effect * self->column_cost;
            }
    }
    return total;
}

static double price_of(const search *self, const regression *fit)
{
    return price(self, fit, &(column_list){0});
}

static float *values_of(const search *self, const regression *fit, size_t k)
{
    return fit->values + k * self->pooled->features.pitch;
}

static double loss_at(const search *self, const regression *fit)
{
    const fdiv_logistic *rows = &self->model->fit;
    float intercept = (float)fit->coefficients[fit->count];
    for (size_t i = 0; i < rows->count; i++)
        rows->logits[i] = intercept;
    for (size_t k = 0; k < fit->count; k++)
        self->pooled->kernels->add_multiple(rows->logits, (float)fit->coefficients[k],
                                            values_of(self, fit, k), rows->count);
    return self->pooled->kernels->refresh(rows) +
           ridge / 2 * fdiv_dot(fit->coefficients, fit->coefficients, fit->count);
}

/* out = H^-1 x; returns x' H^-1 x. */
static double solve(const regression *fit, const double *x, double *out)
{
    size_t size = fit->count + 1;
    double square = 0;
    memset(out, 0, size * sizeof *out);
    for (size_t i = 0; i < size; i++) {
        double along = fdiv_dot(fit->whiten + i * size, x, i + 1);
        square += along * along;
        for (size_t j = 0; j <= i; j++)
            out[j] += along * fit->whiten[i * size + j];
    }
    return square;
}

static double total_of(const float *x, size_t count)
{
    float sums[FDIV_MAX_LANES] = {0};
    double total = 0;
    for (size_t i = 0; i < count; i += FDIV_MAX_LANES)
        for (size_t lane = 0; lane < FDIV_MAX_LANES; lane++)
            sums[lane] += x[i + lane];
    for (size_t lane = 0; lane < FDIV_MAX_LANES; lane++)
        total += sums[lane];
    return total;
}

/* The products of `x` with each term and with the intercept. */
static void project(const search *self, const regression *fit, const float *x, double *out)
{
    size_t rows = self->pooled->features.count;
    for (size_t k = 0; k < fit->count; k++)
        out[k] = self->pooled->kernels->dot(x, values_of(self, fit, k), rows);
    out[fit->count] = total_of(x, rows);
}

/* Newton's method, with halved steps. */
static void refit(const search *self, regression *fit)
{
    const fdiv_logistic *rows = &self->model->fit;
    size_t size = fit->count + 1;
    fit->loss = loss_at(self, fit);
    for (int round = 0; round < 20; round++) {
        double gradient[SIZE], step[SIZE], start[SIZE], before = fit->loss;
        memset(fit->whiten, 0, sizeof fit->whiten);
        self->pooled->kernels->add_moments(
            (fdiv_tile){fit->values, self->pooled->features.pitch, fit->count, rows->count},
            rows->weight, fit->whiten);
        project(self, fit, rows->residual, gradient);
        for (size_t k = 0; k < fit->count; k++) {
            fit->whiten[k * size + k] += ridge;
            gradient[k] -= ridge * fit->coefficients[k];
        }
        fdiv_whiten(fit->whiten, size);
        if (!(solve(fit, gradient, step) > 0.05))
            return;
        memcpy(start, fit->coefficients, sizeof start);
        for (int halvings = 0; halvings < 8 && !(fit->loss < before); halvings++) {
            for (size_t k = 0; k < size; k++)
                fit->coefficients[k] = start[k] + ldexp(step[k], -halvings);
            fit->loss = loss_at(self, fit);
        }
    }
}

static void drop_term(const search *self, regression *fit, size_t k)
{
    size_t later = --fit->count - k;
    memmove(fit->terms + k, fit->terms + k + 1, later * sizeof *fit->terms);
    memmove(fit->coefficients + k, fit->coefficients + k + 1, (later + 1) * sizeof(double));
    memmove(values_of(self, fit, k), values_of(self, fit, k + 1),
            later * self->pooled->features.pitch * sizeof(float));
}

/* Drops each term whose Wald statistic does not pay for it, the weakest first. */
static void prune(const search *self, regression *fit)
{
    for (;;) {
        size_t size = fit->count + 1, weakest = SIZE_MAX;
        double most_saved = 0, whole = price_of(self, fit);
        for (size_t k = 0; k < fit->count; k++) {
            regression without = *fit;
            double variance = 0;
            for (size_t i = k; i < size; i++)
                variance += fdiv_square(fit->whiten[i * size + k]);
            without.terms[k] = (term){0};
            without.loss += fdiv_square(fit->coefficients[k]) / (2 * variance);
            double saved = whole - price_of(self, &without);
            weakest = saved > most_saved ? k : weakest;
            most_saved = fmax(saved, most_saved);
        }
        if (weakest == SIZE_MAX)
            return;
        drop_term(self, fit, weakest);
        refit(self, fit);
    }
}

/* One step of the forward selection. The best candidate waits in the regression's next place. */
typedef struct {
    const search *search;
    regression *fit;
    column_list used;
    double gain;
} step;

/* Scores the values in `candidate`, less their projection on the terms so far. */
static void consider(step *at, term it)
{
    const search *self = at->search;
    const fdiv_learning_kernels *kernels = self->pooled->kernels;
    const fdiv_logistic *rows = &self->model->fit;
    double products[SIZE], unused[SIZE], cost = it.cost;
    column_list used = at->used;
    for (size_t k = 0; k < it.count; k++)
        if (!is_listed(&used, it.columns[k])) {
            used.items[used.count++] = it.columns[k];
            cost += self->column_cost;
        }
    memset(self->weighted, 0, rows->count * sizeof(float));
    kernels->add_product(self->weighted, 1, rows->weight, self->candidate, rows->count);
    project(self, at->fit, self->weighted, products);
    double whole = kernels->dot(self->weighted, self->candidate, rows->count) + ridge;
    double variance = fmax(whole - solve(at->fit, products, unused), 1e-3 * whole);
    double gain =
        fdiv_square(kernels->dot(rows->residual, self->candidate, rows->count)) / variance / 2;
    if (gain - cost <= at->gain || used.count > FDIV_MOST_SELECTED)
        return;
    it.design_effect = fdiv_design_effect_of(self->model, self->candidate);
    if (gain / it.design_effect - cost <= at->gain)
        return;
    at->gain = gain / it.design_effect - cost;
    at->fit->terms[at->fit->count] = it;
    memcpy(values_of(self, at->fit, at->fit->count), self->candidate, rows->count * sizeof(float));
}

static void consider_product(step *at, term it)
{
    const fdiv_pooled *pooled = at->search->pooled;
    float *restrict out = at->search->candidate;
    memcpy(out, fdiv_leading_feature(pooled, it.columns[0]), pooled->features.count * sizeof *out);
    for (size_t k = 1; k < it.count; k++) {
        const float *restrict factor = fdiv_leading_feature(pooled, it.columns[k]);
        for (size_t i = 0; i < pooled->features.count; i++)
            out[i] *= factor[i];
    }
    consider(at, it);
}

/* A curve in one column, which costs by its degrees of freedom. */
static void consider_curve(step *at, uint32_t j)
{
    const search *self = at->search;
    const fdiv_pooled_column *column = &self->pooled->columns[j];
    float effects[FDIV_BYTE_BINS];
    double cost = fdiv_fit_residual_curve(self->model, column, effects);
    for (size_t i = 0; i < self->pooled->rows; i++)
        self->candidate[i] = effects[column->bin_of[i]];
    consider(at, (term){1, {j}, cost, 1});
}

static void consider_rules(step *at, const column_list *allowed)
{
    const search *self = at->search;
    const fdiv_pooled *pooled = self->pooled;
    double costs[SHORTLIST];
    for (size_t k = 0; k < allowed->count; k++)
        costs[k] = is_listed(&at->used, allowed->items[k]) ? 0 : self->column_cost;
    fdiv_rule_search settings = {
        pooled, self->model->of_row, fdiv_all_rows(pooled->rows), allowed->items,
        costs,  allowed->count,      .workspace = self->workspace};
    for (int sign = -1; sign <= 1; sign += 2) {
        fdiv_rule rule = fdiv_find_rule(&settings, sign);
        term it = {rule.count, .cost = FDIV_TUNED(explain_rule_cost)};
        for (size_t c = 0; c < rule.count; c++) {
            it.columns[c] = rule.conditions[c].column;
            it.cost += rule.conditions[c].cost -
                       (is_listed(&at->used, it.columns[c]) ? 0 : self->column_cost);
        }
        for (size_t i = 0; rule.count > 0 && i < pooled->rows; i++)
            self->candidate[i] = fdiv_rule_holds(pooled, &rule, i);
        if (rule.count > 0)
            consider(at, it);
    }
}

static bool add_term(const search *self, const column_list *allowed, regression *fit)
{
    const double unit = FDIV_TUNED(explain_power_cost);
    step at = {self, fit, .gain = 0};
    double before = price(self, fit, &at.used);
    fdiv_side_model_update(self->model);
    for (const uint32_t *j = allowed->items; j < allowed->items + allowed->count; j++) {
        bool is_used = is_listed(&at.used, *j);
consider_curve(&at, *j);
        if (self->pooled->columns[*j].column->labels)
            continue;
        for (size_t power = 1; power <= (is_used ? MOST_FACTORS : 2); power++)
            consider_product(&at, (term){power, {*j, *j, *j}, unit * (double)power, 1});
        for (const uint32_t *k = at.used.items; k < at.used.items + at.used.count; k++)
            if (is_used ? *k < *j : true)
                consider_product(&at, (term){2, {*j, *k}, 3 * unit, 1});
    }
    consider_rules(&at, allowed);
    if (at.gain == 0)
        return false;
    fit->coefficients[fit->count + 1] = fit->coefficients[fit->count];
    fit->coefficients[fit->count++] = 0;
    refit(self, fit);
    prune(self, fit);
    return price_of(self, fit) < before - 0.01;
}

static void start(const search *self, regression *fit)
{
    fit->count = 0;
    fit->coefficients[0] = self->null_logit;
    refit(self, fit);
}

/* The columns in use, and those whose features go best with the residuals. */
static column_list shortlist(const search *self, const regression *fit, const bool *left_out,
                             float *scores)
{
    const fdiv_pooled *pooled = self->pooled;
    const fdiv_logistic *rows = &self->model->fit;
column_list used, list = {0};
    price(self, fit, &used);
    for (uint32_t j = 0; j < pooled->width; j++) {
        fdiv_span span = pooled->columns[j].features;
        scores[j] = is_listed(&used, j) ? INFINITY : 0;
        for (size_t k = 0; pooled->width > SHORTLIST && !left_out[j] && k < span.count; k++) {
const float *x = fdiv_feature(pooled->features, span.first + k);
scores[j] = fmaxf(scores[j], fabsf(pooled->kernels->dot(rows->residual, x, rows->count)));
if (span.count <= 2 && k == 0 && !pooled->columns[j].column->labels) /* it has no square */
scores[j] = fmaxf(scores[j], fabsf(pooled->kernels->measure_term(rows, x, x).slope) / 2);
}
if (!left_out[j])
            list.count = fdiv_keep_largest(scores, j, list.items, list.count, SHORTLIST);
    }
    return list;
}

static fdiv_status grow(fdiv_job *job, const search *self, const bool *left_out, regression *fit)
{
    float *scores = FDIV_NEW(job, float, self->pooled->width);
    for (bool is_better = true; is_better && fit->count < MOST_TERMS;) {
        column_list allowed = shortlist(self, fit, left_out, scores);
        is_better = add_term(self, &allowed, fit);
price(self, fit, &allowed);
is_better &= allowed.count < FDIV_MOST_SELECTED;
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* Refits with each column replaced by each of its near copies, or by none. Keeps a better fit, or
 * else lists those that are about as good. */
static fdiv_status exchange(fdiv_job *job, const search *self, const bool *left_out,
                            regression *best, regression *other, fdiv_column_set *set,
                            bool *is_better)
{
    enum { MOST_COPIES = 4 };
    const fdiv_pooled *pooled = self->pooled;
    column_list used, found;
    double least = price(self, best, &used);
    set->exchange_count = 0;
    *is_better = false;
    for (size_t k = 0; k < used.count && !*is_better; k++)
        for (size_t n = 0; n <= fdiv_min(pooled->neighbours, MOST_COPIES); n++) {
            uint32_t column = used.items[k];
            uint32_t copy = n ? pooled->columns[column].neighbours[n - 1] : column;
            if (n && (left_out[copy] ||
                      fdiv_likeness(pooled, column, copy) < FDIV_TUNED(explain_near_copy)))
                continue;
            column_list allowed = used;
            allowed.items[k] = n && is_listed(&used, copy) ? allowed.items[--allowed.count] : copy;
            start(self, other);
            while (other->count < MOST_TERMS && add_term(self, &allowed, other))
                FDIV_TRY(fdiv_advance(job, 0));
            double total = price(self, other, &found);
            if (total < least - 0.05) {
                regression worse = *best;
                *best = *other;
                *other = worse;
                *is_better |= n > 0 || found.count < used.count;
                least = total;
            } else if (total < least + FDIV_TUNED(explain_tie) && !is_listed(&used, copy) &&
                       is_listed(&found, copy) && found.count == used.count) {
                fdiv_column_set_offer(set, column, copy);
            }
        }
    refit(self, best);
    return FDIV_OK;
}

fdiv_status fdiv_find_selection(fdiv_job *job, const fdiv_pooled *pooled, const bool *left_out,
                                fdiv_selection *selection)
{
    enum { MOST_PASSES = 4, MOST_EXCHANGED = 4 };
    FDIV_TRY(fdiv_column_set_new(job, pooled->width, &selection->columns));
    FDIV_TRY(fdiv_side_model_new(job, pooled, &selection->model));
    fdiv_arena mark = job->arena;
    size_t pitch = pooled->features.pitch;
    search self = {pooled,
                   &selection->model,
                   log((double)pooled->width) + FDIV_TUNED(explain_column_cost),
                   selection->model.fit.logits[0],
                   FDIV_NEW(job, float, pitch),
                   FDIV_NEW(job, float, pitch),
                   FDIV_NEW(job, uint32_t, pitch)};
    regression *best = FDIV_NEW(job, regression, 2), *other = best + 1;
    best->values = FDIV_NEW(job, float, MOST_TERMS *pitch);
    other->values = FDIV_NEW(job, float, MOST_TERMS *pitch);
    start(&self, best);
    double null_loss = best->loss;
    column_list used;
    bool is_better = true;
    for (int pass = 0; is_better && pass < MOST_PASSES; pass++) {
        FDIV_TRY(grow(job, &self, left_out, best));
        price(&self, best, &used);
        if (used.count > MOST_EXCHANGED)
            break;
        FDIV_TRY(exchange(job, &self, left_out, best, other, &selection->columns, &is_better));
    }
    selection->columns.exchange_count *= !is_better;
    selection->gain = null_loss - price(&self, best, &used);
    for (size_t k = 0; k < used.count; k++)
        fdiv_column_set_add(&selection->columns, used.items[k]);
    fdiv_side_model_update(&selection->model);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
