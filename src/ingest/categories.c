/* Reading a column as categories, with sorted labels that the sides share. */
#include "base/calendar.h"
#include "base/dictionary.h"
#include "base/numeric.h"
#include "base/random.h"
#include "data/subsample.h"
#include "ingest/internal.h"
#include "ingest/large_numbers.h"

#include <stdlib.h>

enum { CACHE_SIZE = 1024 };

typedef struct {
    fdiv_column_reader *reader;
    fdiv_dictionary labels;
    uint32_t *codes[FDIV_SIDES]; /* each row's label, plus one; 0 where it is missing */
    struct {
        fdiv_exact number;
        uint32_t code;
    } cache[CACHE_SIZE]; /* spelling a number out is slow */
} coder;

static fdiv_status code_label(coder *coding, const char *label, uint32_t *code)
{
    size_t number = 0;
    FDIV_TRY(fdiv_dictionary_add(coding->reader->scratch, &coding->labels, label, &number));
    *code = (uint32_t)number + 1;
    return FDIV_OK;
}

enum { SPELT_SIZE = 48 };
_Static_assert(sizeof(fdiv_digits) <= SPELT_SIZE, "any large number can be spelt");

/* A fraction keeps only the digits that its type is sure of. Returns the length. */
static size_t spell_number(fdiv_exact exact, const fdiv_given_column *given, bool rounds,
                           char spelt[SPELT_SIZE])
{
    double number = exact.rounded;
    fdiv_date_text date =
        fdiv_spell_date(given && given->meaning == FDIV_DATES ? number : NAN, ' ');
    if (*date.text)
        return (size_t)(fdiv_copy_text(spelt, date.text) - spelt);
    if (fdiv_is_large(number) && !rounds)
        return (size_t)(fdiv_copy_text(spelt, fdiv_spell_large(exact).text) - spelt);
    int digits = number == floor(number)                       ? 17
                 : given && given->values.type == FDIV_FLOAT32 ? 7
                                                               : 15;
    return (size_t)fdiv_format(spelt, SPELT_SIZE, "%.*g", digits, number + 0.0);
}

/* `given` is NULL for a number that was a word. */
static fdiv_status code_number(coder *coding, fdiv_exact number, const fdiv_given_column *given,
                               uint32_t *code)
{
    size_t slot =
        fdiv_mix(fdiv_word_of(number.rounded) + fdiv_mix(fdiv_word_of(number.remainder))) %
        CACHE_SIZE;
    const fdiv_exact cached = coding->cache[slot].number;
    if (!coding->cache[slot].code || cached.rounded != number.rounded ||
        cached.remainder != number.remainder) {
        char spelt[SPELT_SIZE];
        size_t size = spell_number(number, given, coding->reader->rounds_labels, spelt) + 1;
        size_t known = fdiv_dictionary_find(&coding->labels, spelt);
        *code = (uint32_t)known + 1;
        if (known == coding->labels.count) {
            char *label = FDIV_NEW(coding->reader->scratch, char, size);
            FDIV_TRY(code_label(coding, memcpy(label, spelt, size), code));
        }
        coding->cache[slot].number = number;
        coding->cache[slot].code = *code;
    }
    *code = coding->cache[slot].code;
    return FDIV_OK;
}

/* One missing value makes pandas write 1.0 for 1, so those two share the label that came first. */
static const char *known_spelling(const fdiv_dictionary *labels, const char *word)
{
    char other[40] = "";
    size_t whole = strspn(word, "-0123456789");
    if (whole > 32 || (word[whole] && strcmp(word + whole, ".0") != 0))
        return word;
    memcpy(other, word, whole);
    memcpy(other + whole, ".0", word[whole] ? 0 : 2);
    size_t known = fdiv_dictionary_find(labels, other);
    return known < labels->count ? labels->words[known] : word;
}

