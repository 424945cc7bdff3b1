/* What changed in a column, in words. The test has said whether anything did. A change is named if
 * its z-score is large, and it is large beside Kuiper's statistic V = max(F_P - F_Q) + max(F_Q -
 * F_P). With e^2 = deff_P / N + deff_Q / M, where deff is a side's design effect:
 *
 *     a share      z = (p - q) / (e sqrt(m (1 - m) + e^2 / 8)), where m = (p + q) / 2
 *     location     z = (P(X > Y) + P(X = Y) / 2 - 1/2) / (e sd(rank)), the Mann-Whitney statistic
 *     spread       z = log(ratio of the interdecile ranges) / e */
#include "jobs/report/parts.h"

#include "base/numeric.h"
#include "base/text.h"
#include "inference/tuning.h"

enum { LONGEST_LABEL = 40, MOST_NAMED = 3 };

typedef struct {
    const fdiv_binned_column *binned;
    fdiv_result *changes;
    double error;                /* e */
    double kuiper, mann_whitney; /* the second is z e */
    double spans[FDIV_SIDES];    /* the interdecile ranges */
    double shift, ratio;         /* take Q's values to P's, as far as was found */
    size_t found;                /* of location, spread and tails */
    bool names_missing, names_value;
} description;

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

static double standard_error(const fdiv_binned_column *binned, const double rows[FDIV_SIDES])
{
    double variance = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &binned->units->side[side];
        variance += fdiv_likely_design_effect(units) * units->mean_square_weight / rows[side];
    }
    return sqrt(variance);
}

static double z_of_shares(double p, double q, double error)
{
    double middle = (p + q) / 2;
    return p == q ? 0 : (p - q) / (error * sqrt(middle * (1 - middle) + error * error / 8));
}

static double in_p(const fdiv_binned_column *binned, size_t bin)
{
    return fdiv_binned_share(binned, FDIV_P, bin);
}

static double in_q(const fdiv_binned_column *binned, size_t bin)
{
    return fdiv_binned_share(binned, FDIV_Q, bin);
}

static void describe_missing(description *self)
{
    const double *missing = self->binned->missing;
    double rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        rows[side] = missing[side] + fdiv_histogram_rows(&self->binned->histogram, side);
    double p = missing[FDIV_P] / rows[FDIV_P], q = missing[FDIV_Q] / rows[FDIV_Q];
    self->names_missing =
        fabs(z_of_shares(p, q, standard_error(self->binned, rows))) > FDIV_TUNED(change_z);
    if (self->names_missing)
        fdiv_put_text(self->changes, "missing", "missing %s often in P: %s against %s",
                      p > q ? "more" : "less", percent(p).text, percent(q).text);
}

/* The bin of one value whose share moved most, of those that both sides have if `shared`. */
static size_t most_moved(const description *self, bool shared, double direction, double *gap)
{
    const fdiv_binned_column *binned = self->binned;
    size_t best = 0;
    *gap = 0;
    for (size_t c = 0; c < binned->histogram.count; c++) {
        double p = in_p(binned, c), q = in_q(binned, c);
        double moved = direction * z_of_shares(p, q, self->error);
        if (binned->lows[c] == binned->highs[c] && (!shared || p * q > 0) && moved > *gap) {
            *gap = moved;
            best = c;
        }
    }
    return best;
}

static void put_value(description *self, const char *kind, size_t bin)
{
    const fdiv_binned_column *binned = self->binned;
    const fdiv_column *column = binned->column;
    double p = in_p(binned, bin), q = in_q(binned, bin), value = binned->lows[bin];
    fdiv_put_text(self->changes, kind,
                  column->labels ? "'%s' is %s in P: %s against %s"
                                 : "the value %s is %s in P: %s against %s",
                  column->labels ? fdiv_shorten(column->labels[(size_t)value], LONGEST_LABEL).text
                                 : fdiv_format_value(column, value, value * 1e-4).text,
                  p > q ? "commoner" : "rarer", percent(p).text, percent(q).text);
    self->names_value = true;
}

/* ---- Categories ---------------------------------------------------------------------------- */

static void describe_lone_categories(description *self, int side)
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

static void describe_categories(description *self, bool drifted)
{
    for (int side = 0; side < FDIV_SIDES; side++)
        describe_lone_categories(self, side);
    double rise = 0, fall = 0;
    size_t risen = most_moved(self, true, 1, &rise), fallen = most_moved(self, true, -1, &fall);
    double least = self->names_missing ? FDIV_TUNED(change_best_z)
                                       : fmin(FDIV_TUNED(change_z), fmax(rise, fall));
    if (drifted && rise > 0 && rise >= least)
        put_value(self, "commoner", risen);
    if (drifted && fall > 0 && fall >= least && (self->binned->histogram.count > 2 || rise < least))
        put_value(self, "rarer", fallen);
}

