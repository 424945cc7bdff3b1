#include "monitor/scores.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "inference/tuning.h"

enum { NUMBER_LEVELS = 4 };
enum { FEWEST_SMOOTH_ROWS = 30 };      /* that tell a smooth score's variance */
enum { MORE_SCORES = 2 + 3 * 6 + 12 }; /* beside two for each bin: shapes, tails and quantiles */

/* ---- Bins ---------------------------------------------------------------------------------- */

static double wanted_bins(const fdiv_frame *frame)
{
    return frame->schema.width <= 64 ? FDIV_TUNED(monitor_bins) : FDIV_TUNED(monitor_bins) / 6;
}

/* The first and the last bin lie beyond the reference's values. Bins shrink towards the ends, and a
 * large atom has its own. */
static void merge_numbers(const fdiv_frame *frame, const double *fine, fdiv_monitored_view *view)
{
    size_t count = frame->bins[view->column].count - 1, bin = 0;
    double total = fdiv_sum(fine, count), before = 0, held = INFINITY;
    double usual = fmax(total / wanted_bins(frame), FDIV_TUNED(monitor_bin_rows));
    for (size_t b = 0; b < count; b++) {
        double wanted = fmin(usual, fmin(before, total - before) / 2);
        bool is_beyond = before >= total * (1 - 1e-12) && held > 0;
        if (is_beyond ||
            (fine[b] > 0 && (held >= wanted || fine[b] >= usual) && bin + 2 < FDIV_NO_BIN)) {
            bin++;
            held = 0;
        }
        view->bin_of[b] = (uint8_t)bin;
        held += fine[b];
        before += fine[b];
    }
    view->bins = bin + 1;
}

/* From common to rare. The last bin has all rare labels, and the new ones. */
static fdiv_status merge_labels(fdiv_job *job, const fdiv_frame *frame, const double *fine,
                                fdiv_monitored_view *view)
{
    size_t count = frame->bins[view->column].count - 1, own = 0;
    double *keys = FDIV_NEW(job, double, count);
    uint32_t *order = FDIV_NEW(job, uint32_t, count);
    for (size_t b = 0; b < count; b++)
        keys[order[b] = (uint32_t)b] = -fine[b];
    FDIV_TRY(fdiv_sort_by_key(job, keys, order, count));
    size_t most = fdiv_min(fdiv_min(count, (size_t)wanted_bins(frame)), FDIV_NO_BIN - 1);
    while (own < most && fine[order[own]] >= FDIV_TUNED(monitor_bin_rows))
        own++;
    for (size_t k = 0; k < count; k++)
        view->bin_of[order[k]] = (uint8_t)fdiv_min(k, own);
    view->bin_of[count + 1] = (uint8_t)own;
    view->bins = own + 1;
    return FDIV_OK;
}

/* Quartiles of numbers, or the commonest labels. A level without a row joins the one before. */
static void choose_levels(const double *counts, size_t bins, bool has_labels,
                          fdiv_monitored_column *column)
{
    double total = fdiv_sum(counts, bins), before = 0;
    memset(column->level_of, FDIV_NO_BIN, sizeof column->level_of);
    for (size_t b = 0, latest = SIZE_MAX; b < bins; b++) {
        size_t level = has_labels      ? fdiv_min(b, FDIV_MOST_PAIR_LEVELS - 1)
                       : counts[b] > 0 ? (size_t)(NUMBER_LEVELS * (before + counts[b] / 2) / total)
                                       : latest;
        if (counts[b] > 0 && level != latest) {
            column->levels++;
            latest = level;
        }
        column->level_of[b] = (uint8_t)(fdiv_max(column->levels, 1) - 1);
        before += counts[b];
    }
}

