/* What changed in a column, in words. The test has said whether anything did; each aspect here is
 * named if it stands out from its own noise, and is large enough to matter beside the others. */
#include "jobs/report/portrait.h"

#include "base/numeric.h"
#include "base/text.h"

enum { LONGEST_LABEL = 40, MOST_NAMED = 3 };

static const double clear = 2.5;  /* standard errors, for an aspect that is tried once */
static const double sought = 3.3; /* for the best of several */

typedef struct {
    const fdiv_binned_column *binned;
    fdiv_result *changes;
    double noise;        /* the standard error of a difference in means, at unit variance */
    double shift, ratio; /* take Q's values to P's, as far as was found */
    size_t found;        /* of location, spread and tails */
} inquiry;

typedef struct {
    char text[24];
} percentage;

static percentage percent(double share)
{
    percentage out;
    double x = 100 * share, margin = fmin(x, 100 - x); /* never rounded to none or all */
    int decimals = margin < 1e-9    ? 0
                   : margin < 0.095 ? (int)ceil(-log10(margin))
                                    : x < 9.95 || x > 99;
    fdiv_format(out.text, sizeof out.text, "%.*f %%", decimals, x);
    return out;
}

static double noise_of(const fdiv_binned_column *binned, const double rows[FDIV_SIDES])
{
    return sqrt(fdiv_likely_design_effect(&binned->units->side[FDIV_P]) / rows[FDIV_P] +
                fdiv_likely_design_effect(&binned->units->side[FDIV_Q]) / rows[FDIV_Q]);
}

/* In standard errors. */
static double gap_in_shares(double p, double q, double noise)
{
    double middle = (p + q) / 2;
    return p == q ? 0 : (p - q) / (noise * sqrt(middle * (1 - middle) + noise * noise / 8));
}

static bool has_values(const fdiv_binned_column *binned, int side)
{
    return fdiv_histogram_rows(&binned->histogram, side) > 0;
}

static double in_p(const fdiv_binned_column *binned, size_t cell)
{
    return fdiv_binned_share(binned, FDIV_P, cell);
}

static double in_q(const fdiv_binned_column *binned, size_t cell)
{
    return fdiv_binned_share(binned, FDIV_Q, cell);
}

static void describe_missing(inquiry *self, bool drifted)
{
    const fdiv_binned_column *binned = self->binned;
    double rows[FDIV_SIDES], shares[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        rows[side] = binned->missing[side] + fdiv_histogram_rows(&binned->histogram, side);
        shares[side] = binned->missing[side] / rows[side];
    }
    double gap = gap_in_shares(shares[FDIV_P], shares[FDIV_Q], noise_of(binned, rows));
    if (!has_values(binned, FDIV_P) || !has_values(binned, FDIV_Q))
        fdiv_put_text(self->changes, "missing", "empty in %s",
                      has_values(binned, FDIV_P)   ? "Q"
                      : has_values(binned, FDIV_Q) ? "P"
                                                   : "both P and Q");
    else if (drifted && fabs(gap) > clear)
        fdiv_put_text(self->changes, "missing", "missing %s often in P: %s against %s",
                      gap > 0 ? "more" : "less", percent(shares[FDIV_P]).text,
                      percent(shares[FDIV_Q]).text);
}

/* The cell of one value whose share moved most, of those that both sides have if `shared`. */
static size_t most_moved(const inquiry *self, bool shared, double direction, double *gap)
{
    const fdiv_binned_column *binned = self->binned;
    size_t best = 0;
    *gap = 0;
    for (size_t c = 0; c < binned->histogram.count; c++) {
        double p = in_p(binned, c), q = in_q(binned, c);
        double moved = direction * gap_in_shares(p, q, self->noise);
        if (binned->lows[c] == binned->highs[c] && (!shared || p * q > 0) && moved > *gap) {
            *gap = moved;
            best = c;
        }
    }
    return best;
}

static void put_value(inquiry *self, const char *kind, size_t cell)
{
    const fdiv_binned_column *binned = self->binned;
    const fdiv_column *column = binned->column;
    double p = in_p(binned, cell), q = in_q(binned, cell), value = binned->lows[cell];
    fdiv_put_text(self->changes, kind,
                  column->labels ? "'%s' is %s in P: %s against %s"
                                 : "the value %s is %s in P: %s against %s",
                  column->labels ? fdiv_shorten(column->labels[(size_t)value], LONGEST_LABEL).text
                                 : fdiv_spell(column, value, value * 1e-4).text,
                  p > q ? "commoner" : "rarer", percent(p).text, percent(q).text);
}

/* ---- Categories ---------------------------------------------------------------------------- */

