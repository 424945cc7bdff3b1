/* One window: its divergences, its problems, and the evidence so far. */
#include "base/numeric.h"
#include "base/parallel.h"
#include "base/random.h"
#include "inference/tuning.h"
#include "jobs/monitor/steps.h"
#include "monitor/learn.h"
#include "monitor/views.h"
#include "rank/psi.h"
#include "ratio/ratio.h"

typedef struct {
    const fdiv_monitor_state *state;
    fdiv_history *history;
    fdiv_judged_window *judged;
    fdiv_batch batch;
    fdiv_comparison comparison;
    size_t *compared; /* each column's place in the comparison, or SIZE_MAX */
    fdiv_divergence divergence;
    fdiv_rank_settings settings;
    fdiv_interval_estimate *estimates; /* for each column */
    double *of_view;                   /* each view's evidence */
} judging;

/* ---- Problems ------------------------------------------------------------------------------ */

fdiv_status fdiv_compare_window(fdiv_job *job, const fdiv_options *options,
                                const struct fdiv_profile *profile, const fdiv_sample *rows,
                                bool is_joint, fdiv_comparison *comparison)
{
    const fdiv_sample reference = {.profile = (struct fdiv_profile *)profile};
    const fdiv_comparison_settings settings = {
        .uses_rows = is_joint, .is_lenient = true, .is_window = true};
    size_t notes = job->shared->note_count;
    FDIV_TRY(fdiv_compare_profiles(job, rows, &reference, options, settings, comparison));
    job->shared->note_count = notes;
    return FDIV_OK;
}

uint64_t fdiv_hash_problem(const fdiv_problem *problem)
{
    return fdiv_mix(fdiv_hash(problem->column ? problem->column : "") + problem->kind) | 1;
}

/* A column that often lacks a value is sometimes empty in a window of a few rows. */
static bool is_empty_by_chance(const judging *self, const fdiv_problem *problem)
{
    const fdiv_comparison *comparison = &self->comparison;
    for (size_t j = 0; problem->kind == FDIV_PROBLEM_EMPTY && j < comparison->width; j++)
        if (strcmp(comparison->columns[j].column->name, problem->column) == 0) {
            double share = (double)(comparison->missing[j][FDIV_Q] + 1) /
                           (double)(comparison->units.side[FDIV_Q].rows + 2);
            return pow(share, self->judged->record.rows) * (double)comparison->width *
                       self->state->options.run_length >
                   0.1;
        }
    return false;
}

/* A problem is new unless the window before had it too, or it is ordinary. */
static void find_new_problem(const judging *self)
{
    const fdiv_monitor_state *state = self->state;
    fdiv_problems problems = self->comparison.problems;
    uint64_t *latest = self->history->problems;
    size_t room = fdiv_most_problems(&state->baseline);
    char *text = self->judged->record.problem;
    for (size_t k = 0; k < problems.count && !*text; k++) {
        uint64_t hash = fdiv_hash_problem(&problems.items[k]);
        if (!fdiv_has_hash(latest, room, hash) && !is_empty_by_chance(self, &problems.items[k]) &&
            !fdiv_has_hash(state->ordinary_problems, state->ordinary_count, hash))
            fdiv_format(text, sizeof self->judged->record.problem, "%s",
                        fdiv_shorten(problems.items[k].description, 200).text);
    }
    for (size_t k = 0; k < room; k++)
        latest[k] = k < problems.count && !is_empty_by_chance(self, &problems.items[k])
                        ? fdiv_hash_problem(&problems.items[k])
                        : 0;
}

/* ---- Divergences --------------------------------------------------------------------------- */

static fdiv_status estimate_binned(fdiv_job *job, const judging *self,
                                   const fdiv_binned_column *binned,
                                   fdiv_interval_estimate *estimate)
{
    fdiv_rank_result found;
    if (self->divergence.is_psi)
        return fdiv_rank_psi(job, &self->settings, NULL, 0, binned, &(double){0}, estimate);
    FDIV_TRY(fdiv_rank_binned(job, &self->settings, binned, &found));
    *estimate = found.estimates->interval;
    return FDIV_OK;
}

/* Under ordinary variation, a window's divergence is that of its own stretch of time, and not of
 * the series that it is a small part of. So the order of its rows does not count. */
static bool is_descriptive(const judging *self)
{
    return self->state->baseline.has_variation &&
           !fdiv_has_given_clusters(&self->state->profile.counts.grouping);
}

