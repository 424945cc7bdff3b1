/* Quadratic discriminant analysis: the log ratio of two fitted normal densities. On the axes that
 * make both covariances diagonal, with means p and q and variances u and v, it is the sum of
 *
 *     (x - q)^2 / 2v - (x - p)^2 / 2u + ln(v / u) / 2.
 *
 * Each u - v is shrunk towards 0, so the model finds a change of correlation in any direction,
 * among a hundred columns. */
#include "base/algebra.h"
#include "kernels/product.h"
#include "ratio/learners/learner.h"

enum { most_features = 128 };

/* The share of u - v that each round keeps. The second round keeps what stands above noise. */
static const double shrinkages[] = {0, NAN, 0.4, 0.7, 1};

typedef struct {
    float constant;
    float linear[most_features], square[most_features];
    float axes[]; /* a row of weights for each */
} gaussian;

typedef struct {
    double means[FDIV_SIDES][most_features];
    double differences[most_features]; /* of P's variance from Q's, where the pooled one is 1 */
} on_axes;

static fdiv_span features_used(const fdiv_layout *layout)
{
    if (layout->norms.first <= most_features)
        return (fdiv_span){0, layout->norms.first};
    return layout->numbers.count <= most_features ? layout->numbers : layout->principal;
}

static size_t model_size(const fdiv_layout *layout)
{
    size_t width = features_used(layout).count;
    return width > 1 ? sizeof(gaussian) + width * width * sizeof(float) : 0;
}

