/* How far one side reaches past the other, which decides whether a divergence may be infinite. */
#ifndef FDIV_RATIO_REACH_H
#define FDIV_RATIO_REACH_H

#include "ratio/distances.h"
#include "ratio/features.h"
#include "ratio/scores.h"
#include "ratio/tails.h"

typedef struct {
    double share_past; /* of its rows, which score past every row of the other side */
    double overlap;    /* the share within the other's last few rows; 1 unless many lie past them */
    bool is_apart;     /* nearly all of its rows lie past nearly all of the other side's */
    bool is_outside;   /* so they do, or some lie where the other side may have no mass at all */
    fdiv_far_rows far; /* those rows or the distant ones, whichever may hide more */
    fdiv_tail tail;    /* of the column, residual or direction in which it reaches furthest */
} fdiv_reach;

/* How many of a side's rows score further out than all but `others` rows of the other side. */
double fdiv_rows_past(const fdiv_score_counts *counts, int side, double others);

/* The design effects are that of the scores, and the largest of any column. */
fdiv_status fdiv_measure_reach(fdiv_job *job, const fdiv_scores *scores,
                               const fdiv_features *features, double design_effect,
                               double largest_design_effect, bool is_separated,
                               fdiv_reach reach[FDIV_SIDES]);

#endif
