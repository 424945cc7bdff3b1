#include "profile/views.h"

#include "base/numeric.h"
#include "bins/categories.h"
#include "data/subsample.h"

/* The factor that makes a side's weights add up to its rows. */
static double scale_of(const fdiv_sides *sides, int side)
{
    return (double)sides->counts[side].rows / sides->counts[side].total.sum;
}

static fdiv_weight_sums scaled(const fdiv_sides *sides, int side, fdiv_weight_sums sums)
{
    double scale = scale_of(sides, side);
    return (fdiv_weight_sums){sums.sum * scale, sums.squares * scale * scale};
}

static fdiv_weight_sums sums_in(const fdiv_sides *sides, int side, size_t view, size_t bin)
{
    fdiv_weight_sums sums = fdiv_sums_in(&sides->counts[side], sides->frame->first_bin[view] + bin);
    return sides->counts[side].squares ? scaled(sides, side, sums) : sums;
}

/* Kish's effect is the mean of the weights' local effects, but an estimate's error follows their
 * root mean square. This is the ratio, over runs of equal weight along a column of numbers. */
static double unevenness_of(const fdiv_sides *sides, int side, size_t column)
{
    const double runs = 32;
    const fdiv_counts *counts = &sides->counts[side];
    if (!counts->squares || sides->frame->schema.columns[column].labels)
        return 1;
    fdiv_weight_sums run = {0};
    double sum = 0;
    for (size_t b = sides->frame->first_bin[column], end = sides->frame->first_bin[column + 1];
         b < end; b++) {
        run.sum += counts->in_bin[b];
        run.squares += counts->squares[b];
        if (run.sum * runs >= counts->total.sum || (b + 1 == end && run.sum > 0)) {
            sum += run.squares * run.squares / run.sum;
            run = (fdiv_weight_sums){0};
        }
    }
    return fmax(sqrt(sum * counts->total.sum) / counts->total.squares, 1);
}

fdiv_units fdiv_units_of_effects(const fdiv_sides *sides, const fdiv_effect effects[FDIV_SIDES])
{
    const fdiv_counts *counts = sides->counts;
    fdiv_units units = fdiv_units_of_blocks((size_t[]){counts[FDIV_P].rows, counts[FDIV_Q].rows},
                                            (size_t[]){1, 1});
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_side_units *own = &units.side[side];
        double rows = (double)own->rows,
               kish = scaled(sides, side, counts[side].total).squares / rows;
        own->mean_square_weight = kish > 1 + 1e-6 ? kish : 1;
        own->duplicates = sides->dependence[side].duplicates;
        if (effects[side].effect == 1)
            continue;
        own->size = own->design_effect = effects[side].effect;
        own->largest = (size_t)ceil(own->size);
        own->count = (size_t)fmin(round((effects[side].freedom + 1) * kish), fmax(rows - 1, 1));
    }
    units.count = units.side[FDIV_P].count + units.side[FDIV_Q].count;
    return units;
}

/* With room for the squares of so many bins. */
static fdiv_status noise_new(fdiv_job *job, const fdiv_sides *sides,
                             const fdiv_effect effects[FDIV_SIDES], size_t bins,
                             fdiv_view_noise *noise)
{
    for (int side = 0; side < FDIV_SIDES; side++) {
        noise->design_effect[side] = effects[side].effect;
        noise->freedom[side] = effects[side].freedom;
        noise->squares[side] = sides->counts[side].squares ? FDIV_NEW(job, double, bins + 1) : NULL;
    }
    return FDIV_OK;
}

static void set_squares(const fdiv_view_noise *noise, size_t bin,
                        const fdiv_weight_sums sums[FDIV_SIDES])
{
    for (int side = 0; side < FDIV_SIDES; side++)
        if (noise->squares[side])
            noise->squares[side][bin + 1] = noise->squares[side][bin] + sums[side].squares;
}

/* Fills a histogram that has room for the bins of a view with edges. Unlike those that
 * fdiv_view_fill takes, a profile's counts may pass 32 bits. */
