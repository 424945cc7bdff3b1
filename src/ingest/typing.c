/* Whether a column is numbers, categories or dates; and reading it as numbers. */
#include "ingest/survey.h"

#include "base/dictionary.h"
#include "base/numeric.h"
#include "base/text.h"
#include "ingest/words.h"

fdiv_spelling fdiv_spelling_of(const char *word)
{
    double value = 0;
    if (fdiv_spells_missing(word, (fdiv_list){0}) || fdiv_is_placeholder(word))
        return FDIV_SPELLS_MISSING;
    for (const char *mark = ".,"; *mark; mark++) {
        const char *unit = fdiv_read_number(word, *mark, &value);
        if (unit && !*unit)
            return FDIV_SPELLS_NUMBER;
    }
    return fdiv_read_truth(word, &value) || fdiv_spells_date(word) ? FDIV_SPELLS_VALUE
                                                                   : FDIV_SPELLS_TEXT;
}

static size_t cells_of(const fdiv_survey *survey, fdiv_word_kind kind)
{
    return survey->side[FDIV_P].cells[kind] + survey->side[FDIV_Q].cells[kind];
}

static size_t numbers_in(const fdiv_survey_side *side)
{
    return side->plain + side->cells[FDIV_WORD_NUMBER];
}

static size_t numbers_of(const fdiv_survey *survey)
{
    return numbers_in(&survey->side[FDIV_P]) + numbers_in(&survey->side[FDIV_Q]);
}

static void reclassify(fdiv_survey *survey, fdiv_word_kind from, fdiv_word_kind to)
{
    for (fdiv_survey_side *side = survey->side; side < survey->side + survey->draft->sides;
         side++) {
        for (size_t w = 0; side->cells[from] > 0 && w < side->given->word_count; w++)
            if (side->readings[w].kind == from)
                side->readings[w].kind = (uint8_t)to;
        side->cells[to] += side->cells[from];
        side->cells[from] = 0;
    }
}

static bool has_one_unit(const fdiv_survey *survey)
{
    const char *first = NULL;
    for (const fdiv_survey_side *side = survey->side; side < survey->side + survey->draft->sides;
         side++)
        for (size_t w = 0; w < side->given->word_count; w++) {
            if (side->readings[w].kind != FDIV_WORD_QUANTITY)
                continue;
            const char *unit = fdiv_read_number(
                side->given->words[w], side->readings[w].mark == ',' ? ',' : '.', &(double){0});
            if (first && strcmp(first, unit) != 0)
                return false;
            first = unit;
        }
    return numbers_of(survey) == 0;
}

/* How many distinct words of text there are, counted no further than `most`. */
static fdiv_status count_texts(const fdiv_survey *survey, size_t most, size_t *count)
{
    fdiv_dictionary texts = {0};
    for (const fdiv_survey_side *side = survey->side; side < survey->side + survey->draft->sides;
         side++)
        for (size_t w = 0; w < side->given->word_count && texts.count < most; w++)
            if (side->readings[w].kind == FDIV_WORD_TEXT)
                FDIV_TRY(
                    fdiv_dictionary_add(survey->scratch, &texts, side->given->words[w], count));
    *count = texts.count;
    return FDIV_OK;
}

/* Whether the numbers are more varied than codes for a few categories would be. */
static bool look_measured(const fdiv_survey *survey)
{
    enum { MANY = 16, FEW = 3 };
    double seen[MANY];
    size_t count = 0, fractions = 0;
    for (const fdiv_survey_side *side = survey->side; side < survey->side + survey->draft->sides;
         side++)
        for (size_t row = 0; row < side->sample->rows && count < MANY; row++) {
            double cell = fdiv_value(side->given->values, row);
            size_t word = fdiv_word_of(cell), i = 0;
            if (word < side->given->word_count && side->readings[word].kind == FDIV_WORD_NUMBER)
                cell = side->readings[word].value;
            while (i < count && seen[i] != cell)
                i++;
            if (i == count && !isnan(cell)) {
                seen[count++] = cell;
                fractions += cell != floor(cell);
            }
        }
    return count == MANY || (count >= FEW && fractions > 0);
}

/* A column of numbers with some text is a column of numbers with faults, unless the text is common
 * enough to be its own categories, as in "1, 2, 3+", or varied enough to be the column's nature. */
static fdiv_status is_meant_as_numbers(const fdiv_survey *survey, bool *is_numbers)
{
    enum { VARIED = 8 };
    size_t texts = cells_of(survey, FDIV_WORD_TEXT), numbers = numbers_of(survey), distinct = 0;
    FDIV_TRY(count_texts(survey, VARIED, &distinct));
    *is_numbers =
        numbers > 0 && (texts <= numbers / 20 || (distinct < VARIED && look_measured(survey)));
    /* Measurements on one side are never compared with text on the other. */
    for (const fdiv_survey_side *side = survey->side; side < survey->side + FDIV_SIDES; side++)
        *is_numbers |=
            side->cells[FDIV_WORD_TEXT] == 0 && numbers_in(side) > 20 && look_measured(survey);
    return FDIV_OK;
}

