#include "profile/short_series.h"

#include "base/numeric.h"
#include "data/short_series.h"
#include "inference/tuning.h"

/* Fills the mean and variance, and each coarse bin's mean about that mean. Returns the share of the
 * variance that lies between the coarse bins. A column of a few values is taken to seldom move. */
static double read_moments(const fdiv_frame *frame, const fdiv_counts *counts, size_t column,
                           bool takes_logs, fdiv_stretch *stretch, double values[FDIV_COARSE_BINS])
{
    const fdiv_bins *bins = &frame->bins[column];
    const double *in_bin = counts->in_bin + frame->first_bin[column];
    double totals[FDIV_COARSE_BINS] = {0}, total = 0, squares = 0, between = 0;
    for (size_t b = 0; b + 1 < bins->count; b++) {
        if (!(in_bin[b] > 0))
            continue;
        double x = bins->edges[b ? b - 1 : 0] / 2 + bins->edges[b - (b == bins->edge_count)] / 2;
        x = takes_logs ? log(x) : x;
        double offset = x - stretch->mean; /* Welford's update */
        stretch->mean += offset * in_bin[b] / (total += in_bin[b]);
        squares += in_bin[b] * offset * (x - stretch->mean);
        uint8_t c = frame->coarse_of[frame->first_bin[column] + b];
        values[c] += (x - values[c]) * in_bin[b] / (totals[c] += in_bin[b]);
        stretch->moves++;
    }
    for (int c = 0; c < FDIV_MISSING_BIN; c++)
        between += totals[c] * fdiv_square(values[c] -= stretch->mean);
    stretch->variance = squares / fmax(total, 1e-300);
    return squares > 0 ? between / squares : 0;
}

/* Returns that share, which says how well the steps show; 0 for a trend. */
static double measure_stretch(const fdiv_sides *sides, int side, size_t column, bool takes_logs,
                              fdiv_stretch *found)
{
    const fdiv_counts *counts = &sides->counts[side];
    *found = (fdiv_stretch){(double)counts->rows, (double)counts->missing[column], .chains = 1};
    double values[FDIV_COARSE_BINS] = {0}, last = NAN, steps = 0, squares = 0, within = 0;
    double resolved = read_moments(sides->frame, counts, column, takes_logs, found, values);
    fdiv_grouped_column groups;
    fdiv_read_groups(sides->frame, counts, column, false, &groups);
    for (size_t g = 0; g < groups.count; g++) {
        double rows = fdiv_sum(groups.in_bin[g], FDIV_MISSING_BIN);
        double mean = fdiv_dot(groups.in_bin[g], values, FDIV_MISSING_BIN) / rows;
        for (int c = 0; rows > 0 && c < FDIV_MISSING_BIN; c++)
            within += groups.in_bin[g][c] * fdiv_square(values[c] - mean) / groups.total;
        squares += isnan(mean - last) ? 0 : fdiv_square(mean - last);
        steps += !isnan(mean - last);
        last = mean;
    }
    double step = squares / fmax(steps, 1), length = found->rows / fmax((double)groups.count, 1);
    double noise = fmax(within - step / 4 - (1 - resolved) * found->variance, 0);
    uint64_t fewest = fdiv_min(sides->counts[FDIV_P].rows, sides->counts[FDIV_Q].rows);
    found->squared_step = 1.5 * step / length;
    if (found->variance - noise > FDIV_TUNED(short_slow_share) * found->variance)
        found->variance -= noise;
    else
        found->squared_step += 2 * noise / (double)fdiv_stretch_lag(fewest);
    return steps > 0 && !fdiv_groups_look_sorted(&groups) ? resolved : 0;
}

/* The coarse bins suit the rows that the frame was fitted on, so the other side may lie in one or
 * two. It then gets that side's steps, if its variance could come from those. */
