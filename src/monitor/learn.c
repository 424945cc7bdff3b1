#include "monitor/learn.h"

#include "base/numeric.h"
#include "data/find_units.h"
#include "inference/tuning.h"
#include "monitor/scores.h"
#include "monitor/stretches.h"
#include "monitor/variation.h"
#include "profile/dependence.h"

enum { MOST_GROUPS = 256, MOST_WINDOWS = 1024 };

fdiv_status fdiv_read_like(fdiv_job *job, const fdiv_options *options,
                           const struct fdiv_profile *profile, const fdiv_sample *rows,
                           fdiv_batch *batch)
{
    *batch =
        (fdiv_batch){profile->frame, rows, .width = profile->frame->schema.width,
                     .grouping = fdiv_grouping_like(&profile->counts.grouping), .is_lenient = true};
    return fdiv_batch_read(job, options, false, batch);
}

/* ---- Rows and windows ---------------------------------------------------------------------- */

static double part_covered(const fdiv_baseline *baseline, const fdiv_window *window)
{
    double of_rows =
        baseline->usual_rows > 0 ? (double)window->rows.count / baseline->usual_rows : 1;
    return fmin(of_rows, baseline->usual_span > 0 ? window->span / baseline->usual_span : 1);
}

double fdiv_shortness(const fdiv_baseline *baseline, const fdiv_window *window)
{
    double part = fmin(part_covered(baseline, window), 1);
    return (1 - part) / sqrt(fmax(part * FDIV_WINDOW_PARTS, 1));
}

/* The first and the last window count only if they are whole. Of very many, the latest count. */
static fdiv_status group_by_window(fdiv_job *job, fdiv_learning *self)
{
    const fdiv_windows *windows = self->reference.windows;
    fdiv_baseline *baseline = self->baseline;
    size_t first = 0, end = windows->count;
    double *spans = FDIV_NEW(job, double, 4 * end), *sizes = spans + 2 * end;
    for (size_t w = 0; w < end; w++) {
        spans[w] = self->reference.every.rows ? 0 : windows->items[w].span;
        sizes[w] = (double)windows->items[w].rows.count;
    }
    baseline->usual_span = fdiv_quantile(fdiv_sort_finite(spans, end), 0.5);
    baseline->usual_rows = self->reference.every.rows
                               ? (double)self->reference.every.rows
                               : fdiv_quantile(fdiv_sort_finite(sizes, end), 0.15);
    end -= part_covered(baseline, &windows->items[end - 1]) < 0.9;
    first += end > 0 && part_covered(baseline, windows->items) < 0.9;
    baseline->windows = end - first;
    first = end - fdiv_min(end - first, MOST_WINDOWS);
    if ((double)(end - first) < FDIV_TUNED(monitor_fewest_windows) ||
        !(self->pair.keys.time.name || self->pair.units.is_series))
        return FDIV_OK;
    uint32_t *of_window = FDIV_NEW(job, uint32_t, self->rows.count);
    uint32_t *of_part = FDIV_NEW(job, uint32_t, self->rows.count);
    for (size_t i = 0; i < self->rows.count; i++) { /* earlier rows wrap round to no group */
        of_part[i] = windows->part_of[i] - (uint32_t)first * FDIV_WINDOW_PARTS;
        of_window[i] = of_part[i] / FDIV_WINDOW_PARTS;
    }
    self->windows = (fdiv_row_groups){end - first, of_window};
    self->parts = (fdiv_row_groups){fdiv_min(end - first, 128) * FDIV_WINDOW_PARTS, of_part};
    return FDIV_OK;
}

