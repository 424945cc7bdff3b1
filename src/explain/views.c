#include "explain/views.h"

#include "base/random.h"
#include "inference/tuning.h"

enum { FAMILIES = 3, RESIDUAL_BINS = 64, CACHED = 16 };
_Static_assert(FDIV_MOST_LEVELS *FDIV_MOST_LEVELS <= FDIV_BYTE_BINS, "a bin is one byte");
_Static_assert(FDIV_MOST_NEIGHBOURS <= 32, "a bit for each");

static const double faint = -5; /* adjusted evidence */

/* Leaving a column out changes few regressions, so a response keeps its latest views. */
typedef struct {
    uint32_t column, feature;
    uint32_t neighbours; /* a bit for each that the view `latest` could use */
    size_t latest, made;
    uint64_t keys[CACHED]; /* a hash of the regressors */
    fdiv_residual_view views[CACHED];
} response;

typedef struct fdiv_residual_cache {
    response *responses;
    size_t response_count;
    fdiv_residual_view *triples;
    float *predictions, *residuals;
    int32_t *steps;
    uint8_t *bin_of;
} residual_cache;

/* Bins by how often a row's value occurs. Values that were rescaled or rounded in a few rows keep
 * their range, but fall off the others' lattice or pile up on it. */
static fdiv_status test_ties(fdiv_job *job, const fdiv_side_model *model, size_t j, double wanted,
                             double *evidence)
{
    enum { CLASSES = 8 };
    const fdiv_pair *pair = model->pooled->pair;
    size_t rows = model->pooled->rows, repeats = 0;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, rows);
    uint32_t *first = FDIV_NEW(job, uint32_t, 2 * rows), *ties = first + rows;
    uint8_t *bin_of = FDIV_NEW(job, uint8_t, rows);
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_hash_rows(&pair->side[side].values[j], 1, fdiv_all_rows(pair->side[side].rows),
                       hashes + (side == FDIV_P ? 0 : pair->side[FDIV_P].rows));
    FDIV_TRY(fdiv_match_hashes(job, hashes, rows, first, &repeats));
    for (size_t i = 0; i < rows; i++)
        ties[first[i]]++;
    for (size_t i = 0; i < rows; i++)
        bin_of[i] = (uint8_t)fdiv_min(31 - (size_t)__builtin_clz(ties[first[i]]), CLASSES - 1);
    *evidence = fmax(*evidence, fdiv_test_bins(model, bin_of, CLASSES, CLASSES, wanted + 1) - 1);
    return FDIV_OK;
}

