#include "rank/scores.h"

#include "base/numeric.h"
#include "base/random.h"
#include "bins/quantiles.h"

/* One view in coarse bins, and one side's influence sample summed in them. */
typedef struct {
    size_t count;
    uint32_t *of_bin;           /* the coarse bin of each of the view's */
    double *shares[FDIV_SIDES]; /* of each coarse bin */
    double *polynomials;        /* [coarse bin][score]; NULL for categories */
    double *sums;               /* [variance before FDIV_CLUSTERS, then group][coarse bin] */
    double *means;              /* of the scores on the side in hand */
} coarse_view;

/* Past this degree, lambda is below 2 %. */
size_t fdiv_degrees_for(size_t order)
{
    return fdiv_min(order, (size_t)ceil(2 * sqrt((double)order)));
}

static double pooled_share(const coarse_view *coarse, size_t c)
{
    return (coarse->shares[FDIV_P][c] + coarse->shares[FDIV_Q][c]) / 2;
}

/* Ranks are among both sides, so that a side spreads over many coarse bins however far away. */
static void merge_bins(const fdiv_histogram *counts, const double *edges, coarse_view *coarse)
{
    const double *p = counts->before[FDIV_P], *q = counts->before[FDIV_Q];
    double per_p = 1 / p[counts->count], per_q = 1 / q[counts->count];
    for (int side = 0; side < FDIV_SIDES; side++)
        memset(coarse->shares[side], 0, coarse->count * sizeof(double));
    for (size_t b = 0, c = 0; b < counts->count; b++) {
        double middle = ((p[b] + p[b + 1]) * per_p + (q[b] + q[b + 1]) * per_q) / 4;
        while (c + 1 < coarse->count && (edges ? middle > edges[c + 1] : c < b))
            c++;
        coarse->of_bin[b] = (uint32_t)c;
        coarse->shares[FDIV_P][c] += (p[b + 1] - p[b]) * per_p;
        coarse->shares[FDIV_Q][c] += (q[b + 1] - q[b]) * per_q;
    }
    coarse->of_bin[counts->count] = 0; /* rows of weight 0 may lie past the last bin */
}

/* Each orthonormal polynomial's mean over each coarse bin. The integral of P_j is
 * (P_(j+1) - P_(j-1)) / (2j + 1). */
static void average_polynomials(const coarse_view *coarse, size_t degrees)
{
    double *at_start = coarse->means, x = -1;
    memset(at_start, 0, degrees * sizeof *at_start);
    for (size_t c = 0; c < coarse->count; c++) {
        double width = 2 * pooled_share(coarse, c), per_width = width > 1e-12 ? 1 / width : 0;
        x += width;
        double before = 1, now = x;
        for (size_t i = 0; i < degrees; i++) {
            double j = (double)(i + 1), next = ((2 * j + 1) * x * now - j * before) * (1 / (j + 1));
            double integral = (next - before) / sqrt(2 * j + 1);
            coarse->polynomials[c * degrees + i] = (integral - at_start[i]) * per_width;
            at_start[i] = integral;
            before = now;
            now = next;
        }
    }
}

/* A sampled row's place in the sums. */
typedef struct {
    double factor; /* with its unit's sign */
    size_t group;
} grouped_row;

static fdiv_status group_rows(fdiv_job *job, const fdiv_scores *scores, const fdiv_design *design,
                              int side, grouped_row **grouped)
{
    uint32_t first = (uint32_t)scores->cluster_groups, others = (uint32_t)scores->groups - first;
    *grouped = FDIV_NEW(job, grouped_row, design->count[side]);
    for (size_t i = 0; i < design->count[side]; i++) {
        const fdiv_sampled_row *row = &design->rows[side][i];
        (*grouped)[i] = (grouped_row){row->factor * (1 - 2 * (double)(fdiv_mix(row->unit) & 1)),
                                      row->unit < design->clusters ? row->unit % first
                                                                   : first + row->unit % others};
    }
    return FDIV_OK;
}

static void sum_sample(const fdiv_scores *scores, const fdiv_design *design, int side,
                       const grouped_row *grouped, const int32_t *bin_of, const coarse_view *coarse)
{
    size_t pitch = coarse->count;
    double per_row = 1 / (double)scores->units->side[side].rows;
    memset(coarse->sums, 0, (FDIV_CLUSTERS + scores->groups) * pitch * sizeof(double));
    for (size_t i = 0; i < design->count[side]; i++) {
        const fdiv_sampled_row *row = &design->rows[side][i];
        double *sums = coarse->sums + coarse->of_bin[bin_of[i]];
        sums[FDIV_PLAIN * pitch] += row->stands_for * per_row;
        sums[FDIV_ALONE * pitch] += row->alone;
        if (row->unit < design->clusters)
            sums[FDIV_NOISE * pitch] += row->noise;
        else
            sums[FDIV_SINGLES * pitch] += row->alone;
        sums[(FDIV_CLUSTERS + grouped[i].group) * pitch] += grouped[i].factor;
    }
}

/* Adds to each of `out` the sum over coarse bins of `sums` times that centred score, or times its
 * square. A category's score is its indicator over the root of its pooled share. */
