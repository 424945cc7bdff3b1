#include "synthetic/frontier.h"

#include "base/numeric.h"

/* Consecutive score bins, and each side's share in them. */
typedef struct {
    double share[FDIV_SIDES];
    size_t first, end;
} segment;

/* The convex hull of the scores' ROC curve: along its segments the ratio of the shares rises. */
typedef struct {
    const fdiv_ratio_fit *fit;
    size_t count;
    segment segments[FDIV_SCORE_BINS];
    double shared_ratio; /* the typical dP/dQ where both sides have rows */
} roc_hull;

/* Isotonic regression of the side on the score, by pooling adjacent violators. */
static void pool_violators(roc_hull *hull)
{
    const fdiv_score_counts *counts = &hull->fit->all.counts;
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++) {
        if (fdiv_pooled_count(counts, bin) == 0)
            continue;
        double p = counts->in[FDIV_P][bin] / counts->rows[FDIV_P];
        double q = counts->in[FDIV_Q][bin] / counts->rows[FDIV_Q];
        size_t first = bin;
        for (; hull->count > 0; hull->count--) {
            const segment *last = &hull->segments[hull->count - 1];
            if (last->share[FDIV_P] * q < p * last->share[FDIV_Q])
                break;
            p += last->share[FDIV_P];
            q += last->share[FDIV_Q];
            first = last->first;
        }
        hull->segments[hull->count++] = (segment){{p, q}, first, bin + 1};
    }
}

/* The geometric mean of dP/dQ under min(p, q). */
static double shared_ratio(const roc_hull *hull)
{
    double sum = 0, overlap = 0;
    for (const segment *it = hull->segments; it < hull->segments + hull->count; it++) {
        double both = fmin(it->share[FDIV_P], it->share[FDIV_Q]);
        sum += both > 0 ? both * log(it->share[FDIV_P] / it->share[FDIV_Q]) : 0;
        overlap += both;
    }
    return overlap > 0 ? exp(sum / overlap) : 1;
}

/* precision = the integral of min(p, slope q), and recall = precision / slope, at even angles. */
static void trace_curve(const roc_hull *hull, double curve[FDIV_SIDES][FDIV_FRONTIER_POINTS])
{
    for (size_t i = 0; i < FDIV_FRONTIER_POINTS; i++) {
        double slope = tan(M_PI_2 * ((double)i + 0.5) / FDIV_FRONTIER_POINTS), precision = 0;
        for (const segment *it = hull->segments; it < hull->segments + hull->count; it++)
            precision += fmin(it->share[FDIV_P], slope * it->share[FDIV_Q]);
        curve[FDIV_P][i] = fmin(precision, 1);
        curve[FDIV_Q][i] = fmin(precision / slope, 1);
    }
}

/* ---- Precision and recall ------------------------------------------------------------------ */

/* The rows that score most in favour of a side, as far as the other side all but lacks them. */
typedef struct {
    double excess;     /* the side's share there, less what the shared ratio explains */
    double ratio;      /* that ratio, in favour of the side */
    size_t first, end; /* its score bins */
} region;

/* A share of so many rows, moved by `z` standard errors of a Poisson count. */
static double moved_share(double share, double rows, double z)
{
    return fdiv_square(fmax(sqrt(share * rows + (z > 0)) + z / 2, 0)) / rows;
}

/* The largest region in which the side's share is at least `factor` times the other's, moved by
 * `z`. That factor grows with the shared ratio, so that a side which keeps one mode of many still
 * lies within the other. The region may end within a segment. */
static region outside_region(const roc_hull *hull, int side, double z)
{
    double others = hull->fit->all.counts.rows[!side] / hull->fit->design_effect;
    double ratio = side == FDIV_P ? hull->shared_ratio : 1 / hull->shared_ratio;
    double least = FDIV_TUNED(frontier_factor), own = 0, other = 0;
    double most = fmax(least, others / FDIV_TUNED(frontier_fewest_rows));
    double factor = fdiv_clamp(least * ratio, least, most);
    region found = {.ratio = fmin(ratio, factor / least)};
    for (size_t k = 0; k < hull->count; k++) {
        const segment *it = &hull->segments[side == FDIV_P ? hull->count - 1 - k : k];
        double room = own - factor * moved_share(other, others, z);
        own += it->share[side];
        other += it->share[!side];
        double lack = factor * moved_share(other, others, z) - own;
        double left_out = lack <= 0 ? 0 : lack / (lack + fmax(room, 0));
        double excess = own - found.ratio * other -
                        left_out * (it->share[side] - found.ratio * it->share[!side]);
        if (left_out < 1 && excess > found.excess)
            found.excess = excess;
        if (left_out == 0 && excess == found.excess) {
            found.first = side == FDIV_P ? it->first : 0;
            found.end = side == FDIV_P ? FDIV_SCORE_BINS : it->end;
        }
    }
    return found;
}

