/* The groups of rows that a permutation test relabels. Each is a few whole units of one side, so
 * that the labels stay in cache however long the tables are.
 * Where both sides have units of one kind, groups of as many units are exchangeable when P = Q, and
 * the test is exact. */
#ifndef FDIV_DATA_EXCHANGEABLE_H
#define FDIV_DATA_EXCHANGEABLE_H

#include "data/units.h"

/* Rows that are left over keep their side. */
enum { FDIV_STAYS_IN_Q, FDIV_STAYS_IN_P, FDIV_FIRST_GROUP };
enum { FDIV_USUAL_GROUPS = 1024, FDIV_MOST_GROUPS = 2 * 4096 };

typedef struct {
    size_t count[FDIV_SIDES]; /* of groups; P's come first */
    uint16_t *of_row;         /* for each row of P and then of Q */
    bool differ_in_size;
} fdiv_exchangeable;

/* Whether the units are of one kind, have no weights, and nearly all lie on one side. */
bool fdiv_are_exchangeable(const fdiv_units *units);

fdiv_status fdiv_form_exchangeable(fdiv_job *job, const fdiv_units *units,
                                   fdiv_exchangeable *groups);

#endif
