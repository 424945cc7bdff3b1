/* Plain causes of altered values. Each is a simple change to some of the reference's rows, and is
 * named only if that change reproduces the current data. */
#ifndef FDIV_EXPLAIN_CAUSES_H
#define FDIV_EXPLAIN_CAUSES_H

#include "explain/rule.h"
#include "explain/views.h"

typedef enum {
    FDIV_NO_CAUSE,
    FDIV_CAUSE_SWAP,
    FDIV_CAUSE_FACTOR,
    FDIV_CAUSE_OFFSET,
    FDIV_CAUSE_LINEAR,
    FDIV_CAUSE_ROUNDING,
    FDIV_CAUSE_CAP,
    FDIV_CAUSE_FLOOR,
    FDIV_CAUSE_DEFAULT,
    FDIV_CAUSE_MISSING,
    FDIV_CAUSE_RENAMING,
    FDIV_CAUSE_LINK
} fdiv_cause_kind;

typedef struct {
    fdiv_cause_kind kind;
    size_t column;
    size_t other;  /* the column of a swap or of a link, or the code of a lost label */
    double share;  /* of the rows */
    double amount; /* the factor, offset, step or limit, or the value or code that came in */
    double offset; /* of a linear change, after its factor */
    /* Of a link on each side: the correlation of normal scores or, with categories, Cramer's V. */
    double association[FDIV_SIDES];
    bool is_in_segment; /* `share` is then of the first segment's rows */
} fdiv_cause;

static inline bool fdiv_is_rescaling(const fdiv_cause *cause)
{
    return cause->kind == FDIV_CAUSE_FACTOR || cause->kind == FDIV_CAUSE_OFFSET ||
           cause->kind == FDIV_CAUSE_LINEAR;
}

static inline bool fdiv_touches_all_rows(const fdiv_cause *cause)
{
    return cause->kind && cause->kind != FDIV_CAUSE_LINK && cause->share >= 0.95;
}

/* Some rows of each side, drawn by weight so that they count equally. */
typedef struct {
    const fdiv_pooled *pooled;
    fdiv_rows rows[FDIV_SIDES]; /* numbered within the side */
    double effective[FDIV_SIDES];
} fdiv_cause_sample;

/* Among the rows where a rule holds, which may have no conditions. */
fdiv_status fdiv_sample_for_causes(fdiv_job *job, const fdiv_pooled *pooled, const fdiv_rule *rule,
                                   fdiv_cause_sample *sample);

/* Each of these leaves `cause` alone unless it finds one for cause->column. */

/* Any cause that the column shows alone: all but a swap and a lost link. */
fdiv_status fdiv_find_value_cause(fdiv_job *job, const fdiv_cause_sample *sample,
                                  fdiv_cause *cause);

/* A swap with `other`. A `witness`, any third column, tells the two apart by their links. */
fdiv_status fdiv_find_swap(fdiv_job *job, const fdiv_cause_sample *sample, size_t other,
                           size_t witness, fdiv_cause *cause);

/* A weaker association with `other`. */
void fdiv_find_lost_link(const fdiv_pooled *pooled, size_t other, fdiv_cause *cause);

/* Each side's shares of the two columns' levels, with the first column across. */
void fdiv_cross_tabulate(const fdiv_pooled *pooled, size_t a, size_t b,
                         double shares[FDIV_SIDES][FDIV_MOST_LEVELS][FDIV_MOST_LEVELS]);

#endif
