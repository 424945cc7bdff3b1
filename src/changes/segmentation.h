/* Change points by circular binary segmentation (changes/scan.h): each segment is cut at the ends
 * of its most significant interval, until none has one. Cuts that their neighbours explain are
 * dropped, and the others are placed to the row. Where the rows within the segments prove dependent
 * (changes/dispersion.h), the search starts again with that allowed for. */
#ifndef FDIV_CHANGES_SEGMENTATION_H
#define FDIV_CHANGES_SEGMENTATION_H

#include "changes/scan.h"

enum { FDIV_MOST_CHANGES = 100, FDIV_SHORTEST_SEGMENT = 5 };

typedef struct {
    size_t start; /* the first row after the change */
    double pvalue;
    uint32_t *columns; /* that changed, the clearest first */
    size_t column_count;
} fdiv_change;

typedef struct {
    fdiv_change *items; /* in order */
    size_t count;
    bool has_more;        /* than FDIV_MOST_CHANGES, of which these are the clearest */
    double design_effect; /* of the most dependent column, weights aside */
    size_t slowest;       /* that column; FDIV_NO_COLUMN if the search found no dependence */
} fdiv_changes;

/* In the rows of the pair's first side, as they stand. With `are_units_given`, no other dependence
 * is sought. The chance of finding any where there is none is at most about `level`. */
fdiv_status fdiv_find_changes(fdiv_job *job, const fdiv_pair *pair, bool are_units_given,
                              double level, fdiv_changes *changes);

#endif
