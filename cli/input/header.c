#include "input/header.h"

#include "input/number.h"

#include <math.h>

typedef struct {
    const cli_head *head;
    size_t width;
    bool *holds_values; /* for each column */
    size_t value_columns;
} layout;

bool cli_holds_values(const cli_head *head, size_t first, size_t column)
{
    size_t values = 0, texts = 0;
    for (size_t i = first; i < head->count; i++) {
        fdiv_spelling spelling = cli_head_spelling(head, i, column);
        values += spelling == FDIV_SPELLS_NUMBER || spelling == FDIV_SPELLS_VALUE;
        texts += spelling == FDIV_SPELLS_TEXT;
    }
    return values > 0 && values >= texts;
}

/* How often a record has text where the rows have values. */
static size_t count_misfits(const layout *table, size_t record)
{
    size_t misfits = 0;
    for (size_t j = 0; j < table->width; j++)
        misfits +=
            table->holds_values[j] && cli_head_spelling(table->head, record, j) == FDIV_SPELLS_TEXT;
    return misfits;
}

static size_t count_named(const layout *table, size_t record)
{
    size_t named = 0;
    for (size_t j = 0; j < table->width; j++)
        named += *cli_head_field(table->head, record, j) != '\0';
    return named;
}

/* Text throughout, with no value to show that it is a row. */
static bool is_wordy(const layout *table, size_t record)
{
    const size_t *spelt = table->head->records[record].spelt;
    return record + 1 < table->head->count && count_misfits(table, record) > 0 &&
           spelt[FDIV_SPELLS_NUMBER] + spelt[FDIV_SPELLS_VALUE] == 0;
}

/* ---- Titles -------------------------------------------------------------------------------- */

/* R writes no name above its row names. */
static bool lacks_first_name(const layout *table, size_t record)
{
    const cli_head_record *at = &table->head->records[record];
    return at->count + 1 == table->width && at->spelt[FDIV_SPELLS_TEXT] == at->count &&
           (at->starts_quoted || at->count > 1) && record + 1 < table->head->count &&
           at[1].count == table->width && !at[1].follows_gap && !is_wordy(table, record + 1) &&
           (at[1].starts_quoted || strcmp(cli_head_field(table->head, record + 1, 0), "1") == 0);
}

/* A spreadsheet pads its titles to the table's width. */
static bool is_title(const layout *table, size_t record)
{
    const cli_head_record *at = &table->head->records[record];
    if (record + 1 == table->head->count || lacks_first_name(table, record))
        return false;
    if (strncmp(cli_head_field(table->head, record, 0), "sep=", 4) == 0) /* a hint for Excel */
        return true;
    bool is_ragged = at->count < table->width || at->filled > table->width;
    if (is_ragged && !is_wordy(table, record + 1) && at[1].count == table->width &&
        !at[1].follows_gap && at->count > 1 && table->value_columns > 0)
        return false; /* it is the header or a row, and does not fit */
    if (is_ragged)
        return at->spelt[FDIV_SPELLS_TEXT] + at->spelt[FDIV_SPELLS_VALUE] > 0;
    bool is_lone = table->width > 1 && at->filled == 1 && at->spelt[FDIV_SPELLS_TEXT] == 1;
    return is_lone && (table->width > 2 || table->value_columns == 0 || at[1].follows_gap);
}

static bool is_damaged_number(const cli_head *head, size_t above, size_t record)
{
    return strpbrk(cli_head_field(head, record, 0), "0123456789") &&
           !strpbrk(cli_head_field(head, above, 0), " 0123456789");
}

/* Of several lines above the rows, the header is the fullest of the last paragraph. With only one
 * column it is the last, unless that is a damaged number. */
static size_t skip_titles(const layout *table)
{
    enum { MOST_TITLES = 20 };
    const cli_head *head = table->head;
    size_t start = 0;
    while (is_title(table, start))
        start++;
    size_t best = start;
    for (size_t i = start + 1; i < start + MOST_TITLES && i < head->count; i++) {
        bool is_full = head->records[i].count >= table->width;
        if (is_wordy(table, i) && is_full &&
            (head->records[i].follows_gap ||
             (table->width == 1 && !is_damaged_number(head, best, i)) ||
             count_named(table, i) > count_named(table, best) ||
             (head->records[best].reads_as_prose && !head->records[i].reads_as_prose)))
            best = i;
        else if (count_misfits(table, i) == 0 && !is_title(table, i) &&
                 2 * count_named(table, i) > table->width)
            break;
    }
    return best;
}

