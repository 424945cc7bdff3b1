#include "profile/views.h"

#include "base/numeric.h"

/* Fills a histogram that has room for the bins of a line with edges. Unlike those that
 * fdiv_collect_counts takes, a profile's counts may pass 32 bits. */
static void fill_histogram(const fdiv_frame *frame, const fdiv_counts counts[FDIV_SIDES],
                           size_t line, fdiv_histogram *histogram)
{
    const fdiv_bins *bins = &frame->bins[line];
    const uint64_t *p = counts[FDIV_P].cells + frame->first_bin[line],
                   *q = counts[FDIV_Q].cells + frame->first_bin[line];
    double per_p = 1 / (double)counts[FDIV_P].rows, per_q = 1 / (double)counts[FDIV_Q].rows;
    double error = 0;
    int64_t p_rows = 0, q_rows = 0;
    for (size_t b = 0; b < bins->count; b++) {
        histogram->before[FDIV_P][b + 1] = (double)(p_rows += (int64_t)p[b]);
        histogram->before[FDIV_Q][b + 1] = (double)(q_rows += (int64_t)q[b]);
        double p_share = (double)(int64_t)p[b] * per_p, q_share = (double)(int64_t)q[b] * per_q;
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

/* An atom's value is taken to be a whole number if its bin holds one. */
static fdiv_range range_of(const fdiv_bins *bins, size_t bin)
{
    double low = bins->edges[bin ? bin - 1 : 0],
           high = bin == bins->edge_count ? low : bins->edges[bin];
    if (bins->is_atom[bin])
        low = high = ceil(low) < high && high - low < 1 ? ceil(low) : low / 2 + high / 2;
    return (fdiv_range){low, high};
}

static fdiv_status bin_numbers(fdiv_job *job, const fdiv_frame *frame,
                               const fdiv_counts counts[FDIV_SIDES], size_t line,
                               const fdiv_units *units, fdiv_binned_column *binned)
{
    const fdiv_bins *bins = &frame->bins[line];
    FDIV_TRY(fdiv_binned_new(job, &frame->schema.columns[line], units, bins->count, binned));
    fdiv_arena mark = job->arena;
    fdiv_histogram all;
    FDIV_TRY(fdiv_histogram_new(job, bins->count, &all));
    fill_histogram(frame, counts, line, &all);
    for (size_t b = 0; b + 1 < bins->count; b++) {
        fdiv_range range = range_of(bins, b);
        fdiv_binned_append(binned, (fdiv_range[]){range, range}, fdiv_histogram_in(&all, FDIV_P, b),
                           fdiv_histogram_in(&all, FDIV_Q, b));
    }
    binned->histogram.quantisation_error = all.quantisation_error;
    bool has_lost_resolution = is_coarse(&all);
    fdiv_arena_rewind(&job->arena, mark);
    if (!has_lost_resolution)
        return FDIV_OK;
    return fdiv_note(
        job,
        "resolution was lost in column '%s': %.0f %% or more of each side lies in one cell of the "
        "frame, "
        "so its divergence may read too low; fit the frame on rows from the whole range",
        binned->column->name, 100 * all.quantisation_error);
}

static void add_label(fdiv_column *column, const char *label, const uint64_t rows[FDIV_SIDES])
{
    if (rows[FDIV_P] + rows[FDIV_Q] == 0)
        return;
    for (int side = 0; side < FDIV_SIDES; side++)
        column->counts[side][column->label_count] = rows[side];
    column->labels[column->label_count++] = label;
}

/* An extra counts by its name only if neither side can have folded it into its unnamed rows. */
static fdiv_status count_labels(fdiv_job *job, const fdiv_frame *frame,
                                const fdiv_counts counts[FDIV_SIDES], size_t line,
                                fdiv_column *column)
{
    const fdiv_column *known = &frame->schema.columns[line];
    const fdiv_extras *extras[] = {&counts[FDIV_P].extras[line], &counts[FDIV_Q].extras[line]};
    size_t room = known->label_count +
                  fdiv_min(extras[FDIV_P]->count + extras[FDIV_Q]->count, FDIV_MOST_EXTRAS) + 1;
    *column = *known;
    column->label_count = 0;
    column->labels = FDIV_NEW(job, const char *, room);
    column->counts[FDIV_P] = FDIV_NEW(job, size_t, 2 * room);
    column->counts[FDIV_Q] = column->counts[FDIV_P] + room;

    const uint64_t *p = counts[FDIV_P].cells + frame->first_bin[line],
                   *q = counts[FDIV_Q].cells + frame->first_bin[line];
    for (size_t i = 0; i < known->label_count; i++)
        add_label(column, known->labels[i], (uint64_t[]){p[i], q[i]});
    uint64_t rows[FDIV_SIDES],
        unnamed[] = {extras[FDIV_P]->unnamed_rows, extras[FDIV_Q]->unnamed_rows};
    size_t at[FDIV_SIDES] = {0}, named = 0;
    for (const char *label; (label = fdiv_extras_next(extras, at, rows));) {
        if (named++ < FDIV_MOST_EXTRAS)
            add_label(column, label, rows);
        for (int side = 0; named > FDIV_MOST_EXTRAS && side < FDIV_SIDES; side++)
            unnamed[side] += rows[side];
    }
    add_label(column, "(other categories)", unnamed);

    if (unnamed[FDIV_P] + unnamed[FDIV_Q] == 0)
        return FDIV_OK;
    return fdiv_note(job,
                     "resolution was lost in column '%s': it has over %d categories that the frame "
                     "lacks, and the rest count as one",
                     known->name, FDIV_MOST_EXTRAS);
}

fdiv_status fdiv_column_from_counts(fdiv_job *job, const fdiv_frame *frame,
                                    const fdiv_counts counts[FDIV_SIDES], size_t line,
                                    const fdiv_units *units, fdiv_binned_column *binned)
{
    if (frame->schema.columns[line].labels) {
        fdiv_column *column = FDIV_NEW(job, fdiv_column, 1);
        FDIV_TRY(count_labels(job, frame, counts, line, column));
        FDIV_TRY(fdiv_binned_new(job, column, units, column->label_count, binned));
        FDIV_TRY(fdiv_binned_append_labels(job, binned));
    } else {
        FDIV_TRY(bin_numbers(job, frame, counts, line, units, binned));
    }
    for (int side = 0; side < FDIV_SIDES; side++)
        binned->missing[side] = (double)counts[side].cells[frame->first_bin[line + 1] - 1];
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

fdiv_status fdiv_directions_from_counts(fdiv_job *job, const fdiv_frame *frame,
                                        const fdiv_counts counts[FDIV_SIDES],
                                        const fdiv_units *units, const fdiv_pair *sample,
                                        fdiv_binned_directions *directions)
{
    const size_t enough_rows = 100;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *of_rows = &sample->units.side[side];
        fdiv_watched *watched = &directions->watched[side];
        *watched = (fdiv_watched){.units = units->side[side]}; /* a row sample stands for all */
        if (of_rows->rows >= fdiv_min(enough_rows, watched->units.rows))
            FDIV_TRY(fdiv_sample_units(job, of_rows, fdiv_rows_to_watch(&watched->units),
                                       &watched->sample));
    }
    directions->count = frame->projection.count;
    directions->set_size = frame->projection.set_size;
    directions->views = FDIV_NEW(job, fdiv_view, frame->projection.count);
    size_t coarse = 0;
    for (size_t s = 0, line = frame->schema.width; s < frame->projection.count; s++, line++) {
        FDIV_TRY(fdiv_view_new(job, frame->bins[line].count, directions->watched,
                               &directions->views[s]));
        fill_histogram(frame, counts, line, &directions->views[s].histogram);
        coarse += is_coarse(&directions->views[s].histogram);
    }
    fdiv_projector projector;
    FDIV_TRY(fdiv_frame_projector(job, frame, FDIV_BINS_RUN, 1, &projector));
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_project(
            job, &projector, 0, &sample->side[side], directions->watched[side].sample.rows,
            locate_run,
            &(locating){frame->bins + frame->schema.width, job->isa, directions->views, side}));
    if (10 * coarse <= frame->projection.count)
        return FDIV_OK;
    return fdiv_note(job,
                     "resolution was lost along %zu of the %zu directions, so the sliced "
                     "divergence may read too low; "
                     "fit the frame on rows from the whole range",
                     coarse, frame->projection.count);
}