/* Where some cells are numbers, whose spelling is lost, "1.0" must be the same category as 1. */
static fdiv_status code_word(coder *coding, const char *word, fdiv_parsed_word parsed,
                             uint32_t *code)
{
    const fdiv_column_reader *reader = coding->reader;
    bool by_value = reader->side[FDIV_P].plain + reader->side[FDIV_Q].plain > 0;
    *code = 0;
    if (parsed.kind == FDIV_WORD_MISSING)
        return FDIV_OK;
    bool is_large = parsed.kind == FDIV_WORD_NUMBER && fdiv_read_large(word, &(fdiv_exact){0});
    if (parsed.kind == FDIV_WORD_NUMBER && (is_large ? reader->rounds_labels : by_value) &&
        fdiv_parse_number(word, &parsed.value))
        return code_number(coding, (fdiv_exact){parsed.value, 0}, NULL, code);
    if (parsed.kind == FDIV_WORD_NUMBER && fdiv_is_sentinel(reader, parsed.value, FDIV_FLOAT64))
        return FDIV_OK;
    if (parsed.kind == FDIV_WORD_NUMBER)
        word = known_spelling(&coding->labels, word);
    if (parsed.kind == FDIV_WORD_TRUTH || fdiv_read_truth(word, &parsed.value))
        word = parsed.value ? "true" : "false";
    return code_label(coding, word, code);
}

static inline fdiv_status code_cell(coder *coding, const fdiv_reader_side *side, size_t row,
                                    uint32_t *code)
{
    const fdiv_given_column *given = side->given;
    double cell = fdiv_value(given->values, row);
    size_t word = fdiv_word_of(cell);
    if (word < given->word_count)
        return code_word(coding, given->words[word], side->parsed[word], code);
    if (isnan(cell) || fdiv_is_sentinel(coding->reader, cell, given->values.type))
        return FDIV_OK;
    return code_number(
        coding, given->remainders.data ? fdiv_exact_cell(given, row, cell) : (fdiv_exact){cell, 0},
        given, code);
}

static fdiv_status code_scouts(coder *coding, int s)
{
    const fdiv_reader_side *side = &coding->reader->side[s];
    fdiv_job *scratch = coding->reader->scratch;
    fdiv_rows scouts;
    FDIV_TRY(fdiv_scouts_of(scratch, side->sample->rows, side->sample->width, &scouts));
    uint32_t *codes = coding->codes[s] = FDIV_NEW(scratch, uint32_t, side->sample->rows);
    for (size_t i = 0; i < scouts.count; i++)
        FDIV_TRY(code_cell(coding, side, fdiv_row_of(scouts, i), &codes[fdiv_row_of(scouts, i)]));
    return FDIV_OK;
}

static fdiv_status code_side(coder *coding, int s)
{
    const fdiv_column_reader *reader = coding->reader;
    const fdiv_reader_side *side = &reader->side[s];
    const fdiv_given_column given = *side->given;
    uint32_t *word_codes = FDIV_NEW(reader->scratch, uint32_t, given.word_count);
    uint32_t *codes = coding->codes[s] = FDIV_NEW(reader->scratch, uint32_t, side->sample->rows);
    for (size_t w = 0; w < given.word_count; w++) {
        FDIV_TRY(code_word(coding, given.words[w], side->parsed[w], &word_codes[w]));
        FDIV_TRY(fdiv_advance_at(reader->job, w));
    }
    for (size_t row = 0; row < side->sample->rows; row++) {
        size_t word = fdiv_word_of(fdiv_value(given.values, row));
        if (word < given.word_count)
            codes[row] = word_codes[word];
        else
            FDIV_TRY(code_cell(coding, side, row, &codes[row]));
        FDIV_TRY(fdiv_advance_at(reader->job, row));
    }
    return FDIV_OK;
}

/* Identifiers are told by the scouts, which are all that a stream has to tell them by. */
static fdiv_status count_codes(const coder *coding, bool only_scouts, fdiv_column *found)
{
    const fdiv_column_reader *reader = coding->reader;
    for (int s = 0; s < reader->sides; s++) {
        size_t *counts = FDIV_NEW(reader->scratch, size_t, coding->labels.count + 1);
        const fdiv_sample *sample = reader->side[s].sample;
        fdiv_rows rows = fdiv_all_rows(sample->rows);
        if (only_scouts)
            FDIV_TRY(fdiv_scouts_of(reader->scratch, sample->rows, sample->width, &rows));
        for (size_t i = 0; i < rows.count; i++)
            counts[coding->codes[s][fdiv_row_of(rows, i)]]++;
        found->counts[s] = counts + 1;
    }
    return FDIV_OK;
}

typedef struct {
    const char *text;
    double number; /* NaN unless it spells one */
    size_t code;
} label;

/* Numbers by their value, before text by its bytes. */
static int compare_labels(const void *left, const void *right)
{
    const label *a = left, *b = right;
    if (isnan(a->number) != isnan(b->number))
        return isnan(a->number) ? 1 : -1;
    return a->number < b->number ? -1 : a->number > b->number ? 1 : strcmp(a->text, b->text);
}