/* The cluster-robust variance of a region's excess, with the region held fixed. */
static fdiv_status excess_variance(fdiv_job *job, const fdiv_scores *scores, int side,
                                   region outside, fdiv_variance *variance)
{
    fdiv_by_score *terms = FDIV_NEW(job, fdiv_by_score, 1);
    for (size_t bin = outside.first; bin < outside.end; bin++) {
        terms->on[side][bin] = 1 / scores->counts.rows[side];
        terms->on[!side][bin] = -outside.ratio / scores->counts.rows[!side];
    }
    return fdiv_scores_variance(job, scores, terms, variance);
}

/* Each end adds in squares the sampling error and the doubt about the region. The lower one also
 * allows for the js that the learners may have missed: where a share c is covered, a further share
 * outside adds at least ln(1 + 1 / c) / 2 of itself. */
static fdiv_status estimate_covered(fdiv_job *job, const roc_hull *hull, int side,
                                    fdiv_interval_estimate js, double confidence,
                                    fdiv_interval_estimate *covered)
{
    region outside = outside_region(hull, side, 0);
    fdiv_variance variance;
    FDIV_TRY(excess_variance(job, &hull->fit->all, side, outside, &variance));
    double t = fdiv_student_quantile((1 + confidence) / 2, variance.freedom);
    double sampling = t * sqrt(variance.variance), value = fmax(1 - outside.excess, 0);
    double fewer = outside.excess - outside_region(hull, side, t).excess;
    double more = outside_region(hull, side, -t).excess - outside.excess;
    double missed = fmax(js.high - js.value, 0) / (log1p(1 / value) / 2);
    *covered =
        (fdiv_interval_estimate){.value = value,
                                 .low = fmax(value - hypot(fmax(sampling, missed), more), 0),
                                 .high = js.low > 0 ? fmin(value + hypot(sampling, fewer), 1) : 1};
    return FDIV_OK;
}

/* ---- The area ------------------------------------------------------------------------------ */

/* The kl of a side from the mixture in which it has this weight. */
static double kl_from_mixture(const roc_hull *hull, int side, double weight)
{
    double sum = 0;
    for (const segment *it = hull->segments; it < hull->segments + hull->count; it++) {
        double own = it->share[side], mixture = weight * own + (1 - weight) * it->share[!side];
        sum += own > 0 ? own * log(own / mixture) : 0;
    }
    return fmax(sum, 0);
}

/* MAUVE: the area under (exp(-c KL(Q || R)), exp(-c KL(P || R))) over the mixtures R of P and Q.
 * The hull gives the frontier's shape, and `js`, the mean of its middle point's two kl, its size.
 * A trace of the shape that all small differences have stands in where the hull is flat. */
static double area_at(const roc_hull *hull, double js)
{
    enum { mixtures = 200 };
    const double c = 5, trace = 1e-9;
    double seen = (kl_from_mixture(hull, FDIV_P, 0.5) + kl_from_mixture(hull, FDIV_Q, 0.5)) / 2;
    double scale = js / (seen + trace), area = 0, x = 1, y = 0;
    for (int i = 0; i < mixtures; i++) {
        double of_p = (i + 0.5) / mixtures, point[FDIV_SIDES];
        for (int side = 0; side < FDIV_SIDES; side++) {
            double weight = side == FDIV_P ? of_p : 1 - of_p;
            double kl = kl_from_mixture(hull, side, weight) + 4 * trace * fdiv_square(1 - weight);
            point[side] = exp(-c * fmin(scale * kl, -log(weight)));
        }
        area += (x - point[FDIV_Q]) * (y + point[FDIV_P]) / 2;
        x = point[FDIV_Q];
        y = point[FDIV_P];
    }
    return fmin(area + x * (y + 1) / 2, 1);
}

fdiv_status fdiv_find_frontier(fdiv_job *job, const fdiv_ratio_fit *fit, fdiv_interval_estimate js,
                               double confidence, fdiv_frontier **frontier)
{
    fdiv_frontier *found = *frontier = FDIV_NEW(job, fdiv_frontier, 1);
    roc_hull *hull = FDIV_NEW(job, roc_hull, 1);
    hull->fit = fit;
    pool_violators(hull);
    hull->shared_ratio = shared_ratio(hull);
    trace_curve(hull, found->curve);
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(estimate_covered(job, hull, side, js, confidence, &found->covered[side]));
    found->area = (fdiv_interval_estimate){.value = area_at(hull, js.value),
                                           .low = area_at(hull, js.high),
                                           .high = area_at(hull, js.low)};
    return FDIV_OK;
}
