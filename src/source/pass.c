#include "source/pass.h"

#include "base/numeric.h"
#include "jobs/profile.h"
#include "profile/profile.h"
#include "source/spool.h"

void fdiv_pass_free(fdiv_pass *pass)
{
    if (pass->spool)
        (void)fclose(pass->spool);
    fdiv_collector_free(&pass->rows);
    fdiv_arena_free(&pass->notes.arena);
    fdiv_sample_free(pass->profile);
}

static fdiv_status advance(fdiv_pass *pass, double share)
{
    size_t before = pass->work_done;
    if (share > 0)
        pass->work_done = fdiv_max(before, (size_t)(fmin(share, 1) * FDIV_PASS_WORK));
    if (pass->is_given_up && *pass->is_given_up)
        return FDIV_FAIL(pass->job.error, FDIV_CANCELLED, "cancelled while reading");
    return fdiv_advance(pass->caller, pass->work_done - before);
}

void fdiv_pass_expect(fdiv_pass *pass, uint64_t rows)
{
    pass->expected = rows;
}

/* ---- Batches of even length ---------------------------------------------------------------- */

static fdiv_status count(fdiv_pass *pass, const fdiv_sample *more)
{
    fdiv_sample *sum = NULL;
    FDIV_TRY(
        fdiv_profile_count(&pass->job, pass->options, pass->profile, more, pass->counted, &sum));
    fdiv_sample_free(pass->profile);
    pass->profile = sum;
    pass->counted += more->rows;
    return FDIV_OK;
}

static fdiv_status flush(fdiv_pass *pass)
{
    const fdiv_sample *batch = &pass->rows.sample;
    if (batch->rows > 0)
        FDIV_TRY(pass->stage == FDIV_COUNTING ? count(pass, batch)
                                              : fdiv_spool_write(&pass->job, &pass->spool, batch));
    fdiv_collector_empty(&pass->rows);
    return advance(pass, 0);
}

/* A batch is as long as a head: the first must hold the head, which decides how rows are grouped,
 * and each costs as much as adding two profiles. */
static fdiv_status rebatch(fdiv_pass *pass, const fdiv_sample *batch)
{
    fdiv_collector *next = &pass->rows;
    fdiv_rows all = fdiv_all_rows(batch->rows);
    FDIV_TRY(fdiv_collect(&pass->job, next, batch, fdiv_all_rows(0)));
    size_t most = fdiv_head_rows(next->sample.width);
    if (pass->stage == FDIV_COUNTING && next->sample.rows == 0 &&
        next->sample.width == batch->width && (batch->rows >= most || batch->chain_length))
        return count(pass, batch);
    for (size_t first = 0; first < batch->rows;) {
        fdiv_rows rows = fdiv_rows_from(all, first, most - fdiv_min(next->sample.rows, most));
        FDIV_TRY(fdiv_collect(&pass->job, next, batch, rows));
        first += rows.count;
        if (next->sample.rows >= most || next->word_size > FDIV_MOST_WORD_BYTES)
            FDIV_TRY(flush(pass));
    }
    return FDIV_OK;
}

/* ---- The first pass ------------------------------------------------------------------------ */

static bool has_same_names(const fdiv_sample *a, const fdiv_sample *b)
{
    for (size_t j = 0; a->width == b->width && j < a->width; j++) {
        const char *one = a->columns[j].name, *other = b->columns[j].name;
        if (one && other ? strcmp(one, other) != 0 : one != other)
            return false;
    }
    return a->width == b->width;
}

static fdiv_status scout(fdiv_pass *pass, const fdiv_sample *batch)
{
    /* Another source's columns are matched with the frame's only when they are counted. */
    if (pass->seen == 0 && pass->scouts->seen > 0)
        pass->is_unlike_scouts = !has_same_names(&pass->scouts->head.sample, batch);
    FDIV_TRY(pass->is_unlike_scouts ? FDIV_OK : fdiv_scouts_take(&pass->job, pass->scouts, batch));
    if (!pass->source.is_one_shot) /* so that each batch of the second pass has all the columns */
        return fdiv_collect(&pass->job, &pass->rows, batch, fdiv_all_rows(0));
    if (!batch->chain_length)
        return rebatch(pass, batch);
    pass->rows.sample.chain_length = batch->chain_length;
    return fdiv_collect(&pass->job, &pass->rows, batch, fdiv_all_rows(batch->rows));
}

