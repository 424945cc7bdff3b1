/* A column reduced to ordered cells, with the range of values in each and a count from each side.
 * Its description and its chart need nothing else. */
#ifndef FDIV_JOBS_REPORT_PORTRAIT_H
#define FDIV_JOBS_REPORT_PORTRAIT_H

#include "rank/view.h"
#include "result/result.h"

typedef struct {
    const fdiv_column *column;
    fdiv_histogram cells;             /* of the values that are there; none is empty */
    double *lows, *highs;             /* of each cell; a category's are its code */
    fdiv_range (*ranges)[FDIV_SIDES]; /* of each side's values in each cell, where it has any */
    double missing[FDIV_SIDES];
    double dependence[FDIV_SIDES]; /* how many rows are worth one independent row */
} fdiv_portrait;

/* Makes room, so that a parallel task can draw it. Categories go from common to rare. */
fdiv_status fdiv_portrait_new(fdiv_job *job, const fdiv_pair *pair, size_t column,
                              fdiv_portrait *portrait);
fdiv_status fdiv_portrait_draw(fdiv_job *job, const fdiv_pair *pair, size_t column,
                               fdiv_portrait *portrait);

/* These three are of a side's values that are there, of which there must be some. Values are taken
 * as even within a cell. */
double fdiv_portrait_quantile(const fdiv_portrait *portrait, int side, double share);
double fdiv_portrait_share_below(const fdiv_portrait *portrait, int side, double x);

static inline double fdiv_portrait_share(const fdiv_portrait *portrait, int side, size_t cell)
{
    return fdiv_histogram_in(&portrait->cells, side, cell) /
           fdiv_histogram_rows(&portrait->cells, side);
}

typedef struct {
    char text[40];
} fdiv_numeral;

/* A number or a date as a person would write it, with enough digits to show a `step`. */
fdiv_numeral fdiv_spell(const fdiv_column *column, double x, double step);

/* Puts `changes`: what differs, in words. Without `drifted`, only what needs no test. */
void fdiv_put_changes(fdiv_result *record, const fdiv_portrait *portrait, bool drifted);

/* Puts `chart`: both sides' shares in the same few bars. */
void fdiv_put_chart(fdiv_result *record, const fdiv_portrait *portrait);

#endif
