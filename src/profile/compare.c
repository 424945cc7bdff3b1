#include "profile/compare.h"

#include "base/numeric.h"
#include "data/find_units.h"
#include "data/missing.h"
#include "ingest/sample.h"
#include "profile/profile.h"

bool fdiv_has_profile(const fdiv_sample *p, const fdiv_sample *q)
{
    return (p && p->profile) || (q && q->profile);
}

typedef struct {
    const fdiv_options *options;
    const fdiv_frame *frame;
    size_t *columns; /* those of the frame that are compared */
    bool with_directions;
    fdiv_pair *pair; /* those columns, with such rows as each side has: perhaps none */
    fdiv_counts counts[FDIV_SIDES];
    const fdiv_units *units; /* of all the rows that were counted */
} comparing;

/* ---- From counts to binned views ----------------------------------------------------------- */

static const uint64_t *counts_of(const comparing *work, int side, size_t view)
{
    return work->counts[side].in_bin + work->frame->first_bin[view];
}

/* Fills a histogram that has room for the bins of a view with edges. Unlike those that
 * fdiv_view_fill takes, a profile's counts may pass 32 bits. */
static void fill_histogram(const comparing *work, size_t view, fdiv_histogram *histogram)
{
    const fdiv_bins *bins = &work->frame->bins[view];
    const uint64_t *p = counts_of(work, FDIV_P, view), *q = counts_of(work, FDIV_Q, view);
    double per_p = 1 / (double)work->counts[FDIV_P].rows,
           per_q = 1 / (double)work->counts[FDIV_Q].rows;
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

static fdiv_status bin_numbers(fdiv_job *job, const comparing *work, size_t view,
                               fdiv_binned_column *binned)
{
    const fdiv_bins *bins = &work->frame->bins[view];
    FDIV_TRY(
        fdiv_binned_new(job, &work->frame->schema.columns[view], work->units, bins->count, binned));
    fill_histogram(work, view, &binned->histogram);
    bool has_lost_resolution = is_coarse(&binned->histogram);
    const uint64_t *p = counts_of(work, FDIV_P, view), *q = counts_of(work, FDIV_Q, view);
    binned->histogram.count = 0; /* again, without the empty bins and the one for missing */
    for (size_t b = 0; b + 1 < bins->count; b++) {
        fdiv_range range = range_of(bins, b);
        fdiv_binned_append(binned, (fdiv_range[]){range, range}, (double)p[b], (double)q[b]);
    }
    if (!has_lost_resolution)
        return FDIV_OK;
    return fdiv_note(
        job,
        "resolution was lost in column '%s': %.0f %% or more of each side lies in one bin of the "
        "frame, so its divergence may read too low; fit the frame on rows from the whole range",
        binned->column->name, 100 * binned->histogram.quantisation_error);
}

static void add_label(fdiv_column *column, const char *label, const uint64_t rows[FDIV_SIDES])
{
    if (rows[FDIV_P] + rows[FDIV_Q] == 0)
        return;
    for (int side = 0; side < FDIV_SIDES; side++)
        column->counts[side][column->label_count] = rows[side];
    column->labels[column->label_count++] = label;
}

/* An unseen label counts by its name only if neither side can have folded it into its unnamed rows.
 */
static fdiv_status bin_labels(fdiv_job *job, const comparing *work, size_t view,
                              fdiv_binned_column *binned)
{
    fdiv_column *column = FDIV_NEW(job, fdiv_column, 1);
    const fdiv_column *known = &work->frame->schema.columns[view];
    const fdiv_unseen *unseen[] = {&work->counts[FDIV_P].unseen[view],
                                   &work->counts[FDIV_Q].unseen[view]};
    size_t room = known->label_count +
                  fdiv_min(unseen[FDIV_P]->count + unseen[FDIV_Q]->count, FDIV_MOST_UNSEEN) + 1;
    *column = *known;
    column->label_count = 0;
    column->labels = FDIV_NEW(job, const char *, room);
    column->counts[FDIV_P] = FDIV_NEW(job, size_t, 2 * room);
    column->counts[FDIV_Q] = column->counts[FDIV_P] + room;

    const uint64_t *p = counts_of(work, FDIV_P, view), *q = counts_of(work, FDIV_Q, view);
    for (size_t i = 0; i < known->label_count; i++)
        add_label(column, known->labels[i], (uint64_t[]){p[i], q[i]});
    uint64_t rows[FDIV_SIDES],
        unnamed[] = {unseen[FDIV_P]->unnamed_rows, unseen[FDIV_Q]->unnamed_rows};
    size_t at[FDIV_SIDES] = {0}, named = 0;
    for (const char *label; (label = fdiv_unseen_next(unseen, at, rows));) {
        if (named++ < FDIV_MOST_UNSEEN)
            add_label(column, label, rows);
        for (int side = 0; named > FDIV_MOST_UNSEEN && side < FDIV_SIDES; side++)
            unnamed[side] += rows[side];
    }
    add_label(column, "(other categories)", unnamed);
    FDIV_TRY(fdiv_binned_new(job, column, work->units, column->label_count, binned));
    FDIV_TRY(fdiv_binned_append_labels(job, NULL, binned));
    if (unnamed[FDIV_P] + unnamed[FDIV_Q] == 0)
        return FDIV_OK;
    return fdiv_note(job,
                     "resolution was lost in column '%s': it has over %d categories that the frame "
                     "lacks, and the rest count as one",
                     known->name, FDIV_MOST_UNSEEN);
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

/* Influences come from some of the rows at hand, of which a side may have none. */
static fdiv_status bin_directions(fdiv_job *job, const comparing *work, fdiv_views *directions)
{
    const fdiv_frame *frame = work->frame;
    const size_t enough_rows = 100;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *of_rows = &work->pair->units.side[side]; /* they stand for all */
        if (of_rows->rows >= fdiv_min(enough_rows, work->units->side[side].rows))
            FDIV_TRY(fdiv_sample_units(job, of_rows,
                                       fdiv_influence_sample_size(&work->units->side[side]),
                                       &directions->sample[side]));
    }
    directions->count = frame->projection.count;
    directions->set_size = frame->projection.set_size;
    directions->views = FDIV_NEW(job, fdiv_view, frame->projection.count);
    size_t coarse = 0;
    for (size_t s = 0, view = frame->schema.width; s < frame->projection.count; s++, view++) {
        FDIV_TRY(
            fdiv_view_new(job, frame->bins[view].count, directions->sample, &directions->views[s]));
        fill_histogram(work, view, &directions->views[s].histogram);
        coarse += is_coarse(&directions->views[s].histogram);
    }
    fdiv_projector projector;
    FDIV_TRY(fdiv_projector_new(job, &frame->projection, frame->tile, 1, &projector));
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_project(
            job, &projector, 0, &work->pair->side[side], directions->sample[side].rows, locate_run,
            &(locating){frame->bins + frame->schema.width, job->isa, directions->views, side}));
    if (10 * coarse <= frame->projection.count)
        return FDIV_OK;
    return fdiv_note(job,
                     "resolution was lost along %zu of the %zu directions, so the sliced "
                     "divergence may read too low; fit the frame on rows from the whole range",
                     coarse, frame->projection.count);
}