static size_t filled_width(const fdiv_sample *sample)
{
    size_t width = 0;
    for (size_t j = 0; j < sample->width; j++)
        width += fdiv_has_cells(&sample->columns[j]);
    return width;
}

/* A table is held anyway where its profile would be larger than its rows, or cannot be made. */
static bool may_hold(const fdiv_pass *pass, const fdiv_sample *batch, double rows)
{
    enum { CELLS_OF_A_PROFILED_COLUMN = 2048, BYTES_OF_TEXT_FOR_A_CELL = 2 };
    size_t width = filled_width(batch);
    double cells =
        fmax(rows * (double)width, (double)pass->rows.word_size / BYTES_OF_TEXT_FOR_A_CELL);
    return cells <= (double)pass->most_cells || rows <= CELLS_OF_A_PROFILED_COLUMN ||
           batch->chain_length ||
           (width > FDIV_MOST_PROFILE_COLUMNS && !pass->options->columns.count);
}

static fdiv_status check_memory(fdiv_pass *pass, const fdiv_sample *batch, double rows)
{
    const char *way_out = "estimate with `method` rank or sliced, test and report read tables of "
                          "any length in batches (without `by`, `exact`, `curve` or `hold`), "
                          "and a profile with a row `sample` serves the other methods";
    const double small = 16e6;
    double bytes = 0;
    for (const fdiv_given_column *at = batch->columns; at < batch->columns + batch->width; at++)
        bytes += fdiv_has_cells(at) ? rows * (double)fdiv_size_of(at->values.type) : 0;
    if (rows > FDIV_MOST_ROWS)
        return FDIV_FAIL(pass->job.error, FDIV_BAD_INPUT,
                         "%s has more rows than the limit of %d; %s", batch->label, FDIV_MOST_ROWS,
                         way_out);
    if (bytes > small && !pass->memory)
        pass->memory = fdiv_memory_at_hand();
    if (bytes > small && bytes > pass->memory)
        return FDIV_FAIL(pass->job.error, FDIV_BAD_INPUT,
                         "%s needs about %.3g GB, more than the %.3g GB of memory at hand; %s",
                         batch->label, bytes / 1e9, pass->memory / 1e9, way_out);
    return FDIV_OK;
}

static fdiv_status hold(fdiv_pass *pass, const fdiv_sample *batch)
{
    const double margin = 1.5; /* of an estimate: a file's later rows may be longer */
    double rows = fmax((double)(pass->seen + batch->rows), (double)pass->expected / margin);
    if (may_hold(pass, batch, rows)) {
        FDIV_TRY(check_memory(pass, batch, fmax(rows, (double)pass->expected)));
        if (!pass->rows.room)
            pass->rows.room = pass->expected;
        pass->rows.sample.chain_length = batch->chain_length;
        return fdiv_collect(&pass->job, &pass->rows, batch, fdiv_all_rows(batch->rows));
    }
    fdiv_collector held = pass->rows;
    pass->rows = (fdiv_collector){0};
    pass->stage = FDIV_SCOUTING;
    fdiv_status status = held.sample.rows ? scout(pass, &held.sample) : FDIV_OK;
    fdiv_collector_free(&held);
    return status == FDIV_OK ? scout(pass, batch) : status;
}

/* ---- What a source calls ------------------------------------------------------------------- */

static fdiv_status add_profile(fdiv_pass *pass, const fdiv_sample *profile)
{
    if (pass->stage == FDIV_COUNTING)
        return count(pass, profile);
    if (pass->profile || pass->seen)
        return FDIV_FAIL(pass->job.error, FDIV_BAD_INPUT, "%s has more than a profile",
                         pass->source.label);
    return fdiv_profile_count(&pass->job, pass->options, profile, &(fdiv_sample){0}, 0,
                              &pass->profile);
}

