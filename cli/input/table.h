/* The columns of an input file. */
#ifndef CLI_INPUT_TABLE_H
#define CLI_INPUT_TABLE_H

#include "fail.h"

typedef struct {
    char *name; /* NULL if the file has no header */
    double *cells;
} cli_column;

/* Empty when zeroed. */
typedef struct {
    const char *label; /* the file's name in messages */
    char delimiter;    /* 0 for an array file */
    size_t rows, width;
    cli_column *columns;
    fdiv_sample *sample; /* borrows the columns */
} cli_table;

fdiv_status cli_table_read(cli_table *table, const char *path, fdiv_error *error);
void cli_table_free(cli_table *table);

#endif
