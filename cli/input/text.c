#include "input/text.h"

#include "input/dialect.h"
#include "input/header.h"
#include "input/number.h"

#include <math.h>
#include <strings.h>

enum { REMEMBERED = 1024, TILE_ROWS = 32 };

/* Repeated words share an entry while they are remembered, which keeps categories small. */
typedef struct {
    size_t start;
    uint32_t place; /* the word's number plus one; 0 if there is none */
} recent_word;

typedef struct cli_text_column {
    bool is_text;         /* so "007" stays as it is spelt */
    size_t numbers_ahead; /* how many columns in a row, from this one on, are not text */
    recent_word *recent;
} text_column;

static fdiv_error *error_of(const cli_text *text)
{
    return text->lines.source->error;
}

/* ---- Opening ------------------------------------------------------------------------------- */

/* Where most rows start with #, as colours and order numbers do, those are no comments. */
static cli_hash find_comments(cli_span span)
{
    size_t counts[CLI_COMMENT + 1] = {0};
    for (cli_line line; (line = cli_span_next(&span)).text && line.number <= CLI_HEAD_RECORDS * 5;)
        counts[cli_hash_of(line)] += line.length > 0;
    return counts[CLI_MAYBE_COMMENT] > counts[CLI_NOT_HASHED] ? CLI_COMMENT : CLI_MAYBE_COMMENT;
}

/* In a single column, an empty line may be a missing value. A few are taken as layout, and so is
 * one after every row. */
static bool has_many_gaps(const cli_head *head, size_t first)
{
    size_t rows = head->count - first, gaps = 0, singles = 0;
    for (size_t i = first + 1; i < head->count; i++) {
        const cli_head_record *record = &head->records[i];
        size_t lines = record->follows_gap ? record->line - record[-1].last_line - 1 : 0;
        gaps += lines;
        singles += lines == 1;
    }
    return gaps > 5 && 5 * gaps > rows && singles + 1 < rows;
}

/* From the file's size and the length of its first lines, with a little to spare; 0 if unknown. */
static size_t expect_rows(const cli_lines *lines)
{
    cli_span head = lines->ready;
    while (cli_span_next(&head).text)
        continue;
    double length = (double)(head.end - lines->text) / (double)(head.lines_before + 1);
    return (size_t)fmin(1.02 * lines->source->stored_size / (length + 1e-9), FDIV_MOST_ROWS);
}

static fdiv_status prepare(cli_text *text, const cli_head *head, const cli_format *format)
{
    cli_table *table = text->table;
    size_t first = 0;
    table->delimiter = head->delimiter;
    table->decimal = format->decimal;
    CLI_TRY(cli_find_header(head, text->lines.ready, format, table, &first, error_of(text)));
    if (!table->decimal)
        CLI_TRY(cli_find_decimal(head, first, table->label, &table->decimal, error_of(text)));
    size_t top = first > 0 ? head->records[first - 1].last_line : head->records->line - 1;
    while (text->lines.ready.lines_before < top)
        cli_span_next(&text->lines.ready);
    text->columns = calloc(table->width, sizeof *text->columns);
    if (!text->columns ||
        !(text->row = text->tile = calloc(TILE_ROWS * table->width, sizeof(double))))
        return CLI_NO_MEMORY(error_of(text));
    for (size_t j = table->width, run = 0; j-- > 0;) {
        size_t i = first;
        while (i < head->count && cli_head_spelling(head, i, j) != FDIV_SPELLS_TEXT)
            i++;
        text->columns[j].is_text = i < head->count && !cli_holds_values(head, first, j);
        text->columns[j].numbers_ahead = run = text->columns[j].is_text ? 0 : run + 1;
        text->has_ordinary_rows |= run > 0 && table->decimal != table->delimiter;
    }
    text->expected_rows = expect_rows(&text->lines);
    text->gaps_are_missing = table->width == 1 && has_many_gaps(head, first);
    return FDIV_OK;
}