/* The decimal mark that one side's words are to be read with; 0 if nothing tells. */
static char find_mark(const fdiv_survey *survey, const fdiv_survey_side *side)
{
    const char *asked = survey->draft->settings->decimal;
    if (asked)
        return strcmp(asked, "comma") == 0 ? ',' : '.';
    if (side->has_fractions)
        return side->sample->decimal == ',' ? ',' : '.';
    size_t points = 0, commas = 0;
    for (size_t w = 0; w < side->given->word_count; w++)
        if (side->readings[w].kind == FDIV_WORD_NUMBER) {
            points += side->readings[w].mark == '.';
            commas += side->readings[w].mark == ',';
        }
    return (char)(commas > points ? ',' : points > 0 ? '.' : side->sample->decimal);
}

/* What is wrong with a word in a column of numbers, or NULL. */
static const char *read_as_number(const char *word, char mark, fdiv_reading *reading)
{
    if (reading->kind == FDIV_WORD_TEXT)
        return "is not a number; name it in `missing` if it means a missing value, or name the "
               "column in `categorical` or `ignore`";
    if (reading->kind != FDIV_WORD_NUMBER)
        return NULL;
    if (reading->mark && reading->mark != mark)
        return "has another decimal mark than the rest; `decimal` says which is meant";
    if (!mark && strchr(word, ','))
        return "may have a decimal comma or a thousands separator; `decimal` says which";
    if (mark == ',' && !reading->mark)
        fdiv_read_number(word, ',', &reading->value);
    return NULL;
}

static fdiv_status read_numbers(fdiv_survey *survey)
{
    for (int s = 0; s < survey->draft->sides; s++) {
        fdiv_survey_side *side = &survey->side[s];
        char mark = find_mark(survey, side);
        for (size_t w = 0; w < side->given->word_count; w++) {
            const char *word = side->given->words[w];
            const char *fault = read_as_number(word, mark, &side->readings[w]);
            if (fault)
                return FDIV_FAIL(survey->job->error, FDIV_BAD_INPUT, "%s: '%s' %s",
                                 fdiv_survey_place(survey, s, w).text, fdiv_shorten(word, 40).text,
                                 fault);
            FDIV_TRY(fdiv_advance_at(survey->job, w));
        }
        FDIV_TRY(fdiv_survey_write(survey, s));
    }
    return FDIV_OK;
}

/* Every word that is a value becomes 0. */
static fdiv_status read_presence(fdiv_survey *survey)
{
    for (int s = 0; s < survey->draft->sides; s++) {
        for (size_t w = 0; w < survey->side[s].given->word_count; w++)
            survey->side[s].readings[w].value = 0;
        FDIV_TRY(fdiv_survey_write(survey, s));
    }
    return FDIV_OK;
}

static fdiv_status read_cells(fdiv_survey *survey)
{
    const fdiv_draft_column *column = survey->column;
    FDIV_TRY(fdiv_survey_take(survey));
    if (column->is_kindless)
        return read_presence(survey);
    if (column->column.is_dates)
        return fdiv_read_dates(survey);
    if (column->is_categorical)
        return fdiv_read_categories(survey);
    reclassify(survey, FDIV_WORD_QUANTITY,
               has_one_unit(survey) ? FDIV_WORD_NUMBER : FDIV_WORD_TEXT);
    /* Truth values stand for 0 and 1 beside those numbers, but are strays among measurements. */
    if (cells_of(survey, FDIV_WORD_TRUTH) > 0 && look_measured(survey))
        reclassify(survey, FDIV_WORD_TRUTH, FDIV_WORD_TEXT);
    bool is_numbers = cells_of(survey, FDIV_WORD_TEXT) == 0 &&
                      (numbers_of(survey) > 0 || cells_of(survey, FDIV_WORD_TRUTH) == 0);
    if (cells_of(survey, FDIV_WORD_TEXT) > 0)
        FDIV_TRY(is_meant_as_numbers(survey, &is_numbers));
    return is_numbers || column->is_numeric ? read_numbers(survey) : fdiv_read_categories(survey);
}

static bool holds_dates(fdiv_draft *draft, const fdiv_draft_column *column)
{
    bool any = false;
    for (int side = 0; side < draft->sides; side++) {
        bool in_order = false;
        any |= fdiv_probe_dates(draft, column, side, &in_order);
        draft->in_time_order[side] |= in_order && !column->is_chosen;
    }
    return any;
}

fdiv_status fdiv_draft_read(fdiv_job *job, fdiv_draft *draft, fdiv_draft_column *column)
{
    bool is_plain = draft->settings->missing.count == 0;
    for (int side = 0; side < draft->sides; side++) {
        const fdiv_given_column *given = column->given[side];
        column->values[side] = given->values;
        column->is_categorical |= given->meaning == FDIV_CATEGORIES && !column->is_numeric;
        is_plain &= given->word_count == 0 && given->meaning == FDIV_INFERRED;
    }
    if (is_plain && !column->is_categorical)
        return FDIV_OK;
    if (!column->is_categorical && !column->is_numeric && holds_dates(draft, column))
        column->column.is_dates = true;
    if (column->column.is_dates && !column->is_chosen) {
        column->reason = "dates or times";
        column->is_last_resort = true;
        return FDIV_OK;
    }
    fdiv_job scratch = fdiv_job_apart(job);
    fdiv_status status = read_cells(
        &(fdiv_survey){.job = job, .scratch = &scratch, .draft = draft, .column = column});
    fdiv_arena_free(&scratch.arena);
    return status;
}