/* ---- Header or row ------------------------------------------------------------------------- */

static double number_at(const cli_head *head, size_t record, size_t column)
{
    const char *text = cli_head_field(head, record, column);
    double number = NAN;
    return cli_parse_number(text, strlen(text), '.', &number) ? number : NAN;
}

typedef struct {
    size_t count;
    double first, last;
    bool rises, is_whole;
} series;

/* A record's numbers, from left to right. */
static series series_of(const layout *table, size_t record)
{
    series found = {.rises = true, .is_whole = true};
    for (size_t j = 0; j < table->width; j++) {
        double number = number_at(table->head, record, j);
        if (isnan(number))
            continue;
        found.rises &= found.count == 0 || number > found.last;
        found.is_whole &= !strpbrk(cli_head_field(table->head, record, j), ".eE");
        found.first = found.count++ ? found.first : number;
        found.last = number;
    }
    return found;
}

static bool are_years(series numbers)
{
    return numbers.is_whole && numbers.first >= 1800 && numbers.last <= 2200;
}

/* Positions as pandas writes them, years, or wavelengths: rising numbers unlike any row below. */
static bool has_numbers_as_names(const layout *table, size_t record)
{
    const cli_head *head = table->head;
    series top = series_of(table, record);
    size_t below = head->count - record - 1, whole = 0, rising = 0, years = 0;
    if (top.count == 0 || !top.rises || below == 0)
        return false;
    for (size_t i = record + 1; i < head->count; i++) {
        series row = series_of(table, i);
        whole += row.count > 0 && row.is_whole;
        rising += row.rises;
        years += are_years(row);
    }
    bool is_indexed = table->width > 1 && !*cli_head_field(head, record, 0);
    bool are_positions = top.is_whole && top.first == 0 && top.last == (double)top.count - 1 &&
                         top.count + is_indexed == table->width;
    return (are_positions && is_indexed && number_at(head, record + 1, 0) >= 0) ||
           (are_positions && whole == 0 && (below >= 20 || top.count >= 4)) ||
           (top.count >= 2 && are_years(top) && years == 0) || (top.count >= 10 && rising == 0);
}

/* Among text alone, a name is what does not come again in its column. */
static bool comes_again(const layout *table, size_t record)
{
    size_t columns = 0;
    for (size_t j = 0; j < table->width; j++) {
        const char *name = cli_head_field(table->head, record, j);
        size_t i = record + 1;
        while (i < table->head->count && strcmp(cli_head_field(table->head, i, j), name) != 0)
            i++;
        columns += i < table->head->count;
    }
    return 2 * columns >= table->width;
}

static bool is_header(const layout *table, size_t record)
{
    const cli_head_record *at = &table->head->records[record];
    if (at->spelt[FDIV_SPELLS_TEXT] == 0)
        return false;
    size_t misfits = count_misfits(table, record);
    if (lacks_first_name(table, record))
        return true;
    if (misfits > 0) { /* or else it is a row with a stray word, which must not pass unseen */
        series numbers = series_of(table, record);
        return misfits > numbers.count ||
               (numbers.rises && (numbers.is_whole || numbers.count > 3));
    }
    return at->spelt[FDIV_SPELLS_NUMBER] + at->spelt[FDIV_SPELLS_VALUE] == 0 &&
           table->value_columns == 0 && !comes_again(table, record);
}

/* Under the header, a line such as "kg,m/s,-". */
static bool is_units(const layout *table, size_t record)
{
    const size_t *spelt = table->head->records[record].spelt;
    size_t misfits = count_misfits(table, record), dashes = 0;
    for (size_t j = 0; j < table->width; j++)
        dashes += strcmp(cli_head_field(table->head, record, j), "-") == 0;
    return spelt[FDIV_SPELLS_NUMBER] + spelt[FDIV_SPELLS_VALUE] == 0 && table->value_columns > 1 &&
           (misfits > 1 || (misfits + dashes > 1 && misfits == spelt[FDIV_SPELLS_TEXT]));
}

/* ---- Naming -------------------------------------------------------------------------------- */