fdiv_status cli_text_open(cli_text *text, cli_source *source, const cli_format *format,
                          cli_table *table)
{
    *text = (cli_text){.table = table};
    CLI_TRY(cli_lines_open(&text->lines, source, format->encoding));
    text->comments = find_comments(text->lines.ready);
    cli_head head;
    fdiv_status status =
        cli_find_delimiter(text->lines.ready, format, text->comments, &head, source->error);
    if (status == FDIV_OK && head.count == 0)
        status = CLI_FAIL(source->error, "%s has no rows%s", table->label,
                          memchr(text->lines.text, '"', text->lines.text_size)
                              ? ", or a quote that is never closed"
                              : "");
    if (status == FDIV_OK)
        status = prepare(text, &head, format);
    cli_record_init(&text->record, head.delimiter);
    cli_head_free(&head);
    return status;
}

void cli_text_close(cli_text *text)
{
    for (size_t j = 0; text->columns && j < text->table->width; j++)
        free(text->columns[j].recent);
    free(text->columns);
    free(text->tile);
    cli_record_free(&text->record);
    cli_lines_close(&text->lines);
}

/* ---- Storing ------------------------------------------------------------------------------- */

static fdiv_status grow(cli_text *text)
{
    enum { PROOF = 64 }; /* rows that must come before room is made for all that are expected */
    cli_table *table = text->table;
    CLI_TRY(cli_table_check_size(table, (double)table->rows + 1, (double)table->width,
                                 sizeof(double), error_of(text)));
    text->capacity += text->capacity / 2 + 4;
    if (table->rows >= PROOF && text->capacity < text->expected_rows)
        text->capacity = text->expected_rows;
    for (cli_column *column = table->columns; column < table->columns + table->width; column++) {
        void *larger = realloc(column->storage, text->capacity * sizeof(double));
        if (!larger)
            return CLI_FAIL(error_of(text), "out of memory after %zu rows of %s", table->rows,
                            table->label);
        cli_prefer_huge_pages(larger, text->capacity * sizeof(double));
        column->cells = column->storage = larger;
        column->stride = sizeof(double);
    }
    return FDIV_OK;
}

/* Row by row, the columns would push each other out of the cache. */
static void flush_tile(cli_text *text)
{
    const cli_table *table = text->table;
    size_t rows = (size_t)(text->row - text->tile) / table->width;
    for (size_t j = 0; rows > 0 && j < table->width; j++) {
        double *cells = (double *)table->columns[j].storage + table->rows - rows;
        for (size_t i = 0; i < rows; i++)
            cells[i] = text->tile[i * table->width + j];
    }
    text->row = text->tile;
}

/* Makes `row` the table's next. */
static fdiv_status store(cli_text *text, size_t line)
{
    cli_table *table = text->table;
    if (table->rows == text->capacity)
        CLI_TRY(grow(text));
    if ((line != text->expected_line || table->rows == 0) &&
        !cli_buffer_add(&table->line_starts, &(cli_line_start){table->rows, line},
                        sizeof(cli_line_start)))
        return CLI_NO_MEMORY(error_of(text));
    text->expected_line = line + 1;
    table->rows++;
    if ((text->row += table->width) == text->tile + TILE_ROWS * table->width)
        flush_tile(text);
    return FDIV_OK;
}

static fdiv_status store_row(cli_text *text, size_t line)
{
    text->empty_rows += text->gap;
    for (; text->gaps_are_missing && text->gap > 0; text->gap--) {
        double only_cell = *text->row;
        *text->row = NAN;
        CLI_TRY(store(text, line - text->gap));
        *text->row = only_cell;
    }
    text->gap = 0;
    return store(text, line);
}

