#include "explain/cover.h"

#include "inference/tuning.h"

fdiv_status fdiv_column_set_new(fdiv_job *job, size_t width, fdiv_column_set *set)
{
    *set = (fdiv_column_set){.columns = FDIV_NEW(job, uint32_t, width),
                             .has = FDIV_NEW(job, bool, width)};
    return FDIV_OK;
}

typedef struct {
    const fdiv_side_views *views;
    fdiv_cover_settings settings;
    size_t width;
    fdiv_column_set *cover;
    double *pair_loads; /* for each column, the weight of its rejecting pairs with those left */
    size_t *pair_counts;
    double *loads;  /* the same with the residuals */
    size_t *counts; /* how many of the rejecting views read it */
    double strongest;
} search;

/* Weights grow slowly, so that many views count for more than one strong view. */
static double weight_of(const search *self, double evidence)
{
    return evidence > self->settings.threshold ? log(2 + evidence - self->settings.threshold) : 0;
}

/* Roughly the log Bayes factor for a change in a view: it ranks covers that all pass. */
static double doubt_of(double evidence)
{
    double odds = evidence + FDIV_TUNED(explain_view_odds);
    return odds > 30 ? odds : isinf(odds) ? 0 : log1p(exp(odds));
}

static const float *pairs_of(const search *self, size_t column)
{
    return self->views->of_pair + column * self->width;
}

/* Adds a column's pairs to the others' loads, or takes them off. */
static void count_pairs(search *self, size_t column, int sign)
{
    const float *pairs = pairs_of(self, column);
    for (size_t j = 0; j < self->width; j++)
        if (pairs[j] > self->settings.threshold &&
            !(self->settings.kept[j] && self->settings.kept[column])) {
            self->pair_loads[j] += sign * weight_of(self, pairs[j]);
            self->pair_counts[j] += (size_t)sign;
            self->strongest = fmax(self->strongest, pairs[j]);
        }
}

static void leave_out(search *self, size_t column, bool is_out)
{
    self->cover->has[column] = is_out;
    count_pairs(self, column, is_out ? -1 : 1);
}

typedef struct {
    size_t rejecting;
    double doubt; /* of the residuals */
} outcome;

/* Sets `loads` and `counts` for the columns that are left. The residuals are costly, and add little
 * while pairs reject. */
static outcome survey(search *self, bool with_residuals)
{
    outcome found = {0};
    for (size_t j = 0; j < self->width; j++) {
        self->loads[j] = self->pair_loads[j];
        self->counts[j] = self->cover->has[j] ? 0 : self->pair_counts[j];
        found.rejecting += self->counts[j];
    }
    found.rejecting /= 2;
    for (size_t k = 0; (with_residuals || !found.rejecting) && k < self->views->residual_count;
         k++) {
        with_residuals = true;
        const fdiv_residual_view *view = fdiv_screen_residual(self->views, k, self->cover->has);
        if (!view)
            continue;
        bool counts = false;
        for (size_t c = 0; c < view->count; c++)
            counts |= !self->settings.kept[view->columns[c]];
        double weight = counts ? weight_of(self, view->evidence) : 0;
        found.doubt += counts ? doubt_of(view->evidence) : 0;
        found.rejecting += weight > 0;
        /* The first regressors weigh most. */
        for (size_t c = 0; weight > 0 && c < view->count; c++) {
            self->loads[view->columns[c]] += weight / sqrt((double)c + 1);
            self->counts[view->columns[c]]++;
            self->strongest = fmax(self->strongest, view->evidence);
        }
    }
    return found;
}

