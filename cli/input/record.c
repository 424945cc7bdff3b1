#include "input/record.h"

void cli_record_init(cli_record *record, char delimiter)
{
    enum { GROWTH = 1 << 16 }; /* of libcsv's buffer for a field */
    *record = (cli_record){.delimiter = delimiter};
    csv_init(&record->parser, CSV_APPEND_NULL | CSV_EMPTY_IS_NULL | CSV_REPALL_NL);
    csv_set_delim(&record->parser, (unsigned char)delimiter);
    csv_set_blk_size(&record->parser, GROWTH);
}

void cli_record_free(cli_record *record)
{
    csv_free(&record->parser);
    free(record->fields.data);
}

static void take_field(void *text, size_t length, void *context)
{
    cli_record *record = context;
    if (!text && record->delimiter == ' ')
        return;
    if (!cli_buffer_add(&record->fields, text ? text : "", length + 1)) {
        record->has_failed = true;
        return;
    }
    record->fields.data[record->fields.size - 1] = '\0';
    record->count++;
    record->filled = length > 0 ? record->count : record->filled;
    record->is_too_long |= length > CLI_LONGEST_FIELD;
}

static void take_end(int terminator, void *context)
{
    (void)terminator;
    ((cli_record *)context)->is_open = false;
}

static void parse(cli_record *record, const char *text, size_t length)
{
    record->has_failed |=
        csv_parse(&record->parser, text, length, take_field, take_end, record) != length;
}

static void empty(cli_record *record)
{
    record->fields.size = record->count = record->filled = 0;
    record->is_too_long = false;
}

/* A field with no quote before it and no space around it is just the text up to the delimiter. */
static bool take_bare_field(cli_record *record, cli_fields *rest)
{
    const char *at = rest->at, *next = memchr(at, record->delimiter, (size_t)(rest->end - at));
    size_t length = (size_t)((next ? next : rest->end) - at);
    if (length == 0 || *at == '"' || (unsigned char)*at <= ' ' ||
        (unsigned char)at[length - 1] <= ' ')
        return false;
    take_field((void *)at, length, record);
    rest->at += length + 1;
    return true;
}

/* A delimiter may stand within quotes, so libcsv gets piece after piece until it has a field. */
bool cli_record_take_field(cli_record *record, cli_fields *rest)
{
    empty(record);
    if (take_bare_field(record, rest))
        return !record->is_too_long && !record->has_failed;
    while (record->count == 0 && rest->at <= rest->end) {
        const char *next = memchr(rest->at, record->delimiter, (size_t)(rest->end - rest->at));
        parse(record, rest->at, (size_t)((next ? next : rest->end) - rest->at));
        parse(record, &record->delimiter, 1);
        rest->at = (next ? next : rest->end) + 1;
    }
    csv_fini(&record->parser, NULL, NULL, NULL);
    return record->count == 1 && !record->is_too_long && !record->has_failed;
}

void cli_record_feed(cli_record *record, cli_line line)
{
    if (!record->is_open) {
        empty(record);
        record->line = line.number;
    }
    record->is_open = true;
    const char *at = line.text, *end = at + line.length, *tab = NULL;
    for (; record->delimiter == ' ' && (tab = memchr(at, '\t', (size_t)(end - at))); at = tab + 1) {
        parse(record, at, (size_t)(tab - at));
        parse(record, " ", 1);
    }
    parse(record, at, (size_t)(end - at));
    parse(record, "\n", 1);
    record->is_too_long |= record->parser.entry_pos > CLI_LONGEST_FIELD;
}

void cli_record_split(cli_record *record, cli_line line)
{
    cli_record_feed(record, line);
    if (record->is_open)
        csv_fini(&record->parser, take_field, take_end, record);
    record->is_open = false;
}