/* `sums` gets the moments of both sides. */
static fdiv_status sum_moments(fdiv_job *job, const fdiv_fold *fold, double *sums[FDIV_SIDES])
{
    fdiv_tile rows = fdiv_tile_span(fold->rows, features_used(fold->layout));
    for (size_t first = 0; first < rows.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(rows, first);
        for (int side = 0; side < FDIV_SIDES; side++) {
            float weight[FDIV_TILE], sign = side == FDIV_P ? 1 : -1;
            bool any = false;
            for (size_t i = 0; i < tile.count; i++) {
                float own = sign * fold->fit.side[first + i];
                weight[i] = own > 0 ? own : 0;
                any |= own > 0;
            }
            if (any)
                fdiv_learning_kernels_for(job->isa)->add_moments(tile, weight, sums[side]);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_status find_axes(fdiv_job *job, const fdiv_fold *fold, on_axes *found)
{
    size_t width = features_used(fold->layout).count, area = (width + 1) * (width + 1);
    double *matrices = FDIV_NEW(job, double, 4 * area), means[FDIV_SIDES][most_features];
    double *pooled = matrices, *difference = matrices + area,
           *sums[] = {matrices + 2 * area, matrices + 3 * area};
    FDIV_TRY(sum_moments(job, fold, sums));
    double n = fdiv_mean_and_covariance(sums[FDIV_P], width, means[FDIV_P], pooled);
    double m = fdiv_mean_and_covariance(sums[FDIV_Q], width, means[FDIV_Q], difference);
    double ridge = 1e-4 + fdiv_square(FDIV_TUNED(gaussian_ridge) * (double)width / (n + m));
    for (size_t i = 0; i < width * width; i++) {
        difference[i] = pooled[i] - difference[i];
        pooled[i] += (i % (width + 1) ? 0 : ridge) - difference[i] * m / (n + m);
    }
    double *whitening = pooled, *vectors = sums[0], *scratch = sums[1];
    fdiv_whiten(whitening, width);
    fdiv_times_transpose(whitening, difference, width, scratch);
    fdiv_times_transpose(scratch, whitening, width, difference);
    fdiv_diagonalise(difference, width, vectors, scratch);

    gaussian *model = fold->model;
    for (size_t k = 0; k < width; k++) {
        found->differences[k] = difference[k * width + k];
        for (size_t f = 0; f < width; f++) {
            double weight = 0;
            for (size_t i = f; i < width; i++)
                weight += vectors[k * width + i] * whitening[i * width + f];
            model->axes[k * width + f] = (float)weight;
            found->means[FDIV_P][k] += weight * means[FDIV_P][f];
            found->means[FDIV_Q][k] += weight * means[FDIV_Q][f];
        }
    }
    return FDIV_OK;
}

static fdiv_status learn(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    on_axes *axes = fold->state;
    if (round == 0)
        FDIV_TRY(find_axes(job, fold, axes));
    gaussian *model = fold->model;
    size_t width = features_used(fold->layout).count;
    double n = fold->counts[FDIV_P], m = fold->counts[FDIV_Q], constant = 0;
    double noise = 4 * (double)width * (1 / n + 1 / m); /* the largest (u - v)^2 by chance */
    for (size_t k = 0; k < width; k++) {
        double seen = axes->differences[k];
        double shrunk = isnan(shrinkages[round])
                            ? copysign(sqrt(fmax(seen * seen - noise, 0)), seen)
                            : shrinkages[round] * seen;
        double in_p = fmax(1 + shrunk * m / (n + m), 1e-4), p = axes->means[FDIV_P][k];
        double in_q = fmax(1 - shrunk * n / (n + m), 1e-4), q = axes->means[FDIV_Q][k];
        model->square[k] = (float)((1 / in_q - 1 / in_p) / 2);
        model->linear[k] = (float)(p / in_p - q / in_q);
        constant += (q * q / in_q - p * p / in_p + log(in_q / in_p)) / 2;
    }
    model->constant = (float)constant;
    return FDIV_OK;
}

enum { axes_at_once = 8 };

/* Adds the squared terms of the axes with these numbers. */
static void add_squares(const gaussian *model, fdiv_isa isa, const size_t *picks, size_t count,
                        fdiv_tile rows, float *out)
{
    float axes[axes_at_once][most_features], along[axes_at_once][FDIV_TILE];
    for (size_t k = 0; k < count; k++)
        memcpy(axes[k], model->axes + picks[k] * rows.width, rows.width * sizeof(float));
    fdiv_product_kernels_for(isa)->multiply(&(fdiv_product){count, rows.width, rows.count, axes[0],
                                                            most_features, 1, rows.at, rows.pitch,
                                                            along[0], FDIV_TILE});
    for (size_t k = 0; k < count; k++)
        fdiv_learning_kernels_for(isa)->add_product(out, model->square[picks[k]], along[k],
                                                    along[k], rows.count);
}

/* The linear terms add up to one direction, so only an axis with a square needs a projection. */
static void score(const void *fitted, const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    const gaussian *model = fitted;
    rows = fdiv_tile_span(rows, features_used(layout));
    float direction[most_features] = {0};
    size_t picks[most_features], count = 0;
    for (size_t k = 0; k < rows.width; k++) {
        for (size_t f = 0; f < rows.width; f++)
            direction[f] += model->linear[k] * model->axes[k * rows.width + f];
        if (model->square[k] != 0)
            picks[count++] = k;
    }
    for (size_t i = 0; i < rows.count; i++)
        out[i] += model->constant;
    for (size_t f = 0; f < rows.width; f++)
        fdiv_learning_kernels_for(layout->isa)
            ->add_multiple(out, direction[f], fdiv_feature(rows, f), rows.count);
    for (size_t first = 0; first < count; first += axes_at_once)
        add_squares(model, layout->isa, picks + first, fdiv_min(axes_at_once, count - first), rows,
                    out);
}

static void code(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    gaussian *model = fitted;
    size_t width = features_used(layout).count;
    fdiv_code_parameters(codec, &model->constant, 1);
    fdiv_code_parameters(codec, model->linear, width);
    fdiv_code_parameters(codec, model->square, width);
    fdiv_code_parameters(codec, model->axes, width * width);
}

const fdiv_model_type fdiv_gaussian_model = {FDIV_COUNT(shrinkages), sizeof(on_axes), model_size,
                                             .learn = learn,         .score = score,  .code = code};