static fdiv_status check_batch(fdiv_pass *pass, const fdiv_sample *batch)
{
    const char *fault = !batch                ? "a batch is NULL"
                        : batch->weights.data ? "a batch cannot have weights apart from its columns"
                        : batch->rows == 0    ? NULL
                        : pass->profile && pass->stage != FDIV_COUNTING
                            ? "rows cannot follow a profile"
                        : pass->seen && (batch->chain_length || pass->rows.sample.chain_length)
                            ? "chains must come in one batch"
                            : NULL;
    return fault ? FDIV_FAIL(pass->job.error, FDIV_BAD_INPUT, "%s: %s", pass->source.label, fault)
                 : FDIV_OK;
}

fdiv_status fdiv_pass_add(fdiv_pass *pass, const fdiv_sample *batch)
{
    FDIV_TRY(check_batch(pass, batch));
    for (size_t i = 0; i < batch->notes.count; i++)
        FDIV_TRY(fdiv_sample_add_note(&pass->notes, batch->notes.items[i], pass->job.error));
    if (batch->profile)
        return add_profile(pass, batch);
    if (batch->rows == 0) /* which may tell the width of rows that are expected */
        return pass->stage == FDIV_HOLDING && !pass->seen &&
                       may_hold(pass, batch, (double)pass->expected)
                   ? check_memory(pass, batch, (double)pass->expected)
                   : FDIV_OK;
    fdiv_sample placed;
    fdiv_line_start start = {0, pass->seen + 1};
    FDIV_TRY(fdiv_sample_check(batch, pass->source.label, &placed, pass->job.error));
    placed.label = pass->source.label;
    if (placed.line_start_count == 0) {
        placed.line_starts = &start;
        placed.line_start_count = 1;
    }
    FDIV_TRY((pass->stage == FDIV_HOLDING    ? hold
              : pass->stage == FDIV_SCOUTING ? scout
                                             : rebatch)(pass, &placed));
    pass->seen += batch->rows;
    return advance(pass, pass->expected ? (double)pass->seen / (double)pass->expected : 0);
}

const fdiv_sample *fdiv_pass_profile(const fdiv_pass *pass)
{
    return pass->stage == FDIV_COUNTING ? pass->profile : NULL;
}

fdiv_status fdiv_pass_rows(fdiv_pass *pass, uint64_t rows, size_t width, const uint64_t **wanted,
                           size_t *count, fdiv_error *error)
{
    if (!pass->source.is_partitioned || pass->stage != FDIV_SCOUTING || pass->seen)
        return FDIV_FAIL(error, FDIV_BAD_INPUT,
                         "only the first pass over a partitioned source can leave rows out");
    fdiv_job job = pass->job;
    job.error = error;
    FDIV_TRY(fdiv_scouts_list(&job, pass->scouts, rows, width, count));
    *wanted = pass->scouts->positions;
    return FDIV_OK;
}

/* ---- Running ------------------------------------------------------------------------------- */

static fdiv_status read_source(fdiv_pass *pass)
{
    if (!pass->was_read || !pass->source.is_one_shot) {
        pass->seen = 0;
        FDIV_TRY(pass->source.read(pass->source.context, pass, pass->job.error));
    } else if (pass->spool) {
        pass->seen = 0;
        FDIV_TRY(fdiv_spool_replay(&pass->job, pass->spool, pass));
    }
    bool gave_profile = pass->stage == FDIV_COUNTING ? pass->profile->profile->counts.rows > 0
                                                     : pass->profile != NULL;
    if (pass->seen == 0 && !gave_profile && !pass->may_be_empty)
        return FDIV_FAIL(pass->job.error, FDIV_BAD_INPUT, "%s has no rows%s", pass->source.label,
                         pass->was_read ? " when it is read a second time" : "");
    pass->was_read = true;
    /* The rows of a short source that can be read only once stay where they are. */
    return pass->stage == FDIV_COUNTING || pass->spool ? flush(pass) : FDIV_OK;
}

fdiv_status fdiv_pass_run(fdiv_job *job, size_t threads, fdiv_pass *pass)
{
    pass->caller = job;
    pass->shared = (fdiv_shared_state){.stage = "reading"};
    pass->job = fdiv_job_apart(job);
    pass->job.shared = &pass->shared;
    pass->job.threads = threads;
    pass->work_done = 0;
    pass->fields = (fdiv_arrow_fields){0};
    fdiv_status status = read_source(pass);
    fdiv_job_free(&pass->job);
    return status == FDIV_OK ? advance(pass, 1) : status;
}
