/* A column's summaries (data/summary.h), from what its reader knows of the cells. */
#include "base/numeric.h"
#include "base/random.h"
#include "data/missing.h"
#include "ingest/internal.h"

static bool is_missing(const char *word, fdiv_list declared)
{
    if (*word >= '0' && *word <= '9' && declared.count == 0) /* as nearly every date does */
        return false;
    return fdiv_spells_missing(word, declared) || fdiv_is_placeholder(word);
}

static bool has_digit(const char *word)
{
    while (*word && (*word < '0' || *word > '9'))
        word++;
    return *word;
}

/* Parsing every date would cost more than comparing the other columns. So the first few words with
 * a digit stand for all that have one. */
static bool words_are_dates(const fdiv_given_column *given)
{
    enum { ENOUGH = 2 };
    size_t dates = 0, others = 0;
    for (size_t w = 0; w < given->word_count && dates < ENOUGH && others < ENOUGH; w++)
        if (has_digit(given->words[w]))
            ++*(fdiv_spells_date(given->words[w]) ? &dates : &others);
    return dates > others;
}

/* For a side whose words, if it has any, are dates or stray text. */
static fdiv_status count_cells(const fdiv_column_reader *reader, const fdiv_reader_side *side)
{
    fdiv_given_column given = *side->given;
    size_t not_plain = 0, dates = 0, texts = 0;
    fdiv_table table = {.rows = side->sample->rows, .values = &given.values, .missing = &not_plain};
    FDIV_TRY(fdiv_count_missing(reader->job, &table, 1, 1));
    for (size_t row = 0; given.word_count > 0 && row < side->sample->rows; row++) {
        size_t w = fdiv_word_of(fdiv_value(given.values, row));
        if (w < given.word_count && !is_missing(given.words[w], reader->settings->missing))
            ++*(has_digit(given.words[w]) ? &dates : &texts);
    }
    *side->summary = (fdiv_summary){
        (double)side->sample->rows,
        .cells = {[FDIV_CELL_DATE] = (double)dates, [FDIV_CELL_TEXT] = (double)texts}};
    side->summary->cells[given.meaning == FDIV_DATES ? FDIV_CELL_DATE : FDIV_CELL_NUMBER] +=
        (double)(table.rows - not_plain);
    return FDIV_OK;
}

bool fdiv_holds_dates(const fdiv_given_column *given)
{
    return given->meaning == FDIV_DATES || words_are_dates(given);
}

static size_t count_sentinels(const fdiv_column_reader *reader, const fdiv_reader_side *side)
{
    fdiv_values values = side->given->values;
    size_t count = 0;
    for (size_t row = 0; reader->sentinel_count > 0 && row < side->sample->rows; row++)
        count += fdiv_is_sentinel(reader, fdiv_value(values, row), values.type);
    return count;
}

const char *fdiv_suffix_of(const fdiv_reader_side *side)
{
    const char *suffix = NULL;
    for (size_t w = 0; side->cells[FDIV_WORD_QUANTITY] && w < side->given->word_count; w++) {
        if (side->parsed[w].kind != FDIV_WORD_QUANTITY)
            continue;
        char mark = side->parsed[w].mark == ',' ? ',' : '.';
        suffix =
            fdiv_join_suffixes(suffix, fdiv_read_number(side->given->words[w], mark, &(double){0}));
        if (fdiv_is_mixed(suffix))
            break;
    }
    return suffix;
}

/* Only the other side can tell whether t and f are truth values or labels. */
static bool has_only_truth_letters(const fdiv_reader_side *side)
{
    for (size_t w = 0; side->cells[FDIV_WORD_TEXT] && w < side->given->word_count; w++)
        if (side->parsed[w].kind == FDIV_WORD_TEXT &&
            !fdiv_read_truth_letter(side->given->words[w], &(double){0}))
            return false;
    return side->plain + side->cells[FDIV_WORD_NUMBER] == 0;
}

fdiv_status fdiv_summarise_words(const fdiv_column_reader *reader)
{
    for (const fdiv_reader_side *side = reader->side; side < reader->side + reader->sides; side++) {
        fdiv_summary *summary = side->summary;
        if (!summary)
            continue;
        if (fdiv_holds_dates(side->given)) {
            FDIV_TRY(count_cells(reader, side));
            continue;
        }
        const size_t *words = side->cells;
        size_t numbers = side->plain - count_sentinels(reader, side) + words[FDIV_WORD_NUMBER];
        *summary =
            (fdiv_summary){.rows = (double)side->sample->rows,
                           .cells = {[FDIV_CELL_NUMBER] = (double)numbers,
                                     [FDIV_CELL_TRUTH] = (double)words[FDIV_WORD_TRUTH],
                                     [FDIV_CELL_QUANTITY] = (double)words[FDIV_WORD_QUANTITY]},
                           .suffix = fdiv_suffix_of(side)};
        summary->cells[has_only_truth_letters(side) ? FDIV_CELL_UNKNOWN : FDIV_CELL_TEXT] =
            (double)words[FDIV_WORD_TEXT];
    }
    return FDIV_OK;
}