/* Sorts the labels, so that the order of the rows cannot matter, and copies them to the job. */
static fdiv_status keep_labels(fdiv_column_reader *reader, const fdiv_column *found, float *ranks)
{
    size_t count = found->label_count, size = 0;
    label *sorted = FDIV_NEW(reader->scratch, label, count);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (label){found->labels[i], NAN, i};
        if (!fdiv_parse_number(sorted[i].text, &sorted[i].number))
            sorted[i].number = NAN;
        size += strlen(sorted[i].text) + 1;
    }
    qsort(sorted, count, sizeof *sorted, compare_labels);
    fdiv_column *kept = &reader->column;
    char *text = FDIV_NEW(reader->job, char, size);
    size_t *counts = FDIV_NEW(reader->job, size_t, FDIV_SIDES * count);
    kept->labels = FDIV_NEW(reader->job, const char *, count);
    kept->label_count = count;
    for (int s = 0; s < FDIV_SIDES; s++)
        kept->counts[s] = counts + (s < reader->sides ? count * (size_t)s : 0);
    for (size_t i = 0; i < count; i++) {
        kept->labels[i] = text;
        text = fdiv_copy_text(text, sorted[i].text) + 1;
        ranks[sorted[i].code] = (float)i;
        for (int s = 0; s < reader->sides; s++)
            kept->counts[s][i] = found->counts[s][sorted[i].code];
    }
    return FDIV_OK;
}

static fdiv_status keep_column(const coder *coding, const fdiv_column *found)
{
    fdiv_column_reader *reader = coding->reader;
    if (found->label_count > FDIV_MOST_CATEGORIES)
        return FDIV_FAIL(
            reader->job->error, FDIV_BAD_INPUT,
            "column '%s' has %zu categories, and the limit is %d; `ignore` leaves it out",
            fdiv_shorten(found->name, 60).text, found->label_count, FDIV_MOST_CATEGORIES);
    float *ranks = FDIV_NEW(reader->scratch, float, found->label_count + 1);
    ranks[0] = NAN;
    if (found->label_count > 0)
        FDIV_TRY(keep_labels(reader, found, ranks + 1));
    for (int s = 0; s < FDIV_SIDES && coding->codes[s]; s++) {
        float *values = FDIV_NEW(reader->job, float, reader->side[s].sample->rows);
        for (size_t row = 0; row < reader->side[s].sample->rows; row++)
            values[row] = ranks[coding->codes[s][row]];
        reader->side[s].values = (fdiv_values){(char *)values, sizeof *values, FDIV_FLOAT32};
    }
    return FDIV_OK;
}

/* Codes the rows with `code`, and judges by the scouts whether the column is an identifier. */
static fdiv_status find_labels(coder *coding, fdiv_status (*code)(coder *, int), fdiv_column *found)
{
    fdiv_column_reader *reader = coding->reader;
    for (int s = 0; s < reader->sides; s++)
        FDIV_TRY(code(coding, s));
    *found = (fdiv_column){.name = reader->column.name,
                           .labels = coding->labels.words,
                           .label_count = coding->labels.count};
    if (reader->is_chosen)
        return FDIV_OK;
    FDIV_TRY(count_codes(coding, true, found));
    return fdiv_identifier_by_labels(reader->scratch, found, reader->sides, &reader->cause);
}

fdiv_status fdiv_read_categories(fdiv_column_reader *reader)
{
    coder coding = {.reader = reader};
    fdiv_column found = {0};
    /* So many words are likely an identifier's, and then only the scouts' need looking up. */
    if (!reader->is_chosen && reader->side->given->word_count > (size_t)2 * FDIV_MOST_SCOUTS)
        FDIV_TRY(find_labels(&(coder){.reader = reader}, code_scouts, &found));
    FDIV_TRY(reader->cause ? FDIV_OK : find_labels(&coding, code_side, &found));
    if (reader->cause)
        return FDIV_OK;
    FDIV_TRY(count_codes(&coding, false, &found));
    for (fdiv_reader_side *side = reader->side; side < reader->side + reader->sides; side++)
        if (side->summary) /* among categories, a placeholder is one of them */
            side->summary->cells[FDIV_CELL_UNKNOWN] += (double)side->cells[FDIV_WORD_PLACEHOLDER];
    return keep_column(&coding, &found);
}
