#include "ingest/ingest.h"

#include "base/text.h"
#include "data/missing.h"
#include "ingest/draft.h"
#include "ingest/near_values.h"
#include "ingest/remarks.h"

#include <math.h>

fdiv_ingest_settings fdiv_ingest_settings_of(const fdiv_options *options)
{
    return (fdiv_ingest_settings){.missing = options->missing,
                                  .decimal = options->decimal,
                                  .dates = options->dates,
                                  .columns = options->columns,
                                  .ignore = options->ignore,
                                  .categorical = options->categorical,
                                  .by = options->by,
                                  .groups = options->groups,
                                  .exact = options->exact};
}

fdiv_status fdiv_draft_add_side(fdiv_job *job, fdiv_draft *draft, const fdiv_sample *sample,
                                const char *label)
{
    if (!sample)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "there is no sample %s", label);
    fdiv_sample *side = &draft->sample[draft->sides++];
    *side = *sample;
    side->label = sample->label ? sample->label : label;
    if (sample->profile)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s is a profile, and this needs rows",
                         side->label);
    if (sample->rows == 0 || sample->width == 0)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has no %s", side->label,
                         sample->rows ? "columns" : "rows");
    return FDIV_OK;
}

/* ---- Reading the columns ------------------------------------------------------------------- */

static bool is_empty(const fdiv_draft *draft, const fdiv_draft_column *column)
{
    for (int side = 0; side < draft->sides; side++)
        for (size_t row = 0; row < draft->sample[side].rows; row++)
            if (!isnan(fdiv_value(column->values[side], row)))
                return false;
    return true;
}

static fdiv_status read_column(fdiv_job *job, fdiv_draft *draft, fdiv_draft_column *column)
{
    column->can_be_chosen = !column->is_chosen;
    if (!column->is_chosen && draft->has_names &&
        (column->reason = fdiv_aside_by_name(column->column.name)))
        return FDIV_OK;
    FDIV_TRY(fdiv_draft_read(job, draft, column));
    if (column->reason || column->column.labels)
        return FDIV_OK;
    if (!is_empty(draft, column))
        return column->is_chosen ? FDIV_OK : fdiv_aside_by_numbers(job, draft, column);
    column->reason = draft->sides == FDIV_SIDES ? "empty on both sides" : "empty";
    column->can_be_chosen = false;
    column->is_kindless = draft->settings->keeps_empty;
    return FDIV_OK;
}

static fdiv_status read_leniently(fdiv_job *job, fdiv_draft *draft, fdiv_draft_column *column)
{
    fdiv_error error = {{0}}, *callers = job->error;
    job->error = &error;
    fdiv_status status = read_column(job, draft, column);
    job->error = callers;
    if (status != FDIV_BAD_INPUT)
        return status == FDIV_OK ? FDIV_OK : FDIV_FAIL(callers, status, "%s", error.message);
    column->failed = true;
    if (!(column->reason = fdiv_arena_copy(&job->arena, error.message)))
        return FDIV_FAIL(callers, FDIV_NO_MEMORY, "out of memory while reading columns");
    return FDIV_OK;
}

static size_t count_compared(const fdiv_draft *draft)
{
    size_t count = 0;
    for (size_t j = 0; j < draft->width; j++)
        count += !draft->columns[j].reason;
    return count;
}

/* Whoever compares nothing but row numbers or dates means to. */
static fdiv_status take_last_resort(fdiv_job *job, fdiv_draft *draft)
{
    const fdiv_draft_column *first = draft->columns, *end = first + draft->width;
    for (const fdiv_draft_column *column = first; column < end; column++)
        if (column->failed)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s", column->reason);
    for (fdiv_draft_column *column = draft->columns; column < end; column++) {
        if (!column->is_last_resort)
            continue;
        if (draft->width > 1)
            FDIV_TRY(fdiv_note(job,
                               "column '%s' looks like %s, but there is nothing else to compare",
                               column->column.name, column->reason));
        column->is_chosen = true;
        column->reason = NULL;
        FDIV_TRY(read_column(job, draft, column));
    }
    draft->in_time_order[FDIV_P] = draft->in_time_order[FDIV_Q] = false;
    if (count_compared(draft) > 0)
        return FDIV_OK;
    return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                     "no column is left to compare: '%s' is set aside (%s)%s%s",
                     fdiv_shorten(first->column.name, 60).text, first->reason,
                     draft->width > 1 ? ", and so are the others" : "",
                     first->can_be_chosen ? "; naming it in `columns` brings it back" : "");
}