static fdiv_status read_rows(fdiv_job *job, const fdiv_options *options, fdiv_learning *self)
{
    fdiv_batch *batch = FDIV_NEW(job, fdiv_batch, 1);
    FDIV_TRY(fdiv_read_like(job, options, self->reference.profile, self->reference.rows, batch));
    self->pair = fdiv_batch_as_pair(batch);
    const fdiv_grouping *grouping = &self->reference.profile->counts.grouping;
    self->pair.side->in_time_order = grouping->in_time_order;
    if (batch->keys.cluster.name && !grouping->cluster_is_given) {
        /* A key that the profile found competes with a series, as in any pair. */
        fdiv_key *key = FDIV_NEW(job, fdiv_key, 1);
        *key = self->pair.keys.cluster;
        self->pair.keys.cluster = (fdiv_key){0};
        self->pair.keys.candidates = key;
        self->pair.keys.candidate_count = 1;
    }
    FDIV_TRY(
        fdiv_find_units(job, options, FDIV_SEARCH_BY_COLUMN | FDIV_SEARCH_THOROUGHLY, &self->pair));
    self->baseline->has_duplicates = self->pair.units.side->duplicates > 0;
    FDIV_TRY(fdiv_locate_rows(job, batch->frame, &batch->table, batch->labels,
                              batch->keys.weights.values[FDIV_P], &self->rows));
    return self->reference.windows ? group_by_window(job, self) : FDIV_OK;
}

static fdiv_status read_row_sample(fdiv_job *job, fdiv_learning *self)
{
    const struct fdiv_profile *profile = self->reference.profile;
    const fdiv_counts *counts = &profile->counts;
    fdiv_dependence found[FDIV_SIDES] = {{.columns = FDIV_NEW(job, fdiv_effect, self->width)}};
    fdiv_measure_dependence((fdiv_counted_pair){profile->frame, {counts}, .width = self->width},
                            found);
    self->effects = found->columns;
    self->baseline->has_duplicates = found->duplicates > 0;
    if (counts->sampled == 0)
        return FDIV_OK;
    fdiv_table table;
    FDIV_TRY(fdiv_table_new(job, "", counts->sampled, self->width, &table));
    for (size_t j = 0; j < self->width; j++)
        table.values[j] = (fdiv_values){(const char *)(counts->sample + j),
                                        (ptrdiff_t)(self->width * sizeof(double)), FDIV_FLOAT64};
    fdiv_values weights = {counts->squares ? (const char *)&counts->sampled_rows->weight : NULL,
                           sizeof *counts->sampled_rows, FDIV_FLOAT64};
    return fdiv_locate_rows(job, profile->frame, &table, NULL, weights, &self->rows);
}

static fdiv_status read_counts(fdiv_job *job, fdiv_learning *self)
{
    const fdiv_frame *frame = self->baseline->frame;
    const fdiv_counts *counts = &self->reference.profile->counts;
    double scale = counts->total.sum / counts->total.squares;
    self->fine = FDIV_NEW(job, double *, self->width);
    for (size_t j = 0; j < self->width; j++) {
        size_t last = frame->bins[j].count;
        double *fine = self->fine[j] = FDIV_NEW(job, double, last + 1);
        for (size_t b = 0; b < last; b++)
            fine[b] = scale * counts->in_bin[frame->first_bin[j] + b];
        fine[last] = scale * counts->labels[j].rest.sum;
        for (size_t k = 0; k < counts->labels[j].count; k++)
            fine[last] += scale * counts->labels[j].unseen[k].rows.sum;
    }
    return FDIV_OK;
}

/* ---- Variances ----------------------------------------------------------------------------- */

static double effect_of(const fdiv_learning *self, size_t j)
{
    return self->effects ? self->effects[j].effect
                         : fdiv_units_of_column(&self->pair, j)->side->size;
}

/* The most dependent of the columns that the view reads. */
static size_t slowest_column(const fdiv_learning *self, const fdiv_monitored_view *view)
{
    size_t columns[FDIV_MOST_TERMS], slowest = view->column;
    for (size_t k = fdiv_columns_of_view(view, columns); k-- > 0;)
        slowest = effect_of(self, columns[k]) > effect_of(self, slowest) ? columns[k] : slowest;
    for (size_t j = 0; fdiv_reads_all_numbers(view->kind) && j < self->width; j++)
        if (self->baseline->columns[j].scores && effect_of(self, j) > effect_of(self, slowest))
            slowest = j;
    return slowest;
}

