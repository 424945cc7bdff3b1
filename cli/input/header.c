/* Where a table starts in a file of text, and what its columns are called. */
#include "input/layout.h"

typedef const cli_head_record record;

typedef struct {
    record *first, *last;
    size_t width, value_columns;
} shape;

static const char *text_of(record *at, size_t column)
{
    return cli_cell_of(at, column).text;
}

/* Words where the rows have values, and no value to show that it is a row. */
static bool is_wordy(const shape *table, record *at)
{
    return at < table->last && at->misfits > 0 && at->numbers == 0 && at->misfits >= at->values;
}

static bool fits(const shape *table, record *at)
{
    return at->count >= table->width && at->filled <= table->width;
}

/* ---- Titles -------------------------------------------------------------------------------- */

static bool tops_rows(const shape *table, record *at)
{
    return at < table->last && fits(table, at + 1) && !at[1].follows_gap &&
           !is_wordy(table, at + 1);
}

/* R writes no name above its row names. */
static bool lacks_first_name(const shape *table, record *at)
{
    return at->count + 1 == table->width && at->texts == at->count && tops_rows(table, at) &&
           (at->starts_quoted || at->count > 1) &&
           (at[1].starts_quoted || strcmp(text_of(at + 1, 0), "1") == 0);
}

/* By its shape: it does not fit the table, or is one cell that a spreadsheet has padded. Several
 * fields right above the rows are no title, even if they do not fit. */
static bool is_title(const shape *table, record *at)
{
    if (at == table->last || lacks_first_name(table, at))
        return false;
    if (strncmp(text_of(at, 0), "sep=", 4) == 0) /* a hint for Excel */
        return true;
    if (fits(table, at))
        return table->width > 1 && at->filled == 1 && at->texts == 1 &&
               (table->width > 2 || !table->value_columns || at[1].follows_gap);
    bool may_name = table->value_columns || (at->count > table->width && !at->reads_as_prose);
    return at->texts + at->values > at->numbers &&
           !(tops_rows(table, at) && at->count > 1 && may_name);
}

/* Whether a line of names makes a title of one above it, which stands apart, is prose or names few
 * columns. In a single column the last line is the header, unless it is a damaged number. */
static bool supersedes(const shape *table, record *at, record *above)
{
    if (table->width == 1)
        return at->follows_gap || !strpbrk(text_of(at, 0), "0123456789") ||
               strpbrk(text_of(above, 0), " 0123456789");
    bool names_few = above->named == 1 ||
                     (*text_of(at, 0) && (above->named == 2 || 2 * above->named <= table->width));
    return at->follows_gap || (!fits(table, above) && fits(table, at)) ||
           (above->reads_as_prose && !at->reads_as_prose) ||
           (at->named > above->named && names_few);
}

/* The header if there is one, or else the first row. */
static record *skip_titles(const shape *table)
{
    record *best = table->first;
    while (is_title(table, best))
        best++;
    for (record *at = best + 1; at <= table->last; at++)
        if (is_wordy(table, at) && at->count >= table->width && supersedes(table, at, best))
            best = at;
        else if (!at->misfits && fits(table, at) &&
                 (2 * at->named > table->width || at->values > 1))
            break;
    return best;
}

/* ---- Header or row ------------------------------------------------------------------------- */

static bool holds_years(record *at)
{
    return !at->has_fractions && at->first >= 1800 && at->last <= 2200;
}

/* Positions as pandas writes them, years, or wavelengths: rising numbers unlike any row below. */
static bool has_numbers_as_names(const shape *table, record *top)
{
    size_t below = (size_t)(table->last - top), count = top->numbers, whole = 0, rising = 0,
           years = 0;
    for (record *row = top + 1; row <= table->last; row++) {
        whole += row->numbers > 0 && !row->has_fractions;
        rising += !row->falls;
        years += holds_years(row) && row->first != top->first;
    }
    bool is_indexed = table->width > 1 && !*text_of(top, 0);
    bool are_positions = !top->has_fractions && top->first == 0 && top->last + 1 == (double)count &&
                         count + is_indexed == table->width;
    return count > 0 && !top->falls && below > 0 &&
           ((are_positions && is_indexed && top[1].cells->spelling == FDIV_SPELLS_NUMBER) ||
            (are_positions && whole == 0 && (below >= 20 || count >= 4)) ||
            (count >= 2 && holds_years(top) && years == 0) || (count >= 10 && rising == 0));
}

/* In how many columns a record's text comes again further down, as names and units do not. */
static size_t count_repeated(const shape *table, record *at)
{
    size_t columns = 0;
    for (size_t j = 0; j < table->width; j++) {
        record *row = at + 1;
        while (row <= table->last && strcmp(text_of(row, j), text_of(at, j)) != 0)
            row++;
        columns += row <= table->last && *text_of(at, j);
    }
    return columns;
}

/* Misfits beside more numbers are a row's stray words, which must not pass unseen. */
static bool is_header(const shape *table, record *at)
{
    if (at->misfits > 0 || lacks_first_name(table, at))
        return at->misfits > at->numbers || (!at->falls && (!at->has_fractions || at->numbers > 3));
    return at->texts > 0 && at->values == 0 && !table->value_columns &&
           2 * count_repeated(table, at) < table->width;
}

/* A censored value or an error code, such as <0.1 or #DIV/0!, is no unit. */
static bool stands_for_value(const char *text)
{
    return (*text && strchr("<>#", *text) && text[1]) || strncasecmp(text, "err", 3) == 0 ||
           strstr(text, "≤") == text || strstr(text, "≥") == text;
}

/* A rule of dashes, the name of pandas' index, units, or a survey's questions over its answers. One
 * word among values is a stray, unless it is the only text or stands beside a line like it. */
