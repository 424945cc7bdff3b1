#include "input/text.h"

#include "input/layout.h"

#include <math.h>
#include <strings.h>

enum { ASKED, TITLE, UNITS, COMMENT, REPEATED, EMPTY, GAP, JOINED, WARM_UP, FOOTER, CAUSES };

typedef struct {
    size_t line, count, room; /* its fields, and how many columns may be filled beside it */
} ragged_row;

typedef struct {
    cli_table *table;
    cli_lines lines;
    cli_layout layout;
    cli_record record;
    double *row; /* the next, in the table's cells */
    size_t skipped[CAUSES], first_skipped[CAUSES];
    size_t gap, last_gap;           /* empty lines since the last row, and before it */
    size_t filled;                  /* the columns up to the last that holds anything */
    ragged_row ragged;              /* the row that fits least */
    cli_buffer names;               /* the header's line */
    size_t header_line, header_row; /* of the latest header; where a warm-up would start */
    bool has_total, is_warming_up;
} reader;

/* ---- Telling rows from other lines --------------------------------------------------------- */

static fdiv_status skip(reader *text, int cause, size_t line, size_t count)
{
    text->first_skipped[cause] = text->skipped[cause] ? text->first_skipped[cause] : line;
    text->skipped[cause] += count;
    return FDIV_OK;
}

static bool is_misfit(const reader *text, const char *field, size_t j)
{
    return cli_is_misfit(cli_spelling_of(text->table->format, field),
                         text->table->columns[j].holds);
}

/* Whether the record has the table's width, and no text among values but for the likes of #NV. */
static bool fits(const reader *text)
{
    const char *field = text->record.fields.data;
    bool all_fit =
        text->record.count >= text->table->width && text->record.filled <= text->table->width;
    for (size_t j = 0; all_fit && j < text->table->width; j++, field = cli_next_field(field))
        all_fit = *field == '#' || !is_misfit(text, field, j);
    return all_fit;
}

/* A line that starts with # is a row if it fits, unless it is a row of numbers that was commented
 * out. In a single column of values, only capitals such as #DIV/0! or #NV make it a cell. */
