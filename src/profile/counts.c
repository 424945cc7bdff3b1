/* Counting and sampling a batch of rows on a frame, and adding counts. */
#include "profile/profile.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/random.h"
#include "bins/count.h"
#include "data/find_units.h"

#include <stdlib.h>

fdiv_status fdiv_counts_new(fdiv_job *job, const fdiv_frame *frame, fdiv_counts *counts)
{
    *counts = (fdiv_counts){.in_bin = FDIV_NEW(job, uint64_t, frame->bin_count),
                            .unseen = FDIV_NEW(job, fdiv_unseen, frame->schema.width)};
    return FDIV_OK;
}

int fdiv_unseen_order(const void *left, const void *right)
{
    const fdiv_unseen_label *a = left, *b = right;
    uint64_t x = fdiv_hash(a->label), y = fdiv_hash(b->label);
    return x != y ? (x > y) - (x < y) : strcmp(a->label, b->label);
}

const char *fdiv_unseen_next(const fdiv_unseen *lists[FDIV_SIDES], size_t at[FDIV_SIDES],
                             uint64_t rows[FDIV_SIDES])
{
    const fdiv_unseen_label *next[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        next[side] = at[side] < lists[side]->count ? &lists[side]->items[at[side]] : NULL;
    int order = next[0] && next[1] ? fdiv_unseen_order(next[0], next[1]) : 0;
    const char *label = NULL;
    for (int side = 0; side < FDIV_SIDES; side++) {
        bool is_due = next[side] && (side ? order >= 0 : order <= 0);
        rows[side] = is_due ? next[side]->rows : 0;
        label = is_due ? next[side]->label : label;
        at[side] += is_due;
    }
    return label;
}

static fdiv_status add_unseen(fdiv_job *job, const fdiv_unseen *a, const fdiv_unseen *b,
                              fdiv_unseen *sum)
{
    size_t room = fdiv_min(a->count + b->count, FDIV_MOST_UNSEEN), at[FDIV_SIDES] = {0};
    sum->unnamed_rows = a->unnamed_rows + b->unnamed_rows;
    if (room)
        sum->items = FDIV_NEW(job, fdiv_unseen_label, room);
    uint64_t rows[FDIV_SIDES];
    for (const char *label; (label = fdiv_unseen_next((const fdiv_unseen *[]){a, b}, at, rows));) {
        if (sum->count == room) {
            sum->unnamed_rows += rows[0] + rows[1];
            continue;
        }
        char *copy = memcpy(FDIV_NEW(job, char, strlen(label) + 1), label, strlen(label) + 1);
        sum->items[sum->count++] = (fdiv_unseen_label){copy, rows[0] + rows[1]};
    }
    return FDIV_OK;
}

static fdiv_status add_samples(fdiv_job *job, const fdiv_frame *frame, const fdiv_counts *a,
                               const fdiv_counts *b, fdiv_counts *sum)
{
    size_t width = frame->schema.width;
    sum->sampled = fdiv_min(a->sampled + b->sampled, frame->sample_size);
    sum->sample = FDIV_NEW(job, double, width * sum->sampled);
    sum->priorities = FDIV_NEW(job, uint64_t, sum->sampled);
    for (size_t i = 0, j = 0, k = 0; k < sum->sampled; k++) {
        bool from_a = j == b->sampled || (i < a->sampled && a->priorities[i] <= b->priorities[j]);
        const fdiv_counts *from = from_a ? a : b;
        size_t row = from_a ? i++ : j++;
        sum->priorities[k] = from->priorities[row];
        memcpy(sum->sample + k * width, from->sample + row * width, width * sizeof(double));
    }
    return FDIV_OK;
}

fdiv_status fdiv_counts_add(fdiv_job *job, const fdiv_frame *frame, const fdiv_counts *a,
                            const fdiv_counts *b, fdiv_counts *sum)
{
    if (a->rows + b->rows > FDIV_MOST_PROFILE_ROWS)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "a profile holds at most 2^52 rows");
    FDIV_TRY(fdiv_counts_new(job, frame, sum));
    sum->rows = a->rows + b->rows;
    sum->block = fdiv_max(a->block, b->block);
    for (size_t i = 0, bins = frame->bin_count; i < bins; i++)
        sum->in_bin[i] = a->in_bin[i] + (b->narrow ? b->narrow[i] : b->in_bin[i]);
    for (size_t j = 0; j < frame->schema.width; j++)
        FDIV_TRY(add_unseen(job, &a->unseen[j], &b->unseen[j], &sum->unseen[j]));
    return add_samples(job, frame, a, b, sum);
}

