#include "ratio/learners/clusters.h"

#include "base/algebra.h"
#include "base/numeric.h"

static const double freedoms[] = {400, 24, 10, 5, 3, 1.8, 1};

enum { most_sums = (FDIV_MOST_DIMENSIONS + 1) * (FDIV_MOST_DIMENSIONS + 1) };

/* What one pass over the rows finds. */
typedef struct {
    double log_likelihood, rows;
    double members[FDIV_MOST_CLUSTERS];
    double sums[FDIV_MOST_CLUSTERS][most_sums];
    float distances[FDIV_MOST_CLUSTERS * FDIV_TILE], shares[FDIV_MOST_CLUSTERS * FDIV_TILE];
} expectation;

/* Derives what the kernels need from each cluster's share and scatter. */
static void settle(fdiv_clusters *clusters)
{
    size_t width = clusters->width;
    double freedom = freedoms[clusters->tails], power = (freedom + (double)width) / 2;
    double constant = fdiv_log_gamma(power) - fdiv_log_gamma(freedom / 2) -
                      (double)width / 2 * log(freedom * M_PI);
    for (fdiv_cluster *it = clusters->items; it < clusters->items + clusters->count; it++) {
        double whitening[FDIV_COUNT(it->scatter)];
        memcpy(whitening, it->scatter, width * width * sizeof *whitening);
        double height = constant + fdiv_whiten(whitening, width) + log(it->share);
        it->law = (fdiv_student){(float)height, (float)power, (float)freedom};
        for (size_t i = 0, at = 0; i < width; i++)
            for (size_t j = 0; j <= i; j++)
                it->whitening[at++] = (float)whitening[i * width + j];
    }
}

/* `distances` may be `shares`, if they are not needed. */
static void share_rows(const fdiv_clusters *clusters, fdiv_isa isa, fdiv_tile rows,
                       float *distances, float *shares, float *log_density)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(isa);
    for (size_t k = 0; k < clusters->count; k++) {
        const fdiv_cluster *it = &clusters->items[k];
        kernels->distances(rows, it->mean, it->whitening, distances + k * rows.count);
        kernels->log_student(it->law, distances + k * rows.count, rows.count,
                             shares + k * rows.count);
    }
    kernels->share_out(shares, clusters->count, rows.count, log_density);
}

void fdiv_clusters_log_density(const fdiv_clusters *clusters, fdiv_isa isa, fdiv_tile rows,
                               float *out)
{
    float shares[FDIV_MOST_CLUSTERS * FDIV_TILE];
    share_rows(clusters, isa, rows, shares, shares, out);
}

