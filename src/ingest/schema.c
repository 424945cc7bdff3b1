#include "ingest/schema.h"

#include "base/dictionary.h"
#include "base/numeric.h"
#include "data/hashed_labels.h"
#include "data/missing.h"
#include "ingest/internal.h"
#include "ingest/large_numbers.h"
#include "ingest/matcher.h"

#include <stdlib.h>

fdiv_status fdiv_match_names(fdiv_job *job, const fdiv_schema *schema, const char *label,
                             const fdiv_sample *sample, const fdiv_ingest_settings *settings,
                             fdiv_matches *matches)
{
    size_t count = schema->width + schema->ignored_count;
    fdiv_names lists[FDIV_SIDES] = {
        {label, FDIV_NEW(job, const char *, count), count, schema->has_names, .schema = schema}};
    for (size_t j = 0; j < count; j++)
        lists->names[j] =
            j < schema->width ? schema->columns[j].name : schema->ignored[j - schema->width].name;
    FDIV_TRY(sample ? fdiv_names_of(job, sample, &lists[1]) : FDIV_OK);
    return fdiv_match_columns(job, lists, sample ? FDIV_SIDES : 1, settings, matches);
}

static size_t find_spelling(const fdiv_dictionary *known, uint64_t key, const char *label)
{
    if (known->count == 0 || !fdiv_is_hashed(*known->words))
        return fdiv_dictionary_find(known, label);
    return fdiv_dictionary_find(known, fdiv_spell_hash(fdiv_hash_of_label(key, label)).text);
}

/* The known label with the same spelling or else the same value; NaN if there is none. A number
 * that came without its spelling may have had zeros at either end. */
static float find_label(const fdiv_dictionary *known, uint64_t key, const char *label,
                        bool is_spelt)
{
    enum { MOST_DIGITS = 12 };
    static const char *const truths[2][3] = {{"false", "f", "F"}, {"true", "t", "T"}};
    size_t code = find_spelling(known, key, label);
    double number = 0;
    char spelt[32];
    if (code == known->count && fdiv_parse_number(label, &number) &&
        !fdiv_read_large(label, &(fdiv_exact){0})) {
        fdiv_format(spelt, sizeof spelt, "%.15g", number);
        code = find_spelling(known, key, spelt);
        int tries = !is_spelt ? 2 * MOST_DIGITS : number == floor(number);
        for (int i = 0; code == known->count && i < tries; i++) {
            double again = 0;
            fdiv_format(spelt, sizeof spelt, i % 2 ? "%0*.0f" : "%.*f", i / 2 + 1, number);
            if (fdiv_parse_number(spelt, &again) && again == number)
                code = find_spelling(known, key, spelt);
        }
        if (code == known->count && known->count <= 2 && (number == 0 || number == 1))
            code = find_spelling(known, key, *truths[number != 0]);
    } else if (known->count <= 2 &&
               (fdiv_read_truth(label, &number) || fdiv_read_truth_letter(label, &number))) {
        for (size_t i = 0; code == known->count && i < FDIV_COUNT(*truths); i++)
            code = find_spelling(known, key, truths[number != 0][i]);
    }
    return code < known->count ? (float)code : NAN;
}

/* Recodes the column that was read. */
static fdiv_status relabel(fdiv_job *job, const fdiv_column *known, uint64_t key,
                           fdiv_column_reader *reader, fdiv_read_labels *own)
{
    size_t count = reader->column.label_count;
    *own = (fdiv_read_labels){reader->column, reader->side->values, FDIV_NEW(job, float, count),
                              FDIV_NEW(job, uint64_t, count)};
    fdiv_dictionary labels;
    FDIV_TRY(fdiv_dictionary_of(job, known->labels, known->label_count, &labels));
    for (size_t i = 0; i < count; i++) {
        own->codes[i] = find_label(&labels, key, own->column.labels[i], reader->side->plain == 0);
        own->hashes[i] = fdiv_hash_of_label(key, own->column.labels[i]);
    }
    return fdiv_values_recode(job, own->codes, reader->side->sample->rows, &reader->side->values);
}

/* Profile format 1, which has no key, rounded the labels that came as large whole numbers, and kept
 * those that came as text. Rows can match the first kind only if they are rounded too. */
static bool has_rounded_labels(const fdiv_column *known, uint64_t key)
{
    fdiv_exact number;
    for (size_t i = 0; key == 0 && i < known->label_count; i++)
        if (fdiv_read_large(known->labels[i], &number) &&
            (number.remainder != 0 || fabs(number.rounded) >= 1e17))
            return false;
    return key == 0;
}

static fdiv_read_as type_of(const fdiv_column *column)
{
    return column->is_untyped ? FDIV_READ_UNTYPED
           : column->is_dates ? FDIV_READ_DATES
           : column->labels   ? FDIV_READ_CATEGORIES
                              : FDIV_READ_NUMBERS;
}

static fdiv_ingest_settings settings_of(const fdiv_schema *schema)
{
    return (fdiv_ingest_settings){.missing = schema->missing,
                                  .decimal = schema->decimal,
                                  .dates = schema->dates,
                                  .cluster = schema->cluster,
                                  .time = schema->time,
                                  .weights = schema->weights};
}

