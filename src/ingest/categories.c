/* Reading a column as categories, with sorted labels that the sides share. */
#include "ingest/survey.h"

#include "base/dictionary.h"
#include "base/numeric.h"
#include "base/random.h"
#include "base/text.h"
#include "ingest/words.h"

#include <stdlib.h>

enum { REMEMBERED = 1024 };

typedef struct {
    fdiv_survey *survey;
    fdiv_dictionary labels;
    uint32_t *codes[FDIV_SIDES]; /* each row's label, plus one; 0 where it is missing */
    struct {
        double number;
        uint32_t code;
    } recent[REMEMBERED]; /* spelling a number out is slow */
} coder;

static fdiv_status code_label(coder *coding, const char *label, uint32_t *code)
{
    size_t number = 0;
    FDIV_TRY(fdiv_dictionary_add(coding->survey->scratch, &coding->labels, label, &number));
    *code = (uint32_t)number + 1;
    return FDIV_OK;
}

/* A fraction keeps only the digits that its type is sure of. */
static fdiv_status code_number(coder *coding, double number, fdiv_type type, uint32_t *code)
{
    size_t slot = fdiv_mix(fdiv_word_of(number)) % REMEMBERED;
    if (!coding->recent[slot].code || coding->recent[slot].number != number) {
        char spelt[32];
        int digits = number == floor(number) ? 17 : type == FDIV_FLOAT32 ? 7 : 15;
        size_t size = (size_t)fdiv_format(spelt, sizeof spelt, "%.*g", digits, number + 0.0) + 1;
        size_t known = fdiv_dictionary_find(&coding->labels, spelt);
        *code = (uint32_t)known + 1;
        if (known == coding->labels.count) {
            char *label = FDIV_NEW(coding->survey->scratch, char, size);
            FDIV_TRY(label ? code_label(coding, memcpy(label, spelt, size), code) : FDIV_NO_MEMORY);
        }
        coding->recent[slot].number = number;
        coding->recent[slot].code = *code;
    }
    *code = coding->recent[slot].code;
    return FDIV_OK;
}

/* Where some cells are numbers, whose spelling is lost, "1.0" must be the same category as 1. */
static fdiv_status code_word(coder *coding, const char *word, fdiv_reading reading, uint32_t *code)
{
    const fdiv_survey *survey = coding->survey;
    bool by_value = survey->side[FDIV_P].plain + survey->side[FDIV_Q].plain > 0;
    double truth = 0;
    *code = 0;
    if (reading.kind == FDIV_WORD_MISSING)
        return FDIV_OK;
    if (reading.kind == FDIV_WORD_NUMBER && by_value && fdiv_parse_number(word, &reading.value))
        return code_number(coding, reading.value, FDIV_FLOAT64, code);
    return code_label(coding,
                      !fdiv_read_truth(word, &truth) ? word
                      : truth                        ? "true"
                                                     : "false",
                      code);
}

static fdiv_status code_side(coder *coding, int s)
{
    const fdiv_survey *survey = coding->survey;
    const fdiv_survey_side *side = &survey->side[s];
    const fdiv_given_column given = *side->given;
    uint32_t *word_codes = FDIV_NEW(survey->scratch, uint32_t, given.word_count);
    uint32_t *codes = coding->codes[s] = FDIV_NEW(survey->scratch, uint32_t, side->sample->rows);
    if (!word_codes || !codes)
        return FDIV_NO_MEMORY;
    for (size_t w = 0; w < given.word_count; w++) {
        FDIV_TRY(code_word(coding, given.words[w], side->readings[w], &word_codes[w]));
        FDIV_TRY(fdiv_advance_at(survey->job, w));
    }
    for (size_t row = 0; row < side->sample->rows; row++) {
        double cell = fdiv_value(given.values, row);
        if (fdiv_word_of(cell) < given.word_count)
            codes[row] = word_codes[fdiv_word_of(cell)];
        else if (!isnan(cell) && !fdiv_is_sentinel(survey, cell, given.values.type))
            FDIV_TRY(code_number(coding, cell, given.values.type, &codes[row]));
        FDIV_TRY(fdiv_advance_at(survey->job, row));
    }
    return FDIV_OK;
}

