/* Which columns are compared, and with which. The one set of rules for two samples, and for a
 * sample against a stored schema. */
#ifndef FDIV_INGEST_MATCHER_H
#define FDIV_INGEST_MATCHER_H

#include "ingest/names.h"

typedef struct {
    const char *name;
    size_t position[FDIV_SIDES]; /* in each list of names, or FDIV_ABSENT */
    fdiv_ignore_cause cause;
    const char *fault; /* why it cannot be read, once that is known */
    bool is_chosen;    /* named in `columns`, `categorical` or `given` */
    bool is_categorical;
    bool counts_rows; /* on both sides, without a gap or a repeat */
    bool is_unwanted; /* `ignore` names it or `columns` does not, though it may still be a key */
} fdiv_match;

/* The match's cause, or else that one of two lists lacks it. The first list is side `first`. */
static inline fdiv_ignore_cause fdiv_cause_of(const fdiv_match *match, int first)
{
    if (match->cause || (match->position[0] != FDIV_ABSENT && match->position[1] != FDIV_ABSENT))
        return match->cause;
    return match->position[first] == FDIV_ABSENT ? FDIV_IGNORED_ONLY_IN_Q : FDIV_IGNORED_ONLY_IN_P;
}

/* Whether the column, which is set aside for this cause or compared, can have a problem. */
static inline bool fdiv_match_is_checked(const fdiv_match *match, fdiv_ignore_cause cause)
{
    return !match->is_unwanted && fdiv_is_checked(cause);
}

typedef struct {
    fdiv_match *items;
    size_t count;
    const fdiv_match *unlisted; /* the columns that `columns` leaves out */
    size_t unlisted_count;
    fdiv_match cluster, chain, time, weights, metric; /* the keys' columns, if they have a name */
    bool are_by_name;
    int widest; /* the list that has every column, where they match by position; or else 0 */
} fdiv_matches;

/* Joins one or two lists of names, of which only the first may be a schema's, and applies
 * `categorical`, `ignore`, `by`, the keys and `columns`. The matches are those of `columns` and the
 * keys, or else the first list's columns, followed by those that only the second has. */
fdiv_status fdiv_match_columns(fdiv_job *job, const fdiv_names *lists, int sides,
                               const fdiv_ingest_settings *settings, fdiv_matches *matches);

#endif
