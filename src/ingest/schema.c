#include "ingest/schema.h"

#include "base/dictionary.h"
#include "base/numeric.h"
#include "base/text.h"
#include "data/missing.h"
#include "ingest/draft.h"

/* Replaces each word, unless it is NULL, with a copy. */
static bool copy_words(fdiv_arena *arena, const char **words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && !(words[i] = fdiv_arena_copy(arena, words[i])))
            return false;
    return true;
}

static bool copy_list(fdiv_arena *arena, const char ***words, size_t count)
{
    if (count == 0)
        return true;
    const char **copy = fdiv_arena_allocate(arena, count, sizeof *copy);
    return copy && copy_words(arena, *words = memcpy(copy, *words, count * sizeof *copy), count);
}

fdiv_status fdiv_schema_copy(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                             fdiv_arena *arena, fdiv_schema *schema)
{
    *schema = (fdiv_schema){.width = pair->width,
                            .given_width = pair->given_width,
                            .columns = fdiv_arena_allocate(arena, pair->width, sizeof(fdiv_column)),
                            .has_names = pair->has_names,
                            .missing = options->missing,
                            .decimal = options->decimal,
                            .dates = options->dates};
    bool copied = schema->columns && copy_words(arena, &schema->decimal, 1) &&
                  copy_words(arena, &schema->dates, 1) &&
                  copy_list(arena, &schema->missing.items, schema->missing.count);
    for (size_t j = 0; copied && j < pair->width; j++) {
        fdiv_column *column = &schema->columns[j];
        *column = pair->columns[j];
        column->counts[FDIV_P] = column->counts[FDIV_Q] = NULL;
        copied = copy_words(arena, &column->name, 1) &&
                 copy_list(arena, &column->labels, column->label_count);
    }
    return copied
               ? FDIV_OK
               : FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while keeping the columns");
}

bool fdiv_schema_goes_by_name(const fdiv_schema *schema, const fdiv_sample *sample)
{
    return schema->has_names && sample->columns->name &&
           !(sample->allows_renaming && sample->width == schema->width);
}

/* Where each of the schema's columns stands in the sample. */
static fdiv_status find_columns(fdiv_job *job, const fdiv_schema *schema, const fdiv_draft *draft,
                                size_t *positions)
{
    const fdiv_sample *sample = &draft->sample[FDIV_P];
    bool by_name = fdiv_schema_goes_by_name(schema, sample);
    if (!by_name && sample->width != schema->given_width && sample->width != schema->width)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "the widths differ: %s has %zu columns, but the samples had %zu",
                         sample->label, sample->width, schema->given_width);
    const char **names = NULL;
    fdiv_dictionary index = {0};
    FDIV_TRY(by_name ? fdiv_sample_names(job, sample, &names) : FDIV_OK);
    for (size_t j = 0; by_name && j < sample->width; j++)
        FDIV_TRY(fdiv_dictionary_add(job, &index, names[j], &(size_t){0}));
    for (size_t j = 0; j < schema->width; j++) {
        const fdiv_column *column = &schema->columns[j];
        positions[j] = by_name ? fdiv_dictionary_find(&index, column->name)
                       : sample->width == schema->given_width ? column->position
                                                              : j;
        if (positions[j] == sample->width && !fdiv_is_kindless(column))
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s lacks the column '%s'", sample->label,
                             column->name);
    }
    return FDIV_OK;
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

/* Leaves the column that was read with only its unseen labels. */
static fdiv_status relabel(fdiv_job *job, const fdiv_column *known, fdiv_draft_column *read,
                           size_t rows)
{
    fdiv_dictionary labels = {0};
    float *codes = FDIV_NEW(job, float, read->column.label_count);
    if (!codes)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < known->label_count; i++)
        FDIV_TRY(fdiv_dictionary_add(job, &labels, known->labels[i], &(size_t){0}));
    fdiv_column *own = &read->column;
    size_t unseen = 0;
    for (size_t i = 0; i < own->label_count; i++)
        if (isnan(codes[i] = find_label(&labels, own->labels[i]))) {
            own->labels[unseen] = own->labels[i];
            own->counts[FDIV_P][unseen++] = own->counts[FDIV_P][i];
        }
    own->label_count = unseen;
    return fdiv_values_recode(job, codes, rows, &read->values[FDIV_P]);
}

/* Gives code 0 to any value. A sample may lack the column, which is as good as empty. */
static fdiv_status read_kindless(fdiv_job *job, fdiv_draft *draft, const char *name,
                                 size_t position, fdiv_values *values)
{
    const fdiv_sample *sample = &draft->sample[FDIV_P];
    bool is_there = position < sample->width;
    fdiv_draft_column column = {.column.name = name, .is_numeric = true, .is_kindless = true};
    if (is_there) {
        column.given[FDIV_P] = &sample->columns[position];
        FDIV_TRY(fdiv_draft_read(job, draft, &column));
    }
    float *codes = FDIV_NEW(job, float, sample->rows);
    if (!codes)
        return FDIV_NO_MEMORY;
    for (size_t row = 0; row < sample->rows; row++)
        codes[row] = is_there && !isnan(fdiv_value(column.values[FDIV_P], row)) ? 0 : NAN;
    *values = (fdiv_values){(char *)codes, sizeof *codes, FDIV_FLOAT32};
    return FDIV_OK;
}

fdiv_status fdiv_schema_read(fdiv_job *job, const fdiv_schema *schema, const fdiv_sample *sample,
                             const char *label, fdiv_table *table, fdiv_column *unseen)
{
    fdiv_ingest_settings settings = {
        .missing = schema->missing, .decimal = schema->decimal, .dates = schema->dates};
    fdiv_draft draft = {.settings = &settings};
    FDIV_TRY(fdiv_draft_add_side(job, &draft, sample, label));
    FDIV_TRY(fdiv_table_new(job, draft.sample[FDIV_P].label, sample->rows, schema->width, table));
    size_t *positions = FDIV_NEW(job, size_t, schema->width);
    if (!positions)
        return FDIV_NO_MEMORY;
    FDIV_TRY(find_columns(job, schema, &draft, positions));
    for (size_t j = 0; j < schema->width; j++) {
        const fdiv_column *known = &schema->columns[j];
        if (fdiv_is_kindless(known)) {
            FDIV_TRY(read_kindless(job, &draft, known->name, positions[j], &table->values[j]));
            continue;
        }
        fdiv_draft_column column = {.column = {.name = known->name, .is_dates = known->is_dates},
                                    .given = {&sample->columns[positions[j]]},
                                    .is_chosen = true,
                                    .is_categorical = known->labels,
                                    .is_numeric = !known->labels};
        FDIV_TRY(fdiv_draft_read(job, &draft, &column));
        FDIV_TRY(known->labels ? relabel(job, known, &column, sample->rows) : FDIV_OK);
        table->values[j] = column.values[FDIV_P];
        if (unseen)
            unseen[j] = column.column;
    }
    return fdiv_count_missing(job, table, 1, schema->width);
}
