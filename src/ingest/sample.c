#include "ingest/sample.h"

#include "base/numeric.h"
#include "ingest/word_pool.h"
#include "ingest/words.h"

#include <stdlib.h>

struct fdiv_owned {
    struct fdiv_owned *next;
    void (*release)(void *object);
    max_align_t object[];
};

fdiv_sample *fdiv_sample_new(size_t rows, const char *label)
{
    fdiv_sample *sample = calloc(1, sizeof *sample);
    if (!sample)
        return NULL;
    sample->rows = rows;
    if (label && !(sample->label = fdiv_arena_copy(&sample->arena, label))) {
        free(sample);
        return NULL;
    }
    return sample;
}

void fdiv_sample_free(fdiv_sample *sample)
{
    if (sample && sample->profile)
        sample->release(sample->profile);
    for (struct fdiv_owned *at = sample ? sample->owned : NULL; at; at = at->next)
        at->release(at->object);
    if (sample)
        fdiv_arena_free(&sample->arena);
    free(sample);
}

size_t fdiv_head_rows(size_t width)
{
    const size_t cells = 1 << 20;
    return cells / (width ? width : 1) + 1;
}

void fdiv_sample_set_head(fdiv_sample *scouts, const fdiv_sample *head)
{
    scouts->head = head;
}

static fdiv_status no_memory(fdiv_error *error)
{
    return FDIV_FAIL(error, FDIV_NO_MEMORY, "out of memory while describing a sample");
}

fdiv_status fdiv_sample_own(fdiv_sample *sample, void *object, size_t size, void (*release)(void *),
                            void **moved, fdiv_error *error)
{
    struct fdiv_owned *owned = fdiv_arena_allocate(&sample->arena, 1, sizeof *owned + size);
    if (!owned)
        return no_memory(error);
    owned->next = sample->owned;
    owned->release = release;
    sample->owned = owned;
    *moved = memcpy(owned->object, object, size);
    memset(object, 0, size);
    return FDIV_OK;
}

fdiv_status fdiv_sample_check_size(const fdiv_sample *sample, fdiv_error *error)
{
    if (sample->rows > FDIV_MOST_ROWS || sample->width == FDIV_MOST_COLUMNS)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "%s is past the limit of %d rows and %d columns",
                         sample->label ? sample->label : "a sample", FDIV_MOST_ROWS,
                         FDIV_MOST_COLUMNS);
    return FDIV_OK;
}

fdiv_status fdiv_sample_add_column(fdiv_sample *sample, fdiv_given_column column, fdiv_error *error)
{
    if (column.meaning == FDIV_NESTED)
        column = (fdiv_given_column){column.name, fdiv_all_missing(), .meaning = FDIV_NESTED};
    if (!sample || (!column.values.data && sample->rows > 0))
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "a column needs a sample and data, not NULL");
    FDIV_TRY(fdiv_sample_check_size(sample, error));
    if (column.name) {
        char *name = fdiv_arena_copy(&sample->arena, column.name);
        if (!name)
            return no_memory(error);
        column.name = fdiv_trim(name);
    }
    fdiv_given_column *columns =
        fdiv_arena_grow(&sample->arena, sample->columns, sample->width, sizeof *columns);
    if (!columns)
        return no_memory(error);
    sample->columns = columns;
    columns[sample->width++] = column;
    return FDIV_OK;
}

fdiv_status fdiv_sample_add_numbers(fdiv_sample *sample, const char *name, fdiv_type type,
                                    const void *data, ptrdiff_t stride, fdiv_error *error)
{
    return fdiv_sample_add_column(
        sample, (fdiv_given_column){.name = name, .values = {data, stride, type}}, error);
}

fdiv_status fdiv_sample_add_matrix(fdiv_sample *sample, fdiv_type type, const void *data,
                                   size_t columns, ptrdiff_t row_stride, ptrdiff_t column_stride,
                                   fdiv_error *error)
{
    for (size_t j = 0; j < columns; j++) {
        const char *column = data ? (const char *)data + (ptrdiff_t)j * column_stride : NULL;
        FDIV_TRY(fdiv_sample_add_numbers(sample, NULL, type, column, row_stride, error));
    }
    return FDIV_OK;
}

static fdiv_status copy_words(fdiv_sample *sample, const char *text, size_t size, bool abbreviates,
                              const char ***words, size_t *count, fdiv_error *error)
{
    *count = 0;
    if (!sample || (size > 0 && (!text || text[size - 1] != '\0')))
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "words need a sample, and must end in a NUL");
    if (size == 0)
        return FDIV_OK;
    size_t kept = 0;
    for (size_t at = 0, length = 0; at < size; at += length + 1, ++*count) {
        length = strlen(text + at);
        kept += (abbreviates ? fdiv_min(length, FDIV_LONGEST_WORD) : length) + 1;
    }
    char *copy = fdiv_arena_allocate(&sample->arena, kept, 1);
    if (!copy || !(*words = fdiv_arena_allocate(&sample->arena, *count, sizeof **words)))
        return no_memory(error);
    for (size_t i = 0, length = 0; i < *count; i++, text += length + 1) {
        char *word = copy;
        length = strlen(text);
        copy = 1 + (abbreviates ? word + fdiv_abbreviate(text, length, word)
                                : fdiv_copy_text(word, text));
        (*words)[i] = fdiv_trim(word);
    }
    return FDIV_OK;
}

