#include "input/head.h"

#include "input/number.h"

typedef struct {
    size_t start;
    fdiv_spelling spelling;
} field;

cli_hash cli_hash_of(cli_line line)
{
    const char *at = line.text;
    while (*at == ' ')
        at++;
    if (*at != '#')
        return CLI_NOT_HASHED;
    return strchr(" #\r\n", at[1]) ? CLI_COMMENT : CLI_MAYBE_COMMENT;
}

static fdiv_spelling spelling_of(const char *text)
{
    double number = 0;
    return cli_parse_number(text, strlen(text), '.', &number) ? FDIV_SPELLS_NUMBER
                                                              : fdiv_spelling_of(text);
}

static bool keep(cli_head *head, const cli_record *record, size_t *number_bytes)
{
    cli_head_record *kept = &head->records[head->count++];
    kept->line = record->line;
    kept->first = head->fields.size / sizeof(field);
    kept->count = record->count;
    kept->filled = record->filled;
    const char *text = record->fields.data;
    for (size_t j = 0; j < record->count; j++, text = cli_next_field(text)) {
        /* A record that is past the limit will be refused, whatever it spells. */
        field found = {head->text.size + (size_t)(text - record->fields.data),
                       record->count > FDIV_MOST_COLUMNS ? FDIV_SPELLS_NUMBER : spelling_of(text)};
        kept->spelt[found.spelling]++;
        *number_bytes += found.spelling == FDIV_SPELLS_NUMBER ? strlen(text) + 1 : 0;
        if (!cli_buffer_add(&head->fields, &found, sizeof found))
            return false;
    }
    return cli_buffer_add(&head->text, record->fields.data, record->fields.size);
}

/* A tie goes to the wider records, since titles are narrow. */
static void find_width(cli_head *head)
{
    for (size_t i = 0; i < head->count; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < head->count; k++)
            alike += head->records[k].count == head->records[i].count;
        if (alike > head->regular ||
            (alike == head->regular && head->records[i].count > head->width)) {
            head->regular = alike;
            head->width = head->records[i].count;
        }
    }
}

fdiv_status cli_head_read(cli_head *head, cli_span span, char delimiter, size_t first_line,
                          cli_hash comments, fdiv_error *error)
{
    enum { ENOUGH_FIELDS = 20000, ENOUGH_RECORDS = 24 };
    *head = (cli_head){.delimiter = delimiter};
    cli_record record;
    cli_record_init(&record, delimiter);
    size_t number_bytes = 0;
    while (head->count < CLI_HEAD_RECORDS && !record.has_failed &&
           (head->count < ENOUGH_RECORDS || head->fields.size < ENOUGH_FIELDS * sizeof(field))) {
        cli_line line = cli_span_next(&span);
        cli_head_record *next = &head->records[head->count];
        if (!line.text)
            break;
        if (!record.is_open && (line.number < first_line || cli_hash_of(line) >= comments))
            continue;
        if (!record.is_open) {
            const char *first = memchr(line.text, delimiter, line.length);
            next->starts_quoted = line.text[0] == '"';
            next->reads_as_prose = first && first[1] == ' ';
        }
        next->last_line = line.number;
        cli_record_feed(&record, line);
        next->follows_gap |= !record.is_open && record.filled == 0;
        if (!record.is_open && record.filled > 0)
            record.has_failed |= !keep(head, &record, &number_bytes);
        if (record.count > FDIV_MOST_COLUMNS)
            break;
    }
    cli_record_free(&record);
    find_width(head);
    head->number_share = (double)number_bytes / (double)(head->text.size + 1);
    return record.has_failed ? CLI_NO_MEMORY(error) : FDIV_OK;
}

void cli_head_free(cli_head *head)
{
    free(head->text.data);
    free(head->fields.data);
    *head = (cli_head){0};
}

static const field *field_at(const cli_head *head, size_t record, size_t column)
{
    const cli_head_record *at = &head->records[record];
    return column < at->count ? (const field *)(void *)head->fields.data + at->first + column
                              : NULL;
}

const char *cli_head_field(const cli_head *head, size_t record, size_t column)
{
    const field *found = field_at(head, record, column);
    return found ? head->text.data + found->start : "";
}

fdiv_spelling cli_head_spelling(const cli_head *head, size_t record, size_t column)
{
    const field *found = field_at(head, record, column);
    return found ? found->spelling : FDIV_SPELLS_MISSING;
}
