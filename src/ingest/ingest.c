#include "ingest/ingest.h"

#include "base/numeric.h"
#include "data/missing.h"
#include "ingest/internal.h"
#include "ingest/matcher.h"
#include "ingest/near_values.h"

typedef struct {
    const fdiv_ingest_settings *settings;
    int sides;                      /* 1 or 2 */
    fdiv_sample sample[FDIV_SIDES]; /* shallow copies, which all have a label */
    fdiv_sample head[FDIV_SIDES];   /* likewise; the sample itself where it has no head */
    bool has_heads;
    fdiv_matches matches;
    fdiv_pair *pair;
    fdiv_checked_column **last_checked;
} builder;

/* ---- One column ---------------------------------------------------------------------------- */

static fdiv_column_reader reader_of(fdiv_job *job, const builder *self, const fdiv_match *match,
                                    const fdiv_sample *samples)
{
    fdiv_column_reader reader = {
        .job = job,
        .settings = self->settings,
        .type = match->is_categorical ? FDIV_READ_CATEGORIES : FDIV_READ_INFERRED,
        .is_chosen = match->is_chosen,
        .is_lenient = self->settings->is_lenient,
        .sides = self->sides,
        .column = {.name = match->name, .position = match->position[self->matches.widest]}};
    for (int side = 0; side < self->sides; side++) {
        reader.side[side].sample = &samples[side];
        reader.side[side].given = &samples[side].columns[match->position[side]];
    }
    return reader;
}

static bool is_empty(const fdiv_column_reader *reader)
{
    for (const fdiv_reader_side *side = reader->side; side < reader->side + reader->sides; side++)
        for (size_t row = 0; row < side->sample->rows; row++)
            if (!isnan(fdiv_value(side->values, row)))
                return false;
    return true;
}

/* A timestamp shows in the numbers as they stand, and a large key only once they are exact. */
static fdiv_status judge_numbers(fdiv_column_reader *reader, bool has_names)
{
    FDIV_TRY(reader->is_chosen ? FDIV_OK : fdiv_identifier_by_numbers(reader, has_names));
    if (reader->cause || reader->settings->keeps_origin)
        return FDIV_OK;
    FDIV_TRY(fdiv_choose_origins(reader));
    return reader->is_chosen || reader->column.origins.count == 0
               ? FDIV_OK
               : fdiv_identifier_by_numbers(reader, has_names);
}

/* Reads the column, unless it finds a cause to ignore the column. */
static fdiv_status read_or_ignore(fdiv_column_reader *reader, bool has_names)
{
    if (!reader->is_chosen && has_names &&
        (reader->cause = fdiv_identifier_by_name(reader->column.name)))
        return FDIV_OK;
    FDIV_TRY(fdiv_read_column(reader));
    if (reader->cause || reader->column.labels)
        return FDIV_OK;
    if (!is_empty(reader))
        return judge_numbers(reader, has_names);
    reader->cause = reader->sides == FDIV_SIDES ? FDIV_IGNORED_EMPTY_ON_BOTH : FDIV_IGNORED_EMPTY;
    return FDIV_OK;
}

/* Appends the column to the pair, or gives the match its cause. */
static fdiv_status take_column(fdiv_job *job, const builder *self, fdiv_match *match,
                               fdiv_summary summaries[FDIV_SIDES])
{
    fdiv_pair *pair = self->pair;
    fdiv_column_reader reader = reader_of(job, self, match, self->sample);
    for (int side = 0; side < self->sides; side++)
        reader.side[side].summary = &summaries[side];
    FDIV_TRY(read_or_ignore(&reader, pair->has_names));
    bool is_open = !reader.cause || (reader.counts_rows && !self->settings->by.count);
    if (self->has_heads && is_open && !reader.is_chosen && !reader.column.labels) {
        /* Counting shows only in consecutive rows. For all else the subsample knows better. */
        fdiv_column_reader head = reader_of(job, self, match, self->head);
        head.is_lenient = true;
        FDIV_TRY(fdiv_read_column(&head));
        FDIV_TRY(head.column.labels ? FDIV_OK
                                    : fdiv_read_from_origins(&head, reader.column.origins));
        if (!head.cause && !head.column.labels)
            FDIV_TRY(fdiv_identifier_by_head(&reader, &head, pair->has_names));
    }
    for (int side = 0; side < self->sides; side++) {
        pair->side[side].in_time_order |= reader.side[side].in_time_order && !reader.is_chosen;
        pair->side[side].values[pair->width] = reader.side[side].values;
        if (reader.cause && reader.cause < FDIV_IGNORED_FRAME_INDEX && summaries[side].error) {
            reader.cause = FDIV_IGNORED_UNREADABLE;
            match->fault = match->fault ? match->fault : summaries[side].error;
        }
    }
    match->counts_rows = reader.counts_rows;
    if ((match->cause = reader.cause) == FDIV_COMPARED)
        pair->columns[pair->width++] = reader.column;
    return FDIV_OK;
}

