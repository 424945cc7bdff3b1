/* With a generator's training rows: how many of the current rows copy them. */
#include "base/numeric.h"
#include "ingest/schema.h"
#include "jobs/frontier.h"
#include "jobs/report/parts.h"
#include "jobs/report/state.h"

/* A schema reads a label that it lacks as missing. Here each gets a new code, so that the training
 * rows are as distinct as the holdout's. */
static fdiv_status keep_new_labels(fdiv_job *job, fdiv_read_labels read, size_t j,
                                   fdiv_column *column, fdiv_table *training)
{
    for (size_t label = 0; label < read.column.label_count; label++)
        if (isnan(read.codes[label]))
            read.codes[label] = (float)column->label_count++;
    training->values[j] = read.values;
    FDIV_TRY(fdiv_values_recode(job, read.codes, training->rows, &training->values[j]));
    training->missing[j] = 0;
    for (size_t row = 0; row < training->rows; row++)
        training->missing[j] += isnan(fdiv_value(read.values, row)) != 0;
    return FDIV_OK;
}

static fdiv_status read_tables(fdiv_job *job, const fdiv_report_state *self,
                               const fdiv_sample *sample, fdiv_generator_tables *data)
{
    const fdiv_pair *pair = self->input.pair;
    fdiv_table *training = &data->tables[FDIV_TRAINING_ROWS];
    size_t known = pair->width + pair->ignored_count;
    fdiv_summaries summaries = {FDIV_NEW(job, fdiv_summary, known), known, .is_lenient = false};
    fdiv_batch_reading reading = {.labels = FDIV_NEW(job, fdiv_read_labels, pair->width),
                                  .summaries = &summaries};
    fdiv_schema schema;
    FDIV_TRY(fdiv_sample_tell(job, sample));
    FDIV_TRY(fdiv_schema_copy(job, pair, self->options, &schema));
    FDIV_TRY(fdiv_schema_read(job, &schema, sample, "training", training, &reading));
    for (size_t j = 0; j < pair->width; j++)
        if (reading.labels[j].codes)
            FDIV_TRY(keep_new_labels(job, reading.labels[j], j, &schema.columns[j], training));
    data->width = pair->width;
    data->columns = schema.columns;
    data->tables[FDIV_HOLDOUT_ROWS] = pair->side[FDIV_Q];
    data->tables[FDIV_SYNTHETIC_ROWS] = pair->side[FDIV_P];
    if (fdiv_rows_before(data, FDIV_GENERATOR_TABLES) > UINT32_MAX - 1)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "the three tables have too many rows in all");
    return FDIV_OK;
}

/* The problem goes on a copy of the pair, after its own. */
static fdiv_status add_problem(fdiv_job *job, fdiv_report_state *self, fdiv_interval_estimate share)
{
    fdiv_pair *pair = FDIV_NEW(job, fdiv_pair, 1);
    *pair = *self->input.pair;
    size_t count = pair->problems.count;
    fdiv_problem *items = FDIV_NEW(job, fdiv_problem, count + 1);
    for (size_t i = 0; i < count; i++)
        items[i] = pair->problems.items[i];
    items[count].kind = FDIV_PROBLEM_MEMORISED;
    pair->problems = (fdiv_problems){items, count + 1};
    self->input.pair = pair;
    return fdiv_new_text(job, &items[count].description,
                         "about %s of the current rows are copies or near copies of training rows, "
                         "beyond what fresh rows would be",
                         fdiv_format_share(share.value > 0.995 ? 1 : share.value).text);
}

fdiv_status fdiv_report_find_copies(fdiv_job *job, fdiv_report_state *self,
                                    const fdiv_sample *training)
{
    const fdiv_options *options = self->options;
    if (self->input.profiles || training->profile)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "`training` needs all the rows of the three tables, and no profile");
    fdiv_memorised *found = self->memorised = FDIV_NEW(job, fdiv_memorised, 1);
    fdiv_arena mark = job->arena;
    fdiv_generator_tables data;
    FDIV_TRY(read_tables(job, self, training, &data));
    FDIV_TRY(fdiv_estimate_memorised(job, &data, &self->input.pair->units.side[FDIV_P],
                                     options->confidence, options->level, found));
    fdiv_arena_rewind(&job->arena, mark);
    self->training_rows = training->rows;
    if (found->is_blind)
        return fdiv_note(job, "nearly all real rows equal other real rows, so a copy of a training "
                              "row cannot be told from a fresh one");
    return found->pvalue <= options->level ? add_problem(job, self, found->share) : FDIV_OK;
}

void fdiv_put_memorised(const fdiv_report_state *self, fdiv_result *result)
{
    const fdiv_memorised *found = self->memorised;
    if (!found) {
        fdiv_put_nothing(result, "memorised");
        return;
    }
    fdiv_result *record = fdiv_put_record(result, "memorised");
    fdiv_put_share(record, found->share);
    fdiv_put_number(record, "pvalue", found->pvalue);
    fdiv_put_flag(record, "above_chance", found->pvalue <= self->options->level);
    fdiv_put_flag(record, "unclear", found->is_blind);
    fdiv_put_number(record, "exact", found->exact);
    fdiv_put_count(record, "training_rows", self->training_rows);
    fdiv_result *examples = fdiv_put_list(record, "examples");
    for (size_t i = 0; i < fdiv_min(found->copy_count, self->options->examples); i++) {
        fdiv_result *example = fdiv_put_record(examples, NULL);
        fdiv_put_count(example, "current", found->copies[i][0]);
        fdiv_put_count(example, "training", found->copies[i][1]);
    }
}
