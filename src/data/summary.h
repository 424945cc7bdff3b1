/* What one side's cells of a column are, whether or not the column is compared: all that the search
 * for problems reads. Summaries of batches add up to that of their table. */
#ifndef FDIV_DATA_SUMMARY_H
#define FDIV_DATA_SUMMARY_H

#include "base/sides.h"
#include "data/distinct.h"
#include "data/ignored.h"

typedef enum {
    FDIV_CELL_NUMBER,
    FDIV_CELL_TRUTH,
    FDIV_CELL_QUANTITY, /* a number with a suffix, such as "kg" */
    FDIV_CELL_DATE,
    FDIV_CELL_TEXT,
    FDIV_CELL_UNKNOWN, /* t or f, a placeholder among categories, a zero date among dates that are
                          set aside, or any cell in format version 1 */
    FDIV_CELL_KINDS
} fdiv_cell_kind;

/* No real suffix starts with a space. */
#define FDIV_MIXED_SUFFIXES " "

static inline bool fdiv_is_mixed(const char *suffix)
{
    return suffix && *suffix == *FDIV_MIXED_SUFFIXES;
}

/* All 0 where nothing is known of the column. */
typedef struct {
    double rows, lacking;          /* the rows that have the column, and those that do not */
    double cells[FDIV_CELL_KINDS]; /* the other rows' cells are missing */
    const char *suffix;            /* of all the quantities; NULL without any */
    double unreadable;             /* cells that lenient reading took as missing */
    /* Of the first of those: the error of strict reading, and the same as a result may show it. */
    const char *error, *fault;
    fdiv_sketch distinct; /* empty unless fdiv_counts_distinct */
} fdiv_summary;

static inline double fdiv_summary_filled(const fdiv_summary *summary)
{
    double filled = 0;
    for (int kind = 0; kind < FDIV_CELL_KINDS; kind++)
        filled += summary->cells[kind];
    return filled;
}

/* Joins a further suffix, which may be NULL, to those so far. */
const char *fdiv_join_suffixes(const char *so_far, const char *suffix);

/* `b` follows `a` in the table. The sum borrows nothing. */
fdiv_status fdiv_summary_add(fdiv_job *job, const fdiv_summary *a, const fdiv_summary *b,
                             fdiv_summary *sum);

void fdiv_code_summary(fdiv_codec *codec, fdiv_summary *summary);

/* Whether a column with this cause can have a problem. The user or a tool's own convention has
 * accounted for the others. */
static inline bool fdiv_is_checked(fdiv_ignore_cause cause)
{
    return cause != FDIV_IGNORED_AS_ASKED && cause != FDIV_IGNORED_GROUPING &&
           cause != FDIV_IGNORED_WEIGHTS && cause != FDIV_IGNORED_ORDER &&
           cause != FDIV_IGNORED_FRAME_INDEX && cause != FDIV_IGNORED_DIAGNOSTIC;
}

/* Whether its distinct values are checked too. Those of times follow the span of the rows. */
static inline bool fdiv_counts_distinct(fdiv_ignore_cause cause)
{
    return cause == FDIV_IGNORED_CLUSTER ||
           (cause >= FDIV_IGNORED_FREE_TEXT && cause <= FDIV_IGNORED_ROW_NUMBERS);
}

/* A counter's are sketched too, but show only whether the counter has stopped. */
static inline bool fdiv_sketches_distinct(fdiv_ignore_cause cause)
{
    return fdiv_counts_distinct(cause) || cause == FDIV_IGNORED_COUNTER;
}

static inline bool fdiv_is_numeric_time(fdiv_ignore_cause cause)
{
    return cause == FDIV_IGNORED_TIMESTAMPS || cause == FDIV_IGNORED_COUNTER;
}

/* A column to be checked, with both sides' summaries. */
typedef struct fdiv_checked_column {
    const char *name;
    fdiv_ignore_cause cause;
    size_t place;        /* among a profile's summaries; past them if it has none */
    bool is_categorical; /* as asked, so its cells may be of any kind */
    bool may_be_absent;  /* a key that an option names */
    fdiv_summary side[FDIV_SIDES];
    struct fdiv_checked_column *next;
} fdiv_checked_column;

#endif