/* For the faults of a whole column, such as too many categories. Their messages quote no cell. */
static fdiv_status take_leniently(fdiv_job *job, const builder *self, fdiv_match *match,
                                  fdiv_summary summaries[FDIV_SIDES])
{
    fdiv_error error = {{0}}, *callers = job->error;
    job->error = &error;
    fdiv_status status = take_column(job, self, match, summaries);
    job->error = callers;
    if (status != FDIV_BAD_INPUT)
        return status == FDIV_OK ? FDIV_OK : FDIV_FAIL(callers, status, "%s", error.message);
    match->cause = FDIV_IGNORED_UNREADABLE;
    FDIV_TRY(fdiv_new_text(job, &match->fault, "%s", error.message));
    summaries->unreadable = (double)self->sample->rows;
    summaries->error = summaries->fault = match->fault;
    return FDIV_OK;
}

/* Lists the column as checked, unless reading has shown that it has no problem. A column under a
 * key's name may yet be set aside for the clusters. */
static fdiv_status check_column(fdiv_job *job, builder *self, const fdiv_match *match,
                                const fdiv_summary summaries[FDIV_SIDES])
{
    const fdiv_pair *pair = self->pair;
    bool may_be_key = !match->cause && pair->has_names && fdiv_names_key(match->name);
    bool has_words = summaries[FDIV_P].rows > 0;
    if (match->cause ? match->counts_rows
                     : !has_words && !may_be_key &&
                           !isnan(fdiv_value(pair->side[FDIV_P].values[pair->width - 1], 0)))
        return FDIV_OK;
    fdiv_checked_column *checked = *self->last_checked = FDIV_NEW(job, fdiv_checked_column, 1);
    *checked = (fdiv_checked_column){
        match->name, match->cause, .is_categorical = match->is_categorical,
        .may_be_absent = match->cause == FDIV_IGNORED_CLUSTER ||
                         fdiv_identifier_by_name(match->name) == FDIV_IGNORED_FRAME_INDEX,
        .side = {summaries[FDIV_P], summaries[FDIV_Q]}};
    self->last_checked = &checked->next;
    for (int side = 0; side < FDIV_SIDES; side++)
        if (match->position[side] == FDIV_ABSENT)
            checked->side[side].lacking = (double)self->sample[side].rows;
    if (checked->side[FDIV_P].lacking + checked->side[FDIV_Q].lacking > 0)
        return FDIV_OK;
    fdiv_column_reader reader = reader_of(job, self, match, self->sample);
    for (int side = 0; side < FDIV_SIDES; side++)
        reader.side[side].summary = &checked->side[side];
    reader.cause = match->cause;
    return fdiv_summarise_cells(&reader, may_be_key || fdiv_sketches_distinct(match->cause), 0);
}

/* ---- All columns --------------------------------------------------------------------------- */

static bool has_dates_on_one_side(const builder *self, const fdiv_match *match)
{
    return fdiv_holds_dates(&self->sample[FDIV_P].columns[match->position[FDIV_P]]) !=
           fdiv_holds_dates(&self->sample[FDIV_Q].columns[match->position[FDIV_Q]]);
}

/* Whether the reference has the column, and the current data lacks it or has no usable cells. */
static bool is_lost(const builder *self, const fdiv_match *match)
{
    bool is_unusable = match->cause == FDIV_IGNORED_ONLY_IN_Q ||
                       match->cause == FDIV_IGNORED_UNREADABLE ||
                       match->cause == FDIV_IGNORED_NESTED ||
                       (match->cause == FDIV_IGNORED_DATES && has_dates_on_one_side(self, match));
    return is_unusable &&
           self->sample[FDIV_Q].columns[match->position[FDIV_Q]].meaning != FDIV_NESTED;
}

/* A gate with nothing left to compare must still fail. So one column that the current data has
 * lost, and that is listed as a problem already, is compared as missing in every current row. */
