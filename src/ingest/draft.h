/* A pair in the making, and the steps that make it, in their order. Private to this folder. */
#ifndef FDIV_INGEST_DRAFT_H
#define FDIV_INGEST_DRAFT_H

#include "ingest/ingest.h"
#include "ingest/sample.h"

typedef struct {
    fdiv_column column;
    const fdiv_given_column *given[FDIV_SIDES];
    fdiv_values values[FDIV_SIDES];
    bool is_chosen;      /* named in `columns` or `categorical`, so never set aside */
    bool is_categorical; /* whatever it holds */
    bool is_numeric;     /* likewise */
    bool is_kindless;    /* likewise: only whether a cell has a value is read */
    const char *reason;  /* why it is set aside; NULL if it is compared */
    bool is_last_resort; /* set aside, but compared if nothing else can be */
    bool can_be_chosen;  /* naming it in `columns` would bring it back */
    bool failed;
} fdiv_draft_column;

typedef struct {
    const fdiv_ingest_settings *settings;
    int sides;                      /* 1 or 2 */
    fdiv_sample sample[FDIV_SIDES]; /* shallow copies, which all have a label */
    fdiv_draft_column *columns;
    size_t width;
    bool has_names;
    bool in_time_order[FDIV_SIDES]; /* as a timestamp shows */
} fdiv_draft;

/* Adds a sample as the next side. `label` names it if it has no label. */
fdiv_status fdiv_draft_add_side(fdiv_job *job, fdiv_draft *draft, const fdiv_sample *sample,
                                const char *label);

/* groups.c: turns the only side into two groups of its rows. */
fdiv_status fdiv_draft_split(fdiv_job *job, fdiv_draft *draft);

/* names.c: a distinct name for each of a sample's columns. */
fdiv_status fdiv_sample_names(fdiv_job *job, const fdiv_sample *sample, const char ***names);

/* names.c: the position of the column that `option` names. */
fdiv_status fdiv_sample_find(fdiv_job *job, const fdiv_sample *sample, const char *option,
                             const char *name, size_t *position);

/* names.c: lines up the sides' columns, and applies `columns`, `ignore` and `categorical`. */
fdiv_status fdiv_draft_match(fdiv_job *job, fdiv_draft *draft);

/* typing.c: settles a column's type and fills its values, unless it sets the column aside. */
fdiv_status fdiv_draft_read(fdiv_job *job, fdiv_draft *draft, fdiv_draft_column *column);

/* aside.c: why a column says nothing of the distribution, or NULL: judged by its name alone, and
 * by its numbers. */
const char *fdiv_aside_by_name(const char *name);
fdiv_status fdiv_aside_by_numbers(fdiv_job *job, fdiv_draft *draft, fdiv_draft_column *column);

/* aside.c: the same for text, with its labels and their counts. */
const char *fdiv_aside_by_labels(const fdiv_draft *draft, const fdiv_column *column);

#endif
