/* The fewest columns to leave out so that no view of the others rejects: a minimum hitting set of
 * the rejecting views, by the greedy method and then by dropping and exchanging single columns. */
#ifndef FDIV_EXPLAIN_COVER_H
#define FDIV_EXPLAIN_COVER_H

#include "explain/views.h"

/* Another column that would do about as well as one that was chosen. */
typedef struct {
    uint32_t column, other;
} fdiv_exchange;

enum { FDIV_MOST_EXCHANGES = 8 };

typedef struct {
    size_t count;
    uint32_t *columns; /* from the most telling */
    bool *has;         /* for each column of the table */
    size_t exchange_count;
    fdiv_exchange exchanges[FDIV_MOST_EXCHANGES];
} fdiv_column_set;

fdiv_status fdiv_column_set_new(fdiv_job *job, size_t width, fdiv_column_set *set);

static inline void fdiv_column_set_add(fdiv_column_set *set, size_t column)
{
    if (!set->has[column])
        set->columns[set->count++] = (uint32_t)column;
    set->has[column] = true;
}

static inline void fdiv_column_set_offer(fdiv_column_set *set, size_t column, size_t other)
{
    for (const fdiv_exchange *it = set->exchanges; it < set->exchanges + set->exchange_count; it++)
        if (it->column == column && it->other == other)
            return;
    if (set->exchange_count < FDIV_MOST_EXCHANGES)
        set->exchanges[set->exchange_count++] = (fdiv_exchange){(uint32_t)column, (uint32_t)other};
}

typedef struct {
    double threshold; /* the evidence from which a view rejects */
    const bool *kept; /* columns that the model rests on: views of these alone do not count */
    size_t most;      /* the search gives up well past so many columns */
} fdiv_cover_settings;

/* Completes `cover`, which may hold columns to start from. If the search gives up, the count is
 * over `most`. `strongest` gets the most evidence that was seen. */
fdiv_status fdiv_find_cover(fdiv_job *job, fdiv_side_views *views, fdiv_cover_settings settings,
                            fdiv_column_set *cover, double *strongest);

#endif
