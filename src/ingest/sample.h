/* A table as the caller gave it, and how to read it. */
#ifndef FDIV_INGEST_SAMPLE_H
#define FDIV_INGEST_SAMPLE_H

#include "data/values.h"
#include "options/options.h"

typedef struct {
    const char *name; /* NULL if it has none */
    fdiv_values values;
    fdiv_meaning meaning;
    const char **words; /* without the spaces around them */
    size_t word_count;
    fdiv_values remainders; /* without `data` unless it has exact whole numbers past 2^53 */
} fdiv_given_column;

/* A row that does not stand on the line after the row before. */
typedef struct {
    size_t row, line;
} fdiv_line_start;

struct fdiv_sample {
    const char *label; /* NULL if it has none */
    size_t rows, width;
    fdiv_given_column *columns;
    fdiv_values weights; /* without `data` unless they were given apart from the columns */
    size_t chain_length; /* 0 unless the rows are chains, one after another */
    bool allows_renaming;
    char decimal;   /* 0 if unknown */
    bool has_lines; /* or else `line_starts` number the rows of a longer table */
    fdiv_line_start *line_starts;
    size_t line_start_count;
    fdiv_list notes;
    fdiv_normaliser *normaliser;
    const uint32_t *source_rows;  /* of a group: where its rows stand in the whole table */
    const fdiv_sample *head;      /* of a subsample: the first rows of its table */
    struct fdiv_profile *profile; /* in place of rows and columns */
    void (*release)(struct fdiv_profile *profile);
    struct fdiv_owned *owned; /* what the columns borrow from, where that goes with the sample */
    fdiv_arena arena;
};

/* How many times longer NFC can make UTF-8 (Unicode Standard Annex 15). */
enum { FDIV_NFC_GROWTH = 3 };

fdiv_status fdiv_sample_check_size(const fdiv_sample *sample, fdiv_error *error);

/* Copies the column's name, and borrows the rest. */
fdiv_status fdiv_sample_add_column(fdiv_sample *sample, fdiv_given_column column,
                                   fdiv_error *error);

/* Moves an object to `*moved`, leaves zeros in its place, and releases it with the sample. */
fdiv_status fdiv_sample_own(fdiv_sample *sample, void *object, size_t size, void (*release)(void *),
                            void **moved, fdiv_error *error);

/* False for a column that only holds a place, as fdiv_all_missing does. */
static inline bool fdiv_has_cells(const fdiv_given_column *column)
{
    return column->values.stride || column->word_count ||
           (column->values.data && !isnan(fdiv_value(column->values, 0)));
}

/* Which of the column's words a cell stands for: word_count or more if none. */
static inline size_t fdiv_word_of(double cell)
{
    uint64_t bits = 0;
    memcpy(&bits, &cell, sizeof bits);
    return (size_t)(bits ^ UINT64_C(0x7ffd) << 48);
}

typedef struct {
    char text[320];
} fdiv_cell_location;

/* "data.csv, line 7, column 'x'", or "current, row 6, column 'x'". The sample must have a label;
 * `column` may be NULL. */
fdiv_cell_location fdiv_locate_cell(const fdiv_sample *sample, size_t row, const char *column);

/* Makes the sample's notes the job's. `sample` may be NULL. */
fdiv_status fdiv_sample_tell(fdiv_job *job, const fdiv_sample *sample);

/* A shallow copy that has a label, its own or else `label`. Fails unless the sample has cells. */
fdiv_status fdiv_sample_check(const fdiv_sample *sample, const char *label, fdiv_sample *labelled,
                              fdiv_error *error);

/* How to read the samples. Up to `exact`, these are the options of the same names. */
typedef struct {
    fdiv_list missing;
    const char *decimal, *dates;
    fdiv_list columns, ignore, categorical, by, groups;
    const char *cluster, *time, *weights;
    bool exact;
    fdiv_list given;       /* the option, for two samples */
    const char *metric;    /* likewise */
    bool keeps_origin;     /* numbers are never read as their distance from a large one */
    bool finds_candidates; /* for the clusters' key */
    bool finds_days;       /* among those, the days of timestamps, which are no column */
    bool may_lack_keys;    /* it is no mistake if no sample has `cluster`, `time` or `weights` */
    bool is_lenient;       /* a cell that cannot be read is missing, and no error */
    bool is_gated;         /* a report's gate must give an outcome, even if no column is shared */
    bool checks_columns;   /* the pair gets its `checked` */
    bool rounds_always;    /* see ingest/near_values.h */
    bool keeps_empty;      /* a column with no value stays, untyped, for later rows to fill */
} fdiv_ingest_settings;

static inline bool fdiv_is_gated(const fdiv_options *options)
{
    return options->is_set.fail_above || options->column_limits.count > 0;
}

static inline fdiv_ingest_settings fdiv_ingest_settings_of(const fdiv_options *options)
{
    return (fdiv_ingest_settings){.missing = options->missing,
                                  .decimal = options->decimal,
                                  .dates = options->dates,
                                  .columns = options->columns,
                                  .ignore = options->ignore,
                                  .categorical = options->categorical,
                                  .by = options->by,
                                  .groups = options->groups,
                                  .cluster = options->cluster,
                                  .time = options->time,
                                  .weights = options->weights,
                                  .exact = options->exact,
                                  .is_gated = fdiv_is_gated(options),
                                  .finds_candidates = !options->cluster && !options->is_set.block};
}

#endif