static void fill_histogram(const fdiv_sides *sides, size_t view, fdiv_histogram *histogram)
{
    const fdiv_bins *bins = &sides->frame->bins[view];
    const fdiv_counts *counts = sides->counts;
    const double *p = counts[FDIV_P].in_bin + sides->frame->first_bin[view],
                 *q = counts[FDIV_Q].in_bin + sides->frame->first_bin[view];
    double per_p = 1 / counts[FDIV_P].total.sum, per_q = 1 / counts[FDIV_Q].total.sum;
    double p_scale = scale_of(sides, FDIV_P), q_scale = scale_of(sides, FDIV_Q);
    double error = 0, p_sum = 0, q_sum = 0;
    for (size_t b = 0; b < bins->count; b++) {
        histogram->before[FDIV_P][b + 1] = (p_sum += p[b]) * p_scale;
        histogram->before[FDIV_Q][b + 1] = (q_sum += q[b]) * q_scale;
        double p_share = p[b] * per_p, q_share = q[b] * per_q;
        if (p_share > error && q_share > error && !bins->is_atom[b] && b + 1 < bins->count)
            error = fmin(p_share, q_share);
    }
    histogram->count = bins->count;
    histogram->quantisation_error = error;
}

/* Whether one bin holds so much of both sides that a difference could hide in it. */
static bool is_coarse(const fdiv_histogram *histogram)
{
    double fewest =
        fmin(fdiv_histogram_rows(histogram, FDIV_P), fdiv_histogram_rows(histogram, FDIV_Q));
    return histogram->quantisation_error > 0.02 && histogram->quantisation_error * fewest > 10;
}

/* An atom's value is taken to be a whole number if its bin holds one. Adding 0 makes -0 plain 0. */
static fdiv_range range_of(const fdiv_bins *bins, size_t bin)
{
    double low = bins->edges[bin ? bin - 1 : 0],
           high = bin == bins->edge_count ? low : bins->edges[bin];
    if (bins->is_atom[bin])
        low = high = ceil(low) < high && high - low < 1 ? ceil(low) + 0.0 : low / 2 + high / 2;
    return (fdiv_range){low, high};
}

/* A column as it is binned. */
typedef struct {
    size_t view;
    fdiv_effect effects[FDIV_SIDES];
    const fdiv_units *units;
    fdiv_binned_column *binned;
    fdiv_view_noise *noise;
    const fdiv_joined_labels *labels;
} column_task;

static fdiv_status bin_numbers(fdiv_job *job, const fdiv_sides *sides, column_task task)
{
    const fdiv_bins *bins = &sides->frame->bins[task.view];
    fdiv_binned_column *binned = task.binned;
    FDIV_TRY(fdiv_binned_new(job, &sides->frame->schema.columns[task.view], task.units, bins->count,
                             binned));
    FDIV_TRY(noise_new(job, sides, task.effects, bins->count, task.noise));
    fill_histogram(sides, task.view, &binned->histogram);
    bool has_lost_resolution = is_coarse(&binned->histogram);
    binned->histogram.count = 0; /* again, without the empty bins and the one for missing */
    for (size_t b = 0; b + 1 < bins->count; b++) {
        fdiv_weight_sums sums[] = {sums_in(sides, FDIV_P, task.view, b),
                                   sums_in(sides, FDIV_Q, task.view, b)};
        if (sums[FDIV_P].sum + sums[FDIV_Q].sum == 0)
            continue;
        fdiv_range range = range_of(bins, b);
        set_squares(task.noise, binned->histogram.count, sums);
        fdiv_binned_append(binned, (fdiv_range[]){range, range}, sums[FDIV_P].sum,
                           sums[FDIV_Q].sum);
    }
    if (!has_lost_resolution)
        return FDIV_OK;
    return fdiv_note(
        job,
        "resolution was lost in column '%s': %.0f %% or more of each side lies in one bin of the "
        "frame, so its divergence may read too low; fit the frame on rows from the whole range",
        binned->column->name, 100 * binned->histogram.quantisation_error);
}

static fdiv_status bin_labels(fdiv_job *job, const fdiv_sides *sides, column_task task)
{
    const fdiv_column *column = &task.labels->column;
    FDIV_TRY(fdiv_binned_new(job, column, task.units, column->label_count, task.binned));
    FDIV_TRY(noise_new(job, sides, task.effects, column->label_count + 1, task.noise));
    uint32_t *order = NULL;
    FDIV_TRY(fdiv_commonest_first(job, column, &order));
    for (size_t b = 0; b < column->label_count; b++) {
        const fdiv_weight_sums *counted = task.labels->items[order[b]].sums;
        fdiv_weight_sums own[] = {scaled(sides, FDIV_P, counted[FDIV_P]),
                                  scaled(sides, FDIV_Q, counted[FDIV_Q])};
        fdiv_range code = {order[b], order[b]};
        fdiv_binned_append(task.binned, (fdiv_range[]){code, code}, own[FDIV_P].sum,
                           own[FDIV_Q].sum);
        set_squares(task.noise, b, own);
    }
    return FDIV_OK;
}

