#include "monitor/links.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "data/subsample.h"
#include "inference/tuning.h"
#include "kernels/learning.h"

enum { MOST_TABLES = 5, MOST_NEIGHBOURS = 13, BAND = 256, FEW_BINS = 64 };
_Static_assert(1 + 2 * MOST_NEIGHBOURS + MOST_TABLES <= FDIV_MOST_TERMS, "a link has room");

/* The rows that one fold's regressions are fitted on. */
typedef struct {
    size_t count, pitch;
    uint32_t *picks;
    float *inputs; /* [column][form][row], with 0 where missing */
} training_rows;

typedef struct {
    fdiv_baseline *baseline;
    const fdiv_viewed_rows *rows;
    const fdiv_learning_kernels *kernels;
    size_t width;
    training_rows training[FDIV_LINK_FOLDS];
    float *likeness; /* [column][other column of its band]: the size of their correlation */
} fitting;

static const float *input_of(const training_rows *rows, size_t column, fdiv_term_form form)
{
    return rows->inputs + (2 * column + form) * rows->pitch;
}

/* ---- Inputs -------------------------------------------------------------------------------- */

static fdiv_status pick_rows(fdiv_job *job, fitting *self)
{
    fdiv_rows picked;
    size_t most = (size_t)fdiv_clamp(FDIV_TUNED(link_cells) / (double)self->width, 1024, 8192);
    FDIV_TRY(fdiv_stratified_rows(job, self->rows->count, most, &picked));
    for (size_t fold = 0; fold < FDIV_LINK_FOLDS; fold++) {
        training_rows *own = &self->training[fold];
        own->picks = FDIV_NEW(job, uint32_t, picked.count);
        for (size_t i = 0; i < picked.count; i++)
            if (self->rows->folds[fdiv_row_of(picked, i)] != fold)
                own->picks[own->count++] = (uint32_t)fdiv_row_of(picked, i);
        own->pitch = fdiv_round_up(own->count, FDIV_MAX_LANES);
        own->inputs = FDIV_NEW(job, float, 2 * self->width * own->pitch);
    }
    return FDIV_OK;
}

static fdiv_status read_inputs(fdiv_job *job, const fitting *self, size_t j, double *room)
{
    fdiv_monitored_column *column = &self->baseline->columns[j];
    column->scores = FDIV_NEW(job, fdiv_normal_scores, FDIV_LINK_FOLDS);
    for (size_t fold = 0; fold < FDIV_LINK_FOLDS; fold++) {
        const training_rows *own = &self->training[fold];
        fdiv_rows picks = {own->picks, 0, own->count};
        fdiv_values_copy(self->rows->values[j], picks, room);
        fdiv_sorted sorted = fdiv_sort_finite(room, own->count);
        fdiv_normal_scores_fit(sorted, &column->scores[fold]);
        if (fold == 0 && sorted.count > 0)
            column->scaling = fdiv_winsorised_scale(sorted, sorted.values, sorted.count);
        if (!isnormal(column->scaling.scale) || !isfinite(column->scaling.centre))
            column->scaling = (fdiv_location_scale){0, 1};
        for (fdiv_term_form form = 0; form < FDIV_TERM_TABLE; form++)
            for (size_t i = 0; i < own->count; i++) {
                float x = fdiv_term_input(column, form, fold,
                                          fdiv_value_at(self->rows->values[j], picks, i));
                own->inputs[(2 * j + form) * own->pitch + i] = isnan(x) ? 0 : x;
            }
    }
    return fdiv_advance(job, 0);
}

static fdiv_status covariance_of(fdiv_job *job, const fitting *self, fdiv_tile features,
                                 const float *weights, double *mean, double **covariance)
{
    size_t size = features.width;
    double *sums = FDIV_NEW(job, double, (size + 1) * (size + 1));
    for (size_t first = 0; first < features.count; first += FDIV_TILE)
        self->kernels->add_moments(fdiv_tile_from(features, first), weights + first, sums);
    *covariance = FDIV_NEW(job, double, size *size);
    fdiv_mean_and_covariance(sums, size, mean, *covariance);
    return FDIV_OK;
}

static float *ones(float *weights, size_t count)
{
    for (size_t i = 0; i < count; i++)
        weights[i] = 1;
    return weights;
}

