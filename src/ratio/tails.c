#include "ratio/tails.h"

#include "base/numeric.h"
#include "data/weighted_rows.h"
#include "inference/tuning.h"

#include <float.h>

/* A tail is fitted to the LAST rows, or a third of them all, and its end judged by the VERY_LAST.
 */
enum { RUN = 256, FEWEST = 6, LAST = 64, VERY_LAST = 14 };

static const float *scores_of(const fdiv_pair *pair, const float *scores, int side)
{
    return scores + (side == FDIV_Q ? pair->side[FDIV_P].rows : 0);
}

/* NaN where the value is missing or infinite, or the row has no weight to speak of. */
static inline double usable(const fdiv_side_units *units, fdiv_values values, size_t row)
{
    double x = fdiv_value(values, row);
    return isfinite(x) && !fdiv_has_negligible_weight(units, row) ? x : NAN;
}

/* Puts x in its place among descending values, if it has one, and gives the last of them. */
static double keep_largest(double *values, size_t count, double x)
{
    size_t at = count - 1;
    if (!(x > values[at]))
        return values[at];
    for (; at > 0 && values[at - 1] < x; at--)
        values[at] = values[at - 1];
    values[at] = x;
    return values[count - 1];
}

/* The upper end of one side's values. */
typedef struct {
    double last[LAST + 1]; /* descending */
    size_t count;
    double mean, deviation; /* of all the values */
    size_t kept;            /* the rows that the tail is fitted to */
} upper_end;

static upper_end find_end(const fdiv_side_units *units, fdiv_values values, double sign)
{
    upper_end end = {0};
    for (size_t k = 0; k <= LAST; k++)
        end.last[k] = -INFINITY;
    double origin = 0, sum = 0, squares = 0;
    for (size_t row = 0; row < units->rows; row++) {
        double x = sign * usable(units, values, row);
        if (isnan(x))
            continue;
        origin = end.count ? origin : x;
        sum += x - origin;
        squares += fdiv_square(x - origin);
        end.count++;
        keep_largest(end.last, LAST + 1, x);
    }
    double n = (double)end.count;
    end.kept = fdiv_min(end.count / 3, LAST);
    end.mean = origin + sum / n;
    end.deviation = sqrt(fmax(squares / n - fdiv_square(sum / n), 0));
    return end;
}

static double mean_excess(const upper_end *end, size_t rows)
{
    return fdiv_sum(end->last, rows) / (double)rows - end->last[rows];
}

/* Past a threshold, a value x has the normal score start + slope e, with e = x - threshold. For a
 * Weibull tail that is heavier than a normal one, e is bent to span ((1 + e / span)^power - 1). */
typedef struct {
    double rows, threshold, start, slope;
    double span, power; /* the threshold less the trimmed mean; 1 for no bend */
} fitted_tail;

static double bent_excess(const fitted_tail *tail, double x)
{
    double excess = x - tail->threshold;
    return tail->power < 1 ? tail->span * expm1(tail->power * log1p(excess / tail->span)) : excess;
}

/* The power is a Hill-type estimate: ln(1 + a normal tail's mean excess / start) over the last
 * rows' mean of ln(1 + e / span). The slope then gives those rows that mean excess. */
static fitted_tail fit_tail(const upper_end *end, const upper_end *opposite)
{
    size_t kept = end->kept;
    double rows = (double)end->count, share = ((double)kept + 0.5) / (rows + 1);
    fitted_tail tail = {rows, end->last[kept], -fdiv_normal_quantile(share), .power = 1};
    double of_normal = exp(-tail.start * tail.start / 2) / sqrt(2 * M_PI) / share - tail.start;
    double logs = 0, excesses = DBL_MIN;
    double inner = rows * end->mean - fdiv_sum(end->last, kept) + fdiv_sum(opposite->last, kept);
    tail.span = tail.threshold - inner / (rows - 2 * (double)kept);
    for (size_t k = 0; tail.span > 0 && k < kept; k++)
        logs += log1p((end->last[k] - tail.threshold) / tail.span) / (double)kept;
    if (logs > 0)
        tail.power = log1p(of_normal / tail.start) / logs;
    for (size_t k = 0; k < kept; k++)
        excesses += bent_excess(&tail, end->last[k]) / (double)kept;
    tail.slope = of_normal / excesses;
    return tail;
}

static double depth_at(const fitted_tail *tail, double x)
{
    double z = tail->start + tail->slope * bent_excess(tail, x);
    return 1 - log(tail->rows * fdiv_normal_cdf(-fmin(z, 30)));
}