fdiv_status fdiv_merge_fine_bins(fdiv_job *job, const fdiv_frame *frame, const double *fine,
                                 fdiv_monitored_view *view, fdiv_monitored_column *column)
{
    size_t count = fdiv_fine_bins(frame, view->column);
    bool has_labels = frame->schema.columns[view->column].labels;
    view->bin_of = memset(FDIV_NEW(job, uint8_t, count), FDIV_NO_BIN, count);
    if (has_labels)
        FDIV_TRY(merge_labels(job, frame, fine, view));
    else
        merge_numbers(frame, fine, view);
    double counts[FDIV_NO_BIN + 1] = {0};
    for (size_t b = 0; b < count; b++)
        counts[view->bin_of[b]] += fine[b];
    choose_levels(counts, view->bins, has_labels, column);
    return FDIV_OK;
}

/* ---- Scores -------------------------------------------------------------------------------- */

typedef struct {
    fdiv_monitored_view *view;
    double before[FDIV_NO_BIN + 1]; /* the share in earlier bins */
} choice;

static void add_score(const choice *self, fdiv_view_score score)
{
    fdiv_monitored_view *view = self->view;
    for (fdiv_view_score *it = view->scores; it < view->scores + view->score_count; it++)
        if (it->shape == score.shape && it->first == score.first && it->end == score.end) {
            it->direction = (int8_t)(it->direction == score.direction ? score.direction : 0);
            it->prior += score.prior;
            return;
        }
    view->scores[view->score_count++] = score;
}

static void add_interval(const choice *self, size_t first, size_t end, int direction, double prior)
{
    if (prior > 0 && first < end && end - first < self->view->bins)
        add_score(self, (fdiv_view_score){FDIV_SHAPE_INTERVAL, (uint8_t)first, (uint8_t)end,
                                          (int8_t)direction, (float)prior,
                                          (float)fmin(self->before[end] - self->before[first], 1),
                                          .dispersion = 1});
}

/* Scales the shape to lie from 0 to 1. */
static void add_shape(const choice *self, fdiv_score_shape shape, double prior)
{
    const fdiv_monitored_view *view = self->view;
    float *values = view->shapes + shape * view->bins, low = INFINITY, high = -INFINITY;
    for (size_t b = 0; b < view->bins; b++) {
        low = fminf(low, values[b]);
        high = fmaxf(high, values[b]);
    }
    double mean = 0, variance = 0;
    for (size_t b = 0; b < view->bins; b++) {
        values[b] = high > low ? (values[b] - low) / (high - low) : 0;
        mean += view->shares[b] * values[b];
    }
    for (size_t b = 0; b < view->bins; b++)
        variance += view->shares[b] * fdiv_square(values[b] - mean);
    /* Beyond a few tied values, one row would count as many standard deviations. */
    if (variance > FDIV_TUNED(monitor_least_variance) && view->rows >= FEWEST_SMOOTH_ROWS)
        add_score(self, (fdiv_view_score){(uint8_t)shape, .prior = (float)prior, (float)mean,
                                          (float)(variance / (mean * (1 - mean)))});
}

/* The first two components of Neyman's smooth test, on bounded normal scores. */
static void add_shapes(const choice *self, double of_location, double of_spread)
{
    const double limit = 2.5;
    const fdiv_monitored_view *view = self->view;
    for (size_t b = 0; b < view->bins; b++) {
        double rank = fdiv_clamp((self->before[b] + self->before[b + 1]) / 2, 1e-3, 1 - 1e-3);
        double score = fdiv_clamp(fdiv_normal_quantile(rank), -limit, limit);
        view->shapes[b] = (float)score;
        view->shapes[view->bins + b] = (float)(score * score);
    }
    add_shape(self, FDIV_SHAPE_LOCATION, of_location);
    add_shape(self, FDIV_SHAPE_SPREAD, of_spread);
}

/* The most bins from the start, or from the end, that hold no more than this share. */
static size_t tail_of(const choice *self, double share, bool is_upper)
{
    size_t bins = self->view->bins, count = 0;
    while (count < bins && (is_upper ? self->before[bins] - self->before[bins - count - 1]
                                     : self->before[count + 1]) <= share + 1e-9)
        count++;
    return count;
}

