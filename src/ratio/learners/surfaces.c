/* Smooth effects of pairs of columns, as in a functional ANOVA of the second order. With p_a a
 * column's orthonormal polynomial of degree a, the surface of columns j and k is
 *
 *     the sum over a and b, from 0 to 8, of c_ab p_a(x_j) p_b(x_k).
 *
 * One matrix of moments gives the score test of every term of every pair. Forward selection takes
 * the pairs that are likely to matter, and coordinate descent moves their coefficients to the
 * posterior means under ratio/learners/surface_prior.h. */
#include "features/polynomials.h"
#include "ratio/learners/surface_prior.h"
#include "ratio/learners/terms.h"

enum { DEGREES = FDIV_DEGREES, most_numbers = 64, most_surfaces = 32, most_rows = 1 << 14 };

typedef struct {
    size_t columns[2];
    float coefficients[DEGREES + 1][DEGREES + 1];
} surface;

typedef struct {
    size_t count;
    float constant;
    fdiv_polynomials polynomials[most_numbers];
    surface at[most_surfaces];
} surfaces;

typedef struct {
    fdiv_latent rows;
    fdiv_descent descent;
    fdiv_surface_prior prior;
    fdiv_mixture_prior main_prior; /* of the terms in one column */
    fdiv_column_pair *pairs;       /* those of the model's surfaces come first */
    size_t pair_count;
} progress;

static size_t model_size(const fdiv_layout *layout)
{
    return layout->numbers.count > 1 && layout->numbers.count <= most_numbers ? sizeof(surfaces)
                                                                              : 0;
}

static fdiv_status prepare(fdiv_job *job, const fdiv_training_set *set, void *prepared)
{
    enum { enough_rows = 2048 };
    surfaces *model = prepared;
    size_t count = fdiv_min(set->starts[FDIV_HOLDOUT], enough_rows);
    float weights[enough_rows], total = 1e-9F;
    for (size_t i = 0; i < count; i++)
        total += fabsf(set->side[i]);
    for (size_t i = 0; i < count; i++)
        weights[i] = fabsf(set->side[i]) / total;
    for (size_t j = 0; j < set->layout->numbers.count; j++)
        FDIV_TRY(fdiv_polynomials_fit(job, fdiv_feature(set->rows, j), weights, count,
                                      &model->polynomials[j]));
    return FDIV_OK;
}

static fdiv_status start(fdiv_job *job, fdiv_fold *fold)
{
    progress *at = fold->state;
    surfaces *model = memcpy(fold->model, fold->prepared, sizeof *model);
    size_t width = fold->layout->numbers.count;
    fdiv_logistic fit;
    FDIV_TRY(fdiv_gather_sides(job, fold, fold->layout->numbers, most_rows, &at->rows, &fit));
    FDIV_TRY(
        fdiv_descent_start(job, fit, &model->constant, FDIV_TUNED(surfaces_ridge), &at->descent));
    fdiv_surface_prior_start(job->isa, &at->prior);
    at->pairs = FDIV_NEW(job, fdiv_column_pair, width * (width - 1) / 2);
    return FDIV_OK;
}

/* ---- The screen ----------------------------------------------------------------------------- */

/* A term's slope is the sum of r p_a p_b, and its variance that of w p_a^2 p_b^2. Both are matrices
 * of moments, and the second takes only some of the tiles. */
typedef struct {
    size_t degrees, size;
    double *slopes, *variances;
    double weights[2]; /* of the rows in each */
} term_moments;

static void add_tile(const progress *at, const surfaces *model, size_t first, bool with_variances,
                     float *room, term_moments *sums)
{
    const fdiv_learning_kernels *kernels = at->descent.kernels;
    const fdiv_logistic *fit = &at->descent.fit;
    fdiv_tile rows = fdiv_tile_from(fdiv_latent_tile(at->rows), first);
    fdiv_tile expanded = {room, FDIV_TILE, sums->size - 1, rows.count};
    for (size_t j = 0; j < rows.width; j++)
        kernels->expand(&model->polynomials[j], sums->degrees, fdiv_feature(rows, j), rows.count,
                        room + j * sums->degrees * FDIV_TILE, FDIV_TILE);
    kernels->add_moments(expanded, fit->residual + first, sums->slopes);
    double weight = kernels->dot(fit->weight + first, at->descent.ones, rows.count);
    sums->weights[0] += weight;
    if (!with_variances)
        return;
    for (size_t i = 0; i < expanded.width * FDIV_TILE; i++)
        room[i] *= room[i];
    kernels->add_moments(expanded, fit->weight + first, sums->variances);
    sums->weights[1] += weight;
}

