/* What the search for a pair's units has found so far, shared by its steps. */
#ifndef FDIV_DATA_FINDINGS_H
#define FDIV_DATA_FINDINGS_H

#include "data/duplicates.h"
#include "data/sequence.h"
#include "data/serial_dependence.h"

typedef struct {
    fdiv_pair *pair;
    fdiv_units rows; /* each a unit of its own, with its weight and its place in time */
    fdiv_sequence sequences[FDIV_SIDES];
    fdiv_serial_side serial[FDIV_SIDES];
    const fdiv_key *key; /* of the clusters that were found, if they have one */
    fdiv_duplicates duplicates;
    fdiv_units *as_sorted;      /* NULL unless a sort key shortened the blocks */
    fdiv_pair *testable;        /* NULL unless there are short series */
    bool duplicates_are_serial; /* the rejected steps of a Metropolis chain */
} fdiv_findings;

static inline double fdiv_time_of(const fdiv_findings *found, int side, size_t column)
{
    return found->serial[side].times ? found->serial[side].times[column] : 1;
}

/* In duplicate_units.c. The first decides whether repeats in runs are a chain's. */
fdiv_status fdiv_judge_consecutive(fdiv_job *job, fdiv_findings *found);
fdiv_status fdiv_join_duplicates(fdiv_job *job, const fdiv_findings *found, fdiv_units *units);
fdiv_status fdiv_note_duplicates(fdiv_job *job, const fdiv_findings *found, bool is_shuffle);

/* In testable.c. Sets `testable`, without its units, if any column is a short series. */
fdiv_status fdiv_find_short_series(fdiv_job *job, fdiv_findings *found);

#endif