static double kish_rows(const fdiv_side_units *units)
{
    return (double)units->rows / units->mean_square_weight;
}

typedef struct {
    double excess, depth; /* of the side's rows in the tail, less what the other side's predict */
    double rows, scores, outside, surplus; /* of the side's rows alone */
} tail_sums;

/* Adds the upper end of `sign` times the values. `ends` has the other side's lower and upper. */
static void add_end(const fdiv_pair *pair, const fdiv_values values[FDIV_SIDES],
                    const float *scores, int side, const upper_end ends[2], double sign,
                    tail_sums *sums)
{
    const fdiv_side_units *units = pair->units.side;
    const upper_end end = ends[sign > 0];
    const fitted_tail tail = fit_tail(&end, &ends[sign < 0]);
    /* A tail that is heavier than the fitted one puts its own last row too deep. */
    double last_depth = depth_at(&tail, end.last[0]), threshold = tail.threshold;
    double trust = FDIV_TUNED(far_tail_heavy) / fmax(last_depth, FDIV_TUNED(far_tail_heavy));
    size_t very_last = fdiv_min(end.kept, VERY_LAST);
    bool is_crowded = mean_excess(&end, very_last) <= FDIV_TUNED(far_tail_crowded) * end.deviation;
    double surplus = 0, deep = 0, excess = 0, depths = 0,
           scale = kish_rows(&units[side]) / kish_rows(&units[!side]);
    for (int s = 0; s < FDIV_SIDES; s++)
        for (size_t row = 0; row < units[s].rows; row++) {
            double x = sign * fdiv_value(values[s], row);
            if (!(x >= threshold) || isnan(usable(&units[s], values[s], row)))
                continue;
            double weight = fdiv_effective_weight(&units[s], row) * (s == side ? 1 : -scale);
            if (s == side && x >= end.last[very_last])
                surplus += weight * (x > end.last[0] ? 1 : -FDIV_TUNED(abrupt_end_ratio));
            double depth = x > threshold ? depth_at(&tail, x) : 0;
            if (depth <= 0 && x <= end.last[0])
                continue;
            excess += weight;
            depths += weight * trust * fdiv_clamp(depth, 0, FDIV_TUNED(far_tail_deepest));
            if (s != side)
                continue;
            sums->rows += weight;
            sums->scores += weight * scores_of(pair, scores, s)[row];
            bool is_deep = x > end.last[0] && trust * depth > FDIV_TUNED(far_tail_deepest);
            deep += is_deep * weight;
            if (is_deep || (x > end.last[0] && is_crowded))
                sums->outside += weight;
        }
    sums->surplus += fmax(surplus, deep);
    sums->excess += fmax(excess, 0);
    sums->depth += excess > 0 ? fmax(depths, 0) : 0;
}

/* With the most entropy that their mean depth d allows, k of N rows have the density
 * k / N exp(-depth / d) / d, against the other side's exp(1 - depth) / M. */
static fdiv_tail measure(const fdiv_pair *pair, const fdiv_values values[FDIV_SIDES],
                         const float *scores, int side)
{
    const fdiv_side_units *units = pair->units.side;
    const upper_end ends[] = {find_end(&units[!side], values[!side], -1),
                              find_end(&units[!side], values[!side], 1)};
    tail_sums sums = {0};
    for (int sign = -1; ends->count >= FEWEST && sign <= 1; sign += 2)
        add_end(pair, values, scores, side, ends, sign, &sums);
    if (!(sums.excess > 0))
        return (fdiv_tail){0};
    double depth = fdiv_clamp(sums.depth / sums.excess, 1, FDIV_TUNED(far_tail_deepest));
    double crowding = sums.excess * kish_rows(&units[!side]) / kish_rows(&units[side]);
    return (fdiv_tail){sums.excess, log(crowding / depth) + depth - 2, sums.scores / sums.rows,
                       sums.surplus, sums.outside};
}

/* A column's outermost values on one side. One stray row would move the very last, so a column's
 * reach is measured from the innermost of these. */
enum { OUTERMOST = 4 };
typedef struct {
    double lows[OUTERMOST], highs[OUTERMOST]; /* the lows are negated, and both descend */
} column_ends;

/* Visits a side's rows run by run and column by column, which suits either order in memory. Without
 * `reach` it finds each column's ends. With it, it adds `factor` times how far the rows lie outside
 * those, counting each row for at most the range between them. */