static void describe_lone_categories(inquiry *self, int side)
{
    const fdiv_binned_column *binned = self->binned;
    char names[MOST_NAMED * (LONGEST_LABEL + 8) + 32] = "";
    size_t count = 0, length = 0;
    double share = 0;
    for (size_t c = 0; c < binned->histogram.count; c++) {
        if (fdiv_histogram_in(&binned->histogram, !side, c) > 0)
            continue;
        share += fdiv_binned_share(binned, side, c);
        const char *label = binned->column->labels[(size_t)binned->lows[c]];
        if (count++ < MOST_NAMED)
            length +=
                (size_t)fdiv_format(names + length, sizeof names - length, "%s'%s'",
                                    count > 1 ? ", " : "", fdiv_shorten(label, LONGEST_LABEL).text);
    }
    if (count > MOST_NAMED)
        fdiv_format(names + length, sizeof names - length, " and %zu more", count - MOST_NAMED);
    if (count > 0)
        fdiv_put_text(self->changes, side == FDIV_P ? "new_categories" : "lost_categories",
                      "%s: %s (%s of %c)", side == FDIV_P ? "new in P" : "new in Q, lost in P",
                      names, percent(share).text, "PQ"[side]);
}

static void describe_categories(inquiry *self, bool drifted)
{
    bool is_explained = fdiv_result_first(self->changes);
    for (int side = 0; side < FDIV_SIDES; side++)
        describe_lone_categories(self, side);
    double rise = 0, fall = 0;
    size_t risen = most_moved(self, true, 1, &rise), fallen = most_moved(self, true, -1, &fall);
    double least = is_explained ? sought : fmin(clear, fmax(rise, fall));
    if (drifted && rise > 0 && rise >= least)
        put_value(self, "commoner", risen);
    if (drifted && fall > 0 && fall >= least && (self->binned->histogram.count > 2 || rise < least))
        put_value(self, "rarer", fallen);
}

/* ---- Numbers ------------------------------------------------------------------------------- */

static void put_figures(inquiry *self, const char *kind, const char *words, const char *figure,
                        const double values[FDIV_SIDES], const fdiv_column *like)
{
    double step = values[FDIV_P] - values[FDIV_Q];
    fdiv_put_text(self->changes, kind, "%s in P: %s %s against %s", words, figure,
                  fdiv_spell(like, values[FDIV_P], step).text,
                  fdiv_spell(like, values[FDIV_Q], step).text);
    self->found++;
}

static void quantiles(const fdiv_binned_column *binned, double share, double values[FDIV_SIDES])
{
    for (int side = 0; side < FDIV_SIDES; side++)
        values[side] = fdiv_binned_quantile(binned, side, share);
}

/* The chance that a row of P lies above one of Q, less a half, over the ranks' standard deviation.
 */
static double lead_of_p(const fdiv_binned_column *binned)
{
    const fdiv_histogram *cells = &binned->histogram;
    double lead = 0, ties = 0;
    for (size_t c = 0; c < cells->count; c++) {
        double p = in_p(binned, c), q = in_q(binned, c);
        lead += p * (cells->before[FDIV_Q][c] / fdiv_histogram_rows(cells, FDIV_Q) + q / 2 - 0.5);
        ties += pow((p + q) / 2, 3);
    }
    return ties < 1 ? lead / sqrt((1 - ties) / 12) : 0;
}

/* A plain shift leads by about 2.5 times the largest gap in shares. */
static void describe_location(inquiry *self, double largest_gap)
{
    const fdiv_binned_column *binned = self->binned;
    double lead = lead_of_p(binned), centres[FDIV_SIDES];
    if (fabs(lead) < 0.5 * largest_gap ||
        (fabs(lead) < clear * self->noise && fabs(lead) < 1.7 * largest_gap))
        return;
    quantiles(binned, 0.5, centres);
    self->shift = centres[FDIV_P] - centres[FDIV_Q];
    bool median_shows = self->shift * lead > 0;
    for (int side = 0; !median_shows && side < FDIV_SIDES; side++) {
        centres[side] = 0;
        for (size_t c = 0; c < binned->histogram.count; c++)
            centres[side] +=
                fdiv_binned_share(binned, side, c) * (binned->lows[c] / 2 + binned->highs[c] / 2);
    }
    if ((centres[FDIV_P] - centres[FDIV_Q]) * lead > 0)
        put_figures(self, "location", lead > 0 ? "higher" : "lower",
                    median_shows ? "median" : "mean", centres, binned->column);
}

static void find_spans(const fdiv_binned_column *binned, double spans[FDIV_SIDES])
{
    for (int side = 0; side < FDIV_SIDES; side++)
        spans[side] =
            fdiv_binned_quantile(binned, side, 0.9) - fdiv_binned_quantile(binned, side, 0.1);
}

