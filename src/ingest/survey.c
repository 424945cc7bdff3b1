#include "ingest/survey.h"

#include "base/numeric.h"
#include "base/text.h"
#include "ingest/words.h"

bool fdiv_is_sentinel(const fdiv_survey *survey, double number, fdiv_type type)
{
    for (size_t i = 0; i < survey->sentinel_count; i++)
        if (number == (type == FDIV_FLOAT32 ? (float)survey->sentinels[i] : survey->sentinels[i]))
            return true;
    return false;
}

/* A number's value is that with a decimal point, if it can be read so. */
static void read_word(const fdiv_survey *survey, const char *word, fdiv_reading *reading)
{
    if (fdiv_spells_missing(word, survey->draft->settings->missing)) {
        reading->kind = FDIV_WORD_MISSING;
    } else if (fdiv_is_placeholder(word)) {
        reading->kind = FDIV_WORD_PLACEHOLDER;
    } else if (fdiv_read_truth(word, &reading->value)) {
        reading->kind = FDIV_WORD_TRUTH;
    } else {
        double other = 0;
        const char *point = fdiv_read_number(word, '.', &reading->value);
        const char *comma = strpbrk(word, ".,") ? fdiv_read_number(word, ',', &other) : point;
        const char *unit = point ? point : comma;
        reading->kind = !unit ? FDIV_WORD_TEXT : *unit ? FDIV_WORD_QUANTITY : FDIV_WORD_NUMBER;
        reading->mark = (char)(!point ? ',' : !comma ? '.' : 0);
        reading->value = point ? reading->value : other;
    }
}

static fdiv_status count_cells(const fdiv_survey *survey, fdiv_survey_side *side)
{
    const fdiv_given_column given = *side->given;
    for (size_t row = 0; row < side->sample->rows; row++) {
        double cell = fdiv_value(given.values, row);
        if (!isnan(cell)) {
            side->plain++;
            side->has_fractions = side->has_fractions || cell != floor(cell);
        } else if (fdiv_word_of(cell) < given.word_count) {
            side->readings[fdiv_word_of(cell)].uses++;
        } else if (given.word_count > 0 && fdiv_word_of(cell) <= UINT32_MAX) {
            return FDIV_FAIL(survey->job->error, FDIV_BAD_INPUT,
                             "%s: the cell stands for word %zu, but there are only %zu",
                             fdiv_sample_place(side->sample, row, survey->column->column.name).text,
                             fdiv_word_of(cell), given.word_count);
        }
        FDIV_TRY(fdiv_advance_at(survey->job, row));
    }
    return FDIV_OK;
}

fdiv_status fdiv_survey_take(fdiv_survey *survey)
{
    fdiv_list declared = survey->draft->settings->missing;
    if (!(survey->sentinels = FDIV_NEW(survey->scratch, double, declared.count)))
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < declared.count; i++)
        survey->sentinel_count +=
            fdiv_parse_number(declared.items[i], &survey->sentinels[survey->sentinel_count]);
    for (int s = 0; s < survey->draft->sides; s++) {
        const fdiv_given_column *given = survey->column->given[s];
        fdiv_survey_side *side = &survey->side[s];
        *side = (fdiv_survey_side){.sample = &survey->draft->sample[s],
                                   .given = given,
                                   .readings =
                                       FDIV_NEW(survey->scratch, fdiv_reading, given->word_count)};
        if (!side->readings)
            return FDIV_NO_MEMORY;
        FDIV_TRY(count_cells(survey, side));
        for (size_t w = 0; w < given->word_count; w++) {
            if (side->readings[w].uses > 0)
                read_word(survey, given->words[w], &side->readings[w]);
            side->cells[side->readings[w].kind] += side->readings[w].uses;
            FDIV_TRY(fdiv_advance_at(survey->job, w));
        }
    }
    return FDIV_OK;
}

fdiv_place fdiv_survey_place(const fdiv_survey *survey, int side, size_t word)
{
    const fdiv_survey_side *at = &survey->side[side];
    size_t row = 0;
    while (row + 1 < at->sample->rows && fdiv_word_of(fdiv_value(at->given->values, row)) != word)
        row++;
    return fdiv_sample_place(at->sample, row, survey->column->column.name);
}

fdiv_status fdiv_survey_write(const fdiv_survey *survey, int side)
{
    const fdiv_survey_side *at = &survey->side[side];
    const fdiv_given_column given = *at->given;
    size_t rows = at->sample->rows;
    bool changes = false;
    for (size_t w = 0; w < given.word_count; w++) {
        if (at->readings[w].kind <= FDIV_WORD_PLACEHOLDER)
            at->readings[w].value = NAN;
        changes |= !isnan(at->readings[w].value);
    }
    for (size_t row = 0; survey->sentinel_count > 0 && !changes && row < rows; row++)
        changes = fdiv_is_sentinel(survey, fdiv_value(given.values, row), given.values.type);
    survey->column->values[side] = given.values; /* a word's cell is a NaN already */
    if (!changes)
        return FDIV_OK;
    double *numbers = FDIV_NEW(survey->job, double, rows);
    if (!numbers)
        return FDIV_NO_MEMORY;
    for (size_t row = 0; row < rows; row++) {
        double cell = fdiv_value(given.values, row);
        if (fdiv_word_of(cell) < given.word_count)
            cell = at->readings[fdiv_word_of(cell)].value;
        numbers[row] = fdiv_is_sentinel(survey, cell, given.values.type) ? NAN : cell;
        FDIV_TRY(fdiv_advance_at(survey->job, row));
    }
    survey->column->values[side] = (fdiv_values){(char *)numbers, sizeof *numbers, FDIV_FLOAT64};
    return FDIV_OK;
}