static fdiv_status summarise_side(const fdiv_column_reader *reader, const fdiv_reader_side *side)
{
    bool needs_parsing = side->given->word_count > 0 || reader->settings->missing.count > 0;
    if (!needs_parsing || fdiv_holds_dates(side->given))
        return count_cells(reader, side);
    fdiv_column_reader alone = {
        .job = reader->job,
        .settings = reader->settings,
        .type = FDIV_READ_NOTHING,
        .sides = 1,
        .side = {{.sample = side->sample, .given = side->given, .summary = side->summary}},
        .column.name = reader->column.name};
    return fdiv_read_column(&alone);
}

/* Among timestamps and counters, 0 and -1 count as missing. */
static void discount_unknown_times(const fdiv_column_reader *reader, const fdiv_reader_side *side)
{
    const fdiv_values values = side->given->values;
    size_t unknown = 0;
    for (size_t row = 0; row < side->sample->rows; row++) {
        double cell = fdiv_value(values, row);
        unknown += fdiv_is_unknown_time(cell) && !fdiv_is_sentinel(reader, cell, values.type);
    }
    double *numbers = &side->summary->cells[FDIV_CELL_NUMBER];
    *numbers -= fmin((double)unknown, *numbers);
}

/* Among dates that are set aside, 1970-01-01 and its like are cells of no known kind. */
static void count_zero_dates(const fdiv_reader_side *side)
{
    const fdiv_given_column given = *side->given;
    size_t zeros = 0, last = SIZE_MAX;
    bool is_zero = false;
    for (size_t row = 0; row < side->sample->rows; row++) {
        double cell = fdiv_value(given.values, row);
        size_t w = fdiv_word_of(cell);
        if (w != last)
            is_zero = w < given.word_count ? fdiv_spells_zero_date(given.words[w])
                                           : given.meaning == FDIV_DATES && fdiv_is_zero_date(cell);
        zeros += is_zero;
        last = w;
    }
    double *cells = side->summary->cells, moved = fmin((double)zeros, cells[FDIV_CELL_DATE]);
    cells[FDIV_CELL_DATE] -= moved;
    cells[FDIV_CELL_UNKNOWN] += moved;
}

/* ---- Distinct values ----------------------------------------------------------------------- */

typedef struct {
    const fdiv_column_reader *reader;
    const fdiv_given_column *given;
    uint64_t key;
} hashing;

static void hash_cells(const void *context, size_t first, size_t count, uint64_t *hashes)
{
    const hashing *self = context;
    const fdiv_given_column given = *self->given;
    bool is_plain = given.word_count + self->reader->sentinel_count == 0 && !given.remainders.data;
    const uint64_t key = self->key;
    for (size_t i = 0; is_plain && i < count; i++) {
        double cell = fdiv_value(given.values, first + i);
        hashes[i] = isnan(cell) ? 0 : fdiv_mix(fdiv_word_of(cell + 0.0) ^ key) | 1;
    }
    for (size_t i = 0; !is_plain && i < count; i++) {
        double cell = fdiv_value(given.values, first + i);
        uint64_t bits = fdiv_word_of(cell + 0.0);
        bool is_filled = !isnan(cell);
        if (is_filled && self->reader->sentinel_count > 0) {
            is_filled = !fdiv_is_sentinel(self->reader, cell, given.values.type);
        } else if (fdiv_word_of(cell) < given.word_count) {
            const char *word = given.words[fdiv_word_of(cell)];
            is_filled = !is_missing(word, self->reader->settings->missing);
            bits = fdiv_hash_word(word);
        }
        if (given.remainders.data && fdiv_value(given.remainders, first + i) != 0)
            bits += fdiv_mix(fdiv_word_of(fdiv_value(given.remainders, first + i)));
        hashes[i] = is_filled ? fdiv_mix(bits ^ key) | 1 : 0;
    }
}

fdiv_status fdiv_summarise_cells(fdiv_column_reader *reader, bool sketches, uint64_t key)
{
    bool is_time = fdiv_is_numeric_time(reader->cause);
    FDIV_TRY(sketches || is_time ? fdiv_find_sentinels(reader->job, reader) : FDIV_OK);
    for (const fdiv_reader_side *side = reader->side; side < reader->side + reader->sides; side++) {
        FDIV_TRY(side->summary->rows > 0 ? FDIV_OK : summarise_side(reader, side));
        if (is_time)
            discount_unknown_times(reader, side);
        if (reader->cause == FDIV_IGNORED_DATES)
            count_zero_dates(side);
        hashing cells = {reader, side->given, key ^ fdiv_hash_word(reader->column.name)};
        if (sketches)
            FDIV_TRY(fdiv_sketch_of(reader->job, hash_cells, &cells, reader->first_row,
                                    side->sample->rows, &side->summary->distinct));
    }
    return FDIV_OK;
}