static fdiv_status grow(fdiv_job *job, search *self)
{
    fdiv_column_set *cover = self->cover;
    while (cover->count <= 2 * self->settings.most + 1 && survey(self, false).rejecting > 0) {
        size_t best = SIZE_MAX;
        for (size_t j = 0; j < self->width; j++)
            if (self->counts[j] > 0 && !self->settings.kept[j] &&
                (best == SIZE_MAX || self->loads[j] > self->loads[best]))
                best = j;
        cover->columns[cover->count++] = (uint32_t)best;
        leave_out(self, best, true);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* The doubt from the views of a column and of its pairs, were it put back. */
static double doubt_about(const search *self, size_t column)
{
    double doubt = doubt_of(self->views->of_column[column]);
    for (size_t j = 0; j < self->width; j++)
        doubt += self->cover->has[j] ? 0 : doubt_of(pairs_of(self, column)[j]);
    return doubt;
}

/* With `column` put back: the doubt that is left if `other` goes in its place, less a term that is
 * the same for all. It is infinite if a view still rejects. */
static double doubt_without(search *self, size_t other)
{
    double removed = doubt_about(self, other);
    leave_out(self, other, true);
    outcome found = survey(self, false);
    leave_out(self, other, false);
    return found.rejecting ? INFINITY : found.doubt - removed;
}

/* Only a column that all the rejecting views read can take another's place. */
static size_t exchange(search *self, size_t column, size_t rejecting, bool records)
{
    uint32_t others[FDIV_MOST_REGRESSORS + 1];
    double doubts[FDIV_COUNT(others)];
    size_t count = 0, best = column;
    for (uint32_t j = 0; j < self->width && count < FDIV_COUNT(others); j++)
        if (j != column && self->counts[j] == rejecting && !self->settings.kept[j])
            others[count++] = j;
    double own = count ? doubt_without(self, column) : 0, least = own;
    for (size_t k = 0; k < count; k++) {
        doubts[k] = doubt_without(self, others[k]);
        best = doubts[k] < least && !records ? others[k] : best;
        least = fmin(least, doubts[k]);
        if (records && doubts[k] < own + FDIV_TUNED(explain_tie))
            fdiv_column_set_offer(self->cover, column, others[k]);
    }
    return best;
}

/* Puts back each column that is not needed, from the last, and exchanges the others. */
static fdiv_status improve(fdiv_job *job, search *self, bool records, bool *has_changed)
{
    fdiv_column_set *cover = self->cover;
    for (size_t k = cover->count; k-- > 0;) {
        size_t column = cover->columns[k];
        if (self->views->of_column[column] > self->settings.threshold ||
            self->pair_counts[column] > 1)
            continue;
        leave_out(self, column, false);
        size_t rejecting = survey(self, true).rejecting;
        if (rejecting == 0 && !records) {
            memmove(cover->columns + k, cover->columns + k + 1,
                    (--cover->count - k) * sizeof *cover->columns);
        } else {
            cover->columns[k] =
                (uint32_t)(rejecting ? exchange(self, column, rejecting, records) : column);
            leave_out(self, cover->columns[k], true);
        }
        *has_changed |= !cover->has[column];
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_find_cover(fdiv_job *job, fdiv_side_views *views, fdiv_cover_settings settings,
                            fdiv_column_set *cover, double *strongest)
{
    enum { MOST_PASSES = 3 };
    size_t width = views->model->pooled->width, started = cover->count;
    search self = {views, settings, width, cover, .strongest = -INFINITY};
    for (uint32_t j = 0; j < width; j++) /* only a column itself can cover its own view */
        if (views->of_column[j] > settings.threshold && !settings.kept[j] && !cover->has[j]) {
            cover->count =
                started + fdiv_keep_largest(views->of_column, j, cover->columns + started,
                                            cover->count - started, width);
            cover->has[j] = true;
            self.strongest = fmax(self.strongest, views->of_column[j]);
        }
    *strongest = self.strongest;
    if (cover->count - started > settings.most)
        return FDIV_OK;
    FDIV_TRY(views->of_pair ? FDIV_OK : fdiv_screen_pairs(job, views));
    self.pair_loads = FDIV_NEW(job, double, width);
    self.pair_counts = FDIV_NEW(job, size_t, width);
    self.loads = FDIV_NEW(job, double, width);
    self.counts = FDIV_NEW(job, size_t, width);
    for (size_t j = 0; j < width; j++)
        if (!cover->has[j])
            count_pairs(&self, j, 1);
    FDIV_TRY(grow(job, &self));
    bool has_changed = cover->count <= 2 * settings.most + 1, is_complete = has_changed;
    for (int pass = 0; has_changed && pass < MOST_PASSES; pass++) {
        has_changed = false;
        FDIV_TRY(improve(job, &self, false, &has_changed));
    }
    *strongest = self.strongest;
    return is_complete ? improve(job, &self, true, &has_changed) : FDIV_OK;
}