/* ---- Numbers ------------------------------------------------------------------------------- */

static void put_figures(description *self, const char *kind, const char *words, const char *figure,
                        const double values[FDIV_SIDES], const fdiv_column *like)
{
    double step = values[FDIV_P] - values[FDIV_Q];
    fdiv_put_text(self->changes, kind, "%s in P: %s %s against %s", words, figure,
                  fdiv_format_value(like, values[FDIV_P], step).text,
                  fdiv_format_value(like, values[FDIV_Q], step).text);
    self->found++;
}

static void quantiles(const fdiv_binned_column *binned, double share, double values[FDIV_SIDES])
{
    for (int side = 0; side < FDIV_SIDES; side++)
        values[side] = fdiv_binned_quantile(binned, side, share);
}

/* Under a plain shift, z e is about 2.5 V. */
static void describe_location(description *self)
{
    const fdiv_binned_column *binned = self->binned;
    double effect = self->mann_whitney, centres[FDIV_SIDES];
    if (fabs(effect) < FDIV_TUNED(location_least) * self->kuiper ||
        (fabs(effect) < FDIV_TUNED(change_z) * self->error &&
         fabs(effect) < FDIV_TUNED(location_dominant) * self->kuiper))
        return;
    quantiles(binned, 0.5, centres);
    self->shift = centres[FDIV_P] - centres[FDIV_Q];
    bool median_shows = self->shift * effect > 0;
    for (int side = 0; !median_shows && side < FDIV_SIDES; side++) {
        centres[side] = 0;
        for (size_t c = 0; c < binned->histogram.count; c++)
            centres[side] +=
                fdiv_binned_share(binned, side, c) * (binned->lows[c] / 2 + binned->highs[c] / 2);
    }
    if ((centres[FDIV_P] - centres[FDIV_Q]) * effect > 0)
        put_figures(self, "location", effect > 0 ? "higher" : "lower",
                    median_shows ? "median" : "mean", centres, binned->column);
}

/* Among tied values, a span can move by their `spacing` for no reason. A plain change of scale has
 * a logarithm of about 2 V. */
static void describe_spread(description *self, double spacing)
{
    const double *spans = self->spans, least_change = fmin(self->kuiper, FDIV_TUNED(spread_enough));
    double wider = fmax(spans[FDIV_P], spans[FDIV_Q]),
           narrower = fmin(spans[FDIV_P], spans[FDIV_Q]);
    if (!(log((wider - spacing) / narrower) >
          fmax(FDIV_TUNED(change_z) * self->error, least_change)) ||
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

/* The z-score with which one side has far more rows beyond the other's quantile, once that is moved
 * and scaled as the body was; 0 if it has not. */
static double tail_z(const description *self, const double ends[FDIV_SIDES], bool upper,
                     double least_share)
{
    double from = fdiv_binned_quantile(self->binned, FDIV_Q, 0.5), to = from + self->shift;
    double moved = to + (ends[FDIV_Q] - from) * self->ratio,
           back = from + (ends[FDIV_P] - to) / self->ratio;
    bool p_is_above = ends[FDIV_P] > moved, p_is_longer = upper == p_is_above;
    double p = share_beyond(self->binned, FDIV_P, p_is_longer ? moved : ends[FDIV_P], upper);
    double q = share_beyond(self->binned, FDIV_Q, p_is_longer ? ends[FDIV_Q] : back, upper);
    bool shows = p_is_above ? ends[FDIV_P] > ends[FDIV_Q] : ends[FDIV_P] < ends[FDIV_Q];
    bool is_tail = fmax(p, q) > FDIV_TUNED(tail_ratio) * fmin(p, q) && fabs(p - q) >= least_share &&
                   fmax(p, q) < FDIV_TUNED(tail_largest);
    return shows && is_tail ? fabs(z_of_shares(p, q, self->error)) : 0;
}

/* With a `least_share` to account for, only the far tail is tried: any shift moves the near one. */
static void describe_tail(description *self, bool upper, double least_z, double least_share)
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
        double gap = tail_z(self, ends[d], upper, least_share);
        best = gap > least_z ? d : best;
        least_z = fmax(gap, least_z);
    }
    if (best < FDIV_COUNT(depths))
        put_figures(self, upper ? "upper_tail" : "lower_tail",
                    words[upper][upper == (ends[best][FDIV_P] > ends[best][FDIV_Q])],
                    depths[best].names[upper], ends[best], self->binned->column);
}