static void list_pairs(const term_moments *sums, progress *at)
{
    double scale = sums->weights[0] / (sums->weights[1] + 1e-9), ridge = at->descent.ridge;
    for (uint32_t j = 1; j < at->rows.width; j++)
        for (uint32_t k = 0; k < j; k++) {
            fdiv_column_pair *it = &at->pairs[at->pair_count++];
            *it = (fdiv_column_pair){.columns = {j, k}};
            for (size_t a = 0; a < sums->degrees; a++)
                for (size_t b = 0; b < sums->degrees; b++) {
                    size_t cell = (j * sums->degrees + a) * sums->size + k * sums->degrees + b;
                    it->squares[a * DEGREES + b] = (float)(fdiv_square(sums->slopes[cell]) /
                                                           (scale * sums->variances[cell] + ridge));
                }
        }
}

/* Its cost grows with the square of the polynomials, so many columns get fewer degrees. */
static fdiv_status screen(fdiv_job *job, progress *at, const surfaces *model)
{
    size_t width = at->rows.width, rows = at->rows.count;
    size_t degrees = fdiv_min((size_t)FDIV_TUNED(surfaces_screened) / width, DEGREES);
    size_t size = width * degrees + 1;
    size_t step = fdiv_pieces(rows, (size_t)FDIV_TUNED(surfaces_variance_rows));
    float *room = FDIV_ALLOCATE(job, size, sizeof(float[FDIV_TILE]));
    double *cells = FDIV_NEW(job, double, 2 * size * size);
    term_moments sums = {degrees, size, cells, cells + size * size, {0}};
    fdiv_descent_refresh(&at->descent);
    for (size_t tile = 0; tile * FDIV_TILE < rows; tile++) {
        add_tile(at, model, tile * FDIV_TILE, tile % step == 0, room, &sums);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    list_pairs(&sums, at);
    return FDIV_OK;
}

/* ---- The fit -------------------------------------------------------------------------------- */

/* Each of two columns' polynomials, from degree 0. */
typedef struct {
    const float *of[2][DEGREES + 1];
} expansion;

/* `room` holds 2 DEGREES features of the rows. */
static expansion expand(fdiv_isa isa, const surfaces *model, const surface *it, fdiv_tile rows,
                        const float *ones, float *room)
{
    expansion found = {{{ones}, {ones}}};
    for (size_t k = 0; k < 2; k++) {
        fdiv_learning_kernels_for(isa)->expand(&model->polynomials[it->columns[k]], DEGREES,
                                               fdiv_feature(rows, it->columns[k]), rows.count, room,
                                               rows.count);
        for (size_t degree = 1; degree <= DEGREES; degree++, room += rows.count)
            found.of[k][degree] = room;
    }
    return found;
}

static size_t number_of(size_t a, size_t b)
{
    return (a - 1) * DEGREES + b - 1;
}

static void measure_surface(progress *at, const expansion *p, surface *it, fdiv_column_pair *pair)
{
    for (size_t a = 1; a <= DEGREES; a++)
        for (size_t b = 1; b <= DEGREES; b++)
            pair->squares[number_of(a, b)] = (float)fdiv_square(
                fdiv_term_measure(&at->descent, p->of[0][a], p->of[1][b], &it->coefficients[a][b])
                    .z);
}

/* Low degrees go first. A term at 0 is passed over if, by its last z-score, it would stay there. */
static void improve_surface(progress *at, const expansion *p, surface *it, fdiv_column_pair *pair)
{
    const double least_z = FDIV_TUNED(surfaces_least_z);
    fdiv_surface_posterior(&at->prior, pair);
    for (size_t sum = 1; sum <= (size_t)2 * DEGREES; sum++)
        for (size_t a = sum > DEGREES ? sum - DEGREES : 0; a <= fdiv_min(sum, DEGREES); a++) {
            size_t b = sum - a;
            float *coefficient = &it->coefficients[a][b];
            float *square = a && b ? &pair->squares[number_of(a, b)] : NULL;
            double share = square ? fdiv_surface_shrinkage(&at->prior, pair, number_of(a, b)) : 0;
            if (square && *coefficient == 0 && share * sqrt(*square + 1.) < least_z)
                continue;
            fdiv_term term = fdiv_term_measure(&at->descent, p->of[0][a], p->of[1][b], coefficient);
            if (square)
                *square = (float)fdiv_square(term.z);
            else
                share = fdiv_prior_shrinkage(&at->main_prior, fdiv_term_variances, term.z, 1);
            fdiv_term_step(&at->descent, &term, share, least_z);
        }
}

static bool is_likely(const fdiv_column_pair *pair)
{
    return 1 - pair->posterior[0] > FDIV_TUNED(surfaces_least_posterior);
}

/* Of the pairs from `first` on, the likely one whose scale is expected highest on the grid. */
static fdiv_column_pair *best_pair(const progress *at, size_t first)
{
    static const double ranks[FDIV_PRIOR_VARIANCES] = {0, 1, 2, 3, 4, 5, 6, 7};
    fdiv_column_pair *best = NULL;
    double most = 0;
    for (fdiv_column_pair *it = at->pairs + first; it < at->pairs + at->pair_count; it++) {
        double rank = is_likely(it) ? fdiv_dot(it->posterior, ranks, FDIV_PRIOR_VARIANCES) : 0;
        if (rank > most) {
            most = rank;
            best = it;
        }
    }
    return best;
}

/* Each pair is measured anew, since those before it may have taken its effect. */
static fdiv_status add_surfaces(fdiv_job *job, progress *at, surfaces *model, float *room)
{
    for (size_t tries = 0;
         tries < (size_t)FDIV_TUNED(surfaces_tries) && model->count < most_surfaces; tries++) {
        fdiv_column_pair *best = best_pair(at, model->count);
        if (!best)
            break;
        surface *it = &model->at[model->count];
        *it = (surface){.columns = {best->columns[0], best->columns[1]}};
        expansion p =
            expand(job->isa, model, it, fdiv_latent_tile(at->rows), at->descent.ones, room);
        measure_surface(at, &p, it, best);
        fdiv_surface_posterior(&at->prior, best);
        if (is_likely(best)) {
            fdiv_column_pair taken = *best, *place = &at->pairs[model->count++];
            *best = *place;
            *place = taken;
            improve_surface(at, &p, it, place);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_status learn(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    progress *at = fold->state;
    surfaces *model = fold->model;
    float *room = FDIV_ALLOCATE(job, at->rows.count, sizeof(float[2 * DEGREES]));
    if (round == 0)
        FDIV_TRY(screen(job, at, model));
    fdiv_surface_prior_fit(&at->prior, at->pairs, at->pair_count);
    at->main_prior.responsibilities[0] += FDIV_TUNED(surfaces_main_null_count);
    fdiv_prior_update(&at->main_prior);
    FDIV_TRY(add_surfaces(job, at, model, room));
    for (size_t s = 0; s < model->count; s++) {
        expansion p = expand(job->isa, model, &model->at[s], fdiv_latent_tile(at->rows),
                             at->descent.ones, room);
        improve_surface(at, &p, &model->at[s], &at->pairs[s]);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    const surfaces *model = fitted;
    float ones[FDIV_TILE], room[2 * DEGREES * FDIV_TILE];
    for (size_t i = 0; i < rows.count; i++) {
        out[i] += model->constant;
        ones[i] = 1;
    }
    for (const surface *it = model->at; it < model->at + model->count; it++) {
        expansion p = expand(layout->isa, model, it, rows, ones, room);
        for (size_t a = 0; a <= DEGREES; a++)
            for (size_t b = 0; b <= DEGREES; b++)
                if (it->coefficients[a][b] != 0)
                    fdiv_learning_kernels_for(layout->isa)
                        ->add_product(out, it->coefficients[a][b], p.of[0][a], p.of[1][b],
                                      rows.count);
    }
}

static void code(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    surfaces *model = fitted;
    fdiv_code_parameters(codec, &model->constant, 1);
    for (size_t j = 0; j < layout->numbers.count; j++)
        for (size_t k = 0; k < DEGREES; k++) {
            fdiv_recurrence *step = &model->polynomials[j].steps[k];
            fdiv_code_parameters(codec, &step->slope, 1);
            fdiv_code_parameters(codec, &step->shift, 1);
            fdiv_code_parameters(codec, &step->back, 1);
        }
    fdiv_code_size(codec, &model->count, 0, most_surfaces, "the number of surfaces");
    for (surface *it = model->at; it < model->at + model->count; it++) {
        for (size_t k = 0; k < 2; k++)
            fdiv_code_size(codec, &it->columns[k], 0, layout->numbers.count - 1,
                           "a surface's column");
        for (size_t a = 0; a <= DEGREES; a++)
            fdiv_code_parameters(codec, it->coefficients[a], DEGREES + 1);
    }
}

const fdiv_model_type fdiv_surfaces_model = {
    5, sizeof(progress), model_size, prepare, start, learn, score, code};