static fdiv_status take_lost_column(fdiv_job *job, const builder *self)
{
    const fdiv_given_column empty = {.values = fdiv_all_missing()};
    fdiv_pair *pair = self->pair;
    for (size_t j = 0; j < self->matches.count && pair->width == 0; j++) {
        fdiv_match *match = &self->matches.items[j], of_q = *match;
        if (!is_lost(self, match))
            continue;
        of_q.position[FDIV_P] = 0;
        fdiv_column_reader reader = reader_of(job, self, &of_q, self->sample);
        reader.side[FDIV_P].given = &empty;
        reader.is_chosen = match->is_chosen = true;
        FDIV_TRY(fdiv_read_column(&reader));
        for (int side = 0; side < FDIV_SIDES; side++)
            pair->side[side].values[0] = reader.side[side].values;
        pair->columns[pair->width++] = reader.column;
        match->cause = FDIV_COMPARED;
    }
    return FDIV_OK;
}

/* Where nothing else is left: whoever compares only row numbers or dates means to. */
static fdiv_status take_numeric_identifiers(fdiv_job *job, const builder *self)
{
    fdiv_match *first = self->matches.items, *end = first + self->matches.count;
    for (const fdiv_match *match = first; match < end; match++)
        if (match->cause == FDIV_IGNORED_UNREADABLE)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s", match->fault);
    for (fdiv_match *match = first; match < end; match++) {
        if (match->cause < FDIV_IGNORED_NUMERIC_KEY)
            continue;
        if (self->matches.count > 1)
            FDIV_TRY(fdiv_note(job,
                               "column '%s' looks like %s, but there is nothing else to compare",
                               match->name, fdiv_reason_for(match->cause)));
        match->is_chosen = true;
        FDIV_TRY(take_column(job, self, match, (fdiv_summary[FDIV_SIDES]){0}));
    }
    self->pair->side[FDIV_P].in_time_order = self->pair->side[FDIV_Q].in_time_order = false;
    if (self->pair->width > 0)
        return FDIV_OK;
    return FDIV_FAIL(
        job->error, FDIV_BAD_INPUT, "no column is left to compare: '%s' is set aside (%s)%s%s",
        fdiv_shorten(first->name, 60).text, fdiv_reason_for(first->cause),
        self->matches.count > 1 ? ", and so are the others" : "",
        first->cause >= FDIV_IGNORED_FRAME_INDEX ? "; naming it in `columns` brings it back" : "");
}

static fdiv_status take_columns(fdiv_job *job, builder *self)
{
    for (size_t j = 0; j < self->matches.count; j++) {
        fdiv_match *match = &self->matches.items[j];
        if (self->sides == FDIV_SIDES)
            match->cause = fdiv_cause_of(match, FDIV_P);
        fdiv_summary summaries[FDIV_SIDES] = {0};
        if (!match->cause)
            FDIV_TRY((self->settings->is_lenient ? take_leniently : take_column)(job, self, match,
                                                                                 summaries));
        if (self->settings->checks_columns && fdiv_match_is_checked(match, match->cause))
            FDIV_TRY(check_column(job, self, match, summaries));
        FDIV_TRY(j % 16 == 15 ? fdiv_advance(job, 0) : FDIV_OK);
    }
    if (self->settings->is_gated && self->sides == FDIV_SIDES)
        FDIV_TRY(take_lost_column(job, self));
    return self->pair->width > 0 ? FDIV_OK : take_numeric_identifiers(job, self);
}

/* Lists the other columns as ignored, but for the empty ones that stay, untyped. */
static void take_the_rest(const builder *self)
{
    static const char *const any_value[] = {FDIV_ANY_VALUE};
    fdiv_pair *pair = self->pair;
    for (size_t j = 0; j < self->matches.count; j++) {
        const fdiv_match *match = &self->matches.items[j];
        if (self->settings->keeps_empty &&
            (match->cause == FDIV_IGNORED_EMPTY || match->cause == FDIV_IGNORED_EMPTY_ON_BOTH)) {
            for (int side = 0; side < self->sides; side++)
                pair->side[side].values[pair->width] = fdiv_all_missing();
            pair->columns[pair->width++] = (fdiv_column){
                match->name, (const char **)any_value, 1,
                .position = match->position[self->matches.widest], .is_untyped = true};
        } else if (match->cause) {
            pair->ignored[pair->ignored_count++] = fdiv_ignored_for(match->name, match->cause);
        }
    }
}