static bool is_comment(reader *text, cli_line line)
{
    if (cli_hash_of(line) != CLI_MAYBE_COMMENT)
        return cli_hash_of(line) == CLI_COMMENT;
    cli_span below = text->lines.ready;
    cli_record_split(&text->record, line, &below);
    const char *first = text->record.fields.data;
    return !fits(text) ||
           (is_misfit(text, first, 0) &&
            (!is_misfit(text, first + 1, 0) ||
             (text->record.count == 1 &&
              (strpbrk(first, "aeiou ") || !strpbrk(first, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")))));
}

/* Stan says above its header whether it saves the warm-up, and marks where that ends. */
static void heed_comment(reader *text, cli_line line)
{
    static const char setting[] = "save_warmup", end[] = "# Adaptation terminated";
    const char *value = memmem(line.text, line.length, setting, strlen(setting));
    if (value) {
        value += strlen(setting) + strspn(value + strlen(setting), " =");
        text->is_warming_up = *value == '1' || *value == 't';
        text->header_row = text->table->rows;
    } else if (strncmp(line.text, end, strlen(end)) == 0 && text->header_row <= text->table->rows) {
        skip(text, WARM_UP, text->header_line + 1, text->table->rows - text->header_row);
        cli_table_cut(text->table, text->header_row);
        text->skipped[FOOTER] = text->is_warming_up = false;
        text->header_row = SIZE_MAX;
    }
}

/* As it does in files that were joined end to end, unless a row could look the same. */
static bool repeats_header(const reader *text, cli_line line)
{
    size_t size = text->names.size, mark = line.length == size + 3 && *line.text == '\xef' ? 3 : 0;
    return size > 0 && line.length == mark + size &&
           memcmp(line.text + mark, text->names.data, size) == 0 &&
           fdiv_spelling_of(text->table->columns->name) != FDIV_SPELLS_NUMBER &&
           (text->table->width > 1 || text->layout.has_values);
}

static bool is_total(cli_fields field)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    size_t length = (size_t)(field.end - field.at);
    for (size_t i = 0; i < CLI_COUNT(words); i++)
        if (length == strlen(words[i]) && (*field.at | ' ') == *words[i] &&
            strncasecmp(field.at, words[i], length) == 0)
            return true;
    return false;
}

/* What is a footer if no row follows: totals, or text that does not fit and stands apart. So does
 * "(30 rows)", and a lone word under values, unless it starts as a value that was cut off does. */
static bool may_be_footer(reader *text)
{
    enum { LONGEST_FOOTER = 100 };
    const cli_record *record = &text->record;
    const char *first = record->fields.data;
    size_t width = text->table->width, above = text->skipped[FOOTER];
    if (width > 1 && !text->has_total && is_total((cli_fields){first, first + strlen(first)}))
        return text->has_total = true;
    bool is_lone = width > 1 && record->filled == 1;
    bool is_apart = above > 0 || text->gap > text->last_gap || (*first == '(' && width > 1) ||
                    (is_lone && is_misfit(text, first, 0) && !strchr("+-.0123456789", *first));
    return is_apart && above < LONGEST_FOOTER &&
           (is_lone || record->count < width
                ? cli_spelling_of(text->table->format, first) == FDIV_SPELLS_TEXT
                : !fits(text));
}

/* Whether most lines of a record would be rows if quotes were text: two stray quotes would swallow
 * the rows between them. Prose may fit a narrow table of text, so there all lines must be rows,
 * and have a space after their comma either all or none. */
static bool hides_rows(reader *text, cli_line line, cli_span below, size_t lines)
{
    char quote = text->record.quote;
    size_t rows = 0, spaced = 0;
    text->record.quote = 0;
    for (size_t i = 0; i < lines; i++, line = cli_span_next(&below)) {
        cli_record_split(&text->record, line, NULL);
        rows += fits(text);
        spaced += memmem(line.text, line.length, ", ", 2) != NULL;
    }
    text->record.quote = quote;
    bool is_narrow =
        text->table->width < 3 && !text->layout.has_values && text->record.delimiter != '\t';
    return is_narrow ? rows == lines && spaced % lines == 0 : 2 * rows > lines;
}

/* ---- Taking rows --------------------------------------------------------------------------- */

/* A row may lack the columns that are empty in every row. */
static fdiv_status check_ragged(const reader *text)
{
    ragged_row row = text->ragged;
    if (row.room >= text->filled)
        return FDIV_OK;
    cli_span rest = text->lines.ready;
    bool is_last = text->lines.is_drained && rest.at == rest.end && row.line == rest.lines_before;
    bool is_top = !text->names.size && text->table->rows + text->table->rows_before == 0;
    return CLI_FAIL(
        text->table->error,
        "%s, line %zu has %zu field%s, but the table has %zu%s; `skip` %.0zu%s%zu leaves it out",
        text->table->label, row.line, row.count, row.count == 1 ? "" : "s", text->table->width,
        is_last ? "; the file may be cut off" : "", is_top ? 0 : row.line, is_top ? "" : "-",
        row.line);
}

/* The columns of `row` up to its last number or word, which is another NaN; at least `least`. */
static size_t count_filled(const reader *text, size_t least)
{
    size_t j = text->table->width;
    while (j > least &&
           memcmp((char *)&text->row[j - 1], (char *)&(double){NAN}, sizeof(double)) == 0)
        j--;
    return j;
}

/* Makes `row` the table's next. */
static fdiv_status add_row(reader *text, size_t line, bool may_be_footer)
{
    cli_table *table = text->table;
    text->filled = count_filled(text, text->filled);
    skip(text, FOOTER, line, may_be_footer);
    if (!may_be_footer) {
        text->skipped[FOOTER] = 0;
        text->last_gap = text->gap;
        CLI_TRY(check_ragged(text));
    }
    text->gap = 0;
    table->cells.size = ++table->rows * table->width * sizeof(double);
    return CLI_CHECK_MEMORY(cli_buffer_add(&table->lines, &line, sizeof line), table->error);
}

/* The short way, for a line of the table's width that cannot be a comment or a footer. */
static bool read_ordinary_row(reader *text, cli_line line)
{
    cli_record *record = &text->record;
    cli_fields rest = {line.text, line.text + line.length};
    size_t j = 0, width = text->table->width;
    char mark = (char)(text->table->decimal != ',' ? '.' : record->delimiter == ',' ? 0 : ',');
    cli_span nothing = {0};
    while (j < width && rest.at <= rest.end) {
        size_t end = j + text->table->columns[j].numbers_ahead, start = j;
        if (end > j)
            j += cli_take_numbers(&rest, record->delimiter, mark, text->row + j, end - j);
        if ((j == end && j > start) || rest.at > rest.end)
            continue;
        cli_fields field = cli_record_take(record, &rest, &nothing);
        if (record->is_open || field.end - field.at > CLI_LONGEST_FIELD ||
            (j == 0 && (*line.text == '(' || *field.at == '#' || is_total(field))))
            return false;
        record->has_failed |= !cli_table_put(text->table, j, field, &text->row[j]);
        j++;
    }
    return j == width && rest.at >= rest.end && !record->has_failed &&
           text->gap <= text->last_gap && !text->skipped[FOOTER] &&
           (!isnan(*text->row) || count_filled(text, 1) > 1);
}

/* The long way: splits a line, and as many more as a quoted field takes. */
static fdiv_status read_record(reader *text, cli_line line)
{
    cli_record *record = &text->record;
    cli_table *table = text->table;
    cli_span below;
    CLI_TRY(cli_record_read(record, &text->lines, &line, &below));
    size_t lines = below.lines_before + 1 - line.number;
    skip(text, JOINED, line.number + 1, lines - 1);
    if (lines > 1 + (table->width == 1) &&
        !table->format->quote && /* any label of two lines fits */
        hides_rows(text, line, text->lines.ready, lines))
        return CLI_FAIL(table->error,
                        "%s, lines %zu to %zu may be one row with a quoted field, or rows with "
                        "stray quotes; `quote` double or `quote` none says which",
                        table->label, line.number, below.lines_before);
    if (lines > 1)
        cli_record_split(record, line, &text->lines.ready);
    if (record->count == 0 && text->layout.gaps_are_missing) {
        *text->row = NAN;
        skip(text, GAP, line.number, 1);
        return add_row(text, line.number, false);
    }
    if (record->filled == 0 && (table->width > 1 || record->count != 1)) {
        text->gap++;
        return skip(text, EMPTY, line.number, 1);
    }
    size_t room = record->filled > table->width ? 0 : record->count;
    if (room < table->width && room < text->ragged.room)
        text->ragged = (ragged_row){line.number, record->count, room};
    const char *field = record->fields.data;
    for (size_t j = 0; j < table->width;
         j++, field = j < record->count ? cli_next_field(field) : "")
        record->has_failed |=
            !cli_table_put(table, j, (cli_fields){field, field + strlen(field)}, &text->row[j]);
    return record->has_failed ? CLI_NO_MEMORY(table->error)
                              : add_row(text, line.number, may_be_footer(text));
}

static fdiv_status take_line(reader *text, cli_line line)
{
    const cli_layout *header = &text->layout;
    cli_table *table = text->table;
    size_t number = line.number;
    if (number >= header->line && number <= header->last_line) {
        skip(text, JOINED, text->header_line = number, number > header->line);
        return CLI_CHECK_MEMORY(cli_buffer_add(&text->names, line.text, line.length), table->error);
    }
    if (cli_format_skips(table->format, number))
        return skip(text, ASKED, number, 1);
    if (repeats_header(text, line)) {
        text->header_row = table->rows;
        return skip(text, REPEATED, text->header_line = number, 1);
    }
    if (!(text->row = cli_buffer_room(&table->cells, table->width * sizeof(double))))
        return CLI_NO_MEMORY(table->error);
    if (number > header->end && read_ordinary_row(text, line))
        return add_row(text, number, false);
    if (number > header->end ? is_comment(text, line) : cli_hash_of(line) != CLI_NOT_HASHED) {
        heed_comment(text, line);
        return skip(text, COMMENT, number, 1);
    }
    return number > header->end ? read_record(text, line)
                                : skip(text, number < header->line ? TITLE : UNITS, number, 1);
}

/* ---- Batches ------------------------------------------------------------------------------- */

/* A delimiter at the end of every line makes a column with neither a name nor a value. */
static void close_batch(reader *text)
{
    cli_table *table = text->table;
    for (size_t j = 0; j < table->width; j++) {
        table->columns[j].start = j * sizeof(double);
        table->columns[j].stride = table->width * sizeof(double);
    }
    const cli_column *last = &table->columns[table->width - 1];
    if (!table->rows_before && !last->name && !last->words.data && !last->remainders.data &&
        text->filled > 0 && text->filled < table->width) {
        for (size_t j = 0; j < table->width; j++)
            table->columns[j].numbers_ahead -= j + table->columns[j].numbers_ahead == table->width;
        table->width--;
    }
    const cli_source *source = text->lines.source;
    double unused = (double)(text->lines.ready.end - text->lines.ready.at);
    double read = (source->stored_read - source->gzip.avail_in) * (1 - unused / source->delivered);
    table->expected_rows = (size_t)(1.02 * (double)(table->rows_before + table->rows) *
                                    source->stored_size / fmax(read, 1));
    text->header_row = SIZE_MAX;
}

static fdiv_status finish(reader *text)
{
    static const char *const causes[CAUSES][2] = {
        [ASKED] = {"line", "skipped, as `skip` says"},
        [TITLE] = {"line", "skipped above the table"},
        [UNITS] = {"line", "skipped as more of the header, such as units"},
        [COMMENT] = {"comment line", "skipped"},
        [REPEATED] = {"line", "skipped, where the header comes again"},
        [EMPTY] = {"empty row", "skipped; write NA for a missing value"},
        [GAP] = {"empty row", "taken as missing values"},
        [JOINED] = {"line", "joined to the line above by quotes; `quote` double or `quote` none "
                            "says if that is right"},
        [WARM_UP] = {"warm-up draw", "skipped"},
        [FOOTER] = {"line", "skipped as totals or a footer"}};
    cli_table *table = text->table;
    if (table->rows_before + table->rows <= text->skipped[FOOTER] + text->has_total) {
        text->skipped[FOOTER] = 0;
        CLI_TRY(check_ragged(text));
    }
    cli_table_cut(table, table->rows - text->skipped[FOOTER]);
    close_batch(text);
    for (size_t i = 0, count = 0; i < CAUSES; i++)
        if ((count = text->skipped[i]) > 0 && !(i == JOINED && table->format->quote))
            CLI_TRY(cli_table_note(table, "%s, %sline %zu: %zu %s%s %s", table->label,
                                   count > 1 ? "from " : "", text->first_skipped[i], count,
                                   causes[i][0], count > 1 ? "s are" : " is", causes[i][1]));
    return FDIV_OK;
}

/* A batch waits while its last rows may yet turn out to be a footer or a warm-up. */
static fdiv_status read_lines(reader *text)
{
    enum { MOST_TEXT = 1 << 20 };
    cli_table *table = text->table;
    CLI_TRY(cli_find_layout(text->lines.ready, table, &text->layout));
    cli_record_init(&text->record, text->layout.delimiter, table->format);
    for (size_t most = cli_batch_rows(table->width);;) {
        CLI_TRY(cli_lines_fill(&text->lines, 1));
        cli_line line = cli_span_next(&text->lines.ready);
        if (!line.text)
            return finish(text);
        CLI_TRY(take_line(text, line));
        if ((table->rows >= most || table->text_size >= MOST_TEXT) && !text->is_warming_up &&
            !text->skipped[FOOTER]) {
            close_batch(text);
            CLI_TRY(cli_table_send(table));
        }
    }
}

fdiv_status cli_read_text(cli_source *source, cli_table *table)
{
    reader text = {.table = table, .ragged.room = SIZE_MAX};
    fdiv_status status = cli_lines_open(&text.lines, source, table->format->encoding);
    if (status == FDIV_OK)
        status = read_lines(&text);
    free(text.names.data);
    cli_record_free(&text.record);
    cli_lines_close(&text.lines);
    return status;
}
