/* Events: sets of rows, whose share may change over time. A condition is an event of one view: a
 * label, an atom, a missing value, the values below an edge, or those between two. The other events
 * are pairs of conditions on two columns. */
#ifndef FDIV_CHANGES_EVENTS_H
#define FDIV_CHANGES_EVENTS_H

#include "changes/views.h"
#include "kernels/events.h"

enum { FDIV_SCALES = 10 };

typedef struct {
    size_t rows;
    const double *weights; /* NULL where all are equal */
    fdiv_values time;      /* without data where there is none */
    fdiv_row_views views;
    size_t conditions; /* these are the first events */
    uint32_t *view_of; /* each condition's, ascending */
    uint64_t *bits;    /* [word of 64 rows][condition] */
    fdiv_conjunctions all;
    size_t pitch; /* of an array with a number for each event */
    /* Minus the logarithm of each event's share of the level, by a weighted Bonferroni correction.
     */
    float *penalties;
    /* [scale][event]: these divide the log likelihood ratios. Scale k is for up to 2^k shortest
     * batches of rows, and the last for any more. */
    float *design_effects;
    size_t shortest_batch;
    bool has_dependence; /* the dispersion has raised some of them */
    const fdiv_events_kernels *kernels;
} fdiv_events;

/* Of the pair's first side, with design effects that are still to be set. */
fdiv_status fdiv_make_events(fdiv_job *job, const fdiv_pair *pair, fdiv_events *events);

/* Adds the weight of the rows from `from` to `to` that each of the first `count` events has to
 * `counts`, and returns the weight of all those rows. */
double fdiv_count_events(const fdiv_events *events, size_t count, size_t from, size_t to,
                         float *counts);

/* Of each event, for a comparison of so many rows with as many or more. */
static inline float *fdiv_design_effects_for(const fdiv_events *events, size_t rows)
{
    size_t scale = 0;
    while (scale + 1 < FDIV_SCALES && events->shortest_batch << scale < rows)
        scale++;
    return events->design_effects + scale * events->pitch;
}

static inline bool fdiv_event_has(const fdiv_events *events, size_t event, size_t row)
{
    const uint64_t *word = events->bits + row / 64 * events->conditions;
    return (word[events->all.first[event]] & word[events->all.second[event]]) >> row % 64 & 1;
}

/* The log likelihood ratio of the G test, that an event has one share in two sets of rows, with
 * Yates's continuity correction. */
double fdiv_log_likelihood_ratio(double count, double rows, double other_count, double other_rows);

#endif