/* Among tied values, a span can move by a `grain` for no reason. A plain change of scale has a
 * logarithm of twice the largest gap in shares. */
static void describe_spread(inquiry *self, double largest_gap, double grain)
{
    double least_change = fmin(largest_gap, 0.2), spans[FDIV_SIDES];
    find_spans(self->binned, spans);
    double wider = fmax(spans[FDIV_P], spans[FDIV_Q]),
           narrower = fmin(spans[FDIV_P], spans[FDIV_Q]);
    if (!(log((wider - grain) / narrower) > fmax(clear * self->noise, least_change)) ||
        isinf(wider))
        return;
    self->ratio = spans[FDIV_P] / spans[FDIV_Q];
    put_figures(self, "spread", self->ratio > 1 ? "wider" : "narrower",
                self->binned->column->is_dates ? "in seconds, the middle 80 % spans"
                                               : "the middle 80 % spans",
                spans, &(fdiv_column){0});
}

static double share_beyond(const fdiv_binned_column *binned, int side, double x, bool upper)
{
    return upper ? 1 - fdiv_binned_share_below(binned, side, nextafter(x, INFINITY))
                 : fdiv_binned_share_below(binned, side, x);
}

/* How clearly one side has over twice the rows beyond the other's quantile, once that is moved and
 * scaled as the body was; 0 if it has not. */
static double tail_gap(const inquiry *self, const double ends[FDIV_SIDES], bool upper,
                       double least_share)
{
    const double largest_tail = 0.2;
    double from = fdiv_binned_quantile(self->binned, FDIV_Q, 0.5), to = from + self->shift;
    double moved = to + (ends[FDIV_Q] - from) * self->ratio,
           back = from + (ends[FDIV_P] - to) / self->ratio;
    bool p_is_above = ends[FDIV_P] > moved, p_is_longer = upper == p_is_above;
    double p = share_beyond(self->binned, FDIV_P, p_is_longer ? moved : ends[FDIV_P], upper);
    double q = share_beyond(self->binned, FDIV_Q, p_is_longer ? ends[FDIV_Q] : back, upper);
    bool shows = p_is_above ? ends[FDIV_P] > ends[FDIV_Q] : ends[FDIV_P] < ends[FDIV_Q];
    bool is_tail =
        fmax(p, q) > 2 * fmin(p, q) && fabs(p - q) >= least_share && fmax(p, q) < largest_tail;
    return shows && is_tail ? fabs(gap_in_shares(p, q, self->noise)) : 0;
}

/* With a `least_share` to account for, only the far tail is tried: any shift moves the near one. */
static void describe_tail(inquiry *self, bool upper, double least_gap, double least_share)
{
    static const struct {
        double share;
        const char *names[2];
    } depths[] = {{0.05, {"5th percentile", "95th percentile"}},
                  {0.01, {"1st percentile", "99th percentile"}},
                  {0.001, {"0.1th percentile", "99.9th percentile"}}};
    static const char *const words[2][2] = {{"shorter lower tail", "longer lower tail"},
                                            {"shorter upper tail", "longer upper tail"}};
    double ends[FDIV_COUNT(depths)][FDIV_SIDES];
    size_t best = FDIV_COUNT(depths);
    for (size_t d = least_share > 0; d < FDIV_COUNT(depths); d++) {
        quantiles(self->binned, upper ? 1 - depths[d].share : depths[d].share, ends[d]);
        double gap = tail_gap(self, ends[d], upper, least_share);
        best = gap > least_gap ? d : best;
        least_gap = fmax(gap, least_gap);
    }
    if (best < FDIV_COUNT(depths))
        put_figures(self, upper ? "upper_tail" : "lower_tail",
                    words[upper][upper == (ends[best][FDIV_P] > ends[best][FDIV_Q])],
                    depths[best].names[upper], ends[best], self->binned->column);
}

/* The run of cells in which the sides' shares differ most, and by how much. */
static double widest_gap(const fdiv_histogram *cells, size_t ends[2])
{
    double gaps[2] = {0};
    size_t at[2] = {0};
    for (size_t c = 1; c < cells->count; c++) {
        double gap = cells->before[FDIV_P][c] / fdiv_histogram_rows(cells, FDIV_P) -
                     cells->before[FDIV_Q][c] / fdiv_histogram_rows(cells, FDIV_Q);
        if (fabs(gap) > gaps[gap > 0]) {
            gaps[gap > 0] = fabs(gap);
            at[gap > 0] = c;
        }
    }
    ends[0] = fdiv_min(at[0], at[1]);
    ends[1] = fdiv_max(at[0], at[1]);
    return gaps[0] + gaps[1];
}