/* Only columns in one band of the table are tried on each other. */
static fdiv_status correlate(fdiv_job *job, fitting *self)
{
    const training_rows *rows = self->training;
    self->likeness = FDIV_NEW(job, float, self->width *BAND);
    for (size_t first = 0; first < self->width; first += BAND) {
        fdiv_arena mark = job->arena;
        size_t size = fdiv_min(BAND, self->width - first);
        double mean[BAND], *covariance = NULL;
        fdiv_tile scores = {input_of(rows, first, FDIV_TERM_SCORE), 2 * rows->pitch, size,
                            rows->pitch};
        FDIV_TRY(covariance_of(job, self, scores,
                               ones(FDIV_NEW(job, float, rows->pitch), rows->count), mean,
                               &covariance));
        for (size_t a = 0; a < size; a++)
            for (size_t b = 0; b < size; b++)
                self->likeness[(first + a) * BAND + b] =
                    (float)(fabs(covariance[a * size + b]) /
                            sqrt(covariance[a * size + a] * covariance[b * size + b] + 1e-12));
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

/* ---- One link ------------------------------------------------------------------------------ */

/* The weighted mean of `y` in each bin of a column, shrunk towards 0 by one row. Returns the sum of
 * squares that it explains. */
static double fit_table(const fitting *self, const training_rows *rows, size_t column,
                        const float *y, const float *weights, float *table)
{
    double sums[FDIV_NO_BIN + 1] = {0}, counts[FDIV_NO_BIN + 1] = {0}, explained = 0;
    for (size_t i = 0; i < rows->count; i++) {
        uint8_t bin = self->rows->bins[column][rows->picks[i]];
        sums[bin] += (weights ? weights[i] : 1) * y[i];
        counts[bin] += weights ? weights[i] : 1;
    }
    for (size_t b = 0; b < self->baseline->views[column].bins; b++) {
        table[b] = (float)(sums[b] / (counts[b] + 1));
        explained += table[b] * sums[b];
    }
    return explained;
}

/* Appends a term of each form for each of the `most` columns of the band with the largest gains. */
static void add_best(float gains[BAND], size_t first, size_t most, fdiv_term_form form,
                     fdiv_term_form last_form, fdiv_link *link)
{
    for (size_t k = 0; k < most; k++) {
        size_t best = 0;
        for (size_t b = 0; b < BAND; b++)
            best = gains[b] > gains[best] ? b : best;
        for (fdiv_term_form own = form; gains[best] > 0 && own <= last_form; own++)
            link->terms[link->count++] = (fdiv_link_term){.column = first + best, .form = own};
        gains[best] = 0;
    }
}

/* A narrow table offers all its columns, since one that is not correlated with the response may
 * still complete a sum. A wide one offers those that chance does not explain. */
static void choose_terms(const fitting *self, size_t j, fdiv_link *link)
{
    const training_rows *rows = self->training;
    const fdiv_baseline *baseline = self->baseline;
    size_t first = j / BAND * BAND, end = fdiv_min(first + BAND, self->width);
    double least = self->width <= 2 * (size_t)MOST_NEIGHBOURS ? 0 : 4 / sqrt((double)rows->count);
    float of_numbers[BAND] = {0}, of_tables[BAND] = {0}, table[FDIV_NO_BIN];
    for (size_t k = first; k < end; k++) {
        size_t bins = baseline->views[k].bins;
        if (k == j || baseline->columns[k].levels < 2)
            continue;
        if (baseline->columns[k].scores)
            of_numbers[k - first] = self->likeness[j * BAND + k - first] - (float)least;
        if (!baseline->columns[k].scores || (bins <= FEW_BINS && bins > 4))
            of_tables[k - first] =
                (float)(fit_table(self, rows, k, input_of(rows, j, FDIV_TERM_SCORE), NULL, table) -
                        (double)bins - 3 * sqrt((double)bins));
    }
    add_best(of_numbers, first, fdiv_min(MOST_NEIGHBOURS, rows->count / 20), FDIV_TERM_SCORE,
             FDIV_TERM_NUMBER, link);
    add_best(of_tables, first, MOST_TABLES, FDIV_TERM_TABLE, FDIV_TERM_TABLE, link);
}

/* The coefficients that make feature 0 plus the others' multiples least, and the intercept. */
static fdiv_status solve(fdiv_job *job, const fitting *self, fdiv_tile features,
                         const float *weights, double *coefficients, float *intercept)
{
    size_t size = features.width, last = size - 1;
    double mean[FDIV_MOST_TERMS], *covariance = NULL;
    FDIV_TRY(covariance_of(job, self, features, weights, mean, &covariance));
    double *reversed = FDIV_NEW(job, double, size *size);
    for (size_t k = 0; k < size * size; k++)
        reversed[k] = covariance[size * size - 1 - k];
    for (size_t k = 0; k < size; k++) /* float sums can leave a near constant a variance below 0 */
        reversed[k * size + k] +=
            FDIV_TUNED(link_ridge) * (reversed[k * size + k] + fdiv_square(mean[last - k]) + 0.01);
    fdiv_whiten(reversed, size); /* its last row is the last variable's residual, scaled */
    *intercept = 0;
    for (size_t k = 0; k < size; k++) {
        coefficients[k] = reversed[last * size + last - k] / reversed[last * size + last];
        *intercept -= (float)(coefficients[k] * mean[k]);
    }
    return FDIV_OK;
}

static double typical_size(const float *x, size_t count)
{
    enum { FEW = 128 };
    double sizes[2 * FEW];
    size_t few = fdiv_min(count, FEW);
    for (size_t i = 0; i < few; i++)
        sizes[i] = fabsf(x[i * count / few]);
    return fmax(fdiv_quantile(fdiv_sort_finite(sizes, few), 0.75), 1e-3);
}

static fdiv_status fit_fold(fdiv_job *job, const fitting *self, size_t fold, fdiv_link *link)
{
    const training_rows *rows = &self->training[fold];
    size_t pitch = rows->pitch;
    float *features = FDIV_NEW(job, float, (link->count + 2) * pitch);
    float *residuals = features + link->count * pitch, *weights = residuals + pitch;
    const uint8_t *own_bins = self->rows->bins[link->terms->column];
    double coefficients[FDIV_MOST_TERMS] = {0}, scale = 1;
    for (size_t k = 0; k < link->count && link->terms[k].form != FDIV_TERM_TABLE; k++)
        memcpy(features + k * pitch, input_of(rows, link->terms[k].column, link->terms[k].form),
               pitch * sizeof *features);
    memcpy(residuals, features, pitch * sizeof *features);
    for (size_t round = 0; round < (size_t)FDIV_TUNED(link_rounds); round++) {
        float reach = round ? (float)(FDIV_TUNED(link_outlier) * scale) : INFINITY;
        for (size_t i = 0; i < rows->count; i++)
            weights[i] = (float)(own_bins[rows->picks[i]] != FDIV_NO_BIN) /
                         (1 + residuals[i] / reach * residuals[i] / reach);
        for (size_t k = link->count - 1; link->terms[k].form == FDIV_TERM_TABLE; k--) {
            const fdiv_link_term *term = &link->terms[k];
            float *x = features + k * pitch;
            float *table = term->values + fold * fdiv_term_size(self->baseline, term);
            for (size_t i = 0; i < rows->count; i++)
                x[i] = residuals[i] - (float)coefficients[k] * x[i];
            fit_table(self, rows, term->column, x, weights, table);
            for (size_t i = 0; i < rows->count; i++) {
                uint8_t bin = self->rows->bins[term->column][rows->picks[i]];
                x[i] = bin == FDIV_NO_BIN ? 0 : table[bin];
            }
        }
        FDIV_TRY(solve(job, self, (fdiv_tile){features, pitch, link->count, pitch}, weights,
                       coefficients, &link->intercepts[fold]));
        for (size_t i = 0; i < rows->count; i++)
            residuals[i] = link->intercepts[fold];
        for (size_t k = 0; k < link->count; k++)
            self->kernels->add_multiple(residuals, (float)coefficients[k], features + k * pitch,
                                        pitch);
        scale = typical_size(residuals, rows->count);
    }
    for (size_t k = 0; k < link->count; k++) {
        fdiv_link_term *term = &link->terms[k];
        float *values = term->values + fold * fdiv_term_size(self->baseline, term);
        for (size_t b = 0; b < fdiv_term_size(self->baseline, term); b++)
            values[b] = (float)coefficients[k] * (term->form == FDIV_TERM_TABLE ? values[b] : 1);
        term->is_needed |=
            k == 0 ||
            fabs(coefficients[k]) * typical_size(features + k * pitch, rows->count) > scale / 3;
    }
    return fdiv_advance(job, 0);
}

/* Of a sample of the link's residuals, or of those of its first `terms` alone. */
static fdiv_status sort_residuals(fdiv_job *job, const fitting *self, fdiv_link link, size_t terms,
                                  fdiv_sorted *sorted, double *mean_deviation)
{
    size_t count = self->rows->count, most = fdiv_min(count, terms == 1 ? 512 : 16384);
    double *residuals = FDIV_NEW(job, double, count + 2 * most);
    if (terms == 1)
        link = (fdiv_link){.count = 1, .terms = link.terms};
    fdiv_link_residuals(self->baseline, &link, self->rows, residuals);
    *sorted = fdiv_sort_few(residuals, count, most, residuals + count);
    *mean_deviation = sorted->count ? 0 : NAN;
    for (size_t i = 0; i < sorted->count; i++)
        *mean_deviation +=
            fabs(sorted->values[i] - fdiv_quantile(*sorted, 0.5)) / (double)sorted->count;
    return FDIV_OK;
}

static const double tail_shares[] = {0, 0.001, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.4};
enum { OCTAVES = 8, MOST_EDGES = 2 * (FDIV_COUNT(tail_shares) + OCTAVES) };

/* Edges lie at those shares of each tail, and at doubling distances, which part a few far residuals
 * from the empty stretch before them. Residuals are whole numbers, so no edge is. */
static void place_edges(fdiv_sorted sorted, fdiv_monitored_view *view)
{
    double edges[2 * MOST_EDGES], *next = edges, *last = sorted.values + sorted.count - 1;
    for (size_t k = 0; k < FDIV_COUNT(tail_shares); k++) {
        size_t at = (size_t)(tail_shares[k] * (double)sorted.count);
        *next++ = sorted.values[at] - 0.5;
        *next++ = *(last - at) + 0.5;
    }
    double middle = fdiv_quantile(sorted, 0.5);
    double distance = fdiv_quantile(sorted, 0.9) - fdiv_quantile(sorted, 0.1) + 1;
    for (int k = 0; k < OCTAVES; k++) {
        *next++ = fmax(middle - ldexp(distance, k), *sorted.values) - 0.5;
        *next++ = fmin(middle + ldexp(distance, k), *last) + 0.5;
    }
    fdiv_sort_finite(edges, MOST_EDGES);
    view->bins = 1;
    for (size_t k = 0; k < MOST_EDGES; k++)
        if (k == 0 || edges[k] > edges[k - 1])
            view->edges[view->bins++ - 1] = edges[k];
}

/* Keeps the link if it leaves less than the share `unexplained` of the column's mean deviation, and
 * lowers that share to its own. */
static fdiv_status try_link(fdiv_job *job, const fitting *self, size_t j, fdiv_term_form form,
                            double *unexplained)
{
    fdiv_baseline *baseline = self->baseline;
    fdiv_monitored_view view = {
        FDIV_VIEW_LINK, j, .link = {.count = 1, FDIV_NEW(job, fdiv_link_term, FDIV_MOST_TERMS)},
        .edges = FDIV_NEW(job, double, MOST_EDGES)};
    fdiv_link *link = &view.link;
    *link->terms = (fdiv_link_term){.column = j, .form = form};
    choose_terms(self, j, link);
    if (link->count == 1)
        return FDIV_OK;
    for (fdiv_link_term *term = link->terms; term < link->terms + link->count; term++)
        term->values = FDIV_NEW(job, float, FDIV_LINK_FOLDS *fdiv_term_size(baseline, term));
    fdiv_arena mark = job->arena;
    for (size_t fold = 0; fold < FDIV_LINK_FOLDS; fold++)
        FDIV_TRY(fit_fold(job, self, fold, link));
    fdiv_sorted sorted;
    double whole = 0, left = 0;
    FDIV_TRY(sort_residuals(job, self, *link, 1, &sorted, &whole));
    FDIV_TRY(sort_residuals(job, self, *link, link->count, &sorted, &left));
    bool has_diverged = !(fabsf(link->intercepts[0]) + fabsf(link->intercepts[1]) < 1e6);
    if (left < *unexplained * whole && !has_diverged) {
        *unexplained = left / whole;
        place_edges(sorted, &view);
        baseline->views[baseline->view_count++] = view;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_fit_links(fdiv_job *job, fdiv_viewed_rows *rows, fdiv_baseline *baseline)
{
    const fdiv_schema *schema = &baseline->frame->schema;
    fitting self = {baseline, rows, fdiv_learning_kernels_for(job->isa), .width = schema->width};
    FDIV_TRY(pick_rows(job, &self));
    size_t fewer = fdiv_min(self.training[0].count, self.training[1].count);
    if (self.width == 1 || (double)fewer < FDIV_TUNED(link_fewest_rows))
        return FDIV_OK;
    double *room = FDIV_NEW(job, double, 2 * (self.training[0].count + self.training[1].count));
    for (size_t j = 0; j < self.width; j++)
        if (!schema->columns[j].labels && baseline->columns[j].levels > 1)
            FDIV_TRY(read_inputs(job, &self, j, room));
    FDIV_TRY(fdiv_score_rows(job, baseline, rows));
    FDIV_TRY(correlate(job, &self));
    for (size_t j = 0; j < self.width; j++) {
        double unexplained = FDIV_TUNED(link_unexplained);
        for (fdiv_term_form form = 0; baseline->columns[j].scores && form < FDIV_TERM_TABLE; form++)
            FDIV_TRY(try_link(job, &self, j, form, &unexplained));
    }
    return FDIV_OK;
}
