#include "ratio/learners/student_mixture.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "inference/tuning.h"

fdiv_mixture_settings fdiv_rough_mixtures(void)
{
    static const double freedoms[] = {400, 24, 10, 5, 3, 1.8, 1, 0};
    return (fdiv_mixture_settings){FDIV_MOST_COMPONENTS, freedoms, .first_freedom = 10,
                                   .least_variance = FDIV_TUNED(mixture_least_variance),
                                   .prior_variance = 0.1};
}

static size_t component_size(size_t width)
{
    size_t floats = sizeof(fdiv_student) + width * (width + 3) / 2 * sizeof(float);
    return (1 + width * width) * sizeof(double) + fdiv_round_up(floats, sizeof(double));
}

size_t fdiv_mixture_size(size_t width, size_t components)
{
    return sizeof(fdiv_mixture) + components * component_size(width);
}

fdiv_component fdiv_component_of(const fdiv_mixture *mixture, size_t k)
{
    size_t width = mixture->width;
    double *share = (double *)((char *)mixture + fdiv_mixture_size(width, k));
    fdiv_student *density = (fdiv_student *)(share + 1 + width * width);
    float *mean = (float *)(density + 1);
    return (fdiv_component){share, share + 1, density, mean, mean + width};
}

void fdiv_mixture_copy(fdiv_mixture *to, const fdiv_mixture *from)
{
    memcpy(to, from, fdiv_mixture_size(from->width, from->count));
}

typedef struct {
    fdiv_tile rows;
    const float *side;
    const fdiv_mixture_settings *settings;
    const fdiv_mixture *prior;
    double strength;
    fdiv_mixture *trial;
    double *mean, *matrix; /* workspace for one component */
    float *distances, *shares;
    /* What the last pass over the rows found: */
    double log_likelihood, weight;
    double responsibilities[FDIV_MOST_COMPONENTS];
    double *sums; /* each component's moments */
} fitting;

static fdiv_status start_fitting(fdiv_job *job, size_t components, fitting *fit)
{
    size_t width = fit->rows.width;
    fit->trial = FDIV_ALLOCATE(job, 1, fdiv_mixture_size(width, components));
    fit->mean = FDIV_NEW(job, double, width + (components + 1) * (width + 1) * (width + 1));
    fit->matrix = fit->mean + width;
    fit->sums = fit->matrix + width * width;
    fit->distances = FDIV_NEW(job, float, 2 * components * FDIV_TILE);
    fit->shares = fit->distances + components * FDIV_TILE;
    return FDIV_OK;
}

/* Derives what the kernels need from each component's share and scatter. */
static void derive(const fitting *fit, fdiv_mixture *mixture)
{
    size_t width = mixture->width;
    double freedom = mixture->freedom, power = (freedom + (double)width) / 2;
    double constant = fdiv_log_gamma(power) - fdiv_log_gamma(freedom / 2) -
                      (double)width / 2 * log(freedom * M_PI);
    for (size_t k = 0; k < mixture->count; k++) {
        fdiv_component it = fdiv_component_of(mixture, k);
        memcpy(fit->matrix, it.scatter, width * width * sizeof *fit->matrix);
        double height = constant + fdiv_whiten(fit->matrix, width) + log(*it.share);
        *it.density = (fdiv_student){(float)height, (float)power, (float)freedom};
        for (size_t i = 0, at = 0; i < width; i++)
            for (size_t j = 0; j <= i; j++)
                it.whitening[at++] = (float)fit->matrix[i * width + j];
    }
}

/* `distances` may be `shares`, if they are not needed. */
static void find_responsibilities(const fdiv_mixture *mixture, fdiv_isa isa, fdiv_tile rows,
                                  float *distances, float *shares, float *log_density)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(isa);
    for (size_t k = 0; k < mixture->count; k++) {
        fdiv_component it = fdiv_component_of(mixture, k);
        kernels->distances(rows, it.mean, it.whitening, distances + k * rows.count);
        kernels->log_student(*it.density, distances + k * rows.count, rows.count,
                             shares + k * rows.count);
    }
    kernels->softmax(shares, mixture->count, rows.count, log_density);
}

void fdiv_mixture_log_density(const fdiv_mixture *mixture, fdiv_isa isa, fdiv_tile rows, float *out)
{
    float shares[FDIV_MOST_COMPONENTS * FDIV_TILE];
    find_responsibilities(mixture, isa, rows, shares, shares, out);
}

void fdiv_mixture_responsibilities(const fdiv_mixture *mixture, fdiv_isa isa, fdiv_tile rows,
                                   float *shares)
{
    float log_density[FDIV_TILE];
    find_responsibilities(mixture, isa, rows, shares, shares, log_density);
}

