/* The few columns that rows were selected on. If the others given those are as before, the log
 * density ratio is a function of those alone. So this is variable selection in a logistic
 * regression of the side, whose terms are products of normal scores, curves, and rules. Terms are
 * added and dropped stepwise, and then near copies are exchanged. */
#ifndef FDIV_EXPLAIN_SELECTION_H
#define FDIV_EXPLAIN_SELECTION_H

#include "explain/cover.h"

enum { FDIV_MOST_SELECTED = 8 };

typedef struct {
    fdiv_column_set columns;
    fdiv_side_model model;
} fdiv_selection;

/* Uses none of the columns that are `left_out`. */
fdiv_status fdiv_find_selection(fdiv_job *job, const fdiv_pooled *pooled, const bool *left_out,
                                fdiv_selection *selection);

#endif
