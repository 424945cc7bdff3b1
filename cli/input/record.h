/* Splitting lines into fields. A quoted field may run over several lines. */
#ifndef CLI_INPUT_RECORD_H
#define CLI_INPUT_RECORD_H

#include "input/buffer.h"
#include "input/lines.h"
#include "input/number.h"

#include <csv.h>

enum { CLI_LONGEST_FIELD = 1 << 20 };

typedef struct {
    struct csv_parser parser;
    char delimiter;    /* a space stands for any run of spaces and tabs */
    cli_buffer fields; /* one after another, each ending in a NUL */
    size_t count;
    size_t filled;    /* the fields up to the last that is not empty */
    size_t line;      /* where the record starts */
    bool is_open;     /* a quote waits to be closed on a later line */
    bool is_too_long; /* a field is past the limit */
    bool has_failed;  /* memory ran out */
} cli_record;

void cli_record_init(cli_record *record, char delimiter);
void cli_record_free(cli_record *record);

/* Starts a new record with the line, or continues an open one. */
void cli_record_feed(cli_record *record, cli_line line);

/* Splits one line on its own, whatever quotes it leaves open. */
void cli_record_split(cli_record *record, cli_line line);

/* Takes one field off the line, as a record of its own. False if its quote is left open. */
bool cli_record_take_field(cli_record *record, cli_fields *rest);

static inline const char *cli_next_field(const char *field)
{
    return field + strlen(field) + 1;
}

#endif