static void describe_shape(description *self, const size_t ends[2])
{
    const fdiv_binned_column *binned = self->binned;
    double shares[FDIV_SIDES], low = binned->lows[ends[0]], high = binned->highs[ends[1] - 1];
    for (int side = 0; side < FDIV_SIDES; side++)
        shares[side] =
            (binned->histogram.before[side][ends[1]] - binned->histogram.before[side][ends[0]]) /
            fdiv_histogram_rows(&binned->histogram, side);
    if (low == high && !self->names_value)
        put_value(self, "value", ends[0]);
    else if (low < high)
        fdiv_put_text(self->changes, "shape", "%s of P lies from %s to %s: %s against %s",
                      shares[FDIV_P] > shares[FDIV_Q] ? "more" : "less",
                      fdiv_format_value(binned->column, low, high - low).text,
                      fdiv_format_value(binned->column, high, high - low).text,
                      percent(shares[FDIV_P]).text, percent(shares[FDIV_Q]).text);
}

/* The usual distance between neighbouring common values, or 0 if there are none. */
static double spacing_of(const fdiv_binned_column *binned)
{
    double sum = 0, weights = 0;
    for (size_t c = 1; c < binned->histogram.count; c++) {
        double share =
            fmin(in_p(binned, c) + in_q(binned, c), in_p(binned, c - 1) + in_q(binned, c - 1));
        double step = binned->lows[c] - binned->highs[c - 1];
        if (share > FDIV_TUNED(common_value_share) && isfinite(step)) {
            sum += share * step;
            weights += share;
        }
    }
    return weights > 0 ? sum / weights : 0;
}

/* Names one value that piled up or vanished, and returns by what share; 0 if there is none. */
static double describe_atom(description *self)
{
    double rise = 0, fall = 0;
    size_t risen = most_moved(self, false, 1, &rise), fallen = most_moved(self, false, -1, &fall);
    size_t bin = rise > fall ? risen : fallen;
    double moved = fabs(in_p(self->binned, bin) - in_q(self->binned, bin));
    if (fmax(rise, fall) < FDIV_TUNED(change_best_z) ||
        moved < fmin(FDIV_TUNED(explained_share) * self->kuiper, self->kuiper - 2 * self->error))
        return 0;
    put_value(self, "value", bin);
    return moved;
}

static void describe_numbers(description *self)
{
    const fdiv_binned_column *binned = self->binned;
    size_t ends[2];
    self->kuiper = fdiv_kuiper(&binned->histogram, ends);
    self->mann_whitney = fdiv_mann_whitney(binned);
    for (int side = 0; side < FDIV_SIDES; side++)
        self->spans[side] =
            fdiv_binned_quantile(binned, side, 0.9) - fdiv_binned_quantile(binned, side, 0.1);
    double spacing = spacing_of(binned), atom = spacing > 0 ? 0 : describe_atom(self);
    bool is_explained =
        (self->names_missing || self->names_value) && self->kuiper - atom < 2 * self->error;
    /* The share of the rows that would have to move, in a tail, to explain all that is seen. */
    double in_body =
        fmax(fabs(self->mann_whitney), fabs(log(self->spans[FDIV_P] / self->spans[FDIV_Q])));
    double least_share = fmax(FDIV_TUNED(explained_share) * (self->kuiper - self->error),
                              fmax((in_body - 2 * self->error) / 2.5, 1e-9));
    for (int upper = 1; !is_explained && least_share < FDIV_TUNED(tail_alone_share) && upper >= 0;
         upper--)
        describe_tail(self, upper, FDIV_TUNED(change_best_z), least_share);
    if (is_explained || self->found)
        return;
    describe_location(self);
    describe_spread(self, spacing);
    double least_z = self->found ? FDIV_TUNED(tail_after_body) * FDIV_TUNED(change_best_z)
                                 : FDIV_TUNED(change_z);
    bool can_align = isnormal(self->ratio) && !(spacing > 0 && self->found);
    for (int upper = 1; can_align && upper >= 0; upper--)
        describe_tail(self, upper, least_z, 0);
    if (self->found == 0 && self->kuiper > 0)
        describe_shape(self, ends);
}

void fdiv_put_changes(fdiv_result *record, const fdiv_binned_column *binned, bool drifted)
{
    description self = {binned, fdiv_put_record(record, "changes"), .ratio = 1};
    double rows[] = {fdiv_histogram_rows(&binned->histogram, FDIV_P),
                     fdiv_histogram_rows(&binned->histogram, FDIV_Q)};
    if (rows[FDIV_P] == 0 || rows[FDIV_Q] == 0) {
        fdiv_put_text(self.changes, "missing", "empty in %s",
                      rows[FDIV_P] > 0   ? "Q"
                      : rows[FDIV_Q] > 0 ? "P"
                                         : "both P and Q");
        return;
    }
    self.error = standard_error(binned, rows);
    if (drifted)
        describe_missing(&self);
    if (binned->column->labels)
        describe_categories(&self, drifted);
    else if (drifted)
        describe_numbers(&self);
}