static fdiv_status build(fdiv_job *job, builder *self, fdiv_pair *pair)
{
    fdiv_names names[FDIV_SIDES] = {0};
    for (int side = 0; side < self->sides; side++) {
        const fdiv_sample *sample = &self->sample[side];
        bool has_head =
            sample->head && sample->head->rows > 0 && sample->head->width == sample->width;
        self->has_heads |= has_head;
        FDIV_TRY(fdiv_sample_tell(job, sample));
        FDIV_TRY(fdiv_sample_check(has_head ? sample->head : sample, sample->label,
                                   &self->head[side], job->error));
        FDIV_TRY(fdiv_names_of(job, sample, &names[side]));
    }
    FDIV_TRY(fdiv_match_columns(job, names, self->sides, self->settings, &self->matches));
    size_t most = self->matches.count;
    self->pair = pair;
    self->last_checked = &pair->checked;
    *pair = (fdiv_pair){.columns = FDIV_NEW(job, fdiv_column, most),
                        .ignored = FDIV_NEW(job, fdiv_ignored, most),
                        .given_width = self->sample[self->matches.widest].width,
                        .has_names = names[FDIV_P].has_names || names[FDIV_Q].has_names};
    for (int side = 0; side < self->sides; side++)
        FDIV_TRY(fdiv_table_new(job, self->sample[side].label, self->sample[side].rows, most,
                                &pair->side[side]));
    FDIV_TRY(fdiv_read_keys(job, self->sample, self->settings, &self->matches, &pair->keys));
    if (self->matches.metric.name)
        FDIV_TRY(fdiv_read_metric(job, self->sample, self->settings, &self->matches,
                                  &pair->keys.metric));
    FDIV_TRY(fdiv_check_total_weight(job, self->sample, &pair->keys.weights));
    FDIV_TRY(fdiv_note_rounded_clusters(job, &pair->keys.cluster));
    FDIV_TRY(take_columns(job, self));
    take_the_rest(self);
    FDIV_TRY(fdiv_count_missing(job, pair->side, (size_t)self->sides, pair->width));
    pair->side[FDIV_Q] = pair->side[self->sides - 1];
    fdiv_pair_set_blocks(pair, 1, 1);
    return self->settings->finds_candidates
               ? fdiv_find_candidates(job, self->sample, self->settings, &self->matches, pair)
               : FDIV_OK;
}

fdiv_status fdiv_pair_match(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                            fdiv_ingest_settings settings, fdiv_pair *pair)
{
    bool has_groups = settings.by.count > 0;
    if (!has_groups && settings.groups.count > 0)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`groups` needs `by`, the column they are in");
    if (has_groups == (q != NULL))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "give either two samples, or one and `by` to split it into groups");
    builder self = {.settings = &settings, .sides = FDIV_SIDES};
    FDIV_TRY(fdiv_sample_check(p, fdiv_side_name(FDIV_P), &self.sample[FDIV_P], job->error));
    const fdiv_sample whole = self.sample[FDIV_P];
    FDIV_TRY(has_groups
                 ? fdiv_take_groups(job, &settings, self.sample)
                 : fdiv_sample_check(q, fdiv_side_name(FDIV_Q), &self.sample[FDIV_Q], job->error));
    if (has_groups) /* row numbers count the whole table's rows */
        self.sample[FDIV_P].head = self.sample[FDIV_Q].head = &whole;
    FDIV_TRY(build(job, &self, pair));
    FDIV_TRY(settings.exact ? FDIV_OK : fdiv_merge_near_values(job, pair, settings.rounds_always));
    return fdiv_note_differences(job, pair);
}

fdiv_status fdiv_pair_of_one(fdiv_job *job, const fdiv_sample *sample, const char *label,
                             fdiv_ingest_settings settings, fdiv_pair *pair)
{
    settings.by.count = 0;
    builder self = {.settings = &settings, .sides = 1};
    FDIV_TRY(fdiv_sample_check(sample, label, &self.sample[FDIV_P], job->error));
    FDIV_TRY(build(job, &self, pair));
    fdiv_key *keys[] = {&pair->keys.cluster, &pair->keys.chain, &pair->keys.time,
                        &pair->keys.weights};
    for (size_t k = 0; k < FDIV_COUNT(keys); k++)
        keys[k]->values[FDIV_Q] = keys[k]->values[FDIV_P];
    return FDIV_OK;
}
