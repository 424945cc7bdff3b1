#include "profile/views.h"

#include "base/numeric.h"

/* Fills the cells of a line with edges, and their blur. */
static void fill_cells(const fdiv_frame *frame, const fdiv_counts counts[FDIV_SIDES], size_t line,
                       fdiv_histogram *cells)
{
    const fdiv_bins *bins = &frame->bins[line];
    const uint64_t *p = counts[FDIV_P].cells + frame->first_bin[line],
                   *q = counts[FDIV_Q].cells + frame->first_bin[line];
    double per_p = 1 / (double)counts[FDIV_P].rows, per_q = 1 / (double)counts[FDIV_Q].rows;
    int64_t p_rows = 0, q_rows = 0;
    cells->count = bins->count;
    for (size_t c = 0; c < cells->count; c++) {
        cells->before[FDIV_P][c + 1] = (double)(p_rows += (int64_t)p[c]);
        cells->before[FDIV_Q][c + 1] = (double)(q_rows += (int64_t)q[c]);
        double p_share = (double)(int64_t)p[c] * per_p, q_share = (double)(int64_t)q[c] * per_q;
        if (p_share > cells->quantisation_error && q_share > cells->quantisation_error &&
            !bins->is_atom[c] && c + 1 < bins->count)
            cells->quantisation_error = fmin(p_share, q_share);
    }
}

/* Whether one cell holds so much of both sides that a difference could hide in it. */
static bool is_coarse(const fdiv_histogram *cells)
{
    double fewest = fmin(fdiv_histogram_rows(cells, FDIV_P), fdiv_histogram_rows(cells, FDIV_Q));
    return cells->quantisation_error > 0.02 && cells->quantisation_error * fewest > 10;
}

static fdiv_status view_numbers(fdiv_job *job, const fdiv_frame *frame,
                                const fdiv_counts counts[FDIV_SIDES], size_t line,
                                fdiv_counted_column *view)
{
    const fdiv_bins *bins = &frame->bins[line];
    size_t cells = bins->count;
    uint32_t *numbers = FDIV_NEW(job, uint32_t, cells);
    if (!numbers || !(view->values = FDIV_NEW(job, fdiv_range, cells)))
        return FDIV_NO_MEMORY;
    FDIV_TRY(fdiv_histogram_new(job, cells, &view->cells));
    fill_cells(frame, counts, line, &view->cells);
    fdiv_histogram_drop_empty(&view->cells, numbers);
    for (size_t c = 0; c < cells; c++) { /* the last cell with a number is the one that has rows */
        double low = bins->edges[c ? c - 1 : 0],
               high = c == bins->edge_count ? low : bins->edges[c];
        if (bins->is_atom[c])
            low = high = ceil(low) < high && high - low < 1 ? ceil(low) : low / 2 + high / 2;
        view->values[numbers[c]] = (fdiv_range){low, high};
    }
    if (!is_coarse(&view->cells))
        return FDIV_OK;
    return fdiv_note(
        job,
        "resolution was lost in column '%s': %.0f %% or more of each side lies in one cell of the "
        "frame, "
        "so its divergence may read too low; fit the frame on rows from the whole range",
        frame->schema.columns[line].name, 100 * view->cells.quantisation_error);
}

static void add_label(fdiv_column *column, fdiv_histogram *cells, const char *label,
                      const uint64_t rows[FDIV_SIDES])
{
    if (rows[FDIV_P] + rows[FDIV_Q] == 0)
        return;
    for (int side = 0; side < FDIV_SIDES; side++)
        column->counts[side][column->label_count] = rows[side];
    column->labels[column->label_count++] = label;
    fdiv_histogram_append(cells, (double)rows[FDIV_P], (double)rows[FDIV_Q]);
}

