#include "explain/logistic.h"

#include "base/algebra.h"
#include "inference/tuning.h"

enum { SIZE = FDIV_MOST_TERMS + 1 };

static const double ridge = 1 / 16.0; /* keeps a coefficient finite where the sides separate */

/* The Occam factor is less for a column that is much like one in use, since an effect of any given
 * size would then show less. */
double fdiv_column_cost(const fdiv_pooled *pooled, const fdiv_column_list *used, size_t column)
{
    if (fdiv_is_listed(used, column))
        return 0;
    double likeness = 0;
    for (size_t k = 0; k < used->count; k++)
        likeness = fmax(likeness, fdiv_likeness(pooled, used->items[k], column));
    double cost = log((double)pooled->width) + FDIV_TUNED(explain_column_cost);
    return fmax(cost + log(fmax(1 - likeness * likeness, 1e-9)), FDIV_TUNED(explain_copy_cost));
}

static double cost_without(const fdiv_side_regression *fit, size_t skipped, fdiv_column_list *used)
{
    double total = 0;
    used->count = 0;
    for (const fdiv_term *it = fit->terms; it < fit->terms + fit->count; it++) {
        if ((size_t)(it - fit->terms) == skipped)
            continue;
        total += it->design_effect * it->cost;
        for (const uint32_t *j = it->columns; j < it->columns + it->count; j++) {
            total += it->design_effect * fdiv_column_cost(fit->model->pooled, used, *j);
            if (!fdiv_is_listed(used, *j) && used->count < FDIV_MOST_LISTED_COLUMNS)
                used->items[used->count++] = *j;
        }
    }
    return total;
}

double fdiv_price(const fdiv_side_regression *fit, fdiv_column_list *used)
{
    return fit->loss + cost_without(fit, SIZE_MAX, used);
}

static double loss_at(const fdiv_side_regression *fit)
{
    const fdiv_logistic *rows = &fit->model->fit;
    const fdiv_learning_kernels *kernels = fit->model->pooled->kernels;
    float intercept = (float)fit->coefficients[fit->count];
    for (size_t i = 0; i < rows->count; i++)
        rows->logits[i] = intercept;
    for (size_t k = 0; k < fit->count; k++)
        kernels->add_multiple(rows->logits, (float)fit->coefficients[k], fdiv_term_values(fit, k),
                              rows->count);
    return kernels->refresh(rows) +
           ridge / 2 * fdiv_dot(fit->coefficients, fit->coefficients, fit->count);
}

/* out = H^-1 x; returns x' H^-1 x. */
static double solve(const fdiv_side_regression *fit, const double *x, double *out)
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

/* The products of `x` with each term and with the intercept. */
static void project(const fdiv_side_regression *fit, const float *x, double *out)
{
    const fdiv_pooled *pooled = fit->model->pooled;
    for (size_t k = 0; k <= fit->count; k++)
        out[k] = pooled->kernels->dot(x, k < fit->count ? fdiv_term_values(fit, k) : pooled->ones,
                                      pooled->features.count);
}

/* Newton's method, with halved steps. */
static void refit(fdiv_side_regression *fit)
{
    const fdiv_pooled *pooled = fit->model->pooled;
    const fdiv_logistic *rows = &fit->model->fit;
    size_t size = fit->count + 1;
    fit->loss = loss_at(fit);
    for (int round = 0; round < 20; round++) {
        double gradient[SIZE], step[SIZE], start[SIZE], before = fit->loss;
        memset(fit->whiten, 0, sizeof fit->whiten);
        pooled->kernels->add_moments(
            (fdiv_tile){fit->values, pooled->features.pitch, fit->count, rows->count}, rows->weight,
            fit->whiten);
        project(fit, rows->residual, gradient);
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
            fit->loss = loss_at(fit);
        }
    }
}

fdiv_status fdiv_side_regression_new(fdiv_job *job, const fdiv_side_model *model,
                                     fdiv_side_regression *fit)
{
    *fit = (fdiv_side_regression){
        model, .coefficients = {model->pooled->prior_logit},
        .values = FDIV_NEW(job, float, (FDIV_MOST_TERMS + 1) * model->pooled->features.pitch)};
    refit(fit);
    return FDIV_OK;
}