static bool store_word(cli_column *column, text_column *state, const char *word, size_t length,
                       double *cell)
{
    enum { FEW = 8 }; /* a wide table with a word here and there needs no memory for them */
    recent_word unremembered = {0}, *recent = &unremembered;
    if (column->word_count >= FEW) {
        if (!state->recent && !(state->recent = calloc(REMEMBERED, sizeof *recent)))
            return false;
        uint32_t hash = 0;
        for (size_t i = 0; i < length; i++)
            hash = (hash ^ (unsigned char)word[i]) * 0x9e3779b1U;
        recent = &state->recent[(uint64_t)hash * REMEMBERED >> 32];
    }
    if (!recent->place || strcmp(column->words.data + recent->start, word) != 0) {
        *recent = (recent_word){column->words.size, ++column->word_count};
        if (!cli_buffer_add(&column->words, word, length + 1))
            return false;
    }
    *cell = fdiv_word(recent->place - 1);
    return true;
}

static char mark_of(const cli_table *table)
{
    return table->decimal == ',' ? ',' : '.';
}

/* False if memory ran out. */
static bool read_field(cli_text *text, size_t j, const char *field)
{
    size_t length = strlen(field);
    double *cell = &text->row[j];
    *cell = NAN;
    return length == 0 ||
           (!text->columns[j].is_text &&
            cli_parse_number(field, length, mark_of(text->table), cell)) ||
           store_word(&text->table->columns[j], &text->columns[j], field, length, cell);
}

static fdiv_status store_record(cli_text *text)
{
    const char *field = text->record.fields.data;
    for (size_t j = 0; j < text->table->width; j++, field = cli_next_field(field))
        if (!read_field(text, j, field))
            return CLI_NO_MEMORY(error_of(text));
    return store_row(text, text->record.line);
}

/* ---- Telling rows from other lines --------------------------------------------------------- */

/* A row may start with # too: in a column of text, or as a spreadsheet's #N/A or #DIV/0!. */
static bool is_comment(cli_text *text, cli_line line)
{
    if (cli_hash_of(line) < text->comments)
        return false;
    if (cli_hash_of(line) == CLI_COMMENT)
        return true;
    cli_record_split(&text->record, line);
    const char *first = text->record.fields.data;
    if (text->record.count != text->table->width)
        return true;
    bool is_error =
        !first[strspn(first, "#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?")] && strpbrk(first, "/!?") != NULL;
    return !is_error && !text->columns->is_text;
}

/* As it does in files that were joined end to end. */
static bool repeats_header(const cli_text *text)
{
    const cli_table *table = text->table;
    const char *field = text->record.fields.data;
    field += strncmp(field, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (size_t j = 0; j < table->width; j++, field = cli_next_field(field))
        if (!table->columns[j].name || strcmp(field, table->columns[j].name) != 0)
            return false;
    return !table->has_doubtful_names && (table->width > 1 || !text->columns->is_text);
}

static bool is_total(const char *field)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    for (size_t i = 0; i < CLI_COUNT(words); i++)
        if ((*field | 0x20) == *words[i] && strcasecmp(field, words[i]) == 0)
            return true;
    return false;
}

static fdiv_status take_record(cli_text *text)
{
    const cli_record *record = &text->record;
    const cli_table *table = text->table;
    if (record->filled == 0 && (table->width > 1 || record->count != 1)) {
        text->gap += table->width == 1 && table->rows > 0;
        text->empty_rows += table->width > 1 && record->count > 1;
        return FDIV_OK;
    }
    if (record->count < table->width || record->filled > table->width)
        return CLI_FAIL(error_of(text), "%s, line %zu has %zu field%s, but the table has %zu%s",
                        table->label, record->line, record->count, record->count == 1 ? "" : "s",
                        table->width,
                        text->lines.is_drained && text->lines.ready.at == text->lines.ready.end
                            ? "; the file may be cut off, or end in a note"
                            : "");
    if (!text->total_line && is_total(record->fields.data) && table->width > 1)
        text->total_line = record->line;
    return repeats_header(text) ? FDIV_OK : store_record(text);
}

/* The short way through an ordinary row: numbers need no tokenising, so libcsv sees only the other
 * fields. Any line that it is unsure of, or that has no number, is left to the long way. */
