/* Two samples matched column by column: what every method starts from. */
#ifndef FDIV_DATA_PAIR_H
#define FDIV_DATA_PAIR_H

#include "base/decimals.h"
#include "data/ignored.h"
#include "data/keys.h"
#include "data/origins.h"
#include "data/problems.h"
#include "data/summary.h"
#include "data/table.h"
#include "data/units.h"

#include <string.h>

/* Every column reads as numbers, with NaN for missing; they may be infinite. A category column's
 * numbers index its labels, which the two sides share. */
typedef struct {
    const char *name;
    const char **labels; /* NULL for a column of numbers */
    size_t label_count;
    size_t *counts[FDIV_SIDES]; /* how many rows have each label; the labels are sorted */
    bool is_dates;              /* its numbers count seconds since 1970 */
    bool is_untyped; /* it was empty, so any value counts as its one label; these come last */
    bool is_given;   /* the other columns are compared given this one */
    size_t position; /* among the columns that the first sample was given, or the second if only
                        that has keys */
    fdiv_origins origins;      /* were subtracted from its numbers */
    fdiv_error_bound rounding; /* of a side that was saved less precisely than the other, or 0 */
} fdiv_column;

/* An untyped column's label, which also marks it in a stored profile. No real label starts with a
 * space. */
#define FDIV_ANY_VALUE " (any value)"

typedef struct fdiv_pair {
    size_t width; /* at least 1 */
    fdiv_column *columns;
    fdiv_table side[FDIV_SIDES];
    fdiv_keys keys;
    fdiv_units units; /* of whole rows */
    /* Where some columns are far less dependent than others: the units that suit each. */
    const fdiv_units **column_units;
    /* Where the caller has not said what duplicates are: the units if each is a draw of its own. */
    const fdiv_units *units_as_data;
    /* Where blocks were found in rows that are sorted by a compared column (data/sorted_series.h):
     * the units without those. */
    const fdiv_units *units_as_sorted;
    /* Unless NULL: those of a wider table with the same rows, for where these columns show none. */
    const struct fdiv_duplicates *known_duplicates;
    /* Where some columns are short stretches of a slow series (data/short_series.h): the pair with
     * those made constant, and its own units. Only that can show a difference. */
    const struct fdiv_pair *testable;
    fdiv_ignored *ignored;
    size_t ignored_count;
    fdiv_checked_column *checked; /* the columns that may have a problem */
    fdiv_problems problems;
    size_t given_width; /* of the first sample */
    bool has_names;     /* or else the columns are named for their positions */
} fdiv_pair;

static inline size_t fdiv_pooled_rows(const fdiv_pair *pair)
{
    return pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows;
}

/* Columns with the same units get the same pointer.  */
enum { FDIV_MOST_COLUMN_UNITS = 4 }; /* different ones, among a pair's columns */

static inline const fdiv_units *fdiv_units_of_column(const fdiv_pair *pair, size_t column)
{
    return pair->column_units ? pair->column_units[column] : &pair->units;
}

static inline bool fdiv_is_short_series(const fdiv_pair *pair, size_t column)
{
    return pair->testable && pair->testable->side[FDIV_P].values[column].data !=
                                 pair->side[FDIV_P].values[column].data;
}

/* Moves a column to `ignored`, which has room. A side without rows is left alone. */
void fdiv_pair_ignore(fdiv_pair *pair, size_t column, fdiv_ignore_cause cause);

/* A table with room for its columns. */
fdiv_status fdiv_table_new(fdiv_job *job, const char *label, size_t rows, size_t width,
                           fdiv_table *table);

/* Makes the units blocks of so many rows of each side; 1 for independent rows. */
void fdiv_pair_set_blocks(fdiv_pair *pair, size_t of_p, size_t of_q);

/* Gives each category column new `counts`, from its rows. */
fdiv_status fdiv_pair_count_labels(fdiv_job *job, fdiv_pair *pair);

/* A copy of the given rows of each side, which must be ascending. */
fdiv_status fdiv_pair_take(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows rows[FDIV_SIDES],
                           fdiv_pair *subset);

/* Some of the columns, at least one, which borrow the pair's rows and units. */
fdiv_status fdiv_pair_select(fdiv_job *job, const fdiv_pair *pair, const bool *is_kept,
                             fdiv_pair *subset);

/* Sets first[i] to the first row with row i's hash, and counts the rows that are not their own. */
fdiv_status fdiv_match_hashes(fdiv_job *job, const uint64_t *hashes, size_t count, uint32_t *first,
                              size_t *repeats);

/* Mixes each row's values into its hash. Equal rows that start from equal hashes end with them. */
void fdiv_hash_rows(const fdiv_values *columns, size_t width, fdiv_rows rows, uint64_t *hashes);

#endif
