#include "ingest/schema.h"

#include "base/dictionary.h"
#include "base/numeric.h"
#include "base/text.h"
#include "data/missing.h"
#include "ingest/matcher.h"
#include "ingest/type_inference.h"

bool fdiv_schema_goes_by_name(const fdiv_schema *schema, const fdiv_sample *sample)
{
    return schema->has_names && sample->columns->name &&
           !(sample->allows_renaming && sample->width == schema->width);
}

/* Matches the schema's columns, and then those that it ignores, with the sample's, if there is one.
 */
static fdiv_status match_sample(fdiv_job *job, const fdiv_schema *schema, const char *label,
                                const fdiv_sample *sample, const fdiv_ingest_settings *settings,
                                fdiv_matches *matches)
{
    size_t count = schema->width + schema->ignored_count;
    fdiv_names lists[FDIV_SIDES] = {
        {label, FDIV_NEW(job, const char *, count), count, schema->has_names, .schema = schema}};
    if (!lists->names)
        return FDIV_NO_MEMORY;
    for (size_t j = 0; j < count; j++)
        lists->names[j] =
            j < schema->width ? schema->columns[j].name : schema->ignored[j - schema->width].name;
    FDIV_TRY(sample ? fdiv_names_of(job, sample, &lists[1]) : FDIV_OK);
    return fdiv_match_columns(job, lists, sample ? FDIV_SIDES : 1, settings, matches);
}

/* The known label with the same spelling or else the same value; NaN if there is none. */
static float find_label(const fdiv_dictionary *known, const char *label)
{
    size_t code = fdiv_dictionary_find(known, label);
    double number = 0;
    char spelt[32];
    if (code == known->count && fdiv_parse_number(label, &number)) {
        fdiv_format(spelt, sizeof spelt, "%.15g", number);
        code = fdiv_dictionary_find(known, spelt);
    }
    return code < known->count ? (float)code : NAN;
}

/* Recodes the column that was read, and leaves it with only its unseen labels. */
static fdiv_status relabel(fdiv_job *job, const fdiv_column *known, fdiv_column_reader *reader)
{
    fdiv_column *own = &reader->column;
    float *codes = FDIV_NEW(job, float, own->label_count);
    if (!codes)
        return FDIV_NO_MEMORY;
    fdiv_dictionary labels;
    FDIV_TRY(fdiv_dictionary_of(job, known->labels, known->label_count, &labels));
    size_t unseen = 0;
    for (size_t i = 0; i < own->label_count; i++)
        if (isnan(codes[i] = find_label(&labels, own->labels[i]))) {
            own->labels[unseen] = own->labels[i];
            own->counts[FDIV_P][unseen++] = own->counts[FDIV_P][i];
        }
    own->label_count = unseen;
    return fdiv_values_recode(job, codes, reader->side->sample->rows, &reader->side->values);
}

static fdiv_read_as type_of(const fdiv_column *column)
{
    return column->is_untyped ? FDIV_READ_UNTYPED
           : column->is_dates ? FDIV_READ_DATES
           : column->labels   ? FDIV_READ_CATEGORIES
                              : FDIV_READ_NUMBERS;
}

fdiv_status fdiv_schema_read(fdiv_job *job, const fdiv_schema *schema, const fdiv_sample *sample,
                             const char *label, fdiv_table *table, fdiv_column *unseen)
{
    const fdiv_ingest_settings settings = {
        .missing = schema->missing, .decimal = schema->decimal, .dates = schema->dates};
    const fdiv_given_column empty = {.values = fdiv_all_missing()};
    fdiv_sample rows;
    fdiv_matches matches;
    FDIV_TRY(fdiv_sample_check(sample, label, &rows, job->error));
    FDIV_TRY(match_sample(job, schema, "the fitted table", &rows, &settings, &matches));
    FDIV_TRY(fdiv_table_new(job, rows.label, rows.rows, schema->width, table));
    for (size_t j = 0; j < schema->width; j++) {
        const fdiv_column *known = &schema->columns[j];
        size_t position = matches.items[j].position[1];
        if (position == FDIV_ABSENT && !known->is_untyped)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s lacks the column '%s'", rows.label,
                             known->name);
        fdiv_column_reader reader = {
            .job = job,
            .settings = &settings,
            .type = type_of(known),
            .is_chosen = true,
            .sides = 1,
            .side = {{.sample = &rows,
                      .given = position == FDIV_ABSENT ? &empty : &rows.columns[position]}},
            .column.name = known->name};
        FDIV_TRY(fdiv_read_column(&reader));
        FDIV_TRY(reader.type == FDIV_READ_CATEGORIES ? relabel(job, known, &reader) : FDIV_OK);
        table->values[j] = reader.side->values;
        if (unseen)
            unseen[j] = reader.column;
    }
    return fdiv_count_missing(job, table, 1, schema->width);
}