static fdiv_status expect(fdiv_job *job, fdiv_tile rows, const float *side,
                          const fdiv_clusters *clusters, bool with_sums, expectation *found)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    found->log_likelihood = found->rows = 0;
    memset(found->members, 0, sizeof found->members);
    memset(found->sums, 0, clusters->count * sizeof *found->sums);
    for (size_t first = 0; first < rows.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(rows, first);
        float present[FDIV_TILE], log_density[FDIV_TILE], weight[FDIV_TILE];
        for (size_t i = 0; i < tile.count; i++)
            present[i] = fabsf(side[first + i]);
        share_rows(clusters, job->isa, tile, found->distances, found->shares, log_density);
        found->log_likelihood += kernels->dot(present, log_density, tile.count);
        found->rows += kernels->dot(present, present, tile.count);
        for (size_t k = 0; with_sums && k < clusters->count; k++) {
            const float *shares = found->shares + k * tile.count;
            const float *distances = found->distances + k * tile.count;
            fdiv_student law = clusters->items[k].law;
            for (size_t i = 0; i < tile.count; i++) /* far rows count for less */
                weight[i] = present[i] * shares[i] * 2 * law.power / (law.freedom + distances[i]);
            found->members[k] += kernels->dot(present, shares, tile.count);
            kernels->add_moments(tile, weight, found->sums[k]);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* Without a prior, a cluster is only kept from growing too thin. */
static void maximise(const expectation *found, const fdiv_clusters *prior, double pull,
                     fdiv_clusters *clusters)
{
    const double least_variance = 3e-4;
    size_t width = clusters->width;
    double share_pull = (prior ? pull / 8 : 1) * (double)clusters->count;
    for (size_t k = 0; k < clusters->count; k++) {
        fdiv_cluster *it = &clusters->items[k];
        const fdiv_cluster *towards = prior ? &prior->items[k] : it;
        double mean[FDIV_MOST_DIMENSIONS], scatter[FDIV_COUNT(it->scatter)];
        double weight = fdiv_mean_and_covariance(found->sums[k], width, mean, scatter);
        double own_mean = weight / (weight + 0.4 * pull);
        double own = weight / (weight + pull * (double)width); /* a scatter is the noisier */
        for (size_t i = 0; i < width; i++) {
            mean[i] -= towards->mean[i];
            scatter[i * width + i] += least_variance + (prior ? 0 : 0.1 / (weight + 1));
        }
        for (size_t i = 0, at = 0; i < width; i++)
            for (size_t j = 0; j < width; j++, at++)
                it->scatter[at] = (1 - own) * towards->scatter[at] +
                                  own * (scatter[at] + (1 - own_mean) * mean[i] * mean[j]);
        for (size_t i = 0; i < width; i++)
            it->mean[i] = (float)(towards->mean[i] + own_mean * mean[i]);
        double expected = prior ? towards->share : 1 / (double)clusters->count;
        it->share = (found->members[k] + share_pull * expected) / (found->rows + share_pull);
    }
    settle(clusters);
}

typedef struct {
    fdiv_tile rows;
    const float *side;
    const fdiv_clusters *prior;
    double pull;
    expectation *found;
    fdiv_clusters *trial;
} fitting;

static fdiv_status iterate(fdiv_job *job, const fitting *fit, int turns, fdiv_clusters *clusters)
{
    for (int turn = 0; turn < turns; turn++) {
        FDIV_TRY(expect(job, fit->rows, fit->side, clusters, true, fit->found));
        maximise(fit->found, fit->prior, fit->pull, clusters);
    }
    return FDIV_OK;
}

static void copy(fdiv_clusters *to, const fdiv_clusters *from)
{
    memcpy(to, from, offsetof(fdiv_clusters, items) + from->count * sizeof(fdiv_cluster));
}

/* Takes one step to lighter or heavier tails, if that clearly suits the rows better. */
static fdiv_status choose_tails(fdiv_job *job, const fitting *fit, fdiv_clusters *clusters,
                                double *log_likelihood)
{
    const double clearly = 3;
    FDIV_TRY(expect(job, fit->rows, fit->side, clusters, false, fit->found));
    *log_likelihood = fit->found->log_likelihood;
    const size_t neighbours[] = {clusters->tails - 1, clusters->tails + 1};
    for (size_t n = 0; n < FDIV_COUNT(neighbours); n++) {
        if (neighbours[n] >= FDIV_COUNT(freedoms))
            continue;
        copy(fit->trial, clusters);
        fit->trial->tails = neighbours[n];
        settle(fit->trial);
        FDIV_TRY(iterate(job, fit, 1, fit->trial));
        FDIV_TRY(expect(job, fit->rows, fit->side, fit->trial, false, fit->found));
        if (fit->found->log_likelihood > *log_likelihood + clearly) {
            *log_likelihood = fit->found->log_likelihood;
            copy(clusters, fit->trial);
            break;
        }
    }
    return FDIV_OK;
}

static fdiv_status make_room(fdiv_job *job, fitting *fit)
{
    fit->found = FDIV_NEW(job, expectation, 1);
    fit->trial = FDIV_NEW(job, fdiv_clusters, 1);
    return fit->found && fit->trial ? FDIV_OK : FDIV_NO_MEMORY;
}

fdiv_status fdiv_clusters_adapt(fdiv_job *job, fdiv_tile rows, const float *side,
                                const fdiv_clusters *prior, double pull, fdiv_clusters *clusters)
{
    fdiv_arena mark = job->arena;
    fitting fit = {rows, side, prior, pull, NULL, NULL};
    double log_likelihood = 0;
    FDIV_TRY(make_room(job, &fit));
    FDIV_TRY(iterate(job, &fit, 3, clusters));
    if (clusters->count <= 4)
        FDIV_TRY(choose_tails(job, &fit, clusters, &log_likelihood));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* ---- Choosing the number of clusters -------------------------------------------------------- */

/* Lowers each row's distance to its nearest centre, were `row` a centre, and gives their sum. */
static double draw_nearer(const fitting *fit, size_t row, const float *nearest, float *nearer)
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
static void seed(fitting fit, size_t count, fdiv_random *random, fdiv_clusters *clusters)
{
    enum { most_rows = 1024, tries = 4 };
    float nearest[most_rows], tried[most_rows];
    size_t rows = fit.rows.count = fdiv_min(fit.rows.count, most_rows), width = fit.rows.width;
    double total = 0, present = 0;
    for (size_t i = 0; i < rows; i++) {
        present += fabsf(fit.side[i]);
        total += nearest[i] = fabsf(fit.side[i]) * 6 * (float)width;
    }
    for (size_t k = 0; k < count; k++) {
        size_t best = 0;
        double least = INFINITY;
        for (int turn = 0; turn < tries; turn++) {
            size_t row = 0;
            double left = fdiv_random_uniform(random) * total;
            while (row + 1 < rows && (left -= nearest[row]) > 0)
                row++;
            double remaining = draw_nearer(&fit, row, nearest, tried);
            best = remaining < least ? row : best;
            least = fmin(remaining, least);
        }
        total = draw_nearer(&fit, best, nearest, tried);
        memcpy(nearest, tried, rows * sizeof *tried);
        for (size_t f = 0; f < width; f++)
            clusters->items[k].mean[f] = fdiv_feature(fit.rows, f)[best];
    }
    clusters->count = count;
    for (fdiv_cluster *it = clusters->items; it < clusters->items + count; it++) {
        it->share = 1 / (double)count;
        for (size_t i = 0; i < width * width; i++)
            it->scatter[i] = i % (width + 1) ? 0 : 1e-3 + total / (2 * present * (double)width + 1);
    }
    settle(clusters);
}

fdiv_status fdiv_clusters_find(fdiv_job *job, fdiv_tile rows, const float *side,
                               fdiv_clusters *clusters)
{
    enum { patience = 3 };
    const double cost_of_parameter = 2;
    double parameters = (double)((rows.width + 1) * (rows.width + 2)) / 2, best = -INFINITY;
    fdiv_arena mark = job->arena;
    fdiv_random random = fdiv_random_stream(job->seed, "clusters", 0);
    fitting fit = {rows, side, NULL, 0.1, NULL, NULL};
    fdiv_clusters *grown = FDIV_NEW(job, fdiv_clusters, 1);
    if (!grown)
        return FDIV_NO_MEMORY;
    FDIV_TRY(make_room(job, &fit));
    grown->width = rows.width;
    grown->tails = 2;
    for (size_t count = 1, idle = 0; idle < patience; count += fdiv_max(1, count / 2), idle++) {
        double log_likelihood = 0;
        seed(fit, fdiv_min(count, FDIV_MOST_CLUSTERS), &random, grown);
        for (int turn = 0; turn < (count == 1 ? 4 : 2); turn++) {
            FDIV_TRY(iterate(job, &fit, count == 1 ? 2 : 5, grown));
            FDIV_TRY(choose_tails(job, &fit, grown, &log_likelihood));
        }
        double worth = log_likelihood - cost_of_parameter * parameters * (double)count;
        if (count == 1 || worth > best) {
            best = worth;
            copy(clusters, grown);
            idle = 0;
        }
        if (count >= FDIV_MOST_CLUSTERS || 3 * parameters * (double)count > fit.found->rows)
            break;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
