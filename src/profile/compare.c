#include "profile/compare.h"

#include "base/numeric.h"
#include "data/find_units.h"
#include "data/missing.h"
#include "ingest/sample.h"
#include "ingest/schema.h"
#include "profile/batch.h"
#include "profile/views.h"

bool fdiv_has_profile(const fdiv_sample *p, const fdiv_sample *q)
{
    return (p && p->profile) || (q && q->profile);
}

typedef struct {
    const fdiv_sample *samples[FDIV_SIDES];
    const fdiv_options *options;
    const fdiv_frame *frame;
    size_t *lines;   /* the frame's columns that are compared */
    fdiv_pair *pair; /* those columns, with such rows as each side has: perhaps none */
} matching;

/* The row sample, thinned until dependent rows are about one to a block. */
static fdiv_status kept_rows_of(fdiv_job *job, const matching *work, const fdiv_counts *counts,
                                fdiv_table *table)
{
    size_t width = work->pair->width;
    FDIV_TRY(fdiv_table_new(job, table->label,
                            fdiv_min(counts->kept_count, fdiv_pieces(counts->rows, counts->block)),
                            width, table));
    table->is_drawn = true;
    ptrdiff_t stride = (ptrdiff_t)(work->frame->schema.width * sizeof(double));
    for (size_t j = 0; table->rows && j < width; j++)
        table->values[j] = (fdiv_values){(const char *)(counts->kept->values + work->lines[j]),
                                         stride, FDIV_FLOAT64};
    return fdiv_count_missing(job, table, table->rows > 0, width);
}

/* Fills one side's counts, and its table with such rows as there are. */
static fdiv_status take_side(fdiv_job *job, const matching *work, int side, bool with_directions,
                             fdiv_counts *counts)
{
    fdiv_sample sample = *work->samples[side];
    fdiv_table *table = &work->pair->side[side];
    sample.label = sample.label ? sample.label : side == FDIV_P ? "P" : "Q";
    if (sample.profile) {
        if (!fdiv_frames_agree(work->frame, sample.profile->frame))
            return FDIV_FAIL(
                job->error, FDIV_BAD_INPUT,
                "profiles on different frames cannot be compared: make one `like` the other");
        if ((*counts = sample.profile->counts).rows == 0)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has no rows", sample.label);
        size_t block = work->options->block ? work->options->block : fdiv_max(counts->block, 1);
        counts->block = fdiv_min(block, counts->rows);
        table->label = sample.label;
        FDIV_TRY(kept_rows_of(job, work, counts, table));
        FDIV_TRY(counts->block == 1
                     ? FDIV_OK
                     : fdiv_note(job,
                                 "the rows behind %s depend on their neighbours, so each block of "
                                 "%zu counts as one row; `block` overrides that",
                                 sample.label, counts->block));
    } else {
        fdiv_batch batch = {
            .lines = work->lines, .width = work->pair->width, .with_directions = with_directions};
        FDIV_TRY(fdiv_batch_read(job, work->frame, &sample, work->options, true, &batch));
        FDIV_TRY(fdiv_batch_count(job, work->frame, &batch, counts));
        FDIV_TRY(fdiv_counts_widen(job, work->frame, counts));
        *table = batch.table;
    }
    return FDIV_OK;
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

/* A row sample is already thinned, so only a side's own rows come in blocks. */
static fdiv_status find_sample_units(fdiv_job *job, const matching *work,
                                     const fdiv_counts counts[FDIV_SIDES])
{
    const fdiv_options *options = work->options;
    fdiv_pair *pair = work->pair;
    fdiv_pair_set_blocks(pair, work->samples[FDIV_P]->profile ? 1 : counts[FDIV_P].block,
                         work->samples[FDIV_Q]->profile ? 1 : counts[FDIV_Q].block);
    pair->units.is_series = !options->block && !fdiv_rows_are_independent(&pair->units);
    if (!options->joint || strcmp(options->method, "rank") == 0 || !pair->side[FDIV_P].rows ||
        !pair->side[FDIV_Q].rows)
        return FDIV_OK;
    return fdiv_join_duplicates(job, options, FDIV_SEARCH_THOROUGHLY, pair);
}

fdiv_status fdiv_compare_profiles(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                                  const fdiv_options *options, bool wants_directions,
                                  fdiv_comparison *comparison)
{
    FDIV_TRY(check_options(job, options));
    if (!p || !q)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "a profile needs another sample to be compared with");
    const fdiv_frame *frame = (q->profile ? q : p)->profile->frame;
    fdiv_pair *pair = FDIV_NEW(job, fdiv_pair, 1);
    fdiv_binned_column *columns = FDIV_NEW(job, fdiv_binned_column, frame->schema.width);
    matching work = {{p, q}, options, frame, NULL, pair};
    FDIV_TRY(fdiv_schema_match(job, &frame->schema, q->profile ? FDIV_Q : FDIV_P,
                               q->profile ? p : q, options, &work.lines, pair));
    bool with_directions =
        wants_directions && frame->projection.count && pair->width == frame->schema.width;
    fdiv_counts counts[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(take_side(job, &work, side, with_directions, &counts[side]));
    FDIV_TRY(fdiv_pair_count_labels(job, pair));
    FDIV_TRY(find_sample_units(job, &work, counts));

    const fdiv_table *of_p = &pair->side[FDIV_P], *of_q = &pair->side[FDIV_Q];
    *comparison = (fdiv_comparison){
        .labels = {of_p->label, of_q->label},
        .units = fdiv_units_of_blocks((size_t[]){counts[FDIV_P].rows, counts[FDIV_Q].rows},
                                      (size_t[]){counts[FDIV_P].block, counts[FDIV_Q].block}),
        .columns = columns,
        .ignored = pair->ignored,
        .sample_rows = {of_p->rows, of_q->rows},
        .sample = of_p->rows && of_q->rows ? pair : NULL};
    for (size_t j = 0; j < pair->width; j++)
        FDIV_TRY(fdiv_column_from_counts(job, frame, counts, work.lines[j], &comparison->units,
                                         &columns[j]));
    if (with_directions)
        FDIV_TRY(fdiv_directions_from_counts(job, frame, counts, &comparison->units, pair,
                                             &comparison->directions));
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