static double time_if_short(const fdiv_sides *sides, size_t column, size_t series)
{
    fdiv_stretch both[FDIV_SIDES], logs[FDIV_SIDES];
    double resolved[FDIV_SIDES], resolved_logs[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        resolved[side] = measure_stretch(sides, side, column, false, &both[side]);
        resolved_logs[side] = measure_stretch(sides, side, column, true, &logs[side]);
    }
    if (fdiv_logs_fit_better(both, logs)) {
        memcpy(both, logs, sizeof both);
        memcpy(resolved, resolved_logs, sizeof resolved);
    }
    int clearer = resolved[FDIV_Q] > resolved[FDIV_P];
    fdiv_stretch *own = &both[clearer], *other = &both[!clearer];
    if (resolved[clearer] < FDIV_TUNED(short_least_resolved))
        return 0;
    double walk = own->squared_step * other->rows / 6; /* its expected variance */
    double ratio = FDIV_TUNED(short_variance_ratio);
    bool is_plausible = other->variance < ratio * fmax(walk, own->variance) &&
                        ratio * other->variance > fmin(walk, own->variance);
    double apart = other->squared_step / own->squared_step, noise = FDIV_TUNED(short_step_noise);
    bool is_clear = resolved[!clearer] > FDIV_TUNED(short_well_resolved);
    if (!is_plausible || (is_clear && (apart > noise || apart * noise < 1)))
        return 0;
    own->squared_step = other->squared_step = own->squared_step * (is_clear ? sqrt(apart) : 1);
    return fdiv_time_if_short(both, series);
}

/* Gives P the shares of Q. */
static fdiv_status make_agree(fdiv_job *job, fdiv_histogram *histogram, fdiv_view_noise *noise,
                              double scale)
{
    fdiv_histogram old = *histogram;
    FDIV_TRY(fdiv_histogram_new(job, old.count + 1, histogram)); /* with room for the missing */
    histogram->count = old.count;
    for (size_t b = 0; b <= old.count; b++) {
        histogram->before[FDIV_P][b] = old.before[FDIV_Q][b] * scale;
        histogram->before[FDIV_Q][b] = old.before[FDIV_Q][b];
    }
    noise->squares[FDIV_P] = NULL;
    return FDIV_OK;
}

#define COPY(job, items, count)                                                                    \
    ((items) = memcpy(FDIV_ALLOCATE(job, count, sizeof *(items)), items, (count) * sizeof *(items)))

static double scale_of(const fdiv_comparison *comparison)
{
    return (double)comparison->units.side[FDIV_P].rows /
           (double)comparison->units.side[FDIV_Q].rows;
}

static fdiv_status start_testable(fdiv_job *job, const fdiv_comparison *comparison,
                                  fdiv_comparison **testable)
{
    fdiv_comparison *copy = *testable = FDIV_NEW(job, fdiv_comparison, 1);
    *copy = *comparison;
    COPY(job, copy->columns, copy->width);
    COPY(job, copy->column_noise, copy->width);
    if (copy->directions.count == 0)
        return FDIV_OK;
    COPY(job, copy->directions.views, copy->directions.count);
    COPY(job, copy->direction_noise, copy->directions.count);
    for (size_t k = 0; k < copy->directions.count; k++)
        FDIV_TRY(make_agree(job, &copy->directions.views[k].histogram, &copy->direction_noise[k],
                            scale_of(copy)));
    return FDIV_OK;
}

fdiv_status fdiv_find_short_counted(fdiv_job *job, const fdiv_sides *sides,
                                    fdiv_comparison *comparison)
{
    size_t series = 0, count = 0, first = 0;
    for (size_t j = 0; j < comparison->width; j++)
        series += sides->is_serial[j] && !comparison->columns[j].column->labels;
    for (const fdiv_counts *side = sides->counts; side < sides->counts + FDIV_SIDES; side++)
        if (fdiv_has_given_blocks(&side->grouping))
            return FDIV_OK;
    fdiv_comparison *testable = NULL;
    for (size_t j = 0; j < comparison->width; j++) {
        bool is_series = sides->is_serial[j] && !comparison->columns[j].column->labels;
        double time = is_series ? time_if_short(sides, sides->columns[j], series) : 0;
        if (time == 0)
            continue;
        first = count++ ? first : j;
        for (int side = 0; side < FDIV_SIDES; side++) {
            fdiv_side_units *own = &comparison->units.side[side];
            own->design_effect = fmax(own->design_effect, fmin(time, (double)own->rows));
        }
        FDIV_TRY(testable ? FDIV_OK : start_testable(job, comparison, &testable));
        fdiv_binned_column *binned = &testable->columns[j];
        FDIV_TRY(
            make_agree(job, &binned->histogram, &testable->column_noise[j], scale_of(testable)));
        binned->missing[FDIV_P] = binned->missing[FDIV_Q] * scale_of(testable);
    }
    comparison->testable = testable;
    return count ? fdiv_note_short_series(job, comparison->columns[first].column->name, count)
                 : FDIV_OK;
}