static fdiv_status sum_groups(fdiv_job *job, const fdiv_learning *self,
                              const fdiv_monitored_view *view, const uint8_t *bin_of,
                              fdiv_row_groups groups, double **sums)
{
    double *counts = NULL;
    FDIV_TRY(fdiv_count_view(job, bin_of, &self->rows, groups, &counts));
    return fdiv_sum_scores(job, view, counts, groups.count, sums);
}

/* Blocks are joined in their order, and other units at random. */
static fdiv_status learn_from_units(fdiv_job *job, const fdiv_learning *self, const uint8_t *bin_of,
                                    fdiv_monitored_view *view)
{
    const fdiv_side_units *units =
        fdiv_units_of_column(&self->pair, slowest_column(self, view))->side;
    if (units->count == units->rows && !self->rows.weights)
        return FDIV_OK;
    size_t count = fdiv_min(units->count, MOST_GROUPS), last = 0;
    uint32_t *of_row = FDIV_NEW(job, uint32_t, units->rows);
    for (size_t i = 0; i < units->rows; i++)
        last = fdiv_max(last, fdiv_unit_of(units, i));
    for (size_t i = 0; i < units->rows; i++)
        of_row[i] = (uint32_t)(units->block > 1 ? fdiv_unit_of(units, i) * count / (last + 1)
                                                : fdiv_unit_of(units, i) % count);
    double *sums = NULL;
    FDIV_TRY(sum_groups(job, self, view, bin_of, (fdiv_row_groups){count, of_row}, &sums));
    fdiv_learn_design_effects(sums, count, units->block > 1, view);
    if (self->pair.units.is_series && units->block > 1) /* blocks should span 3 tau */
        view->freedom = fmaxf(
            view->freedom / fmaxf((float)(3 * units->design_effect / (double)units->block), 1), 2);
    return FDIV_OK;
}

/* A profile's counts show the design effect of each column. Its row sample is nearer to independent
 * than the table. */
static void take_effect(const fdiv_learning *self, fdiv_monitored_view *view)
{
    fdiv_effect found = self->effects[slowest_column(self, view)];
    for (size_t k = 0; k < view->score_count; k++)
        view->scores[k].dispersion *= (float)found.effect;
    view->freedom = isinf(found.freedom) ? 0 : (float)fmax(found.freedom, 2);
    double share = (double)self->rows.count / (double)self->reference.profile->counts.rows;
    if (!fdiv_is_counted(view->kind))
        view->rows *= (float)(found.effect / (1 + (found.effect - 1) * share));
}

/* The largest z-score of variation between windows, among so many. */
typedef struct {
    double z, tested;
} variation_test;