static fdiv_status estimate_column(fdiv_job *job, void *context, size_t j)
{
    const judging *self = context;
    size_t place = self->compared[j];
    self->estimates[j] = (fdiv_interval_estimate){.value = NAN, .low = NAN, .high = NAN};
    if (place == SIZE_MAX)
        return FDIV_OK;
    fdiv_binned_column binned = self->comparison.columns[place];
    fdiv_units units = *binned.units;
    if (is_descriptive(self)) {
        units = fdiv_units_of_blocks((size_t[]){units.side[FDIV_P].rows, units.side[FDIV_Q].rows},
                                     (size_t[]){1, 1});
        for (int side = 0; side < FDIV_SIDES; side++)
            units.side[side].mean_square_weight = binned.units->side[side].mean_square_weight;
    }
    binned.units = &units;
    FDIV_TRY(estimate_binned(job, self, &binned, &self->estimates[j]));
    if (!is_descriptive(self) && fdiv_is_short_counted(&self->comparison, place))
        self->estimates[j].low = 0;
    return FDIV_OK;
}

static void keep_larger(fdiv_interval_estimate *kept, fdiv_interval_estimate other)
{
    kept->value = fmax(kept->value, other.value);
    kept->low = fmax(kept->low, other.low);
    kept->high = fmax(kept->high, other.high);
}

/* A link or a pair as one more column, which counts for the column that it names. */
static fdiv_status estimate_view(fdiv_job *job, const judging *self, const fdiv_viewed_rows *rows,
                                 const fdiv_monitored_view *view)
{
    uint8_t *bin_of = NULL;
    double *counts = NULL;
    FDIV_TRY(fdiv_bin_rows(job, &self->state->baseline, view, rows, &bin_of));
    FDIV_TRY(fdiv_count_view(job, bin_of, rows, (fdiv_row_groups){1, NULL}, &counts));
    double effect = is_descriptive(self) ? 1 : fdiv_largest_design_effect(&self->comparison.units);
    double total = fdiv_sum(counts, view->bins);
    size_t sizes[] = {(size_t)(total / effect), (size_t)(view->rows / effect)};
    if (fdiv_min(sizes[FDIV_P], sizes[FDIV_Q]) < 2)
        return FDIV_OK;
    fdiv_units units = fdiv_units_of_blocks(sizes, (size_t[]){1, 1});
    const fdiv_column column = {.name = ""};
    fdiv_binned_column binned;
    FDIV_TRY(fdiv_binned_new(job, &column, &units, view->bins, &binned));
    for (size_t b = 0; b < view->bins; b++) {
        fdiv_range range = {(double)b, (double)b};
        fdiv_binned_append(&binned, (fdiv_range[]){range, range},
                           counts[b] / total * (double)sizes[FDIV_P],
                           view->shares[b] * (double)sizes[FDIV_Q]);
    }
    fdiv_interval_estimate estimate;
    FDIV_TRY(estimate_binned(job, self, &binned, &estimate));
    keep_larger(&self->estimates[view->column], estimate);
    return FDIV_OK;
}

/* Each drifted column also gets its strongest link or pair. */
static fdiv_status estimate_views(fdiv_job *job, const judging *self, const fdiv_viewed_rows *rows)
{
    const fdiv_baseline *baseline = &self->state->baseline;
    for (size_t j = 0; rows && j < baseline->frame->schema.width; j++) {
        size_t best = j;
        for (size_t v = 0; self->judged->drifted[j] && v < baseline->view_count; v++)
            if (baseline->views[v].column == j && baseline->views[v].kind >= FDIV_VIEW_LINK &&
                !fdiv_reads_all_numbers(baseline->views[v].kind) &&
                self->of_view[v] > self->of_view[best])
                best = v;
        FDIV_TRY(best == j ? FDIV_OK : estimate_view(job, self, rows, &baseline->views[best]));
    }
    return FDIV_OK;
}

/* No column differs more than the whole table does. The columns' intervals hold together, by
 * Bonferroni's inequality, so their largest ends are an interval for the largest divergence. */
