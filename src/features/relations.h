/* Tight relations among columns. One is linear in numbers or their logarithms, as total = net + tax
 * and net = price quantity are, or else a functional dependency of one category on another. Rows
 * that break a relation are ordinary in every column, and stand out only in its residual. */
#ifndef FDIV_FEATURES_RELATIONS_H
#define FDIV_FEATURES_RELATIONS_H

#include "data/pair.h"

enum { FDIV_MOST_RELATION_TERMS = 16 };

/* With x the column's value or its logarithm, the term is (x - centre) factor. */
typedef struct {
    size_t column;
    bool is_logged;
    double centre, factor;
    fdiv_error_bound rounding; /* that only one side's values have */
} fdiv_relation_term;

/* The terms add up to the residual, in units of its usual size. */
typedef struct {
    size_t count;
    fdiv_relation_term terms[FDIV_MOST_RELATION_TERMS];
    double rounding; /* so much of a residual does not count, nor the terms' rounding */
    /* Only a dependency has this. For each label of its second column, it has the first column's
     * usual label, or -1. The residual is 0 where a row has that label, and otherwise large. */
    float *usual;
} fdiv_relation;

/* They are NaN where a term has no value. */
void fdiv_relation_residuals(const fdiv_relation *relation, const fdiv_table *table, fdiv_rows rows,
                             float *out);

/* The feature: the inverse hyperbolic sine of the residual, within FDIV_SCORE_LIMIT,
 * or 0 where a term has no value. Normal scores would close the gap before rows that break it. */
void fdiv_relation_apply(const fdiv_relation *relation, const fdiv_table *table, fdiv_rows rows,
                         float *out);

/* The pair with the residuals as further columns. Only its rows, units and values may be read. */
fdiv_status fdiv_pair_with_residuals(fdiv_job *job, const fdiv_pair *pair,
                                     const fdiv_relation *relations, size_t count,
                                     fdiv_pair *wider);

#endif