/* ---- A batch ------------------------------------------------------------------------------- */

typedef struct {
    const fdiv_frame *frame;
    const fdiv_batch *batch;
    fdiv_projector projector;
    fdiv_tally counts; /* of the worker, in its copy of this struct */
} counting;

static size_t column_of(const fdiv_batch *batch, size_t j)
{
    return batch->columns ? batch->columns[j] : j;
}

static void count_direction(void *context, size_t direction, size_t first, const float *x,
                            size_t count)
{
    const counting *work = context;
    const fdiv_frame *frame = work->frame;
    size_t view = frame->schema.width + direction;
    fdiv_count_floats(&frame->bins[view], frame->projection.map.isa, x, count,
                      fdiv_tally_from(work->counts, frame->first_bin[view], first));
}

static fdiv_status count_tile(fdiv_job *job, void *context, int side, fdiv_rows rows,
                              fdiv_tally counts)
{
    counting work = *(const counting *)context;
    const fdiv_batch *batch = work.batch;
    work.counts = counts;
    (void)side;
    for (size_t j = 0; j < batch->width; j++)
        fdiv_count_rows(&work.frame->bins[column_of(batch, j)], job->isa, batch->table.values[j],
                        rows,
                        fdiv_tally_from(counts, work.frame->first_bin[column_of(batch, j)], 0));
    if (batch->with_directions)
        FDIV_TRY(fdiv_project(job, &work.projector, job->worker, &batch->table, rows,
                              count_direction, &work));
    return fdiv_advance(job, rows.count);
}

/* The table reads an unseen label as missing, so its rows are taken out of that bin. */
static fdiv_status count_unseen(fdiv_job *job, const fdiv_column *found, uint32_t *missing,
                                fdiv_unseen *unseen)
{
    unseen->count = found->label_count;
    unseen->items = FDIV_NEW(job, fdiv_unseen_label, unseen->count);
    for (size_t i = 0; i < unseen->count; i++) {
        unseen->items[i] = (fdiv_unseen_label){found->labels[i], found->counts[FDIV_P][i]};
        *missing -= (uint32_t)unseen->items[i].rows;
    }
    qsort(unseen->items, unseen->count, sizeof *unseen->items, fdiv_unseen_order);
    return FDIV_OK;
}