static fdiv_status count_codes(const coder *coding, fdiv_column *found)
{
    const fdiv_survey *survey = coding->survey;
    for (int s = 0; s < survey->draft->sides; s++) {
        size_t *counts = FDIV_NEW(survey->scratch, size_t, coding->labels.count + 1);
        if (!counts)
            return FDIV_NO_MEMORY;
        for (size_t row = 0; row < survey->side[s].sample->rows; row++)
            counts[coding->codes[s][row]]++;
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
static fdiv_status keep_labels(const fdiv_survey *survey, const fdiv_column *found, float *ranks)
{
    size_t count = found->label_count, size = 0;
    label *sorted = FDIV_NEW(survey->scratch, label, count);
    if (!sorted)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (label){found->labels[i], NAN, i};
        if (!fdiv_parse_number(sorted[i].text, &sorted[i].number))
            sorted[i].number = NAN;
        size += strlen(sorted[i].text) + 1;
    }
    qsort(sorted, count, sizeof *sorted, compare_labels);
    fdiv_column *kept = &survey->column->column;
    char *text = FDIV_NEW(survey->job, char, size);
    size_t *counts = FDIV_NEW(survey->job, size_t, FDIV_SIDES * count);
    if (!text || !counts || !(kept->labels = FDIV_NEW(survey->job, const char *, count)))
        return FDIV_NO_MEMORY;
    kept->label_count = count;
    for (int s = 0; s < FDIV_SIDES; s++)
        kept->counts[s] = counts + (s < survey->draft->sides ? count * (size_t)s : 0);
    for (size_t i = 0; i < count; i++) {
        kept->labels[i] = text;
        text = stpcpy(text, sorted[i].text) + 1;
        ranks[sorted[i].code] = (float)i;
        for (int s = 0; s < survey->draft->sides; s++)
            kept->counts[s][i] = found->counts[s][sorted[i].code];
    }
    return FDIV_OK;
}

static fdiv_status keep_column(const coder *coding, const fdiv_column *found)
{
    const fdiv_survey *survey = coding->survey;
    if (found->label_count > FDIV_MOST_CATEGORIES)
        return FDIV_FAIL(
            survey->job->error, FDIV_BAD_INPUT,
            "column '%s' has %zu categories, and the limit is %d; `ignore` leaves it out",
            fdiv_shorten(found->name, 60).text, found->label_count, FDIV_MOST_CATEGORIES);
    float *ranks = FDIV_NEW(survey->scratch, float, found->label_count + 1);
    if (!ranks)
        return FDIV_NO_MEMORY;
    ranks[0] = NAN;
    if (found->label_count > 0)
        FDIV_TRY(keep_labels(survey, found, ranks + 1));
    for (int s = 0; s < survey->draft->sides; s++) {
        float *values = FDIV_NEW(survey->job, float, survey->side[s].sample->rows);
        if (!values)
            return FDIV_NO_MEMORY;
        for (size_t row = 0; row < survey->side[s].sample->rows; row++)
            values[row] = ranks[coding->codes[s][row]];
        survey->column->values[s] = (fdiv_values){(char *)values, sizeof *values, FDIV_FLOAT32};
    }
    return FDIV_OK;
}

fdiv_status fdiv_read_categories(fdiv_survey *survey)
{
    coder coding = {.survey = survey};
    for (int s = 0; s < survey->draft->sides; s++)
        FDIV_TRY(code_side(&coding, s));
    fdiv_column found = {.name = survey->column->column.name,
                         .labels = coding.labels.words,
                         .label_count = coding.labels.count};
    FDIV_TRY(count_codes(&coding, &found));
    if (!survey->column->is_chosen)
        survey->column->reason = fdiv_aside_by_labels(survey->draft, &found);
    return survey->column->reason ? FDIV_OK : keep_column(&coding, &found);
}