static void add_scores(const coarse_view *coarse, int side, size_t scores, const double *sums,
                       bool squared, double *restrict out)
{
    const double *restrict means = coarse->means;
    double total = 0;
    for (size_t c = 0; !coarse->polynomials && c < scores; c++)
        total += sums[c];
    for (size_t c = 0; !coarse->polynomials && c < scores; c++) {
        double own = coarse->shares[side][c], pooled = pooled_share(coarse, c);
        if (pooled > 0)
            out[c] += squared ? (sums[c] * (1 - 2 * own) + total * own * own) / pooled
                              : (sums[c] - total * own) / sqrt(pooled);
    }
    for (size_t c = 0; coarse->polynomials && c < coarse->count; c++) {
        const double *restrict at = coarse->polynomials + c * scores, sum = sums[c];
        for (size_t j = 0; sum != 0 && squared && j < scores; j++)
            out[j] += sum * fdiv_square(at[j] - means[j]);
        for (size_t j = 0; sum != 0 && !squared && j < scores; j++)
            out[j] += sum * (at[j] - means[j]);
    }
}

/* P's side comes first. `own` has room for a group's scores. */
static void add_side(fdiv_scores *scores, const coarse_view *coarse, int side, size_t view,
                     double *own)
{
    size_t count = scores->count;
    memset(coarse->means, 0, count * sizeof(double));
    for (size_t c = 0; coarse->polynomials && c < coarse->count; c++)
        for (size_t j = 0; j < count; j++)
            coarse->means[j] += coarse->shares[side][c] * coarse->polynomials[c * count + j];
    for (size_t kind = 0; kind < FDIV_CLUSTERS; kind++)
        add_scores(coarse, side, count, coarse->sums + kind * coarse->count, true,
                   scores->variances[side][kind]);
    for (size_t g = 0; g < scores->groups; g++) {
        double *difference = scores->differences + (view * scores->groups + g) * count;
        memset(own, 0, count * sizeof *own);
        add_scores(coarse, side, count, coarse->sums + (FDIV_CLUSTERS + g) * coarse->count, false,
                   own);
        for (size_t j = 0; g < scores->cluster_groups && j < count; j++) {
            scores->variances[side][FDIV_CLUSTERS][j] += own[j] * own[j];
            scores->covariance[j] += difference[j] * own[j];
        }
        for (size_t j = 0; j < count; j++)
            difference[j] += side == FDIV_P ? own[j] : -own[j];
    }
}

static fdiv_status add_views(fdiv_job *job, const fdiv_views *views, bool are_ranks,
                             fdiv_scores *scores)
{
    size_t count = scores->count, bins = are_ranks ? 2 * count : count, most_bins = 0;
    for (size_t v = 0; v < scores->views; v++)
        most_bins = fdiv_max(most_bins, views->views[v].histogram.count);
    coarse_view coarse = {bins,
                          FDIV_NEW(job, uint32_t, most_bins + 1),
                          {FDIV_NEW(job, double, bins), FDIV_NEW(job, double, bins)},
                          are_ranks ? FDIV_NEW(job, double, bins *count) : NULL,
                          FDIV_NEW(job, double, (FDIV_CLUSTERS + scores->groups) * bins),
                          FDIV_NEW(job, double, count)};
    double *own = FDIV_NEW(job, double, count),
           *edges = are_ranks ? FDIV_NEW(job, double, bins) : NULL;
    for (size_t c = 0; edges && c < bins; c++)
        edges[c] = fdiv_arcsine_share(c, bins);
    grouped_row *grouped[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(group_rows(job, scores, views->design, side, &grouped[side]));
    for (size_t v = 0; v < scores->views; v++) {
        merge_bins(&views->views[v].histogram, edges, &coarse);
        if (are_ranks)
            average_polynomials(&coarse, count);
        for (int side = 0; side < FDIV_SIDES; side++) {
            sum_sample(scores, views->design, side, grouped[side], views->views[v].bin_of[side],
                       &coarse);
            add_side(scores, &coarse, side, v, own);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_scores_new(fdiv_job *job, const fdiv_units *units, const fdiv_views *views,
                            size_t count, size_t total, size_t order, fdiv_scores **scores)
{
    const fdiv_design *design = views->design;
    size_t each = order ? fdiv_degrees_for(order) : views->views->histogram.count;
    /* Many categories need few groups for the same precision. */
    size_t most = (size_t)fdiv_clamp(65536 / (double)each, 4, FDIV_MOST_CLUSTER_GROUPS);
    fdiv_scores *made = *scores = FDIV_NEW(job, fdiv_scores, 1);
    *made = (fdiv_scores){
        .units = units,
        .views = count,
        .total = total,
        .count = each,
        .cluster_groups = fdiv_min(design->clusters, most),
        .covariance = FDIV_NEW(job, double, (1 + FDIV_SIDES * FDIV_SCORE_VARIANCES) * each)};
    made->groups = made->cluster_groups + fdiv_min(design->units - design->clusters, most / 2);
    made->differences = FDIV_NEW(job, double, count * made->groups * each);
    for (size_t side = 0; side < FDIV_SIDES; side++)
        for (size_t kind = 0; kind < FDIV_SCORE_VARIANCES; kind++)
            made->variances[side][kind] =
                made->covariance + (1 + side * FDIV_SCORE_VARIANCES + kind) * each;
    fdiv_arena mark = job->arena;
    FDIV_TRY(add_views(job, views, order > 0, made));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