/* ---- The two sides ------------------------------------------------------------------------- */

static fdiv_status take_rows(fdiv_job *job, comparing *work, int side, const fdiv_sample *sample)
{
    fdiv_counts *counts = &work->counts[side];
    fdiv_batch batch = {work->columns, work->pair->width, work->with_directions,
                        .finds_block = true};
    FDIV_TRY(fdiv_batch_count(job, work->frame, sample, work->options, &batch, counts));
    work->pair->side[side] = batch.table;
    counts->in_bin = FDIV_NEW(job, uint64_t, work->frame->bin_count);
    for (size_t i = 0, bins = work->frame->bin_count; i < bins; i++)
        counts->in_bin[i] = counts->narrow[i];
    return FDIV_OK;
}

/* The side's table is the row sample, thinned until dependent rows are about one to a block. */
static fdiv_status take_profile(fdiv_job *job, comparing *work, int side, const fdiv_sample *sample)
{
    fdiv_counts *counts = &work->counts[side];
    fdiv_table *table = &work->pair->side[side];
    if (!fdiv_frames_agree(work->frame, sample->profile->frame))
        return FDIV_FAIL(
            job->error, FDIV_BAD_INPUT,
            "profiles on different frames cannot be compared: make one `like` the other");
    if ((*counts = sample->profile->counts).rows == 0)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has no rows", sample->label);
    size_t block =
        work->options->block.rows ? work->options->block.rows : fdiv_max(counts->block, 1);
    counts->block = fdiv_min(block, counts->rows);
    size_t width = work->pair->width,
           rows = fdiv_min(counts->sampled, fdiv_pieces(counts->rows, counts->block));
    FDIV_TRY(fdiv_table_new(job, sample->label, rows, width, table));
    table->is_drawn = true;
    ptrdiff_t stride = (ptrdiff_t)(work->frame->schema.width * sizeof(double));
    for (size_t j = 0; rows && j < width; j++)
        table->values[j] =
            (fdiv_values){(const char *)(counts->sample + work->columns[j]), stride, FDIV_FLOAT64};
    if (counts->block > 1)
        FDIV_TRY(fdiv_note(job,
                           "the rows behind %s depend on their neighbours, so each block of "
                           "%zu counts as one row; `block` overrides that",
                           sample->label, counts->block));
    return fdiv_count_missing(job, table, rows > 0, width);
}