fdiv_status fdiv_batch_count(fdiv_job *job, const fdiv_frame *frame, const fdiv_sample *sample,
                             const fdiv_options *options, fdiv_batch *batch, fdiv_counts *counts)
{
    fdiv_schema schema = frame->schema;
    schema.width = batch->width;
    schema.columns = FDIV_NEW(job, fdiv_column, batch->width);
    fdiv_column *unseen = FDIV_NEW(job, fdiv_column, batch->width);
    for (size_t j = 0; j < batch->width; j++)
        schema.columns[j] = frame->schema.columns[column_of(batch, j)];
    schema.missing = options->given.missing ? options->missing : schema.missing;
    schema.decimal = options->decimal ? options->decimal : schema.decimal;
    schema.dates = options->dates ? options->dates : schema.dates;
    FDIV_TRY(fdiv_schema_read(job, &schema, sample, "the batch", &batch->table, unseen));
    size_t rows = batch->table.rows;
    *counts = (fdiv_counts){.rows = rows,
                            .block = options->block.rows,
                            .unseen = FDIV_NEW(job, fdiv_unseen, frame->schema.width)};
    if (batch->finds_block && !options->block.rows) {
        fdiv_pair pair = {.width = batch->width,
                          .columns = schema.columns,
                          .side = {batch->table, {.values = batch->table.values}}};
        FDIV_TRY(fdiv_find_units(job, options, FDIV_SEARCH_QUICKLY, &pair));
        counts->block = pair.units.side->largest;
    }

    size_t views = batch->width + (batch->with_directions ? frame->projection.count : 0);
    fdiv_tiling tiling = {
        {rows, 0}, fdiv_max(fdiv_min(32768 / batch->width, 8192) / 256, 1) * 256, {NULL}};
    size_t workers = fdiv_workers(job, fdiv_tile_count(tiling), 2.0 * (double)(views * rows));
    counting work = {.frame = frame, .batch = batch};
    if (batch->with_directions)
        FDIV_TRY(fdiv_projector_new(job, &frame->projection, fdiv_min(frame->tile, rows), workers,
                                    &work.projector));
    fdiv_stage(job, "counting", rows);
    fdiv_tally found[FDIV_SIDES];
    FDIV_TRY(fdiv_count_tiles(job, tiling, workers, frame->bin_count, count_tile, &work, found));
    counts->narrow = found->rows;
    for (size_t j = 0; j < batch->width; j++) {
        size_t column = column_of(batch, j), missing = frame->first_bin[column + 1] - 1;
        if (unseen[j].label_count)
            FDIV_TRY(count_unseen(job, &unseen[j], found->rows + missing, &counts->unseen[column]));
    }
    return FDIV_OK;
}

typedef struct {
    uint64_t priority;
    size_t row;
} candidate;

static int least_priority_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return (a->priority > b->priority) - (a->priority < b->priority);
}

/* A priority hashes the row's position and its values, so duplicates are drawn independently, and
 * so are the first rows of separate tables. */
fdiv_status fdiv_batch_sample(fdiv_job *job, const struct fdiv_profile *profile,
                              const fdiv_table *table, uint64_t first_row, fdiv_counts *counts)
{
    enum { RUN = 1024 };
    size_t k = profile->frame->sample_size, width = profile->frame->schema.width;
    size_t wanted = fdiv_min(k, table->rows), count = 0;
    uint64_t worst =
        k && profile->counts.sampled == k ? profile->counts.priorities[k - 1] : UINT64_MAX;
    candidate *best = FDIV_NEW(job, candidate, fdiv_min(2 * wanted + RUN, table->rows));
    for (size_t first = 0; wanted && first < table->rows; first += RUN) {
        uint64_t hashes[RUN];
        fdiv_rows run = fdiv_rows_from(fdiv_all_rows(table->rows), first, RUN);
        for (size_t i = 0; i < run.count; i++)
            hashes[i] = (first_row + first + i + 1) * 0xd1342543de82ef95U; /* spreads the bits */
        fdiv_hash_rows(table->values, width, run, hashes);
        for (size_t i = 0; i < run.count; i++) {
            best[count] = (candidate){hashes[i], first + i};
            count += hashes[i] <= worst;
        }
        if (count >= 2 * wanted || first + RUN >= table->rows) {
            qsort(best, count, sizeof *best, least_priority_first);
            count = fdiv_min(count, wanted);
            worst = count == wanted ? best[count - 1].priority : worst;
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    counts->sampled = count;
    counts->sample = FDIV_NEW(job, double, count *width);
    counts->priorities = FDIV_NEW(job, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        counts->priorities[i] = best[i].priority;
        for (size_t j = 0; j < width; j++) {
            double x = fdiv_value(table->values[j], best[i].row);
            counts->sample[i * width + j] = isnan(x) ? NAN : x;
        }
    }
    return FDIV_OK;
}