static bool read_ordinary_row(cli_text *text, cli_line line)
{
    const cli_table *table = text->table;
    cli_fields rest = {line.text, line.text + line.length};
    size_t j = 0;
    while (j < table->width && rest.at <= rest.end) {
        size_t run = text->columns[j].numbers_ahead;
        size_t taken =
            cli_take_numbers(&rest, table->delimiter, mark_of(table), text->row + j, run);
        j += taken;
        if (run > 0 && taken == run)
            continue;
        if (table->delimiter == ' ' || rest.at > rest.end ||
            !cli_record_take_field(&text->record, &rest))
            return false;
        const char *field = text->record.fields.data;
        if (j == 0 && (*field == '#' || is_total(field)))
            return false;
        text->record.has_failed |= !read_field(text, j++, field);
    }
    if (j < table->width || rest.at <= rest.end || text->record.has_failed)
        return false;
    while (j > 0 && isnan(text->row[j - 1]))
        j--;
    return j > 0;
}

static fdiv_status take_line(cli_text *text, cli_line line)
{
    cli_record *record = &text->record;
    const cli_table *table = text->table;
    if (!record->is_open) {
        if (text->has_ordinary_rows && read_ordinary_row(text, line))
            return store_row(text, line.number);
        if (is_comment(text, line))
            return FDIV_OK;
    }
    cli_record_feed(record, line);
    if (record->has_failed)
        return CLI_NO_MEMORY(error_of(text));
    if (record->is_too_long)
        return CLI_FAIL(error_of(text),
                        "%s, line %zu: a field is longer than the limit of %d MiB%s", table->label,
                        record->line, CLI_LONGEST_FIELD >> 20,
                        record->is_open ? ", or its quote is never closed" : "");
    return record->is_open ? FDIV_OK : take_record(text);
}

/* A delimiter at the end of every line makes a column with neither a name nor a value. */
static void drop_trailing_column(cli_table *table)
{
    cli_column *last = &table->columns[table->width - 1];
    if (table->width == 1 || (last->name && *last->name) || last->word_count > 0)
        return;
    for (size_t row = 0; row < table->rows; row++)
        if (!isnan(cli_table_number(table, row, table->width - 1)))
            return;
    free(last->name);
    free(last->storage);
    table->width--;
}

static fdiv_status finish(cli_text *text)
{
    cli_table *table = text->table;
    size_t empty = text->empty_rows;
    text->is_done = true;
    flush_tile(text);
    if (text->record.is_open)
        return CLI_FAIL(error_of(text), "%s, line %zu: a quote is never closed", table->label,
                        text->record.line);
    if (text->rows_before + table->rows > 2 && text->total_line + 1 == text->expected_line) {
        table->rows--;
        CLI_TRY(cli_table_note(table, error_of(text), "%s, line %zu is skipped: it holds totals",
                               table->label, text->total_line));
    }
    if (empty > 0)
        CLI_TRY(cli_table_note(table, error_of(text), "%s: %zu empty row%s %s", table->label, empty,
                               empty == 1 ? " is" : "s are",
                               text->gaps_are_missing ? "taken as missing values"
                                                      : "skipped; write NA for a missing value"));
    if (!table->is_batch)
        drop_trailing_column(table);
    return FDIV_OK;
}

fdiv_status cli_text_read(cli_text *text, size_t lines)
{
    for (size_t i = 0; i < lines; i++) {
        cli_line line;
        CLI_TRY(cli_lines_next(&text->lines, &line));
        if (!line.text)
            return finish(text);
        CLI_TRY(take_line(text, line));
    }
    flush_tile(text);
    return FDIV_OK;
}

bool cli_text_has_batch(const cli_text *text)
{
    return text->table->rows > 0 && (text->is_done || text->total_line + 1 != text->expected_line);
}

void cli_text_next_batch(cli_text *text)
{
    text->rows_before += text->table->rows;
    cli_table_empty(text->table);
    for (text_column *column = text->columns; column < text->columns + text->table->width; column++)
        if (column->recent)
            memset(column->recent, 0, REMEMBERED * sizeof *column->recent);
}
