/* Two samples matched column by column: what every method starts from. */
#ifndef FDIV_TABLE_PAIR_H
#define FDIV_TABLE_PAIR_H

#include "options/options.h"
#include "result/result.h"
#include "table/values.h"

enum { FDIV_P, FDIV_Q, FDIV_SIDES };

/* Every column reads as numbers, with NaN for missing; they may be infinite. A category column's
 * numbers index its labels, which the two sides share. */
typedef struct {
    const char *name;
    const char **labels; /* NULL for a column of numbers */
    size_t label_count;
    size_t *counts[FDIV_SIDES]; /* how many rows have each label; the labels are sorted */
    bool is_dates;              /* its numbers count seconds since 1970 */
    size_t position;            /* among the columns that the first sample was given */
} fdiv_column;

/* The only label of a column whose kind is unknown, as it was empty: any value counts as this. No
 * real label starts with a space. Such columns come after all others. */
#define FDIV_ANY_VALUE " (any value)"

static inline bool fdiv_is_kindless(const fdiv_column *column)
{
    return column->labels && strcmp(column->labels[0], FDIV_ANY_VALUE) == 0;
}

typedef struct {
    const char *label; /* for messages */
    size_t rows;       /* at least 1, and below 2^31 where there are `values` */
    size_t block;      /* runs of this many rows count as independent of each other; usually 1 */
    fdiv_values *values;
    size_t *missing; /* for each column, how many rows lack it */
    bool is_drawn;   /* a profile's row sample, so a row's number says nothing of its source */
} fdiv_table;

typedef struct {
    const char *name, *reason;
    bool failed; /* it could not be read, and the reason is the error's message */
} fdiv_ignored;

typedef struct {
    size_t width; /* at least 1 */
    fdiv_column *columns;
    fdiv_table side[FDIV_SIDES];
    fdiv_ignored *ignored;
    size_t ignored_count;
    size_t given_width;                 /* of the first sample */
    bool has_names;                     /* or else the columns are named for their positions */
    const struct fdiv_counted *counted; /* if a side is a profile; then neither has `values` */
} fdiv_pair;

/* The pair lives in the job's arena and borrows from the samples. With the option `by`, `q` is
 * NULL and the sides are two groups of the rows of `p`. */
fdiv_status fdiv_pair_match(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                            const fdiv_options *options, fdiv_pair *pair);

/* Likewise, but a column that cannot be read is set aside as `failed`, while any other remains. */
fdiv_status fdiv_pair_match_leniently(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                                      const fdiv_options *options, fdiv_pair *pair);

/* One sample on its own, as both sides of a pair. `label` names it if it has no label. */
fdiv_status fdiv_pair_of_one(fdiv_job *job, const fdiv_sample *sample, const char *label,
                             const fdiv_options *options, fdiv_pair *pair);

/* Moves a column to `ignored`, which has room. A side without rows is left alone. */
void fdiv_pair_set_aside(fdiv_pair *pair, size_t column, const char *reason);

/* A table of independent rows, with room for its columns. */
fdiv_status fdiv_table_new(fdiv_job *job, const char *label, size_t rows, size_t width,
                           fdiv_table *table);

/* Puts what was compared: `samples`, `rows`, `columns`, `ignored`, `missing` and `block`. */
void fdiv_put_pair(fdiv_result *record, const fdiv_pair *pair);

#endif