fdiv_status fdiv_schema_read_keys(fdiv_job *job, const fdiv_schema *schema,
                                  const fdiv_sample *sample, const char *label, fdiv_keys *keys)
{
    const fdiv_ingest_settings settings = settings_of(schema);
    fdiv_sample samples[FDIV_SIDES] = {0}; /* the rows are the second list of the matches */
    fdiv_matches matches;
    FDIV_TRY(fdiv_sample_check(sample, label, &samples[1], job->error));
    FDIV_TRY(fdiv_match_names(job, schema, "the fitted table", &samples[1], &settings, &matches));
    FDIV_TRY(fdiv_read_keys(job, samples, &settings, &matches, keys));
    if (schema->has_names && !samples[1].columns->name && samples[1].width > schema->width &&
        matches.weights.name && !keys->weights.values[1].data)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has no names to find the weights '%s' by",
                         samples[1].label, schema->weights);
    fdiv_key *all[] = {&keys->cluster, &keys->chain, &keys->time, &keys->weights};
    for (size_t k = 0; k < FDIV_COUNT(all); k++) {
        all[k]->values[0] = all[k]->values[1];
        all[k]->name = all[k]->values[0].data ? all[k]->name : NULL;
    }
    return FDIV_OK;
}

/* Summarises the columns that the schema ignores, and lists those that it has never seen. Without
 * names, a column is called after its position. */
static fdiv_status summarise_others(const fdiv_schema *schema, const fdiv_matches *matches,
                                    fdiv_column_reader reader, fdiv_summaries *summaries)
{
    const fdiv_sample *rows = reader.side->sample;
    for (size_t i = 0; i < schema->ignored_count; i++) {
        const fdiv_ignored *ignored = &schema->ignored[i];
        fdiv_summary *summary = &summaries->items[summaries->count - schema->ignored_count + i];
        size_t position = schema->has_names || rows->width != schema->given_width
                              ? matches->items[schema->width + i].position[1]
                              : strtoul(ignored->name, NULL, 10);
        if (!fdiv_is_checked(ignored->cause))
            continue;
        if (position >= rows->width) {
            summary->lacking = matches->are_by_name ? (double)rows->rows : 0;
            continue;
        }
        fdiv_column_reader own = reader;
        own.column.name = ignored->name;
        own.side->given = &rows->columns[position];
        own.side->summary = summary;
        FDIV_TRY(ignored->cause == FDIV_IGNORED_UNREADABLE ? fdiv_read_column(&own) : FDIV_OK);
        own.cause = ignored->cause;
        FDIV_TRY(
            fdiv_summarise_cells(&own, fdiv_sketches_distinct(ignored->cause), schema->label_key));
    }
    fdiv_list *others = &summaries->others;
    others->items = FDIV_NEW(reader.job, const char *, matches->count);
    for (size_t j = schema->width + schema->ignored_count; j < matches->count; j++)
        if (summaries->is_lenient && !matches->items[j].cause)
            others->items[others->count++] = matches->items[j].name;
    return FDIV_OK;
}

static fdiv_summary *summary_of(const fdiv_batch_reading *batch, size_t column)
{
    return batch ? &batch->summaries->items[batch->places ? batch->places[column] : column] : NULL;
}

fdiv_status fdiv_schema_read(fdiv_job *job, const fdiv_schema *schema, const fdiv_sample *sample,
                             const char *label, fdiv_table *table, const fdiv_batch_reading *batch)
{
    const fdiv_ingest_settings settings = settings_of(schema);
    const fdiv_given_column empty = {.values = fdiv_all_missing()};
    fdiv_sample rows;
    fdiv_matches matches;
    FDIV_TRY(fdiv_sample_check(sample, label, &rows, job->error));
    FDIV_TRY(fdiv_match_names(job, schema, "the fitted table", &rows, &settings, &matches));
    FDIV_TRY(fdiv_table_new(job, rows.label, rows.rows, schema->width, table));
    const fdiv_column_reader any = {.job = job,
                                    .settings = &settings,
                                    .is_chosen = true,
                                    .is_lenient = batch && batch->summaries->is_lenient,
                                    .first_row = batch ? batch->first_row : 0,
                                    .sides = 1,
                                    .side = {{.sample = &rows}}};
    for (size_t j = 0; j < schema->width; j++) {
        const fdiv_column *known = &schema->columns[j];
        size_t position = matches.items[j].position[1];
        if (position == FDIV_ABSENT && !known->is_untyped && !any.is_lenient)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s lacks the column '%s'", rows.label,
                             known->name);
        fdiv_column_reader reader = any;
        reader.type = type_of(known);
        reader.rounds_labels = has_rounded_labels(known, schema->label_key);
        reader.column.name = known->name;
        reader.side->given = position == FDIV_ABSENT ? &empty : &rows.columns[position];
        if (any.is_lenient && reader.side->given->meaning == FDIV_NESTED)
            reader.side->given = &empty;
        reader.side->summary = summary_of(batch, j);
        FDIV_TRY(fdiv_read_column(&reader));
        FDIV_TRY(fdiv_read_from_origins(&reader, known->origins));
        if (reader.type == FDIV_READ_CATEGORIES)
            FDIV_TRY(relabel(job, known, schema->label_key, &reader,
                             batch ? &batch->labels[j] : &(fdiv_read_labels){0}));
        table->values[j] = reader.side->values;
    }
    FDIV_TRY(fdiv_count_missing(job, table, 1, schema->width));
    for (size_t j = 0; batch && j < schema->width; j++) {
        fdiv_summary *summary = summary_of(batch, j);
        if (matches.items[j].position[1] == FDIV_ABSENT)
            *summary = (fdiv_summary){.lacking = (double)rows.rows};
        else if (summary->rows == 0) /* plain numbers */
            *summary =
                (fdiv_summary){(double)rows.rows,
                               .cells[FDIV_CELL_NUMBER] = (double)(rows.rows - table->missing[j])};
    }
    return batch ? summarise_others(schema, &matches, any, batch->summaries) : FDIV_OK;
}