static fdiv_status read_columns(fdiv_job *job, fdiv_draft *draft)
{
    for (size_t j = 0; j < draft->width; j++) {
        if (!draft->columns[j].reason)
            FDIV_TRY((draft->settings->is_lenient ? read_leniently
                                                  : read_column)(job, draft, &draft->columns[j]));
        FDIV_TRY(j % 16 == 15 ? fdiv_advance(job, 0) : FDIV_OK);
    }
    return count_compared(draft) > 0 ? FDIV_OK : take_last_resort(job, draft);
}

/* ---- Making the pair ----------------------------------------------------------------------- */

static void append(const fdiv_draft *draft, const fdiv_draft_column *column, fdiv_pair *pair)
{
    static const char *const any_value[] = {FDIV_ANY_VALUE};
    for (int side = 0; side < draft->sides; side++)
        pair->side[side].values[pair->width] = column->values[side];
    fdiv_column *added = &pair->columns[pair->width++];
    *added = column->column;
    if (column->is_kindless)
        *added =
            (fdiv_column){added->name, (const char **)any_value, 1, .position = added->position};
}

static fdiv_status collect(fdiv_job *job, const fdiv_draft *draft, fdiv_pair *pair)
{
    size_t width = draft->width;
    *pair = (fdiv_pair){.columns = FDIV_NEW(job, fdiv_column, width),
                        .ignored = FDIV_NEW(job, fdiv_ignored, width),
                        .given_width = draft->sample[FDIV_P].width,
                        .has_names = draft->has_names};
    if (!pair->columns || !pair->ignored)
        return FDIV_NO_MEMORY;
    for (int side = 0; side < draft->sides; side++)
        FDIV_TRY(fdiv_table_new(job, draft->sample[side].label, draft->sample[side].rows, width,
                                &pair->side[side]));
    const fdiv_draft_column *end = draft->columns + width;
    for (const fdiv_draft_column *column = draft->columns; column < end; column++)
        if (!column->reason)
            append(draft, column, pair);
        else if (!column->is_kindless)
            pair->ignored[pair->ignored_count++] =
                (fdiv_ignored){column->column.name, column->reason, column->failed};
    for (const fdiv_draft_column *column = draft->columns; column < end; column++)
        if (column->is_kindless)
            append(draft, column, pair);
    return FDIV_OK;
}

static fdiv_status finish(fdiv_job *job, fdiv_draft *draft, fdiv_pair *pair)
{
    FDIV_TRY(fdiv_draft_match(job, draft));
    FDIV_TRY(read_columns(job, draft));
    FDIV_TRY(collect(job, draft, pair));
    FDIV_TRY(fdiv_count_missing(job, pair->side, (size_t)draft->sides, pair->width));
    if (draft->sides == FDIV_SIDES) {
        FDIV_TRY(draft->settings->exact ? FDIV_OK : fdiv_merge_near_values(job, pair));
        FDIV_TRY(fdiv_remark_on_pair(job, pair));
    }
    for (int side = 0; side < FDIV_SIDES; side++)
        pair->side[side].in_time_order = draft->in_time_order[side];
    fdiv_pair_set_blocks(pair, 1, 1);
    return FDIV_OK;
}

fdiv_status fdiv_pair_match(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                            fdiv_ingest_settings settings, fdiv_pair *pair)
{
    bool is_split = settings.by.count > 0;
    if (!is_split && settings.groups.count > 0)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`groups` needs `by`, the column they are in");
    if (is_split == (q != NULL))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "give either two samples, or one and `by` to split it into groups");
    fdiv_draft draft = {.settings = &settings};
    FDIV_TRY(fdiv_draft_add_side(job, &draft, p, "P"));
    FDIV_TRY(is_split ? fdiv_draft_split(job, &draft) : fdiv_draft_add_side(job, &draft, q, "Q"));
    return finish(job, &draft, pair);
}

fdiv_status fdiv_pair_of_one(fdiv_job *job, const fdiv_sample *sample, const char *label,
                             fdiv_ingest_settings settings, fdiv_pair *pair)
{
    fdiv_draft draft = {.settings = &settings};
    FDIV_TRY(fdiv_draft_add_side(job, &draft, sample, label));
    FDIV_TRY(finish(job, &draft, pair));
    pair->side[FDIV_Q] = pair->side[FDIV_P];
    fdiv_pair_set_blocks(pair, 1, 1);
    return FDIV_OK;
}