static void add_tails(const choice *self, double of_each, double of_both)
{
    static const double shares[] = {0, 0.001, 0.003, 0.01, 0.03, 0.1};
    _Static_assert(FDIV_COUNT(shares) == 6, "MORE_SCORES counts them");
    size_t bins = self->view->bins, count = FDIV_COUNT(shares);
    for (size_t k = 0; k < count; k++) {
        size_t low = tail_of(self, shares[k], false), high = bins - tail_of(self, shares[k], true);
        add_interval(self, 0, low, 1, of_each / 2 / (double)count);
        add_interval(self, high, bins, 1, of_each / 2 / (double)count);
        add_interval(self, low, high, -1, of_both / (double)count);
    }
}

/* A new atom shows as a rise in one bin. Only a label or a large atom can be missed. */
static void add_bins(const choice *self, bool may_fall, double prior)
{
    const fdiv_monitored_view *view = self->view;
    double total = 0;
    for (size_t b = 0; b < view->bins; b++)
        total += sqrtf(view->shares[b]);
    for (size_t b = 0; b < view->bins; b++)
        if (view->shares[b] > 0)
            add_interval(self, b, b + 1, !may_fall && view->shares[b] < 0.02,
                         prior * sqrtf(view->shares[b]) / total);
}

/* Runs of a few bins that hold few rows. */
static void add_gaps(const choice *self, double prior)
{
    enum { SHORT = 3, LONG = 6 };
    size_t bins = self->view->bins;
    for (size_t length = SHORT; length <= LONG; length += LONG - SHORT)
        for (size_t first = 1; first + length < bins; first++)
            if (self->before[first + length] - self->before[first] < 0.02)
                add_interval(self, first, first + length, 1, prior / (double)bins);
}

static void add_quantiles(const choice *self, double prior)
{
    enum { PARTS = 8 };
    for (size_t k = 1, first = 0; k <= PARTS; k++) {
        size_t end = tail_of(self, (double)k / PARTS, false);
        add_interval(self, first, end, 0, prior / 2 / PARTS);
        if (k % 2 == 0)
            add_interval(self, 0, end, 0, prior / 6);
        first = end;
    }
}

/* Two numbers get the product of their ranks, and that of their centred squares. A label is crossed
 * with the other column's labels, or with its halves. Only the second column of a pair has numbers,
 * unless both do. */
static void add_pair_scores(const choice *self, const fdiv_baseline *baseline)
{
    const fdiv_monitored_view *view = self->view;
    const fdiv_column *columns = baseline->frame->schema.columns;
    size_t step = baseline->columns[view->other].levels, levels = view->bins / step;
    size_t part = columns[view->other].labels ? 1 : (step + 1) / 2;
    for (size_t a = 0; columns[view->column].labels && a < levels; a++)
        for (size_t b = 0; b < step; b += part)
            add_interval(self, a * step + b, a * step + fdiv_min(b + part, step), 0, 1);
    if (columns[view->column].labels)
        return;
    double means[2] = {0}, squares[2] = {0};
    for (size_t bin = 0; bin < view->bins; bin++) {
        size_t ranks[] = {bin / step, bin % step};
        for (int k = 0; k < 2; k++) {
            means[k] += view->shares[bin] * (double)ranks[k];
            squares[k] += view->shares[bin] * fdiv_square((double)ranks[k]);
        }
    }
    for (size_t bin = 0; bin < view->bins; bin++) {
        size_t ranks[] = {bin / step, bin % step};
        double product = 1, of_squares = 1;
        for (int k = 0; k < 2; k++) {
            double deviation = (double)ranks[k] - means[k];
            product *= deviation;
            of_squares *= fdiv_square(deviation) - (squares[k] - fdiv_square(means[k]));
        }
        view->shapes[bin] = (float)product;
        view->shapes[view->bins + bin] = (float)of_squares;
    }
    add_shape(self, FDIV_SHAPE_LOCATION, 0.8);
    add_shape(self, FDIV_SHAPE_SPREAD, 0.2);
}