fdiv_status fdiv_sample_set_names(fdiv_sample *sample, const char *names, size_t size,
                                  fdiv_error *error)
{
    const char **words = NULL;
    size_t count = 0;
    FDIV_TRY(copy_words(sample, names, size, false, &words, &count, error));
    if (count != sample->width)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "%zu names for %zu columns", count, sample->width);
    for (size_t j = 0; j < count; j++)
        sample->columns[j].name = words[j];
    return FDIV_OK;
}

fdiv_status fdiv_sample_add_cells(fdiv_sample *sample, const char *name, fdiv_meaning meaning,
                                  const double *cells, const char *words, size_t size,
                                  fdiv_error *error)
{
    fdiv_given_column column = {.name = name,
                                .values = {(const char *)cells, sizeof *cells, FDIV_FLOAT64},
                                .meaning = meaning};
    FDIV_TRY(copy_words(sample, words, size, true, &column.words, &column.word_count, error));
    return fdiv_sample_add_column(sample, column, error);
}

fdiv_status fdiv_sample_set_remainders(fdiv_sample *sample, const float *remainders,
                                       fdiv_error *error)
{
    if (!sample || sample->width == 0)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "remainders need a sample with a column");
    sample->columns[sample->width - 1].remainders =
        (fdiv_values){(const char *)remainders, sizeof *remainders, FDIV_FLOAT32};
    return FDIV_OK;
}

void fdiv_sample_set_normaliser(fdiv_sample *sample, fdiv_normaliser *normaliser)
{
    sample->normaliser = normaliser;
}

double fdiv_word(uint32_t index)
{
    uint64_t bits = fdiv_word_of(0) | index;
    double cell = 0;
    memcpy(&cell, &bits, sizeof cell);
    return cell;
}

fdiv_status fdiv_sample_set_weights(fdiv_sample *sample, fdiv_type type, const void *data,
                                    ptrdiff_t stride, fdiv_error *error)
{
    if (!sample || sample->profile || (!data && sample->rows > 0))
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "weights need a sample of rows, and data");
    sample->weights = (fdiv_values){data, stride, type};
    return FDIV_OK;
}

fdiv_status fdiv_sample_set_chains(fdiv_sample *sample, size_t chains, fdiv_error *error)
{
    if (!sample || sample->profile)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "chains need a sample of rows");
    if (chains == 0 || sample->rows % chains != 0)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "%zu rows do not make %zu chains of equal length",
                         sample->rows, chains);
    sample->chain_length = sample->rows / chains;
    return FDIV_OK;
}

void fdiv_sample_allow_renaming(fdiv_sample *sample)
{
    sample->allows_renaming = true;
}

void fdiv_sample_set_decimal(fdiv_sample *sample, char mark)
{
    sample->decimal = mark;
}

fdiv_status fdiv_sample_set_line(fdiv_sample *sample, size_t row, size_t line, fdiv_error *error)
{
    fdiv_line_start *line_starts = fdiv_arena_grow(&sample->arena, sample->line_starts,
                                                   sample->line_start_count, sizeof *line_starts);
    if (!line_starts)
        return no_memory(error);
    sample->line_starts = line_starts;
    sample->has_lines = true;
    line_starts[sample->line_start_count++] = (fdiv_line_start){row, line};
    return FDIV_OK;
}

fdiv_status fdiv_sample_add_note(fdiv_sample *sample, const char *note, fdiv_error *error)
{
    if (!sample || !note)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "a note needs a sample and text, not NULL");
    fdiv_list *notes = &sample->notes;
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->items[i], note) == 0)
            return FDIV_OK;
    const char **items = fdiv_arena_grow(&sample->arena, notes->items, notes->count, sizeof *items);
    if (!items || !(items[notes->count] = fdiv_arena_copy(&sample->arena, note)))
        return no_memory(error);
    *notes = (fdiv_list){items, notes->count + 1};
    return FDIV_OK;
}

fdiv_status fdiv_sample_tell(fdiv_job *job, const fdiv_sample *sample)
{
    const fdiv_shared_state *told = job->shared;
    for (size_t i = 0; sample && i < sample->notes.count; i++) {
        size_t n = 0;
        while (n < told->note_count && strcmp(told->notes[n], sample->notes.items[i]) != 0)
            n++;
        FDIV_TRY(n < told->note_count ? FDIV_OK : fdiv_note(job, "%s", sample->notes.items[i]));
    }
    return FDIV_OK;
}

fdiv_cell_location fdiv_locate_cell(const fdiv_sample *sample, size_t row, const char *column)
{
    row = sample->source_rows ? sample->source_rows[row] : row;
    fdiv_line_start start = {0, 1};
    for (size_t i = 0; i < sample->line_start_count && sample->line_starts[i].row <= row; i++)
        start = sample->line_starts[i];
    fdiv_cell_location location;
    fdiv_format(location.text, sizeof location.text, "%s, %s %zu%s%s%s",
                fdiv_shorten(sample->label, 200).text, sample->has_lines ? "line" : "row",
                start.line + (row - start.row), column ? ", column '" : "",
                fdiv_shorten(column ? column : "", 60).text, column ? "'" : "");
    return location;
}

fdiv_status fdiv_sample_check(const fdiv_sample *sample, const char *label, fdiv_sample *labelled,
                              fdiv_error *error)
{
    if (!sample)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "there is no sample %s", label);
    *labelled = *sample;
    labelled->label = label = sample->label ? sample->label : label;
    if (sample->profile)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "%s is a profile, and this needs rows", label);
    if (sample->rows == 0 || sample->width == 0)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "%s has no %s", label,
                         sample->rows ? "columns" : "rows");
    return FDIV_OK;
}
