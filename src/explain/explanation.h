/* The smallest explanation of a change. It has two sets of columns, of which either may be empty:
 * without the altered ones, the density ratio is a function of the selected ones alone. */
#ifndef FDIV_EXPLAIN_EXPLANATION_H
#define FDIV_EXPLAIN_EXPLANATION_H

#include "explain/causes.h"
#include "explain/cover.h"

typedef struct {
    fdiv_column_set altered, selected;
} fdiv_account;

typedef struct {
    fdiv_side_model unchanged;
    fdiv_side_views views; /* of that model */
    double threshold;      /* the evidence from which a view rejects */
    double strongest;      /* the evidence of any change */
    fdiv_account best;
    fdiv_account rival; /* of another kind, that fits equally; or else empty */
    fdiv_cause *causes; /* for each column; only those of the altered ones count */
} fdiv_explanation;

/* The first step, which is quick where nothing changed: `best` by altered columns alone. */
fdiv_status fdiv_explain_by_values(fdiv_job *job, const fdiv_pooled *pooled, double level,
                                   fdiv_explanation *self);

/* Where that named nothing, but another test leaves no doubt of a change: asks less of a view,
 * and looks at three columns at once too. */
fdiv_status fdiv_explain_faint_change(fdiv_job *job, fdiv_explanation *self);

static inline bool fdiv_has_changed_alone(const fdiv_explanation *self, size_t column)
{
    return self->views.of_column[column] > self->threshold;
}

/* Finds the altered columns' plain causes. A swap may add its other column to the set. */
fdiv_status fdiv_find_causes(fdiv_job *job, fdiv_explanation *self);

/* Replaces an altered column's cause by one that fits the rows of a segment better. */
fdiv_status fdiv_find_causes_within(fdiv_job *job, const fdiv_rule *segment,
                                    fdiv_explanation *self);

#endif