void fdiv_append_term(fdiv_side_regression *fit, fdiv_term term)
{
    fit->terms[fit->count] = term;
    fit->coefficients[fit->count + 1] = fit->coefficients[fit->count];
    fit->coefficients[fit->count++] = 0;
}

void fdiv_copy_terms(const fdiv_side_regression *from, const fdiv_column_list *without,
                     fdiv_side_regression *to)
{
    const fdiv_pooled *pooled = from->model->pooled;
    to->count = 0;
    to->coefficients[0] = pooled->prior_logit;
    for (size_t k = 0; without && k < from->count; k++) {
        bool is_kept = true;
        for (size_t c = 0; c < from->terms[k].count; c++)
            is_kept &= !fdiv_is_listed(without, from->terms[k].columns[c]);
        if (is_kept) {
            memcpy(fdiv_term_values(to, to->count), fdiv_term_values(from, k),
                   pooled->features.count * sizeof(float));
            fdiv_append_term(to, from->terms[k]);
        }
    }
}

/* Of the first `count` terms, the one that saves most by going, by Wald's test; or SIZE_MAX. */
static size_t weakest_term(const fdiv_side_regression *fit, size_t count)
{
    fdiv_column_list used;
    size_t size = fit->count + 1, weakest = SIZE_MAX;
    double most_saved = 0, whole = cost_without(fit, SIZE_MAX, &used);
    for (size_t k = 0; k < count; k++) {
        double variance = 0;
        for (size_t i = k; i < size; i++)
            variance += fdiv_square(fit->whiten[i * size + k]);
        double saved = whole - cost_without(fit, k, &used) -
                       fdiv_square(fit->coefficients[k]) / (2 * variance);
        weakest = saved > most_saved ? k : weakest;
        most_saved = fmax(saved, most_saved);
    }
    return weakest;
}

/* Leaves the term's values where fdiv_append_term expects them. */
static fdiv_term remove_term(fdiv_side_regression *fit, size_t k)
{
    fdiv_term removed = fit->terms[k];
    size_t size = fit->model->pooled->features.pitch * sizeof(float), later = fit->count - 1 - k;
    memcpy(fdiv_term_values(fit, fit->count), fdiv_term_values(fit, k), size);
    memmove(fdiv_term_values(fit, k), fdiv_term_values(fit, k + 1), (later + 1) * size);
    memmove(fit->terms + k, fit->terms + k + 1, later * sizeof *fit->terms);
    memmove(fit->coefficients + k, fit->coefficients + k + 1, (later + 1) * sizeof(double));
    fit->count--;
    return removed;
}

/* Wald's statistic fades where a term separates the sides, as a filter does (Hauck and Donner), so
 * the likelihood has the last word. The terms that it keeps go to the end. */
void fdiv_fit_terms(fdiv_side_regression *fit)
{
    fdiv_column_list used;
    refit(fit);
    for (size_t k, doubtful = fit->count; (k = weakest_term(fit, doubtful)) != SIZE_MAX;
         doubtful--) {
        double before = fdiv_price(fit, &used);
        fdiv_term removed = remove_term(fit, k);
        refit(fit);
        if (fdiv_price(fit, &used) > before) {
            fdiv_append_term(fit, removed);
            refit(fit);
        }
    }
}

double fdiv_term_gain(const fdiv_side_regression *fit, const float *values, float *scratch)
{
    const fdiv_learning_kernels *kernels = fit->model->pooled->kernels;
    const fdiv_logistic *rows = &fit->model->fit;
    double products[SIZE], unused[SIZE];
    memset(scratch, 0, rows->count * sizeof *scratch);
    kernels->add_product(scratch, 1, rows->weight, values, rows->count);
    project(fit, scratch, products);
    double whole = kernels->dot(scratch, values, rows->count) + ridge;
    double variance = fmax(whole - solve(fit, products, unused), 1e-3 * whole);
    return fdiv_square(kernels->dot(rows->residual, values, rows->count)) / (2 * variance);
}
