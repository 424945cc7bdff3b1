/* The groups of rows that a permutation test relabels. Each is a few whole units of one side, so
 * that the labels stay in cache however long the tables are.
 *
 * Where both sides have units of one kind, groups of as many units are exchangeable when P = Q, and
 * the test is exact. Otherwise both sides get as many groups, of about as many rows. Such a
 * balanced test holds its level approximately, as a balanced t-test bears unequal variances. */
#ifndef FDIV_DATA_EXCHANGEABLE_H
#define FDIV_DATA_EXCHANGEABLE_H

#include "data/units.h"

/* Rows that are left over keep their side. */
enum { FDIV_STAYS_IN_Q, FDIV_STAYS_IN_P, FDIV_FIRST_GROUP };
enum { FDIV_USUAL_GROUPS = 1024, FDIV_MOST_GROUPS = 2 * 4096 };

typedef struct {
    fdiv_rows rows[FDIV_SIDES]; /* those that take part; pooled, P's come first */
    size_t count[FDIV_SIDES];   /* of groups; P's come first */
    uint16_t *of_row;           /* for each pooled row */
    bool differ_in_size;
    bool is_approximate;
    bool is_unbalanced; /* one side's units are much the larger, so it has far less information */
} fdiv_exchangeable;

fdiv_status fdiv_form_exchangeable(fdiv_job *job, const fdiv_units *units,
                                   fdiv_exchangeable *groups);

#endif