fdiv_status fdiv_screen_columns(fdiv_job *job, const fdiv_side_model *model, fdiv_side_views *views)
{
    const fdiv_pooled *pooled = model->pooled;
    double tries = log(FAMILIES * (double)pooled->width);
    *views = (fdiv_side_views){.model = model, .of_column = FDIV_NEW(job, float, pooled->width)};
    for (size_t j = 0; j < pooled->width; j++) {
        const fdiv_pooled_column *it = &pooled->columns[j];
        fdiv_arena mark = job->arena;
        double evidence = fdiv_test_bins(model, it->bin_of, it->bins,
                                         it->column->labels ? 0 : it->bins - 1, faint + tries);
        if (!it->column->labels && it->responses > 1 &&
            !model->unit_sums) /* a unit's rows may tie of themselves */
            FDIV_TRY(test_ties(job, model, j, faint + tries, &evidence));
        views->of_column[j] = (float)(evidence - tries);
        fdiv_arena_rewind(&job->arena, mark);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* ---- Pairs --------------------------------------------------------------------------------- */

static void raise_pair(const fdiv_side_views *views, size_t a, size_t b, double evidence)
{
    size_t width = views->model->pooled->width;
    if (evidence > faint && evidence > views->of_pair[a * width + b])
        views->of_pair[a * width + b] = views->of_pair[b * width + a] = (float)evidence;
}

static fdiv_status sum_products(fdiv_job *job, const fdiv_side_model *model, double *scores,
                                double *variances)
{
    const fdiv_pooled *pooled = model->pooled;
    float *squares = FDIV_NEW(job, float, pooled->features.width *FDIV_TILE);
    for (size_t first = 0; first < pooled->features.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(pooled->features, first);
        pooled->kernels->add_moments(tile, model->fit.residual + first, scores);
        memset(squares, 0, tile.width * FDIV_TILE * sizeof *squares);
        for (size_t f = 0; f < tile.width; f++)
            pooled->kernels->add_product(squares + f * FDIV_TILE, 1, fdiv_feature(tile, f),
                                         fdiv_feature(tile, f), tile.count);
        pooled->kernels->add_moments((fdiv_tile){squares, FDIV_TILE, tile.width, tile.count},
                                     model->robust_variance + first, variances);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* The product of each two features. Only so many get a design effect of their own, and the rest
 * the largest of those. */
static fdiv_status test_products(fdiv_job *job, const fdiv_side_views *views, double tries)
{
    enum { MOST_MEASURED = 1024 };
    const fdiv_side_model *model = views->model;
    const fdiv_pooled *pooled = model->pooled;
    size_t count = pooled->features.width, pitch = count + 1, measured = 0;
    double *scores = FDIV_NEW(job, double, 2 * pitch * pitch), *variances = scores + pitch * pitch;
    double largest_effect = 1;
    FDIV_TRY(sum_products(job, model, scores, variances));
    for (size_t f = 0; f < count; f++) {
        size_t a = pooled->column_of[f];
        for (size_t g = 0; g < pooled->columns[a].features.first; g++) {
            double square = fdiv_square(scores[f * pitch + g]), variance = variances[f * pitch + g];
            if (!(square > (faint + tries) * variance && variance > 0))
                continue;
            size_t b = pooled->column_of[g];
            double all = tries + log((double)(pooled->columns[a].features.count *
                                              pooled->columns[b].features.count));
            double evidence = fdiv_evidence_of(model, square / variance, 1, 1) - all, effect = 1;
            if (evidence < fmax(faint, views->of_pair[a * pooled->width + b]))
                continue;
            if (model->unit_sums && measured++ < MOST_MEASURED) {
                for (size_t i = 0; i < pooled->rows; i++)
                    model->scratch[i] =
                        fdiv_feature(pooled->features, f)[i] * fdiv_feature(pooled->features, g)[i];
                effect = fdiv_design_effect_of(model, model->scratch);
                largest_effect = fmax(largest_effect, effect);
            }
            effect = measured > MOST_MEASURED ? largest_effect : effect;
            raise_pair(views, a, b, fdiv_evidence_of(model, square / variance, 1, effect) - all);
        }
    }
    return fdiv_advance(job, 0);
}

static bool is_among_first(const fdiv_pooled_column *column, size_t count, size_t other)
{
    for (size_t k = 0; k < count; k++)
        if (column->neighbours[k] == other)
            return true;
    return false;
}

/* Contingency tables: of all pairs in a narrow table, and otherwise of the closest. */
static fdiv_status test_tables(fdiv_job *job, const fdiv_side_views *views)
{
    const fdiv_pooled *pooled = views->model->pooled;
    size_t each = fdiv_min(pooled->neighbours, fdiv_pieces((size_t)FDIV_TUNED(explain_tables),
                                                           fdiv_max(pooled->width, 1)));
    double tries = log(FAMILIES * (double)(pooled->width * fdiv_max(each, 1)));
    uint8_t *restrict bin_of = views->cache->bin_of;
    for (size_t a = 0; a < pooled->width; a++) {
        const fdiv_pooled_column *first = &pooled->columns[a];
        for (const uint32_t *b = first->neighbours; b < first->neighbours + each; b++) {
            const fdiv_pooled_column *second = &pooled->columns[*b];
            if (*b < a && is_among_first(second, each, a))
                continue;
            const uint8_t *x = first->level_of, *y = second->level_of,
                          step = (uint8_t)second->levels;
            for (size_t i = 0, rows = pooled->rows; i < rows; i++)
                bin_of[i] = (uint8_t)(x[i] * step + y[i]);
            raise_pair(
                views, a, *b,
                fdiv_test_bins(views->model, bin_of, first->levels * step, 0, faint + tries) -
                    tries);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_screen_pairs(fdiv_job *job, fdiv_side_views *views)
{
    const fdiv_pooled *pooled = views->model->pooled;
    size_t width = pooled->width, rows = pooled->features.count;
    views->cache = FDIV_NEW(job, residual_cache, 1);
    *views->cache = (residual_cache){FDIV_NEW(job, response, 2 * width),
                                     0,
                                     NULL,
                                     FDIV_NEW(job, float, rows),
                                     FDIV_NEW(job, float, rows),
                                     FDIV_NEW(job, int32_t, rows),
                                     FDIV_NEW(job, uint8_t, rows)};
    for (uint32_t j = 0; j < width; j++)
        for (size_t k = 0; k < pooled->columns[j].responses; k++) {
            response *it = &views->cache->responses[views->residual_count++];
            it->column = j;
            it->feature = (uint32_t)(pooled->columns[j].features.first + k);
        }
    views->cache->response_count = views->residual_count;
    views->of_pair = FDIV_NEW(job, float, width *width);
    for (size_t k = 0; k < width * width; k++)
        views->of_pair[k] = -INFINITY;
    fdiv_arena mark = job->arena;
    FDIV_TRY(test_products(job, views, log(FAMILIES * (double)(width * width))));
    fdiv_arena_rewind(&job->arena, mark);
    return test_tables(job, views);
}

fdiv_status fdiv_screen_triples(fdiv_job *job, fdiv_side_views *views)
{
    enum { MOST_COLUMNS = 32, MOST_KEPT = 256 };
    const fdiv_pooled *pooled = views->model->pooled;
    size_t width = pooled->width, rows = pooled->features.count, count = 0;
    double tries = log(FAMILIES * pow((double)width, 3) / 6);
    float *product = views->cache->predictions;
    views->cache->triples = FDIV_NEW(job, fdiv_residual_view, MOST_KEPT);
    for (uint32_t a = 0; width <= MOST_COLUMNS && a < width; a++) {
        for (uint32_t b = 0; b < a; b++) {
            memset(product, 0, rows * sizeof *product);
            pooled->kernels->add_product(product, 1, fdiv_leading_feature(pooled, a),
                                         fdiv_leading_feature(pooled, b), rows);
            for (uint32_t c = 0; c < b && count < MOST_KEPT; c++) {
                double evidence =
                    fdiv_test_product(views->model, product, fdiv_leading_feature(pooled, c)) -
                    tries;
                views->cache->triples[count] = (fdiv_residual_view){3, {a, b, c}, (float)evidence};
                count += evidence > 0;
            }
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    views->residual_count += count;
    return FDIV_OK;
}

/* ---- Residuals ----------------------------------------------------------------------------- */

/* The residual's distribution, and its product with the prediction, which is a change of slope. */
static fdiv_residual_view test_residual(const fdiv_side_views *views, const response *of,
                                        const fdiv_regression *fit)
{
    const fdiv_pooled *pooled = views->model->pooled;
    const residual_cache *work = views->cache;
    size_t count = pooled->features.count;
    fdiv_residual_view view = {1, {of->column}, -INFINITY};
    if (fit->count == 0)
        return view;
    for (size_t k = 0; k < fit->count; k++) {
        size_t at = 0;
        while (at < view.count && view.columns[at] != pooled->column_of[fit->features[k]])
            at++;
        view.columns[at] = pooled->column_of[fit->features[k]];
        view.count += at == view.count;
    }
    fdiv_predict(pooled, fit, work->predictions);
    memcpy(work->residuals, fdiv_feature(pooled->features, of->feature), count * sizeof(float));
    pooled->kernels->add_multiple(work->residuals, -1, work->predictions, count);
    fdiv_compander steps = {.scale = 1 / sqrt(fmax(fit->unexplained, 1e-5)),
                            .steps = RESIDUAL_BINS};
    fdiv_compander_kernels_for(pooled->isa)
        ->quantise_floats(&steps, work->residuals, count, work->steps);
    uint8_t *restrict bin_of = work->bin_of;
    const int32_t *restrict found = work->steps;
    for (size_t i = 0; i < count; i++)
        bin_of[i] = (uint8_t)found[i];
    double tries = log(FAMILIES * (double)work->response_count);
    double evidence =
        fmax(fdiv_test_bins(views->model, bin_of, RESIDUAL_BINS + 1, RESIDUAL_BINS, faint + tries),
             fdiv_test_product(views->model, work->residuals, work->predictions) - log(5));
    view.evidence = evidence - tries > faint ? (float)(evidence - tries) : -INFINITY;
    return view;
}

const fdiv_residual_view *fdiv_screen_residual(const fdiv_side_views *views, size_t index,
                                               const bool *left_out)
{
    const fdiv_pooled *pooled = views->model->pooled;
    if (index >= views->cache->response_count) {
        const fdiv_residual_view *triple =
            &views->cache->triples[index - views->cache->response_count];
        const uint32_t *j = triple->columns;
        return left_out[j[0]] || left_out[j[1]] || left_out[j[2]] ? NULL : triple;
    }
    response *it = &views->cache->responses[index];
    if (left_out[it->column])
        return NULL;
    uint32_t usable[FDIV_MOST_NEIGHBOURS], bits = 0;
    size_t count = 0;
    for (size_t k = 0; k < pooled->neighbours; k++) {
        usable[count] = pooled->columns[it->column].neighbours[k];
        bits |= (uint32_t)!left_out[usable[count]] << k;
        count += !left_out[usable[count]];
    }
    if (it->made > 0 && bits == it->neighbours)
        return &it->views[it->latest];
    fdiv_regression fit = fdiv_regress(
        pooled, pooled->correlations + it->feature * pooled->features.width, usable, count);
    uint64_t key = 1;
    for (size_t k = 0; k < fit.count; k++)
        key += fdiv_mix(fit.features[k] + 1);
    it->neighbours = bits;
    for (it->latest = 0; it->latest < CACHED; it->latest++)
        if (it->keys[it->latest] == key)
            return &it->views[it->latest];
    it->latest = it->made++ % CACHED;
    it->keys[it->latest] = key;
    it->views[it->latest] = test_residual(views, it, &fit);
    return &it->views[it->latest];
}
