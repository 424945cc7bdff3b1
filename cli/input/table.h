/* One batch of an input file's rows after another. The library holds or counts them. */
#ifndef CLI_INPUT_TABLE_H
#define CLI_INPUT_TABLE_H

#include "fail.h"
#include "input/buffer.h"
#include "input/number.h"

enum { CLI_MOST_SKIPS = 16, CLI_REMEMBERED = 4096 };

/* What the user said about the files. Whatever is zero or NULL, the files show themselves. */
typedef struct {
    const char *encoding;
    char delimiter, decimal, quote;
    bool has_no_header, has_no_quotes, has_escapes;
    size_t header_line;
    size_t skips[CLI_MOST_SKIPS][2], skip_count; /* the first and last line of each range */
    cli_buffer missing, labels; /* lists of words, and of the columns that keep their spelling */
} cli_format;

typedef struct {
    char *name;           /* NULL if the file has no header */
    size_t start, stride; /* in the table's `cells`, in bytes */
    fdiv_type type;
    fdiv_spelling holds;  /* what most of its first cells spell */
    size_t numbers_ahead; /* how many columns from here on lose their spelling; 0 keeps "007" */
    cli_buffer words, word_cells, remainders;
    uint32_t word_count;
} cli_column;

/* Set the fields up to `context`, and zero the rest. */
typedef struct cli_table {
    const cli_format *format;
    fdiv_error *error;
    /* Gets each batch with its sample, or else a profile. The last batch may have no rows. */
    fdiv_status (*on_batch)(const struct cli_table *batch, const fdiv_sample *sample);
    void *context;

    const char *label; /* the file's name in messages */
    char decimal;      /* 0 if nothing shows it */
    bool has_doubtful_names, is_profile;
    size_t rows, width, text_size;     /* the last counts the bytes of all words */
    size_t rows_before, expected_rows; /* in earlier batches; in the file, or 0 if unknown */
    size_t chains; /* of equal length, one after another; 0 if the rows are no chains */
    cli_column *columns;
    cli_buffer cells, lines; /* the second has a size_t for each row of text */
    cli_buffer notes;        /* on how the file was read, each ending in a NUL */
    struct cli_word {
        size_t column, start;
        uint32_t length, number;
    } recent[CLI_REMEMBERED]; /* a repeated word is stored once while it is remembered */
} cli_table;

void cli_table_free(cli_table *table);

/* Adds zeroed columns. */
fdiv_status cli_table_widen(cli_table *table, size_t more);

/* So many that a batch stays in the processor's cache, unless the rows are very wide. */
size_t cli_batch_rows(size_t width);

/* Sets a cell of the next row; keeps what a double loses of a whole number. False if memory ran
 * out. */
bool cli_table_put(cli_table *table, size_t column, cli_fields field, double *cell);
bool cli_column_keep_whole(cli_column *column, size_t row, uint64_t size, bool is_negative);

fdiv_status cli_table_note(cli_table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Keeps only the first rows of a batch of text. */
void cli_table_cut(cli_table *table, size_t rows);

/* Gives the batch to `on_batch`, and starts the next. */
fdiv_status cli_table_send(cli_table *table);

/* NaN if the cell is missing or is a word. */
static inline double cli_table_number(const cli_table *table, size_t row, size_t column)
{
    const cli_column *at = &table->columns[column];
    const void *cell = table->cells.data + at->start + row * at->stride;
    return at->type == FDIV_FLOAT32 ? *(const float *)cell : *(const double *)cell;
}

#endif