void fdiv_code_mixture(fdiv_codec *codec, fdiv_mixture *mixture, size_t width)
{
    if (codec->in)
        mixture->width = width;
    fdiv_code_size(codec, &mixture->count, 1, FDIV_MOST_COMPONENTS, "the number of components");
    for (size_t k = 0; k < mixture->count; k++) {
        fdiv_component it = fdiv_component_of(mixture, k);
        fdiv_code_parameters(codec, it.mean, width);
        fdiv_code_parameters(codec, it.whitening, width * (width + 1) / 2);
        fdiv_code_parameters(codec, &it.density->constant, 1);
        fdiv_code_parameters(codec, &it.density->power, 1);
        fdiv_code_parameters(codec, &it.density->freedom, 1);
        fdiv_codec_require(codec, it.density->freedom > 0, "a component's degrees of freedom");
    }
}

/* The E step. */
static fdiv_status expect(fdiv_job *job, fitting *fit, const fdiv_mixture *mixture, bool with_sums)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    size_t area = (mixture->width + 1) * (mixture->width + 1);
    fit->log_likelihood = fit->weight = 0;
    memset(fit->responsibilities, 0, sizeof fit->responsibilities);
    memset(fit->sums, 0, mixture->count * area * sizeof *fit->sums);
    for (size_t first = 0; first < fit->rows.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(fit->rows, first);
        float present[FDIV_TILE], log_density[FDIV_TILE], weight[FDIV_TILE];
        for (size_t i = 0; i < tile.count; i++) {
            present[i] = fabsf(fit->side[first + i]);
            weight[i] = 1;
        }
        find_responsibilities(mixture, job->isa, tile, fit->distances, fit->shares, log_density);
        fit->log_likelihood += kernels->dot(present, log_density, tile.count);
        fit->weight += kernels->dot(present, weight, tile.count);
        for (size_t k = 0; with_sums && k < mixture->count; k++) {
            const float *shares = fit->shares + k * tile.count;
            const float *distances = fit->distances + k * tile.count;
            fdiv_student density = *fdiv_component_of(mixture, k).density;
            for (size_t i = 0; i < tile.count; i++) /* far rows count for less */
                weight[i] =
                    present[i] * shares[i] * 2 * density.power / (density.freedom + distances[i]);
            fit->responsibilities[k] += kernels->dot(present, shares, tile.count);
            kernels->add_moments(tile, weight, fit->sums + k * area);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* The M step, shrunk towards the prior. Without one, a component is only kept from growing too
 * thin. */
static void maximise(const fitting *fit, fdiv_mixture *mixture)
{
    const fdiv_mixture *prior = fit->prior;
    size_t width = mixture->width;
    double strength = fit->strength, *mean = fit->mean, *scatter = fit->matrix;
    double share_strength =
        (prior ? FDIV_TUNED(mixture_share_prior) * strength : 1) * (double)mixture->count;
    for (size_t k = 0; k < mixture->count; k++) {
        fdiv_component it = fdiv_component_of(mixture, k);
        fdiv_component towards = prior ? fdiv_component_of(prior, k) : it;
        double weight = fdiv_mean_and_covariance(fit->sums + k * (width + 1) * (width + 1), width,
                                                 mean, scatter);
        double own_mean = weight / (weight + FDIV_TUNED(mixture_mean_prior) * strength);
        double own = weight / (weight + strength * (double)width); /* a scatter is the noisier */
        for (size_t i = 0; i < width; i++) {
            mean[i] -= towards.mean[i];
            scatter[i * width + i] += fit->settings->least_variance +
                                      (prior ? 0 : fit->settings->prior_variance / (weight + 1));
        }
        for (size_t i = 0, at = 0; i < width; i++)
            for (size_t j = 0; j < width; j++, at++)
                it.scatter[at] = (1 - own) * towards.scatter[at] +
                                 own * (scatter[at] + (1 - own_mean) * mean[i] * mean[j]);
        for (size_t i = 0; i < width; i++)
            it.mean[i] = (float)(towards.mean[i] + own_mean * mean[i]);
        double expected = prior ? *towards.share : 1 / (double)mixture->count;
        *it.share =
            (fit->responsibilities[k] + share_strength * expected) / (fit->weight + share_strength);
    }
    derive(fit, mixture);
}

/* Spare components gain a little for each parameter in every iteration, by fitting noise. */
static bool has_settled(const fitting *fit, const fdiv_mixture *mixture, double before,
                        double iterations)
{
    double parameters = (double)((mixture->count - 1) * mixture->width * mixture->width) / 2;
    double least = FDIV_TUNED(mixture_settled) * fit->weight + parameters / 40;
    return fit->settings->converges && fit->log_likelihood - before < iterations * least;
}

enum { few_components = 4 }; /* a rough fit chooses the tails anew only for so many */

static fdiv_status iterate(fdiv_job *job, fitting *fit, int iterations, fdiv_mixture *mixture)
{
    for (int iteration = 0; iteration < iterations; iteration++) {
        double before = iteration ? fit->log_likelihood : -INFINITY;
        FDIV_TRY(expect(job, fit, mixture, true));
        maximise(fit, mixture);
        if (has_settled(fit, mixture, before, 1))
            break;
    }
    return FDIV_OK;
}

/* Steps to lighter or heavier tails, if that clearly suits the rows better: once, unless the fit is
 * to converge. Leaves the mixture's log likelihood in `fit`. */
static fdiv_status choose_tails(fdiv_job *job, fitting *fit, fdiv_mixture *mixture)
{
    const double *freedoms = fit->settings->freedoms;
    FDIV_TRY(expect(job, fit, mixture, false));
    double best = fit->log_likelihood;
    int start = 0;
    while (freedoms[start] > mixture->freedom)
        start++;
    for (int step = -1, at = start; step <= 1 && at == start; step += 2)
        while (at + step >= 0 && freedoms[at + step] > 0 &&
               (at == start || fit->settings->converges)) {
            fdiv_mixture_copy(fit->trial, mixture);
            fit->trial->freedom = freedoms[at + step];
            derive(fit, fit->trial);
            FDIV_TRY(iterate(job, fit, 1, fit->trial));
            FDIV_TRY(expect(job, fit, fit->trial, false));
            if (!(fit->log_likelihood > best + FDIV_TUNED(mixture_tail_gain)))
                break;
            best = fit->log_likelihood;
            fdiv_mixture_copy(mixture, fit->trial);
            at += step;
        }
    fit->log_likelihood = best;
    return FDIV_OK;
}

fdiv_status fdiv_mixture_adapt(fdiv_job *job, fdiv_tile rows, const float *side,
                               const fdiv_mixture *prior, double strength, fdiv_mixture *mixture)
{
    fdiv_arena mark = job->arena;
    fdiv_mixture_settings settings = fdiv_rough_mixtures();
    fitting fit = {rows, side, &settings, prior, .strength = strength};
    FDIV_TRY(start_fitting(job, mixture->count, &fit));
    FDIV_TRY(iterate(job, &fit, 3, mixture));
    if (mixture->count <= few_components)
        FDIV_TRY(choose_tails(job, &fit, mixture));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static const double damping = 0.1; /* without a prior, the strength of the last iteration */

fdiv_status fdiv_mixture_refit(fdiv_job *job, fdiv_tile rows, const float *side,
                               const fdiv_mixture_settings *settings, int iterations,
                               fdiv_mixture *mixture)
{
    fdiv_arena mark = job->arena;
    fitting fit = {rows, side, settings, .strength = damping};
    FDIV_TRY(start_fitting(job, mixture->count, &fit));
    FDIV_TRY(iterate(job, &fit, iterations, mixture));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* ---- Choosing the number of components ------------------------------------------------------ */

/* Each row's squared distance to its nearest centre, were `row` a centre too. Gives their sum. */
static double nearer_with(const fitting *fit, size_t row, const float *nearest, float *nearer)
{
    size_t count = fit->rows.count;
    memset(nearer, 0, count * sizeof *nearer);
    for (size_t f = 0; f < fit->rows.width; f++) {
        const float *x = fdiv_feature(fit->rows, f);
        for (size_t i = 0; i < count; i++)
            nearer[i] += (x[i] - x[row]) * (x[i] - x[row]);
    }
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += nearer[i] = nearer[i] < nearest[i] ? nearer[i] : nearest[i];
    return total;
}

/* Greedy k-means++ on the first rows, with distances capped so that outliers draw no centres. */
static void seed(fitting fit, size_t count, fdiv_random *random, fdiv_mixture *mixture)
{
    enum { most_rows = 1024, tries = 4 };
    float nearest[most_rows], tried[most_rows];
    size_t rows = fit.rows.count = fdiv_min(fit.rows.count, most_rows), width = fit.rows.width;
    double total = 0, present = 0;
    for (size_t i = 0; i < rows; i++) {
        present += fit.side[i] != 0;
        total += nearest[i] = (float)(fit.side[i] != 0) * 6 * (float)width;
    }
    for (size_t k = 0; k < count; k++) {
        size_t best = 0;
        double least = INFINITY;
        for (int iteration = 0; iteration < tries; iteration++) {
            size_t row = 0;
            double left = fdiv_random_uniform(random) * total;
            while (row + 1 < rows && (left -= nearest[row]) > 0)
                row++;
            double remaining = nearer_with(&fit, row, nearest, tried);
            best = remaining < least ? row : best;
            least = fmin(remaining, least);
        }
        total = nearer_with(&fit, best, nearest, tried);
        memcpy(nearest, tried, rows * sizeof *tried);
        for (size_t f = 0; f < width; f++)
            fdiv_component_of(mixture, k).mean[f] = fdiv_feature(fit.rows, f)[best];
    }
    mixture->count = count;
    for (size_t k = 0; k < count; k++) {
        fdiv_component it = fdiv_component_of(mixture, k);
        *it.share = 1 / (double)count;
        for (size_t i = 0; i < width * width; i++)
            it.scatter[i] = i % (width + 1) ? 0 : 1e-3 + total / (2 * present * (double)width + 1);
    }
    derive(&fit, mixture);
}

/* The mean of a component that holds one outlier is that row, which a stored model must not hold. A
 * share counts one row of its prior too. */
static void drop_small_components(const fitting *fit, fdiv_mixture *mixture)
{
    double total = fit->weight + (double)mixture->count, kept_share = 0;
    double least =
        fmin((FDIV_TUNED(mixture_fewest_rows) + 1) / total, 0.5 / (double)mixture->count);
    size_t kept = 0;
    for (size_t k = 0; k < mixture->count; k++) {
        const double *share = fdiv_component_of(mixture, k).share;
        if (!(*share < least)) {
            kept_share += *share;
            memmove(fdiv_component_of(mixture, kept++).share, share,
                    component_size(mixture->width));
        }
    }
    for (size_t k = 0; kept < mixture->count && k < kept; k++)
        *fdiv_component_of(mixture, k).share /= kept_share;
    mixture->count = kept;
    derive(fit, mixture);
}

static fdiv_status fit_from_seeds(fdiv_job *job, fitting *fit, fdiv_mixture *mixture)
{
    int iterations = mixture->count == 1 ? 2 : 5;
    int rounds = fit->settings->converges ? 6 : mixture->count == 1 ? 4 : 1;
    for (int round = 0; round < rounds; round++) {
        double before = round ? fit->log_likelihood : -INFINITY;
        FDIV_TRY(iterate(job, fit, iterations, mixture));
        if (fit->settings->converges || mixture->count <= few_components)
            FDIV_TRY(choose_tails(job, fit, mixture));
        if (has_settled(fit, mixture, before, 4 * iterations))
            break;
    }
    return FDIV_OK;
}

fdiv_status fdiv_mixture_find(fdiv_job *job, fdiv_tile rows, const float *side,
                              const fdiv_mixture_settings *settings, fdiv_mixture *mixture,
                              double *log_likelihoods)
{
    enum { patience = 3 };
    const double cost_of_parameter = FDIV_TUNED(mixture_parameter_cost);
    double parameters = (double)((rows.width + 1) * (rows.width + 2)) / 2, best = -INFINITY;
    size_t most = settings->most_components;
    fdiv_arena mark = job->arena;
    fdiv_random random = fdiv_random_stream(job->seed, "mixture centres", 0);
    fitting fit = {rows, side, settings, .strength = damping};
    FDIV_TRY(start_fitting(job, most, &fit));
    fdiv_mixture *grown = FDIV_ALLOCATE(job, 1, fdiv_mixture_size(rows.width, most));
    *grown = (fdiv_mixture){.width = rows.width, .freedom = settings->first_freedom};
    for (size_t count = 0; log_likelihoods && count <= FDIV_MOST_COMPONENTS; count++)
        log_likelihoods[count] = NAN;
    for (size_t count = 1, idle = 0; idle < patience; count += fdiv_max(1, count / 2), idle++) {
        seed(fit, fdiv_min(count, most), &random, grown);
        FDIV_TRY(fit_from_seeds(job, &fit, grown));
        if (log_likelihoods)
            log_likelihoods[grown->count] = fit.log_likelihood;
        double criterion = fit.log_likelihood - cost_of_parameter * parameters * (double)count;
        if (count == 1 || criterion > best) {
            best = criterion;
            fdiv_mixture_copy(mixture, grown);
            idle = 0;
        }
        if (count >= most || (!settings->converges && 3 * parameters * (double)count > fit.weight))
            break;
    }
    for (int round = 0; !settings->converges && mixture->count > 1 && round < 2; round++) {
        FDIV_TRY(iterate(job, &fit, 2, mixture));
        FDIV_TRY(choose_tails(job, &fit, mixture));
    }
    drop_small_components(&fit, mixture);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