/* The priors within a view were set by hand, on bench/monitor.py. */
static void add_scores(const choice *self, const fdiv_baseline *baseline)
{
    const fdiv_monitored_view *view = self->view;
    switch (view->kind) {
    case FDIV_VIEW_VALUES:
        if (baseline->frame->schema.columns[view->column].labels) {
            add_shapes(self, 0.08, 0.02);
            add_bins(self, true, 0.9);
            return;
        }
        add_shapes(self, 0.45, 0.08);
        add_tails(self, 0.08, 0.02);
        add_quantiles(self, 0.07);
        add_bins(self, false, 0.3);
        return;
    case FDIV_VIEW_MISSING:
    case FDIV_VIEW_NEW:
        add_interval(self, 1, 2, view->kind == FDIV_VIEW_NEW, 1);
        return;
    case FDIV_VIEW_DECIMALS:
        for (size_t b = 1; b < view->bins; b++)
            if (view->shares[b - 1] + view->shares[b] > 0)
                add_interval(self, 0, b, 0, 1);
        return;
    case FDIV_VIEW_STEP:
        add_shapes(self, 0.6, 0.1);
        add_tails(self, 0.3, 0);
        return;
    case FDIV_VIEW_LINK:
        add_shapes(self, 0.2, 0.1);
        add_tails(self, 0.15, 0.5);
        add_gaps(self, 0.6);
        return;
    case FDIV_VIEW_PAIR:
        add_pair_scores(self, baseline);
        return;
    default: /* a row's mean, or its mean square */
        add_shapes(self, 0.5, view->kind == FDIV_VIEW_MEAN ? 0.5 : 0.1);
        add_tails(self, view->kind == FDIV_VIEW_MEAN ? 0.1 : 0.4, 0);
        return;
    }
}

fdiv_status fdiv_choose_scores(fdiv_job *job, const fdiv_baseline *baseline, const double *counts,
                               fdiv_monitored_view *view)
{
    choice self = {view, {0}};
    double rows = fdiv_sum(counts, view->bins), priors = 0;
    view->rows = (float)rows;
    view->shares = FDIV_NEW(job, float, view->bins);
    view->shapes = FDIV_NEW(job, float, FDIV_SHAPE_INTERVAL * view->bins);
    view->scores = FDIV_NEW(job, fdiv_view_score, 2 * view->bins + MORE_SCORES);
    if (!(rows > 0))
        return FDIV_OK;
    for (size_t b = 0; b < view->bins; b++) {
        view->shares[b] = (float)(counts[b] / rows);
        self.before[b + 1] = self.before[b] + counts[b] / rows;
    }
    add_scores(&self, baseline);
    for (size_t k = 0; k < view->score_count; k++)
        priors += view->scores[k].prior;
    for (size_t k = 0; k < view->score_count; k++)
        view->scores[k].prior /= (float)priors;
    return FDIV_OK;
}

void fdiv_share_priors(fdiv_baseline *baseline)
{
    const double of_kind[] = {FDIV_TUNED(monitor_prior_values), FDIV_TUNED(monitor_prior_faults),
                              FDIV_TUNED(monitor_prior_faults), FDIV_TUNED(monitor_prior_faults),
                              FDIV_TUNED(monitor_prior_pairs),  FDIV_TUNED(monitor_prior_links),
                              FDIV_TUNED(monitor_prior_pairs),  FDIV_TUNED(monitor_prior_rows),
                              FDIV_TUNED(monitor_prior_rows)};
    _Static_assert(FDIV_COUNT(of_kind) == FDIV_VIEW_KINDS, "one for each kind");
    fdiv_monitored_view *views = baseline->views, *end = views + baseline->view_count;
    double counts[FDIV_COUNT(of_kind)] = {0}, total = 0;
    for (const fdiv_monitored_view *view = views; view < end; view++)
        if (view->score_count > 0 && counts[view->kind]++ == 0)
            total += of_kind[view->kind];
    for (fdiv_monitored_view *view = views; view < end; view++) {
        for (size_t k = 0; k < view->score_count; k++)
            view->scores[k].prior *= (float)(of_kind[view->kind] / total / counts[view->kind]);
    }
    fdiv_place_sums(baseline);
}
