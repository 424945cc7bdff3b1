/* A table as the caller gave it. */
#ifndef FDIV_TABLE_SAMPLE_H
#define FDIV_TABLE_SAMPLE_H

#include "base/arena.h"
#include "table/values.h"

typedef struct {
    const char *name; /* NULL if it has none */
    fdiv_values values;
} fdiv_given_column;

struct fdiv_sample {
    const char *label; /* NULL if it has none */
    size_t rows, width;
    fdiv_given_column *columns;
    fdiv_arena arena;
};

#endif