static fdiv_status estimate(fdiv_job *job, judging *self, const fdiv_viewed_rows *rows)
{
    const fdiv_options *options = &self->state->options;
    size_t width = self->state->baseline.frame->schema.width;
    FDIV_TRY(fdiv_choose_one_divergence(job, options, "a monitor", &self->divergence));
    self->settings = (fdiv_rank_settings){.divergences = {&self->divergence, 1, false},
                                          .may_swap = fdiv_is_symmetric(&self->divergence),
                                          .confidence = 1 - (1 - options->confidence) /
                                                                (double)self->comparison.width};
    self->estimates = FDIV_NEW(job, fdiv_interval_estimate, width);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, width, 5e4 * (double)width), width,
                           estimate_column, self));
    FDIV_TRY(estimate_views(job, self, rows));
    fdiv_interval_estimate whole = {.value = NAN, .low = NAN, .high = NAN};
    for (size_t j = 0; j < width; j++) {
        double value = self->estimates[j].value;
        self->judged->values[j] =
            isnan(value) ? NAN : (float)fdiv_divergence_show(&self->divergence, value);
        keep_larger(&whole, self->estimates[j]);
    }
    if (self->comparison.sample) {
        fdiv_ratio_fit *fit = NULL;
        size_t notes = job->shared->note_count;
        FDIV_TRY(fdiv_fit_ratio(job, self->comparison.sample, NULL, &fit));
        FDIV_TRY(
            fdiv_ratio_estimate(job, fit, &self->divergence, options->confidence, false, &whole));
        job->shared->note_count = notes;
    }
    fdiv_window_record *record = &self->judged->record;
    record->value = fdiv_divergence_show(&self->divergence, whole.value);
    record->low = fdiv_divergence_show(&self->divergence, whole.low);
    record->high = fdiv_divergence_show(&self->divergence, whole.high);
    return FDIV_OK;
}

/* ---- Evidence ------------------------------------------------------------------------------ */

double fdiv_alarm_threshold(const fdiv_monitor_state *state)
{
    return log(state->options.run_length * (state->baseline.has_variation
                                                ? FDIV_TUNED(monitor_varied_threshold)
                                                : FDIV_TUNED(monitor_threshold)));
}

static fdiv_status weigh(fdiv_job *job, judging *self, const fdiv_window *window,
                         const fdiv_viewed_rows *rows)
{
    const fdiv_baseline *baseline = &self->state->baseline;
    fdiv_window_record *record = &self->judged->record;
    fdiv_window_runs *runs = &self->history->runs;
    double square = record->rows * record->rows;
    fdiv_window_run run = {record->number,
                           isnan(record->start) ? record->first_row : record->start,
                           1,
                           record->rows,
                           square,
                           square * fdiv_shortness(baseline, window)};
    float *sums = fdiv_add_window(baseline, run, runs);
    size_t width = baseline->frame->schema.width;
    bool *is_left_out = FDIV_NEW(job, bool, width);
    for (size_t j = 0; j < width; j++)
        is_left_out[j] = self->compared[j] == SIZE_MAX;
    FDIV_TRY(fdiv_measure_window(job, baseline, &self->batch, rows, is_left_out, sums));
    fdiv_change change;
    self->of_view = FDIV_NEW(job, double, baseline->view_count);
    FDIV_TRY(fdiv_weigh_evidence(job, baseline, runs, self->of_view, &change));
    double threshold = fdiv_alarm_threshold(self->state), strongest = -INFINITY;
    double least = threshold - FDIV_TUNED(monitor_drifted);
    bool has_changed = change.evidence >= threshold;
    for (size_t v = 0; v < baseline->view_count; v++)
        strongest = fmax(strongest, self->of_view[v]);
    FDIV_TRY(fdiv_name_columns(job, baseline, self->of_view,
                               has_changed ? fmin(least, strongest) : least,
                               self->judged->drifted));
    find_new_problem(self);
    record->evidence = fmax(change.evidence, 0);
    record->alarm = has_changed || *record->problem;
    record->began = (has_changed ? runs->runs[change.run] : run).first;
    record->began_start = (has_changed ? runs->runs[change.run] : run).start;
    runs->count = record->alarm ? 0 : runs->count;
    return FDIV_OK;
}

/* ---- The history --------------------------------------------------------------------------- */

/* Takes the verdict of the window with the same rows, if there was one. */
static bool recall(const judging *self)
{
    const fdiv_history *history = self->history;
    fdiv_window_record *record = &self->judged->record;
    size_t width = self->state->baseline.frame->schema.width;
    for (uint64_t age = 1; age <= FDIV_KNOWN_WINDOWS && age <= history->known_count; age++) {
        fdiv_known_rows known = history->known[(history->known_count - age) % FDIV_KNOWN_WINDOWS];
        if ((known.fingerprint ^ record->fingerprint) > 1 || known.number >= history->count)
            continue;
        record->number = record->began = (double)known.number;
        record->began_start = isnan(record->start) ? record->first_row : record->start;
        record->alarm = known.fingerprint & 1;
        record->evidence = NAN;
        size_t place = known.number % FDIV_RECENT_WINDOWS;
        if (history->count - known.number <= FDIV_RECENT_WINDOWS) {
            *record = history->recent[place];
            memcpy(self->judged->values, history->values + place * width, width * sizeof(float));
            memcpy(self->judged->drifted, history->drifted + place * width, width);
        }
        return true;
    }
    return false;
}