/* An extra counts by its name only if neither side can have folded it into its unnamed rows. */
static fdiv_status view_labels(fdiv_job *job, const fdiv_frame *frame,
                               const fdiv_counts counts[FDIV_SIDES], size_t line,
                               fdiv_column *column, fdiv_histogram *cells)
{
    const fdiv_column *known = &frame->schema.columns[line];
    const fdiv_extras *extras[] = {&counts[FDIV_P].extras[line], &counts[FDIV_Q].extras[line]};
    size_t room = known->label_count +
                  fdiv_min(extras[FDIV_P]->count + extras[FDIV_Q]->count, FDIV_MOST_EXTRAS) + 1;
    column->label_count = 0;
    if (!(column->labels = FDIV_NEW(job, const char *, room)) ||
        !(column->counts[FDIV_P] = FDIV_NEW(job, size_t, 2 * room)))
        return FDIV_NO_MEMORY;
    column->counts[FDIV_Q] = column->counts[FDIV_P] + room;
    FDIV_TRY(fdiv_histogram_new(job, room + 1, cells));
    const uint64_t *p = counts[FDIV_P].cells + frame->first_bin[line],
                   *q = counts[FDIV_Q].cells + frame->first_bin[line];
    for (size_t i = 0; i < known->label_count; i++)
        add_label(column, cells, known->labels[i], (uint64_t[]){p[i], q[i]});
    uint64_t rows[FDIV_SIDES],
        unnamed[] = {extras[FDIV_P]->unnamed_rows, extras[FDIV_Q]->unnamed_rows};
    size_t at[FDIV_SIDES] = {0}, named = 0;
    for (const char *label; (label = fdiv_extras_next(extras, at, rows));) {
        if (named++ < FDIV_MOST_EXTRAS)
            add_label(column, cells, label, rows);
        for (int side = 0; named > FDIV_MOST_EXTRAS && side < FDIV_SIDES; side++)
            unnamed[side] += rows[side];
    }
    add_label(column, cells, "(other categories)", unnamed);
    fdiv_histogram_append(cells, (double)p[known->label_count], (double)q[known->label_count]);
    if (unnamed[FDIV_P] + unnamed[FDIV_Q] == 0)
        return FDIV_OK;
    return fdiv_note(job,
                     "resolution was lost in column '%s': it has over %d categories that the frame "
                     "lacks, and the rest count as one",
                     known->name, FDIV_MOST_EXTRAS);
}

fdiv_status fdiv_columns_from_counts(fdiv_job *job, const fdiv_frame *frame,
                                     const fdiv_counts counts[FDIV_SIDES], const size_t *lines,
                                     fdiv_pair *pair, fdiv_counted *counted)
{
    if (!(counted->columns = FDIV_NEW(job, fdiv_counted_column, pair->width)))
        return FDIV_NO_MEMORY;

    for (size_t j = 0; j < pair->width; j++)
        FDIV_TRY(pair->columns[j].labels
                     ? view_labels(job, frame, counts, lines[j], &pair->columns[j],
                                   &counted->columns[j].cells)
                     : view_numbers(job, frame, counts, lines[j], &counted->columns[j]));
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
                            work->views[direction].cell_of[work->side] + first);
}

fdiv_status fdiv_directions_from_counts(fdiv_job *job, const fdiv_frame *frame,
                                        const fdiv_counts counts[FDIV_SIDES], const fdiv_pair *pair,
                                        fdiv_counted *counted)
{
    const size_t enough_rows = 100;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *of_rows = &counted->rows.units.side[side];
        fdiv_watched *watched = &counted->watched[side];
        *watched =
            (fdiv_watched){.units = pair->units.side[side]}; /* a row sample stands for all */
        if (of_rows->rows >= fdiv_min(enough_rows, watched->units.rows))
            FDIV_TRY(fdiv_sample_units(job, of_rows, fdiv_rows_to_watch(&watched->units),
                                       &watched->sample));
    }
    counted->slices = frame->projection.count;
    counted->set_size = frame->projection.set_size;
    if (!(counted->directions = FDIV_NEW(job, fdiv_view, frame->projection.count)))
        return FDIV_NO_MEMORY;
    size_t coarse = 0;
    for (size_t s = 0, line = frame->schema.width; s < frame->projection.count; s++, line++) {
        FDIV_TRY(
            fdiv_view_new(job, frame->bins[line].count, counted->watched, &counted->directions[s]));
        fill_cells(frame, counts, line, &counted->directions[s].cells);
        coarse += is_coarse(&counted->directions[s].cells);
    }
    fdiv_projector projector;
    FDIV_TRY(fdiv_frame_projector(job, frame, FDIV_BINS_RUN, 1, &projector));
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_project(
            job, &projector, 0, &counted->rows.side[side], counted->watched[side].sample.rows,
            locate_run,
            &(locating){frame->bins + frame->schema.width, job->isa, counted->directions, side}));
    if (10 * coarse <= frame->projection.count)
        return FDIV_OK;
    return fdiv_note(job,
                     "resolution was lost along %zu of the %zu directions, so the sliced "
                     "divergence may read too low; "
                     "fit the frame on rows from the whole range",
                     coarse, frame->projection.count);
}