static fdiv_status check_options(fdiv_job *job, const fdiv_options *options)
{
    const char *name = options->exact                                ? "exact"
                       : options->curve || options->given.half_width ? "curve"
                       : options->by.count                           ? "by"
                       : options->own_directions.values              ? "directions"
                                                                     : NULL;
    return name ? FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                            "`%s` needs rows, and a profile has only counts", name)
                : FDIV_OK;
}

fdiv_status fdiv_compare_profiles(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                                  const fdiv_options *options, fdiv_comparison_settings settings,
                                  fdiv_comparison *comparison)
{
    FDIV_TRY(check_options(job, options));
    if (!p || !q)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "a profile needs another sample to be compared with");
    const fdiv_frame *frame = (q->profile ? q : p)->profile->frame;
    fdiv_pair *pair = FDIV_NEW(job, fdiv_pair, 1);
    fdiv_binned_column *columns = FDIV_NEW(job, fdiv_binned_column, frame->schema.width);
    comparing work = {options, frame, .pair = pair, .units = &comparison->units};
    const fdiv_counts *counts = work.counts;
    FDIV_TRY(fdiv_schema_match(job, &frame->schema, q->profile ? FDIV_Q : FDIV_P,
                               q->profile ? p : q, options, &work.columns, pair));
    work.with_directions =
        settings.wants_directions && frame->projection.count && pair->width == frame->schema.width;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_sample sample = side == FDIV_P ? *p : *q;
        sample.label = sample.label ? sample.label : side == FDIV_P ? "P" : "Q";
        FDIV_TRY((sample.profile ? take_profile : take_rows)(job, &work, side, &sample));
    }
    FDIV_TRY(fdiv_pair_count_labels(job, pair));
    /* A row sample is already thinned, so only a side's own rows come in blocks. */
    fdiv_pair_set_blocks(pair, p->profile ? 1 : counts[FDIV_P].block,
                         q->profile ? 1 : counts[FDIV_Q].block);
    pair->units.is_series = !options->block.rows && !fdiv_rows_are_independent(&pair->units);
    const fdiv_table *of_p = &pair->side[FDIV_P], *of_q = &pair->side[FDIV_Q];
    if (settings.finds_duplicates && of_p->rows && of_q->rows)
        FDIV_TRY(fdiv_find_units(job, options, FDIV_SEARCH_THOROUGHLY, pair));

    *comparison = (fdiv_comparison){
        .labels = {of_p->label, of_q->label},
        .units = fdiv_units_of_blocks((size_t[]){counts[FDIV_P].rows, counts[FDIV_Q].rows},
                                      (size_t[]){counts[FDIV_P].block, counts[FDIV_Q].block}),
        .columns = columns,
        .ignored = pair->ignored,
        .sample_rows = {of_p->rows, of_q->rows},
        .sample = of_p->rows && of_q->rows ? pair : NULL};
    for (size_t j = 0; j < pair->width; j++) {
        size_t view = work.columns[j];
        FDIV_TRY((frame->schema.columns[view].labels ? bin_labels : bin_numbers)(job, &work, view,
                                                                                 &columns[j]));
        for (int side = 0; side < FDIV_SIDES; side++)
            columns[j].missing[side] = (double)counts[side].in_bin[frame->first_bin[view + 1] - 1];
    }
    if (work.with_directions)
        FDIV_TRY(bin_directions(job, &work, &comparison->directions));
    for (size_t j = pair->width; j-- > 0;) {
        size_t before = pair->width;
        FDIV_TRY(fdiv_schema_review(job, pair, j, columns[j].histogram.count == 0));
        if (pair->width < before)
            memmove(columns + j, columns + j + 1, (pair->width - j) * sizeof *columns);
    }
    comparison->width = pair->width;
    comparison->ignored_count = pair->ignored_count;
    return FDIV_OK;
}
