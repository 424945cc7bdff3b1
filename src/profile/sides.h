/* The two sides of a comparison, each rows or a profile: their counts, how dependent their columns
 * are, and the units of such rows as they have. */
#ifndef FDIV_PROFILE_SIDES_H
#define FDIV_PROFILE_SIDES_H

#include "profile/batch.h"
#include "profile/dependence.h"

typedef struct {
    const fdiv_options *options;
    const fdiv_frame *frame;
    size_t *columns; /* those of the frame that are compared */
    bool with_directions;
    bool is_lenient; /* in reading rows */
    bool is_window;  /* as fdiv_comparison_settings has it */
    fdiv_pair *pair; /* those columns, with such rows as each side has: perhaps none */

    /* From fdiv_take_sides: */
    fdiv_counts counts[FDIV_SIDES];
    fdiv_dependence dependence[FDIV_SIDES];
    bool *is_serial;                                  /* for each column */
    const fdiv_batch *batches[FDIV_SIDES];            /* NULL for a profile */
    const fdiv_sampled_row *sampled_rows[FDIV_SIDES]; /* of a profile, as the pair has them */
    fdiv_units own_units[FDIV_SIDES];                 /* of a side that is rows, as side P */
} fdiv_sides;

/* The samples have labels. Each of the pair's rows is a unit of its own. */
fdiv_status fdiv_take_sides(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                            fdiv_sides *sides);

/* Gives the pair its units and weights, for methods that work on its rows. */
fdiv_status fdiv_find_sample_units(fdiv_job *job, const fdiv_sides *sides);

#endif