static bool continues_header(const shape *table, record *at, bool follows_one)
{
    size_t dashes = 0, length = 0;
    if (at >= table->last || table->width == 1)
        return false;
    for (size_t j = 0; j < at->count; j++) {
        const char *text = text_of(at, j);
        if (stands_for_value(text))
            return false;
        dashes += strspn(text, at->misfits ? "-+:=$%€£¥°" : "-+:=");
        length += strlen(text);
    }
    size_t repeated = count_repeated(table, at);
    if (is_wordy(table, at) && repeated < at->texts)
        return at->misfits > 1 || (at->texts == 1 && at->named >= table->value_columns) ||
               follows_one || is_wordy(table, at + 1) || dashes == length;
    return (dashes == length && (length > at->count || !repeated)) ||
           (follows_one && at->filled == 1 && !*text_of(at - 1, 0)) ||
           (!*text_of(at, 0) && at[1].values && !at->values && !repeated && at->texts > 1 &&
            count_repeated(table, at + 1) >= at->texts);
}

/* ---- Naming -------------------------------------------------------------------------------- */

/* Further header rows, up to `end`, fill the blanks. The first `unnamed` columns have no field. */
static fdiv_status set_names(cli_table *table, record *names, record *end, size_t unnamed,
                             cli_layout *layout)
{
    for (size_t j = 0; j < table->width; j++) {
        const char *name = j < unnamed ? "" : text_of(names, j - unnamed);
        for (record *at = names + 1; !*name && at < end; at++)
            name = text_of(at, j);
        if (!(table->columns[j].name = strdup(name)))
            return CLI_NO_MEMORY(table->error);
    }
    layout->line = names->line;
    layout->last_line = names->last_line;
    layout->end = end[-1].last_line;
    return FDIV_OK;
}

/* NumPy and others write the header as a comment just above the rows. If the first row could be the
 * header, only a comment that touches its # is. */
static fdiv_status name_from_comment(record *first_row, bool could_be_header, cli_span span,
                                     cli_table *table, cli_layout *layout)
{
    cli_line line = {.text = ""};
    while (span.lines_before + 1 < first_row->line)
        line = cli_span_next(&span);
    if (!cli_hash_of(line) || (could_be_header && cli_hash_of(line) == CLI_COMMENT))
        return FDIV_OK;
    const char *hash = strchr(line.text, '#');
    span = (cli_span){hash + (hash[1] != layout->delimiter || hash[1] == ' '), span.at,
                      line.number - 1, true};
    cli_head comment;
    record *names = comment.records;
    bool is_read = cli_head_read(&comment, span, layout->delimiter, table->format);
    fdiv_status status = CLI_CHECK_MEMORY(is_read, table->error);
    table->has_doubtful_names = names->count == table->width && names->texts == table->width;
    if (status == FDIV_OK && table->has_doubtful_names)
        status = set_names(table, names, names + 1, 0, layout);
    cli_head_free(&comment);
    return status;
}

/* The header may name columns that the rows lack. */
static fdiv_status take_header(const shape *found, record *names, cli_table *table,
                               cli_layout *layout)
{
    size_t unnamed = lacks_first_name(found, names);
    if (names->count + unnamed < table->width ||
        (names->filled > table->width && (layout->delimiter == ' ' || names->reads_as_prose)))
        return CLI_FAIL(table->error,
                        "%s, line %zu: the header has %zu fields, but the rows have %zu; "
                        "`skip` %zu leaves it out if it is a title; see also `delimiter`",
                        table->label, names->line, names->count, table->width, names->last_line);
    record *row = names + 1;
    while (continues_header(found, row, row > names + 1))
        row++;
    layout->first_row = (size_t)(row - found->first);
    if (names->filled > table->width)
        CLI_TRY(cli_table_widen(table, names->filled - table->width));
    return set_names(table, names, row, unnamed, layout);
}

/* Some programs end every row in a delimiter, but not the header. Without a header, a column that
 * starts out empty must stay. */
static size_t width_in_use(const cli_head *head)
{
    record *top = head->records;
    size_t width = top->numbers > 0 && top->count == head->width ? head->width : 1;
    for (record *at = top; at < top + head->count; at++)
        width = at->count <= head->width && at->filled > width ? at->filled : width;
    return width;
}

fdiv_status cli_find_header(cli_head *head, cli_span span, cli_table *table, cli_layout *layout)
{
    const cli_format *format = table->format;
    CLI_TRY(cli_table_widen(table, width_in_use(head)));
    shape found = {head->records, head->records + head->count - 1, table->width, 0};
    for (size_t j = 0; j < table->width; j++) {
        fdiv_spelling holds = cli_head_column(head, head->count > 1, j, 0.5);
        found.value_columns += cli_is_misfit(FDIV_SPELLS_TEXT, holds);
        for (cli_head_record *at = head->records; at <= found.last; at++)
            at->misfits += cli_is_misfit(cli_cell_of(at, j).spelling, holds);
    }
    record *top = format->header_line || format->has_no_header ? found.first : skip_titles(&found);
    size_t end = top > found.first ? top[-1].last_line : 0;
    *layout = (cli_layout){head->delimiter, end + 1, end, end, .first_row = top - found.first};
    bool has_header = format->header_line || is_header(&found, top);
    if (!format->header_line && !format->has_no_header && !(has_header && found.value_columns))
        CLI_TRY(name_from_comment(top, has_header, span, table, layout));
    if (format->has_no_header || table->columns->name ||
        !(has_header || has_numbers_as_names(&found, top)))
        return FDIV_OK;
    if ((table->has_doubtful_names = !has_header))
        CLI_TRY(cli_table_note(
            table, "%s, line %zu is taken as the names of the columns; `header` 0 makes it a row",
            table->label, top->line));
    return take_header(&found, top, table, layout);
}