static fdiv_status set_names(cli_table *table, const char *field, size_t count, size_t first,
                             fdiv_error *error)
{
    for (size_t j = 0; j < table->width; j++) {
        bool is_named = j >= first && j - first < count;
        if (!(table->columns[j].name = strdup(is_named ? field : "")))
            return CLI_NO_MEMORY(error);
        field = is_named ? cli_next_field(field) : field;
    }
    return FDIV_OK;
}

/* NumPy and others write the header as a comment, just above the rows. */
static fdiv_status name_from_comment(const cli_head *head, size_t first_row, cli_span span,
                                     cli_table *table, fdiv_error *error)
{
    cli_line line = {0};
    while (span.lines_before + 1 < head->records[first_row].line)
        line = cli_span_next(&span);
    if (!line.text || cli_hash_of(line) == CLI_NOT_HASHED)
        return FDIV_OK;
    size_t skipped = strcspn(line.text, "#");
    skipped += line.text[skipped + 1] != head->delimiter || head->delimiter == ' ';
    cli_record record;
    cli_record_init(&record, head->delimiter);
    cli_record_split(&record, (cli_line){line.text + skipped, line.length - skipped, line.number});
    bool fits = record.count == table->width && !record.has_failed;
    const char *field = record.fields.data;
    for (size_t j = 0; fits && j < record.count; j++, field = cli_next_field(field))
        fits = fdiv_spelling_of(field) == FDIV_SPELLS_TEXT;
    table->has_doubtful_names = fits;
    fdiv_status status =
        fits ? set_names(table, record.fields.data, record.count, 0, error) : FDIV_OK;
    cli_record_free(&record);
    return status;
}

static fdiv_status take_header(const layout *found, size_t record, cli_table *table,
                               size_t *first_row, fdiv_error *error)
{
    const cli_head *head = found->head;
    const cli_head_record *header = &head->records[record];
    size_t first = lacks_first_name(found, record);
    if (header->count + first < table->width || header->filled > table->width)
        return CLI_FAIL(error,
                        "%s, line %zu: the header has %zu fields, but the rows have %zu; "
                        "`delimiter` and `header` say how the file is laid out",
                        table->label, header->line, header->count, table->width);
    CLI_TRY(set_names(table, cli_head_field(head, record, 0), header->count, first, error));
    *first_row = record + 1;
    if (*first_row + 1 >= head->count || !is_units(found, *first_row))
        return FDIV_OK;
    return cli_table_note(table, error, "%s, line %zu is skipped: it looks like units, not a row",
                          table->label, head->records[(*first_row)++].line);
}

static fdiv_status lay_out(const layout *found, cli_span span, const cli_format *format,
                           cli_table *table, size_t *first_row, fdiv_error *error)
{
    size_t top = *first_row = format->header_line || format->has_no_header ? 0 : skip_titles(found);
    if (format->has_no_header)
        return FDIV_OK;
    if (format->header_line || is_header(found, top))
        return take_header(found, top, table, first_row, error);
    if (!has_numbers_as_names(found, top))
        return name_from_comment(found->head, top, span, table, error);
    table->has_doubtful_names = true;
    CLI_TRY(cli_table_note(table, error,
                           "%s, line %zu is taken as the names of the columns; `header` 0 makes it "
                           "a row",
                           table->label, found->head->records[top].line));
    return take_header(found, top, table, first_row, error);
}

/* Some programs end every row in a delimiter, but not the header. Without a header, a column that
 * starts out empty must stay. */
static size_t width_in_use(const cli_head *head)
{
    size_t width = 1;
    if (head->records->spelt[FDIV_SPELLS_NUMBER] > 0 && head->records->count == head->width)
        return head->width;
    for (size_t i = 0; i < head->count; i++) {
        const cli_head_record *record = &head->records[i];
        if (record->count <= head->width && record->filled > width)
            width = record->filled;
    }
    return width;
}

fdiv_status cli_find_header(const cli_head *head, cli_span span, const cli_format *format,
                            cli_table *table, size_t *first_row, fdiv_error *error)
{
    layout found = {.head = head, .width = width_in_use(head)};
    CLI_TRY(cli_table_widen(table, found.width, error));
    if (!(found.holds_values = calloc(found.width, sizeof(bool))))
        return CLI_NO_MEMORY(error);
    for (size_t j = 0; j < found.width; j++)
        found.value_columns += found.holds_values[j] = cli_holds_values(head, head->count > 1, j);
    fdiv_status status = lay_out(&found, span, format, table, first_row, error);
    free(found.holds_values);
    return status;
}