static fdiv_status scan(fdiv_job *job, const fdiv_pair *pair, int side, column_ends *ends,
                        double factor, double *reach)
{
    const fdiv_side_units units = pair->units.side[side];
    for (size_t first = 0; first < units.rows; first += RUN) {
        size_t end = fdiv_min(first + RUN, units.rows);
        for (size_t j = 0; j < pair->width; j++) {
            fdiv_values values = pair->side[side].values[j];
            double low = -ends[j].lows[OUTERMOST - 1], high = ends[j].highs[OUTERMOST - 1];
            if (pair->columns[j].labels || (reach && low > high))
                continue;
            for (size_t row = first; row < end; row++) {
                double x = fdiv_value(values, row);
                if (!(x < low || x > high) || isnan(usable(&units, values, row)))
                    continue;
                if (reach) {
                    reach[j] += factor * fdiv_effective_weight(&units, row) *
                                fmin(fmax(low - x, x - high) / (high - low), 1);
                    continue;
                }
                low = -keep_largest(ends[j].lows, OUTERMOST, -x);
                high = keep_largest(ends[j].highs, OUTERMOST, x);
            }
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_tail_of_columns(fdiv_job *job, const fdiv_pair *pair, const float *scores,
                                 int side, fdiv_tail *tail)
{
    fdiv_arena mark = job->arena;
    const fdiv_side_units *units = pair->units.side;
    column_ends *ends = FDIV_NEW(job, column_ends, pair->width);
    double *reach = FDIV_NEW(job, double, pair->width);
    for (size_t j = 0; j < pair->width; j++)
        for (size_t k = 0; k < OUTERMOST; k++)
            ends[j].lows[k] = ends[j].highs[k] = -INFINITY;
    FDIV_TRY(scan(job, pair, !side, ends, 0, NULL));
    FDIV_TRY(scan(job, pair, side, ends, 1 / kish_rows(&units[side]), reach));
    FDIV_TRY(scan(job, pair, !side, ends, -1 / kish_rows(&units[!side]), reach));
    size_t best = 0;
    for (size_t j = 1; j < pair->width; j++)
        best = reach[j] > reach[best] || isnan(reach[best]) ? j : best;
    fdiv_values values[] = {pair->side[FDIV_P].values[best], pair->side[FDIV_Q].values[best]};
    *tail = reach[best] > 0 ? measure(pair, values, scores, side) : (fdiv_tail){0};
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

typedef struct {
    double mean, variance;
} location;

/* Of a side's values, less `origin`, in the rows whose score times `sign`
 * exceeds `least`. */
static location moments_above(const fdiv_pair *pair, size_t column, const float *scores, int side,
                              double origin, float sign, float least)
{
    double rows = 1e-300, sum = 0, squares = 0;
    for (size_t row = 0; row < pair->side[side].rows; row++) {
        double x = usable(&pair->units.side[side], pair->side[side].values[column], row) - origin;
        if (isnan(x) || !(sign * scores_of(pair, scores, side)[row] > least))
            continue;
        rows++;
        sum += x;
        squares += x * x;
    }
    return (location){sum / rows, squares / rows - fdiv_square(sum / rows)};
}

fdiv_status fdiv_tail_of_direction(fdiv_job *job, const fdiv_pair *pair, const float *scores,
                                   int side, fdiv_tail *tail)
{
    fdiv_arena mark = job->arena;
    float sign = side == FDIV_P ? 1 : -1, last = -INFINITY;
    for (size_t row = 0; row < pair->side[!side].rows; row++)
        if (!fdiv_has_negligible_weight(&pair->units.side[!side], row))
            last = fmaxf(last, sign * scores_of(pair, scores, !side)[row]);
    double *along[FDIV_SIDES];
    fdiv_values values[FDIV_SIDES];
    for (int s = 0; s < FDIV_SIDES; s++) {
        along[s] = FDIV_NEW(job, double, pair->side[s].rows);
        values[s] = (fdiv_values){(const char *)along[s], sizeof(double), FDIV_FLOAT64};
    }
    for (size_t j = 0; j < pair->width; j++) {
        if (pair->columns[j].labels)
            continue;
        double mean = moments_above(pair, j, scores, !side, 0, sign, -INFINITY).mean;
        double variance = moments_above(pair, j, scores, !side, mean, sign, -INFINITY).variance;
        double slope = moments_above(pair, j, scores, side, mean, sign, last).mean / variance;
        for (int s = 0; isfinite(slope) && s < FDIV_SIDES; s++)
            for (size_t row = 0; row < pair->side[s].rows; row++) {
                double x = fdiv_value(pair->side[s].values[j], row);
                along[s][row] += isfinite(x) ? slope * (x - mean) : 0;
            }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    *tail = measure(pair, values, scores, side);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