/* Gives the view its scores and their variances, and `varying` those under ordinary variation. */
static fdiv_status learn_view(fdiv_job *job, fdiv_job *scratch, const fdiv_learning *self,
                              fdiv_monitored_view *view, fdiv_monitored_view *varying,
                              variation_test *test)
{
    uint8_t *bin_of = NULL;
    double *counts = FDIV_NEW(scratch, double, FDIV_NO_BIN + 1), *sums = NULL, *of_parts = NULL;
    if (self->reference.rows || !fdiv_is_counted(view->kind)) {
        FDIV_TRY(fdiv_bin_rows(scratch, self->baseline, view, &self->rows, &bin_of));
        FDIV_TRY(
            fdiv_count_view(scratch, bin_of, &self->rows, (fdiv_row_groups){1, NULL}, &counts));
    }
    for (size_t b = 0; !bin_of && b < fdiv_fine_bins(self->baseline->frame, view->column); b++)
        counts[view->bin_of[b]] += self->fine[view->column][b];
    FDIV_TRY(fdiv_choose_scores(job, self->baseline, counts, view));
    /* Each fold's residuals and normal scores also depend on the other fold. */
    if (view->kind == FDIV_VIEW_LINK || fdiv_reads_all_numbers(view->kind))
        view->rows /= (float)FDIV_TUNED(link_design_effect);
    *varying = *view;
    varying->scores = memcpy(FDIV_NEW(job, fdiv_view_score, view->score_count), view->scores,
                             view->score_count * sizeof *view->scores);
    size_t windows = self->windows.count;
    if (self->reference.rows) {
        FDIV_TRY(learn_from_units(scratch, self, bin_of, view));
        FDIV_TRY(windows ? sum_groups(scratch, self, view, bin_of, self->windows, &sums) : FDIV_OK);
    } else {
        take_effect(self, view);
        FDIV_TRY(fdiv_sum_stretches(scratch, self->reference.profile, self->reference.every, view,
                                    self->fine[view->column], &sums, &windows));
    }
    if (!sums) {
        *varying = *view;
        return FDIV_OK;
    }
    /* Units that are short beside a window may explain how the windows vary. */
    bool has_short_units = self->reference.rows &&
                           2 * (double)self->pair.units.side->block <= self->baseline->usual_rows;
    test->z = fmax(test->z, fdiv_test_variation(has_short_units ? view : varying, sums, windows,
                                                &test->tested));
    if (view->kind == FDIV_VIEW_NEW) /* new values are rare values of their column */
        varying->rare_excess = (varying - (view - self->baseline->views))[view->column].rare_excess;
    FDIV_TRY(fdiv_learn_variation(scratch, sums, windows, varying));
    if (!self->reference.rows) {
        fdiv_widen_for_stretches(self->reference.profile, self->reference.every, varying);
        return FDIV_OK;
    }
    FDIV_TRY(sum_groups(scratch, self, view, bin_of, self->parts, &of_parts));
    return fdiv_learn_short_variation(scratch, of_parts, self->parts.count, varying);
}

static fdiv_status learn_views(fdiv_job *job, const fdiv_learning *self)
{
    fdiv_baseline *baseline = self->baseline;
    fdiv_monitored_view *varying = FDIV_NEW(job, fdiv_monitored_view, baseline->view_count);
    variation_test test = {-INFINITY, 0};
    fdiv_stage(job, "learning the reference", baseline->view_count);
    for (size_t v = 0; v < baseline->view_count; v++) {
        fdiv_monitored_view *view = &baseline->views[v];
        fdiv_job scratch = fdiv_job_apart(job);
        fdiv_status status = learn_view(job, &scratch, self, view, &varying[v], &test);
        fdiv_arena_free(&scratch.arena);
        FDIV_TRY(status);
        FDIV_TRY(fdiv_advance(job, 1));
    }
    baseline->has_variation =
        test.z > fdiv_normal_quantile(1 - FDIV_TUNED(monitor_variation_level) / (test.tested + 1));
    baseline->views = baseline->has_variation ? varying : baseline->views;
    fdiv_settle_new_values(self);
    fdiv_share_priors(baseline);
    return FDIV_OK;
}

fdiv_status fdiv_learn_baseline(fdiv_job *job, const fdiv_options *options,
                                fdiv_reference reference, fdiv_baseline *baseline)
{
    size_t width = reference.profile->frame->schema.width;
    fdiv_learning self = {reference, baseline, .width = width};
    *baseline = (fdiv_baseline){.frame = reference.profile->frame};
    if (!reference.rows)
        baseline->windows = fdiv_windows_of_profile(reference.profile, reference.every);
    FDIV_TRY(read_counts(job, &self));
    FDIV_TRY(reference.rows ? read_rows(job, options, &self) : read_row_sample(job, &self));
    FDIV_TRY(fdiv_choose_views(job, &self));
    return learn_views(job, &self);
}