fdiv_status fdiv_bin_counted_column(fdiv_job *job, const fdiv_sides *sides, size_t j,
                                    const fdiv_joined_labels *labels, fdiv_comparison *comparison)
{
    fdiv_units *units = FDIV_NEW(job, fdiv_units, 1);
    column_task task = {
        sides->columns[j],
        {sides->dependence[FDIV_P].columns[j], sides->dependence[FDIV_Q].columns[j]},
        units,
        &comparison->columns[j],
        &comparison->column_noise[j],
        labels};
    *units = fdiv_units_of_effects(sides, task.effects);
    for (int side = 0; side < FDIV_SIDES; side++) {
        units->side[side].size *= unevenness_of(sides, side, task.view);
        comparison->units.side[side].size =
            fmax(comparison->units.side[side].size, units->side[side].size);
    }
    FDIV_TRY((sides->frame->schema.columns[task.view].labels ? bin_labels : bin_numbers)(job, sides,
                                                                                         task));
    fdiv_weight_sums missing[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        missing[side] = sums_in(sides, side, task.view, sides->frame->bins[task.view].count - 1);
        task.binned->missing[side] = missing[side].sum;
        comparison->missing[j][side] = sides->counts[side].missing[task.view];
    }
    set_squares(task.noise, task.binned->histogram.count, missing);
    return FDIV_OK;
}

typedef struct {
    const fdiv_bins *bins; /* of each direction */
    fdiv_isa isa;
    fdiv_view *views;
    int side;
} locating;

static void locate_run(void *context, size_t direction, size_t first, const float *x, size_t count)
{
    const locating *work = context;
    fdiv_bins_locate_floats(&work->bins[direction], work->isa, x, count,
                            work->views[direction].bin_of[work->side] + first);
}

fdiv_status fdiv_bin_counted_directions(fdiv_job *job, const fdiv_sides *sides,
                                        fdiv_comparison *comparison)
{
    const fdiv_frame *frame = sides->frame;
    const size_t enough_rows = 100;
    const fdiv_effect effects[] = {sides->dependence[FDIV_P].largest,
                                   sides->dependence[FDIV_Q].largest};
    fdiv_views *directions = &comparison->directions;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *all = &comparison->units.side[side];
        size_t rows = sides->pair->side[side].rows; /* they stand for all */
        fdiv_unit_rows *sample = &directions->sample[side];
        if (rows >= fdiv_min(enough_rows, all->rows))
            FDIV_TRY(
                fdiv_stratified_rows(job, rows, fdiv_influence_sample_size(all), &sample->rows));
        sample->units = sample->rows.count;
    }
    comparison->direction_noise = FDIV_NEW(job, fdiv_view_noise, frame->projection.count);
    directions->count = frame->projection.count;
    directions->set_size = frame->projection.set_size;
    directions->views = FDIV_NEW(job, fdiv_view, frame->projection.count);
    size_t coarse = 0;
    for (size_t s = 0, view = frame->schema.width; s < frame->projection.count; s++, view++) {
        FDIV_TRY(
            fdiv_view_new(job, frame->bins[view].count, directions->sample, &directions->views[s]));
        fill_histogram(sides, view, &directions->views[s].histogram);
        fdiv_view_noise *noise = &comparison->direction_noise[s];
        FDIV_TRY(noise_new(job, sides, effects, frame->bins[view].count, noise));
        for (size_t b = 0;
             (noise->squares[FDIV_P] || noise->squares[FDIV_Q]) && b < frame->bins[view].count; b++)
            set_squares(noise, b,
                        (fdiv_weight_sums[]){sums_in(sides, FDIV_P, view, b),
                                             sums_in(sides, FDIV_Q, view, b)});
        coarse += is_coarse(&directions->views[s].histogram);
    }
    fdiv_projector projector;
    FDIV_TRY(fdiv_projector_new(job, &frame->projection, frame->tile, 1, &projector));
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_project(
            job, &projector, 0, &sides->pair->side[side], directions->sample[side].rows, locate_run,
            &(locating){frame->bins + frame->schema.width, job->isa, directions->views, side}));
    if (10 * coarse <= frame->projection.count)
        return FDIV_OK;
    return fdiv_note(job,
                     "resolution was lost along %zu of the %zu directions, so the sliced "
                     "divergence may read too low; fit the frame on rows from the whole range",
                     coarse, frame->projection.count);
}