/* A window that starts with all the rows of the latest one has only grown, and replaces it. Without
 * a time, rows that seldom change may agree by chance. A window with an alarm stays on record, and
 * its rows are no longer in the evidence. */
static fdiv_status follow_latest(fdiv_job *job, const judging *self, const fdiv_sample *rows)
{
    enum { FEWEST_CHANGES = 20 };
    fdiv_history *history = self->history;
    if (history->count == 0)
        return FDIV_OK;
    const fdiv_window_record *latest = &history->recent[(history->count - 1) % FDIV_RECENT_WINDOWS];
    self->judged->is_late = self->judged->record.start < latest->start;
    if (latest->rows >= (double)rows->rows || latest->rows > history->rows)
        return FDIV_OK;
    fdiv_fingerprint head;
    FDIV_TRY(fdiv_sample_fingerprint(job, rows, (size_t)latest->rows, &head));
    if (head.hash != latest->fingerprint || (isnan(latest->start) && head.changes < FEWEST_CHANGES))
        return FDIV_OK;
    history->rows -= latest->rows;
    if (latest->alarm)
        return FDIV_OK;
    self->judged->has_grown = true;
    history->count--;
    history->runs.count -= history->runs.count > 0;
    return FDIV_OK;
}

static void remember(const judging *self)
{
    fdiv_history *history = self->history;
    const fdiv_window_record *record = &self->judged->record;
    size_t width = self->state->baseline.frame->schema.width;
    size_t place = history->count % FDIV_RECENT_WINDOWS;
    history->recent[place] = *record;
    memcpy(history->values + place * width, self->judged->values, width * sizeof(float));
    memcpy(history->drifted + place * width, self->judged->drifted, width);
    history->known[history->known_count++ % FDIV_KNOWN_WINDOWS] =
        (fdiv_known_rows){(record->fingerprint & ~UINT64_C(1)) | record->alarm, history->count++};
    history->rows += record->rows;
}

fdiv_status fdiv_judge_window(fdiv_job *job, const fdiv_monitor_state *state,
                              const fdiv_sample *rows, const fdiv_window *window,
                              fdiv_history *history, fdiv_judged_window *judged)
{
    judging *self = FDIV_NEW(job, judging, 1);
    *self = (judging){state, history, .judged = judged};
    const fdiv_schema *schema = &state->baseline.frame->schema;
    fdiv_window_record *record = &judged->record;
    judged->values = FDIV_NEW(job, float, schema->width);
    judged->drifted = FDIV_NEW(job, uint8_t, schema->width);
    judged->problems = &self->comparison.problems;
    FDIV_TRY(
        fdiv_compare_window(job, &state->options, &state->profile, rows, true, &self->comparison));
    self->compared = FDIV_NEW(job, size_t, schema->width);
    for (size_t j = 0, next = 0; j < schema->width; j++) {
        bool is_compared = next < self->comparison.width &&
                           self->comparison.columns[next].column->name == schema->columns[j].name;
        self->compared[j] = is_compared ? next++ : SIZE_MAX;
    }
    record->rows = (double)rows->rows;
    record->start = window->start;
    record->first_row = (double)window->first_row;
    if ((judged->is_repeat = recall(self)))
        return isnan(record->evidence) ? estimate(job, self, NULL) : FDIV_OK;
    FDIV_TRY(follow_latest(job, self, rows));
    record->number = (double)history->count;
    record->first_row = history->rows;
    fdiv_viewed_rows viewed;
    size_t notes = job->shared->note_count;
    FDIV_TRY(fdiv_read_like(job, &state->options, &state->profile, rows, &self->batch));
    job->shared->note_count = notes;
    FDIV_TRY(fdiv_view_window(job, &state->baseline, &self->batch, &viewed));
    FDIV_TRY(weigh(job, self, window, &viewed));
    FDIV_TRY(estimate(job, self, &viewed));
    remember(self);
    return FDIV_OK;
}