static void describe_shape(inquiry *self, const size_t ends[2])
{
    const fdiv_binned_column *binned = self->binned;
    double shares[FDIV_SIDES], low = binned->lows[ends[0]], high = binned->highs[ends[1] - 1];
    for (int side = 0; side < FDIV_SIDES; side++)
        shares[side] =
            (binned->histogram.before[side][ends[1]] - binned->histogram.before[side][ends[0]]) /
            fdiv_histogram_rows(&binned->histogram, side);
    if (low == high && !fdiv_result_get(self->changes, "value"))
        put_value(self, "value", ends[0]);
    else if (low < high)
        fdiv_put_text(self->changes, "shape", "%s of P lies from %s to %s: %s against %s",
                      shares[FDIV_P] > shares[FDIV_Q] ? "more" : "less",
                      fdiv_spell(binned->column, low, high - low).text,
                      fdiv_spell(binned->column, high, high - low).text,
                      percent(shares[FDIV_P]).text, percent(shares[FDIV_Q]).text);
}

/* The usual distance between neighbouring common values, or 0 if there are none. */
static double grain_of(const fdiv_binned_column *binned)
{
    double sum = 0, weights = 0;
    for (size_t c = 1; c < binned->histogram.count; c++) {
        double share =
            fmin(in_p(binned, c) + in_q(binned, c), in_p(binned, c - 1) + in_q(binned, c - 1));
        double step = binned->lows[c] - binned->highs[c - 1];
        if (share > 0.04 && isfinite(step)) {
            sum += share * step;
            weights += share;
        }
    }
    return weights > 0 ? sum / weights : 0;
}

/* Names one value that piled up or vanished, and returns by what share; 0 if there is none. */
static double describe_spike(inquiry *self, double largest_gap)
{
    double rise = 0, fall = 0;
    size_t risen = most_moved(self, false, 1, &rise), fallen = most_moved(self, false, -1, &fall);
    size_t cell = rise > fall ? risen : fallen;
    double moved = fabs(in_p(self->binned, cell) - in_q(self->binned, cell));
    if (fmax(rise, fall) < sought || moved < fmin(0.6 * largest_gap, largest_gap - 2 * self->noise))
        return 0;
    put_value(self, "value", cell);
    return moved;
}

/* The share of the rows that would have to move, in a tail, to explain all that is seen. */
static double share_to_explain(const inquiry *self, double largest_gap)
{
    double spans[FDIV_SIDES];
    find_spans(self->binned, spans);
    double in_body = fmax(fabs(lead_of_p(self->binned)), fabs(log(spans[FDIV_P] / spans[FDIV_Q])));
    return fmax(fmax(0.6 * (largest_gap - self->noise), (in_body - 2 * self->noise) / 2.5), 1e-9);
}

static void describe_numbers(inquiry *self)
{
    const double most_in_tail = 0.08;
    size_t ends[2];
    double largest_gap = widest_gap(&self->binned->histogram, ends), grain = grain_of(self->binned);
    double spike = grain > 0 ? 0 : describe_spike(self, largest_gap);
    bool is_explained = fdiv_result_first(self->changes) && largest_gap - spike < 2 * self->noise;
    double least_share = share_to_explain(self, largest_gap);
    for (int upper = 1; !is_explained && least_share < most_in_tail && upper >= 0; upper--)
        describe_tail(self, upper, sought, least_share);
    if (is_explained || self->found)
        return;
    describe_location(self, largest_gap);
    describe_spread(self, largest_gap, grain);
    double least_gap = self->found ? 1.3 * sought : clear;
    bool can_align = isnormal(self->ratio) && !(grain > 0 && self->found);
    for (int upper = 1; can_align && upper >= 0; upper--)
        describe_tail(self, upper, least_gap, 0);
    if (self->found == 0 && largest_gap > 0)
        describe_shape(self, ends);
}

void fdiv_put_changes(fdiv_result *record, const fdiv_binned_column *binned, bool drifted)
{
    inquiry self = {binned, fdiv_put_record(record, "changes"), .ratio = 1};
    describe_missing(&self, drifted);
    if (!has_values(binned, FDIV_P) || !has_values(binned, FDIV_Q))
        return;
    self.noise = noise_of(binned, (double[]){fdiv_histogram_rows(&binned->histogram, FDIV_P),
                                             fdiv_histogram_rows(&binned->histogram, FDIV_Q)});
    if (binned->column->labels)
        describe_categories(&self, drifted);
    else if (drifted)
        describe_numbers(&self);
}
